//! What a run consumed, before any price.

use std::ops::{AddAssign, Sub};

use serde::Serialize;

/// The billable quantities of one pool or front door over some time. [`Prices::charge`](crate::Prices::charge)
/// turns them into money. Times are as the cloud counts them: rounded, and with its minimums.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Usage {
    /// Calls of functions.
    pub function_calls: f64,
    /// Memory times running time, of calls outside provisioned containers.
    pub function_mb_seconds: f64,
    /// The same, of calls in provisioned containers.
    pub provisioned_mb_seconds: f64,
    /// Memory times the time for which provisioned containers were held.
    pub held_mb_seconds: f64,
    /// The rented time of instances; where they are billed by request, the time in which they had any.
    pub instance_seconds: f64,
    /// The time of instances that was paid for in advance, whether they ran or not.
    pub committed_seconds: f64,
    /// The time in which minimum instances that are billed by request had none.
    pub idle_instance_seconds: f64,
    /// The requests that instances answered.
    pub instance_requests: f64,
    /// The CPU time of burstable VMs above their baseline.
    pub surplus_cpu_seconds: f64,
    /// The time for which the front door stood.
    pub front_door_seconds: f64,
    /// The requests that reached it.
    pub front_door_requests: f64,
    /// The state transitions of orchestrated flows.
    pub transitions: f64,
    /// The data that went from one zone to another.
    pub mb_between_zones: f64,
}

impl Usage {
    #[inline]
    fn combined(&self, other: &Self, combine: impl Fn(f64, f64) -> f64) -> Self {
        Self {
            function_calls: combine(self.function_calls, other.function_calls),
            function_mb_seconds: combine(self.function_mb_seconds, other.function_mb_seconds),
            provisioned_mb_seconds: combine(self.provisioned_mb_seconds, other.provisioned_mb_seconds),
            held_mb_seconds: combine(self.held_mb_seconds, other.held_mb_seconds),
            instance_seconds: combine(self.instance_seconds, other.instance_seconds),
            committed_seconds: combine(self.committed_seconds, other.committed_seconds),
            idle_instance_seconds: combine(self.idle_instance_seconds, other.idle_instance_seconds),
            instance_requests: combine(self.instance_requests, other.instance_requests),
            surplus_cpu_seconds: combine(self.surplus_cpu_seconds, other.surplus_cpu_seconds),
            front_door_seconds: combine(self.front_door_seconds, other.front_door_seconds),
            front_door_requests: combine(self.front_door_requests, other.front_door_requests),
            transitions: combine(self.transitions, other.transitions),
            mb_between_zones: combine(self.mb_between_zones, other.mb_between_zones),
        }
    }

    /// `factor` times as much of everything.
    #[must_use]
    pub fn times(&self, factor: f64) -> Self {
        self.combined(self, |own, _| own * factor)
    }

    /// Instances for `seconds` in all.
    #[inline]
    pub fn of_instances(seconds: f64) -> Self {
        Self { instance_seconds: seconds, ..Self::default() }
    }

    /// `calls` on demand, which together run for `mb_seconds`.
    #[inline]
    pub fn of_calls(calls: f64, mb_seconds: f64) -> Self {
        Self { function_calls: calls, function_mb_seconds: mb_seconds, ..Self::default() }
    }

    /// A front door that stands for `seconds` and gets `requests`.
    #[inline]
    pub fn of_front_door(seconds: f64, requests: f64) -> Self {
        Self { front_door_seconds: seconds, front_door_requests: requests, ..Self::default() }
    }
}

impl AddAssign<&Usage> for Usage {
    #[inline]
    fn add_assign(&mut self, other: &Self) {
        *self = self.combined(other, |own, other| own + other);
    }
}

impl Sub for &Usage {
    type Output = Usage;

    #[inline]
    fn sub(self, earlier: Self) -> Usage {
        self.combined(earlier, |own, earlier| own - earlier)
    }
}
