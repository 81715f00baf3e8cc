//! How the agent is trained: it imitates the critical-path rule by DAgger, and then improves by PPO.

use rand::RngExt;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tidescale_files::OutputFolder;
use tidescale_kernel::{Seed, Span};
use tidescale_policy::{Activation, Environment, Learner, Model, Policy, Shape, Transition};
use tidescale_rl::{Imitation, Ppo};
use tidescale_runner::training::{Curves, TrainingFiles};
use tidescale_runner::{Progress, RunError};
use tidescale_workflows::{Scheduler, Settings, WorkflowEnvironment};

use super::cases::{Case, Cases, score};
use super::settings::TrainingSettings;
use crate::resume;

pub(super) const AGENT: &str = "h-a2c";
/// An example counts by what the rule's second choice would lose, within these bounds.
const EXAMPLE_WEIGHTS: [f64; 2] = [0.02, 0.5];

pub(super) struct Trainer<'a> {
    cases: &'a Cases,
    tuned: &'a Settings,
    settings: &'a TrainingSettings,
    validation: Vec<Case>,
    rule_score: f64,
}

pub(super) struct Trained {
    pub seed: Seed,
    pub after_imitation: Model,
    pub after_ppo: Model,
    /// The best by validation.
    pub kept: Model,
    /// The updates of PPO so far, and the validation score then over the rule's.
    pub validations: Vec<(u64, f64)>,
}

/// [`Trained`] with each model as its file's bytes.
#[derive(Serialize, Deserialize)]
struct Stored {
    after_imitation: Vec<u8>,
    after_ppo: Vec<u8>,
    kept: Vec<u8>,
    validations: Vec<(u64, f64)>,
}

/// An observation and its mask.
#[derive(Clone)]
struct Sight {
    observation: Vec<f32>,
    mask: Vec<bool>,
}

impl<'a> Trainer<'a> {
    pub fn new(cases: &'a Cases, tuned: &'a Settings, settings: &'a TrainingSettings) -> Result<Self, RunError> {
        let validation = cases.for_validation(tuned)?;
        let rule_score = score_of(&Scheduler::CriticalPath, &validation)?;
        Ok(Self { cases, tuned, settings, validation, rule_score })
    }

    /// Trains one seed, unless `folder` has it already, and writes its policy there.
    pub fn train_in(&self, folder: &OutputFolder, seed: Seed, progress: &dyn Progress) -> Result<Trained, RunError> {
        let name = format!("{AGENT}-{seed}");
        let description = self.description(seed);
        let inputs = json!([description, self.cases.fingerprint(), self.validation.len()]);
        let stored = resume::part(folder, &name, &inputs, || {
            let mut curves = TrainingFiles::new(folder.path(), &name, &inputs).curves(None)?;
            let Trained { after_imitation, after_ppo, kept, validations, .. } =
                self.train(seed, &mut curves, progress)?;
            Ok(Stored {
                after_imitation: after_imitation.to_bytes()?,
                after_ppo: after_ppo.to_bytes()?,
                kept: kept.with_training(description).to_bytes()?,
                validations,
            })
        })?;
        folder.write(&format!("policies/{name}.safetensors"), &stored.kept)?;
        Ok(Trained {
            seed,
            after_imitation: Model::from_bytes(&stored.after_imitation)?,
            after_ppo: Model::from_bytes(&stored.after_ppo)?,
            kept: Model::from_bytes(&stored.kept)?,
            validations: stored.validations,
        })
    }

    /// The number of seeds decides nothing about one of them.
    fn description(&self, seed: Seed) -> Value {
        json!({
            "seed": seed,
            "traffic": self.cases.traffic_names(),
            "recipe": TrainingSettings { seeds: 1, ..self.settings.clone() },
            "latency_weight": self.tuned.latency_weight,
            "vm_type": self.tuned.vm_type,
            "critical_path": self.tuned.critical_path,
        })
    }

