//! Our PPO and DQN beside Stable-Baselines3's: speed, and the return after equal steps.
//!
//! `scripts/peers/stable_baselines.py` is the other side, with the same networks, batches and updates.

use std::path::Path;
use std::process::Command;

use tidescale_figaro::{AutoscaleEnvironment, Observation};
use tidescale_hybrid::{Recipe, RoutingEnvironment};
use tidescale_kernel::Seed;
use tidescale_policy::{
    Action, Activation, Environment, Flatten, Learner, Model, NetworkPolicy, PolicyError, Shape, Spec, Step, Transition,
};
use tidescale_report::{DisplayTable, Estimate, format};
use tidescale_rl::{Dqn, DqnSettings, Ppo, PpoSettings, TdLoss, play_episode};
use tidescale_runner::RunError;
use tidescale_runner::sweep::{Case, Problem};

use super::{Ratios, install, numbers, rounds};
use crate::measure::cpu_seconds;

const TEST_SEEDS: [Seed; 3] = [Seed(1001), Seed(1002), Seed(1003)];

type MakeLearner = fn(&Spec, Seed) -> Result<Box<dyn Learner>, PolicyError>;

struct Race {
    /// As the Python script knows it.
    name: &'static str,
    work: &'static str,
    peer: &'static str,
    target: f64,
    steps: u64,
    update_every: u64,
    environment: fn() -> Result<Box<dyn Environment>, RunError>,
    learner: MakeLearner,
    /// Whether the test draws actions, rather than taking the best.
    samples: bool,
}

const RACES: [Race; 2] = [
    Race {
        name: "ppo",
        work: "flat PPO steps",
        peer: "MaskablePPO",
        target: 10.0,
        steps: 38_400,
        // Table V's 50 minibatches of 128.
        update_every: 6_400,
        environment: routing,
        learner: ppo,
        samples: true,
    },
    Race {
        name: "dqn",
        work: "DQN steps",
        peer: "Stable-Baselines3",
        target: 3.0,
        steps: 30_000,
        update_every: 4,
        environment: autoscaling,
        learner: dqn,
        samples: false,
    },
];

/// Adds the speeds, and returns the text on learning.
pub fn measure(ratios: &mut Ratios) -> Result<String, RunError> {
    let python = install::stable_baselines()?;
    let mut table =
        DisplayTable::new(["learner", "untrained", "ours", "the peer's", "ours minus the peer's", "verdict"]);
    for race in RACES {
        eprintln!("training {} on both sides", race.name);
        let mut rewards = Vec::new();
        let speeds = rounds(|seed| {
            let [our_seconds, untrained, ours] = race.ours(Seed(seed))?;
            let mut script = Command::new(&python);
            script.arg(install::script("stable_baselines.py")).arg(race.name);
            let [their_seconds, theirs] =
                numbers(script.args([race.steps, race.update_every, seed].map(|number| number.to_string())))?;
            rewards.push([untrained, ours, theirs, ours - theirs]);
            Ok((race.steps as f64 / our_seconds, race.steps as f64 / their_seconds))
        })?;
        ratios.add(race.work, race.peer, &speeds, race.target);
        let estimates = [0, 1, 2, 3].map(|column| Estimate::of(rewards.iter().map(|seed| seed[column])));
        let gain = Estimate::paired(rewards.iter().map(|&[untrained, ours, ..]| (ours, untrained)));
        let verdict = verdict(gain, estimates[3]);
        let cells = estimates.map(|estimate| estimate.format_with(|value| format::fixed(value, 4)));
        table.row([race.name.to_owned()].into_iter().chain(cells).chain([verdict.to_owned()]));
    }
    Ok(format!("{table}\nThe reward of a step in test episodes, with 95 % intervals over the rounds' seeds."))
}

/// From what ours gained by training, and its lead over the peer.
fn verdict(gain: Estimate, lead: Estimate) -> &'static str {
    let noise = |estimate: Estimate| estimate.half_width.unwrap_or(f64::INFINITY);
    if lead.mean + noise(lead) < 0.0 {
        "worse: missed"
    } else if gain.mean > noise(gain) && noise(lead) - lead.mean < gain.mean / 2.0 {
        "no worse: met"
    } else {
        "unclear: the noise is over half of what was learned"
    }
}

impl Race {
    /// The CPU seconds of training, and the test's reward before and after it.
    fn ours(&self, seed: Seed) -> Result<[f64; 3], RunError> {
        let mut environment = (self.environment)()?;
        let mut learner = (self.learner)(environment.spec(), seed)?;
        let untrained = self.test(environment.as_mut(), learner.snapshot())?;
        let (trained, seconds) = cpu_seconds(|| self.train(environment.as_mut(), learner.as_mut(), seed));
        trained?;
        Ok([seconds, untrained, self.test(environment.as_mut(), learner.snapshot())?])
    }

