//! What is noted of each request of a flow during a replay.

use tidescale_kernel::{Span, Time};

use super::flow_layout::FlowLayout;
use super::{CriticalStep, FlowOutcome, Tally};
use crate::simulation::{FlowId, Part, StageId};

#[derive(Default)]
pub struct FlowRecorder {
    /// By flow: before the split, and from it on.
    pub tallies: Vec<[Tally; 2]>,
    /// By flow and stage; empty until the flow has finished a request.
    critical: Vec<Vec<Critical>>,
    stages: usize,
    pub transitions: u64,
    pub mb_between_zones: f64,
}

/// Sums over the finished requests.
#[derive(Clone, Default)]
struct Critical {
    calls: u64,
    /// By [`Part`].
    nanos: [u128; 3],
}

impl FlowRecorder {
    pub fn new(layout: &FlowLayout) -> Self {
        let flows = layout.names.len();
        Self {
            tallies: vec![Default::default(); flows],
            critical: vec![Vec::new(); flows],
            stages: layout.stages.len(),
            ..Self::default()
        }
    }

    #[inline]
    pub fn tally(&mut self, flow: FlowId, arrival: Time, split: Time) -> &mut Tally {
        &mut self.tallies[flow.0 as usize][usize::from(arrival >= split)]
    }

    #[inline]
    pub fn note_critical(&mut self, flow: FlowId, stage: StageId, part: Part, time: Span) {
        let stages = &mut self.critical[flow.0 as usize];
        if stages.is_empty() {
            stages.resize(self.stages, Critical::default());
        }
        let critical = &mut stages[stage.0 as usize];
        critical.calls += u64::from(part == Part::Call);
        critical.nanos[part as usize] += u128::from(time.as_nanos());
    }

    pub(super) fn outcomes(&self, layout: &FlowLayout) -> Vec<FlowOutcome> {
        let flows = layout.names.iter().zip(&self.tallies).zip(&self.critical);
        let outcomes = flows.map(|((name, halves), stages)| {
            let requests = Tally::sum(halves);
            let completed = requests.completed.max(1);
            let step = |(place, critical): (usize, &Critical)| {
                let [delay, call, transfer] =
                    critical.nanos.map(|nanos| Span::from_nanos((nanos / u128::from(completed)) as u64));
                CriticalStep {
                    name: layout.graph.names[place].clone(),
                    service: layout.stages[place].work.as_ref().map(|work| work.service.0 as usize),
                    calls: critical.calls as f64 / completed as f64,
                    delay,
                    call,
                    transfer,
                    stage: place,
                }
            };
            let reached = stages.iter().enumerate().filter(|(_, it)| it.calls > 0 || it.nanos != [0; 3]);
            FlowOutcome { name: name.clone(), critical_path: reached.map(step).collect(), requests }
        });
        outcomes.collect()
    }
}
