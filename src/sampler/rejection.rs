//! Exact rejection sampling, in memory linear in the edges.
//!
//! The weights propose an edge and the bias accepts it. A trial throws a dart at
//! a strip of height 1. When going back is likelier than that, the excess is a
//! separate strip above it (KnightKing's outlier), so a small p costs no trials.

use std::hint::select_unpredictable as select;

use super::edge_filter::{EdgeFilter, Region};
use super::exact_step::ExactStep;
use super::states::Redirectable;
use super::{FirstOrder, LANES, Lane, LaneIndex, Sampler};
use crate::bias::{Bias, Rule};
use crate::error::Result;
use crate::graph::{Graph, Rows};
use crate::memory::prefetch;
use crate::pool::Pool;
use crate::random::unit;

pub struct Rejection {
    pub(super) proposal: FirstOrder,
    filter: EdgeFilter,
    exact_step: ExactStep,
    needs_neighbours: bool,
    favours_return: bool,
    /// Whether the way back is known to weigh what the way here did.
    symmetric: bool,
    /// The trials of a step before `exact_step` takes over.
    trials: usize,
}

#[derive(Default)]
pub struct Trial {
    pub(super) previous: u32,
    pub(super) candidate: u32,
    /// The previous node's part of the edge filter, and the candidate's place in it.
    region: Region,
    word: u32,
    bits: u64,
    /// The height of both strips. 0 accepts any proposal, as a first step does.
    pub(super) height: f64,
    pub(super) dart: f64,
    last_weight: f64,
    /// From the note on the last edge, where there are notes.
    pub(super) back: u32,
    pub(super) near: u64,
}

/// A list of lanes that is filled without branches.
pub(super) struct LaneList<'a> {
    pub indices: &'a mut [LaneIndex],
    pub len: usize,
}

impl<'a> LaneList<'a> {
    #[inline(always)]
    pub fn new(indices: &'a mut [LaneIndex]) -> Self {
        Self { indices, len: 0 }
    }

    /// A lane is offered at most once, so the list is never full before the last offer.
    #[inline(always)]
    pub fn push_if(&mut self, wanted: bool, index: LaneIndex) {
        self.indices[self.len] = index;
        self.len += usize::from(wanted);
    }

    #[inline(always)]
    pub fn as_slice(&self) -> &[LaneIndex] {
        &self.indices[..self.len]
    }
}

impl Rejection {
    pub fn new(rows: Rows, rule: Rule, pool: &Pool) -> Result<Self> {
        let needs_neighbours = rule.needs_neighbours();
        Ok(Self {
            proposal: FirstOrder::new(rows, pool)?,
            filter: if needs_neighbours {
                EdgeFilter::new(rows, pool)?
            } else {
                EdgeFilter::unused()
            },
            exact_step: ExactStep::default(),
            needs_neighbours,
            favours_return: rule.favours_return(),
            symmetric: rule.favours_return() && rows.is_symmetric(pool)?,
            // Under an extreme bias, a step that fails a few trials is likely to fail them all.
            trials: if rule.smallest() < 0.01 { 8 } else { 64 },
        })
    }

    /// Gives each pending lane one trial, moves those that fail it to the front, and counts them.
    ///
    /// Each pass settles what it can and lists the rest for the next. That keeps the
    /// loops free of branches, and spares the settled lanes the later memory reads.
    /// The two busiest are not inlined, so that each has the registers to itself.
    #[inline(always)]
    fn try_once<const WEIGHTED: bool, const NEIGHBOURS: bool>(
        &self,
        rows: Rows,
        rule: Rule,
        lanes: &mut [Lane<Trial>],
        pending: &mut [LaneIndex],
    ) -> usize {
        let mut indices = [0; LANES];
        let mut doubtful = LaneList::new(&mut indices);
        let extended = WEIGHTED && rule.extended();
        self.propose::<WEIGHTED>(rows, lanes, pending);
        if NEIGHBOURS && self.filter.layout.is_exact() && !extended {
            return self.judge_by_matrix(rows, rule, lanes, pending);
        }
        let rejected = &mut throw_darts::<NEIGHBOURS>(rows, rule, lanes, pending, &mut doubtful);
        if NEIGHBOURS {
            self.look_up(rows, rule, extended, lanes, doubtful.as_slice(), rejected);
        }
        rejected.len
    }

