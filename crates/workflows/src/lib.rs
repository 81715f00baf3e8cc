//! Sends each task of a workflow to a function or to a VM: first the cluster, and then the node.
//! `docs/workflow-scheduling.md` describes the problem and its schedulers.
//!
//! ```
//! use tidescale_cloud::Cloud;
//! use tidescale_engine::{Plan, Traffic};
//! use tidescale_kernel::{Seed, Span};
//! use tidescale_workflows::{Scenario, Scheduler, Settings};
//! use tidescale_workload::{RateCurve, Trace, Workload};
//!
//! let plan = Plan::from_toml(
//!     r#"
//!     services.fetch = { run_time = "300ms", cpu_time = "30ms" }
//!     services.resize = { run_time = "200ms", cpu_time = "190ms" }
//!     flows.thumbnail.steps = ["fetch", "resize"]
//!     "#,
//! )?;
//! let steady = Workload::poisson(RateCurve::from_bins(Span::from_secs(300), vec![20.0])?);
//! let traffic = Traffic::new(&plan, Some(Trace::synthetic(steady)), &[])?;
//! let scenario = Scenario::new(&plan, &Cloud::preset("aws")?, &traffic, &Settings::tuned()?)?;
//!
//! let functions = Scheduler::ServerlessOnly.run(&scenario, Seed(1))?;
//! let both = Scheduler::CriticalPath.run(&scenario, Seed(1))?;
//! assert!(both.objective < functions.objective);
//! # Ok::<(), tidescale_files::InputError>(())
//! ```
//!
//! This crate is an API boundary.

mod deployment;
mod environment;
mod episode;
mod figures;
mod fleets;
mod observation;
mod rule;
mod scenario;
mod scheduler;
mod settings;
mod static_split;
mod survey;
mod synthetic;
mod task;

pub use environment::WorkflowEnvironment;
pub use figures::Figures;
pub use scenario::Scenario;
pub use scheduler::Scheduler;
pub use settings::{BreakEvenTuning, HpaTuning, Settings, Tuning, Weights};
#[doc(hidden)]
pub use static_split::{best_split, run_split};
pub use synthetic::GraphShape;
