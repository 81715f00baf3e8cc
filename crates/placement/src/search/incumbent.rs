//! The best placement so far. Every optimiser's finds pass through the evaluator here.

use super::Outcome;
use crate::evaluation::Shortfall;
use crate::{Evaluator, Placement, System, rules};

pub(super) struct Incumbent {
    evaluator: Evaluator,
    rate: f64,
    best: Placement,
    /// Infinite until a feasible placement is found.
    cost: f64,
    shortfall: Shortfall,
}

impl Incumbent {
    pub(super) fn new(system: &System, rate: f64, start: Option<&Placement>) -> Self {
        let mut best = start.cloned().unwrap_or_else(|| Placement::first(system));
        best.scale_to_max(system);
        let shortfall = (usize::MAX, 0.0, 0.0);
        let mut incumbent =
            Self { evaluator: Evaluator::new(system), rate, best: best.clone(), cost: f64::INFINITY, shortfall };
        incumbent.offer(&best);
        incumbent
    }

    /// Keeps `placement` if it is the best so far, and says whether it is feasible.
    pub(super) fn offer(&mut self, placement: &Placement) -> bool {
        let evaluation = self.evaluator.evaluate(placement, self.rate);
        let feasible = evaluation.is_feasible();
        if feasible && evaluation.cost() < self.cost {
            self.cost = evaluation.cost();
            self.best.clone_from(placement);
        } else if self.cost.is_infinite() && evaluation.shortfall() < self.shortfall {
            self.shortfall = evaluation.shortfall();
            self.best.clone_from(placement);
        }
        feasible
    }

    /// As [`Self::offer`], but quicker where most placements break a rule.
    pub(super) fn offer_draw(&mut self, placement: &Placement) -> bool {
        let bearable_faults = if self.cost.is_finite() { 0 } else { self.shortfall.0 };
        let is_hopeless = (bearable_faults == 0 && rules::returns_to_edge(self.evaluator.system(), placement))
            || self.evaluator.faults(placement).len() > bearable_faults;
        !is_hopeless && self.offer(placement)
    }

    /// Offers `placement`, and says how far from feasible it is.
    pub(super) fn shortfall_of(&mut self, placement: &Placement) -> Shortfall {
        self.offer(placement);
        self.evaluator.last().shortfall()
    }

    /// The cheapest feasible placement or, until there is one, the nearest to feasible.
    pub(super) fn best(&self) -> &Placement {
        &self.best
    }

    pub(super) fn cost(&self) -> f64 {
        self.cost
    }

    pub(super) fn into_outcome(mut self, lower_bound: f64, iterations: u64) -> Outcome {
        if self.cost.is_infinite() {
            let mut largest = self.best.clone();
            largest.scale_to_max(self.evaluator.system());
            self.offer(&largest);
            self.best = largest;
        }
        let found = self.cost.is_finite();
        Outcome {
            placement: found.then(|| self.best.clone()),
            nearest: self.best,
            cost: self.cost,
            lower_bound: lower_bound.min(self.cost),
            proven_optimal: found && lower_bound >= self.cost,
            iterations,
        }
    }
}
