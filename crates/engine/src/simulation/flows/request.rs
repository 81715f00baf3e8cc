//! A request in flight: a tree of tasks, and the stretches of time that it has spent.

use std::ops::Range;

use tidescale_cloud::{Container, VmId};
use tidescale_kernel::{Span, Time};

use super::partitions::Passage;
use super::{FlowId, Location, Part, Stage, StageId, Timing};
use crate::simulation::{PoolId, ServiceId};

/// Stands for no task, stage or stretch.
pub(super) const NOWHERE: u32 = u32::MAX;
/// The storage of a request with more tasks is not kept for the next one.
const MOST_TASKS_KEPT: usize = 1_024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TaskId {
    pub(super) request: u32,
    pub(super) task: u32,
}

impl TaskId {
    /// For a call that stands alone.
    pub const NONE: Self = Self { request: NOWHERE, task: NOWHERE };

    #[inline]
    pub fn is_some(self) -> bool {
        self.request != NOWHERE
    }
}

/// What a call occupies.
#[derive(Clone, Debug)]
pub enum Seat {
    Instance { pool: PoolId, vm: VmId, service: ServiceId },
    Container { pool: PoolId, container: Container },
}

#[derive(Clone, Debug)]
pub(super) struct Request {
    pub flow: FlowId,
    pub arrival: Time,
    /// The first holds all others.
    pub tasks: Vec<Task>,
    /// The tasks whose output others take.
    pub sources: Vec<u32>,
    pub stretches: Vec<Stretch>,
    /// By task; empty unless steered.
    pub timings: Vec<Timing>,
    /// The stretch that ended last, which all that starts now has waited for.
    pub latest: u32,
    pub has_failed: bool,
    pub met_cold_start: bool,
    pub passage: Passage,
}

/// One run of a stage, or a group of other tasks.
#[derive(Clone, Debug)]
pub(super) struct Task {
    /// [`NOWHERE`] for a group.
    pub stage: u32,
    pub parent: u32,
    pub sibling: u32,
    /// The task that holds its slot for this one.
    pub caller: u32,
    /// The first child that has not started, and the last of all.
    pub unstarted: u32,
    pub last_child: u32,
    /// How many more children may start now, and how many run.
    pub room: u32,
    pub running: u32,
    pub is_over: bool,
    pub run_time: Span,
    pub lot: f32,
    /// Places in [`Request::sources`].
    pub inputs: Range<u32>,
    /// When its present stretch began, and after which.
    pub since: Time,
    pub after: u32,
    pub called_at: Time,
    pub location: Location,
    /// What it holds after its own work, and since when.
    pub held: Option<(Seat, Time)>,
}

/// Some time of one task.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stretch {
    pub after: u32,
    pub stage: StageId,
    pub part: Part,
    pub time: Span,
}

impl Seat {
    #[inline]
    pub(super) fn location(&self) -> Location {
        match self {
            Self::Instance { pool, vm, .. } => Location { pool: *pool, instance: vm.0.into() },
            Self::Container { pool, container } => Location { pool: *pool, instance: container.serial() },
        }
    }
}

impl Task {
    /// The time before its call. Only what no caller waits for is a step of its own, with the delay of one.
    #[inline]
    pub fn delay(&self, stage: &Stage, step_delay: Span) -> Span {
        let is_a_step = self.caller == NOWHERE && (stage.work.is_some() || stage.wait > Span::ZERO);
        if is_a_step { stage.wait + step_delay } else { stage.wait }
    }
}

impl Request {
    pub fn new() -> Self {
        Self {
            flow: FlowId(0),
            arrival: Time::ZERO,
            tasks: Vec::new(),
            sources: Vec::new(),
            stretches: Vec::new(),
            timings: Vec::new(),
            latest: NOWHERE,
            has_failed: false,
            met_cold_start: false,
            passage: Passage::default(),
        }
    }

    #[inline]
    pub fn clear(&mut self) {
        if self.tasks.len() > MOST_TASKS_KEPT {
            *self = Self::new();
        }
        self.tasks.clear();
        self.sources.clear();
        self.stretches.clear();
        self.passage.clear();
        self.latest = NOWHERE;
        self.has_failed = false;
        self.met_cold_start = false;
    }

    /// Adds the last child of `parent`, which runs `at_once` children of its own at a time.
    #[inline]
    pub fn add(&mut self, parent: u32, stage: u32, at_once: u32) -> u32 {
        let id = self.tasks.len() as u32;
        self.tasks.push(Task {
            stage,
            parent,
            sibling: NOWHERE,
            caller: NOWHERE,
            unstarted: NOWHERE,
            last_child: NOWHERE,
            room: at_once,
            running: 0,
            is_over: false,
            run_time: Span::ZERO,
            lot: 0.0,
            inputs: 0..0,
            since: Time::ZERO,
            after: NOWHERE,
            called_at: Time::ZERO,
            location: Location { pool: PoolId(0), instance: 0 },
            held: None,
        });
        if let Some(parent) = self.tasks.get_mut(parent as usize) {
            match std::mem::replace(&mut parent.last_child, id) {
                NOWHERE => parent.unstarted = id,
                before => self.tasks[before as usize].sibling = id,
            }
        }
        id
    }

    pub fn inputs_of(&self, task: u32) -> impl ExactSizeIterator<Item = Location> {
        let Range { start, end } = self.tasks[task as usize].inputs;
        self.sources[start as usize..end as usize].iter().map(|&source| self.tasks[source as usize].location)
    }

    #[inline]
    pub fn begin_stretch(&mut self, task: u32, now: Time) {
        let task = &mut self.tasks[task as usize];
        task.since = now;
        task.after = self.latest;
    }

    #[inline]
    pub fn end_stretch(&mut self, task: u32, part: Part, now: Time) {
        let task = &self.tasks[task as usize];
        self.latest = self.stretches.len() as u32;
        self.stretches.push(Stretch { after: task.after, stage: StageId(task.stage), part, time: now - task.since });
    }

    /// From the last stretch back to the first: each began when the one before it ended.
    pub fn critical_path(&self) -> impl Iterator<Item = &Stretch> {
        let last = self.stretches.get(self.latest as usize);
        std::iter::successors(last, |stretch| self.stretches.get(stretch.after as usize))
    }
}
