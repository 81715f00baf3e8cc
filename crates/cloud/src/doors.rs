//! What stands in front of a deployment: its price and its limits.

use std::fmt;

use serde::{Deserialize, Serialize};
use tidescale_kernel::Span;
use tidescale_models::Usd;

use crate::prices::DoorPrices;
use crate::{Cloud, FrontDoor, Prices, Usage};

const HOUR_SECONDS: f64 = 3_600.0;
const KB_PER_MB: f64 = 1_024.0;

/// What stands in front of a deployment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Door {
    /// An API gateway, for functions.
    Gateway,
    /// A load balancer.
    LoadBalancer,
    /// The free URL of a function or of a Cloud Run service.
    #[serde(alias = "function-url")]
    Url,
    /// Nothing that is billed, as for work from a queue.
    None,
}

/// What a front door leads to.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Behind {
    Functions,
    Instances,
    /// Instances with overflow, which takes a router.
    Router,
}

#[doc(hidden)]
impl Cloud {
    /// What `door` costs, for requests that carry `payload_kb` in all.
    pub fn door_prices(&self, door: Door, behind: Behind, payload_kb: f64) -> Prices {
        let platform = &self.platform;
        let mut prices = DoorPrices {
            transition: platform.flows.usd_per_transition,
            gb_between_zones: platform.flows.usd_per_gb_between_zones,
            ..DoorPrices::default()
        };
        let listed = match (door, behind) {
            (Door::Gateway, _) => self.front_door.functions,
            (Door::LoadBalancer, Behind::Instances) => self.front_door.vms,
            (Door::LoadBalancer, _) => self.front_door.hybrid,
            (Door::Url | Door::None, _) => FrontDoor::default(),
        };
        prices.hour = listed.usd_per_hour;
        prices.request = listed.usd_per_request;
        if door == Door::Gateway {
            prices.tiers.clone_from(&platform.gateway.tiers);
        } else if door == Door::LoadBalancer {
            let balancer = &platform.load_balancer;
            let gigabyte = if behind == Behind::Functions { balancer.usd_per_function_gb } else { balancer.usd_per_gb };
            prices.request = Usd(prices.request.0.max(gigabyte.0 * payload_kb / KB_PER_MB / KB_PER_MB));
            prices.addresses = platform.address_usd_per_hour * f64::from(balancer.addresses);
        }
        if behind == Behind::Router {
            prices.router = platform.router.clone();
        }
        Prices::of_door(prices)
    }

    /// The doors that functions can stand behind, the cheapest at `rate` requests a second first.
    pub fn doors_for_functions(&self, rate: f64, payload_kb: f64) -> Vec<Door> {
        let hour = Usage::of_front_door(HOUR_SECONDS, rate * HOUR_SECONDS);
        let cost = |door: &Door| self.door_prices(*door, Behind::Functions, payload_kb).charge(&hour).total().0;
        let mut doors = vec![Door::Gateway, Door::LoadBalancer];
        doors.extend(self.platform.functions.has_url.then_some(Door::Url));
        doors.sort_by(|a, b| cost(a).total_cmp(&cost(b)));
        doors
    }

    /// The door of functions alone, unless the user chooses one.
    pub fn door_for_functions(&self, rate: f64, payload_kb: f64) -> Door {
        if self.front_door.functions_take_cheaper {
            self.doors_for_functions(rate, payload_kb)[0]
        } else {
            Door::Gateway
        }
    }

    /// The longest that `door` can wait for an answer.
    pub fn door_timeout(&self, door: Door) -> Option<Span> {
        match door {
            Door::Gateway => self.platform.gateway.timeout,
            Door::LoadBalancer => self.platform.load_balancer.longest_timeout,
            Door::Url | Door::None => None,
        }
    }

    /// The largest request or response that reaches a function through `door`.
    pub fn most_function_payload_kb(&self, door: Door) -> f64 {
        let of_door = match door {
            Door::Gateway => self.platform.gateway.most_payload_mb,
            Door::LoadBalancer => self.platform.load_balancer.most_function_payload_mb,
            Door::Url | Door::None => None,
        };
        of_door.into_iter().chain(self.platform.functions.most_payload_mb).fold(f64::INFINITY, f64::min) * KB_PER_MB
    }
}

impl fmt::Display for Door {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Gateway => "gateway",
            Self::LoadBalancer => "load balancer",
            Self::Url => "URL",
            Self::None => "none",
        })
    }
}
