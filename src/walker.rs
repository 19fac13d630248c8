//! The walk loop, shared by every sampler.

use std::sync::OnceLock;

use crate::bias::Bias;
use crate::error::{Result, require};
use crate::graph::Graph;
use crate::pool::Pool;
use crate::random::Stream;
use crate::sampler::{
    Course, EdgeNotes, EdgeTables, FirstOrder, LANES, Noted, OnStates, Rejection, States,
};

/// Fills a walk after a dead end.
pub const PADDING: i32 = -1;
/// The longest walk. It bounds the work between two checks for Ctrl-C.
pub const MAX_WALK_LENGTH: usize = 10_000_000;

/// As many steps as a cache line holds.
const TILE_STEPS: usize = 16;

/// The samplers, which all follow the same law.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SamplerKind {
    /// Only for p = q = 1.
    FirstOrder,
    Alias,
    Rejection,
}

/// The law of a step.
#[derive(Clone, Copy)]
pub struct Model<'a> {
    /// One value, or one for each node; `q` likewise.
    pub p: &'a [f64],
    pub q: &'a [f64],
    /// node2vec+'s noise threshold, which turns it on.
    pub gamma: Option<f64>,
    pub restart: f64,
}

enum Strategy {
    FirstOrder(FirstOrder, Option<States>),
    Alias(EdgeTables),
    Rejection(Rejection, Option<States>),
}

pub struct Walker {
    graph: Graph,
    /// With states, fewer than the graph's rows.
    nodes: usize,
    bias: Bias,
    restart: f64,
    strategy: Strategy,
    notes: OnceLock<EdgeNotes>,
}

/// Which walks to make. Walk `w` starts at `starts[w % starts.len()]`, and depends
/// on nothing but the seed, `w` and that node.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub starts: &'a [i32],
    pub seed: u64,
    pub length: usize,
    /// The k-th walk made is number `(first + k) * stride % total`: in order for a
    /// stride of 1, and shuffled for a large one that shares no factor with `total`.
    pub first: u64,
    pub stride: u64,
    pub total: u64,
}

impl Job<'_> {
    pub fn check(&self) -> Result<()> {
        require(
            !self.starts.is_empty() && self.total > 0,
            "there must be at least one start node",
        )?;
        require(
            (1..=MAX_WALK_LENGTH).contains(&self.length),
            "walk_length must be between 1 and 10,000,000",
        )
    }

    fn number(&self, place: usize) -> u64 {
        let place = u128::from(self.first) + place as u128;
        (place.wrapping_mul(u128::from(self.stride)) % u128::from(self.total)) as u64
    }
}

/// The walks in one task: enough to be worth a thread, few enough to stay in the cache.
pub fn walks_per_block(length: usize) -> usize {
    let walks = (1 << 15) / length;
    walks
        .next_multiple_of(2 * LANES)
        .clamp(2 * LANES, 2048)
        .min(((1 << 20) / length).max(1))
}

/// Blocks of `walks` with the number of their first walk, in an order that keeps the threads
/// far apart. Neighbours would fault on the same huge page, and each would clear it.
fn spread_blocks<'w, T>(
    job: Job,
    walks: &'w mut [T],
    threads: usize,
) -> Result<std::vec::IntoIter<(usize, &'w mut [T])>> {
    job.check()?;
    let size = walks_per_block(job.length);
    let mut blocks: Vec<_> = (0..)
        .step_by(size)
        .zip(walks.chunks_mut(size * job.length))
        .collect();
    let stretch = blocks.len().div_ceil(threads.max(1));
    blocks.sort_by_key(|(skip, _)| skip / size % stretch);
    Ok(blocks.into_iter())
}

