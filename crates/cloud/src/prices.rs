//! The one place where usage becomes money.

use tidescale_kernel::Span;
use tidescale_models::{FunctionPrices, Usd};

use crate::platform::{RouterPrices, Tier};
use crate::{Arch, Charges, Cloud, Usage};

const HOUR_SECONDS: f64 = 3_600.0;
const MB_PER_GB: f64 = 1_024.0;
/// Clouds bill a month as 730 hours.
pub const MONTH: Span = Span::from_secs(730 * 3_600);

/// The page of the price book for one pool or front door, after discounts.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Prices {
    functions: FunctionPrices,
    provisioned_mb_second: Usd,
    held_mb_second: Usd,
    /// In gigabyte-seconds, and in calls.
    time_tiers: Vec<Tier>,
    call_tiers: Vec<Tier>,
    instances: InstancePrices,
    door: DoorPrices,
}

/// For an hour of one instance, but for `request`.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct InstancePrices {
    pub rent: Usd,
    pub commitment_discount: f64,
    /// Instead of the rent, while a minimum instance that is billed by request has none.
    pub idle: Usd,
    pub request: Usd,
    pub surplus_vcpu: Usd,
    pub is_container: bool,
    pub disk: Usd,
    pub addresses: Usd,
    pub cluster: Usd,
    pub monitoring: Usd,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct DoorPrices {
    pub hour: Usd,
    pub request: Usd,
    pub tiers: Vec<Tier>,
    pub addresses: Usd,
    pub router: RouterPrices,
    pub transition: Usd,
    pub gb_between_zones: Usd,
}

impl Cloud {
    /// The prices of functions on x86.
    pub fn prices(&self) -> Prices {
        self.prices_on(Arch::X86)
    }

    /// The prices of functions on `arch`; those of x86 where the cloud has no other.
    pub fn prices_on(&self, arch: Arch) -> Prices {
        let rules = &self.platform.functions;
        let (arch_share, tiers) = match rules.arm_price_share.filter(|_| arch == Arch::Arm) {
            Some(share) => (share, &rules.arm_tiers),
            None => (1.0, &rules.tiers),
        };
        let share = (1.0 - self.discounts.functions) * arch_share;
        let provisioned = self.functions.provisioned;
        let mut functions = self.functions.prices;
        functions.usd_per_mb_second = functions.usd_per_mb_second * share;
        let free_up_to = |volume: f64| {
            let tiers = [Tier { from: 0.0, share: 0.0 }, Tier { from: volume, share: 1.0 }];
            tiers.into_iter().filter(|_| self.platform.free_tier)
        };
        Prices {
            functions,
            provisioned_mb_second: provisioned.map_or(Usd(0.0), |held| held.running_usd_per_mb_second * share),
            held_mb_second: provisioned.map_or(Usd(0.0), |held| held.held_usd_per_mb_second * share),
            time_tiers: free_up_to(rules.free_gb_seconds).chain(tiers.iter().cloned()).collect(),
            call_tiers: free_up_to(rules.free_requests).collect(),
            ..Prices::default()
        }
    }

    /// A VM's list price after the discount.
    pub fn discounted_vm_price(&self, usd_per_hour: Usd) -> Usd {
        usd_per_hour * (1.0 - self.discounts.vms)
    }
}

impl Prices {
    pub(crate) fn of_instances(instances: InstancePrices) -> Self {
        Self { instances, ..Self::default() }
    }

    pub(crate) fn of_door(door: DoorPrices) -> Self {
        Self { door, ..Self::default() }
    }

    /// With instances at this rent.
    #[must_use]
    pub fn with_instance(mut self, usd_per_hour: Usd) -> Self {
        self.instances.rent = usd_per_hour;
        self
    }

