//! The engine against measurements, closed forms and cases worked by hand.

mod bad_plans;
mod bills;
mod by_hand;
mod closed_forms;
mod flows;
mod invariants;
mod measured;
mod scaling;

use tidescale_cloud::Cloud;
use tidescale_engine::{Outcome, Plan, Record, Replay};
use tidescale_kernel::{Seed, Span, Time};
use tidescale_workload::{Arrival, RateCurve, Trace, Workload};

fn replay(plan: &str, workload: Workload) -> Replay {
    let plan = Plan::from_toml(plan).unwrap();
    Replay::new(&plan, &Cloud::preset(&plan.cloud).unwrap(), &Trace::synthetic(workload)).unwrap()
}

/// Poisson arrivals at each rate for `seconds`.
fn poisson(seconds: u64, rates: &[f64]) -> Workload {
    Workload::poisson(RateCurve::from_bins(Span::from_secs(seconds), rates.to_vec()).unwrap())
}

/// Requests at these times, within `seconds`.
fn arriving_at(times: &[f64], seconds: u64) -> Workload {
    let arrivals = times.iter().map(|&time| Arrival::new(Time::from_secs_f64(time), None));
    Workload::from_arrivals(arrivals.collect(), Span::from_secs(seconds)).unwrap()
}

/// What became of each request, in the order of their arrival.
fn records(replay: &Replay) -> Vec<Record> {
    let mut records = Vec::new();
    replay.run_logged(Seed(1), |record| records.push(record.clone()));
    records.sort_by_key(|record| (record.arrival, record.response_time.is_none(), record.response_time));
    records
}

fn mean_seconds(outcome: &Outcome) -> f64 {
    outcome.requests.mean().unwrap().as_secs_f64()
}

fn p99_seconds(outcome: &Outcome) -> f64 {
    outcome.requests.response_times.quantile(0.99).unwrap().as_secs_f64()
}

#[track_caller]
fn assert_near(found: f64, expected: f64, share: f64) {
    assert!((found - expected).abs() <= share * expected.abs(), "{found} is not within {share} of {expected}");
}
