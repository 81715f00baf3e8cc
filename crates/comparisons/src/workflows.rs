//! A comparison of workflow schedulers as JSON, as a table and as a page.

use serde::Serialize;
use serde_json::{Map, Value, json};
use tidescale_files::OutputFolder;
use tidescale_kernel::Seed;
use tidescale_report::{Chart, Color, DisplayTable, Estimate, Figure, Page, Series, Table, format};
use tidescale_runner::RunError;
use tidescale_workflows::Figures;

use crate::pairing::Samples;
use crate::report_error;

/// What the objective is, for a reader of any such table.
pub const OBJECTIVE_SENTENCE: &str = "The objective is the bill over the price of every task as a warm function call, \
    plus the mean delay: a request's time in queues, cold starts, transfers and shared CPUs, over its time without them.";

/// Picks one figure of a run.
pub type Field = fn(&Figures) -> f64;

const COUNTS: [(&str, Field); 3] = [
    ("arrived", |run| run.arrived as f64),
    ("completed", |run| run.completed as f64),
    ("dropped", |run| run.dropped as f64),
];
const OBJECTIVE: Field = |run| run.objective;
const COST: Field = |run| run.cost_usd;
/// A percentile among the dropped requests is infinite.
const P99: Field = |run| run.p99_s.unwrap_or(f64::INFINITY);
const FIELDS: [(&str, Field); 10] = [
    ("cost_usd", COST),
    ("relative_cost", |run| run.relative_cost),
    ("rrrt_mean", |run| run.rrrt_mean),
    ("p50_s", |run| run.p50_s.unwrap_or(f64::INFINITY)),
    ("p95_s", |run| run.p95_s.unwrap_or(f64::INFINITY)),
    ("p99_s", P99),
    ("cold_start_share", |run| run.cold_start_share),
    ("vm_share", |run| run.vm_share),
    ("vms_mean", |run| run.vms_mean),
    ("objective", OBJECTIVE),
];

/// Schedulers on the same requests.
pub struct Comparison {
    /// Each by name, with its figures under each seed.
    pub entries: Vec<(String, Vec<Figures>)>,
    /// One for each run.
    pub seeds: Vec<Seed>,
    /// The name of the entry that the others are paired with.
    pub baseline: Option<String>,
    /// What a reader of the figures should know.
    pub notes: Vec<String>,
}

#[derive(Serialize)]
struct Row<'a> {
    policy: &'a str,
    seed: String,
    #[serde(flatten)]
    figures: Figures,
}

/// One entry of a list of `policies`, given how a field is estimated.
pub fn policy_json(name: &str, estimate: impl Fn(Field) -> Estimate) -> Map<String, Value> {
    let mut object = Map::from_iter([("name".to_owned(), name.into())]);
    for (key, field) in COUNTS {
        estimate(field).insert_count_into(&mut object, key);
    }
    for (key, field) in FIELDS {
        estimate(field).insert_into(&mut object, key);
    }
    object.insert("bound_applies".to_owned(), false.into());
    object
}

/// A row for each of `names`, given how a field is estimated for the one at an index. The best is marked.
pub fn figures_table(names: &[&str], estimate: impl Fn(usize, Field) -> Estimate) -> DisplayTable {
    let mut table =
        DisplayTable::new(["scheduler", "objective", "bill", "delay", "p99", "cold", "on VMs", "VMs", "dropped"]);
    for (index, &name) in names.iter().enumerate() {
        let mean = |field: Field| estimate(index, field).mean;
        table.row([
            name.to_owned(),
            estimate(index, OBJECTIVE).format_with(|value| format::fixed(value, 3)),
            format::dollars(mean(COST)),
            format::percent(mean(|run| run.rrrt_mean - 1.0)),
            format::seconds(mean(P99)),
            format::percent(mean(|run| run.cold_start_share)),
            format::percent(mean(|run| run.vm_share)),
            format::fixed(mean(|run| run.vms_mean), 1),
            format::percent(mean(|run| run.dropped as f64 / run.arrived.max(1) as f64)),
        ]);
    }
    if let Some(best) =
        (0..names.len()).min_by(|&a, &b| estimate(a, OBJECTIVE).mean.total_cmp(&estimate(b, OBJECTIVE).mean))
    {
        table.highlight(best);
    }
    table
}

impl Comparison {
    /// What `tidescale compare --json` prints.
    pub fn json(&self) -> Value {
        let names = self.names().into_iter().enumerate();
        let policies: Vec<_> =
            names.map(|(index, name)| policy_json(name, |field| self.estimate(index, field))).collect();
        let mut object =
            json!({"format_version": 1, "seeds": self.seeds, "policies": policies, "bound": null, "notes": self.notes});
        self.samples().insert_into(&mut object);
        object
    }

    /// The table and the notes, for a terminal.
    pub fn text(&self) -> String {
        let differences = self.samples().table().map(|table| format!("{table}\n\n")).unwrap_or_default();
        format!("{}\n\n{differences}{}", self.table(), self.all_notes().join("\n"))
    }

    /// Writes the page, its figures, every run as CSV and Parquet, and last `summary.json`.
    pub fn write(&self, folder: &OutputFolder) -> Result<(), RunError> {
        let mut rows = Vec::new();
        for (policy, runs) in &self.entries {
            rows.extend(runs.iter().zip(&self.seeds).map(|(&figures, seed)| Row {
                policy,
                seed: seed.to_string(),
                figures,
            }));
        }
        Table::from_rows(rows).and_then(|table| table.write(folder, "runs")).map_err(report_error)?;
        self.page().write(folder).map_err(report_error)?;
        Ok(folder.write("summary.json", format!("{:#}\n", self.json()))?)
    }

    fn names(&self) -> Vec<&str> {
        self.entries.iter().map(|(name, _)| name.as_str()).collect()
    }

    fn estimate(&self, index: usize, field: Field) -> Estimate {
        Estimate::of(self.entries[index].1.iter().map(field))
    }

    fn table(&self) -> DisplayTable {
        figures_table(&self.names(), |index, field| self.estimate(index, field))
    }

    fn samples(&self) -> Samples<'_> {
        Samples {
            key: "objective",
            show: |value| format::fixed(value, 3),
            entries: self
                .entries
                .iter()
                .map(|(name, runs)| (name.as_str(), runs.iter().map(OBJECTIVE).collect()))
                .collect(),
            baseline: self.baseline.as_deref(),
            over_parts: false,
        }
    }

    fn all_notes(&self) -> Vec<String> {
        let seeds = if self.seeds.len() > 1 {
            self.samples().sentence()
        } else {
            "One seed; --seeds gives 95 % intervals.".to_owned()
        };
        [OBJECTIVE_SENTENCE.to_owned(), seeds].into_iter().chain(self.notes.iter().cloned()).collect()
    }

    fn page(&self) -> Page {
        let bars = |title: &str, field: Field| {
            let values = (0..self.entries.len()).map(|index| self.estimate(index, field));
            Chart::new(title).categories(self.names()).series(Series::bars("", values).color(Color::BLUE))
        };
        let mut page = Page::new("Schedulers of a workflow on the same requests");
        page.table(&self.table()).bullets(self.all_notes()).figure_grid([
            Figure::new("bill", bars("Bill", COST).y_label("dollars"), ""),
            Figure::new("objective", bars("Objective", OBJECTIVE), ""),
        ]);
        if let Some((table, figure)) = self.samples().table().zip(self.samples().figure()) {
            page.section("Paired differences").table(&table).figure(figure);
        }
        page
    }
}
