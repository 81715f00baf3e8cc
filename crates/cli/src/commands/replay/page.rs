//! A replay's folder: the page, the JSON and the usage by pool and hour.

use serde::Serialize;
use tidescale_cloud::Usage;
use tidescale_comparisons::flows::add_flows;
use tidescale_engine::{Bin, PoolBin};
use tidescale_files::OutputFolder;
use tidescale_kernel::Span;
use tidescale_report::format::{dollars, percent, seconds};
use tidescale_report::{Chart, Color, Figure, Page, Series, Table};
use tidescale_runner::RunError;

use super::answer::Answer;

const HOUR_SECONDS: f64 = 3_600.0;
/// A pool has the same colour in every chart.
const POOL_COLORS: [Color; 8] =
    [Color::BLUE, Color::ORANGE, Color::GREEN, Color::PURPLE, Color::SKY, Color::INDIGO, Color::OLIVE, Color::WINE];

#[derive(Serialize)]
struct UsageRow<'a> {
    /// Counted from the start of the traffic.
    hour: u64,
    /// Empty for the front door.
    pool: Option<&'a str>,
    #[serde(flatten)]
    usage: &'a Usage,
}

impl Answer<'_> {
    pub const FILES: [&'static str; 3] = [Page::FILE_NAME, "replay.json", "usage.csv"];

    pub fn write(&self, folder: &OutputFolder) -> Result<(), RunError> {
        let start = self.first.timeline.first().map_or(0.0, |bin| bin.start.as_secs_f64());
        let pools = self.first.pools.iter().map(|pool| (Some(pool.name.as_str()), &pool.usage_by_hour));
        let rows = pools.chain([(None, &self.first.front_door_by_hour)]).flat_map(|(pool, hours)| {
            ((start / HOUR_SECONDS) as u64..).zip(hours).map(move |(hour, usage)| UsageRow { hour, pool, usage })
        });
        folder
            .write("usage.csv", Table::from_rows(rows).and_then(|table| table.to_csv()).map_err(RunError::failed)?)?;
        folder.write("replay.json", format!("{:#}\n", self.json()))?;
        self.page()?.write(folder).map_err(RunError::failed)
    }

    fn page(&self) -> Result<Page, RunError> {
        let mut page = Page::new("A plan, replayed");
        page.headline(self.headline()).key_figures([
            ("a month", dollars(self.monthly().mean)),
            ("mean response time", seconds(self.estimate(|run| run.requests.mean_s).mean)),
            ("p99", seconds(self.estimate(|run| run.requests.p99_s).mean)),
            ("dropped", percent(self.runs.drop_share())),
        ]);
        for warning in self.warnings() {
            page.notice(warning);
        }
        page.section(if self.seeds.len() > 1 { "Over time, under the first seed" } else { "Over time" });
        page.figure(self.traffic()).figure_grid([self.instances(), self.cpu(), self.latency(), self.spending()]);
        if !self.first.flows.is_empty() {
            page.section("Flows").table(&self.flows_table());
            add_flows(&mut page, self.layout, &self.first.flows);
        }
        page.section("Services").table(&self.services_table());
        page.section("Pools").table(&self.pools_table());
        page.section("The bill").table(&self.bill_table());
        page.section("Assumptions").bullets(self.assumptions());
        let plan = self.plan.to_toml()?;
        page.details("The plan", |page| {
            page.code(plan);
        });
        Ok(page)
    }

    fn traffic(&self) -> Figure {
        let answered = self.by_pool(|bin, pool| per_second(bin, pool.requests as f64));
        let unit = if self.plan.flows.is_empty() { "requests a second" } else { "calls and requests a second" };
        let mut chart = self.chart("Traffic, by the pool that answered", unit);
        chart =
            chart.all_series(answered.map(|(name, color, points)| Series::area(name, points).stepped().color(color)));
        if self.first.requests.dropped > 0 {
            let dropped = self.points(|bin| per_second(bin, bin.dropped as f64));
            chart = chart.series(Series::area("dropped", dropped).stepped().color(Color::RED));
        }
        let arrived = self.points(|bin| per_second(bin, bin.arrived as f64));
        Figure::new("traffic", chart.series(Series::steps("arrived", arrived).color(Color::BLACK)), "")
    }

    fn instances(&self) -> Figure {
        let chart = self.chart("Instances", "instances").all_series(self.pool_lines(|pool| pool.instances_mean));
        Figure::new("instances", chart, "From their start to their stop. For functions: containers, busy or idle.")
    }

    fn cpu(&self) -> Figure {
        let busy = |pool: &PoolBin| if pool.instances_mean > 0.0 { 100.0 * pool.cpu_mean } else { f64::NAN };
        let chart = self.chart("CPU", "% used").y_including(100.0).all_series(self.pool_lines(busy));
        Figure::new("cpu", chart, "Of the instances that were up.")
    }

    fn latency(&self) -> Figure {
        let line = |name: &str, color, percentile: fn(&Bin) -> Option<Span>| {
            let millis = |bin: &Bin| percentile(bin).map_or(f64::NAN, |time| 1e3 * time.as_secs_f64());
            Series::steps(name, self.points(millis)).color(color)
        };
        let lines = [line("p99", Color::RED, |bin| bin.p99), line("p50", Color::BLACK, |bin| bin.p50)];
        Figure::new("latency", self.chart("Response time", "ms").all_series(lines), "Of the answered requests.")
    }

    fn spending(&self) -> Figure {
        let door = self.points(|bin| per_second(bin, bin.front_door_cost.0) * HOUR_SECONDS);
        let pools = self.by_pool(|bin, pool| per_second(bin, pool.cost.0) * HOUR_SECONDS);
        let chart = self
            .chart("The bill", "dollars an hour")
            .series(Series::area("front door", door).stepped().color(Color::GREY))
            .all_series(pools.map(|(name, color, points)| Series::area(name, points).stepped().color(color)));
        Figure::new("bill", chart, "The areas are stacked.")
    }

    fn chart(&self, title: &str, y_label: &str) -> Chart {
        Chart::new(title).x_label(self.time_unit().0).y_label(y_label).y_including(0.0)
    }

    fn pool_lines(&self, figure: impl Fn(&PoolBin) -> f64) -> impl Iterator<Item = Series> {
        self.by_pool(move |_, pool| figure(pool)).map(|(name, color, points)| Series::steps(name, points).color(color))
    }

    fn by_pool(&self, figure: impl Fn(&Bin, &PoolBin) -> f64) -> impl Iterator<Item = (&str, Color, Vec<(f64, f64)>)> {
        let pools = self.first.pools.iter().zip(POOL_COLORS.into_iter().cycle()).enumerate();
        pools.map(move |(place, (pool, color))| {
            (pool.name.as_str(), color, self.points(|bin| figure(bin, &bin.pools[place])))
        })
    }

    /// A point at the start of each bin, and one at the end of the last.
    fn points(&self, figure: impl Fn(&Bin) -> f64) -> Vec<(f64, f64)> {
        let unit_seconds = self.time_unit().1;
        let timeline = &self.first.timeline;
        let starts = timeline.iter().map(|bin| (bin.start, bin));
        let end = timeline.last().map(|bin| (bin.start + bin.length, bin));
        starts.chain(end).map(|(at, bin)| (at.as_secs_f64() / unit_seconds, figure(bin))).collect()
    }

    fn time_unit(&self) -> (&'static str, f64) {
        tidescale_report::format::time_unit(self.trace.workload().duration().as_secs_f64())
    }
}

fn per_second(bin: &Bin, amount: f64) -> f64 {
    amount / bin.length.as_secs_f64()
}
