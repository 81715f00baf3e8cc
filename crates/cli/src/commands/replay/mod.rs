//! `tidescale replay`.

mod answer;
mod figures;
mod json;
mod log;
mod page;
mod placement;

use std::path::PathBuf;

use clap::Args;
use rayon::prelude::*;
use tidescale_engine::{Outcome, PlanFile, Replay};
use tidescale_files::{InputError, Output, Results};
use tidescale_kernel::{Seed, Span};
use tidescale_report::Page;
use tidescale_runner::hybrid::synthetic_workload;
use tidescale_runner::{Progress, RunError};

use crate::commands::Ending;
use crate::flags::{OutputFlags, SeedFlags, without_effect};
use crate::terminal::{self, Bar};
use crate::trace_flags::TraceFlags;
use answer::Answer;
use figures::{Run, Runs};
use log::RequestLog;

/// Requests times seeds: some hours of one core.
const MOST_IN_ALL: f64 = 1e11;
/// Some ten gigabytes.
const MOST_LOGGED: f64 = 1e8;

#[derive(Args)]
#[command(after_help = "Without a FILE, an hour of synthetic traffic serves, at the flows' rates if they have any.
A plan looks like this:

  format_version = 1
  cloud = \"aws\"

  [services.api]
  run_time = \"200ms\"
  cpu_time = \"20ms\"
  memory_mb = 512
  pools = [\"web\", \"spill\"]    # in order of overflow

  [pools.web]
  type = \"c6a.large\"
  concurrency = 16
  scaler = { kind = \"hpa\", target = 0.6, min = 2, max = 20 }

  [pools.spill]
  type = \"lambda\"

A request that passes through several services is a flow:

  [flows.checkout]
  steps = [\"api\", \"payments\"]")]
pub struct Arguments {
    /// A TOML file of services and the pools that they run on, or the JSON that `place` wrote
    #[arg(value_name = "PLAN")]
    plan: PathBuf,

    /// The system of a placement that does not name its own, as SPACE4AI-D's do not
    #[arg(long, value_name = "SYSTEM")]
    system: Option<PathBuf>,

    /// Leave this first part of the traffic out of every figure, as in 10m
    #[arg(long, value_name = "TIME")]
    warm_up: Option<Span>,

    /// Write a CSV row for each call of a service under the first seed to this file
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,

    #[command(flatten)]
    seeds: SeedFlags,

    #[command(flatten)]
    output: OutputFlags,

    #[command(flatten)]
    trace: TraceFlags,
}

pub fn run(arguments: &Arguments) -> Result<Ending, RunError> {
    if let Some(path) = placement::find(&arguments.plan) {
        return placement::run(arguments, &path);
    }
    if arguments.system.is_some() {
        return Err(without_effect("--system", "this is no placement", "give the JSON that `place` wrote").into());
    }
    let file = PlanFile::read(&arguments.plan)?;
    let mut cloud = file.cloud()?;
    let traffic = arguments.trace.of_plan(&file, || synthetic_workload(Seed(0), Span::from_secs(3600)))?;
    let trace = traffic.whole();
    cloud.functions.cold_start = trace.init_time().unwrap_or(cloud.functions.cold_start);
    let replay = Replay::with_traffic(file.plan(), &cloud, &traffic).map_err(|error| file.locate(error))?;
    let replay = replay.with_warm_up(arguments.warm_up.unwrap_or_default())?;
    let seeds = arguments.seeds.seeds(1);
    let calls_each: f64 = replay.layout().demands.iter().map(|demand| demand.share).sum();
    check_size(calls_each * trace.workload().expected_requests(), seeds.len(), arguments.log.is_some())?;

    let inputs = file.paths().into_iter().chain(arguments.trace.files.clone());
    let mut output = arguments.output.claim(Results::new(Answer::FILES).and([Page::FIGURE_FILES]), inputs)?;
    if let Some(path) = &arguments.log {
        output.claim_log(path)?;
    }
    let (first, runs) = run_seeds(&replay, &file, &seeds, &mut output)?;
    let notes = [replay.notes(), traffic.notes()].concat();
    let answer = Answer { plan: file.plan(), layout: replay.layout(), cloud: &cloud, trace, seeds, first, runs, notes };
    if let Some(folder) = output.folder() {
        answer.write(folder)?;
    }
    output.publish()?;
    if arguments.output.json { terminal::print_json(&answer.json()) } else { terminal::print(&answer.text()) }?;
    if let Some(folder) = &arguments.output.out {
        terminal::tell(&format!("The page is {}", folder.join(Page::FILE_NAME).display()));
    }
    Ok(Ending::Done)
}

/// The first seed's outcome whole, and every seed's figures.
fn run_seeds(
    replay: &Replay,
    file: &PlanFile,
    seeds: &[Seed],
    output: &mut Output,
) -> Result<(Outcome, Runs), RunError> {
    let bar = Bar::new();
    bar.begin("replaying", seeds.len() as u64);
    let first_replay = if output.folder().is_some() { replay.clone().in_detail() } else { replay.clone() };
    let writer = output.log();
    let run_first = || {
        let Some(writer) = writer else { return Ok(first_replay.run(seeds[0])) };
        let mut log = RequestLog::new(file.plan(), writer);
        let outcome = first_replay.run_logged(seeds[0], |record| log.write(record));
        log.finish().map(|()| outcome).map_err(RunError::failed)
    };
    let run_others = || {
        let runs = seeds[1..].par_iter().with_max_len(1).map(|&seed| Run::from(&replay.run(seed)));
        runs.inspect(|_| bar.advance(1)).collect::<Vec<_>>()
    };
    let (first, mut runs) = rayon::join(run_first, run_others);
    let first = first?;
    runs.insert(0, Run::from(&first));
    Ok((first, Runs(runs)))
}

fn check_size(requests: f64, seeds: usize, logs: bool) -> Result<(), InputError> {
    let in_all = requests * seeds as f64;
    if in_all > MOST_IN_ALL {
        let cause = format!("{seeds} seeds have {in_all:.2e} requests in all, and the limit is {MOST_IN_ALL:e}");
        return Err(InputError::new(cause, "give fewer --seeds, or take a part with --duration"));
    }
    if logs && requests > MOST_LOGGED {
        let cause = format!("the log would have {requests:.2e} rows, and the limit is {MOST_LOGGED:e}");
        return Err(InputError::new(cause, "take a part with --from and --duration").at_key("--log"));
    }
    Ok(())
}
