//! The fleet that pays for itself, after LIBRA (Raza et al., arXiv 2104.05491).

use serde::{Deserialize, Serialize};
use tidescale_files::InputError;
use tidescale_kernel::Span;

use super::forecast::{Forecast, REACH};
use super::history::History;
use super::overflow::{Overflow, WhenFull};
use super::sizing::{cheapest_fleet, order_fleet};
use crate::{FleetPlanner, Orders, View, Wake};

/// The settings of [`BreakEven`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct BreakEvenSettings {
    /// How often it measures the rate and plans.
    pub period: Span,
    /// The time constant of the short average.
    pub short_window: Span,
    /// The time constant of the long average.
    pub long_window: Span,
    /// The short average's weight, from 0 to 1; the long one has the rest.
    pub short_weight: f64,
    /// A VM that is rented already counts at this share of its price.
    pub held_price_factor: f64,
    /// A VM that would have to boot counts at this multiple of its price.
    pub new_price_factor: f64,
    /// The greatest weight of a forecast from the traffic's rhythm, from 0 (no forecast) to 1.
    pub forecast_weight: f64,
    /// The forecast has that weight once it has removed this share of a plain guess's error, and
    /// none up to half of this share.
    pub forecast_skill: f64,
    /// A new VM is judged by the forecast for this long after its boot.
    pub forecast_window: Span,
}

/// What `tidescale tune hybrid` found in the paper's cloud, where a boot is free. Tune it again
/// for a cloud that bills the boot.
impl Default for BreakEvenSettings {
    fn default() -> Self {
        Self {
            period: Span::from_secs(2),
            short_window: Span::from_secs(4),
            long_window: Span::from_secs(394),
            short_weight: 0.77,
            held_price_factor: 0.77,
            new_price_factor: 0.87,
            forecast_weight: 0.0,
            forecast_skill: 0.5,
            forecast_window: Span::from_secs(10),
        }
    }
}

impl BreakEvenSettings {
    /// What `tidescale tune hybrid` found with a forecast, for [`BreakEven::for_short_waits`].
    pub fn forecasting() -> Self {
        Self {
            period: Span::from_secs(1),
            short_window: Span::from_secs(3),
            long_window: Span::from_secs(141),
            short_weight: 0.75,
            held_price_factor: 0.82,
            new_price_factor: 0.83,
            forecast_weight: 0.46,
            forecast_skill: 0.47,
            forecast_window: Span::from_secs(4),
        }
    }

    /// Checks every setting's range. An error names the key.
    pub fn validate(&self) -> Result<(), InputError> {
        let Self {
            period,
            short_window,
            long_window,
            short_weight,
            held_price_factor: held,
            new_price_factor: new,
            ..
        } = *self;
        for (key, time) in [("period", period), ("short_window", short_window), ("long_window", long_window)] {
            InputError::unless(
                (Span::from_secs(1)..=Span::from_secs(30 * 86_400)).contains(&time),
                key,
                time,
                "a time from 1s to 30d",
            )?;
        }
        for (key, share) in [
            ("short_weight", short_weight),
            ("forecast_weight", self.forecast_weight),
            ("forecast_skill", self.forecast_skill),
        ] {
            InputError::unless((0.0..=1.0).contains(&share), key, share, "a number from 0 to 1")?;
        }
        let window = self.forecast_window;
        InputError::unless(
            (Span::from_secs(1)..=REACH).contains(&window),
            "forecast_window",
            window,
            "a time from 1s to 2m",
        )?;
        InputError::unless((0.01..=100.0).contains(&held), "held_price_factor", held, "a number from 0.01 to 100")?;
        InputError::unless(
            (held..=100.0).contains(&new),
            "new_price_factor",
            new,
            "a number from `held_price_factor` to 100",
        )
    }

    /// The fleet to hold, given the blend of the short and the long average.
    pub(crate) fn fleet(&self, view: &View<'_>, expected: &Overflow, forecast: Option<&Forecast>) -> Vec<u32> {
        let factors = (self.held_price_factor, self.new_price_factor);
        match forecast.map(|forecast| (forecast, self.weight_of(forecast))).filter(|&(_, weight)| weight > 0.0) {
            Some((forecast, weight)) => forecast.fleet(view, expected, (weight, self.forecast_window), factors),
            None => cheapest_fleet(view.scenario(), expected, view.fleet().counts(), factors),
        }
    }

    fn weight_of(&self, forecast: &Forecast) -> f64 {
        self.forecast_weight * (2.0 * forecast.skill() / self.forecast_skill - 1.0).clamp(0.0, 1.0)
    }
}

/// Rents the fleet that minimises its own price plus the price of the requests that would overflow
/// it, by Erlang B, averaged over the rates of recent periods. With a `forecast_weight`, it also
/// starts VMs a boot ahead of traffic that repeats.
#[derive(Clone, Debug)]
pub struct BreakEven {
    settings: BreakEvenSettings,
    history: History<2>,
    expected: Overflow,
}

impl BreakEven {
    /// A planner for [`Scheduler::overflowing`](crate::Scheduler::overflowing).
    pub fn new(settings: BreakEvenSettings) -> Result<Self, InputError> {
        settings.validate().map(|()| Self::unchecked(settings, WhenFull::Overflow))
    }

    /// A planner for [`Scheduler::waiting_briefly`](crate::Scheduler::waiting_briefly), which needs fewer slots.
    pub fn for_short_waits(settings: BreakEvenSettings) -> Result<Self, InputError> {
        settings.validate().map(|()| Self::unchecked(settings, WhenFull::WaitBriefly))
    }

    pub(crate) fn unchecked(settings: BreakEvenSettings, when_full: WhenFull) -> Self {
        let history = History::new(settings.period, [settings.short_window, settings.long_window], when_full);
        let history = if settings.forecast_weight > 0.0 { history.forecasting() } else { history };
        Self { settings, history, expected: Overflow::default() }
    }
}

impl Default for BreakEven {
    fn default() -> Self {
        Self::unchecked(BreakEvenSettings::default(), WhenFull::Overflow)
    }
}

impl FleetPlanner for BreakEven {
    fn plan(&mut self, view: &View<'_>, orders: &mut Orders) -> Wake {
        if !self.history.measure(view) {
            return Wake::After(self.settings.period);
        }
        let [short, long] = self.history.averages();
        self.expected.copy_from(long);
        self.expected.blend(short, self.settings.short_weight);
        let wanted = self.settings.fleet(view, &self.expected, self.history.forecast());
        order_fleet(view, &wanted, orders);
        self.history.next_wake(view, &wanted)
    }
}
