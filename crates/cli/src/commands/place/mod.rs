//! `tidescale place`.

mod answer;
mod explanation;
mod page;
mod picture;

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum};
use tidescale_files::{InputError, Results};
use tidescale_kernel::{Seed, Span};
use tidescale_placement::{Method, Search, Solution, System, optimise};
use tidescale_runner::RunError;

use self::answer::Answer;
use crate::commands::Ending;
use crate::flags::{OutputFlags, first_given, without_effect};
use crate::terminal::{print, print_json, printable, tell};

const DEFAULT_TIME_LIMIT: Span = Span::from_secs(5);
const HIGHEST_RATE: f64 = 1e9;
/// A search solves every cold-start chain many times, between two looks at its time limit too.
const MOST_COLD_START_STEPS: f64 = 2e6;

#[derive(Args)]
pub struct Arguments {
    /// A TOML file, a SPACE4AI-D JSON file, or a built-in system: mask-detection,
    /// traffic-monitoring, two-components or one-component
    system: PathBuf,

    /// Requests a second at each entry [default: the solution's, or the system's]
    #[arg(long, value_name = "R", allow_negative_numbers = true)]
    rate: Option<f64>,

    /// The most processor time to search for [default: 5s, or none with --iterations]
    #[arg(long, value_name = "TIME")]
    time_limit: Option<Span>,

    /// The most steps to search for; the result is then the same on every machine
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u64).range(1..))]
    iterations: Option<u64>,

    /// The optimiser [default: branch-and-bound]
    #[arg(long, value_enum)]
    optimiser: Option<Optimiser>,

    /// The seed of the search [default: 1]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    /// Judge this placement instead of searching: a SPACE4AI-D solution, or the output of --json
    #[arg(long, value_name = "SOLUTION.json")]
    evaluate: Option<PathBuf>,

    /// Multiplies size over bandwidth in a SPACE4AI-D file: 1 for megabytes a second, 8 for
    /// megabits [default: by the file's dialect]
    #[arg(long, value_name = "FACTOR")]
    network_factor: Option<f64>,

    /// Print a built-in system's TOML, to start your own from
    #[arg(long, conflicts_with_all = [
        "evaluate", "json", "out", "rate", "time_limit", "iterations", "optimiser", "seed", "network_factor",
    ])]
    print_system: bool,

    #[command(flatten)]
    output: OutputFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Optimiser {
    /// Exact, with a lower bound where it runs out of time
    BranchAndBound,
    /// SPACE4AI-D's, as a baseline
    RandomGreedy,
}

pub fn run(arguments: &Arguments) -> Result<Ending, RunError> {
    let name = arguments.system.to_string_lossy();
    if arguments.print_system {
        let unknown = || InputError::unknown_name("built-in system", &name, System::built_in_names());
        return print(System::built_in_text(&name).ok_or_else(unknown)?).map(|()| Ending::Done);
    }
    arguments.check_search_flags()?;
    let system = arguments.system()?;
    let solution = arguments.evaluate.as_ref().map(|path| Solution::load(&system, path)).transpose()?;
    let rate = arguments.rate(&system, solution.as_ref())?;
    let inputs = arguments.evaluate.iter().chain([&arguments.system]).cloned();
    let output = arguments.output.claim(Results::new(page::FILES), inputs)?;
    let answer = match solution {
        Some(solution) => Answer::given(&system, rate, solution),
        None => Answer::found(&system, rate, optimise(&system, rate, &arguments.search(1))),
    };
    for note in &answer.notes {
        tracing::warn!("{}", printable(note));
    }
    // The answer comes first, since the page takes more searches, but the page does not depend on stdout.
    let printed = if arguments.output.json {
        print_json(&answer.to_json(&arguments.system))
    } else {
        print(&explanation::as_text(&answer))
    };
    if let Some(folder) = output.folder().cloned() {
        page::write(&folder, &arguments.system, &answer, &arguments.search(page::CURVE_POINTS))?;
        output.publish()?;
        tell(&format!("wrote {}", folder.path().join("report.html").display()));
    }
    printed?;
    Ok(if answer.figures.is_feasible() { Ending::Done } else { Ending::NothingFeasible })
}

impl Arguments {
    /// With --evaluate, only the cost curve of --out is searched for.
    fn check_search_flags(&self) -> Result<(), InputError> {
        let flags = [
            ("--time-limit", self.time_limit.is_some()),
            ("--iterations", self.iterations.is_some()),
            ("--optimiser", self.optimiser.is_some()),
            ("--seed", self.seed.is_some()),
        ];
        match first_given(flags) {
            Some(flag) if self.evaluate.is_some() && self.output.out.is_none() => {
                Err(without_effect(flag, "--evaluate searches for nothing", "add --out for a curve of costs"))
            }
            _ => Ok(()),
        }
    }

    fn system(&self) -> Result<System, InputError> {
        let system = System::load(&self.system)?;
        let Some(factor) = self.network_factor else { return Ok(system) };
        InputError::unless(
            factor > 0.0 && factor <= 1e9,
            "--network-factor",
            factor,
            "a number above 0, usually 1 or 8",
        )?;
        Ok(system.with_network_factor(factor))
    }

    fn rate(&self, system: &System, solution: Option<&Solution>) -> Result<f64, InputError> {
        let missing = || InputError::new("it gives no arrival rate", "pass --rate").in_file(&self.system);
        let rate = self.rate.or(solution.and_then(|solution| solution.rate)).or(system.rate()).ok_or_else(missing)?;
        let key = if self.rate.is_some() { "--rate" } else { "rate" };
        InputError::unless(
            rate > 0.0 && rate <= HIGHEST_RATE,
            key,
            format!("{rate:?}"),
            "a rate above 0, up to 1e9 a second",
        )?;
        system.check_cold_start_steps(rate, MOST_COLD_START_STEPS).map_err(|error| error.at_key(key))?;
        Ok(rate)
    }

    /// One of `count` searches that share the time limit.
    fn search(&self, count: u32) -> Search {
        let method = match self.optimiser {
            None | Some(Optimiser::BranchAndBound) => Method::BranchAndBound,
            Some(Optimiser::RandomGreedy) => Method::RandomGreedy,
        };
        let mut search = Search::default().with_method(method).with_seed(Seed(self.seed.unwrap_or(1)));
        if let Some(iterations) = self.iterations {
            search = search.with_iterations(iterations);
        }
        match self.time_limit.or(self.iterations.is_none().then_some(DEFAULT_TIME_LIMIT)) {
            Some(limit) => search.with_time_limit(Duration::from_nanos(limit.as_nanos()) / count),
            None => search,
        }
    }
}
