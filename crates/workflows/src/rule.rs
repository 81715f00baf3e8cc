//! The rule that knows the critical path and the transfers: it takes the place with the least expected cost.

use crate::task::{Place, Task};
use crate::{Scenario, Weights};

impl Weights {
    /// What running `task` in `place` is taken to add to the objective, summed over all requests.
    #[inline]
    pub(crate) fn cost(&self, task: &Task, place: &Place, scenario: &Scenario) -> f64 {
        let latency_weight = scenario.settings.latency_weight;
        let extra_s = place.warm_extra_s() + self.cold_start * place.cold_start_s + self.onward * place.onward_s;
        let own_delay = self.delay * latency_weight * task.role.added_delay(extra_s, self.slack);
        if place.vm.is_none() {
            return own_delay + place.price + self.cold_start * place.cold_start_price;
        }
        // On shared CPUs, a task slows the others by about as much as they slow it.
        let others_delay = latency_weight * scenario.application.survey.mean_urgency * place.slowdown_s;
        let occupancy = place.vm_load.min(1.0).midpoint(task.fleet.busy_share());
        let scarcity = self.occupancy * occupancy + self.pressure * task.fleet.pressure();
        own_delay + self.crowding * others_delay + scarcity * task.cpu_price
    }

    /// The cost of each place that the task has, with its index.
    #[inline]
    pub(crate) fn costs(&self, task: &Task, scenario: &Scenario) -> impl Iterator<Item = (usize, f64)> {
        let places = task.places.iter().enumerate();
        places.filter_map(move |(index, place)| Some((index, self.cost(task, place.as_ref()?, scenario))))
    }

    /// On a tie the first is taken.
    #[inline]
    pub(crate) fn choose(&self, task: &Task, scenario: &Scenario) -> Option<usize> {
        self.costs(task, scenario).min_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index)
    }
}
