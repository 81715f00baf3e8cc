//! What can be checked of a plan without its cloud and traffic. The limits keep a run's time and memory bounded.

use std::ops::RangeInclusive;

use tidescale_cloud::Distribution;
use tidescale_control::{MOST_INSTANCES, Metric};
use tidescale_files::InputError;
use tidescale_kernel::Span;

use super::{CLOUD_RUN, FARGATE, FORMAT_VERSION, POD, Plan, Pool, Service};

const MOST_SERVICES: usize = 200;
const MOST_POOLS: usize = 200;
const MOST_POOLS_OF_A_SERVICE: usize = 8;
/// The most requests that run at once on one instance, or wait in one pool.
pub(crate) const MOST_AT_ONCE: u32 = 1_000_000;
const LONGEST: Span = Span::from_secs(30 * 86_400);
const LONGEST_METRICS_DELAY: Span = Span::from_secs(3_600);
const MEMORY_MB: RangeInclusive<f64> = 1e-3..=1e9;
pub(super) const PAYLOAD_KB: RangeInclusive<f64> = 0.0..=1e9;
const VCPUS: RangeInclusive<f64> = 1e-3..=4_096.0;
/// Shares such as 0.333 three times add up to 1 within this.
pub(super) const SHARE_SLACK: f64 = 0.002;

pub(super) fn version(version: i64) -> Result<(), InputError> {
    InputError::unless(version == i64::from(FORMAT_VERSION), "format_version", version, "1, or a newer tidescale")
}

impl Plan {
    /// Checks the names and every setting's range. An error names the key.
    pub fn validate(&self) -> Result<(), InputError> {
        version(self.format_version.into())?;
        length("services", self.services.len(), MOST_SERVICES)?;
        length("pools", self.pools.len(), MOST_POOLS)?;
        if self.services.is_empty() {
            return Err(InputError::new("the plan has no service", "add a table such as [services.api]"));
        }
        for (name, service) in &self.services {
            self.check_service(service).map_err(|error| error.at_key(format!("services.{name}")))?;
        }
        for (name, pool) in &self.pools {
            check_pool(pool).map_err(|error| error.at_key(format!("pools.{name}")))?;
        }
        check_shares("services", self.services.iter().map(|(name, service)| (name, service.share)))?;
        self.check_flows()
    }

    /// Each service's share of the traffic.
    pub(crate) fn shares(&self) -> Vec<f64> {
        normalised(self.services.values().map(|service| service.share).collect())
    }

    fn check_service(&self, service: &Service) -> Result<(), InputError> {
        check_run_times(service)?;
        time("cpu_time", service.cpu_time)?;
        number("memory_mb", service.memory_mb, MEMORY_MB)?;
        number("measured_at_mb", service.measured_at_mb, MEMORY_MB)?;
        number("request_kb", service.request_kb, PAYLOAD_KB)?;
        number("response_kb", service.response_kb, PAYLOAD_KB)?;
        number("share", service.share, 0.0..=1.0)?;
        length("pools", service.pools.len(), MOST_POOLS_OF_A_SERVICE)?;
        for (place, name) in service.pools.iter().enumerate() {
            let error = if self.pools.is_empty() {
                InputError::new(format!("there is no pool named `{name}`"), format!("add a table [pools.{name}]"))
            } else if !self.pools.contains_key(name) {
                let nearest = tidescale_files::suggest(name, self.pools.keys());
                InputError::new(format!("there is no pool named `{name}`"), format!("add [pools.{name}], or {nearest}"))
            } else if service.pools[..place].contains(name) {
                InputError::new(format!("`{name}` is listed twice"), "list each pool once")
            } else {
                continue;
            };
            return Err(error.at_key(format!("pools[{place}]")));
        }
        Ok(())
    }
}

/// Those without a share split the rest evenly.
pub(super) fn normalised(shares: Vec<Option<f64>>) -> Vec<f64> {
    let given: f64 = shares.iter().flatten().sum();
    let others = shares.iter().filter(|share| share.is_none()).count();
    let total = if others == 0 { given } else { 1.0 };
    shares.iter().map(|share| share.unwrap_or((1.0 - given) / others as f64) / total).collect()
}

/// `table` is that of the services or of the flows.
pub(super) fn check_shares<'a>(
    table: &str,
    shares: impl Iterator<Item = (&'a String, Option<f64>)> + Clone,
) -> Result<(), InputError> {
    let given: f64 = shares.clone().filter_map(|(_, share)| share).sum();
    let leaves_rest = shares.clone().any(|(_, share)| share.is_none());
    let adds_up = if leaves_rest { given <= 1.0 } else { (given - 1.0).abs() <= SHARE_SLACK };
    match shares.filter(|(_, share)| share.is_some()).last() {
        Some((name, _)) if !adds_up => {
            let cause = format!("the {table}' shares of the traffic add up to {given:.3}");
            Err(InputError::new(cause, "make them add up to 1").at_key(format!("{table}.{name}.share")))
        }
        _ => Ok(()),
    }
}

