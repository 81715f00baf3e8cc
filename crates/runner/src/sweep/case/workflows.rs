//! A case of the workflow problem, posed by keys as the others are.

use std::path::Path;

use serde::{Deserialize, Serialize};
use tidescale_cloud::Cloud;
use tidescale_engine::{Plan, PlanFile};
use tidescale_files::{InputError, Layers};
use tidescale_kernel::{Seed, Span};
use tidescale_workflows::{GraphShape, Scenario, Settings};
use tidescale_workload::{ReadOptions, Trace, read_trace};
use toml::Table;

use super::traffic::Traffic;
use super::{Inputs, keys, nested};
use crate::hybrid::synthetic_workload;

const SYNTHETIC_LENGTH: Span = Span::from_secs(3_600);
/// A synthetic graph has no traffic of its own, so any is scaled to this load unless the keys give one.
const USUAL_BUSY_VCPUS: f64 = 4.0;

/// An application, or a new synthetic one for each seed, with its traffic and settings.
#[derive(Clone)]
pub struct WorkflowCase {
    keys: Keys,
    file: Option<PlanFile>,
    cloud: Cloud,
    traffic: Traffic,
    /// None where every flow has a file of its own.
    shared: Option<Trace>,
    own: Vec<(String, Trace)>,
    settings: Settings,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Keys {
    plan: Option<String>,
    shape: Option<GraphShape>,
    busy_vcpus: Option<f64>,
    config: Option<String>,
}

impl WorkflowCase {
    /// The keys are `plan` or `shape`, `busy_vcpus`, `config`, those of the traffic, and those of [`Settings`].
    pub fn new(keys: Table) -> Result<Self, InputError> {
        let mut table = nested(keys)?;
        let keys: Keys = keys::take(&mut table)?;
        if keys.plan.is_some() && keys.shape.is_some() {
            return Err(InputError::new("a `plan` has its own shape", "give only one of them").at_key("shape"));
        }
        let tuned = Settings::tuned()?;
        keys::check_names(&table, &[keys::names_in(&keys), keys::names_in(&tuned), Traffic::key_names()])?;
        let traffic = Traffic::take(&mut table, &mut Inputs::in_folder(Path::new("")))?;
        let configured = Layers::default().with_file(keys.config.as_deref().map(Path::new))?;
        let settings = configured.resolve(|changes| tuned.with_changes(changes))?.with_changes(table)?;

        let file = keys.plan.as_deref().map(|path| PlanFile::read(Path::new(path))).transpose()?;
        let cloud = file.as_ref().map_or_else(|| Cloud::preset(&Plan::default().cloud), PlanFile::cloud)?;
        let mut own = Vec::new();
        for (name, flow, path) in file.iter().flat_map(PlanFile::own_traffic) {
            let mut options = ReadOptions::default();
            options.select.clone_from(&flow.select);
            own.push((name.to_owned(), traffic.transform(read_trace(&[path], &options)?)?));
        }
        let plan = file.as_ref().map(PlanFile::plan);
        let mut shared = traffic.trace()?;
        if shared.is_none() && (own.is_empty() || plan.is_some_and(|plan| own.len() < plan.flows.len())) {
            let stated = plan.and_then(|plan| plan.traffic_at_stated_rates(SYNTHETIC_LENGTH));
            let workload = stated.unwrap_or_else(|| synthetic_workload(Seed(0), SYNTHETIC_LENGTH))?;
            shared = Some(traffic.transform(Trace::synthetic(workload))?);
        }
        let case = Self { keys, file, cloud, traffic, shared, own, settings };
        case.scenario(Seed(0)).map(|_| case)
    }

    /// What every scheduler meets under `seed`.
    pub fn scenario(&self, seed: Seed) -> Result<Scenario, InputError> {
        let shapes = GraphShape::ALL;
        let shape = self.keys.shape.unwrap_or(shapes[(seed.0 % shapes.len() as u64) as usize]);
        let plan = self.file.as_ref().map_or_else(|| shape.draw(seed), |file| file.plan().clone());
        let locate = |error| self.file.iter().fold(error, |error, file| file.locate(error));
        let traffic = tidescale_engine::Traffic::new(&plan, self.shared.clone(), &self.own).map_err(locate)?;
        let traffic = traffic.changed(|whole| self.traffic.part_for(seed, whole))?;
        let scenario = Scenario::new(&plan, &self.cloud, &traffic, &self.settings).map_err(locate)?;
        match self.keys.busy_vcpus.or(self.file.is_none().then_some(USUAL_BUSY_VCPUS)) {
            Some(busy_vcpus) => scenario.at_load(busy_vcpus),
            None => Ok(scenario),
        }
    }
}
