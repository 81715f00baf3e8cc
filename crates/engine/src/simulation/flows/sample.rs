//! A sample of a flow's requests, drawn and not run, and which service follows which in it.

use tidescale_kernel::{Span, Time};

use super::request::{NOWHERE, Request, TaskId};
use super::{FlowId, Flows, Stage, StageId, Timing};
use crate::simulation::{Call, ServiceId};

const MOST_REQUESTS: usize = 2_000;
const MOST_TASKS: usize = 200_000;

#[derive(Clone, Debug)]
pub struct SampledRequest {
    /// Its response time with no queue, cold start or transfer.
    pub ideal: Span,
    pub calls: Vec<SampledCall>,
}

#[derive(Clone, Debug)]
pub struct SampledCall {
    pub stage: StageId,
    pub service: ServiceId,
    /// The calls that its input comes from, as places in [`SampledRequest::calls`].
    pub sources: Vec<usize>,
    /// Whether its source waits for the answer.
    pub is_synchronous: bool,
    pub run_time: Span,
    pub timing: Timing,
}

/// Calls of one service whose input comes from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    /// None for a request's first calls.
    pub from: Option<ServiceId>,
    pub to: ServiceId,
    /// Whether `from` waits for the answer.
    pub is_synchronous: bool,
}

impl Flows {
    /// `recorded` stands for the run time that the traffic records.
    pub fn sample(mut self, flow: FlowId, recorded: Span) -> impl Iterator<Item = SampledRequest> {
        self.is_steered = true;
        let arrival =
            Call { arrival: Time::ZERO, run_time: recorded, service: ServiceId(0), lot: 0.0, task: TaskId::NONE };
        let mut tasks_seen = 0;
        let requests = std::iter::from_fn(move || {
            let (id, _) = self.draw(flow, &arrival).filter(|_| tasks_seen < MOST_TASKS)?;
            let request = &self.requests[id as usize];
            let sampled = SampledRequest::of(request, &self.stages);
            tasks_seen += request.tasks.len();
            self.release(id);
            Some(sampled)
        });
        requests.take(MOST_REQUESTS)
    }

    /// In the order in which requests first take them. A very rare one may be missing.
    pub fn edges(self, flow: FlowId) -> Vec<Edge> {
        let mut edges = Vec::new();
        for SampledRequest { calls, .. } in self.sample(flow, Span::ZERO) {
            for call in &calls {
                let sources = call.sources.iter().map(|&source| Some(calls[source].service));
                for from in sources.chain(call.sources.is_empty().then_some(None)) {
                    let edge = Edge { from, to: call.service, is_synchronous: call.is_synchronous };
                    if !edges.contains(&edge) {
                        edges.push(edge);
                    }
                }
            }
        }
        edges
    }
}

impl SampledRequest {
    fn of(request: &Request, stages: &[Stage]) -> Self {
        let mut calls = Vec::new();
        let mut call_of_task = Vec::new();
        for (task, &timing) in request.tasks.iter().zip(&request.timings) {
            call_of_task.push(calls.len());
            let Some(work) = stages.get(task.stage as usize).and_then(|stage| stage.work.as_ref()) else { continue };
            let sources = &request.sources[task.inputs.start as usize..task.inputs.end as usize];
            calls.push(SampledCall {
                stage: StageId(task.stage),
                service: work.service,
                sources: sources.iter().map(|&source| call_of_task[source as usize]).collect(),
                is_synchronous: task.caller != NOWHERE,
                run_time: task.run_time,
                timing,
            });
        }
        Self { ideal: request.timings[0].end, calls }
    }
}
