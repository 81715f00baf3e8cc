//! Picks an offer for each group, so that the whole meets the goal for the least money.
//!
//! It starts from the cheapest picks, and buys safety where the model says that it is cheapest until the goal is
//! met. Then it measures what swapping single offers does, and tries the set of swaps that promises to save most.

use std::collections::HashMap;

use rayon::prelude::*;

use super::judge::{Effort, Judge, Verdict};
use super::menu::Offer;
use crate::ladder::SAME_BILL;
use crate::trial::Trial;

/// The calls that may be simulated to improve one arrangement, and those for all.
const CALLS_FOR_ONE: f64 = 25e6;
const CALLS_FOR_ALL: f64 = 100e6;
const FEWEST_PROBES: usize = 20;
const ROUNDS: usize = 4;
const VERIFICATIONS: usize = 6;
const CONFIRMATIONS: usize = 5;
const MOST_PROMISES: usize = 400;

/// For each group, the offers that it may take, by rising cost.
pub(super) type Arrangement<'a> = Vec<Vec<&'a Offer<'a>>>;
/// For each group, the place of its offer.
type Picks = Vec<usize>;

/// What a quick look showed.
#[derive(Clone, Copy)]
struct Look {
    monthly_usd: f64,
    /// A safe p99 in seconds; infinite with too many drops.
    time: f64,
}

pub(super) struct Search<'a> {
    judge: &'a Judge<'a>,
    calls_left: f64,
}

/// The search within one arrangement.
struct Climb<'a, 'b> {
    judge: &'a Judge<'a>,
    groups: &'b Arrangement<'a>,
    /// From the cheapest picks to the safest.
    path: Vec<Picks>,
    looks: HashMap<Picks, Look>,
    probes_left: usize,
}

/// Some swaps, and what they would add up to.
#[derive(Clone)]
struct Promise {
    picks: Picks,
    look: Look,
}

impl<'a> Search<'a> {
    pub fn new(judge: &'a Judge<'a>) -> Self {
        Self { judge, calls_left: CALLS_FOR_ALL }
    }

    /// The cheapest offers that meet the goal for less than `ceiling`. With no ceiling, else those that come closest.
    pub fn best_of(
        &mut self,
        arrangements: &[Arrangement<'a>],
        mut ceiling: f64,
    ) -> Option<(Vec<&'a Offer<'a>>, Verdict)> {
        let case = &self.judge.application.whole;
        let floor_of = |groups: &Arrangement| groups.iter().map(|offers| offers[0].cost).sum::<f64>();
        let mut climbs = Vec::new();
        for groups in arrangements.iter().filter(|groups| floor_of(groups) < ceiling) {
            let mut climb =
                Climb { judge: self.judge, groups, path: path_of(groups), looks: HashMap::new(), probes_left: 0 };
            // With the safest picks, callers wait least, so that look shows the floor.
            climb.look_at(&climb.path[climb.path.len() - 1].clone());
            let start = climb.start(case.aim.as_secs_f64()).map_or(f64::INFINITY, |(_, look)| look.monthly_usd);
            climbs.push((start, climb));
        }
        climbs.sort_by(|one, other| one.0.total_cmp(&other.0));

        let mut best = None;
        for (_, mut climb) in climbs {
            let is_spent = self.calls_left <= 0.0 && best.is_some();
            if is_spent || climb.floor() >= ceiling * (1.0 - SAME_BILL) {
                continue;
            }
            climb.probes_left = ((CALLS_FOR_ONE / self.judge.quick_calls()) as usize).max(FEWEST_PROBES);
            let found = climb.finish(ceiling);
            self.calls_left -= climb.looks.len() as f64 * self.judge.quick_calls();
            let Some((picks, verdict)) = found else { continue };
            let meets_goal = verdict.trial.meets(case.goal);
            if if meets_goal { verdict.trial.monthly_usd() < ceiling } else { best.is_none() && ceiling.is_infinite() }
            {
                ceiling = if meets_goal { verdict.trial.monthly_usd() } else { ceiling };
                best = Some((climb.offers(&picks), verdict));
            }
        }
        best
    }
}

impl<'a> Climb<'a, '_> {
    fn offers(&self, picks: &Picks) -> Vec<&'a Offer<'a>> {
        self.groups.iter().zip(picks).map(|(offers, &pick)| offers[pick]).collect()
    }

    fn judged(&self, picks: &Picks, effort: Effort) -> Option<Verdict> {
        let (application, offers) = (self.judge.application, self.offers(picks));
        let seed = application.whole.given.seed;
        let seed = if effort == Effort::Quick { seed.child("search", 0) } else { seed };
        self.judge.judge(&application.plan_with(&offers), &offers, effort, seed).ok()
    }

    fn look_of(&self, trial: &Trial) -> Look {
        let most_drops = self.judge.application.whole.goal.max_drops / 2.0;
        let times = trial.halves.iter().map(|half| match half.share(half.dropped) {
            share if share > most_drops => f64::INFINITY,
            _ => half.safe_p99_s,
        });
        Look { monthly_usd: trial.monthly_usd(), time: times.fold(0.0, f64::max) }
    }

