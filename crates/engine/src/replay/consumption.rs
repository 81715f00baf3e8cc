//! The usage of a whole plan, and its bill.

use tidescale_cloud::{Charges, MONTH, Prices, Usage};

use super::layout::{Layout, Supply};

#[doc(hidden)]
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Consumption {
    /// In the plan's order.
    pub pools: Vec<Usage>,
    /// It also says how long a time this is.
    pub door: Usage,
}

/// A plan's prices at its monthly volume.
#[doc(hidden)]
pub struct PriceList {
    pub pools: Vec<Prices>,
    pub door: Prices,
}

impl Consumption {
    #[must_use]
    pub fn times(&self, factor: f64) -> Self {
        Self { pools: self.pools.iter().map(|usage| usage.times(factor)).collect(), door: self.door.times(factor) }
    }

    pub fn add(&mut self, other: &Self) {
        self.pools.resize(other.pools.len(), Usage::default());
        for (own, other) in self.pools.iter_mut().zip(&other.pools) {
            *own += other;
        }
        self.door += &other.door;
    }

    /// The same use for 730 hours.
    #[must_use]
    pub fn per_month(&self) -> Self {
        self.times(MONTH.as_secs_f64() / self.door.front_door_seconds)
    }

    /// With `factor` times all that is billed by the request.
    #[must_use]
    pub fn with_requests_times(mut self, factor: f64, layout: &Layout) -> Self {
        self.door.front_door_requests *= factor;
        self.door.transitions *= factor;
        self.door.mb_between_zones *= factor;
        for (usage, (_, supply)) in self.pools.iter_mut().zip(&layout.pools) {
            supply.scale_by_requests(usage, factor);
        }
        self
    }
}

impl Supply {
    /// Multiplies the part of `usage` that requests cause.
    pub fn scale_by_requests(&self, usage: &mut Usage, factor: f64) {
        usage.function_calls *= factor;
        usage.function_mb_seconds *= factor;
        usage.provisioned_mb_seconds *= factor;
        usage.instance_requests *= factor;
        if matches!(self, Self::Instances(pool) if pool.rules.active_rounding.is_some()) {
            usage.instance_seconds *= factor;
        }
    }
}

impl Layout {
    /// Tiers go by the volume of all pools together.
    pub fn prices_at(&self, month: &Consumption) -> PriceList {
        let mut volume = month.door.clone();
        for usage in &month.pools {
            volume += usage;
        }
        let pools = self.pools.iter().map(|(_, supply)| supply.prices().at_volume(&volume));
        PriceList { pools: pools.collect(), door: self.door_prices.at_volume(&volume) }
    }

    /// What a month costs.
    pub fn monthly(&self, month: &Consumption) -> Charges {
        self.prices_at(month).charge(month)
    }
}

impl PriceList {
    pub fn charge(&self, used: &Consumption) -> Charges {
        let mut charges = self.door.charge(&used.door);
        for (prices, usage) in self.pools.iter().zip(&used.pools) {
            charges += &prices.charge(usage);
        }
        charges
    }
}
