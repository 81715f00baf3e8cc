//! A replay's figures over its seeds, as tables and sentences.

use tidescale_cloud::{Charges, Cloud};
use tidescale_comparisons::bill::{bill_table, cloud_sentence};
use tidescale_comparisons::flows::critical_table;
use tidescale_engine::{Layout, Outcome, Plan};
use tidescale_kernel::{Seed, Span};
use tidescale_report::format::{count, dollars, percent, seconds, significant};
use tidescale_report::{DisplayTable, Estimate};
use tidescale_workload::Trace;

use super::figures::{PoolFigures, Run, Runs};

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
    pub runs: Runs,
    /// What was assumed of the plan and of the traffic.
    pub notes: Vec<String>,
}

impl Answer<'_> {
    pub fn estimate(&self, figure: impl Fn(&Run) -> f64) -> Estimate {
        self.runs.estimate(figure)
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
        format!(
            "On this traffic the plan costs {} a month, {}.",
            self.monthly().format_with(dollars),
            self.runs.speed_phrase()
        )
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
        self.runs.times_table(["flow", "requests"], self.plan.flows.keys(), |run| &run.flows, self.plan.flows.len() > 1)
    }

    pub fn services_table(&self) -> DisplayTable {
        let Plan { services, flows, .. } = self.plan;
        let counted = if flows.is_empty() { "requests" } else { "calls" };
        let has_total = flows.is_empty() && services.len() > 1;
        self.runs.times_table(["service", counted], services.keys(), |run| &run.services, has_total)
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
            Charges::mean(self.runs.0.iter().map(|run| &run.charges)),
            Charges::mean(self.runs.0.iter().map(|run| &run.monthly)),
        ]
    }
}