    fn look_at_all(&mut self, all: &[Picks]) {
        let new: Vec<&Picks> = all.iter().filter(|picks| !self.looks.contains_key(*picks)).collect();
        let look = |picks: &Picks| match self.judged(picks, Effort::Quick) {
            Some(verdict) => self.look_of(&verdict.trial),
            None => Look { monthly_usd: f64::INFINITY, time: f64::INFINITY },
        };
        let looks: Vec<_> = new.into_par_iter().with_max_len(1).map(|picks| (picks.clone(), look(picks))).collect();
        self.looks.extend(looks);
    }

    fn look_at(&mut self, picks: &Picks) -> Look {
        self.look_at_all(std::slice::from_ref(picks));
        self.looks[picks]
    }

    /// The least that any picks can cost.
    fn floor(&self) -> f64 {
        let cost_of = |picks: &Picks| self.offers(picks).iter().map(|offer| offer.cost).sum::<f64>();
        let cheapest = cost_of(&self.path[0]);
        // What the model leaves out, such as the front door, is taken from the looks that dropped nothing.
        let served = self.looks.iter().filter(|(_, look)| look.time.is_finite());
        let rest = served.map(|(picks, look)| look.monthly_usd - cost_of(picks)).fold(f64::INFINITY, f64::min);
        cheapest + if rest.is_finite() { rest } else { 0.0 }
    }

    /// The cheapest of those that were looked at and are within `aim`.
    fn best(&self, aim: f64) -> Option<(Picks, Look)> {
        let within = self.looks.iter().filter(|(_, look)| look.time <= aim);
        let best =
            within.min_by(|one, other| one.1.monthly_usd.total_cmp(&other.1.monthly_usd).then(one.0.cmp(other.0)));
        best.map(|(picks, &look)| (picks.clone(), look))
    }

    /// Strides that double find a point of the path that is within `aim`, and halving finds the first.
    fn start(&mut self, aim: f64) -> Option<(Picks, Look)> {
        let last = self.path.len() - 1;
        let mut passes = |place: usize| self.look_at(&self.path[place].clone()).time <= aim;
        let (mut low, mut high) = (0, 0);
        while !passes(high) {
            if high == last {
                low = high;
                break;
            }
            low = high + 1;
            high = (3 * high + 2).min(last);
        }
        while low < high {
            let middle = low.midpoint(high);
            if passes(middle) { high = middle } else { low = middle + 1 }
        }
        self.best(aim)
    }

    /// Improves on quick looks, and confirms in full. Where the two differ, the next round's aim makes up for it.
    fn finish(&mut self, ceiling: f64) -> Option<(Picks, Verdict)> {
        let goal = self.judge.application.whole.aim.as_secs_f64();
        let mut aim = goal;
        let mut confirmed: Vec<(Picks, Verdict)> = Vec::new();
        for _ in 0..CONFIRMATIONS {
            self.start(aim);
            self.improve(aim);
            let Some((picks, quick)) = self.best(aim) else { break };
            if quick.monthly_usd > ceiling * 1.02 || confirmed.iter().any(|(known, _)| *known == picks) {
                break;
            }
            let verdict = self.judged(&picks, Effort::Full)?;
            let full = self.look_of(&verdict.trial).time;
            if full > goal {
                self.looks.insert(picks.clone(), Look { time: f64::INFINITY, ..quick });
            }
            aim = if full.is_finite() {
                (quick.time * goal / full).clamp(0.8 * aim, 1.1 * goal)
            } else {
                0.9 * quick.time
            };
            confirmed.push((picks, verdict));
        }
        let holds = |verdict: &Verdict| self.look_of(&verdict.trial).time <= goal;
        if ceiling.is_infinite() && !confirmed.iter().any(|(_, verdict)| holds(verdict)) {
            let quickest =
                self.looks.iter().min_by(|one, other| one.1.time.total_cmp(&other.1.time).then(one.0.cmp(other.0)));
            let last_resorts = quickest.map(|(picks, _)| picks).into_iter().chain(self.path.last());
            confirmed.extend(last_resorts.filter_map(|picks| Some((picks.clone(), self.judged(picks, Effort::Full)?))));
        }
        let goal = self.judge.application.whole.goal;
        let rank = |Verdict { trial, .. }: &Verdict| {
            (!trial.meets(goal), trial.shortfall(goal), (trial.monthly_usd() * 100.0) as u64)
        };
        confirmed.into_iter().min_by_key(|(_, verdict)| (!holds(verdict), rank(verdict)))
    }

