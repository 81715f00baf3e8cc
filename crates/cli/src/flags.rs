//! Flags that several commands share.

use std::path::{Path, PathBuf};

use clap::Args;
use tidescale_files::{InputError, Output, OutputFolder, Results};
use tidescale_kernel::Seed;

#[derive(Args)]
pub struct OutputFlags {
    /// Print one JSON object instead of tables
    #[arg(long)]
    pub json: bool,

    /// Write the results to this folder
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,

    /// Replace files that exist, though never an input
    #[arg(long)]
    pub overwrite: bool,
}

impl OutputFlags {
    /// The output of a run that reads `inputs`, with the folder of `--out` claimed if it is given.
    pub fn claim(&self, results: Results, inputs: impl IntoIterator<Item = PathBuf>) -> Result<Output, InputError> {
        let mut output = Output::new(self.overwrite, inputs);
        if let Some(path) = &self.out {
            output.claim_folder(path, results)?;
        }
        Ok(output)
    }

    /// As [`claim`](Self::claim), for a command that writes to `usual` unless `--out` is given.
    pub fn claim_or(
        &self,
        usual: impl AsRef<Path>,
        results: Results,
        inputs: impl IntoIterator<Item = PathBuf>,
    ) -> Result<(Output, OutputFolder), InputError> {
        let mut output = Output::new(self.overwrite, inputs);
        let folder = output.claim_folder(self.out.as_deref().unwrap_or(usual.as_ref()), results)?;
        Ok((output, folder))
    }
}

#[derive(Args)]
pub struct SeedFlags {
    /// The first seed
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,

    /// How many seeds to run; figures are then means, with 95 % intervals where seeds change them
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u64).range(1..=10_000))]
    seeds: Option<u64>,
}

impl SeedFlags {
    pub fn seeds(&self, default_count: u64) -> Vec<Seed> {
        (0..self.seeds.unwrap_or(default_count)).map(|index| Seed(self.seed.wrapping_add(index))).collect()
    }
}

/// Refuses a flag that would change nothing. `reason` says why, and `mend` what to do apart from dropping it.
pub fn without_effect(flag: &str, reason: &str, mend: &str) -> InputError {
    InputError::new(format!("{flag} would have no effect, since {reason}"), format!("drop it, or {mend}"))
}

/// The first of these flags that was given.
pub fn first_given(flags: impl IntoIterator<Item = (&'static str, bool)>) -> Option<&'static str> {
    flags.into_iter().find(|&(_, is_given)| is_given).map(|(flag, _)| flag)
}
