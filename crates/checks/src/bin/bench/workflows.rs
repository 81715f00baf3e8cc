//! What a task of a flow costs beside a single request, and how long advice for ten services takes.

use tidescale_advisor::{Question, advise_plan};
use tidescale_cloud::Cloud;
use tidescale_engine::{Plan, Replay, Traffic};
use tidescale_kernel::{Seed, Span};
use tidescale_report::{DisplayTable, format};
use tidescale_runner::hybrid::Settings;
use tidescale_runner::{RunError, Silent};
use tidescale_workload::{RateCurve, Trace, Workload};

use crate::measure::{cpu_seconds, peak_mebibytes};

const CALLS: f64 = 4e6;
const CALLS_A_SECOND: f64 = 480.0;
const ROUNDS: usize = 5;
const SERVICES: &str = "
services.a = { run_time = '200ms', cpu_time = '20ms', pools = ['web'] }
services.b = { run_time = '200ms', cpu_time = '20ms', pools = ['web'] }
services.c = { run_time = '200ms', cpu_time = '20ms', pools = ['web'] }
services.d = { run_time = '200ms', cpu_time = '20ms', pools = ['web'] }
pools.web = { type = 'c6a.large', scaler = { kind = 'fixed', count = 8 } }
";
/// Each makes four calls.
const SHAPES: [(&str, &str); 3] = [
    ("a chain", "flows.main.steps = ['a', 'b', 'c', 'd']"),
    ("a fan-out", "flows.main.steps = ['a', 'all']\nsteps.all.parallel = ['b', 'c', 'd']"),
    ("synchronous calls", "flows.main.steps = ['top']\nsteps.top = { service = 'a', calls = ['b', 'c', 'd'] }"),
];
const SHOP: &str = include_str!("../../../../../data/examples/shop.toml");

pub fn run() -> Result<(), RunError> {
    let mut table = DisplayTable::new(["flow", "million tasks a CPU-second", "a task's time over a single request's"]);
    for (name, flows) in SHAPES {
        let round = |_| Ok::<_, RunError>((speed_of(flows, 4.0)?, speed_of("", 1.0)?));
        let mut rounds = (0..ROUNDS).map(round).collect::<Result<Vec<_>, _>>()?;
        rounds.sort_by(|one, other| (one.1 / one.0).total_cmp(&(other.1 / other.0)));
        let (tasks, requests) = rounds[ROUNDS / 2];
        table.row([name.to_owned(), format::fixed(tasks / 1e6, 1), format::fixed(requests / tasks, 2)]);
    }
    println!("{table}");

    let mut table = DisplayTable::new(["ten services, a week", "CPU-seconds", "peak MiB so far", "recommended"]);
    for mean_rate in [1.0, 100.0, 1_000.0] {
        let (advice, seconds) = cpu_seconds(|| advise_plan(&question_at(mean_rate)?, &Silent));
        let recommended = advice?.recommended().map(|choice| choice.name).unwrap_or_default();
        let figures = [seconds, peak_mebibytes()?].map(|figure| format::fixed(figure, 0));
        table.row([format!("{mean_rate} requests/s")].into_iter().chain(figures).chain([recommended]));
    }
    println!("{table}");
    Ok(())
}

/// Calls a CPU-second.
fn speed_of(flows: &str, calls_each: f64) -> Result<f64, RunError> {
    let curve = RateCurve::from_bins(Span::from_secs_f64(CALLS / CALLS_A_SECOND), vec![CALLS_A_SECOND / calls_each])?;
    let plan = Plan::from_toml(&format!("{SERVICES}{flows}"))?;
    let replay = Replay::new(&plan, &Cloud::preset("aws")?, &Trace::synthetic(Workload::poisson(curve)))?;
    let (outcome, seconds) = cpu_seconds(|| replay.run(Seed(1)));
    Ok(outcome.requests.arrived as f64 * calls_each / seconds)
}

/// A synthetic week, whose days swing by three fifths around the mean.
fn question_at(mean_rate: f64) -> Result<Question, RunError> {
    const MINUTES_A_DAY: u32 = 1_440;
    let rate_at = |minute: u32| {
        let angle = std::f64::consts::TAU * f64::from(minute) / f64::from(MINUTES_A_DAY);
        mean_rate * (1.0 + 0.6 * angle.sin() + 0.1 * (angle * 37.0).sin())
    };
    let curve = RateCurve::from_bins(Span::from_secs(60), (0..7 * MINUTES_A_DAY).map(rate_at).collect())?;
    let plan = Plan::from_toml(SHOP)?;
    let traffic = Traffic::new(&plan, Some(Trace::synthetic(Workload::poisson(curve))), &[])?;
    let mut question = Question::about_plan(Settings::new("aws")?, plan, traffic);
    question.p99 = Some(Span::from_secs(1));
    Ok(question)
}
