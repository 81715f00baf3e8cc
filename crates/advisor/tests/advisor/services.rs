//! Several services under one goal.

use rayon::prelude::*;
use tidescale_advisor::{PlanAdvice, Question, advise_plan};
use tidescale_cloud::Cloud;
use tidescale_engine::{Outcome, Plan, Replay, Traffic};
use tidescale_kernel::{Seed, Span};
use tidescale_runner::Silent;
use tidescale_runner::hybrid::Settings;
use tidescale_workload::{RateCurve, Trace, Workload};

/// The web calls the cart twice, and then one request in twenty renders.
const SHOP: &str = r#"
front_door = "none"
flows.page.steps = ["page", "maybe"]
steps.page = { service = "web", calls = ["cart", "cart"] }
steps.maybe.choice = { render = 0.05 }

[services]
web = { run_time = "30ms", cpu_time = "20ms", memory_mb = 128 }
cart = { run_time = "20ms", cpu_time = "10ms", distribution = "exponential", memory_mb = 128 }
render = { run_time = "400ms", cpu_time = "400ms", memory_mb = 1024 }
"#;
const NAMES: [&str; 3] = ["web", "cart", "render"];

fn trace(bin: Span, rates: Vec<f64>) -> Trace {
    Trace::synthetic(Workload::poisson(RateCurve::from_bins(bin, rates).unwrap()))
}

fn steady(rate: f64) -> Trace {
    trace(Span::from_secs_f64(20_000.0 / rate), vec![rate])
}

fn question(plan: &str, trace: &Trace, p99_ms: u64) -> Question {
    let plan = Plan::from_toml(plan).unwrap();
    let traffic = Traffic::new(&plan, Some(trace.clone()), &[]).unwrap();
    let mut question = Question::about_plan(Settings::new("aws").unwrap(), plan, traffic);
    question.p99 = Some(Span::from_millis(p99_ms));
    question
}

fn advice(question: &Question) -> PlanAdvice {
    advise_plan(question, &Silent).unwrap()
}

fn replayed(plan: &Plan, trace: &Trace) -> Outcome {
    Replay::new(plan, &Cloud::preset("aws").unwrap(), trace).unwrap().run(Seed(77))
}

fn p99_ms(outcome: &Outcome) -> f64 {
    outcome.requests.response_times.quantile(0.99).map_or(f64::INFINITY, |time| time.as_secs_f64() * 1e3)
}

/// Each service is a function of some size, or on the first, second or third of some fleets of c6a.large.
fn every_plan() -> Vec<Plan> {
    let sizes =
        |name: &str| if name == "render" { vec![1024, 1200, 1450, 1769] } else { vec![128, 256, 512, 900, 1769] };
    let homes = |place: usize| {
        let functions = sizes(NAMES[place]).into_iter().map(Err::<usize, _>);
        functions.chain((0..=place).map(Ok)).collect::<Vec<_>>()
    };
    let mut texts = Vec::new();
    for all in homes(0).into_iter().flat_map(|web| {
        homes(1).into_iter().flat_map(move |cart| homes(2).into_iter().map(move |render| [web, cart, render]))
    }) {
        let mut fleets: Vec<usize> = all.iter().filter_map(|home| home.ok()).collect();
        fleets.sort_unstable();
        fleets.dedup();
        let pool_of = |place: usize| all[place].map_or(NAMES[place].to_owned(), |fleet| format!("fleet{fleet}"));
        let mut text = SHOP.to_owned();
        for (place, name) in NAMES.iter().enumerate() {
            text = text.replace(&format!("\n{name} = {{"), &format!("\n{name} = {{ pools = ['{}'],", pool_of(place)));
            if let Err(size) = all[place] {
                text += &format!("[pools.{name}]\ntype = 'lambda'\nmemory_mb = {size}\n");
            }
        }
        let mut with_fleets = vec![text];
        for fleet in fleets {
            let pool = |count| {
                format!(
                    "[pools.fleet{fleet}]\ntype = 'c6a.large'\ndispatch = 'least-outstanding'\nscaler = {{ kind = 'fixed', count = {count} }}\n"
                )
            };
            with_fleets =
                with_fleets.iter().flat_map(|text| (2..=4).map(move |count| text.clone() + &pool(count))).collect();
        }
        texts.extend(with_fleets);
    }
    texts.iter().map(|text| Plan::from_toml(text).unwrap()).collect()
}

