//! A system as a model of the engine, and the changes that a new placement makes to it.
//!
//! Each component is a stage and each deployment one of its variants. Each machine is a pool, and so
//! is each partition on each function. A partition on one of its candidate hosts is a service.

use std::sync::Arc;

use tidescale_cloud::{Fleet, FleetRules, FunctionPool, Queue, ScaleIn, Sharing, VmId};
use tidescale_engine::simulation::{
    Deployments, Dispatch, Entry, FlowId, Flows, FunctionHost, InstancePool, InstanceRules, Merged, Model, Partition,
    Partitions, Pool, PoolId, Recipient, Requests, Route, RouteId, RunTimes, Service, ServiceId, Stage, StageId, Work,
};
use tidescale_kernel::{Seed, Span, Time};
use tidescale_models::{ServiceTime, VmBilling};
use tidescale_placement::{Candidate, PartitionId, Placement, ResourceId, System};
use tidescale_workload::Workload;

use super::{Conditions, Discipline};

/// A request waits for a machine's first instance for as long as that takes.
const UNBOUNDED: Queue = Queue::new(u32::MAX, Span::MAX);

/// Where the parts of a system are in its model.
pub(super) struct Deployed {
    system: System,
    pub demand_factor: f64,
    /// By partition: its first candidate's service. Those of the others follow.
    first_services: Vec<u32>,
    /// By service.
    pub candidates: Vec<Candidate>,
    /// By resource; none for a function.
    pub machine_pools: Vec<Option<PoolId>>,
    /// By pool.
    pub resources: Vec<ResourceId>,
}

impl Deployed {
    /// The model of `system`, running `start`.
    pub fn new(system: &System, start: &Placement, conditions: &Conditions, seed: Seed) -> (Self, Model) {
        let mut deployed = Self {
            system: system.clone(),
            demand_factor: conditions.demand_factor,
            first_services: Vec::new(),
            candidates: Vec::new(),
            machine_pools: vec![None; system.resources().len()],
            resources: Vec::new(),
        };
        let mut model = Model { queues: vec![UNBOUNDED], ..Model::default() };
        let mut resources = Vec::new();
        let mut add_pool = |model: &mut Model, resource: ResourceId, pool: Pool, queue: Option<usize>| {
            let id = PoolId(model.pools.len() as u32);
            resources.push(resource);
            model.pools.push(pool);
            model.routes.push(Route::new(vec![id], queue));
            id
        };
        for resource in system.resource_ids().filter(|&resource| !system[resource].is_function()) {
            let pool = machine(start.instances(resource), conditions);
            deployed.machine_pools[resource.index()] = Some(add_pool(&mut model, resource, pool, Some(0)));
        }
        for partition in system.partitions() {
            deployed.first_services.push(model.services.len() as u32);
            for &candidate in &partition.candidates {
                let pool = deployed.machine_pools[candidate.resource.index()].unwrap_or_else(|| {
                    add_pool(&mut model, candidate.resource, function(system, candidate, conditions), None)
                });
                model.services.push(Service { route: RouteId(pool.0), cpu_share: 1.0, memory_mb: 0.0 });
                deployed.candidates.push(candidate);
            }
        }

        let entries =
            system.entries().map(|entry| Entry { stages: vec![StageId(entry.index() as u32)], ..Entry::default() });
        let mut flows = Flows::new(stages(system), entries.collect(), seed.stream("requests"), None);
        deployed.resources.clone_from(&resources);
        let system = system.clone();
        let network = move |from: PoolId, to: PoolId, megabytes| {
            system.network_seconds(resources[from.0 as usize], resources[to.0 as usize], megabytes)
        };
        let second = Span::from_secs(1);
        let scatter = match conditions.lognormal {
            Some(variation) => ServiceTime::log_normal(second, variation),
            None => ServiceTime::exponential(second),
        };
        let mut partitions = Partitions { components: deployed.components(), network: Arc::new(network), scatter };
        deployed.assign(start, &mut partitions);
        flows.partitions = Some(partitions);
        model.flows = Some(flows);
        (deployed, model)
    }

