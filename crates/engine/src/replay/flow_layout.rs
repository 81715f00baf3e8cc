//! A plan's flows with their run times and their network filled in.

use std::sync::Arc;

use tidescale_cloud::Cloud;
use tidescale_files::InputError;
use tidescale_kernel::{Seed, Span};

use super::TraceFacts;
use super::demand::{Calls, Demand, stated_run_times};
use crate::plan::{Graph, inner_seconds};
use crate::simulation::{Edge, FlowId, Flows, Link, Links, RunTimes, Stage, StageId};
use crate::{Plan, Pool};

/// Assumed, where the plan gives none.
const LATENCY_BETWEEN_ZONES: Span = Span::from_millis(1);

#[doc(hidden)]
#[derive(Clone)]
pub struct FlowLayout {
    pub names: Vec<String>,
    /// By flow, of all requests.
    pub shares: Vec<f64>,
    pub graph: Arc<Graph>,
    /// The graph's, with their run times.
    pub stages: Arc<[Stage]>,
    /// By stage: how often it runs for each request of the whole traffic, and the mean time of its own call.
    pub runs: Vec<f64>,
    pub call_seconds: Vec<f64>,
    /// With a link for each pool of the plan. None where data takes no time and costs nothing.
    pub links: Option<Links>,
}

impl FlowLayout {
    /// With the demand of each service.
    pub(super) fn new(
        plan: &Plan,
        shares: Vec<f64>,
        cloud: &Cloud,
        trace: &TraceFacts,
        notes: &mut Vec<String>,
    ) -> Result<(Self, Vec<Demand>), InputError> {
        let graph = Graph::new(plan)?;
        let entries = graph.entries.iter().zip(&shares);
        let runs =
            graph.runs(entries.flat_map(|(entry, &share)| entry.stages.iter().map(move |&stage| (stage, share))));
        let mut own: Vec<_> = plan.steps.values().map(|step| stated_run_times(&step.as_service())).collect();
        own.resize(graph.stages.len(), None);
        let calls = calls_by_service(plan, &graph, &runs, &own);
        let mut demands = Demand::of_flows(plan, &calls, cloud, trace, notes)?;

        let mut stages = graph.stages.clone();
        let mut call_seconds = vec![0.0; stages.len()];
        for ((stage, own), seconds) in stages.iter_mut().zip(own).zip(&mut call_seconds) {
            let Some(work) = &mut stage.work else { continue };
            let demand = &demands[work.service.0 as usize];
            work.recorded_factor = (own.is_none() && demand.takes_recorded).then_some(demand.recorded_factor);
            let (run_times, mean) = own.unwrap_or_else(|| (demand.run_times.clone(), demand.mean_run_time));
            work.run_times = run_times;
            *seconds = mean.as_secs_f64();
        }
        let links = links_of(plan, cloud, &stages, notes);
        let names = plan.flows.keys().cloned().collect();
        let layout = Self { names, shares, graph: Arc::new(graph), stages: stages.into(), runs, call_seconds, links };
        layout.fill_in(&mut demands);
        note_unused(plan, &layout.graph, &calls, notes);
        Ok((layout, demands))
    }

    /// Which service follows which in the flow at `place`.
    pub fn edges(&self, place: usize) -> Vec<Edge> {
        self.for_sampling().edges(FlowId(place as u32))
    }

    /// Flows that draw the same sample every time.
    pub fn for_sampling(&self) -> Flows {
        Flows::new(Arc::clone(&self.stages), self.graph.entries.clone(), Seed(0).stream("sample"), None)
    }

    /// The engine's flows for one run. `places` has the place in the plan of each pool of the model.
    pub(super) fn start(&self, places: &[usize], draws_lots: bool, seed: Seed) -> Flows {
        // A service without flows draws from these streams too, so that a flow of one step meets the same requests.
        let lots = draws_lots.then(|| seed.stream("dispatch"));
        let mut flows =
            Flows::new(Arc::clone(&self.stages), self.graph.entries.clone(), seed.stream("run times"), lots);
        flows.links = self
            .links
            .as_ref()
            .map(|links| Links { pools: places.iter().map(|&place| links.pools[place]).collect(), ..links.clone() });
        flows.follows_critical_paths = true;
        flows
    }

