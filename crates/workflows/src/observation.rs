//! What an agent sees of a task. All of it is relative, so that one policy serves any graph.

use tidescale_policy::{ActionTree, Spec};

use crate::Scenario;
use crate::task::{PLACES, Place, Task};

const LAYOUT: &str = "workflow-tasks/1";
/// Keeps the ratios of a task that does nothing finite.
const TINY: f64 = 1e-9;

pub(crate) const CONTEXT: [&str; 16] = [
    "criticality",
    "slack",
    "progress",
    "later_calls",
    "lateness",
    "is_synchronous",
    "cpu_share",
    "held",
    "log_size",
    "cpu_price",
    "delay_price",
    "log_ready_vcpus",
    "busy_share",
    "free_vcpus",
    "booting_share",
    "pressure",
];
pub(crate) const ROW: [&str; 10] = [
    "is_vm",
    "price",
    "delay_with_slack",
    "delay_without_slack",
    "cold_start",
    "onward_delay",
    "crowding",
    "transfer",
    "vm_load",
    "input_share",
];

/// The first branch is the functions, and the second the VMs.
pub(crate) fn spec() -> Spec {
    Spec::with_rows(LAYOUT, CONTEXT.len(), ROW.len(), ActionTree::nested(&[1, PLACES.len() - 1]))
}

pub(crate) fn mask_of(task: &Task) -> [bool; PLACES.len()] {
    task.places.each_ref().map(Option::is_some)
}

pub(crate) fn observe(task: &Task, scenario: &Scenario, observation: &mut [f32]) {
    let view = View::new(task, scenario);
    let rows = task.places.iter().flat_map(|place| place.as_ref().map(|place| view.row(place)).unwrap_or_default());
    for (number, value) in observation.iter_mut().zip(view.context().into_iter().chain(rows)) {
        *number = value;
    }
}

/// Costs are over the task's own price as a warm call on a whole vCPU.
struct View<'a> {
    task: &'a Task,
    scenario: &'a Scenario,
    price: f64,
    /// What a unit of relative response time is in that price.
    delay_price: f64,
}

impl<'a> View<'a> {
    fn new(task: &'a Task, scenario: &'a Scenario) -> Self {
        let price = scenario.in_warm_requests(task.role.warm_usd).max(TINY);
        Self { task, scenario, price, delay_price: scenario.settings.latency_weight / price }
    }

    fn context(&self) -> [f32; CONTEXT.len()] {
        let Task { role, fleet, .. } = self.task;
        let run_time = role.run_time.max(TINY);
        let mean_price = 1.0 / self.scenario.application.survey.tasks.max(TINY);
        [
            role.criticality() as f32,
            squashed(role.median_slack() / run_time),
            role.progress as f32,
            0.5 * squashed(role.later_calls),
            squashed(self.task.lateness * role.urgency),
            f32::from(self.task.is_synchronous),
            (self.task.cpu_time / run_time) as f32,
            squashed(role.held / run_time),
            0.5 * ((self.price / mean_price) as f32).ln(),
            squashed(self.task.cpu_price / self.price),
            squashed(self.delay_price * role.urgency * run_time),
            0.5 * squashed(fleet.ready_vcpus),
            fleet.busy_share() as f32,
            0.5 * squashed(fleet.ready_vcpus - fleet.busy_vcpus),
            (fleet.booting_vcpus / (fleet.ready_vcpus + fleet.booting_vcpus).max(TINY)) as f32,
            fleet.pressure() as f32,
        ]
    }

    fn row(&self, place: &Place) -> [f32; ROW.len()] {
        let role = &self.task.role;
        let delay = |seconds: f64, slack_share: f64| self.delay_price * role.added_delay(seconds, slack_share);
        let warm_s = place.warm_extra_s();
        let warm_delay = delay(warm_s, 1.0);
        let cold_delay = delay(warm_s + place.cold_start_s, 1.0) - warm_delay;
        let crowding_s = if place.vm.is_some() { place.slowdown_s } else { 0.0 };
        [
            f32::from(place.vm.is_some()),
            squashed(place.price / self.price),
            squashed(warm_delay),
            squashed(delay(warm_s, 0.0)),
            squashed(cold_delay + place.cold_start_price / self.price),
            squashed(delay(warm_s + place.onward_s, 1.0) - warm_delay),
            squashed(self.delay_price * self.scenario.application.survey.mean_urgency * crowding_s),
            squashed(delay(place.transfer_s, 0.0)),
            squashed(place.vm_load),
            place.input_share as f32,
        ]
    }
}

/// Near the value while that is small, and its logarithm when it is large.
#[inline]
fn squashed(value: f64) -> f32 {
    (1.0 + value as f32).ln()
}
