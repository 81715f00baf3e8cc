//! One trace's spans as trees, in spite of repeats and missing parents.

use std::collections::HashMap;

use super::record::{Id, Record};

/// Past this many spans in a trace, looking for the one that encloses an orphan would take too long.
const MOST_SEARCHED: usize = 2_000;

/// How often each fault of the spans was met.
#[derive(Default)]
pub(super) struct Repairs {
    pub unfinished: usize,
    pub repeated: usize,
    pub adopted: usize,
    pub headless: usize,
    pub detached: usize,
    pub circular: usize,
    pub shifted: usize,
    pub cut: usize,
}

pub(super) struct Tree {
    pub spans: Vec<Record>,
    /// By span.
    pub children: Vec<Vec<usize>>,
    /// Each begins a request.
    pub roots: Vec<usize>,
}

impl Tree {
    /// `trace` is sorted by id, and then longest first.
    pub fn of(trace: &[Record], repairs: &mut Repairs) -> Self {
        let mut spans = trace.to_vec();
        spans.dedup_by_key(|span| (span.id, span.service, span.start, span.end));
        repairs.repeated += trace.len() - spans.len();
        // Zipkin's client and server share an id. Children belong to the server, which is the shorter.
        let places: HashMap<Id, usize> = spans.iter().enumerate().map(|(place, span)| (span.id, place)).collect();
        let stated_parent = |place: usize| match place.checked_sub(1).filter(|&it| spans[it].id == spans[place].id) {
            Some(client) => Some(client),
            None => places.get(&spans[place].parent?).copied().filter(|&parent| spans[parent].id != spans[place].id),
        };
        let parents: Vec<Option<usize>> = (0..spans.len()).map(stated_parent).collect();
        let true_root = (0..spans.len()).find(|&place| parents[place].is_none() && spans[place].parent.is_none());

        let mut tree = Self { children: vec![Vec::new(); spans.len()], roots: Vec::new(), spans };
        let mut orphans = Vec::new();
        for (place, parent) in parents.into_iter().enumerate() {
            let span = &tree.spans[place];
            match parent {
                _ if span.parent.is_some() && span.is_detached => {
                    repairs.detached += 1;
                    tree.roots.push(place);
                }
                Some(parent) => tree.children[parent].push(place),
                None if span.parent.is_none() => tree.roots.push(place),
                None => orphans.push(place),
            }
        }
        tree.adopt(orphans, true_root, repairs);
        tree
    }

    /// Each goes to the shortest span that encloses it in time, or else to the root, or else begins a request.
    fn adopt(&mut self, mut orphans: Vec<usize>, true_root: Option<usize>, repairs: &mut Repairs) {
        if orphans.is_empty() {
            return;
        }
        orphans.sort_by_key(|&orphan| self.spans[orphan].start - self.spans[orphan].end);
        let mut placed = self.below(&self.roots);
        let is_searched = self.spans.len() <= MOST_SEARCHED;
        let mut fallback = true_root;
        for &orphan in &orphans {
            let Record { start, end, .. } = self.spans[orphan];
            let candidates = placed.iter().copied().take(if is_searched { usize::MAX } else { 0 });
            let enclosing = candidates.filter(|&span| self.spans[span].start <= start && end <= self.spans[span].end);
            match enclosing.min_by_key(|&span| self.spans[span].end - self.spans[span].start).or(fallback) {
                Some(parent) => {
                    repairs.adopted += 1;
                    self.children[parent].push(orphan);
                }
                None => {
                    repairs.headless += 1;
                    self.roots.push(orphan);
                    placed.extend(self.below(&[orphan]));
                    fallback = fallback.or((!is_searched).then_some(orphan));
                }
            }
        }
    }

    /// These spans and all that descend from them.
    pub fn below(&self, tops: &[usize]) -> Vec<usize> {
        let mut all = tops.to_vec();
        let mut next = 0;
        while let Some(&span) = all.get(next) {
            all.extend(&self.children[span]);
            next += 1;
        }
        all
    }
}

impl Repairs {
    pub fn notes(&self) -> impl Iterator<Item = String> {
        let all = [
            (self.unfinished, "Spans without an end, which are left out"),
            (self.repeated, "Spans that were there twice, and count once"),
            (self.circular, "Spans that descend from themselves, which are left out"),
            (self.adopted, "Spans whose parent is missing, and which go to the span that encloses them in time"),
            (self.headless, "Spans whose parent is missing, and which count as the start of a request"),
            (self.detached, "Spans that their parent does not wait for, and which count as requests of their own"),
            (self.shifted, "Spans that lie outside their parent, as skewed clocks make them, and are moved into it"),
            (self.cut, "Spans that outlast their parent, and are cut to it"),
        ];
        all.into_iter().filter(|&(count, _)| count > 0).map(|(count, what)| format!("{what}: {count}."))
    }
}
