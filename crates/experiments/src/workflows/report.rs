//! What the study writes: its page, its tables and its summary.

use serde::Serialize;
use serde_json::{Map, Value, json};
use tidescale_comparisons::workflows::{OBJECTIVE_SENTENCE, figures_table, policy_json};
use tidescale_files::OutputFolder;
use tidescale_report::format::{self, signed_percent};
use tidescale_report::{Chart, DisplayTable, Estimate, Figure, Page, ReportError, Series, Table, cells};
use tidescale_workflows::Figures;

use super::cases::Cases;
use super::evaluation::{AFTER_IMITATION, AFTER_PPO, Slice, Tested, rules};
use super::settings::StudySettings;
use super::training::{AGENT, Trained};
use crate::Profile;

pub(super) const TITLE: &str = "Scheduling workflows over functions and VMs";
const TEACHER: &str = "critical-path";
const CHANGE_SENTENCE: &str = "A change is the geometric mean over the cases of one objective over the other, on the \
    same requests. Intervals are 95 % and cover both cases and training seeds.";

pub(super) struct Findings<'a> {
    pub profile: Profile,
    pub settings: &'a StudySettings,
    pub cases: &'a Cases,
    /// The tuned settings.
    pub changes: toml::Table,
    pub trained: Vec<Trained>,
    pub tested: Tested,
}

#[derive(Serialize)]
struct Row<'a> {
    scenario: &'a str,
    case: usize,
    trace: &'a str,
    policy: &'a str,
    training_seed: Option<String>,
    #[serde(flatten)]
    figures: Figures,
}

