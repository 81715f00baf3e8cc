//! The answer for several services, for people and for programs.

use std::fmt;

use serde_json::{Value, json};
use tidescale_comparisons::bill::cloud_json;
use tidescale_comparisons::flows::add_flows;
use tidescale_engine::Plan;
use tidescale_files::OutputFolder;
use tidescale_report::format::{MISSING, count, dollars, optional, percent, seconds};
use tidescale_report::{DisplayTable, Page};
use tidescale_runner::RunError;

use super::phrases::{drops_of, p99_of, pools_phrase};
use crate::services::SIMPLICITY;
use crate::trial::Trial;
use crate::{Advice, Part, PlanAdvice};

const SHARED_FOLDERS: [&str; 2] = ["shared", "shared-too"];

impl fmt::Display for PlanAdvice {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bullets = |sentences: Vec<String>| sentences.iter().map(|it| format!("- {it}\n")).collect::<String>();
        let headline: Vec<String> = self.advice.short_trace_warning().into_iter().chain([self.headline()]).collect();
        writeln!(formatter, "{}\n\n{}", headline.join("\n"), bullets(self.findings()))?;
        for table in [self.services_table(), self.pools_table(), self.advice.bill_table(), self.options_table()] {
            writeln!(formatter, "{}\n", table.to_string().trim_end())?;
        }
        writeln!(formatter, "What was simulated\n- {}\n{}", self.advice.traffic_sentence(), bullets(self.method()))?;
        write!(formatter, "Assumptions\n{}", bullets(self.assumptions()))
    }
}

