//! A plan's steps as a graph, and what a request does in it on average.

use indexmap::IndexMap;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use tidescale_files::InputError;
use tidescale_kernel::Span;
use tidescale_models::ServiceTime;

use super::{Next, Plan, Step};
use crate::simulation::{Branches, Entry, RunTimes, ServiceId, Stage, StageId, Work};

const KB_PER_MB: f64 = 1_024.0;
const MOST_STEPS_OF_A_LOOP: usize = 200;
const MOST_NESTED: f64 = 64.0;
const MOST_RUNS_A_REQUEST: f64 = 100_000.0;
/// A smaller chance of leaving a loop is what rounding left of probabilities that add up to 1.
const NO_CHANCE: f64 = 1e-9;
/// So many steps of a loop are named in an error.
const NAMED: usize = 6;

#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct Graph {
    /// The plan's steps, and then a plain call of each service. Their run times are not filled in.
    pub stages: Vec<Stage>,
    pub names: Vec<String>,
    /// By flow.
    pub entries: Vec<Entry>,
    /// Every stage is in one. None leads to a later one.
    components: Vec<Component>,
}

/// The stages of one loop, or one stage that is in none.
#[derive(Clone, Debug)]
struct Component {
    members: Vec<usize>,
    /// How often a request that comes to the row's member is at the column's before it leaves.
    visits: Vec<Vec<f64>>,
}

impl Graph {
    /// Refuses a call to nothing, recursion, a loop without an end, and a graph past the limits.
    pub fn new(plan: &Plan) -> Result<Self, InputError> {
        let mut stages = Vec::new();
        for (name, step) in &plan.steps {
            stages.push(stage_of(plan, step).map_err(|error| error.at_key(format!("steps.{name}")))?);
        }
        let plain_call = |service| Stage { work: Some(work_of(service, &Step::default())), ..Stage::empty() };
        stages.extend((0..plan.services.len()).map(plain_call));
        let mut entries = Vec::new();
        for (name, flow) in &plan.flows {
            entries.push(Entry {
                stages: find_all(plan, "steps", &flow.steps).map_err(|error| error.at_key(format!("flows.{name}")))?,
                step_delay: flow.step_delay.unwrap_or_default(),
                is_orchestrated: flow.orchestrated == Some(true),
            });
        }
        let names = plan.steps.keys().chain(plan.services.keys()).cloned().collect();
        let mut graph = Self { stages, names, entries, components: Vec::new() };
        graph.components = graph.find_components()?;
        graph.check_size(plan)?;
        Ok(graph)
    }

    /// By stage, how often it runs for a request that begins with `branches`, each with its probability.
    pub fn runs(&self, branches: impl IntoIterator<Item = (StageId, f64)>) -> Vec<f64> {
        let mut inflows = vec![0.0; self.stages.len()];
        for (stage, chance) in branches {
            inflows[stage.0 as usize] += chance;
        }
        let mut runs = vec![0.0; self.stages.len()];
        for Component { members, visits } in self.components.iter().rev() {
            let entering: Vec<f64> = members.iter().map(|&member| inflows[member]).collect();
            for (column, &member) in members.iter().enumerate() {
                let stage = &self.stages[member];
                let visited: f64 = entering.iter().zip(visits).map(|(inflow, row)| inflow * row[column]).sum();
                runs[member] = visited * mean_times(stage);
                for (branch, chance) in stage.branches.chances() {
                    inflows[branch.0 as usize] += runs[member] * chance;
                }
                for &(next, chance) in &stage.next {
                    inflows[next.0 as usize] += visited * chance;
                }
            }
        }
        runs
    }

    /// The same for a request of the flow at this place.
    pub fn runs_of_flow(&self, flow: usize) -> Vec<f64> {
        self.runs(self.entries[flow].stages.iter().map(|&stage| (stage, 1.0)))
    }

    /// By stage, the mean time from its start to the end of its branch, if its own call takes `call_seconds`.
    /// A join is taken to last as long as its branch with the longest mean, which is too short where they vary.
    pub fn branch_seconds(&self, call_seconds: &[f64]) -> Vec<f64> {
        self.totals(|place, stage, totals| {
            let once = stage.wait.as_secs_f64() + call_seconds[place] + inner_seconds(&stage.branches, totals);
            let rounds = if stage.at_once > 1 { stage.times.div_ceil(stage.at_once).into() } else { mean_times(stage) };
            once * rounds
        })
    }