impl Findings<'_> {
    /// The tables, the figures and the page.
    pub fn write(&self, folder: &OutputFolder) -> Result<(), ReportError> {
        Table::from_rows(self.rows())?.write(folder, "runs")?;
        let mut training = Table::new(["seed", "update", "validation_objective_over_rule"]);
        for Trained { seed, validations, .. } in &self.trained {
            for &(update, score) in validations {
                training.push(cells![seed.to_string(), update, score]);
            }
        }
        training.write(folder, "training")?;
        self.page().write(folder)
    }

    pub fn json(&self) -> Value {
        let names = self.cases.files().map(|path| path.file_name().unwrap_or_default().to_string_lossy().into_owned());
        let inputs: Vec<String> =
            if self.cases.is_synthetic() { vec!["synthetic".to_owned()] } else { names.collect() };
        json!({
            "format_version": 1,
            "profile": self.profile,
            "inputs": inputs,
            "synthetic": self.cases.is_synthetic(),
            "training_seeds": self.trained.len(),
            "scenarios": self.tested.slices().iter().map(scenario_json).collect::<Vec<_>>(),
            "notes": self.notices(),
        })
    }

    pub fn text(&self) -> String {
        let all = self.tested.all();
        let tables = [table_of(&all), self.changes_table(), self.stages_table()].map(|table| table.to_string());
        let notes = [OBJECTIVE_SENTENCE, CHANGE_SENTENCE].map(str::to_owned).into_iter().chain(self.notices());
        format!("{}\n\n{}\n\n{}", self.headline(), tables.join("\n\n"), notes.collect::<Vec<_>>().join("\n"))
    }

    fn rows(&self) -> Vec<Row<'_>> {
        let mut rows = Vec::new();
        for entrant in &self.tested.entrants {
            let is_a_rule = rules().any(|rule| rule == entrant.name);
            for (index, (case, runs)) in self.tested.cases.iter().zip(&entrant.runs).enumerate() {
                rows.extend(runs.iter().zip(&self.trained).map(|(&figures, trained)| Row {
                    scenario: &case.graph,
                    case: index + 1,
                    trace: case.traffic,
                    policy: entrant.name,
                    training_seed: (!is_a_rule).then(|| trained.seed.to_string()),
                    figures,
                }));
            }
        }
        rows
    }

    fn headline(&self) -> String {
        let all = self.tested.all();
        let change = |baseline| all.change(AGENT, baseline).format_with(signed_percent);
        format!(
            "On {} held-out cases, the agent changes the objective by {} against functions alone, by {} against VMs \
             alone, and by {} against the best tuned rule, {}.",
            all.cases.len(),
            change("serverless-only"),
            change("vm-only"),
            change(all.best_rule()),
            all.best_rule(),
        )
    }

    fn notices(&self) -> Vec<String> {
        let mut notices = Vec::new();
        if self.cases.is_synthetic() {
            notices.push("All graphs and traffic are synthetic. Pass `--traces DIR` to use real ones.".to_owned());
        } else if self.cases.measured.is_empty() {
            let folder = &self.settings.measured.folder;
            notices
                .push(format!("All graphs are synthetic, since there is no folder {folder} from that of the traces."));
        }
        if self.profile != Profile::Paper {
            notices.push(format!(
                "The profile {} leaves the rules under-tuned and the agent under-trained, so which is better is not \
                 tested at this budget.",
                self.profile
            ));
        }
        notices
    }

    fn changes_table(&self) -> DisplayTable {
        let mut table = DisplayTable::new(["h-a2c against (%)", "cases"].into_iter().chain(rules()));
        for slice in self.tested.slices() {
            let changes = rules().map(|rule| in_percent(slice.change(AGENT, rule)));
            table.row([slice.name.clone(), slice.cases.len().to_string()].into_iter().chain(changes));
        }
        table
    }

    fn stages_table(&self) -> DisplayTable {
        let mut table = DisplayTable::new([
            "stages (%)",
            "imitation against its teacher",
            "PPO against imitation",
            "kept against imitation",
        ]);
        for slice in self.tested.slices() {
            let pairs = [(AFTER_IMITATION, TEACHER), (AFTER_PPO, AFTER_IMITATION), (AGENT, AFTER_IMITATION)];
            let changes = pairs.map(|(stage, before)| in_percent(slice.change(stage, before)));
            table.row([slice.name.clone()].into_iter().chain(changes));
        }
        table
    }

    fn page(&self) -> Page {
        let mut page = Page::new(TITLE);
        page.subtitle(format!("Profile {}, {} training seeds.", self.profile, self.trained.len()));
        for notice in self.notices() {
            page.notice(notice);
        }
        page.headline(self.headline()).paragraph(OBJECTIVE_SENTENCE).paragraph(CHANGE_SENTENCE);
        let slices = self.tested.slices();
        page.section("Schedulers on held-out graphs and traffic")
            .table(&table_of(&slices[0]))
            .table(&self.changes_table());
        page.figure(Figure::new("objective", objective_chart(&slices), "Geometric means. Lower is better."));
        for slice in &slices[1..] {
            page.details(&slice.name, |page| {
                page.table(&table_of(slice));
            });
        }
        page.section("What imitation and PPO each gave").paragraph(
            "The agent first imitates `critical-path`. Of that and its later checkpoints, the best by validation is kept.",
        );
        page.table(&self.stages_table());
        page.figure(Figure::new(
            "training",
            self.training_chart(),
            "On the validation cases. Update 0 is after imitation.",
        ));
        page.section("Method").bullets(self.method()).details("The tuned settings", |page| {
            page.code(self.changes.to_string());
        });
        page
    }

    fn training_chart(&self) -> Chart {
        let curves = self.trained.iter().map(|trained| {
            let points = trained.validations.iter().map(|&(update, score)| (update as f64, score));
            Series::line(format!("seed {}", trained.seed), points).with_markers()
        });
        let chart = Chart::new("Objective over the rule's").x_label("updates of PPO").all_series(curves);
        chart.horizontal_line(TEACHER, 1.0)
    }

    fn method(&self) -> Vec<String> {
        let StudySettings { cloud, cases, tuning, training, .. } = self.settings;
        let [least, most] = cases.busy_vcpus;
        let [bursty, smooth] = self.cases.traffic_names();
        vec![
            format!(
                "A case is one graph under {} of traffic in the cloud `{cloud}`, scaled to {least} to {most} busy \
                 vCPUs and at most {} tasks.",
                cases.length,
                format::count(cases.most_tasks)
            ),
            format!(
                "Three cases in four have a single function's traffic (`{bursty}`), and one a large site's (`{smooth}`)."
            ),
            "Chains, fan-outs and call trees are synthetic. Training, validation and test share no graph and no \
             traffic, and measured graphs serve only for testing."
                .to_owned(),
            format!(
                "Each rule is tuned on {} training cases, in three rounds of {} trials for each setting that it reads. \
                 `static-split` also searches its split on the very requests of each test case.",
                cases.tuning, tuning.trials_per_setting
            ),
            format!(
                "The agent has the fleet and the functions of `critical-path`, and sees the estimates that the rule \
                 weighs. PPO learns from {} tasks.",
                format::count(training.updates * training.episodes_per_update * training.episode_steps)
            ),
        ]
    }
}

/// Without the sign of percent, which would make a table too wide.
fn in_percent(change: Estimate) -> String {
    change.format_with(|value| format!("{:+.1}", 100.0 * value))
}

fn table_of(slice: &Slice<'_>) -> DisplayTable {
    let names: Vec<&str> = slice.tested.entrants.iter().map(|entrant| entrant.name).collect();
    figures_table(&names, |index, field| slice.estimate(names[index], field))
}

fn scenario_json(slice: &Slice<'_>) -> Value {
    let policy = |name: &str| {
        let mut policy = policy_json(name, |field| slice.estimate(name, field));
        let mut changes = Map::new();
        for rule in rules() {
            slice.change(name, rule).insert_into(&mut changes, rule);
        }
        policy.insert("objective_change".to_owned(), changes.into());
        policy
    };
    let policies: Vec<_> = slice.tested.entrants.iter().map(|entrant| policy(entrant.name)).collect();
    json!({"name": slice.name, "cases": slice.cases.len(), "best_rule": slice.best_rule(), "policies": policies})
}

fn objective_chart(slices: &[Slice<'_>]) -> Chart {
    let bars = |name: &str| {
        let means = slices.iter().map(|slice| slice.estimate(name, |run| run.objective.ln()).mean.exp());
        Series::bars(name, means.map(Estimate::from))
    };
    Chart::new("Objective")
        .categories(slices.iter().map(|slice| &slice.name))
        .all_series(rules().chain([AGENT]).map(bars))
}