impl PlanAdvice {
    /// The files that [`PlanAdvice::write`] may make for `plan`, beside [`Advice::FILES`] and the page's figures.
    pub fn files_to_apply(plan: &Plan) -> Vec<String> {
        let folders = plan.services.keys().map(|name| folder_of(name)).chain(SHARED_FOLDERS.map(String::from));
        let in_folder =
            |folder: String| tidescale_deploy::FILE_NAMES.iter().map(move |it| format!("deploy/{folder}/{it}"));
        let mut names: Vec<String> =
            Advice::PLAN_FILES.map(String::from).into_iter().chain(folders.flat_map(in_folder)).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// Writes the page, the JSON, a table of the options, the plan, and a folder of files to apply for each pool.
    pub fn write(&self, folder: &OutputFolder) -> Result<(), RunError> {
        let advice = &self.advice;
        let mut to_apply = advice.plan_files()?;
        let possible = advice.featured().plan().map(Self::files_to_apply).unwrap_or_default();
        for deployment in self.deployments.iter().filter(|_| advice.featured().meets_goal) {
            let snippets = tidescale_deploy::snippets(&deployment.plan, advice.case.cloud()).unwrap_or_default();
            let path_of = |name: &str| format!("deploy/{}/{name}", folder_of(&deployment.name));
            to_apply.extend(snippets.into_iter().map(|snippet| (path_of(&snippet.name), snippet.text)));
        }
        advice.write_with(folder, &possible, &to_apply, &self.to_json(), &self.page())
    }

    /// The answer as one JSON object. `docs/workflows.md` lists its fields.
    pub fn to_json(&self) -> Value {
        let Advice { case, question, finalists, today, .. } = &self.advice;
        let featured = self.advice.featured();
        let mut entries = finalists.iter().chain(today).zip(&self.parts).map(|(finalist, parts)| {
            let mut entry = self.advice.entry(finalist);
            // These are the hybrid paper's figures for one service.
            entry.retain(|key, _| !["rrrt_mean", "objective", "bound_applies"].iter().any(|own| key.starts_with(own)));
            entry.insert("services".to_owned(), parts.iter().map(part_json).collect());
            entry
        });
        let policies: Vec<_> = entries.by_ref().take(finalists.len()).collect();
        let mut current = entries.next();
        if let Some(entry) = &mut current {
            entry.insert("saving_usd".to_owned(), self.saving_usd().into());
        }
        let pools = self.pools().map(|(name, phrase, monthly_usd, cpu_mean)| {
            let settings = self.deployments.iter().find(|it| it.name == *name).map(|it| &it.settings);
            json!({ "name": name, "summary": phrase, "monthly_usd": monthly_usd, "cpu_mean": cpu_mean, "settings": settings })
        });
        let simulated = &featured.trials[0].simulated;
        json!({
            "format_version": 1,
            "recommended": featured.meets_goal.then_some(&featured.name),
            "closest": (!featured.meets_goal).then_some(&featured.name),
            "summary": self.headline(),
            "cloud": cloud_json(&question.settings.cloud_name, case.cloud()),
            "goal": { "p99_s": case.goal.p99.as_secs_f64(), "max_drops": case.goal.max_drops, "may_wait": false },
            "current": current,
            "policies": policies,
            "services": self.services().iter().map(part_json).collect::<Value>(),
            "pools": pools.collect::<Value>(),
            "simulated": { "exact": simulated.windows == 0, "windows": simulated.windows, "requests": simulated.requests },
            "seeds": question.seeds,
            "trace": question.trace.summary(),
            "notes": ([self.findings(), self.method(), self.assumptions()].concat()),
        })
    }

    fn page(&self) -> Page {
        let (advice, featured) = (&self.advice, self.advice.featured());
        let mut page = Page::new("Where should each service run?");
        page.subtitle(advice.traffic_sentence()).headline(self.headline());
        if let Some(warning) = advice.short_trace_warning() {
            page.notice(warning);
        }
        let goal = format!("p99, against {}", seconds(advice.case.goal.p99.as_secs_f64()));
        page.key_figures([("a month".to_owned(), dollars(featured.monthly_usd())), (goal, p99_of(featured))]);
        page.bullets(self.findings());
        page.section("The money and the time").table(&self.services_table());
        page.section("Settings to apply").table(&self.pools_table());
        page.paragraph("`deploy/` has a folder for each pool. Check it all with `tidescale replay plan.toml FILE`.");
        page.section("The monthly bill").table(&advice.bill_table());
        page.section("Every option").table(&self.options_table());
        page.section("Where the time goes").paragraph("From one of the simulated runs.");
        add_flows(&mut page, &self.verdict.layout, &self.verdict.flows);
        page.section("What was simulated").bullets(self.method());
        page.section("Assumptions").bullets(self.assumptions());
        page
    }

    fn headline(&self) -> String {
        let (featured, goal) = (self.advice.featured(), self.advice.case.goal);
        let (bill, p99, aim) = (dollars(featured.monthly_usd()), p99_of(featured), seconds(goal.p99.as_secs_f64()));
        let what = summary_of(self.services());
        if featured.meets_goal {
            return format!("Run {what}: {bill} a month, with a p99 of {p99} against a goal of {aim}.");
        }
        format!(
            "Nothing meets a p99 of {aim} with at most {} dropped. The closest is {what}: {bill} a month, with a p99 of \
             {p99} and {} dropped.",
            percent(goal.max_drops),
            drops_of(featured)
        )
    }

    fn saving_usd(&self) -> Option<f64> {
        let featured = Some(self.advice.featured()).filter(|featured| featured.meets_goal)?;
        Some(self.advice.today.as_ref()?.monthly_usd() - featured.monthly_usd())
    }

    fn findings(&self) -> Vec<String> {
        let most = |of: fn(&Part) -> f64| self.services().iter().max_by(|one, other| of(one).total_cmp(&of(other)));
        let mut findings = Vec::new();
        if let Some((today, saving)) = self.advice.today.as_ref().zip(self.saving_usd()) {
            let (bill, p99) = (dollars(today.monthly_usd()), p99_of(today));
            findings.push(match (saving > 0.0, today.meets_goal) {
                (true, _) => format!(
                    "That saves {} a month on the plan as it stands: {bill}, with a p99 of {p99}.",
                    dollars(saving)
                ),
                (false, true) => format!("Keep the plan as it stands: it meets the goal too, for {bill} a month."),
                (false, false) => {
                    format!("The plan as it stands costs {bill} a month, and misses the goal with a p99 of {p99}.")
                }
            });
        }
        if let Some((dearest, slowest)) = most(|part| part.monthly_usd).zip(most(|part| part.time_s)) {
            let of_bill = percent(dearest.monthly_usd / self.advice.featured().trials[0].monthly_usd());
            findings.push(format!("{} takes the most money: {of_bill} of the bill.", dearest.name));
            let of_time = percent(slowest.time_s / self.verdict.mean_seconds);
            findings.push(format!("{} takes the most time: {of_time} of a mean request.", slowest.name));
        }
        findings
    }

    fn services_table(&self) -> DisplayTable {
        let mut table =
            DisplayTable::new(["service", "pool", "a month", "of the bill", "time a request", "of the time"]);
        let (bill, time) = (self.advice.featured().trials[0].monthly_usd(), self.verdict.mean_seconds);
        let mut add = |name: &str, pool: String, usd: f64, time_s: f64| {
            table.row([
                name.to_owned(),
                pool,
                dollars(usd),
                percent(usd / bill),
                seconds(time_s),
                percent(time_s / time),
            ]);
        };
        let (mut other_usd, mut other_seconds) = (bill, time);
        for part in self.services() {
            add(&part.name, part.pools.join(", "), part.monthly_usd, part.time_s);
            other_usd -= part.monthly_usd;
            other_seconds -= part.time_s;
        }
        let beyond_rounding = |rest: f64, whole: f64| if rest > 1e-6 * whole { rest } else { 0.0 };
        let (other_usd, other_seconds) = (beyond_rounding(other_usd, bill), beyond_rounding(other_seconds, time));
        if other_usd > 0.0 || other_seconds > 0.0 {
            add("front door, steps and waits", MISSING.to_owned(), other_usd, other_seconds);
        }
        table
    }

    /// Each one's name, its settings in words, its monthly bill and its CPU use.
    fn pools(&self) -> impl Iterator<Item = (&String, String, f64, Option<f64>)> {
        let pools = self.advice.featured().plan().into_iter().flat_map(|plan| &plan.pools).enumerate();
        pools.map(|(at, (name, pool))| {
            (name, pools_phrase([pool]), self.verdict.pools_usd[at], self.verdict.pools_cpu[at])
        })
    }

    fn pools_table(&self) -> DisplayTable {
        let mut table = DisplayTable::new(["pool", "a month", "CPU", "settings"]);
        for (name, phrase, monthly_usd, cpu_mean) in self.pools() {
            table.row([name.clone(), dollars(monthly_usd), optional(cpu_mean, percent), phrase]);
        }
        table
    }

    fn options_table(&self) -> DisplayTable {
        let mut table = DisplayTable::new(["option", "a month", "p99", "dropped", "goal", "runs"]);
        for (finalist, parts) in self.advice.finalists.iter().chain(&self.advice.today).zip(&self.parts) {
            let bill = finalist.estimate(Trial::monthly_usd).format_with(dollars);
            let goal = if finalist.meets_goal { "met" } else { "missed" }.to_owned();
            table.row([finalist.name.clone(), bill, p99_of(finalist), drops_of(finalist), goal, summary_of(parts)]);
        }
        table.highlight(self.advice.featured);
        table
    }

    fn method(&self) -> Vec<String> {
        let simulated = &self.advice.featured().trials[0].simulated;
        let requests = count(simulated.requests);
        let runs = match simulated.windows {
            0 => format!("Each option was measured on the whole traffic: {requests} requests over all draws."),
            windows => format!(
                "Each option was measured on {windows} windows of {}, with {requests} requests. A queueing model ran the \
                 chosen scalers through all of the traffic, and gives their bill; --exact simulates everything.",
                seconds(simulated.window.as_secs_f64())
            ),
        };
        let halves = if self.advice.case.is_split() { ", in each half of the traffic" } else { "" };
        vec![
            runs,
            format!("Settings must meet the goal with a margin{halves}. They were tuned on all of it."),
            format!(
                "The search tries some combinations, not all. Bills within {} count as equal.",
                percent(SIMPLICITY)
            ),
        ]
    }

    fn assumptions(&self) -> Vec<String> {
        let own = [
            "Calls between services cost no load balancer or gateway, and one fleet can run any of them.".to_owned(),
            "Services on a shared fleet split its bill by their CPU time.".to_owned(),
        ];
        [self.advice.about_question(), own.into(), self.advice.about_cloud()].concat()
    }
}

fn part_json(part: &Part) -> Value {
    json!({
        "name": part.name,
        "option": part.option,
        "pools": part.pools,
        "monthly_usd": part.monthly_usd,
        "time_s": part.time_s,
    })
}

/// Completes "run ...", as in "3 services on a shared fleet and encode on functions".
fn summary_of(parts: &[Part]) -> String {
    let place_of = |part: &Part| match &*part.option {
        "kept" => "where the plan says",
        "serverless-only" => "on functions",
        "provisioned" => "on functions that are kept warm",
        "cloud-run" => "on Cloud Run",
        "fargate" => "on Fargate",
        "kubernetes" => "on pods",
        _ if parts.iter().filter(|other| other.pools == part.pools).count() > 1 => "on shared VMs",
        _ => "on VMs, apart",
    };
    let mut places: Vec<(&str, Vec<&str>)> = Vec::new();
    for part in parts {
        match places.iter_mut().find(|(place, _)| *place == place_of(part)) {
            Some((_, names)) => names.push(&part.name),
            None => places.push((place_of(part), vec![&part.name])),
        }
    }
    let phrase = |(place, names): &(&str, Vec<&str>)| match names[..] {
        [only] => format!("{only} {}", place.trim_end_matches(", apart")),
        _ if names.len() == parts.len() => format!("all {} services {place}", names.len()),
        _ => format!("{} services {place}", names.len()),
    };
    places.iter().map(phrase).collect::<Vec<_>>().join(" and ")
}

/// A name that is safe as a folder's. Others are told apart by their bytes.
fn folder_of(name: &str) -> String {
    const LONGEST: usize = 60;
    let is_plain = |byte: &u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-_".contains(byte);
    if (1..=LONGEST).contains(&name.len()) && name.bytes().all(|byte| is_plain(&byte)) {
        return name.to_owned();
    }
    let plain: String = name.to_lowercase().bytes().filter(is_plain).take(LONGEST).map(char::from).collect();
    let sum = name.bytes().fold(0_u32, |sum, byte| sum.wrapping_mul(31).wrapping_add(byte.into()));
    format!("{plain}_{sum:x}")
}
