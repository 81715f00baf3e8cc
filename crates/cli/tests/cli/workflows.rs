//! Plans with flows under `replay`, `advise --app` and `compare --app`.

use std::fs;

use crate::running::{exits, json, refusal, stdout};

const PLAN: &str = r#"
[services]
"=web<b>" = { run_time = "10ms", cpu_time = "5ms", memory_mb = 128, pools = ["vms"] }
"../cart" = { run_time = "30ms", cpu_time = "1ms", memory_mb = 128, pools = ["vms"] }
stock = { run_time = "20ms", cpu_time = "1ms", memory_mb = 128, pools = ["vms"] }

[pools.vms]
type = "c6a.4xlarge"
scaler = { kind = "fixed", count = 1 }

[flows]
page = { steps = ["page"], rate = 2 }
count = { steps = ["stock"], traffic = "counts.csv" }

[steps.page]
service = "=web<b>"
parallel = ["../cart", "stock"]
"#;

fn folder_with(plan: &str) -> (tempfile::TempDir, impl Fn(&str) -> String + use<>) {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().to_owned();
    fs::write(root.join("plan.toml"), plan).unwrap();
    let rows: String = (0..60).map(|minute| format!("2026-03-14 09:{minute:02}:00,60\n")).collect();
    fs::write(root.join("counts.csv"), format!("time,requests\n{rows}")).unwrap();
    (folder, move |name: &str| root.join(name).display().to_string())
}

#[test]
fn replay_gives_times_end_to_end_and_draws_the_critical_path() {
    let (_folder, path) = folder_with(PLAN);
    let answer = json(&["replay", &path("plan.toml"), "--out", &path("out")]);
    let near = |value: &serde_json::Value, expected: f64| (value.as_f64().unwrap() / expected - 1.0).abs() < 0.05;
    let [page, count] = [0, 1].map(|place| &answer["flows"][place]);
    assert!(near(&page["arrived"], 7_200.0) && near(&page["mean_s"], 0.04), "{page}");
    assert!(near(&count["arrived"], 3_600.0) && near(&count["mean_s"], 0.02), "{count}");
    assert!(near(&answer["mean_s"], 0.1 / 3.0) && near(&answer["services"][2]["arrived"], 10_800.0));
    let critical: Vec<_> = page["critical_path"].as_array().unwrap().iter().map(|step| &step["step"]).collect();
    assert_eq!(critical, ["page", "../cart"]);
    let html = fs::read_to_string(path("out/report.html")).unwrap();
    assert!(html.contains("critical path of page") && html.contains("=web&lt;b&gt;") && !html.contains("web<b>"));
}

#[test]
fn advice_for_a_plan_names_the_money_and_the_time_and_can_be_replayed() {
    let (_folder, path) = folder_with(PLAN);
    let asked = ["advise", "--app", &path("plan.toml"), "--p99", "300ms", "--policies", "serverless-only,fixed-fleet"];
    let answer = json(&[&asked[..], &["--out", &path("out")]].concat());
    assert_eq!(answer["recommended"], "serverless-only");
    assert!(answer["current"]["saving_usd"].as_f64().unwrap() > 400.0);
    assert!(stdout(&asked).contains("=web<b> takes the most money"));
    let folders: Vec<_> = fs::read_dir(path("out/deploy")).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(folders.len() == 3 && folders.iter().all(|folder| folder.join("lambda.tf").is_file()));

    let again = json(&["replay", &path("out/plan.toml"), "--seed", "9"]);
    let advised = &answer["policies"][0];
    assert!((again["monthly_usd"].as_f64().unwrap() / advised["monthly_usd"].as_f64().unwrap() - 1.0).abs() < 0.03);
    assert!(again["p99_s"].as_f64().unwrap() <= 0.3);
    exits(3, &["advise", "--app", &path("plan.toml"), "--p99", "20ms", "--policies", "fixed-fleet"]);
}

#[test]
fn flags_and_plans_that_cannot_apply_are_refused() {
    let (_folder, path) = folder_with(PLAN);
    let with = |flags: &[&str]| refusal(&[&["advise", "--app", &path("plan.toml")], flags].concat());
    assert!(with(&["--run-time", "1s"]).contains("--run-time would have no effect"));
    assert!(with(&["--policies", "spock"]).contains("no option for several services named `spock`"));

    let (_folder, path) = folder_with(&format!("{PLAN}next = \"page\""));
    assert!(refusal(&["replay", &path("plan.toml")]).contains("can never end"));
}

#[test]
fn schedulers_are_compared_on_a_plan_s_flows() {
    let (_folder, path) = folder_with(PLAN);
    let asked = ["compare", "--app", &path("plan.toml"), "--scale", "20", "--duration", "5m", "--seeds", "2"];
    let answer = json(&[&asked[..], &["--baseline", "critical-path", "--out", &path("out")]].concat());
    let policies = answer["policies"].as_array().unwrap();
    let names: Vec<_> = policies.iter().map(|policy| policy["name"].as_str().unwrap()).collect();
    assert_eq!(names, ["serverless-only", "vm-only", "static-split", "break-even", "critical-path", "h-a2c"]);
    assert!(policies.iter().all(|policy| policy["completed"] == policies[0]["arrived"]));
    assert!(policies[5]["objective"].as_f64() < policies[0]["objective"].as_f64());
    assert_eq!(answer["differences"].as_array().unwrap().len(), 5);
    assert!(fs::read_to_string(path("out/runs.csv")).unwrap().starts_with("policy,seed,arrived"));

    let with = |flags: &[&str]| refusal(&[&asked[..], flags].concat());
    assert!(with(&["--policies", "spock"]).contains("no scheduler of workflows named `spock`"));
    assert!(with(&["--cloud", "gcp"]).contains("--cloud would have no effect"));
    fs::write(path("mine.toml"), "\nvm_type = 'c6a.larg'").unwrap();
    assert!(with(&["--config", &path("mine.toml")]).contains("mine.toml, line 2, `vm_type`"));
}
