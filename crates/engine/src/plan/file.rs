//! A plan as TOML.

use std::path::{Path, PathBuf};

use tidescale_cloud::Cloud;
use tidescale_control::ScalerSettings;
use tidescale_files::{InputError, Layers, from_table};
use toml::{Table, Value};

use super::{Flow, Plan};

impl Plan {
    /// Reads and validates a plan. An error names the line and the key.
    pub fn from_toml(text: &str) -> Result<Self, InputError> {
        Layers::default().with_text(text)?.resolve(Self::from_table)
    }

    /// The text that [`Plan::from_toml`] reads back.
    pub fn to_toml(&self) -> Result<String, InputError> {
        toml::to_string(self).map_err(|error| InputError::new(error.to_string(), "correct that setting"))
    }

    fn from_table(table: Table) -> Result<Self, InputError> {
        // First, since a later version may have keys that this one would only call unknown.
        if let Some(version) = table.get("format_version").and_then(Value::as_integer) {
            super::check::version(version)?;
        }
        for (name, pool) in table.get("pools").and_then(Value::as_table).into_iter().flatten() {
            let checked = match pool.get("scaler") {
                None => continue,
                Some(Value::Table(scaler)) => ScalerSettings::from_table(scaler.clone()).map(drop),
                Some(_) => Err(InputError::new("this is not a table", "write it as { kind = \"fixed\", count = 2 }")),
            };
            checked.map_err(|error| error.at_key(format!("pools.{name}.scaler")))?;
        }
        let plan: Self = from_table(table)?;
        plan.validate()?;
        Ok(plan)
    }
}

/// A plan that was read from a file, which later errors can point into.
#[derive(Clone, Debug)]
pub struct PlanFile {
    plan: Plan,
    path: PathBuf,
    layers: Layers,
}

impl PlanFile {
    /// Reads and validates the plan at `path`.
    pub fn read(path: &Path) -> Result<Self, InputError> {
        let layers = Layers::default().with_file(Some(path))?;
        Ok(Self { plan: layers.resolve(Plan::from_table)?, path: path.to_owned(), layers })
    }

    /// The plan.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Where its price book is, unless that is a preset.
    pub fn cloud_path(&self) -> Option<PathBuf> {
        let name = &self.plan.cloud;
        let path = self.beside(name);
        let is_a_file = name.contains(['.', '/']) || path.is_file();
        (Cloud::preset_text(name).is_err() && is_a_file).then_some(path)
    }

    /// Its price book.
    pub fn cloud(&self) -> Result<Cloud, InputError> {
        match self.cloud_path() {
            Some(path) if path.is_file() => Cloud::read(&path),
            Some(path) => {
                let mend = "give a preset, aws, gcp or paper, or a path from the plan's own folder";
                Err(self.locate(InputError::new(format!("there is no file {}", path.display()), mend).at_key("cloud")))
            }
            None => Cloud::preset(&self.plan.cloud).map_err(|error| self.locate(error.at_key("cloud"))),
        }
    }

    /// The flows that have a traffic file of their own, each with its name and the file's path.
    pub fn own_traffic(&self) -> impl Iterator<Item = (&str, &Flow, PathBuf)> {
        self.plan
            .flows
            .iter()
            .filter_map(|(name, flow)| Some((name.as_str(), flow, self.beside(flow.traffic.as_ref()?))))
    }

    /// The plan's own file, and every file that it names.
    #[doc(hidden)]
    pub fn paths(&self) -> Vec<PathBuf> {
        let traffic = self.own_traffic().map(|(.., path)| path);
        [self.path.clone()].into_iter().chain(self.cloud_path()).chain(traffic).collect()
    }

    fn beside(&self, name: &str) -> PathBuf {
        self.path.parent().unwrap_or(Path::new("")).join(name)
    }

    /// Adds the file, and the line of the key, to an error about the plan.
    #[must_use]
    pub fn locate(&self, error: InputError) -> InputError {
        self.layers.locate(error).in_file(&self.path)
    }
}
