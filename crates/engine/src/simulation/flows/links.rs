//! What data takes from one call to another.

use tidescale_kernel::Span;

use super::Location;

/// The network of a plan. Within one instance, data takes no time.
#[derive(Clone, Debug)]
pub struct Links {
    /// By pool of the model.
    pub pools: Vec<Link>,
    pub latency: Span,
    pub latency_between_zones: Span,
}

/// How a pool is connected.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub zone: u32,
    /// For one transfer.
    pub mb_per_second: f64,
}

impl Links {
    /// The time that `megabytes` take to `to`, in equal parts from `sources`, and how many of them cross zones.
    /// The parts share the receiver's line, and wait out their latencies together.
    pub fn transfer(
        &self,
        sources: impl ExactSizeIterator<Item = Location>,
        to: Location,
        megabytes: f64,
    ) -> (Span, f64) {
        let part_mb = megabytes / sources.len() as f64;
        let receiver = self.pools[to.pool.0 as usize];
        let mut latency = Span::ZERO;
        let mut seconds = 0.0;
        let mut crossing_mb = 0.0;
        for source in sources.filter(|&source| source != to) {
            let sender = self.pools[source.pool.0 as usize];
            seconds += part_mb / sender.mb_per_second.min(receiver.mb_per_second);
            if sender.zone == receiver.zone {
                latency = latency.max(self.latency);
            } else {
                latency = latency.max(self.latency_between_zones);
                crossing_mb += part_mb;
            }
        }
        (latency + Span::from_secs_f64(seconds), crossing_mb)
    }
}
