//! The pools that a scheduler gives the services.

use tidescale_cloud::Cloud;
use tidescale_engine::{Demand, Plan, Pool, Replay};
use tidescale_files::InputError;

use crate::fleets::Vm;
use crate::scenario::Application;
use crate::{Scenario, Tuning};

/// The name of the fleet that services share.
const FLEET: &str = "fleet";
/// A raised quota, so that functions fail no request that VMs would serve.
const CALLS_A_FUNCTION: u32 = 100_000;
/// For a cloud that sells functions of any size and gives each a whole vCPU.
const USUAL_MEMORY_MB: f64 = 128.0;

/// Where the services may run.
#[derive(Clone, Copy)]
pub(crate) enum Deployment<'a> {
    /// By service, whether it runs on the shared fleet or else on functions.
    Split(&'a [bool]),
    /// Each service has its own fleet, and overflows to functions.
    OwnFleets,
    /// Any task may run on the shared fleet or on a function.
    Hybrid,
}

impl Deployment<'_> {
    pub fn replay(self, scenario: &Scenario, tuning: &Tuning) -> Result<Replay, InputError> {
        let Application { plan, cloud, demands, .. } = &*scenario.application;
        let vm = Vm::of(scenario)?;
        let sharing: Vec<usize> = (0..demands.len()).filter(|&service| self.shares_the_fleet(service)).collect();
        let mut plan = plan.clone();
        for (service, demand) in demands.iter().enumerate() {
            if sharing.contains(&service) {
                plan.services[service].pools.push(FLEET.to_owned());
            } else if let Self::OwnFleets = self {
                let name = format!("{}-vms", demand.name);
                plan.services[service].pools.push(name.clone());
                plan.pools.insert(name, vm.own_fleet(demand, &tuning.break_even));
            }
            if !matches!(self, Self::Split(on_vms) if on_vms[service]) {
                add_function(&mut plan, service, function_mb(demand, tuning.function_size, cloud), cloud);
            }
        }
        if !sharing.is_empty() {
            plan.pools.insert(FLEET.to_owned(), vm.shared_fleet(&sharing, &tuning.hpa));
        }
        Replay::with_traffic(&plan, cloud, &scenario.traffic)
    }

    fn shares_the_fleet(self, service: usize) -> bool {
        match self {
            Self::Split(on_vms) => on_vms[service],
            Self::OwnFleets => false,
            Self::Hybrid => true,
        }
    }
}

/// The smallest function with a whole vCPU.
pub(crate) fn whole_vcpu_mb(cloud: &Cloud) -> f64 {
    cloud.platform.functions.mb_per_vcpu.or(cloud.functions.least_memory_mb).unwrap_or(USUAL_MEMORY_MB)
}

/// Adds a function of `memory_mb` to the pools of the service at this place.
pub(crate) fn add_function(plan: &mut Plan, service: usize, memory_mb: f64, cloud: &Cloud) {
    let Some((name, service)) = plan.services.get_index_mut(service) else { return };
    let name = format!("{name}-function");
    let mut pool = Pool::default();
    pool.kind = Some("functions".to_owned());
    pool.vcpus = Some(cloud.function_vcpus(memory_mb));
    pool.concurrency_limit = Some(CALLS_A_FUNCTION);
    // The break-even scaler prices a function by its service's memory.
    service.memory_mb = Some(memory_mb);
    service.pools.push(name.clone());
    plan.pools.insert(name, pool);
}

/// More memory shortens the CPU part and makes the wait dearer. The best size goes by the root of their ratio.
fn function_mb(demand: &Demand, function_size: f64, cloud: &Cloud) -> f64 {
    let computing = cpu_seconds(demand);
    let waiting = (demand.mean_stay.as_secs_f64() - computing).max(f64::MIN_POSITIVE);
    let vcpus = (function_size * computing / waiting).sqrt().min(1.0);
    let least = cloud.functions.least_memory_mb.unwrap_or(USUAL_MEMORY_MB).max(demand.memory_mb.unwrap_or(0.0));
    (vcpus * whole_vcpu_mb(cloud)).ceil().max(least)
}

pub(crate) fn cpu_seconds(demand: &Demand) -> f64 {
    demand.mean_run_time.as_secs_f64() * demand.cpu_share()
}
