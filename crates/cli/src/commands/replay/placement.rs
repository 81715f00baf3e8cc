//! `tidescale replay` of what `place` found.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tidescale_cloud::MONTH;
use tidescale_figaro::{PlacementRun, replay_placement};
use tidescale_files::{InputError, Results, read_text};
use tidescale_kernel::Span;
use tidescale_placement::{Evaluation, Evaluator, Placement, Solution, System};
use tidescale_report::format::{count, dollars, optional, percent, seconds};
use tidescale_report::{DisplayTable, Page};
use tidescale_runner::RunError;
use tidescale_workload::{RateCurve, Trace, Workload};

use super::figures::{Figures, PoolFigures, Run, Runs, named};
use super::{Arguments, check_size};
use crate::commands::Ending;
use crate::flags::without_effect;
use crate::terminal;

const JSON_FILE: &str = "replay.json";
/// Without traffic of its own, a replay lasts an hour, or else long enough for a steady p99.
const SHORTEST: Span = Span::from_secs(3_600);
const LONGEST: Span = Span::from_secs(365 * 86_400);
const ENOUGH_REQUESTS: f64 = 200_000.0;
const MOST_COLD_START_STEPS: f64 = 2e6;

/// What `place` says of its own input.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Origin {
    system: Option<PathBuf>,
    network_factor: Option<f64>,
}

struct Answer {
    system: System,
    placement: Placement,
    /// The formulas' figures at the traffic's mean rate.
    model: Evaluation,
    trace: Trace,
    measured: Span,
    runs: Runs,
}

/// The file of a placement, if `path` is one, or is a folder that `place --out` wrote.
pub fn find(path: &Path) -> Option<PathBuf> {
    let path = if path.is_dir() { path.join("result.json") } else { path.to_owned() };
    // No TOML document opens with a brace. A pipe can be read only once, and is left to be a plan.
    (path.is_file() && read_text(&path).ok()?.trim_start().starts_with('{')).then_some(path)
}

pub fn run(arguments: &Arguments, path: &Path) -> Result<Ending, RunError> {
    if arguments.log.is_some() {
        return Err(without_effect("--log", "a placement's calls are not logged", "replay a plan").into());
    }
    let (source, system) = system_of(arguments, path)?;
    let Solution { placement, rate, .. } = Solution::load(&system, path)?;
    let trace = arguments.trace.read_or(|| steady(rate.or(system.rate()), &arguments.trace))?;
    let workload = trace.workload();
    let seeds = arguments.seeds.seeds(1);
    let visits: f64 = system.components().iter().map(|component| component.visits).sum();
    check_size(visits * workload.expected_requests(), seeds.len(), false)?;
    system.check_cold_start_steps(workload.mean_rate(), MOST_COLD_START_STEPS)?;
    let model = Evaluator::new(&system).evaluate(&placement, workload.mean_rate()).clone();
    if !model.faults().is_empty() {
        let error = InputError::new("this placement breaks the system's rules", "`place --evaluate` names them");
        return Err(error.in_file(path).into());
    }
    let inputs = [path.to_owned(), source].into_iter().chain(arguments.trace.files.clone());
    let output = arguments.output.claim(Results::new([Page::FILE_NAME, JSON_FILE]), inputs)?;

    let warm_up = arguments.warm_up.unwrap_or_default();
    let measured = workload.duration() - warm_up;
    let mut answer = Answer { system, placement, model, trace: trace.clone(), measured, runs: Runs(Vec::new()) };
    let run = |&seed| replay_placement(&answer.system, &answer.placement, workload, warm_up, seed);
    answer.runs =
        Runs(seeds.par_iter().map(|seed| run(seed).map(|run| answer.figures_of(&run))).collect::<Result<_, _>>()?);
    if let Some(folder) = output.folder() {
        folder.write(JSON_FILE, format!("{:#}\n", answer.json()))?;
        answer.page().write(folder).map_err(RunError::failed)?;
    }
    output.publish()?;
    if arguments.output.json { terminal::print_json(&answer.json()) } else { terminal::print(&answer.text()) }?;
    Ok(Ending::Done)
}

fn system_of(arguments: &Arguments, path: &Path) -> Result<(PathBuf, System), InputError> {
    let origin: Origin = serde_json::from_str(&read_text(path)?).unwrap_or_default();
    let unnamed = || InputError::new("this placement does not name its system", "pass --system").in_file(path);
    let source = arguments.system.clone().or(origin.system).ok_or_else(unnamed)?;
    let system = System::load(&source)?;
    let factor = origin.network_factor.filter(|&factor| factor > 0.0).unwrap_or(system.network_factor());
    Ok((source, system.with_network_factor(factor)))
}

fn steady(rate: Option<f64>, flags: &crate::trace_flags::TraceFlags) -> Result<Workload, InputError> {
    let rate =
        rate.ok_or_else(|| InputError::new("neither the placement nor its system has a rate", "give a traffic file"))?;
    let usual = Span::from_secs_f64((ENOUGH_REQUESTS / rate).ceil()).clamp(SHORTEST, LONGEST);
    RateCurve::from_bins(flags.length_or(usual), vec![rate]).map(Workload::poisson)
}

