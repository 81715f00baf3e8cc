//! Puts services on the pods that Kubernetes manifests describe.

use serde_json::Value;
use tidescale_control::ScalerSettings;
use tidescale_engine::{Graph, Plan, Pool, Service};
use tidescale_files::InputError;
use tidescale_kernel::Span;

use crate::{free_name, letters_of, listed, rounded};

const ASSUMED_RUN_TIME: Span = Span::from_millis(100);
const ASSUMED_CPU_TIME: Span = Span::from_millis(10);
/// How busy the fewest pods are taken to be under the traced traffic, as a share of their request.
const ASSUMED_CPU_USE: f64 = 0.5;
const ASSUMED_CPU_SHARE: f64 = 0.1;

/// `plan` is empty, or comes from spans.
pub(crate) fn deploy(plan: &mut Plan, manifests: &[Value], notes: &mut Vec<String>) -> Result<(), InputError> {
    let deployments = tidescale_deploy::deployments_in(manifests, notes)?;
    if plan.services.is_empty() {
        add_services(plan, deployments, notes);
        return Ok(());
    }
    let loads = loads_of(plan)?;
    let mut unmatched = Vec::new();
    let mut moved = Vec::new();
    for (name, pool) in deployments {
        let Some(place) = plan.services.keys().position(|service| letters_of(service) == letters_of(&name)) else {
            unmatched.push(name);
            continue;
        };
        let pool_name = free_name(&name, |name| plan.pools.contains_key(name));
        plan.services[place].cpu_time = Some(loads[place].assumed_cpu_time(&pool));
        plan.services[place].pools = vec![pool_name.clone()];
        plan.pools.insert(pool_name, pool);
        moved.push(name);
    }
    if moved.is_empty() {
        let cause = format!("no Deployment is named as a service of the spans: {}", listed(plan.services.keys()));
        return Err(InputError::new(cause, "name them alike, or import the files apart"));
    }
    plan.pools.retain(|name, _| plan.services.values().any(|service| service.pools.contains(name)));
    notes.push(format!(
        "These run on their own pods instead: {}. Their `cpu_time` is assumed: a tenth of the run time, or less where \
         that would fill more than half of the fewest pods. Replace it with CPU seconds a second over calls a second.",
        listed(moved)
    ));
    if !unmatched.is_empty() {
        notes.push(format!("No span is of these Deployments, so they are left out: {}.", listed(unmatched)));
    }
    Ok(())
}

fn add_services(plan: &mut Plan, deployments: Vec<(String, Pool)>, notes: &mut Vec<String>) {
    let is_alone = deployments.len() == 1;
    for (name, pool) in deployments {
        let mut service = Service::default();
        service.run_time = Some(ASSUMED_RUN_TIME);
        service.cpu_time = Some(ASSUMED_CPU_TIME);
        service.pools = vec![name.clone()];
        plan.services.insert(name.clone(), service);
        plan.pools.insert(name, pool);
    }
    notes.push(format!(
        "Manifests have no times. `run_time` is assumed to be {ASSUMED_RUN_TIME} and `cpu_time` {ASSUMED_CPU_TIME}: \
         replace both before you trust a figure."
    ));
    if !is_alone {
        let note = "Nor do they say which service calls which, so each takes an even share of the traffic. \
                    Import them together with spans, or add flows.";
        notes.push(note.to_owned());
    }
}

/// What the flows ask of a service in a second.
#[derive(Clone, Copy, Default)]
struct Load {
    calls: f64,
    busy_seconds: f64,
}

impl Load {
    fn assumed_cpu_time(self, pool: &Pool) -> Span {
        let fewest_pods = match &pool.scaler {
            Some(ScalerSettings::Fixed(fixed)) => fixed.count,
            Some(ScalerSettings::Hpa(hpa)) => hpa.min.max(1),
            _ => 1,
        };
        let room = ASSUMED_CPU_USE * f64::from(fewest_pods) * pool.cpu_request.unwrap_or(1.0);
        let seconds = room.min(ASSUMED_CPU_SHARE * self.busy_seconds) / self.calls.max(f64::MIN_POSITIVE);
        Span::from_secs_f64(rounded(seconds))
    }
}

fn loads_of(plan: &Plan) -> Result<Vec<Load>, InputError> {
    let graph = Graph::new(plan)?;
    let entries = graph.entries.iter().zip(plan.flows.values());
    let runs = graph.runs(entries.map(|(entry, flow)| (entry.stages[0], flow.rate.unwrap_or(0.0))));
    let mut loads = vec![Load::default(); plan.services.len()];
    for (step, calls) in plan.steps.values().zip(runs) {
        let Some(place) = step.service.as_ref().and_then(|name| plan.services.get_index_of(name)) else { continue };
        let times: Vec<f64> = step.run_time.iter().chain(&step.run_times).map(|time| time.as_secs_f64()).collect();
        loads[place].calls += calls;
        loads[place].busy_seconds += calls * times.iter().sum::<f64>() / times.len().max(1) as f64;
    }
    Ok(loads)
}
