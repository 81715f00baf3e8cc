//! What each service asks for, from the plan and from the trace.

use tidescale_cloud::{Application, Cloud};
use tidescale_files::InputError;
use tidescale_kernel::Span;
use tidescale_models::ServiceTime;

use super::TraceFacts;
use crate::simulation::RunTimes;
use crate::{Plan, Service};

/// A CPU time may pass the trace's mean run time by this factor, since that mean is a sample's.
const CPU_TIME_SLACK: f64 = 1.1;

#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct Demand {
    pub name: String,
    /// Its calls for each request of the whole traffic, and those of them that come through the front door.
    pub share: f64,
    pub entry_share: f64,
    pub run_times: RunTimes,
    /// Whether a request's own run time in the trace is used instead.
    pub takes_recorded: bool,
    /// What such a time is multiplied by, to be that on a whole vCPU.
    pub recorded_factor: f64,
    /// On a whole vCPU.
    pub mean_run_time: Span,
    /// With the calls that it waits for.
    pub mean_stay: Span,
    /// The request's and the response's.
    pub payloads_kb: [f64; 2],
    /// The share of a run time that is spent computing, if the plan says.
    pub stated_cpu_share: Option<f64>,
    pub memory_mb: Option<f64>,
    /// Places among the plan's pools, in order of overflow.
    pub pools: Vec<usize>,
}

/// What the flows ask of one service.
#[derive(Clone, Default)]
pub(super) struct Calls {
    pub are_possible: bool,
    pub per_request: f64,
    /// The time in a request of those calls whose steps state their run times.
    pub stated_seconds: f64,
    /// Whether any step leaves its run times to the service.
    pub need_run_times: bool,
}

impl Demand {
    /// One for each service. What was assumed is added to `notes`.
    pub fn all(
        plan: &Plan,
        cloud: &Cloud,
        trace: &TraceFacts,
        notes: &mut Vec<String>,
    ) -> Result<Vec<Self>, InputError> {
        if plan.services.len() > 1 && plan.services.values().all(|service| service.share.is_none()) {
            notes.push("The services split the traffic evenly; `share` gives each its own part.".to_owned());
        }
        let demands = plan.services.iter().zip(plan.shares()).map(|((name, service), share)| {
            Self::of(plan, (name, service, share), cloud, trace, notes)
                .map_err(|error| error.at_key(format!("services.{name}")))
        });
        demands.collect()
    }

    /// One for each service of a plan with flows. Its mean times are still the service's own.
    pub(super) fn of_flows(
        plan: &Plan,
        calls: &[Calls],
        cloud: &Cloud,
        trace: &TraceFacts,
        notes: &mut Vec<String>,
    ) -> Result<Vec<Self>, InputError> {
        let demands = plan.services.iter().zip(calls).map(|((name, service), calls)| {
            let mut service = service.clone();
            if !calls.need_run_times {
                service.use_trace_run_times = Some(false);
                if stated_run_times(&service).is_none() {
                    let is_called = calls.per_request > 0.0;
                    let mean = is_called.then(|| Span::from_secs_f64(calls.stated_seconds / calls.per_request));
                    service.run_times = vec![mean.or(service.cpu_time).unwrap_or_default()];
                }
            }
            Self::of(plan, (name, &service, calls.per_request), cloud, trace, notes)
                .map_err(|error| error.at_key(format!("services.{name}")))
        });
        demands.collect()
    }

    /// Without a CPU time, a request is taken to compute throughout.
    pub fn cpu_share(&self) -> f64 {
        self.stated_cpu_share.unwrap_or(1.0)
    }