    /// The bit matrix leaves no doubt, so two passes settle every lane.
    #[inline(never)]
    fn judge_by_matrix(
        &self,
        rows: Rows,
        rule: Rule,
        lanes: &mut [Lane<Trial>],
        pending: &mut [LaneIndex],
    ) -> usize {
        let words = &*self.filter.words;
        for &index in pending.iter() {
            let lane = &mut lanes[index as usize];
            lane.throw_dart(rows);
            let (trial, factors) = (&mut lane.state, rule.at(lane.node));
            // A dart below both `near` and `far` needs no answer, and so reads a cached word.
            let word = trial.region.first + trial.candidate / 64;
            trial.word = select(trial.dart < factors.onward, 0, word);
            prefetch(words, trial.word as usize);
        }
        // Filling the list in the same loop would make each read wait for the one before.
        let mut verdicts = [false; LANES];
        for (&index, verdict) in pending.iter().zip(&mut verdicts) {
            let lane = &lanes[index as usize];
            let (trial, factors) = (&lane.state, rule.at(lane.node));
            let near = words[trial.word as usize] >> (trial.candidate % 64) & 1 == 1;
            let bias = factors.of(trial.candidate == trial.previous, near);
            *verdict = trial.dart >= bias;
        }
        let mut rejected = LaneList::new(pending);
        for (place, verdict) in (0..rejected.indices.len()).zip(verdicts) {
            rejected.push_if(verdict, rejected.indices[place]);
        }
        rejected.len
    }

    /// Settles the lanes that must know whether their candidate is a neighbour of the previous node.
    #[inline(always)]
    pub(super) fn look_up(
        &self,
        rows: Rows,
        rule: Rule,
        extended: bool,
        lanes: &mut [Lane<Trial>],
        asking: &[LaneIndex],
        rejected: &mut LaneList,
    ) {
        let mut indices = [0; LANES];
        let mut to_search = LaneList::new(&mut indices);
        self.ask_filter(rule, extended, lanes, asking, rejected, &mut to_search);
        search_neighbours(rows, rule, extended, lanes, to_search.as_slice(), rejected);
    }

    /// Finds the previous node's part of the edge filter.
    #[inline(always)]
    pub(super) fn recall(&self, rows: Rows, trial: &mut Trial) {
        let (first_edge, degree) = rows.span(trial.previous);
        trial.region = self
            .filter
            .layout
            .region(trial.previous, first_edge, degree);
    }

    /// Draws an edge by its weight, and a coin for the dart.
    #[inline(always)]
    fn propose<const WEIGHTED: bool>(
        &self,
        rows: Rows,
        lanes: &mut [Lane<Trial>],
        pending: &[LaneIndex],
    ) {
        let slots = &*self.proposal.slots;
        for &index in pending {
            lanes[index as usize].propose(rows, slots, rows.targets);
        }
        if WEIGHTED {
            for &index in pending {
                let lane = &mut lanes[index as usize];
                lane.follow_alias(slots, rows.targets);
                lane.coin = lane.stream.coin();
            }
        }
    }

    /// Settles the lanes for which the filter knows whether the candidate is a neighbour of the
    /// previous node. node2vec+ needs that edge's weight, so the filter settles nothing for it.
    #[inline(never)]
    fn ask_filter(
        &self,
        rule: Rule,
        extended: bool,
        lanes: &mut [Lane<Trial>],
        asking: &[LaneIndex],
        rejected: &mut LaneList,
        undecided: &mut LaneList,
    ) {
        let (words, layout) = (&*self.filter.words, self.filter.layout);
        for &index in asking {
            let trial = &mut lanes[index as usize].state;
            (trial.word, trial.bits) = layout.locate(trial.region, trial.candidate);
            prefetch(words, trial.word as usize);
        }
        for &index in asking {
            let lane = &lanes[index as usize];
            let trial = &lane.state;
            let maybe_near = words[trial.word as usize] & trial.bits == trial.bits;
            let doubt = extended | (maybe_near & !layout.is_exact());
            let accepted = (trial.dart < rule.at(lane.node).far) ^ maybe_near;
            undecided.push_if(doubt, index);
            rejected.push_if(!doubt & !accepted, index);
        }
    }

