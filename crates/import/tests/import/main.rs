//! Plans from made-up files whose answers are worked by hand, and from real measurements.

mod manifests;
mod measured;
mod spans;
mod state_machine;

use std::fs;

use tidescale_cloud::Cloud;
use tidescale_engine::{Outcome, Plan, Replay};
use tidescale_files::InputError;
use tidescale_import::{ImportOptions, Imported, import};
use tidescale_kernel::{Seed, Span};
use tidescale_workload::Trace;

fn try_import(texts: &[&str]) -> Result<Imported, InputError> {
    let folder = tempfile::tempdir().unwrap();
    let paths: Vec<_> = (0..texts.len()).map(|place| folder.path().join(format!("file-{place}"))).collect();
    for (path, text) in paths.iter().zip(texts) {
        fs::write(path, text).unwrap();
    }
    import(&paths, &ImportOptions::default())
}

/// With the plan as its file gives it back.
#[track_caller]
fn imported(texts: &[&str]) -> Imported {
    let imported = try_import(texts).unwrap_or_else(|error| panic!("{error}"));
    assert_eq!(Plan::from_toml(&imported.to_toml().unwrap()).unwrap(), imported.plan);
    imported
}

#[track_caller]
fn refusal(texts: &[&str]) -> String {
    try_import(texts).unwrap_err().to_string()
}

/// About so many requests, at the plan's own rates.
fn replayed(plan: &Plan, requests: f64) -> Outcome {
    let rate: f64 = plan.flows.values().filter_map(|flow| flow.rate).sum();
    let workload = plan.traffic_at_stated_rates(Span::from_secs_f64(requests / rate)).unwrap().unwrap();
    Replay::new(plan, &Cloud::preset("aws").unwrap(), &Trace::synthetic(workload)).unwrap().run(Seed(1))
}

fn mean_ms(outcome: &Outcome) -> f64 {
    outcome.requests.mean().unwrap().as_secs_f64() * 1e3
}

fn quantile_ms(outcome: &Outcome, quantile: f64) -> f64 {
    outcome.requests.response_times.quantile(quantile).unwrap().as_secs_f64() * 1e3
}

#[track_caller]
fn assert_near(found: f64, expected: f64, share: f64) {
    assert!((found / expected - 1.0).abs() <= share, "{found} is not within {share} of {expected}");
}

#[track_caller]
fn assert_notes(imported: &Imported, text: &str) {
    assert!(imported.notes.iter().any(|note| note.contains(text)), "{text} is not in {:#?}", imported.notes);
}
