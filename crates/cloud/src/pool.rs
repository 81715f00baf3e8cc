//! The serverless cluster: nodes, and containers that start cold, stay warm and expire.

use tidescale_kernel::{Span, Time};
use tidescale_models::Usd;

use crate::application::{cycle_through, how_many_fit};
use crate::{Application, Cloud, Prices, ScalingRate, Usage};

/// A node's place in [`FunctionPool::nodes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub u32);

/// How a request got its container.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Start {
    /// One was idle.
    Warm,
    /// A new one has to start.
    Cold,
    /// One of the provisioned ones was free.
    Provisioned,
}

/// A container in use. Hand it back with [`FunctionPool::release`].
#[derive(Clone, Debug)]
pub struct Container {
    /// Rises with the time of creation.
    serial: u64,
    node: NodeId,
    start: Start,
}

impl Container {
    /// How the request got it.
    #[inline]
    pub fn start(&self) -> Start {
        self.start
    }

    /// Tells it from the pool's other containers; 0 for any provisioned one.
    #[doc(hidden)]
    #[inline]
    pub fn serial(&self) -> u64 {
        self.serial
    }
}

/// A machine that hosts containers. An idle container keeps its reservation.
#[derive(Clone, Debug)]
pub struct Node {
    capacity: u32,
    cpu_share: f64,
    memory_share: f64,
    busy: u32,
    /// Serials with their times of expiry, the newest container last.
    idle: Vec<(u64, Time)>,
}

impl Node {
    fn new(cpu_share: f64, memory_share: f64) -> Self {
        Self { capacity: how_many_fit(cpu_share.max(memory_share)), cpu_share, memory_share, busy: 0, idle: Vec::new() }
    }

    /// The most containers that fit.
    pub fn capacity(&self) -> u32 {
        self.capacity
    }

    /// Containers that are starting or running a request.
    #[inline]
    pub fn busy(&self) -> u32 {
        self.busy
    }

    /// Warm containers that wait for a request.
    #[inline]
    pub fn idle(&self) -> u32 {
        self.idle.len() as u32
    }

    /// The share of its CPU that no container reserves.
    pub fn free_cpu(&self) -> f64 {
        1.0 - f64::from(self.busy + self.idle()) * self.cpu_share
    }

    /// The share of its memory that no container reserves.
    pub fn free_memory(&self) -> f64 {
        1.0 - f64::from(self.busy + self.idle()) * self.memory_share
    }
}

/// One application's containers. Each serves one request at a time, and a request takes the idle
/// container that was created last.
#[derive(Clone, Debug)]
pub struct FunctionPool {
    nodes: Vec<Node>,
    now: Time,
    idle_limit: Span,
    /// No container expires before this.
    next_expiry: Time,
    idle: u32,
    created: u64,
    /// Whether a request takes the container that was used last instead.
    reuses_last_used: bool,
    /// The containers outside the provisioned ones, and the sum of the times at which any ended less those at which all began.
    alive: u32,
    lifetime_nanos: i128,
    /// How many more requests may run outside the provisioned containers.
    concurrency_left: u32,
    provisioned_free: u32,
    pace: Pace,
    scaling: Option<ScalingRate>,
    /// When the allowance of new containers will be whole again.
    allowance_whole_at: Time,
    meter: Meter,
}

/// Limits on the calls in each whole second.
#[derive(Clone, Debug)]
struct Pace {
    next_second: Time,
    /// In all, and in provisioned containers.
    limits: [u64; 2],
    left: [u64; 2],
}

impl Pace {
    const UNLIMITED: Self = Self { next_second: Time::NEVER, limits: [u64::MAX; 2], left: [u64::MAX; 2] };

    fn new(cloud: &Cloud, held: u32) -> Self {
        let Some(each) = cloud.platform.functions.calls_per_container_second else { return Self::UNLIMITED };
        // A call that may wait is not refused for its rate.
        let quota = cloud.functions.concurrency_limit.filter(|_| cloud.functions.refuse_when_full);
        let limits = [quota.unwrap_or(u32::MAX), held].map(|containers| u64::from(containers) * u64::from(each));
        Self { next_second: Time::ZERO, limits, left: limits }
    }

    #[cold]
    fn begin_second(&mut self, now: Time) {
        self.next_second = Time::ZERO + (now - Time::ZERO + Span::from_nanos(1)).round_up_to(Span::from_secs(1));
        self.left = self.limits;
    }
}

#[derive(Clone, Debug, Default)]
struct Meter {
    prices: Prices,
    held: u32,
    held_rounding: Span,
    memory_mb: f64,
    cold_start: Span,
    calls: u64,
    on_demand_nanos: u128,
    provisioned_nanos: u128,
}

impl Meter {
    #[inline]
    fn wait_for(&self, container: &Container) -> Span {
        if container.start == Start::Cold { self.cold_start } else { Span::ZERO }
    }

    #[inline]
    fn add(&mut self, container: &Container, billed: Span) {
        let is_provisioned = container.start == Start::Provisioned;
        let total = if is_provisioned { &mut self.provisioned_nanos } else { &mut self.on_demand_nanos };
        *total += u128::from(billed.as_nanos());
    }
}

