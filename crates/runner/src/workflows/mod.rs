//! The schedulers of workflows by name.

use std::path::Path;

use tidescale_files::{InputError, read_bytes};
use tidescale_policy::Model;
use tidescale_workflows::Scheduler;

use crate::RunError;
use crate::built_in::{self, Group, Policy};
#[doc(hidden)]
pub use crate::sweep::WorkflowCase as Case;

/// A built-in scheduler by name, or a policy file by path.
pub fn scheduler(written: &str) -> Result<Scheduler, RunError> {
    match built_in::find(Group::WORKFLOW_SCHEDULERS, written) {
        Some((_, Policy::WorkflowRule(make))) => Ok(make()),
        Some((_, Policy::WorkflowAgent(bytes))) => Ok(Scheduler::agent(Model::from_bytes(bytes)?)?),
        _ if written.contains(['.', '/']) || Path::new(written).is_file() => Ok(from_file(Path::new(written))?),
        _ => Err(built_in::unknown("scheduler of workflows", Group::WORKFLOW_SCHEDULERS, written).into()),
    }
}

fn from_file(path: &Path) -> Result<Scheduler, InputError> {
    let unusable =
        |cause| InputError::new(format!("{cause}"), "give a policy that `tidescale experiment workflows` wrote");
    Model::from_bytes(&read_bytes(path)?)
        .map_err(unusable)
        .and_then(Scheduler::agent)
        .map_err(|error| error.in_file(path))
}
