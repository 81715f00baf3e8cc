//! What a replay gives.

use tidescale_cloud::{Charges, Door, Usage};
use tidescale_kernel::{Histogram, Span, Time};
use tidescale_models::Usd;

use super::Consumption;
use crate::DropCause;

/// The result of one run. Nothing from the warm-up is in it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// All requests from outside. The times of a flow's are end to end.
    pub requests: Tally,
    /// In the plan's order.
    pub services: Vec<ServiceOutcome>,
    /// In the plan's order; empty for a plan without flows.
    pub flows: Vec<FlowOutcome>,
    /// In the plan's order.
    pub pools: Vec<PoolOutcome>,
    /// What stood in front.
    pub front_door: Door,
    /// What that was used for, in each hour of the traffic. Empty unless [`Replay::in_detail`](crate::Replay::in_detail) asked.
    pub front_door_by_hour: Vec<Usage>,
    /// The bill: instances until the traffic ends, and every call of a function whole.
    pub charges: Charges,
    /// The time that the bill covers.
    pub duration: Span,
    /// The bill for a month of 730 hours.
    pub monthly: Charges,
    /// The time that this is worked out from: the whole weeks of `duration`, or else all of it.
    pub month_from: Span,
    /// The course of the run. Empty unless [`Replay::in_detail`](crate::Replay::in_detail) asked.
    pub timeline: Vec<Bin>,
    /// The requests before the split, and from it on.
    #[doc(hidden)]
    pub halves: [Tally; 2],
    #[doc(hidden)]
    pub used: Consumption,
    #[doc(hidden)]
    pub month: Consumption,
}

/// What became of some requests.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Tally {
    /// Those that arrived.
    pub arrived: u64,
    /// Those that were answered.
    pub completed: u64,
    /// Those that were refused, waited too long or timed out.
    pub dropped: u64,
    /// The answered ones that waited for their container or instance to start.
    pub cold_starts: u64,
    /// Response times, in which dropped requests count as infinitely slow.
    pub response_times: Histogram,
    /// The sum of each answered request's wait over its run time, as in the hybrid paper's objective.
    #[doc(hidden)]
    pub relative_waits: f64,
    pub(super) total_nanos: u128,
}

/// One service's part of an [`Outcome`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ServiceOutcome {
    /// Its name in the plan.
    pub name: String,
    /// Its calls. Their times leave out the calls that they wait for, and their data's transfer.
    pub requests: Tally,
}

/// One flow's part of an [`Outcome`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FlowOutcome {
    /// Its name in the plan.
    pub name: String,
    /// Its requests, end to end. One that waited for any cold start counts as one.
    pub requests: Tally,
    /// The steps that its answered requests waited for. Their times add up to the mean response time.
    pub critical_path: Vec<CriticalStep>,
}

/// What one step adds to the mean response time of a flow. Of parallel branches, only the last to end counts.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CriticalStep {
    /// Its name in the plan, or its service's for a plain call.
    pub name: String,
    /// Its service's place in the plan.
    pub service: Option<usize>,
    /// How many of its calls a request waits for, on average.
    pub calls: f64,
    /// Its wait, and the delay between steps.
    pub delay: Span,
    /// Its own call, with queues and cold starts.
    pub call: Span,
    /// Its input and output on the network.
    pub transfer: Span,
    #[doc(hidden)]
    pub stage: usize,
}

/// One pool's part of an [`Outcome`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PoolOutcome {
    /// Its name in the plan.
    pub name: String,
    /// The requests that it answered.
    pub requests: u64,
    /// Its mean number of instances, from their start to their stop; or of containers, busy or idle.
    pub instances_mean: f64,
    /// The share of their CPU that was used while they were up.
    pub cpu_mean: f64,
    /// What it consumed.
    pub usage: Usage,
    /// The same in each hour of the traffic. Empty unless [`Replay::in_detail`](crate::Replay::in_detail) asked.
    pub usage_by_hour: Vec<Usage>,
    /// What that costs.
    pub charges: Charges,
    /// The same for a month.
    pub monthly: Charges,
}

/// A stretch of a run.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Bin {
    /// When it begins.
    pub start: Time,
    /// How long it is.
    pub length: Span,
    /// The requests that arrived in it.
    pub arrived: u64,
    /// The requests that were dropped in it.
    pub dropped: u64,
    /// The median response time of the requests whose answer became certain in it.
    pub p50: Option<Span>,
    /// Their 99th percentile.
    pub p99: Option<Span>,
    /// In the plan's order.
    pub pools: Vec<PoolBin>,
    /// What the front door and any router cost in it.
    pub front_door_cost: Usd,
}

/// One pool in a [`Bin`]. The fields are as in [`PoolOutcome`].
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct PoolBin {
    /// The requests that it answered.
    pub requests: u64,
    /// Its mean number of instances or containers.
    pub instances_mean: f64,
    /// The share of their CPU that was used.
    pub cpu_mean: f64,
    /// What it cost.
    pub cost: Usd,
}

/// What became of one call of a service.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Record {
    /// When it arrived.
    pub arrival: Time,
    /// Its service's place in the plan.
    pub service: usize,
    /// How long it takes alone on a whole vCPU.
    pub run_time: Span,
    /// Why it got no answer. The fields below are then empty.
    pub dropped: Option<DropCause>,
    /// The place in the plan of the pool that answered.
    pub pool: Option<usize>,
    /// The number of its instance or container there.
    pub instance: Option<u64>,
    /// How long it waited in a queue or for a start.
    pub wait: Option<Span>,
    /// The time from its arrival to its answer.
    pub response_time: Option<Span>,
    /// Whether it waited for its container or instance to start.
    pub cold: bool,
}

impl CriticalStep {
    /// All three times together.
    pub fn time(&self) -> Span {
        self.delay + self.call + self.transfer
    }
}

impl Tally {
    /// The mean response time of the answered requests.
    pub fn mean(&self) -> Option<Span> {
        self.total_nanos.checked_div(self.completed.into()).map(|nanos| Span::from_nanos(nanos as u64))
    }

    #[doc(hidden)]
    #[inline]
    pub fn complete(&mut self, response_time: Span, cold: bool) {
        self.completed += 1;
        self.cold_starts += u64::from(cold);
        self.total_nanos += u128::from(response_time.as_nanos());
        self.response_times.record(response_time);
    }

    #[doc(hidden)]
    pub fn drop_one(&mut self) {
        self.dropped += 1;
        self.response_times.record_unfinished();
    }

    pub(super) fn sum<'a>(tallies: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut sum = Self::default();
        for tally in tallies {
            sum.arrived += tally.arrived;
            sum.completed += tally.completed;
            sum.dropped += tally.dropped;
            sum.cold_starts += tally.cold_starts;
            sum.response_times.merge(&tally.response_times, 1);
            sum.relative_waits += tally.relative_waits;
            sum.total_nanos += tally.total_nanos;
        }
        sum
    }
}
