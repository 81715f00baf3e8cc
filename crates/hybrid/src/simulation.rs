//! The event loop. It is stepped from outside, so one loop serves heuristics, policies and training.

use tidescale_cloud::{Fleet, FrontDoor, FunctionPool};
use tidescale_kernel::{EventQueue, Seed, Span, Time};
use tidescale_models::Usd;
use tidescale_workload::Workload;

use crate::clusters::Clusters;
use crate::outcome::Meter;
use crate::requests::{Request, Requests};
use crate::scheduling::Order;
use crate::timeline::Timeline;
use crate::view::Counters;
use crate::waiting::Waiting;
use crate::{Bill, FleetPlanner, Orders, Outcome, Reach, Route, Router, Scenario, Scheduler, View, Wake};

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
    requests: Requests,
    next_request: Option<Request>,
    horizon: Time,
    clusters: Clusters,
    orders: Orders,
    next_plan: Time,
    plan_after_request: bool,
    /// The clusters as the resource manager last saw them, if its metrics can be stale.
    snapshot: Option<(FunctionPool, Fleet)>,
    next_snapshot: Time,
    measured_from: Time,
    /// The bill at the end of the warm-up, once that is over.
    warm_up_bill: Option<Bill>,
    /// When VMs stop being billed, if that is not the end of the run, and what they had cost by then.
    vm_cutoff: Time,
    vm_costs_at_cutoff: Option<Vec<Usd>>,
    /// The next snapshot, edge of a bin, end of the warm-up or cutoff.
    next_observation: Time,
}

impl Simulation {
    pub(crate) fn new(
        scenario: &Scenario,
        workload: &Workload,
        planner: &dyn FleetPlanner,
        seed: Seed,
        options: RunOptions,
    ) -> Self {
        let cloud = scenario.cloud();
        let mut requests = Requests::new(scenario, workload, seed);
        let measured_from = Time::ZERO + options.warm_up.min(workload.duration());
        Self {
            scenario: scenario.clone(),
            next_request: requests.next(),
            requests,
            horizon: Time::ZERO + workload.duration(),
            clusters: Clusters {
                now: Time::ZERO,
                pool: FunctionPool::new(cloud, scenario.application()),
                fleet: Fleet::new(
                    cloud,
                    scenario.offers(),
                    &planner.initial_fleet(scenario),
                    planner.scale_in(scenario),
                ),
                waiting: Waiting::new(cloud.queue),
                refuse_when_full: cloud.functions.refuse_when_full,
                completions: EventQueue::new(),
                last_finish: Time::ZERO,
                counters: Counters::default(),
                meter: Meter::new(scenario, measured_from),
                timeline: Timeline::new(options.timeline_bin, workload.duration()),
            },
            orders: Orders::default(),
            next_plan: Time::ZERO,
            plan_after_request: false,
            snapshot: None,
            next_snapshot: if cloud.metrics_period > Span::ZERO { Time::ZERO } else { Time::NEVER },
            measured_from,
            warm_up_bill: (measured_from == Time::ZERO).then(Bill::default),
            vm_cutoff: if options.vms_until_end { Time::ZERO + workload.duration() } else { Time::NEVER },
            vm_costs_at_cutoff: None,
            next_observation: Time::ZERO,
        }
    }

    /// Runs until a request is to be routed or the planner is due. At one instant, completions
    /// come first, then the ends of boots and idle limits, then the planner, then arrivals.
    #[inline]
    pub(crate) fn next_decision(&mut self) -> Decision {
        loop {
            let change = self.clusters.next_change();
            let limit = self.next_request.map_or_else(|| self.latest_end(), |request| request.arrival);
            let next = limit.min(change).min(self.next_plan);
            if let Some((at, completion)) = self.clusters.completions.pop_until(next) {
                self.advance_to(at);
                self.clusters.complete(completion);
                continue;
            }
            self.advance_to(next);
            if next == Time::NEVER {
                return Decision::Finished;
            } else if next == change {
                self.clusters.fleet.advance(next);
                self.clusters.serve_waiting();
            } else if next == self.next_plan && (next < limit || self.next_request.is_some()) {
                return Decision::Plan;
            } else {
                return if self.next_request.is_some() { Decision::Route } else { Decision::Finished };
            }
        }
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
        let Clusters { now, pool, fleet, counters, waiting, .. } = &self.clusters;
        let (pool, fleet) = self.snapshot.as_ref().map_or((pool, fleet), |(pool, fleet)| (pool, fleet));
        View { scenario: &self.scenario, now: *now, pool, fleet, counters, waiting: waiting.len() }
    }

    /// The fleet as it is, however stale the view.
    pub(crate) fn fleet(&self) -> &Fleet {
        &self.clusters.fleet
    }

    /// Answers [`Decision::Route`].
    #[inline]
    pub(crate) fn route(&mut self, route: Route) {
        if let Some(request) = self.next_request {
            self.clusters.admit(request, route);
            self.next_request = self.requests.next();
        }
        if self.plan_after_request {
            self.next_plan = self.clusters.now;
        }
    }

