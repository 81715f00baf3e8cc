//! Synthetic applications of a few shapes.

use std::ops::Range;

use rand::RngExt;
use serde::{Deserialize, Serialize};
use tidescale_cloud::Distribution;
use tidescale_engine::{Flow, Network, Plan, Service, Step};
use tidescale_kernel::{Seed, Span, Stream};

const RUN_SECONDS: Range<f64> = 0.03..1.5;
const CPU_SHARES: Range<f64> = 0.1..1.0;
const VARIATIONS: Range<f64> = 0.2..1.0;
const MEMORY_MB: Range<f64> = 128.0..1_024.0;
/// What a step takes from the one before it, and what a synchronous call takes or returns.
const STEP_KB: Range<f64> = 10.0..20_000.0;
const CALL_KB: Range<f64> = 1.0..2_000.0;
const LATENCY: Span = Span::from_millis(1);

/// A family of synthetic applications.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum GraphShape {
    /// Three to six steps in a row, of which some are skipped or repeated by chance.
    Chain,
    /// A step, two to four branches at once, of which some are maps, and a join.
    FanOut,
    /// A service that calls others and waits for them, as some of those do in turn.
    CallTree,
}

struct Builder {
    plan: Plan,
    stream: Stream,
}

impl GraphShape {
    /// Every shape.
    pub const ALL: &[Self] = &[Self::Chain, Self::FanOut, Self::CallTree];

    /// As it is written in settings.
    #[doc(hidden)]
    pub fn name(self) -> &'static str {
        match self {
            Self::Chain => "chain",
            Self::FanOut => "fan-out",
            Self::CallTree => "call-tree",
        }
    }

    /// The application of `seed`, without pools.
    pub fn draw(self, seed: Seed) -> Plan {
        let mut builder = Builder { plan: Plan::default(), stream: seed.stream("graph") };
        let mut flow = Flow::default();
        flow.steps = match self {
            Self::Chain => builder.chain(),
            Self::FanOut => builder.fan_out(),
            Self::CallTree => vec![builder.call_tree(2)],
        };
        let mut network = Network::default();
        network.latency = Some(LATENCY);
        builder.plan.network = Some(network);
        builder.plan.flows.insert(self.name().to_owned(), flow);
        builder.plan
    }
}

impl Builder {
    fn chain(&mut self) -> Vec<String> {
        let mut steps = vec![self.add_call(STEP_KB, |_| {})];
        for _ in 1..self.stream.random_range(3..=6) {
            let chance = self.stream.random_range(0.2..0.6);
            steps.push(match self.stream.random_range(0..6) {
                0 => self.add_call(STEP_KB, |step| step.again = Some(chance)),
                1 => {
                    let optional = self.add_call(STEP_KB, |_| {});
                    self.add_step(|step| step.choice.extend([(optional, chance)]))
                }
                _ => self.add_call(STEP_KB, |_| {}),
            });
        }
        steps
    }

    fn fan_out(&mut self) -> Vec<String> {
        let first = self.add_call(STEP_KB, |_| {});
        let mut branches = Vec::new();
        for _ in 0..self.stream.random_range(2..=4) {
            let width = if self.stream.random_bool(0.4) { self.stream.random_range(2..=8) } else { 1 };
            branches.push(self.add_call(STEP_KB, |step| {
                step.times = Some(width);
                step.at_once = Some(width);
            }));
        }
        let fork = self.add_step(|step| step.parallel = branches);
        vec![first, fork, self.add_call(STEP_KB, |_| {})]
    }

    fn call_tree(&mut self, depth: u32) -> String {
        let mut callees = Vec::new();
        for _ in 0..if depth == 0 { 0 } else { self.stream.random_range(2..=3) } {
            let is_a_caller = depth > 1 && self.stream.random_bool(0.4);
            callees.push(self.call_tree(if is_a_caller { depth - 1 } else { 0 }));
        }
        let in_parallel = self.stream.random_bool(0.5);
        let output_kb = self.log_uniform(CALL_KB).round();
        self.add_call(CALL_KB, |step| {
            step.output_kb = Some(output_kb);
            if in_parallel {
                step.parallel = callees;
            } else {
                step.calls = callees;
            }
        })
    }

    /// Adds a service, and a step that calls it.
    fn add_call(&mut self, input_kb: Range<f64>, change: impl FnOnce(&mut Step)) -> String {
        let run_seconds = self.log_uniform(RUN_SECONDS);
        let mut service = Service::default();
        service.run_time = Some(Span::from_secs_f64(run_seconds));
        service.cpu_time = Some(Span::from_secs_f64(run_seconds * self.stream.random_range(CPU_SHARES)));
        service.distribution = Some(Distribution::LogNormal);
        service.run_time_variation = Some(self.stream.random_range(VARIATIONS));
        service.memory_mb = Some(self.log_uniform(MEMORY_MB).round());
        let name = format!("service-{}", self.plan.services.len() + 1);
        self.plan.services.insert(name.clone(), service);
        let input_kb = self.log_uniform(input_kb).round();
        self.add_step(|step| {
            step.service = Some(name);
            step.input_kb = Some(input_kb);
            change(step);
        })
    }

    fn add_step(&mut self, fill: impl FnOnce(&mut Step)) -> String {
        let mut step = Step::default();
        fill(&mut step);
        let name = format!("step-{}", self.plan.steps.len() + 1);
        self.plan.steps.insert(name.clone(), step);
        name
    }

    fn log_uniform(&mut self, range: Range<f64>) -> f64 {
        self.stream.random_range(range.start.ln()..range.end.ln()).exp()
    }
}
