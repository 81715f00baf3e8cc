//! A problem with its settings and traffic.

use std::path::Path;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use serde::de::DeserializeOwned;
use serde_json::json;
use tidescale_figaro::Observation;
use tidescale_files::InputError;
use tidescale_hybrid::Recipe;
use tidescale_kernel::Seed;
use tidescale_runner::sweep::{self, Problem};
use tidescale_runner::{RunError, workflows};
use toml::{Table, Value};

use crate::error::raised;

const TASKS: [&str; 4] = ["routing", "planning", "autoscaling", "workflows"];

/// What an agent decides, in which case, and what it sees.
pub enum Task {
    Routing(sweep::Case, Recipe),
    Planning(sweep::Case),
    Autoscaling(sweep::Case, Observation),
    Workflows(Box<workflows::Case>),
}

#[pyclass(frozen, module = "tidescale._native")]
pub struct Case {
    pub task: Task,
}

#[pymethods]
impl Case {
    /// `keys` is a JSON object with the keys of a sweep's `[fixed]` table.
    #[new]
    fn new(py: Python<'_>, task: &str, observation: &str, keys: &str) -> PyResult<Self> {
        let keys: Table = serde_json::from_str(keys).map_err(|error| PyValueError::new_err(error.to_string()))?;
        let case = |problem, keys| py.detach(|| sweep::Case::new(problem, keys, Path::new(""))).map_err(raised);
        let task = match task {
            "routing" => Task::Routing(case(Problem::Hybrid, keys)?, choice(observation, "recipe")?),
            "planning" => Task::Planning(case(Problem::Hybrid, keys)?),
            "autoscaling" => Task::Autoscaling(case(Problem::Figaro, keys)?, choice(observation, "observation")?),
            "workflows" => Task::Workflows(Box::new(py.detach(|| workflows::Case::new(keys)).map_err(raised)?)),
            _ => return Err(raised(InputError::unknown_name("task", task, TASKS))),
        };
        Ok(Self { task })
    }

    /// The figures and the notes of a built-in policy or a policy file under each seed, as a JSON list of pairs.
    fn run(&self, py: Python<'_>, policy: &str, seeds: Vec<u64>) -> PyResult<String> {
        let run = |&seed: &u64| self.task.run(policy, Seed(seed));
        let threads = thread_pool(0)?;
        let runs = py.detach(|| threads.install(|| seeds.par_iter().map(run).collect::<Result<Vec<_>, _>>()));
        Ok(json!(runs.map_err(raised)?).to_string())
    }
}

impl Task {
    fn run(&self, policy: &str, seed: Seed) -> Result<serde_json::Value, RunError> {
        Ok(match self {
            Self::Routing(case, _) | Self::Planning(case) | Self::Autoscaling(case, _) => {
                json!(case.run_with_notes(policy, seed)?)
            }
            Self::Workflows(case) => json!([workflows::scheduler(policy)?.run(&case.scenario(seed)?, seed)?, []]),
        })
    }
}

/// Rayon's global pool would not survive a fork, which is how Python often starts its workers.
pub fn thread_pool(threads: usize) -> PyResult<ThreadPool> {
    ThreadPoolBuilder::new().num_threads(threads).build().map_err(|error| raised(RunError::failed(error)))
}

pub fn choice<T: DeserializeOwned>(name: &str, key: &str) -> PyResult<T> {
    Value::from(name).try_into().map_err(|error| PyValueError::new_err(format!("`{key}`: {}", error.message())))
}