#[test]
fn three_services_are_within_two_percent_of_trying_every_combination() {
    let plans = every_plan();
    for rate in [4.0, 60.0] {
        let trace = steady(rate);
        let figures = |plan: &Plan| {
            let outcome = replayed(plan, &trace);
            let is_sound = outcome.requests.dropped == 0
                && outcome
                    .pools
                    .iter()
                    .zip(plan.pools.values())
                    .all(|(it, pool)| pool.is_functions() || it.cpu_mean <= 0.8);
            is_sound.then(|| (outcome.monthly.total().0, p99_ms(&outcome)))
        };
        let tried: Vec<(f64, f64)> = plans.par_iter().filter_map(figures).collect();
        for goal_ms in [700, 1_000, 1_600] {
            // The advice keeps a margin, so the plans that it is held against keep one too.
            let meeting = tried.iter().filter(|&&(_, p99)| p99 <= 0.93 * goal_ms as f64);
            let cheapest = meeting.map(|&(usd, _)| usd).fold(f64::INFINITY, f64::min);
            let mut question = question(SHOP, &trace, goal_ms);
            question.options = vec!["serverless-only".to_owned(), "fixed-fleet".to_owned()];
            question.vm_types = vec!["c6a.large".to_owned()];
            question.arch = Some(tidescale_cloud::Arch::X86);
            let outcome = replayed(&advice(&question).recommended().unwrap().plan.unwrap(), &trace);
            let (usd, p99) = (outcome.monthly.total().0, p99_ms(&outcome));
            assert!(cheapest.is_finite() && usd <= 1.02 * cheapest, "{rate}/s, {goal_ms} ms: {usd} against {cheapest}");
            assert!(p99 <= goal_ms as f64, "{rate}/s: {p99} against {goal_ms}");
        }
    }
}

#[test]
fn a_fleet_is_shared_where_that_pays_and_the_parts_add_up() {
    let busy = advice(&question(SHOP, &steady(40.0), 1_200));
    let [web, cart, _] = busy.services() else { panic!("three services") };
    assert_eq!(web.pools, cart.pools);
    let total = busy.recommended().unwrap().monthly.total();
    assert!((busy.services().iter().map(|part| part.monthly_usd).sum::<f64>() / total - 1.0).abs() < 1e-6);
    assert!((web.monthly_usd / cart.monthly_usd - 1.0).abs() < 1e-6, "both use 20 ms of CPU a request");

    let quiet = advice(&question(SHOP, &steady(0.3), 2_000));
    assert_eq!(quiet.recommended().unwrap().name, "serverless-only");
}

#[test]
fn advice_from_windows_holds_on_the_whole_traffic() {
    let day = (0..1_440).map(|minute| 30.0 + 25.0 * (f64::from(minute) / 229.0).sin()).collect();
    let trace = trace(Span::from_secs(60), day);
    let found = advice(&question(SHOP, &trace, 900));
    assert_eq!(found.to_json()["simulated"]["exact"], false);
    for choice in found.choices().into_iter().filter(|choice| choice.meets_goal) {
        let outcome = replayed(&choice.plan.unwrap(), &trace);
        assert!((outcome.monthly.total().0 / choice.monthly.total() - 1.0).abs() < 0.03, "{}", choice.name);
        assert!(p99_ms(&outcome) <= 900.0, "{}: {}", choice.name, p99_ms(&outcome));
    }
    assert!(found.recommended().is_some());
}

#[test]
fn given_pools_are_kept_unless_every_service_has_one() {
    let on_big =
        |text: &str, name: &str| text.replace(&format!("\n{name} = {{"), &format!("\n{name} = {{ pools = ['big'],"));
    let big = "[pools.big]\ntype = 'c6a.4xlarge'\nscaler = { kind = 'fixed', count = 2 }";
    let partly = advice(&question(&(on_big(SHOP, "cart") + big), &steady(2.0), 2_000));
    assert_eq!((partly.services()[1].option.as_str(), partly.current()), ("kept", None));

    let wholly = advice(&question(
        &(NAMES.iter().fold(SHOP.to_owned(), |text, name| on_big(&text, name)) + big),
        &steady(2.0),
        2_000,
    ));
    assert!(wholly.current().unwrap().monthly.total() > 2.0 * 0.612 * 730.0);
    assert!(wholly.recommended().unwrap().monthly.total() < 50.0);
}

#[test]
fn a_goal_below_the_run_times_is_not_met() {
    let found = advice(&question(SHOP, &steady(2.0), 300));
    assert!(found.recommended().is_none() && found.to_string().contains("Nothing meets a p99 of 300 ms"));
}
