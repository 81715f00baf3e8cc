//! Sums up many calls as steps: their times, and how often they take each way.

use std::collections::HashMap;

use indexmap::IndexMap;
use tidescale_engine::{Plan, Step};
use tidescale_files::InputError;

use super::calls::{Call, Request};
use super::record::{OperationId, Spans};
use crate::run_times::RunTimes;
use crate::{free_name, rounded};

const MOST_STEPS: usize = 5_000;
const MOST_RUN_TIMES: usize = 50;
/// Slow calls come together, when a host stalls. So the slowest tenth of a flow gets steps of its own.
const SLOW_SHARE: f64 = 0.1;
const FEWEST_SLOW: usize = 4;
/// Fewer of the same call in a row are listed one by one.
const FEWEST_REPEATS: usize = 3;
/// Each is tried until the steps are few enough.
const DETAILS: [Detail; 5] = [
    Detail { most_ways: 200, parts_slow: true },
    Detail { most_ways: 30, parts_slow: true },
    Detail { most_ways: 30, parts_slow: false },
    Detail { most_ways: 5, parts_slow: false },
    Detail { most_ways: 1, parts_slow: false },
];

#[derive(Clone, Copy)]
struct Detail {
    /// Of one step.
    most_ways: usize,
    parts_slow: bool,
}

/// What a call waits for, laid out as [`Call::phases`].
type Way = Vec<Vec<Vec<OperationId>>>;

struct Writer<'a> {
    spans: &'a Spans,
    detail: Detail,
    steps: IndexMap<String, Step>,
    /// The steps that only arrange others, by their content.
    arrangements: HashMap<String, String>,
    /// How many names begin with each stem.
    stems: HashMap<String, usize>,
    has_thinned: bool,
    has_slow: bool,
}

/// Adds the steps to `plan`, and gives the first of each flow.
pub(super) fn add_all(
    plan: &mut Plan,
    flows: &IndexMap<String, Vec<&Request>>,
    spans: &Spans,
    notes: &mut Vec<String>,
) -> Result<Vec<String>, InputError> {
    for detail in DETAILS {
        let (steps, arrangements, stems) = Default::default();
        let mut writer = Writer { spans, detail, steps, arrangements, stems, has_thinned: false, has_slow: false };
        let firsts = flows.iter().map(|(name, requests)| writer.flow(name, requests));
        let Some(firsts) = firsts.collect() else { continue };
        notes.push(
            "A step's run times are its own, without the services that it calls. They include the network, calls \
             of anything untraced, and any queueing at the time."
                .to_owned(),
        );
        if writer.has_slow {
            notes.push("The slowest tenth of a flow's requests has steps of its own, named `slow`.".to_owned());
        }
        if writer.has_thinned {
            notes.push(format!("Where a step went more than {} ways, a sample stands for all.", detail.most_ways));
        }
        plan.steps = writer.steps;
        return Ok(firsts);
    }
    let cause = format!("the traces need more steps than the limit of {MOST_STEPS}");
    Err(InputError::new(cause, "export the traces of fewer operations"))
}

