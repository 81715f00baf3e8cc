//! Writes a plan from what a team already has: traces of spans, a Step Functions definition with
//! its measured calls, or Kubernetes manifests. `docs/import.md` describes each.
//!
//! ```
//! # let folder = tempfile::tempdir().unwrap();
//! # let path = folder.path().join("spans.csv");
//! let spans = "trace_id,span_id,parent_id,service,operation,start_ms,end_ms
//!              t1,a,,web,GET /,0,50
//!              t1,b,a,db,select,10,30";
//! std::fs::write(&path, spans).unwrap();
//!
//! let imported = tidescale_import::import(&[path], &Default::default())?;
//! assert_eq!(imported.plan.steps["web-get"].run_time.unwrap().to_string(), "30ms");
//! # Ok::<(), tidescale_files::InputError>(())
//! ```
//!
//! [`import`] and its two types are an API boundary.

mod files;
mod pods;
mod run_times;
mod spans;
mod state_machine;

use std::path::Path;

use tidescale_engine::Plan;
use tidescale_files::InputError;

use files::Inputs;

const COMMENT_WIDTH: usize = 110;

/// What the files cannot say themselves.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ImportOptions {
    /// The share of requests that were traced. By default what the spans say, or else all.
    pub sampling: Option<f64>,
}

/// A plan, and how it came about.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Imported {
    /// It replays as it is.
    pub plan: Plan,
    /// What was found and what was assumed, in sentences.
    pub notes: Vec<String>,
}

/// Reads the files, each recognised by its content, as one application.
pub fn import<P: AsRef<Path>>(paths: &[P], options: &ImportOptions) -> Result<Imported, InputError> {
    if let Some(share) = options.sampling {
        InputError::unless((1e-9..=1.0).contains(&share), "sampling", share, "a share above 0 and at most 1")?;
    }
    let Inputs { spans, definition, calls, manifests } = Inputs::read(paths)?;
    let refuse = |cause: &str, mend: &str| Err(InputError::new(cause, mend));
    if options.sampling.is_some() && spans.is_none() {
        return refuse("--sampling would have no effect, since no file has spans", "drop it");
    }
    let mut notes = Vec::new();
    let mut plan = match (spans, definition, calls) {
        (_, None, Some(_)) => {
            return refuse("measured calls say nothing of their order", "give the Step Functions definition too");
        }
        (Some(_), Some(_), _) => {
            return refuse("spans and a definition each give the whole flow", "import one of them");
        }
        (None, Some(_), _) if !manifests.is_empty() => {
            return refuse("a Step Functions workflow runs on functions, not on pods", "import the manifests alone");
        }
        (Some(spans), None, None) => spans::plan_of(spans, options.sampling, &mut notes)?,
        (None, Some((path, definition)), calls) => {
            let plan = state_machine::plan_of(&definition, calls.as_ref(), &mut notes);
            plan.and_then(|plan| plan.validate().map(|()| plan)).map_err(|error| error.in_file(path))?
        }
        (None, None, None) => Plan::default(),
    };
    if !manifests.is_empty() {
        pods::deploy(&mut plan, &manifests, &mut notes)?;
    }
    plan.validate()?;
    Ok(Imported { plan, notes })
}

impl Imported {
    /// The plan's file, which opens with the notes as comments.
    pub fn to_toml(&self) -> Result<String, InputError> {
        let mut text = "# Written by `tidescale import`.\n".to_owned();
        for note in &self.notes {
            let mut line = "# -".to_owned();
            for word in note.split(|character: char| character.is_whitespace() || character.is_control()) {
                if line.len() + word.len() >= COMMENT_WIDTH {
                    text += &(std::mem::replace(&mut line, "#  ".to_owned()) + "\n");
                }
                line = format!("{line} {word}");
            }
            text += &(line + "\n");
        }
        Ok(text + "\n" + &self.plan.to_toml()?)
    }
}

/// The first few names, for a note.
fn listed(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    const MOST_LISTED: usize = 12;
    let mut names = names.into_iter();
    let first: Vec<String> = names.by_ref().take(MOST_LISTED).map(|name| name.as_ref().to_owned()).collect();
    match names.count() {
        0 => first.join(", "),
        more => format!("{} and {more} more", first.join(", ")),
    }
}

/// `name`, or the first of `name-2`, `name-3` and so on that is free.
fn free_name(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|number: u64| format!("{name}-{number}"));
    std::iter::once(name.to_owned()).chain(numbered).find(|name| !is_taken(name)).unwrap_or_default()
}

/// A name without its case and its punctuation.
fn letters_of(name: &str) -> String {
    name.chars().filter(|character| character.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// A rate or a probability with the four digits that matter.
fn rounded(value: f64) -> f64 {
    format!("{value:.3e}").parse().unwrap_or(value)
}
