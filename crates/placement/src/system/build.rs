//! Turns a draft into a system: resolves names, and checks what every format must satisfy.

use std::sync::Arc;

use indexmap::IndexSet;
use tidescale_files::InputError;

use super::draft::{self, Draft, Keyed, keyed};
use super::{
    Candidate, Component, Contents, Deployment, Edge, Layer, Network, Partition, Path, Resource, System, graph,
};
use crate::{ComponentId, DeploymentId, LayerId, PartitionId, ResourceId};

const MOST_INSTANCES: f64 = 10_000.0;

type Names<'a> = IndexSet<&'a str>;

pub(super) fn position(names: &Names, kind: &str, name: &Keyed<String>) -> Result<usize, InputError> {
    let unknown = || InputError::unknown_name(kind, &name.value, names).at_key(&name.key);
    names.get_index_of(name.value.as_str()).ok_or_else(unknown)
}

impl Draft {
    pub(crate) fn build(self) -> Result<System, InputError> {
        self.check_size()?;
        let mut contents = Contents {
            components: Vec::new(),
            entries: Vec::new(),
            deployments: Vec::new(),
            partitions: Vec::new(),
            resources: Vec::new(),
            layers: Vec::new(),
            paths: Vec::new(),
            networks: Vec::new(),
            network_factor: self.network_factor,
            rate: self.rate.as_ref().map(Keyed::positive).transpose()?,
            rate_range: self.rate_range.as_ref().map(rate_range).transpose()?,
            horizon_hours: self.horizon_hours.as_ref().map_or(Ok(1.0), Keyed::positive)?,
            notes: self.notes.clone(),
        };
        let (mut resources, mut layers) = (Names::new(), Names::new());
        for resource in &self.resources {
            if !resources.insert(&resource.name.value) {
                return Err(resource.name.error("another resource has this name", "rename one of them"));
            }
            contents.add_resource(resource, LayerId::new(layers.insert_full(&resource.layer).0))?;
        }
        layers.extend(self.empty_layers.iter().map(String::as_str));
        for network in &self.networks {
            contents.add_network(network, &layers)?;
        }
        let ordered = graph::in_flow_order(&self.components)?;
        let components: Names = ordered.iter().map(|component| component.name.value.as_str()).collect();
        for component in ordered {
            contents.add_component(component, &components, &resources)?;
        }
        contents.spread_visits();
        for path in &self.paths {
            contents.add_path(path, &components)?;
        }
        Ok(System(Arc::new(contents)))
    }

    fn check_size(&self) -> Result<(), InputError> {
        if self.components.is_empty() {
            return Err(InputError::new("the system has no component", "add one"));
        }
        let deployments = self.components.iter().flat_map(|component| &component.deployments);
        let partitions = deployments.flat_map(|(_, partitions)| partitions);
        let layers: Names = self.resources.iter().map(|resource| resource.layer.as_str()).collect();
        let sizes = [
            ("components", self.components.len(), 500),
            ("edges", self.components.iter().map(|component| component.successors.value.len()).sum(), 20_000),
            ("partitions", partitions.clone().count(), 5_000),
            ("resources", self.resources.len(), 5_000),
            ("pairs of a partition and a resource", partitions.map(|part| part.candidates.len()).sum(), 100_000),
            ("layers", layers.len(), 500),
            ("networks", self.networks.len(), 100),
            ("paths", self.paths.len(), 500),
        ];
        match sizes.into_iter().find(|(_, count, limit)| count > limit) {
            Some((kind, count, limit)) => Err(InputError::new(
                format!("the system has {count} {kind}, and the limit is {limit}"),
                "split it, or leave out what cannot matter",
            )),
            None => Ok(()),
        }
    }
}

fn rate_range([lowest, highest]: &[Keyed<f64>; 2]) -> Result<(f64, f64), InputError> {
    if lowest.positive()? >= highest.positive()? {
        return Err(lowest.error("the first rate is not below the second", "write [lowest, highest]"));
    }
    Ok((lowest.value, highest.value))
}

