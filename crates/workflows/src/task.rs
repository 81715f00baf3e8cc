//! A task that is ready to run, and the places that it could go to.

use serde::Serialize;
use tidescale_cloud::{Start, VmId, VmState};
use tidescale_engine::simulation::{
    FunctionHost, InstancePool, Links, Location, Pool, PoolId, Preference, ReadyCall, RouteId,
};
use tidescale_engine::{Layout, Run, Supply};
use tidescale_kernel::Span;

use crate::Scenario;
use crate::survey::Role;

/// A function, and three VMs that are picked anew for each task.
pub(crate) const PLACES: [&str; 4] = ["function", "VM with most input", "least busy VM", "fullest VM with a free vCPU"];
/// No container is known to hold a task's input.
const ANY_CONTAINER: u64 = u64::MAX;

/// Times are in seconds, and prices in the objective's unit.
#[derive(Clone, Debug, Default)]
pub(crate) struct Task {
    /// Tells its request from the others in flight.
    pub request: usize,
    pub role: Role,
    pub is_synchronous: bool,
    pub cpu_time: f64,
    /// What its CPU time costs on a function.
    pub cpu_price: f64,
    /// How much later it is ready than with no queue, cold start or transfer before it.
    pub lateness: f64,
    pub fleet: Fleet,
    /// In the order of [`PLACES`]. A VM is listed once.
    pub places: [Option<Place>; PLACES.len()],
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(crate) struct Fleet {
    pub ready_vcpus: f64,
    pub booting_vcpus: f64,
    pub busy_vcpus: f64,
    /// The vCPUs that all recent tasks would have kept busy.
    pub recent_load_vcpus: f64,
}

/// What running the task in one place is expected to bring.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Place {
    #[serde(skip)]
    pub route: RouteId,
    pub vm: Option<u32>,
    /// That of a warm call; nothing on a VM.
    pub price: f64,
    pub cold_start_price: f64,
    pub cold_start_s: f64,
    /// From a share of a vCPU: a small function's, or a crowded VM's.
    pub slowdown_s: f64,
    /// Its input, and its answer to a caller.
    pub transfer_s: f64,
    /// What its data would take to later tasks that run elsewhere.
    pub onward_s: f64,
    /// The tasks that compute on the VM, over its vCPUs.
    pub vm_load: f64,
    /// The share of its input that is there already.
    pub input_share: f64,
}

/// Looks at the call for which a run has stopped.
pub(crate) struct Inspector<'a> {
    pub scenario: &'a Scenario,
    pub layout: &'a Layout,
    pub run: &'a Run,
    pub call: ReadyCall,
    /// Where equal parts of its input are.
    pub inputs: &'a [Location],
}

impl Fleet {
    /// With no vCPU, all are busy.
    pub fn busy_share(&self) -> f64 {
        if self.ready_vcpus > 0.0 { self.busy_vcpus / self.ready_vcpus } else { 1.0 }
    }

    /// The recent load over the vCPUs. Past twice as much, more makes no difference to a task.
    pub fn pressure(&self) -> f64 {
        (self.recent_load_vcpus / self.ready_vcpus).min(2.0)
    }
}

impl Place {
    pub fn preference(&self) -> Option<Preference> {
        self.vm.map(|vm| Preference::Instance(VmId(vm)))
    }

    /// How much longer than its run time the task takes, if it starts warm.
    pub fn warm_extra_s(&self) -> f64 {
        self.slowdown_s + self.transfer_s
    }
}

