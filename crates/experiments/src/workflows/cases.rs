//! The cases of the study. No graph and no traffic of one split is in another.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rand::RngExt;
use rayon::prelude::*;
use serde_json::{Value, json};
use tidescale_cloud::Cloud;
use tidescale_engine::Plan;
use tidescale_files::InputError;
use tidescale_import::{ImportOptions, import};
use tidescale_kernel::{Seed, Span, Stream, Time};
use tidescale_workflows::{GraphShape, Scenario, Settings};
use tidescale_workload::{Trace, Workload};

use super::settings::{CaseSettings, Measured, StudySettings};
use crate::hybrid::{Split, Traffic};

const DAY_MINUTES: u64 = 1_440;
/// One case in so many has the smooth traffic of a large site. The others have a single function's.
const SMOOTH_ONE_IN: u64 = 4;
/// So many hours of that are pressed into one case, so that its load changes.
const SMOOTH_HOURS: u64 = 6;
/// A stretch with fewer requests a second is mostly empty, and is drawn again.
const QUIETEST_RATE: f64 = 0.5;
const MOST_DRAWS: usize = 1_000;

#[derive(Clone)]
pub(super) struct Cases {
    traffic: Arc<Traffic>,
    cloud: Cloud,
    settings: CaseSettings,
    /// Each by name.
    pub measured: Vec<(String, Plan)>,
    measured_files: Vec<PathBuf>,
}

pub(super) struct Case {
    /// The name of its shape, or of its measured graph.
    pub graph: String,
    pub traffic: &'static str,
    pub scenario: Scenario,
    /// That of its requests.
    pub seed: Seed,
}

impl Cases {
    pub fn load(settings: &StudySettings, traces: Option<&Path>) -> Result<Self, InputError> {
        let mut cases = Self {
            traffic: Arc::new(Traffic::load(traces, &settings.traces)?),
            cloud: Cloud::preset(&settings.cloud).map_err(|error| error.at_key("cloud"))?,
            settings: settings.cases.clone(),
            measured: Vec::new(),
            measured_files: Vec::new(),
        };
        let Measured { folder, graphs } = &settings.measured;
        if let Some(folder) = traces.map(|traces| traces.join(folder)).filter(|folder| folder.is_dir()) {
            for (name, files) in graphs {
                let paths: Vec<PathBuf> = files.iter().map(|file| folder.join(file)).collect();
                cases.measured.push((name.clone(), import(&paths, &ImportOptions::default())?.plan));
                cases.measured_files.extend(paths);
            }
        }
        Ok(cases)
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.traffic.files.iter().chain(&self.measured_files)
    }

    pub fn is_synthetic(&self) -> bool {
        self.traffic.is_synthetic()
    }

    /// Changes with the cases that are tuned or trained on.
    pub fn fingerprint(&self) -> Value {
        let CaseSettings { length, busy_vcpus, most_tasks, tuning, .. } = self.settings;
        json!([self.traffic.fingerprint(), self.cloud, length, busy_vcpus, most_tasks, tuning])
    }

    /// The names of the two kinds of traffic: a single function's, and a large site's.
    pub fn traffic_names(&self) -> [&'static str; 2] {
        if self.is_synthetic() { ["synthetic-days", "synthetic-cycles"] } else { ["azure", "wikipedia"] }
    }

    pub fn length(&self) -> Span {
        self.settings.length
    }

    /// A new case for each seed.
    pub fn for_training(&self, seed: Seed, settings: &Settings) -> Result<Case, InputError> {
        self.synthetic(Split::Training, seed.child("case", 0).0, settings)
    }

    pub fn for_tuning(&self, settings: &Settings) -> Result<Vec<Case>, InputError> {
        self.first(Split::Training, self.settings.tuning, settings)
    }

    pub fn for_validation(&self, settings: &Settings) -> Result<Vec<Case>, InputError> {
        self.first(Split::Validation, self.settings.validation, settings)
    }

