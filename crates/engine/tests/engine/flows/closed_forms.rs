//! Networks of queues. Each run has about a million calls.

use tidescale_engine::Outcome;
use tidescale_kernel::Seed;
use tidescale_models::erlang_c;

use super::{fixed, services};
use crate::{assert_near, mean_seconds, p99_seconds, poisson, replay};

const EXPONENTIAL: &str = "run_time = '100ms'\ndistribution = 'exponential'";

fn run(plan: &str, rate: f64) -> Outcome {
    replay(plan, poisson((4e5 / rate) as u64, &[rate])).run(Seed(1))
}

/// The mean time in an M/M/1 queue that serves ten a second.
fn mm1(rate: f64) -> f64 {
    1.0 / (10.0 - rate)
}

#[test]
fn a_chain_agrees_with_jacksons_network() {
    let plan = services("ab", EXPONENTIAL, &fixed(1, "concurrency = 1"))
        + &services("c", "run_time = '300ms'\ndistribution = 'exponential'", &fixed(3, "concurrency = 3"))
        + "[flows.chain]\nsteps = ['a', 'b', 'c']";
    let three_servers = 0.3 + erlang_c(3, 1.8) * 0.3 / (3.0 - 1.8);
    assert_near(mean_seconds(&run(&plan, 6.0)), 2.0 * mm1(6.0) + three_servers, 0.02);
}

#[test]
fn the_time_through_a_tandem_is_erlang_distributed() {
    let plan = services("ab", EXPONENTIAL, &fixed(1, "concurrency = 1")) + "[flows.chain]\nsteps = ['a', 'b']";
    // The 99th percentile of the sum of two exponentials is 6.638 times the mean of one.
    assert_near(p99_seconds(&run(&plan, 5.0)), 6.638 * mm1(5.0), 0.03);
}

#[test]
fn branches_and_feedback_agree_with_jacksons_network() {
    let plan = services("abc", EXPONENTIAL, &fixed(1, "concurrency = 1"))
        + "[flows.main]
        steps = ['first']
        [steps]
        first = { service = 'a', next = { left = 0.25, right = 0.75 } }
        left = { service = 'b', again = 0.5 }
        right = { service = 'c', next = { first = 0.4 } }";
    let to_a = 1.0 / (1.0 - 0.75 * 0.4);
    let visits = [to_a, 2.0 * 0.25 * to_a, 0.75 * to_a];
    let outcome = run(&plan, 4.0);
    assert_near(mean_seconds(&outcome), visits.iter().map(|visits| visits * mm1(4.0 * visits)).sum(), 0.02);
    for (service, visits) in outcome.services.iter().zip(visits) {
        assert_near(service.requests.arrived as f64 / outcome.requests.arrived as f64, visits, 0.01);
    }
}

#[test]
fn two_flows_load_the_service_that_they_share() {
    let plan = services("ab", EXPONENTIAL, &fixed(1, ""))
        + "[flows]\nlong = { steps = ['a', 'b'], share = 0.25 }\nshort = { steps = ['b'] }";
    let flows = run(&plan, 6.0).flows;
    assert_near(flows[0].requests.mean().unwrap().as_secs_f64(), mm1(1.5) + mm1(6.0), 0.02);
    assert_near(flows[1].requests.mean().unwrap().as_secs_f64(), mm1(6.0), 0.02);
}

#[test]
fn a_fork_and_join_of_two_queues_follows_nelson_and_tantawi() {
    let plan = services("ab", EXPONENTIAL, &fixed(1, "concurrency = 1"))
        + "[flows.main]\nsteps = ['both']\n[steps.both]\nparallel = ['a', 'b']";
    assert_near(mean_seconds(&run(&plan, 6.0)), (12.0 - 0.6) / 8.0 * mm1(6.0), 0.02);
}

#[test]
fn a_fan_out_without_queues_takes_the_longest_of_its_calls() {
    let plan = services("a", EXPONENTIAL, &fixed(1_000, ""))
        + "[flows.main]\nsteps = ['map']\n[steps.map]\nservice = 'a'\ntimes = 4\nat_once = 4";
    let outcome = run(&plan, 10.0);
    assert_near(mean_seconds(&outcome), 0.1 * (1.0 + 1.0 / 2.0 + 1.0 / 3.0 + 1.0 / 4.0), 0.01);
    assert_near(p99_seconds(&outcome), -0.1 * (1.0 - 0.99_f64.powf(0.25)).ln(), 0.02);
    assert_near(outcome.flows[0].critical_path[0].calls, 1.0, 1e-9);
}

#[test]
fn a_caller_with_one_slot_is_a_queue_whose_service_includes_its_callee() {
    let plan = services("ab", EXPONENTIAL, &fixed(1, "concurrency = 1"))
        + "[flows.main]\nsteps = ['call']\n[steps.call]\nservice = 'a'\ncalls = ['b']";
    let expected = tidescale_models::mg1_response_seconds(3.0, 0.2, 0.5_f64.sqrt());
    assert_near(mean_seconds(&run(&plan, 3.0)), expected, 0.02);
}
