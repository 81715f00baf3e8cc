//! When the meters are read while a replay runs, and the outcome that the readings give.

use tidescale_cloud::Charges;
use tidescale_kernel::{Span, Time};

use super::consumption::PriceList;
use super::layout::{Layout, Supply};
use super::meters::{Engine, Reading};
use super::{Bin, Consumption, MonthBasis, Outcome, PoolBin, PoolOutcome, ServiceOutcome, Tally};

const MINUTE: Span = Span::from_secs(60);
const HOUR: Span = Span::from_secs(3_600);
const DAY: Span = Span::from_secs(86_400);
/// About as many as a chart can show.
const TIMELINE_BINS: u64 = 240;

pub(super) struct Ledger {
    layout: Layout,
    from: Time,
    horizon: Time,
    month: MonthBasis,
    /// The length of a bin, if hours and bins are kept.
    bin: Option<Span>,
    /// `None` until the end of the warm-up.
    readings: Option<Readings>,
}

struct Readings {
    first: Reading,
    last: Reading,
    of_month: Option<Reading>,
    /// A burstable VM's surplus is settled at the end of each day.
    day_start: Reading,
    hour_ends: Vec<Reading>,
    /// Each with the median and the 99th percentile of its response times.
    bin_ends: Vec<(Reading, [Option<Span>; 2])>,
}

impl Ledger {
    pub fn new(layout: Layout, from: Time, horizon: Time, month: MonthBasis, in_detail: bool) -> Self {
        let length = Span::from_nanos((horizon - from).as_nanos() / TIMELINE_BINS + 1);
        let bin = length.round_up_to(if length > MINUTE { MINUTE } else { Span::from_secs(1) });
        Self { layout, from, horizon, month, bin: in_detail.then_some(bin), readings: None }
    }

    pub fn next_reading(&self) -> Time {
        let Some(readings) = &self.readings else { return self.from };
        let now = readings.last.at;
        let marks = [self.next_hour(now), self.next_bin(readings), readings.day_start.at + DAY, self.month.end];
        let next = marks.into_iter().filter(|&mark| mark > now).fold(self.horizon, Time::min);
        if now < self.horizon { next } else { Time::NEVER }
    }

    /// Takes the reading that is due. Nothing happens in the engine before it.
    pub fn read(&mut self, engine: &mut Engine) {
        let at = self.next_reading();
        let mut reading = Reading::of(engine, &self.layout, at);
        let Some(mut readings) = self.readings.take() else {
            let [first, last, day_start] = [(); 3].map(|()| reading.clone());
            let (hour_ends, bin_ends) = Default::default();
            self.readings = Some(Readings { first, last, of_month: None, day_start, hour_ends, bin_ends });
            return;
        };
        let ends_day = at == readings.day_start.at + DAY || at == self.horizon;
        self.add_surplus(&mut reading, &readings.day_start, ends_day);
        if ends_day {
            readings.day_start = reading.clone();
        }
        if at < self.horizon {
            if at == self.next_hour(readings.last.at) {
                readings.hour_ends.push(reading.clone());
            }
            if at == self.next_bin(&readings) {
                readings.bin_ends.push((reading.clone(), take_percentiles(engine)));
            }
            if at == self.month.end {
                readings.of_month = Some(reading.clone());
            }
        }
        readings.last = reading;
        self.readings = Some(readings);
    }

    pub fn charges_so_far(&self, engine: &mut Engine) -> Charges {
        let Some(readings) = &self.readings else { return Charges::default() };
        let mut reading = Reading::of(engine, &self.layout, engine.now());
        if reading.at > self.horizon {
            let later = std::mem::replace(&mut reading, readings.last.clone());
            reading.take_requests_from(&later);
        }
        self.layout.prices_at(&Consumption::default()).charge(&reading.consumption_since(&readings.first))
    }

