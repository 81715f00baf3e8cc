//! The environment against the rules of environments, and against the schedulers' own runs.

use tidescale_kernel::Seed;
use tidescale_policy::{Action, Environment, check_environment};
use tidescale_workflows::{GraphShape, Scenario, Scheduler, Settings, WorkflowEnvironment};

use crate::{assert_near, scenario_of};

fn bursty(shape: GraphShape, seed: Seed) -> Scenario {
    scenario_of(&shape.draw(seed), &[1.0, 4.0, 0.0, 1.0], &Settings::default()).at_load(3.0).unwrap()
}

fn environment(shape: GraphShape) -> WorkflowEnvironment {
    WorkflowEnvironment::new(move |seed| Ok(bursty(shape, seed)))
}

fn total_reward(environment: &mut WorkflowEnvironment, choose: impl Fn(&WorkflowEnvironment) -> Action) -> f64 {
    environment.reset(Seed(4)).unwrap();
    let mut total = 0.0;
    while environment.figures().is_none() {
        total += environment.step(choose(environment)).reward;
    }
    total
}

#[test]
fn it_keeps_the_rules_of_an_environment() {
    for &shape in GraphShape::ALL {
        check_environment(&mut environment(shape), Seed(1), usize::MAX).unwrap();
    }
}

#[test]
fn under_the_rule_it_gives_the_rule_s_figures_and_its_objective_in_rewards() {
    for &shape in GraphShape::ALL {
        let mut environment = environment(shape);
        let total = total_reward(&mut environment, |environment| environment.rule_action().unwrap());
        let wanted = Scheduler::CriticalPath.run(&bursty(shape, Seed(4)), Seed(4)).unwrap();
        assert_eq!(environment.figures(), Some(wanted));
        assert_near(-total / wanted.arrived as f64, wanted.objective, 1e-9);
    }
}

#[test]
fn shaped_rewards_differ_between_policies_as_their_objectives_do() {
    let mut settings = Settings::default();
    settings.critical_path.hpa.hold_s = 0.0;
    let scenario = scenario_of(&GraphShape::FanOut.draw(Seed(4)), &[1.0; 20], &settings).at_load(16.0).unwrap();
    let tasks = scenario.expected_tasks();
    let mut environment = WorkflowEnvironment::new(move |_| Ok(scenario.clone())).with_shaped_rewards(1.0);
    let by_rule = total_reward(&mut environment, |environment| environment.rule_action().unwrap());
    let rule = environment.figures().unwrap();
    let on_functions = total_reward(&mut environment, |_| Action::nested(0, 0));
    let functions = environment.figures().unwrap();
    let gained = functions.objective - rule.objective;
    assert_near((by_rule - on_functions) / tasks / gained, 1.0, 0.25);
}
