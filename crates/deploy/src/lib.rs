//! Between a plan and a real set-up. [`snippets`] writes the files that put a plan into effect, and
//! [`read_manifest`] reads what runs today from Kubernetes manifests. `docs/deploy.md` describes both.
//!
//! ```
//! use tidescale_cloud::Cloud;
//! use tidescale_engine::Plan;
//!
//! let plan = Plan::from_toml(
//!     r#"
//!     services.api = { run_time = "200ms", pools = ["functions"] }
//!     pools.functions = { type = "lambda", memory_mb = 512 }
//!     "#,
//! )?;
//! let files = tidescale_deploy::snippets(&plan, &Cloud::preset("aws")?)?;
//! assert_eq!([&files[0].name, &files[1].name], ["lambda.tf", "README.md"]);
//! # Ok::<(), tidescale_files::InputError>(())
//! ```

mod manifest;
mod snippets;

pub use manifest::{Manifest, read_manifest};
#[doc(hidden)]
pub use manifest::{deployments_in, parse_yaml};
pub use snippets::{FILE_NAMES, Snippet, snippets};

const BYTES_PER_MB: f64 = 1_048_576.0;
