//! The problem as an agent meets it: one step for each task.

use std::sync::Arc;

use serde_json::{Value, json};
use tidescale_files::InputError;
use tidescale_kernel::{Seed, Span};
use tidescale_policy::{Action, Environment, PolicyError, Spec, Step};

use crate::deployment::Deployment;
use crate::episode::Episode;
use crate::figures::relative_delay;
use crate::fleets::Vm;
use crate::observation::{CONTEXT, ROW, mask_of, observe, spec};
use crate::task::{PLACES, Place, Task};
use crate::{Figures, Scenario};

/// About the share of its warm price that a task adds to the objective.
const USUAL_COST_SHARE: f64 = 0.3;

type Draw = dyn Fn(Seed) -> Result<Scenario, InputError> + Send + Sync;

/// An action is a cluster, functions (0) or VMs (1), and then a place in it. An illegal one gives the rule's choice.
///
/// The rewards of an episode add up to minus its objective times its requests. Money counts when it is
/// spent, and a request's delay when the request ends. An HPA sizes the fleet by what is sent to it.
pub struct WorkflowEnvironment {
    spec: Spec,
    draw: Arc<Draw>,
    credit: Credit,
    state: State,
}

enum State {
    Unstarted,
    Deciding(Box<(Episode, Task)>),
    Over(Figures),
}

/// How the objective is spread over the steps.
enum Credit {
    /// What has been given so far, and the bill that was in it.
    AsSpent { given: f64, cost_usd: f64 },
    AsExpected {
        rent_share: f64,
        /// The rent that a second of CPU time brings about at the HPA's target, in the objective's unit.
        cpu_rent: f64,
        /// By request in flight, the delay that its tasks were expected to add.
        expected: Vec<f64>,
    },
}

impl WorkflowEnvironment {
    /// `draw` gives the scenario of each seed that it is reset with, and one seed must give one scenario.
    pub fn new(draw: impl Fn(Seed) -> Result<Scenario, InputError> + Send + Sync + 'static) -> Self {
        let credit = Credit::AsSpent { given: 0.0, cost_usd: 0.0 };
        Self { spec: spec(), draw: Arc::new(draw), credit, state: State::Unstarted }
    }

    /// Gives rewards that are easier to learn from.
    ///
    /// A task is charged its expected price and delay at once, and its request's end settles the error in the
    /// delay. The fleet follows only minutes later, so a task on a VM pays at once for `rent_share` of the rent that
    /// its CPU time brings about. A usual cost is taken off each task. The unit is the warm price of a mean task.
    #[must_use]
    #[doc(hidden)]
    pub fn with_shaped_rewards(self, rent_share: f64) -> Self {
        Self { credit: Credit::AsExpected { rent_share, cpu_rent: 0.0, expected: Vec::new() }, ..self }
    }

    /// What [`Scheduler::CriticalPath`](crate::Scheduler::CriticalPath) would do now.
    pub fn rule_action(&self) -> Option<Action> {
        let (episode, task) = self.deciding()?;
        let scenario = &episode.scenario;
        scenario.settings.critical_path.weights.choose(task, scenario).map(|leaf| self.spec.actions.action(leaf))
    }

    /// What that rule expects its second choice to cost more than its first, in warm prices of a mean task.
    #[doc(hidden)]
    pub fn rule_margin(&self) -> Option<f64> {
        let (episode, task) = self.deciding()?;
        let scenario = &episode.scenario;
        let costs = scenario.settings.critical_path.weights.costs(task, scenario);
        let mut costs: Vec<f64> = costs.map(|(_, cost)| cost * scenario.application.survey.tasks).collect();
        costs.sort_by(f64::total_cmp);
        Some(costs.get(1)? - costs[0])
    }

    /// The figures of an episode that is over.
    pub fn figures(&self) -> Option<Figures> {
        if let State::Over(figures) = self.state { Some(figures) } else { None }
    }

    /// Each action in words.
    #[doc(hidden)]
    pub fn action_names(&self) -> Vec<String> {
        PLACES.map(str::to_owned).into()
    }

    /// The names of the context's numbers, and of a row's.
    #[doc(hidden)]
    pub fn observation_names(&self) -> (Vec<String>, &'static [&'static str]) {
        (CONTEXT.map(str::to_owned).into(), &ROW)
    }

    /// The present task, the fleet and each place, in real units. Prices are in warm requests.
    #[doc(hidden)]
    pub fn state(&self) -> Value {
        let Some((episode, task)) = self.deciding() else { return json!({}) };
        let places = PLACES
            .iter()
            .zip(&task.places)
            .filter_map(|(name, place)| Some(((*name).to_owned(), json!(place.as_ref()?))));
        json!({
            "time_s": episode.now().as_secs_f64(),
            "task": {
                "run_time_s": task.role.run_time,
                "cpu_time_s": task.cpu_time,
                "input_mb": task.role.input_mb,
                "criticality": task.role.criticality(),
                "median_slack_s": task.role.median_slack(),
                "lateness_s": task.lateness,
            },
            "fleet": task.fleet,
            "places": Value::Object(places.collect()),
        })
    }

    fn deciding(&self) -> Option<&(Episode, Task)> {
        if let State::Deciding(deciding) = &self.state { Some(deciding) } else { None }
    }
}

