//! struc2vec's structural distances (Ribeiro, Saverese and Figueiredo 2017).

use crate::error::{Result, require};
use crate::graph::Rows;
use crate::pool::Pool;

/// A run of equal degrees in the sorted degree sequence of a ring.
#[derive(Clone, Copy)]
struct Run {
    degree: f32,
    inverse: f32,
    count: f32,
}

type Ring = Vec<Run>;

#[derive(Default)]
struct Search {
    /// One more than the last root whose search reached each node.
    reached_by: Vec<u32>,
    degree_counts: Vec<u32>,
}

impl Search {
    /// The compressed degree sequences at 0, 1, ... hops from `root`.
    fn rings(&mut self, rows: Rows, root: u32, layers: usize) -> Vec<Ring> {
        self.reached_by.resize(rows.nodes(), 0);
        self.degree_counts.resize(rows.nodes() + 1, 0);
        self.reached_by[root as usize] = root + 1;
        let (mut rings, mut frontier) = (Vec::new(), vec![root]);
        let mut unreached = rows.nodes() - 1;
        while !frontier.is_empty() {
            rings.push(self.compress(rows, &frontier));
            if rings.len() == layers {
                break;
            }
            for node in std::mem::take(&mut frontier) {
                if unreached == frontier.len() {
                    break;
                }
                for &next in rows.neighbours(node) {
                    if self.reached_by[next as usize] != root + 1 {
                        self.reached_by[next as usize] = root + 1;
                        frontier.push(next);
                    }
                }
            }
            unreached -= frontier.len();
        }
        rings
    }

    fn compress(&mut self, rows: Rows, ring: &[u32]) -> Ring {
        let mut degrees = Vec::new();
        for &node in ring {
            let degree = rows.span(node).1.max(1) as usize;
            if self.degree_counts[degree] == 0 {
                degrees.push(degree);
            }
            self.degree_counts[degree] += 1;
        }
        degrees.sort_unstable();
        let run = |degree: usize| Run {
            degree: degree as f32,
            inverse: 1.0 / degree as f32,
            count: std::mem::take(&mut self.degree_counts[degree]) as f32,
        };
        degrees.into_iter().map(run).collect()
    }
}

/// Without the NaN handling of `f32::min`, which would double the cost of a cell.
#[inline(always)]
fn least(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

#[inline(always)]
fn greatest(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// Exact dynamic time warping, where matching two runs costs
/// (larger degree / smaller degree - 1) x the larger count.
fn warp(a: &[Run], b: &[Run], costs: &mut Vec<f32>) -> f32 {
    costs.clear();
    costs.resize(b.len(), f32::INFINITY);
    let mut corner = 0.0;
    for x in a {
        let (mut diagonal, mut left) = (corner, f32::INFINITY);
        for (y, cost) in b.iter().zip(costs.iter_mut()) {
            let excess = (x.degree - y.degree).abs() * greatest(x.inverse, y.inverse);
            left = excess * greatest(x.count, y.count) + least(least(diagonal, *cost), left);
            diagonal = std::mem::replace(cost, left);
        }
        corner = f32::INFINITY;
    }
    costs.last().copied().unwrap_or(0.0)
}

/// Fills a row of `distances` for each pair with its cumulative distance at each
/// layer, and infinity from the layer where either node has no ring.
pub fn distances(
    rows: Rows,
    pairs: &[[u32; 2]],
    layers: usize,
    distances: &mut [f32],
    pool: &Pool,
) -> Result<()> {
    require(
        layers > 0 && Some(distances.len()) == pairs.len().checked_mul(layers),
        "distances need one row for each pair and at least one layer",
    )?;
    require(
        pairs
            .as_flattened()
            .iter()
            .all(|&node| (node as usize) < rows.nodes()),
        "a pair names no node of the graph",
    )?;
    let mut rings = vec![Vec::new(); rows.nodes()];
    pool.run(
        rings.iter_mut().enumerate(),
        |search: &mut Search, (root, rings)| {
            *rings = search.rings(rows, root as u32, layers);
            Ok(())
        },
    )?;
    let tasks = pairs.chunks(64).zip(distances.chunks_mut(64 * layers));
    pool.run(tasks, |costs: &mut Vec<f32>, (pairs, distances)| {
        for (&[a, b], distances) in pairs.iter().zip(distances.chunks_mut(layers)) {
            distances.fill(f32::INFINITY);
            let mut total = 0.0;
            let both = rings[a as usize].iter().zip(&rings[b as usize]);
            for (distance, (a, b)) in distances.iter_mut().zip(both) {
                total += warp(a, b, costs);
                *distance = total;
            }
        }
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::Graph;

    #[test]
    fn a_path_has_twin_ends_and_a_different_middle() {
        let path = Graph::new(&[0, 1, 3, 4], &[1, 0, 2, 1], &[]).unwrap();
        let mut found = [0.0; 6];
        distances(
            path.rows(),
            &[[0, 2], [0, 1]],
            3,
            &mut found,
            &Pool::uninterrupted(1),
        )
        .unwrap();
        assert_eq!(found, [0.0, 0.0, 0.0, 1.0, 3.0, f32::INFINITY]);
    }
}
