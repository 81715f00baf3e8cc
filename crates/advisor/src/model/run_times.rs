//! The distribution of run times, whether from a formula or from the trace.

use tidescale_kernel::{Moments, Span};

use crate::case::Premises;

const DRAWS: usize = 100_000;
const POINTS: usize = 24;

pub(crate) struct RunTimes {
    /// A sample, in seconds and ascending.
    sorted: Vec<f64>,
    pub(crate) mean: f64,
    /// The standard deviation over the mean.
    pub(crate) variation: f64,
    /// Whether another seed gives other run times.
    pub(crate) are_drawn: bool,
}

impl RunTimes {
    /// The trace's own are multiplied by `recorded_factor`.
    pub(crate) fn of(given: &Premises, recorded_factor: f64) -> Self {
        let Premises { workload, seed, .. } = given;
        let service = given.application.service_time();
        let mut stream = seed.stream("run times of the model");
        let mut draw = || service.sample(&mut stream);
        let mut sorted: Vec<f64> = Vec::new();
        if workload.has_run_times() {
            let share = (DRAWS as f64 / workload.expected_requests()).min(1.0);
            let arrivals = workload.scale(share).map_or_else(|_| workload.arrivals(*seed), |some| some.arrivals(*seed));
            sorted.extend(
                arrivals.map(|arrival| arrival.run_time.unwrap_or_else(&mut draw).as_secs_f64() * recorded_factor),
            );
        }
        if sorted.is_empty() {
            let draws = if service.variation() == 0.0 { 2 } else { DRAWS };
            sorted.extend((0..draws).map(|_| draw().as_secs_f64()));
        }
        sorted.sort_by(f64::total_cmp);
        let moments: Moments = sorted.iter().copied().collect();
        let mean = if workload.has_run_times() { moments.mean() } else { service.mean().as_secs_f64() }.max(1e-9);
        let variation = moments.variance().sqrt() / mean;
        Self { sorted, mean, variation, are_drawn: variation > 0.0 && !workload.has_run_times() }
    }

    /// `sorted` is ascending and not empty.
    pub(crate) fn of_sample(sorted: Vec<f64>) -> Self {
        let moments: Moments = sorted.iter().copied().collect();
        let mean = moments.mean().max(1e-9);
        let variation = moments.variance().sqrt() / mean;
        Self { sorted, mean, variation, are_drawn: variation > 1e-6 }
    }

    pub(crate) fn quantile(&self, quantile: f64) -> Span {
        Span::from_secs_f64(self.sorted[((self.sorted.len() as f64 * quantile).ceil() as usize).max(1) - 1])
    }

    /// The mean of what `billed` makes of `stretch` times a run time.
    pub(crate) fn mean_billed(&self, stretch: f64, billed: impl Fn(Span) -> Span) -> f64 {
        let stride = self.sorted.len().div_ceil(200);
        let some = || {
            self.sorted.iter().skip(stride / 2).step_by(stride).map(|seconds| Span::from_secs_f64(seconds * stretch))
        };
        let added: f64 = some().map(|time| (billed(time) - time).as_secs_f64()).sum();
        self.mean * stretch + added / some().count() as f64
    }

    pub(crate) fn share_above(&self, seconds: f64) -> f64 {
        1.0 - self.sorted.partition_point(|&time| time <= seconds * (1.0 + 1e-9)) as f64 / self.sorted.len() as f64
    }
}

/// Which requests miss a deadline, where each takes `stretch` times its run time.
#[derive(Clone, Copy)]
pub(crate) struct Lateness<'a> {
    run_times: &'a RunTimes,
    deadline: f64,
    stretch: f64,
    /// The share that misses it without any wait.
    pub(crate) anyway: f64,
}

impl<'a> Lateness<'a> {
    pub(crate) fn new(run_times: &'a RunTimes, deadline: Span, stretch: f64) -> Self {
        let deadline = deadline.as_secs_f64();
        Self { run_times, deadline, stretch, anyway: run_times.share_above(deadline / stretch) }
    }

    /// The share of requests that a wait of `seconds` makes late.
    pub(crate) fn after(&self, seconds: f64) -> f64 {
        self.run_times.share_above((self.deadline - seconds) / self.stretch) - self.anyway
    }

    /// The same for an exponential wait with this mean.
    pub(crate) fn after_random(&self, mean_wait: f64) -> f64 {
        if self.run_times.variation == 0.0 {
            let slack = self.deadline - self.run_times.mean * self.stretch;
            return if self.anyway == 0.0 { (-slack / mean_wait).exp() } else { 0.0 };
        }
        let waits = (0..POINTS).map(|point| -mean_wait * ((point as f64 + 0.5) / POINTS as f64).ln());
        waits.map(|wait| self.after(wait)).sum::<f64>() / POINTS as f64
    }
}