    /// The mean prices for an account that uses `month` in a month: after volume tiers and any free tier.
    #[must_use]
    pub fn at_volume(&self, month: &Usage) -> Self {
        let mut mean = self.clone();
        let functions = &mut mean.functions;
        let time_share = mean_share(&self.time_tiers, month.function_mb_seconds / MB_PER_GB);
        functions.usd_per_mb_second = functions.usd_per_mb_second * time_share;
        functions.usd_per_request = functions.usd_per_request * mean_share(&self.call_tiers, month.function_calls);
        mean.door.request = mean.door.request * mean_share(&self.door.tiers, month.front_door_requests);
        mean
    }

    /// What `usage` costs.
    #[inline]
    pub fn charge(&self, usage: &Usage) -> Charges {
        let Self { functions, instances, door, .. } = self;
        let instance_hours = usage.instance_seconds / HOUR_SECONDS;
        let door_hours = usage.front_door_seconds / HOUR_SECONDS;
        let committed_hours = usage.committed_seconds / HOUR_SECONDS;
        let rent = instances.rent
            * (instance_hours.max(committed_hours) - instances.commitment_discount * committed_hours)
            + instances.idle * (usage.idle_instance_seconds / HOUR_SECONDS)
            + instances.surplus_vcpu * (usage.surplus_cpu_seconds / HOUR_SECONDS)
            + instances.request * usage.instance_requests;
        Charges {
            function_time: functions.usd_per_mb_second * usage.function_mb_seconds
                + self.provisioned_mb_second * usage.provisioned_mb_seconds,
            function_requests: functions.usd_per_request * usage.function_calls,
            provisioned: self.held_mb_second * usage.held_mb_seconds,
            vms: if instances.is_container { Usd(0.0) } else { rent },
            containers: if instances.is_container { rent } else { Usd(0.0) },
            cluster: instances.cluster * instance_hours,
            disks: instances.disk * instance_hours,
            addresses: instances.addresses * instance_hours + door.addresses * door_hours,
            monitoring: instances.monitoring * instance_hours,
            router: door.router.usd_per_hour * door_hours + door.router.usd_per_request * usage.front_door_requests,
            front_door: door.hour * door_hours + door.request * usage.front_door_requests,
            orchestration: door.transition * usage.transitions,
            data_transfer: door.gb_between_zones * (usage.mb_between_zones / MB_PER_GB),
        }
    }

    /// The time that is billed for a call, given its cold start (zero for a warm call).
    #[inline]
    pub fn billed_time(&self, run_time: Span, cold_start: Span) -> Span {
        self.functions.billed_time(run_time, cold_start)
    }

    /// What one warm call costs.
    #[inline]
    pub fn warm_call(&self, memory_mb: f64, run_time: Span) -> Usd {
        let mb_seconds = memory_mb * self.billed_time(run_time, Span::ZERO).as_secs_f64();
        let charges = self.charge(&Usage::of_calls(1.0, mb_seconds));
        charges.function_time + charges.function_requests
    }

    /// The least that one call can cost, if need be in a provisioned container whose holding is left out.
    #[doc(hidden)]
    #[inline]
    pub fn cheapest_call(&self, memory_mb: f64, run_time: Span, holds_containers: bool) -> Usd {
        if !holds_containers || self.provisioned_mb_second >= self.functions.usd_per_mb_second {
            return self.warm_call(memory_mb, run_time);
        }
        let provisioned_mb_seconds = memory_mb * self.billed_time(run_time, Span::ZERO).as_secs_f64();
        self.charge(&Usage { provisioned_mb_seconds, ..Usage::of_calls(1.0, 0.0) }).total()
    }
}

/// The share of the list price that `volume` units cost on average. Tiers come by rising volume.
fn mean_share(tiers: &[Tier], volume: f64) -> f64 {
    let mut share_before = 1.0;
    let mut mean = 1.0;
    for tier in tiers.iter().filter(|tier| tier.from < volume) {
        mean += (tier.share - share_before) * (1.0 - tier.from / volume);
        share_before = tier.share;
    }
    mean
}
