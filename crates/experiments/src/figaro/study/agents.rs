//! The offline stage: the search over Table 1, and an agent of each kind for each seed.

use std::collections::BTreeMap;
use std::sync::Arc;

use cpu_time::{ProcessTime, ThreadTime};
use rayon::prelude::*;
use serde_json::json;
use tidescale_figaro::{Selection, TrafficSource, shipped_learned};
use tidescale_files::OutputFolder;
use tidescale_policy::Model;
use tidescale_recipes::{LearnedRecipe, Tuning};
use tidescale_runner::{Progress, RunError, Silent};
use tidescale_search::Trial;

use super::plan::{Agents, Case, Plan};
use crate::resume;

/// One policy for each seed.
pub struct Trained {
    pub models: Vec<Arc<Model>>,
    /// Of the paper's agent: the checkpoints of the same runs that have the lowest cost.
    pub by_cost: Vec<Arc<Model>>,
    /// For one of them, on average.
    pub cpu_seconds: f64,
}

impl FromIterator<(Vec<Model>, f64)> for Trained {
    /// Each run gives the policy that it keeps, and may then give the one that cost selects.
    fn from_iter<I: IntoIterator<Item = (Vec<Model>, f64)>>(runs: I) -> Self {
        let (runs, seconds): (Vec<Vec<Model>>, Vec<f64>) = runs.into_iter().unzip();
        let each = |index: usize| runs.iter().filter_map(|models| models.get(index).cloned().map(Arc::new)).collect();
        Self { models: each(0), by_cost: each(1), cpu_seconds: seconds.iter().sum::<f64>() / runs.len() as f64 }
    }
}

/// The first scenario with the paper's agents, whose system the search and Figure 4 use.
pub fn main_case(plan: &Plan) -> Option<&Case> {
    plan.cases.iter().find(|case| case.agents != Agents::None)
}

/// Every trial of the search. The agents of the study keep Table 1's optimal values, which are its first trial.
pub fn search(plan: &Plan, folder: &OutputFolder, progress: &dyn Progress) -> Result<Vec<Trial>, RunError> {
    let Some(case) = main_case(plan) else { return Ok(Vec::new()) };
    let mut config = plan.config.clone();
    (config.paper.offline.iterations, config.problem) = (plan.study.search_iterations, case.config.problem.clone());
    let inputs = json!([
        case.system,
        config.problem,
        config.workload,
        config.paper,
        config.search,
        plan.study.search_trials,
        plan.seed
    ]);
    progress.begin("searching Table 1's ranges", plan.study.search_trials as u64);
    let (trials, best): (Vec<Trial>, String) = resume::part(folder, "search", &inputs, || {
        let source = TrafficSource::Bimodal(config.workload.clone());
        let tuning = Tuning::new(&config, &case.problem, [&source; 2], plan.study.search_trials, plan.seed);
        let mut tuned = tuning.run("paper", progress)?;
        tuned.config.paper.offline.iterations = plan.config.paper.offline.iterations;
        Ok((tuned.found.trials, tuned.config.to_toml()?))
    })?;
    folder.write("tuned/paper.toml", best)?;
    Ok(trials)
}

/// By [`Case::agent_name`]. They train on bimodal traffic with nominal demands, whatever the scenario.
pub fn train_paper_agents(
    plan: &Plan,
    folder: &OutputFolder,
    progress: &dyn Progress,
) -> Result<BTreeMap<String, Trained>, RunError> {
    let with_agents = plan.cases.iter().rev().filter(|case| case.agents != Agents::None);
    let cases: BTreeMap<String, &Case> = with_agents.map(|case| (case.agent_name(), case)).collect();
    let (seeds, source) = (plan.seeds(), TrafficSource::Bimodal(plan.config.workload.clone()));
    progress.begin("training the paper's agent", (cases.len() * seeds.len()) as u64);
    let train = |(name, case): (String, &Case)| {
        let runs = seeds.par_iter().with_max_len(1).map(|&seed| {
            let inputs = json!([case.system, case.config.problem, plan.config.workload, case.config.paper]);
            let trained = resume::policies(folder, &format!("{name}-{seed}"), &inputs, |files| {
                let start = ThreadTime::now();
                let recipe = &case.config.paper;
                let run = recipe.train_in(Some(files), &case.problem, [&source; 2], seed, &Silent)?;
                let models = vec![run.kept(recipe.offline.select_by)?.0, run.kept(Selection::Cost)?.0];
                Ok((models, start.elapsed().as_secs_f64()))
            });
            trained.inspect(|_| progress.advance(1))
        });
        Ok((name.clone(), runs.collect::<Result<Vec<_>, RunError>>()?.into_iter().collect()))
    };
    cases.into_par_iter().map(train).collect()
}

pub fn train_learned(plan: &Plan, folder: &OutputFolder, progress: &dyn Progress) -> Result<Trained, RunError> {
    let (config, seeds) = (&plan.config, plan.seeds());
    if !plan.study.trains_learned {
        return seeds.iter().map(|_| Ok((vec![shipped_learned()?], 0.0))).collect();
    }
    progress.begin("training `learned`", u64::from(config.learned.rounds) * seeds.len() as u64);
    let problems = LearnedRecipe::built_in_problems(&config.problem)?;
    let real = plan.wikipedia.as_ref().map(|split| split.as_references(&config.workload));
    let inputs =
        json!([config.problem, config.workload, config.learned, real.is_some().then(|| plan.inputs()[0].take())]);
    let train = |&seed| {
        resume::policies(folder, &format!("learned-{seed}"), &inputs, |files| {
            let (start, real) = (ProcessTime::now(), real.as_ref().map(|[training, ..]| training));
            let model = config.learned.train_in(Some(files), &problems, (&config.workload, real), seed, progress)?;
            Ok((vec![model], start.elapsed().as_secs_f64()))
        })
    };
    seeds.iter().map(train).collect()
}
