//! A request's ideal schedule: its own waits and run times, with no queue, cold start or transfer.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use tidescale_kernel::Span;

use super::Stage;
use super::request::{NOWHERE, Request};

/// One task in that schedule, in times from the request's arrival.
#[derive(Clone, Copy, Debug, Default)]
pub struct Timing {
    /// When its call is sent.
    pub start: Span,
    /// When its branches have ended too.
    pub end: Span,
    /// How much later it could end before the request does.
    pub slack: Span,
}

impl Request {
    /// Fills in the timings of a request that was just drawn.
    pub(super) fn schedule(&mut self, stages: &[Stage], step_delay: Span) {
        self.timings.clear();
        self.timings.resize(self.tasks.len(), Timing::default());
        self.schedule_task(0, Span::ZERO, stages, step_delay);
        // A parent comes before its children, and they have its slack beside their own.
        for task in 1..self.tasks.len() {
            let inherited = self.timings[self.tasks[task].parent as usize].slack;
            self.timings[task].slack += inherited;
        }
    }

    /// When the task ends.
    fn schedule_task(&mut self, id: u32, ready: Span, stages: &[Stage], step_delay: Span) -> Span {
        let task = &self.tasks[id as usize];
        let start = ready + stages.get(task.stage as usize).map_or(Span::ZERO, |stage| task.delay(stage, step_delay));
        let worked = start + task.run_time;
        let end =
            if task.unstarted == NOWHERE { worked } else { self.schedule_children(id, worked, stages, step_delay) };
        self.timings[id as usize] = Timing { start, end, slack: Span::ZERO };
        end
    }

    /// When the last of them ends, if their parent's own work ends at `worked`.
    fn schedule_children(&mut self, parent: u32, worked: Span, stages: &[Stage], step_delay: Span) -> Span {
        let at_once = self.tasks[parent as usize].room as usize;
        let children: Vec<u32> = self.children_of(parent).collect();
        let mut end = worked;
        let mut running = BinaryHeap::new();
        for &child in &children {
            let waited_for = if running.len() < at_once { None } else { running.pop() };
            let ready = waited_for.map_or(worked, |Reverse(free_at)| free_at);
            let child_end = self.schedule_task(child, ready, stages, step_delay);
            running.push(Reverse(child_end));
            end = end.max(child_end);
        }
        // Where children take turns, each may hold up another, and none is given slack.
        if children.len() <= at_once {
            for child in children {
                let timing = &mut self.timings[child as usize];
                timing.slack = end - timing.end;
            }
        }
        end
    }

    fn children_of(&self, id: u32) -> impl Iterator<Item = u32> {
        let exists = |&task: &u32| task != NOWHERE;
        let first = Some(self.tasks[id as usize].unstarted).filter(exists);
        std::iter::successors(first, move |&child| Some(self.tasks[child as usize].sibling).filter(exists))
    }
}