    fn train(&self, seed: Seed, curves: &mut Curves, progress: &dyn Progress) -> Result<Trained, RunError> {
        let cases = self.cases.clone();
        let tuned = self.tuned.clone();
        let draw = move |seed| Ok(cases.for_training(seed, &tuned)?.scenario);
        let mut environment = WorkflowEnvironment::new(draw).with_shaped_rewards(self.settings.rent_share);
        let after_imitation = self.imitate(&mut environment, seed)?;

        let mut best = (self.validate(&after_imitation, 0, curves)?, after_imitation.clone());
        let mut validations = vec![(0, best.0)];
        let mut ppo = Ppo::new(after_imitation.clone(), self.settings.ppo.clone(), seed)?;
        let TrainingSettings { updates, episodes_per_update, validate_every, .. } = *self.settings;
        for update in 1..=updates {
            for episode in 0..episodes_per_update {
                self.record(&mut environment, &mut ppo, seed.child("ppo", update).child("episode", episode))?;
            }
            ppo.set_learning_rate_scale(1.0 - (update - 1) as f64 / updates as f64);
            curves.add_metrics(update, &ppo.update()?)?;
            if update.is_multiple_of(validate_every) || update == updates {
                let model = ppo.snapshot();
                let score = self.validate(&model, update, curves)?;
                validations.push((update, score));
                if score < best.0 {
                    best = (score, model);
                }
            }
            progress.advance(1);
        }
        Ok(Trained { seed, after_imitation, after_ppo: ppo.snapshot(), kept: best.1, validations })
    }

    /// The rule drives in the first round, and the learner after that.
    fn imitate(&self, environment: &mut WorkflowEnvironment, seed: Seed) -> Result<Model, RunError> {
        let untrained =
            Model::random(environment.spec(), Shape::shared(&self.settings.hidden, Activation::Relu), seed)?;
        let mut learner = Imitation::new(untrained, self.settings.imitation.clone(), seed)?;
        let rounds = self.settings.imitation_rounds;
        for round in 0..rounds {
            for episode in 0..self.settings.imitation_episodes {
                self.begin(environment, seed.child("imitation", round).child("episode", episode))?;
                let mut sight = Sight::of(environment);
                for _ in 0..self.settings.episode_steps {
                    let Some(taught) = environment.rule_action() else { break };
                    if let Some(margin) = environment.rule_margin() {
                        let [least, most] = EXAMPLE_WEIGHTS;
                        learner.add(&sight.observation, &sight.mask, taught, margin.clamp(least, most))?;
                    }
                    environment.step(if round == 0 {
                        taught
                    } else {
                        learner.act_once(&sight.observation, &sight.mask)
                    });
                    sight.look_at(environment);
                }
            }
            learner.set_learning_rate_scale(1.0 - round as f64 / rounds as f64);
            learner.update()?;
        }
        Ok(learner.snapshot())
    }

    fn record(&self, environment: &mut WorkflowEnvironment, ppo: &mut Ppo, seed: Seed) -> Result<(), RunError> {
        self.begin(environment, seed)?;
        let mut before = Sight::of(environment);
        let mut after = before.clone();
        for _ in 0..self.settings.episode_steps {
            let action = ppo.act_once(&before.observation, &before.mask);
            let step = environment.step(action);
            // After the traffic's end there is no state whose value could stand for the rest.
            if step.is_last() {
                break;
            }
            after.look_at(environment);
            ppo.record(&Transition::new(
                (&before.observation, &before.mask),
                action,
                step,
                (&after.observation, &after.mask),
            ));
            std::mem::swap(&mut before, &mut after);
        }
        Ok(())
    }

    /// The rule runs a new case up to a random time in its first half, so that its scaler has a past.
    fn begin(&self, environment: &mut WorkflowEnvironment, seed: Seed) -> Result<(), RunError> {
        environment.reset(seed)?;
        let lead = Span::from_secs_f64(self.cases.length().as_secs_f64() * seed.stream("lead").random_range(0.0..0.5));
        let mut passed = Span::ZERO;
        while let Some(action) = environment.rule_action().filter(|_| passed < lead) {
            passed += environment.step(action).elapsed;
        }
        Ok(())
    }

    /// The score over the rule's.
    fn validate(&self, model: &Model, update: u64, curves: &mut Curves) -> Result<f64, RunError> {
        let score = score_of(&Scheduler::agent(model.clone())?, &self.validation)?;
        curves.add_validation(update, score, ("critical-path", self.rule_score))?;
        tracing::info!(
            "after {update} updates, the validation objective is {:.4} of the rule's",
            score / self.rule_score
        );
        Ok(score / self.rule_score)
    }
}

impl Sight {
    fn of(environment: &WorkflowEnvironment) -> Self {
        let spec = environment.spec();
        let mut sight = Self { observation: vec![0.0; spec.observation_len], mask: vec![false; spec.actions.leaves()] };
        sight.look_at(environment);
        sight
    }

    fn look_at(&mut self, environment: &WorkflowEnvironment) {
        environment.observe(&mut self.observation);
        environment.leaf_mask(&mut self.mask);
    }
}

fn score_of(scheduler: &Scheduler, cases: &[Case]) -> Result<f64, RunError> {
    Ok(score(cases, |_, case| Ok(scheduler.run(&case.scenario, case.seed)?.objective))?)
}
