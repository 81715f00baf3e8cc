//! What is noted of each request during a replay.

use tidescale_kernel::{Histogram, Span, Time};

use super::flow_recorder::FlowRecorder;
use super::{Record, Replay, Tally};
use crate::DropCause;
use crate::simulation::{Call, FlowId, Observer, Part, Served, StageId};

pub struct Recorder {
    /// Requests that arrive before this are the warm-up.
    from: Time,
    split: Time,
    run_time_floor: Span,
    /// For each pool of the model, its place in the plan.
    pub places: Vec<usize>,
    /// By service: before the split, and from it on.
    pub tallies: Vec<[Tally; 2]>,
    waiting_shares: Vec<f64>,
    /// By place in the plan: the requests answered, and the time that they spend computing there alone.
    pub answered: Vec<u64>,
    pub computing_nanos: Vec<f64>,
    /// The response times of the open bin, if a timeline is kept.
    pub recent: Option<Histogram>,
    pub flows: FlowRecorder,
    /// Those that the log has not yet taken, if there is one.
    records: Option<Vec<Record>>,
}

impl Recorder {
    pub(super) fn new(replay: &Replay, places: Vec<usize>, is_logged: bool) -> Self {
        let layout = &replay.layout;
        Self {
            from: Time::ZERO + replay.warm_up,
            split: replay.split,
            run_time_floor: replay.run_time_floor,
            places,
            tallies: vec![Default::default(); layout.demands.len()],
            waiting_shares: layout.demands.iter().map(|demand| 1.0 - demand.cpu_share()).collect(),
            answered: vec![0; layout.pools.len()],
            computing_nanos: vec![0.0; layout.pools.len()],
            recent: replay.in_detail.then(Histogram::new),
            flows: layout.flows.as_ref().map(FlowRecorder::new).unwrap_or_default(),
            records: is_logged.then(Vec::new),
        }
    }

    /// Of the requests from outside: by flow, or by service if there is no flow.
    pub fn request_tallies(&self) -> &[[Tally; 2]] {
        if self.flows.tallies.is_empty() { &self.tallies } else { &self.flows.tallies }
    }

    pub(super) fn pass_records_to(&mut self, log: &mut dyn FnMut(&Record)) {
        for record in self.records.iter_mut().flat_map(|records| records.drain(..)) {
            log(&record);
        }
    }

    #[inline]
    fn tally(&mut self, call: &Call) -> &mut Tally {
        &mut self.tallies[call.service.0 as usize][usize::from(call.arrival >= self.split)]
    }

    #[cold]
    fn write(&mut self, call: &Call, end: Result<&Served, DropCause>) {
        let Some(records) = &mut self.records else { return };
        let served = end.ok();
        records.push(Record {
            arrival: call.arrival,
            service: call.service.0 as usize,
            run_time: call.run_time,
            dropped: end.err(),
            pool: served.map(|served| self.places[served.pool.0 as usize]),
            instance: served.map(|served| served.instance),
            wait: served.map(|served| served.start - call.arrival),
            response_time: served.map(|served| served.finish - call.arrival),
            cold: served.is_some_and(|served| served.cold),
        });
    }
}

impl Observer for Recorder {
    #[inline]
    fn arrived(&mut self, call: &Call) {
        let counts = call.arrival >= self.from;
        self.tally(call).arrived += u64::from(counts);
    }

    #[inline]
    fn served(&mut self, call: &Call, served: &Served) {
        if call.arrival < self.from {
            return;
        }
        let service = call.service.0 as usize;
        let response_time = served.finish - call.arrival;
        let usual_nanos = call.run_time.max(self.run_time_floor).as_nanos() as f64;
        let tally = self.tally(call);
        tally.relative_waits += (response_time - served.alone).as_nanos() as f64 / usual_nanos;
        tally.complete(response_time, served.cold);
        let place = self.places[served.pool.0 as usize];
        self.answered[place] += 1;
        self.computing_nanos[place] +=
            served.alone.as_nanos() as f64 - call.run_time.as_nanos() as f64 * self.waiting_shares[service];
        if let Some(recent) = self.recent.as_mut().filter(|_| self.flows.tallies.is_empty()) {
            recent.record(response_time);
        }
        if self.records.is_some() {
            self.write(call, Ok(served));
        }
    }

    fn dropped(&mut self, call: &Call, cause: DropCause) {
        if call.arrival >= self.from {
            self.tally(call).drop_one();
            self.write(call, Err(cause));
        }
    }

    #[inline]
    fn began(&mut self, flow: FlowId, arrival: Time) {
        self.flows.tally(flow, arrival, self.split).arrived += u64::from(arrival >= self.from);
    }

    #[inline]
    fn finished(&mut self, flow: FlowId, arrival: Time, now: Time, cold: bool) {
        if arrival >= self.from {
            self.flows.tally(flow, arrival, self.split).complete(now - arrival, cold);
            if let Some(recent) = &mut self.recent {
                recent.record(now - arrival);
            }
        }
    }

    fn failed(&mut self, flow: FlowId, arrival: Time) {
        if arrival >= self.from {
            self.flows.tally(flow, arrival, self.split).drop_one();
        }
    }

    fn lost(&mut self, flow: FlowId, arrival: Time) {
        self.failed(flow, arrival);
    }

    #[inline]
    fn on_critical_path(&mut self, flow: FlowId, arrival: Time, stage: StageId, part: Part, time: Span) {
        if arrival >= self.from {
            self.flows.note_critical(flow, stage, part, time);
        }
    }

    fn orchestrated(&mut self, transitions: u64) {
        self.flows.transitions += transitions;
    }

    fn crossed_zones(&mut self, megabytes: f64) {
        self.flows.mb_between_zones += megabytes;
    }
}
