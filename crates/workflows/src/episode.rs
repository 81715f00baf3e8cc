//! One run of a scenario, which stops at each task.

use tidescale_engine::simulation::{EndedRequest, Location, Pool};
use tidescale_engine::{Replay, Run};
use tidescale_files::InputError;
use tidescale_kernel::{Seed, Time};

use crate::deployment::Deployment;
use crate::figures::{cost_usd, relative_delay};
use crate::task::{Inspector, Place, Task};
use crate::{Figures, Scenario, Tuning};

/// The time constant of the recent load.
const RECENT_SECONDS: f64 = 5.0;

pub(crate) struct Episode {
    pub scenario: Scenario,
    replay: Replay,
    run: Run,
    /// The requests that ended on the way to the present task.
    pub ended: Vec<EndedRequest>,
    answered_delays: f64,
    recent_load_vcpus: f64,
    last_task_at: Time,
    /// Kept for its allocation.
    inputs: Vec<Location>,
}

impl Episode {
    pub fn new(scenario: &Scenario, deployment: Deployment, tuning: &Tuning, seed: Seed) -> Result<Self, InputError> {
        let replay = deployment.replay(scenario, tuning)?;
        Ok(Self {
            scenario: scenario.clone(),
            run: replay.steer(seed),
            replay,
            ended: Vec::new(),
            answered_delays: 0.0,
            recent_load_vcpus: 0.0,
            last_task_at: Time::ZERO,
            inputs: Vec::new(),
        })
    }

    /// Runs to the end, with each task in the place that `choose` picks.
    pub fn play(mut self, mut choose: impl FnMut(&Task, &Scenario) -> Option<usize>) -> Figures {
        while let Some(task) = self.next_task() {
            let place = choose(&task, &self.scenario).and_then(|index| task.places.get(index)?.as_ref());
            self.send(place);
        }
        self.finish()
    }

    /// Runs to the end, with each task on the first of its service's pools that has room.
    pub fn play_in_order(mut self) -> Figures {
        while self.advance() {
            self.send(None);
        }
        self.finish()
    }

    /// None at the end. Answer with [`Episode::send`].
    pub fn next_task(&mut self) -> Option<Task> {
        if !self.advance() {
            return None;
        }
        let now = self.now();
        let flows = self.run.engine.flows()?;
        let call = flows.ready_call()?;
        self.inputs.clear();
        self.inputs.extend(flows.inputs_of_ready_call());
        // Idle containers expire only when their pool is looked at.
        for place in 0.. {
            let Some(route) = self.run.route_to(call.service, place) else { break };
            let id = self.run.engine.first_pool_of(route);
            if matches!(self.run.engine.pools()[id.0 as usize], Pool::Functions(_)) {
                self.run.engine.containers_at(id, now);
            }
        }
        let layout = self.replay.layout();
        let mut task =
            Inspector { scenario: &self.scenario, layout, run: &self.run, call, inputs: &self.inputs }.task();

        let kept = (-(now - self.last_task_at).as_secs_f64() / RECENT_SECONDS).exp();
        self.recent_load_vcpus = kept * self.recent_load_vcpus + task.cpu_time / RECENT_SECONDS;
        self.last_task_at = now;
        task.fleet.recent_load_vcpus = self.recent_load_vcpus;
        Some(task)
    }

    /// With no place, the task tries its service's pools in order.
    pub fn send(&mut self, place: Option<&Place>) {
        self.run.engine.send(place.map(|place| place.route), place.and_then(Place::preference));
    }

    pub fn now(&self) -> Time {
        self.run.engine.now()
    }

    pub fn cost_usd_so_far(&mut self) -> f64 {
        cost_usd(&self.run.charges_so_far())
    }

    pub fn finish(self) -> Figures {
        Figures::of(&self.run.finish(), self.replay.layout(), self.answered_delays, &self.scenario)
    }

    fn advance(&mut self) -> bool {
        let has_task = self.run.advance();
        self.ended.clear();
        self.ended.extend(self.run.engine.take_ended());
        let answered = self.ended.iter().filter(|request| request.response_time.is_some());
        self.answered_delays += answered.map(relative_delay).sum::<f64>();
        has_task
    }
}
