//! A plan as data: services, and the pools that they run on. `docs/replay.md` describes its file.

mod check;
mod check_flows;
mod file;
mod flow;
mod graph;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use tidescale_cloud::{Arch, Distribution, Door, ScalingRate, Sharing};
use tidescale_control::ScalerSettings;
use tidescale_kernel::Span;
use tidescale_models::Usd;

use crate::Dispatch;
pub(crate) use check::MOST_AT_ONCE;
pub use file::PlanFile;
pub use flow::{Flow, Network, Next, Step};
pub use graph::{Graph, inner_seconds};

const FORMAT_VERSION: u32 = 1;
/// The names by which a pool's `type` asks for the cloud's functions.
const FUNCTION_TYPES: [&str; 2] = ["lambda", "functions"];
/// The `type` of a pool of Fargate tasks.
pub const FARGATE: &str = "fargate";
/// The `type` of a pool of Kubernetes pods.
pub const POD: &str = "pod";
/// The `type` of a pool of Cloud Run's containers.
pub const CLOUD_RUN: &str = "cloud-run";

/// Services and how they are deployed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Plan {
    /// The version of the file's format.
    pub format_version: u32,
    /// The price book: a preset's name, or a path from the plan's folder.
    pub cloud: String,
    /// What stands in front. By default a load balancer or, for functions alone, what the cloud says.
    pub front_door: Option<Door>,
    /// The services, by name.
    pub services: IndexMap<String, Service>,
    /// The pools, by name.
    pub pools: IndexMap<String, Pool>,
    /// The kinds of request that pass through several services, by name. With none, each request calls one service.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub flows: IndexMap<String, Flow>,
    /// The steps of the flows, by name.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub steps: IndexMap<String, Step>,
    /// What a message between two steps takes, beside the time of its data.
    pub network: Option<Network>,
}

/// What a request needs, and where it may run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Service {
    /// How long a request takes alone on a whole vCPU: the mean or, with `run_time_p99`, the median.
    pub run_time: Option<Span>,
    /// The 99th percentile of run times, which makes them log-normal.
    pub run_time_p99: Option<Span>,
    /// How run times vary; by default not at all.
    pub distribution: Option<Distribution>,
    /// A log-normal run time's standard deviation over its mean.
    pub run_time_variation: Option<f64>,
    /// Measured run times to draw from, instead of all the above.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub run_times: Vec<Span>,
    /// Whether run times that the trace records are used instead; by default they are, for a plan's only service.
    pub use_trace_run_times: Option<bool>,
    /// The part of the mean run time that is spent computing; by default all of it.
    pub cpu_time: Option<Span>,
    /// The memory that a request needs.
    pub memory_mb: Option<f64>,
    /// The size of the function in which the run times were measured, if that has less than a vCPU.
    pub measured_at_mb: Option<f64>,
    /// The size of a request.
    pub request_kb: Option<f64>,
    /// The size of a response.
    pub response_kb: Option<f64>,
    /// Its share of the traffic. Services without one split the rest evenly.
    pub share: Option<f64>,
    /// Its pools, in order of overflow.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pools: Vec<String>,
}