    /// Sets each service's mean times over all steps that call it, and its share of the requests' first calls.
    fn fill_in(&self, demands: &mut [Demand]) {
        let branch_seconds = self.graph.branch_seconds(&self.call_seconds);
        let mut totals = vec![(0.0, 0.0); demands.len()];
        for ((stage, runs), own_seconds) in self.stages.iter().zip(&self.runs).zip(&self.call_seconds) {
            let Some(work) = &stage.work else { continue };
            let (running, holding) = &mut totals[work.service.0 as usize];
            *running += runs * own_seconds;
            *holding += runs * (own_seconds + inner_seconds(&stage.branches, &branch_seconds));
        }
        for (demand, (running, holding)) in demands.iter_mut().zip(totals) {
            demand.entry_share = 0.0;
            if demand.share > 0.0 {
                demand.mean_run_time = Span::from_secs_f64(running / demand.share);
                demand.mean_stay = Span::from_secs_f64(holding / demand.share);
            }
        }
        for (entry, share) in self.graph.entries.iter().zip(&self.shares) {
            let inner =
                |stage: &&Stage| stage.branches.chances().next().map(|(StageId(id), _)| &self.stages[id as usize]);
            let first = entry.stages.first().map(|&StageId(id)| &self.stages[id as usize]);
            if let Some(work) = std::iter::successors(first, inner).find_map(|stage| stage.work.as_ref()) {
                demands[work.service.0 as usize].entry_share += share;
            }
        }
    }
}

/// `own` has, by stage, the run times that its step states.
fn calls_by_service(plan: &Plan, graph: &Graph, runs: &[f64], own: &[Option<(RunTimes, Span)>]) -> Vec<Calls> {
    let possible = runs_of_any_flow(graph);
    let mut all = vec![Calls::default(); plan.services.len()];
    for (place, stage) in graph.stages.iter().enumerate().filter(|&(place, _)| possible[place] > 0.0) {
        let Some(work) = &stage.work else { continue };
        let calls = &mut all[work.service.0 as usize];
        calls.are_possible = true;
        calls.per_request += runs[place];
        match &own[place] {
            Some((_, mean)) => calls.stated_seconds += runs[place] * mean.as_secs_f64(),
            None => calls.need_run_times = true,
        }
    }
    all
}

fn runs_of_any_flow(graph: &Graph) -> Vec<f64> {
    graph.runs(graph.entries.iter().flat_map(|entry| &entry.stages).map(|&stage| (stage, 1.0)))
}

fn note_unused(plan: &Plan, graph: &Graph, calls: &[Calls], notes: &mut Vec<String>) {
    let runs = runs_of_any_flow(graph);
    let steps: Vec<&str> =
        plan.steps.keys().zip(runs).filter(|(_, runs)| *runs == 0.0).map(|(name, _)| &**name).collect();
    if !steps.is_empty() {
        notes.push(format!("No flow reaches these steps: {}.", steps.join(", ")));
    }
    for (name, _) in plan.services.keys().zip(calls).filter(|(_, calls)| !calls.are_possible) {
        notes.push(format!("No flow calls the service {name}."));
    }
}

fn links_of(plan: &Plan, cloud: &Cloud, stages: &[Stage], notes: &mut Vec<String>) -> Option<Links> {
    let mut zones = Vec::new();
    let rules = &cloud.platform.flows;
    let link_of = |pool: &Pool| {
        if !zones.contains(&pool.zone) {
            zones.push(pool.zone.clone());
        }
        let usual = if pool.is_functions() { rules.function_mb_per_second } else { rules.instance_mb_per_second };
        Link {
            zone: zones.iter().position(|zone| *zone == pool.zone).unwrap_or(0) as u32,
            mb_per_second: pool.mb_per_second.or(usual).unwrap_or(f64::INFINITY),
        }
    };
    let pools: Vec<Link> = plan.pools.values().map(link_of).collect();
    let network = plan.network.clone().unwrap_or_default();
    let latency = network.latency.unwrap_or_default();
    let latency_between_zones = network.latency_between_zones.unwrap_or(latency + LATENCY_BETWEEN_ZONES);
    let moves_data = stages.iter().flat_map(|stage| &stage.work).any(|work| work.input_mb + work.output_mb > 0.0);
    if moves_data {
        let speed = |(name, link): (&String, &Link)| match link.mb_per_second {
            f64::INFINITY => format!("{name} at once"),
            speed => format!("{name} at {speed} MB/s"),
        };
        let speeds: Vec<String> = plan.pools.keys().zip(&pools).map(speed).collect();
        notes.push(format!("Data reaches {}; a pool's `mb_per_second` sets that.", speeds.join(", ")));
    }
    if zones.len() > 1 && network.latency_between_zones.is_none() {
        notes.push(format!("A message between zones takes {latency_between_zones}; `[network]` sets that."));
    }
    let matters = moves_data || zones.len() > 1 || latency > Span::ZERO;
    matters.then_some(Links { pools, latency, latency_between_zones })
}
