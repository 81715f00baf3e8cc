//! Flows as data: the steps that a request takes through several services. `docs/workflows.md` describes them.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use tidescale_cloud::Distribution;
use tidescale_files::InputError;
use tidescale_kernel::Span;
use tidescale_workload::{RateCurve, Workload};

use super::check::normalised;
use super::{Plan, Service};
use crate::simulation::FlowId;

/// One kind of request, with its traffic.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Flow {
    /// What it does, in order. Here and in a [`Step`], a name is a step's or else a service's.
    pub steps: Vec<String>,
    /// Its share of the replay's traffic. Flows without one split the rest evenly.
    pub share: Option<f64>,
    /// Its requests a second. If the replay is given traffic, the flows split that in proportion to their rates.
    pub rate: Option<f64>,
    /// A traffic file of its own, as a path from the plan's folder.
    pub traffic: Option<String>,
    /// The function or series of that file.
    pub select: Option<String>,
    /// Whether the cloud's workflow service runs it, and bills each step.
    pub orchestrated: Option<bool>,
    /// What passing from one step to the next takes, outside synchronous calls.
    pub step_delay: Option<Span>,
}

/// A part of a flow. It waits, calls its service, runs its branches, repeats all that, and goes on to the next.
/// A branch is the named step and those that follow it by `next`. A service holds its slot while the branches run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Step {
    /// A delay that uses no service.
    pub wait: Option<Span>,
    /// The service that it calls.
    pub service: Option<String>,
    /// As in a [`Service`], whose run times these replace. They leave out the branches.
    pub run_time: Option<Span>,
    /// As in a service.
    pub run_time_p99: Option<Span>,
    /// As in a service.
    pub distribution: Option<Distribution>,
    /// As in a service.
    pub run_time_variation: Option<f64>,
    /// As in a service.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub run_times: Vec<Span>,
    /// The data that its call takes, from the caller or from the calls just before it.
    pub input_kb: Option<f64>,
    /// The data that its call returns to a synchronous caller.
    pub output_kb: Option<f64>,

    /// Branches that run one after another.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<String>,
    /// Branches that run at once. The step ends with the last of them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parallel: Vec<String>,
    /// Branches of which one runs, each with its probability. With the rest, none does.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub choice: IndexMap<String, f64>,

    /// How often the step runs; by default once.
    pub times: Option<u32>,
    /// How many of those times run at once; by default one.
    pub at_once: Option<u32>,
    /// The probability that it runs once more, after each time.
    pub again: Option<f64>,
    /// What follows. With nothing, the branch ends.
    pub next: Option<Next>,
}

/// What follows a step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "a name, or a table of names with their probabilities")]
#[non_exhaustive]
pub enum Next {
    /// Always this.
    Step(String),
    /// One of these, each with its probability. With the rest, the branch ends.
    ByChance(IndexMap<String, f64>),
}

/// What a message takes one way, however small. Within an instance it takes nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Network {
    /// Within a zone; by default nothing.
    pub latency: Option<Span>,
    /// From one zone to another; by default a millisecond more.
    pub latency_between_zones: Option<Span>,
}

impl Step {
    /// Its run times, as a service would state them.
    pub(crate) fn as_service(&self) -> Service {
        Service {
            run_time: self.run_time,
            run_time_p99: self.run_time_p99,
            distribution: self.distribution,
            run_time_variation: self.run_time_variation,
            run_times: self.run_times.clone(),
            ..Service::default()
        }
    }
}

impl Plan {
    /// Poisson arrivals for `duration` at the sum of the flows' rates, if they state any.
    pub fn traffic_at_stated_rates(&self, duration: Span) -> Option<Result<Workload, InputError>> {
        let rate = self.flows.values().filter_map(|flow| flow.rate).reduce(|sum, rate| sum + rate)?;
        Some(RateCurve::from_bins(duration, vec![rate]).map(Workload::poisson))
    }

    /// The flows without a traffic file of their own.
    pub(super) fn sharing_flows(&self) -> impl Iterator<Item = (FlowId, &String, &Flow)> + Clone {
        let all = (0..).map(FlowId).zip(&self.flows);
        all.filter(|(_, (_, flow))| flow.traffic.is_none()).map(|(id, (name, flow))| (id, name, flow))
    }

    /// Each of those with its share of the replay's traffic.
    pub(crate) fn flow_shares(&self) -> Vec<(FlowId, f64)> {
        let all_rates: f64 = self.flows.values().filter_map(|flow| flow.rate).sum();
        let share_of = |flow: &Flow| flow.rate.filter(|_| all_rates > 0.0).map(|rate| rate / all_rates).or(flow.share);
        let shares = normalised(self.sharing_flows().map(|(_, _, flow)| share_of(flow)).collect());
        self.sharing_flows().map(|(id, _, _)| id).zip(shares).collect()
    }
}
