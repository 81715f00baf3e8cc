//! A call on its route: overflow from pool to pool, and the wait in front of them all.

use std::collections::VecDeque;

use tidescale_cloud::{NodeId, Queue, VmId};
use tidescale_kernel::Time;

use super::{Call, DropCause, Engine, Observer, Pool, PoolId, RouteId};

/// The calls that fit nowhere: a line for each route, served oldest first.
#[derive(Clone, Debug)]
pub(super) struct Waiting {
    lines: Vec<VecDeque<Call>>,
    /// Each with the calls that wait under it.
    queues: Vec<(Queue, u32)>,
    count: u32,
    last_deadline: Time,
}

impl Waiting {
    pub fn new(routes: usize, queues: Vec<Queue>) -> Self {
        Self {
            lines: vec![VecDeque::new(); routes],
            queues: queues.into_iter().map(|bounds| (bounds, 0)).collect(),
            count: 0,
            last_deadline: Time::ZERO,
        }
    }

    #[inline]
    pub fn count(&self) -> u32 {
        self.count
    }

    /// When the time of the last waiting call is up.
    pub fn last_deadline(&self) -> Time {
        if self.count == 0 { Time::ZERO } else { self.last_deadline }
    }
}

/// A machine of a route's first pool that a call should try before any other.
#[derive(Clone, Copy, Debug)]
pub enum Preference {
    Instance(VmId),
    Node(NodeId),
}

impl<R: Iterator<Item = Call>, O: Observer> Engine<R, O> {
    #[inline]
    pub(super) fn follow(&mut self, call: Call, route: RouteId, preference: Option<Preference>) {
        let pools = &self.routes[route.0 as usize].pools;
        let (first, count) = (pools[0], pools.len());
        let is_placed = match preference {
            None => false,
            Some(Preference::Instance(vm)) => self.place_on(call, first, vm),
            Some(Preference::Node(node)) => self.place_in_container(call, first, Some(node)),
        };
        if is_placed {
            return;
        }
        for place in 0..count {
            let id = self.routes[route.0 as usize].pools[place];
            if let Pool::Instances(pool) = &mut self.pools[id.0 as usize] {
                pool.offered += 1;
            }
            if self.place(call, id, place + 1 == count) {
                return;
            }
        }
        self.enqueue(call, route);
    }

    #[inline]
    fn place(&mut self, call: Call, id: PoolId, may_queue: bool) -> bool {
        match self.pools[id.0 as usize] {
            Pool::Instances(_) => self.place_on_instance(call, id, may_queue),
            Pool::Functions(_) => self.place_in_container(call, id, None),
        }
    }

    #[inline(never)]
    fn enqueue(&mut self, call: Call, id: RouteId) {
        let group = self.group_of_route(id);
        // A call with a last resort was sent here by a router that saw room in the queue.
        if self.routes[id.0 as usize].last_resort.is_none() {
            self.drop_expired(group, self.now);
        }
        let queue = self.routes[id.0 as usize].queue.map(|queue| &mut self.waiting.queues[queue]);
        let Some((bounds, count)) = queue.filter(|(bounds, count)| *count < bounds.capacity) else {
            return self.drop_call(&call, DropCause::Refused);
        };
        *count += 1;
        let deadline = call.arrival + bounds.longest_wait;
        self.waiting.last_deadline = self.waiting.last_deadline.max(deadline);
        self.waiting.lines[id.0 as usize].push_back(call);
        self.waiting.count += 1;
        self.groups[group].waiting += 1;
        self.note_allowed_starts(group);
    }

    /// Gives the room in `pool`, and in those that share its calls, to the calls that wait.
    #[inline]
    pub fn serve_waiting(&mut self, pool: PoolId) {
        if self.waiting.count > 0 {
            self.serve_group(self.group_of[pool.0 as usize]);
        }
    }

    #[inline(never)]
    pub(super) fn serve_group(&mut self, group: usize) {
        if self.groups[group].waiting == 0 {
            return;
        }
        self.drop_expired(group, self.now);
        for member in 0..self.groups[group].pools.len() {
            let pool = self.groups[group].pools[member].0;
            while let Some((call, route)) = self.oldest_for(pool, &self.groups[group].pools[member].1)
                && self.place(call, pool, false)
            {
                self.take_first(route);
            }
        }
        if self.groups[group].waiting > 0 {
            self.note_allowed_starts(group);
        }
    }

    /// How many calls wait for `pool`, alone or among others.
    pub(super) fn waiting_for(&mut self, pool: PoolId) -> usize {
        let group = self.group_of[pool.0 as usize];
        self.drop_expired(group, self.now);
        let routes = self.groups[group].pools.iter().filter(|(id, _)| *id == pool).flat_map(|(_, routes)| routes);
        routes.map(|route| self.waiting.lines[route.0 as usize].len()).sum()
    }

    #[inline]
    fn oldest_for(&self, pool: PoolId, routes: &[RouteId]) -> Option<(Call, RouteId)> {
        let firsts = routes.iter().filter_map(|&id| {
            let call = self.waiting.lines[id.0 as usize].front()?;
            let route = &self.routes[id.0 as usize];
            let has_better = route.last_resort == Some(pool) && route.pools.iter().any(|&pool| self.any_runs(pool));
            (!has_better).then_some((call, id))
        });
        firsts.min_by_key(|(call, _)| call.arrival).map(|(&call, id)| (call, id))
    }

    fn any_runs(&self, id: PoolId) -> bool {
        matches!(&self.pools[id.0 as usize], Pool::Instances(pool) if pool.fleet.size() > pool.fleet.booting())
    }

    /// Ends the wait of the calls that have waited too long at `now`.
    #[inline]
    pub(super) fn drop_expired(&mut self, group: usize, now: Time) {
        for member in 0..self.groups[group].routes.len() {
            let id = self.groups[group].routes[member];
            while let Some(&call) = self.waiting.lines[id.0 as usize].front()
                && let Some(queue) = self.routes[id.0 as usize].queue
                && now - call.arrival > self.waiting.queues[queue].0.longest_wait
            {
                self.take_first(id);
                let last_resort = self.routes[id.0 as usize].last_resort;
                if !last_resort.is_some_and(|pool| self.place(call, pool, false)) {
                    self.drop_call(&call, DropCause::WaitedTooLong);
                }
            }
        }
    }

    fn take_first(&mut self, id: RouteId) {
        let group = self.group_of_route(id);
        self.waiting.lines[id.0 as usize].pop_front();
        self.waiting.count -= 1;
        self.groups[group].waiting -= 1;
        if let Some(queue) = self.routes[id.0 as usize].queue {
            self.waiting.queues[queue].1 -= 1;
        }
    }

    /// Room also appears when a function's scaling rate allows another container.
    fn note_allowed_starts(&mut self, group: usize) {
        for (id, _) in &self.groups[group].pools {
            if let Pool::Functions(host) = &mut self.pools[id.0 as usize] {
                host.containers.advance(self.now);
                self.next_change = self.next_change.min(host.containers.next_allowed_start());
            }
        }
    }

    #[inline]
    fn group_of_route(&self, id: RouteId) -> usize {
        self.group_of[self.first_pool_of(id).0 as usize]
    }
}
