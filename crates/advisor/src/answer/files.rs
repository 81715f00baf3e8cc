//! What `--out` writes.

use serde_json::Value;
use tidescale_cloud::Cloud;
use tidescale_files::OutputFolder;
use tidescale_report::{Page, Table, cells};
use tidescale_runner::RunError;

use crate::Advice;

const PLAN: &str = "plan.toml";
const CLOUD: &str = "cloud.toml";

impl Advice {
    /// The files that [`Advice::write`] always makes, beside the page's figures.
    pub const FILES: &[&str] = &[Page::FILE_NAME, "advice.json", "options.csv"];

    pub(super) const PLAN_FILES: [&str; 2] = [PLAN, CLOUD];

    /// The files that it makes where the advice has them.
    pub fn files_to_apply() -> Vec<String> {
        let snippets = tidescale_deploy::FILE_NAMES.iter().map(|name| format!("deploy/{name}"));
        Self::PLAN_FILES.map(String::from).into_iter().chain(snippets).collect()
    }

    /// Writes the page, the JSON, a table of the options, the plan and the files to apply, each whole or not at all.
    pub fn write(&self, folder: &OutputFolder) -> Result<(), RunError> {
        self.write_with(folder, &Self::files_to_apply(), &self.to_apply()?, &self.to_json(), &self.page())
    }

    /// `to_apply` has the names and texts of some of the `possible` files.
    pub(super) fn write_with(
        &self,
        folder: &OutputFolder,
        possible: &[String],
        to_apply: &[(String, String)],
        json: &Value,
        page: &Page,
    ) -> Result<(), RunError> {
        for name in possible {
            match to_apply.iter().find(|(written, _)| written == name) {
                Some((_, text)) => folder.write(name, text)?,
                // An earlier answer's file must not be applied with this one's.
                None if folder.overwrites() => folder.retire(name)?,
                None => {}
            }
        }
        folder.write("options.csv", self.options_csv().to_csv().map_err(RunError::failed)?)?;
        folder.write("advice.json", format!("{json:#}\n"))?;
        page.write(folder).map_err(RunError::failed)
    }

    /// Each file's name and text.
    pub(super) fn to_apply(&self) -> Result<Vec<(String, String)>, RunError> {
        let mut files = self.plan_files()?;
        let plan = self.featured().plan().filter(|_| self.featured().meets_goal);
        // Today's plan may have a shape that no snippet describes, and then the plan alone is written.
        let snippets = plan.and_then(|plan| tidescale_deploy::snippets(plan, self.case.cloud()).ok());
        files.extend(snippets.into_iter().flatten().map(|snippet| (format!("deploy/{}", snippet.name), snippet.text)));
        Ok(files)
    }

    /// The plan, and its price book unless that is a preset.
    pub(super) fn plan_files(&self) -> Result<Vec<(String, String)>, RunError> {
        let Some(mut plan) = self.featured().plan().cloned() else { return Ok(Vec::new()) };
        let cloud = self.case.cloud();
        let mut files = Vec::new();
        plan.cloud = self.question.settings.cloud_name.to_lowercase();
        if !Cloud::preset(&plan.cloud).is_ok_and(|preset| preset == *cloud) {
            CLOUD.clone_into(&mut plan.cloud);
            files.push((CLOUD.to_owned(), toml::to_string(cloud).map_err(RunError::failed)?));
        }
        files.push((PLAN.to_owned(), plan.to_toml()?));
        Ok(files)
    }

    fn options_csv(&self) -> Table {
        let mut options = Table::new(["option", "monthly_usd", "p99_s", "drop_share", "meets_goal", "settings"]);
        for choice in self.choices() {
            let settings = Value::from(choice.settings).to_string();
            options.push(cells![
                choice.name,
                choice.monthly.total(),
                choice.p99_s,
                choice.drop_share,
                choice.meets_goal,
                settings
            ]);
        }
        options
    }
}
