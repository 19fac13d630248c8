//! Exact samplers of the next step.
//!
//! Memory latency limits all of them. So each moves many walkers at once, in
//! short passes: one pass asks for the memory that the next one reads.

mod edge_filter;
mod edge_notes;
mod edge_tables;
mod exact_step;
mod first_order;
mod rejection;
mod states;

pub use edge_notes::{EdgeNotes, Noted};
pub use edge_tables::EdgeTables;
pub use first_order::FirstOrder;
pub use rejection::Rejection;
pub use states::{OnStates, States};

use crate::bias::Bias;
use crate::graph::{Graph, Rows};
use crate::random::Stream;

/// One walker in flight. `State` is what its sampler remembers.
pub struct Lane<State> {
    pub stream: Stream,
    /// The walk's place within its block.
    pub walk: u32,
    pub node: u32,
    first_edge: u32,
    pub degree: u32,
    /// The slot drawn for the coming step, and the coin that goes with it.
    index: u32,
    coin: u32,
    state: State,
}

impl<State: Default> Lane<State> {
    /// A walker that stands at `node` with no previous node.
    pub fn new(rows: Rows, stream: Stream, walk: u32, node: u32) -> Self {
        let (first_edge, degree) = rows.span(node);
        Self {
            stream,
            walk,
            node,
            first_edge,
            degree,
            index: 0,
            coin: 0,
            state: State::default(),
        }
    }

    #[inline(always)]
    fn draw(&mut self) {
        (self.index, self.coin) = self.stream.index_and_coin(self.degree);
    }

    #[inline(always)]
    fn drawn_edge(&self) -> usize {
        (self.first_edge + self.index) as usize
    }
}

pub trait Sampler: Sync {
    /// The default state means "no previous node".
    type State: Default;

    /// Moves every lane one step. No lane may stand on a dead end.
    fn advance(&self, graph: &Graph, bias: &Bias, lanes: &mut [Lane<Self::State>]);
}

/// How a block of walks gets from node to node: by a sampler alone, or through states.
pub trait Course {
    type State;

    /// Whether a step can lead to a dead end.
    fn may_end(&self, graph: &Graph) -> bool;

    fn begin(&mut self, rows: Rows, stream: Stream, walk: u32, start: u32) -> Lane<Self::State>;

    /// Moves every lane, and tells `visit` its walk and its new node.
    fn step(
        &mut self,
        graph: &Graph,
        bias: &Bias,
        lanes: &mut [Lane<Self::State>],
        visit: impl FnMut(u32, u32),
    );
}

impl<S: Sampler> Course for &S {
    type State = S::State;

    fn may_end(&self, graph: &Graph) -> bool {
        graph.has_sinks
    }

    #[inline(always)]
    fn begin(&mut self, rows: Rows, stream: Stream, walk: u32, start: u32) -> Lane<S::State> {
        Lane::new(rows, stream, walk, start)
    }

    #[inline(always)]
    fn step(
        &mut self,
        graph: &Graph,
        bias: &Bias,
        lanes: &mut [Lane<S::State>],
        mut visit: impl FnMut(u32, u32),
    ) {
        self.advance(graph, bias, lanes);
        for lane in lanes {
            visit(lane.walk, lane.node);
        }
    }
}

/// The most lanes that `advance` takes. More hide more latency, until they outgrow the L1 cache.
pub const LANES: usize = 128;

/// The index of a lane. Lists of them are read in every pass, so they are kept small.
type LaneIndex = u8;

const _: () = assert!(
    LANES - 1 <= LaneIndex::MAX as usize,
    "a LaneIndex must reach every lane"
);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_lane_has_an_index_of_its_own() {
        assert!((0..LANES).all(|lane| usize::from(lane as LaneIndex) == lane));
    }
}
