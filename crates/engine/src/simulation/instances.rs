//! A pool of instances that serve many calls each: VMs, containers or edge devices.

use std::collections::VecDeque;

use tidescale_cloud::{Fleet, Queue, Sharing, Vm, VmId, VmState};
use tidescale_kernel::{Span, Time};

use super::dispatch::Dispatcher;
use super::processor::{Processor, nanos_of};
use super::{Call, Dispatch};

#[derive(Clone, Debug)]
pub struct InstanceRules {
    pub dispatch: Dispatch,
    pub sharing: Sharing,
    /// For each kind of the fleet.
    pub vcpus: Vec<f64>,
    /// How many times as fast as the reference a vCPU computes.
    pub speed: f64,
    /// What calls reserve on an instance; infinite where only slots count.
    pub memory_mb: f64,
    /// The bounds on all calls together that queue at an instance, under a rule that lets them.
    pub queue: Queue,
    /// Whether a call that finds no room starts an instance.
    pub starts_on_request: bool,
    /// A later answer reaches nobody, though the work is done.
    pub timeout: Span,
    /// Where an instance is billed while it has calls, each such stretch rounds up to a multiple of this.
    pub active_rounding: Option<Span>,
    /// Whether CPU and calls in flight are measured. Plain slots are faster without.
    pub metered: bool,
}

impl InstanceRules {
    /// No limit but the fleet's slots, and no queue at an instance.
    pub fn new(dispatch: Dispatch, sharing: Sharing, vcpus: Vec<f64>) -> Self {
        Self {
            dispatch,
            sharing,
            vcpus,
            speed: 1.0,
            memory_mb: f64::INFINITY,
            queue: Queue::new(0, Span::ZERO),
            starts_on_request: false,
            timeout: Span::MAX,
            active_rounding: None,
            metered: true,
        }
    }
}

#[derive(Clone, Debug)]
pub struct InstancePool {
    /// It counts a queued call as on its instance, which so drains for it.
    pub(super) fleet: Fleet,
    pub(super) rules: InstanceRules,
    /// Unmetered slots need nothing but the fleet.
    pub(super) is_plain: bool,
    dispatcher: Dispatcher,
    /// By id, as far as any has been used.
    instances: Vec<Instance>,
    /// The last instance that a call started.
    starting: Option<VmId>,
    pub(super) queued: u32,
    pub(super) offered: u64,
    in_flight: i64,
    /// The sum of the times at which calls left, less those at which they came.
    stay_nanos: i128,
    last_sample: Totals,
}

#[derive(Clone, Debug)]
pub(super) struct Instance {
    pub processor: Processor,
    pub free_mb: f64,
    pub queue: VecDeque<Call>,
    sampled_nanos: f64,
    /// The stretches with calls that have ended, and when the billing of the latest began and ends.
    active: Span,
    active_since: Time,
    paid_until: Time,
}

#[derive(Clone, Copy, Debug, Default)]
struct Totals {
    at: Time,
    offered: u64,
    in_flight_nanos: i128,
}

/// What a pool did since the sample before.
#[derive(Clone, Debug, Default)]
pub struct Sample {
    pub period: Span,
    pub arrivals: u64,
    /// The instances that run at its end.
    pub ready: u32,
    /// For how long those have run in it, together.
    pub ready_seconds: f64,
    /// The share of their vCPUs that they used in that time.
    pub utilisation: f64,
    /// The mean number of calls on instances.
    pub in_flight: f64,
}

pub(super) enum Choice {
    Run(VmId),
    Queue(VmId),
    NoRoom,
}

/// Memory is summed in floating point, and an exact fit must not be lost to that.
const MEMORY_SLACK_MB: f64 = 1e-6;

impl InstancePool {
    pub fn new(fleet: Fleet, rules: InstanceRules) -> Self {
        let mut dispatcher = Dispatcher::new(rules.dispatch);
        dispatcher.refresh(&fleet);
        Self {
            is_plain: !rules.metered && rules.sharing == Sharing::Slots && rules.dispatch == Dispatch::FirstFit,
            fleet,
            rules,
            dispatcher,
            instances: Vec::new(),
            starting: None,
            queued: 0,
            offered: 0,
            in_flight: 0,
            stay_nanos: 0,
            last_sample: Totals::default(),
        }
    }

