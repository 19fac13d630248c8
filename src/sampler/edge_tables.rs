//! An alias table for every (previous, current) edge: a step is one draw and no search.

use bytemuck::{Pod, Zeroable};

use super::{Lane, Sampler};
use crate::alias::{Builder, Slot, fill_first_order};
use crate::bias::{Bias, Rule};
use crate::error::{Result, require};
use crate::graph::{Graph, Rows};
use crate::memory::{Buffer, prefetch};
use crate::pool::{Pool, portions};

/// All that a walker needs after taking an edge, in one load.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Arrival {
    node: u32,
    first_edge: u32,
    degree: u32,
    /// Where the edge's table starts, counted from the node's first-step table.
    table: u32,
}

pub struct EdgeTables {
    arrivals: Buffer<Arrival>,
    /// The first-step table of each node, then the table of each edge.
    slots: Buffer<Slot>,
}

#[derive(Default)]
struct Scratch {
    builder: Builder,
    masses: Vec<f64>,
    /// The weight from the previous node to every node.
    links: Vec<f64>,
}

impl EdgeTables {
    pub fn new(rows: Rows, rule: Rule, pool: &Pool) -> Result<Self> {
        let edges = rows.targets.len();
        let mut arrivals = Buffer::zeroed(edges)?;
        let mut size = edges;
        for (arrival, &node) in arrivals.iter_mut().zip(rows.targets) {
            let (first_edge, degree) = rows.span(node);
            *arrival = Arrival {
                node,
                first_edge,
                degree,
                table: (size - first_edge as usize) as u32,
            };
            size += degree as usize;
        }
        require(
            size <= u32::MAX as usize,
            "the alias tables need more than 2^32 slots",
        )?;
        let mut slots = Buffer::short_lived(size)?;
        let (first_step, later_steps) = slots.split_at_mut(edges);
        fill_first_order(rows, first_step, pool)?;

        let tables_of = |node: usize| {
            let arrival = arrivals.get(rows.offsets[node] as usize);
            arrival.map_or(size, |a| (a.first_edge + a.table) as usize)
        };
        let tasks = portions(later_steps, rows.nodes(), tables_of);
        pool.run(tasks, |scratch: &mut Scratch, (nodes, mut slots)| {
            scratch.links.resize(rows.nodes(), 0.0);
            for previous in nodes {
                slots = scratch.fill_tables(rows, rule, previous as u32, slots);
            }
            Ok(())
        })?;
        Ok(Self { arrivals, slots })
    }
}

impl Scratch {
    /// Fills the tables of the edges out of `previous`, and returns the slots after them.
    fn fill_tables<'s>(
        &mut self,
        rows: Rows,
        rule: Rule,
        previous: u32,
        mut slots: &'s mut [Slot],
    ) -> &'s mut [Slot] {
        for edge in rows.edges(previous) {
            self.links[rows.targets[edge] as usize] = rows.weight(edge);
        }
        for &node in rows.neighbours(previous) {
            let [peak, _] = rows.scale(node);
            let mut total = 0.0;
            self.masses.clear();
            self.masses.extend(rows.edges(node).map(|edge| {
                let link = self.links[rows.targets[edge] as usize];
                let mass = rows.weight(edge) / peak * rule.of(rows, previous, node, edge, link);
                total += mass;
                mass
            }));
            let table;
            (table, slots) = slots.split_at_mut(self.masses.len());
            self.builder.fill(self.masses.iter().copied(), total, table);
        }
        for &node in rows.neighbours(previous) {
            self.links[node as usize] = 0.0;
        }
        slots
    }
}

impl Sampler for EdgeTables {
    /// `Arrival::table` of the last edge; 0 is the first-step table.
    type State = u32;

    fn advance(&self, _: &Graph, _: &Bias, lanes: &mut [Lane<u32>]) {
        let (arrivals, slots) = (&*self.arrivals, &*self.slots);
        for lane in lanes.iter_mut() {
            lane.draw();
            prefetch(slots, lane.drawn_edge() + lane.state as usize);
        }
        for lane in lanes {
            let slot = slots[lane.drawn_edge() + lane.state as usize];
            let arrival = arrivals[(lane.first_edge + slot.pick(lane.index, lane.coin)) as usize];
            lane.node = arrival.node;
            lane.first_edge = arrival.first_edge;
            lane.degree = arrival.degree;
            lane.state = arrival.table;
        }
    }
}
