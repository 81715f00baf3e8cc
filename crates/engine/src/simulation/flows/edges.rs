//! Which service follows which, from a sample of requests.

use tidescale_kernel::{Span, Time};

use super::request::{NOWHERE, TaskId};
use super::{FlowId, Flows};
use crate::simulation::{Call, ServiceId};

const MOST_REQUESTS: u32 = 2_000;
const MOST_TASKS: usize = 200_000;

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
    /// In the order in which requests first take them. A very rare one may be missing.
    pub fn edges(mut self, flow: FlowId) -> Vec<Edge> {
        self.is_steered = true;
        let arrival =
            Call { arrival: Time::ZERO, run_time: Span::ZERO, service: ServiceId(0), lot: 0.0, task: TaskId::NONE };
        let mut edges = Vec::new();
        let mut tasks_seen = 0;
        for _ in 0..MOST_REQUESTS {
            let Some((id, _)) = self.draw(flow, &arrival).filter(|_| tasks_seen < MOST_TASKS) else { break };
            let request = &self.requests[id as usize];
            let service_of = |task: u32| {
                let stage = self.stages.get(request.tasks[task as usize].stage as usize)?;
                Some(stage.work.as_ref()?.service)
            };
            for (place, task) in (0..).zip(&request.tasks) {
                let Some(to) = service_of(place) else { continue };
                let sources = &request.sources[task.inputs.start as usize..task.inputs.end as usize];
                for from in sources.iter().map(|&source| service_of(source)).chain(sources.is_empty().then_some(None)) {
                    let edge = Edge { from, to, is_synchronous: task.caller != NOWHERE };
                    if !edges.contains(&edge) {
                        edges.push(edge);
                    }
                }
            }
            tasks_seen += request.tasks.len();
            self.release(id);
        }
        edges
    }
}
