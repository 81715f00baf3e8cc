//! Simulates the whole application under one plan: on all of the traffic, or on windows of it.

use std::ops::Range;

use rand::RngExt;
use rayon::prelude::*;
use tidescale_cloud::MONTH;
use tidescale_engine::{Consumption, FlowOutcome, Layout, Outcome, Plan, Replay, Supply};
use tidescale_files::InputError;
use tidescale_kernel::{Seed, Span, Time};

use super::application::Application;
use super::menu::Offer;
use super::windows::Blocks;
use crate::trial::{AIMED_AT_IN_WHOLE, AIMED_AT_IN_WINDOWS, Interest, Simulated, Tally, Trial, pick};

/// The calls and the requests that are simulated for a quick look; the lower count holds.
const QUICK_CALLS: f64 = 200_000.0;
const QUICK_REQUESTS: f64 = 30_000.0;
const FEWEST_REQUESTS: f64 = 2_000.0;
const FULL_OVER_QUICK: f64 = 10.0;
const QUICK_WINDOWS_A_HALF: f64 = 8.0;
const MOST_DRAWS: f64 = 50.0;
/// What a scaler's decisions for a minute cost, in calls.
const CALLS_A_SCALED_MINUTE: f64 = 10.0;
/// Windows and warm-ups last at least this many times the p99 of whole requests.
const TIMES_TO_SETTLE: u64 = 3;
const SHORTEST_WINDOW: Span = Span::from_secs(2);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effort {
    Quick,
    Full,
}

pub(super) struct Judge<'a> {
    pub application: &'a Application,
    quick_requests: f64,
    window: Span,
    settling: Span,
    blocks: Blocks,
    interests: Vec<Interest>,
}

#[derive(Clone)]
pub(crate) struct Verdict {
    pub trial: Trial,
    /// By pool of the plan, for a month.
    pub pools_usd: Vec<f64>,
    pub pools_cpu: Vec<Option<f64>>,
    /// By service, what it adds to the mean response time.
    pub critical_seconds: Vec<f64>,
    pub mean_seconds: f64,
    /// Of the run that stands for the most requests.
    pub flows: Vec<FlowOutcome>,
    pub layout: Layout,
}

/// Weighted sums over runs.
#[derive(Default)]
struct Sums {
    halves: [Tally; 2],
    used: Consumption,
    /// By pool: the time that its instances were there, and that times their CPU use.
    cpu: Vec<[f64; 2]>,
    critical_seconds: Vec<f64>,
    seconds: f64,
    completed: f64,
    heaviest: (f64, Vec<FlowOutcome>),
    simulated: Simulated,
}

impl<'a> Judge<'a> {
    pub fn new(application: &'a Application) -> Self {
        let case = &application.whole;
        let quick_requests = (QUICK_CALLS / application.calls_each).clamp(FEWEST_REQUESTS, QUICK_REQUESTS);
        let settling = (case.run_times.quantile(0.99) * TIMES_TO_SETTLE).max(SHORTEST_WINDOW);
        let window = quick_requests / (2.0 * QUICK_WINDOWS_A_HALF) / case.workload().mean_rate();
        let window = Span::from_secs_f64(window).max(settling);
        let blocks = Blocks::of(case, window);
        Self { application, quick_requests, window, settling, blocks, interests: blocks.interests(case) }
    }

    /// About how many calls a quick look simulates.
    pub fn quick_calls(&self) -> f64 {
        let rate = self.application.whole.workload().mean_rate();
        let in_windows = 2.0 * QUICK_WINDOWS_A_HALF * (self.window + self.warm_up()).as_secs_f64() * rate;
        if self.runs_whole(Effort::Quick) {
            self.whole_calls() * self.draws(Effort::Quick)
        } else {
            in_windows * self.application.calls_each
        }
    }

