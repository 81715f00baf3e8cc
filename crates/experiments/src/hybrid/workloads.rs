//! The workloads that are cut from the traffic.

use std::ops::RangeInclusive;

use rand::RngExt;
use tidescale_files::InputError;
use tidescale_hybrid::Scenario;
use tidescale_kernel::{Seed, Span, Time};
use tidescale_runner::hybrid::synthetic_workload;
use tidescale_workload::{RateCurve, Workload};

use super::traffic::{HOUR, Split, Traffic};

/// Requests a second in all of the paper's experiments.
const PAPER_RATES: RangeInclusive<f64> = 5.0..=60.0;
/// Keeps a spike from taking most of the study's time.
pub(super) const HIGHEST_RATE: f64 = 200.0;
const QUIETEST_WINDOW: f64 = 0.5;
const SERIES_WINDOW_HOURS: u64 = 30;

/// A kind of trace that `learned` trains and is tested on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Family {
    /// An hour of an Azure function that averages 5 to 60 requests a second, as it was.
    Azure,
    /// An hour of any busy Azure function, scaled to 0.5 to 2 times the application's break-even rate.
    AzureAtBreakEven,
    /// Thirty hours of Wikipedia in one, at 5 to 60 requests a second.
    Wikipedia,
    /// The paper's Poisson segments.
    Segments,
}

impl Family {
    pub(super) const ALL: [Self; 4] = [Self::Azure, Self::AzureAtBreakEven, Self::Wikipedia, Self::Segments];

    pub(super) fn name(self, traffic: &Traffic) -> &'static str {
        let names = match self {
            Self::Azure => ["azure", "synthetic-days"],
            Self::AzureAtBreakEven => ["azure-at-break-even", "synthetic-days-at-break-even"],
            Self::Wikipedia => ["wikipedia", "synthetic-cycles"],
            Self::Segments => ["synthetic-segments"; 2],
        };
        names[usize::from(traffic.is_synthetic())]
    }
}

impl Traffic {
    /// A training workload as the paper describes it: a function's successive hourly rates, kept
    /// within 5 to 60 a second, each for 5 to 120 s.
    pub(super) fn paper_episode(&self, split: Split, seed: Seed, length: Span) -> Result<Workload, InputError> {
        let (mut stream, days) = (seed.stream("segments"), self.days(split));
        let day = &days[stream.random_range(0..days.len())];
        let factor = if PAPER_RATES.contains(&day.mean_rate()) {
            1.0
        } else {
            stream.random_range(PAPER_RATES) / day.mean_rate()
        };
        let segments = (stream.random_range(0..24_u64)..).take(length.as_secs_f64() as usize / 5 + 1).map(|hour| {
            let start = Time::ZERO + HOUR * (hour % 24);
            let rate = factor * day.mean_between(start, start + HOUR);
            (Span::from_secs(stream.random_range(5..=120)), rate.clamp(*PAPER_RATES.start(), *PAPER_RATES.end()))
        });
        Workload::poisson(RateCurve::from_segments(segments)?).slice(Span::ZERO, length)
    }

    /// The five evaluation workloads by name: four disjoint stretches of the series' test part,
    /// each pressed into an hour, and one hour in real time.
    pub(super) fn evaluation_workloads(&self, length: Span) -> Result<Vec<(String, Workload)>, InputError> {
        let source = if self.is_synthetic() { "synthetic" } else { "Wikipedia" };
        let (mut workloads, mut from) = (Vec::new(), 0);
        for hours in [24, 60, 120, 168] {
            let workload = self.pressed(Split::Test, HOUR * from, hours)?;
            workloads.push((format!("{source}, {hours} h in one"), workload.slice(Span::ZERO, length)?));
            from += hours;
        }
        let real_time = self.hour.with_mean_rate(PAPER_RATES.start().midpoint(*PAPER_RATES.end()))?;
        workloads.push((format!("{source}, real time"), real_time.slice(Span::ZERO, length)?));
        Ok(workloads)
    }

    /// A trace of a family. Successive values of `index` take other functions or stretches, as far as the split has them.
    /// It is the start of an hour, except that Azure's can be as long as a day.
    pub(super) fn family_trace(
        &self,
        (family, split, index): (Family, Split, u64),
        seed: Seed,
        scenario: &Scenario,
        length: Span,
    ) -> Result<Workload, InputError> {
        let (mut stream, whole) = (seed.stream("trace"), length.max(HOUR));
        let trace = match family {
            Family::Segments => synthetic_workload(seed, HOUR),
            Family::Wikipedia => {
                let hours = self.series(split).duration().as_nanos() / HOUR.as_nanos();
                let from = match split {
                    Split::Test => index % (hours / SERIES_WINDOW_HOURS) * SERIES_WINDOW_HOURS,
                    _ => stream.random_range(0..=hours - SERIES_WINDOW_HOURS),
                };
                self.pressed(split, HOUR * from, SERIES_WINDOW_HOURS)
            }
            Family::Azure | Family::AzureAtBreakEven => {
                // The two families take the functions from opposite groups, so that no day is in both.
                let (in_range, others): (Vec<_>, Vec<_>) =
                    self.days(split).iter().partition(|day| PAPER_RATES.contains(&day.mean_rate()));
                let days = if (family == Family::Azure && !in_range.is_empty()) || others.is_empty() {
                    in_range
                } else {
                    others
                };
                let day = days[(index % days.len() as u64) as usize];
                let mean = |minute: &u64| {
                    let start = Time::ZERO + Span::from_secs(60 * minute);
                    day.mean_between(start, start + whole)
                };
                let starts: Vec<u64> = (0..=1440 - whole.as_secs_f64() as u64 / 60)
                    .step_by(10)
                    .filter(|minute| mean(minute) >= QUIETEST_WINDOW)
                    .collect();
                let start = starts.get(stream.random_range(0..starts.len().max(1))).copied().unwrap_or(0);
                let mut window = Workload::poisson(day.clone()).slice(Span::from_secs(60 * start), whole)?;
                if family == Family::AzureAtBreakEven {
                    let break_even = lowest_break_even_rate(scenario);
                    window = window.with_mean_rate(break_even * 2_f64.powf(stream.random_range(-1.0..=1.0)))?;
                }
                RateCurve::from_segments(
                    window.rate_curve().segments().map(|(length, rate)| (length, rate.min(HIGHEST_RATE))),
                )
                .map(Workload::poisson)
            }
        };
        trace?.slice(Span::ZERO, length)
    }

    fn pressed(&self, split: Split, from: Span, hours: u64) -> Result<Workload, InputError> {
        self.series(split)
            .slice(from, HOUR * hours)?
            .compress(hours as f64)?
            .rescale_between(*PAPER_RATES.start(), *PAPER_RATES.end())
    }
}

/// Or a third of the highest rate, if that is lower.
pub(super) fn lowest_break_even_rate(scenario: &Scenario) -> f64 {
    scenario.offers().iter().map(|offer| scenario.break_even_rate(offer)).fold(HIGHEST_RATE / 3.0, f64::min)
}
