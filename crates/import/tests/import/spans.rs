//! Spans in each format, and with each fault.

use serde_json::{Value, json};
use tidescale_engine::Plan;

use crate::{assert_near, assert_notes, imported, mean_ms, refusal, replayed};

const EPOCH_MS: u64 = 1_700_000_000_000;

/// Its trace, id, parent, service, operation, start and end in milliseconds.
type Row = (u64, u64, u64, &'static str, &'static str, u64, u64);

/// 100 ms: 20 of the web's own, then a cart of 30, then a price of 50 beside a stock of 40.
fn page(trace: u64) -> Vec<Row> {
    let rows = [
        (1, 0, "web", "GET /page", 0, 100),
        (2, 1, "web", "call the cart", 5, 45),
        (3, 2, "cart", "get", 10, 40),
        (4, 1, "price", "quote", 48, 98),
        (5, 1, "stock", "count", 49, 89),
        (6, 5, "stock", "select", 50, 80),
    ];
    let at = 1_000 * trace;
    rows.map(|(id, parent, service, name, start, end)| (trace, id, parent, service, name, at + start, at + end)).into()
}

fn table(rows: &[Row]) -> String {
    let line = |&(trace, id, parent, service, name, start, end): &Row| {
        format!("{trace:x},{id:x},{parent:x},{service},{name},{},{}\n", EPOCH_MS + start, EPOCH_MS + end)
    };
    "trace_id,span_id,parent_id,service,operation,start_time,end_time\n".to_owned()
        + &rows.iter().map(line).collect::<String>()
}

fn otlp_of(&(trace, id, parent, service, name, start, end): &Row) -> Value {
    let nanos = |millis: u64| ((EPOCH_MS + millis) * 1_000_000).to_string();
    json!({
        "resource": { "attributes": [{ "key": "service.name", "value": { "stringValue": service } }] },
        "scopeSpans": [{ "spans": [{
            "traceId": format!("{trace:032x}"),
            "spanId": format!("{id:016X}"),
            "parentSpanId": if parent == 0 { String::new() } else { format!("{parent:016x}") },
            "name": name,
            "startTimeUnixNano": nanos(start),
            "endTimeUnixNano": nanos(end),
        }] }],
    })
}

fn jaeger(rows: &[Row], tags: &Value) -> String {
    let trace_of = |&(trace, id, parent, service, name, start, end): &Row| {
        let reference =
            json!({ "refType": "CHILD_OF", "traceID": format!("{trace:x}"), "spanID": format!("{parent:x}") });
        json!({
            "spans": [{
                "traceID": format!("{trace:x}"),
                "spanID": format!("{id:x}"),
                "operationName": name,
                "references": if parent == 0 { json!([]) } else { json!([reference]) },
                "startTime": (EPOCH_MS + start) * 1_000,
                "duration": (end - start) * 1_000,
                "tags": tags,
                "processID": "p1",
            }],
            "processes": { "p1": { "serviceName": service } },
        })
    };
    json!({ "data": rows.iter().map(trace_of).collect::<Vec<_>>() }).to_string()
}

fn pages() -> Vec<Row> {
    (1..=10).flat_map(page).collect()
}

fn own_ms(plan: &Plan, step: &str) -> f64 {
    plan.steps[step].run_time.unwrap().as_secs_f64() * 1e3
}

#[test]
fn own_times_order_and_traffic_are_as_worked_by_hand() {
    let plan = imported(&[&table(&pages())]).plan;
    let own = ["web-page", "cart-get", "price-quote", "stock-count"].map(|step| own_ms(&plan, step));
    assert_eq!(own, [20.0, 30.0, 50.0, 40.0]);
    assert_eq!(plan.steps["web-page"].calls, ["cart-get", "web-page-at-once"]);
    assert_eq!(plan.steps["web-page-at-once"].parallel, ["price-quote", "stock-count"]);
    assert_eq!(plan.flows["GET /page"].rate, Some(1.0));
    assert_near(mean_ms(&replayed(&plan, 2_000.0)), 100.0, 0.005);
}

#[test]
fn every_format_and_spelling_gives_one_plan() {
    let rows = pages();
    let clean = table(&rows);
    let resources: Vec<Value> = rows.iter().map(otlp_of).collect();
    let lines: String = resources.iter().map(|one| format!("{}\n", json!({ "resourceSpans": [one] }))).collect();
    let whole = json!({ "resourceSpans": resources });
    let spellings = [
        format!("{whole:#}"),
        json!({ "result": whole }).to_string(),
        json!([whole]).to_string(),
        whole.to_string().replace("resourceSpans", "batches"),
        lines,
        jaeger(&rows, &Value::Null),
        format!("\u{feff}Spans of the shop\r\n\r\n{}", clean.replace(',', ";").replace('\n', "\r\n\r\n")),
        clean.replace("trace_id,span_id,parent_id", "TraceID,Span ID,PARENT_SPAN_ID").replace(',', "\t"),
        clean.clone() + &clean,
    ];
    let expected = imported(&[&clean]).plan;
    for text in spellings {
        assert_eq!(imported(&[&text]).plan, expected, "{text}");
    }
    assert_eq!(imported(&[&table(&rows[..33]), &jaeger(&rows[33..], &Value::Null)]).plan, expected);
}

