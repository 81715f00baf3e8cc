//! The rules that a placement must keep whatever the arrival rate.

use crate::{LayerId, PartitionId, Placement, ResourceId, System, Tier};

/// A broken rule that no arrival rate would mend.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Fault {
    /// The partition is on a resource that is not among its candidates.
    Incompatible(PartitionId, ResourceId),
    /// The resource has more instances than it may.
    TooManyInstances(ResourceId, u32),
    /// The edge or cloud layer has more than one resource in use.
    SharedLayer(LayerId),
    /// The partitions on the resource need this many megabytes, which is more than it has.
    OutOfMemory(ResourceId, f64),
    /// The first partition runs off the edge, and sends to the second on the edge.
    ReturnToEdge(PartitionId, PartitionId),
    /// No network joins the resources of the first partition and of the second, which it sends to.
    NoNetwork(PartitionId, PartitionId),
}

impl Fault {
    /// The fault in a sentence, with the system's names.
    pub fn describe(&self, system: &System) -> String {
        let part = |id: PartitionId| format!("`{}` of `{}`", system[id].name, system[system[id].component].name);
        match *self {
            Self::Incompatible(partition, on) => format!("{} cannot run on `{}`", part(partition), system[on].name),
            Self::TooManyInstances(id, count) => {
                format!("`{}` has {count} instances, and may have {}", system[id].name, system[id].max_instances)
            }
            Self::SharedLayer(layer) => format!("layer `{}` has more than one resource in use", system[layer].name),
            Self::OutOfMemory(id, needed) => {
                format!("`{}` has {} MB, and its partitions need {needed} MB", system[id].name, system[id].memory_mb)
            }
            Self::ReturnToEdge(from, to) => format!("{} is on the edge, after {} has left it", part(to), part(from)),
            Self::NoNetwork(from, to) => format!("no network leads from {} to {}", part(from), part(to)),
        }
    }
}

/// Room for every fault that one placement can have.
pub(crate) fn most_faults(system: &System) -> usize {
    let edges: usize = system.components().iter().map(|component| component.successors.len()).sum();
    3 * system.partitions().len() + 2 * edges + 2 * system.resources().len() + system.layers().len()
}

/// Fills `faults`, and `memory_mb` with what each resource's partitions need.
pub(crate) fn check(system: &System, placement: &Placement, memory_mb: &mut [f64], faults: &mut Vec<Fault>) {
    faults.clear();
    memory_mb.fill(0.0);
    for (partition, host) in placement.assignments() {
        match system[partition].on(host) {
            Some(candidate) => memory_mb[host.index()] += candidate.memory_mb,
            None => faults.push(Fault::Incompatible(partition, host)),
        }
    }
    for (id, count) in placement.used_resources() {
        if count > system[id].max_instances {
            faults.push(Fault::TooManyInstances(id, count));
        }
        if memory_mb[id.index()] > system[id].memory_mb {
            faults.push(Fault::OutOfMemory(id, memory_mb[id.index()]));
        }
    }
    for layer in system.layer_ids().filter(|&layer| system[layer].tier != Tier::Faas) {
        if system[layer].resources.iter().filter(|&&resource| placement.instances(resource) > 0).count() > 1 {
            faults.push(Fault::SharedLayer(layer));
        }
    }
    hops(system, placement).for_each(|(from, to)| check_hop(system, placement, from, to, faults));
}

/// Whether [`check`] would find a [`Fault::ReturnToEdge`], the commonest fault of a random placement.
pub(crate) fn returns_to_edge(system: &System, placement: &Placement) -> bool {
    hops(system, placement).any(|(from, to)| {
        placement
            .host(from)
            .zip(placement.host(to))
            .is_some_and(|(sender, receiver)| is_return(system, sender, receiver))
    })
}

fn hops<'a>(system: &'a System, placement: &'a Placement) -> impl Iterator<Item = (PartitionId, PartitionId)> + 'a {
    system.component_ids().flat_map(move |component| {
        let deployment = &system[placement.deployment(component)];
        let onward = system[component].successors.iter();
        let onward = onward.map(move |edge| (deployment.last(), system[placement.deployment(edge.to)].first()));
        deployment.partitions.windows(2).map(|hop| (hop[0], hop[1])).chain(onward)
    })
}

fn is_return(system: &System, sender: ResourceId, receiver: ResourceId) -> bool {
    system[sender].tier != Tier::Edge && system[receiver].tier == Tier::Edge
}

fn check_hop(system: &System, placement: &Placement, from: PartitionId, to: PartitionId, faults: &mut Vec<Fault>) {
    let (Some(sender), Some(receiver)) = (placement.host(from), placement.host(to)) else { return };
    if is_return(system, sender, receiver) {
        faults.push(Fault::ReturnToEdge(from, to));
    }
    if system.network_seconds(sender, receiver, 0.0).is_infinite() {
        faults.push(Fault::NoNetwork(from, to));
    }
}
