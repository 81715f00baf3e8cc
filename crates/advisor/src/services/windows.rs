//! Windows of long traffic, in which each pool has the instances that the model gives it there.

use std::ops::Range;

use tidescale_cloud::Usage;
use tidescale_engine::Supply;
use tidescale_files::InputError;
use tidescale_kernel::{Span, Time};

use super::menu::Offer;
use crate::case::Case;
use crate::model::{Queues, Shape, forecast};
use crate::trial::{Interest, follow_model};

const MOST_BLOCKS: u64 = 2_500;

/// Equal parts of the traffic, of which windows are taken.
#[derive(Clone, Copy)]
pub(super) struct Blocks {
    pub length: Span,
    pub duration: Span,
}

/// What the model expects of one offer over the whole traffic.
pub(super) struct Outlook {
    /// When the ready instances change, and to what.
    ready: Vec<(Time, u32)>,
    /// By block: the warm containers at its start, and its strain.
    warm_containers: Vec<f32>,
    strains: Vec<f32>,
    /// For a month; None where requests decide the bill, which the windows then show.
    pub month: Option<Usage>,
}

impl Blocks {
    /// They are at least `shortest`, and whole steps of the model.
    pub fn of(case: &Case, shortest: Span) -> Self {
        let duration = case.workload().duration();
        let length = Span::from_nanos(duration.as_nanos() / MOST_BLOCKS).max(shortest).round_up_to(case.coarse.step);
        Self { length, duration }
    }

    pub fn count(self) -> usize {
        self.duration.as_nanos().div_ceil(self.length.as_nanos()) as usize
    }

    pub fn time_of(self, block: usize) -> Range<Time> {
        let start_of = |block: usize| Time::ZERO + (self.length * block as u64).min(self.duration);
        start_of(block)..start_of(block + 1)
    }

    pub fn at(self, time: Time) -> usize {
        ((time.as_nanos() / self.length.as_nanos()) as usize).min(self.count())
    }

    /// The same for every plan: busy blocks and steep rises are taken as the strained ones.
    pub fn interests(self, case: &Case) -> Vec<Interest> {
        let curve = case.workload().rate_curve();
        let mut before = f64::INFINITY;
        let interest = |block: usize| {
            let Range { start, end } = self.time_of(block);
            let rate = curve.mean_between(start, end);
            let requests = rate * (end - start).as_secs_f64();
            let rise = (1.0 - std::mem::replace(&mut before, rate) / rate).max(0.0);
            let strain = requests * ((rate / case.peak_rate).min(1.0).powi(4) + rise * rise);
            Interest { requests: requests as f32, strain: strain as f32, overflow: 0.0 }
        };
        (0..self.count()).map(interest).collect()
    }
}

impl Offer<'_> {
    /// `blocks` are the same in every call.
    pub fn outlook(&self, blocks: Blocks) -> Option<&Outlook> {
        self.outlook.get_or_init(|| Outlook::of(self, blocks)).as_ref()
    }
}

impl Outlook {
    fn of(offer: &Offer, blocks: Blocks) -> Option<Self> {
        let layout = offer.case.lay_out(&offer.plan).ok()?;
        let shape = Shape::of(offer.case, &layout)?;
        let load = offer.case.fine();
        let by_block = vec![0.0; blocks.count() + 1];
        let mut outlook = Self { ready: Vec::new(), warm_containers: by_block.clone(), strains: by_block, month: None };
        let mut index = 0;
        let expected = forecast(&shape, &mut Queues::new(offer.case, load), |step| {
            let start = load.start_of(index);
            if outlook.ready.last().is_none_or(|&(_, ready)| ready != step.ready) {
                outlook.ready.push((start, step.ready));
            }
            let block = blocks.at(start);
            outlook.strains[block] += step.strain as f32;
            if start == blocks.time_of(block).start {
                outlook.warm_containers[block] = step.warm_containers;
            }
            index += 1;
        });
        let is_billed_by_time = shape.instances.is_some_and(|pool| pool.rules.active_rounding.is_none());
        outlook.month = is_billed_by_time.then(|| expected.billed.per_month().pools.swap_remove(0));
        Some(outlook)
    }

    pub fn strain(&self, block: usize) -> f32 {
        self.strains[block]
    }

    /// Sets the pool up for a window in `block`.
    pub fn prepare(&self, supply: &mut Supply, block: usize, time: Range<Time>) -> Result<(), InputError> {
        match supply {
            Supply::Instances(pool) => follow_model(pool, &self.ready, time),
            Supply::Functions(functions) => {
                let warm = self.warm_containers[block].round() as u32;
                functions.hosts.iter_mut().for_each(|(_, host)| host.containers.warm(warm));
                Ok(())
            }
        }
    }
}
