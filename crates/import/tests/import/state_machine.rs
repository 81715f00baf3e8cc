//! Step Functions definitions, with and without measured calls.

use serde_json::{Value, json};
use tidescale_engine::Next;
use tidescale_kernel::Span;

use crate::{assert_near, assert_notes, imported, mean_ms, refusal, replayed};

fn task(function: &str, next: Option<&str>) -> Value {
    let resource = format!("arn:aws:lambda:us-east-1:000000000000:function:{function}:live");
    json!({ "Type": "Task", "Resource": resource, "Next": next, "End": next.is_none() })
}

/// It splits, encodes the parts four at a time, and polls until they are done.
fn video() -> Value {
    let check = json!({
        "Type": "Task",
        "Resource": "arn:aws:states:::lambda:invoke",
        "Parameters": { "FunctionName": "${Checker}" },
        "Next": "Done?",
    });
    let parts = json!({ "StartAt": "Encode", "States": { "Encode": task("encoder", None) } });
    json!({ "StartAt": "Split", "States": {
        "Split": task("splitter", Some("Parts")),
        "Parts": { "Type": "Map", "MaxConcurrency": 4, "ItemProcessor": parts, "Next": "Check" },
        "Check": check,
        "Done?": { "Type": "Choice", "Choices": [{ "Next": "Finished" }], "Default": "Pause" },
        "Pause": { "Type": "Wait", "Seconds": 1, "Next": "Check" },
        "Finished": { "Type": "Succeed" },
    } })
}

/// Of 100 executions, with 8 parts and 1.25 checks each.
fn calls() -> String {
    let rows = [("splitter", 100, "1200.5", 512), ("/aws/lambda/encoder", 800, "500", 2048), ("check", 125, "40", 128)];
    let lines = rows.into_iter().flat_map(|(name, count, millis, size)| {
        (0..count).map(move |call| format!("{name},{millis},{size},{}\n", 1_700_000_000 + call * 50 / (count - 1)))
    });
    "Function,Duration,Memory Size,Timestamp\n".to_owned() + &lines.collect::<String>()
}

#[test]
fn counts_of_calls_give_the_chances_the_items_and_the_rate() {
    let plan = imported(&[&video().to_string(), &calls()]).plan;
    let Some(Next::ByChance(chances)) = &plan.steps["Done?"].next else { panic!("no choice") };
    assert_eq!([chances["Finished"], chances["Pause"]], [0.8, 0.2]);
    assert_eq!((plan.steps["Parts"].times, plan.steps["Parts"].at_once), (Some(8), Some(4)));
    assert_eq!(plan.flows[0].rate, Some(2.0));
    assert_eq!(plan.pools["encoder"].memory_mb, Some(2048.0));

    let outcome = replayed(&plan, 20_000.0);
    let step_delay = 20.0;
    let by_hand = 1_200.5 + 2.0 * 500.0 + 1.25 * 40.0 + 0.25 * 1_000.0 + (1.0 + 2.0 + 1.25 + 0.25) * step_delay;
    assert_near(mean_ms(&outcome), by_hand, 0.01);
    let states = 1.0 + 1.0 + 8.0 + 1.25 + 1.25 + 0.25 + 1.0;
    assert_near(outcome.used.door.transitions / outcome.requests.arrived as f64, states, 0.01);
}

#[test]
fn other_spellings_give_the_same_plan() {
    let (definition, calls) = (video().to_string(), calls());
    let expected = imported(&[&definition, &calls]).plan;
    let described = json!({ "stateMachineArn": "arn", "definition": definition }).to_string();
    let german = format!("Aufrufe\n\n{}", calls.replace(',', ";").replace("1200.5", "1200,5").to_uppercase());
    let in_seconds = calls.replace("Duration", "duration_s").replace("1200.5", "1.2005");
    let in_seconds = in_seconds.replace(",500,", ",0.5,").replace(",40,", ",0.04,");
    assert_eq!(imported(&[&calls, &described]).plan, expected);
    assert_eq!(imported(&[&definition, &german.replace("/AWS/LAMBDA/", "")]).plan, expected);
    assert_eq!(imported(&[&definition, &in_seconds]).plan, expected);
}

#[test]
fn without_calls_it_says_what_it_assumed() {
    let alone = imported(&[&video().to_string()]);
    assert_eq!(alone.plan.services["Checker"].run_time, Some(Span::from_millis(100)));
    for assumed in
        ["as likely as the others: Done?", "10 items (`times`): Parts", "no measured calls", "`rate` is assumed"]
    {
        assert_notes(&alone, assumed);
    }
    assert_eq!(replayed(&alone.plan, 100.0).requests.dropped, 0);
}

#[test]
fn a_choice_that_the_counts_leave_open_is_even_and_named() {
    let definition = json!({ "StartAt": "A", "States": {
        "A": task("a", Some("Which")),
        "Which": { "Type": "Choice", "Choices": [{ "Next": "Nap" }], "Default": "B" },
        "Nap": { "Type": "Wait", "Seconds": 5, "Next": "B" },
        "B": task("b", None),
    } });
    let found = imported(&[&definition.to_string(), "function,duration_ms\na,1\na,1\nb,2\nb,2"]);
    assert_eq!(found.plan.steps["Which"].next, Some(Next::ByChance([("Nap".into(), 0.5), ("B".into(), 0.5)].into())));
    assert_notes(&found, "as likely as the others: Which");
}

#[test]
fn what_is_not_modelled_is_refused_by_name() {
    let with = |state: &str, value: Value| {
        let mut definition = video();
        definition["States"][state] = value;
        refusal(&[&definition.to_string()])
    };
    let callback =
        json!({ "Type": "Task", "Resource": "arn:aws:states:::sqs:sendMessage.waitForTaskToken", "End": true });
    for (message, cause) in [
        (with("Pause", json!({ "Type": "Teleport" })), "`States.Pause`: a state of type `Teleport` is not modelled"),
        (with("Pause", json!({ "Type": "Wait", "SecondsPath": "$.s", "Next": "Check" })), "`States.Pause`: this Wait"),
        (with("Pause", callback), "`States.Pause`: this task waits"),
        (with("Split", task("splitter", Some("Part"))), "no state named `Part`"),
        (with("Done?", json!({ "Type": "Pass", "Next": "Pause" })), "`Check`, `Done?`, `Pause` can never end"),
        (refusal(&[&calls()]), "give the Step Functions definition too"),
        (refusal(&[&video().to_string(), "function,duration\nother,3"]), "the calls are of other"),
    ] {
        assert!(message.contains(cause), "{message}");
    }
}
