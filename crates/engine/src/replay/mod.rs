//! Serving traffic with a plan.

mod consumption;
mod demand;
mod entrance;
mod flow_layout;
mod flow_recorder;
mod function_pool;
mod instance_pool;
mod layout;
mod ledger;
mod machine;
mod meters;
mod outcome;
mod recorder;
mod run;
mod scaling;
mod size;
mod trace_facts;
mod traffic;

use std::sync::Arc;

use tidescale_cloud::{Cloud, Door};
use tidescale_control::Scaler;
use tidescale_files::InputError;
use tidescale_kernel::{Seed, Span, Time};
use tidescale_workload::{Trace, Workload};

use crate::Plan;
pub use consumption::Consumption;
pub use demand::{Demand, whole_vcpu_factor};
pub use flow_layout::FlowLayout;
pub use function_pool::Functions;
pub use instance_pool::Instances;
pub use layout::{Layout, Supply};
pub use outcome::{Bin, CriticalStep, FlowOutcome, Outcome, PoolBin, PoolOutcome, Record, ServiceOutcome, Tally};
use run::Mode;
pub use run::Run;
pub use trace_facts::{MonthBasis, TraceFacts};
pub use traffic::Traffic;

/// A replay starts with the instances that the traffic of this first stretch calls for.
const OPENING: Span = Span::from_secs(60);

/// A plan in a cloud under some traffic, checked and ready to run with any seed.
#[derive(Clone)]
pub struct Replay {
    layout: Layout,
    workload: Workload,
    traffic_of_flows: Option<Traffic>,
    opening_rate: f64,
    warm_up: Span,
    in_detail: bool,
    split: Time,
    run_time_floor: Span,
    notes: Vec<String>,
}

impl Replay {
    /// Checks `plan` against `cloud` and `trace`. An error names the plan's key.
    pub fn new(plan: &Plan, cloud: &Cloud, trace: &Trace) -> Result<Self, InputError> {
        plan.validate()?;
        Self::with_traffic(plan, cloud, &Traffic::new(plan, Some(trace.clone()), &[])?)
    }

    /// As [`Replay::new`], for a plan in which flows have traffic of their own. `traffic` was made for its flows.
    pub fn with_traffic(plan: &Plan, cloud: &Cloud, traffic: &Traffic) -> Result<Self, InputError> {
        plan.validate()?;
        cloud.validate()?;
        let shares = traffic.flow_shares();
        if shares.len() != plan.flows.len() {
            return Err(
                InputError::new("the traffic was made for other flows", "make it for this plan").at_key("flows")
            );
        }
        let mut notes = Vec::new();
        let layout = Layout::with_flow_shares(plan, shares, cloud, &TraceFacts::of(traffic.whole()), &mut notes)?;
        Ok(Self { notes, ..Self::of_traffic(layout, traffic)? })
    }

    #[doc(hidden)]
    pub fn of_traffic(layout: Layout, traffic: &Traffic) -> Result<Self, InputError> {
        let traffic_of_flows = layout.flows.as_ref().map(|_| traffic.clone());
        Ok(Self { traffic_of_flows, ..Self::of(layout, traffic.whole().workload().clone())? })
    }

    /// `layout` has no flows.
    #[doc(hidden)]
    pub fn of(layout: Layout, workload: Workload) -> Result<Self, InputError> {
        size::check(&layout, &workload)?;
        // Long requests keep instances busy for long after they came, so their rate is taken over that long.
        let longest = layout.demands.iter().map(|demand| demand.mean_stay).fold(OPENING, Span::max);
        let opening_rate =
            workload.rate_curve().mean_between(Time::ZERO, Time::ZERO + longest.min(workload.duration()));
        Ok(Self {
            layout,
            workload,
            traffic_of_flows: None,
            opening_rate,
            warm_up: Span::ZERO,
            in_detail: false,
            split: Time::NEVER,
            run_time_floor: Span::from_millis(100),
            notes: Vec::new(),
        })
    }

    /// Keeps the requests from `split` on apart, and counts shorter run times as `run_time_floor` in relative waits.
    #[doc(hidden)]
    #[must_use]
    pub fn for_advice(self, split: Time, run_time_floor: Span) -> Self {
        Self { split, run_time_floor, ..self }
    }

    /// Counts neither the requests that arrive in this first part of the traffic nor its bill.
    pub fn with_warm_up(self, warm_up: Span) -> Result<Self, InputError> {
        let duration = self.workload.duration();
        InputError::unless(warm_up < duration, "warm-up", warm_up, &format!("less than the traffic's {duration}"))?;
        Ok(Self { warm_up, ..self })
    }

    /// Also keeps the usage of each hour, and a timeline of about 240 bins. No figure changes by it.
    #[must_use]
    pub fn in_detail(self) -> Self {
        Self { in_detail: true, ..self }
    }

    /// Lets a copy of `scaler` drive `pool` in each run, instead of the plan's.
    pub fn with_scaler(mut self, pool: &str, scaler: impl Scaler + Clone + Sync + 'static) -> Result<Self, InputError> {
        let mut names = Vec::new();
        for (name, supply) in &mut self.layout.pools {
            if let Supply::Instances(instances) = supply
                && let Some(new_scaler) = &mut instances.scaler
            {
                if name == pool {
                    *new_scaler = Arc::new(move || Box::new(scaler.clone()));
                    return Ok(self);
                }
                names.push(name.clone());
            }
        }
        Err(InputError::unknown_name("pool with a scaler", pool, names))
    }

    /// What stands in front.
    pub fn front_door(&self) -> Door {
        self.layout.door
    }

    /// What was assumed where the plan is silent, in sentences.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Serves the requests that `seed` gives. One seed always gives one result.
    pub fn run(&self, seed: Seed) -> Outcome {
        let mut run = Run::new(self, seed, Mode::Plain);
        run.advance();
        run.finish()
    }

    /// As [`Replay::run`], and tells `log` of each call of a service as soon as its end is certain.
    pub fn run_logged(&self, seed: Seed, mut log: impl FnMut(&Record)) -> Outcome {
        Run::new(self, seed, Mode::Logged).finish_logging(&mut log)
    }

    /// A run that stops at each call of a flow, so that a scheduler can place it.
    #[doc(hidden)]
    pub fn steer(&self, seed: Seed) -> Run {
        Run::new(self, seed, Mode::Steered)
    }

    #[doc(hidden)]
    pub fn layout(&self) -> &Layout {
        &self.layout
    }
}