/// Instances of one size, or functions. What is left out comes from the price book.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Pool {
    /// `type`: a VM type of the price book, `lambda`, `fargate`, `pod` or `cloud-run`.
    #[serde(rename = "type")]
    pub kind: Option<String>,
    /// The processor of a function, a task or a pod; by default x86.
    pub arch: Option<Arch>,
    /// The VM type of a pod's node; by default the one where it costs least.
    pub node: Option<String>,
    /// The vCPUs of an instance; a fraction will do.
    pub vcpus: Option<f64>,
    /// The memory of an instance, or the size of a function.
    pub memory_mb: Option<f64>,
    /// The price of an instance.
    pub usd_per_hour: Option<Usd>,
    /// How many times as fast as in the services' run times a vCPU computes.
    pub speed: Option<f64>,
    /// How long a request may take before it fails.
    pub timeout: Option<Span>,
    /// How long an idle function, or an instance that a request started, lives.
    pub idle_limit: Option<Span>,
    /// The instances or warm containers at the start. By default, what the scaler would hold for the first minute.
    pub initial: Option<u32>,
    /// Where requests wait that find no room.
    pub queue: Option<QueueBounds>,
    /// Its zone's name. Data between zones is billed. Pools without a zone are in the same one.
    pub zone: Option<String>,
    /// The speed of one transfer to or from it.
    pub mb_per_second: Option<f64>,

    /// The requests that an instance serves at once; by default as many as fit in its memory.
    pub concurrency: Option<u32>,
    /// How they share its vCPUs; by default [`Sharing::Shared`].
    pub sharing: Option<Sharing>,
    /// Which instance gets a request; by default each in turn.
    pub dispatch: Option<Dispatch>,
    /// The vCPUs against which a scaler measures CPU use, as a pod's request; by default all.
    pub cpu_request: Option<f64>,
    /// How long an instance takes from its start to its first request.
    pub boot_time: Option<Span>,
    /// How long a retired instance stays at least.
    pub drain_time: Option<Span>,
    /// How late the scaler gets its metrics.
    pub metrics_delay: Option<Span>,
    /// How an instance's time is billed.
    pub billing: Option<Billing>,
    /// The instances that are paid for whether they run or not, at the cloud's `commitment_discount`.
    pub committed: Option<u32>,
    /// What starts and stops instances.
    pub scaler: Option<ScalerSettings>,
    /// Instead of a scaler: requests start instances, and `idle_limit` stops them.
    pub on_request: Option<OnRequest>,

    /// How long a function's new container takes to start.
    pub cold_start: Option<Span>,
    /// The most calls at once, over all services of the pool.
    pub concurrency_limit: Option<u32>,
    /// Whether a call past a limit is dropped at once instead of waiting.
    pub refuse_when_full: Option<bool>,
    /// How fast containers may start.
    pub scaling: Option<ScalingRate>,
    /// The containers that are kept warm for each service.
    pub provisioned: Option<u32>,
}

/// Past either bound, a waiting request is dropped.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct QueueBounds {
    /// The most requests that wait in the whole pool.
    pub capacity: Option<u32>,
    /// The longest that one waits.
    pub longest_wait: Option<Span>,
}

/// How an instance's time is billed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Billing {
    /// Whether the boot is billed.
    pub boot_billed: Option<bool>,
    /// The least that one start is billed for.
    pub minimum: Option<Span>,
    /// On Cloud Run, whether an instance is billed only while it has requests; by default it is.
    pub by_request: Option<bool>,
}

/// The bounds of a pool whose instances are started by requests.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct OnRequest {
    /// The instances that are never stopped.
    pub min: u32,
    /// The most.
    pub max: u32,
    /// Also keeps CPU and requests at once at this share of an instance's, as Cloud Run does.
    pub target: Option<f64>,
}

impl Default for Plan {
    fn default() -> Self {
        Self {
            format_version: FORMAT_VERSION,
            cloud: "aws".to_owned(),
            front_door: None,
            services: IndexMap::new(),
            pools: IndexMap::new(),
            flows: IndexMap::new(),
            steps: IndexMap::new(),
            network: None,
        }
    }
}

impl Default for OnRequest {
    fn default() -> Self {
        Self { min: 0, max: 100, target: None }
    }
}

impl Pool {
    /// Whether its `type` is the cloud's functions.
    pub fn is_functions(&self) -> bool {
        FUNCTION_TYPES.iter().any(|name| self.is(name))
    }

    /// Whether its `type` is `kind`, in any letter case.
    pub fn is(&self, kind: &str) -> bool {
        self.kind.as_ref().is_some_and(|own| kind.eq_ignore_ascii_case(own.trim()))
    }

    /// Whether it is on Cloud Run and billed only while it has requests.
    pub fn is_billed_by_request(&self) -> bool {
        self.is(CLOUD_RUN) && self.billing.as_ref().and_then(|billing| billing.by_request) != Some(false)
    }
}
