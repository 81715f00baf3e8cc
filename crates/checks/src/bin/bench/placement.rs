//! Our optimiser beside SPACE4AI-D's, with one CPU-second for each case.

#[path = "../../../../placement/tests/placement/synthetic.rs"]
mod synthetic;

use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use tidescale_files::read_text;
use tidescale_kernel::Seed;
use tidescale_placement::{Evaluator, Method, Outcome, Search, System, optimise};
use tidescale_report::DisplayTable;
use tidescale_report::format::{fixed, optional, percent};
use tidescale_runner::RunError;

use crate::measure::cpu_seconds;

/// What SPACE4AI-D's Python and C++ tools found, and its authors published, for one system.
#[derive(Deserialize)]
struct Reference {
    runs: Vec<Run>,
}

#[derive(Deserialize)]
struct Run {
    lambda: f64,
    feasible: bool,
    cost: Option<f64>,
}

pub fn run() -> Result<(), RunError> {
    evaluation_speed()?;
    let mut table = DisplayTable::new([
        "system",
        "rate",
        "ours",
        "gap to bound",
        "CPU ms",
        "random greedy",
        "SPACE4AI-D",
        "ours / theirs",
    ]);
    let mut dearer = 0;
    match reference_folder() {
        Some(folder) => {
            for case in cases(&folder)? {
                dearer += public_case(&case, &mut table)?;
            }
        }
        None => println!("TIDESCALE_REFERENCE_DATA is not set, so the public systems are left out."),
    }
    compare("traffic-monitoring", &System::load("traffic-monitoring")?, 12.0, None, &mut table);
    for components in [15, 50, 150] {
        compare(
            &format!("synthetic, {components} components"),
            &synthetic::pipeline(components, Seed(1)),
            1.0,
            None,
            &mut table,
        );
    }
    println!("{table}\nTarget: ours / theirs is at most 1, and every system gets a feasible answer.");
    if dearer > 0 { Err(RunError::failed(format!("ours is dearer in {dearer} cases"))) } else { Ok(()) }
}

pub fn reference_folder() -> Option<PathBuf> {
    std::env::var_os("TIDESCALE_REFERENCE_DATA").map(|folder| Path::new(&folder).join("reference/space4ai"))
}

/// Draws of SPACE4AI's random greedy search, each with its shedding of instances, at the case's slowest rate.
pub fn candidates_per_cpu_second(case: &Path) -> Result<f64, RunError> {
    let ((system, mut runs), search) = (read_case(case)?, Search::default().with_method(Method::RandomGreedy));
    runs.dedup_by_key(|run| run.lambda);
    let speed = |run: &Run| {
        let (outcome, seconds) = cpu_seconds(|| optimise(&system, run.lambda, &search));
        outcome.iterations as f64 / seconds
    };
    Ok(runs.iter().map(speed).fold(f64::INFINITY, f64::min))
}

fn evaluation_speed() -> Result<(), RunError> {
    const COUNT: u32 = 200_000;
    for name in ["two-components", "mask-detection", "traffic-monitoring"] {
        let system = System::load(name)?;
        let (placement, mut evaluator) = (optimise(&system, 3.0, &Search::default()).nearest, Evaluator::new(&system));
        let evaluate =
            |step| evaluator.evaluate(black_box(&placement), 2.0 + f64::from(step) / f64::from(COUNT)).cost();
        let (_, seconds) = cpu_seconds(|| black_box((0..COUNT).map(evaluate).sum::<f64>()));
        println!("{name}: {:.2} µs to evaluate a placement at a new rate", 1e6 * seconds / f64::from(COUNT));
    }
    Ok(())
}

fn cases(folder: &Path) -> Result<Vec<PathBuf>, RunError> {
    let entries =
        std::fs::read_dir(folder).map_err(|error| RunError::failed(format!("{}: {error}", folder.display())))?;
    let mut cases: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).filter(|path| path.is_dir()).collect();
    cases.sort();
    Ok(cases)
}

/// The system, and its runs by rising rate.
fn read_case(case: &Path) -> Result<(System, Vec<Run>), RunError> {
    let Reference { mut runs } =
        serde_json::from_str(&read_text(&case.join("reference.json"))?).map_err(RunError::failed)?;
    runs.sort_by(|a, b| a.lambda.total_cmp(&b.lambda));
    Ok((System::load(case.join("system.json"))?, runs))
}

/// Adds a row for each rate, and counts those where ours is dearer.
fn public_case(case: &Path, table: &mut DisplayTable) -> Result<usize, RunError> {
    let (system, runs) = read_case(case)?;
    let name = case.file_name().unwrap_or_default().to_string_lossy();
    let is_dearer = |runs: &&[Run]| {
        let theirs = runs.iter().filter(|run| run.feasible).filter_map(|run| run.cost).fold(f64::INFINITY, f64::min);
        compare(&name, &system, runs[0].lambda, Some(theirs), table).cost > theirs * (1.0 + 1e-9)
    };
    Ok(runs.chunk_by(|a, b| a.lambda == b.lambda).filter(is_dearer).count())
}

fn compare(name: &str, system: &System, rate: f64, theirs: Option<f64>, table: &mut DisplayTable) -> Outcome {
    let search = Search::default().with_time_limit(Duration::from_secs(1)).with_seed(Seed(1));
    let (ours, seconds) = cpu_seconds(|| optimise(system, rate, &search));
    let greedy = optimise(system, rate, &search.with_method(Method::RandomGreedy));
    let cost = |cost: f64| if cost.is_finite() { fixed(cost, 4) } else { "none found".to_owned() };
    table.row([
        name.to_owned(),
        rate.to_string(),
        cost(ours.cost),
        if ours.proven_optimal { "proven".to_owned() } else { percent(1.0 - ours.lower_bound / ours.cost) },
        fixed(1e3 * seconds, 1),
        cost(greedy.cost),
        optional(theirs, cost),
        optional(theirs, |theirs| fixed(ours.cost / theirs, 4)),
    ]);
    ours
}