#[test]
fn a_skewed_clock_and_a_missing_parent_change_no_time() {
    let skewed = |mut row: Row| {
        if row.3 == "cart" {
            (row.5, row.6) = (row.5 + 700, row.6 + 700);
        }
        row
    };
    let expected = imported(&[&table(&pages())]).plan;
    let with_skew = imported(&[&table(&pages().into_iter().map(skewed).collect::<Vec<_>>())]);
    assert_eq!(with_skew.plan, expected);
    assert_notes(&with_skew, "are moved into it: 10.");

    let without_client = imported(&[&table(&pages().into_iter().filter(|row| row.1 != 2).collect::<Vec<_>>())]);
    assert_eq!(without_client.plan, expected);
    assert_notes(&without_client, "encloses them in time: 10.");
}

#[test]
fn ways_are_taken_as_often_as_they_were_and_repeats_are_counted() {
    let mut rows = Vec::new();
    for trace in 1..=20 {
        let (at, reads) = (1_000 * trace, if trace % 4 == 0 { 5 } else { 0 });
        rows.push((
            trace,
            1,
            0,
            "web",
            ["GET /item/17", "GET /item/4711?x=1"][trace as usize % 2],
            at,
            at + 10 + 20 * reads,
        ));
        rows.extend((0..reads).map(|read| (trace, 2 + read, 1, "db", "read", at + 20 * read, at + 20 * read + 20)));
    }
    let plan = imported(&[&table(&rows)]).plan;
    assert_eq!(plan.flows.keys().collect::<Vec<_>>(), ["GET /item/{id}"]);
    assert_eq!(plan.steps["web-item"].choice["db-read-x5"], 0.25);
    assert_eq!(plan.steps["db-read-x5"].times, Some(5));
    assert_near(mean_ms(&replayed(&plan, 50_000.0)), 10.0 + 0.25 * 100.0, 0.02);
}

#[test]
fn a_stated_sampling_raises_the_rates() {
    let tags = json!([{ "key": "sampler.type", "value": "probabilistic" }, { "key": "sampler.param", "value": 0.125 }]);
    assert_eq!(imported(&[&jaeger(&pages(), &tags)]).plan.flows[0].rate, Some(8.0));
    let otlp = json!({ "resourceSpans": pages().iter().map(otlp_of).collect::<Vec<_>>() }).to_string();
    let quarter = imported(&[&otlp.replace(r#""name":"#, r#""traceState":"a=1,ot=rv:00;th:c","name":"#)]);
    assert_eq!(quarter.plan.flows[0].rate, Some(4.0));
    assert_notes(&quarter, "0.25 of all requests");
}

#[test]
fn a_consumer_is_not_waited_for() {
    let spans = "trace,span,parent,service,name,kind,start_ms,duration_ms\n\
                 a,1,,web,order,server,0,10\n\
                 a,2,1,mailer,send,consumer,500,900";
    let plan = imported(&[spans]).plan;
    assert_eq!((plan.flows.len(), own_ms(&plan, "web-order"), own_ms(&plan, "mailer-send")), (2, 10.0, 900.0));
}

#[test]
fn what_cannot_be_read_safely_is_refused_with_its_cause() {
    let header = "trace_id,span_id,parent_id,service,operation,start_time";
    let deep: Vec<Row> = (1..300).map(|id| (1, id, id - 1, "web", "again", 0, 1)).collect();
    for (text, cause) in [
        (format!("{header},duration\n1,1,,web,get,1700000000,12"), "in which unit `duration` is"),
        (format!("{header},end_time\n1,1,,web,get,1.7E+18,1.7E+18"), "line 2: `1.7E+18` has lost its last digits"),
        (format!("{header},end_time\n1,1,,web,get,5,9"), "nothing gives its unit"),
        (format!("{header}\n1,1,,web,get,1700000000"), "no column `end_time`"),
        (format!("{header},end_time\n"), "no span with a start and an end"),
        (table(&deep), "nested more than 200 deep"),
        (r#"{"resourceSpans": [{"scopeSpans": [{"spans": [{"name": "x"}]}]}]}"#.to_owned(), "missing field"),
        (r#"{"Id": "1", "Segments": []}"#.to_owned(), "X-Ray"),
        ("time,requests\n0,1\n".to_owned(), "it has no spans"),
    ] {
        assert!(refusal(&[&text]).contains(cause), "{}", refusal(&[&text]));
    }
}

#[test]
fn names_stay_text_in_the_plan_and_its_comments() {
    let name = "a\"\n[pools.evil]\n# b";
    let plan = imported(&[&jaeger(&[(1, 1, 0, name, name, 0, 10)], &Value::Null)]).plan;
    assert_eq!(plan.services.keys().collect::<Vec<_>>(), [name]);
}

#[test]
fn grouped_thousands_give_the_same_times_or_are_refused() {
    let with_times = |separator: &str, start: &str, end: &str| {
        let header = ["trace_id", "span_id", "parent_id", "service", "operation", "start_ms", "end_ms"];
        [header, ["t", "a", "", "web", "page", start, end]].map(|row| row.join(separator)).join("\n")
    };
    for (separator, start, end) in [(",", "\"1,200\"", "\"1,250\""), (";", "1.200", "1.250,0"), (";", "1 200", "1 250")]
    {
        assert_eq!(own_ms(&imported(&[&with_times(separator, start, end)]).plan, "web-page"), 50.0, "{start}");
    }
    assert!(refusal(&[&with_times(";", "1.200", "1.250")]).contains("decimals or for thousands"));
}

#[test]
fn services_that_are_named_nearly_alike_are_pointed_out() {
    let spans = "trace_id,span_id,parent_id,service,start_ms,end_ms\n1,a,,web,0,5\n2,a,,WEB,7,9";
    assert_notes(&imported(&[spans]), "different services: web, WEB");
}
