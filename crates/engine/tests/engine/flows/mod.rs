//! Requests that pass through several services.

mod by_hand;
mod closed_forms;
mod refusals;

use tidescale_engine::Outcome;
use tidescale_kernel::Seed;

use crate::{poisson, replay};

/// Services named by letters, each on a pool of its own with the same name.
fn services(names: &str, service: &str, pool: &str) -> String {
    let tables = |name| format!("[services.{name}]\npools = ['{name}']\n{service}\n[pools.{name}]\n{pool}\n");
    names.chars().map(tables).collect()
}

fn fixed(vcpus: u32, more: &str) -> String {
    format!("vcpus = {vcpus}\nusd_per_hour = 1\nscaler = {{ kind = 'fixed', count = 1 }}\n{more}")
}

#[test]
fn a_flow_of_one_step_gives_exactly_what_its_service_gives() {
    let pools = [
        "pools.first = { type = 'c6a.large', dispatch = 'random', scaler = { kind = 'hpa', target = 0.6, max = 9 } }",
        "pools.first = { type = 'c6a.large', concurrency = 2, scaler = { kind = 'fixed', count = 1 } }",
        "pools.first = { type = 'lambda', concurrency_limit = 8 }",
        "pools.first = { type = 'c6a.large', timeout = '300ms', scaler = { kind = 'fixed', count = 1 } }",
    ];
    for (pool, route) in pools.iter().flat_map(|pool| [(pool, "['first']"), (pool, "['first', 'spill']")]) {
        let plan = format!(
            "{pool}
            pools.spill.type = 'lambda'
            [services.api]
            run_time = '100ms'
            distribution = 'exponential'
            cpu_time = '50ms'
            memory_mb = 512
            pools = {route}\n"
        );
        let run = |plan: &str| replay(plan, poisson(200, &[5.0, 60.0, 0.0, 20.0])).in_detail().run(Seed(3));
        let alone = run(&plan);
        let mut in_a_flow: Outcome = run(&format!("{plan}[flows.only]\nsteps = ['api']"));
        assert_eq!(in_a_flow.flows.remove(0).requests, in_a_flow.requests);
        assert_eq!(
            (&alone.charges, &alone.services, &alone.pools),
            (&in_a_flow.charges, &in_a_flow.services, &in_a_flow.pools)
        );
        let (alone, in_a_flow) = (alone.requests, in_a_flow.requests);
        assert_eq!(
            (alone.arrived, alone.dropped, alone.cold_starts),
            (in_a_flow.arrived, in_a_flow.dropped, in_a_flow.cold_starts)
        );
        assert_eq!((alone.mean(), alone.response_times), (in_a_flow.mean(), in_a_flow.response_times), "{plan}");
    }
}

#[test]
fn a_plan_with_flows_of_version_1_opens_and_every_request_is_accounted_for() {
    let outcome = replay(include_str!("../fixtures/flows-1.toml"), poisson(600, &[20.0, 200.0])).run(Seed(1));
    assert!(outcome.requests.dropped > 0, "the overload should reach every way of failing");
    for flow in &outcome.flows {
        assert_eq!(flow.requests.arrived, flow.requests.completed + flow.requests.dropped);
        let on_the_path: f64 = flow.critical_path.iter().map(|step| step.time().as_secs_f64()).sum();
        crate::assert_near(on_the_path, flow.requests.mean().unwrap().as_secs_f64(), 1e-6);
    }
    crate::assert_near(outcome.flows[0].requests.arrived as f64, 0.75 * 132_000.0, 0.02);
}