    pub fn for_testing(&self, settings: &Settings) -> Result<Vec<Case>, InputError> {
        let mut cases =
            self.first(Split::Test, self.settings.test_per_shape * GraphShape::ALL.len() as u64, settings)?;
        for (name, plan) in &self.measured {
            for index in 0..self.settings.test_per_measured_graph {
                cases.push(self.case((name, plan), (Split::Test, index), Seed(0).child(name, index), settings)?);
            }
        }
        Ok(cases)
    }

    fn first(&self, split: Split, count: u64, settings: &Settings) -> Result<Vec<Case>, InputError> {
        (0..count).into_par_iter().map(|index| self.synthetic(split, index, settings)).collect()
    }

    /// Cases are data, so they do not change with the study's seed.
    fn synthetic(&self, split: Split, index: u64, settings: &Settings) -> Result<Case, InputError> {
        let shapes = GraphShape::ALL.len() as u64;
        let shape = GraphShape::ALL[(index % shapes) as usize];
        let stream = match split {
            Split::Training => "Training case",
            Split::Validation => "Validation case",
            Split::Test => "Held-out case",
        };
        let seed = Seed(0).child(stream, index);
        self.case((shape.name(), &shape.draw(seed)), (split, index / shapes), seed, settings)
    }

    fn case(
        &self,
        (name, plan): (&str, &Plan),
        (split, index): (Split, u64),
        seed: Seed,
        settings: &Settings,
    ) -> Result<Case, InputError> {
        let mut stream = seed.stream("traffic");
        let is_smooth = index % SMOOTH_ONE_IN == SMOOTH_ONE_IN - 1;
        let workload = if is_smooth { self.smooth(split, &mut stream) } else { self.bursty(split, &mut stream) }?;
        let traffic = tidescale_engine::Traffic::new(plan, Some(Trace::synthetic(workload.with_mean_rate(1.0)?)), &[])?;
        let at_one_vcpu = Scenario::new(plan, &self.cloud, &traffic, settings)?.at_load(1.0)?;
        let [least, most] = self.settings.busy_vcpus;
        let busy_vcpus = least * (most / least).powf(stream.random());
        let scenario =
            at_one_vcpu.at_load(busy_vcpus.min(self.settings.most_tasks as f64 / at_one_vcpu.expected_tasks()))?;
        Ok(Case { graph: name.to_owned(), traffic: self.traffic_names()[usize::from(is_smooth)], scenario, seed })
    }

    fn bursty(&self, split: Split, stream: &mut Stream) -> Result<Workload, InputError> {
        let days = self.traffic.days(split);
        let length = self.length();
        let minutes = (length.as_secs_f64() / 60.0).ceil() as u64;
        for _ in 0..MOST_DRAWS {
            let day = &days[stream.random_range(0..days.len())];
            let from = Span::from_secs(60 * stream.random_range(0..=DAY_MINUTES - minutes));
            if day.mean_between(Time::ZERO + from, Time::ZERO + from + length) >= QUIETEST_RATE {
                return Workload::poisson(day.clone()).slice(from, length);
            }
        }
        Err(InputError::new("the Azure functions are nearly always idle", "give busier ones"))
    }

    fn smooth(&self, split: Split, stream: &mut Stream) -> Result<Workload, InputError> {
        let series = self.traffic.series(split);
        let stretch = Span::from_secs(3_600 * SMOOTH_HOURS);
        let last_hour = (series.duration() - stretch).as_secs_f64() as u64 / 3_600;
        let from = Span::from_secs(3_600 * stream.random_range(0..=last_hour));
        series.slice(from, stretch)?.compress(stretch.as_secs_f64() / self.length().as_secs_f64())
    }
}

/// The geometric mean of the cases' objectives, so that each counts alike however it goes.
pub(super) fn score(
    cases: &[Case],
    objective_of: impl Fn(usize, &Case) -> Result<f64, InputError> + Sync,
) -> Result<f64, InputError> {
    let objectives = cases.par_iter().enumerate().map(|(index, case)| objective_of(index, case));
    let objectives = objectives.collect::<Result<Vec<f64>, InputError>>()?;
    Ok((objectives.iter().map(|objective| objective.ln()).sum::<f64>() / cases.len() as f64).exp())
}
