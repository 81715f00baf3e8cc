//! Traffic for tidescale: generators, trace readers and transforms.
//!
//! A [`Workload`] gives one lazy stream of [`Arrivals`] and one [`RateCurve`], whatever it came from.
//!
//! ```
//! use tidescale_kernel::{Seed, Span};
//! use tidescale_workload::{RateCurve, Workload};
//!
//! let curve = RateCurve::from_bins(Span::from_secs(60), vec![20.0, 40.0])?;
//! let doubled = Workload::poisson(curve).scale(2.0)?;
//! assert_eq!(doubled.expected_requests(), 7_200.0);
//! assert!(doubled.arrivals(Seed(1)).count().abs_diff(7_200) < 300);
//! # Ok::<(), tidescale_files::InputError>(())
//! ```

mod arrivals;
mod limits;
mod rate_curve;
mod read;
mod recording;
mod segments;
mod start;
mod trace;
mod workload;

pub use arrivals::{Arrival, Arrivals};
pub use rate_curve::RateCurve;
pub use read::{DateOrder, Decimal, Gaps, ReadOptions, Values, for_each_azure_function, read_trace};
#[doc(hidden)]
pub use read::{Header, Sheet, TextFile};
pub use segments::poisson_segments;
pub use start::Start;
pub use trace::{Trace, TraceSummary, Transforms};
pub use workload::Workload;
