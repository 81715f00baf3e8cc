//! The rules and prices of a real platform, beyond the hybrid paper's model. A cloud may have none of them.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use tidescale_kernel::Span;
use tidescale_models::Usd;

/// The table `platform` of a price book. `data/cloud/aws.toml` explains each key with its source.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Platform {
    /// Whose files `advise` writes; with none, only those that need no provider.
    pub provider: Option<Provider>,
    /// Whether the account's free tier is left for this service.
    pub free_tier: bool,
    /// The share off the price of instances that are paid for whether they run or not.
    pub commitment_discount: f64,
    /// A public IPv4 address.
    pub address_usd_per_hour: Usd,
    /// Functions.
    pub functions: FunctionRules,
    /// The gateway.
    pub gateway: GatewayRules,
    /// The load balancer.
    pub load_balancer: BalancerRules,
    /// What overflows from one pool to the next.
    pub router: RouterPrices,
    /// What a request of several steps pays and waits for between them.
    pub flows: FlowRules,
    /// What goes with any VM.
    pub vms: VmRules,
    /// More VM types than those of `vms.types`. Plans and advice use them; the paper's schedulers do not.
    pub vm_types: IndexMap<String, MachineType>,
    /// Containers that are rented by their size.
    pub fargate: Option<Fargate>,
    /// Pods on a share of a cluster's nodes.
    pub kubernetes: Option<Kubernetes>,
    /// Containers that requests start, and that serve many at once.
    pub cloud_run: Option<CloudRun>,
}

/// The workflow service, and the network between services.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct FlowRules {
    /// A state transition of an orchestrated flow.
    pub usd_per_transition: Usd,
    /// A gigabyte from one zone to another: what both ends pay together.
    pub usd_per_gb_between_zones: Usd,
    /// The speed of one transfer to or from an instance; with none, data takes no time.
    pub instance_mb_per_second: Option<f64>,
    /// The same for a function.
    pub function_mb_per_second: Option<f64>,
}

/// A cloud's vendor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Provider {
    /// Amazon Web Services.
    Aws,
    /// Google Cloud.
    Gcp,
}

/// A processor's architecture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Arch {
    /// Intel's and AMD's.
    #[default]
    #[serde(alias = "x86_64", alias = "amd64")]
    X86,
    /// Graviton and the like.
    #[serde(alias = "arm64")]
    Arm,
}

/// From this much a month on, a unit costs this share of its list price.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Tier {
    /// The monthly volume.
    pub from: f64,
    /// The share.
    pub share: f64,
}

/// What a function platform allows and gives.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct FunctionRules {
    /// A function has a whole vCPU at this size, and less in proportion below it.
    pub mb_per_vcpu: Option<f64>,
    /// The longest that a call runs.
    pub timeout: Option<Span>,
    /// The calls a second for each unit of the concurrency limit, and for each provisioned container.
    pub calls_per_container_second: Option<u32>,
    /// The part of the concurrency limit that cannot be provisioned.
    pub unreserved: u32,
    /// How long a throttled call that nobody waits for is retried.
    pub retry_for: Option<Span>,
    /// The largest request or response.
    pub most_payload_mb: Option<f64>,
    /// Whether a function has a free URL of its own.
    pub has_url: bool,
    /// In gigabyte-seconds.
    pub tiers: Vec<Tier>,
    /// The price of time on Arm over that on x86, where Arm is on sale.
    pub arm_price_share: Option<f64>,
    /// The tiers on Arm.
    pub arm_tiers: Vec<Tier>,
    /// The free tier's calls a month.
    pub free_requests: f64,
    /// Its gigabyte-seconds a month.
    pub free_gb_seconds: f64,
}

/// What the gateway allows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct GatewayRules {
    /// It gives up on an answer after this long.
    pub timeout: Option<Span>,
    /// The largest request or response.
    pub most_payload_mb: Option<f64>,
    /// In requests.
    pub tiers: Vec<Tier>,
}

/// What the load balancer allows and costs, beyond its prices in `front_door`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct BalancerRules {
    /// It gives up on an answer after this long, unless told otherwise.
    pub timeout: Option<Span>,
    /// The longest that it can be told.
    pub longest_timeout: Option<Span>,
    /// The largest request to, or response from, a function.
    pub most_function_payload_mb: Option<f64>,
    /// Its public addresses.
    pub addresses: u32,
    /// A gigabyte to or from an instance. Bytes or requests are billed, whichever cost more.
    pub usd_per_gb: Usd,
    /// The same to or from a function.
    pub usd_per_function_gb: Usd,
}

