//! A call of a function: one container each, started by the call itself.

use tidescale_cloud::{Container, FunctionPool, NodeId, Start};
use tidescale_kernel::Span;

use super::processor::stretched;
use super::{Call, DropCause, Engine, Event, Observer, Pool, PoolId, Served};

/// One service's function.
#[derive(Clone, Debug)]
pub struct FunctionHost {
    /// Its clock is moved on only when it is used.
    pub containers: FunctionPool,
    /// How many times its run time a call takes here, as with less than a vCPU.
    pub slowdown: f64,
    /// A call is cut off after running for this long.
    pub timeout: Span,
    /// A later answer reaches nobody, though the call runs on.
    pub patience: Span,
    /// The place in [`Model::quotas`](super::Model) of a limit that it shares.
    pub quota: Option<usize>,
}

impl FunctionHost {
    /// At full speed, and with no limit but the pool's own.
    pub fn new(containers: FunctionPool) -> Self {
        Self { containers, slowdown: 1.0, timeout: Span::MAX, patience: Span::MAX, quota: None }
    }

    /// Bills a call for the time that it `held` its container after its own work. Whether it ended before its timeout.
    pub(super) fn prolong(&mut self, container: &Container, run_time: Span, held: Span) -> bool {
        let alone = stretched(run_time, self.slowdown);
        self.containers.prolong(container, alone.min(self.timeout), (alone + held).min(self.timeout));
        alone + held <= self.timeout
    }
}

impl<R: Iterator<Item = Call>, O: Observer> Engine<R, O> {
    /// Takes a container on `node`, or on any node, if there is room.
    #[inline]
    pub(super) fn place_in_container(&mut self, call: Call, id: PoolId, node: Option<NodeId>) -> bool {
        let host = functions(&mut self.pools, id);
        let containers = &mut host.containers;
        containers.advance(self.now);
        let Some(node) = node.or_else(|| containers.preferred_node()) else { return false };
        if let Some(quota) = host.quota
            && matches!(containers.start_on(node), Some(Start::Warm | Start::Cold))
        {
            let Some(left) = self.quotas[quota].checked_sub(1) else { return false };
            self.quotas[quota] = left;
        }
        let Some(container) = containers.acquire(node) else { return false };

        let alone = stretched(call.run_time, host.slowdown);
        let runs_for = alone.min(host.timeout);
        let start = self.now + containers.call(&container, runs_for);
        let finish = start + runs_for;
        self.observer.placed(&call, id);
        if runs_for < alone || finish - call.arrival > host.patience {
            self.drop_call(&call, DropCause::TimedOut);
        } else {
            let cold = container.start() == Start::Cold;
            self.note_served(&call, &Served { pool: id, instance: container.serial(), start, finish, alone, cold });
        }
        self.events.push(finish, Event::Returned { pool: id, container, task: call.task });
        true
    }

    #[inline]
    pub(super) fn leave_container(&mut self, id: PoolId, container: Container) {
        let host = functions(&mut self.pools, id);
        if let Some(quota) = host.quota {
            self.quotas[quota] += u32::from(container.start() != Start::Provisioned);
        }
        host.containers.advance(self.now);
        host.containers.release(container);
        self.serve_waiting(id);
    }
}

#[inline]
pub(super) fn functions(pools: &mut [Pool], id: PoolId) -> &mut FunctionHost {
    match &mut pools[id.0 as usize] {
        Pool::Functions(host) => host,
        Pool::Instances(_) => unreachable!("pool {} has instances, and its model said functions", id.0),
    }
}
