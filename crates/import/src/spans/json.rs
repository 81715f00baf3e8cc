//! Spans in OTLP's JSON and in Jaeger's.

use std::collections::HashMap;
use std::fmt;

use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use tidescale_files::InputError;
use tidescale_workload::TextFile;

use super::record::{Id, Record, ServiceId, Spans};

const OTLP_CONSUMER: u64 = 5;
/// OTLP's threshold of sampling is a fraction of so many hexadecimal digits.
const THRESHOLD_DIGITS: usize = 14;

/// An export in either format, or one of Jaeger's traces.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Document {
    #[serde(alias = "resource_spans", alias = "batches")]
    resource_spans: Vec<ResourceSpans>,
    /// Jaeger's API wraps OTLP in `result`, and Tempo's in `trace`.
    #[serde(alias = "trace")]
    result: Option<Box<Document>>,
    data: Option<Vec<Document>>,
    spans: Vec<JaegerSpan>,
    processes: Option<HashMap<String, Process>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ResourceSpans {
    resource: Resource,
    #[serde(alias = "scope_spans", alias = "instrumentationLibrarySpans")]
    scope_spans: Vec<ScopeSpans>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Resource {
    attributes: Vec<Tag>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ScopeSpans {
    spans: Vec<OtlpSpan>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct OtlpSpan {
    #[serde(alias = "trace_id", alias = "traceID")]
    trace_id: IdText,
    #[serde(alias = "span_id", alias = "spanID")]
    span_id: IdText,
    #[serde(default, alias = "parent_span_id", alias = "parentSpanID")]
    parent_span_id: IdText,
    #[serde(default)]
    name: String,
    #[serde(default)]
    kind: Value,
    #[serde(alias = "start_time_unix_nano")]
    start_time_unix_nano: Whole,
    #[serde(default, alias = "end_time_unix_nano")]
    end_time_unix_nano: Whole,
    #[serde(default, alias = "trace_state")]
    trace_state: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JaegerSpan {
    #[serde(rename = "traceID")]
    trace_id: IdText,
    #[serde(rename = "spanID")]
    span_id: IdText,
    #[serde(default, rename = "parentSpanID")]
    parent_span_id: IdText,
    #[serde(default)]
    operation_name: String,
    references: Option<Vec<Reference>>,
    /// Both in microseconds.
    start_time: Whole,
    duration: Whole,
    #[serde(default)]
    tags: JaegerTags,
    #[serde(default, rename = "processID")]
    process_id: String,
    process: Option<Process>,
}

#[derive(Deserialize)]
struct Reference {
    #[serde(default, rename = "refType")]
    kind: String,
    #[serde(default, rename = "traceID")]
    trace_id: IdText,
    #[serde(rename = "spanID")]
    span_id: IdText,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Process {
    service_name: String,
}

#[derive(Deserialize)]
struct Tag {
    key: String,
    #[serde(default)]
    value: Value,
}

/// The little that is kept of a span's tags.
#[derive(Default, Deserialize)]
#[serde(from = "Option<Vec<Tag>>")]
struct JaegerTags {
    is_consumer: bool,
    sampling: Option<f32>,
}

impl From<Option<Vec<Tag>>> for JaegerTags {
    fn from(tags: Option<Vec<Tag>>) -> Self {
        let value_of = |key: &str| tags.iter().flatten().find(|tag| tag.key == key).map(|tag| &tag.value);
        let says = |key: &str, text: &str| value_of(key).is_some_and(|value| value == text);
        let number_in = |value: &Value| value.as_f64().or_else(|| value.as_str()?.parse().ok());
        let share = value_of("sampler.param").and_then(number_in);
        let sampling = share.filter(|share| says("sampler.type", "probabilistic") && (1e-9..=1.0).contains(share));
        Self { is_consumer: says("span.kind", "consumer"), sampling: sampling.map(|share| share as f32) }
    }
}

impl Spans {
    pub(crate) fn add_json(&mut self, file: &TextFile, is_a_list: bool) -> Result<(), InputError> {
        let before = self.all.len() + self.unfinished;
        if is_a_list {
            file.for_each_json(|all: Vec<Document>| all.into_iter().try_for_each(|one| self.add_document(one)))?;
        } else {
            file.for_each_json(|document| self.add_document(document))?;
        }
        if self.all.len() + self.unfinished == before {
            return Err(InputError::new(
                "it has no spans in OTLP's or Jaeger's form",
                "export a range that has traffic",
            ));
        }
        Ok(())
    }

    fn add_document(&mut self, document: Document) -> Result<(), InputError> {
        for inner in document.result.map(|result| *result).into_iter().chain(document.data.into_iter().flatten()) {
            self.add_document(inner)?;
        }
        for ResourceSpans { resource, scope_spans } in document.resource_spans {
            let name = resource.attributes.iter().find(|tag| tag.key == "service.name");
            let name = name.and_then(|tag| tag.value.as_object()?.values().find_map(Value::as_str));
            let service = self.service(name.unwrap_or_default());
            for span in scope_spans.into_iter().flat_map(|scope| scope.spans) {
                self.add_otlp(service, &span)?;
            }
        }
        let processes = document.processes.unwrap_or_default();
        for span in &document.spans {
            let Some(process) = span.process.as_ref().or_else(|| processes.get(&span.process_id)) else {
                let cause = format!("a span is of the process `{}`, which its trace does not list", span.process_id);
                return Err(InputError::new(cause, "save the trace whole, with its `processes`"));
            };
            let service = self.service(&process.service_name);
            self.add_jaeger(service, span)?;
        }
        Ok(())
    }

    fn add_otlp(&mut self, service: ServiceId, span: &OtlpSpan) -> Result<(), InputError> {
        let operation = self.operation(service, &span.name);
        self.push(Record {
            trace: span.trace_id.0.unwrap_or(Id::ZERO),
            id: span.span_id.0.unwrap_or(Id::ZERO),
            parent: span.parent_span_id.0,
            service,
            operation,
            start: span.start_time_unix_nano.0,
            end: span.end_time_unix_nano.0,
            is_detached: span.kind == OTLP_CONSUMER || span.kind == "SPAN_KIND_CONSUMER",
            sampling: span.trace_state.as_deref().and_then(sampling_in),
        })
    }

    fn add_jaeger(&mut self, service: ServiceId, span: &JaegerSpan) -> Result<(), InputError> {
        let is_of_trace = |it: &&Reference| it.trace_id.0.is_none() || it.trace_id.0 == span.trace_id.0;
        let references = || span.references.iter().flatten().filter(is_of_trace);
        let follows = |reference: &Reference| reference.kind.eq_ignore_ascii_case("FOLLOWS_FROM");
        let reference = references().find(|reference| !follows(reference)).or_else(|| references().next());
        let start = span.start_time.0.checked_mul(1_000);
        let end = start.and_then(|start| start.checked_add(span.duration.0.checked_mul(1_000)?));
        let Some((start, end)) = start.zip(end) else {
            let cause = format!("a span starts at {} and lasts {}", span.start_time.0, span.duration.0);
            return Err(InputError::new(cause, "give both in microseconds, as Jaeger does"));
        };
        let operation = self.operation(service, &span.operation_name);
        self.push(Record {
            trace: span.trace_id.0.unwrap_or(Id::ZERO),
            id: span.span_id.0.unwrap_or(Id::ZERO),
            parent: reference.map_or(span.parent_span_id.0, |reference| reference.span_id.0),
            service,
            operation,
            start,
            end,
            is_detached: span.tags.is_consumer || reference.is_some_and(follows),
            sampling: span.tags.sampling,
        })
    }
}

/// `ot=th:c` says that traces below 0xc / 0x10 were dropped, so a quarter is kept.
fn sampling_in(trace_state: &str) -> Option<f32> {
    let own = trace_state.split(',').find_map(|member| member.trim().strip_prefix("ot="))?;
    let digits = own.split(';').find_map(|field| field.strip_prefix("th:"))?;
    let threshold = u64::from_str_radix(digits, 16).ok().filter(|_| digits.len() <= THRESHOLD_DIGITS)?;
    Some((1.0 - threshold as f64 / 16_f64.powi(digits.len() as i32)).max(1e-9) as f32)
}

#[derive(Clone, Copy, Default)]
struct IdText(Option<Id>);

/// A number that is not negative. OTLP writes long ones as text.
#[derive(Clone, Copy, Default)]
struct Whole(i64);

impl<'de> Deserialize<'de> for IdText {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(Option::<String>::deserialize(deserializer)?.as_deref().and_then(Id::of)))
    }
}

impl<'de> Deserialize<'de> for Whole {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

impl Visitor<'_> for Whole {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a time as a whole number")
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Self, E> {
        i64::try_from(number).map(Self).map_err(|_| E::invalid_value(de::Unexpected::Unsigned(number), &self))
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Self, E> {
        if number < 0.0 {
            return Err(E::invalid_value(de::Unexpected::Float(number), &self));
        }
        self.visit_u64(number.round() as u64)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self, E> {
        self.visit_u64(text.parse().map_err(|_| E::invalid_value(de::Unexpected::Str(text), &self))?)
    }
}
