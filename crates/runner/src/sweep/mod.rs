//! Grids of runs: one TOML file of axes and seeds, run here or on a Dask cluster.
//!
//! Each run is stored under a hash of all that decides its result, so a sweep that is started
//! again does only what is missing. `docs/sweeps.md` describes the file.
//!
//! ```
//! use tidescale_files::OutputFolder;
//! use tidescale_runner::Silent;
//! use tidescale_runner::sweep::{Execution, Sweep};
//!
//! let text = r#"
//!     problem = "hybrid"
//!     seeds = 2
//!     fixed.duration = "2min"
//!     axes.policy = ["serverless-only", "spock"]
//! "#;
//! let scratch = tempfile::tempdir()?;
//! let (sweep, folder) = (Sweep::from_toml(text, scratch.path())?, OutputFolder::claim(scratch.path(), &[], false)?);
//! assert_eq!(sweep.run(&folder, &Execution::default(), &Silent)?.ran, 4);
//! assert_eq!(sweep.run(&folder, &Execution::default(), &Silent)?.skipped, 4);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod case;
mod dask;
mod execution;
mod file;
mod job;
mod plan;
mod record;
mod shard;

#[doc(hidden)]
pub use case::WorkflowCase;
pub use case::{Case, Problem};
pub use dask::Dask;
pub use execution::{Execution, Tally};
pub use file::{Axis, Baseline};
pub use job::Worker;
pub use plan::{Run, Sweep};
pub use record::Record;
pub use shard::Shard;
