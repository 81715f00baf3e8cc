//! From spans to a plan: [`tree`] mends each trace, [`calls`] finds its calls of services, and [`steps`] sums them up.

mod calls;
mod json;
mod record;
mod steps;
mod table;
mod tree;

use indexmap::IndexMap;
use tidescale_cloud::Door;
use tidescale_control::{Fixed, ScalerSettings};
use tidescale_engine::{Dispatch, Flow, Plan, Pool, Service};
use tidescale_files::InputError;
use tidescale_kernel::Span;

use crate::{free_name, letters_of, listed, rounded};
use calls::{Call, Request};
use record::OperationId;
pub(crate) use record::Spans;
pub(crate) use table::is_header;

const MOST_FLOWS: usize = 100;
const POOL: &str = "room";
/// VM types of the price book `aws`, with their vCPUs.
const VM_TYPES: [(&str, f64); 4] =
    [("c6a.large", 2.0), ("c6a.xlarge", 4.0), ("c6a.2xlarge", 8.0), ("c6a.4xlarge", 16.0)];
const MOST_VMS: f64 = 500.0;
/// So many that no caller ever waits for a slot.
const AT_ONCE: u32 = 100_000;
/// A load balancer would give up on longer requests.
const LONGEST_BEHIND_A_DOOR: Span = Span::from_secs(20);
const FEW_TRACES: usize = 200;

pub(crate) fn plan_of(mut spans: Spans, sampling: Option<f64>, notes: &mut Vec<String>) -> Result<Plan, InputError> {
    let span_count = spans.all.len();
    let (mut requests, repairs) = calls::requests_of(&mut spans)?;
    if requests.is_empty() {
        return Err(InputError::new(
            "the files have no span with a start and an end",
            "export a range that has traffic",
        ));
    }
    let seconds = seconds_covered(&requests);
    notes.push(summary(span_count, &requests, seconds));
    notes.extend(repairs.notes());
    notes.push(note_on_sampling(&requests, sampling));
    for request in &mut requests {
        request.weight = sampling.map_or(request.weight, f64::recip);
    }

    let mut plan = Plan::default();
    let flows = flows_of(&requests, &spans, notes);
    let firsts = steps::add_all(&mut plan, &flows, &spans, notes)?;
    for ((name, requests), first) in flows.iter().zip(firsts) {
        let mut flow = Flow::default();
        flow.steps = vec![first];
        flow.rate = Some(rounded(requests.iter().map(|request| request.weight).sum::<f64>() / seconds));
        plan.flows.insert(name.clone(), flow);
    }
    for name in plan.steps.values().filter_map(|step| step.service.clone()) {
        plan.services.entry(name).or_insert_with(Service::default).pools = vec![POOL.to_owned()];
    }
    notes.extend(note_on_like_names(&plan));
    plan.pools.insert(POOL.to_owned(), room_for(&requests, seconds, notes));
    if requests.iter().any(|request| request.call.duration() > LONGEST_BEHIND_A_DOOR) {
        plan.front_door = Some(Door::None);
    }
    Ok(plan)
}

fn note_on_like_names(plan: &Plan) -> Option<String> {
    let mut by_letters: IndexMap<String, Vec<&String>> = IndexMap::new();
    for name in plan.services.keys() {
        by_letters.entry(letters_of(name)).or_default().push(name);
    }
    let alike: Vec<&String> = by_letters.into_values().filter(|names| names.len() > 1).flatten().collect();
    (!alike.is_empty()).then(|| {
        format!("These differ only in case or punctuation, and are taken as different services: {}.", listed(alike))
    })
}

/// From the first start to the last and one gap more, or a second if that is longer.
fn seconds_covered(requests: &[Request]) -> f64 {
    let starts = || requests.iter().map(|request| request.call.start);
    let between = (starts().max().unwrap_or(0) - starts().min().unwrap_or(0)) as f64 / 1e9;
    let count = requests.len() as f64;
    (between * count / (count - 1.0).max(1.0)).max(1.0)
}

