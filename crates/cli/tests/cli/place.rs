//! `tidescale place`.

use std::fs;

use crate::running::{exits, json, refusal, stdout};

#[test]
fn it_proves_the_counts_of_two_components() {
    let result = json(&["place", "two-components", "--rate", "12"]);
    assert!(result["feasible"] == true && result["proven_optimal"] == true);
    assert_eq!(result["placement"]["blur-faces"]["partitions"]["blur-faces"]["instances"], 3);
    let by_hand = 0.09855 / (1.0 - 0.09855 * 4.0) + 0.0632 / (1.0 - 0.0632 * 6.0);
    assert!((result["paths"]["application"]["response_time"].as_f64().unwrap() - by_hand).abs() < 1e-12);
    assert!((result["cost"].as_f64().unwrap() - 7.2).abs() < 1e-12);
}

#[test]
fn the_text_gives_the_slack_and_the_highest_rate() {
    // 3 (1/0.09855 - 1/0.15) = 10.44
    let text = stdout(&["place", "one-component"]);
    assert!(
        ["proven optimal", "up to 10.44 requests/s", "3 of 5", "slack"].iter().all(|part| text.contains(part)),
        "{text}"
    );
}

#[test]
fn an_impossible_rate_exits_with_3_and_says_by_how_much() {
    // 98.55 ms / (1 - 0.09855 * 20 / 5) = 162.7 ms
    let text = String::from_utf8(exits(3, &["place", "one-component", "--rate", "20"]).stdout).unwrap();
    assert!(text.contains("no placement meets") && text.contains("12.7 ms over its bound of 150 ms"), "{text}");
}

#[test]
fn both_written_placements_evaluate_to_the_same_result() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().to_str().unwrap();
    let found = json(&["place", "mask-detection", "--rate", "3", "--out", out]);
    for file in ["solution.json", "result.json"].map(|name| format!("{out}/{name}")) {
        let judged = json(&["place", "mask-detection", "--evaluate", &file]);
        assert!(["rate", "cost", "placement", "paths"].iter().all(|&field| judged[field] == found[field]));
        exits(3, &["place", "mask-detection", "--evaluate", &file, "--rate", "20"]);
    }
    assert!(refusal(&["place", "mask-detection", "--out", out]).contains("--overwrite"));
}

#[test]
fn names_stay_text_in_the_report() {
    let folder = tempfile::tempdir().unwrap();
    let (file, out) = (folder.path().join("mine.toml"), folder.path().join("out"));
    let text = stdout(&["place", "one-component", "--print-system"]);
    fs::write(&file, text.replace(".vm1", ".'<b>&'")).unwrap();
    stdout(&["place", file.to_str().unwrap(), "--out", out.to_str().unwrap()]);
    for name in ["report.html", "figures/placement.svg"] {
        let written = fs::read_to_string(out.join(name)).unwrap();
        assert!(written.contains("&lt;b&gt;&amp;") && !written.contains("<b>&"));
    }
    assert!(fs::read_to_string(out.join("cost_by_rate.csv")).unwrap().contains("\n2.0,true,1.2,1.2,true\n"));
}

#[test]
fn bad_arguments_are_refused() {
    assert!(refusal(&["place", "mask-detektion"]).contains("did you mean `mask-detection`?"));
    for rate in ["0", "-1", "NaN", "inf"] {
        assert!(refusal(&["place", "two-components", "--rate", rate]).contains("`--rate`"));
    }
}

const TWO_ENTRIES: &str = r#"
format_version = 1
rate = 2
rate_range = [1, 2]
resources.vm = { tier = "cloud", price_per_hour = 1, max_instances = 1 }
resources.box = { tier = "edge", price_per_hour = 2, max_instances = 1 }
components.left = { on.box.demand = "1us", next = { sink = 1 } }
components.right = { on.box.demand = "1us", next = { sink = 0.5 } }
components.sink = { on.vm.demand = "200ms", max_response_time = "2s" }
"#;

#[test]
fn each_entry_gets_the_whole_rate_and_the_result_replays_as_m_m_1() {
    let folder = tempfile::tempdir().unwrap();
    let [system, out] = ["system.toml", "out"].map(|name| folder.path().join(name).display().to_string());
    std::fs::write(&system, TWO_ENTRIES).unwrap();
    let near = |value: &serde_json::Value, expected: f64, share: f64| {
        assert!((value.as_f64().unwrap() / expected - 1.0).abs() < share, "{value} against {expected}");
    };
    // Three requests a second reach a server that can do five.
    near(&json(&["place", &system, "--out", &out])["components"]["sink"]["response_time"], 0.5, 1e-9);
    let replayed = json(&["replay", &out, "--warm-up", "1m"]);
    near(&replayed["services"][2]["mean_s"], 0.5, 0.03);
    near(&replayed["flows"][0]["p99_s"], 0.5 * 100_f64.ln(), 0.06);
    near(&replayed["pools"][0]["cpu_mean"], 0.6, 0.02);
    near(&replayed["monthly_usd"], 3.0 * 730.0, 1e-9);

    let solution = format!("{out}/solution.json");
    assert!(refusal(&["replay", &solution]).contains("pass --system"));
    assert_eq!(json(&["replay", &solution, "--system", &system, "--warm-up", "1m"]), replayed);
    let events = json(&["autoscale", &system, "--controllers", "always-max", "--simulator", "events"]);
    assert_eq!(events["controllers"][0]["violation_rate"], 0.0);
}

#[test]
#[ignore = "needs TIDESCALE_REFERENCE_DATA"]
fn the_published_system_with_two_entries_gives_its_published_times() {
    let folder = std::env::var("TIDESCALE_REFERENCE_DATA").unwrap() + "/reference/space4ai-two-entries";
    let (system, solution) = (format!("{folder}/system.json"), format!("{folder}/published_solution.json"));
    let published: serde_json::Value = serde_json::from_str(&std::fs::read_to_string(&solution).unwrap()).unwrap();
    let judged = json(&["place", &system, "--evaluate", &solution]);
    for (name, component) in published["components"].as_object().unwrap() {
        let ours = judged["components"][name]["response_time"].as_f64().unwrap();
        assert!((ours / component["response_time"].as_f64().unwrap() - 1.0).abs() < 1e-6, "{name}: {ours}");
    }
    let found = json(&["place", &system, "--rate", "1.8", "--iterations", "20000"]);
    assert!(found["cost"].as_f64().unwrap() <= judged["cost"].as_f64().unwrap() + 1e-9);
}
