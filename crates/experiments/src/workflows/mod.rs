//! The study of workflow scheduling: tune the rules, train the agent, and test all on cases that none has seen.

mod cases;
mod evaluation;
mod report;
mod settings;
mod training;
mod tuning;

use rayon::prelude::*;
use serde_json::json;
use tidescale_comparisons::report_error;
use tidescale_files::{OutputFolder, Results};
use tidescale_kernel::Seed;
use tidescale_report::Manifest;
use tidescale_runner::training::with_training_files;
use tidescale_runner::{Progress, RunError};

use crate::study::PROGRESS;
use crate::{StudyOptions, StudyResult, resume};
use cases::Cases;
use report::Findings;
use settings::StudySettings;
use training::Trainer;

const TUNED_FILE: &str = "tuned.toml";

/// All that [`run_study`] writes.
#[doc(hidden)]
pub fn study_results() -> Results {
    let results = crate::study::study_results(report::TITLE, &["runs", "training"], resume::has_progress);
    with_training_files(results.and([TUNED_FILE, &format!("{PROGRESS}/*.json")]))
}

/// Refuses the input that [`run_study`] would refuse at its start.
#[doc(hidden)]
pub fn check_study(options: &StudyOptions) -> Result<(), RunError> {
    Cases::load(&StudySettings::load(options)?, options.traces.as_deref())?;
    Ok(())
}

/// Tunes, trains, tests, and writes the results to `folder`. An interrupted run keeps each finished search and agent.
pub fn run_study(
    options: &StudyOptions,
    folder: &OutputFolder,
    progress: &dyn Progress,
) -> Result<StudyResult, RunError> {
    let settings = StudySettings::load(options)?;
    let cases = Cases::load(&settings, options.traces.as_deref())?;
    let seeds: Vec<Seed> = (0..settings.training.seeds).map(|index| Seed(options.seed.0.wrapping_add(index))).collect();
    let mut manifest = Manifest::new(&settings, seeds.clone()).map_err(report_error)?;
    for path in cases.files().chain(&options.config) {
        manifest.add_input(path).map_err(report_error)?;
    }

    let inputs = json!([cases.fingerprint(), settings.schedulers, settings.tuning, options.seed]);
    let changes = tuning::tune_all(&cases, &settings, options.seed, (folder, &inputs), progress)?;
    let tuned = settings.schedulers.with_changes(changes.clone())?;
    folder.write(TUNED_FILE, format!("# What `tidescale experiment workflows` found.\n{changes}"))?;

    let trainer = Trainer::new(&cases, &tuned, &settings.training)?;
    progress.begin(&format!("training {} policies", seeds.len()), seeds.len() as u64 * settings.training.updates);
    let trained = seeds.par_iter().with_max_len(1).map(|&seed| trainer.train_in(folder, seed, progress));
    let trained = trained.collect::<Result<Vec<_>, RunError>>()?;

    let tested = evaluation::run(&cases, &tuned, &trained, progress)?;
    let findings = Findings { profile: options.profile, settings: &settings, cases: &cases, changes, trained, tested };
    findings.write(folder).and_then(|()| manifest.write(folder)).map_err(report_error)?;
    let summary = findings.json();
    folder.write(StudyResult::FILE_NAME, format!("{summary:#}\n"))?;
    Ok(StudyResult { summary, text: findings.text() })
}