    #[inline]
    pub fn fleet(&self) -> &Fleet {
        &self.fleet
    }

    /// The calls that are in their CPU part on an instance with shared CPUs.
    #[inline]
    pub fn computing(&self, id: VmId) -> f64 {
        match self.instances.get(id.0 as usize).map(|instance| &instance.processor) {
            Some(Processor::Shared(shared)) => shared.count(),
            _ => 0.0,
        }
    }

    /// The vCPU-seconds of work done by `now`, which is not after the next event.
    pub fn cpu_seconds(&self, now: Time) -> f64 {
        self.instances.iter().map(|instance| instance.processor.used_nanos(now)).sum::<f64>() / 1e9
    }

    /// By id, the time that each instance is billed for having had calls by `now`.
    pub fn active_seconds(&self, now: Time) -> impl Iterator<Item = f64> {
        self.instances.iter().zip(self.fleet.vms()).map(move |(instance, vm)| {
            let open = if vm.busy() > 0 { now - instance.active_since } else { Span::ZERO };
            (instance.active + open).as_secs_f64()
        })
    }

    pub(super) fn sample(&mut self, now: Time) -> Sample {
        let in_flight_nanos = self.stay_nanos + i128::from(self.in_flight) * i128::from(now.as_nanos());
        let before =
            std::mem::replace(&mut self.last_sample, Totals { at: now, offered: self.offered, in_flight_nanos });
        let period = now - before.at;
        let mut used_nanos = 0.0;
        for (instance, vm) in self.instances.iter_mut().zip(self.fleet.vms()) {
            let total = instance.processor.used_nanos(now);
            if vm.state() == VmState::Running {
                used_nanos += total - instance.sampled_nanos;
            }
            instance.sampled_nanos = total;
        }
        let mut sample = Sample {
            period,
            arrivals: self.offered - before.offered,
            in_flight: (in_flight_nanos - before.in_flight_nanos) as f64 / nanos_of(period).max(1.0),
            ..Sample::default()
        };
        let mut vcpu_nanos = 0.0;
        for (_, vm) in self.fleet.rented().filter(|(_, vm)| vm.state() == VmState::Running) {
            let ready_for = (now - vm.ready_at()).min(period);
            sample.ready += 1;
            sample.ready_seconds += ready_for.as_secs_f64();
            vcpu_nanos += self.rules.vcpus[vm.kind()] * nanos_of(ready_for);
        }
        sample.utilisation = (used_nanos / vcpu_nanos.max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
        sample
    }

    pub(super) fn refresh(&mut self) {
        if !self.is_plain {
            self.dispatcher.refresh(&self.fleet);
        }
    }

    /// With `may_queue`, a call stays with the instance that the rule picks. Without, it takes any room.
    #[inline]
    pub(super) fn choose(&mut self, call: &Call, memory_mb: f64, may_queue: bool, now: Time) -> Choice {
        let picked = self.dispatcher.pick(&self.fleet, call.lot);
        match picked {
            Some(id) if self.is_plain || fits(&self.fleet, &self.instances, id, memory_mb) => Choice::Run(id),
            Some(id) if may_queue && self.rules.dispatch.queues_at_instances() && !self.rules.starts_on_request => {
                Choice::Queue(id)
            }
            _ if self.is_plain => Choice::NoRoom,
            _ => self.other_room(memory_mb, now).map_or(Choice::NoRoom, Choice::Run),
        }
    }

    fn other_room(&mut self, memory_mb: f64, now: Time) -> Option<VmId> {
        let fits = |id| fits(&self.fleet, &self.instances, id, memory_mb);
        let running = self.fleet.first_with_room().and_then(|_| self.dispatcher.next_that(fits));
        if running.is_some() || !self.rules.starts_on_request {
            return running;
        }
        let is_booting = |id: VmId| self.fleet.vms()[id.0 as usize].state() == VmState::Booting;
        let shared_start = self.starting.filter(|&id| is_booting(id) && fits(id));
        let is_warm = |(_, vm): &(VmId, &Vm)| vm.state() == VmState::Draining && vm.busy() == 0;
        let unused = || self.fleet.rented().find(is_warm).or_else(|| self.fleet.stopped().next());
        let id = shared_start.or_else(|| unused().map(|(id, _)| id))?;
        self.fleet.start(id, now);
        self.starting = Some(id);
        self.starting
    }

    /// Counts a call that the fleet has just taken on.
    #[inline]
    pub(super) fn note_arrival(&mut self, id: VmId, now: Time) {
        self.in_flight += 1;
        self.stay_nanos -= i128::from(now.as_nanos());
        if self.rules.active_rounding.is_some() && self.fleet.vms()[id.0 as usize].busy() == 1 {
            let instance = self.instance(id);
            instance.active_since = now.max(instance.paid_until);
        }
        self.dispatcher.note_load(&self.fleet, id);
    }

    /// Lets go of a call that ran or queued on an instance.
    #[inline]
    pub(super) fn release(&mut self, id: VmId, now: Time) {
        self.fleet.release(id, now);
        if !self.is_plain {
            self.in_flight -= 1;
            self.stay_nanos += i128::from(now.as_nanos());
            if let Some(rounding) = self.rules.active_rounding.filter(|_| self.fleet.vms()[id.0 as usize].busy() == 0) {
                let instance = self.instance(id);
                let billed = (now - instance.active_since).round_up_to(rounding);
                instance.active += billed;
                instance.paid_until = instance.active_since + billed;
            }
            self.dispatcher.note_load(&self.fleet, id);
        }
    }

    #[inline]
    pub(super) fn instance(&mut self, id: VmId) -> &mut Instance {
        if id.0 as usize >= self.instances.len() {
            self.add_instances_up_to(id);
        }
        &mut self.instances[id.0 as usize]
    }

    /// The first call in an instance's queue, if it can run now.
    #[inline]
    pub(super) fn next_to_run(&mut self, id: VmId, memory_of: impl Fn(&Call) -> f64) -> Option<Call> {
        let vm = &self.fleet.vms()[id.0 as usize];
        let Instance { queue, free_mb, .. } = &mut self.instances[id.0 as usize];
        let has_slot = vm.busy() - (queue.len() as u32) < vm.slots();
        let call = queue.pop_front_if(|call| has_slot && memory_of(call) <= *free_mb + MEMORY_SLACK_MB)?;
        self.queued -= 1;
        Some(call)
    }

    /// Takes a call whose time is up out of an instance's queue.
    #[inline]
    pub(super) fn next_expired(&mut self, id: VmId, now: Time) -> Option<Call> {
        let longest_wait = self.rules.queue.longest_wait;
        let call = self.instance(id).queue.pop_front_if(|call| now - call.arrival > longest_wait)?;
        self.queued -= 1;
        self.release(id, now);
        Some(call)
    }

    /// Takes all calls out of the instances' queues.
    pub(super) fn take_queued(&mut self, now: Time) -> Vec<Call> {
        let mut calls = Vec::new();
        for id in 0..self.instances.len() {
            while let Some(call) = self.instances[id].queue.pop_front() {
                self.release(VmId(id as u32), now);
                calls.push(call);
            }
        }
        self.queued = 0;
        calls
    }

    #[cold]
    fn add_instances_up_to(&mut self, id: VmId) {
        let added = &self.fleet.vms()[self.instances.len()..=id.0 as usize];
        self.instances.extend(added.iter().map(|vm| Instance {
            processor: Processor::new(self.rules.sharing, self.rules.vcpus[vm.kind()]),
            free_mb: self.rules.memory_mb,
            queue: VecDeque::new(),
            sampled_nanos: 0.0,
            active: Span::ZERO,
            active_since: Time::ZERO,
            paid_until: Time::ZERO,
        }));
    }
}

#[inline]
fn fits(fleet: &Fleet, instances: &[Instance], id: VmId, memory_mb: f64) -> bool {
    let has_memory = |instance: &Instance| instance.queue.is_empty() && memory_mb <= instance.free_mb + MEMORY_SLACK_MB;
    fleet.vms()[id.0 as usize].has_room() && instances.get(id.0 as usize).is_none_or(has_memory)
}
