//! The calls of services in a trace: each one's own time, and what it waits for in which order.

use tidescale_files::InputError;
use tidescale_kernel::Span;

use super::record::{OperationId, Spans};
use super::tree::{Repairs, Tree};

const DEEPEST: usize = 200;
/// Calls that overlap by less than this share of the shorter one follow each other; clocks are not exact.
const LEAST_OVERLAP: f64 = 0.1;

pub(super) struct Request {
    pub call: Call,
    /// How many requests it stands for.
    pub weight: f64,
}

/// A span with those below it that are of the same service.
pub(super) struct Call {
    pub operation: OperationId,
    pub start: i64,
    pub end: i64,
    /// When its caller sent it and had its answer, if a client's span says.
    awaited: (i64, i64),
    /// Without the time of `phases`.
    pub own_time: Span,
    /// One after another. Each has lanes that run at once, and each lane has calls in order.
    pub phases: Vec<Vec<Vec<Call>>>,
}

struct Walk<'a> {
    tree: &'a Tree,
    repairs: &'a mut Repairs,
}

/// A span's times on the clock of its trace's root.
#[derive(Clone, Copy)]
struct Placed {
    span: usize,
    start: i64,
    end: i64,
    /// What is added to the times of its host.
    shift: i64,
    depth: usize,
}

pub(super) fn requests_of(spans: &mut Spans) -> Result<(Vec<Request>, Repairs), InputError> {
    let mut repairs = Repairs { unfinished: spans.unfinished, ..Repairs::default() };
    spans.all.sort_unstable_by_key(|span| (span.trace, span.id, span.start - span.end, span.start));
    let mut requests = Vec::new();
    for trace in spans.all.chunk_by(|one, next| one.trace == next.trace) {
        let tree = Tree::of(trace, &mut repairs);
        repairs.circular += tree.spans.len() - tree.below(&tree.roots).len();
        let weight = tree.spans.iter().find_map(|span| span.sampling).map_or(1.0, |share| f64::from(share).recip());
        for &root in &tree.roots {
            let placed =
                Placed { span: root, start: tree.spans[root].start, end: tree.spans[root].end, shift: 0, depth: 0 };
            let call = Walk { tree: &tree, repairs: &mut repairs }.call(placed, (placed.start, placed.end))?;
            requests.push(Request { call, weight });
        }
    }
    requests.sort_by_key(|request| (request.call.start, request.call.end));
    Ok((requests, repairs))
}

impl Walk<'_> {
    fn call(&mut self, top: Placed, awaited: (i64, i64)) -> Result<Call, InputError> {
        let mut callees = Vec::new();
        self.gather(top, true, &mut callees)?;
        let phases = phases_of(callees);
        let lane_time = |lane: &Vec<Call>| lane.iter().map(|call| call.end - call.start).sum::<i64>();
        let waited: i64 = phases.iter().filter_map(|lanes| lanes.iter().map(lane_time).max()).sum();
        let own_time = Span::from_nanos((top.end - top.start - waited).max(0) as u64);
        let operation = self.tree.spans[top.span].operation;
        Ok(Call { operation, start: top.start, end: top.end, awaited, own_time, phases })
    }

    /// Finds the calls of other services below a span.
    fn gather(&mut self, parent: Placed, is_top: bool, callees: &mut Vec<Call>) -> Result<(), InputError> {
        if parent.depth > DEEPEST {
            let cause = format!("a trace has spans nested more than {DEEPEST} deep, which is the limit");
            return Err(InputError::new(cause, "leave that trace out"));
        }
        let Tree { spans, children, .. } = self.tree;
        let is_client = !is_top && children[parent.span].len() == 1;
        for &span in &children[parent.span] {
            let is_remote = spans[span].service != spans[parent.span].service;
            let child = self.place(span, parent, is_remote);
            if is_remote {
                let seen = if is_client { parent } else { child };
                callees.push(self.call(child, (seen.start, seen.end))?);
            } else {
                self.gather(child, false, callees)?;
            }
        }
        Ok(())
    }

    /// Another service's span is on another clock, so it is moved into its parent. What still sticks out is cut.
    fn place(&mut self, span: usize, parent: Placed, is_remote: bool) -> Placed {
        let record = &self.tree.spans[span];
        let (start, end) = (record.start.saturating_add(parent.shift), record.end.saturating_add(parent.shift));
        let needed = parent.start.saturating_sub(start).max(parent.end.saturating_sub(end).min(0));
        let moved = if is_remote { needed } else { 0 };
        let (start, end) = (start.saturating_add(moved), end.saturating_add(moved));
        self.repairs.shifted += usize::from(moved != 0);
        self.repairs.cut += usize::from(start < parent.start || parent.end < end);
        let [start, end] = [start, end].map(|time| time.clamp(parent.start, parent.end));
        Placed { span, start, end, shift: parent.shift.saturating_add(moved), depth: parent.depth + 1 }
    }
}

fn phases_of(mut calls: Vec<Call>) -> Vec<Vec<Vec<Call>>> {
    /// Looking further back for a free lane would make wide fan-outs slow to import.
    const LANES_TRIED: usize = 256;
    calls.sort_by_key(|call| (call.awaited, call.operation));
    let mut phases: Vec<Vec<Vec<Call>>> = Vec::new();
    let mut latest = None;
    for call in calls {
        let awaited = call.awaited;
        match phases.last_mut().filter(|_| latest.is_some_and(|latest| !follows(awaited, latest))) {
            None => phases.push(vec![vec![call]]),
            Some(lanes) => {
                let end_of = |lane: &[Call]| lane.last().map_or(awaited, |last| last.awaited);
                let free = lanes.iter_mut().take(LANES_TRIED).filter(|lane| follows(awaited, end_of(lane)));
                match free.max_by_key(|lane| end_of(lane).1) {
                    Some(lane) => lane.push(call),
                    None => lanes.push(vec![call]),
                }
            }
        }
        latest = latest.into_iter().chain([awaited]).max_by_key(|&(_, end)| end);
    }
    for lanes in &mut phases {
        lanes.sort_by_cached_key(|lane| lane.iter().map(|call| call.operation).collect::<Vec<_>>());
    }
    phases
}

fn follows((start, end): (i64, i64), (earlier_start, earlier_end): (i64, i64)) -> bool {
    let shorter = (end - start).min(earlier_end - earlier_start);
    (earlier_end - start) as f64 <= LEAST_OVERLAP * shorter as f64
}

impl Call {
    pub fn duration(&self) -> Span {
        Span::from_nanos((self.end - self.start) as u64)
    }

    pub fn callees(&self) -> impl Iterator<Item = &Self> {
        self.phases.iter().flatten().flatten()
    }

    /// Its own, and that of all below it.
    pub fn all_own_time(&self) -> Span {
        self.callees().fold(self.own_time, |sum, callee| sum + callee.all_own_time())
    }

    /// The most calls that it may have at work at once.
    pub fn width(&self) -> usize {
        let of_lane = |lane: &Vec<Self>| lane.iter().map(Self::width).max().unwrap_or(0);
        self.phases.iter().map(|lanes| lanes.iter().map(of_lane).sum()).max().unwrap_or(1)
    }
}
