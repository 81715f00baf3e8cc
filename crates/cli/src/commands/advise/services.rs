//! `tidescale advise --app PLAN`.

use std::path::Path;

use tidescale_advisor::{Advice, PlanAdvice, Question, advise_plan};
use tidescale_engine::PlanFile;
use tidescale_files::{InputError, Results};
use tidescale_report::Page;
use tidescale_runner::RunError;

use super::{Arguments, set_goal, show};
use crate::commands::Ending;
use crate::flags::without_effect;
use crate::terminal::Bar;

pub fn run(arguments: &Arguments, path: &Path) -> Result<Ending, RunError> {
    refuse_unused_flags(arguments)?;
    let file = PlanFile::read(path)?;
    file.cloud()?;
    let no_traffic = || Err(InputError::new("there is no traffic", "give a traffic file, or give each flow a `rate`"));
    let traffic = arguments.trace.of_plan(&file, no_traffic)?;
    let cloud = file.cloud_path().map_or_else(|| file.plan().cloud.clone(), |path| path.display().to_string());
    let settings = arguments.cloud.settings(&cloud, traffic.whole())?;
    let mut plan = file.plan().clone();
    // The advised plan is written to another folder, and must find the flows' traffic from there.
    for (name, _, path) in file.own_traffic() {
        plan.flows[name].traffic = Some(std::path::absolute(&path).unwrap_or(path).display().to_string());
    }
    let mut question = Question::about_plan(settings, plan, traffic);
    set_goal(arguments, &mut question);
    arguments.deployment.apply_to(&mut question)?;

    let inputs = file.paths().into_iter().chain(arguments.cloud.inputs()).chain(arguments.trace.files.clone());
    let results = Results::new(Advice::FILES).and([Page::FIGURE_FILES]).and(PlanAdvice::files_to_apply(file.plan()));
    let output = arguments.output.claim(results, inputs)?;
    let advice = advise_plan(&question, &Bar::new()).map_err(|error| match error {
        RunError::Input(error) if error.is_about(&["services", "pools", "flows", "steps"]) => file.locate(error).into(),
        other => other,
    })?;
    if let Some(folder) = output.folder() {
        advice.write(folder)?;
    }
    output.publish()?;
    show(arguments, &advice, &advice.to_json(), advice.recommended().is_some())
}

fn refuse_unused_flags(arguments: &Arguments) -> Result<(), InputError> {
    if let Some(flag) = arguments.application.describing_flag().or(arguments.deployment.describing_flag()) {
        return Err(without_effect(flag, "the plan describes each service", "say it there"));
    }
    if arguments.current.is_some() {
        return Err(without_effect("--current", "the pools of the plan are today's", "give every service its `pools`"));
    }
    if arguments.max_wait.is_some() {
        return Err(without_effect("--max-wait", "a plan's goal is on whole requests", "give --p99"));
    }
    if arguments.cloud.cpu_target.is_some() {
        return Err(without_effect("--cpu-target", "the advisor tunes its own targets", "give --highest-target"));
    }
    Ok(())
}
