//! Any of the environments, with flat actions and Gymnasium's rules for seeds.

use serde_json::{Value, json};
use tidescale_figaro::{AutoscaleEnvironment, Observation};
use tidescale_files::InputError;
use tidescale_hybrid::{Inspect, PlanningEnvironment, RoutingEnvironment, Totals};
use tidescale_kernel::Seed;
use tidescale_policy::{Environment, Spec, Step};
use tidescale_runner::hybrid::Figures;
use tidescale_runner::{RunError, sweep};
use tidescale_workflows::WorkflowEnvironment;

use crate::case::{Case, Task};

pub struct Simulator {
    kind: Kind,
    /// The present episode's; none before the first reset.
    seed: Option<Seed>,
    is_over: bool,
    /// The hybrid problem's totals when [`Self::details`] was last called in this episode.
    reported: Option<Totals>,
}

/// What an environment shows beside its observation.
enum Insides<'a> {
    Hybrid(&'a dyn Inspect),
    Figaro(&'a AutoscaleEnvironment, Observation),
    Workflows(&'a WorkflowEnvironment),
}

enum Kind {
    Routing(Box<RoutingEnvironment>),
    Planning(Box<PlanningEnvironment>),
    Autoscaling { environment: Box<AutoscaleEnvironment>, case: sweep::Case, observation: Observation },
    Workflows(Box<WorkflowEnvironment>),
}

impl Simulator {
    pub fn new(Case { task }: &Case) -> Result<Self, RunError> {
        let episodes = |case: &sweep::Case| {
            case.episodes().ok_or_else(|| RunError::failed("this case is not of the hybrid problem"))
        };
        let kind = match task {
            Task::Routing(case, recipe) => Kind::Routing(Box::new(RoutingEnvironment::new(*recipe, episodes(case)?)?)),
            Task::Planning(case) => Kind::Planning(Box::new(PlanningEnvironment::new(episodes(case)?)?)),
            Task::Autoscaling(case, observation) => {
                let environment = Box::new(case.figaro_scenario(Seed(0))?.environment(*observation)?);
                Kind::Autoscaling { environment, case: case.clone(), observation: *observation }
            }
            Task::Workflows(case) => {
                let case = case.clone();
                Kind::Workflows(Box::new(WorkflowEnvironment::new(move |seed| case.scenario(seed))))
            }
        };
        Ok(Self { kind, seed: None, is_over: false, reported: None })
    }

    pub fn environment(&self) -> &dyn Environment {
        match &self.kind {
            Kind::Routing(environment) => environment.as_ref(),
            Kind::Planning(environment) => environment.as_ref(),
            Kind::Autoscaling { environment, .. } => environment.as_ref(),
            Kind::Workflows(environment) => environment.as_ref(),
        }
    }

    pub fn spec(&self) -> &Spec {
        self.environment().spec()
    }

    pub fn is_over(&self) -> bool {
        self.is_over
    }

    /// Without a seed, the episode follows from the one before it.
    pub fn reset(&mut self, seed: Option<u64>) -> Result<(), RunError> {
        let seed = seed.map_or_else(|| self.seed.unwrap_or_default().child("next episode", 0), Seed);
        if let Kind::Autoscaling { environment, case, observation } = &mut self.kind {
            **environment = case.figaro_scenario(seed)?.environment(*observation)?;
        }
        self.environment_mut().reset(seed)?;
        self.seed = Some(seed);
        self.is_over = false;
        self.reported = None;
        Ok(())
    }

    /// Refuses what [`Self::step`] could not take.
    pub fn check(&self, action: i64) -> Result<usize, RunError> {
        if self.seed.is_none() || self.is_over {
            return Err(RunError::failed("no episode is under way; call reset() first"));
        }
        let leaves = self.spec().actions.leaves();
        let unknown = || InputError::new(format!("there is no action {action}"), format!("use 0 to {}", leaves - 1));
        Ok(usize::try_from(action).ok().filter(|&leaf| leaf < leaves).ok_or_else(unknown)?)
    }

    pub fn step(&mut self, leaf: usize) -> Step {
        let action = self.spec().actions.action(leaf);
        let step = self.environment_mut().step(action);
        self.is_over = step.is_last();
        step
    }

    /// What the problem's hand-written rule would do now.
    pub fn rule_action(&self) -> Option<usize> {
        let action = match &self.kind {
            Kind::Routing(environment) => environment.rule_action()?,
            Kind::Planning(environment) => environment.rule_action(),
            Kind::Autoscaling { .. } => return None,
            Kind::Workflows(environment) => environment.rule_action()?,
        };
        self.spec().actions.leaf(action)
    }

    /// Each action in words, where it always means the same move.
    pub fn action_names(&self) -> Option<Vec<String>> {
        match self.insides() {
            Insides::Hybrid(environment) => Some(environment.action_names()),
            Insides::Figaro(environment, Observation::Paper) => {
                let problem = environment.episode().view().problem();
                Some(problem.moves().iter().map(|made| made.describe(problem.system())).collect())
            }
            Insides::Figaro(..) => None,
            Insides::Workflows(environment) => Some(environment.action_names()),
        }
    }

    /// A name for each number of the observation. A row's begin with its action's.
    pub fn observation_names(&self) -> Vec<String> {
        let (context, row) = match self.insides() {
            Insides::Hybrid(environment) => environment.observation_names(),
            Insides::Figaro(environment, observation) => observation.names(environment.episode().view().problem()),
            Insides::Workflows(environment) => environment.observation_names(),
        };
        let numbered = || (0..self.spec().actions.leaves()).map(|action| format!("action {action}")).collect();
        let actions = self.action_names().unwrap_or_else(numbered);
        let rows = actions.iter().flat_map(|action| row.iter().map(move |name| format!("{action}/{name}")));
        context.into_iter().chain(rows).collect()
    }

    /// The state in real units.
    pub fn state(&self) -> Value {
        match self.insides() {
            Insides::Hybrid(environment) => environment.view().to_json(),
            Insides::Figaro(environment, _) => environment.episode().view().to_json(),
            Insides::Workflows(environment) => environment.state(),
        }
    }

    /// The seed, the state and, after a step, its outcome, as JSON. Call it after the reset and after each step.
    pub fn details(&mut self) -> String {
        let mut details = json!({"seed": self.seed, "state": self.state()});
        match self.insides() {
            Insides::Hybrid(environment) => {
                let totals = environment.totals();
                if let Some(earlier) = self.reported.replace(totals) {
                    details["outcome"] = json!(totals.since(&earlier));
                }
            }
            Insides::Figaro(environment, _) => {
                if let Some((decision, outcome)) = environment.last_step() {
                    let system = environment.episode().view().problem().system();
                    details["outcome"] = json!(outcome);
                    details["outcome"]["moves"] = decision.moves().iter().map(|made| made.describe(system)).collect();
                }
            }
            Insides::Workflows(_) => {}
        }
        details.to_string()
    }

    /// The figures of an episode that is over, as JSON.
    pub fn figures(&self) -> Result<String, RunError> {
        let not_over = || RunError::failed("the episode is not over");
        let outcome = match &self.kind {
            Kind::Routing(environment) => environment.outcome(),
            Kind::Planning(environment) => environment.outcome(),
            Kind::Autoscaling { environment, .. } => {
                return serde_json::to_string(&environment.episode().figures()).map_err(RunError::failed);
            }
            Kind::Workflows(environment) => {
                return serde_json::to_string(&environment.figures().ok_or_else(not_over)?).map_err(RunError::failed);
            }
        };
        serde_json::to_string(&Figures::from(&outcome.ok_or_else(not_over)?)).map_err(RunError::failed)
    }

    fn insides(&self) -> Insides<'_> {
        match &self.kind {
            Kind::Routing(environment) => Insides::Hybrid(environment.as_ref()),
            Kind::Planning(environment) => Insides::Hybrid(environment.as_ref()),
            Kind::Autoscaling { environment, observation, .. } => Insides::Figaro(environment, *observation),
            Kind::Workflows(environment) => Insides::Workflows(environment),
        }
    }

    fn environment_mut(&mut self) -> &mut dyn Environment {
        match &mut self.kind {
            Kind::Routing(environment) => environment.as_mut(),
            Kind::Planning(environment) => environment.as_mut(),
            Kind::Autoscaling { environment, .. } => environment.as_mut(),
            Kind::Workflows(environment) => environment.as_mut(),
        }
    }
}
