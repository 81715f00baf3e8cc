//! The study of workflows, at its smallest.

use std::path::Path;

use tidescale_experiments::workflows::check_study;
use tidescale_experiments::{Profile, StudyOptions};

fn options_with(folder: &Path, config: &str) -> StudyOptions {
    let mut options = StudyOptions::default();
    options.profile = Profile::Smoke;
    options.config = Some(folder.join("config.toml"));
    std::fs::write(folder.join("config.toml"), config).unwrap();
    options
}

#[test]
fn bad_settings_are_refused_with_their_key() {
    let folder = tempfile::tempdir().unwrap();
    for (config, wanted) in [
        ("cases.tuning = 0", "cases.tuning"),
        ("cases.busy_vcpus = [8.0, 2.0]", "cases.busy_vcpus"),
        ("training.ppo.gamma = 2.0", "gamma"),
        ("tuning.ranges.'weights.slak' = { linear = [0.0, 1.0] }", "did you mean `slack`"),
        ("cloud = 'azure'", "cloud"),
    ] {
        let message = check_study(&options_with(folder.path(), config)).unwrap_err().to_string();
        assert!(message.contains(wanted), "{config}: {message}");
    }
}

#[cfg(feature = "train")]
mod with_training {
    use serde_json::Value;
    use tidescale_experiments::workflows::run_study;
    use tidescale_files::OutputFolder;
    use tidescale_runner::Silent;

    use super::*;

    fn summary_of(options: &StudyOptions, out: &Path) -> Value {
        run_study(options, &OutputFolder::claim(out, &[], true).unwrap(), &Silent).unwrap().summary
    }

    #[test]
    fn imitation_follows_its_rule_and_a_resumed_study_gives_the_same_result() {
        let folder = tempfile::tempdir().unwrap();
        let options = options_with(folder.path(), "cases = { tuning = 1, test_per_shape = 2 }");
        let out = folder.path().join("out");
        let summary = summary_of(&options, &out);
        let imitator = &summary["scenarios"][0]["policies"][5];
        assert_eq!((&imitator["name"], &summary["inputs"][0]), (&"h-a2c after imitation".into(), &"synthetic".into()));
        assert!(imitator["objective_change"]["critical-path"].as_f64().unwrap().abs() < 0.05, "{imitator}");
        for file in ["report.html", "manifest.json", "runs.parquet", "training.csv", "figures/objective.svg"] {
            assert!(out.join(file).is_file(), "{file}");
        }
        tidescale_runner::workflows::scheduler(&out.join("policies/h-a2c-1.safetensors").to_string_lossy()).unwrap();
        let tuned = std::fs::read_to_string(out.join("tuned.toml")).unwrap();
        tidescale_workflows::Settings::default().with_changes(tuned.parse().unwrap()).unwrap();

        for part in ["h-a2c-0", "tuned-static_split"] {
            std::fs::remove_file(out.join(format!("progress/{part}.json"))).unwrap();
        }
        assert_eq!(summary_of(&options, &out), summary);
    }

    #[test]
    #[ignore = "needs TIDESCALE_REFERENCE_DATA"]
    fn with_real_traces_the_measured_graphs_are_tested() {
        let folder = tempfile::tempdir().unwrap();
        let mut options = options_with(folder.path(), "cases = { tuning = 1, test_per_shape = 1 }\ntraining.seeds = 1");
        options.traces = Some(Path::new(&std::env::var_os("TIDESCALE_REFERENCE_DATA").unwrap()).join("traces"));
        let summary = summary_of(&options, &folder.path().join("out"));
        let names: Vec<_> = summary["scenarios"].as_array().unwrap().iter().map(|scenario| &scenario["name"]).collect();
        assert_eq!(names, ["all", "chain", "fan-out", "call-tree", "online-boutique", "slapp8", "azure"]);
    }
}
