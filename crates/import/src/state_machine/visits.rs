//! How often each way of a Choice is taken and how many items a Map has, from the counts of measured calls.
//!
//! As often as a state is entered, it is left. With the counts, that gives linear equations in how often each
//! transition was taken. They are solved by least squares without negative values, starting from even choices.

use super::calls::Measured;
use super::states::{Kind, Machine};
use crate::listed;

const ASSUMED_ITEMS: u32 = 10;
/// Counts may be off, by retries or a log that begins in mid-execution, but the equations of balance are exact.
const WEIGHT_OF_BALANCE: f64 = 3.0;
/// Terms visited in all, which is about a second's work.
const MOST_WORK: usize = 300_000_000;
const SETTLED: f64 = 1e-10;
/// Counts that the definition explains worse than this are named.
const TOLERATED_ERROR: f64 = 0.05;

pub(super) struct Visits {
    /// By state, and by its next states.
    pub chances: Vec<Vec<f64>>,
    /// By state; one unless it is a Map.
    pub items: Vec<u32>,
    /// None without measured calls.
    pub executions: Option<f64>,
}

/// The unknowns are the executions, and then by state its visits and how often it goes to each next state.
struct Unknowns {
    /// The place of each state's visits. Its transitions follow.
    visits: Vec<usize>,
    /// By state, a Map's items in all.
    items: Vec<Option<usize>>,
    count: usize,
}

struct Equation {
    terms: Vec<(usize, f64)>,
    total: f64,
}

impl Visits {
    pub fn estimate(machine: &Machine, measured: &[Option<&Measured>], notes: &mut Vec<String>) -> Self {
        let unknowns = Unknowns::of(machine);
        let groups = groups_of(measured);
        let mut values = vec![0.0; unknowns.count];
        if groups.is_empty() {
            note_assumed(machine, |_| true, notes);
            return unknowns.read(machine, &values);
        }
        let mut equations = unknowns.balance(machine);
        let balanced = equations.len();
        equations.extend(unknowns.assumptions(machine));
        solve(&equations, &mut values);

        let expected: f64 = groups.iter().flat_map(|(states, _)| states).map(|&it| values[unknowns.visits[it]]).sum();
        let scale = groups.iter().map(|(_, count)| count).sum::<f64>() / expected.max(SETTLED);
        values.iter_mut().for_each(|value| *value *= scale);
        equations.truncate(balanced);
        let visits_of = |states: &[usize]| states.iter().map(|&state| (unknowns.visits[state], 1.0)).collect();
        equations.extend(groups.iter().map(|(states, count)| Equation { terms: visits_of(states), total: *count }));
        let counted = equations.len();
        let is_open = open_states(machine, &unknowns, &equations, &values);
        // Where the counts settle nothing, the assumptions stand.
        for state in (0..machine.states.len()).filter(|&state| is_open[state]) {
            equations.extend(unknowns.assumptions_at(machine, state).into_iter().map(|it| it.times(0.1)));
        }
        solve(&equations, &mut values);

        let is_off = |equation: &Equation| equation.residual(&values).abs() > TOLERATED_ERROR * equation.total;
        let off = groups.iter().zip(&equations[balanced..counted]).filter(|(_, equation)| is_off(equation));
        let off: Vec<&String> = off.map(|((states, _), _)| &machine.states[states[0]].name).collect();
        if !off.is_empty() {
            notes.push(format!("The definition cannot explain how often these were called: {}.", listed(off)));
        }
        notes.push("How often each way is taken comes from the counts of the measured calls.".to_owned());
        note_assumed(machine, |state| is_open[state], notes);
        Self { executions: Some(values[0]), ..unknowns.read(machine, &values) }
    }
}

