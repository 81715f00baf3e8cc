//! `tidescale import`.

use std::path::PathBuf;

use clap::Args;
use tidescale_import::ImportOptions;
use tidescale_runner::RunError;

use super::Ending;
use crate::terminal;

#[derive(Args)]
#[command(after_help = "The plan goes to stdout, and opens with comments on what was assumed:

  tidescale import traces.json > plan.toml
  tidescale import traces.json deployments.yaml > plan.toml
  tidescale import workflow.asl.json calls.csv > plan.toml")]
pub struct Arguments {
    /// Spans (OTLP or Jaeger JSON, or CSV), Kubernetes manifests, or a Step Functions definition and its measured calls
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,

    /// The share of requests that were traced, as in 0.01 [default: what the spans say, or else 1]
    #[arg(long, value_name = "SHARE")]
    sampling: Option<f64>,
}

pub fn run(arguments: &Arguments) -> Result<Ending, RunError> {
    let mut options = ImportOptions::default();
    options.sampling = arguments.sampling;
    terminal::print(&tidescale_import::import(&arguments.files, &options)?.to_toml()?)?;
    Ok(Ending::Done)
}
