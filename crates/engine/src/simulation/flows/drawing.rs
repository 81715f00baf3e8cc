//! Draws the way of a new request through the stages.

use std::ops::Range;

use rand::RngExt;
use tidescale_kernel::{Span, Stream};

use super::request::{NOWHERE, Request};
use super::{Branches, FlowId, Flows, Partitions, Stage, StageId, Work};
use crate::simulation::{Call, stretched};

/// Past this many requests or tasks in flight, arrivals are lost, so that memory is bounded.
const MOST_REQUESTS_IN_FLIGHT: usize = 500_000;
const MOST_TASKS_IN_FLIGHT: usize = 4_000_000;
/// After a wider join, so many of its calls stand for all as the sources of data.
const MOST_SOURCES: usize = 64;

/// Places in [`Request::sources`].
type Sources = Range<u32>;

struct Drawing<'a> {
    stages: &'a [Stage],
    partitions: Option<&'a Partitions>,
    stream: &'a mut Stream,
    lots: Option<&'a mut Stream>,
    request: &'a mut Request,
    recorded: Span,
    keeps_sources: bool,
    /// The tasks that there is room for.
    most_tasks: usize,
    /// The state transitions that a workflow service would count.
    transitions: u64,
}

/// Where in the tree a branch goes.
#[derive(Clone, Copy)]
struct Place {
    parent: u32,
    caller: u32,
}

impl Flows {
    /// The new request and its transitions, unless too much is in flight.
    #[inline]
    pub(super) fn draw(&mut self, flow: FlowId, arrival: &Call) -> Option<(u32, u64)> {
        let id = self.free.pop().unwrap_or_else(|| {
            self.requests.push(Request::new());
            self.requests.len() as u32 - 1
        });
        let request = &mut self.requests[id as usize];
        request.flow = flow;
        request.arrival = arrival.arrival;
        let root = request.add(NOWHERE, NOWHERE, 1);
        let mut drawing = Drawing {
            stages: &self.stages,
            partitions: self.partitions.as_ref(),
            stream: &mut self.stream,
            lots: self.lots.as_mut(),
            request,
            recorded: arrival.run_time,
            keeps_sources: self.links.is_some() || self.is_steered,
            most_tasks: MOST_TASKS_IN_FLIGHT.saturating_sub(self.tasks_in_flight),
            transitions: 0,
        };
        drawing.sequence(&self.entries[flow.0 as usize].stages, Place { parent: root, caller: NOWHERE }, 0..0);
        let fits = !drawing.is_full();
        let transitions = drawing.transitions;
        if self.is_steered {
            request.schedule(&self.stages, self.entries[flow.0 as usize].step_delay);
        }
        self.tasks_in_flight += request.tasks.len();
        if fits && self.requests_in_flight() <= MOST_REQUESTS_IN_FLIGHT {
            return Some((id, transitions));
        }
        self.release(id);
        None
    }
}

