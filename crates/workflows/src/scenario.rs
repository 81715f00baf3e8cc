//! An application, a cloud and traffic, ready for any scheduler.

use std::sync::Arc;

use tidescale_cloud::{Cloud, Door};
use tidescale_engine::{Demand, Plan, Replay, Traffic};
use tidescale_files::InputError;

use crate::Settings;
use crate::deployment::{add_function, whole_vcpu_mb};
use crate::fleets::Vm;
use crate::survey::Survey;

/// A plan's services and flows under some traffic. Its own pools are left out, since each scheduler brings its own.
#[derive(Clone)]
pub struct Scenario {
    pub(crate) application: Arc<Application>,
    pub(crate) traffic: Traffic,
    pub(crate) settings: Settings,
}

/// What does not depend on the settings or on the level of the traffic.
pub(crate) struct Application {
    /// With flows, and without pools.
    pub plan: Plan,
    pub cloud: Cloud,
    /// By service.
    pub demands: Vec<Demand>,
    pub survey: Survey,
}

impl Scenario {
    /// `traffic` was made for `plan`. An error names the plan's key.
    pub fn new(plan: &Plan, cloud: &Cloud, traffic: &Traffic, settings: &Settings) -> Result<Self, InputError> {
        let (plan, traffic) = plan.with_flows(traffic)?;
        let own = without_pools(plan);
        let mut on_functions = own.clone();
        for (service, needs) in own.services.values().enumerate() {
            add_function(&mut on_functions, service, whole_vcpu_mb(cloud).max(needs.memory_mb.unwrap_or(0.0)), cloud);
        }
        let replay = Replay::with_traffic(&on_functions, cloud, &traffic)?;
        let layout = replay.layout();
        let survey = Survey::of(layout, cloud);
        if survey.tasks == 0.0 {
            let error =
                InputError::new("no flow calls a service, so there is no task to place", "give a step a `service`");
            return Err(error.at_key("flows"));
        }
        let mut demands = layout.demands.clone();
        for (demand, needs) in demands.iter_mut().zip(own.services.values()) {
            demand.memory_mb = needs.memory_mb;
        }
        let application = Application { plan: own, cloud: cloud.clone(), demands, survey };
        Self { application: Arc::new(application), traffic, settings: Settings::default() }.with_settings(settings)
    }

    /// The same problem with other settings.
    pub fn with_settings(&self, settings: &Settings) -> Result<Self, InputError> {
        settings.validate()?;
        let scenario = Self { settings: settings.clone(), ..self.clone() };
        Vm::of(&scenario)?;
        Ok(scenario)
    }

    /// The same, with the traffic multiplied so that it keeps this many vCPUs busy on average.
    pub fn at_load(&self, busy_vcpus: f64) -> Result<Self, InputError> {
        let now = self.traffic.whole().workload().rate_curve().mean_rate() * self.application.survey.cpu_seconds;
        InputError::unless(
            (1e-6..=1e6).contains(&busy_vcpus),
            "busy_vcpus",
            busy_vcpus,
            "a number above 0, up to a million",
        )?;
        InputError::unless(now > 0.0, "load", now, "traffic with requests that use CPU")?;
        Ok(Self { traffic: self.traffic.changed(|workload| workload.scale(busy_vcpus / now))?, ..self.clone() })
    }

    /// Its settings.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The tasks that a run has on average.
    #[doc(hidden)]
    pub fn expected_tasks(&self) -> f64 {
        self.traffic.whole().workload().expected_requests() * self.application.survey.tasks
    }

    /// The type of its VMs.
    #[doc(hidden)]
    pub fn vm_type(&self) -> &str {
        let first = || self.application.cloud.vms.types.keys().next();
        self.settings.vm_type.as_ref().or_else(first).map_or("", String::as_str)
    }
}

/// A front door is no scheduler's doing, and would blur the differences.
fn without_pools(mut plan: Plan) -> Plan {
    plan.pools.clear();
    plan.front_door = Some(Door::None);
    for service in plan.services.values_mut() {
        service.pools.clear();
    }
    plan
}
