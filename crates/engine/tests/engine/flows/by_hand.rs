//! A few requests whose every time and cent can be worked out.

use tidescale_cloud::Cloud;
use tidescale_engine::{Outcome, Plan, Replay, Traffic};
use tidescale_kernel::Seed;
use tidescale_workload::Trace;

use super::{fixed, services};
use crate::{arriving_at, assert_near, mean_seconds, poisson, replay};

const A_SECOND: &str = "run_time = '1s'\nmemory_mb = 1024";
const WARM_FUNCTIONS: &str = "type = 'lambda'\ncold_start = '0s'";

fn run(plan: &str, times: &[f64]) -> Outcome {
    replay(plan, arriving_at(times, 100)).run(Seed(1))
}

#[test]
fn a_synchronous_caller_is_billed_while_it_waits_and_an_orchestrated_step_is_not() {
    let functions = services("ab", A_SECOND, WARM_FUNCTIONS);
    let calling =
        run(&format!("{functions}[flows.f]\nsteps = ['s']\n[steps.s]\nservice = 'a'\ncalls = ['b', 'b']"), &[0.0]);
    let orchestrated = run(&format!("{functions}[flows.f]\nsteps = ['a', 'b', 'b']\norchestrated = true"), &[0.0]);
    for (outcome, gb_seconds, transitions) in [(calling, 5.0, 0.0), (orchestrated, 3.0, 3.0)] {
        assert_near(mean_seconds(&outcome), 3.0, 1e-9);
        assert_near(outcome.charges.function_time.0, gb_seconds * 0.000_016_666_7, 1e-6);
        assert_near(outcome.charges.orchestration.0, transitions * 0.000_025, 1e-9);
    }
}

#[test]
fn a_synchronous_caller_holds_its_slot_and_an_orchestrated_step_does_not() {
    let pools = services("a", A_SECOND, &fixed(1, "concurrency = 1")) + &services("b", A_SECOND, &fixed(2, ""));
    let calling = format!("{pools}[flows.f]\nsteps = ['s']\n[steps.s]\nservice = 'a'\ncalls = ['b']");
    assert_near(mean_seconds(&run(&calling, &[0.0, 0.0])), (2.0 + 4.0) / 2.0, 1e-9);
    let in_turn = format!("{pools}[flows.f]\nsteps = ['a', 'b']");
    assert_near(mean_seconds(&run(&in_turn, &[0.0, 0.0])), (2.0 + 3.0) / 2.0, 1e-9);
}

#[test]
fn a_loop_by_count_runs_in_rounds_with_the_delay_between_steps() {
    let plan = services("a", A_SECOND, WARM_FUNCTIONS)
        + "[flows.f]\nsteps = ['s']\nstep_delay = '100ms'\n[steps.s]\nservice = 'a'\nwait = '2s'\ntimes = 7\nat_once = 3";
    let outcome = run(&plan, &[0.0]);
    assert_near(mean_seconds(&outcome), 3.0 * 3.1, 1e-9);
    let step = &outcome.flows[0].critical_path[0];
    assert_eq!((outcome.pools[0].requests, step.calls, step.delay.as_secs_f64()), (7, 3.0, 6.3));
}

#[test]
fn data_takes_a_time_and_a_price_by_where_both_ends_run() {
    let between = |pool_of_b: &str| {
        let plan = format!(
            "network = {{ latency = '1ms', latency_between_zones = '5ms' }}
            flows.f.steps = ['call']
            steps.call = {{ service = 'a', calls = ['fetch'] }}
            steps.fetch = {{ service = 'b', input_kb = 30720, output_kb = 122880 }}
            services.a = {{ run_time = '1s', pools = ['home'] }}
            services.b = {{ run_time = '1s', memory_mb = 1024, pools = ['{pool_of_b}'] }}
            [pools.home]\n{0}\n[pools.beside]\n{0}\n[pools.away]\nzone = 'b'\n{0}
            [pools.function]\n{WARM_FUNCTIONS}",
            fixed(4, "")
        );
        let outcome = run(&plan, &[0.0]);
        (mean_seconds(&outcome) - 2.0, outcome.charges.data_transfer.0)
    };
    // 150 MB go at 600 MB/s between instances, and at 75 to and from a function.
    for (pool, seconds, usd) in [
        ("home", 0.0, 0.0),
        ("beside", 0.25 + 0.002, 0.0),
        ("away", 0.25 + 0.010, 150.0 / 1024.0 * 0.02),
        ("function", 2.0 + 0.002, 0.0),
    ] {
        let found = between(pool);
        assert_near(found.0, seconds, 1e-6);
        assert_near(found.1, usd, 1e-9);
    }
}

#[test]
fn only_the_slower_branch_is_on_the_critical_path() {
    let plan = services("ab", A_SECOND, &fixed(4, ""))
        + "[flows.f]\nsteps = ['both']\n[steps]\nboth.parallel = ['a', 'slow']\nslow = { service = 'b', run_time = '3s' }";
    let outcome = run(&plan, &[0.0]);
    let path: Vec<_> =
        outcome.flows[0].critical_path.iter().map(|step| (&*step.name, step.call.as_secs_f64())).collect();
    assert_eq!(path, [("slow", 3.0)]);
}

#[test]
fn callers_that_fill_their_callees_pool_wait_until_the_queue_gives_up() {
    let plan = services("a", A_SECOND, &fixed(1, "concurrency = 1\nqueue.longest_wait = '5s'"))
        + "[flows.f]\nsteps = ['s']\n[steps.s]\nservice = 'a'\ncalls = ['a']";
    let requests = run(&plan, &[0.0, 50.0]).requests;
    assert_eq!((requests.arrived, requests.dropped), (2, 2));
}

#[test]
fn a_caller_times_out_while_it_waits() {
    let plan = services("a", A_SECOND, "type = 'lambda'\ncold_start = '0s'\ntimeout = '1500ms'")
        + &services("b", A_SECOND, WARM_FUNCTIONS)
        + "[flows.f]\nsteps = ['s']\n[steps.s]\nservice = 'a'\ncalls = ['b']";
    let outcome = run(&plan, &[0.0]);
    assert_eq!(outcome.requests.dropped, 1);
    assert_near(outcome.pools[0].charges.function_time.0, 1.5 * 0.000_016_666_7, 1e-6);
}

#[test]
fn flows_with_traffic_of_their_own_share_a_fleet() {
    let plan = services("a", "run_time = '100ms'", &fixed(4, ""))
        + "[flows]\nby_day = { steps = ['a'], traffic = 'day.csv' }\nby_night = { steps = ['a', 'a'], traffic = 'night.csv' }";
    let plan = Plan::from_toml(&plan).unwrap();
    let own = [("by_day", [20.0, 0.0]), ("by_night", [0.0, 10.0])]
        .map(|(name, rates)| (name.to_owned(), Trace::synthetic(poisson(1_000, &rates))));
    let traffic = Traffic::new(&plan, None, &own).unwrap();
    let outcome =
        Replay::with_traffic(&plan, &Cloud::preset("aws").unwrap(), &traffic).unwrap().in_detail().run(Seed(1));
    assert_near(outcome.flows[0].requests.arrived as f64, 20_000.0, 0.03);
    assert_near(outcome.flows[1].requests.arrived as f64, 10_000.0, 0.03);
    assert!(outcome.timeline.iter().all(|bin| (0.3..0.7).contains(&bin.pools[0].cpu_mean)));
}
