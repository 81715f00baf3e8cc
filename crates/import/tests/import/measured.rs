//! Imported and replayed, real applications give their measured times. `docs/validation.md` has the figures.

use std::path::PathBuf;

use tidescale_engine::Plan;
use tidescale_import::{ImportOptions, import};

use crate::{assert_near, mean_ms, quantile_ms, replayed};

fn plan_of(files: &[&str]) -> Plan {
    let folder = PathBuf::from(std::env::var_os("TIDESCALE_REFERENCE_DATA").unwrap()).join("measured/workflows");
    let paths: Vec<PathBuf> = files.iter().map(|file| folder.join(file)).collect();
    import(&paths, &ImportOptions::default()).unwrap().plan
}

#[test]
#[ignore = "needs TIDESCALE_REFERENCE_DATA"]
fn slapp8_gives_its_measured_mean_and_p99() {
    let outcome = replayed(&plan_of(&["slapp8.asl.json", "slapp8-calls.csv.gz"]), 20_000.0);
    println!("slapp8: mean {:.0} ms, p99 {:.0} ms", mean_ms(&outcome), quantile_ms(&outcome, 0.99));
    assert_near(mean_ms(&outcome), 2_703.8, 0.05);
    assert_near(quantile_ms(&outcome, 0.99), 4_527.0, 0.1);
}

#[test]
#[ignore = "needs TIDESCALE_REFERENCE_DATA"]
fn online_boutique_gives_its_measured_mean_and_p95() {
    let plan = plan_of(&["online-boutique-spans.csv.gz"]);
    let outcome = replayed(&plan, 20_000.0);
    println!("Online Boutique: mean {:.1} ms, p95 {:.0} ms", mean_ms(&outcome), quantile_ms(&outcome, 0.95));
    assert_eq!(plan.services.len(), 10);
    assert_near(mean_ms(&outcome), 219.4, 0.1);
    assert_near(quantile_ms(&outcome, 0.95), 745.7, 0.2);
}

#[test]
#[ignore = "needs TIDESCALE_REFERENCE_DATA"]
fn one_real_trace_gives_one_plan_in_both_formats() {
    let plan = plan_of(&["format-only.otlp.json"]);
    assert_eq!(plan, plan_of(&["format-only.jaeger.json"]));
    assert_near(mean_ms(&replayed(&plan, 100.0)), 0.123, 0.001);
}
