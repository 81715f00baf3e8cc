//! From a Step Functions definition, and its measured calls if there are any, to a plan.

mod calls;
mod states;
mod visits;

use indexmap::IndexMap;
use serde_json::Value;
use tidescale_cloud::Door;
use tidescale_engine::{Flow, Next, Plan, Pool, Service, Step};
use tidescale_files::InputError;
use tidescale_kernel::Span;

use crate::run_times::RunTimes;
use crate::{free_name, listed, rounded};
pub(crate) use calls::Calls;
use calls::Measured;
pub(crate) use states::parse;
use states::{Kind, Machine, Task};
use visits::Visits;

const ASSUMED_STEP_DELAY: Span = Span::from_millis(20);
const ASSUMED_RUN_TIME: Span = Span::from_millis(100);
/// A new function's size on Lambda.
const ASSUMED_MEMORY_MB: f64 = 128.0;
const ASSUMED_RATE: f64 = 1.0;
const MOST_RUN_TIMES: usize = 200;

pub(crate) fn plan_of(definition: &Value, calls: Option<&Calls>, notes: &mut Vec<String>) -> Result<Plan, InputError> {
    let machine = Machine::read(definition, notes)?;
    let measured = match calls {
        Some(calls) => calls.of_states(&machine, notes)?,
        None => vec![None; machine.states.len()],
    };
    let visits = Visits::estimate(&machine, &measured, notes);
    let mut plan = Plan::default();
    plan.front_door = Some(Door::None);
    let mut unmeasured = Vec::new();
    for (place, state) in machine.states.iter().enumerate() {
        let mut step = Step::default();
        let names_of = |places: &[usize]| places.iter().map(|&it| machine.states[it].name.clone()).collect();
        match &state.kind {
            Kind::Plain => {}
            Kind::Wait(time) => step.wait = Some(*time),
            Kind::Parallel(firsts) => step.parallel = names_of(firsts),
            Kind::Map { first, at_once, .. } => {
                step.calls = names_of(&[*first]);
                step.times = Some(visits.items[place]);
                step.at_once = Some(*at_once);
            }
            Kind::Task(task) => {
                unmeasured.extend(measured[place].is_none().then_some(&state.name));
                add_task(&mut plan, &mut step, task, measured[place]).map_err(|error| error.at_key(&state.key))?;
            }
        }
        step.next = next_of(&machine, &state.next, &visits.chances[place]);
        plan.steps.insert(state.name.clone(), step);
    }
    if plan.services.is_empty() {
        return Err(InputError::new(
            "no state calls a Lambda function, so nothing is left to simulate",
            "import another",
        ));
    }
    if !unmeasured.is_empty() {
        notes.push(format!(
            "These tasks have no measured calls, and are assumed to take {ASSUMED_RUN_TIME} and, as functions, \
             {ASSUMED_MEMORY_MB} MB: {}. Replace that before you trust a figure.",
            listed(unmeasured)
        ));
    }
    let flow = flow_of(&machine, calls.and_then(Calls::seconds_covered), visits.executions, notes);
    plan.flows.insert("workflow".to_owned(), flow);
    Ok(plan)
}

/// A function is a service with a pool of its own. Any other task is a wait, and is not billed.
fn add_task(plan: &mut Plan, step: &mut Step, task: &Task, measured: Option<&Measured>) -> Result<(), InputError> {
    if task.waits_for_others && measured.is_none() {
        let cause = "this task waits for a job, a callback or a worker, and nothing says for how long";
        return Err(InputError::new(cause, "add rows with its state's name and its durations to the measured calls"));
    }
    let nanos = measured.map_or_else(|| vec![ASSUMED_RUN_TIME.as_nanos()], |measured| measured.nanos.clone());
    let Some(function) = task.function.as_ref().filter(|_| !task.waits_for_others) else {
        step.wait = RunTimes::of(nanos, 1).single;
        return Ok(());
    };
    let times = RunTimes::of(nanos, MOST_RUN_TIMES);
    step.service = Some(function.clone());
    if let Some(service) = plan.services.get(function) {
        if (service.run_time, &service.run_times) != (times.single, &times.samples) {
            (step.run_time, step.run_times) = (times.single, times.samples);
        }
        return Ok(());
    }
    let size_mb = measured.and_then(|measured| measured.size_mb);
    let used_mb = measured.and_then(|measured| measured.used_mb);
    let mut pool = Pool::default();
    pool.kind = Some("lambda".to_owned());
    pool.memory_mb = size_mb.or(Some(used_mb.unwrap_or(0.0).max(ASSUMED_MEMORY_MB)));
    let pool_name = free_name(function, |name| plan.pools.contains_key(name));
    let mut service = Service::default();
    (service.run_time, service.run_times) = (times.single, times.samples);
    service.memory_mb = used_mb.zip(pool.memory_mb).map(|(used, size)| used.min(size));
    service.pools = vec![pool_name.clone()];
    plan.services.insert(function.clone(), service);
    plan.pools.insert(pool_name, pool);
    Ok(())
}

fn next_of(machine: &Machine, next: &[usize], chances: &[f64]) -> Option<Next> {
    let names = next.iter().map(|&place| machine.states[place].name.clone());
    let mut by_chance: IndexMap<String, f64> = names.zip(chances.iter().map(|&chance| rounded(chance))).collect();
    if by_chance.len() <= 1 {
        return by_chance.into_keys().next().map(Next::Step);
    }
    // Rounding must leave no chance of stopping here.
    let missing = 1.0 - by_chance.values().sum::<f64>();
    if let Some(largest) = by_chance.values_mut().max_by(|one, other| one.total_cmp(other)) {
        *largest = ((*largest + missing) * 1e9).round() / 1e9;
    }
    Some(Next::ByChance(by_chance))
}

fn flow_of(machine: &Machine, seconds: Option<f64>, executions: Option<f64>, notes: &mut Vec<String>) -> Flow {
    let mut flow = Flow::default();
    flow.steps = vec![machine.states[machine.first].name.clone()];
    flow.orchestrated = Some(true);
    flow.step_delay = Some(ASSUMED_STEP_DELAY);
    notes.push(format!(
        "Passing to a task is assumed to take {ASSUMED_STEP_DELAY} (`step_delay`). The bill is a standard workflow's."
    ));
    if executions.is_some() {
        let note = "Run times are as measured at each function's size. Without a `cpu_time`, another size changes only the bill.";
        notes.push(note.to_owned());
    }
    let seen = executions.zip(seconds);
    flow.rate = Some(seen.map_or(ASSUMED_RATE, |(executions, seconds)| rounded(executions / seconds)));
    notes.push(match seen {
        Some((executions, seconds)) => {
            format!("The calls are those of {executions:.0} executions in {}.", Span::from_secs(seconds as u64))
        }
        None => format!("Nothing gives the traffic, so `rate` is assumed: {ASSUMED_RATE} a second."),
    });
    flow
}
