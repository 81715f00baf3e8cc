//! What the studies take and give.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use tidescale_files::{InputError, Layers, Results};
use tidescale_kernel::Seed;
use tidescale_report::{Manifest, Page};

/// The subfolder of a study's finished parts, and how each of their files begins.
pub(crate) const PROGRESS: &str = "progress";
pub(crate) const PROGRESS_MARK: &str = r#"[{"version":"#;

/// A budget, fixed as counts of steps and never as a time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Profile {
    /// Shows that everything runs, within a minute on 2 cores.
    Smoke,
    /// Within ten minutes on 2 cores.
    #[default]
    Quick,
    /// The paper's full settings, within two hours on 2 cores.
    Paper,
}

/// How to run a study.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct StudyOptions {
    /// The budget.
    pub profile: Profile,
    /// A folder of real traces. Without one, the study runs on synthetic workloads and says so.
    pub traces: Option<PathBuf>,
    /// A TOML file that is laid over the profile's settings.
    pub config: Option<PathBuf>,
    /// The seed that all others come from.
    pub seed: Seed,
}

/// What a study found. Its folder holds the rest.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StudyResult {
    /// The content of `summary.json`, which is written last.
    pub summary: serde_json::Value,
    /// The main tables, for a terminal.
    pub text: String,
}

/// What a study writes. `has_progress` says whether a folder holds work of this study, whose
/// files are then its own until `summary.json` marks it as finished.
pub(crate) fn study_results(title: &'static str, tables: &[&str], has_progress: fn(&Path) -> bool) -> Results {
    let is_own = move |folder: &Path, name: &Path| {
        let marks = [("runs.csv", "scenario,"), (Page::FILE_NAME, &Page::title_mark(title))];
        if name.starts_with(PROGRESS) {
            return Results::bear_marks(folder, &[(&name.to_string_lossy(), PROGRESS_MARK)]);
        }
        let comes_before_the_report = name.starts_with("policies") || name.starts_with("tuned");
        name != StudyResult::FILE_NAME
            && has_progress(folder)
            && (comes_before_the_report || Results::bear_marks(folder, &marks))
    };
    Results::new([StudyResult::FILE_NAME, Page::FILE_NAME, Page::FIGURE_FILES, Manifest::FILE_NAME])
        .and(tables.iter().flat_map(|table| [format!("{table}.csv"), format!("{table}.parquet")]))
        .and(["policies/*.safetensors"])
        .resuming(is_own)
}

impl StudyOptions {
    /// The paper's settings, then the profile's changes to them, then the user's.
    pub(crate) fn layers(&self, [paper, quick, smoke]: [&str; 3]) -> Result<Layers, InputError> {
        let of_profile = match self.profile {
            Profile::Smoke => smoke,
            Profile::Quick => quick,
            Profile::Paper => "",
        };
        Layers::default().with_preset(paper)?.with_preset(of_profile)?.with_file(self.config.as_deref())
    }
}

impl StudyResult {
    /// The file that marks a finished study.
    #[doc(hidden)]
    pub const FILE_NAME: &str = "summary.json";
}

impl Profile {
    const NAMED: [(Self, &str); 3] = [(Self::Smoke, "smoke"), (Self::Quick, "quick"), (Self::Paper, "paper")];
}

impl FromStr for Profile {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let found = Self::NAMED.iter().find(|(_, name)| name.eq_ignore_ascii_case(text));
        found
            .map(|&(profile, _)| profile)
            .ok_or_else(|| InputError::unknown_name("profile", text, Self::NAMED.map(|(_, name)| name)))
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(Self::NAMED[*self as usize].1)
    }
}
