//! `import`, and `replay` of what it writes.

use std::fs;

use crate::running::{json, refusal, stdout};

const SPANS: &str = "trace_id,span_id,parent_id,service,operation,start_ms,end_ms
a,1,,web,GET /,0,50
a,2,1,db,select,10,30
b,1,,web,GET /,1000,1050
b,2,1,db,select,1010,1030";

#[test]
fn an_imported_plan_replays_as_it_is_at_the_traffic_seen() {
    let folder = tempfile::tempdir().unwrap();
    let [spans, plan] = ["spans.csv", "plan.toml"].map(|name| folder.path().join(name).display().to_string());
    fs::write(&spans, SPANS).unwrap();
    let text = stdout(&["import", &spans, "--sampling", "0.5"]);
    assert!(text.starts_with("# ") && text.contains("as --sampling says"), "{text}");
    fs::write(&plan, text).unwrap();

    let answer = json(&["replay", &plan]);
    assert!((answer["arrived"].as_f64().unwrap() / 7_200.0 - 1.0).abs() < 0.05);
    assert!((answer["mean_s"].as_f64().unwrap() - 0.05).abs() < 0.001);
    assert!(refusal(&["import", &plan]).contains("plan.toml: it has no spans"));
    assert!(refusal(&["import", &spans, "--sampling", "0"]).contains("above 0"));
}
