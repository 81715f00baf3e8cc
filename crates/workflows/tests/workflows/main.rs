//! Scheduling workflows, through the public API.

mod by_hand;
mod environment;
mod schedulers;

use tidescale_cloud::Cloud;
use tidescale_engine::{Plan, Traffic};
use tidescale_kernel::Span;
use tidescale_workflows::{Scenario, Settings};
use tidescale_workload::{RateCurve, Trace, Workload};

/// Each rate lasts a minute.
fn scenario_of(plan: &Plan, rates: &[f64], settings: &Settings) -> Scenario {
    let workload = Workload::poisson(RateCurve::from_bins(Span::from_secs(60), rates.to_vec()).unwrap());
    let traffic = Traffic::new(plan, Some(Trace::synthetic(workload)), &[]).unwrap();
    Scenario::new(plan, &Cloud::preset("aws").unwrap(), &traffic, settings).unwrap()
}

fn scenario(plan: &str, rates: &[f64]) -> Scenario {
    scenario_of(&Plan::from_toml(plan).unwrap(), rates, &Settings::default())
}

#[track_caller]
fn assert_near(found: f64, wanted: f64, margin: f64) {
    assert!((found - wanted).abs() <= margin, "{found} is not within {margin} of {wanted}");
}
