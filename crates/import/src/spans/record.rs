//! Spans as any format gives them.

use std::hash::{DefaultHasher, Hasher};

use indexmap::{Equivalent, IndexSet};
use tidescale_files::InputError;

const MOST_SPANS: usize = 10_000_000;
const LONGEST_NAME: usize = 200;

/// A hash of an id's text, without its letter case and its leading zeros, which exports drop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Id(u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct ServiceId(u32);

/// One operation of one service.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct OperationId(u32);

#[derive(Clone, Copy, Debug)]
pub(super) struct Record {
    pub trace: Id,
    pub id: Id,
    pub parent: Option<Id>,
    pub service: ServiceId,
    pub operation: OperationId,
    /// Nanoseconds on its own host's clock.
    pub start: i64,
    pub end: i64,
    /// Whether its parent does not wait for it, as for a message from a queue.
    pub is_detached: bool,
    /// The share of requests that are traced, if it says.
    pub sampling: Option<f32>,
}

#[derive(Default)]
pub(crate) struct Spans {
    pub(super) all: Vec<Record>,
    /// Those that end before they start, as one does that never ended.
    pub(super) unfinished: usize,
    services: IndexSet<String>,
    operations: IndexSet<(ServiceId, String)>,
}

#[derive(Hash)]
struct OperationKey<'a>(ServiceId, &'a str);

impl Equivalent<(ServiceId, String)> for OperationKey<'_> {
    fn equivalent(&self, (service, name): &(ServiceId, String)) -> bool {
        self.0 == *service && self.1 == name
    }
}

impl Id {
    /// None for what exports write where there is no parent.
    pub fn of(text: &str) -> Option<Self> {
        let digits = text.trim().trim_start_matches("0x").trim_start_matches('0');
        if ["", "root", "-1", "AAAAAAAAAAA="].iter().any(|none| none.eq_ignore_ascii_case(digits)) {
            return None;
        }
        // Base64 tells letter cases apart.
        let is_hexadecimal = digits.bytes().all(|byte| byte.is_ascii_hexdigit());
        let mut hasher = DefaultHasher::new();
        for byte in digits.bytes() {
            hasher.write_u8(if is_hexadecimal { byte.to_ascii_lowercase() } else { byte });
        }
        Some(Self(hasher.finish()))
    }

    /// For a trace or a span itself, where 0 is an id like any other.
    pub const ZERO: Self = Self(0);
}

impl Spans {
    pub(super) fn service(&mut self, name: &str) -> ServiceId {
        let name = if name.trim().is_empty() { "unknown_service" } else { cut(name.trim()) };
        let place = self.services.get_index_of(name).unwrap_or_else(|| self.services.insert_full(name.to_owned()).0);
        ServiceId(place as u32)
    }

    pub(super) fn operation(&mut self, service: ServiceId, name: &str) -> OperationId {
        let general;
        let mut name = cut(name.trim());
        if name.contains('/') && name.contains(|character: char| character.is_ascii_digit() || character == '?') {
            general = without_ids(name);
            name = &general;
        }
        let known = self.operations.get_index_of(&OperationKey(service, name));
        OperationId(known.unwrap_or_else(|| self.operations.insert_full((service, name.to_owned())).0) as u32)
    }

    /// The service's and the operation's.
    pub(super) fn names(&self, operation: OperationId) -> (&str, &str) {
        let (service, name) = &self.operations[operation.0 as usize];
        (&self.services[service.0 as usize], name)
    }

    pub(super) fn push(&mut self, record: Record) -> Result<(), InputError> {
        if self.all.len() == MOST_SPANS {
            return Err(InputError::new("there are more spans than the limit of 10 million", "export a shorter time"));
        }
        if record.end < record.start {
            self.unfinished += 1;
        } else {
            self.all.push(record);
        }
        Ok(())
    }
}

fn cut(name: &str) -> &str {
    &name[..name.floor_char_boundary(LONGEST_NAME)]
}

/// `GET /orders/1234?full=1` is the operation `GET /orders/{id}`.
fn without_ids(name: &str) -> String {
    const SHORTEST_TOKEN: usize = 8;
    let is_an_id = |part: &str| {
        let digits = part.bytes().filter(u8::is_ascii_digit).count();
        let is_a_token =
            part.len() >= SHORTEST_TOKEN && part.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
        digits > 0 && (digits == part.len() || is_a_token)
    };
    let path = name.split_once('?').map_or(name, |(path, _)| path);
    path.split('/').map(|part| if is_an_id(part) { "{id}" } else { part }).collect::<Vec<_>>().join("/")
}
