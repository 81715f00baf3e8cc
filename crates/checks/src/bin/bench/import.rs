//! How fast a million synthetic spans are imported.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use serde_json::{Value, json};
use tidescale_import::{ImportOptions, import};
use tidescale_report::{DisplayTable, format};
use tidescale_runner::RunError;

use crate::measure::{cpu_seconds, peak_mebibytes};

const SPANS: u64 = 1_000_000;
const SERVICES: u64 = 10;

type Writer = fn(&mut dyn Write, &[Made]) -> io::Result<()>;

/// Times are in microseconds.
struct Made {
    trace: u64,
    id: u64,
    parent: u64,
    service: u64,
    start: u64,
    end: u64,
}

pub fn run() -> Result<(), RunError> {
    let folder = tempfile::tempdir().map_err(RunError::failed)?;
    let path = folder.path().join("spans");
    let mut table = DisplayTable::new(["a million spans as", "MB", "CPU-seconds", "peak MiB so far"]);
    let formats: [(&str, &str, Writer); 3] = [
        ("CSV", "trace_id,span_id,parent_id,service,operation,start_time,end_time\n", write_rows),
        ("OTLP JSON lines", "", write_otlp),
        ("Jaeger's JSON", "", write_jaeger),
    ];
    for (name, header, write) in formats {
        let bytes = fill(&path, header, write).map_err(RunError::failed)?;
        let (imported, seconds) = cpu_seconds(|| import(&[&path], &ImportOptions::default()));
        imported?;
        let figures = [bytes as f64 / 1e6, seconds, peak_mebibytes()?].map(|figure| format::significant(figure, 3));
        table.row([name.to_owned()].into_iter().chain(figures));
    }
    println!("{table}");
    Ok(())
}

fn fill(path: &Path, header: &str, write: Writer) -> io::Result<u64> {
    let mut file = BufWriter::new(File::create(path)?);
    file.write_all(header.as_bytes())?;
    let mut written = 0;
    for trace in (1..).map(trace_of) {
        write(&mut file, &trace)?;
        written += trace.len() as u64;
        if written >= SPANS {
            break;
        }
    }
    file.flush()?;
    Ok(path.metadata()?.len())
}

/// A root that calls 3 to 15 services through a client's span each, two at a time.
fn trace_of(trace: u64) -> Vec<Made> {
    let at = 1_700_000_000_000_000 + trace * 10_000;
    let calls = 3 + trace * 7 % 13;
    let mut spans = vec![Made { trace, id: 1, parent: 0, service: 0, start: at, end: at + 9_000 }];
    for call in 0..calls {
        let (id, start) = (2 + 2 * call, at + call / 2 * 1_000);
        let end = start + 300 + (trace * 31 + call * 17) % 600;
        spans.push(Made { trace, id, parent: 1, service: 0, start, end });
        let service = 1 + (call + trace % 3) % (SERVICES - 1);
        spans.push(Made { trace, id: id + 1, parent: id, service, start: start + 50, end: end - 50 });
    }
    spans
}

fn write_rows(file: &mut dyn Write, spans: &[Made]) -> io::Result<()> {
    spans.iter().try_for_each(|Made { trace, id, parent, service, start, end }| {
        writeln!(file, "{trace:032x},{id:016x},{parent:016x},service-{service},shop.Service/Get,{start},{end}")
    })
}

fn write_otlp(file: &mut dyn Write, spans: &[Made]) -> io::Result<()> {
    let text = |key: &str, value: &str| json!({ "key": key, "value": { "stringValue": value } });
    let resource = |span: &Made| {
        json!({
            "resource": { "attributes": [text("service.name", &format!("service-{}", span.service))] },
            "scopeSpans": [{ "spans": [{
                "traceId": format!("{:032x}", span.trace),
                "spanId": format!("{:016x}", span.id),
                "parentSpanId": format!("{:016x}", span.parent),
                "name": "shop.Service/Get",
                "kind": 2,
                "startTimeUnixNano": (span.start * 1_000).to_string(),
                "endTimeUnixNano": (span.end * 1_000).to_string(),
                "attributes": [text("rpc.system", "grpc"), text("rpc.method", "Get"), text("server.address", "shop")],
            }] }],
        })
    };
    writeln!(file, "{}", json!({ "resourceSpans": spans.iter().map(resource).collect::<Value>() }))
}

fn write_jaeger(file: &mut dyn Write, spans: &[Made]) -> io::Result<()> {
    let tag = |key: &str, value: &str| json!({ "key": key, "type": "string", "value": value });
    let of_span = |span: &Made| {
        let trace = format!("{:032x}", span.trace);
        json!({
            "traceID": trace,
            "spanID": format!("{:016x}", span.id),
            "operationName": "shop.Service/Get",
            "references": [{ "refType": "CHILD_OF", "traceID": trace, "spanID": format!("{:016x}", span.parent) }],
            "startTime": span.start,
            "duration": span.end - span.start,
            "tags": [tag("span.kind", "server"), tag("rpc.system", "grpc"), tag("rpc.method", "Get")],
            "processID": format!("p{}", span.service),
        })
    };
    let process = |service| (format!("p{service}"), json!({ "serviceName": format!("service-{service}") }));
    let processes: Value = (0..SERVICES).map(process).collect();
    writeln!(file, "{}", json!({ "spans": spans.iter().map(of_span).collect::<Value>(), "processes": processes }))
}