    fn improve(&mut self, aim: f64) {
        for _ in 0..ROUNDS {
            let Some((base, look)) = self.best(aim) else { return };
            let mut probes = self.probes(&base);
            probes.retain(|picks| !self.looks.contains_key(picks));
            probes.truncate(self.probes_left.div_ceil(3));
            self.probes_left -= probes.len();
            self.look_at_all(&probes);
            self.try_promises(&base, look, aim);
            if self.best(aim).is_some_and(|(best, _)| best == base) {
                return;
            }
        }
    }

    /// Single swaps that could be part of something cheaper. Within each kind, the nearest in price come first.
    fn probes(&self, base: &Picks) -> Vec<Picks> {
        let cost_of = |group: usize, pick: usize| self.groups[group][pick].cost;
        // This includes what functions pay for waiting on slow services, which a dearer offer for those can save.
        let most_saved = self.looks[base].monthly_usd - self.floor();
        let mut ranked = Vec::new();
        for (group, offers) in self.groups.iter().enumerate() {
            let dearest = cost_of(group, base[group]).max(cost_of(group, 0) + most_saved);
            for (pick, offer) in
                offers.iter().enumerate().filter(|&(pick, it)| pick != base[group] && it.cost <= dearest)
            {
                let between = if pick < base[group] { pick..base[group] } else { base[group] + 1..pick + 1 };
                let distance = offers[between].iter().filter(|other| other.kind == offer.kind).count();
                let is_cheapest_of_kind = offers[..pick].iter().all(|other| other.kind != offer.kind);
                if distance.is_power_of_two() || distance == 3 || is_cheapest_of_kind {
                    let mut picks = base.clone();
                    picks[group] = pick;
                    // A dearer offer only helps by way of another's saving.
                    let rank = distance.ilog2() + if pick < base[group] { 0 } else { 2 };
                    ranked.push((rank, offer.cost - cost_of(group, base[group]), picks));
                }
            }
        }
        ranked.sort_by(|one, other| one.0.cmp(&other.0).then(one.1.total_cmp(&other.1)));
        ranked.into_iter().map(|(.., picks)| picks).collect()
    }

    /// Takes the effects of single swaps to add up, and checks the cheapest sum that stays within `aim`.
    fn try_promises(&mut self, base: &Picks, look: Look, aim: f64) {
        let mut promises = vec![Promise { picks: base.clone(), look }];
        for group in 0..base.len() {
            let mut all = promises.clone();
            for pick in (0..self.groups[group].len()).filter(|&pick| pick != base[group]) {
                let mut swapped = base.clone();
                swapped[group] = pick;
                let Some(effect) = self.looks.get(&swapped).filter(|effect| effect.time.is_finite()) else { continue };
                all.extend(promises.iter().cloned().map(|mut promise| {
                    promise.picks[group] = pick;
                    promise.look.monthly_usd += effect.monthly_usd - look.monthly_usd;
                    promise.look.time += effect.time - look.time;
                    promise
                }));
            }
            promises = frontier_of(all);
        }
        // The aim for the sums is halved between one that proved too loose and one that held.
        let (mut held, mut missed) = (None, None);
        let mut place = promises.partition_point(|promise| promise.look.time > aim).min(promises.len() - 1);
        for _ in 0..VERIFICATIONS {
            if self.look_at(&promises[place].picks).time <= aim {
                held = Some(place)
            } else {
                missed = Some(place)
            }
            let dearest = promises.partition_point(|promise| promise.look.monthly_usd < look.monthly_usd);
            let (low, high) = (missed.map_or(0, |missed| missed + 1), held.unwrap_or(dearest));
            if low >= high {
                return;
            }
            place = low.midpoint(high);
        }
    }
}

/// By rising cost, each faster than the one before.
fn frontier_of(mut promises: Vec<Promise>) -> Vec<Promise> {
    promises.sort_by(|one, other| one.look.monthly_usd.total_cmp(&other.look.monthly_usd));
    let mut fastest = f64::INFINITY;
    promises.retain(|promise| {
        let is_faster = promise.look.time < fastest;
        fastest = fastest.min(promise.look.time);
        is_faster
    });
    let stride = promises.len().div_ceil(MOST_PROMISES);
    promises.into_iter().step_by(stride).collect()
}

/// Each step buys the most safety for its money.
fn path_of(groups: &Arrangement) -> Vec<Picks> {
    let mut path = vec![vec![0; groups.len()]];
    loop {
        let picks = &path[path.len() - 1];
        let upgrades = groups.iter().zip(picks).enumerate().flat_map(|(group, (offers, &pick))| {
            let now = offers[pick];
            let worth =
                move |other: &Offer| (now.delay_seconds() - other.delay_seconds()) / (other.cost - now.cost).max(1e-9);
            (pick + 1..offers.len()).map(move |other| (worth(offers[other]), group, other))
        });
        let best = upgrades.filter(|&(worth, ..)| worth > 0.0).max_by(|one, other| one.0.total_cmp(&other.0));
        let Some((_, group, pick)) = best else { return path };
        let mut next = picks.clone();
        next[group] = pick;
        path.push(next);
    }
}
