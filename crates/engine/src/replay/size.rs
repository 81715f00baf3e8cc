//! The largest replay that is run. Each limit is on a product, so that a small plan cannot take hours.

use tidescale_files::InputError;
use tidescale_kernel::Span;
use tidescale_workload::Workload;

use super::layout::{Layout, Supply};

/// About an hour of one core.
const MOST_REQUESTS: f64 = 2e10;
const MOST_AT_ONCE: f64 = 1e6;
const MOST_INSTANCES_IN_ALL: f64 = 100_000.0;
const LONGEST: Span = Span::from_secs(5 * 366 * 86_400);
/// A scaler's decision takes about as long as looking at this many instances.
const DECISION_WORK: f64 = 50.0;
/// Decisions times instances: about a minute of one core.
const MOST_SCALING_WORK: f64 = 1e10;
const SHORTER: &str = "take a part of the traffic with --duration, or less of it with --scale";

pub(super) fn check(layout: &Layout, workload: &Workload) -> Result<(), InputError> {
    let requests = workload.expected_requests();
    if requests > MOST_REQUESTS {
        let cause = format!("the traffic has {requests:.2e} requests, and the limit is {MOST_REQUESTS:e}");
        return Err(InputError::new(cause, SHORTER));
    }
    let steps = requests * layout.flows.as_ref().map_or(0.0, |flows| flows.runs.iter().sum());
    if steps > MOST_REQUESTS {
        let cause = format!("the traffic's requests run {steps:.2e} steps, and the limit is {MOST_REQUESTS:e}");
        return Err(InputError::new(cause, SHORTER));
    }
    if workload.duration() > LONGEST {
        return Err(InputError::new("the traffic lasts longer than the limit of 5 years", SHORTER));
    }
    let peak_rate = workload.rate_curve().peak_rate();
    let run_seconds: f64 = layout.demands.iter().map(|demand| demand.share * demand.mean_stay.as_secs_f64()).sum();
    let at_once = (peak_rate * run_seconds).min(requests);
    if at_once > MOST_AT_ONCE {
        let cause = format!("{at_once:.2e} requests would run at once, and the limit is {MOST_AT_ONCE:e}");
        return Err(InputError::new(cause, "check the run time's unit, or use --scale"));
    }

    let mut instances = 0.0;
    let mut work = 0.0;
    for (name, supply) in &layout.pools {
        let Supply::Instances(pool) = supply else { continue };
        let count = pool.on_request.as_ref().map_or(pool.initial_at(peak_rate), |bounds| bounds.max);
        instances += f64::from(count);
        if let Some(new_scaler) = &pool.scaler {
            let decisions = workload.duration().as_secs_f64() / new_scaler().period().as_secs_f64();
            work +=
                decisions * (DECISION_WORK + f64::from(count) + pool.steady_metrics(peak_rate).in_flight.min(at_once));
        }
        let key = format!("pools.{name}");
        if instances > MOST_INSTANCES_IN_ALL {
            let cause = format!("with this pool there are {instances} instances, and the limit is 100,000 in all");
            return Err(InputError::new(cause, "use fewer and larger instances").at_key(key));
        }
        if work > MOST_SCALING_WORK {
            let cause = format!(
                "the scalers' decisions times their instances and requests at once pass the limit of {MOST_SCALING_WORK:e}"
            );
            return Err(InputError::new(cause, format!("give the scaler a longer `period`, or {SHORTER}")).at_key(key));
        }
    }
    Ok(())
}
