//! The paper's system on the engine, with a scheduler's view of it. It is stepped from outside, so it
//! serves heuristics, policies and training alike.

use tidescale_cloud::{Fleet, FunctionPool, Usage};
use tidescale_engine::simulation::{Engine, Preference, Requests, Stop};
use tidescale_kernel::{Seed, Span, Time};
use tidescale_models::Usd;
use tidescale_workload::Workload;

use crate::billing::Used;
use crate::outcome::Meter;
use crate::recorder::Recorder;
use crate::scheduling::Order;
use crate::system::{self, FUNCTIONS, TO_EITHER, TO_FUNCTIONS, TO_VMS, TO_VMS_FIRST, VMS};
use crate::timeline::Timeline;
use crate::view::Counters;
use crate::{FleetPlanner, Orders, Outcome, Reach, Route, Router, Scenario, Scheduler, Totals, View, Wake};

const SHORTEST_SLEEP: Span = Span::from_millis(1);

/// What a run records.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct RunOptions {
    /// Keep the run's course in bins of this length.
    pub timeline_bin: Option<Span>,
    /// Count neither the requests that arrive in this first part of the workload nor its bill.
    pub warm_up: Span,
    /// Bill VMs only until the workload ends, as suits a window of a longer trace, and not until the last completion.
    pub vms_until_end: bool,
}

/// Serves the requests that `workload` and `seed` give.
pub fn simulate(scenario: &Scenario, workload: &Workload, scheduler: Scheduler, seed: Seed) -> Outcome {
    simulate_with(scenario, workload, scheduler, seed, RunOptions::default())
}

/// [`simulate`] with options.
pub fn simulate_with(
    scenario: &Scenario,
    workload: &Workload,
    scheduler: Scheduler,
    seed: Seed,
    options: RunOptions,
) -> Outcome {
    let Scheduler { mut router, mut planner, reach } = scheduler;
    let mut simulation = Simulation::new(scenario, workload, planner.as_ref(), seed, options);
    while simulation.route_until_plan(router.as_mut()) {
        simulation.plan(planner.as_mut());
    }
    simulation.finish(reach)
}

/// What a simulation waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Decision {
    Route,
    Plan,
    Finished,
}

#[derive(Clone)]
pub(crate) struct Simulation {
    scenario: Scenario,
    engine: Engine<Requests, Recorder>,
    horizon: Time,
    mean_rate: f64,
    orders: Orders,
    plan_after_request: bool,
    /// The clusters as the resource manager last saw them, if its metrics can be stale.
    snapshot: Option<(FunctionPool, Fleet)>,
    next_snapshot: Time,
    measured_from: Time,
    /// `None` until the warm-up is over.
    used_in_warm_up: Option<Used>,
    /// When VMs stop being billed, if that is not the end of the run, and their time by then.
    vm_cutoff: Time,
    vm_seconds_at_cutoff: Option<Vec<f64>>,
}

impl Simulation {
    pub(crate) fn new(
        scenario: &Scenario,
        workload: &Workload,
        planner: &dyn FleetPlanner,
        seed: Seed,
        options: RunOptions,
    ) -> Self {
        let horizon = Time::ZERO + workload.duration();
        let measured_from = Time::ZERO + options.warm_up.min(workload.duration());
        let recorder = Recorder {
            counters: Counters::default(),
            meter: Meter::new(scenario, measured_from),
            timeline: Timeline::new(options.timeline_bin, workload.duration()),
        };
        let requests = Requests::of_one_service(workload, scenario.application().service_time(), seed);
        let mut engine = Engine::new(system::model(scenario, planner), requests, horizon, recorder);
        engine.next_control = Time::ZERO;
        engine.next_observation = Time::ZERO;
        Self {
            scenario: scenario.clone(),
            engine,
            horizon,
            mean_rate: workload.mean_rate(),
            orders: Orders::default(),
            plan_after_request: false,
            snapshot: None,
            next_snapshot: if scenario.cloud().metrics_period > Span::ZERO { Time::ZERO } else { Time::NEVER },
            measured_from,
            used_in_warm_up: (measured_from == Time::ZERO).then(Used::default),
            vm_cutoff: if options.vms_until_end { horizon } else { Time::NEVER },
            vm_seconds_at_cutoff: None,
        }
    }

