//! A validated graph in compressed sparse rows.

use std::ops::Range;

use crate::error::{Error, Result, require};
use crate::memory::Buffer;
use crate::pool::Pool;

pub struct Graph {
    offsets: Buffer<u32>,
    targets: Buffer<u32>,
    /// Empty when every edge weighs 1.
    weights: Buffer<f64>,
    /// Each row's largest weight, and its sum in units of that weight.
    scales: Buffer<[f64; 2]>,
    pub has_sinks: bool,
}

/// Borrowed rows, cheap to index in a hot loop.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub offsets: &'a [u32],
    pub targets: &'a [u32],
    pub weights: &'a [f64],
    pub scales: &'a [[f64; 2]],
}

impl Graph {
    /// Copies and checks the rows.
    pub fn new(offsets: &[u32], targets: &[u32], weights: &[f64]) -> Result<Self> {
        let graph = Self::with_parallel_edges(offsets, targets, weights)?;
        let rows = graph.rows();
        require(
            (0..rows.nodes() as u32).all(|node| rows.neighbours(node).is_sorted_by(|a, b| a < b)),
            "each row must list distinct nodes in rising order",
        )?;
        Ok(graph)
    }

    /// For a user that never searches a row, whose targets may then repeat, in any order.
    pub fn with_parallel_edges(offsets: &[u32], targets: &[u32], weights: &[f64]) -> Result<Self> {
        let nodes = offsets.len().saturating_sub(1);
        let mut graph = Self {
            offsets: Buffer::copied(offsets)?,
            targets: Buffer::copied(targets)?,
            weights: Buffer::copied(weights)?,
            scales: Buffer::zeroed(if weights.is_empty() { 0 } else { nodes })?,
            has_sinks: offsets.windows(2).any(|row| row[0] == row[1]),
        };
        graph.rows().check()?;
        for (scale, row) in graph.scales.iter_mut().zip(graph.offsets.windows(2)) {
            let row = &graph.weights[row[0] as usize..row[1] as usize];
            let peak = row.iter().copied().fold(0.0, f64::max);
            *scale = [peak, row.iter().map(|weight| weight / peak).sum()];
        }
        Ok(graph)
    }

    #[inline]
    pub fn rows(&self) -> Rows<'_> {
        Rows {
            offsets: &self.offsets,
            targets: &self.targets,
            weights: &self.weights,
            scales: &self.scales,
        }
    }
}

impl<'a> Rows<'a> {
    fn check(&self) -> Result<()> {
        require(
            self.offsets.first() == Some(&0)
                && self.offsets.is_sorted()
                && self.offsets[self.nodes()] as usize == self.targets.len(),
            "row offsets must rise from 0 to the number of edges",
        )?;
        require(self.nodes() <= i32::MAX as usize, "too many nodes")?;
        require(
            self.targets
                .iter()
                .max()
                .is_none_or(|&last| last < self.nodes() as u32),
            "each target must be a node of the graph",
        )?;
        require(
            (!self.weighted() || self.weights.len() == self.targets.len())
                && self.weights.iter().all(|w| *w > 0.0 && w.is_finite()),
            "each edge needs one positive, finite weight",
        )
    }

    /// Whether each edge has an opposite of the same weight.
    pub fn is_symmetric(&self, pool: &Pool) -> Result<bool> {
        // Sources come in rising order, so each row's opposites are met from left to right.
        let mut next = Buffer::copied(self.offsets)?;
        for node in 0..self.nodes() as u32 {
            if node % (1 << 16) == 0xFFFF && (pool.interrupted)() {
                return Err(Error::Interrupted);
            }
            for edge in self.edges(node) {
                let target = self.targets[edge] as usize;
                let opposite = next[target] as usize;
                if opposite == self.offsets[target + 1] as usize
                    || self.targets[opposite] != node
                    || self.weight(opposite) != self.weight(edge)
                {
                    return Ok(false);
                }
                next[target] += 1;
            }
        }
        Ok(true)
    }

    #[inline]
    pub fn nodes(&self) -> usize {
        self.offsets.len() - 1
    }

    #[inline]
    pub fn weighted(&self) -> bool {
        !self.weights.is_empty()
    }

    /// A node's first edge and its degree.
    #[inline(always)]
    pub fn span(&self, node: u32) -> (u32, u32) {
        let end = self.offsets[node as usize + 1];
        let first = self.offsets[node as usize];
        (first, end - first)
    }

    #[inline]
    pub fn edges(&self, node: u32) -> Range<usize> {
        self.offsets[node as usize] as usize..self.offsets[node as usize + 1] as usize
    }

    #[inline]
    pub fn neighbours(&self, node: u32) -> &'a [u32] {
        &self.targets[self.edges(node)]
    }

    #[inline]
    pub fn find(&self, source: u32, target: u32) -> Option<usize> {
        let place = self.neighbours(source).binary_search(&target).ok()?;
        Some(self.offsets[source as usize] as usize + place)
    }

    #[inline]
    pub fn weight(&self, edge: usize) -> f64 {
        self.weights.get(edge).copied().unwrap_or(1.0)
    }

    /// The weight of `source -> target`, or 0 without that edge.
    #[inline]
    pub fn weight_between(&self, source: u32, target: u32) -> f64 {
        self.find(source, target).map_or(0.0, |e| self.weight(e))
    }

    /// A row's largest weight, and its sum in units of that weight. Working in
    /// those units keeps weights near the ends of `f64` from overflowing.
    #[inline]
    pub fn scale(&self, node: u32) -> [f64; 2] {
        match self.scales.get(node as usize) {
            Some(scale) => *scale,
            None => [1.0, f64::from(self.span(node).1)],
        }
    }

    /// The share of a row's total that `weight` is.
    #[inline]
    pub fn share(&self, node: u32, weight: f64) -> f64 {
        let [peak, total] = self.scale(node);
        weight / peak / total
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn broken_rows_are_refused() {
        let refused = |o: &[u32], t: &[u32], w: &[f64]| Graph::new(o, t, w).is_err();
        assert!(!refused(&[0, 1, 2], &[1, 0], &[1.0, 2.0]));
        assert!(refused(&[], &[], &[]));
        assert!(refused(&[0, 3, 2], &[1, 0], &[]));
        assert!(refused(&[0, 1, 2], &[2, 0], &[]));
        assert!(refused(&[0, 2, 2], &[1, 1], &[]));
        assert!(refused(&[0, 1, 2], &[1, 0], &[1.0]));
        assert!(refused(&[0, 1, 2], &[1, 0], &[1.0, f64::NAN]));
    }
}
