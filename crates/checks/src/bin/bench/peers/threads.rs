//! Two threads beside one, by the clock. This needs two idle cores.

use std::time::Instant;

use rayon::ThreadPoolBuilder;
use tidescale_files::OutputFolder;
use tidescale_kernel::{Seed, Span};
use tidescale_runner::hybrid::{Contender, Settings, compare, synthetic_workload};
use tidescale_runner::sweep::{Execution, Sweep};
use tidescale_runner::{RunError, Silent};

use super::{Ratios, rounds};

const SEEDS: u64 = 256;
/// Each run is the synthetic hour of `tidescale compare`.
const SWEEP: &str = r#"
    problem = "hybrid"
    seeds = 48
    axes = { app = ["float", "linpack"], policy = ["serverless-only", "spock", "break-even"] }"#;

pub fn measure(ratios: &mut Ratios) -> Result<(), RunError> {
    for (work, runs) in [("seeds on 2 threads", seeds as fn() -> _), ("a sweep's runs on 2 threads", sweep)] {
        ratios.add(work, "1 thread", &rounds(|_| Ok((per_second(2, runs)?, per_second(1, runs)?)))?, 1.8);
    }
    Ok(())
}

fn per_second(threads: usize, runs: fn() -> Result<usize, RunError>) -> Result<f64, RunError> {
    let pool = ThreadPoolBuilder::new().num_threads(threads).build().map_err(RunError::failed)?;
    let start = Instant::now();
    Ok(pool.install(runs)? as f64 / start.elapsed().as_secs_f64())
}

fn seeds() -> Result<usize, RunError> {
    let settings = Settings::new("paper")?;
    let scenario = settings.scenario(settings.cloud.application("float")?)?;
    let (workload, seeds) = (synthetic_workload(Seed(0), Span::from_secs(3600))?, (0..SEEDS).map(Seed));
    let contenders = [Contender::named("break-even", &settings)?];
    Ok(compare(&scenario, &workload, &contenders, &seeds.collect::<Vec<_>>(), &Silent)?.seeds.len())
}

fn sweep() -> Result<usize, RunError> {
    let scratch = tempfile::tempdir().map_err(RunError::failed)?;
    let (sweep, folder) = (Sweep::from_toml(SWEEP, scratch.path())?, OutputFolder::claim(scratch.path(), &[], false)?);
    Ok(sweep.run(&folder, &Execution::default(), &Silent)?.ran)
}
