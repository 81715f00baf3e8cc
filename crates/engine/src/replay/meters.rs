//! A reading of every pool's meters. Usage is the difference of two.

use tidescale_cloud::Usage;
use tidescale_kernel::Time;

use super::Consumption;
use super::flow_recorder::FlowRecorder;
use super::instance_pool::Instances;
use super::layout::{Layout, Supply};
use super::recorder::Recorder;
use crate::simulation::{self, InstancePool, Merged, Pool, PoolId};

/// Keeps a pool without instances at no CPU use.
const LEAST_CAPACITY_SECONDS: f64 = 1e-6;

pub type Engine = simulation::Engine<Merged, Recorder>;

/// Totals since the start of the run.
#[derive(Clone, Default)]
pub(super) struct Reading {
    pub at: Time,
    pub arrived: u64,
    pub dropped: u64,
    transitions: u64,
    mb_between_zones: f64,
    /// In the plan's order.
    pub pools: Vec<Meters>,
}

#[derive(Clone, Default)]
pub(super) struct Meters {
    pub usage: Usage,
    pub answered: u64,
    pub instance_seconds: f64,
    pub cpu_seconds: f64,
    /// The CPU time that there was.
    pub capacity_seconds: f64,
}

impl Reading {
    /// At `at`, which is from now until the engine's next event.
    pub fn of(engine: &mut Engine, layout: &Layout, at: Time) -> Self {
        let mut pools = vec![Meters::default(); layout.pools.len()];
        for id in 0..engine.pools().len() {
            let place = engine.observer.places[id];
            let answered = engine.observer.answered[place];
            if let (Pool::Instances(pool), Supply::Instances(size)) = (&engine.pools()[id], &layout.pools[place].1) {
                pools[place] = Meters::of_instances(pool, size, answered, at);
                continue;
            }
            let meters = &mut pools[place];
            let containers = engine.containers_at(PoolId(id as u32), at);
            meters.usage += &containers.usage(at - Time::ZERO);
            meters.instance_seconds += containers.container_seconds();
            meters.capacity_seconds = meters.instance_seconds;
            meters.cpu_seconds = engine.observer.computing_nanos[place] / 1e9;
            meters.answered = answered;
        }
        let tallies = || engine.observer.request_tallies().as_flattened().iter();
        let arrived = tallies().map(|tally| tally.arrived).sum();
        let dropped = tallies().map(|tally| tally.dropped).sum();
        let FlowRecorder { transitions, mb_between_zones, .. } = engine.observer.flows;
        Self { at, arrived, dropped, transitions, mb_between_zones, pools }
    }

    /// Adds the requests of `later`, a reading after the end of the traffic, but none of its time.
    pub fn take_requests_from(&mut self, later: &Self) {
        self.arrived = later.arrived;
        self.dropped = later.dropped;
        self.transitions = later.transitions;
        self.mb_between_zones = later.mb_between_zones;
        for (meters, later) in self.pools.iter_mut().zip(&later.pools) {
            meters.answered = later.answered;
            meters.usage.function_calls = later.usage.function_calls;
            meters.usage.function_mb_seconds = later.usage.function_mb_seconds;
            meters.usage.provisioned_mb_seconds = later.usage.provisioned_mb_seconds;
            meters.usage.instance_requests = later.usage.instance_requests;
        }
    }

    pub fn consumption_since(&self, start: &Self) -> Consumption {
        let mut door = Usage::of_front_door((self.at - start.at).as_secs_f64(), (self.arrived - start.arrived) as f64);
        door.transitions = (self.transitions - start.transitions) as f64;
        door.mb_between_zones = self.mb_between_zones - start.mb_between_zones;
        Consumption {
            pools: self.pools.iter().zip(&start.pools).map(|(now, before)| &now.usage - &before.usage).collect(),
            door,
        }
    }

    pub fn instances_mean_since(&self, start: &Self, place: usize) -> f64 {
        (self.pools[place].instance_seconds - start.pools[place].instance_seconds) / (self.at - start.at).as_secs_f64()
    }

    pub fn cpu_mean_since(&self, start: &Self, place: usize, supply: &Supply) -> f64 {
        let now = &self.pools[place];
        let before = &start.pools[place];
        let capacity_seconds = (now.capacity_seconds - before.capacity_seconds).max(LEAST_CAPACITY_SECONDS);
        let mean = (now.cpu_seconds - before.cpu_seconds) / capacity_seconds;
        // A function's work is counted when its call begins, and so may be ahead of its time.
        if matches!(supply, Supply::Functions(_)) { mean.min(1.0) } else { mean }
    }
}

impl Meters {
    fn of_instances(pool: &InstancePool, size: &Instances, answered: u64, at: Time) -> Self {
        let time = pool.fleet().times(at)[0];
        let mut usage = Usage::of_instances(time.billed);
        usage.committed_seconds = f64::from(size.committed) * at.as_secs_f64();
        usage.instance_requests = answered as f64;
        if size.rules.active_rounding.is_some() {
            let min = size.on_request.as_ref().map_or(0, |bounds| bounds.min);
            usage.instance_seconds = pool.active_seconds(at).sum();
            let minimum_active: f64 = pool.active_seconds(at).take(min as usize).sum();
            usage.idle_instance_seconds = (f64::from(min) * at.as_secs_f64() - minimum_active).max(0.0);
        }
        Self {
            usage,
            answered,
            instance_seconds: time.rented,
            cpu_seconds: pool.cpu_seconds(at),
            capacity_seconds: time.up * size.machine.vcpus,
        }
    }
}