    /// Updates fall by the count of steps, across episodes, as the peer's do.
    fn train(
        &self,
        environment: &mut dyn Environment,
        learner: &mut dyn Learner,
        seed: Seed,
    ) -> Result<(), PolicyError> {
        let spec = environment.spec();
        let mut before = (vec![0.0; spec.observation_len], vec![false; spec.actions.leaves()]);
        let (mut after, mut episode_is_over) = (before.clone(), true);
        for steps in 1..=self.steps {
            if episode_is_over {
                environment.reset(seed.child("episode", steps))?;
                environment.observe(&mut before.0);
                environment.leaf_mask(&mut before.1);
            }
            let action = learner.act_once(&before.0, &before.1);
            let step = environment.step(action);
            environment.observe(&mut after.0);
            environment.leaf_mask(&mut after.1);
            learner.record(&Transition::new((&before.0, &before.1), action, step, (&after.0, &after.1)));
            if steps.is_multiple_of(self.update_every) {
                learner.update()?;
            }
            std::mem::swap(&mut before, &mut after);
            episode_is_over = step.is_last();
        }
        Ok(())
    }

    fn test(&self, environment: &mut dyn Environment, model: Model) -> Result<f64, PolicyError> {
        let mut policy = if self.samples {
            NetworkPolicy::sampling(model.into(), environment.spec(), Seed(0).stream("test"))?
        } else {
            NetworkPolicy::greedy(model.into(), environment.spec())?
        };
        let (mut reward, mut steps) = (0.0, 0);
        for seed in TEST_SEEDS {
            let episode = play_episode(environment, &mut policy, seed)?;
            (reward, steps) = (reward + episode.total_reward, steps + episode.steps);
        }
        Ok(reward / steps as f64)
    }
}

fn case(problem: Problem, keys: &str) -> Result<Case, RunError> {
    Ok(Case::new(problem, tidescale_files::parse_toml(keys)?, Path::new(""))?)
}

fn routing() -> Result<Box<dyn Environment>, RunError> {
    let episodes = case(Problem::Hybrid, "duration = '90s'")?.episodes();
    let episodes = episodes.ok_or_else(|| RunError::failed("a hybrid case has no episodes"))?;
    Ok(Box::new(Flatten::new(RoutingEnvironment::new(Recipe::Paper, episodes)?)))
}

/// At Table V's learning rates neither side would learn anything in so few steps. They do not change the time.
fn ppo(spec: &Spec, seed: Seed) -> Result<Box<dyn Learner>, PolicyError> {
    let mut settings = PpoSettings::default();
    (settings.learning_rate, settings.critic_learning_rate, settings.critic_hidden) = (3e-4, 3e-4, vec![150, 150]);
    (settings.epochs, settings.gae_lambda, settings.entropy_bonus) = (1, 0.0, 0.0);
    Ok(Box::new(Ppo::new(Model::random(spec, Shape::dense(&[150, 150], Activation::Relu), seed)?, settings, seed)?))
}

fn autoscaling() -> Result<Box<dyn Environment>, RunError> {
    let case = case(Problem::Figaro, "system = 'two-components'")?;
    Ok(Box::new(Unmasked(case.figaro_scenario(Seed(0))?.environment(Observation::Paper)?, case)))
}

/// Table 1's values, with the loss and the gradient limit that the peer has built in.
fn dqn(spec: &Spec, seed: Seed) -> Result<Box<dyn Learner>, PolicyError> {
    let mut settings = DqnSettings::default();
    (settings.loss, settings.max_grad_norm, settings.learning_rate_decay, settings.tau_decay) =
        (TdLoss::Huber, 10.0, 1.0, 1.0);
    Ok(Box::new(Dqn::new(Model::random(spec, Shape::dense(&[75, 75], Activation::Tanh), seed)?, settings, seed)?))
}

/// The Gymnasium environment as the peer's DQN meets it: new traffic for each seed, and no mask. An illegal action stays.
struct Unmasked(AutoscaleEnvironment, Case);

impl Environment for Unmasked {
    fn spec(&self) -> &Spec {
        self.0.spec()
    }

    fn reset(&mut self, seed: Seed) -> Result<(), PolicyError> {
        let scenario = self.1.figaro_scenario(seed).map_err(|error| PolicyError::Setting(error.to_string()))?;
        self.0 = scenario.environment(Observation::Paper).map_err(|error| PolicyError::Setting(error.to_string()))?;
        self.0.reset(seed)
    }

    fn observe(&self, observation: &mut [f32]) {
        self.0.observe(observation);
    }

    fn mask(&self, _prefix: &[usize], legal: &mut [bool]) {
        legal.fill(true);
    }

    fn step(&mut self, action: Action) -> Step {
        self.0.step(action)
    }
}
