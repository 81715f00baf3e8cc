//! The study: search, train, tune, evaluate, report.

mod agents;
mod claims;
mod curves;
mod evaluation;
mod findings;
mod plan;
mod recorded;
mod targets;
mod tracking;

use tidescale_comparisons::report_error;
use tidescale_files::{OutputFolder, Results};
use tidescale_runner::training::with_training_files;
use tidescale_runner::{Progress, RunError};

use self::findings::Findings;
use self::plan::Plan;
use crate::study::PROGRESS;
use crate::{StudyOptions, StudyResult, resume};

/// All that [`run_study`] writes.
#[doc(hidden)]
pub fn study_results() -> Results {
    let results = crate::study::study_results(findings::TITLE, &["runs", "curves", "search"], resume::has_progress);
    with_training_files(results.and(["tuned/*.toml", &format!("{PROGRESS}/*.json")]))
}

/// Refuses the input that [`run_study`] would refuse at its start.
#[doc(hidden)]
pub fn check_study(options: &StudyOptions) -> Result<(), RunError> {
    Plan::new(options).map(drop)
}

/// Trains, evaluates, and writes the results to `folder`. Parts that an earlier run with the same
/// settings finished there are not done again.
pub fn run_study(
    options: &StudyOptions,
    folder: &OutputFolder,
    progress: &dyn Progress,
) -> Result<StudyResult, RunError> {
    let plan = Plan::new(options)?;
    tidescale_rl::require_training()?;
    let trials = agents::search(&plan, folder, progress)?;
    let paper = agents::train_paper_agents(&plan, folder, progress)?;
    let learned = agents::train_learned(&plan, folder, progress)?;
    let measure = |case| {
        evaluation::measure((&plan, case), (paper.get(&plan::Case::agent_name(case)), &learned), folder, progress)
    };
    let scenarios = plan.cases.iter().map(measure).collect::<Result<_, _>>()?;

    progress.begin("writing the report", 1);
    let track = |case: &plan::Case| {
        let agents = &paper[&case.agent_name()];
        Ok::<_, RunError>([
            tracking::track(&plan, case, &agents.models)?,
            tracking::track(&plan, case, &agents.by_cost)?,
        ])
    };
    let tracking = agents::main_case(&plan).map(track).transpose()?;
    let iterations = |name: &str| {
        plan.cases.iter().find(|case| case.agent_name() == name).map(|case| case.config.paper.offline.iterations)
    };
    let of_paper =
        paper.iter().map(|(name, it)| (format!("DQN for {name}"), iterations(name).unwrap_or(0), it.cpu_seconds));
    let training = of_paper
        .chain(
            plan.study.trains_learned.then(|| ("learned".to_owned(), plan.config.learned.rounds, learned.cpu_seconds)),
        )
        .collect();
    let findings = Findings { plan: &plan, trials, scenarios, tracking, training };
    findings.write_tables(folder).map_err(report_error)?;
    findings.page().write(folder).map_err(report_error)?;
    plan.manifest.write(folder).map_err(report_error)?;
    let summary = findings.summary();
    folder.write(StudyResult::FILE_NAME, format!("{summary:#}\n"))?;
    Ok(StudyResult { summary, text: findings.text() })
}
