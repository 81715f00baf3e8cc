//! The traffic of a plan: what its flows or services share, and what single flows have of their own.

use tidescale_files::InputError;
use tidescale_kernel::{Seed, Span, Time};
use tidescale_workload::{RateCurve, Trace, Transforms, Workload};

use crate::simulation::{FlowId, Merged, Recipient, Requests};
use crate::{Flow, Plan};

/// All requests that a plan gets, on one clock.
#[derive(Clone, Debug)]
pub struct Traffic {
    whole: Trace,
    sources: Vec<Source>,
    notes: Vec<String>,
}

/// One trace, and the flows that it goes to.
#[derive(Clone, Debug)]
struct Source {
    workload: Workload,
    shares: Vec<(FlowId, f64)>,
    /// The mean of the run times that it records.
    run_time: Span,
}

impl Traffic {
    /// `own` has a trace for each flow that names a traffic file, by the flow's name. The others split `shared`.
    ///
    /// Traces whose dates overlap are lined up by them, and any others by their starts. All end with the first.
    pub fn new(plan: &Plan, shared: Option<Trace>, own: &[(String, Trace)]) -> Result<Self, InputError> {
        let mut traces = Vec::new();
        let shares = plan.flow_shares();
        let needs_shared = plan.flows.is_empty() || !shares.is_empty();
        match shared {
            Some(trace) if needs_shared => traces.push((trace, shares)),
            Some(_) => {
                let cause = "every flow has a traffic file of its own, so this traffic would go nowhere";
                return Err(InputError::new(cause, "give no other, or remove a flow's `traffic`").at_key("flows"));
            }
            None if needs_shared => return Err(InputError::new("there is no traffic", "give a traffic file")),
            None => {}
        }
        for (flow, (name, _)) in (0..).map(FlowId).zip(&plan.flows).filter(|(_, (_, flow))| flow.traffic.is_some()) {
            let Some((_, trace)) = own.iter().find(|(owner, _)| owner == name) else {
                let error = InputError::new("this file was not read", "give it to `Traffic::new`");
                return Err(error.at_key(format!("flows.{name}.traffic")));
            };
            traces.push((trace.clone(), vec![(flow, 1.0)]));
        }

        let (traces, shares): (Vec<_>, Vec<_>) = traces.into_iter().unzip();
        let mut notes = Vec::new();
        let traces = line_up(traces, &mut notes)?;
        let sources = traces.iter().zip(shares).map(|(trace, shares)| Source {
            workload: trace.workload().clone(),
            shares,
            run_time: trace.run_time().unwrap_or_default(),
        });
        let sources: Vec<Source> = sources.collect();
        let whole = match traces.as_slice() {
            [only] => only.clone(),
            _ => sum(&sources)?,
        };
        for note in traces.iter().flat_map(Trace::notes) {
            if !notes.contains(&note) {
                notes.push(note);
            }
        }
        Ok(Self { whole, sources, notes })
    }

    /// The only trace, or the rates of all added up.
    pub fn whole(&self) -> &Trace {
        &self.whole
    }

    /// What was assumed or changed, in sentences.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// By flow, its share of all requests.
    #[doc(hidden)]
    pub fn flow_shares(&self) -> Vec<f64> {
        let total: f64 = self.sources.iter().map(|source| source.workload.expected_requests()).sum();
        let mut shares = vec![0.0; self.sources.iter().map(|source| source.shares.len()).sum()];
        for source in &self.sources {
            let even = 1.0 / self.sources.len() as f64;
            let weight = if total > 0.0 { source.workload.expected_requests() / total } else { even };
            for &(flow, share) in &source.shares {
                shares[flow.0 as usize] = weight * share;
            }
        }
        shares
    }

    /// The same flows, with `change` made to each workload. The results must be equally long.
    #[doc(hidden)]
    pub fn changed(&self, change: impl Fn(&Workload) -> Result<Workload, InputError>) -> Result<Self, InputError> {
        let mut sources = self.sources.clone();
        for source in &mut sources {
            source.workload = change(&source.workload)?;
        }
        let whole = match sources.as_slice() {
            [only] => self.whole.with_workload(only.workload.clone()),
            _ => sum(&sources)?,
        };
        Ok(Self { whole, sources, notes: self.notes.clone() })
    }

