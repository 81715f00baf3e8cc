//! The plan that is asked about, and what its services need when nothing slows them.

use tidescale_cloud::Door;
use tidescale_control::{Fixed, ScalerSettings};
use tidescale_engine::{Layout, Outcome, Plan, Pool, Replay, Traffic};
use tidescale_files::InputError;
use tidescale_kernel::{Histogram, Moments, Span};
use tidescale_models::Usd;

use super::Part;
use super::judge::Verdict;
use super::menu::Offer;
use crate::Question;
use crate::case::{Case, Premises};
use crate::model::RunTimes;

const MOST_OPEN_SERVICES: usize = 50;
const ASSUMED_MEMORY_MB: f64 = 256.0;
/// The calls that are simulated to learn the application's own times.
const IDEAL_CALLS: f64 = 2e6;
const MOST_IDEAL_REQUESTS: f64 = 200_000.0;
const QUANTILES: u32 = 2_000;

pub(super) struct Application {
    /// It has flows, and only the pools that are kept.
    base: Plan,
    /// The places of the services whose pools are chosen.
    pub open: Vec<usize>,
    pub today: Option<Plan>,
    pub traffic: Traffic,
    /// Its run times are those of whole requests.
    pub whole: Case,
    /// By service.
    pub needs: Vec<Needs>,
    /// The calls that a request makes.
    pub calls_each: f64,
    pub notes: Vec<String>,
}

/// Times are those of one call, on a whole vCPU.
pub(super) struct Needs {
    pub name: String,
    /// For each request of the whole traffic, and for each of a flow.
    pub calls: f64,
    pub calls_by_flow: Vec<f64>,
    /// The most calls that one request makes at once, roughly.
    pub width: f64,
    /// With the calls that it waits for.
    pub stay_seconds: f64,
    pub variance: f64,
    /// All of its own time, unless the plan says.
    pub cpu_seconds: f64,
    pub states_cpu: bool,
    pub memory_mb: f64,
    pub states_memory: bool,
    pub payloads_kb: [f64; 2],
    /// Without a CPU time, nothing says that a smaller function would be as fast as today's.
    pub least_function_mb: f64,
}

impl Application {
    pub fn of(question: &Question) -> Result<Self, InputError> {
        let Some((plan, traffic)) = question.plan.as_deref() else {
            return Err(InputError::new("this question is about one service", "ask `advise`"));
        };
        let (mut written, traffic) = plan.with_flows(traffic)?;
        written.front_door = question.front_door.or(written.front_door);
        let is_deployed = written.services.values().all(|service| !service.pools.is_empty());
        let is_open = |place: &usize| is_deployed || written.services[*place].pools.is_empty();
        let open: Vec<usize> = (0..written.services.len()).filter(is_open).collect();
        if open.len() > MOST_OPEN_SERVICES {
            let cause = format!("{} services are to be placed, and the limit is {MOST_OPEN_SERVICES}", open.len());
            return Err(InputError::new(
                cause,
                "give some their `pools` and leave the others without, so that those stay",
            ));
        }
        let mut base = written.clone();
        for &place in &open {
            base.services[place].pools.clear();
            base.services[place].memory_mb.get_or_insert(ASSUMED_MEMORY_MB);
        }
        base.pools.retain(|name, _| base.services.values().any(|service| service.pools.contains(name)));

        let (layout, ideal) = run_unslowed(question, &base, &traffic)?;
        let needs: Vec<Needs> =
            (0..base.services.len()).map(|place| Needs::of(place, &written, &layout, &ideal)).collect();
        let times = quantiles_of(&ideal.requests.response_times);
        let mut given = Premises::of(question);
        given.may_wait = Some(false);
        let whole = Case::with_run_times(given, RunTimes::of_sample(times));
        let notes = notes_on(&needs, &open, &traffic);
        let calls_each = needs.iter().map(|needs| needs.calls).sum::<f64>().max(1.0);
        Ok(Self { base, open, today: is_deployed.then_some(written), traffic, whole, needs, calls_each, notes })
    }

    /// `wanted`, or that with a number if a kept pool has the name.
    pub fn free_pool_name(&self, wanted: &str, is_a_service: bool) -> String {
        let is_taken = |name: &String| {
            self.base.pools.contains_key(name)
                || (!is_a_service || name != wanted) && self.base.services.contains_key(name)
        };
        let mut names = [wanted.to_owned()].into_iter().chain((2..).map(|number| format!("{wanted}-{number}")));
        names.find(|name| !is_taken(name)).unwrap_or_default()
    }

    /// The whole plan, where `offers` cover the open services.
    pub fn plan_with(&self, offers: &[&Offer]) -> Plan {
        let mut plan = self.base.clone();
        let zone = plan.pools.values().find_map(|pool| pool.zone.clone());
        for offer in offers {
            let mut pool = offer.pool().clone();
            pool.zone.clone_from(&zone);
            plan.pools.insert(offer.group.name.clone(), pool);
            for &member in &offer.group.members {
                plan.services[member].pools = vec![offer.group.name.clone()];
            }
        }
        plan
    }