/// The price of a router.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct RouterPrices {
    /// For having it.
    pub usd_per_hour: Usd,
    /// For each request that passes it.
    pub usd_per_request: Usd,
}

/// What goes with a VM, and how its autoscaler behaves.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct VmRules {
    /// Its disk.
    pub disk_gb: f64,
    /// The disk's price.
    pub disk_usd_per_gb_month: Usd,
    /// Its public addresses, and a task's.
    pub addresses: u32,
    /// How long the load balancer keeps a retired VM or task.
    pub drain_time: Span,
    /// How late their metrics come.
    pub metrics_delay: Span,
    /// How often a VM's CPU is reported for free.
    pub free_metric_period: Span,
    /// The price of having it reported more often.
    pub monitoring_usd_per_hour: Usd,
    /// How long target tracking ignores a new VM, unless told otherwise.
    pub warm_up: Option<Span>,
    /// The share of its target below which target tracking scales in.
    pub scale_in_below: Option<f64>,
    /// What a burstable VM pays for CPU above its baseline.
    pub surplus_usd_per_vcpu_hour: Usd,
}

/// One type of VM.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct MachineType {
    /// Its vCPUs.
    pub vcpus: u32,
    /// Its memory, if that is known.
    pub memory_mb: Option<f64>,
    /// Its list price.
    pub usd_per_hour: Usd,
    /// Its processor.
    #[serde(default)]
    pub arch: Arch,
    /// For a burstable type, the share of its CPU that it may use on average over a day.
    pub baseline: Option<f64>,
}

/// A price by size.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct SizePrices {
    /// For each vCPU.
    pub usd_per_vcpu_hour: Usd,
    /// For each gigabyte of 1,024 MB.
    pub usd_per_gb_hour: Usd,
}

/// The sizes on sale with one number of vCPUs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Sizes {
    /// The vCPUs.
    pub vcpus: f64,
    /// The memories, in gigabytes.
    pub gb: Vec<f64>,
}

/// Containers that are rented by their size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Fargate {
    /// On x86.
    pub x86: SizePrices,
    /// On Arm.
    pub arm: Option<SizePrices>,
    /// From the image pull to the first request. It is billed.
    pub boot_time: Span,
    /// The least that a start is billed for.
    pub minimum: Span,
    /// What is on sale.
    pub sizes: Vec<Sizes>,
}

/// A cluster that exists anyway, in which a pod pays for what it takes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Kubernetes {
    /// The VM types that nodes may have. A pod goes on the one where its share costs least.
    pub nodes: Vec<String>,
    /// The share of a node that pods fill, after the system's own and the gaps.
    pub packing: f64,
    /// The cluster's fee.
    pub cluster_usd_per_hour: Usd,
    /// The nodes among which that is split.
    pub cluster_nodes: u32,
    /// From a pod's creation to its first request, on a node that has room.
    pub boot_time: Span,
    /// How long a retired pod stays.
    pub drain_time: Span,
    /// How late its metrics come.
    pub metrics_delay: Span,
}

/// Containers that requests start. Their cold start and idle limit are those of `functions`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct CloudRun {
    /// While it starts or serves, if it is billed by request.
    pub serving: SizePrices,
    /// While one of the minimum instances does neither.
    pub idle: SizePrices,
    /// For each request, likewise.
    pub usd_per_request: Usd,
    /// Time serving rounds up to a multiple of this.
    pub rounding: Span,
    /// For all of its life, if it is billed by instance.
    pub by_instance: SizePrices,
    /// The share of its CPU, and of its limit on requests at once, that is aimed at.
    pub target: f64,
    /// That limit, unless told otherwise.
    pub concurrency: u32,
    /// How long a request waits for room.
    pub longest_wait: Span,
    /// Or this many cold starts, if that is longer.
    pub longest_wait_in_starts: f64,
    /// The longest that a request runs.
    pub timeout: Span,
    /// What is on sale.
    pub sizes: Vec<Sizes>,
}