    /// Poisson arrivals at the sum of the flows' rates, each times its weight.
    #[doc(hidden)]
    pub fn weighted(&self, weights: &[f64]) -> Result<Workload, InputError> {
        let weight_of =
            |source: &Source| source.shares.iter().map(|&(flow, share)| share * weights[flow.0 as usize]).sum();
        weighted_sum(&self.sources, weight_of)
    }

    pub(super) fn requests(&self, seed: Seed) -> Merged {
        let requests = (0..).zip(&self.sources).map(|(place, source)| {
            let mut shares_so_far = 0.0;
            let recipients = source.shares.iter().map(|&(flow, share)| {
                shares_so_far += share;
                Recipient::flow(flow, shares_so_far, source.run_time)
            });
            let seed = if place == 0 { seed } else { seed.child("traffic", place) };
            Requests::new(&source.workload, recipients.collect(), false, seed)
        });
        Merged::new(requests.collect())
    }
}

impl Plan {
    /// The same plan and traffic, in which a service that gets traffic of its own is a flow of one step.
    #[doc(hidden)]
    pub fn with_flows(&self, traffic: &Traffic) -> Result<(Self, Traffic), InputError> {
        self.validate()?;
        let mut plan = self.clone();
        if !plan.flows.is_empty() {
            return Ok((plan, traffic.clone()));
        }
        for (name, service) in &mut plan.services {
            let flow = Flow { steps: vec![name.clone()], share: service.share.take(), ..Flow::default() };
            plan.flows.insert(name.clone(), flow);
        }
        let traffic = Traffic::new(&plan, Some(traffic.whole().clone()), &[])?;
        Ok((plan, traffic))
    }
}

fn line_up(traces: Vec<Trace>, notes: &mut Vec<String>) -> Result<Vec<Trace>, InputError> {
    if traces.len() < 2 {
        return Ok(traces);
    }
    let latest = traces.iter().filter_map(Trace::start).map(|start| start.unix_nanos).max().unwrap_or(0);
    let lead = |trace: &Trace| Span::from_nanos(trace.start().map_or(0, |start| latest.abs_diff(start.unix_nanos)));
    let by_date = traces.iter().all(|trace| lead(trace) < trace.workload().duration());
    let skipped = |trace: &Trace| if by_date { lead(trace) } else { Span::ZERO };
    let common = traces.iter().map(|trace| trace.workload().duration() - skipped(trace)).min().unwrap_or_default();
    let has_dates = traces.iter().filter(|trace| trace.start().is_some()).count() > 1;
    notes.push(if by_date && has_dates {
        format!("The flows' traffic is lined up by date, and the {common} that all have are used.")
    } else {
        format!("The flows' traffic has no dates in common, so all of it starts together. The first {common} are used.")
    });
    let cut = |trace: Trace| {
        let mut transforms = Transforms::default();
        transforms.from = Some(skipped(&trace)).filter(|&from| from > Span::ZERO);
        transforms.duration = (common < trace.workload().duration()).then_some(common);
        trace.transformed(&transforms)
    };
    traces.into_iter().map(cut).collect()
}

fn sum(sources: &[Source]) -> Result<Trace, InputError> {
    weighted_sum(sources, |_| 1.0).map(Trace::sum_of_several)
}

/// `sources` are equally long.
fn weighted_sum(sources: &[Source], weight_of: impl Fn(&Source) -> f64) -> Result<Workload, InputError> {
    let weights: Vec<f64> = sources.iter().map(weight_of).collect();
    let curves: Vec<RateCurve> = sources.iter().map(|source| source.workload.rate_curve()).collect();
    let mut edges = vec![Time::ZERO];
    for curve in &curves {
        let mut end = Time::ZERO;
        edges.extend(curve.segments().map(|(length, _)| {
            end += length;
            end
        }));
    }
    edges.sort_unstable();
    edges.dedup();
    let rate_at = |at: Time| curves.iter().zip(&weights).map(|(curve, weight)| weight * curve.rate_at(at)).sum();
    let curve = RateCurve::from_segments(edges.windows(2).map(|edges| (edges[1] - edges[0], rate_at(edges[0]))))?;
    Ok(Workload::poisson(curve))
}
