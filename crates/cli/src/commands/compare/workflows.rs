//! `tidescale compare --app PLAN`: schedulers that place each task of a workflow.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use tidescale_comparisons::hybrid::ComparisonReport;
use tidescale_comparisons::workflows::Comparison;
use tidescale_engine::PlanFile;
use tidescale_files::{InputError, Layers, Results};
use tidescale_kernel::{Seed, Span};
use tidescale_report::Page;
use tidescale_runner::built_in::{self, Group};
use tidescale_runner::hybrid::synthetic_workload;
use tidescale_runner::{Progress, RunError, workflows};
use tidescale_workflows::{Scenario, Scheduler, Settings};

use super::Arguments;
use crate::commands::Ending;
use crate::comparison_flags::Written;
use crate::flags::without_effect;
use crate::terminal::{self, Bar};

/// Tasks times runs: about an hour of one core.
const MOST_TASKS: f64 = 2e9;
/// About so many splits are tried for each service.
const SPLITS_A_SERVICE: usize = 3;

pub fn run(arguments: &Arguments, path: &Path) -> Result<Ending, RunError> {
    refuse_other_flags(arguments)?;
    let file = PlanFile::read(path)?;
    let mut cloud = file.cloud()?;
    let traffic = arguments.trace.of_plan(&file, || synthetic_workload(Seed(0), Span::from_secs(3600)))?;
    cloud.functions.cold_start = traffic.whole().init_time().unwrap_or(cloud.functions.cold_start);
    let tuned = Settings::tuned()?;
    let scenario = Scenario::new(file.plan(), &cloud, &traffic, &tuned).map_err(|error| file.locate(error))?;
    let config = Layers::default().with_file(arguments.cloud.config())?;
    let scenario = config.resolve(|changes| scenario.with_settings(&tuned.with_changes(changes)?))?;

    let written: Vec<Written<'_>> = arguments.policies(built_in::names(Group::WORKFLOW_SCHEDULERS));
    let schedulers = written.iter().map(|one| workflows::scheduler(one.policy)).collect::<Result<Vec<_>, _>>()?;
    let names: Vec<String> = written.iter().map(name_of).collect();
    let baseline = arguments.comparison.baseline(names.iter().map(String::as_str))?;
    let seeds = arguments.comparison.seeds();
    let runs_of = |scheduler: &Scheduler| match scheduler {
        Scheduler::StaticSplit => SPLITS_A_SERVICE * file.plan().services.len(),
        _ => 1,
    };
    check_size(scenario.expected_tasks() * (seeds.len() * schedulers.iter().map(runs_of).sum::<usize>()) as f64)?;

    let policy_files = written.iter().map(|one| PathBuf::from(one.policy));
    let inputs = file.paths().into_iter().chain(arguments.cloud.inputs()).chain(arguments.trace.files.clone());
    let results = Results::new(ComparisonReport::FILES).and([Page::FIGURE_FILES]);
    let output = arguments.output.claim(results, inputs.chain(policy_files))?;
    let bar = Bar::new();
    bar.begin("comparing", (schedulers.len() * seeds.len()) as u64);
    let runs = schedulers.par_iter().with_max_len(1).map(|scheduler| {
        let runs = seeds.par_iter().map(|&seed| scheduler.run(&scenario, seed));
        runs.inspect(|_| bar.advance(1)).collect::<Result<Vec<_>, InputError>>()
    });
    let entries = names.into_iter().zip(runs.collect::<Result<Vec<_>, _>>()?).collect();
    drop(bar);

    let mut notes = vec![
        format!(
            "Each scheduler has its own functions and {} VMs in the cloud `{}`, whatever pools the plan lists. The \
             bill leaves out the front door and any workflow service.",
            scenario.vm_type(),
            file.plan().cloud
        ),
        "Their settings were tuned on synthetic graphs at 2 to 16 busy vCPUs in the cloud `aws`; --config changes them."
            .to_owned(),
    ];
    notes.extend_from_slice(traffic.notes());
    let comparison = Comparison { entries, seeds, baseline, notes };
    if let Some(folder) = output.folder() {
        comparison.write(folder)?;
    }
    output.publish()?;
    if arguments.output.json { terminal::print_json(&comparison.json()) } else { terminal::print(&comparison.text()) }?;
    Ok(Ending::Done)
}

fn name_of(written: &Written<'_>) -> String {
    let built_in = built_in::find(Group::WORKFLOW_SCHEDULERS, written.policy).map(|(name, _)| name);
    let stem = Path::new(written.policy).file_stem().unwrap_or_default().to_string_lossy();
    written.shown.or(built_in).unwrap_or(&stem).to_owned()
}

fn refuse_other_flags(arguments: &Arguments) -> Result<(), InputError> {
    if let Some(flag) = arguments.application.describing_flag().or(arguments.cloud.describing_flag()) {
        return Err(without_effect(flag, "the plan describes the services and names the cloud", "change it there"));
    }
    match arguments.comparison.flag_for_one_service() {
        Some(flag) => Err(without_effect(flag, "--app is a plan", "describe a single service")),
        None => Ok(()),
    }
}

fn check_size(tasks: f64) -> Result<(), InputError> {
    if tasks <= MOST_TASKS {
        return Ok(());
    }
    let cause = format!("these runs have {tasks:.1e} tasks in all, and the limit is {MOST_TASKS:e}");
    Err(InputError::new(cause, "give fewer --policies or --seeds, or take a part with --duration"))
}
