//! What the advisor is asked.

use tidescale_cloud::{Application, Arch, Door};
use tidescale_engine::{Plan, Traffic};
use tidescale_files::InputError;
use tidescale_kernel::{Seed, Span};
use tidescale_runner::hybrid::Settings;
use tidescale_workload::Trace;

use crate::options::Kind;

/// One application's traffic in one cloud, and the goal that it must meet.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Question {
    /// The cloud, and where the tuning of its schedulers starts.
    pub settings: Settings,
    /// What a request needs.
    pub application: Application,
    /// The traffic.
    pub trace: Trace,
    /// The response time that 99 % of requests must meet. By default it is the run time's own 99th
    /// percentile plus a second, or twice that percentile if this is more.
    pub p99: Option<Span>,
    /// The share of requests that may be dropped.
    pub max_drops: f64,
    /// The highest share of its CPU that a fleet may be planned at.
    pub highest_target: f64,
    /// Simulate every request, however many there are.
    pub exact: bool,
    /// Repeat the search under other traffic and assumptions, which takes most of the time. On by default.
    pub what_ifs: bool,
    /// The first tunes the settings; all of them measure the result.
    pub seeds: Vec<Seed>,
    /// The options to weigh, by name: the advisor's own, other schedulers or policy files. With
    /// none, all of its own.
    pub options: Vec<String>,
    /// The service's name in the plan and in the files to apply.
    pub name: String,
    /// For work from a queue: how long 99 % of it may wait, on top of its run time. Instead of `p99`.
    pub max_wait: Option<Span>,
    /// The only processor that the application runs on.
    pub arch: Option<Arch>,
    /// What must stand in front of functions; by default the cheapest that will do.
    pub front_door: Option<Door>,
    /// The size of a request.
    pub request_kb: f64,
    /// The size of a response.
    pub response_kb: f64,
    /// How long tasks and pods take to start, instead of the price book's times.
    pub boot_time: Option<Span>,
    /// The only VM types of the price book that are weighed; with none, all.
    pub vm_types: Vec<String>,
    /// What runs today: a plan of one service, which is replayed with `application`.
    pub current: Option<Plan>,
    /// What the caller assumed, in sentences, to be shown with the answer.
    pub notes: Vec<String>,
    pub(crate) plan: Option<Box<(Plan, Traffic)>>,
}

impl Question {
    /// A question with the default goal: see the fields.
    pub fn new(settings: Settings, application: Application, trace: Trace) -> Self {
        Self {
            settings,
            application,
            trace,
            p99: None,
            max_drops: 1e-4,
            highest_target: 0.8,
            exact: false,
            what_ifs: true,
            seeds: vec![Seed(1)],
            options: Vec::new(),
            name: "app".to_owned(),
            max_wait: None,
            arch: None,
            front_door: None,
            request_kb: 0.0,
            response_kb: 0.0,
            boot_time: None,
            vm_types: Vec::new(),
            current: None,
            notes: Vec::new(),
            plan: None,
        }
    }

    /// A question for [`advise_plan`](crate::advise_plan): where should the services of `plan` run?
    ///
    /// Those that have pools keep them, unless all have; then all are chosen anew, and compared with the plan. The
    /// fields that describe one service are not read, and the goal is on whole requests.
    pub fn about_plan(settings: Settings, plan: Plan, traffic: Traffic) -> Self {
        let nominal = Application::new(Span::from_millis(100), 128.0);
        Self { plan: Some(Box::new((plan, traffic.clone()))), ..Self::new(settings, nominal, traffic.whole().clone()) }
    }

    /// Whether one of the options is not the advisor's own, and so runs with the settings as they are.
    #[doc(hidden)]
    pub fn has_untuned_option(&self) -> bool {
        self.options.iter().any(|name| Kind::named(name).is_none())
    }

    fn validate_deployment(&self) -> Result<(), InputError> {
        const LARGEST_KB: f64 = 1e8;
        const LONGEST_NAME: usize = 200;
        self.application.validate()?;
        for (key, size_kb) in [("request-kb", self.request_kb), ("response-kb", self.response_kb)] {
            InputError::unless((0.0..=LARGEST_KB).contains(&size_kb), key, size_kb, "a size from 0 to 100,000,000")?;
        }
        let length = self.name.chars().count();
        InputError::unless((1..=LONGEST_NAME).contains(&length), "name", format!("{length} characters"), "1 to 200")?;
        if self.p99.is_some() && self.max_wait.is_some() {
            return Err(InputError::new("--p99 and --max-wait are two goals", "give one"));
        }
        let cloud = &self.settings.cloud;
        if let Some(unknown) = self.vm_types.iter().find(|name| cloud.machine_type(name).is_none()) {
            return Err(InputError::unknown_name("VM type", unknown, cloud.machine_types().map(|(name, _)| name)));
        }
        let services = self.current.as_ref().map_or(1, |plan| plan.services.len());
        InputError::unless(services == 1, "current", format!("a plan of {services} services"), "a plan of one")
    }

    pub(crate) fn validate(&self) -> Result<(), InputError> {
        const LONGEST_DAYS: u64 = 1_830;
        const MOST_EXACT_REQUESTS: f64 = 2e10;
        const HIGHEST_RATE: f64 = 200_000.0;
        const MOST_AT_ONCE: f64 = 1e6;
        self.validate_deployment()?;
        let workload = self.trace.workload();
        let drops = self.max_drops;
        InputError::unless((0.0..1.0).contains(&drops), "max-drops", drops, "a share from 0 to below 1, as in 0.0001")?;
        let target = self.highest_target;
        InputError::unless((0.05..=1.0).contains(&target), "highest-target", target, "a share from 0.05 to 1")?;
        InputError::unless(self.p99 != Some(Span::ZERO), "p99", Span::ZERO, "a time above zero")?;
        InputError::unless(!self.seeds.is_empty(), "seeds", 0, "at least one seed")?;
        let peak = workload.rate_curve().peak_rate();
        let (cause, mend) = if workload.expected_requests() < 0.5 {
            ("the traffic has no requests".to_owned(), "choose a part that has some")
        } else if workload.duration() > Span::from_secs(LONGEST_DAYS * 86_400) {
            ("the traffic lasts longer than the limit of 5 years".to_owned(), "take a part with --from or --duration")
        } else if peak > HIGHEST_RATE || peak * self.application.run_time.as_secs_f64() > MOST_AT_ONCE {
            let limits = "the limit of 200,000 a second or of a million running at once";
            (format!("the peak of {peak:.0} requests a second is past {limits}"), "advise on one shard, with --scale")
        } else if self.exact && workload.expected_requests() > MOST_EXACT_REQUESTS {
            ("--exact simulates at most 20 billion requests".to_owned(), "drop it, or take a part with --duration")
        } else {
            return Ok(());
        };
        Err(InputError::new(cause, mend))
    }
}
