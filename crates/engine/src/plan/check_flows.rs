//! What can be checked of a plan's flows and steps one by one. `graph.rs` checks how they fit together.

use indexmap::IndexMap;
use tidescale_files::InputError;

use super::check::{PAYLOAD_KB, SHARE_SLACK, check_run_times, check_shares, count, length, number, refuse, time};
use super::{Flow, Graph, Next, Plan, Step};

const MOST_FLOWS: usize = 200;
const MOST_STEPS: usize = 5_000;
const MOST_TIMES: u32 = 10_000;
const MOST_BRANCHES: usize = 10_000;
const HIGHEST_RATE: f64 = 1e7;

impl Plan {
    pub(super) fn check_flows(&self) -> Result<(), InputError> {
        if self.flows.is_empty() {
            let of_flows = [("steps", !self.steps.is_empty()), ("network", self.network.is_some())];
            return refuse(&of_flows, "it applies to flows, and the plan has none", "add a table such as [flows.main]");
        }
        length("flows", self.flows.len(), MOST_FLOWS)?;
        length("steps", self.steps.len(), MOST_STEPS)?;
        for (name, service) in &self.services {
            refuse(&[("share", service.share.is_some())], "the flows take the traffic", "give a flow the share")
                .map_err(|error| error.at_key(format!("services.{name}")))?;
        }
        let has_rates = self.flows.values().any(|flow| flow.rate.is_some());
        for (name, flow) in &self.flows {
            check_flow(flow, has_rates).map_err(|error| error.at_key(format!("flows.{name}")))?;
        }
        check_shares("flows", self.sharing_flows().map(|(_, name, flow)| (name, flow.share)))?;
        for (name, step) in &self.steps {
            check_step(step).map_err(|error| error.at_key(format!("steps.{name}")))?;
        }
        if let Some(network) = &self.network {
            time("network.latency", network.latency)?;
            time("network.latency_between_zones", network.latency_between_zones)?;
        }
        Graph::new(self).map(drop)
    }
}

fn check_flow(flow: &Flow, others_have_rates: bool) -> Result<(), InputError> {
    if flow.steps.is_empty() {
        return Err(InputError::new("it has no step", "list steps or services, as in steps = [\"api\", \"db\"]"));
    }
    length("steps", flow.steps.len(), MOST_BRANCHES)?;
    number("share", flow.share, 0.0..=1.0)?;
    number("rate", flow.rate, 0.0..=HIGHEST_RATE)?;
    time("step_delay", flow.step_delay)?;
    let amounts = [("share", flow.share.is_some()), ("rate", flow.rate.is_some())];
    if flow.traffic.is_some() {
        return refuse(&amounts, "the flow has a traffic file of its own", "remove one");
    }
    refuse(
        &[("select", flow.select.is_some())],
        "it applies to `traffic`, which is missing",
        "add that, or remove this",
    )?;
    if !others_have_rates {
        return Ok(());
    }
    refuse(&amounts[..1], "the flows' rates give their shares", "give every flow a `rate`, or none")?;
    let missing = InputError::new("it has no `rate`, and another flow has one", "give every flow a `rate`, or none");
    flow.rate.map(drop).ok_or(missing)
}

fn check_step(step: &Step) -> Result<(), InputError> {
    time("wait", step.wait)?;
    check_run_times(&step.as_service())?;
    number("input_kb", step.input_kb, PAYLOAD_KB)?;
    number("output_kb", step.output_kb, PAYLOAD_KB)?;
    if step.service.is_none() {
        let of_a_call = [
            ("run_time", step.run_time.is_some()),
            ("run_times", !step.run_times.is_empty()),
            ("input_kb", step.input_kb.is_some()),
            ("output_kb", step.output_kb.is_some()),
        ];
        refuse(&of_a_call, "it applies to a call, and the step has no `service`", "add that; a plain delay is `wait`")?;
    }

    let kinds = [("calls", step.calls.len()), ("parallel", step.parallel.len()), ("choice", step.choice.len())];
    let mut given = kinds.into_iter().filter(|&(_, branches)| branches > 0);
    if let Some((first, branches)) = given.next() {
        length(first, branches, MOST_BRANCHES)?;
        let others: Vec<_> = given.map(|(key, _)| (key, true)).collect();
        refuse(&others, &format!("the step has `{first}` too"), "make one of them a step of its own")?;
    }
    check_chances("choice", &step.choice)?;
    if let Some(Next::ByChance(chances)) = &step.next {
        check_chances("next", chances)?;
    }
    check_repeats(step)
}

fn check_repeats(step: &Step) -> Result<(), InputError> {
    count("times", step.times, 1..=MOST_TIMES)?;
    count("at_once", step.at_once, 1..=u32::MAX)?;
    number("again", step.again, 0.0..=1.0)?;
    refuse(&[("again", step.again == Some(1.0))], "this loop can never end", "give a probability below 1")?;
    match step.times {
        Some(_) => refuse(&[("again", step.again.is_some())], "`times` says already how often it runs", "remove one"),
        None => refuse(&[("at_once", step.at_once.is_some())], "it applies to `times`, which is missing", "add that"),
    }
}

fn check_chances(key: &str, chances: &IndexMap<String, f64>) -> Result<(), InputError> {
    for (name, &chance) in chances {
        number(&format!("{key}.{name}"), Some(chance), 0.0..=1.0)?;
    }
    let total: f64 = chances.values().sum();
    let cause = format!("the probabilities add up to {total:.3}");
    refuse(&[(key, total > 1.0 + SHARE_SLACK)], &cause, "make them add up to at most 1")
}
