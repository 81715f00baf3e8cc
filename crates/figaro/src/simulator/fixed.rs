//! One placement, request by request, for the percentiles that its formulas do not give.

use tidescale_engine::Tally;
use tidescale_engine::simulation::{Call, Engine, FlowId, Observer, PoolId, Served, StageId, Stop};
use tidescale_files::InputError;
use tidescale_kernel::{Seed, Span, Time};
use tidescale_placement::{Placement, ResourceId, System};
use tidescale_workload::Workload;

use super::deployed::Deployed;
use super::{Conditions, SimulatorKind};

/// What became of the requests under a placement that never changes.
#[doc(hidden)]
#[derive(Clone, Debug, Default)]
pub struct PlacementRun {
    /// End to end: of all requests, and by entry.
    pub requests: Tally,
    pub entries: Vec<Tally>,
    /// By component, the stays in it. Drops are not told apart by component.
    pub components: Vec<Tally>,
    /// By resource.
    pub calls: Vec<u64>,
    pub busy_seconds: Vec<f64>,
}

struct Recorder {
    run: PlacementRun,
    /// By pool.
    resources: Vec<ResourceId>,
    from: Time,
    is_warm: bool,
}

/// Serves `workload` at each entry. Nothing from `warm_up` is counted.
#[doc(hidden)]
pub fn replay_placement(
    system: &System,
    placement: &Placement,
    workload: &Workload,
    warm_up: Span,
    seed: Seed,
) -> Result<PlacementRun, InputError> {
    let duration = workload.duration();
    InputError::unless(warm_up < duration, "warm-up", warm_up, &format!("less than the traffic's {duration}"))?;
    let conditions = Conditions { simulator: SimulatorKind::Events, ..Conditions::default() };
    let (deployed, model) = Deployed::new(system, placement, &conditions, seed);
    let run = PlacementRun {
        entries: vec![Tally::default(); system.entries().count()],
        components: vec![Tally::default(); system.components().len()],
        calls: vec![0; system.resources().len()],
        busy_seconds: vec![0.0; system.resources().len()],
        ..PlacementRun::default()
    };
    let from = Time::ZERO + warm_up;
    let recorder = Recorder { run, resources: deployed.resources.clone(), from, is_warm: warm_up == Span::ZERO };
    let mut engine = Engine::new(model, deployed.requests(workload, seed), Time::ZERO + duration, recorder);
    while engine.run() == Stop::Arrival {
        engine.admit();
    }
    engine.close();
    Ok(engine.observer.run)
}

impl Recorder {
    fn count(&mut self, flow: FlowId, arrival: Time, add: impl Fn(&mut Tally)) {
        if arrival >= self.from {
            add(&mut self.run.requests);
            add(&mut self.run.entries[flow.0 as usize]);
        }
    }
}

impl Observer for Recorder {
    fn began(&mut self, flow: FlowId, arrival: Time) {
        self.is_warm = arrival >= self.from;
        self.count(flow, arrival, |tally| tally.arrived += 1);
    }

    fn served(&mut self, call: &Call, served: &Served) {
        if call.arrival >= self.from {
            let PoolId(pool) = served.pool;
            let resource = self.resources[pool as usize].index();
            self.run.calls[resource] += 1;
            self.run.busy_seconds[resource] += served.alone.as_secs_f64();
        }
    }

    fn left_stage(&mut self, stage: StageId, time: Span) {
        if self.is_warm {
            let stays = &mut self.run.components[stage.0 as usize];
            stays.arrived += 1;
            stays.complete(time, false);
        }
    }

    fn finished(&mut self, flow: FlowId, arrival: Time, now: Time, cold: bool) {
        self.count(flow, arrival, |tally| tally.complete(now - arrival, cold));
    }

    fn failed(&mut self, flow: FlowId, arrival: Time) {
        self.count(flow, arrival, Tally::drop_one);
    }

    fn lost(&mut self, flow: FlowId, arrival: Time) {
        self.count(flow, arrival, Tally::drop_one);
    }
}
