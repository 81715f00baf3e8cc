//! One scenario: the heuristics are tuned for it, and then every controller meets the same held-out traces.

use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tidescale_comparisons::figaro::Row;
use tidescale_figaro::{ControllerSettings, Episode, Figures, TrafficSource, hindsight_optimum};
use tidescale_files::OutputFolder;
use tidescale_policy::Model;
use tidescale_recipes::Tuning;
use tidescale_report::Estimate;
use tidescale_runner::figaro::Contender;
use tidescale_runner::{Progress, RunError, Silent};

use super::agents::Trained;
use super::plan::{Agents, Case, Plan};
use crate::resume;

pub const TUNED: [&str; 4] = ["threshold", "hpa", "margin", "trend"];
/// The windows of one of the generator's episodes.
const EPISODE_WINDOWS: u64 = 600;
/// Ends the name of an agent whose checkpoint was selected by its cost.
pub const BY_COST: &str = "-by-cost";
/// The windows that one point of a curve covers.
pub const BLOCK: usize = 50;

pub struct Measured<'a> {
    pub case: &'a Case,
    pub tuned: ControllerSettings,
    /// For each controller, a run for each seed.
    pub controllers: Vec<(&'static str, Vec<Run>)>,
    pub optima: Option<Vec<f64>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Run {
    pub figures: Figures,
    pub blocks: Vec<Block>,
}

/// Means over [`BLOCK`] windows.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Block {
    pub cost: f64,
    pub violation_rate: f64,
    pub delay_s: f64,
    /// The worst response time over its bound.
    pub pressure: f64,
}

impl Measured<'_> {
    pub fn runs(&self, controller: &str) -> Option<&[Run]> {
        self.controllers.iter().find(|(name, _)| *name == controller).map(|(_, runs)| runs.as_slice())
    }

    pub fn mean(&self, controller: &str, of: impl Fn(&Run) -> f64) -> Option<Estimate> {
        Some(Estimate::of(self.runs(controller)?.iter().map(of)))
    }

    pub fn rows(&self) -> Vec<Row<'_>> {
        let row = |(name, runs): &(&'static str, Vec<Run>)| Row {
            name,
            is_untuned: false,
            runs: runs.iter().map(|run| run.figures).collect(),
        };
        self.controllers.iter().map(row).collect()
    }
}

