//! Schedulers by name.

use std::path::Path;
use std::sync::Arc;

use tidescale_files::{InputError, read_bytes, suggest};
use tidescale_hybrid::{BreakEven, BreakEvenSettings, Hindsight, Scenario, Scheduler};
use tidescale_kernel::{Seed, Span};
use tidescale_policy::Model;
use tidescale_workload::Workload;

use super::{Settings, TrainedRange};
use crate::RunError;

type Factory = dyn Fn(&Scenario, Seed) -> Result<Scheduler, RunError> + Send + Sync;

const HINDSIGHT: &str = "hindsight";

/// The trained policies that are built in.
const SHIPPED: [(&str, &[u8]); 5] = [
    ("learned", include_bytes!("data/learned.safetensors")),
    ("h-a2c", include_bytes!("data/h-a2c.safetensors")),
    ("std-a2c", include_bytes!("data/std-a2c.safetensors")),
    ("h-a2c-paper", include_bytes!("data/h-a2c-paper.safetensors")),
    ("std-a2c-paper", include_bytes!("data/std-a2c-paper.safetensors")),
];

/// A name and a way to make a fresh scheduler for each run.
#[derive(Clone)]
pub struct Contender {
    name: String,
    /// The hindsight plan has none, as it needs the workload too.
    factory: Option<Arc<Factory>>,
    model: Option<Arc<Model>>,
    /// Whether it is a break-even planner with its default settings.
    tuned_for_a_free_boot: bool,
}

impl Contender {
    /// The names of the built-in heuristics.
    pub const HEURISTICS: &[&str] =
        &["serverless-only", "vm-only", "spock", "erlang-rule", "break-even", "break-even-wait", "break-even-forecast"];

    /// Your own scheduler. `factory` gets the run's seed, for any randomness of its own.
    pub fn new(
        name: &str,
        factory: impl Fn(&Scenario, Seed) -> Result<Scheduler, RunError> + Send + Sync + 'static,
    ) -> Self {
        Self { name: name.to_owned(), factory: Some(Arc::new(factory)), model: None, tuned_for_a_free_boot: false }
    }

    /// A trained model.
    pub fn from_model(name: &str, model: Model) -> Self {
        let model = Arc::new(model);
        let shared = model.clone();
        Self { model: Some(model), ..Self::new(name, move |scenario, _| Ok(Scheduler::from_model(&shared, scenario)?)) }
    }

    /// A built-in scheduler by name, or a policy file by path.
    pub fn named(name: &str, settings: &Settings) -> Result<Self, RunError> {
        let built_in = name.trim().to_lowercase();
        let break_even = |settings: BreakEvenSettings, make: fn(BreakEvenSettings) -> Result<Scheduler, InputError>| {
            let tuned_for_a_free_boot =
                [BreakEvenSettings::default(), BreakEvenSettings::forecasting()].contains(&settings);
            Ok(Self { tuned_for_a_free_boot, ..Self::new(&built_in, move |_, _| Ok(make(settings)?)) })
        };
        let waiting_briefly = |settings| BreakEven::for_short_waits(settings).map(Scheduler::waiting_briefly);
        let heuristic =
            |make: fn(&Scenario) -> Scheduler| Ok(Self::new(&built_in, move |scenario, _| Ok(make(scenario))));
        match built_in.as_str() {
            "serverless-only" => heuristic(|_| Scheduler::serverless_only()),
            "vm-only" => heuristic(|_| Scheduler::vm_only()),
            "spock" => heuristic(|_| Scheduler::spock()),
            "erlang-rule" => heuristic(Scheduler::erlang_rule),
            "break-even" => {
                break_even(settings.break_even, |settings| BreakEven::new(settings).map(Scheduler::overflowing))
            }
            "break-even-wait" => break_even(settings.break_even_wait, waiting_briefly),
            "break-even-forecast" => break_even(settings.break_even_forecast, waiting_briefly),
            HINDSIGHT => Ok(Self { name: built_in, factory: None, model: None, tuned_for_a_free_boot: false }),
            _ => match SHIPPED.iter().find(|(shipped, _)| *shipped == built_in) {
                Some((_, bytes)) => Ok(Self::from_model(&built_in, Model::from_bytes(bytes)?)),
                None => Self::from_file(name),
            },
        }
    }

    /// The names that [`Contender::named`] knows.
    pub fn built_in_names() -> impl Iterator<Item = &'static str> {
        Self::HEURISTICS.iter().copied().chain(SHIPPED.iter().map(|&(name, _)| name)).chain([HINDSIGHT])
    }

    /// Its name in tables.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its model, if it is a trained policy.
    pub fn model(&self) -> Option<&Model> {
        self.model.as_deref()
    }

    /// A sentence of warning, if these conditions lie outside those that it was trained or tuned on.
    pub fn caveat(&self, scenario: &Scenario, workload: &Workload) -> Option<String> {
        let billing = &scenario.cloud().vms.billing;
        if self.tuned_for_a_free_boot && (billing.boot_billed || billing.minimum > Span::ZERO) {
            return Some(format!(
                "{} has settings that were tuned where a boot is free, and here each start is billed; `tidescale tune hybrid` finds others.",
                self.name
            ));
        }
        let outside = TrainedRange::of(self.model()?)?.outside(scenario, workload);
        (!outside.is_empty())
            .then(|| format!("{} is outside the range that it was trained on: {}.", self.name, outside.join("; ")))
    }

    /// A scheduler for a run on the requests that `workload` and `seed` give.
    pub fn scheduler_for(&self, scenario: &Scenario, workload: &Workload, seed: Seed) -> Result<Scheduler, RunError> {
        match self.factory {
            Some(_) => self.scheduler(scenario, seed),
            None => Ok(Scheduler::waiting_briefly(Hindsight::new(scenario, workload, seed)?)),
        }
    }

    /// A scheduler for a run on any workload. The hindsight plan has none.
    pub fn scheduler(&self, scenario: &Scenario, seed: Seed) -> Result<Scheduler, RunError> {
        let needs_workload =
            || InputError::new("the hindsight plan needs the requests in advance", "use another scheduler here");
        self.factory.as_ref().ok_or_else(needs_workload)?(scenario, seed).map_err(|error| match error {
            RunError::Input(error) => error.in_file(&self.name).into(),
            other => other,
        })
    }

    fn from_file(name: &str) -> Result<Self, RunError> {
        let path = Path::new(name);
        if !path.is_file() && !name.contains(['.', '/']) {
            let mend = format!("{}; or give the path of a policy file", suggest(name, Self::built_in_names()));
            return Err(InputError::new(format!("there is no scheduler named `{name}`"), mend).into());
        }
        let unusable = |error| {
            InputError::new(format!("{error}"), "give a file that `tidescale train hybrid` wrote").in_file(path)
        };
        Ok(Self::from_model(name, Model::from_bytes(&read_bytes(path)?).map_err(unusable)?))
    }
}
