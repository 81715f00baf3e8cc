//! What each step usually is to its request. A scheduler knows this, and not the run times or choices to come.

use std::collections::BTreeMap;

use tidescale_cloud::{Cloud, Usage};
use tidescale_engine::simulation::{FlowId, SampledCall, SampledRequest, StageId};
use tidescale_engine::{FlowLayout, Layout};
use tidescale_kernel::Span;

use crate::deployment::{cpu_seconds, whole_vcpu_mb};
use crate::figures::SHORTEST_IDEAL;

/// So many quantiles stand for the distribution of a step's slack.
const SLACK_POINTS: usize = 8;

#[derive(Default)]
pub(crate) struct Survey {
    /// By flow and stage.
    roles: Vec<BTreeMap<u32, Role>>,
    /// By stage, for a step that is too rare to be in the sample.
    unseen: Vec<Role>,
    /// For each request of the whole traffic: its tasks, their CPU time, and their price as warm calls on whole vCPUs.
    pub tasks: f64,
    pub cpu_seconds: f64,
    pub warm_usd: f64,
    /// The mean over all tasks of [`Role::urgency`] times [`Role::criticality`].
    pub mean_urgency: f64,
    /// What a second of a whole vCPU costs on a function.
    pub vcpu_second_usd: f64,
}

/// Means over the calls of one step in one flow. Times are in seconds.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Role {
    pub run_time: f64,
    /// How long it waits for its own calls.
    pub held: f64,
    pub input_mb: f64,
    pub output_mb: f64,
    /// The data that other calls take from it, or return to it.
    pub onward_mb: f64,
    /// What a second of delay adds to its request's relative response time.
    pub urgency: f64,
    /// The share of its request's time that has passed when it starts.
    pub progress: f64,
    /// The calls of its request that start after it.
    pub later_calls: f64,
    /// Rising quantiles.
    pub slacks: [f64; SLACK_POINTS],
    /// Its price as a warm call on a whole vCPU.
    pub warm_usd: f64,
}

#[derive(Default)]
struct Sums {
    role: Role,
    slacks: Vec<f64>,
}

impl Survey {
    /// `layout` has flows, and each service on a function with a whole vCPU.
    pub fn of(layout: &Layout, cloud: &Cloud) -> Self {
        let prices = cloud.prices();
        let vcpu_second_usd = prices.charge(&Usage::of_calls(0.0, whole_vcpu_mb(cloud))).total().0;
        let mut survey = Self { vcpu_second_usd, ..Self::default() };
        let Some(flows) = &layout.flows else { return survey };
        let warm_usd =
            |service: usize, stay: Span| prices.warm_call(layout.demands[service].memory_mb.unwrap_or(0.0), stay).0;
        for (service, demand) in layout.demands.iter().enumerate() {
            survey.tasks += demand.share;
            survey.cpu_seconds += demand.share * cpu_seconds(demand);
            survey.warm_usd += demand.share * warm_usd(service, demand.mean_stay);
        }
        for (stage, &run_time) in flows.stages.iter().zip(&flows.call_seconds) {
            let role = stage.work.as_ref().map(|work| Role {
                run_time,
                input_mb: work.input_mb,
                output_mb: work.output_mb,
                urgency: 1.0 / run_time.max(SHORTEST_IDEAL.as_secs_f64()),
                warm_usd: warm_usd(work.service.0 as usize, Span::from_secs_f64(run_time)),
                ..Role::default()
            });
            survey.unseen.push(role.unwrap_or_default());
        }

        let recorded = layout.demands.iter().find(|demand| demand.takes_recorded).map(|demand| demand.mean_run_time);
        for (flow, share) in flows.shares.iter().enumerate() {
            let runs = flows.graph.runs_of_flow(flow);
            let mut roles = BTreeMap::new();
            for (stage, sums) in sums_by_stage(flows, FlowId(flow as u32), recorded.unwrap_or_default()) {
                let Some(work) = &flows.stages[stage as usize].work else { continue };
                let mut role = sums.into_means(&survey.unseen[stage as usize]);
                role.warm_usd = warm_usd(work.service.0 as usize, Span::from_secs_f64(role.run_time + role.held));
                let calls = share * runs[stage as usize];
                survey.mean_urgency += calls * role.urgency * role.criticality() / survey.tasks;
                roles.insert(stage, role);
            }
            survey.roles.push(roles);
        }
        survey
    }

    #[inline]
    pub fn role(&self, flow: FlowId, stage: StageId) -> &Role {
        self.roles[flow.0 as usize].get(&stage.0).unwrap_or(&self.unseen[stage.0 as usize])
    }
}

impl Role {
    /// The share of its calls that have no slack.
    pub fn criticality(&self) -> f64 {
        self.slacks.iter().filter(|&&slack| slack == 0.0).count() as f64 / SLACK_POINTS as f64
    }

    pub fn median_slack(&self) -> f64 {
        self.slacks[SLACK_POINTS / 2]
    }

    /// What its request's relative response time gains if it takes `extra` seconds longer, with a share of its slack.
    #[inline]
    pub fn added_delay(&self, extra: f64, slack_share: f64) -> f64 {
        let total: f64 = self.slacks.iter().map(|slack| (extra - slack_share * slack).max(0.0)).sum();
        self.urgency * total / SLACK_POINTS as f64
    }
}

fn sums_by_stage(flows: &FlowLayout, flow: FlowId, recorded: Span) -> BTreeMap<u32, Sums> {
    let mut all: BTreeMap<u32, Sums> = BTreeMap::new();
    for SampledRequest { ideal, calls } in flows.for_sampling().sample(flow, recorded) {
        let mut starts: Vec<Span> = calls.iter().map(|call| call.timing.start).collect();
        starts.sort_unstable();
        let ideal = ideal.max(SHORTEST_IDEAL).as_secs_f64();
        for call in &calls {
            let SampledCall { timing, run_time, .. } = *call;
            let Sums { role, slacks } = all.entry(call.stage.0).or_default();
            role.held += (timing.end - timing.start - run_time).as_secs_f64();
            role.urgency += 1.0 / ideal;
            role.progress += timing.start.as_secs_f64() / ideal;
            role.later_calls += (calls.len() - starts.partition_point(|&start| start <= timing.start)) as f64;
            slacks.push(timing.slack.as_secs_f64());

            let Some(work) = &flows.stages[call.stage.0 as usize].work else { continue };
            let exchanged_mb = work.input_mb + if call.is_synchronous { work.output_mb } else { 0.0 };
            for &source in &call.sources {
                all.entry(calls[source].stage.0).or_default().role.onward_mb +=
                    exchanged_mb / call.sources.len() as f64;
            }
        }
    }
    all
}

impl Sums {
    /// `stated` has what the plan says of the step.
    fn into_means(mut self, stated: &Role) -> Role {
        self.slacks.sort_by(f64::total_cmp);
        let count = self.slacks.len() as f64;
        let quantile = |point: usize| self.slacks[((point as f64 + 0.5) / SLACK_POINTS as f64 * count) as usize];
        Role {
            held: self.role.held / count,
            onward_mb: self.role.onward_mb / count,
            urgency: self.role.urgency / count,
            progress: self.role.progress / count,
            later_calls: self.role.later_calls / count,
            slacks: std::array::from_fn(quantile),
            ..*stated
        }
    }
}