impl Drawing<'_> {
    #[inline]
    fn is_full(&self) -> bool {
        self.request.tasks.len() > self.most_tasks
    }

    /// Like the functions below, it takes the sources of the first input, and gives those of the next.
    #[inline]
    fn sequence(&mut self, branches: &[StageId], place: Place, mut sources: Sources) -> Sources {
        for &first in branches {
            sources = self.branch(first, place, sources);
        }
        sources
    }

    fn branch(&mut self, first: StageId, place: Place, mut sources: Sources) -> Sources {
        let stages = self.stages;
        let mut next = Some(first);
        while let Some(id) = next.filter(|_| !self.is_full()) {
            let stage = &stages[id.0 as usize];
            let taken = self.pick(&stage.next);
            next = taken.map(|taken| stage.next[taken].0);
            self.transitions += u64::from(place.caller == NOWHERE && is_by_chance(&stage.next));
            match self.partitions {
                Some(partitions) => partitions.draw(id, taken, place.parent, self.request, self.stream),
                None => sources = self.repeats(id, place, sources),
            }
        }
        sources
    }

    #[inline]
    fn repeats(&mut self, id: StageId, place: Place, mut sources: Sources) -> Sources {
        let stage = &self.stages[id.0 as usize];
        // A count of repeats is a state of its own, as a Map is.
        self.transitions += u64::from(place.caller == NOWHERE && stage.times > 1);
        if stage.at_once > 1 {
            let group = Place { parent: self.request.add(place.parent, NOWHERE, stage.at_once), ..place };
            return self.join(stage.times as usize, sources, |this, _, sources| this.task(id, group, sources));
        }
        let (times, again) = (stage.times, stage.again);
        let mut done = 0;
        while !self.is_full() && (done < times || (again > 0.0 && self.stream.random::<f64>() < again)) {
            sources = self.task(id, place, sources);
            self.transitions += u64::from(place.caller == NOWHERE && again > 0.0);
            done += 1;
        }
        sources
    }

    #[inline]
    fn task(&mut self, id: StageId, place: Place, sources: Sources) -> Sources {
        let stages = self.stages;
        let stage = &stages[id.0 as usize];
        let at_once = if matches!(stage.branches, Branches::Parallel(_)) { u32::MAX } else { 1 };
        let task = self.request.add(place.parent, id.0, at_once);
        self.request.tasks[task as usize].caller = place.caller;
        self.transitions += u64::from(place.caller == NOWHERE && is_a_state(stage));
        let Some(work) = &stage.work else {
            return self.branches(&stage.branches, Place { parent: task, ..place }, sources);
        };
        self.call(work, task, sources.clone());
        let own = self.note_sources([task]);
        self.branches(&stage.branches, Place { parent: task, caller: task }, own.clone());
        // Every call of a synchronous caller gets its input from that caller.
        if place.caller == NOWHERE { own } else { sources }
    }

    #[inline]
    fn call(&mut self, work: &Work, task: u32, inputs: Sources) {
        let task = &mut self.request.tasks[task as usize];
        task.run_time = match work.recorded_factor {
            Some(factor) => stretched(self.recorded, factor),
            None => work.run_times.sample(self.stream),
        };
        task.lot = self.lots.as_mut().map_or(0.0, |lots| lots.random());
        task.inputs = inputs;
    }

    #[inline]
    fn branches(&mut self, branches: &Branches, place: Place, sources: Sources) -> Sources {
        match branches {
            Branches::Sequence(all) => self.sequence(all, place, sources),
            Branches::Choice(choices) => match self.pick(choices) {
                Some(taken) => self.branch(choices[taken].0, place, sources),
                None => sources,
            },
            Branches::Parallel(all) => {
                let joined = self.join(all.len(), sources.clone(), |this, index, sources| {
                    let group = Place { parent: this.request.add(place.parent, NOWHERE, 1), ..place };
                    this.branch(all[index], group, sources)
                });
                if place.caller == NOWHERE { joined } else { sources }
            }
        }
    }

    /// Draws `count` things that all take `sources`, and gives their outputs together.
    fn join(
        &mut self,
        count: usize,
        sources: Sources,
        mut draw: impl FnMut(&mut Self, usize, Sources) -> Sources,
    ) -> Sources {
        let mut outputs = Vec::new();
        for index in 0..count {
            if self.is_full() {
                break;
            }
            let Range { start, end } = draw(self, index, sources.clone());
            for &source in &self.request.sources[start as usize..end as usize] {
                if outputs.len() < MOST_SOURCES && !outputs.contains(&source) {
                    outputs.push(source);
                }
            }
        }
        self.note_sources(outputs)
    }

    #[inline]
    fn note_sources(&mut self, tasks: impl IntoIterator<Item = u32>) -> Sources {
        let sources = &mut self.request.sources;
        let start = sources.len() as u32;
        if self.keeps_sources {
            sources.extend(tasks);
        }
        start..sources.len() as u32
    }

    /// The place of the choice that is taken, if any is.
    #[inline]
    fn pick(&mut self, choices: &[(StageId, f64)]) -> Option<usize> {
        let mut rest = if is_by_chance(choices) { self.stream.random() } else { 0.0 };
        choices.iter().position(|(_, probability)| {
            rest -= probability;
            rest < 0.0
        })
    }
}

/// A stage that only lists others is none. One that only picks the next is counted for that choice.
#[inline]
fn is_a_state(stage: &Stage) -> bool {
    match &stage.branches {
        _ if stage.work.is_some() || stage.wait > Span::ZERO => true,
        Branches::Sequence(all) => all.is_empty() && !is_by_chance(&stage.next),
        Branches::Parallel(_) | Branches::Choice(_) => true,
    }
}

#[inline]
fn is_by_chance(choices: &[(StageId, f64)]) -> bool {
    choices.first().is_some_and(|&(_, probability)| probability < 1.0)
}