pub(super) fn check_run_times(service: &Service) -> Result<(), InputError> {
    time("run_time", service.run_time)?;
    time("run_time_p99", service.run_time_p99)?;
    time("run_times", service.run_times.iter().max().copied())?;
    number("run_time_variation", service.run_time_variation, 0.0..=100.0)?;
    let shape = [
        ("run_time_p99", service.run_time_p99.is_some()),
        ("distribution", service.distribution.is_some()),
        ("run_time_variation", service.run_time_variation.is_some()),
    ];
    if !service.run_times.is_empty() {
        refuse(&[("run_time", service.run_time.is_some())], "`run_times` gives the run times already", "remove one")?;
        return refuse(&shape, "`run_times` says already how run times vary", "remove one");
    }
    if service.run_time.is_none() {
        return refuse(&shape, "it shapes `run_time`, which is missing", "add that, or remove this");
    }
    let is_log_normal = service.distribution == Some(Distribution::LogNormal);
    if let Some(p99) = service.run_time_p99 {
        let others = [("distribution", service.distribution.is_some() && !is_log_normal), shape[2]];
        refuse(&others, "`run_time_p99` says already how run times vary", "remove one")?;
        let is_above = service.run_time.is_some_and(|median| Span::ZERO < median && median <= p99);
        InputError::unless(is_above, "run_time_p99", p99, "at least `run_time`, which must be above zero")
    } else if is_log_normal {
        Ok(())
    } else {
        refuse(&shape[2..], "only a log-normal run time has this setting", "add `distribution = \"log-normal\"`")
    }
}

fn check_pool(pool: &Pool) -> Result<(), InputError> {
    number("vcpus", pool.vcpus, VCPUS)?;
    number("cpu_request", pool.cpu_request, VCPUS)?;
    number("memory_mb", pool.memory_mb, MEMORY_MB)?;
    number("usd_per_hour", pool.usd_per_hour.map(|price| price.0), 0.0..=1e6)?;
    number("mb_per_second", pool.mb_per_second, 1e-3..=1e9)?;
    number("speed", pool.speed, 1e-3..=1e3)?;
    count("initial", pool.initial, 0..=MOST_INSTANCES)?;
    count("committed", pool.committed, 0..=MOST_INSTANCES)?;
    count("concurrency", pool.concurrency, 1..=MOST_AT_ONCE)?;
    count("concurrency_limit", pool.concurrency_limit, 1..=MOST_AT_ONCE)?;
    count("provisioned", pool.provisioned, 0..=MOST_AT_ONCE)?;
    count("scaling.starts", pool.scaling.map(|rate| rate.starts), 1..=MOST_AT_ONCE)?;
    count("queue.capacity", pool.queue.as_ref().and_then(|queue| queue.capacity), 0..=MOST_AT_ONCE)?;
    for (key, value) in [
        ("timeout", pool.timeout),
        ("idle_limit", pool.idle_limit),
        ("boot_time", pool.boot_time),
        ("drain_time", pool.drain_time),
        ("cold_start", pool.cold_start),
        ("scaling.per", pool.scaling.map(|rate| rate.per)),
        ("queue.longest_wait", pool.queue.as_ref().and_then(|queue| queue.longest_wait)),
        ("billing.minimum", pool.billing.as_ref().and_then(|billing| billing.minimum)),
    ] {
        time(key, value)?;
    }
    let delay = pool.metrics_delay.unwrap_or_default();
    InputError::unless(delay <= LONGEST_METRICS_DELAY, "metrics_delay", delay, "a time of at most 1h")?;
    InputError::unless(pool.timeout != Some(Span::ZERO), "timeout", Span::ZERO, "a time above zero")?;
    check_type(pool)?;
    if pool.is_functions() { check_functions(pool) } else { check_instances(pool) }
}

/// The keys that only some types have.
fn check_type(pool: &Pool) -> Result<(), InputError> {
    let has_arch = pool.is_functions() || pool.is(FARGATE) || pool.is(POD);
    refuse(&[("arch", pool.arch.is_some() && !has_arch)], "this pool's type settles its processor", "remove it")?;
    refuse(&[("node", pool.node.is_some() && !pool.is(POD))], "only a pod has a node", "remove it")?;
    let by_request = pool.billing.as_ref().is_some_and(|billing| billing.by_request.is_some());
    refuse(&[("billing.by_request", by_request && !pool.is(CLOUD_RUN))], "only Cloud Run has it", "remove it")?;
    let of_scaled = [("scaler", pool.scaler.is_some()), ("committed", pool.committed.is_some())];
    if pool.is(CLOUD_RUN) {
        refuse(&of_scaled, "Cloud Run scales by itself", "remove it; on_request = { min = 1, max = 50 } bounds that")?;
    }
    let is_container = [FARGATE, POD, CLOUD_RUN].iter().any(|kind| pool.is(kind));
    let cause = "the price book gives a container's price";
    refuse(&[("usd_per_hour", pool.usd_per_hour.is_some() && is_container)], cause, "remove this, or remove `type`")
}

