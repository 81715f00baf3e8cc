//! A plan with everything filled in, and the engine's model of it.

use tidescale_cloud::{Cloud, Door, Fleet, Prices, Queue};
use tidescale_files::InputError;
use tidescale_kernel::Seed;
use tidescale_workload::Workload;

use super::TraceFacts;
use super::demand::Demand;
use super::entrance::Entrance;
use super::flow_layout::FlowLayout;
use super::function_pool::Functions;
use super::instance_pool::Instances;
use super::run::Mode;
use super::scaling::Scaling;
use crate::simulation::{self, InstancePool, Model, PoolId, Recipient, Requests, Route, RouteId, ServiceId};
use crate::{Dispatch, Plan, Pool};

#[doc(hidden)]
#[derive(Clone)]
pub struct Layout {
    pub demands: Vec<Demand>,
    pub pools: Vec<(String, Supply)>,
    pub door: Door,
    pub door_prices: Prices,
    pub flows: Option<FlowLayout>,
}

#[doc(hidden)]
#[derive(Clone)]
pub enum Supply {
    Instances(Box<Instances>),
    Functions(Box<Functions>),
}

/// What one run starts with.
#[derive(Default)]
pub(super) struct Start {
    pub model: Model,
    pub scaling: Scaling,
    /// For each pool of the model, its place in the plan.
    pub places: Vec<usize>,
    /// By service, for each of its pools, the route that leads there alone.
    pub direct_routes: Vec<Vec<RouteId>>,
}

impl Supply {
    pub fn prices(&self) -> &Prices {
        match self {
            Self::Instances(instances) => &instances.machine.prices,
            Self::Functions(functions) => &functions.prices,
        }
    }
}

impl Layout {
    /// `plan` and `cloud` are valid. What was assumed is added to `notes`.
    pub fn new(plan: &Plan, cloud: &Cloud, trace: &TraceFacts, notes: &mut Vec<String>) -> Result<Self, InputError> {
        let mut shares = vec![0.0; plan.flows.len()];
        for (flow, share) in plan.flow_shares() {
            shares[flow.0 as usize] = share;
        }
        Self::with_flow_shares(plan, shares, cloud, trace, notes)
    }

    /// As [`Layout::new`], where each flow gets its share of all requests.
    pub fn with_flow_shares(
        plan: &Plan,
        shares: Vec<f64>,
        cloud: &Cloud,
        trace: &TraceFacts,
        notes: &mut Vec<String>,
    ) -> Result<Self, InputError> {
        let (flows, demands) = if plan.flows.is_empty() {
            (None, Demand::all(plan, cloud, trace, notes)?)
        } else {
            let (flows, demands) = FlowLayout::new(plan, shares, cloud, trace, notes)?;
            (Some(flows), demands)
        };
        let Entrance { door, prices, patience } = Entrance::of(plan, cloud, &demands, trace.mean_rate, notes)?;
        let mut pools = Vec::new();
        for (place, (name, pool)) in plan.pools.iter().enumerate() {
            let entry = (place, name.as_str(), pool);
            let supply = if pool.is_functions() {
                Supply::Functions(Box::new(Functions::new(entry, cloud, &demands, patience, notes)?))
            } else {
                Supply::Instances(Box::new(Instances::new(entry, cloud, &demands, patience, notes)?))
            };
            if !demands.iter().any(|demand| demand.pools.contains(&place)) {
                notes.push(format!("No service lists the pool {name}."));
            }
            pools.push((name.clone(), supply));
        }
        let has_instances = |demand: &Demand| demand.pools.iter().any(|&place| !plan.pools[place].is_functions());
        let unstated = demands.iter().filter(|demand| demand.stated_cpu_share.is_none() && has_instances(demand));
        match unstated.map(|demand| demand.name.as_str()).collect::<Vec<_>>()[..] {
            [] => {}
            [only] => {
                notes.push(format!("{only} has no `cpu_time`, so on an instance it computes for all of its run time."))
            }
            ref several => notes.push(format!(
                "These have no `cpu_time`, so on an instance they compute for all of their run time: {}.",
                several.join(", ")
            )),
        }
        Ok(Self { demands, pools, door, door_prices: prices, flows })
    }

