//! Each service wholly on the shared fleet or wholly on functions, and the search for the best such split.

use std::collections::BTreeSet;

use tidescale_files::InputError;
use tidescale_kernel::Seed;

use crate::deployment::{Deployment, cpu_seconds};
use crate::episode::Episode;
use crate::{Figures, Scenario, Tuning};

/// Up to so many services, every split is tried.
const MOST_FOR_ALL_SPLITS: usize = 4;

/// `on_vms` has an entry for each service.
pub fn run_split(on_vms: &[bool], scenario: &Scenario, seed: Seed) -> Result<Figures, InputError> {
    run_on(on_vms, scenario, &scenario.settings.static_split, seed)
}

pub(crate) fn run_on(on_vms: &[bool], scenario: &Scenario, tuning: &Tuning, seed: Seed) -> Result<Figures, InputError> {
    let episode = Episode::new(scenario, Deployment::Split(on_vms), tuning, seed)?;
    if !on_vms.contains(&true) {
        return Ok(episode.play_in_order());
    }
    Ok(episode.play(|task, scenario| tuning.weights.choose(task, scenario)))
}

/// By service, whether it is on VMs. With many services, no move of a single one improves it.
pub fn best_split(scenario: &Scenario, seed: Seed) -> Result<(Vec<bool>, Figures), InputError> {
    let services = scenario.application.demands.len();
    let all_functions = vec![false; services];
    let mut best = (all_functions.clone(), run_split(&all_functions, scenario, seed)?);
    let mut tried = BTreeSet::from([all_functions]);
    let mut candidates = first_splits(scenario);
    loop {
        for split in candidates {
            if !tried.insert(split.clone()) {
                continue;
            }
            let figures = run_split(&split, scenario, seed)?;
            if figures.objective < best.1.objective {
                best = (split, figures);
            }
        }
        candidates = (0..services).map(|service| with_moved(&best.0, service)).collect();
        if candidates.iter().all(|split| tried.contains(split)) {
            return Ok(best);
        }
    }
}

/// Every split, or else those that put on VMs the services that wait most, since a function bills its waits.
fn first_splits(scenario: &Scenario) -> Vec<Vec<bool>> {
    let demands = &scenario.application.demands;
    if demands.len() <= MOST_FOR_ALL_SPLITS {
        let split_of = |bits: usize| (0..demands.len()).map(|service| bits >> service & 1 == 1).collect();
        return (0..1 << demands.len()).map(split_of).collect();
    }
    let computing_share = |service: usize| cpu_seconds(&demands[service]) / demands[service].mean_stay.as_secs_f64();
    let mut order: Vec<usize> = (0..demands.len()).collect();
    order.sort_by(|&a, &b| computing_share(a).total_cmp(&computing_share(b)));
    let mut split = vec![false; demands.len()];
    let mut splits = Vec::new();
    for service in order {
        split[service] = true;
        splits.push(split.clone());
    }
    splits
}

fn with_moved(split: &[bool], service: usize) -> Vec<bool> {
    let mut moved = split.to_vec();
    moved[service] ^= true;
    moved
}