/// The states that share each set of measured calls, with the count of those.
fn groups_of(measured: &[Option<&Measured>]) -> Vec<(Vec<usize>, f64)> {
    let mut groups: Vec<(Vec<usize>, f64)> = Vec::new();
    for (state, calls) in measured.iter().enumerate().filter_map(|(state, calls)| Some((state, (*calls)?))) {
        match groups.iter_mut().find(|(states, _)| measured[states[0]].is_some_and(|it| std::ptr::eq(it, calls))) {
            Some((states, _)) => states.push(state),
            None => groups.push((vec![state], calls.nanos.len() as f64)),
        }
    }
    groups
}

/// The states whose chances or items come out differently from another start, so that the counts leave them open.
fn open_states(machine: &Machine, unknowns: &Unknowns, equations: &[Equation], start: &[f64]) -> Vec<bool> {
    let solved = |stretch: fn(usize) -> f64| {
        let mut values: Vec<f64> = start.iter().enumerate().map(|(place, value)| value * stretch(place)).collect();
        solve(equations, &mut values);
        values
    };
    let (one, other) = (solved(|_| 1.0), solved(|place| 1.0 + (place as f64).sin().abs() * 4.0));
    let differs_at = |state: usize| {
        let visits = unknowns.visits[state];
        let mut parts = (1..=machine.states[state].next.len()).map(|next| visits + next).chain(unknowns.items[state]);
        parts.any(|part| (one[part] / one[visits] - other[part] / other[visits]).abs() > 1e-3)
    };
    (0..machine.states.len()).map(differs_at).collect()
}

fn note_assumed(machine: &Machine, is_assumed: impl Fn(usize) -> bool, notes: &mut Vec<String>) {
    let assumed = || machine.states.iter().enumerate().filter(|&(place, _)| is_assumed(place)).map(|(_, state)| state);
    let choices: Vec<&String> = assumed().filter(|state| state.next.len() > 1).map(|state| &state.name).collect();
    if !choices.is_empty() {
        notes.push(format!("Each way of these is assumed to be as likely as the others: {}.", listed(choices)));
    }
    let maps = assumed().filter(|state| matches!(state.kind, Kind::Map { items: None, .. }));
    let maps: Vec<&String> = maps.map(|state| &state.name).collect();
    if !maps.is_empty() {
        notes.push(format!("These are assumed to have {ASSUMED_ITEMS} items (`times`): {}.", listed(maps)));
    }
}

impl Unknowns {
    fn of(machine: &Machine) -> Self {
        let mut unknowns = Self { visits: Vec::new(), items: Vec::new(), count: 1 };
        for state in &machine.states {
            let is_a_map = matches!(state.kind, Kind::Map { .. });
            unknowns.visits.push(unknowns.count);
            unknowns.count += 1 + state.next.len();
            unknowns.items.push(is_a_map.then_some(unknowns.count));
            unknowns.count += usize::from(is_a_map);
        }
        unknowns
    }

    fn balance(&self, machine: &Machine) -> Vec<Equation> {
        let mut entering: Vec<Vec<(usize, f64)>> = self.visits.iter().map(|&visits| vec![(visits, -1.0)]).collect();
        entering[machine.first].push((0, 1.0));
        let mut others = Vec::new();
        for (place, (state, &visits)) in machine.states.iter().zip(&self.visits).enumerate() {
            for (transition, &next) in (visits + 1..).zip(&state.next) {
                entering[next].push((transition, 1.0));
            }
            if !state.next.is_empty() {
                let transitions = (1..=state.next.len()).map(|next| (visits + next, 1.0));
                others.push(transitions.chain([(visits, -1.0)]).collect());
            }
            match (&state.kind, self.items[place]) {
                (Kind::Parallel(firsts), _) => firsts.iter().for_each(|&first| entering[first].push((visits, 1.0))),
                (Kind::Map { first, items: stated, .. }, Some(items)) => {
                    entering[*first].push((items, 1.0));
                    others.extend(stated.map(|stated| vec![(items, 1.0 / f64::from(stated.max(1))), (visits, -1.0)]));
                }
                _ => {}
            }
        }
        let all = entering.into_iter().chain(others);
        all.map(|terms| Equation { terms, total: 0.0 }.times(WEIGHT_OF_BALANCE)).collect()
    }