    /// After the engine has finished.
    pub fn close(mut self, mut engine: Engine) -> Outcome {
        let Readings { first, mut last, of_month, mut hour_ends, mut bin_ends, .. } = loop {
            match self.readings.take_if(|readings| readings.last.at == self.horizon) {
                Some(readings) => break readings,
                None => self.read(&mut engine),
            }
        };
        let end = engine.now().max(self.horizon);
        last.take_requests_from(&Reading::of(&mut engine, &self.layout, end));
        if self.bin.is_some() {
            hour_ends.push(last.clone());
            bin_ends.push((last.clone(), take_percentiles(&mut engine)));
        }
        let used = last.consumption_since(&first);
        let month = of_month.as_ref().unwrap_or(&last).consumption_since(&first);
        let month = month.with_requests_times(self.month.request_share, &self.layout).per_month();
        let prices = self.layout.prices_at(&month);
        let hour_starts = [&first].into_iter().chain(&hour_ends);
        let hours: Vec<_> =
            hour_ends.iter().zip(hour_starts).map(|(end, start)| end.consumption_since(start)).collect();

        let pools = self.layout.pools.iter().enumerate().map(|(place, (name, supply))| PoolOutcome {
            name: name.clone(),
            requests: last.pools[place].answered,
            instances_mean: last.instances_mean_since(&first, place),
            cpu_mean: last.cpu_mean_since(&first, place, supply),
            usage: used.pools[place].clone(),
            usage_by_hour: hours.iter().map(|hour| hour.pools[place].clone()).collect(),
            charges: prices.pools[place].charge(&used.pools[place]),
            monthly: prices.pools[place].charge(&month.pools[place]),
        });
        let tallies = engine.observer.request_tallies();
        let services = self.layout.demands.iter().zip(&engine.observer.tallies);
        let bin_starts = [&first].into_iter().chain(bin_ends.iter().map(|(reading, _)| reading));
        Outcome {
            requests: Tally::sum(tallies.as_flattened()),
            services: services
                .map(|(demand, halves)| ServiceOutcome { name: demand.name.clone(), requests: Tally::sum(halves) })
                .collect(),
            flows: self.layout.flows.as_ref().map(|flows| engine.observer.flows.outcomes(flows)).unwrap_or_default(),
            pools: pools.collect(),
            front_door: self.layout.door,
            front_door_by_hour: hours.iter().map(|hour| hour.door.clone()).collect(),
            charges: prices.charge(&used),
            duration: self.horizon - self.from,
            monthly: prices.charge(&month),
            month_from: self.month.end - self.from,
            timeline: bin_ends
                .iter()
                .zip(bin_starts)
                .map(|(end, start)| self.bin_between(start, end, &prices))
                .collect(),
            halves: [0, 1].map(|half| Tally::sum(tallies.iter().map(|halves| &halves[half]))),
            used,
            month,
        }
    }

    fn next_hour(&self, now: Time) -> Time {
        let since_start = now - Time::ZERO + Span::from_nanos(1);
        if self.bin.is_some() { Time::ZERO + since_start.round_up_to(HOUR) } else { Time::NEVER }
    }

    /// The last bin takes in a short remainder, whose own rates would be mostly noise.
    fn next_bin(&self, readings: &Readings) -> Time {
        let start = readings.bin_ends.last().map_or(self.from, |(reading, _)| reading.at);
        let leaves_enough = |bin: &Span| start + *bin + Span::from_nanos(bin.as_nanos() / 2) <= self.horizon;
        self.bin.filter(leaves_enough).map_or(Time::NEVER, |bin| start + bin)
    }

    fn add_surplus(&self, reading: &mut Reading, day_start: &Reading, ends_day: bool) {
        for ((meters, before), (_, supply)) in reading.pools.iter_mut().zip(&day_start.pools).zip(&self.layout.pools) {
            meters.usage.surplus_cpu_seconds = before.usage.surplus_cpu_seconds;
            if let Supply::Instances(pool) = supply
                && let Some(baseline) = pool.machine.baseline.filter(|_| ends_day)
            {
                let earned = baseline * (meters.capacity_seconds - before.capacity_seconds);
                meters.usage.surplus_cpu_seconds += (meters.cpu_seconds - before.cpu_seconds - earned).max(0.0);
            }
        }
    }

    fn bin_between(
        &self,
        start: &Reading,
        (end, [p50, p99]): &(Reading, [Option<Span>; 2]),
        prices: &PriceList,
    ) -> Bin {
        let used = end.consumption_since(start);
        let pools = self.layout.pools.iter().enumerate().map(|(place, (_, supply))| PoolBin {
            requests: end.pools[place].answered - start.pools[place].answered,
            instances_mean: end.instances_mean_since(start, place),
            cpu_mean: end.cpu_mean_since(start, place, supply),
            cost: prices.pools[place].charge(&used.pools[place]).total(),
        });
        Bin {
            start: start.at,
            length: end.at - start.at,
            arrived: end.arrived - start.arrived,
            dropped: end.dropped - start.dropped,
            p50: *p50,
            p99: *p99,
            pools: pools.collect(),
            front_door_cost: prices.door.charge(&used.door).total(),
        }
    }
}

fn take_percentiles(engine: &mut Engine) -> [Option<Span>; 2] {
    let times = engine.observer.recent.as_mut().map(std::mem::take).unwrap_or_default();
    [0.5, 0.99].map(|quantile| times.quantile(quantile))
}
