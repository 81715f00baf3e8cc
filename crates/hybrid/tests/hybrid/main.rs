//! The hybrid simulator against closed forms, bills worked by hand and its own invariants.

mod bills;
mod branching;
mod environments;
mod invariants;
mod planners;
mod queueing;

use tidescale_cloud::Cloud;
use tidescale_hybrid::Scenario;
use tidescale_kernel::{Span, Time};
use tidescale_workload::{Arrival, RateCurve, Workload};

/// An application of the paper's cloud, with some keys changed.
fn scenario(application: &str, changes: &str) -> Scenario {
    let cloud = Cloud::from_toml(&format!("extends = \"paper\"\n{changes}")).unwrap();
    Scenario::new(&cloud, cloud.application(application).unwrap()).unwrap()
}

/// Poisson arrivals in segments of seconds and rates.
fn poisson(segments: &[(u64, f64)]) -> Workload {
    Workload::poisson(
        RateCurve::from_segments(segments.iter().map(|&(seconds, rate)| (Span::from_secs(seconds), rate))).unwrap(),
    )
}

fn requests_at(seconds: &[f64], duration_seconds: u64) -> Workload {
    let arrivals = seconds.iter().map(|&at| Arrival::new(Time::from_secs_f64(at), None)).collect();
    Workload::from_arrivals(arrivals, Span::from_secs(duration_seconds)).unwrap()
}

#[track_caller]
fn assert_close(found: f64, expected: f64, tolerance: f64) {
    assert!((found / expected - 1.0).abs() <= tolerance, "found {found}, expected {expected}");
}
