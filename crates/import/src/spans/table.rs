//! Spans as a table with a row for each.

use tidescale_files::InputError;
use tidescale_workload::{Header, Sheet};

use super::record::{Id, Record, Spans};

const TRACE: &[&str] = &["traceid", "trace"];
const SPAN: &[&str] = &["spanid", "span", "id"];
const PARENT: &[&str] = &["parentspanid", "parentid", "parentspan", "parent"];
const SERVICE: &[&str] = &["servicename", "service"];
const POD: &[&str] = &["podname", "pod"];
const OPERATION: &[&str] = &["operationname", "operation", "spanname", "name"];
const START: &[&str] = &["starttime", "start", "timestamp"];
const END: &[&str] = &["endtime", "end"];
const DURATION: &[&str] = &["duration"];
const KIND: &[&str] = &["spankind", "kind"];

pub(crate) fn is_header(header: &Header) -> bool {
    header.find(TRACE).is_some() && header.find(SPAN).is_some()
}

impl Spans {
    pub(crate) fn add_table(&mut self, mut sheet: Sheet) -> Result<(), InputError> {
        let header = sheet.header();
        let required = |names: &[&str], name: &str| {
            let missing = || InputError::new(format!("this table of spans has no column `{name}`"), "add or rename it");
            header.find(names).ok_or_else(missing)
        };
        let (trace, id) = (required(TRACE, "trace_id")?, required(SPAN, "span_id")?);
        let (parent, start) = (required(PARENT, "parent_id")?, required(START, "start_time")?);
        let has_only_pods = header.find(SERVICE).is_none();
        let service = required(if has_only_pods { POD } else { SERVICE }, "service")?;
        let has_only_durations = header.find(END).is_none();
        let end = required(if has_only_durations { DURATION } else { END }, "end_time")?;
        let (operation, kind) = (header.find(OPERATION), header.find(KIND));

        sheet.for_each_row(|row| {
            let text = |column: Option<usize>| column.map(|column| row.text(column)).unwrap_or_default();
            let start = row.instant(start)?;
            let end = if has_only_durations {
                row.span(end, None)?.map(|duration| start + duration.as_nanos() as i64)
            } else {
                (!row.text(end).is_empty()).then(|| row.instant(end)).transpose()?
            };
            let name = row.text(service);
            let service = self.service(if has_only_pods { deployment_of(&name) } else { &name });
            let operation = self.operation(service, &text(operation));
            self.push(Record {
                trace: own_id(&row.text(trace))?,
                id: own_id(&row.text(id))?,
                parent: Id::of(&row.text(parent)),
                service,
                operation,
                start,
                end: end.unwrap_or(i64::MIN),
                is_detached: text(kind).to_lowercase().ends_with("consumer"),
                sampling: None,
            })
        })
    }
}

fn own_id(text: &str) -> Result<Id, InputError> {
    if text.is_empty() {
        return Err(InputError::new("this span lacks its own id or its trace's", "add it, or remove the row"));
    }
    Ok(Id::of(text).unwrap_or(Id::ZERO))
}

/// A Deployment's pod is named `NAME-HASH-ABCDE`, and a StatefulSet's `NAME-0`.
fn deployment_of(pod: &str) -> &str {
    const SUFFIX_LENGTH: usize = 5;
    const HASH_LENGTHS: std::ops::RangeInclusive<usize> = 6..=10;
    let Some((rest, last)) = pod.rsplit_once('-') else { return pod };
    match rest.rsplit_once('-') {
        Some((name, hash)) if last.len() == SUFFIX_LENGTH && HASH_LENGTHS.contains(&hash.len()) => name,
        _ if last.bytes().all(|byte| byte.is_ascii_digit()) => rest,
        _ => pod,
    }
}
