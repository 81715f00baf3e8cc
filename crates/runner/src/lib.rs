//! Policies by name, and runs of them over seeds.
//!
//! [`hybrid`] and [`figaro`] set your own policies beside the built-in ones. A [`sweep::Case`] poses
//! either problem by the keys of a sweep:
//!
//! ```
//! use tidescale_kernel::Seed;
//! use tidescale_runner::sweep::{Case, Problem};
//!
//! let keys = toml::toml! { app = "linpack" duration = "5min" };
//! let case = Case::new(Problem::Hybrid, keys, ".".as_ref())?;
//! let (functions, hybrid) = (case.run("serverless-only", Seed(1))?, case.run("break-even", Seed(1))?);
//! assert_eq!(hybrid["arrived"], functions["arrived"]);
//! assert!(hybrid["cost_usd"].as_f64() < functions["cost_usd"].as_f64());
//! # Ok::<(), tidescale_runner::RunError>(())
//! ```

#[doc(hidden)]
pub mod built_in;
mod error;
pub mod figaro;
pub mod hybrid;
mod progress;
#[doc(hidden)]
pub mod sampling;
#[doc(hidden)]
pub mod saved_runs;
pub mod sweep;
#[doc(hidden)]
pub mod training;
pub mod workflows;

pub use error::RunError;
pub use progress::{Progress, Silent};