    /// Answers [`Decision::Plan`].
    #[inline]
    pub(crate) fn plan(&mut self, planner: &mut dyn FleetPlanner) {
        let mut orders = std::mem::take(&mut self.orders);
        let wake = planner.plan(&self.view(), &mut orders);
        let Clusters { now, fleet, .. } = &mut self.clusters;
        for order in orders.0.drain(..) {
            match order {
                Order::Start(vm) => fleet.start(vm, *now),
                Order::Retire(vm) => fleet.retire(vm, *now),
                Order::Resize { kind, count } => fleet.resize(kind, count, *now),
            }
        }
        self.orders = orders;
        self.plan_after_request = wake == Wake::AfterNextRequest;
        self.next_plan = match wake {
            Wake::After(sleep) => *now + sleep.max(SHORTEST_SLEEP),
            Wake::AfterNextRequest | Wake::Never => Time::NEVER,
        };
        if fleet.size() == fleet.booting() {
            self.clusters.serve_waiting();
        }
    }

    /// The objective's numerator so far, in warm function calls, with each VM's idle limit charged in advance.
    pub(crate) fn committed_calls(&self) -> f64 {
        self.calls_with(self.clusters.fleet.committed_cost(self.clusters.now))
    }

    /// The objective's numerator so far, in warm function calls.
    pub(crate) fn spent_calls(&self) -> f64 {
        self.calls_with(self.clusters.fleet.costs(self.clusters.now).into_iter().sum())
    }

    fn calls_with(&self, vm_cost: Usd) -> f64 {
        let (Clusters { pool, meter, .. }, call_price) = (&self.clusters, self.scenario.call_price());
        (pool.running_cost() + pool.request_cost() + vm_cost) / call_price + meter.penalty(call_price)
    }

    /// The outcome, after [`Decision::Finished`].
    pub(crate) fn finish(mut self, reach: Reach) -> Outcome {
        self.clusters.drop_expired(Time::NEVER);
        let end = self.clusters.now;
        let mut bill = self.running_bill(end);
        bill.vms = self.vm_costs_at_cutoff.unwrap_or(bill.vms);
        let earlier = self.warm_up_bill.unwrap_or_default();
        bill.function_time = bill.function_time - earlier.function_time;
        bill.function_requests = bill.function_requests - earlier.function_requests;
        bill.vms.iter_mut().zip(earlier.vms).for_each(|(cost, earlier)| *cost = *cost - earlier);

        let doors = &self.scenario.cloud().front_door;
        let FrontDoor { usd_per_hour, usd_per_request, .. } = match reach {
            Reach::Functions => doors.functions,
            Reach::Vms => doors.vms,
            Reach::Hybrid => doors.hybrid,
        };
        let Clusters { pool, meter, timeline, .. } = self.clusters;
        let measured = self.horizon - self.measured_from;
        bill.front_door = usd_per_hour * (measured.as_secs_f64() / 3600.0) + usd_per_request * meter.arrived() as f64;
        bill.provisioned = if reach == Reach::Vms { Usd(0.0) } else { pool.holding_cost(measured) };
        meter.into_outcome(bill, timeline.into_bins())
    }

    fn running_bill(&self, now: Time) -> Bill {
        let Clusters { pool, fleet, .. } = &self.clusters;
        Bill {
            function_time: pool.running_cost(),
            function_requests: pool.request_cost(),
            vms: fleet.costs(now),
            ..Bill::default()
        }
    }

    /// When the run ends unless a waiting request still finds room.
    fn latest_end(&self) -> Time {
        self.horizon.max(self.clusters.last_finish).max(self.clusters.waiting.last_deadline()).max(self.clusters.now)
    }

    #[inline]
    fn advance_to(&mut self, now: Time) {
        if now >= self.next_observation {
            self.observe_before(now);
        }
        self.clusters.now = now;
        self.clusters.pool.advance(now);
    }

    /// Takes the observations that fell due since the last event; the clusters have not changed since.
    #[cold]
    fn observe_before(&mut self, now: Time) {
        if now >= self.next_snapshot && now < Time::NEVER {
            let period = self.scenario.cloud().metrics_period;
            let taken = Time::from_nanos(now.as_nanos() - now.as_nanos() % period.as_nanos());
            self.clusters.pool.advance(taken);
            self.snapshot = Some((self.clusters.pool.clone(), self.clusters.fleet.clone()));
            self.next_snapshot = taken + period;
        }
        if now >= self.measured_from && self.warm_up_bill.is_none() {
            self.warm_up_bill = Some(self.running_bill(self.measured_from));
        }
        if now >= self.vm_cutoff {
            let cutoff = std::mem::replace(&mut self.vm_cutoff, Time::NEVER);
            self.vm_costs_at_cutoff = Some(self.clusters.fleet.costs(cutoff));
        }
        self.clusters.timeline.close_until(now.min(self.horizon), &self.clusters.fleet);
        let warm_up_end = if self.warm_up_bill.is_none() { self.measured_from } else { Time::NEVER };
        self.next_observation =
            self.next_snapshot.min(warm_up_end).min(self.vm_cutoff).min(self.clusters.timeline.next_edge());
    }
}
