//! What `compare`, `autoscale` and `sweep` print and write. The reports also serve your own comparisons:
//!
//! ```
//! use tidescale_comparisons::hybrid::ComparisonReport;
//! use tidescale_kernel::{Seed, Span};
//! use tidescale_runner::Silent;
//! use tidescale_runner::hybrid::{Contender, Settings, compare, synthetic_workload};
//!
//! let settings = Settings::new("paper")?;
//! let scenario = settings.scenario(settings.cloud.application("float")?)?;
//! let workload = synthetic_workload(Seed(0), Span::from_secs(300))?;
//! let contenders = [Contender::named("serverless-only", &settings)?];
//! let comparison = compare(&scenario, &workload, &contenders, &[Seed(1), Seed(2)], &Silent)?;
//!
//! let report = ComparisonReport(&comparison);
//! assert_eq!(report.json()["policies"][0]["vm_share"], 0.0);
//! assert!(report.text().contains("Means of 2 seeds"));
//! # Ok::<(), tidescale_runner::RunError>(())
//! ```

#[doc(hidden)]
pub mod bill;
pub mod figaro;
#[doc(hidden)]
pub mod flows;
pub mod hybrid;
mod pairing;
pub mod sweep;
mod switching_chart;
mod timeline;
#[doc(hidden)]
pub mod workflows;

use tidescale_report::ReportError;
use tidescale_runner::RunError;

#[doc(hidden)]
pub use switching_chart::switching_chart;

/// Keeps bad input apart from failures, since the two have different exit codes.
#[doc(hidden)]
pub fn report_error(error: ReportError) -> RunError {
    match error {
        ReportError::Input(error) => error.into(),
        ReportError::Output(error) => error.into(),
        other => RunError::failed(other),
    }
}
