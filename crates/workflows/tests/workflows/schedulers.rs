//! The schedulers against each other, and what they refuse.

use tidescale_kernel::Seed;
use tidescale_policy::{ActionTree, Activation, Model, Shape, Spec};
use tidescale_workflows::{GraphShape, Scheduler, Settings, best_split, run_split};

use crate::{scenario, scenario_of};

const RULES: [Scheduler; 5] = [
    Scheduler::ServerlessOnly,
    Scheduler::VmOnly,
    Scheduler::BreakEven,
    Scheduler::StaticSplit,
    Scheduler::CriticalPath,
];

#[test]
fn all_meet_the_same_requests_and_answer_them() {
    for (index, &shape) in (0..).zip(GraphShape::ALL.iter().cycle().take(6)) {
        let steady =
            scenario_of(&shape.draw(Seed(index)), &[1.0; 2], &Settings::tuned().unwrap()).at_load(2.0).unwrap();
        let runs = RULES.map(|rule| rule.run(&steady, Seed(index)).unwrap());
        assert!(runs.iter().all(|run| run.completed == runs[0].arrived), "{shape:?} {index}: {runs:?}");
        assert_eq!([runs[0].vm_share, runs[1].vm_share], [0.0, 1.0]);
    }
}

#[test]
fn the_search_for_a_split_finds_the_best_of_all() {
    let plan = (0..).map(|seed| GraphShape::Chain.draw(Seed(seed))).find(|plan| plan.services.len() == 5).unwrap();
    let scenario = scenario_of(&plan, &[1.0, 1.0, 6.0, 1.0], &Settings::default()).at_load(2.0).unwrap();
    let objective_of = |bits: u32| {
        let split: Vec<bool> = (0..5).map(|service| bits >> service & 1 == 1).collect();
        run_split(&split, &scenario, Seed(1)).unwrap().objective
    };
    let best = (0..32).map(objective_of).fold(f64::INFINITY, f64::min);
    assert_eq!(best_split(&scenario, Seed(1)).unwrap().1.objective, best);
}

#[test]
fn a_plan_without_flows_keeps_its_shares_and_loses_its_pools() {
    let plan = r#"
        services.a = { run_time = "100ms", share = 0.9, pools = ["huge"] }
        services.b = { run_time = "1100ms", pools = ["huge"] }
        pools.huge = { type = "c6a.4xlarge", scaler = { kind = "fixed", count = 100 } }
    "#;
    let figures = Scheduler::ServerlessOnly.run(&scenario(plan, &[50.0; 10]), Seed(1)).unwrap();
    let usd_a_request = 2e-7 + 0.2 * 1_769.0 / 1_024.0 * 0.000_016_666_7;
    crate::assert_near(figures.cost_usd / figures.arrived as f64 / usd_a_request, 1.0, 0.03);
}

#[test]
fn traffic_without_requests_and_work_without_time_give_figures() {
    for (plan, rate) in [("services.a.run_time = '1s'", 0.0), ("services.a.run_time = '0s'", 5.0)] {
        for rule in RULES {
            let figures = rule.run(&scenario(plan, &[rate, 1e-9]), Seed(1)).unwrap();
            assert!(figures.objective.is_finite() && figures.dropped == 0, "{plan}, {rule:?}: {figures:?}");
        }
    }
}

#[test]
fn a_policy_for_another_problem_is_refused() {
    let other = Spec::new("other/1", 3, ActionTree::flat(4));
    let model = Model::random(&other, Shape::dense(&[4], Activation::Relu), Seed(1)).unwrap();
    assert!(Scheduler::agent(model).unwrap_err().to_string().contains("`other/1`"));
}

#[test]
fn settings_of_version_1_open_and_bad_ones_are_named() {
    let changed = |text: &str| Settings::default().with_changes(text.parse().unwrap());
    let stored = changed(include_str!("fixtures/settings-1.toml")).unwrap();
    assert_eq!((stored.vm_only.hpa.min, stored.critical_path.weights.slack), (2, 0.5));
    for (text, key) in [("vm_only.hpa.cpu_target = 70", "vm_only.hpa.cpu_target"), ("format_version = 2", "newer")] {
        assert!(changed(text).unwrap_err().to_string().contains(key));
    }
}
