//! SPACE4AI-D's random greedy search, as the baseline.

use rand::RngExt;
use rand::seq::IndexedRandom;
use tidescale_kernel::Stream;

use super::{Budget, Incumbent};
use crate::{Placement, Resource, ResourceId, System};

pub(super) fn run(
    system: &System,
    fixed: Option<&Placement>,
    incumbent: &mut Incumbent,
    budget: &mut Budget,
    stream: &mut Stream,
) {
    let mut placement = fixed.cloned().unwrap_or_else(|| Placement::first(system));
    let mut edge_first: Vec<ResourceId> = system.resource_ids().filter(|&id| !system[id].is_function()).collect();
    edge_first.sort_by_key(|&id| system[id].tier);
    let mut drawing = Drawing::default();
    while budget.take() {
        if fixed.is_none() && drawing.assign(system, &mut placement, stream).is_none() {
            continue;
        }
        for &resource in &edge_first {
            placement.set_instances(resource, stream.random_range(1..=system[resource].max_instances));
        }
        if incumbent.offer_draw(&placement) {
            edge_first.iter().for_each(|&resource| shed_instances(&mut placement, resource, incumbent));
        }
    }
}

/// Buffers that the draws reuse.
#[derive(Default)]
struct Drawing {
    /// By resource: whether it is a function, or was drawn for its layer.
    is_open: Vec<bool>,
    open_hosts: Vec<ResourceId>,
    hosts: Vec<ResourceId>,
}

impl Drawing {
    /// The draw is lost when a partition can run on none of the resources drawn for the layers.
    fn assign(&mut self, system: &System, placement: &mut Placement, stream: &mut Stream) -> Option<()> {
        let Self { is_open, open_hosts, hosts } = self;
        is_open.clear();
        is_open.extend(system.resources().iter().map(Resource::is_function));
        for drawn in system.layers().iter().filter_map(|layer| layer.resources.choose(stream)) {
            is_open[drawn.index()] = true;
        }
        for component in system.components() {
            let &deployment = component.deployments.choose(stream)?;
            hosts.clear();
            for &partition in &system[deployment].partitions {
                let candidates = &system[partition].candidates;
                open_hosts.resize(candidates.len(), candidates.first()?.resource);
                // No branch, as the processor could not foresee it.
                let count = candidates.iter().fold(0, |count, candidate| {
                    open_hosts[count] = candidate.resource;
                    count + usize::from(is_open[candidate.resource.index()])
                });
                hosts.push(*open_hosts[..count].choose(stream)?);
            }
            placement.deploy(system, deployment, hosts);
        }
        Some(())
    }
}

/// Lowers a feasible placement's count of `resource` as far as it stays feasible. Times only grow
/// as instances go, so bisection ends where removing them one by one would.
fn shed_instances(placement: &mut Placement, resource: ResourceId, incumbent: &mut Incumbent) {
    let (mut too_few, mut enough) = (0, placement.instances(resource));
    while enough - too_few > 1 {
        let middle = too_few.midpoint(enough);
        placement.set_instances(resource, middle);
        *(if incumbent.offer(placement) { &mut enough } else { &mut too_few }) = middle;
    }
    placement.set_instances(resource, enough);
}
