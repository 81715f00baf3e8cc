//! Reading traffic files, each recognised by its content.
//!
//! A format only reports what its file states. [`Gathered`] collects that from all of the files, and
//! `points` or `requests` then settles what it means.

mod azure;
mod choice;
mod dates;
mod format;
mod gathered;
mod logs;
mod meaning;
mod metrics;
mod notes;
mod numbers;
mod options;
mod points;
mod query;
mod requests;
mod sheet;
mod source;
mod table;
mod words;

use std::collections::HashSet;
use std::path::Path;

use tidescale_files::InputError;
use tidescale_kernel::Span;

use crate::Trace;
pub use azure::for_each_azure_function;
use format::Format;
use gathered::Gathered;
pub use options::{DateOrder, Decimal, Gaps, ReadOptions, Values};
pub use sheet::{Header, Sheet, TextFile};
use source::Source;
use table::Survey;

/// Reads the files, plain or gzipped and in any order, as one trace. `docs/traces.md` has the formats.
pub fn read_trace<P: AsRef<Path>>(paths: &[P], options: &ReadOptions) -> Result<Trace, InputError> {
    InputError::unless(options.bin != Some(Span::ZERO), "bin", Span::ZERO, "a length above zero")?;
    let paths: Vec<&Path> = paths.iter().map(AsRef::as_ref).collect();
    let trace = open_all(&paths).and_then(|sources| read_all(&sources, options));
    trace.map_err(|error| if let [only] = paths[..] { error.in_file(only) } else { error })
}

fn open_all(paths: &[&Path]) -> Result<Vec<Source>, InputError> {
    let mut seen = HashSet::new();
    let open = |path: &&Path| {
        if !seen.insert(path.canonicalize().unwrap_or_else(|_| path.to_path_buf())) {
            return Err(InputError::new("this file is named twice", "name it once").in_file(path));
        }
        Source::open(path).map_err(|error| error.in_file(path))
    };
    paths.iter().map(open).collect()
}

fn read_all(sources: &[Source], options: &ReadOptions) -> Result<Trace, InputError> {
    let mut formats = Vec::new();
    let mut of_all = Survey::default();
    for source in sources {
        let format = Format::of(source, options).map_err(|error| error.in_file(&source.path))?;
        match &format {
            Format::Azure => return azure::read(sources, options),
            Format::Table(table) => of_all.join(table.survey()),
            Format::Metrics(_) | Format::Log(_) => {}
        }
        formats.push(format);
    }
    let mut gathered = Gathered::new(sources, options);
    for (file, (source, format)) in sources.iter().zip(formats).enumerate() {
        gathered.file = file;
        format.read(source, &of_all, &mut gathered).map_err(|error| error.in_file(&source.path))?;
    }
    gathered.into_trace()
}
