//! The recent load, as planners that act once a period remember it.

use tidescale_kernel::{Span, Time};

use super::forecast::Forecast;
use super::overflow::{Overflow, WhenFull};
use crate::{Scenario, View, Wake};

/// Bounds the arrivals and the load of a period whose overflow is remembered, and so the memory.
const MOST_KNOWN: u64 = 1024;
/// Chance alone gives sparse traffic a weaker rhythm than this.
const WAKEFUL_SKILL: f64 = 0.25;

/// The overflow at the last period's rate, and its exponential averages over `N` windows.
#[derive(Clone, Debug)]
pub(crate) struct History<const N: usize> {
    period: Span,
    windows: [Span; N],
    when_full: WhenFull,
    measured_at: Time,
    arrived: u64,
    latest: Overflow,
    /// The overflow of whole periods by their arrivals, as far as it has been needed.
    known: Vec<Option<Overflow>>,
    averages: [Overflow; N],
    forecast: Option<Forecast>,
    asleep: bool,
    /// The last period had no request, and did not end a sleep.
    quiet: bool,
}

impl<const N: usize> History<N> {
    pub(crate) fn new(period: Span, windows: [Span; N], when_full: WhenFull) -> Self {
        let (latest, averages) = (Overflow::default(), std::array::from_fn(|_| Overflow::default()));
        Self {
            period,
            windows,
            when_full,
            measured_at: Time::ZERO,
            arrived: 0,
            latest,
            known: Vec::new(),
            averages,
            forecast: None,
            asleep: false,
            quiet: false,
        }
    }

    /// Also looks for a rhythm in the traffic.
    pub(crate) fn forecasting(self) -> Self {
        Self { forecast: Some(Forecast::new(self.when_full)), ..self }
    }

    /// Takes in the arrivals since the last call, and says whether any time has passed.
    pub(crate) fn measure(&mut self, view: &View<'_>) -> bool {
        let waking = std::mem::take(&mut self.asleep);
        let since = std::mem::replace(&mut self.measured_at, view.now());
        let elapsed = (view.now() - since).as_secs_f64();
        if elapsed == 0.0 {
            return false;
        }
        // The request that ends a sleep belongs to the coming period.
        let arrivals = if waking { 0 } else { view.arrived() - self.arrived };
        self.arrived += arrivals;
        self.quiet = arrivals == 0 && !waking;
        self.set_latest(view.scenario(), arrivals, elapsed);
        if let Some(forecast) = &mut self.forecast {
            forecast.add(view.scenario(), (since, view.now()), arrivals);
        }
        for (average, window) in self.averages.iter_mut().zip(self.windows) {
            // Early on, this is the mean of all the time so far.
            let weight = |seconds: f64| -(-seconds / window.as_secs_f64()).exp_m1();
            average.blend(&self.latest, weight(elapsed) / weight(view.now().as_secs_f64()));
        }
        true
    }

    fn set_latest(&mut self, scenario: &Scenario, arrivals: u64, elapsed: f64) {
        let rate = arrivals as f64 / elapsed;
        let small = arrivals < MOST_KNOWN && scenario.offered_load(rate) < MOST_KNOWN as f64;
        if !small || elapsed != self.period.as_secs_f64() {
            return self.latest.set_to_rate(scenario, rate, self.when_full);
        }
        self.known.resize(MOST_KNOWN as usize, None);
        let known = self.known[arrivals as usize].get_or_insert_with(|| {
            self.latest.set_to_rate(scenario, rate, self.when_full);
            self.latest.clone()
        });
        self.latest.copy_from(known);
    }

    pub(crate) fn latest(&self) -> &Overflow {
        &self.latest
    }

    pub(crate) fn averages(&self) -> &[Overflow; N] {
        &self.averages
    }

    /// The forecast, while the traffic has a rhythm.
    pub(crate) fn forecast(&self) -> Option<&Forecast> {
        self.forecast.as_ref().filter(|forecast| forecast.skill() > 0.0)
    }

    /// The next period's end, or the next request if there is neither traffic nor a fleet nor a rhythm: sparse
    /// traces have far more periods than requests.
    pub(crate) fn next_wake(&mut self, view: &View<'_>, wanted: &[u32]) -> Wake {
        let no_fleet = view.fleet().size() == 0 && wanted.iter().all(|&count| count == 0);
        self.asleep = self.quiet && no_fleet && self.forecast().is_none_or(|forecast| forecast.skill() < WAKEFUL_SKILL);
        if self.asleep { Wake::AfterNextRequest } else { Wake::After(self.period) }
    }
}
