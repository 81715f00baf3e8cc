//! Fleets of VMs and their scalers.

use tidescale_cloud::{Machine, Usage};
use tidescale_control::{
    BreakEvenBounds, BreakEvenSettings, HpaMetric, HpaSettings, Metric, ScalerSettings, ScalingRules,
};
use tidescale_engine::{Demand, Dispatch, Pool};
use tidescale_files::InputError;
use tidescale_kernel::Span;

use crate::deployment::cpu_seconds;
use crate::{BreakEvenTuning, HpaTuning, Scenario};

/// A caller holds its slot while it waits, so a low limit could leave its own calls no room.
const CALLS_A_VM: u32 = 1_000;
const SCALER_PERIOD: Span = Span::from_secs(5);
/// Keeps the ratios of services that do nothing finite.
const TINY: f64 = 1e-15;

/// The one type of VM in a scenario.
pub(crate) struct Vm<'a> {
    scenario: &'a Scenario,
    machine: Machine,
}

impl<'a> Vm<'a> {
    pub fn of(scenario: &'a Scenario) -> Result<Self, InputError> {
        let cloud = &scenario.application.cloud;
        let name = scenario.vm_type();
        let Some(listed) = cloud.machine_type(name) else {
            let known = cloud.machine_types().map(|(name, _)| name);
            return Err(InputError::unknown_name("VM type", name, known).at_key("vm_type"));
        };
        Ok(Self { scenario, machine: cloud.vm(&listed, false) })
    }

    pub fn own_fleet(&self, demand: &Demand, tuning: &BreakEvenTuning) -> Pool {
        let concurrency = (tuning.slots * self.busy_calls([demand])).round() as u32;
        self.pool(concurrency.clamp(1, CALLS_A_VM), ScalerSettings::BreakEven(tuning.bounds()))
    }

    /// For the services at these places.
    pub fn shared_fleet(&self, services: &[usize], tuning: &HpaTuning) -> Pool {
        let demands = services.iter().map(|&service| &self.scenario.application.demands[service]);
        let after = |seconds: f64| {
            let mut rules = ScalingRules::default();
            rules.window = Some(Span::from_secs(seconds.round() as u64));
            Some(rules)
        };
        let mut settings = HpaSettings::new(Metric::Cpu, tuning.cpu_target);
        settings.min = tuning.min;
        settings.also = vec![HpaMetric::new(Metric::Concurrency, tuning.backlog * self.busy_calls(demands))];
        settings.scale_up = after(tuning.wait_s);
        settings.scale_down = after(tuning.hold_s);
        self.pool(CALLS_A_VM, ScalerSettings::Hpa(settings))
    }

    /// The rent of one vCPU for a second.
    pub fn vcpu_second_usd(&self) -> f64 {
        self.machine.prices.charge(&Usage::of_instances(1.0)).total().0 / self.machine.vcpus
    }

    /// How many calls of these services at once keep its vCPUs busy.
    fn busy_calls<'d>(&self, demands: impl IntoIterator<Item = &'d Demand>) -> f64 {
        let mut staying = TINY;
        let mut computing = TINY;
        for demand in demands {
            staying += demand.share * demand.mean_stay.as_secs_f64();
            computing += demand.share * cpu_seconds(demand);
        }
        (self.machine.vcpus * staying / computing).min(CALLS_A_VM.into())
    }

    fn pool(&self, concurrency: u32, scaler: ScalerSettings) -> Pool {
        let mut pool = Pool::default();
        pool.kind = Some(self.scenario.vm_type().to_owned());
        pool.concurrency = Some(concurrency);
        pool.dispatch = Some(Dispatch::SharedQueue);
        pool.scaler = Some(scaler);
        pool
    }
}

impl BreakEvenTuning {
    fn bounds(&self) -> BreakEvenBounds {
        let mut tuning = BreakEvenSettings::default();
        tuning.period = SCALER_PERIOD;
        tuning.short_window = Span::from_secs_f64(self.short_window_s);
        tuning.long_window = Span::from_secs_f64(self.long_window_s);
        tuning.short_weight = self.short_weight;
        tuning.held_price_factor = self.held_price_factor;
        tuning.new_price_factor = self.held_price_factor * self.new_price_ratio;
        let mut bounds = BreakEvenBounds::default();
        bounds.tuning = tuning;
        bounds
    }
}
