//! One run of a replay, with its scalers and its meters.

use tidescale_cloud::Charges;
use tidescale_kernel::{Seed, Time};

use super::layout::Start;
use super::ledger::Ledger;
use super::meters::Engine;
use super::recorder::Recorder;
use super::scaling::Scaling;
use super::{MonthBasis, Outcome, Record, Replay};
use crate::simulation::{Merged, RouteId, ServiceId, Stop};

#[doc(hidden)]
pub struct Run {
    pub engine: Engine,
    scaling: Scaling,
    ledger: Ledger,
    horizon: Time,
    /// By service, for each of its pools in turn, the route that leads there alone. Empty unless steered.
    direct_routes: Vec<Vec<RouteId>>,
}

/// What a run does beside serving its traffic.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    Plain,
    Logged,
    Steered,
}

impl Run {
    pub(super) fn new(replay: &Replay, seed: Seed, mode: Mode) -> Self {
        let Replay { layout, workload, .. } = replay;
        let from = Time::ZERO + replay.warm_up;
        let horizon = Time::ZERO + workload.duration();
        let Start { mut model, scaling, places, direct_routes } = layout.start(replay.opening_rate, mode, seed);
        if let Some(flows) = &mut model.flows {
            flows.is_steered = mode == Mode::Steered;
        }
        let requests = match &replay.traffic_of_flows {
            Some(traffic) => traffic.requests(seed),
            None => Merged::new(vec![layout.requests(workload, seed)]),
        };
        let ledger = Ledger::new(layout.clone(), from, horizon, MonthBasis::of(workload, from), replay.in_detail);
        let mut engine = Engine::new(model, requests, horizon, Recorder::new(replay, places, mode == Mode::Logged));
        engine.next_control = scaling.next_tick();
        engine.next_observation = ledger.next_reading();
        Self { engine, scaling, ledger, horizon, direct_routes }
    }

    /// Runs until a call of a steered flow is ready, which `engine.send` answers. False at the end of the run.
    pub fn advance(&mut self) -> bool {
        self.advance_logging(None)
    }

    /// The route to the pool at `place` in a service's own list, from which a call does not overflow.
    pub fn route_to(&self, service: ServiceId, place: usize) -> Option<RouteId> {
        self.direct_routes.get(service.0 as usize)?.get(place).copied()
    }

    /// What has been used up to now, at the prices of the first tier.
    pub fn charges_so_far(&mut self) -> Charges {
        self.ledger.charges_so_far(&mut self.engine)
    }

    /// After the end of the run.
    pub fn finish(mut self) -> Outcome {
        self.engine.close();
        self.ledger.close(self.engine)
    }

    pub(super) fn finish_logging(mut self, log: &mut dyn FnMut(&Record)) -> Outcome {
        self.advance_logging(Some(log));
        self.engine.close();
        self.engine.observer.pass_records_to(log);
        self.ledger.close(self.engine)
    }

    fn advance_logging(&mut self, mut log: Option<&mut dyn FnMut(&Record)>) -> bool {
        let Self { engine, scaling, ledger, horizon, .. } = self;
        loop {
            match engine.run() {
                Stop::Arrival => engine.admit(),
                Stop::Call => return true,
                // After the traffic, only a request that may still wait for an instance needs a scaler.
                Stop::Control if engine.now() >= *horizon && !engine.may_need_room() => {
                    engine.next_control = Time::NEVER;
                }
                Stop::Control => {
                    scaling.tick(engine);
                    engine.next_control = scaling.next_tick();
                }
                Stop::Observation(_) => {
                    ledger.read(engine);
                    engine.next_observation = ledger.next_reading();
                }
                Stop::Finished => return false,
            }
            if let Some(log) = &mut log {
                engine.observer.pass_records_to(log);
            }
        }
    }
}
