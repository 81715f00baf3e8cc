//! One table of keys, such as a point of a sweep's grid, made into something that runs.

mod autoscaling;
mod inputs;
mod keys;
mod policy;
mod scheduling;
mod traffic;
mod workflows;

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tidescale_files::InputError;
use tidescale_hybrid::Episodes;
use tidescale_kernel::Seed;
use toml::Table;

pub(super) use self::inputs::{InputFile, Inputs, sha256};
pub(super) use self::keys::{first_shared_key, nested};
pub(super) use self::policy::Policy;
pub use self::workflows::WorkflowCase;
use crate::{RunError, figaro};

/// Which paper's problem is posed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Problem {
    /// Scheduling over functions and VMs.
    Hybrid,
    /// Scaling and placing an application at run time.
    Figaro,
}

/// A problem with its settings and traffic, ready for any policy and seed.
#[derive(Clone)]
pub struct Case(Posed);

#[derive(Clone)]
enum Posed {
    Hybrid(Box<scheduling::Case>),
    Figaro(Box<autoscaling::Case>),
}

/// What one run came to.
pub(super) struct Measured {
    pub figures: Map<String, Value>,
    pub notes: Vec<String>,
}

/// The keys of a case, checked and with their files read. The costly work is left to [`Setup::prepare`].
pub(super) enum Setup {
    Hybrid(Box<scheduling::Setup>),
    Figaro(Box<autoscaling::Setup>),
}

impl Case {
    /// The case of `keys`, which are those of a sweep's `[fixed]` table. Paths start from `folder`.
    pub fn new(problem: Problem, keys: Table, folder: &Path) -> Result<Self, InputError> {
        Setup::read(problem, nested(keys)?, &mut Inputs::in_folder(folder))?.prepare()
    }

    /// The figures of one run of a built-in policy or a policy file.
    pub fn run(&self, policy: &str, seed: Seed) -> Result<Map<String, Value>, RunError> {
        Ok(self.run_with_notes(policy, seed)?.0)
    }

    /// As [`Case::run`], with what a reader of the figures should know.
    #[doc(hidden)]
    pub fn run_with_notes(&self, policy: &str, seed: Seed) -> Result<(Map<String, Value>, Vec<String>), RunError> {
        let problem = if matches!(self.0, Posed::Hybrid(_)) { Problem::Hybrid } else { Problem::Figaro };
        let policy = Policy::read(problem, policy, &mut Inputs::in_folder(Path::new("")))?;
        let Measured { figures, notes } = self.measure(&policy, seed)?;
        Ok((figures, notes))
    }

    /// For the hybrid problem, the episodes that [`Case::run`] meets.
    pub fn episodes(&self) -> Option<Episodes> {
        if let Posed::Hybrid(case) = &self.0 { Some(case.episodes()) } else { None }
    }

    /// For FIGARO's problem, the scenario that [`Case::run`] meets under `seed`.
    pub fn figaro_scenario(&self, seed: Seed) -> Result<figaro::Scenario, InputError> {
        match &self.0 {
            Posed::Figaro(case) => case.scenario(seed),
            Posed::Hybrid(_) => Err(InputError::new("this case is of the hybrid problem", "pose FIGARO's")),
        }
    }

    pub(super) fn measure(&self, policy: &Policy, seed: Seed) -> Result<Measured, RunError> {
        match &self.0 {
            Posed::Hybrid(case) => case.measure(policy, seed),
            Posed::Figaro(case) => case.measure(policy, seed),
        }
    }
}

impl Measured {
    fn new(figures: &impl Serialize, notes: Vec<String>) -> Result<Self, RunError> {
        let figures = serde_json::to_value(figures).and_then(serde_json::from_value).map_err(RunError::failed)?;
        Ok(Self { figures, notes })
    }
}

impl Setup {
    pub fn read(problem: Problem, keys: Table, inputs: &mut Inputs) -> Result<Self, InputError> {
        Ok(match problem {
            Problem::Hybrid => Self::Hybrid(Box::new(scheduling::Setup::read(keys, inputs)?)),
            Problem::Figaro => Self::Figaro(Box::new(autoscaling::Setup::read(keys, inputs)?)),
        })
    }

    /// All that decides a result, with files given by their contents' hashes.
    pub fn resolved(&self) -> Value {
        match self {
            Self::Hybrid(setup) => json!({ "hybrid": setup }),
            Self::Figaro(setup) => json!({ "figaro": setup }),
        }
    }

    pub fn prepare(&self) -> Result<Case, InputError> {
        Ok(Case(match self {
            Self::Hybrid(setup) => Posed::Hybrid(Box::new(setup.prepare()?)),
            Self::Figaro(setup) => Posed::Figaro(Box::new(setup.prepare()?)),
        }))
    }
}