impl Walker {
    /// `states` must have been checked against `graph`.
    pub fn new(
        graph: Graph,
        states: Option<States>,
        model: Model,
        sampler: SamplerKind,
        pool: &Pool,
    ) -> Result<Self> {
        require(
            (0.0..1.0).contains(&model.restart),
            "restart must be at least 0 and below 1",
        )?;
        let bias = Bias::new(graph.rows(), model.p, model.q, model.gamma)?;
        let (rows, rule) = (graph.rows(), bias.rule());
        let nodes = states.as_ref().map_or(rows.nodes(), States::nodes);
        require(
            states.is_none() || (sampler != SamplerKind::Alias && model.gamma.is_none()),
            "walks on states have neither alias tables for every edge nor node2vec+",
        )?;
        let strategy = match sampler {
            SamplerKind::FirstOrder => {
                require(rule.is_neutral(), "the first-order sampler needs p = q = 1")?;
                Strategy::FirstOrder(FirstOrder::new(rows, pool)?, states)
            }
            SamplerKind::Alias => Strategy::Alias(EdgeTables::new(rows, rule, pool)?),
            SamplerKind::Rejection => {
                Strategy::Rejection(Rejection::new(rows, rule, pool)?, states)
            }
        };
        Ok(Self {
            graph,
            nodes,
            bias,
            restart: model.restart,
            strategy,
            notes: OnceLock::new(),
        })
    }

    /// Makes later walks quicker, and leaves them the same.
    pub fn note_edges(&self, pool: &Pool) -> Result<()> {
        let (rows, rule) = (self.graph.rows(), self.bias.rule());
        require(
            matches!(self.strategy, Strategy::Rejection(_, None)) && !rule.extended(),
            "only plain rejection sampling has notes on its edges",
        )?;
        // Built outside the lock, which a forked child would otherwise wait for.
        let _ = self.notes.set(EdgeNotes::new(rows, rule, pool)?);
        Ok(())
    }

    /// Fills `walks` on all the pool's threads.
    pub fn fill(&self, job: Job, walks: &mut [i32], pool: &Pool) -> Result<()> {
        let blocks = spread_blocks(job, walks, pool.threads)?;
        pool.run(blocks, |_: &mut (), (skip, block)| {
            self.fill_block(job, skip, block)
        })
    }

    /// Like `fill`, in PyTorch's convention: 64-bit nodes, and a dead end repeats its node.
    pub fn fill_wide(&self, job: Job, walks: &mut [i64], pool: &Pool) -> Result<()> {
        let blocks = spread_blocks(job, walks, pool.threads)?;
        pool.run(blocks, |narrow: &mut Vec<i32>, (skip, block)| {
            narrow.resize(block.len(), 0);
            self.fill_block(job, skip, narrow)?;
            for walk in narrow.chunks_exact_mut(job.length) {
                if walk[job.length - 1] == PADDING {
                    let len = walk.partition_point(|&node| node != PADDING);
                    let dead_end = walk[len - 1];
                    walk[len..].fill(dead_end);
                }
            }
            for (wide, &node) in block.iter_mut().zip(narrow.iter()) {
                *wide = i64::from(node);
            }
            Ok(())
        })
    }

    /// Fills `block` with the job's walks from the `skip`-th on. The job must be checked.
    pub(crate) fn fill_block(&self, job: Job, skip: usize, block: &mut [i32]) -> Result<()> {
        for (index, walks) in block.chunks_mut(LANES * job.length).enumerate() {
            let skip = skip + index * LANES;
            match &self.strategy {
                Strategy::FirstOrder(sampler, None) => self.walk(sampler, job, skip, walks),
                Strategy::Alias(sampler) => self.walk(sampler, job, skip, walks),
                Strategy::Rejection(sampler, None) => match self.notes.get() {
                    Some(notes) => self.walk(&Noted(sampler, notes), job, skip, walks),
                    None => self.walk(sampler, job, skip, walks),
                },
                Strategy::FirstOrder(sampler, Some(states)) => {
                    self.walk(OnStates::new(sampler, states), job, skip, walks)
                }
                Strategy::Rejection(sampler, Some(states)) => {
                    self.walk(OnStates::new(sampler, states), job, skip, walks)
                }
            }?;
        }
        Ok(())
    }

