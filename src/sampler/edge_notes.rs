//! Rejection sampling with a note on each edge, which settles most trials without reading memory.
//!
//! The draws and the decisions are those of `Rejection`, so the walks are the same with or
//! without notes. They pay on sparse graphs that are walked many times over.

use std::hint::select_unpredictable as select;

use bytemuck::{Pod, Zeroable};

use super::rejection::{LaneList, Trial, height, upper_strip};
use super::{LANES, Lane, LaneIndex, Rejection, Sampler};
use crate::bias::{Bias, Rule};
use crate::error::Result;
use crate::graph::{Graph, Rows};
use crate::memory::{Buffer, prefetch};
use crate::pool::{Pool, portions};
use crate::random::unit;

const NO_WAY_BACK: u32 = u32::MAX;

/// All that a walker needs after taking an edge, in half a cache line.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(32))]
struct Note {
    node: u32,
    first_edge: u32,
    degree: u32,
    /// The place in the node's row of the edge that leads back.
    back: u32,
    /// Bit `place % 64` is set if the edge at `place` leads to a neighbour of the previous node.
    near: u64,
    height: f64,
}

pub struct EdgeNotes(Buffer<Note>);

impl EdgeNotes {
    pub fn new(rows: Rows, rule: Rule, pool: &Pool) -> Result<Self> {
        let mut notes = Buffer::<Note>::zeroed(rows.targets.len())?;
        let tasks = portions(&mut notes, rows.nodes(), |node| rows.offsets[node] as usize);
        pool.run(tasks, |is_near: &mut Vec<bool>, (nodes, notes)| {
            is_near.resize(rows.nodes(), false);
            let mut notes = notes.iter_mut();
            for previous in nodes.start as u32..nodes.end as u32 {
                let neighbours = rows.neighbours(previous);
                for &node in neighbours {
                    is_near[node as usize] = true;
                    prefetch(rows.targets, rows.offsets[node as usize] as usize);
                }
                for (&node, note) in neighbours.iter().zip(&mut notes) {
                    *note = Note::new(rows, rule, previous, node);
                    for (place, &onward) in rows.neighbours(node).iter().enumerate() {
                        note.near |= u64::from(is_near[onward as usize]) << (place % 64);
                    }
                }
                for &node in neighbours {
                    is_near[node as usize] = false;
                }
            }
            Ok(())
        })?;
        Ok(Self(notes))
    }
}

impl Note {
    fn new(rows: Rows, rule: Rule, previous: u32, node: u32) -> Self {
        let (first_edge, degree) = rows.span(node);
        let back = rows.find(node, previous);
        let share = back.map_or(0.0, |edge| rows.share(node, rows.weight(edge)));
        Self {
            node,
            first_edge,
            degree,
            back: back.map_or(NO_WAY_BACK, |edge| edge as u32 - first_edge),
            near: 0,
            height: height(upper_strip(rule, node, share), degree),
        }
    }
}

pub struct Noted<'a>(pub &'a Rejection, pub &'a EdgeNotes);

impl Noted<'_> {
    /// Like `Rejection::try_once`. Only a row of over 64 edges can leave a doubt for the filter.
    #[inline(never)]
    fn try_once<const WEIGHTED: bool>(
        &self,
        rows: Rows,
        rule: Rule,
        lanes: &mut [Lane<Trial>],
        pending: &mut [LaneIndex],
    ) -> usize {
        let (slots, notes) = (&*self.0.proposal.slots, &*self.1.0);
        if WEIGHTED {
            for &index in pending.iter() {
                let lane = &mut lanes[index as usize];
                lane.draw();
                prefetch(slots, lane.drawn_edge());
            }
        }
        let mut indices = [0; LANES];
        let (mut doubtful, mut rejected) = (LaneList::new(&mut indices), LaneList::new(pending));
        for place in 0..rejected.indices.len() {
            let index = rejected.indices[place];
            let lane = &mut lanes[index as usize];
            let (proposed, coin) = if WEIGHTED {
                let proposed = slots[lane.drawn_edge()].pick(lane.index, lane.coin);
                (proposed, lane.stream.coin())
            } else {
                lane.stream.index_and_coin(lane.degree)
            };
            let (trial, factors) = (&mut lane.state, rule.at(lane.node));
            let dart = unit(coin) * trial.height;
            lane.index = select(dart >= 1.0, trial.back, proposed);
            trial.dart = dart;
            let returns = lane.index == trial.back;
            let near = trial.near >> (lane.index % 64) & 1 == 1;
            let ask = near & (lane.degree > 64) & !returns & (dart >= factors.onward);
            let accepted = dart < factors.of(returns, near);
            prefetch(notes, select(accepted | ask, lane.drawn_edge(), 0));
            doubtful.push_if(ask, index);
            rejected.push_if(!ask & !accepted, index);
        }
        if !doubtful.as_slice().is_empty() {
            for &index in doubtful.as_slice() {
                let lane = &mut lanes[index as usize];
                lane.state.candidate = notes[lane.drawn_edge()].node;
                self.0.recall(rows, &mut lane.state);
            }
            self.0
                .look_up(rows, rule, false, lanes, doubtful.as_slice(), &mut rejected);
        }
        rejected.len
    }
}

impl Sampler for Noted<'_> {
    type State = Trial;

    fn advance(&self, graph: &Graph, bias: &Bias, lanes: &mut [Lane<Trial>]) {
        let (rows, rule, notes) = (graph.rows(), bias.rule(), &*self.1.0);
        self.0
            .settle(rows, rule, lanes, |lanes, pending| match rows.weighted() {
                true => self.try_once::<true>(rows, rule, lanes, pending),
                false => self.try_once::<false>(rows, rule, lanes, pending),
            });
        for lane in lanes {
            let (note, trial) = (notes[lane.drawn_edge()], &mut lane.state);
            (trial.previous, trial.back) = (lane.node, note.back);
            (trial.near, trial.height) = (note.near, note.height);
            (lane.node, lane.first_edge, lane.degree) = (note.node, note.first_edge, note.degree);
        }
    }
}