    /// Each entry gets `workload`, drawn on its own. The flow draws the run times.
    pub fn requests(&self, workload: &Workload, seed: Seed) -> Merged {
        let of_entry = |entry: u32| {
            let seed = if entry == 0 { seed } else { seed.child("entry", entry.into()) };
            Requests::new(workload, vec![Recipient::flow(FlowId(entry), 1.0, Span::ZERO)], false, seed)
        };
        Merged::new((0..self.system.entries().count() as u32).map(of_entry).collect())
    }

    /// Sends new requests where `placement` says. A partition that it leaves out stays where it ran last.
    pub fn assign(&self, placement: &Placement, partitions: &mut Partitions) {
        for (component, stage) in self.system.component_ids().zip(&mut partitions.components) {
            let deployment = placement.deployment(component);
            stage.current = self.system[component].deployments.iter().position(|&id| id == deployment).unwrap_or(0);
            for (&partition, step) in self.system[deployment].partitions.iter().zip(&mut stage.variants[stage.current])
            {
                let candidates = &self.system[partition].candidates;
                if let Some(place) = candidates.iter().position(|it| Some(it.resource) == placement.host(partition)) {
                    (step.service, step.mean_seconds) = self.service(partition, place);
                }
            }
        }
    }

    /// The service of a partition's candidate at `place`, and its real mean time.
    fn service(&self, partition: PartitionId, place: usize) -> (ServiceId, f64) {
        let service = self.first_services[partition.index()] + place as u32;
        (ServiceId(service), self.candidates[service as usize].demand_seconds * self.demand_factor)
    }

    fn components(&self) -> Vec<Deployments> {
        let system = &self.system;
        let partition = |&id: &PartitionId| {
            let (service, mean_seconds) = self.service(id, 0);
            let exit_probability = system[id].exit_probability;
            Partition { service, mean_seconds, exit_probability, output_mb: system[id].output_mb.clone() }
        };
        let components = system.components().iter().map(|component| {
            let variants =
                component.deployments.iter().map(|&id| system[id].partitions.iter().map(partition).collect());
            Deployments { variants: variants.collect(), current: 0 }
        });
        components.collect()
    }
}

/// The graph of the components. Their partitions say what each call is.
fn stages(system: &System) -> Arc<[Stage]> {
    let run_times = RunTimes::Drawn(ServiceTime::deterministic(Span::ZERO));
    let work = Work { service: ServiceId(0), run_times, recorded_factor: None, input_mb: 0.0, output_mb: 0.0 };
    let stages = system.components().iter().map(|component| Stage {
        work: Some(work.clone()),
        next: component.successors.iter().map(|to| (StageId(to.to.index() as u32), to.probability)).collect(),
        ..Stage::empty()
    });
    stages.collect()
}

/// Brings a machine from `before` instances to `count`. One that goes out of use keeps its first
/// instance, for the requests that are still on their way to it.
pub(super) fn resize(fleet: &mut Fleet, before: u32, count: u32, now: Time) {
    for id in count.max(1)..before {
        fleet.retire(VmId(id), now);
    }
    if before == 0 && count > 0 {
        fleet.retire(VmId(0), now);
    }
    fleet.make_room(count);
    for id in before..count {
        fleet.start(VmId(id), now);
    }
}

/// Single-server queues that share the requests at random, as the analytic model's even split assumes.
fn machine(initial: u32, conditions: &Conditions) -> Pool {
    let rules = FleetRules {
        boot_time: conditions.startup,
        idle_limit: Span::MAX,
        scale_in: ScaleIn::ByOrder,
        billing: VmBilling::default(),
        drain_time: None,
        starts_warm: true,
    };
    let sharing = match conditions.discipline {
        Discipline::Fcfs => Sharing::Fcfs,
        Discipline::ProcessorSharing => Sharing::Shared,
    };
    let fleet = Fleet::uniform(rules, conditions.queue_limit, initial, initial);
    Pool::Instances(InstancePool::new(fleet, InstanceRules::new(Dispatch::Random, sharing, vec![1.0])))
}

fn function(system: &System, candidate: Candidate, conditions: &Conditions) -> Pool {
    let cold_start = Span::from_secs_f64(candidate.cold_start_seconds);
    let idle_limit = Span::from_secs_f64(system[candidate.resource].idle_limit_seconds);
    Pool::Functions(FunctionHost::new(FunctionPool::unpriced(cold_start, idle_limit, conditions.queue_limit)))
}
