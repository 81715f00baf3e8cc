//! The objective, and the other figures of a run.

use serde::{Deserialize, Serialize};
use tidescale_cloud::Charges;
use tidescale_engine::simulation::EndedRequest;
use tidescale_engine::{Layout, Outcome, Supply};
use tidescale_kernel::Span;

use crate::Scenario;

/// A shorter request counts as this long in its relative response time, as in the hybrid problem.
pub(crate) const SHORTEST_IDEAL: Span = Span::from_millis(100);
/// The relative response time of a request that gets no answer.
const DROPPED_RRRT: f64 = 100.0;

/// One run's figures, under the names that `tidescale compare --json` gives them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Figures {
    /// Requests that arrived.
    pub arrived: u64,
    /// Requests that were answered.
    pub completed: u64,
    /// Requests that were not.
    pub dropped: u64,
    /// The bill for functions and VMs.
    pub cost_usd: f64,
    /// That over the price of every task as a warm call of a function with a whole vCPU.
    pub relative_cost: f64,
    /// The mean of each request's response time over that with no queue, cold start or transfer.
    pub rrrt_mean: f64,
    /// The median response time, end to end; none if it falls among the dropped requests.
    pub p50_s: Option<f64>,
    /// The 95th percentile, likewise.
    pub p95_s: Option<f64>,
    /// The 99th percentile, likewise.
    pub p99_s: Option<f64>,
    /// The share of requests that waited for a new container.
    pub cold_start_share: f64,
    /// The share of tasks that ran on a VM.
    pub vm_share: f64,
    /// The mean number of VMs.
    pub vms_mean: f64,
    /// `relative_cost + latency_weight * (rrrt_mean - 1)`. Lower is better.
    pub objective: f64,
}

/// A request's relative response time above 1.
#[inline]
pub(crate) fn relative_delay(request: &EndedRequest) -> f64 {
    match request.response_time {
        Some(time) => (time - request.ideal).as_secs_f64() / request.ideal.max(SHORTEST_IDEAL).as_secs_f64(),
        None => DROPPED_RRRT - 1.0,
    }
}

/// What runs the workflow and sends its tasks to their places is the same under every scheduler, and is left out.
pub(crate) fn cost_usd(charges: &Charges) -> f64 {
    (charges.total() - charges.orchestration - charges.router).0
}

impl Figures {
    /// `answered_delays` is the sum of [`relative_delay`] over the answered requests.
    pub(crate) fn of(outcome: &Outcome, layout: &Layout, answered_delays: f64, scenario: &Scenario) -> Self {
        let requests = &outcome.requests;
        let arrived = requests.arrived.max(1) as f64;
        let percentile = |quantile| requests.response_times.quantile(quantile).map(Span::as_secs_f64);
        let pools = outcome.pools.iter().zip(&layout.pools);
        let fleets = pools.filter(|(_, (_, supply))| matches!(supply, Supply::Instances(_))).map(|(pool, _)| pool);
        let tasks: u64 = outcome.pools.iter().map(|pool| pool.requests).sum();
        let cost_usd = cost_usd(&outcome.charges);
        let relative_cost = scenario.in_warm_requests(cost_usd) / arrived;
        let mean_delay = (answered_delays + requests.dropped as f64 * (DROPPED_RRRT - 1.0)) / arrived;
        Self {
            arrived: requests.arrived,
            completed: requests.completed,
            dropped: requests.dropped,
            cost_usd,
            relative_cost,
            rrrt_mean: 1.0 + mean_delay,
            p50_s: percentile(0.5),
            p95_s: percentile(0.95),
            p99_s: percentile(0.99),
            cold_start_share: requests.cold_starts as f64 / arrived,
            vm_share: fleets.clone().map(|pool| pool.requests).sum::<u64>() as f64 / tasks.max(1) as f64,
            vms_mean: fleets.fold(0.0, |sum, pool| sum + pool.instances_mean),
            objective: relative_cost + scenario.settings.latency_weight * mean_delay,
        }
    }
}

impl Scenario {
    /// Money in the objective's unit: the price of a request whose tasks are all warm calls on whole vCPUs.
    #[inline]
    pub(crate) fn in_warm_requests(&self, usd: f64) -> f64 {
        let unit = self.application.survey.warm_usd;
        if unit > 0.0 { usd / unit } else { 0.0 }
    }
}
