//! An application and the resources that it may use, checked and fixed.

mod build;
pub(crate) mod draft;
mod graph;
mod parts;

use std::ops::Index;
use std::sync::Arc;

use tidescale_files::InputError;

use parts::Network;
pub use parts::{Candidate, Component, Deployment, Edge, Layer, Partition, Path, Resource, Tier};

use crate::{ComponentId, DeploymentId, LayerId, PartitionId, PathId, ResourceId};

/// An application, its candidate resources and its constraints. Clones share their data.
///
/// Index it with an id to get the part: `system[resource].max_instances`.
#[derive(Clone, Debug)]
pub struct System(Arc<Contents>);

#[derive(Clone, Debug)]
struct Contents {
    components: Vec<Component>,
    entries: Vec<ComponentId>,
    deployments: Vec<Deployment>,
    partitions: Vec<Partition>,
    resources: Vec<Resource>,
    layers: Vec<Layer>,
    paths: Vec<Path>,
    networks: Vec<Network>,
    network_factor: f64,
    rate: Option<f64>,
    rate_range: Option<(f64, f64)>,
    horizon_hours: f64,
    notes: Vec<String>,
}

macro_rules! lists {
    ($($list:ident, $ids:ident: $id:ident => $part:ident;)*) => {$(
        impl System {
            #[doc = concat!("All ", stringify!($list), ", by id.")]
            #[inline]
            pub fn $list(&self) -> &[$part] {
                &self.0.$list
            }

            #[doc = concat!("The ids of all ", stringify!($list), ", rising.")]
            #[inline]
            pub fn $ids(&self) -> impl ExactSizeIterator<Item = $id> + DoubleEndedIterator + Clone + use<> {
                (0..self.0.$list.len()).map($id::new)
            }
        }

        impl Index<$id> for System {
            type Output = $part;
            #[inline]
            fn index(&self, id: $id) -> &$part {
                &self.0.$list[id.index()]
            }
        }
    )*};
}

lists! {
    components, component_ids: ComponentId => Component;
    deployments, deployment_ids: DeploymentId => Deployment;
    partitions, partition_ids: PartitionId => Partition;
    resources, resource_ids: ResourceId => Resource;
    layers, layer_ids: LayerId => Layer;
    paths, path_ids: PathId => Path;
}

impl System {
    /// The first of [`entries`](Self::entries).
    pub fn entry(&self) -> ComponentId {
        ComponentId::new(0)
    }

    /// The components that nothing leads to. Requests arrive at each with the whole rate.
    pub fn entries(&self) -> impl Iterator<Item = ComponentId> + '_ {
        self.0.entries.iter().copied()
    }

    /// The arrival rate that the file designs for.
    pub fn rate(&self) -> Option<f64> {
        self.0.rate
    }

    /// The lowest and highest arrival rate that the file expects.
    pub fn rate_range(&self) -> Option<(f64, f64)> {
        self.0.rate_range
    }

    /// The time that a cost is for: an hour, unless a SPACE4AI-D file sets another `Time`.
    pub fn horizon_hours(&self) -> f64 {
        self.0.horizon_hours
    }

    /// What the reader assumed or passed over, for the user to see.
    pub fn notes(&self) -> &[String] {
        &self.0.notes
    }

    /// The component of this name.
    pub fn component_named(&self, name: &str) -> Option<ComponentId> {
        self.component_ids().find(|&id| self[id].name == name)
    }

    /// The resource of this name.
    pub fn resource_named(&self, name: &str) -> Option<ResourceId> {
        self.resource_ids().find(|&id| self[id].name == name)
    }

    /// The time to send `megabytes` between two resources: 0 within one resource or in a system
    /// without networks, and infinite where no network joins them.
    #[inline]
    pub fn network_seconds(&self, from: ResourceId, to: ResourceId, megabytes: f64) -> f64 {
        if from == to || self.0.networks.is_empty() {
            return 0.0;
        }
        let (from, to) = (self[from].layer, self[to].layer);
        let shared = self.0.networks.iter().filter(|network| network.joins[from.index()] && network.joins[to.index()]);
        shared
            .map(|network| network.delay_seconds + self.0.network_factor * megabytes / network.bandwidth)
            .fold(f64::INFINITY, f64::min)
    }

    pub(crate) fn has_network_of_all_layers(&self) -> bool {
        let joins_all = |network: &Network| !network.joins[..self.0.layers.len()].contains(&false);
        self.0.networks.is_empty() || self.0.networks.iter().any(joins_all)
    }

    /// What a size over a bandwidth is multiplied by: 8 where bandwidths are in megabits, else 1.
    pub fn network_factor(&self) -> f64 {
        self.0.network_factor
    }

    /// The same system with another [`network_factor`](Self::network_factor).
    #[must_use]
    pub fn with_network_factor(mut self, factor: f64) -> Self {
        Arc::make_mut(&mut self.0).network_factor = factor;
        self
    }

    /// About how many steps the cold-start chains of all its functions take at `rate`: one for each
    /// request that would run at once.
    #[doc(hidden)]
    pub fn cold_start_steps(&self, rate: f64) -> f64 {
        // Where `warm_pool` cuts its chain.
        const LONGEST_CHAIN: f64 = 1e5;
        let mut steps = 0.0;
        for partition in self.partitions() {
            let rate = rate * self[partition.component].visits;
            for candidate in partition.candidates.iter().filter(|candidate| self[candidate.resource].is_function()) {
                steps += (rate * candidate.demand_seconds).min(LONGEST_CHAIN);
            }
        }
        steps
    }

    /// Refuses a rate at which [`Self::cold_start_steps`] reach `most`.
    #[doc(hidden)]
    pub fn check_cold_start_steps(&self, rate: f64, most: f64) -> Result<(), InputError> {
        if self.cold_start_steps(rate) < most {
            return Ok(());
        }
        let cause = format!(
            "at {rate} requests a second, the system's functions would together run more than the limit of {most} requests at once"
        );
        Err(InputError::new(cause, "give a lower rate, or leave out the functions that cannot matter"))
    }

    /// The same system, and the same ids, with each demand multiplied by `factor(partition, resource)`.
    #[must_use]
    pub fn with_scaled_demands(mut self, factor: impl Fn(PartitionId, ResourceId) -> f64) -> Self {
        for (id, partition) in self.partition_ids().zip(&mut Arc::make_mut(&mut self.0).partitions) {
            for candidate in &mut partition.candidates {
                candidate.demand_seconds *= factor(id, candidate.resource);
            }
        }
        self
    }
}