/// Each method gives its step's name, or nothing once there are too many steps.
impl Writer<'_> {
    fn flow(&mut self, name: &str, requests: &[&Request]) -> Option<String> {
        let mut calls: Vec<&Call> = requests.iter().map(|request| &request.call).collect();
        calls.sort_by_key(|call| call.duration());
        let slow_count = (SLOW_SHARE * calls.len() as f64) as usize;
        let is_parted = self.detail.parts_slow && slow_count >= FEWEST_SLOW;
        let (usual, slow) = calls.split_at(calls.len() - if is_parted { slow_count } else { 0 });
        self.has_slow |= is_parted;
        let mut choice = IndexMap::new();
        for (part, prefix) in [(usual, ""), (slow, "slow-")] {
            for same in by_operation(part.iter().copied()).values() {
                choice.insert(self.call(same, prefix)?, same.len() as f64 / calls.len() as f64);
            }
        }
        if choice.len() == 1 {
            return choice.into_keys().next();
        }
        let mut step = Step::default();
        step.choice = adding_up(choice);
        self.add(&slug(name), step)
    }

    /// All `calls` are of one operation, at one place in a flow.
    fn call(&mut self, calls: &[&Call], prefix: &str) -> Option<String> {
        let (service, operation) = self.spans.names(calls[0].operation);
        let last_part = operation.rsplit('/').find(|part| !part.is_empty() && *part != "{id}").unwrap_or_default();
        let name = self.add(&format!("{prefix}{}", slug(&format!("{service} {last_part}"))), Step::default())?;
        let ways = self.ways_of(calls);
        let mut callees = by_operation(calls.iter().flat_map(|call| call.callees()));
        let mut names = HashMap::new();
        for operation in ways.keys().flatten().flatten().flatten() {
            if let Some(same) = callees.swap_remove(operation) {
                names.insert(*operation, self.call(&same, prefix)?);
            }
        }

        let mut step = Step::default();
        step.service = Some(service.to_owned());
        let times = RunTimes::of(calls.iter().map(|call| call.own_time.as_nanos()).collect(), MOST_RUN_TIMES);
        (step.run_time, step.run_times) = (times.single, times.samples);
        for (way, &share) in &ways {
            let phases = way.iter().map(|lanes| self.phase(&name, lanes, &names)).collect::<Option<Vec<_>>>()?;
            let in_order = self.with_repeats(&phases)?;
            if ways.len() == 1 {
                step.calls = in_order;
            } else if !in_order.is_empty() {
                *step.choice.entry(self.sequence(&name, in_order)?).or_default() += share;
            }
        }
        step.choice = adding_up(step.choice);
        self.steps.insert(name.clone(), step);
        Some(name)
    }

    /// Each with its share of the calls, the commonest first.
    fn ways_of(&mut self, calls: &[&Call]) -> IndexMap<Way, f64> {
        let operations = |lane: &Vec<Call>| lane.iter().map(|call| call.operation).collect();
        let mut ways: IndexMap<Way, f64> = IndexMap::new();
        for call in calls {
            let way = call.phases.iter().map(|lanes| lanes.iter().map(operations).collect()).collect();
            *ways.entry(way).or_default() += 1.0 / calls.len() as f64;
        }
        let draws = self.detail.most_ways as f64;
        if ways.len() > self.detail.most_ways {
            self.has_thinned = true;
            // Evenly spaced draws, from the shortest way to the longest, keep the mean length.
            ways.sort_by_cached_key(|way, _| way.iter().flatten().flatten().count());
            let mut so_far = 0.0_f64;
            ways.retain(|_, share| {
                let before = (so_far * draws).round();
                so_far += *share;
                *share = ((so_far * draws).round() - before) / draws;
                *share > 0.0
            });
        }
        ways.sort_by(|_, one, _, other| other.total_cmp(one));
        ways
    }

    fn phase(
        &mut self,
        caller: &str,
        lanes: &[Vec<OperationId>],
        names: &HashMap<OperationId, String>,
    ) -> Option<String> {
        let mut branches = Vec::new();
        for lane in lanes {
            let calls: Vec<String> = lane.iter().filter_map(|operation| names.get(operation).cloned()).collect();
            let calls = self.with_repeats(&calls)?;
            branches.push(self.sequence(caller, calls)?);
        }
        let mut step = Step::default();
        for same in branches.chunk_by(|one, next| one == next) {
            match same.len() {
                ..FEWEST_REPEATS => step.parallel.extend_from_slice(same),
                _ => step.parallel.push(self.repeat(same, true)?),
            }
        }
        if step.parallel.len() == 1 { step.parallel.pop() } else { self.arrange(&format!("{caller}-at-once"), step) }
    }

    fn with_repeats(&mut self, names: &[String]) -> Option<Vec<String>> {
        let mut shortened = Vec::new();
        for same in names.chunk_by(|one, next| one == next) {
            match same.len() {
                ..FEWEST_REPEATS => shortened.extend_from_slice(same),
                _ => shortened.push(self.repeat(same, false)?),
            }
        }
        Some(shortened)
    }

    fn repeat(&mut self, same: &[String], is_at_once: bool) -> Option<String> {
        let mut step = Step::default();
        step.calls = same[..1].to_vec();
        step.times = Some(same.len() as u32);
        step.at_once = step.times.filter(|_| is_at_once);
        self.arrange(&format!("{}-x{}", same[0], same.len()), step)
    }

    fn sequence(&mut self, caller: &str, mut calls: Vec<String>) -> Option<String> {
        if calls.len() == 1 {
            return calls.pop();
        }
        let mut step = Step::default();
        step.calls = calls;
        self.arrange(&format!("{caller}-way"), step)
    }

    fn arrange(&mut self, stem: &str, step: Step) -> Option<String> {
        let content = format!("{:?}", (&step.calls, &step.parallel, step.times, step.at_once));
        if let Some(name) = self.arrangements.get(&content) {
            return Some(name.clone());
        }
        let name = self.add(stem, step)?;
        self.arrangements.insert(content, name.clone());
        Some(name)
    }

    fn add(&mut self, stem: &str, step: Step) -> Option<String> {
        let count = self.stems.entry(stem.to_owned()).and_modify(|count| *count += 1).or_insert(1);
        let numbered = if *count == 1 { stem.to_owned() } else { format!("{stem}-{count}") };
        let name = free_name(&numbered, |name| self.steps.contains_key(name));
        self.steps.insert(name.clone(), step);
        (self.steps.len() <= MOST_STEPS).then_some(name)
    }
}

fn by_operation<'a>(calls: impl Iterator<Item = &'a Call>) -> IndexMap<OperationId, Vec<&'a Call>> {
    let mut groups: IndexMap<OperationId, Vec<&Call>> = IndexMap::new();
    for call in calls {
        groups.entry(call.operation).or_default().push(call);
    }
    groups
}

/// Rounded so that their sum stays what it was: what they leave of 1 is the chance that nothing runs.
fn adding_up(mut chances: IndexMap<String, f64>) -> IndexMap<String, f64> {
    let total: f64 = chances.values().sum();
    chances.values_mut().for_each(|chance| *chance = rounded(*chance));
    let excess = chances.values().sum::<f64>() - total;
    if let Some(largest) = chances.values_mut().max_by(|one, other| one.total_cmp(other)) {
        *largest = ((*largest - excess) * 1e6).ceil() / 1e6;
    }
    chances
}

/// Lower-case words with hyphens between them.
fn slug(text: &str) -> String {
    let words: Vec<&str> =
        text.split(|character: char| !character.is_alphanumeric()).filter(|it| !it.is_empty()).collect();
    if words.is_empty() { "step".to_owned() } else { words.join("-").to_lowercase() }
}
