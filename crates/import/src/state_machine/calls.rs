//! Measured calls of a workflow's functions: a table with a row for each.

use indexmap::IndexMap;
use tidescale_files::InputError;
use tidescale_workload::{Header, Sheet};

use super::states::{Kind, Machine, function_in};
use crate::listed;

const FUNCTION: &[&str] =
    &["function", "functionname", "state", "statename", "task", "step", "loggroup", "log", "name"];
const DURATION: &[&str] = &["duration", "runtime", "executiontime"];
const SIZE: &[&str] = &["memorysize", "memory"];
const USED: &[&str] = &["maxmemoryused", "memoryused"];
const TIME: &[&str] = &["timestamp", "utctimestamp", "starttime", "start", "time", "datetime", "date"];
/// Lambda reports durations in milliseconds.
const USUAL_UNIT_SECONDS: f64 = 1e-3;
const MOST_CALLS: usize = 50_000_000;
const MOST_FUNCTIONS: usize = 5_000;

#[derive(Default)]
pub(crate) struct Calls {
    by_name: IndexMap<String, Measured>,
    count: usize,
    /// The first and the last, in nanoseconds since 1970.
    times: Option<(i64, i64)>,
    has_no_unit: bool,
}

#[derive(Default)]
pub(super) struct Measured {
    pub nanos: Vec<u64>,
    pub size_mb: Option<f64>,
    /// The most of any call.
    pub used_mb: Option<f64>,
}

impl Calls {
    pub fn is_header(header: &Header) -> bool {
        header.find(FUNCTION).is_some() && header.find(DURATION).is_some()
    }

    pub fn add_table(&mut self, mut sheet: Sheet) -> Result<(), InputError> {
        let [function, duration, size, used, time] =
            [FUNCTION, DURATION, SIZE, USED, TIME].map(|it| sheet.header().find(it));
        let Some((function, duration)) = function.zip(duration) else { return Ok(()) };
        let has_unit = sheet.header().time_unit(duration).is_some();
        sheet.for_each_row(|row| {
            let name = function_in(&row.text(function)).to_owned();
            let Some(run_time) = row.span(duration, Some(USUAL_UNIT_SECONDS))?.filter(|_| !name.is_empty()) else {
                return Err(InputError::new(
                    "this call lacks its function or its duration",
                    "add it, or remove the row",
                ));
            };
            self.has_no_unit |= !has_unit && row.text(duration).ends_with(|last: char| last.is_ascii_digit());
            self.count += 1;
            if self.count > MOST_CALLS || self.by_name.len() > MOST_FUNCTIONS {
                let cause = format!("the limits are 50 million calls and {MOST_FUNCTIONS} functions");
                return Err(InputError::new(cause, "export a shorter time, and only this workflow's functions"));
            }
            if let Some(column) = time {
                let instant = row.instant(column)?;
                let (first, last) = self.times.unwrap_or((instant, instant));
                self.times = Some((first.min(instant), last.max(instant)));
            }
            let megabytes = |column: Option<usize>| column.map_or(Ok(None), |column| row.megabytes(column));
            let measured = self.by_name.entry(name).or_default();
            measured.nanos.push(run_time.as_nanos());
            measured.used_mb = megabytes(used)?.into_iter().chain(measured.used_mb).reduce(f64::max);
            match (measured.size_mb, megabytes(size)?) {
                (Some(earlier), Some(size)) if earlier != size => {
                    let cause = format!("this function ran with {earlier} MB before, and here with {size} MB");
                    return Err(InputError::new(cause, "keep the calls of one size"));
                }
                (earlier, size) => measured.size_mb = earlier.or(size),
            }
            Ok(())
        })
    }

    pub fn seconds_covered(&self) -> Option<f64> {
        self.times.map(|(first, last)| (last - first) as f64 / 1e9).filter(|&seconds| seconds >= 1.0)
    }

    /// By state, the calls that are named as it or as its function.
    pub(super) fn of_states(
        &self,
        machine: &Machine,
        notes: &mut Vec<String>,
    ) -> Result<Vec<Option<&Measured>>, InputError> {
        let find = |name: &str| {
            let in_any_case = || self.by_name.keys().position(|own| own.eq_ignore_ascii_case(name));
            self.by_name.get_index_of(name).or_else(in_any_case)
        };
        let places = machine.states.iter().map(|state| match &state.kind {
            Kind::Task(task) => find(&state.name).or_else(|| find(task.function.as_ref()?)),
            _ => None,
        });
        let places: Vec<Option<usize>> = places.collect();
        let is_unused = |&(place, _): &(usize, &String)| !places.contains(&Some(place));
        let unused: Vec<&String> = self.by_name.keys().enumerate().filter(is_unused).map(|(_, name)| name).collect();
        if unused.len() == self.by_name.len() {
            let found = if unused.is_empty() { "none".to_owned() } else { listed(unused) };
            let cause =
                format!("no measured call is named as one of its states or functions; the calls are of {found}");
            return Err(InputError::new(cause, "name them alike"));
        }
        if !unused.is_empty() {
            notes.push(format!("No state is named as these measured calls, which are left out: {}.", listed(unused)));
        }
        if self.has_no_unit {
            notes
                .push("Durations are read as milliseconds; a column named `duration_s` would hold seconds.".to_owned());
        }
        Ok(places.into_iter().map(|place| Some(&self.by_name[place?])).collect())
    }
}