    /// By stage, the mean sum of `own` over it and what follows it in its branch.
    /// `own` is given the totals of the stages within its branches.
    pub fn totals(&self, own: impl Fn(usize, &Stage, &[f64]) -> f64) -> Vec<f64> {
        let mut totals = vec![0.0; self.stages.len()];
        for Component { members, visits } in &self.components {
            // The members' own totals are still zero, so this counts only what lies beyond the loop.
            let of_one_visit = |&member: &usize| {
                let stage = &self.stages[member];
                let beyond: f64 = stage.next.iter().map(|&(next, chance)| chance * totals[next.0 as usize]).sum();
                own(member, stage, &totals) + beyond
            };
            let values: Vec<f64> = members.iter().map(of_one_visit).collect();
            for (&member, row) in members.iter().zip(visits) {
                totals[member] = row.iter().zip(&values).map(|(visits, value)| visits * value).sum();
            }
        }
        totals
    }

    fn find_components(&self) -> Result<Vec<Component>, InputError> {
        let mut edges = DiGraph::<(), ()>::new();
        let nodes: Vec<NodeIndex> = self.stages.iter().map(|_| edges.add_node(())).collect();
        for (stage, &from) in self.stages.iter().zip(&nodes) {
            for (to, _) in possible(stage) {
                edges.add_edge(from, nodes[to.0 as usize], ());
            }
        }
        let components = kosaraju_scc(&edges).into_iter().map(|nodes| {
            let mut members: Vec<usize> = nodes.iter().map(|node| node.index()).collect();
            members.sort_unstable();
            self.component_of(members)
        });
        components.collect()
    }

    fn component_of(&self, members: Vec<usize>) -> Result<Component, InputError> {
        let column_of = |stage: StageId| members.binary_search(&(stage.0 as usize)).ok();
        let refuse = |member: usize, cause: String, mend: &str| {
            Err(InputError::new(cause, mend).at_key(format!("steps.{}", self.names[member])))
        };
        for &member in &members {
            let mut branches = self.stages[member].branches.chances();
            if branches.any(|(branch, chance)| chance > 0.0 && column_of(branch).is_some()) {
                let cause = format!("it runs within itself, by way of {}", self.listed(&members));
                let mend = "write a loop with `times`, `again` or `next`; within a step named as a service, \
                            write `service` to call that";
                return refuse(member, cause, mend);
            }
        }
        if members.len() > MOST_STEPS_OF_A_LOOP {
            let cause = format!("its loop has {} steps, and the limit is {MOST_STEPS_OF_A_LOOP}", members.len());
            return refuse(members[0], cause, "gather some of them in the `calls` of one step");
        }
        let mut chances = vec![vec![0.0; members.len()]; members.len()];
        for (row, &member) in chances.iter_mut().zip(&members) {
            for &(next, chance) in &self.stages[member].next {
                if let Some(column) = column_of(next) {
                    row[column] += chance;
                }
            }
        }
        if chances.iter().all(|row| row.iter().sum::<f64>() > 1.0 - NO_CHANCE) {
            let cause = format!("the loop through {} can never end", self.listed(&members));
            return refuse(members[0], cause, "let a `next` in it leave by chance, as in next = { retry = 0.1 }");
        }
        Ok(Component { members, visits: mean_visits(chances) })
    }

    fn check_size(&self, plan: &Plan) -> Result<(), InputError> {
        let mut depths = vec![0.0; self.stages.len()];
        for Component { members, .. } in &self.components {
            let stages = || members.iter().map(|&member| &self.stages[member]);
            let within = stages().flat_map(|stage| stage.branches.chances()).map(|(to, _)| depths[to.0 as usize] + 1.0);
            let after = stages().flat_map(|stage| &stage.next).map(|(to, _)| depths[to.0 as usize]);
            let depth = within.chain(after).fold(0.0, f64::max);
            if depth > MOST_NESTED {
                let cause = format!("steps are nested more than {MOST_NESTED} deep in it, which is the limit");
                let error = InputError::new(cause, "list steps that follow each other in one `calls`");
                return Err(error.at_key(format!("steps.{}", self.names[members[0]])));
            }
            for &member in members {
                depths[member] = depth;
            }
        }
        for (place, name) in plan.flows.keys().enumerate() {
            let runs = self.runs_of_flow(place);
            let total: f64 = runs.iter().sum();
            if total.is_nan() || total > MOST_RUNS_A_REQUEST {
                let most = (0..runs.len()).max_by(|&a, &b| runs[a].total_cmp(&runs[b])).unwrap_or(0);
                let cause = format!(
                    "a request runs {total:.3e} steps on average, `{}` most often, and the limit is 100,000",
                    self.names[most]
                );
                let error = InputError::new(cause, "make its loops or its fan-outs smaller");
                return Err(error.at_key(format!("flows.{name}")));
            }
        }
        Ok(())
    }

    fn listed(&self, members: &[usize]) -> String {
        let names: Vec<String> =
            members.iter().take(NAMED).map(|&member| format!("`{}`", self.names[member])).collect();
        names.join(", ") + if members.len() > NAMED { " and more" } else { "" }
    }
}