    /// `offers` are those of the pools that were chosen.
    pub fn judge(&self, plan: &Plan, offers: &[&Offer], effort: Effort, seed: Seed) -> Result<Verdict, InputError> {
        let Application { whole: case, traffic, .. } = self.application;
        let replay = Replay::with_traffic(plan, case.cloud(), traffic)?;
        let layout = replay.layout().clone();
        let is_whole = self.runs_whole(effort);
        let chosen: Vec<(usize, &Offer)> =
            offers.iter().filter_map(|&offer| Some((plan.pools.get_index_of(&offer.group.name)?, offer))).collect();
        let sums = if is_whole {
            self.run_whole(replay, effort, seed)
        } else {
            self.run_windows(&layout, &chosen, effort, seed)?
        };

        // The traffic says how many requests there are, so the luck of the draw is taken out of the bill.
        let month = sums.used.per_month();
        let luck = case.billed_rate() * MONTH.as_secs_f64() / month.door.front_door_requests.max(f64::MIN_POSITIVE);
        let mut month = month.with_requests_times(luck, &layout);
        for &(place, offer) in chosen.iter().filter(|_| !is_whole) {
            if let Some(modelled) = offer.outlook(self.blocks).and_then(|outlook| outlook.month.clone()) {
                month.pools[place] = modelled;
            }
        }
        let prices = layout.prices_at(&month);
        let aimed_at = if is_whole { AIMED_AT_IN_WHOLE } else { AIMED_AT_IN_WINDOWS };
        let (whole, halves) = Tally::figures_at(case, aimed_at, sums.halves);
        let on_instances: f64 = month.pools.iter().map(|usage| usage.instance_requests).sum();
        let on_functions: f64 = month.pools.iter().map(|usage| usage.function_calls).sum();
        let trial = Trial {
            whole,
            halves,
            charges: prices.charge(&month.times(case.workload().duration().as_secs_f64() / MONTH.as_secs_f64())),
            monthly: prices.charge(&month),
            cpu_mean: None,
            instance_share: on_instances / (on_instances + on_functions).max(f64::MIN_POSITIVE),
            simulated: sums.simulated,
        };
        let cpu_of = |(&[there, busy], (_, supply)): (&[f64; 2], &(String, Supply))| {
            (matches!(supply, Supply::Instances(_)) && there > 0.0).then(|| busy / there)
        };
        let completed = sums.completed.max(f64::MIN_POSITIVE);
        Ok(Verdict {
            trial,
            pools_usd: prices
                .pools
                .iter()
                .zip(&month.pools)
                .map(|(prices, used)| prices.charge(used).total().0)
                .collect(),
            pools_cpu: sums.cpu.iter().zip(&layout.pools).map(cpu_of).collect(),
            critical_seconds: sums.critical_seconds.iter().map(|seconds| seconds / completed).collect(),
            mean_seconds: sums.seconds / completed,
            flows: sums.heaviest.1,
            layout,
        })
    }

    fn budget(&self, effort: Effort) -> f64 {
        self.quick_requests * self.application.calls_each * if effort == Effort::Full { FULL_OVER_QUICK } else { 1.0 }
    }

    /// What one run of all the traffic costs.
    fn whole_calls(&self) -> f64 {
        let workload = self.application.whole.workload();
        let scaled_minutes = workload.duration().as_secs_f64() / 60.0 * self.application.open.len() as f64;
        workload.expected_requests() * self.application.calls_each + CALLS_A_SCALED_MINUTE * scaled_minutes
    }

    fn runs_whole(&self, effort: Effort) -> bool {
        let is_exact = effort == Effort::Full && self.application.whole.given.budget.is_infinite();
        let has_few_blocks =
            self.blocks.count() as f64 <= 2.0 * QUICK_WINDOWS_A_HALF && self.window * 2 >= self.blocks.length;
        is_exact || has_few_blocks || self.whole_calls() <= 3.0 * self.budget(effort)
    }

    fn draws(&self, effort: Effort) -> f64 {
        (self.budget(effort) / self.whole_calls()).round().clamp(1.0, MOST_DRAWS)
    }

    /// Functions need longer than queues to find their number.
    fn warm_up(&self) -> Span {
        self.settling.max(Span::from_nanos(self.window.as_nanos() / 4))
    }

    fn run_whole(&self, replay: Replay, effort: Effort, seed: Seed) -> Sums {
        let case = &self.application.whole;
        let replay = replay.for_advice(case.split, case.given.run_time_floor);
        let draws = self.draws(effort) as u64;
        let outcomes: Vec<Outcome> =
            (0..draws).into_par_iter().map(|draw| replay.run(seed.child("draw", draw))).collect();
        let mut sums = Sums { simulated: Simulated { draws, ..Simulated::default() }, ..Sums::default() };
        for outcome in outcomes {
            let weight = 1.0 / draws as f64;
            sums.halves.iter_mut().zip(&outcome.halves).for_each(|(half, tally)| half.add(tally, weight));
            sums.used.add(&outcome.month);
            sums.add(outcome, weight);
        }
        sums
    }

