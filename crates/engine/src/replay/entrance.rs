//! A plan's front door.

use tidescale_cloud::{Behind, Cloud, Door, Prices};
use tidescale_files::InputError;
use tidescale_kernel::Span;

use super::demand::Demand;
use crate::plan::CLOUD_RUN;
use crate::{Plan, Pool};

pub(super) struct Entrance {
    pub door: Door,
    pub prices: Prices,
    /// How long it waits for an answer.
    pub patience: Span,
}

impl Entrance {
    /// An error names the whole key.
    pub fn of(
        plan: &Plan,
        cloud: &Cloud,
        demands: &[Demand],
        mean_rate: f64,
        notes: &mut Vec<String>,
    ) -> Result<Self, InputError> {
        let pools = || demands.iter().flat_map(|demand| &demand.pools).map(|&place| &plan.pools[place]);
        let behind = if demands.iter().any(|demand| demand.pools.len() > 1) {
            Behind::Router
        } else if pools().all(Pool::is_functions) {
            Behind::Functions
        } else {
            Behind::Instances
        };
        let has_urls = behind != Behind::Router && pools().all(|pool| pool.is_functions() || pool.is(CLOUD_RUN));
        let payload_kb = demands.iter().map(|demand| demand.entry_share * demand.payloads_kb.iter().sum::<f64>()).sum();
        let is_orchestrated = !plan.flows.is_empty() && plan.flows.values().all(|flow| flow.orchestrated == Some(true));
        let door = plan.front_door.unwrap_or_else(|| match behind {
            _ if is_orchestrated => Door::None,
            Behind::Functions => cloud.door_for_functions(mean_rate, payload_kb),
            _ if has_urls => Door::Url,
            _ => Door::LoadBalancer,
        });
        if door == Door::Url && !(has_urls && cloud.platform.functions.has_url) {
            let cause = "only functions or Cloud Run alone have a URL, and only in a cloud that offers one";
            return Err(InputError::new(cause, "write \"load-balancer\" or \"none\"").at_key("front_door"));
        }
        for demand in demands.iter().filter(|demand| demand.pools.iter().any(|&place| plan.pools[place].is_functions()))
        {
            check_payloads(demand, cloud, door)?;
        }

        // A load balancer's timeout is the user's to raise.
        let usual_timeout = cloud.platform.load_balancer.timeout.filter(|_| door == Door::LoadBalancer);
        if let Some(timeout) = usual_timeout.filter(|&timeout| demands.iter().any(|it| it.mean_stay > timeout)) {
            notes.push(format!("The load balancer's timeout is taken to be raised from its usual {timeout}."));
        }
        let patience = cloud.door_timeout(door).filter(|_| door != Door::LoadBalancer).unwrap_or(Span::MAX);
        Ok(Self { door, prices: cloud.door_prices(door, behind, payload_kb), patience })
    }
}

fn check_payloads(demand: &Demand, cloud: &Cloud, door: Door) -> Result<(), InputError> {
    let most_kb = cloud.most_function_payload_kb(door);
    for (key, size_kb) in ["request_kb", "response_kb"].into_iter().zip(demand.payloads_kb) {
        if size_kb > most_kb {
            let cause = format!("{size_kb} KB are more than the {most_kb} KB that reach a function by this front door");
            let error = InputError::new(cause, "use another `front_door`, or a pool of instances");
            return Err(error.at_key(format!("services.{}.{key}", demand.name)));
        }
    }
    Ok(())
}