    /// Finds each lane's candidate. Its drawn edge leads there, unless the dart hit the upper strip.
    #[inline(always)]
    fn choose<const WEIGHTED: bool, const NEIGHBOURS: bool>(
        &self,
        rows: Rows,
        rule: Rule,
        lanes: &mut [Lane<Trial>],
    ) {
        self.settle(rows, rule, lanes, |lanes, pending| {
            self.try_once::<WEIGHTED, NEIGHBOURS>(rows, rule, lanes, pending)
        });
    }

    /// Repeats the trials of the rejected lanes, and gives the last of them an exact step.
    #[inline(always)]
    pub(super) fn settle(
        &self,
        rows: Rows,
        rule: Rule,
        lanes: &mut [Lane<Trial>],
        try_once: impl Fn(&mut [Lane<Trial>], &mut [LaneIndex]) -> usize,
    ) {
        let mut indices: [LaneIndex; LANES] = std::array::from_fn(|index| index as LaneIndex);
        let mut pending = &mut indices[..lanes.len()];
        for _ in 0..self.trials {
            let rejected = try_once(lanes, pending);
            pending = &mut pending[..rejected];
            if rejected == 0 {
                break;
            }
        }
        for &index in pending.iter() {
            let lane = &mut lanes[index as usize];
            let last_edge = (lane.state.previous, lane.node);
            let edge =
                self.exact_step
                    .draw(rows, rule, &self.proposal, last_edge, &mut lane.stream);
            lane.index = edge as u32 - lane.first_edge;
            (lane.state.candidate, lane.state.dart) = (rows.targets[edge], 0.0);
        }
    }

    fn step<const WEIGHTED: bool, const NEIGHBOURS: bool>(
        &self,
        rows: Rows,
        rule: Rule,
        lanes: &mut [Lane<Trial>],
    ) {
        self.choose::<WEIGHTED, NEIGHBOURS>(rows, rule, lanes);
        if WEIGHTED && self.favours_return {
            for lane in lanes.iter() {
                prefetch(rows.weights, lane.drawn_edge());
                prefetch(rows.scales, lane.state.candidate as usize);
            }
        }
        for lane in lanes {
            let edge = lane.drawn_edge();
            let trial = &mut lane.state;
            if NEIGHBOURS {
                let layout = self.filter.layout;
                trial.region = layout.region(lane.node, lane.first_edge, lane.degree);
            }
            (trial.previous, lane.node) = (lane.node, trial.candidate);
            (lane.first_edge, lane.degree) = rows.span(lane.node);
            let mut upper = 0.0;
            if self.favours_return {
                let return_weight = if !self.symmetric {
                    rows.weight_between(lane.node, trial.previous)
                } else if WEIGHTED {
                    // A dart in the upper strip took the last edge again.
                    let weight = select(trial.dart >= 1.0, &trial.last_weight, &rows.weights[edge]);
                    trial.last_weight = *weight;
                    trial.last_weight
                } else {
                    1.0
                };
                let share = match WEIGHTED {
                    true => rows.share(lane.node, return_weight),
                    false => return_weight / f64::from(lane.degree),
                };
                upper = upper_strip(rule, lane.node, share);
            }
            trial.height = height(upper, lane.degree);
        }
    }
}

/// The excess chance of going back, by an edge that has this `share` of its row.
#[inline(always)]
pub(super) fn upper_strip(rule: Rule, node: u32, share: f64) -> f64 {
    share * (rule.at(node).back - 1.0).max(0.0)
}

/// With one way on there is nothing to reject. The mask keeps this free of a branch.
#[inline(always)]
pub(super) fn height(upper_strip: f64, degree: u32) -> f64 {
    let mask = u64::from(degree > 1).wrapping_neg();
    f64::from_bits((1.0 + upper_strip).to_bits() & mask)
}

impl Lane<Trial> {
    /// The candidate is the end of the drawn edge, or the previous node from the upper strip.
    #[inline(always)]
    fn throw_dart(&mut self, rows: Rows) {
        let (proposed, trial) = (rows.targets[self.drawn_edge()], &mut self.state);
        trial.dart = unit(self.coin) * trial.height;
        trial.candidate = select(trial.dart >= 1.0, trial.previous, proposed);
    }
}