impl Environment for WorkflowEnvironment {
    fn spec(&self) -> &Spec {
        &self.spec
    }

    fn reset(&mut self, seed: Seed) -> Result<(), PolicyError> {
        let unusable = |error: InputError| PolicyError::Setting(error.to_string());
        let scenario = (self.draw)(seed).map_err(unusable)?;
        let tuning = &scenario.settings.critical_path;
        let mut episode = Episode::new(&scenario, Deployment::Hybrid, tuning, seed).map_err(unusable)?;
        let task = episode.next_task().ok_or_else(|| PolicyError::Setting("this traffic has no task".to_owned()))?;
        self.credit.restart(&scenario).map_err(unusable)?;
        self.state = State::Deciding(Box::new((episode, task)));
        Ok(())
    }

    fn observe(&self, observation: &mut [f32]) {
        match self.deciding() {
            Some((episode, task)) => observe(task, &episode.scenario, observation),
            None => observation.fill(0.0),
        }
    }

    fn mask(&self, prefix: &[usize], legal: &mut [bool]) {
        let leaves = self.deciding().map_or([true; PLACES.len()], |(_, task)| mask_of(task));
        let under = |branch: usize| &leaves[self.spec.actions.leaves_under(branch)];
        for (choice, legal) in legal.iter_mut().enumerate() {
            *legal = match prefix.first() {
                None => under(choice).contains(&true),
                Some(&branch) => under(branch).get(choice) == Some(&true),
            };
        }
    }

    fn step(&mut self, action: Action) -> Step {
        let mut deciding = match std::mem::replace(&mut self.state, State::Unstarted) {
            State::Deciding(deciding) => deciding,
            other => {
                self.state = other;
                return Step::new(0.0, Span::ZERO).truncated_if(true);
            }
        };
        let (episode, task) = &mut *deciding;
        let by_rule = || episode.scenario.settings.critical_path.weights.choose(task, &episode.scenario);
        let leaf = self.spec.actions.leaf(action).filter(|&leaf| task.places[leaf].is_some()).or_else(by_rule);
        let place = leaf.and_then(|leaf| task.places[leaf]);

        let before = episode.now();
        episode.send(place.as_ref());
        let next = episode.next_task();
        let step = Step::new(-self.credit.cost_of(task, place.as_ref(), episode), episode.now() - before);
        if let Some(next) = next {
            *task = next;
            self.state = State::Deciding(deciding);
            return step;
        }
        let figures = deciding.0.finish();
        self.state = State::Over(figures);
        Step::new(step.reward - self.credit.remainder(&figures), step.elapsed).truncated_if(true)
    }
}

impl Credit {
    fn restart(&mut self, scenario: &Scenario) -> Result<(), InputError> {
        match self {
            Self::AsSpent { .. } => *self = Self::AsSpent { given: 0.0, cost_usd: 0.0 },
            Self::AsExpected { cpu_rent, expected, .. } => {
                let target = scenario.settings.critical_path.hpa.cpu_target;
                *cpu_rent = scenario.in_warm_requests(Vm::of(scenario)?.vcpu_second_usd() / target);
                expected.clear();
            }
        }
        Ok(())
    }

    /// The cost of the step in which `task` was sent to `place`.
    fn cost_of(&mut self, task: &Task, place: Option<&Place>, episode: &mut Episode) -> f64 {
        let latency_weight = episode.scenario.settings.latency_weight;
        let delays: f64 = episode.ended.iter().map(relative_delay).sum();
        match self {
            Self::AsSpent { given, cost_usd } => {
                let before_usd = std::mem::replace(cost_usd, episode.cost_usd_so_far());
                let cost = episode.scenario.in_warm_requests(*cost_usd - before_usd) + latency_weight * delays;
                *given += cost;
                cost
            }
            Self::AsExpected { rent_share, cpu_rent, expected } => {
                let scenario = &episode.scenario;
                let price = match place {
                    Some(place) if place.vm.is_none() => place.price + place.cold_start_price,
                    _ => *rent_share * *cpu_rent * task.cpu_time,
                };
                let extra_s = place.map_or(0.0, |place| place.warm_extra_s() + place.cold_start_s);
                let delay = task.role.added_delay(extra_s, 1.0);
                expected.resize(expected.len().max(task.request + 1), 0.0);
                expected[task.request] += delay;
                let ended = episode.ended.iter().filter_map(|ended| ended.request);
                let foreseen: f64 = ended.filter_map(|id| expected.get_mut(id as usize).map(std::mem::take)).sum();
                let usual = USUAL_COST_SHARE * scenario.in_warm_requests(task.role.warm_usd);
                (price - usual + latency_weight * (delay + delays - foreseen)) * scenario.application.survey.tasks
            }
        }
    }

    /// What only the final bill shows, such as a volume discount.
    fn remainder(&self, figures: &Figures) -> f64 {
        match self {
            Self::AsSpent { given, .. } => figures.objective * figures.arrived as f64 - given,
            Self::AsExpected { .. } => 0.0,
        }
    }
}