impl Answer {
    fn figures_of(&self, run: &PlacementRun) -> Run {
        let seconds = self.measured.as_secs_f64();
        let pools = self.placement.used_resources().map(|(resource, instances)| {
            let busy = run.busy_seconds[resource.index()] / seconds;
            let instances_mean = if self.system[resource].is_function() { busy } else { instances.into() };
            PoolFigures {
                requests: run.calls[resource.index()] as f64,
                instances_mean,
                cpu_mean: busy / instances_mean,
                cost_usd: self.cost_over(self.model.resource_cost(resource), self.measured),
                monthly_usd: self.cost_over(self.model.resource_cost(resource), MONTH),
            }
        });
        Run {
            requests: Figures::from(&run.requests),
            flows: run.entries.iter().map(Figures::from).collect(),
            services: run.components.iter().map(Figures::from).collect(),
            pools: pools.collect(),
            charges: Default::default(),
            monthly: Default::default(),
        }
    }

    /// `cost` is for the system's own horizon.
    fn cost_over(&self, cost: f64, time: Span) -> f64 {
        cost / self.system.horizon_hours() * time.as_secs_f64() / 3_600.0
    }

    fn entry_names(&self) -> impl Iterator<Item = &String> {
        self.system.entries().map(|entry| &self.system[entry].name)
    }

    fn component_names(&self) -> impl Iterator<Item = &String> {
        self.system.components().iter().map(|component| &component.name)
    }

    fn resource_names(&self) -> impl Iterator<Item = &String> {
        self.placement.used_resources().map(|(resource, _)| &self.system[resource].name)
    }

    fn headline(&self) -> String {
        let monthly = dollars(self.cost_over(self.model.cost(), MONTH));
        format!("On this traffic the placement costs {monthly} a month, {}.", self.runs.speed_phrase())
    }

    fn tables(&self) -> [DisplayTable; 4] {
        let has_total = self.system.entries().count() > 1;
        let mut means = DisplayTable::new(["mean time", "simulated", "by the formulas", "bound"]);
        for (place, id) in self.system.component_ids().enumerate() {
            let simulated = self.runs.estimate(|run| run.services[place].mean_s).format_with(seconds);
            let bound = optional(self.system[id].max_response_seconds, seconds);
            means.row([self.system[id].name.clone(), simulated, seconds(self.model.component_seconds(id)), bound]);
        }
        let mut resources = DisplayTable::new(["resource", "calls", "busy", "a month"]);
        for (place, name) in self.resource_names().enumerate() {
            let mean = |figure: fn(&PoolFigures) -> f64| self.runs.estimate(|run| figure(&run.pools[place])).mean;
            let calls = count(mean(|pool| pool.requests).round() as u64);
            resources.row([
                name.clone(),
                calls,
                percent(mean(|pool| pool.cpu_mean)),
                dollars(mean(|pool| pool.monthly_usd)),
            ]);
        }
        [
            self.runs.times_table(["from the entry", "requests"], self.entry_names(), |run| &run.flows, has_total),
            self.runs.times_table(["component", "visits"], self.component_names(), |run| &run.services, false),
            means,
            resources,
        ]
    }

    fn notes(&self) -> Vec<String> {
        let own = [
            "Times from an entry are end to end, with the network. Run times are exponential, and each instance serves \
             its own queue in order. So where short and long partitions share one, the short ones take longer than the formulas say.",
            "The cost is the placement's own at the traffic's mean rate, in the system's prices.",
        ];
        [own.map(String::from).into(), self.system.notes().to_vec(), self.trace.notes()].concat()
    }

    fn text(&self) -> String {
        let tables = self.tables().map(|table| table.to_string().trim_end().to_owned());
        let notes: String = self.notes().iter().map(|note| format!("- {note}\n")).collect();
        format!("{}\n\n{}\n\n{notes}", self.headline(), tables.join("\n\n"))
    }

    fn page(&self) -> Page {
        let mut page = Page::new("A placement, replayed");
        page.headline(self.headline());
        for table in self.tables() {
            page.table(&table);
        }
        page.section("Assumptions").bullets(self.notes());
        page
    }

    fn json(&self) -> Value {
        let listed = |names: &mut dyn Iterator<Item = &String>, rows: fn(&Run) -> &[Figures]| -> Value {
            let row = |(place, name): (usize, &String)| {
                let mut object = named(name);
                self.runs.insert_figures(&mut object, |run| &rows(run)[place]);
                object
            };
            names.enumerate().map(row).collect()
        };
        let mut object = Map::from_iter([("format_version".to_owned(), 1.into())]);
        self.runs.insert_figures(&mut object, |run| &run.requests);
        let others = [
            ("cost_usd", json!(self.cost_over(self.model.cost(), self.measured))),
            ("monthly_usd", json!(self.cost_over(self.model.cost(), MONTH))),
            ("duration_s", json!(self.measured.as_secs_f64())),
            ("pools", self.resource_names().enumerate().map(|pool| self.runs.pool_json(pool)).collect()),
            ("services", listed(&mut self.component_names(), |run| &run.services)),
            ("flows", listed(&mut self.entry_names(), |run| &run.flows)),
            ("trace", json!(self.trace.summary())),
            ("notes", json!(self.notes())),
        ];
        object.extend(others.map(|(name, value)| (name.to_owned(), value)));
        object.into()
    }
}