    fn run_windows(
        &self,
        layout: &Layout,
        chosen: &[(usize, &Offer)],
        effort: Effort,
        seed: Seed,
    ) -> Result<Sums, InputError> {
        let mut interests = self.interests.clone();
        // Quick looks all take the same windows, so that they differ by their plans alone.
        if effort == Effort::Full && !chosen.is_empty() {
            let outlooks: Vec<_> = chosen.iter().filter_map(|(_, offer)| offer.outlook(self.blocks)).collect();
            for (block, interest) in interests.iter_mut().enumerate() {
                interest.strain = outlooks.iter().map(|outlook| outlook.strain(block)).sum();
            }
        }
        let wanted = QUICK_WINDOWS_A_HALF * if effort == Effort::Full { FULL_OVER_QUICK } else { 1.0 };
        let split = self.blocks.at(self.application.whole.split);
        let mut sums =
            Sums { simulated: Simulated { window: self.window, draws: 1, ..Simulated::default() }, ..Sums::default() };
        for (half, blocks) in [0..split, split..interests.len()].into_iter().enumerate() {
            let wanted = if split == interests.len() { 2.0 * wanted } else { wanted };
            for picked in pick(&interests, blocks.clone(), wanted as usize, seed).chunks(8) {
                let run = |&(block, _): &(usize, f64)| self.run_window(layout, chosen, block, seed);
                let outcomes: Vec<Outcome> = picked.par_iter().map(run).collect::<Result<_, _>>()?;
                for (&(block, weight), outcome) in picked.iter().zip(outcomes) {
                    let Range { start, end } = self.blocks.time_of(block);
                    let weight = weight * (end - start).as_secs_f64() / outcome.duration.as_secs_f64();
                    sums.halves[half].add(&outcome.requests, weight);
                    sums.used.add(&outcome.used.times(weight));
                    sums.simulated.windows += 1;
                    sums.add(outcome, weight);
                }
            }
            sums.halves[half].rescale_to(interests[blocks].iter().map(|block| f64::from(block.requests)).sum());
        }
        Ok(sums)
    }

    fn run_window(
        &self,
        layout: &Layout,
        chosen: &[(usize, &Offer)],
        block: usize,
        seed: Seed,
    ) -> Result<Outcome, InputError> {
        let seed = seed.child("window", block as u64);
        let Range { start, end } = self.blocks.time_of(block);
        let length = self.window.min(end - start);
        let offset = (end - start - length).as_secs_f64() * seed.stream("offset").random::<f64>();
        let start = start + Span::from_secs(offset as u64);
        let warm_up = self.warm_up().min(start - Time::ZERO);
        let from = start - Time::ZERO - warm_up;
        let mut layout = layout.clone();
        for &(place, offer) in chosen {
            if let Some(outlook) = offer.outlook(self.blocks) {
                outlook.prepare(&mut layout.pools[place].1, block, Time::ZERO + from..start + length)?;
            }
        }
        let traffic = self.application.traffic.changed(|workload| workload.slice(from, warm_up + length))?;
        Ok(Replay::of_traffic(layout, &traffic)?.with_warm_up(warm_up)?.run(seed))
    }
}

impl Sums {
    fn add(&mut self, outcome: Outcome, weight: f64) {
        self.cpu.resize(outcome.pools.len(), [0.0; 2]);
        for ([there, busy], pool) in self.cpu.iter_mut().zip(&outcome.pools) {
            let instance_seconds = weight * pool.instances_mean * outcome.duration.as_secs_f64();
            *there += instance_seconds;
            *busy += instance_seconds * pool.cpu_mean;
        }
        self.critical_seconds.resize(outcome.services.len(), 0.0);
        for flow in &outcome.flows {
            let completed = weight * flow.requests.completed as f64;
            self.completed += completed;
            for step in &flow.critical_path {
                self.seconds += completed * step.time().as_secs_f64();
                if let Some(service) = step.service {
                    self.critical_seconds[service] += completed * (step.call + step.transfer).as_secs_f64();
                }
            }
        }
        self.simulated.requests += outcome.requests.arrived;
        let requests = weight * outcome.requests.arrived as f64;
        if requests >= self.heaviest.0 {
            self.heaviest = (requests, outcome.flows);
        }
    }
}
