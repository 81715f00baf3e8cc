//! Our side of the comparisons with other simulators.

use std::collections::VecDeque;
use std::hint::black_box;

use rand::RngExt;
use tidescale_cloud::{Cloud, FunctionPool, Start};
use tidescale_kernel::{EventQueue, Seed, Span, Time};
use tidescale_models::ServiceTime;
use tidescale_runner::RunError;

enum Event {
    Arrival,
    Departure,
}

fn exponential(mean_seconds: f64) -> ServiceTime {
    ServiceTime::exponential(Span::from_secs_f64(mean_seconds))
}

/// The mean response time in seconds at a utilisation of 0.8, with `pending` timers that are due after the run.
pub fn mm1(customers: u64, pending: u64) -> f64 {
    let (mut events, mut stream) = (EventQueue::new(), Seed(1).stream("M/M/1"));
    for _ in 0..pending {
        events.push(Time::from_secs_f64(1e9 * (1.0 + stream.random::<f64>())), Event::Arrival);
    }
    events.push(Time::ZERO, Event::Arrival);
    let (gaps, services) = (exponential(1.25), exponential(1.0));
    let (mut arrivals, mut total_response, mut served) = (VecDeque::new(), Span::ZERO, 0_u64);
    while served < customers
        && let Some((now, event)) = events.pop()
    {
        let begins_service = match event {
            Event::Arrival => {
                arrivals.push_back(now);
                events.push(now + gaps.sample(&mut stream), Event::Arrival);
                arrivals.len() == 1
            }
            Event::Departure => {
                total_response += now - arrivals.pop_front().unwrap_or(now);
                served += 1;
                !arrivals.is_empty()
            }
        };
        if begins_service {
            events.push(now + services.sample(&mut stream), Event::Departure);
        }
    }
    total_response.as_secs_f64() / served as f64
}

/// The function pool under the conditions of `scripts/peers/simfaas_set_a.py`.
pub fn serverless(requests: u64) -> Result<(), RunError> {
    let mut cloud = Cloud::preset("paper")?;
    cloud.functions.nodes.clear();
    (cloud.functions.idle_limit, cloud.functions.concurrency_limit) = (Span::from_secs(600), Some(1000));
    let mut pool = FunctionPool::new(&cloud, &cloud.application("load")?);
    let (gaps, warm, cold) = (exponential(1.0 / 0.9), exponential(1.991), exponential(2.244));
    let (mut stream, mut completions, mut now, mut cold_starts) =
        (Seed(1).stream("serverless"), EventQueue::new(), Time::ZERO, 0_u64);
    for _ in 0..requests {
        now += gaps.sample(&mut stream);
        while let Some((at, container)) = completions.pop_until(now) {
            pool.advance(at);
            pool.release(container);
        }
        pool.advance(now);
        if let Some(container) = pool.preferred_node().and_then(|node| pool.acquire(node)) {
            let is_cold = container.start() == Start::Cold;
            cold_starts += u64::from(is_cold);
            completions.push(now + if is_cold { &cold } else { &warm }.sample(&mut stream), container);
        }
    }
    black_box(cold_starts);
    Ok(())
}
