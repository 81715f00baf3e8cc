//! What is simulated: services, the pools that they run on, and the ways between them.

use tidescale_cloud::Queue;

use super::{Flows, FunctionHost, InstancePool, PoolId};

/// A place in [`Model::routes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RouteId(pub u32);

#[derive(Clone, Default)]
pub struct Model {
    pub services: Vec<Service>,
    pub pools: Vec<Pool>,
    pub routes: Vec<Route>,
    /// The bounds that routes share.
    pub queues: Vec<Queue>,
    /// Limits on the calls at once that several functions share.
    pub quotas: Vec<u32>,
    /// With these, every arrival is a request of a flow.
    pub flows: Option<Flows>,
}

#[derive(Clone, Debug)]
pub struct Service {
    pub route: RouteId,
    /// The share of a run time that is spent computing. The rest is a wait, as for a database.
    pub cpu_share: f64,
    pub memory_mb: f64,
}

// Boxing would add a step to every call, and there are few pools.
#[allow(clippy::large_enum_variant)]
#[derive(Clone, Debug)]
pub enum Pool {
    Instances(InstancePool),
    Functions(FunctionHost),
}

/// Where a call may run, and what it does when there is no room.
#[derive(Clone, Debug)]
pub struct Route {
    /// In order of overflow. A waiting call takes the first room in any of them.
    pub pools: Vec<PoolId>,
    /// The place in [`Model::queues`] of the bounds under which a call waits. With none it is dropped at once.
    pub queue: Option<usize>,
    /// Takes a waiting call instead of a drop, and while no instance of `pools` runs.
    pub last_resort: Option<PoolId>,
}

/// Pools that can take each other's waiting calls, with the routes that lead to them.
#[derive(Clone, Debug, Default)]
pub(super) struct Group {
    /// Each with the routes that it serves.
    pub pools: Vec<(PoolId, Vec<RouteId>)>,
    pub routes: Vec<RouteId>,
    pub waiting: u32,
}

impl Route {
    pub fn new(pools: Vec<PoolId>, queue: Option<usize>) -> Self {
        Self { pools, queue, last_resort: None }
    }

    fn all_pools(&self) -> impl Iterator<Item = usize> {
        self.pools.iter().chain(&self.last_resort).map(|pool| pool.0 as usize)
    }
}

impl Model {
    /// The groups, and for each pool the index of its group. Some groups are empty.
    pub(super) fn groups(&self) -> (Vec<Group>, Vec<usize>) {
        let mut group_of: Vec<usize> = (0..self.pools.len()).collect();
        let mut join = |members: Vec<usize>| {
            let joined: Vec<usize> = members.iter().map(|&pool| group_of[pool]).collect();
            if joined.len() > 1 {
                for group in group_of.iter_mut().filter(|group| joined.contains(group)) {
                    *group = joined[0];
                }
            }
        };
        for route in &self.routes {
            join(route.all_pools().collect());
        }
        for quota in 0..self.quotas.len() {
            let is_under = |pool: &Pool| matches!(pool, Pool::Functions(host) if host.quota == Some(quota));
            join((0..self.pools.len()).filter(|&pool| is_under(&self.pools[pool])).collect());
        }

        let mut groups = vec![Group::default(); self.pools.len()];
        let mut routes_of = vec![Vec::new(); self.pools.len()];
        for (id, route) in (0..).map(RouteId).zip(&self.routes) {
            groups[group_of[route.pools[0].0 as usize]].routes.push(id);
            for pool in route.all_pools() {
                routes_of[pool].push(id);
            }
        }
        for (pool, routes) in routes_of.into_iter().enumerate() {
            groups[group_of[pool]].pools.push((PoolId(pool as u32), routes));
        }
        (groups, group_of)
    }
}