    /// Runs until a request is to be routed or the planner is due.
    #[inline]
    pub(crate) fn next_decision(&mut self) -> Decision {
        let decision = loop {
            match self.engine.run() {
                Stop::Observation(next_event) => self.observe_before(next_event),
                Stop::Arrival | Stop::Call => break Decision::Route,
                Stop::Control => break Decision::Plan,
                Stop::Finished => break Decision::Finished,
            }
        };
        // The view must not show containers that have expired.
        self.engine.containers_at(FUNCTIONS, self.engine.now());
        decision
    }

    /// Lets `router` answer until the planner is due, or else to the end, and says whether it is due.
    #[inline]
    pub(crate) fn route_until_plan(&mut self, router: &mut dyn Router) -> bool {
        loop {
            match self.next_decision() {
                Decision::Route => self.route(router.route(&self.view())),
                other => return other == Decision::Plan,
            }
        }
    }

    #[inline]
    pub(crate) fn view(&self) -> View<'_> {
        let (pool, fleet) = match &self.snapshot {
            Some((pool, fleet)) => (pool, fleet),
            None => system::clusters(self.engine.pools()),
        };
        let counters = &self.engine.observer.counters;
        View { scenario: &self.scenario, now: self.engine.now(), pool, fleet, counters, waiting: self.engine.waiting() }
    }

    /// The fleet as it is, however stale the view.
    #[inline]
    pub(crate) fn fleet(&self) -> &Fleet {
        system::clusters(self.engine.pools()).1
    }

    fn pool(&self) -> &FunctionPool {
        system::clusters(self.engine.pools()).0
    }

    #[inline]
    fn any_vm_runs(&self) -> bool {
        self.fleet().size() > self.fleet().booting()
    }

    /// Answers [`Decision::Route`].
    #[inline]
    pub(crate) fn route(&mut self, route: Route) {
        let may_wait = || self.any_vm_runs() && self.engine.waiting() < self.scenario.cloud().queue.capacity;
        let (way, preference) = match route {
            Route::Node(node) => (TO_FUNCTIONS, Some(Preference::Node(node))),
            Route::AnyNode => (TO_FUNCTIONS, None),
            Route::Vm(vm) => (TO_VMS, Some(Preference::Instance(vm))),
            Route::AnyVm => (TO_VMS, None),
            Route::WaitForVm if may_wait() => (TO_VMS_FIRST, None),
            Route::WaitForVm | Route::VmOrFunction => (TO_EITHER, None),
        };
        self.engine.admit_on(way, preference);
        if self.plan_after_request {
            self.engine.next_control = self.engine.now();
        }
    }

    /// Answers [`Decision::Plan`].
    #[inline]
    pub(crate) fn plan(&mut self, planner: &mut dyn FleetPlanner) {
        let mut orders = std::mem::take(&mut self.orders);
        let wake = planner.plan(&self.view(), &mut orders);
        if !orders.0.is_empty() {
            self.engine.change_fleet(VMS, |fleet, now| {
                for order in orders.0.drain(..) {
                    match order {
                        Order::Start(vm) => fleet.start(vm, now),
                        Order::Retire(vm) => fleet.retire(vm, now),
                        Order::Resize { kind, count } => fleet.resize(kind, count, now),
                    }
                }
            });
        }
        self.orders = orders;
        self.plan_after_request = wake == Wake::AfterNextRequest;
        self.engine.next_control = match wake {
            Wake::After(sleep) => self.engine.now() + sleep.max(SHORTEST_SLEEP),
            Wake::AfterNextRequest | Wake::Never => Time::NEVER,
        };
        if self.engine.waiting() > 0 && !self.any_vm_runs() {
            self.engine.serve_waiting(VMS);
        }
    }

    /// The objective's numerator so far, in warm function calls, with each VM's idle limit charged in advance.
    pub(crate) fn committed_calls(&self) -> f64 {
        self.calls_with(self.fleet().committed_cost(self.engine.now()))
    }

    /// The objective's numerator so far, in warm function calls.
    pub(crate) fn spent_calls(&self) -> f64 {
        self.calls_with(self.fleet().costs(self.engine.now()).into_iter().sum())
    }

    pub(crate) fn totals(&self) -> Totals {
        let vm_cost: Usd = self.fleet().costs(self.engine.now()).into_iter().sum();
        self.engine.observer.meter.totals(self.pool().running_cost() + self.pool().request_cost() + vm_cost)
    }

    fn calls_with(&self, vm_cost: Usd) -> f64 {
        let call_price = self.scenario.call_price();
        let spent = self.pool().running_cost() + self.pool().request_cost() + vm_cost;
        spent / call_price + self.engine.observer.meter.penalty(call_price)
    }

    /// The outcome, after [`Decision::Finished`].
    pub(crate) fn finish(mut self, reach: Reach) -> Outcome {
        self.engine.close();
        let mut used = self.used(self.engine.now());
        used.vm_seconds = self.vm_seconds_at_cutoff.take().unwrap_or(used.vm_seconds);
        let mut used = used.since(&self.used_in_warm_up.take().unwrap_or_default());
        let measured = self.horizon - self.measured_from;
        if reach != Reach::Vms {
            used.functions.held_mb_seconds = self.pool().held_usage(measured).held_mb_seconds;
        }
        let door_usage = Usage::of_front_door(measured.as_secs_f64(), self.engine.observer.meter.arrived() as f64);
        let (bill, door) = used.bill(&self.scenario, reach, &door_usage, self.mean_rate);
        let Recorder { meter, timeline, .. } = self.engine.observer;
        meter.into_outcome(bill, door, timeline.into_bins())
    }

    fn used(&self, now: Time) -> Used {
        let vm_seconds = self.fleet().times(now).iter().map(|time| time.billed).collect();
        Used { functions: self.pool().usage(Span::ZERO), vm_seconds }
    }

    /// Takes the observations that fall due by `next_event`; the clusters do not change before it.
    #[cold]
    fn observe_before(&mut self, next_event: Time) {
        if next_event >= self.next_snapshot {
            let period = self.scenario.cloud().metrics_period;
            let taken = Time::from_nanos(next_event.as_nanos() - next_event.as_nanos() % period.as_nanos());
            self.snapshot = Some((self.engine.containers_at(FUNCTIONS, taken).clone(), self.fleet().clone()));
            self.next_snapshot = taken + period;
        }
        if next_event >= self.measured_from && self.used_in_warm_up.is_none() {
            self.used_in_warm_up = Some(self.used(self.measured_from));
        }
        if next_event >= self.vm_cutoff {
            let cutoff = std::mem::replace(&mut self.vm_cutoff, Time::NEVER);
            self.vm_seconds_at_cutoff = Some(self.used(cutoff).vm_seconds);
        }
        let closed_by = next_event.min(self.horizon);
        if self.engine.observer.timeline.next_edge() <= closed_by {
            let running_vms = self.fleet().size() - self.fleet().booting();
            self.engine.observer.timeline.close_until(closed_by, running_vms);
        }
        let warm_up_end = if self.used_in_warm_up.is_none() { self.measured_from } else { Time::NEVER };
        self.engine.next_observation =
            self.next_snapshot.min(warm_up_end).min(self.vm_cutoff).min(self.engine.observer.timeline.next_edge());
    }
}