    pub fn parts(&self, plan: &Plan, offers: &[&Offer], verdict: &Verdict) -> Vec<Part> {
        let load = |place: usize| self.needs[place].calls * self.needs[place].cpu_seconds + f64::MIN_POSITIVE;
        let share_of = |place: usize, pool: &String| {
            let users = plan.services.values().enumerate().filter(|(_, service)| service.pools.contains(pool));
            let monthly_usd = plan.pools.get_index_of(pool).map_or(0.0, |pool| verdict.pools_usd[pool]);
            monthly_usd * load(place) / users.map(|(user, _)| load(user)).sum::<f64>()
        };
        let parts = plan.services.iter().enumerate().map(|(place, (name, service))| Part {
            name: name.clone(),
            option: offers.iter().find(|it| it.group.members.contains(&place)).map_or("kept", |it| it.kind).to_owned(),
            pools: service.pools.clone(),
            monthly_usd: service.pools.iter().map(|pool| share_of(place, pool)).sum(),
            time_s: verdict.critical_seconds[place],
        });
        parts.collect()
    }
}

impl Needs {
    fn of(place: usize, written: &Plan, layout: &Layout, ideal: &Outcome) -> Self {
        let (demand, service) = (&layout.demands[place], &written.services[place]);
        let mut calls_by_flow = Vec::new();
        let mut widest = 1;
        if let Some(flows) = &layout.flows {
            let is_own =
                |stage: &usize| flows.stages[*stage].work.as_ref().is_some_and(|it| it.service.0 as usize == place);
            let calls_of = |runs: Vec<f64>| (0..runs.len()).filter(is_own).map(|stage| runs[stage]).sum::<f64>();
            calls_by_flow = (0..flows.names.len()).map(|flow| calls_of(flows.graph.runs_of_flow(flow))).collect();
            widest = written
                .steps
                .values()
                .map(|it| it.parallel.len().max(it.at_once.unwrap_or(1) as usize))
                .fold(1, usize::max);
        }
        let times: Moments = quantiles_of(&ideal.services[place].requests.response_times).into_iter().collect();
        let functions = service.pools.iter().filter_map(|name| written.pools.get(name)).filter(|it| it.is_functions());
        let size_today = functions.filter_map(|pool| pool.memory_mb).fold(0.0, f64::max);
        Self {
            name: demand.name.clone(),
            calls: demand.share,
            width: calls_by_flow.iter().copied().fold(1.0, f64::max).min(widest as f64),
            calls_by_flow,
            stay_seconds: demand.mean_stay.as_secs_f64(),
            variance: times.variance().max(0.0),
            cpu_seconds: demand.mean_run_time.as_secs_f64() * demand.cpu_share(),
            states_cpu: demand.stated_cpu_share.is_some(),
            memory_mb: demand.memory_mb.unwrap_or(ASSUMED_MEMORY_MB),
            states_memory: service.memory_mb.is_some(),
            payloads_kb: demand.payloads_kb,
            least_function_mb: if service.cpu_time.is_none() { size_today } else { 0.0 },
        }
    }
}

/// Some requests on one instance that is too large to slow any.
fn run_unslowed(question: &Question, base: &Plan, traffic: &Traffic) -> Result<(Layout, Outcome), InputError> {
    let mut pool = Pool::default();
    pool.vcpus = Some(4_096.0);
    pool.memory_mb = Some(1e9);
    pool.usd_per_hour = Some(Usd(0.0));
    pool.concurrency = Some(1_000_000);
    pool.scaler = Some(ScalerSettings::Fixed(Fixed::new(1)));
    let mut plan = base.clone();
    plan.front_door = Some(Door::None);
    plan.pools = [("ideal".to_owned(), pool)].into();
    plan.services.values_mut().for_each(|service| service.pools = vec!["ideal".to_owned()]);
    let cloud = &question.settings.cloud;
    let layout = Replay::with_traffic(&plan, cloud, traffic)?.layout().clone();

    let calls_each: f64 = layout.demands.iter().map(|demand| demand.share).sum();
    let busy_seconds: f64 = layout.demands.iter().map(|it| it.share * it.mean_run_time.as_secs_f64()).sum();
    let workload = traffic.whole().workload();
    let wanted = (IDEAL_CALLS / calls_each).min(MOST_IDEAL_REQUESTS) / workload.expected_requests();
    let within_cpu = 1_000.0 / (busy_seconds * workload.rate_curve().peak_rate());
    let some = traffic.changed(|workload| workload.scale(wanted.min(within_cpu)))?;
    let outcome = Replay::of_traffic(layout.clone(), &some)?.run(question.seeds[0].child("unslowed", 0));
    Ok((layout, outcome))
}

/// In seconds.
fn quantiles_of(times: &Histogram) -> Vec<f64> {
    let at = |place: u32| times.quantile((f64::from(place) + 0.5) / f64::from(QUANTILES)).unwrap_or(Span::ZERO);
    (0..QUANTILES).map(|place| at(place).as_secs_f64()).collect()
}

fn notes_on(needs: &[Needs], open: &[usize], traffic: &Traffic) -> Vec<String> {
    let mut notes = traffic.notes().to_vec();
    notes.retain(|note| !traffic.whole().notes().contains(note));
    let mut add = |applies: &dyn Fn(usize) -> bool, sentence: &str| {
        let names: Vec<&str> =
            (0..needs.len()).filter(|&place| applies(place)).map(|place| &*needs[place].name).collect();
        if !names.is_empty() {
            notes.push(format!("{sentence}: {}.", names.join(", ")));
        }
    };
    add(&|place| !open.contains(&place), "These keep the pools that the plan gives them");
    add(
        &|place| open.contains(&place) && !needs[place].states_cpu,
        "These have no `cpu_time`. On an instance they compute throughout, and a small function does not slow them, \
         which favours functions",
    );
    let sentence = format!("These have no `memory_mb`, and need {ASSUMED_MEMORY_MB} MB that their requests share");
    add(&|place| open.contains(&place) && !needs[place].states_memory, &sentence);
    notes
}
