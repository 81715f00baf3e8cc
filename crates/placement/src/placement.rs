//! The decision: a deployment for each component, a resource for each partition, and instance counts.

use crate::{ComponentId, DeploymentId, PartitionId, ResourceId, System};

/// Where everything runs. It may break the system's rules: an [`Evaluator`](crate::Evaluator) tells.
///
/// A resource that hosts nothing has 0 instances and every other at least 1, so placements that
/// mean the same are equal and hash alike. `clone_from` and the changes do not allocate.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Placement {
    deployments: Vec<DeploymentId>,
    hosts: Vec<Option<ResourceId>>,
    instances: Vec<u32>,
}

impl Placement {
    /// A place to start from: each component's first deployment, on its first candidates.
    pub fn first(system: &System) -> Self {
        let mut placement = Self {
            deployments: system.components().iter().map(|component| component.deployments[0]).collect(),
            hosts: vec![None; system.partitions().len()],
            instances: vec![0; system.resources().len()],
        };
        system.components().iter().for_each(|component| placement.deploy(system, component.deployments[0], &[]));
        placement
    }

    /// The deployment that runs `component`.
    #[inline]
    pub fn deployment(&self, component: ComponentId) -> DeploymentId {
        self.deployments[component.index()]
    }

    /// Where `partition` runs; `None` when its deployment is not the chosen one.
    #[inline]
    pub fn host(&self, partition: PartitionId) -> Option<ResourceId> {
        self.hosts[partition.index()]
    }

    /// How many instances of `resource` run: 0 when it is unused, and 1 for a function in use.
    #[inline]
    pub fn instances(&self, resource: ResourceId) -> u32 {
        self.instances[resource.index()]
    }

    /// Each running partition and its resource, in the order of flow.
    #[inline]
    pub fn assignments(&self) -> impl Iterator<Item = (PartitionId, ResourceId)> + '_ {
        self.hosts.iter().enumerate().filter_map(|(index, host)| Some((PartitionId::new(index), (*host)?)))
    }

    /// Each resource in use and its instance count.
    #[inline]
    pub fn used_resources(&self) -> impl Iterator<Item = (ResourceId, u32)> + '_ {
        let counts = self.instances.iter().enumerate();
        counts.filter(|&(_, &count)| count > 0).map(|(index, &count)| (ResourceId::new(index), count))
    }

    /// Sets the count of a resource in use, to at least 1. An unused resource stays at 0.
    #[inline]
    pub fn set_instances(&mut self, resource: ResourceId, count: u32) {
        let instances = &mut self.instances[resource.index()];
        if *instances > 0 {
            *instances = count.max(1);
        }
    }

    /// Moves a running partition; any other stays off. A resource that comes into use gets 1 instance.
    pub fn migrate(&mut self, partition: PartitionId, to: ResourceId) {
        if self.host(partition).is_some() {
            self.put(partition, Some(to));
        }
    }

    /// Runs `deployment` in the place of its component's present one, with its partitions on
    /// `hosts` in order and, where `hosts` runs out, on their first candidates. A resource that
    /// stays in use keeps its count, and one that comes into use gets 1 instance.
    pub fn deploy(&mut self, system: &System, deployment: DeploymentId, hosts: &[ResourceId]) {
        for (position, &partition) in system[deployment].partitions.iter().enumerate() {
            self.put(partition, Some(hosts.get(position).copied().unwrap_or(system[partition].candidates[0].resource)));
        }
        let old = std::mem::replace(&mut self.deployments[system[deployment].component.index()], deployment);
        if old != deployment {
            system[old].partitions.iter().for_each(|&partition| self.put(partition, None));
        }
    }

    /// Gives every resource in use its most instances.
    pub fn scale_to_max(&mut self, system: &System) {
        system.resource_ids().for_each(|resource| self.set_instances(resource, system[resource].max_instances));
    }

    fn put(&mut self, partition: PartitionId, host: Option<ResourceId>) {
        let left = std::mem::replace(&mut self.hosts[partition.index()], host);
        if let Some(host) = host {
            self.instances[host.index()] = self.instances(host).max(1);
        }
        if let Some(resource) = left
            && left != host
            && !self.hosts.contains(&left)
        {
            self.instances[resource.index()] = 0;
        }
    }
}

impl Clone for Placement {
    fn clone(&self) -> Self {
        Self { deployments: self.deployments.clone(), hosts: self.hosts.clone(), instances: self.instances.clone() }
    }

    fn clone_from(&mut self, source: &Self) {
        self.deployments.clone_from(&source.deployments);
        self.hosts.clone_from(&source.hosts);
        self.instances.clone_from(&source.instances);
    }
}
