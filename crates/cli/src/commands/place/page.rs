//! The folder of `--out`: the solution, the result, and a report with both pictures.

use std::path::Path;

use rayon::prelude::*;
use tidescale_files::OutputFolder;
use tidescale_placement::{Outcome, Search, Solution, optimise};
use tidescale_report::{Chart, Figure, Page, Series, Table, cells};
use tidescale_runner::RunError;

use super::answer::Answer;
use super::{explanation, picture};

pub const FILES: [&str; 7] = [
    "report.html",
    "solution.json",
    "result.json",
    "cost_by_rate.csv",
    "cost_by_rate.parquet",
    "figures/placement.svg",
    "figures/cost_by_rate.svg",
];
pub const CURVE_POINTS: u32 = 40;

/// `search` is what each point of the cost curve may use.
pub fn write(folder: &OutputFolder, source: &Path, answer: &Answer, search: &Search) -> Result<(), RunError> {
    folder.write("solution.json", Solution::to_space4ai(&answer.system, &answer.placement, answer.rate))?;
    folder.write("result.json", format!("{:#}\n", answer.to_json(source)))?;
    let curve = cost_curve(answer, search);
    let mut table = Table::new(["rate", "feasible", "cost", "lower_bound", "proven_optimal"]);
    for (rate, outcome) in &curve {
        let [cost, lower_bound] = [outcome.cost, outcome.lower_bound].map(|value| value.is_finite().then_some(value));
        table.push(cells![*rate, outcome.placement.is_some(), cost, lower_bound, outcome.proven_optimal]);
    }
    table.write(folder, "cost_by_rate").map_err(RunError::failed)?;

    let mut page = Page::new(format!("Placement of {}", source.file_name().unwrap_or_default().display()));
    page.headline(explanation::headline(answer)).paragraph(explanation::assurance(answer));
    if !answer.figures.is_feasible() {
        page.bullets(answer.violations());
    }
    for note in &answer.notes {
        page.notice(note);
    }
    let caption =
        "Requests flow down the arcs, which are thicker the more they carry, and through each row from the left.";
    page.section("The placed application").figure(Figure::from_svg("placement", picture::placed_dag(answer), caption));
    for (heading, table) in explanation::tables(answer) {
        page.section(heading).table(&table);
    }
    let caption = "Each point is a search of its own. Where points are missing, none found a feasible placement.";
    page.section("Cost against the arrival rate").figure(Figure::new(
        "cost_by_rate",
        cost_chart(answer, &curve),
        caption,
    ));
    page.write(folder).map_err(RunError::failed)
}

/// Over the system's range of rates, or else to well past what the placement sustains.
fn cost_curve(answer: &Answer, search: &Search) -> Vec<(f64, Outcome)> {
    let top = 2.0 * answer.highest_rate.unwrap_or(0.0).clamp(answer.rate, 10.0 * answer.rate);
    let (lowest, highest) = answer.system.rate_range().unwrap_or((top / f64::from(CURVE_POINTS), top));
    let (lowest, highest) = (lowest.min(answer.rate), highest.max(answer.rate));
    let rate = |point: u32| lowest + (highest - lowest) * f64::from(point) / f64::from(CURVE_POINTS - 1);
    (0..CURVE_POINTS).into_par_iter().map(rate).map(|rate| (rate, optimise(&answer.system, rate, search))).collect()
}

fn cost_chart(answer: &Answer, curve: &[(f64, Outcome)]) -> Chart {
    let line = |name: &str, figure: fn(&Outcome) -> f64| {
        Series::line(name, curve.iter().map(|(rate, outcome)| (*rate, figure(outcome))))
    };
    let chart = Chart::new("").x_label("requests/s").y_label(format!("cost {}", answer.period())).y_including(0.0);
    let has_gap = curve.iter().any(|(_, outcome)| outcome.lower_bound < outcome.cost);
    let has_bound = has_gap && curve.iter().any(|(_, outcome)| outcome.lower_bound > 0.0);
    chart
        .series(line(if has_gap { "best found" } else { "proven optimum" }, |outcome| outcome.cost).with_markers())
        .all_series(has_bound.then(|| line("lower bound", |outcome| outcome.lower_bound).dashed()))
        .vertical_line("this report's rate", answer.rate)
}