impl FunctionPool {
    /// A pool with no container but the provisioned ones.
    pub fn new(cloud: &Cloud, application: &Application) -> Self {
        let settings = &cloud.functions;
        let counts: Vec<u32> = settings.nodes.values().map(|node| node.count).collect();
        let nodes: Vec<Node> = cycle_through(&counts)
            .map(|kind| settings.nodes[kind])
            .map(|node| {
                Node::new(
                    application.reserved_cpu_units(cloud) / node.cpu_units,
                    application.memory_mb / node.memory_mb,
                )
            })
            .collect();
        let provisioned = cloud.held_containers();
        let held = provisioned.map_or(0, |held| held.count);
        let limit = settings.concurrency_limit.unwrap_or(u32::MAX).saturating_sub(held);
        let bare = Self::unpriced(settings.cold_start, settings.idle_limit, limit);
        Self {
            nodes: if nodes.is_empty() { bare.nodes } else { nodes },
            reuses_last_used: false,
            provisioned_free: held,
            pace: Pace::new(cloud, held),
            scaling: settings.scaling,
            meter: Meter {
                prices: cloud.prices(),
                held,
                held_rounding: provisioned.map_or(Span::ZERO, |held| held.held_rounding),
                memory_mb: application.memory_mb,
                ..bare.meter
            },
            ..bare
        }
    }

    /// A pool outside any price book, in which a request takes the container that was used last.
    #[doc(hidden)]
    pub fn unpriced(cold_start: Span, idle_limit: Span, concurrency_limit: u32) -> Self {
        Self {
            nodes: vec![Node::new(0.0, 0.0)],
            now: Time::ZERO,
            idle_limit,
            next_expiry: Time::NEVER,
            idle: 0,
            created: 0,
            reuses_last_used: true,
            alive: 0,
            lifetime_nanos: 0,
            concurrency_left: concurrency_limit,
            provisioned_free: 0,
            pace: Pace::UNLIMITED,
            scaling: None,
            allowance_whole_at: Time::ZERO,
            meter: Meter { cold_start, ..Meter::default() },
        }
    }

    /// Starts with up to `count` idle containers beside the provisioned ones, which no scaling rate holds back.
    #[doc(hidden)]
    pub fn warm(&mut self, count: u32) {
        let scaling = self.scaling.take();
        let pace = std::mem::replace(&mut self.pace, Pace::UNLIMITED);
        let all = count.saturating_add(self.provisioned_free);
        let containers: Vec<_> = (0..all).map_while(|_| self.acquire(self.preferred_node()?)).collect();
        for container in containers {
            self.release(container);
        }
        self.scaling = scaling;
        self.pace = pace;
    }

    /// The nodes, by [`NodeId`].
    #[inline]
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// Moves the clock on, and ends the containers whose idle limit is up.
    #[inline]
    pub fn advance(&mut self, now: Time) {
        self.now = now;
        if now >= self.next_expiry {
            self.expire();
        }
        if now >= self.pace.next_second {
            self.pace.begin_second(now);
        }
    }

    /// How a request would start on `node`, or `None` if it cannot.
    #[inline]
    pub fn start_on(&self, node: NodeId) -> Option<Start> {
        let node = self.nodes.get(node.0 as usize)?;
        let [calls_left, provisioned_left] = self.pace.left;
        if calls_left == 0 {
            None
        } else if self.provisioned_free > 0 && provisioned_left > 0 {
            Some(Start::Provisioned)
        } else if self.concurrency_left == 0 {
            None
        } else if !node.idle.is_empty() {
            Some(Start::Warm)
        } else {
            (node.busy < node.capacity && self.allowance_after_a_start().is_some()).then_some(Start::Cold)
        }
    }

    /// The first node with a warm container, or else the first with room.
    #[inline]
    pub fn preferred_node(&self) -> Option<NodeId> {
        let index = match self.idle {
            0 => self.nodes.iter().position(|node| node.busy < node.capacity),
            _ => self.nodes.iter().position(|node| !node.idle.is_empty()),
        };
        Some(NodeId(index.unwrap_or(0) as u32)).filter(|&node| self.start_on(node).is_some())
    }

    /// When the scaling rate will let a container start again, or [`Time::NEVER`] if it does not hold any back.
    pub fn next_allowed_start(&self) -> Time {
        match self.scaling.filter(|_| self.allowance_after_a_start().is_none()) {
            Some(rate) => self.now + ((self.allowance_whole_at + refill_time(rate) - self.now) - rate.per),
            None => Time::NEVER,
        }
    }

