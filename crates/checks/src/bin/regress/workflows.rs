//! Every scheduler of workflows on a synthetic graph of each shape.

use rayon::prelude::*;
use tidescale_kernel::Seed;
use tidescale_runner::RunError;
use tidescale_runner::built_in::{self, Group};
use tidescale_runner::workflows::{Case, scheduler};
use tidescale_workflows::{GraphShape, Scheduler};

use crate::figure::Figure;

/// One changed decision of the agent shifts the rest of its run.
const AGENT_TOLERANCE: f64 = 0.01;
const SEED: Seed = Seed(1);

pub fn figures() -> Result<Vec<Figure>, RunError> {
    let by_shape = GraphShape::ALL.par_iter().map(|shape| figures_on(shape.name()));
    Ok(by_shape.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
}

fn figures_on(shape: &str) -> Result<Vec<Figure>, RunError> {
    let keys = tidescale_files::parse_toml(&format!("shape = '{shape}'\nduration = '15m'"))?;
    let scenario = Case::new(keys)?.scenario(SEED)?;
    let mut figures = Vec::new();
    for name in built_in::names(Group::WORKFLOW_SCHEDULERS) {
        let scheduler = scheduler(name)?;
        let objective = scheduler.run(&scenario, SEED)?.objective;
        let name = format!("{shape}/{name}/objective");
        figures.push(match scheduler {
            Scheduler::Agent(_) => Figure::within(name, objective, AGENT_TOLERANCE),
            _ => Figure::exact(name, objective),
        });
    }
    Ok(figures)
}
