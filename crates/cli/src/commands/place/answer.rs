//! A placement with everything that the command says about it, and its JSON.

use std::path::Path;

use serde_json::{Map, Value, json};
use tidescale_placement::{ComponentId, Evaluation, Evaluator, Outcome, PartitionId, Placement, Solution, System};
use tidescale_report::format;

const FORMAT_VERSION: u32 = 1;

pub struct Answer {
    pub system: System,
    pub rate: f64,
    /// When nothing is feasible, the nearest that was found.
    pub placement: Placement,
    pub figures: Evaluation,
    pub highest_rate: Option<f64>,
    /// Absent for a placement that the user gave.
    pub search: Option<Outcome>,
    pub notes: Vec<String>,
}

/// A bound on a mean response time.
pub struct Constraint<'a> {
    pub kind: &'static str,
    pub name: &'a str,
    pub seconds: f64,
    pub bound: f64,
}

impl Answer {
    pub fn found(system: &System, rate: f64, outcome: Outcome) -> Self {
        let answer = Self::new(system, rate, outcome.nearest.clone());
        Self { search: Some(outcome), ..answer }
    }

    pub fn given(system: &System, rate: f64, solution: Solution) -> Self {
        let mut answer = Self::new(system, rate, solution.placement);
        answer.notes.extend(solution.notes);
        answer
    }

    fn new(system: &System, rate: f64, placement: Placement) -> Self {
        let mut evaluator = Evaluator::new(system);
        let highest_rate = evaluator.highest_rate(&placement, rate);
        let figures = evaluator.evaluate(&placement, rate).clone();
        Self {
            system: system.clone(),
            rate,
            placement,
            figures,
            highest_rate,
            search: None,
            notes: system.notes().to_vec(),
        }
    }

    pub fn is_proven_infeasible(&self) -> bool {
        self.search.as_ref().is_some_and(|search| search.lower_bound.is_infinite())
    }

    /// What a cost is for, as in "an hour".
    pub fn period(&self) -> String {
        match self.system.horizon_hours() {
            1.0 => "an hour".to_owned(),
            hours => format!("for {hours} hours"),
        }
    }

    pub fn partition_rate(&self, id: PartitionId) -> f64 {
        self.rate * self.system[self.system[id].component].visits * self.system[id].reach
    }

    pub fn constraints(&self) -> impl Iterator<Item = Constraint<'_>> {
        let Self { system, figures, .. } = self;
        let local = system.component_ids().filter_map(|id| {
            let (name, seconds) = (&system[id].name, figures.component_seconds(id));
            Some(Constraint { kind: "component", name, seconds, bound: system[id].max_response_seconds? })
        });
        local.chain(system.path_ids().map(|id| {
            let (name, seconds) = (&system[id].name, figures.path_seconds(id));
            Constraint { kind: "path", name, seconds, bound: system[id].max_response_seconds }
        }))
    }

    /// Each broken rule and by how much, in a sentence.
    pub fn violations(&self) -> Vec<String> {
        let Self { system, figures, placement, .. } = self;
        let faults = figures.faults().iter().map(|fault| fault.describe(system));
        let saturated =
            placement.used_resources().filter(|&(id, _)| figures.utilisation(id) >= 1.0).map(|(id, count)| {
                let (name, most, busy) = (&system[id].name, system[id].max_instances, figures.utilisation(id));
                let needed = (busy * f64::from(count)).floor() + 1.0;
                format!(
                    "`{name}` is saturated at {}: it needs {needed} instances or more, has {count} and may have {most}",
                    format::percent(busy)
                )
            });
        let late = self.constraints().filter(|constraint| constraint.seconds > constraint.bound).map(|constraint| {
            let Constraint { kind, name, seconds, bound } = constraint;
            let [taken, over, bound] = [seconds, seconds - bound, bound].map(format::seconds);
            if seconds.is_finite() {
                format!("{kind} `{name}` takes {taken}, which is {over} over its bound of {bound}")
            } else {
                format!("{kind} `{name}` has no finite response time, against a bound of {bound}")
            }
        });
        faults.chain(saturated).chain(late).collect()
    }

    /// Infinite figures become null.
    /// `source` is the system's name or path.
    pub fn to_json(&self, source: &Path) -> Value {
        let is_built_in = System::built_in_text(&source.to_string_lossy()).is_some();
        let path = std::path::absolute(source).ok().filter(|_| !is_built_in);
        let Self { system, figures, placement, search, .. } = self;
        let timed = |name: &String, seconds: f64, bound: Option<f64>| {
            let slack = bound.map(|bound| bound - seconds);
            (name.clone(), json!({ "response_time": seconds, "bound": bound, "slack": slack }))
        };
        let components = system
            .component_ids()
            .map(|id| timed(&system[id].name, figures.component_seconds(id), system[id].max_response_seconds));
        let paths = system
            .path_ids()
            .map(|id| timed(&system[id].name, figures.path_seconds(id), Some(system[id].max_response_seconds)));
        let resources = placement.used_resources().map(|(id, count)| {
            let record = json!({
                "tier": system[id].tier,
                "layer": system[system[id].layer].name,
                "instances": count,
                "utilisation": (!system[id].is_function()).then(|| figures.utilisation(id)),
                "memory_mb": figures.memory_mb(id),
                "cost": figures.resource_cost(id),
            });
            (system[id].name.clone(), record)
        });
        let deployments = system.component_ids().map(|id| (system[id].name.clone(), self.deployment_json(id)));
        json!({
            "format_version": FORMAT_VERSION,
            "system": path.as_deref().unwrap_or(source).to_string_lossy(),
            "network_factor": system.network_factor(),
            "rate": self.rate,
            "feasible": figures.is_feasible(),
            "cost": figures.cost(),
            "horizon_hours": system.horizon_hours(),
            "proven_optimal": search.as_ref().is_some_and(|search| search.proven_optimal),
            "proven_infeasible": self.is_proven_infeasible(),
            "lower_bound": search.as_ref().map(|search| search.lower_bound),
            "iterations": search.as_ref().map(|search| search.iterations),
            "highest_rate": self.highest_rate,
            "components": components.collect::<Map<_, _>>(),
            "paths": paths.collect::<Map<_, _>>(),
            "placement": deployments.collect::<Map<_, _>>(),
            "resources": resources.collect::<Map<_, _>>(),
            "violations": self.violations(),
            "notes": self.notes,
        })
    }

    fn deployment_json(&self, component: ComponentId) -> Value {
        let Self { system, figures, placement, .. } = self;
        let deployment = &system[placement.deployment(component)];
        let partitions = deployment.partitions.iter().filter_map(|&id| {
            let host = placement.host(id)?;
            let record = json!({
                "resource": system[host].name,
                "instances": placement.instances(host),
                "arrival_rate": self.partition_rate(id),
                "response_time": figures.partition_seconds(id),
            });
            Some((system[id].name.clone(), record))
        });
        json!({ "deployment": deployment.name, "partitions": partitions.collect::<Map<_, _>>() })
    }
}
