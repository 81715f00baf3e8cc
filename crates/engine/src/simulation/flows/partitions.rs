//! The stages of a placement, where a component runs as one of several sequences of partitions.
//!
//! Which one is settled only when a request gets there, so it has a task for each partition of the longest.

use std::sync::Arc;

use rand::RngExt;
use tidescale_kernel::{Span, Stream, Time};
use tidescale_models::ServiceTime;

use super::request::Request;
use super::{Stage, StageId};
use crate::simulation::{Call, PoolId, ServiceId};

/// The seconds that so many megabytes take from one pool to another; infinite where there is no way.
pub type Network = Arc<dyn Fn(PoolId, PoolId, f64) -> f64 + Send + Sync>;

#[derive(Clone)]
pub struct Partitions {
    /// By stage.
    pub components: Vec<Deployments>,
    pub network: Network,
    /// How run times vary, around a mean of one second.
    pub scatter: ServiceTime,
}

#[derive(Clone, Debug)]
pub struct Deployments {
    /// The ways to do a component's work, each a sequence of at least one partition.
    pub variants: Vec<Vec<Partition>>,
    /// The variant that a request enters. It ends there, even if this changes meanwhile.
    pub current: usize,
}

#[derive(Clone, Debug)]
pub struct Partition {
    pub service: ServiceId,
    pub mean_seconds: f64,
    /// The probability that the component's later partitions are skipped.
    pub exit_probability: f64,
    /// What it sends to the next partition or, from the last one, to each of the stage's `next`.
    pub output_mb: Vec<f64>,
}

/// Where a request is within its components, through which it goes one at a time.
#[derive(Clone, Debug, Default)]
pub(super) struct Passage {
    /// By task, but for the first, which holds them all.
    draws: Vec<Draw>,
    variant: usize,
    entered: Time,
}

#[derive(Clone, Copy, Debug)]
struct Draw {
    position: u32,
    /// The component's tasks after this one.
    later: u32,
    /// Uniform: the request leaves the component early if this is below the partition's probability.
    exit: f32,
    /// The place among the stage's `next` of the one that follows.
    next: Option<u32>,
}

/// What follows a partition's call.
pub(super) struct Hop {
    /// The tasks of partitions that do not run.
    pub skipped: u32,
    /// The time in the component, if the request leaves it.
    pub stay: Option<Span>,
    pub seconds: f64,
}

impl Passage {
    #[inline]
    pub fn clear(&mut self) {
        self.draws.clear();
    }
}

impl Partitions {
    pub(super) fn draw(
        &self,
        id: StageId,
        next: Option<usize>,
        parent: u32,
        request: &mut Request,
        stream: &mut Stream,
    ) {
        let longest = self.components[id.0 as usize].variants.iter().map(Vec::len).max().unwrap_or(1) as u32;
        for position in 0..longest {
            let task = request.add(parent, id.0, 1) as usize;
            request.tasks[task].run_time = self.scatter.sample(stream);
            let exit = if longest > 1 { stream.random() } else { 1.0 };
            request.tasks[task].lot = stream.random();
            let next = next.map(|next| next as u32);
            request.passage.draws.push(Draw { position, later: longest - position - 1, exit, next });
        }
    }

    /// `drawn` as a call of the partition that runs now.
    #[inline]
    pub(super) fn call_of(&self, request: &mut Request, drawn: Call) -> Call {
        let task = drawn.task.task as usize;
        let component = &self.components[request.tasks[task].stage as usize];
        let passage = &mut request.passage;
        let position = passage.draws[task - 1].position as usize;
        if position == 0 {
            passage.variant = component.current;
            passage.entered = drawn.arrival;
        }
        let partition = &component.variants[passage.variant][position];
        let run_time = Span::from_secs_f64(partition.mean_seconds * drawn.run_time.as_secs_f64());
        Call { service: partition.service, run_time, ..drawn }
    }

    #[inline]
    pub(super) fn hop_after(
        &self,
        request: &Request,
        task: u32,
        stages: &[Stage],
        pool_of: impl Fn(ServiceId) -> PoolId,
        now: Time,
    ) -> Hop {
        let passage = &request.passage;
        let draw = passage.draws[task as usize - 1];
        let task = &request.tasks[task as usize];
        let partitions = &self.components[task.stage as usize].variants[passage.variant];
        let done = &partitions[draw.position as usize];
        if let Some(next) = partitions.get(draw.position as usize + 1)
            && f64::from(draw.exit) >= done.exit_probability
        {
            let seconds = (self.network)(task.location.pool, pool_of(next.service), done.output_mb[0]);
            return Hop { skipped: 0, stay: None, seconds };
        }
        // As in the placement model, the hop starts from the last partition even after an early exit.
        let last = &partitions[partitions.len() - 1];
        let seconds = draw.next.map_or(0.0, |taken| {
            let next = &self.components[stages[task.stage as usize].next[taken as usize].0.0 as usize];
            let first = &next.variants[next.current][0];
            (self.network)(pool_of(last.service), pool_of(first.service), last.output_mb[taken as usize])
        });
        Hop { skipped: draw.later, stay: Some(now - passage.entered), seconds }
    }
}