pub fn measure<'a>(
    (plan, case): (&Plan, &'a Case),
    (paper, learned): (Option<&Trained>, &Trained),
    folder: &OutputFolder,
    progress: &dyn Progress,
) -> Result<Measured<'a>, RunError> {
    let (config, name, study) = (&case.config, &case.name, &plan.study);
    let seeds: Vec<_> = (0..case.tests.len()).map(|index| plan.test_seed(index)).collect();
    let traffic = case.tests.iter().zip(&seeds).map(|(test, &seed)| test.draw(&case.problem, seed));
    let traffic = traffic.collect::<Result<Vec<_>, _>>()?;
    let requests: Vec<f64> = traffic.iter().map(|traffic| traffic.workload().expected_requests()).collect();
    let scenario =
        json!([case.system, config.problem, config.conditions, config.workload, case.inputs, seeds, requests]);
    let names = names(case.agents);
    let to_tune: Vec<&str> = TUNED.into_iter().filter(|target| names.contains(target)).collect();
    progress.begin(&format!("scenario {name}"), (to_tune.len() + names.len()) as u64);

    let inputs = json!([scenario, config.controllers, config.search, study.tuning_trials, study.tuning_episodes]);
    let tuned: ControllerSettings = resume::part(folder, &format!("{name}/tuned"), &inputs, || {
        let tuning = Tuning::new(config, &case.problem, case.sources.each_ref(), study.tuning_trials, plan.seed);
        // A recorded trace is repeated until a trial is as long as on the generator's episodes.
        let tuning = match case.sources[0] {
            TrafficSource::Fixed(_) => tuning.with_windows(study.tuning_episodes * EPISODE_WINDOWS)?,
            _ => tuning.with_episodes(study.tuning_episodes),
        };
        tuning.run_each(&to_tune, &Silent)
    })?;
    let mut tuned_config = config.clone();
    tuned_config.controllers = tuned.clone();
    if !to_tune.is_empty() {
        folder.write(&format!("tuned/{name}.toml"), tuned_config.to_toml()?)?;
    }
    progress.advance(to_tune.len() as u64);

    let evaluate = |controller: &'static str| {
        let models = match controller {
            "srl" | "drl" => paper.map(|trained| trained.models.as_slice()),
            "srl-by-cost" | "drl-by-cost" => paper.map(|trained| trained.by_cost.as_slice()),
            "learned" | "learned-online" => Some(learned.models.as_slice()),
            _ => None,
        };
        let contender = |index: usize| match (controller, models.map(|models| &models[index])) {
            ("drl" | "drl-by-cost" | "learned-online", Some(model)) => {
                config.online.continuing(controller, model.clone())
            }
            (_, Some(model)) => Contender::from_model(controller, Model::clone(model)),
            _ => Contender::heuristic(controller, &tuned).unwrap_or_else(|| config.online.untaught(&config.paper)),
        };
        let learns = Contender::ONLINE
            .contains(&controller.trim_end_matches(BY_COST))
            .then_some((&config.online, &config.paper));
        let inputs = json!([scenario, TUNED.contains(&controller).then_some(&tuned), models.map(trainings), learns]);
        let runs = resume::part(folder, &format!("{name}/{controller}"), &inputs, || {
            let runs = traffic.par_iter().zip(&seeds).enumerate().with_max_len(1).map(|(index, (traffic, &seed))| {
                let episode = Episode::new(&case.problem, &config.conditions, traffic.clone(), seed)?;
                run(episode, contender(index).controller(&case.problem, seed)?.as_mut())
            });
            runs.collect()
        });
        progress.advance(1);
        Ok((controller, runs?))
    };
    let controllers = names.into_par_iter().map(evaluate).collect::<Result<_, RunError>>()?;
    let optima = resume::part(folder, &format!("{name}/optimum"), &scenario, || {
        Ok(traffic.par_iter().map(|traffic| hindsight_optimum(&case.problem, &config.conditions, traffic)).collect())
    })?;
    Ok(Measured { case, tuned, controllers, optima })
}

fn names(agents: Agents) -> Vec<&'static str> {
    let of_paper = ["srl", "drl", "rrl", "srl-by-cost", "drl-by-cost"];
    match agents {
        Agents::None => [Contender::HEURISTICS, &["learned"]].concat(),
        Agents::Static => [Contender::HEURISTICS, &["srl", "srl-by-cost", "learned"]].concat(),
        Agents::Online => [Contender::HEURISTICS, &of_paper, &["learned", "learned-online"]].concat(),
        Agents::Paper => [&["cs4aid"], &of_paper[..]].concat(),
    }
}

/// How a policy was trained decides its weights.
fn trainings(models: &[Arc<Model>]) -> Vec<&Value> {
    models.iter().map(|model| model.training()).collect()
}

fn run(mut episode: Episode, controller: &mut dyn tidescale_figaro::Controller) -> Result<Run, RunError> {
    let mut blocks = Vec::new();
    while !episode.is_over() {
        let mut outcomes = Vec::with_capacity(BLOCK);
        while outcomes.len() < BLOCK && !episode.is_over() {
            outcomes.push(episode.advance(controller)?.1);
        }
        let mean =
            |of: fn(&tidescale_figaro::Outcome) -> f64| outcomes.iter().map(of).sum::<f64>() / outcomes.len() as f64;
        blocks.push(Block {
            cost: mean(|outcome| outcome.cost),
            violation_rate: mean(|outcome| f64::from(outcome.violated)),
            delay_s: mean(|outcome| outcome.delay_s),
            pressure: mean(|outcome| outcome.pressure),
        });
    }
    Ok(Run { figures: episode.figures(), blocks })
}
