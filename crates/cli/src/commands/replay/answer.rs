//! A replay's figures over its seeds, as tables and sentences.

use tidescale_cloud::{Charges, Cloud};
use tidescale_comparisons::bill::{bill_table, cloud_sentence};
use tidescale_comparisons::flows::critical_table;
use tidescale_engine::{Layout, Outcome, Plan, Tally};
use tidescale_kernel::{Seed, Span};
use tidescale_report::format::{count, dollars, percent, seconds, significant};
use tidescale_report::{DisplayTable, Estimate};
use tidescale_workload::Trace;

/// Above this share of CPU, a small error in the CPU time makes a large one in the response times.
const NEAR_SATURATION: f64 = 0.9;
const DAY: Span = Span::from_secs(86_400);

pub struct Answer<'a> {
    pub plan: &'a Plan,
    pub layout: &'a Layout,
    pub cloud: &'a Cloud,
    pub trace: &'a Trace,
    pub seeds: Vec<Seed>,
    /// The first seed's.
    pub first: Outcome,
    pub runs: Vec<Run>,
    /// What was assumed of the plan and of the traffic.
    pub notes: Vec<String>,
}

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

impl Answer<'_> {
    pub fn estimate(&self, figure: impl Fn(&Run) -> f64) -> Estimate {
        Estimate::of(self.runs.iter().map(figure))
    }

    pub fn cost(&self) -> Estimate {
        self.estimate(|run| run.charges.total().0)
    }

    pub fn monthly(&self) -> Estimate {
        self.estimate(|run| run.monthly.total().0)
    }

    pub fn text(&self) -> String {
        let bullets = |sentences: Vec<String>| sentences.iter().map(|sentence| format!("- {sentence}\n")).collect();
        let busiest = self.first.flows.iter().rev().max_by_key(|flow| flow.requests.completed);
        let of_flows = busiest.into_iter().flat_map(|flow| [self.flows_table(), critical_table(flow)]);
        let tables = of_flows.chain([self.services_table(), self.pools_table(), self.bill_table()]);
        let mut parts: Vec<String> = vec![format!("{}\n{}", self.headline(), bullets(self.warnings()))];
        parts.extend(tables.map(|table| table.to_string()));
        parts.push(bullets(self.assumptions()));
        parts.iter().map(|part| part.trim_end()).collect::<Vec<_>>().join("\n\n")
    }

    pub fn headline(&self) -> String {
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
        format!("On this traffic the plan costs {} a month, {speed}, and {drops}.", self.monthly().format_with(dollars))
    }

    pub fn drop_share(&self) -> f64 {
        self.estimate(|run| run.requests.dropped).mean / self.estimate(|run| run.requests.arrived).mean.max(1.0)
    }

    /// What limits the figures.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if self.first.duration < DAY {
            let length = seconds(self.first.duration.as_secs_f64());
            warnings
                .push(format!("The month is worked out from only {length} of traffic, which misses any daily cycle."));
        }
        for (place, (name, pool)) in self.plan.pools.iter().enumerate() {
            let cpu = self.estimate(|run| run.pools[place].cpu_mean).mean;
            if cpu > NEAR_SATURATION && !pool.is_functions() {
                warnings.push(format!(
                    "{name} runs at {} CPU. So near its capacity, a little more work makes it far slower.",
                    percent(cpu)
                ));
            }
        }
        warnings
    }

    pub fn assumptions(&self) -> Vec<String> {
        let seeds = match self.seeds.len() {
            1 => "One seed; --seeds gives 95 % intervals.".to_owned(),
            count => format!("Means of {count} seeds, with 95 % intervals where the seeds differ."),
        };
        let mut all = vec![
            cloud_sentence(&self.plan.cloud, self.cloud),
            format!("The front door: {}. The plan's `front_door` names another.", self.first.front_door),
            format!(
                "The bill covers {}. A month is 730 hours like the first {}.",
                seconds(self.first.duration.as_secs_f64()),
                seconds(self.first.month_from.as_secs_f64())
            ),
            seeds,
        ];
        if !self.plan.flows.is_empty() {
            let times = "A flow's times are end to end. A service's leave out the calls that it waits for.";
            all.push(times.to_owned());
        }
        all.extend(self.notes.iter().cloned());
        all
    }

    pub fn flows_table(&self) -> DisplayTable {
        self.times_table(["flow", "requests"], self.plan.flows.keys(), |run| &run.flows, self.plan.flows.len() > 1)
    }

    pub fn services_table(&self) -> DisplayTable {
        let Plan { services, flows, .. } = self.plan;
        let counted = if flows.is_empty() { "requests" } else { "calls" };
        let has_total = flows.is_empty() && services.len() > 1;
        self.times_table(["service", counted], services.keys(), |run| &run.services, has_total)
    }

    fn times_table<'n>(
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

    pub fn pools_table(&self) -> DisplayTable {
        let mut table = DisplayTable::new(["pool", "type", "requests", "mean instances", "mean CPU", "a month"]);
        for (place, (name, pool)) in self.plan.pools.iter().enumerate() {
            let mean = |figure: fn(&PoolFigures) -> f64| self.estimate(|run| figure(&run.pools[place])).mean;
            table.row([
                name.clone(),
                pool.kind.clone().unwrap_or_else(|| "own".to_owned()),
                count(mean(|pool| pool.requests).round() as u64),
                significant(mean(|pool| pool.instances_mean), 3),
                percent(mean(|pool| pool.cpu_mean)),
                dollars(mean(|pool| pool.monthly_usd)),
            ]);
        }
        table
    }

    pub fn bill_table(&self) -> DisplayTable {
        let [charges, monthly] = self.mean_bills();
        bill_table("bill", [("this traffic", charges), ("a month", monthly)])
    }

    /// For the measured time, and for a month.
    pub fn mean_bills(&self) -> [Charges; 2] {
        [
            Charges::mean(self.runs.iter().map(|run| &run.charges)),
            Charges::mean(self.runs.iter().map(|run| &run.monthly)),
        ]
    }
}
