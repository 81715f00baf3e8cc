//! The requests of one seed. All that is random about one is drawn with its arrival, so every plan meets the same.

use std::sync::Arc;

use rand::RngExt;
use tidescale_kernel::{Seed, Span, Stream, Time};
use tidescale_models::ServiceTime;
use tidescale_workload::{Arrivals, Workload};

use super::flows::TaskId;
use super::processor::stretched;
use super::{Call, FlowId, ServiceId};

/// Where run times come from.
#[derive(Clone, Debug)]
pub enum RunTimes {
    Drawn(ServiceTime),
    /// Picked at random from these, of which there is at least one.
    Samples(Arc<[Span]>),
}

impl RunTimes {
    #[inline]
    pub fn sample(&self, stream: &mut Stream) -> Span {
        match self {
            Self::Drawn(distribution) => distribution.sample(stream),
            Self::Samples(samples) => samples[stream.random_range(0..samples.len())],
        }
    }
}

/// A service that gets part of some traffic.
#[derive(Clone, Debug)]
pub struct Recipient {
    pub service: ServiceId,
    /// The share of the traffic that goes to it and to the recipients before it.
    pub shares_so_far: f64,
    pub run_times: RunTimes,
    /// Whether a run time that the traffic records is used instead.
    pub takes_recorded: bool,
    /// What such a time is multiplied by, to be that on a whole vCPU.
    pub recorded_factor: f64,
}

impl Recipient {
    /// A flow, which draws its own run times. Its arrivals carry the recorded one, or else `usual`.
    pub fn flow(flow: FlowId, shares_so_far: f64, usual: Span) -> Self {
        let run_times = RunTimes::Drawn(ServiceTime::deterministic(usual));
        Self { service: ServiceId(flow.0), shares_so_far, run_times, takes_recorded: true, recorded_factor: 1.0 }
    }
}

/// The requests of one workload.
#[derive(Clone)]
pub struct Requests {
    arrivals: Arrivals,
    /// At least one.
    recipients: Vec<Recipient>,
    run_times: Stream,
    shares: Stream,
    lots: Option<Stream>,
}

impl Requests {
    /// All of `workload` for service 0, in a model without random dispatch.
    pub fn of_one_service(workload: &Workload, run_times: ServiceTime, seed: Seed) -> Self {
        let run_times = RunTimes::Drawn(run_times);
        let only = Recipient {
            service: ServiceId(0),
            shares_so_far: 1.0,
            run_times,
            takes_recorded: true,
            recorded_factor: 1.0,
        };
        Self::new(workload, vec![only], false, seed)
    }

    pub fn new(workload: &Workload, recipients: Vec<Recipient>, draws_lots: bool, seed: Seed) -> Self {
        Self {
            arrivals: workload.arrivals(seed),
            recipients,
            run_times: seed.stream("run times"),
            shares: seed.stream("shares"),
            lots: draws_lots.then(|| seed.stream("dispatch")),
        }
    }
}

impl Iterator for Requests {
    type Item = Call;

    #[inline]
    fn next(&mut self) -> Option<Call> {
        let arrival = self.arrivals.next()?;
        let recipient = match self.recipients.as_slice() {
            [only] => only,
            several => {
                let drawn: f64 = self.shares.random();
                let passed = several.partition_point(|recipient| recipient.shares_so_far <= drawn);
                several.get(passed).or(several.last())?
            }
        };
        let run_time = match arrival.run_time {
            Some(recorded) if recipient.takes_recorded => stretched(recorded, recipient.recorded_factor),
            _ => recipient.run_times.sample(&mut self.run_times),
        };
        let lot = self.lots.as_mut().map_or(0.0, |lots| lots.random());
        Some(Call { arrival: arrival.at, run_time, service: recipient.service, lot, task: TaskId::NONE })
    }
}

/// The requests of several workloads, in the order of their arrival.
#[derive(Clone)]
pub enum Merged {
    One(Box<Requests>),
    /// Each with its next request.
    Several(Vec<(Requests, Option<Call>)>),
}

impl Merged {
    pub fn new(all: Vec<Requests>) -> Self {
        let with_first = |mut requests: Requests| {
            let first = requests.next();
            (requests, first)
        };
        match <[Requests; 1]>::try_from(all) {
            Ok([only]) => Self::One(Box::new(only)),
            Err(all) => Self::Several(all.into_iter().map(with_first).collect()),
        }
    }
}

impl Iterator for Merged {
    type Item = Call;

    #[inline]
    fn next(&mut self) -> Option<Call> {
        match self {
            Self::One(requests) => requests.next(),
            Self::Several(all) => {
                let (requests, next) =
                    all.iter_mut().min_by_key(|(_, next)| next.map_or(Time::NEVER, |it| it.arrival))?;
                std::mem::replace(next, requests.next())
            }
        }
    }
}
