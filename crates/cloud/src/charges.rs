//! A bill by item.

use std::ops::AddAssign;

use serde::Serialize;
use tidescale_models::Usd;

/// A bill by item. Every command shows these items.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Charges {
    /// The running time of functions, cold starts included where they are billed.
    pub function_time: Usd,
    /// The price a function call.
    pub function_requests: Usd,
    /// Holding provisioned containers.
    pub provisioned: Usd,
    /// VMs, with any surcharge for bursting.
    pub vms: Usd,
    /// The gateway or load balancer.
    pub front_door: Usd,
    /// Tasks, pods' shares of their nodes, and Cloud Run.
    pub containers: Usd,
    /// Pods' share of the cluster's fee.
    pub cluster: Usd,
    /// Disks.
    pub disks: Usd,
    /// Public addresses.
    pub addresses: Usd,
    /// Having the CPU of VMs reported every minute.
    pub monitoring: Usd,
    /// What overflows from one pool to the next.
    pub router: Usd,
    /// The workflow service that runs orchestrated flows.
    pub orchestration: Usd,
    /// Data from one zone to another.
    pub data_transfer: Usd,
}

impl Charges {
    /// Each item's name for people, and its amount.
    #[inline]
    pub fn items(&self) -> impl Iterator<Item = (&'static str, Usd)> + use<> {
        [
            ("function time", self.function_time),
            ("function requests", self.function_requests),
            ("provisioned", self.provisioned),
            ("VMs", self.vms),
            ("containers", self.containers),
            ("cluster fee", self.cluster),
            ("disks", self.disks),
            ("addresses", self.addresses),
            ("monitoring", self.monitoring),
            ("router", self.router),
            ("orchestration", self.orchestration),
            ("data transfer", self.data_transfer),
            ("front door", self.front_door),
        ]
        .into_iter()
    }

    /// The sum of the items.
    #[inline]
    pub fn total(&self) -> Usd {
        self.items().map(|(_, amount)| amount).sum()
    }

    /// `factor` times each item.
    #[must_use]
    pub fn times(&self, factor: f64) -> Self {
        self.combined(self, |own, _| own * factor)
    }

    /// The mean of each item; nothing if there is no bill.
    pub fn mean<'a>(bills: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut sum = Self::default();
        let mut count = 0.0_f64;
        for bill in bills {
            sum += bill;
            count += 1.0;
        }
        sum.times(1.0 / count.max(1.0))
    }

    fn combined(&self, other: &Self, combine: impl Fn(Usd, Usd) -> Usd) -> Self {
        Self {
            function_time: combine(self.function_time, other.function_time),
            function_requests: combine(self.function_requests, other.function_requests),
            provisioned: combine(self.provisioned, other.provisioned),
            vms: combine(self.vms, other.vms),
            front_door: combine(self.front_door, other.front_door),
            containers: combine(self.containers, other.containers),
            cluster: combine(self.cluster, other.cluster),
            disks: combine(self.disks, other.disks),
            addresses: combine(self.addresses, other.addresses),
            monitoring: combine(self.monitoring, other.monitoring),
            router: combine(self.router, other.router),
            orchestration: combine(self.orchestration, other.orchestration),
            data_transfer: combine(self.data_transfer, other.data_transfer),
        }
    }
}

impl AddAssign<&Charges> for Charges {
    fn add_assign(&mut self, other: &Self) {
        *self = self.combined(other, |own, other| own + other);
    }
}
