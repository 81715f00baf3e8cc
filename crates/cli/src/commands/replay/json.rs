//! A replay's answer for programs.

use serde_json::{Map, Value, json};
use tidescale_comparisons::bill::cloud_json;
use tidescale_comparisons::flows::critical_json;
use tidescale_report::Estimate;

use super::answer::{Answer, Figures, PoolFigures, Run};

type Field<T> = (&'static str, fn(&T) -> f64);

const COUNTS: [Field<Figures>; 4] = [
    ("arrived", |figures| figures.arrived),
    ("completed", |figures| figures.completed),
    ("dropped", |figures| figures.dropped),
    ("cold_starts", |figures| figures.cold_starts),
];
const TIMES: [Field<Figures>; 4] = [
    ("mean_s", |figures| figures.mean_s),
    ("p50_s", |figures| figures.p50_s),
    ("p95_s", |figures| figures.p95_s),
    ("p99_s", |figures| figures.p99_s),
];
const OF_A_POOL: [Field<PoolFigures>; 4] = [
    ("instances_mean", |pool| pool.instances_mean),
    ("cpu_mean", |pool| pool.cpu_mean),
    ("cost_usd", |pool| pool.cost_usd),
    ("monthly_usd", |pool| pool.monthly_usd),
];

impl Answer<'_> {
    pub fn json(&self) -> Value {
        let mut object = Map::from_iter([("format_version".to_owned(), 1.into())]);
        self.insert_figures(&mut object, |run| &run.requests);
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
            ("pools", self.plan.pools.keys().enumerate().map(|pool| self.pool(pool)).collect()),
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
        self.insert_figures(&mut object, |run| &run.services[place]);
        object.into()
    }

    fn flow(&self, (place, name): (usize, &String)) -> Value {
        let mut object = named(name);
        self.insert_figures(&mut object, |run| &run.flows[place]);
        object.insert("critical_path".to_owned(), critical_json(self.layout, &self.first.flows[place]));
        object.into()
    }

    fn pool(&self, (place, name): (usize, &String)) -> Value {
        let mut object = named(name);
        insert_count(&mut object, "requests", self.estimate(|run| run.pools[place].requests));
        for (key, field) in OF_A_POOL {
            self.estimate(|run| field(&run.pools[place])).insert_into(&mut object, key);
        }
        object.into()
    }

    fn insert_figures(&self, object: &mut Map<String, Value>, of: impl Fn(&Run) -> &Figures) {
        for (key, field) in COUNTS {
            insert_count(object, key, self.estimate(|run| field(of(run))));
        }
        for (key, field) in TIMES {
            self.estimate(|run| field(of(run))).insert_into(object, key);
        }
    }
}

fn named(name: &str) -> Map<String, Value> {
    Map::from_iter([("name".to_owned(), name.into())])
}

/// A whole count is written without a fraction.
fn insert_count(object: &mut Map<String, Value>, key: &str, count: Estimate) {
    count.insert_into(object, key);
    if count.mean.fract() == 0.0 {
        object.insert(key.to_owned(), (count.mean as u64).into());
    }
}