fn summary(span_count: usize, requests: &[Request], seconds: f64) -> String {
    let mut times: Vec<f64> = requests.iter().map(|request| request.call.duration().as_secs_f64()).collect();
    times.sort_by(f64::total_cmp);
    let shown = |seconds: f64| Span::from_secs_f64(rounded(seconds));
    let mean = shown(times.iter().sum::<f64>() / times.len() as f64);
    let p95 = shown(times[(times.len() * 95).div_ceil(100) - 1]);
    let caution = if times.len() < FEW_TRACES { " So few say little of the slowest requests." } else { "" };
    format!(
        "Spans: {span_count}. Requests: {}, in {}. As traced, their mean time is {mean} and their p95 {p95}.{caution}",
        times.len(),
        shown(seconds)
    )
}

fn note_on_sampling(requests: &[Request], sampling: Option<f64>) -> String {
    let stood_for: f64 = requests.iter().map(|request| request.weight).sum();
    let stated = requests.len() as f64 / stood_for;
    match sampling {
        Some(share) => format!("The rates take the traces as a sample: {share} of all requests, as --sampling says."),
        None if stated < 1.0 => {
            format!("The rates take the traces as a sample: {} of all requests, as the spans say.", rounded(stated))
        }
        None => "The rates assume that every request was traced. For sampled traces pass --sampling 0.01, say; \
                 or give `replay` the real traffic."
            .to_owned(),
    }
}

/// The requests by their first operation, the commonest first.
fn flows_of<'a>(requests: &'a [Request], spans: &Spans, notes: &mut Vec<String>) -> IndexMap<String, Vec<&'a Request>> {
    let mut by_operation: IndexMap<OperationId, Vec<&Request>> = IndexMap::new();
    for request in requests {
        by_operation.entry(request.call.operation).or_default().push(request);
    }
    by_operation.sort_by(|_, one, _, other| other.len().cmp(&one.len()));
    let rare = by_operation.split_off(by_operation.len().min(MOST_FLOWS));
    let mut flows = IndexMap::new();
    let named = by_operation.into_iter().map(|(operation, requests)| (spans.names(operation).1, requests));
    let others = (!rare.is_empty()).then(|| {
        notes.push(format!("The {} rarest kinds of request are gathered in the last flow.", rare.len()));
        ("others", rare.into_values().flatten().collect())
    });
    for (name, requests) in named.chain(others) {
        let name = free_name(if name.is_empty() { "requests" } else { name }, |name| flows.contains_key(name));
        flows.insert(name, requests);
    }
    flows
}

/// Enough vCPUs that a call hardly ever shares one, though all of its time counts as computing.
fn room_for(requests: &[Request], seconds: f64, notes: &mut Vec<String>) -> Pool {
    let work = |request: &Request| request.weight * request.call.all_own_time().as_secs_f64();
    let busy = requests.iter().map(work).sum::<f64>() / seconds;
    let widest = requests.iter().map(|request| Call::width(&request.call)).max().unwrap_or(1) as f64;
    let vcpus = 2.0 * busy + 4.0 * (busy * widest).sqrt() + 2.0 * widest;
    let [.., largest] = VM_TYPES;
    let (kind, each) = VM_TYPES.into_iter().find(|&(_, each)| each >= vcpus).unwrap_or(largest);
    let count = (vcpus / each).ceil().min(MOST_VMS);
    let mut pool = Pool::default();
    pool.kind = Some(kind.to_owned());
    pool.concurrency = Some(AT_ONCE);
    pool.dispatch = Some(Dispatch::LeastOutstanding);
    pool.scaler = Some(ScalerSettings::Fixed(Fixed::new(count as u32)));
    notes.push(format!(
        "Spans show no CPU time or memory, so a call is taken to compute throughout. The pool `{POOL}` is only large \
         enough for that, and its bill is not yours. Add each service's `cpu_time` and `memory_mb` before you size \
         anything."
    ));
    if count * each < vcpus {
        notes.push(format!("It needs {vcpus:.0} vCPUs, which is more than the price book's {MOST_VMS} VMs have."));
    }
    pool
}
