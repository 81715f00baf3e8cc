//! Which blocks of a large trace are simulated, how much of it each stands for, and which instances it has.

use std::ops::Range;
use std::sync::Arc;

use rand::RngExt;
use tidescale_control::Schedule;
use tidescale_engine::Instances;
use tidescale_files::InputError;
use tidescale_kernel::{Seed, Span, Time};

/// A queue whose requests wait at most seconds is as full after this long as it gets.
pub(super) const LONGEST_BACKLOG: Span = Span::from_secs(180);

/// What the model sees in one block.
#[derive(Clone, Copy, Default)]
pub(crate) struct Interest {
    pub requests: f32,
    pub strain: f32,
    /// Requests that overflow, whose cost the model knows least well.
    pub overflow: f32,
}

/// Picks about `wanted` of the blocks in `range`: the peak and the steepest rise for certain, the others
/// evenly from the smallest up, with a chance that grows with their interest. Each comes with the inverse
/// of that chance, so that weighted sums are unbiased. None of it depends on the goal.
pub(crate) fn pick(blocks: &[Interest], range: Range<usize>, wanted: usize, seed: Seed) -> Vec<(usize, f64)> {
    let busy: Vec<usize> = range.clone().filter(|&block| blocks[block].requests > 0.0).collect();
    if busy.len() <= wanted {
        return busy.into_iter().map(|block| (block, 1.0)).collect();
    }
    let sum = |part: fn(&Interest) -> f32| busy.iter().map(|&block| f64::from(part(&blocks[block]))).sum::<f64>();
    let requests = sum(|block| block.requests);
    // A part that is negligible in all does not get its full say.
    let strain = sum(|block| block.strain).max(1e-3 * requests);
    let overflow = sum(|block| block.overflow).max(1e-2 * requests);
    let size = |block: usize| {
        let block = &blocks[block];
        0.2 / busy.len() as f64
            + 0.4 * f64::from(block.requests) / requests
            + f64::from(block.strain) / strain
            + 0.4 * f64::from(block.overflow) / overflow
    };

    let mut certain = landmarks(blocks, &busy).to_vec();
    certain.dedup();
    let mut others: Vec<(f64, usize)> =
        busy.iter().filter(|block| !certain.contains(block)).map(|&block| (size(block), block)).collect();
    others.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    let mut picks = wanted.saturating_sub(certain.len()).max(1) as f64;
    let mut total: f64 = others.iter().map(|(size, _)| size).sum();
    while let Some((size, block)) = others.pop_if(|(largest, _)| picks > 1.0 && *largest * picks >= total) {
        certain.push(block);
        picks -= 1.0;
        total -= size;
    }
    let mut chosen: Vec<(usize, f64)> = certain.into_iter().map(|block| (block, 1.0)).collect();
    let mut position: f64 = seed.child("windows", range.start as u64).stream("offset").random();
    for (size, block) in others {
        let chance = (size * picks / total).min(1.0);
        position += chance;
        if position >= 1.0 {
            position -= 1.0;
            chosen.push((block, 1.0 / chance));
        }
    }
    chosen
}

/// Has the instances follow the model's during `time`. Those that requests start only begin as the model's.
/// `ready` says when they change, and to what.
pub(crate) fn follow_model(pool: &mut Instances, ready: &[(Time, u32)], time: Range<Time>) -> Result<(), InputError> {
    let changes = &ready[ready.partition_point(|&(begins, _)| begins <= time.start) - 1..];
    pool.initial = Some(changes[0].1);
    // After the window, a backlog is still served by the instances that follow.
    let longest_wait = pool.rules.queue.longest_wait;
    let reach = if longest_wait > LONGEST_BACKLOG { longest_wait } else { Span::ZERO };
    if pool.on_request.is_none() {
        let within = changes.iter().take_while(|&&(begins, _)| begins < time.end + reach);
        let steps = within.map(|&(begins, count)| ((begins - time.start).round_up_to(Span::from_secs(1)), count));
        let schedule = Schedule::new(steps, None)?;
        pool.scaler = Some(Arc::new(move || Box::new(schedule.clone())));
        pool.fleet_rules.boot_time = Span::ZERO;
        pool.metrics_delay = Span::ZERO;
    }
    Ok(())
}

/// The blocks of the peak and of the steepest rise.
fn landmarks(blocks: &[Interest], among: &[usize]) -> [usize; 2] {
    let highest = |measure: &dyn Fn(usize) -> f32| {
        among.iter().rev().copied().max_by(|&a, &b| measure(a).total_cmp(&measure(b))).unwrap_or(0)
    };
    let rise = |block: usize| blocks[block].requests - blocks[block.saturating_sub(1)].requests;
    [highest(&|block| blocks[block].requests), highest(&rise)]
}