    /// Takes a container on `node`, if it has room.
    #[inline]
    pub fn acquire(&mut self, node: NodeId) -> Option<Container> {
        let start = self.start_on(node)?;
        self.pace.left[0] -= 1;
        if start == Start::Provisioned {
            self.pace.left[1] -= 1;
            self.provisioned_free -= 1;
            return Some(Container { serial: 0, node, start });
        }
        self.concurrency_left -= 1;
        let host = &mut self.nodes[node.0 as usize];
        host.busy += 1;
        let serial = if let Some((serial, _)) = host.idle.pop() {
            self.idle -= 1;
            serial
        } else {
            self.allowance_whole_at = self.allowance_after_a_start().unwrap_or(self.allowance_whole_at);
            self.created += 1;
            self.alive += 1;
            self.lifetime_nanos -= i128::from(self.now.as_nanos());
            self.created
        };
        Some(Container { serial, node, start })
    }

    /// Meters a call of `run_time` in `container`, and says how long it waits for the container.
    #[inline]
    pub fn call(&mut self, container: &Container, run_time: Span) -> Span {
        let meter = &mut self.meter;
        let wait = meter.wait_for(container);
        meter.add(container, meter.prices.billed_time(run_time, wait));
        meter.calls += 1;
        wait
    }

    /// Meters that a call of `run_time` in `container` has taken `whole`, which is no less.
    #[doc(hidden)]
    #[inline]
    pub fn prolong(&mut self, container: &Container, run_time: Span, whole: Span) {
        let meter = &mut self.meter;
        let wait = meter.wait_for(container);
        let added = meter.prices.billed_time(whole, wait) - meter.prices.billed_time(run_time, wait);
        meter.add(container, added);
    }

    /// Hands a container of this pool back.
    #[inline]
    pub fn release(&mut self, container: Container) {
        if container.start == Start::Provisioned {
            self.provisioned_free += 1;
            return;
        }
        let expiry = self.now + self.idle_limit;
        let host = &mut self.nodes[container.node.0 as usize];
        host.busy -= 1;
        let goes_before = |&(serial, _): &(u64, Time)| serial < container.serial || self.reuses_last_used;
        let place = host.idle.iter().rposition(goes_before).map_or(0, |before| before + 1);
        host.idle.insert(place, (container.serial, expiry));
        self.idle += 1;
        self.concurrency_left += 1;
        self.next_expiry = self.next_expiry.min(expiry);
    }

    /// The calls so far, and the provisioned containers for `held_for`.
    #[inline]
    pub fn usage(&self, held_for: Span) -> Usage {
        let meter = &self.meter;
        let mb_seconds = |nanos: u128| meter.memory_mb * nanos as f64 / 1e9;
        Usage {
            provisioned_mb_seconds: mb_seconds(meter.provisioned_nanos),
            held_mb_seconds: f64::from(meter.held) * meter.memory_mb * held_for.as_secs_f64(),
            ..Usage::of_calls(meter.calls as f64, mb_seconds(meter.on_demand_nanos))
        }
    }

    /// What the calls so far cost in running time.
    pub fn running_cost(&self) -> Usd {
        self.meter.prices.charge(&self.usage(Span::ZERO)).function_time
    }

    /// What the calls so far cost at the price a request.
    pub fn request_cost(&self) -> Usd {
        self.meter.prices.charge(&self.usage(Span::ZERO)).function_requests
    }

    /// What it costs to hold the provisioned containers for `time`.
    pub fn holding_cost(&self, time: Span) -> Usd {
        self.meter.prices.charge(&self.held_usage(time)).provisioned
    }

    /// As [`FunctionPool::usage`], for containers that are given back after `time`, which rounds it up.
    #[doc(hidden)]
    pub fn held_usage(&self, time: Span) -> Usage {
        self.usage(time.round_up_to(self.meter.held_rounding))
    }

    /// The containers that there are, busy or idle.
    #[doc(hidden)]
    pub fn containers(&self) -> u32 {
        self.alive + self.meter.held
    }

    /// The sum of all containers' lives so far.
    #[doc(hidden)]
    pub fn container_seconds(&self) -> f64 {
        (self.lifetime_nanos + i128::from(self.containers()) * i128::from(self.now.as_nanos())) as f64 / 1e9
    }

    /// When the allowance would be whole again after one more start, if it permits one.
    #[inline]
    fn allowance_after_a_start(&self) -> Option<Time> {
        let Some(rate) = self.scaling else { return Some(Time::ZERO) };
        let whole_at = self.allowance_whole_at.max(self.now) + refill_time(rate);
        (whole_at - self.now <= rate.per).then_some(whole_at)
    }

    #[cold]
    fn expire(&mut self) {
        (self.idle, self.next_expiry) = (0, Time::NEVER);
        for node in &mut self.nodes {
            for (_, expiry) in node.idle.extract_if(.., |&mut (_, expiry)| expiry <= self.now) {
                self.alive -= 1;
                self.lifetime_nanos += i128::from(expiry.as_nanos());
            }
            self.idle += node.idle();
            self.next_expiry = node.idle.iter().fold(self.next_expiry, |next, &(_, expiry)| next.min(expiry));
        }
    }
}

/// How long the allowance takes to regain one start.
fn refill_time(rate: ScalingRate) -> Span {
    Span::from_nanos(rate.per.as_nanos() / u64::from(rate.starts.max(1)))
}
