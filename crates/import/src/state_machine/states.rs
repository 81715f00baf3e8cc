//! The states of a definition in the Amazon States Language, those within branches included.

use std::collections::HashSet;

use indexmap::IndexSet;
use serde_json::{Map, Value};
use tidescale_files::InputError;
use tidescale_kernel::Span;

use crate::{free_name, listed};

const MOST_STATES: usize = 1_000;
const TYPES: &str = "Task, Choice, Parallel, Map, Wait, Pass, Succeed or Fail";
/// What Step Functions runs at once where a Map sets no bound.
const INLINE_AT_ONCE: u32 = 40;
const DISTRIBUTED_AT_ONCE: u32 = 10_000;

#[derive(Default)]
pub(super) struct Machine {
    pub states: Vec<State>,
    pub first: usize,
}

/// Other states are given by their places in [`Machine::states`].
pub(super) struct State {
    /// Unique in the machine.
    pub name: String,
    pub key: String,
    pub kind: Kind,
    /// Several only for a Choice.
    pub next: Vec<usize>,
}

pub(super) enum Kind {
    /// It takes no time: Pass, Choice, Succeed and Fail.
    Plain,
    Wait(Span),
    Task(Task),
    Parallel(Vec<usize>),
    Map {
        first: usize,
        at_once: u32,
        items: Option<u32>,
    },
}

pub(super) struct Task {
    /// None for a task of another service.
    pub function: Option<String>,
    pub waits_for_others: bool,
}

#[derive(Default)]
struct Reader {
    states: Vec<State>,
    names: HashSet<String>,
    with_handlers: Vec<String>,
}

/// The definition in a file of JSON or YAML, which may be the answer of `describe-state-machine`.
pub(crate) fn parse(text: &str) -> Result<Value, InputError> {
    let document = if text.trim_start().starts_with('{') {
        serde_json::from_str(text).map_err(|error| {
            InputError::new(format!("this is not JSON: {error}"), "save the definition whole")
                .at_line(error.line() as u64)
        })?
    } else {
        tidescale_deploy::parse_yaml(text)?.into_iter().next().unwrap_or_default()
    };
    match document.get("definition").or_else(|| document.get("Definition")) {
        Some(Value::String(text)) => parse(text),
        Some(inner) => Ok(inner.clone()),
        None => Ok(document),
    }
}

/// The name in a function's ARN, its log group, or a template's `${placeholder}`.
pub(super) fn function_in(reference: &str) -> &str {
    let reference = reference.trim();
    match reference.split_once("function:").or_else(|| reference.split_once("/aws/lambda/")) {
        Some((_, rest)) => rest.split(':').next().unwrap_or(rest),
        None => reference.trim_start_matches("${").trim_end_matches('}'),
    }
}

impl Machine {
    pub fn read(definition: &Value, notes: &mut Vec<String>) -> Result<Self, InputError> {
        let mut reader = Reader::default();
        let first = reader.branch(definition, "")?;
        if !reader.with_handlers.is_empty() {
            let states = listed(&reader.with_handlers);
            notes.push(format!("No task is taken to fail, so `Retry` and `Catch` are left out of {states}."));
        }
        Ok(Self { states: reader.states, first })
    }
}

impl Reader {
    /// Adds the states that `StartAt` leads to, and gives the first.
    fn branch(&mut self, branch: &Value, above: &str) -> Result<usize, InputError> {
        let Some(states) = branch.get("States").and_then(Value::as_object) else {
            let error =
                InputError::new("it is missing", "give the definition itself, which has `StartAt` and `States`");
            return Err(error.at_key(format!("{above}States")));
        };
        for (name, state) in states {
            type_of(state).map_err(|error| error.at_key(format!("{above}States.{name}")))?;
        }
        let start = target(states, branch.get("StartAt")).map_err(|error| error.at_key(format!("{above}StartAt")))?;
        let mut reached = IndexSet::from([start]);
        let mut nexts = Vec::new();
        while let Some(&name) = reached.get_index(nexts.len()) {
            let targets =
                targets_of(states, &states[name]).map_err(|error| error.at_key(format!("{above}States.{name}")))?;
            nexts.push(targets.into_iter().map(|target| reached.insert_full(target).0).collect::<Vec<_>>());
        }
        let first = self.states.len();
        if first + reached.len() > MOST_STATES {
            return Err(InputError::new(
                format!("it has more states than the limit of {MOST_STATES}"),
                "import a part",
            ));
        }
        for (&name, next) in reached.iter().zip(nexts) {
            let key = format!("{above}States.{name}");
            let name = free_name(name, |name| self.names.contains(name));
            self.names.insert(name.clone());
            self.states.push(State {
                name,
                key,
                kind: Kind::Plain,
                next: next.iter().map(|place| first + place).collect(),
            });
        }
        for (place, &name) in (first..).zip(&reached) {
            if ["Retry", "Catch"].iter().any(|key| states[name].get(key).is_some()) {
                self.with_handlers.push(name.to_owned());
            }
            self.states[place].kind = self.kind_of(&states[name], &self.states[place].key.clone())?;
        }
        Ok(first)
    }

