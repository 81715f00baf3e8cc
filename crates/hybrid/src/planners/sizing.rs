//! The cheapest fleet for an expected overflow, and the orders that lead to it.
//!
//! Costs are in function calls a second, so a VM costs its break-even rate.

use super::overflow::Overflow;
use crate::{Orders, Scenario, View};

/// Each round of the search looks this many VMs of each kind to either side.
const RADIUS: u32 = 5;

/// What the VMs of one kind are taken to cost.
#[derive(Clone, Copy, Debug)]
struct Kind {
    index: usize,
    slots: u64,
    most: u32,
    held: u32,
    held_price: f64,
    new_price: f64,
}

impl Kind {
    fn price(&self, count: u32) -> f64 {
        f64::from(count.min(self.held)) * self.held_price + f64::from(count.saturating_sub(self.held)) * self.new_price
    }

    /// The lowest price of a slot.
    fn slot_price(&self) -> f64 {
        (if self.held > 0 { self.held_price.min(self.new_price) } else { self.new_price }) / self.slots as f64
    }
}

/// The counts by kind that minimise the fleet's price plus its overflow. VMs in `held` are priced
/// at `held_factor` times their price and others at `new_factor` times, which must be no less.
/// The fleet is empty or has at least the cloud's `min_running` VMs.
pub(crate) fn cheapest_fleet(
    scenario: &Scenario,
    overflow: &Overflow,
    held: &[u32],
    (held_factor, new_factor): (f64, f64),
) -> Vec<u32> {
    let kinds = scenario.offers().iter().zip(held).enumerate().filter(|(_, (offer, _))| offer.count > 0);
    let mut kinds: Vec<Kind> = kinds
        .map(|(index, (offer, &held))| {
            let price = scenario.break_even_rate(offer);
            Kind {
                index,
                slots: offer.slots.into(),
                most: offer.count,
                held,
                held_price: price * held_factor,
                new_price: price * new_factor,
            }
        })
        .collect();
    kinds.sort_by(|a, b| a.slot_price().total_cmp(&b.slot_price()));
    let none = vec![0; held.len()];
    let mut search = Search {
        least_totals: kinds.iter().map(|kind| overflow.least_total(kind.slot_price())).collect(),
        kinds: &kinds,
        overflow,
        fewest: scenario.cloud().vms.min_running,
        centre: held.to_vec(),
        counts: none.clone(),
        best_cost: overflow.with_slots(0),
        best: none,
    };
    loop {
        search.extend(0, 0, 0.0, 0);
        if search.best == search.centre || kinds.iter().all(|kind| kind.most <= RADIUS) {
            return search.best;
        }
        search.centre.clone_from(&search.best);
    }
}

struct Search<'a> {
    /// By rising price of a slot.
    kinds: &'a [Kind],
    least_totals: Vec<f64>,
    overflow: &'a Overflow,
    fewest: u32,
    centre: Vec<u32>,
    counts: Vec<u32>,
    best_cost: f64,
    best: Vec<u32>,
}

impl Search<'_> {
    /// Tries the counts of the kinds from `depth` on, given the fleet of the earlier ones.
    fn extend(&mut self, depth: usize, slots: u64, price: f64, vms: u32) {
        let Some(kind) = self.kinds.get(depth) else {
            let cost = price + self.overflow.with_slots(slots);
            if vms >= self.fewest && cost < self.best_cost {
                self.best_cost = cost;
                self.best.clone_from(&self.counts);
            }
            return;
        };
        let cheapest_completion = self.least_totals[depth] - kind.slot_price() * slots as f64;
        if price + cheapest_completion.max(0.0) >= self.best_cost {
            return;
        }
        let centre = self.centre[kind.index];
        let mut previous = f64::INFINITY;
        for count in centre.saturating_sub(RADIUS)..=kind.most.min(centre + RADIUS.max(self.fewest)) {
            let (slots, price) = (slots + u64::from(count) * kind.slots, price + kind.price(count));
            let cost = price + self.overflow.with_slots(slots);
            // Overflow is convex, so a VM that does not pay now will not pay beside more VMs either.
            if cost >= previous && vms + count > self.fewest {
                break;
            }
            previous = cost;
            self.counts[kind.index] = count;
            self.extend(depth + 1, slots, price, vms + count);
        }
    }
}

/// The price of a fleet with these counts by kind.
pub(crate) fn price_of(scenario: &Scenario, counts: &[u32]) -> f64 {
    scenario.offers().iter().zip(counts).map(|(offer, &count)| scenario.break_even_rate(offer) * f64::from(count)).sum()
}

/// The price of the VMs that `fleet` has and `other` lacks.
pub(crate) fn price_beyond(scenario: &Scenario, fleet: &[u32], other: &[u32]) -> f64 {
    let extra = fleet.iter().zip(other).map(|(count, other)| f64::from(count.saturating_sub(*other)));
    scenario.offers().iter().zip(extra).map(|(offer, count)| scenario.break_even_rate(offer) * count).sum()
}

/// The slots of a fleet with these counts by kind.
pub(crate) fn slots_of(scenario: &Scenario, counts: &[u32]) -> u64 {
    scenario.offers().iter().zip(counts).map(|(offer, &count)| u64::from(offer.slots) * u64::from(count)).sum()
}

/// Orders the fleet `wanted`, but keeps the VMs that it replaces until the new ones have booted.
pub(crate) fn order_fleet(view: &View<'_>, wanted: &[u32], orders: &mut Orders) {
    let (fleet, held) = (view.fleet(), view.fleet().counts());
    let booting_and_wanted =
        |kind: usize| fleet.rented().any(|(_, vm)| vm.kind() == kind && vm.ready_at() > view.now());
    let replacing = (0..held.len()).any(|kind| {
        wanted[kind] > held[kind] || (fleet.booting() > 0 && wanted[kind] == held[kind] && booting_and_wanted(kind))
    });
    for (kind, (&wanted, &held)) in wanted.iter().zip(held).enumerate() {
        if wanted > held || (wanted < held && !replacing) {
            orders.resize(kind, wanted);
        }
    }
}