    fn of(
        plan: &Plan,
        (name, service, share): (&str, &Service, f64),
        cloud: &Cloud,
        trace: &TraceFacts,
        notes: &mut Vec<String>,
    ) -> Result<Self, InputError> {
        if service.pools.is_empty() {
            return Err(InputError::new("it has no pool to run on", "list some, as in pools = [\"web\"]"));
        }
        let stated = stated_run_times(service);
        // One log's run times cannot be those of several services that each state their own.
        let by_default = plan.services.len() == 1 || stated.is_none();
        let takes_recorded = trace.has_run_times && service.use_trace_run_times.unwrap_or(by_default);
        if takes_recorded {
            notes.push(format!("Each request of {name} takes its own run time from the trace."));
        }
        let of_trace = trace.run_time.map(|mean| (RunTimes::Drawn(ServiceTime::deterministic(mean)), mean));
        let is_stated = stated.is_some();
        let Some((run_times, mean)) = stated.or(of_trace) else {
            let mend = "add it, as in run_time = \"200ms\"";
            return Err(InputError::new("`run_time` is missing, and the trace has no run times", mend));
        };
        if !is_stated && !takes_recorded {
            notes.push(format!("Every request of {name} runs for the trace's mean, {mean}."));
        }
        let measured_at_mb = service.measured_at_mb.or(trace.measured_at_mb.filter(|_| takes_recorded));
        let recorded_factor = match (measured_at_mb, service.cpu_time) {
            (Some(memory_mb), Some(cpu_time)) => whole_vcpu_factor(cloud, memory_mb, mean, cpu_time)?,
            _ => 1.0,
        };
        if recorded_factor < 1.0 && !takes_recorded {
            let error = InputError::new("it applies to the trace's run times, and it has none", "remove it");
            return Err(error.at_key("measured_at_mb"));
        }
        let on_whole_vcpu = |time: Span| Span::from_secs_f64(time.as_secs_f64() * recorded_factor);
        let mean = on_whole_vcpu(mean);
        if recorded_factor < 1.0 {
            notes.push(format!("Those were measured with less than a vCPU. On a whole one their mean is {mean}."));
        }
        let mut stated_cpu_share = None;
        if let Some(cpu_time) = service.cpu_time {
            let cpu_share = cpu_time.as_secs_f64() / mean.max(Span::from_nanos(1)).as_secs_f64();
            if cpu_share > if is_stated && service.run_times.is_empty() { 1.0 } else { CPU_TIME_SLACK } {
                let cause = format!("{cpu_time} is more than the mean run time, {mean}, of which it is a part");
                return Err(InputError::new(cause, "give at most that").at_key("cpu_time"));
            }
            stated_cpu_share = Some(cpu_share.min(1.0));
        }
        let memory_of_trace = trace.memory_mb.filter(|_| service.memory_mb.is_none() && plan.services.len() == 1);
        notes.extend(memory_of_trace.map(|used| format!("The trace shows {used:.0} MB in use.")));
        let mean_run_time = trace.run_time.filter(|_| takes_recorded).map_or(mean, on_whole_vcpu);
        Ok(Self {
            name: name.to_owned(),
            share,
            entry_share: share,
            run_times,
            takes_recorded,
            recorded_factor,
            mean_run_time,
            mean_stay: mean_run_time,
            payloads_kb: [service.request_kb, service.response_kb].map(Option::unwrap_or_default),
            stated_cpu_share,
            memory_mb: service.memory_mb.or(memory_of_trace.map(f64::ceil)),
            pools: service.pools.iter().filter_map(|name| plan.pools.get_index_of(name)).collect(),
        })
    }
}

/// The run time on a whole vCPU over the `measured` one in a function of `memory_mb`.
#[doc(hidden)]
pub fn whole_vcpu_factor(cloud: &Cloud, memory_mb: f64, measured: Span, cpu_time: Span) -> Result<f64, InputError> {
    let measured_seconds = measured.max(Span::from_nanos(1)).as_secs_f64();
    let computing_seconds = cpu_time.as_secs_f64() / cloud.function_vcpus(memory_mb);
    if computing_seconds > CPU_TIME_SLACK * measured_seconds {
        let cause = format!(
            "{cpu_time} take {computing_seconds:.3} s in a function of {memory_mb} MB, and its runs took only {measured}"
        );
        return Err(InputError::new(cause, "give the CPU time on a whole vCPU").at_key("cpu_time"));
    }
    let computing_share = (computing_seconds / measured_seconds).min(1.0);
    Ok(1.0 - computing_share * (1.0 - cloud.function_vcpus(memory_mb)))
}

/// The run times that the plan gives, and their mean.
pub(super) fn stated_run_times(service: &Service) -> Option<(RunTimes, Span)> {
    if !service.run_times.is_empty() {
        let total_seconds: f64 = service.run_times.iter().map(|time| time.as_secs_f64()).sum();
        let mean = Span::from_secs_f64(total_seconds / service.run_times.len() as f64);
        return Some((RunTimes::Samples(service.run_times.as_slice().into()), mean));
    }
    let mut application = Application::new(service.run_time?, 0.0);
    application.distribution = service.distribution.unwrap_or_default();
    application.run_time_variation = service.run_time_variation.unwrap_or(application.run_time_variation);
    let by_percentiles =
        service.run_time_p99.and_then(|p99| ServiceTime::from_median_and_p99(application.run_time, p99));
    let distribution = by_percentiles.unwrap_or_else(|| application.service_time());
    Some((RunTimes::Drawn(distribution), distribution.mean()))
}
