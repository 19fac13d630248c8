//! The step that always ends, for when rejection sampling keeps failing.
//!
//! It first picks the kind of step (back, near or far) by the exact mass of each,
//! then an edge of that kind. Those masses need only the shared neighbours of the
//! two nodes, and are remembered, so an extreme p or q does not scan a hub at each step.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::FirstOrder;
use crate::bias::Rule;
use crate::graph::Rows;
use crate::random::Stream;

/// Rows up to this long are quicker to scan than to reason about.
const SHORT_ROW: usize = 8;
const TRIALS_WITHIN_KIND: usize = 32;
/// The unit of the remembered thresholds: two of them fit one word.
const WHOLE: f64 = (1u64 << 31) as f64;

#[derive(Default)]
pub struct ExactStep {
    /// For each edge, the chances of going back and of going back or near. They depend
    /// on the edge alone, so neither races nor a failed allocation change any walk.
    chances: OnceLock<Vec<AtomicU64>>,
}

#[derive(Clone, Copy)]
struct Choice<'a> {
    rows: Rows<'a>,
    rule: Rule<'a>,
    previous: u32,
    node: u32,
}

impl ExactStep {
    /// Draws the edge out of `node`, for a walker that came from `previous`.
    pub fn draw(
        &self,
        rows: Rows,
        rule: Rule,
        proposal: &FirstOrder,
        (previous, node): (u32, u32),
        stream: &mut Stream,
    ) -> usize {
        let choice = Choice {
            rows,
            rule,
            previous,
            node,
        };
        let edge = if rows.edges(node).len() <= SHORT_ROW {
            scan(choice.with_masses(rows.edges(node)), stream)
        } else {
            let chances = self.chances(choice);
            let coin = stream.coin() >> 1;
            if coin < chances as u32 {
                rows.find(node, previous)
            } else {
                choice.within_kind(coin < !(chances >> 32) as u32, proposal, stream)
            }
        };
        // A kind with no edges has no chance, so an edge was found.
        edge.unwrap_or(rows.edges(node).start)
    }

    fn chances(&self, choice: Choice) -> u64 {
        let remembered = self.chances.get_or_init(|| {
            bytemuck::try_zeroed_vec(choice.rows.targets.len()).unwrap_or_default()
        });
        let last_edge = choice.rows.find(choice.previous, choice.node);
        let place = last_edge.and_then(|edge| remembered.get(edge));
        if let Some(known @ 1..) = place.map(|place| place.load(Relaxed)) {
            return known;
        }
        let [back, near, far] = choice.masses();
        let threshold = |mass: f64| (mass / (back + near + far) * WHOLE).round() as u32;
        // Inverting one half keeps the word from being 0, which means "not yet known".
        let chances = u64::from(!threshold(back + near)) << 32 | u64::from(threshold(back));
        if let Some(place) = place {
            place.store(chances, Relaxed);
        }
        chances
    }
}

impl Choice<'_> {
    fn mass(self, edge: usize) -> f64 {
        self.rule.mass(self.rows, self.previous, self.node, edge)
    }

    /// Whether an edge is of the near or of the far kind. Going back is neither.
    fn is_kind(self, near: bool, edge: usize) -> bool {
        let target = self.rows.targets[edge];
        target != self.previous && self.rows.find(self.previous, target).is_some() == near
    }

    /// The edges to shared neighbours with their masses, found from the shorter of the two rows.
    fn near_edges(self) -> impl Iterator<Item = (usize, f64)> + Clone {
        let Self {
            rows,
            rule,
            previous,
            node,
        } = self;
        let flipped = rows.edges(previous).len() < rows.edges(node).len();
        let (short, long) = if flipped {
            (previous, node)
        } else {
            (node, previous)
        };
        let mut place = 0;
        rows.edges(short).filter_map(move |short_edge| {
            let target = rows.targets[short_edge];
            // Both rows are sorted: gallop on from the last match.
            let rest = &rows.neighbours(long)[place..];
            let mut reach = 1;
            while reach < rest.len() && rest[reach - 1] < target {
                reach *= 2;
            }
            let skipped = rest[..reach.min(rest.len())].partition_point(|&x| x < target);
            place += skipped;
            if rest.get(skipped) != Some(&target) || target == previous {
                return None;
            }
            let long_edge = rows.edges(long).start + place;
            let (edge, link) = if flipped {
                (long_edge, short_edge)
            } else {
                (short_edge, long_edge)
            };
            let bias = rule.of(rows, previous, node, edge, rows.weight(link));
            Some((edge, rows.share(node, rows.weight(edge)) * bias))
        })
    }

    fn with_masses(
        self,
        edges: impl Iterator<Item = usize> + Clone,
    ) -> impl Iterator<Item = (usize, f64)> + Clone {
        edges.map(move |edge| (edge, self.mass(edge)))
    }

    fn far_edges(self) -> impl Iterator<Item = (usize, f64)> + Clone {
        self.with_masses(
            self.rows
                .edges(self.node)
                .filter(move |&edge| self.is_kind(false, edge)),
        )
    }

    fn masses(self) -> [f64; 3] {
        let Self {
            rows,
            rule,
            previous,
            node,
        } = self;
        let factors = rule.at(node);
        let back_share = rows.share(node, rows.weight_between(node, previous));
        let (mut near, mut far_share) = (0.0, 1.0 - back_share);
        let mut far_count =
            rows.edges(node).len() - usize::from(rows.find(node, previous).is_some());
        for (edge, mass) in self.near_edges() {
            near += mass;
            far_share -= rows.share(node, rows.weight(edge));
            far_count -= 1;
        }
        // Subtraction is only trusted while it keeps most of its digits.
        let one_far_bias = !rule.extended() || factors.far <= factors.near;
        let far = if far_count == 0 {
            0.0
        } else if one_far_bias && far_share > 1e-4 {
            far_share * factors.far
        } else {
            self.far_edges().map(|(_, mass)| mass).sum()
        };
        [back_share * factors.back, near, far]
    }

    fn within_kind(self, near: bool, proposal: &FirstOrder, stream: &mut Stream) -> Option<usize> {
        let Self {
            rows,
            rule,
            previous,
            node,
        } = self;
        let factors = rule.at(node);
        let ceiling = if near {
            factors.near.max(factors.far)
        } else {
            factors.far
        };
        // A short previous row lists the near edges sooner than trials would find one.
        if !near || rows.edges(previous).len() > TRIALS_WITHIN_KIND {
            for _ in 0..TRIALS_WITHIN_KIND {
                let edge = proposal.draw_edge(rows, node, stream);
                if !self.is_kind(near, edge) {
                    continue;
                }
                if !rule.extended() {
                    return Some(edge);
                }
                let link = rows.weight_between(previous, rows.targets[edge]);
                if stream.unit() * ceiling < rule.of(rows, previous, node, edge, link) {
                    return Some(edge);
                }
            }
        }
        match near {
            true => scan(self.near_edges(), stream),
            false => scan(self.far_edges(), stream),
        }
    }
}

/// Draws one of `edges` in proportion to its mass, in two passes.
fn scan(edges: impl Iterator<Item = (usize, f64)> + Clone, stream: &mut Stream) -> Option<usize> {
    let mut left = stream.unit() * edges.clone().map(|(_, mass)| mass).sum::<f64>();
    let mut chosen = None;
    for (edge, mass) in edges {
        chosen = Some(edge);
        left -= mass;
        if left < 0.0 {
            break;
        }
    }
    chosen
}
