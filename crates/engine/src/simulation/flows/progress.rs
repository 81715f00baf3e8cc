//! The life of a task: its delay, its call, its input, its branches and its answer.

use tidescale_kernel::Span;

use super::request::{NOWHERE, Request, Seat, TaskId};
use super::{EndedRequest, FlowId, Flows, Part, StageId};
use crate::simulation::{Call, Engine, Event, Observer, Preference, RouteId, ServiceId};

/// What a task does next, in this order.
#[derive(Clone, Copy, Debug)]
pub enum Action {
    Start,
    Call,
    /// Starts the children that can start, or goes on if all have ended.
    Branch,
    /// Lets go of its slot, and sends its output to its caller.
    Answer,
    End,
}

/// A task of the same request that can act now.
type Next = Option<(u32, Action)>;

impl<R: Iterator<Item = Call>, O: Observer> Engine<R, O> {
    #[inline]
    pub(in crate::simulation) fn start_flow(&mut self, arrival: &Call) {
        let flow = FlowId(arrival.service.0);
        self.observer.began(flow, self.now);
        let flows = flows(&mut self.flows);
        let Some((request, transitions)) = flows.draw(flow, arrival) else {
            if flows.is_steered {
                flows.ended.push(EndedRequest { request: None, ideal: Span::ZERO, response_time: None });
            }
            return self.observer.lost(flow, self.now);
        };
        if flows.entries[flow.0 as usize].is_orchestrated {
            self.observer.orchestrated(transitions);
        }
        self.proceed(request, Some((0, Action::Branch)));
    }

    /// Answers [`Stop::Call`](crate::simulation::Stop): the call takes `route`, or else its service's own.
    pub fn send(&mut self, route: Option<RouteId>, preference: Option<Preference>) {
        let flows = flows(&mut self.flows);
        let Some(call) = flows.ready.take().and_then(|id| flows.call_of(id, self.now)) else { return };
        self.observer.arrived(&call);
        self.follow(call, route.unwrap_or(self.services[call.service.0 as usize].route), preference);
    }

    /// The requests of a steered flow that have ended since the last call of this.
    pub fn take_ended(&mut self) -> impl Iterator<Item = EndedRequest> {
        flows(&mut self.flows).ended.drain(..)
    }

    pub(in crate::simulation) fn make_ready(&mut self, id: TaskId) {
        flows(&mut self.flows).ready = Some(id);
    }

    /// At the end of a pause.
    #[inline(never)]
    pub(in crate::simulation) fn resume(&mut self, id: TaskId, action: Action) {
        let flows = flows(&mut self.flows);
        if flows.follows_critical_paths {
            let part = if matches!(action, Action::Call) { Part::Delay } else { Part::Transfer };
            flows.requests[id.request as usize].end_stretch(id.task, part, self.now);
        }
        self.proceed(id.request, Some((id.task, action)));
    }

    /// A task's own work is done. It keeps `seat` for as long as its input and its branches take.
    #[inline(never)]
    pub(in crate::simulation) fn end_work(&mut self, id: TaskId, seat: Seat) {
        let flows = flows(&mut self.flows);
        let request = &mut flows.requests[id.request as usize];
        let location = seat.location();
        request.tasks[id.task as usize].location = location;
        if flows.follows_critical_paths {
            request.end_stretch(id.task, Part::Call, self.now);
        }
        let mut transfer = Span::ZERO;
        if let Some(links) = flows.links.as_ref().filter(|_| !request.has_failed)
            && let Some(work) = &flows.stages[request.tasks[id.task as usize].stage as usize].work
        {
            let crossing_mb;
            (transfer, crossing_mb) = links.transfer(request.inputs_of(id.task), location, work.input_mb);
            self.observer.crossed_zones(crossing_mb);
        }
        let task = &mut request.tasks[id.task as usize];
        let next = if transfer > Span::ZERO || task.unstarted != NOWHERE {
            task.held = Some((seat, self.now));
            self.pause(id, transfer, Action::Branch)
        } else {
            self.vacate(seat);
            Some((id.task, Action::Answer))
        };
        self.proceed(id.request, next);
    }

    /// The request gets no answer. Its calls that run go on, and no other starts.
    #[cold]
    pub(in crate::simulation) fn fail(&mut self, id: TaskId) {
        let request = &mut flows(&mut self.flows).requests[id.request as usize];
        if !std::mem::replace(&mut request.has_failed, true) {
            self.observer.failed(request.flow, request.arrival);
        }
    }

    #[cold]
    pub(in crate::simulation) fn note_cold_start(&mut self, id: TaskId) {
        flows(&mut self.flows).requests[id.request as usize].met_cold_start = true;
    }

    /// Does all that can be done now.
    #[inline]
    fn proceed(&mut self, request: u32, mut next: Next) {
        loop {
            let unfinished = || Some((flows(&mut self.flows).agenda.pop()?, Action::Branch));
            let Some((task, action)) = next.or_else(unfinished) else { return };
            let id = TaskId { request, task };
            next = match action {
                Action::Start => self.start(id),
                Action::Call => self.call(id),
                Action::Branch => flows(&mut self.flows).branch(id),
                Action::Answer => self.answer(id),
                Action::End => self.end(id),
            };
        }
    }

    #[inline]
    fn pause(&mut self, id: TaskId, time: Span, then: Action) -> Next {
        if time == Span::ZERO {
            return Some((id.task, then));
        }
        let now = self.now;
        self.request(id).begin_stretch(id.task, now);
        self.events.push(now + time, Event::Resumed(id, then));
        None
    }

