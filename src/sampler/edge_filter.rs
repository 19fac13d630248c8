//! "Is there an edge from t to x?", in one memory read.

use crate::error::Result;
use crate::graph::Rows;
use crate::memory::Buffer;
use crate::pool::{Pool, portions};

/// The edges that share a 64-bit word of the Bloom filter: about 0.5% false positives.
const EDGES_PER_WORD: u32 = 4;

/// A bit matrix when that costs little more than the edges; otherwise a Bloom
/// filter for each node, whose "yes" needs checking and whose "no" does not.
pub struct EdgeFilter {
    pub words: Buffer<u64>,
    pub layout: Layout,
}

#[derive(Clone, Copy)]
pub struct Layout {
    /// The words in a row of the bit matrix, or 0 for Bloom filters.
    row_words: u32,
}

/// The words that belong to one source node.
#[derive(Clone, Copy, Default)]
pub struct Region {
    pub first: u32,
    len: u32,
}

impl Layout {
    #[inline(always)]
    pub fn is_exact(self) -> bool {
        self.row_words > 0
    }

    #[inline(always)]
    pub fn region(self, node: u32, first_edge: u32, degree: u32) -> Region {
        let (first, len) = if self.is_exact() {
            (node * self.row_words, self.row_words)
        } else {
            let first = first_edge / EDGES_PER_WORD + node;
            (first, degree / EDGES_PER_WORD + 1)
        };
        Region { first, len }
    }

    /// The word, and the bits of it, that are set if the region's node has an edge to `target`.
    #[inline(always)]
    pub fn locate(self, region: Region, target: u32) -> (u32, u64) {
        if self.is_exact() {
            return (region.first + target / 64, 1 << (target % 64));
        }
        let hash = u64::from(target ^ region.first).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let word = ((hash >> 32) * u64::from(region.len)) >> 32;
        let bit = |shift: u32| 1 << ((hash >> shift) & 63);
        (region.first + word as u32, bit(20) | bit(26) | bit(32))
    }
}

impl EdgeFilter {
    pub fn new(rows: Rows, pool: &Pool) -> Result<Self> {
        let (nodes, row_words) = (rows.nodes(), rows.nodes().div_ceil(64));
        let affordable = (4 * rows.targets.len() + (1 << 17)).min(1 << 23);
        let exact = nodes.saturating_mul(row_words) <= affordable;
        let layout = Layout {
            row_words: if exact { row_words as u32 } else { 0 },
        };
        let first_word = |node| layout.region(node as u32, rows.offsets[node], 0).first as usize;
        let mut words = Buffer::zeroed(first_word(nodes))?;
        let tasks = portions(&mut words, nodes, first_word);
        pool.run(tasks, |_: &mut (), (nodes, words)| {
            let base = first_word(nodes.start);
            for node in nodes.start as u32..nodes.end as u32 {
                let (first_edge, degree) = rows.span(node);
                let region = layout.region(node, first_edge, degree);
                for &target in rows.neighbours(node) {
                    let (word, bits) = layout.locate(region, target);
                    words[word as usize - base] |= bits;
                }
            }
            Ok(())
        })?;
        Ok(Self { words, layout })
    }

    /// A filter for walks that never ask.
    pub fn unused() -> Self {
        Self {
            words: Buffer::Heap(Vec::new()),
            layout: Layout { row_words: 0 },
        }
    }
}
