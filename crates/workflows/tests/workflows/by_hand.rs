//! The objective and what a scheduler sees, on cases worked by hand.

use tidescale_kernel::Seed;
use tidescale_policy::{Action, Environment};
use tidescale_workflows::{Scheduler, WorkflowEnvironment};

use crate::{assert_near, scenario};

/// A second of work, then two branches of one and three seconds. The long one takes 75 MB.
const FORK: &str = r#"
flows.main.steps = ["first", "fork"]
steps.fork.parallel = ["short", "fed"]
steps.fed = { service = "long", input_kb = 76800 }

[services]
first.run_time = "1s"
short.run_time = "1s"
long.run_time = "3s"
"#;

#[test]
fn on_functions_the_objective_is_one_plus_the_transfer_and_its_price() {
    let figures = Scheduler::ServerlessOnly.run(&scenario(FORK, &[5.0; 120]), Seed(1)).unwrap();
    // At 75 MB/s the input takes a second: one on top of four in time, and one on top of five in price.
    assert_near(figures.rrrt_mean, 1.25, 0.002);
    assert_near(figures.relative_cost, 1.2, 0.002);
    assert_near(figures.objective, 1.45, 0.004);
}

#[test]
fn a_task_s_slack_lateness_and_transfer_are_those_of_its_graph() {
    let fork = scenario(FORK, &[0.02; 10]);
    let mut environment = WorkflowEnvironment::new(move |_| Ok(fork.clone()));
    environment.reset(Seed(1)).unwrap();
    let mut states = Vec::new();
    for _ in 0..3 {
        states.push(environment.state());
        environment.step(Action::nested(0, 0));
    }
    let of_tasks = |key: &str| states.iter().map(|state| state["task"][key].as_f64().unwrap()).collect::<Vec<_>>();
    assert_eq!(of_tasks("median_slack_s"), [0.0, 2.0, 0.0]);
    assert_eq!(of_tasks("criticality"), [1.0, 0.0, 1.0]);
    assert_eq!(of_tasks("lateness_s"), [0.0, 0.5, 0.5], "the first task met a cold start");
    assert_eq!(states[0]["places"]["function"]["onward_s"], 1.0);
    assert_eq!(states[2]["places"]["function"]["transfer_s"], 1.0);
}

#[test]
fn calls_that_take_turns_are_no_delay() {
    let plan = r#"
        flows.main.steps = ["page"]
        steps.page = { service = "web", calls = ["map", "work"] }
        steps.map = { service = "work", times = 5, at_once = 2 }
        services.web.run_time = "200ms"
        services.work = { run_time = "300ms", distribution = "exponential" }
    "#;
    let scenario = scenario(plan, &[5.0; 60]);
    let mut settings = scenario.settings().clone();
    settings.serverless_only.function_size = 1e6;
    let figures = Scheduler::ServerlessOnly.run(&scenario.with_settings(&settings).unwrap(), Seed(1)).unwrap();
    assert_near(figures.rrrt_mean, 1.0, 0.003);
}

#[test]
fn the_rule_follows_large_inputs_and_spares_the_critical_path() {
    let chain = r#"
        flows.main.steps = ["make", "use"]
        steps.use = { service = "work", input_kb = 307200 }
        services.make = { run_time = "200ms", cpu_time = "20ms" }
        services.work = { run_time = "200ms", cpu_time = "20ms" }
    "#;
    let figures = Scheduler::CriticalPath.run(&scenario(chain, &[100.0; 3]), Seed(1)).unwrap();
    assert!(figures.vms_mean > 2.0 && figures.vm_share > 0.95, "{figures:?}");
    assert!(figures.rrrt_mean < 1.2, "from another VM, the input alone would make it 2.25: {figures:?}");
}
