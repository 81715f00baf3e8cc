//! Tells the kinds of file apart, and reads each.

use std::path::{Path, PathBuf};

use serde_json::Value;
use tidescale_files::InputError;
use tidescale_workload::TextFile;

use crate::spans::{self, Spans};
use crate::state_machine::{self, Calls};

const MOST_MEBIBYTES: u64 = 4;

#[derive(Default)]
pub(crate) struct Inputs {
    pub spans: Option<Spans>,
    pub definition: Option<(PathBuf, Value)>,
    pub calls: Option<Calls>,
    /// The documents of all manifests.
    pub manifests: Vec<Value>,
}

#[derive(Clone, Copy)]
enum Kind {
    Spans,
    Definition,
    Manifests,
    XRay,
}

/// The keys that give a file away, as JSON or YAML writes them.
const SIGNS: [(&str, Kind); 11] = [
    ("resourceSpans", Kind::Spans),
    ("resource_spans", Kind::Spans),
    ("batches", Kind::Spans),
    ("spans", Kind::Spans),
    ("StartAt", Kind::Definition),
    ("States", Kind::Definition),
    ("stateMachineArn", Kind::Definition),
    ("apiVersion", Kind::Manifests),
    ("kind", Kind::Manifests),
    ("Segments", Kind::XRay),
    ("TraceSummaries", Kind::XRay),
];

impl Inputs {
    pub fn read<P: AsRef<Path>>(paths: &[P]) -> Result<Self, InputError> {
        let mut inputs = Self::default();
        for path in paths.iter().map(AsRef::as_ref) {
            inputs.add(path).map_err(|error| error.in_file(path))?;
        }
        Ok(inputs)
    }

    fn add(&mut self, path: &Path) -> Result<(), InputError> {
        let file = TextFile::open(path)?;
        if let Some(sheet) = file.sheet(spans::is_header)? {
            return self.spans.get_or_insert_default().add_table(sheet);
        }
        if let Some(sheet) = file.sheet(Calls::is_header)? {
            return self.calls.get_or_insert_default().add_table(sheet);
        }
        let head = file.head()?;
        match kind_of(&head) {
            Some(Kind::Spans) => self.spans.get_or_insert_default().add_json(&file, head.trim_start().starts_with('[')),
            Some(Kind::Definition) if self.definition.is_some() => {
                Err(InputError::new("this is a second definition", "import one workflow at a time"))
            }
            Some(Kind::Definition) => {
                self.definition = Some((path.to_owned(), state_machine::parse(&file.text(MOST_MEBIBYTES)?)?));
                Ok(())
            }
            Some(Kind::Manifests) => {
                self.manifests.extend(tidescale_deploy::parse_yaml(&file.text(MOST_MEBIBYTES)?)?);
                Ok(())
            }
            Some(Kind::XRay) => Err(InputError::new("X-Ray's traces are not read", "export the spans as OTLP JSON")),
            None => Err(InputError::new(
                "it has no spans, Step Functions definition, measured calls or Kubernetes manifests",
                "give OTLP or Jaeger JSON; a table of spans with trace, span and parent ids, a service, a start \
                 and an end; or a table of calls with a function and a duration",
            )),
        }
    }
}

/// By the sign that comes first, since later ones may stand within users' own data.
fn kind_of(head: &str) -> Option<Kind> {
    let place_of = |key: &str| {
        let is_a_key = |&(place, _): &(usize, &str)| {
            let begins = !head[..place].ends_with(|character: char| character.is_alphanumeric());
            begins && head[place + key.len()..].trim_start_matches(['\\', '"', '\'', ' ']).starts_with(':')
        };
        head.match_indices(key).find(is_a_key).map(|(place, _)| place)
    };
    let found = SIGNS.iter().filter_map(|&(key, kind)| Some((place_of(key)?, kind)));
    found.min_by_key(|&(place, _)| place).map(|(_, kind)| kind)
}
