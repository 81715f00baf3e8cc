//! Boxes and arrows, in rows from the top down.

use super::Color;
use super::canvas::{self, Anchor, Canvas, Font, Pen, Point};

const BOX_WIDTH: f64 = 132.0;
const BOX_HEIGHT: f64 = 42.0;
const GAP: f64 = 14.0;
const ROW_HEIGHT: f64 = 84.0;
const LEAST_WIDTH: f64 = 760.0;
const ARROW_HEAD: f64 = 8.0;

/// A directed graph, which may have cycles.
#[doc(hidden)]
#[derive(Clone, Debug, Default)]
pub struct Diagram {
    pub title: String,
    pub nodes: Vec<DiagramNode>,
    /// Those that would close a cycle point upwards.
    pub arrows: Vec<Arrow>,
}

#[doc(hidden)]
#[derive(Clone, Debug, Default)]
pub struct DiagramNode {
    pub name: String,
    pub detail: String,
    /// From 0 for white to 1 for the deepest colour.
    pub shade: f64,
    pub is_marked: bool,
}

/// Between two places in [`Diagram::nodes`].
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Arrow {
    pub from: usize,
    pub to: usize,
    pub is_dashed: bool,
}

/// A node, or the gap through which a long arrow passes a row.
struct Slot {
    row: usize,
    width: f64,
    above: Vec<usize>,
    x: f64,
}

impl Diagram {
    pub fn to_svg(&self) -> String {
        let arrows: Vec<Arrow> = self.arrows.iter().copied().filter(|arrow| arrow.from != arrow.to).collect();
        let slot_of_node = |row| Slot { row, width: BOX_WIDTH, above: Vec::new(), x: 0.0 };
        let mut slots: Vec<Slot> = rows_of(self.nodes.len(), &arrows).into_iter().map(slot_of_node).collect();
        let routes: Vec<Vec<usize>> = arrows.iter().map(|arrow| route(&mut slots, arrow)).collect();
        let size = spread(&mut slots);
        canvas::draw(size, &self.title, |canvas| {
            canvas.text(&Font::TITLE.fit(&self.title, size.0 - 2.0 * GAP), (GAP, 20.0), Font::TITLE, Anchor::Start);
            for (arrow, route) in arrows.iter().zip(&routes) {
                let is_marked = self.nodes[arrow.from].is_marked && self.nodes[arrow.to].is_marked;
                let pen = if is_marked { Pen::solid(Color::RED, 2.0) } else { Pen::solid(Color::GREY, 1.2) };
                let mut points = points_along(route, &slots);
                if route[0] != arrow.from {
                    points.reverse();
                }
                draw_arrow(canvas, &points, Pen { dashes: arrow.is_dashed.then_some((5.0, 4.0)), ..pen });
            }
            for (node, slot) in self.nodes.iter().zip(&slots) {
                draw_node(canvas, node, slot.centre());
            }
        })
    }
}

impl Slot {
    fn centre(&self) -> Point {
        (self.x, ROW_HEIGHT * (self.row as f64 + 0.8))
    }
}

/// Each node lies below all that lead to it, except along an arrow that closes a cycle.
fn rows_of(nodes: usize, arrows: &[Arrow]) -> Vec<usize> {
    let mut reaches = vec![vec![false; nodes]; nodes];
    for (node, row) in reaches.iter_mut().enumerate() {
        row[node] = true;
    }
    let mut downwards = Vec::new();
    for &Arrow { from, to, .. } in arrows {
        let (upper, lower) = if reaches[to][from] { (to, from) } else { (from, to) };
        downwards.push((upper, lower));
        let beyond = reaches[lower].clone();
        for row in reaches.iter_mut().filter(|row| row[upper]) {
            row.iter_mut().zip(&beyond).for_each(|(reached, &further)| *reached |= further);
        }
    }
    let mut rows = vec![0; nodes];
    for _ in 0..nodes {
        for &(upper, lower) in &downwards {
            rows[lower] = rows[lower].max(rows[upper] + 1);
        }
    }
    rows
}

