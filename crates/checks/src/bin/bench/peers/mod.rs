//! Us beside others on the same work, in one table. The peers are installed into `target/peers/`.

mod install;
mod queues;
mod simulators;
mod threads;
mod trainers;

use std::path::{Path, PathBuf};
use std::process::Command;

use tidescale_report::{DisplayTable, format};
use tidescale_runner::RunError;

use crate::placement;

const ROUNDS: u64 = 5;
/// What the C++ SPACE4AI is stated to evaluate in a CPU-second. It is not run here.
const STATED_CANDIDATES: f64 = 10_000.0;

/// Work done a second by us and by the peer, for each round.
type Rounds = Vec<(f64, f64)>;

struct Ratios(DisplayTable);

pub fn run() -> Result<(), RunError> {
    let mut ratios = Ratios::new();
    simulators::measure(&mut ratios)?;
    ratios.add("H-A2C decisions", "tch, a row at a time", &rounds(|_| decisions())?, 8.0);
    let learning = trainers::measure(&mut ratios)?;
    finish_without_peers(ratios)?;
    println!("\n{learning}");
    Ok(())
}

/// Only the rows for which nothing is installed.
pub fn run_own_rows() -> Result<(), RunError> {
    finish_without_peers(Ratios::new())
}

fn finish_without_peers(mut ratios: Ratios) -> Result<(), RunError> {
    match placement::reference_folder() {
        Some(folder) => {
            let round =
                |_| Ok((placement::candidates_per_cpu_second(&folder.join("strict-15c-1"))?, STATED_CANDIDATES));
            ratios.add("placement candidates", "C++ SPACE4AI, as stated", &rounds(round)?, 20.0);
        }
        None => println!("TIDESCALE_REFERENCE_DATA is not set, so placement is left out."),
    }
    threads::measure(&mut ratios)?;
    println!("{}\nMedians of {ROUNDS} rounds. Seconds are CPU time, except for threads.", ratios.0);
    Ok(())
}

impl Ratios {
    fn new() -> Self {
        Self(DisplayTable::new(["work", "peer", "ours a second", "the peer's", "ratio", "its range", "target"]))
    }

    fn add(&mut self, work: &str, peer: &str, rounds: &Rounds, target: f64) {
        let sorted = |value: fn(&(f64, f64)) -> f64| {
            let mut values: Vec<f64> = rounds.iter().map(value).collect();
            values.sort_by(f64::total_cmp);
            values
        };
        let (ratios, middle) = (sorted(|round| round.0 / round.1), rounds.len() / 2);
        let shown = |value: f64| format::significant(value, 3);
        self.0.row([
            work.to_owned(),
            peer.to_owned(),
            shown(sorted(|round| round.0)[middle]),
            shown(sorted(|round| round.1)[middle]),
            shown(ratios[middle]),
            format!("{} to {}", shown(ratios[0]), shown(ratios[rounds.len() - 1])),
            format!("{target}: {}", if ratios[middle] >= target { "met" } else { "missed" }),
        ]);
    }
}

fn rounds(round: impl FnMut(u64) -> Result<(f64, f64), RunError>) -> Result<Rounds, RunError> {
    (1..=ROUNDS).map(round).collect()
}

/// Only `tidescale-rl` calls libtorch, so its example measures this.
fn decisions() -> Result<(f64, f64), RunError> {
    let [ours, theirs] =
        numbers(Command::new("cargo").args(["xtask", "example", "decision_speed"]).current_dir(root()))?;
    Ok((ours, theirs))
}

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// The numbers that a program prints.
fn numbers<const N: usize>(command: &mut Command) -> Result<[f64; N], RunError> {
    let printed = output(command)?;
    let found: Vec<f64> = printed.split_whitespace().filter_map(|word| word.parse().ok()).collect();
    found.try_into().map_err(|_| RunError::failed(format!("{command:?} printed `{printed}`, not {N} numbers")))
}

fn output(command: &mut Command) -> Result<String, RunError> {
    let output = command.output().map_err(|error| RunError::failed(format!("cannot run {command:?}: {error}")))?;
    if !output.status.success() {
        return Err(RunError::failed(format!("{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr))));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
