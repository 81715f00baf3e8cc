//! The error for anything that a user gave us and can mend.

use std::fmt;
use std::path::Path;

/// Bad input: where it is, what is wrong and how to mend it. The command exits with 2 on it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InputError(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    file: Option<String>,
    line: Option<u64>,
    key: Option<String>,
    cause: String,
    mend: String,
}

impl InputError {
    /// `cause` says what is wrong and `mend` what to do, each without a closing full stop.
    pub fn new(cause: impl Into<String>, mend: impl Into<String>) -> Self {
        Self(Box::new(Details { file: None, line: None, key: None, cause: cause.into(), mend: mend.into() }))
    }

    /// `name` is no `kind` (such as "scheduler") among `known`.
    pub fn unknown_name<S: AsRef<str>>(kind: &str, name: &str, known: impl IntoIterator<Item = S>) -> Self {
        Self::new(format!("there is no {kind} named `{name}`"), suggest(name, known))
    }

    /// An error at `key` unless `holds`; `wanted` completes "use ...".
    pub fn unless(holds: bool, key: &str, found: impl fmt::Display, wanted: &str) -> Result<(), Self> {
        if holds {
            Ok(())
        } else {
            Err(Self::new(format!("{found} is out of range"), format!("use {wanted}")).at_key(key))
        }
    }

    /// Names the file, unless one is named already.
    #[must_use]
    pub fn in_file(mut self, path: impl AsRef<Path>) -> Self {
        self.0.file.get_or_insert_with(|| path.as_ref().display().to_string());
        self
    }

    /// Names the line, counted from 1.
    #[must_use]
    pub fn at_line(mut self, line: u64) -> Self {
        self.0.line = Some(line);
        self
    }

    /// Names the key or flag. A key that is named already becomes its child: `key.child`.
    #[must_use]
    pub fn at_key(mut self, key: impl Into<String>) -> Self {
        let key = key.into();
        self.0.key = Some(self.0.key.take().map_or(key.clone(), |child| format!("{key}.{child}")));
        self
    }

    /// What is wrong, without the place and the mend.
    #[doc(hidden)]
    pub fn cause(&self) -> &str {
        &self.0.cause
    }

    /// Whether its key lies in one of these tables.
    #[doc(hidden)]
    pub fn is_about(&self, tables: &[&str]) -> bool {
        self.0.key.as_ref().and_then(|key| key.split('.').next()).is_some_and(|table| tables.contains(&table))
    }

    /// The key, unless a file or a line is named. A cause that opens with a quoted name speaks of that child of it.
    pub(crate) fn unplaced_key(&self) -> Option<String> {
        let Details { file: None, line: None, key: Some(key), cause, .. } = &*self.0 else { return None };
        let child = cause.strip_prefix('`').and_then(|rest| rest.split_once('`'));
        Some(child.map_or_else(|| key.clone(), |(child, _)| format!("{key}.{child}")))
    }
}

impl fmt::Display for InputError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { file, line, key, cause, mend } = &*self.0;
        let place = [file.clone(), line.map(|line| format!("line {line}")), key.as_ref().map(|key| format!("`{key}`"))];
        let place: Vec<String> = place.into_iter().flatten().collect();
        if !place.is_empty() {
            write!(formatter, "{}: ", place.join(", "))?;
        }
        write!(formatter, "{cause}\n  help: {mend}")
    }
}

impl std::error::Error for InputError {}

/// The mend for a name that is not among `known`: the nearest one, or else a list of them.
pub fn suggest<S: AsRef<str>>(name: &str, known: impl IntoIterator<Item = S>) -> String {
    const MOST_LISTED: usize = 24;
    let known: Vec<String> = known.into_iter().map(|known| known.as_ref().to_owned()).collect();
    let name: String = name.chars().take(200).flat_map(char::to_lowercase).collect();
    let likeness = |known: &str| strsim::normalized_damerau_levenshtein(&name, &known.to_lowercase());
    match known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        None => "remove it".to_owned(),
        Some(nearest) if likeness(nearest) >= 0.7 => format!("did you mean `{nearest}`?"),
        Some(_) if known.len() > MOST_LISTED => {
            format!("choose from {} and {} more", known[..MOST_LISTED].join(", "), known.len() - MOST_LISTED)
        }
        Some(_) => format!("choose from {}", known.join(", ")),
    }
}
