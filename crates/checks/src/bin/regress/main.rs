//! Holds seeded short runs against the baselines in `data/regress/`.

mod figaro;
mod figure;
mod hybrid;
mod workflows;

use std::collections::BTreeMap;
use std::path::Path;
use std::process::ExitCode;

use clap::Parser;
use serde::{Deserialize, Serialize};
use tidescale_files::{read_text, write_atomically};
use tidescale_runner::RunError;

use figure::Figure;

type Suite = fn() -> Result<Vec<Figure>, RunError>;

const SUITES: [(&str, Suite); 3] =
    [("hybrid", hybrid::figures), ("figaro", figaro::figures), ("workflows", workflows::figures)];

#[derive(Parser)]
#[command(name = "cargo xtask regress")]
struct Arguments {
    /// The suites to run [default: all]
    #[arg(value_parser = SUITES.map(|(name, _)| name))]
    suites: Vec<String>,

    /// Store what is measured as the new baselines, after a change that is meant to alter results
    #[arg(long)]
    accept: bool,
}

#[derive(Serialize, Deserialize)]
struct Baselines {
    format_version: u32,
    figures: BTreeMap<String, f64>,
}

fn main() -> ExitCode {
    match check(&Arguments::parse()) {
        Ok(0) => return ExitCode::SUCCESS,
        Ok(_) => eprintln!("If the change is meant, run `cargo xtask regress --accept` and say why in the commit."),
        Err(error) => eprintln!("error: {error}"),
    }
    ExitCode::FAILURE
}

/// Runs the suites and counts the figures that fail.
fn check(arguments: &Arguments) -> Result<usize, RunError> {
    let (mut passed, mut failures) = (0, Vec::new());
    for (name, suite) in SUITES {
        if !arguments.suites.is_empty() && !arguments.suites.iter().any(|wanted| wanted == name) {
            continue;
        }
        let figures = suite()?;
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../../data/regress/{name}.json"));
        if arguments.accept {
            let baselines =
                Baselines { format_version: 1, figures: figures.iter().filter_map(Figure::baseline).collect() };
            write_atomically(&path, serde_json::to_string_pretty(&baselines).map_err(RunError::failed)? + "\n")?;
        }
        let mut baselines: Baselines = serde_json::from_str(&read_text(&path)?).map_err(RunError::failed)?;
        for figure in &figures {
            match figure.check(&mut baselines.figures) {
                Ok(()) => passed += 1,
                Err(failure) => failures.push(format!("{name}: {failure}")),
            }
        }
        failures.extend(baselines.figures.keys().map(|figure| format!("{name}: {figure} is no longer measured")));
    }
    failures.iter().for_each(|failure| println!("{failure}"));
    println!("regress: {passed} passed, {} failed", failures.len());
    Ok(failures.len())
}
