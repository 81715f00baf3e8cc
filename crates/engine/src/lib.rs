//! The request-level simulator. A [`Plan`] says which services run on which pools of VMs, containers
//! or functions, and a [`Replay`] serves traffic with it, request by request, and bills it.
//!
//! ```
//! use tidescale_cloud::Cloud;
//! use tidescale_engine::{Plan, Replay};
//! use tidescale_kernel::{Seed, Span};
//! use tidescale_workload::{RateCurve, Trace, Workload};
//!
//! let plan = Plan::from_toml(
//!     r#"
//!     services.api = { run_time = "200ms", cpu_time = "20ms", pools = ["web"] }
//!     pools.web = { type = "c6a.large", scaler = { kind = "fixed", count = 2 } }
//!     "#,
//! )?;
//! let ten_minutes = RateCurve::from_bins(Span::from_secs(600), vec![100.0])?;
//! let replay = Replay::new(&plan, &Cloud::preset("aws")?, &Trace::synthetic(Workload::poisson(ten_minutes)))?;
//!
//! let outcome = replay.run(Seed(1));
//! assert!((outcome.pools[0].cpu_mean - 0.5).abs() < 0.01);
//! assert!(outcome.requests.response_times.quantile(0.99) > Some(Span::from_millis(200)));
//! # Ok::<(), tidescale_files::InputError>(())
//! ```
//!
//! This crate is an API boundary.

mod plan;
mod replay;
#[doc(hidden)]
pub mod simulation;

pub use plan::{
    Billing, CLOUD_RUN, FARGATE, Flow, Network, Next, OnRequest, POD, Plan, PlanFile, Pool, QueueBounds, Service, Step,
};
#[doc(hidden)]
pub use plan::{Graph, inner_seconds};
pub use replay::{
    Bin, CriticalStep, FlowOutcome, Outcome, PoolBin, PoolOutcome, Record, Replay, ServiceOutcome, Tally, Traffic,
};
#[doc(hidden)]
pub use replay::{
    Consumption, Demand, FlowLayout, Functions, Instances, Layout, MonthBasis, Run, Supply, TraceFacts,
    whole_vcpu_factor,
};
pub use simulation::{Dispatch, DropCause};
