//! Checks that the components form a DAG, and orders them.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use tidescale_files::InputError;

use super::build::position;
use super::draft::Component;

/// Files round probabilities, so three thirds may sum to a little over 1.
const ROUNDING: f64 = 1e-6;

/// The components with each after its predecessors, and otherwise in the file's order.
pub(super) fn in_flow_order(components: &[Component]) -> Result<Vec<&Component>, InputError> {
    let names: IndexSet<&str> = components.iter().map(|component| component.name.value.as_str()).collect();
    let successors: Vec<_> = components.iter().map(|from| successors_of(from, &names)).collect::<Result<_, _>>()?;
    let mut waiting_for = vec![0_usize; components.len()];
    successors.iter().flatten().for_each(|&to| waiting_for[to] += 1);

    let mut ready: BTreeSet<usize> = (0..components.len()).filter(|&index| waiting_for[index] == 0).collect();
    let mut order = Vec::new();
    while let Some(from) = ready.pop_first() {
        order.push(&components[from]);
        for &to in &successors[from] {
            waiting_for[to] -= 1;
            if waiting_for[to] == 0 {
                ready.insert(to);
            }
        }
    }
    if let Some(stuck) = waiting_for.iter().position(|&count| count > 0) {
        let cycle = cycle_behind(stuck, &successors, &waiting_for);
        let shown: Vec<&str> = cycle.iter().chain(&cycle[..1]).map(|&index| names[index]).collect();
        let cause = format!("the components form a cycle: {}", shown.join(" -> "));
        return Err(components[cycle[cycle.len() - 1]].successors.error(cause, "remove one of these edges"));
    }
    Ok(order)
}

fn successors_of(component: &Component, names: &IndexSet<&str>) -> Result<IndexSet<usize>, InputError> {
    let mut successors = IndexSet::new();
    let mut total = 0.0;
    for (name, probability) in &component.successors.value {
        if !successors.insert(position(names, "component", name)?) {
            return Err(name.error(format!("`{}` is listed twice", name.value), "list it once"));
        }
        total += probability.probability()?;
    }
    if total > 1.0 + ROUNDING {
        let cause = format!("the probabilities of leaving `{}` sum to {}", component.name.value, total as f32);
        return Err(component.successors.error(cause, "make them sum to at most 1: a request takes one edge"));
    }
    Ok(successors)
}

/// Walks back from a component that never became ready until one repeats.
fn cycle_behind(stuck: usize, successors: &[IndexSet<usize>], waiting_for: &[usize]) -> Vec<usize> {
    let mut trail = IndexSet::new();
    let mut at = stuck;
    while trail.insert(at) {
        at = (0..successors.len()).find(|&from| waiting_for[from] > 0 && successors[from].contains(&at)).unwrap_or(at);
    }
    let mut cycle: Vec<usize> = trail.into_iter().skip_while(|&index| index != at).collect();
    cycle[1..].reverse();
    cycle
}