impl Contents {
    fn add_resource(&mut self, draft: &draft::Resource, layer: LayerId) -> Result<(), InputError> {
        let &draft::Resource { tier, transition_cost, .. } = draft;
        if layer.index() == self.layers.len() {
            self.layers.push(Layer { name: draft.layer.clone(), tier, resources: Vec::new(), transition_cost });
        }
        if self.layers[layer.index()].tier != tier {
            let cause = format!("layer `{}` holds resources of another tier", draft.layer);
            return Err(draft.name.error(cause, "give edge, cloud and FaaS resources layers of their own"));
        }
        let Keyed { value: most, key } = &draft.max_instances;
        let whole = most.fract() == 0.0 && (1.0..=MOST_INSTANCES).contains(most);
        InputError::unless(whole, key, most, &format!("a whole number from 1 to {MOST_INSTANCES}"))?;
        self.layers[layer.index()].resources.push(ResourceId::new(self.resources.len()));
        self.resources.push(Resource {
            name: draft.name.value.clone(),
            description: draft.description.clone(),
            layer,
            tier,
            price_per_hour: draft.price_per_hour.amount()?,
            max_instances: *most as u32,
            memory_mb: draft.memory_mb.as_ref().map_or(Ok(f64::INFINITY), Keyed::amount)?,
            idle_limit_seconds: draft.idle_limit_seconds.as_ref().map_or(Ok(0.0), Keyed::positive)?,
        });
        Ok(())
    }

    fn add_network(&mut self, draft: &draft::Network, layers: &Names) -> Result<(), InputError> {
        let mut joins = vec![false; layers.len()];
        for layer in &draft.layers {
            joins[position(layers, "layer", layer)?] = true;
        }
        let (delay_seconds, bandwidth) = (draft.delay_seconds.amount()?, draft.bandwidth.positive()?);
        self.networks.push(Network { delay_seconds, bandwidth, joins });
        Ok(())
    }

    fn add_component(
        &mut self,
        draft: &draft::Component,
        components: &Names,
        resources: &Names,
    ) -> Result<(), InputError> {
        if draft.deployments.is_empty() {
            return Err(draft.name.error("this component has no deployment", "say where it may run"));
        }
        let component = ComponentId::new(self.components.len());
        let edge = |(name, probability): &(Keyed<String>, Keyed<f64>)| {
            Ok(Edge { to: ComponentId::new(position(components, "component", name)?), probability: probability.value })
        };
        let first = self.deployments.len();
        self.components.push(Component {
            name: draft.name.value.clone(),
            deployments: (first..first + draft.deployments.len()).map(DeploymentId::new).collect(),
            successors: draft.successors.value.iter().map(edge).collect::<Result<_, InputError>>()?,
            visits: 0.0,
            max_response_seconds: draft.max_response_seconds.as_ref().map(Keyed::positive).transpose()?,
        });
        draft.deployments.iter().try_for_each(|(name, chain)| self.add_deployment(name, chain, component, resources))
    }

    fn add_deployment(
        &mut self,
        name: &Keyed<String>,
        chain: &[draft::Partition],
        component: ComponentId,
        resources: &Names,
    ) -> Result<(), InputError> {
        if chain.is_empty() {
            return Err(name.error("this deployment has no partition", "add one, or remove the deployment"));
        }
        let deployment = DeploymentId::new(self.deployments.len());
        let partitions = (self.partitions.len()..).take(chain.len()).map(PartitionId::new).collect();
        self.deployments.push(Deployment { name: name.value.clone(), component, partitions });
        let (mut reach, mut names) = (1.0, Names::new());
        for draft in chain {
            if !names.insert(&draft.name.value) {
                return Err(draft.name.error("another partition of this deployment has this name", "rename one"));
            }
            let exit_probability = draft.exit_probability.probability()?;
            self.partitions.push(Partition {
                name: draft.name.value.clone(),
                component,
                deployment,
                exit_probability,
                reach,
                output_mb: draft.output_mb.iter().map(Keyed::amount).collect::<Result<_, _>>()?,
                candidates: self.candidates(draft, resources)?,
            });
            reach *= 1.0 - exit_probability;
        }
        Ok(())
    }