    /// One execution, with even choices.
    fn assumptions(&self, machine: &Machine) -> impl Iterator<Item = Equation> {
        let of_states = (0..machine.states.len()).flat_map(|state| self.assumptions_at(machine, state));
        of_states.chain([Equation { terms: vec![(0, 1.0)], total: 1.0 }])
    }

    fn assumptions_at(&self, machine: &Machine, place: usize) -> Vec<Equation> {
        let (state, visits) = (&machine.states[place], self.visits[place]);
        let evenly = (2..=state.next.len()).map(|next| vec![(visits + next, 1.0), (visits + 1, -1.0)]);
        let items = self.items[place].filter(|_| matches!(state.kind, Kind::Map { items: None, .. }));
        let items = items.map(|items| vec![(items, 1.0 / f64::from(ASSUMED_ITEMS)), (visits, -1.0)]);
        evenly.chain(items).map(|terms| Equation { terms, total: 0.0 }).collect()
    }

    /// A state that was never visited gets the assumptions.
    fn read(&self, machine: &Machine, values: &[f64]) -> Visits {
        let mut read = Visits { chances: Vec::new(), items: Vec::new(), executions: None };
        for (place, (state, &visits)) in machine.states.iter().zip(&self.visits).enumerate() {
            let is_known = values[visits] > 0.5;
            let transitions = &values[visits + 1..=visits + state.next.len()];
            let total: f64 = transitions.iter().sum();
            let chance = |taken: &f64| match taken / total {
                _ if !is_known || total <= 0.0 => 1.0 / transitions.len() as f64,
                ..1e-6 => 0.0,
                chance => chance,
            };
            read.chances.push(transitions.iter().map(chance).collect());
            let seen =
                self.items[place].filter(|_| is_known).map(|items| (values[items] / values[visits]).round() as u32);
            read.items.push(match state.kind {
                Kind::Map { items, .. } => items.or(seen).unwrap_or(ASSUMED_ITEMS).max(1),
                _ => 1,
            });
        }
        read
    }
}

impl Equation {
    fn times(mut self, weight: f64) -> Self {
        self.terms.iter_mut().for_each(|(_, factor)| *factor *= weight);
        self.total *= weight;
        self
    }

    fn residual(&self, values: &[f64]) -> f64 {
        self.total - self.terms.iter().map(|&(unknown, factor)| factor * values[unknown]).sum::<f64>()
    }
}

/// Moves one unknown at a time to where the squared residuals are least, until none moves.
fn solve(equations: &[Equation], values: &mut [f64]) {
    /// Overshooting by this much settles long chains of states far sooner.
    const OVERSHOOT: f64 = 1.8;
    let mut residuals: Vec<f64> = equations.iter().map(|equation| equation.residual(values)).collect();
    let mut columns: Vec<Vec<(usize, f64)>> = vec![Vec::new(); values.len()];
    for (row, equation) in equations.iter().enumerate() {
        equation.terms.iter().for_each(|&(unknown, factor)| columns[unknown].push((row, factor)));
    }
    let terms: usize = columns.iter().map(Vec::len).sum();
    for _ in 0..MOST_WORK / (4 * terms.max(1)) {
        let mut has_moved = false;
        for (value, column) in values.iter_mut().zip(&columns).filter(|(_, column)| !column.is_empty()) {
            let pull: f64 = column.iter().map(|&(row, factor)| factor * residuals[row]).sum();
            let stiffness: f64 = column.iter().map(|&(_, factor)| factor * factor).sum();
            let change = (OVERSHOOT * pull / stiffness).max(-*value);
            column.iter().for_each(|&(row, factor)| residuals[row] -= factor * change);
            *value += change;
            has_moved |= change.abs() > SETTLED * (1.0 + *value);
        }
        if !has_moved {
            return;
        }
    }
}
