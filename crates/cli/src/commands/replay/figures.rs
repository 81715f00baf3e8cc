//! The counts and times of a replay over its seeds.

use serde_json::{Map, Value};
use tidescale_cloud::Charges;
use tidescale_engine::{Outcome, Tally};
use tidescale_kernel::Span;
use tidescale_report::format::{count, percent, seconds};
use tidescale_report::{DisplayTable, Estimate};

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

/// By seed.
pub struct Runs(pub Vec<Run>);

/// One seed's figures, without the histograms, which are large.
pub struct Run {
    pub requests: Figures,
    pub flows: Vec<Figures>,
    pub services: Vec<Figures>,
    pub pools: Vec<PoolFigures>,
    pub charges: Charges,
    pub monthly: Charges,
}

/// A time that falls among the dropped requests is infinite, and one of no request at all is NaN.
pub struct Figures {
    pub arrived: f64,
    pub completed: f64,
    pub dropped: f64,
    pub cold_starts: f64,
    pub mean_s: f64,
    pub p50_s: f64,
    pub p95_s: f64,
    pub p99_s: f64,
}

pub struct PoolFigures {
    pub requests: f64,
    pub instances_mean: f64,
    pub cpu_mean: f64,
    pub cost_usd: f64,
    pub monthly_usd: f64,
}

impl From<&Outcome> for Run {
    fn from(outcome: &Outcome) -> Self {
        let pools = outcome.pools.iter().map(|pool| PoolFigures {
            requests: pool.requests as f64,
            instances_mean: pool.instances_mean,
            cpu_mean: pool.cpu_mean,
            cost_usd: pool.charges.total().0,
            monthly_usd: pool.monthly.total().0,
        });
        Self {
            requests: Figures::from(&outcome.requests),
            flows: outcome.flows.iter().map(|flow| Figures::from(&flow.requests)).collect(),
            services: outcome.services.iter().map(|service| Figures::from(&service.requests)).collect(),
            pools: pools.collect(),
            charges: outcome.charges.clone(),
            monthly: outcome.monthly.clone(),
        }
    }
}

impl From<&Tally> for Figures {
    fn from(tally: &Tally) -> Self {
        let unknown = if tally.arrived == 0 { f64::NAN } else { f64::INFINITY };
        let percentile = |quantile| tally.response_times.quantile(quantile).map_or(unknown, Span::as_secs_f64);
        Self {
            arrived: tally.arrived as f64,
            completed: tally.completed as f64,
            dropped: tally.dropped as f64,
            cold_starts: tally.cold_starts as f64,
            mean_s: tally.mean().map_or(f64::NAN, Span::as_secs_f64),
            p50_s: percentile(0.5),
            p95_s: percentile(0.95),
            p99_s: percentile(0.99),
        }
    }
}

impl Runs {
    pub fn estimate(&self, figure: impl Fn(&Run) -> f64) -> Estimate {
        Estimate::of(self.0.iter().map(figure))
    }

    pub fn drop_share(&self) -> f64 {
        self.estimate(|run| run.requests.dropped).mean / self.estimate(|run| run.requests.arrived).mean.max(1.0)
    }

    /// The p99 and the drops, to end a sentence.
    pub fn speed_phrase(&self) -> String {
        let p99 = self.estimate(|run| run.requests.p99_s);
        let speed = match p99.mean {
            f64::INFINITY => "has no p99".to_owned(),
            none if none.is_nan() && self.estimate(|run| run.requests.arrived).mean == 0.0 => {
                "got no request".to_owned()
            }
            _ => format!("has a p99 of {}", p99.format_with(seconds)),
        };
        let drops = match self.drop_share() {
            0.0 => "drops no request".to_owned(),
            share => format!("drops {} of requests", percent(share)),
        };
        format!("{speed}, and {drops}")
    }

    pub fn times_table<'n>(
        &self,
        first_headings: [&str; 2],
        names: impl Iterator<Item = &'n String>,
        rows: fn(&Run) -> &[Figures],
        has_total: bool,
    ) -> DisplayTable {
        let mut table = DisplayTable::new(first_headings.into_iter().chain([
            "dropped",
            "cold starts",
            "mean",
            "p50",
            "p95",
            "p99",
        ]));
        let mut add = |name: &str, of: &dyn Fn(&Run) -> &Figures| {
            let estimate = |figure: fn(&Figures) -> f64| self.estimate(|run| figure(of(run)));
            let counted = |figure| count(estimate(figure).mean.round() as u64);
            table.row([
                name.to_owned(),
                counted(|figures| figures.arrived),
                counted(|figures| figures.dropped),
                counted(|figures| figures.cold_starts),
                seconds(estimate(|figures| figures.mean_s).mean),
                seconds(estimate(|figures| figures.p50_s).mean),
                seconds(estimate(|figures| figures.p95_s).mean),
                estimate(|figures| figures.p99_s).format_with(seconds),
            ]);
        };
        for (place, name) in names.enumerate() {
            add(name, &|run| &rows(run)[place]);
        }
        if has_total {
            add("all together", &|run| &run.requests);
        }
        table
    }

    pub fn pool_json(&self, (place, name): (usize, &String)) -> Value {
        let mut object = named(name);
        self.estimate(|run| run.pools[place].requests).insert_count_into(&mut object, "requests");
        for (key, field) in OF_A_POOL {
            self.estimate(|run| field(&run.pools[place])).insert_into(&mut object, key);
        }
        object.into()
    }

    pub fn insert_figures(&self, object: &mut Map<String, Value>, of: impl Fn(&Run) -> &Figures) {
        for (key, field) in COUNTS {
            self.estimate(|run| field(of(run))).insert_count_into(object, key);
        }
        for (key, field) in TIMES {
            self.estimate(|run| field(of(run))).insert_into(object, key);
        }
    }
}

pub fn named(name: &str) -> Map<String, Value> {
    Map::from_iter([("name".to_owned(), name.into())])
}
