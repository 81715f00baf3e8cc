//! A call of a service, and what an observer is told of it.

use tidescale_kernel::{Span, Time};

use super::flows::TaskId;
use super::{FlowId, Part, StageId};

/// A place in [`Model::pools`](super::Model).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PoolId(pub u32);

/// A place in [`Model::services`](super::Model).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ServiceId(pub u32);

/// One request at one service.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    pub arrival: Time,
    /// How long it takes alone on a whole vCPU.
    pub run_time: Span,
    /// In a model with flows, an arrival has the place of its flow here.
    pub service: ServiceId,
    /// Uniform from 0 to 1, for random dispatch. It is drawn in advance, so that every plan meets the same requests.
    pub(super) lot: f32,
    /// The task of a flow that goes on after this call.
    pub(super) task: TaskId,
}

/// Where and when a call ran.
#[derive(Clone, Copy, Debug)]
pub struct Served {
    pub pool: PoolId,
    /// The instance's id, or the container's serial number.
    pub instance: u64,
    /// When its waiting ended.
    pub start: Time,
    pub finish: Time,
    /// How long it would have run there alone.
    pub alone: Span,
    /// Whether it waited for its own instance or container to start.
    pub cold: bool,
}

/// Why a call got no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DropCause {
    /// There was no room, and none in the queue.
    Refused,
    /// Its time in the queue ran out.
    WaitedTooLong,
    /// It passed the pool's timeout.
    TimedOut,
}

/// Keeps the figures of a run. It cannot change what happens.
pub trait Observer {
    /// A call is made.
    fn arrived(&mut self, _call: &Call) {}

    /// A call got its place in `pool`.
    fn placed(&mut self, _call: &Call, _pool: PoolId) {}

    /// It is known when a call ends, which may be before it does.
    fn served(&mut self, _call: &Call, _served: &Served) {}

    /// A call will get no answer.
    fn dropped(&mut self, _call: &Call, _cause: DropCause) {}

    /// A request of a flow came from outside.
    fn began(&mut self, _flow: FlowId, _arrival: Time) {}

    /// It has its answer, which may have waited for a cold start.
    fn finished(&mut self, _flow: FlowId, _arrival: Time, _now: Time, _cold: bool) {}

    /// It will get none, since one of its calls was dropped or timed out.
    fn failed(&mut self, _flow: FlowId, _arrival: Time) {}

    /// It was lost between two calls, or too many are in flight.
    fn lost(&mut self, _flow: FlowId, _arrival: Time) {}

    /// A finished request waited `time` for this, and for nothing else that took longer.
    fn on_critical_path(&mut self, _flow: FlowId, _arrival: Time, _stage: StageId, _part: Part, _time: Span) {}

    /// A request of a placement left a component after `time` in it.
    fn left_stage(&mut self, _stage: StageId, _time: Span) {}

    /// A request that arrives now takes the workflow service so many transitions.
    fn orchestrated(&mut self, _transitions: u64) {}

    /// Data went from one zone to another.
    fn crossed_zones(&mut self, _megabytes: f64) {}
}