    fn kind_of(&mut self, state: &Value, key: &str) -> Result<Kind, InputError> {
        let refuse = |cause: &str, mend: &str| InputError::new(cause, mend).at_key(key);
        match type_of(state)? {
            "Task" => task_of(state).map(Kind::Task).ok_or_else(|| refuse("this Task has no `Resource`", "add it")),
            "Wait" => {
                let seconds = state.get("Seconds").and_then(Value::as_f64).filter(|&seconds| seconds >= 0.0);
                let cause = "this Wait depends on its input or on a date, which is not modelled";
                let seconds = seconds.ok_or_else(|| refuse(cause, "give it `Seconds`, with its usual length"))?;
                Ok(Kind::Wait(Span::from_secs_f64(seconds)))
            }
            "Parallel" => {
                let branches = state.get("Branches").and_then(Value::as_array).filter(|all| !all.is_empty());
                let branches = branches.ok_or_else(|| refuse("this Parallel has no `Branches`", "add them"))?;
                let firsts =
                    branches.iter().enumerate().map(|(at, it)| self.branch(it, &format!("{key}.Branches[{at}].")));
                firsts.collect::<Result<_, _>>().map(Kind::Parallel)
            }
            "Map" => {
                let body = ["ItemProcessor", "Iterator"].into_iter().find_map(|name| Some((name, state.get(name)?)));
                let (name, body) = body.ok_or_else(|| refuse("this Map has no `ItemProcessor`", "add it"))?;
                let is_distributed = body.pointer("/ProcessorConfig/Mode").is_some_and(|mode| mode == "DISTRIBUTED");
                let most = if is_distributed { DISTRIBUTED_AT_ONCE } else { INLINE_AT_ONCE };
                let bound = state.get("MaxConcurrency").and_then(Value::as_u64).filter(|&bound| bound > 0);
                let at_once = bound.map_or(most, |bound| bound.min(most.into()) as u32);
                let items = state.get("Items").and_then(Value::as_array).map(|items| items.len() as u32);
                Ok(Kind::Map { first: self.branch(body, &format!("{key}.{name}."))?, at_once, items })
            }
            _ => Ok(Kind::Plain),
        }
    }
}

fn type_of(state: &Value) -> Result<&str, InputError> {
    match state.get("Type").and_then(Value::as_str) {
        Some(kind @ ("Task" | "Choice" | "Parallel" | "Map" | "Wait" | "Pass" | "Succeed" | "Fail")) => Ok(kind),
        Some(kind) => Err(InputError::new(format!("a state of type `{kind}` is not modelled"), format!("use {TYPES}"))),
        None => Err(InputError::new("this state has no `Type`", format!("give it one: {TYPES}"))),
    }
}

fn target<'a>(states: &'a Map<String, Value>, name: Option<&'a Value>) -> Result<&'a str, InputError> {
    let name = name.and_then(Value::as_str).ok_or_else(|| InputError::new("no state is named here", "name one"))?;
    if states.contains_key(name) { Ok(name) } else { Err(InputError::unknown_name("state", name, states.keys())) }
}

fn targets_of<'a>(states: &'a Map<String, Value>, state: &'a Value) -> Result<IndexSet<&'a str>, InputError> {
    let names: Vec<Option<&Value>> = match type_of(state)? {
        "Succeed" | "Fail" => return Ok(IndexSet::new()),
        "Choice" => {
            let rules = state.get("Choices").and_then(Value::as_array).into_iter().flatten();
            rules.map(|rule| rule.get("Next")).chain(state.get("Default").map(Some)).collect()
        }
        _ if state.get("End").is_some_and(|end| end == true) => return Ok(IndexSet::new()),
        _ => state.get("Next").map(Some).into_iter().collect(),
    };
    if names.is_empty() {
        return Err(InputError::new("nothing says what follows this state", "give it `Next`, `Choices` or `End`"));
    }
    names.into_iter().map(|name| target(states, name).map_err(|error| error.at_key("Next"))).collect()
}

fn task_of(state: &Value) -> Option<Task> {
    let resource = state.get("Resource")?.as_str()?;
    let is_integration = resource.contains(":states:");
    let function = if resource.contains(":lambda:invoke") {
        let named = ["/Parameters/FunctionName", "/Arguments/FunctionName", "/Parameters/FunctionName.$"];
        Some(named.iter().find_map(|pointer| state.pointer(pointer)?.as_str()).unwrap_or("function"))
    } else {
        (!is_integration).then_some(resource)
    };
    let waits_for_others =
        is_integration && [".sync", ".waitForTaskToken", ":activity:"].iter().any(|it| resource.contains(it));
    Some(Task { function: function.map(|name| function_in(name).to_owned()), waits_for_others })
}
