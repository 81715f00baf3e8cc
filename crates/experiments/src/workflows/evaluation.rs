//! Every scheduler on the test cases, and the comparisons between them.

use rayon::prelude::*;
use tidescale_files::InputError;
use tidescale_policy::Model;
use tidescale_report::Estimate;
use tidescale_runner::built_in::{self, Group};
use tidescale_runner::{Progress, RunError, workflows};
use tidescale_workflows::{Figures, Scheduler, Settings};

use super::cases::{Case, Cases};
use super::training::{AGENT, Trained};

pub(super) const AFTER_IMITATION: &str = "h-a2c after imitation";
pub(super) const AFTER_PPO: &str = "h-a2c after PPO";

pub(super) struct Tested {
    pub cases: Vec<Case>,
    /// The rules, and then the agent's stages.
    pub entrants: Vec<Entrant>,
}

pub(super) struct Entrant {
    pub name: &'static str,
    /// By case, and by training seed if it has any.
    pub runs: Vec<Vec<Figures>>,
}

/// Some of the test cases.
pub(super) struct Slice<'a> {
    pub name: String,
    pub tested: &'a Tested,
    pub cases: Vec<usize>,
}

pub(super) fn rules() -> impl Iterator<Item = &'static str> {
    built_in::names(&[Group::WorkflowRule])
}

pub(super) fn run(
    cases: &Cases,
    tuned: &Settings,
    trained: &[Trained],
    progress: &dyn Progress,
) -> Result<Tested, RunError> {
    let cases = cases.for_testing(tuned)?;
    let mut lineup = Vec::new();
    for name in rules() {
        lineup.push((name, vec![workflows::scheduler(name)?]));
    }
    let agents = |stage: fn(&Trained) -> &Model| -> Result<Vec<Scheduler>, InputError> {
        trained.iter().map(|trained| Scheduler::agent(stage(trained).clone())).collect()
    };
    lineup.push((AFTER_IMITATION, agents(|trained| &trained.after_imitation)?));
    lineup.push((AFTER_PPO, agents(|trained| &trained.after_ppo)?));
    lineup.push((AGENT, agents(|trained| &trained.kept)?));

    progress.begin("testing", (lineup.len() * cases.len()) as u64);
    let mut entrants = Vec::new();
    for (name, schedulers) in lineup {
        let runs = cases.par_iter().with_max_len(1).map(|case| {
            let runs = schedulers.iter().map(|scheduler| scheduler.run(&case.scenario, case.seed)).collect();
            progress.advance(1);
            runs
        });
        entrants.push(Entrant { name, runs: runs.collect::<Result<_, InputError>>()? });
    }
    Ok(Tested { cases, entrants })
}

impl Tested {
    pub fn all(&self) -> Slice<'_> {
        Slice { name: "all".to_owned(), tested: self, cases: (0..self.cases.len()).collect() }
    }

    /// All cases, then those of each graph, then those of each kind of traffic.
    pub fn slices(&self) -> Vec<Slice<'_>> {
        let mut slices = vec![self.all()];
        let graphs = self.cases.iter().map(|case| case.graph.as_str()).enumerate();
        for (index, name) in graphs.chain(self.cases.iter().map(|case| case.traffic).enumerate()) {
            match slices[1..].iter_mut().find(|slice| slice.name == name) {
                Some(slice) => slice.cases.push(index),
                None => slices.push(Slice { name: name.to_owned(), tested: self, cases: vec![index] }),
            }
        }
        slices
    }
}

impl Slice<'_> {
    /// The mean, with an interval that covers other cases and other training seeds.
    pub fn estimate(&self, entrant: &str, field: impl Fn(&Figures) -> f64) -> Estimate {
        Estimate::crossed(&self.values(entrant, field)).unwrap_or(f64::NAN.into())
    }

    /// The geometric mean of one's objective over the other's, less 1. The interval is that of the logarithms.
    pub fn change(&self, entrant: &str, baseline: &str) -> Estimate {
        let logs = |entrant| self.values(entrant, |run| run.objective.ln());
        let log_ratio = Estimate::crossed_paired(&logs(entrant), &logs(baseline)).unwrap_or(f64::NAN.into());
        let ratio = log_ratio.mean.exp();
        let mut change = log_ratio.scaled(ratio);
        change.mean = ratio - 1.0;
        change
    }

    /// The rule with the lowest objective on these very cases.
    pub fn best_rule(&self) -> &'static str {
        let score = |rule| self.estimate(rule, |run| run.objective.ln()).mean;
        rules().min_by(|a, b| score(a).total_cmp(&score(b))).unwrap_or_default()
    }

    fn values(&self, entrant: &str, field: impl Fn(&Figures) -> f64) -> Vec<Vec<f64>> {
        let entrants = self.tested.entrants.iter().filter(|other| other.name == entrant);
        let runs = entrants.flat_map(|entrant| self.cases.iter().map(|&case| &entrant.runs[case]));
        runs.map(|by_seed| by_seed.iter().map(&field).collect()).collect()
    }
}
