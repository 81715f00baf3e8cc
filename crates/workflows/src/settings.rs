//! The objective's weight, and what each scheduler can be tuned by.

use serde::{Deserialize, Serialize};
use tidescale_files::{InputError, Layers, changed};

const FORMAT_VERSION: u32 = 1;
const TUNED: &str = include_str!("data/tuned.toml");

/// The settings of the problem and of every scheduler.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// The version of the file's format.
    pub format_version: u32,
    /// What doubling every response time adds to the objective, where all on functions costs 1.
    pub latency_weight: f64,
    /// The VMs' type; by default the first of the cloud's `vms.types`.
    pub vm_type: Option<String>,
    /// It reads `function_size`.
    pub serverless_only: Tuning,
    /// It reads `hpa` and `weights`.
    pub vm_only: Tuning,
    /// It reads `function_size`, `hpa` and `weights`.
    pub static_split: Tuning,
    /// It reads `function_size` and `break_even`.
    pub break_even: Tuning,
    /// It reads `function_size`, `hpa` and `weights`. Agents get its functions and its fleet.
    pub critical_path: Tuning,
}

/// One scheduler's settings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Tuning {
    /// A service's function gets `sqrt(function_size * computing time / waiting time)` of a vCPU, and at most one.
    pub function_size: f64,
    /// For the fleet that services share.
    pub hpa: HpaTuning,
    /// For a service's own fleet.
    pub break_even: BreakEvenTuning,
    /// How it weighs the places for a task.
    pub weights: Weights,
}

/// A Horizontal Pod Autoscaler over the VMs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct HpaTuning {
    /// The share of CPU that it aims at.
    pub cpu_target: f64,
    /// It also scales out past this multiple of the calls at once that keep a VM's CPU busy.
    pub backlog: f64,
    /// How long the load must stay high before it scales out.
    pub wait_s: f64,
    /// How long it must stay low before it scales in.
    pub hold_s: f64,
    /// The fewest VMs.
    pub min: u32,
}

/// The break-even scaler, which holds the VMs that cost less than the functions that they spare.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct BreakEvenTuning {
    /// The time constant of the short average of the load.
    pub short_window_s: f64,
    /// That of the long one.
    pub long_window_s: f64,
    /// The short average's weight, from 0 to 1.
    pub short_weight: f64,
    /// A VM that is rented already counts at this share of its price.
    pub held_price_factor: f64,
    /// One that would have to boot counts at this many times as much.
    pub new_price_ratio: f64,
    /// Calls overflow past this multiple of those that keep a VM's CPU busy.
    pub slots: f64,
}

/// What the critical-path rule multiplies each of its estimates by.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Weights {
    /// The delay that the task adds to its request.
    pub delay: f64,
    /// The task's slack, within which a delay is free.
    pub slack: f64,
    /// A cold start's time and price, which later tasks gain from.
    pub cold_start: f64,
    /// The time that its data will take to later tasks.
    pub onward: f64,
    /// The delay that it causes the other tasks on a VM.
    pub crowding: f64,
    /// The price of its CPU time on a function, times the share of the VM and the fleet that is busy.
    pub occupancy: f64,
    /// The same price, times the recent load over the fleet's vCPUs.
    pub pressure: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            format_version: FORMAT_VERSION,
            latency_weight: 1.0,
            vm_type: None,
            serverless_only: Tuning::default(),
            vm_only: Tuning::default(),
            static_split: Tuning::default(),
            break_even: Tuning::default(),
            critical_path: Tuning::default(),
        }
    }
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            function_size: 4.0,
            hpa: HpaTuning::default(),
            break_even: BreakEvenTuning::default(),
            weights: Weights::default(),
        }
    }
}

impl Default for HpaTuning {
    fn default() -> Self {
        Self { cpu_target: 0.75, backlog: 20.0, wait_s: 0.0, hold_s: 600.0, min: 1 }
    }
}

impl Default for BreakEvenTuning {
    fn default() -> Self {
        Self {
            short_window_s: 30.0,
            long_window_s: 400.0,
            short_weight: 0.1,
            held_price_factor: 0.5,
            new_price_ratio: 2.0,
            slots: 1.0,
        }
    }
}

impl Default for Weights {
    fn default() -> Self {
        Self { delay: 1.0, slack: 1.0, cold_start: 0.1, onward: 1.0, crowding: 1.0, occupancy: 0.1, pressure: 0.1 }
    }
}

impl Settings {
    /// What `tidescale experiment workflows` found in the cloud `aws`. [`Settings::default`] is where it starts.
    pub fn tuned() -> Result<Self, InputError> {
        Layers::default().with_preset(TUNED)?.resolve(|changes| Self::default().with_changes(changes))
    }

    /// These settings with the keys of `changes` replaced, and checked.
    #[doc(hidden)]
    pub fn with_changes(&self, changes: toml::Table) -> Result<Self, InputError> {
        let settings = changed(self, changes)?;
        settings.validate().map(|()| settings)
    }

    /// Checks every setting's range. An error names the key.
    pub fn validate(&self) -> Result<(), InputError> {
        let version = self.format_version;
        InputError::unless(version == FORMAT_VERSION, "format_version", version, "1, or a newer tidescale")?;
        within("latency_weight", self.latency_weight, 0.0, 1e6)?;
        let tunings = [
            ("serverless_only", &self.serverless_only),
            ("vm_only", &self.vm_only),
            ("static_split", &self.static_split),
            ("break_even", &self.break_even),
            ("critical_path", &self.critical_path),
        ];
        tunings.into_iter().try_for_each(|(name, tuning)| tuning.validate().map_err(|error| error.at_key(name)))
    }
}

impl Tuning {
    fn validate(&self) -> Result<(), InputError> {
        let Self { function_size, hpa, break_even, weights } = self;
        let ranges = [
            ("function_size", *function_size, 0.0, 1e6),
            ("hpa.cpu_target", hpa.cpu_target, 0.01, 1.0),
            ("hpa.backlog", hpa.backlog, 0.01, 1e6),
            ("hpa.wait_s", hpa.wait_s, 0.0, 3_600.0),
            ("hpa.hold_s", hpa.hold_s, 0.0, 3_600.0),
            ("hpa.min", hpa.min.into(), 1.0, 1_000.0),
            ("break_even.short_window_s", break_even.short_window_s, 1.0, 86_400.0),
            ("break_even.long_window_s", break_even.long_window_s, 1.0, 86_400.0),
            ("break_even.short_weight", break_even.short_weight, 0.0, 1.0),
            ("break_even.held_price_factor", break_even.held_price_factor, 0.01, 10.0),
            ("break_even.new_price_ratio", break_even.new_price_ratio, 1.0, 10.0),
            ("break_even.slots", break_even.slots, 0.01, 100.0),
            ("weights.delay", weights.delay, 0.0, 1e3),
            ("weights.slack", weights.slack, 0.0, 1e3),
            ("weights.cold_start", weights.cold_start, 0.0, 1e3),
            ("weights.onward", weights.onward, 0.0, 1e3),
            ("weights.crowding", weights.crowding, 0.0, 1e3),
            ("weights.occupancy", weights.occupancy, 0.0, 1e3),
            ("weights.pressure", weights.pressure, 0.0, 1e3),
        ];
        ranges.into_iter().try_for_each(|(key, value, least, most)| within(key, value, least, most))
    }
}

fn within(key: &str, value: f64, least: f64, most: f64) -> Result<(), InputError> {
    InputError::unless((least..=most).contains(&value), key, value, &format!("a number from {least} to {most}"))
}
