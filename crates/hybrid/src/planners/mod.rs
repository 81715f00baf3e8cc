//! The heuristic fleet planners.

mod break_even;
mod cpu_threshold;
mod fixed;
pub(crate) mod forecast;
mod hindsight;
pub(crate) mod history;
pub(crate) mod overflow;
mod rhythm;
pub(crate) mod sizing;
mod target_tracking;

pub use break_even::{BreakEven, BreakEvenSettings};
pub use cpu_threshold::CpuThreshold;
pub use fixed::FixedFleet;
pub use hindsight::Hindsight;
pub use target_tracking::TargetTracking;
