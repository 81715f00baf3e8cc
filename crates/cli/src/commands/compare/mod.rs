//! `tidescale compare`.

mod workflows;

use std::path::PathBuf;

use clap::Args;
use tidescale_comparisons::hybrid::ComparisonReport;
use tidescale_experiments::hybrid::tune_on;
use tidescale_files::{InputError, Results};
use tidescale_kernel::{Seed, Span};
use tidescale_report::Page;
use tidescale_runner::RunError;
use tidescale_runner::built_in::{self, Group};
use tidescale_runner::hybrid::{
    Comparison, Contender, Figures, Settings, compare, synthetic_workload, write_decision_log,
};
use tidescale_runner::saved_runs::SavedRuns;

use crate::commands::Ending;
use crate::comparison_flags::{ComparisonFlags, TUNED_FILE, Written, nothing_to_tune};
use crate::flags::OutputFlags;
use crate::scenario_flags::{ApplicationFlags, CloudFlags};
use crate::terminal::{self, Bar};
use crate::trace_flags::TraceFlags;

/// A line takes some hundreds of bytes.
const MOST_LOGGED_REQUESTS: f64 = 2e7;
const USUAL_POLICIES: [&str; 5] = ["serverless-only", "vm-only", "spock", "break-even", "learned"];

#[derive(Args)]
#[command(after_help = format!(
    "Without a FILE, an hour of synthetic traffic serves. The cloud is `paper` unless --cloud says otherwise.\n\
     With --app PLAN, these schedulers place each task of the plan's flows, in its cloud: {}.",
    built_in::listed(Group::WORKFLOW_SCHEDULERS)
))]
pub struct Arguments {
    #[arg(
        long,
        value_name = "A,B",
        value_delimiter = ',',
        help = format!(
            "Schedulers or policy files: {}. NAME=FILE names one [default: {}]",
            built_in::listed(Group::SCHEDULERS),
            USUAL_POLICIES.join(",")
        )
    )]
    policies: Vec<String>,

    #[command(flatten)]
    comparison: ComparisonFlags,

    #[command(flatten)]
    output: OutputFlags,

    #[command(flatten)]
    application: ApplicationFlags,

    #[command(flatten)]
    cloud: CloudFlags,

    #[command(flatten)]
    trace: TraceFlags,
}

impl Arguments {
    fn policies(&self, usual: impl Iterator<Item = &'static str>) -> Vec<Written<'_>> {
        if self.policies.is_empty() {
            return usual.map(Written::new).collect();
        }
        self.policies.iter().map(|text| Written::new(text)).collect()
    }
}

pub fn run(arguments: &Arguments) -> Result<Ending, RunError> {
    if let Some(path) = arguments.application.plan_path() {
        return workflows::run(arguments, path);
    }
    let trace = arguments.trace.read_or(|| synthetic_workload(Seed(0), Span::from_secs(3600)))?;
    let trace = arguments.application.overriding(trace);
    let mut settings = arguments.cloud.settings("paper", &trace)?;
    let written = arguments.policies(USUAL_POLICIES.into_iter());
    let named = |one: &Written<'_>| {
        Ok(one.shown.into_iter().fold(Contender::named(one.policy, &settings)?, Contender::with_name))
    };
    let mut contenders = written.iter().map(named).collect::<Result<Vec<_>, RunError>>()?;
    let (application, assumed) = arguments.application.application(&settings, &trace, Some("float"))?;
    let scenario = settings.scenario(application)?;
    let flags = &arguments.comparison;
    let workload = trace.workload();
    let seeds = flags.seeds();
    let runs = flags.parts(workload, Span::from_secs(1))?.unwrap_or_else(|| vec![(workload.clone(), seeds.clone())]);
    let mut saved = Vec::new();
    for path in &flags.runs {
        saved.extend(SavedRuns::<Figures>::read(path, "hybrid")?.entries(&settings, &scenario, workload, &seeds)?);
    }
    let baseline =
        flags.baseline(contenders.iter().map(Contender::name).chain(saved.iter().map(|entry| entry.name.as_str())))?;
    if flags.tune && !written.iter().any(|one| built_in::find(&[Group::TunableScheduler], one.policy).is_some()) {
        return Err(nothing_to_tune(&built_in::listed(&[Group::TunableScheduler])).into());
    }

    let policy_files = written.iter().map(|one| PathBuf::from(one.policy));
    let inputs = arguments.cloud.inputs().chain(arguments.trace.files.clone()).chain(policy_files);
    let results = Results::new(ComparisonReport::FILES).and([Page::FIGURE_FILES]).and(flags.tune.then_some(TUNED_FILE));
    let mut output = arguments.output.claim(results, inputs.chain(flags.runs.clone()))?;
    if let Some(path) = &flags.log {
        let requests: f64 =
            runs.iter().map(|(workload, seeds)| workload.expected_requests() * seeds.len() as f64).sum();
        check_log_size(requests * contenders.len() as f64)?;
        output.claim_log(path)?;
    }

    let bar = Bar::new();
    let mut notes = Vec::new();
    for (contender, one) in contenders.iter_mut().zip(&written).filter(|_| flags.tune) {
        if let Some(tuned) = tune_on(one.policy, &settings, (&scenario, workload), seeds[0], &bar)? {
            settings = tuned;
            *contender = Contender::named(one.policy, &settings)?.tuned().with_name(contender.name());
            notes.push(format!(
                "{} was tuned on the start of this traffic, which the figures include.",
                contender.name()
            ));
        }
    }
    if let Some(folder) = output.folder().filter(|_| flags.tune) {
        folder.write(TUNED_FILE, planners_toml(&settings)?)?;
    }
    let mut comparisons = Vec::new();
    for (workload, seeds) in &runs {
        comparisons.push(compare(&scenario, workload, &contenders, seeds, &bar)?);
        if let Some(log) = output.log() {
            write_decision_log(&scenario, workload, &contenders, seeds, log)?;
        }
    }
    drop(bar);
    let mut comparison =
        comparisons.into_iter().reduce(Comparison::followed_by).ok_or_else(|| RunError::failed("nothing ran"))?;
    comparison.entries.extend(saved);
    comparison.baseline = baseline;
    comparison.cloud_name.clone_from(&settings.cloud_name);
    comparison.notes.extend(notes.into_iter().chain(assumed).chain(trace.notes()));
    let report = ComparisonReport(&comparison);
    if let Some(folder) = output.folder() {
        report.write(folder)?;
    }
    output.publish()?;
    if arguments.output.json { terminal::print_json(&report.json()) } else { terminal::print(&report.text()) }?;
    Ok(Ending::Done)
}

fn check_log_size(requests: f64) -> Result<(), InputError> {
    if requests <= MOST_LOGGED_REQUESTS {
        return Ok(());
    }
    let cause = format!("--log would have {requests:.1e} lines, and the limit is {MOST_LOGGED_REQUESTS:e}");
    Err(InputError::new(cause, "give fewer --policies or --seeds, or take a part with --duration"))
}

/// The tables of the planners alone, which suit any cloud.
fn planners_toml(settings: &Settings) -> Result<String, RunError> {
    let mut table = toml::Table::try_from(settings).map_err(RunError::failed)?;
    table.retain(|key, _| key.starts_with("break_even"));
    Ok(table.to_string())
}