    fn walk(
        &self,
        mut course: impl Course,
        job: Job,
        skip: usize,
        walks: &mut [i32],
    ) -> Result<()> {
        let (rows, length) = (self.graph.rows(), job.length);
        let (mut lanes, mut ended) = (Vec::with_capacity(LANES), Vec::new());
        for (place, walk) in walks.chunks_exact_mut(length).enumerate() {
            let number = job.number(skip + place);
            walk[0] = job.starts[(number % job.starts.len() as u64) as usize];
            let start = walk[0] as u32;
            require(
                (start as usize) < self.nodes,
                "a start is not a node of the graph",
            )?;
            let stream = Stream::for_walk(job.seed, number, start);
            lanes.push(course.begin(rows, stream, place as u32, start));
        }
        // Steps gather in a tile, so that each cache line of the walks is written once.
        let mut tile = [[PADDING; LANES]; TILE_STEPS];
        for first in (1..length).step_by(TILE_STEPS) {
            let steps = first..length.min(first + TILE_STEPS);
            for (step, column) in steps.clone().zip(&mut tile) {
                if step == 1 || course.may_end(&self.graph) {
                    lanes.retain(|lane| {
                        if lane.degree == 0 {
                            ended.push((lane.walk as usize, step));
                        }
                        lane.degree > 0
                    });
                }
                course.step(&self.graph, &self.bias, &mut lanes, |walk, node| {
                    column[walk as usize % LANES] = node as i32;
                });
                if self.restart > 0.0 {
                    for lane in &mut lanes {
                        if lane.stream.unit() < self.restart {
                            let start = walks[lane.walk as usize * length] as u32;
                            *lane = course.begin(rows, lane.stream.clone(), lane.walk, start);
                            column[lane.walk as usize] = start as i32;
                        }
                    }
                }
            }
            let living = lanes.iter().map(|lane| lane.walk as usize);
            for walk in living.chain(ended.iter().map(|&(walk, _)| walk)) {
                let nodes = &mut walks[walk * length..][steps.clone()];
                for (node, column) in nodes.iter_mut().zip(&tile) {
                    *node = column[walk % LANES];
                }
            }
            for (walk, step) in ended.drain(..) {
                walks[walk * length..][step..length].fill(PADDING);
            }
            if lanes.is_empty() {
                break;
            }
        }
        Ok(())
    }

    /// The exact probability of each edge out of `node`, in the order of its row.
    pub fn probabilities(&self, previous: Option<u32>, node: u32) -> Result<Vec<f64>> {
        let (rows, rule) = (self.graph.rows(), self.bias.rule());
        require(
            (node.max(previous.unwrap_or(0)) as usize) < rows.nodes(),
            "no such node in the graph",
        )?;
        let mass = |edge| match previous {
            Some(previous) => rule.mass(rows, previous, node, edge),
            None => rows.share(node, rows.weight(edge)),
        };
        let total: f64 = rows.edges(node).map(mass).sum();
        Ok(rows.edges(node).map(|edge| mass(edge) / total).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The triangle 0-1-2, with 3 hanging from 1.
    fn walks(sampler: SamplerKind, threads: usize) -> Vec<i32> {
        let graph = Graph::new(&[0, 2, 5, 7, 8], &[1, 2, 0, 2, 3, 0, 1, 1], &[]).unwrap();
        let model = Model {
            p: &[2.0],
            q: &[0.5],
            gamma: None,
            restart: 0.0,
        };
        let pool = Pool::uninterrupted(threads);
        let walker = Walker::new(graph, None, model, sampler, &pool).unwrap();
        let total = 200_000;
        let job = Job {
            starts: &[0],
            seed: 7,
            length: 3,
            first: 0,
            stride: 1,
            total,
        };
        let mut walks = vec![0; 3 * total as usize];
        walker.fill(job, &mut walks, &pool).unwrap();
        walks
    }

    #[test]
    fn second_steps_follow_the_bias() {
        for sampler in [SamplerKind::Alias, SamplerKind::Rejection] {
            let mut seen = [0.0; 4];
            for walk in walks(sampler, 1).chunks(3).filter(|walk| walk[1] == 1) {
                seen[walk[2] as usize] += 1.0;
            }
            let total: f64 = seen.iter().sum();
            for (seen, sevenths) in seen.iter().zip([1.0, 0.0, 2.0, 4.0]) {
                assert!((seen / total - sevenths / 7.0).abs() < 0.006, "{sampler:?}");
            }
        }
    }

    #[test]
    fn threads_do_not_change_the_walks() {
        for sampler in [SamplerKind::Alias, SamplerKind::Rejection] {
            assert_eq!(walks(sampler, 1), walks(sampler, 3));
        }
    }
}