impl Inspector<'_> {
    /// It has no place only if its service has no function and no VM has room.
    pub fn task(&self) -> Task {
        let application = &self.scenario.application;
        let demand = &application.demands[self.call.service.0 as usize];
        let role = *application.survey.role(self.call.flow, self.call.stage);
        let cpu_time = role.run_time * demand.cpu_share();
        let mut task = Task {
            request: self.call.request as usize,
            role,
            is_synchronous: self.call.is_synchronous,
            cpu_time,
            cpu_price: self.scenario.in_warm_requests(cpu_time * application.survey.vcpu_second_usd),
            lateness: (self.run.engine.now() - self.call.due).as_secs_f64(),
            ..Task::default()
        };
        let engine = &self.run.engine;
        for route in (0..).map_while(|place| self.run.route_to(self.call.service, place)) {
            let id = engine.first_pool_of(route);
            match &engine.pools()[id.0 as usize] {
                Pool::Instances(pool) => self.add_vms(&mut task, pool, id, route),
                Pool::Functions(host) => task.places[0] = self.function(&task, host, id, route),
            }
        }
        task
    }

    /// A function without room is offered only if nothing else is, and then refuses the task.
    fn function(&self, task: &Task, host: &FunctionHost, id: PoolId, route: RouteId) -> Option<Place> {
        let Supply::Functions(functions) = self.supply(id) else { return None };
        let start = host.containers.preferred_node().and_then(|node| host.containers.start_on(node));
        if start.is_none() && task.places.iter().any(Option::is_some) {
            return None;
        }
        let mut place = self.place(task, Location { pool: id, instance: ANY_CONTAINER }, route);
        place.slowdown_s = task.role.run_time * (host.slowdown - 1.0);
        let stay = Span::from_secs_f64(task.role.run_time + task.role.held + place.warm_extra_s());
        let price_of = |time| self.scenario.in_warm_requests(functions.prices.warm_call(functions.memory_mb, time).0);
        place.price = price_of(stay);
        if !matches!(start, Some(Start::Warm | Start::Provisioned)) {
            place.cold_start_s = functions.cold_start.as_secs_f64();
            place.cold_start_price = price_of(functions.prices.billed_time(stay, functions.cold_start)) - place.price;
        }
        Some(place)
    }

    fn add_vms(&self, task: &mut Task, pool: &InstancePool, id: PoolId, route: RouteId) {
        let Supply::Instances(instances) = self.supply(id) else { return };
        let vcpus = instances.machine.vcpus;
        let mut least: Option<(VmId, f64)> = None;
        let mut fullest: Option<(VmId, f64)> = None;
        for (vm, state) in pool.fleet().rented().filter(|(_, vm)| vm.state() == VmState::Running) {
            let computing = pool.computing(vm);
            task.fleet.ready_vcpus += vcpus;
            task.fleet.busy_vcpus += computing.min(vcpus);
            if state.has_room() && least.is_none_or(|(_, fewest)| computing < fewest) {
                least = Some((vm, computing));
            }
            if state.has_room() && computing + 1.0 <= vcpus && fullest.is_none_or(|(_, most)| computing > most) {
                fullest = Some((vm, computing));
            }
        }
        task.fleet.booting_vcpus = vcpus * f64::from(pool.fleet().booting());

        let candidates = [self.vm_with_most_input(pool, id), least.map(|(vm, _)| vm), fullest.map(|(vm, _)| vm)];
        for (rank, &candidate) in candidates.iter().enumerate() {
            let Some(vm) = candidate.filter(|_| !candidates[..rank].contains(&candidate)) else { continue };
            let computing = pool.computing(vm);
            task.places[1 + rank] = Some(Place {
                vm: Some(vm.0),
                slowdown_s: task.cpu_time * ((computing + 1.0) / vcpus - 1.0).max(0.0),
                vm_load: computing / vcpus,
                ..self.place(task, Location { pool: id, instance: vm.0.into() }, route)
            });
        }
    }

    /// On a tie, the less busy.
    fn vm_with_most_input(&self, pool: &InstancePool, id: PoolId) -> Option<VmId> {
        let holders = self.inputs.iter().filter(|source| source.pool == id).filter_map(|source| {
            let vm = VmId(source.instance as u32);
            let state = &pool.fleet().vms()[vm.0 as usize];
            let is_open = state.state() == VmState::Running && state.has_room();
            is_open.then(|| (self.parts_at(*source), -(pool.computing(vm) as i64), vm))
        });
        holders.max_by_key(|&(parts, idleness, _)| (parts, idleness)).map(|(.., vm)| vm)
    }

    /// A place with its data's times, and nothing else.
    fn place(&self, task: &Task, location: Location, route: RouteId) -> Place {
        let links = self.run.engine.flows().and_then(|flows| flows.links.as_ref());
        let transfer_s = |links: &Links| {
            let (input, _) = links.transfer(self.inputs.iter().copied(), location, task.role.input_mb);
            let caller = self.inputs.first().filter(|_| task.is_synchronous);
            let answer = caller.map(|&caller| links.transfer([location].into_iter(), caller, task.role.output_mb).0);
            (input + answer.unwrap_or_default()).as_secs_f64()
        };
        let onward_s = |links: &Links| task.role.onward_mb / links.pools[location.pool.0 as usize].mb_per_second;
        Place {
            route,
            vm: None,
            price: 0.0,
            cold_start_price: 0.0,
            cold_start_s: 0.0,
            slowdown_s: 0.0,
            transfer_s: links.map_or(0.0, transfer_s),
            onward_s: links.map_or(0.0, onward_s),
            vm_load: 0.0,
            input_share: self.parts_at(location) as f64 / self.inputs.len().max(1) as f64,
        }
    }

    fn parts_at(&self, location: Location) -> usize {
        self.inputs.iter().filter(|&&source| source == location).count()
    }

    fn supply(&self, id: PoolId) -> &Supply {
        &self.layout.pools[self.run.engine.observer.places[id.0 as usize]].1
    }
}