fn check_functions(pool: &Pool) -> Result<(), InputError> {
    refuse(&[("boot_time", pool.boot_time.is_some())], "a function has no boot", "write `cold_start`")?;
    let cause = "a function's container serves one request at a time";
    refuse(&[("concurrency", pool.concurrency.is_some_and(|most| most > 1))], cause, "write `concurrency_limit`")?;
    let of_instances = [
        ("usd_per_hour", pool.usd_per_hour.is_some()),
        ("sharing", pool.sharing.is_some()),
        ("dispatch", pool.dispatch.is_some()),
        ("cpu_request", pool.cpu_request.is_some()),
        ("drain_time", pool.drain_time.is_some()),
        ("metrics_delay", pool.metrics_delay.is_some()),
        ("billing", pool.billing.is_some()),
        ("committed", pool.committed.is_some()),
        ("scaler", pool.scaler.is_some()),
        ("on_request", pool.on_request.is_some()),
    ];
    refuse(&of_instances, "it applies to instances, and this pool has functions", "remove it")
}

fn check_instances(pool: &Pool) -> Result<(), InputError> {
    refuse(&[("cold_start", pool.cold_start.is_some())], "it applies to functions", "write `boot_time`")?;
    let of_functions = [
        ("concurrency_limit", pool.concurrency_limit.is_some()),
        ("refuse_when_full", pool.refuse_when_full.is_some()),
        ("scaling", pool.scaling.is_some()),
        ("provisioned", pool.provisioned.is_some()),
    ];
    refuse(&of_functions, "it applies to functions, and this pool has instances", "remove it")?;
    let of_metrics = [("metrics_delay", pool.metrics_delay.is_some()), ("cpu_request", pool.cpu_request.is_some())];
    match (&pool.scaler, &pool.on_request) {
        (Some(_), Some(_)) => refuse(&[("on_request", true)], "the pool has a scaler too", "remove one"),
        (Some(scaler), None) => {
            let cause = "the scaler stops this pool's instances";
            refuse(&[("idle_limit", pool.idle_limit.is_some())], cause, "remove it, or use `on_request`")?;
            scaler.validate().map_err(|error| error.at_key("scaler"))?;
            if scaler.metrics().is_empty() {
                // A pod's request sets its price too.
                let unused = if pool.is(POD) { &of_metrics[..1] } else { &of_metrics };
                refuse(unused, "this scaler reads no metric", "remove it")?;
                return refuse(&[("initial", pool.initial.is_some())], "the scaler gives the count", "remove it");
            }
            let is_external = scaler.metrics().iter().any(|metric| matches!(metric, Metric::External(_)));
            refuse(
                &[("scaler", is_external)],
                "a replay has no external metric",
                "use \"cpu\", \"rate\" or \"concurrency\"",
            )
        }
        (None, Some(bounds)) => {
            count("on_request.max", Some(bounds.max), bounds.min.max(1)..=MOST_INSTANCES)?;
            number("on_request.target", bounds.target, 0.01..=1.0)?;
            count("initial", pool.initial, bounds.min..=bounds.max)?;
            let unused = [of_metrics[0], of_metrics[1], ("drain_time", pool.drain_time.is_some())];
            refuse(&unused, "it applies under a scaler, and requests start this pool's instances", "remove it")
        }
        (None, None) => Ok(()),
    }
}

/// An error at the first of `keys` that is set.
pub(super) fn refuse(keys: &[(&str, bool)], cause: &str, mend: &str) -> Result<(), InputError> {
    match keys.iter().find(|(_, is_set)| *is_set) {
        Some((key, _)) => Err(InputError::new(cause, mend).at_key(*key)),
        None => Ok(()),
    }
}

pub(super) fn length(key: &str, length: usize, most: usize) -> Result<(), InputError> {
    if length <= most {
        return Ok(());
    }
    Err(InputError::new(format!("there are {length}, and the limit is {most}"), "split the plan").at_key(key))
}

pub(super) fn number(key: &str, value: Option<f64>, range: RangeInclusive<f64>) -> Result<(), InputError> {
    let Some(value) = value else { return Ok(()) };
    let wanted = format!("a number from {} to {}", range.start(), range.end());
    InputError::unless(range.contains(&value), key, value, &wanted)
}

pub(super) fn count(key: &str, value: Option<u32>, range: RangeInclusive<u32>) -> Result<(), InputError> {
    number(key, value.map(f64::from), f64::from(*range.start())..=f64::from(*range.end()))
}

pub(super) fn time(key: &str, value: Option<Span>) -> Result<(), InputError> {
    let value = value.unwrap_or_default();
    InputError::unless(value <= LONGEST, key, value, "a time of at most 30d")
}
