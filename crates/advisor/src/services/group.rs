//! Which services might share a fleet, and what a fleet must then carry.

use tidescale_cloud::{Distribution, Door};
use tidescale_files::InputError;
use tidescale_kernel::Span;

use super::application::{Application, Needs};
use crate::case::Case;

/// Up to so many services, every way to group them is tried.
const MOST_FOR_ALL_PARTITIONS: usize = 4;
const MOST_SHARED_FLEETS_TRIED: usize = 5;
const HIGHEST_BURSTINESS: f64 = 1_000.0;

/// Services on one pool. To the kinds of option they look like one service.
pub(super) struct Group {
    /// Their places in the plan, ascending.
    pub members: Vec<usize>,
    /// Its pool's.
    pub name: String,
    /// For each request of the whole traffic.
    pub calls: f64,
    pub on_instances: Case,
    /// Only for a service alone.
    pub on_functions: Option<Case>,
}

/// Ways to group the open services. The first has each alone, and the last has all together.
pub(super) fn partitions(application: &Application) -> Vec<Vec<Vec<usize>>> {
    let open = &application.open;
    if open.len() <= MOST_FOR_ALL_PARTITIONS {
        return all_partitions(open);
    }
    // A fleet is worth most to services that are called often, and least to those that fill their own.
    let ordered = |key: fn(&Needs) -> f64| {
        let mut places = open.clone();
        places.sort_by(|&one, &other| key(&application.needs[one]).total_cmp(&key(&application.needs[other])));
        places
    };
    let orders = [ordered(|it| -it.calls * it.stay_seconds * it.memory_mb), ordered(|it| it.calls * it.cpu_seconds)];
    let mut partitions: Vec<Vec<Vec<usize>>> = vec![open.iter().map(|&place| vec![place]).collect()];
    for (order, tried) in orders.iter().zip([MOST_SHARED_FLEETS_TRIED, 2]) {
        let left_out = std::iter::successors(Some(1_usize), |&count| Some(count + count.div_ceil(2)));
        for count in left_out.take(tried).take_while(|&count| count + 2 <= open.len()) {
            let (shared, alone) = order.split_at(open.len() - count);
            let mut partition: Vec<Vec<usize>> =
                alone.iter().map(|&place| vec![place]).chain([shared.to_vec()]).collect();
            partition.iter_mut().for_each(|members| members.sort_unstable());
            partition.sort_unstable();
            if !partitions.contains(&partition) {
                partitions.push(partition);
            }
        }
    }
    partitions.push(vec![open.clone()]);
    partitions
}

fn all_partitions(places: &[usize]) -> Vec<Vec<Vec<usize>>> {
    let mut partitions: Vec<Vec<Vec<usize>>> = vec![Vec::new()];
    for &place in places {
        let extend = |partition: &Vec<Vec<usize>>| {
            let alone = partition.iter().cloned().chain([vec![place]]).collect();
            let joined = (0..partition.len()).map(|group| {
                let mut partition = partition.clone();
                partition[group].push(place);
                partition
            });
            [alone].into_iter().chain(joined).collect::<Vec<_>>()
        };
        partitions = partitions.iter().flat_map(extend).collect();
    }
    partitions
}

impl Group {
    /// Each group that any partition has.
    pub fn all(application: &Application, partitions: &[Vec<Vec<usize>>]) -> Result<Vec<Self>, InputError> {
        let mut all: Vec<&Vec<usize>> = partitions.iter().flatten().collect();
        all.sort_unstable();
        all.dedup();
        all.into_iter().map(|members| Self::of(application, members.clone())).collect()
    }

    fn of(application: &Application, members: Vec<usize>) -> Result<Self, InputError> {
        let needs: Vec<&Needs> = members.iter().map(|&member| &application.needs[member]).collect();
        let name = match &needs[..] {
            [only] => application.free_pool_name(&only.name, true),
            // A partition may have two fleets, of which only one has the first service.
            _ if members[0] == application.open[0] || application.open.len() > MOST_FOR_ALL_PARTITIONS => {
                application.free_pool_name("shared", false)
            }
            _ => application.free_pool_name("shared-too", false),
        };
        // A service that nobody calls still needs a place, and is priced for one call.
        let fewest_calls = application.whole.workload().expected_requests().recip();
        let calls_of = |needs: &Needs| needs.calls.max(fewest_calls);
        let calls: f64 = needs.iter().map(|needs| calls_of(needs)).sum();
        let mean =
            |of: &dyn Fn(&Needs) -> f64| needs.iter().map(|needs| calls_of(needs) * of(needs)).sum::<f64>() / calls;
        let stay = mean(&|needs| needs.stay_seconds).max(1e-6);
        let variance = mean(&|needs| needs.variance + (needs.stay_seconds - stay).powi(2));

        let mut given = application.whole.given.clone();
        given.name.clone_from(&name);
        given.front_door = Some(Door::None);
        given.p99 = Some(application.whole.aim);
        given.trace.has_run_times = false;
        given.trace.measured_at_mb = None;
        given.trace.run_time = Some(Span::from_secs_f64(stay));
        given.payloads_kb = [0, 1].map(|side| needs.iter().map(|needs| needs.payloads_kb[side]).fold(0.0, f64::max));
        given.shares_memory = needs.iter().all(|needs| !needs.states_memory);
        let memory_mb = if given.shares_memory {
            needs.iter().map(|needs| needs.memory_mb).sum()
        } else {
            mean(&|needs| needs.memory_mb * needs.stay_seconds.max(1e-6)) / mean(&|needs| needs.stay_seconds.max(1e-6))
        };
        given.application = tidescale_cloud::Application::new(Span::from_secs_f64(stay), memory_mb);
        if variance > 1e-4 * stay * stay {
            given.application.distribution = Distribution::LogNormal;
            given.application.run_time_variation = variance.sqrt() / stay;
        }
        given.application.cpu_time = Some(Span::from_secs_f64(mean(&|needs| needs.cpu_seconds).clamp(1e-6, stay)));
        let weight_of =
            |flow: usize| needs.iter().map(|needs| needs.calls_by_flow[flow].max(fewest_calls)).sum::<f64>();
        let weights: Vec<f64> = (0..needs[0].calls_by_flow.len()).map(weight_of).collect();
        let burstiness = given.workload.burstiness() * mean(&|needs| needs.width);
        given.workload =
            application.traffic.weighted(&weights)?.with_burstiness(burstiness.clamp(1.0, HIGHEST_BURSTINESS))?;

        let on_functions = match &needs[..] {
            [only] => {
                let mut given = given.clone();
                given.application.cpu_time = given.application.cpu_time.filter(|_| only.states_cpu);
                given.application.memory_mb = only.memory_mb.max(only.least_function_mb);
                Some(Case::new(given)?)
            }
            _ => None,
        };
        Ok(Self { members, name, calls, on_instances: Case::new(given)?, on_functions })
    }
}