    #[inline]
    fn start(&mut self, id: TaskId) -> Next {
        let flows = flows(&mut self.flows);
        let request = &flows.requests[id.request as usize];
        let task = &request.tasks[id.task as usize];
        let Some(stage) = flows.stages.get(task.stage as usize) else { return Some((id.task, Action::Branch)) };
        let delay = task.delay(stage, flows.entries[request.flow.0 as usize].step_delay);
        self.pause(id, delay, Action::Call)
    }

    #[inline]
    fn call(&mut self, id: TaskId) -> Next {
        let flows = flows(&mut self.flows);
        if flows.requests[id.request as usize].has_failed {
            return Some((id.task, Action::End));
        }
        let Some(call) = flows.call_of(id, self.now) else { return Some((id.task, Action::Branch)) };
        let request = &mut flows.requests[id.request as usize];
        request.begin_stretch(id.task, self.now);
        request.tasks[id.task as usize].called_at = self.now;
        if flows.is_steered {
            self.events.push(self.now, Event::Ready(id));
        } else {
            self.observer.arrived(&call);
            self.follow(call, self.services[call.service.0 as usize].route, None);
        }
        None
    }

    #[inline]
    fn answer(&mut self, id: TaskId) -> Next {
        let task = &mut self.request(id).tasks[id.task as usize];
        if let Some((seat, since)) = task.held.take() {
            let (called_at, run_time) = (task.called_at, task.run_time);
            if !self.settle_hold(&seat, called_at, run_time, self.now - since) {
                self.fail(id);
            }
            self.vacate(seat);
        }
        let flows = flows(&mut self.flows);
        let request = &flows.requests[id.request as usize];
        let task = &request.tasks[id.task as usize];
        if flows.partitions.is_some() && task.stage != NOWHERE {
            return self.hop(id);
        }
        if let Some(links) = flows.links.as_ref().filter(|_| !request.has_failed)
            && let Some(caller) = request.tasks.get(task.caller as usize)
            && let Some(work) = &flows.stages[task.stage as usize].work
        {
            let (time, crossing_mb) = links.transfer([task.location].into_iter(), caller.location, work.output_mb);
            self.observer.crossed_zones(crossing_mb);
            return self.pause(id, time, Action::End);
        }
        Some((id.task, Action::End))
    }

    /// In a placement: on to the next partition or component.
    #[inline]
    fn hop(&mut self, id: TaskId) -> Next {
        let flows = flows(&mut self.flows);
        let request = &mut flows.requests[id.request as usize];
        let pool_of = |service: ServiceId| self.routes[self.services[service.0 as usize].route.0 as usize].pools[0];
        let hop = flows.partitions.as_ref()?.hop_after(request, id.task, &flows.stages, pool_of, self.now);
        if let Some(stay) = hop.stay {
            self.observer.left_stage(StageId(request.tasks[id.task as usize].stage), stay);
        }
        request.tasks[0].unstarted = request.tasks[(id.task + hop.skipped) as usize].sibling;
        if hop.seconds == f64::INFINITY {
            request.has_failed = true;
            self.observer.lost(request.flow, request.arrival);
            return Some((id.task, Action::End));
        }
        self.pause(id, Span::from_secs_f64(hop.seconds), Action::End)
    }

    #[inline]
    fn end(&mut self, id: TaskId) -> Next {
        let flows = flows(&mut self.flows);
        let request = &mut flows.requests[id.request as usize];
        let parent = request.tasks[id.task as usize].parent;
        if let Some(task) = request.tasks.get_mut(parent as usize) {
            task.running -= 1;
            task.room += 1;
            return Some((parent, Action::Branch));
        }
        if !request.has_failed {
            self.observer.finished(request.flow, request.arrival, self.now, request.met_cold_start);
            for stretch in request.critical_path() {
                self.observer.on_critical_path(
                    request.flow,
                    request.arrival,
                    stretch.stage,
                    stretch.part,
                    stretch.time,
                );
            }
        }
        if flows.is_steered {
            let response_time = (!request.has_failed).then(|| self.now - request.arrival);
            flows.ended.push(EndedRequest { request: Some(id.request), ideal: request.timings[0].end, response_time });
        }
        flows.agenda.clear();
        flows.release(id.request);
        None
    }

    #[inline]
    fn request(&mut self, id: TaskId) -> &mut Request {
        &mut flows(&mut self.flows).requests[id.request as usize]
    }
}

impl Flows {
    #[inline]
    fn branch(&mut self, id: TaskId) -> Next {
        let Request { tasks, has_failed, .. } = &mut self.requests[id.request as usize];
        let child = if *has_failed { NOWHERE } else { tasks[id.task as usize].unstarted };
        let Some(sibling) = tasks.get(child as usize).map(|child| child.sibling) else {
            let task = &mut tasks[id.task as usize];
            // The agenda may still name a task whose children have all ended at once.
            let ends = task.running == 0 && !task.is_over;
            task.is_over |= ends;
            return ends.then_some((id.task, Action::Answer));
        };
        let task = &mut tasks[id.task as usize];
        task.room = task.room.checked_sub(1)?;
        task.running += 1;
        task.unstarted = sibling;
        if task.room > 0 && sibling != NOWHERE {
            self.agenda.push(id.task);
        }
        Some((child, Action::Start))
    }
}

#[inline]
fn flows(flows: &mut Option<Box<Flows>>) -> &mut Flows {
    match flows {
        Some(flows) => flows,
        None => unreachable!("only a model with flows has tasks"),
    }
}
