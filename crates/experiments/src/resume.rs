//! Finished parts of a study, kept in its folder so that an interrupted one resumes.

use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tidescale_files::{OutputFolder, Results, read_bytes};
use tidescale_policy::Model;
use tidescale_runner::RunError;
use tidescale_runner::training::TrainingFiles;

use crate::study::{PROGRESS, PROGRESS_MARK};

/// Whether `folder` holds a finished part of a study.
pub fn has_progress(folder: &Path) -> bool {
    let parts = folder.join(PROGRESS);
    let mut entries = std::fs::read_dir(&parts).into_iter().flatten().flatten();
    entries.any(|entry| Results::bear_marks(&parts, &[(&entry.file_name().to_string_lossy(), PROGRESS_MARK)]))
}

/// The part `name` from the folder if it was made from the same `inputs`, or else made now and stored.
pub fn part<T: Serialize + DeserializeOwned>(
    folder: &OutputFolder,
    name: &str,
    inputs: &Value,
    make: impl FnOnce() -> Result<T, RunError>,
) -> Result<T, RunError> {
    let file = format!("{PROGRESS}/{name}.json");
    let key = json!({"version": env!("CARGO_PKG_VERSION"), "inputs": inputs});
    let stored =
        read_bytes(&folder.path().join(&file)).ok().and_then(|bytes| serde_json::from_slice::<(Value, T)>(&bytes).ok());
    if let Some((_, value)) = stored.filter(|(stored_key, _)| *stored_key == key) {
        return Ok(value);
    }
    let value = make()?;
    folder.write_progress(&file, json!([key, value]).to_string())?;
    Ok(value)
}

/// As [`part`] for the policies of one training run, with the CPU seconds that `train` reports. The first is
/// written to `policies/`.
pub fn policies(
    folder: &OutputFolder,
    name: &str,
    inputs: &Value,
    train: impl FnOnce(&TrainingFiles) -> Result<(Vec<Model>, f64), RunError>,
) -> Result<(Vec<Model>, f64), RunError> {
    let (files, seconds): (Vec<Vec<u8>>, f64) = part(folder, name, inputs, || {
        let (models, seconds) = train(&TrainingFiles::new(folder.path(), name, inputs))?;
        Ok((models.iter().map(Model::to_bytes).collect::<Result<_, _>>()?, seconds))
    })?;
    if let Some(first) = files.first() {
        folder.write(&format!("policies/{name}.safetensors"), first)?;
    }
    Ok((files.iter().map(|bytes| Model::from_bytes(bytes)).collect::<Result<_, _>>()?, seconds))
}
