//! Alias tables: a draw from any discrete distribution with one look-up.

use std::hint::select_unpredictable as select;

use bytemuck::{Pod, Zeroable};

use crate::error::Result;
use crate::graph::Rows;
use crate::pool::{Pool, portions};

/// The mass that fills one slot. Masses are integers, so no error builds up along a table.
const FULL: i64 = 1 << 32;

/// A slot keeps its own index if the coin is under `threshold`, and gives `alias` otherwise.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Slot {
    threshold: u32,
    alias: u32,
}

impl Slot {
    #[inline(always)]
    pub fn pick(self, own: u32, coin: u32) -> u32 {
        select(coin < self.threshold, own, self.alias)
    }
}

/// Scratch space, reused from table to table.
#[derive(Default)]
pub struct Builder {
    light: Vec<(i64, u32)>,
    heavy: Vec<(i64, u32)>,
}

impl Builder {
    /// Fills `slots` for `masses`, whose sum is `total`, in linear time.
    /// Each probability is right to about 2^-32.
    ///
    /// The loops select rather than branch: light and heavy masses come in no
    /// pattern, and mispredictions would cost more than all the rest.
    pub fn fill(&mut self, masses: impl Iterator<Item = f64>, total: f64, slots: &mut [Slot]) {
        let len = slots.len();
        if self.light.len() <= len {
            self.light.resize(len + 1, (0, 0));
            self.heavy.resize(len + 1, (0, 0));
        }
        let (light, heavy) = (&mut self.light[..=len], &mut self.heavy[..=len]);
        let scale = len as f64 * FULL as f64 / total;
        let (mut lights, mut heavies) = (0, 0);
        for ((index, mass), slot) in (0..).zip(masses).zip(slots.iter_mut()) {
            let entry = ((mass * scale) as i64, index);
            light[lights] = entry;
            heavy[heavies] = entry;
            lights += usize::from(entry.0 < FULL);
            heavies += usize::from(entry.0 >= FULL);
            // What rounding leaves unpaired is full, and stays its own alias.
            *slot = Slot {
                threshold: entry.0 as u32,
                alias: index,
            };
        }
        heavy[heavies] = (0, heavy[heavies.saturating_sub(1)].1);

        // The current heavy mass tops up light slots until it is light itself.
        let (mut next_light, mut donor) = (0, 0);
        let mut left = heavy[0].0;
        while donor < heavies {
            let spent = (left < FULL) | (next_light == lights);
            let (mass, index) = select(spent, (left, heavy[donor].1), light[next_light]);
            let successor = heavy[donor + 1];
            slots[index as usize] = Slot {
                threshold: mass.min(FULL - 1) as u32,
                alias: select(spent, successor.1, heavy[donor].1),
            };
            left += select(spent, successor.0, light[next_light].0) - FULL;
            donor += usize::from(spent);
            next_light += usize::from(!spent);
        }
    }
}

/// Fills one table for each node from its weights alone. `slots` runs parallel to the edges.
pub fn fill_first_order(rows: Rows, slots: &mut [Slot], pool: &Pool) -> Result<()> {
    let tasks = portions(slots, rows.nodes(), |node| rows.offsets[node] as usize);
    pool.run(tasks, |builder: &mut Builder, (nodes, slots)| {
        let base = rows.offsets[nodes.start] as usize;
        for node in nodes {
            let edges = rows.edges(node as u32);
            let [peak, total] = rows.scale(node as u32);
            let table = &mut slots[edges.start - base..edges.end - base];
            builder.fill(edges.map(|edge| rows.weight(edge) / peak), total, table);
        }
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{Stream, unit};

    #[test]
    fn tables_hold_the_exact_probabilities() {
        let mut stream = Stream::for_walk(1, 0, 0);
        let mut builder = Builder::default();
        for case in 0..3000 {
            let len = 1 + case % 97;
            // Power 0 makes every mass equal; the high powers span 30 decades.
            let power = [0, 1, 4, 20][case % 4];
            let masses: Vec<f64> = (0..len).map(|_| stream.unit().powi(power)).collect();
            let total: f64 = masses.iter().sum();
            let mut slots = vec![Slot::zeroed(); len];
            builder.fill(masses.iter().copied(), total, &mut slots);

            let mut held = vec![0.0; len];
            for (own, slot) in slots.iter().enumerate() {
                held[own] += unit(slot.threshold);
                held[slot.alias as usize] += 1.0 - unit(slot.threshold);
            }
            for (held, mass) in held.iter().zip(&masses) {
                assert!((held / len as f64 - mass / total).abs() < 1e-9);
            }
        }
    }
}
