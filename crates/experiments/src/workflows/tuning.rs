//! The search for each rule's settings, on cases of the training split.

use rayon::prelude::*;
use serde_json::Value;
use tidescale_files::{InputError, OutputFolder, overlay, table_with};
use tidescale_kernel::Seed;
use tidescale_runner::{Progress, RunError};
use tidescale_search::{Point, Search, Space};
use tidescale_workflows::{Scheduler, Settings, best_split, run_split};
use toml::Table;

use super::cases::{Case, Cases, score};
use super::settings::StudySettings;
use crate::resume;

/// Each round searches this share of every range, around the best point so far.
const ROUND_WIDTHS: [f64; 3] = [1.0, 0.4, 0.2];

/// How the keys begin that each part of a rule reads.
const FUNCTIONS: &str = "function_size";
const SHARED_FLEET: &str = "hpa.";
const OWN_FLEETS: &str = "break_even.";
const WEIGHTS: &str = "weights.";
/// Among VMs alone, the other weights hardly change the choice.
const VM_CHOICE: &str = "weights.crowding";

struct Tuner<'a> {
    study: &'a StudySettings,
    cases: Vec<Case>,
    seed: Seed,
    progress: &'a dyn Progress,
}

/// One search: for `scheduler`, over the keys of its `table` that `reads` lists.
struct Subject<'a> {
    scheduler: Scheduler,
    table: &'a str,
    reads: &'a [&'a str],
    start: &'a Settings,
}

/// The best settings of every rule, as changes to the study's. `inputs` is all that decides them.
pub(super) fn tune_all(
    cases: &Cases,
    study: &StudySettings,
    seed: Seed,
    (folder, inputs): (&OutputFolder, &Value),
    progress: &dyn Progress,
) -> Result<Table, RunError> {
    let tuner = Tuner { study, cases: cases.for_tuning(&study.schedulers)?, seed, progress };
    let tune = |table, scheduler, reads: &[&str], start: &Settings| {
        let subject = Subject { scheduler, table, reads, start };
        resume::part(folder, &format!("tuned-{table}"), inputs, || tuner.search(&subject))
    };
    let start = &study.schedulers;
    let functions = tune("serverless_only", Scheduler::ServerlessOnly, &[FUNCTIONS], start)?;
    let vms = tune("vm_only", Scheduler::VmOnly, &[SHARED_FLEET, VM_CHOICE], start)?;

    // The static split starts from the best of both single clusters, which are two of its splits.
    let mut single = vms.laid_over(&functions.laid_over(start)?)?;
    single.static_split.clone_from(&single.vm_only);
    single.static_split.function_size = single.serverless_only.function_size;
    let split = tune("static_split", Scheduler::StaticSplit, &[FUNCTIONS, SHARED_FLEET, VM_CHOICE], &single)?;

    let break_even = tune("break_even", Scheduler::BreakEven, &[FUNCTIONS, OWN_FLEETS], start)?;
    let rule = tune("critical_path", Scheduler::CriticalPath, &[FUNCTIONS, SHARED_FLEET, WEIGHTS], start)?;
    let mut changes = Table::new();
    for (key, value) in [&functions, &vms, &split, &break_even, &rule].into_iter().flat_map(Point::iter) {
        overlay(&mut changes, table_with(key, toml::Value::try_from(value).map_err(RunError::failed)?));
    }
    Ok(changes)
}

impl Tuner<'_> {
    fn search(&self, subject: &Subject<'_>) -> Result<Point, RunError> {
        let mut space = Space::new();
        for (key, range) in self.study.tuning.ranges.iter() {
            if subject.reads.iter().any(|read| key.starts_with(read)) {
                space = space.with(&format!("{}.{key}", subject.table), range.clone());
            }
        }
        // The first trial of a round is its start.
        let trials = 1 + self.study.tuning.trials_per_setting as usize * space.iter().count();
        self.progress.begin(&format!("tuning {}", subject.table), (trials * ROUND_WIDTHS.len()) as u64);
        let splits = self.splits(subject)?;
        let score_of = |point: &Point| {
            self.progress.advance(1);
            Ok::<_, RunError>(self.score(&subject.scheduler, &point.laid_over(subject.start)?, &splits)?)
        };
        let mut best = space.point_of(subject.start)?;
        for (round, width) in (0..).zip(ROUND_WIDTHS) {
            let search = Search::new(space.around(&best, width), trials, self.seed.child("round", round));
            let found = search.starting_from(best).minimise(score_of)?;
            best = found.best().ok_or_else(|| RunError::failed("no trial had a finite score"))?.point.clone();
        }
        Ok(best)
    }

    fn score(&self, scheduler: &Scheduler, settings: &Settings, splits: &[Vec<bool>]) -> Result<f64, InputError> {
        score(&self.cases, |index, case| {
            let scenario = case.scenario.with_settings(settings)?;
            let figures = match splits.get(index) {
                Some(split) => run_split(split, &scenario, case.seed)?,
                None => scheduler.run(&scenario, case.seed)?,
            };
            Ok(figures.objective)
        })
    }

    /// Each case's static split is found once, since a search in every trial would take too long.
    fn splits(&self, subject: &Subject<'_>) -> Result<Vec<Vec<bool>>, InputError> {
        if !matches!(subject.scheduler, Scheduler::StaticSplit) {
            return Ok(Vec::new());
        }
        let split_of = |case: &Case| Ok(best_split(&case.scenario.with_settings(subject.start)?, case.seed)?.0);
        self.cases.par_iter().map(split_of).collect()
    }
}