/// Settles the lanes whose dart gives one answer whether or not the candidate is a neighbour of
/// the previous node. The rejected overwrite `pending`, which is quicker than a second list.
#[inline(never)]
fn throw_darts<'a, const NEIGHBOURS: bool>(
    rows: Rows,
    rule: Rule,
    lanes: &mut [Lane<Trial>],
    pending: &'a mut [LaneIndex],
    undecided: &mut LaneList,
) -> LaneList<'a> {
    let mut rejected = LaneList::new(pending);
    for place in 0..rejected.indices.len() {
        let index = rejected.indices[place];
        let lane = &mut lanes[index as usize];
        lane.throw_dart(rows);
        let (trial, factors) = (&lane.state, rule.at(lane.node));
        prefetch(rows.offsets, trial.candidate as usize);
        let returns = trial.candidate == trial.previous;
        // The upper strip ends below `back`, so a dart that lands there is accepted too.
        rejected.push_if(returns & (trial.dart >= factors.back), index);
        if NEIGHBOURS {
            undecided.push_if(!returns & (trial.dart >= factors.onward), index);
        }
    }
    rejected
}

/// Settles the remaining lanes by a binary search among the previous node's neighbours.
#[inline(always)]
fn search_neighbours(
    rows: Rows,
    rule: Rule,
    extended: bool,
    lanes: &[Lane<Trial>],
    searching: &[LaneIndex],
    rejected: &mut LaneList,
) {
    for &index in searching {
        let (first, degree) = rows.span(lanes[index as usize].state.previous);
        prefetch(rows.targets, (first + degree / 2) as usize);
    }
    for &index in searching {
        let lane = &lanes[index as usize];
        let trial = &lane.state;
        let found = rows
            .neighbours(trial.previous)
            .binary_search(&trial.candidate);
        let bias = if extended {
            let first = rows.edges(trial.previous).start;
            let link = found.map_or(0.0, |place| rows.weight(first + place));
            rule.of(rows, trial.previous, lane.node, lane.drawn_edge(), link)
        } else {
            let factors = rule.at(lane.node);
            select(found.is_ok(), factors.near, factors.far)
        };
        rejected.push_if(trial.dart >= bias, index);
    }
}

impl Redirectable for Rejection {
    const REMEMBERS: bool = true;

    fn unbiased(&self) -> &FirstOrder {
        &self.proposal
    }

    #[inline(always)]
    fn remember(&self, rows: Rows, rule: Rule, lane: &mut Lane<Trial>, previous: u32) {
        let mut upper = 0.0;
        if self.favours_return && lane.degree > 1 {
            let share = rows.share(lane.node, rows.weight_between(lane.node, previous));
            upper = upper_strip(rule, lane.node, share);
        }
        (lane.state.previous, lane.state.height) = (previous, height(upper, lane.degree));
        if self.needs_neighbours {
            self.recall(rows, &mut lane.state);
        }
    }

    fn draw_edges<T>(&self, rows: Rows, rule: Rule, lanes: &mut [Lane<Trial>], _: &[T]) {
        match (rows.weighted(), self.needs_neighbours) {
            (false, false) => self.choose::<false, false>(rows, rule, lanes),
            (false, true) => self.choose::<false, true>(rows, rule, lanes),
            (true, false) => self.choose::<true, false>(rows, rule, lanes),
            (true, true) => self.choose::<true, true>(rows, rule, lanes),
        }
        for lane in lanes.iter_mut().filter(|lane| lane.state.dart >= 1.0) {
            let row = rows.neighbours(lane.node);
            lane.index = row.partition_point(|&node| node < lane.state.previous) as u32;
        }
    }
}

impl Sampler for Rejection {
    type State = Trial;

    fn advance(&self, graph: &Graph, bias: &Bias, lanes: &mut [Lane<Trial>]) {
        let (rows, rule) = (graph.rows(), bias.rule());
        match (rows.weighted(), self.needs_neighbours) {
            (false, false) => self.step::<false, false>(rows, rule, lanes),
            (false, true) => self.step::<false, true>(rows, rule, lanes),
            (true, false) => self.step::<true, false>(rows, rule, lanes),
            (true, true) => self.step::<true, true>(rows, rule, lanes),
        }
    }
}