    fn candidates(&self, partition: &draft::Partition, resources: &Names) -> Result<Vec<Candidate>, InputError> {
        if partition.candidates.is_empty() {
            return Err(partition.name.error("no resource can run this", "list at least one"));
        }
        let (mut candidates, mut seen) = (Vec::new(), Names::new());
        for draft in &partition.candidates {
            let (name, cold) = (&draft.resource.value, &draft.cold_seconds);
            let resource = ResourceId::new(position(resources, "resource", &draft.resource)?);
            if !seen.insert(name) {
                return Err(draft.resource.error(format!("`{name}` is listed twice"), "list it once"));
            }
            let demand_seconds = draft.demand_seconds.amount()?;
            let cold_start_seconds = match (self.resources[resource.index()].is_function(), cold.value) {
                (true, Some(seconds)) => keyed(seconds, &cold.key).amount()? - demand_seconds,
                (false, None) => 0.0,
                (true, None) => return Err(cold.error(format!("function `{name}` needs a cold-start time"), "add it")),
                (false, Some(_)) => {
                    return Err(cold.error(format!("`{name}` is no function, so it has no cold start"), "remove it"));
                }
            };
            candidates.push(Candidate {
                resource,
                demand_seconds,
                cold_start_seconds,
                memory_mb: draft.memory_mb.amount()?,
            });
        }
        candidates.sort_by_key(|candidate| candidate.resource);
        Ok(candidates)
    }

    fn spread_visits(&mut self) {
        let mut is_entry = vec![true; self.components.len()];
        self.components.iter().flat_map(|from| &from.successors).for_each(|edge| is_entry[edge.to.index()] = false);
        self.entries = (0..is_entry.len()).filter(|&index| is_entry[index]).map(ComponentId::new).collect();
        self.entries.iter().for_each(|entry| self.components[entry.index()].visits = 1.0);
        if self.entries.len() > 1 {
            let names: Vec<String> =
                self.entries.iter().map(|id| format!("`{}`", self.components[id.index()].name)).collect();
            self.notes
                .push(format!("nothing leads to {}, so each is an entry and gets the whole rate", names.join(" or ")));
        }
        for from in 0..self.components.len() {
            for edge in self.components[from].successors.clone() {
                self.components[edge.to.index()].visits += edge.probability * self.components[from].visits;
            }
        }
    }

    fn add_path(&mut self, draft: &draft::Path, names: &Names) -> Result<(), InputError> {
        let listed = &draft.components;
        if listed.value.is_empty() {
            return Err(listed.error("this path has no component", "list them in order"));
        }
        let id = |name: &String| position(names, "component", &keyed(name.clone(), &listed.key)).map(ComponentId::new);
        let components: Vec<ComponentId> = listed.value.iter().map(id).collect::<Result<_, _>>()?;
        let exit = |hop: &[ComponentId]| {
            self.components[hop[0].index()].successors.iter().position(|edge| edge.to == hop[1]).ok_or_else(|| {
                let cause = format!("no edge leads from `{}` to `{}`", names[hop[0].index()], names[hop[1].index()]);
                listed.error(cause, "list every component of the path, in order")
            })
        };
        let exits = components.windows(2).map(exit).collect::<Result<_, _>>()?;
        let max_response_seconds = draft.max_response_seconds.positive()?;
        self.paths.push(Path { name: draft.name.clone(), components, max_response_seconds, exits });
        Ok(())
    }
}
