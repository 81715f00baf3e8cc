//! Requests that call several services: in sequence, by chance, in parallel and in loops.
//!
//! When a request arrives, its way through the stages is drawn whole, as a tree of tasks. So every
//! deployment meets the same requests.

mod drawing;
mod links;
mod partitions;
mod progress;
mod request;
mod sample;
mod timing;

use std::sync::Arc;

use tidescale_kernel::{Span, Stream, Time};

use super::{Call, PoolId, RunTimes, ServiceId};
pub use links::{Link, Links};
pub use partitions::{Deployments, Network, Partition, Partitions};
pub(super) use progress::Action;
use request::{NOWHERE, Request};
pub(super) use request::{Seat, TaskId};
pub use sample::{Edge, SampledCall, SampledRequest};
pub use timing::Timing;

/// A place in [`Flows::stages`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StageId(pub u32);

/// A place in [`Flows::entries`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FlowId(pub u32);

/// A step of a plan, or a component of a placement. No stage is within its own branches.
#[derive(Clone, Debug)]
pub struct Stage {
    pub wait: Span,
    pub work: Option<Work>,
    pub branches: Branches,
    pub times: u32,
    pub at_once: u32,
    pub again: f64,
    /// The stages that may follow, each with its probability. With the rest, the branch ends.
    pub next: Vec<(StageId, f64)>,
}

/// The call that a stage makes.
#[derive(Clone, Debug)]
pub struct Work {
    pub service: ServiceId,
    pub run_times: RunTimes,
    /// If a run time that the traffic records is used instead, what it is multiplied by.
    pub recorded_factor: Option<f64>,
    pub input_mb: f64,
    pub output_mb: f64,
}

#[derive(Clone, Debug)]
pub enum Branches {
    Sequence(Vec<StageId>),
    Parallel(Vec<StageId>),
    Choice(Vec<(StageId, f64)>),
}

/// How the requests of one flow begin.
#[derive(Clone, Debug, Default)]
pub struct Entry {
    /// Branches that run in order.
    pub stages: Vec<StageId>,
    /// Before each call or wait that no caller waits for.
    pub step_delay: Span,
    /// Whether its steps are billed.
    pub is_orchestrated: bool,
}

/// Where a call ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    pub pool: PoolId,
    /// The instance's id, or the container's serial number.
    pub instance: u64,
}

/// What a request's time goes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// A wait, or the delay between steps.
    Delay,
    /// A call, from its sending to the end of its own work.
    Call,
    Transfer,
}

/// A call that waits for [`Engine::send`](super::Engine::send).
#[derive(Clone, Copy, Debug)]
pub struct ReadyCall {
    pub flow: FlowId,
    pub stage: StageId,
    pub service: ServiceId,
    /// When it would have been ready with no queue, cold start or transfer before it.
    pub due: Time,
    /// Tells its request from the others in flight.
    pub request: u32,
    /// Whether a caller holds a slot for it.
    pub is_synchronous: bool,
}

/// A request of a steered flow that is over.
#[derive(Clone, Copy, Debug)]
pub struct EndedRequest {
    /// As in [`ReadyCall`]. None for one that was lost on arrival.
    pub request: Option<u32>,
    /// Its response time with no queue, cold start or transfer.
    pub ideal: Span,
    /// None if it got no answer.
    pub response_time: Option<Span>,
}

/// The flows of a model, and their requests in flight.
#[derive(Clone)]
pub struct Flows {
    pub stages: Arc<[Stage]>,
    pub entries: Vec<Entry>,
    /// None where data takes no time and costs nothing.
    pub links: Option<Links>,
    /// For a placement. It may be changed while requests are in flight.
    pub partitions: Option<Partitions>,
    /// Whether each call stops the engine, so that its caller can choose where it runs.
    pub is_steered: bool,
    /// Whether the observer is told of each request's critical path.
    pub follows_critical_paths: bool,
    stream: Stream,
    /// Lots come from `stream` unless they have their own.
    lots: Option<Stream>,
    requests: Vec<Request>,
    free: Vec<u32>,
    tasks_in_flight: usize,
    /// The tasks that can start more of their branches now.
    agenda: Vec<u32>,
    ready: Option<TaskId>,
    /// Kept only while steered, until they are taken.
    ended: Vec<EndedRequest>,
}

impl Stage {
    /// A stage that does nothing, once.
    pub fn empty() -> Self {
        let branches = Branches::Sequence(Vec::new());
        Self { wait: Span::ZERO, work: None, branches, times: 1, at_once: 1, again: 0.0, next: Vec::new() }
    }
}

impl Branches {
    /// Each with the probability that it runs.
    pub fn chances(&self) -> impl Iterator<Item = (StageId, f64)> {
        let (certain, by_chance): (&[StageId], &[(StageId, f64)]) = match self {
            Self::Sequence(all) | Self::Parallel(all) => (all, &[]),
            Self::Choice(choices) => (&[], choices),
        };
        certain.iter().map(|&stage| (stage, 1.0)).chain(by_chance.iter().copied())
    }
}

impl Flows {
    pub fn new(stages: Arc<[Stage]>, entries: Vec<Entry>, stream: Stream, lots: Option<Stream>) -> Self {
        Self {
            stages,
            entries,
            links: None,
            partitions: None,
            is_steered: false,
            follows_critical_paths: false,
            stream,
            lots,
            requests: Vec::new(),
            free: Vec::new(),
            tasks_in_flight: 0,
            agenda: Vec::new(),
            ready: None,
            ended: Vec::new(),
        }
    }

    /// The call for which the engine has stopped.
    pub fn ready_call(&self) -> Option<ReadyCall> {
        let id = self.ready?;
        let request = &self.requests[id.request as usize];
        let task = &request.tasks[id.task as usize];
        Some(ReadyCall {
            flow: request.flow,
            stage: StageId(task.stage),
            service: self.stages[task.stage as usize].work.as_ref()?.service,
            due: request.arrival + request.timings[id.task as usize].start,
            request: id.request,
            is_synchronous: task.caller != NOWHERE,
        })
    }

    /// Where the input of that call is: in equal parts, where its caller or the calls just before it ran.
    pub fn inputs_of_ready_call(&self) -> impl Iterator<Item = Location> {
        self.ready.into_iter().flat_map(|id| self.requests[id.request as usize].inputs_of(id.task))
    }

    pub fn requests_in_flight(&self) -> usize {
        self.requests.len() - self.free.len()
    }

    /// The call that a task makes now, if it makes one.
    #[inline]
    fn call_of(&mut self, id: TaskId, now: Time) -> Option<Call> {
        let request = &mut self.requests[id.request as usize];
        let task = &request.tasks[id.task as usize];
        let service = self.stages.get(task.stage as usize)?.work.as_ref()?.service;
        let call = Call { arrival: now, run_time: task.run_time, service, lot: task.lot, task: id };
        Some(match &self.partitions {
            Some(partitions) => partitions.call_of(request, call),
            None => call,
        })
    }

    fn release(&mut self, id: u32) {
        let request = &mut self.requests[id as usize];
        self.tasks_in_flight -= request.tasks.len();
        request.clear();
        self.free.push(id);
    }
}