/// The slots of an arrow from the top down, with a new one in each row that it passes.
fn route(slots: &mut Vec<Slot>, arrow: &Arrow) -> Vec<usize> {
    let is_downwards = slots[arrow.from].row < slots[arrow.to].row;
    let (upper, lower) = if is_downwards { (arrow.from, arrow.to) } else { (arrow.to, arrow.from) };
    let mut route = vec![upper];
    for row in slots[upper].row + 1..slots[lower].row {
        route.push(slots.len());
        slots.push(Slot { row, width: 0.0, above: Vec::new(), x: 0.0 });
    }
    route.push(lower);
    for ends in route.windows(2) {
        slots[ends[1]].above.push(ends[0]);
    }
    route
}

/// Centres each row, in the order of what its slots hang from. Gives the picture's size.
fn spread(slots: &mut [Slot]) -> Point {
    let rows = slots.iter().map(|slot| slot.row + 1).max().unwrap_or(0);
    let mut width = LEAST_WIDTH;
    for row in 0..rows {
        let mut members: Vec<usize> = (0..slots.len()).filter(|&place| slots[place].row == row).collect();
        let hangs_at = |slot: &Slot| slot.above.iter().map(|&it| slots[it].x).sum::<f64>() / slot.above.len() as f64;
        members.sort_by(|&a, &b| hangs_at(&slots[a]).total_cmp(&hangs_at(&slots[b])));
        let row_width: f64 = members.iter().map(|&place| slots[place].width + GAP).sum();
        let mut left = -row_width / 2.0;
        for place in members {
            slots[place].x = left + (slots[place].width + GAP) / 2.0;
            left += slots[place].width + GAP;
        }
        width = width.max(row_width + GAP);
    }
    for slot in slots {
        slot.x += width / 2.0;
    }
    (width, ROW_HEIGHT * (rows as f64 + 0.3))
}

fn points_along(route: &[usize], slots: &[Slot]) -> Vec<Point> {
    let legs = route.windows(2).flat_map(|ends| {
        let [(upper_x, upper_y), (lower_x, lower_y)] = [ends[0], ends[1]].map(|place| slots[place].centre());
        // Arrows leave a box on the side that they head for, so that they stay apart.
        let lean = |slot: usize| ((lower_x - upper_x) / 8.0).clamp(-0.4 * slots[slot].width, 0.4 * slots[slot].width);
        [(upper_x + lean(ends[0]), upper_y + BOX_HEIGHT / 2.0), (lower_x - lean(ends[1]), lower_y - BOX_HEIGHT / 2.0)]
    });
    legs.collect()
}

fn draw_arrow(canvas: &Canvas, points: &[Point], pen: Pen) {
    canvas.line(points, pen);
    let [.., (before_x, before_y), (x, y)] = *points else { return };
    let heading = (y - before_y).atan2(x - before_x);
    let barb = |turn: f64| (x - ARROW_HEAD * (heading + turn).cos(), y - ARROW_HEAD * (heading + turn).sin());
    canvas.polygon(&[(x, y), barb(0.4), barb(-0.4)], pen.color, 1.0);
}

fn draw_node(canvas: &Canvas, node: &DiagramNode, (x, y): Point) {
    let (left, right) = (x - BOX_WIDTH / 2.0, x + BOX_WIDTH / 2.0);
    let (top, bottom) = (y - BOX_HEIGHT / 2.0, y + BOX_HEIGHT / 2.0);
    canvas.rectangle((left, top), (right, bottom), Color::ORANGE.tint(0.7 * node.shade.clamp(0.0, 1.0)));
    let pen = if node.is_marked { Pen::solid(Color::RED, 2.0) } else { Pen::solid(Color::GREY, 1.0) };
    canvas.line(&[(left, top), (right, top), (right, bottom), (left, bottom), (left, top)], pen);
    for (text, font, offset) in [(&node.name, Font::LABEL, -8.0), (&node.detail, Font::TICK, 9.0)] {
        canvas.text(&font.fit(text, BOX_WIDTH - 6.0), (x, y + offset), font, Anchor::Middle);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_node_lies_below_its_longest_way_and_a_cycle_points_upwards() {
        let arrows = [(0, 1), (0, 2), (2, 1), (1, 3), (3, 0)].map(|(from, to)| Arrow { from, to, is_dashed: false });
        assert_eq!(rows_of(5, &arrows), [0, 2, 1, 3, 0]);
    }
}
