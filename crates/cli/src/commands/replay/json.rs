//! A replay's answer for programs.

use serde_json::{Map, Value, json};
use tidescale_comparisons::bill::cloud_json;
use tidescale_comparisons::flows::critical_json;

use super::answer::Answer;
use super::figures::named;

impl Answer<'_> {
    pub fn json(&self) -> Value {
        let mut object = Map::from_iter([("format_version".to_owned(), 1.into())]);
        self.runs.insert_figures(&mut object, |run| &run.requests);
        self.cost().insert_into(&mut object, "cost_usd");
        self.monthly().insert_into(&mut object, "monthly_usd");
        let services: Vec<_> = self.plan.services.keys().enumerate().map(|service| self.service(service)).collect();
        let flows: Vec<_> = self.plan.flows.keys().enumerate().map(|flow| self.flow(flow)).collect();
        let [charges, monthly] = self.mean_bills();
        let others = [
            ("items_usd", json!(charges)),
            ("monthly_items_usd", json!(monthly)),
            ("duration_s", json!(self.first.duration.as_secs_f64())),
            ("cloud", cloud_json(&self.plan.cloud, self.cloud)),
            ("front_door", json!(self.first.front_door.to_string())),
            ("pools", self.plan.pools.keys().enumerate().map(|pool| self.runs.pool_json(pool)).collect()),
            ("services", json!(services)),
            // A service that gets traffic of its own is a flow of one step.
            ("flows", json!(if flows.is_empty() { &services } else { &flows })),
            ("seeds", json!(self.seeds)),
            ("trace", json!(self.trace.summary())),
            ("notes", json!([self.warnings(), self.assumptions()].concat())),
        ];
        object.extend(others.map(|(name, value)| (name.to_owned(), value)));
        object.into()
    }

    fn service(&self, (place, name): (usize, &String)) -> Value {
        let mut object = named(name);
        self.runs.insert_figures(&mut object, |run| &run.services[place]);
        object.into()
    }

    fn flow(&self, (place, name): (usize, &String)) -> Value {
        let mut object = named(name);
        self.runs.insert_figures(&mut object, |run| &run.flows[place]);
        object.insert("critical_path".to_owned(), critical_json(self.layout, &self.first.flows[place]));
        object.into()
    }
}