    /// The model, with each pool as its scaler would hold it at `opening_rate`.
    pub(super) fn start(&self, opening_rate: f64, mode: Mode, seed: Seed) -> Start {
        let mut start = Start::default();
        // By place in the plan and by service, the pool of the model and the queue in front of it.
        let mut ways = vec![vec![(PoolId(0), None); self.demands.len()]; self.pools.len()];
        for (place, (_, supply)) in self.pools.iter().enumerate() {
            match supply {
                Supply::Instances(instances) => {
                    let queue = start.add_queue(Some(instances.rules.queue));
                    ways[place].fill((start.add_instances(place, instances, opening_rate), queue));
                }
                Supply::Functions(functions) => {
                    let queue = start.add_queue(functions.queue);
                    let quota = functions.shared_limit.map(|_| start.model.quotas.len());
                    start.model.quotas.extend(functions.shared_limit);
                    for (service, host) in &functions.hosts {
                        let host = simulation::FunctionHost { quota, ..host.clone() };
                        ways[place][*service] = (start.add_pool(place, simulation::Pool::Functions(host)), queue);
                    }
                }
            }
        }
        for (service, demand) in self.demands.iter().enumerate() {
            let pools = demand.pools.iter().map(|&place| ways[place][service].0).collect();
            let queue_of_last = demand.pools.last().and_then(|&place| ways[place][service].1);
            start.model.routes.push(Route::new(pools, queue_of_last));
            start.model.services.push(simulation::Service {
                route: RouteId(service as u32),
                cpu_share: demand.cpu_share(),
                memory_mb: demand.memory_mb.unwrap_or(0.0),
            });
        }
        for (service, demand) in self.demands.iter().enumerate().filter(|_| mode == Mode::Steered) {
            let routes = demand.pools.iter().map(|&place| {
                let (pool, queue) = ways[place][service];
                start.model.routes.push(Route::new(vec![pool], queue));
                RouteId(start.model.routes.len() as u32 - 1)
            });
            start.direct_routes.push(routes.collect());
        }
        start.model.flows = self.flows.as_ref().map(|flows| flows.start(&start.places, self.draws_lots(), seed));
        start
    }

    pub(super) fn requests(&self, workload: &Workload, seed: Seed) -> Requests {
        let mut shares_so_far = 0.0;
        let recipients = (0..).map(ServiceId).zip(&self.demands).map(|(service, demand)| {
            shares_so_far += demand.share;
            let run_times = demand.run_times.clone();
            let Demand { takes_recorded, recorded_factor, .. } = *demand;
            Recipient { service, shares_so_far, run_times, takes_recorded, recorded_factor }
        });
        Requests::new(workload, recipients.collect(), self.draws_lots(), seed)
    }

    fn draws_lots(&self) -> bool {
        let is_random =
            |supply: &Supply| matches!(supply, Supply::Instances(it) if it.rules.dispatch == Dispatch::Random);
        self.pools.iter().any(|(_, supply)| is_random(supply))
    }
}

impl Start {
    fn add_queue(&mut self, queue: Option<Queue>) -> Option<usize> {
        self.model.queues.push(queue?);
        Some(self.model.queues.len() - 1)
    }

    fn add_pool(&mut self, place: usize, pool: simulation::Pool) -> PoolId {
        self.model.pools.push(pool);
        self.places.push(place);
        PoolId(self.places.len() as u32 - 1)
    }

    fn add_instances(&mut self, place: usize, instances: &Instances, opening_rate: f64) -> PoolId {
        if let Some(new_scaler) = &instances.scaler {
            self.scaling.add(PoolId(self.places.len() as u32), new_scaler(), instances);
        }
        let initial = instances.initial_at(opening_rate).min(tidescale_control::MOST_INSTANCES);
        let room = instances.on_request.as_ref().map_or(initial, |bounds| bounds.max);
        let fleet = Fleet::uniform(instances.fleet_rules, instances.concurrency, room, initial);
        let fleet = if instances.on_request.is_some() { fleet.taking_back() } else { fleet };
        self.add_pool(place, simulation::Pool::Instances(InstancePool::new(fleet, instances.rules.clone())))
    }
}

/// The pool's bounds on waiting, or else the usual ones.
pub(super) fn queue_of(pool: &Pool, usual: Queue) -> Queue {
    let own = pool.queue.clone().unwrap_or_default();
    Queue::new(own.capacity.unwrap_or(usual.capacity), own.longest_wait.unwrap_or(usual.longest_wait))
}
