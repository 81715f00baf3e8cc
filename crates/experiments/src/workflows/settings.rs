//! The study's settings. `data/workflows/study/paper.toml` explains each.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tidescale_files::{InputError, from_table};
use tidescale_kernel::Span;
use tidescale_rl::{ImitationSettings, PpoSettings};
use tidescale_search::Space;
use tidescale_workflows::Settings;

use crate::StudyOptions;
use crate::hybrid::TraceFiles;

const PROFILES: [&str; 3] =
    [include_str!("data/paper.toml"), include_str!("data/quick.toml"), include_str!("data/smoke.toml")];

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct StudySettings {
    pub cloud: String,
    pub schedulers: Settings,
    pub traces: TraceFiles,
    pub measured: Measured,
    pub cases: CaseSettings,
    pub tuning: TuningSettings,
    pub training: TrainingSettings,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Measured {
    pub folder: String,
    pub graphs: BTreeMap<String, Vec<String>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CaseSettings {
    pub length: Span,
    pub busy_vcpus: [f64; 2],
    pub most_tasks: u64,
    pub tuning: u64,
    pub validation: u64,
    pub test_per_shape: u64,
    pub test_per_measured_graph: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct TuningSettings {
    pub trials_per_setting: u64,
    pub ranges: Space,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct TrainingSettings {
    pub seeds: u64,
    pub hidden: Vec<usize>,
    pub episode_steps: u64,
    pub imitation_rounds: u64,
    pub imitation_episodes: u64,
    pub updates: u64,
    pub episodes_per_update: u64,
    pub validate_every: u64,
    pub rent_share: f64,
    pub imitation: ImitationSettings,
    pub ppo: PpoSettings,
}

impl StudySettings {
    pub fn load(options: &StudyOptions) -> Result<Self, InputError> {
        options.layers(PROFILES)?.resolve(|table| {
            let settings: Self = from_table(table)?;
            settings.validate().map(|()| settings)
        })
    }

    fn validate(&self) -> Result<(), InputError> {
        let Self { cases, tuning, training, .. } = self;
        self.schedulers.validate().map_err(|error| error.at_key("schedulers"))?;
        let counts = [
            ("cases.most_tasks", cases.most_tasks, 100_000_000),
            ("cases.tuning", cases.tuning, 10_000),
            ("cases.validation", cases.validation, 10_000),
            ("cases.test_per_shape", cases.test_per_shape, 10_000),
            ("cases.test_per_measured_graph", cases.test_per_measured_graph, 10_000),
            ("tuning.trials_per_setting", tuning.trials_per_setting, 500),
            ("training.seeds", training.seeds, 100),
            ("training.episode_steps", training.episode_steps, 100_000),
            ("training.imitation_rounds", training.imitation_rounds, 1_000),
            ("training.imitation_episodes", training.imitation_episodes, 1_000),
            ("training.updates", training.updates, 100_000),
            ("training.episodes_per_update", training.episodes_per_update, 100),
            ("training.validate_every", training.validate_every, 100_000),
        ];
        for (key, count, most) in counts {
            InputError::unless((1..=most).contains(&count), key, count, &format!("1 to {most}"))?;
        }
        let fits = (Span::from_secs(60)..=Span::from_secs(6 * 3_600)).contains(&cases.length);
        InputError::unless(fits, "cases.length", cases.length, "a time from 1m to 6h")?;
        let rent_share = training.rent_share;
        InputError::unless((0.0..=10.0).contains(&rent_share), "training.rent_share", rent_share, "0 to 10")?;
        let [least, most] = cases.busy_vcpus;
        let rises = 0.0 < least && least <= most && most <= 1_000.0;
        InputError::unless(rises, "cases.busy_vcpus", format!("{least} to {most}"), "a range above 0 and up to 1,000")?;
        let unusable = |key: &'static str| move |cause| InputError::new(format!("{cause}"), "correct it").at_key(key);
        training.imitation.validate().map_err(unusable("training.imitation"))?;
        training.ppo.validate().map_err(unusable("training.ppo"))?;
        tuning.ranges.point_of(&self.schedulers.critical_path).map(drop).map_err(|error| error.at_key("tuning.ranges"))
    }
}
