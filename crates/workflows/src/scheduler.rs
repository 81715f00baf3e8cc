//! The schedulers, and a run of one.

use std::sync::Arc;

use tidescale_files::InputError;
use tidescale_kernel::Seed;
use tidescale_policy::{Model, NetworkPolicy, Policy};

use crate::deployment::Deployment;
use crate::episode::Episode;
use crate::observation::{mask_of, observe, spec};
use crate::static_split::{best_split, run_on};
use crate::{Figures, Scenario};

/// What decides where each task runs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Scheduler {
    /// Every service is a function.
    ServerlessOnly,
    /// All services share one fleet under an HPA. A task takes the VM that [`Scheduler::CriticalPath`] would.
    VmOnly,
    /// Each service has the fleet that pays for itself, and overflows to its function.
    BreakEven,
    /// Each service is on that shared fleet or a function. The split is searched with hindsight, on the very requests.
    StaticSplit,
    /// Each task takes the place with the least expected cost, by its slack, its data and the load.
    CriticalPath,
    /// A policy for [`WorkflowEnvironment`](crate::WorkflowEnvironment) places each task.
    Agent(Arc<Model>),
}

impl Scheduler {
    /// The agent of a policy file, if that was made for this problem.
    pub fn agent(model: Model) -> Result<Self, InputError> {
        let model = Arc::new(model);
        policy_of(&model).map(|_| Self::Agent(model))
    }

    /// Serves the requests of `seed`, which are the same for every scheduler.
    pub fn run(&self, scenario: &Scenario, seed: Seed) -> Result<Figures, InputError> {
        let settings = &scenario.settings;
        let all = |on_vms| vec![on_vms; scenario.application.demands.len()];
        let hybrid = || Episode::new(scenario, Deployment::Hybrid, &settings.critical_path, seed);
        match self {
            Self::ServerlessOnly => run_on(&all(false), scenario, &settings.serverless_only, seed),
            Self::VmOnly => run_on(&all(true), scenario, &settings.vm_only, seed),
            Self::BreakEven => {
                Ok(Episode::new(scenario, Deployment::OwnFleets, &settings.break_even, seed)?.play_in_order())
            }
            Self::StaticSplit => best_split(scenario, seed).map(|(_, figures)| figures),
            Self::CriticalPath => {
                Ok(hybrid()?.play(|task, scenario| settings.critical_path.weights.choose(task, scenario)))
            }
            Self::Agent(model) => {
                let mut policy = policy_of(model)?;
                let spec = policy.spec().clone();
                let mut observation = vec![0.0; spec.observation_len];
                Ok(hybrid()?.play(|task, scenario| {
                    observe(task, scenario, &mut observation);
                    spec.actions.leaf(policy.act_once(&observation, &mask_of(task)))
                }))
            }
        }
    }
}

/// A network from Python has one flat action for each place.
fn policy_of(model: &Arc<Model>) -> Result<NetworkPolicy, InputError> {
    let is_flat = model.spec().actions.branch_sizes().is_empty();
    let spec = if is_flat { spec().flattened() } else { spec() };
    NetworkPolicy::greedy(Arc::clone(model), &spec).map_err(|error| {
        InputError::new(error.to_string(), "give a policy that `tidescale experiment workflows` wrote")
    })
}