/// The mean time of a stage's branches, given the time of the branch that each stage begins.
#[doc(hidden)]
pub fn inner_seconds(branches: &Branches, branch_seconds: &[f64]) -> f64 {
    let times = branches.chances().map(|(branch, chance)| chance * branch_seconds[branch.0 as usize]);
    if matches!(branches, Branches::Parallel(_)) { times.fold(0.0, f64::max) } else { times.sum() }
}

fn mean_times(stage: &Stage) -> f64 {
    f64::from(stage.times) + stage.again / (1.0 - stage.again)
}

fn possible(stage: &Stage) -> impl Iterator<Item = (StageId, f64)> {
    stage.branches.chances().chain(stage.next.iter().copied()).filter(|&(_, chance)| chance > 0.0)
}

/// The inverse of the identity less `chances`, by Gauss and Jordan. A loop that can end needs no pivoting.
fn mean_visits(mut matrix: Vec<Vec<f64>>) -> Vec<Vec<f64>> {
    for (place, row) in matrix.iter_mut().enumerate() {
        for value in row.iter_mut() {
            *value = -*value;
        }
        row[place] += 1.0;
    }
    for pivot in 0..matrix.len() {
        let mut pivot_row = std::mem::take(&mut matrix[pivot]);
        let divisor = std::mem::replace(&mut pivot_row[pivot], 1.0);
        for value in &mut pivot_row {
            *value /= divisor;
        }
        for row in matrix.iter_mut().filter(|row| !row.is_empty()) {
            let factor = std::mem::take(&mut row[pivot]);
            for (value, of_pivot) in row.iter_mut().zip(&pivot_row) {
                *value -= factor * of_pivot;
            }
        }
        matrix[pivot] = pivot_row;
    }
    matrix
}

fn stage_of(plan: &Plan, step: &Step) -> Result<Stage, InputError> {
    let service = step.service.as_ref().map(|name| {
        let unknown = || InputError::unknown_name("service", name, plan.services.keys()).at_key("service");
        plan.services.get_index_of(name).ok_or_else(unknown)
    });
    let branches = if !step.choice.is_empty() {
        Branches::Choice(find_by_chance(plan, "choice", &step.choice)?)
    } else if !step.parallel.is_empty() {
        Branches::Parallel(find_all(plan, "parallel", &step.parallel)?)
    } else {
        Branches::Sequence(find_all(plan, "calls", &step.calls)?)
    };
    let next = match &step.next {
        None => Vec::new(),
        Some(Next::Step(name)) => vec![(find(plan, name).map_err(|error| error.at_key("next"))?, 1.0)],
        Some(Next::ByChance(chances)) => find_by_chance(plan, "next", chances)?,
    };
    Ok(Stage {
        wait: step.wait.unwrap_or_default(),
        work: service.transpose()?.map(|service| work_of(service, step)),
        branches,
        times: step.times.unwrap_or(1),
        at_once: step.at_once.unwrap_or(1),
        again: step.again.unwrap_or(0.0),
        next,
    })
}

fn work_of(service: usize, step: &Step) -> Work {
    Work {
        service: ServiceId(service as u32),
        run_times: RunTimes::Drawn(ServiceTime::deterministic(Span::ZERO)),
        recorded_factor: None,
        input_mb: step.input_kb.unwrap_or(0.0) / KB_PER_MB,
        output_mb: step.output_kb.unwrap_or(0.0) / KB_PER_MB,
    }
}

fn find(plan: &Plan, name: &str) -> Result<StageId, InputError> {
    let of_service = || plan.services.get_index_of(name).map(|place| plan.steps.len() + place);
    let unknown = || InputError::unknown_name("step or service", name, plan.steps.keys().chain(plan.services.keys()));
    plan.steps.get_index_of(name).or_else(of_service).map(|place| StageId(place as u32)).ok_or_else(unknown)
}

fn find_all(plan: &Plan, key: &str, names: &[String]) -> Result<Vec<StageId>, InputError> {
    let at = |place: usize| move |error: InputError| error.at_key(format!("{key}[{place}]"));
    names.iter().enumerate().map(|(place, name)| find(plan, name).map_err(at(place))).collect()
}

/// Probabilities that rounding has put above 1 in all are scaled down to it. Those of zero are left out.
fn find_by_chance(plan: &Plan, key: &str, chances: &IndexMap<String, f64>) -> Result<Vec<(StageId, f64)>, InputError> {
    let total = chances.values().sum::<f64>().max(1.0);
    let mut found = Vec::new();
    for (name, &chance) in chances {
        let stage = find(plan, name).map_err(|error| error.at_key(key))?;
        found.extend((chance > 0.0).then_some((stage, chance / total)));
    }
    Ok(found)
}
