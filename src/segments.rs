//! Walks as the stream trainer takes them: joined, cut into segments, and shuffled.

use crate::error::{Result, require};
use crate::random::Stream;
use crate::tally::{Thinning, unpadded};

/// Stands where there is no token.
pub const FILLER: i32 = -1;
const WALKS_PER_SHIFT: u32 = 32;

#[derive(Default)]
pub struct Tokens {
    pub nodes: Vec<i32>,
    /// Equal for the tokens of one walk. Each filler has a negative number of its own.
    pub walks: Vec<i32>,
}

impl Tokens {
    fn fill_to(&mut self, len: usize) {
        self.nodes.resize(len, FILLER);
        let places = self.walks.len()..len;
        self.walks.extend(places.map(|place| -1 - place as i32));
    }
}

/// Thins and joins the walks that hold two different nodes, and shuffles their segments.
///
/// The first cut is at a random place, so two tokens k apart are separated with the chance
/// k / `segment`, wherever they stand in their walk.
pub fn segments(walks: &[i32], length: usize, thinning: Thinning, segment: u32) -> Result<Tokens> {
    require(
        length > 0 && (1..1 << 16).contains(&segment) && walks.len() < 1 << 30,
        "walks and segments must be neither empty nor huge",
    )?;
    let mut stream = Stream::for_walk(thinning.seed, u64::MAX, 0);
    let (mut tokens, mut copy) = (Tokens::default(), Vec::new());
    tokens.fill_to(stream.index_and_coin(segment).0 as usize);
    for (number, padded) in walks.chunks_exact(length).enumerate() {
        // Another thread may write to a caller's array, so only a copy is checked and used.
        padded.clone_into(&mut copy);
        let walk = unpadded(&copy, thinning.keep.len())?;
        if walk.iter().any(|&node| node != walk[0]) {
            thinning.extend(&mut tokens.nodes, walk, number as u64);
            tokens.walks.resize(tokens.nodes.len(), number as i32);
            // Else walks of one length would keep in step, and a column of the trainer's blocks
            // would hold only their first nodes, or only their second ones.
            if stream.index_and_coin(WALKS_PER_SHIFT).0 == 0 {
                tokens.fill_to(tokens.nodes.len() + 1);
            }
        }
    }
    let segment = segment as usize;
    tokens.fill_to(tokens.nodes.len().next_multiple_of(segment));
    for last in (1..tokens.nodes.len() / segment).rev() {
        let other = stream.index_and_coin(last as u32 + 1).0 as usize;
        if other < last {
            for values in [&mut tokens.nodes, &mut tokens.walks] {
                let (front, back) = values.split_at_mut(last * segment);
                front[other * segment..][..segment].swap_with_slice(&mut back[..segment]);
            }
        }
    }
    Ok(tokens)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_token_of_a_walk_with_company_is_kept_beside_its_neighbours() {
        let thinning = Thinning {
            keep: &[1.0; 9],
            seed: 3,
        };
        let walks = [0, 1, 2, 3, 4, 4, -1, -1, 5, 6, 7, -1];
        let Tokens { mut nodes, walks } = segments(&walks, 4, thinning, 2).unwrap();
        for (nodes, walks) in nodes.chunks(2).zip(walks.chunks(2)) {
            assert_eq!(
                walks[0] == walks[1],
                nodes[0] >= 0 && nodes[1] == nodes[0] + 1
            );
        }
        nodes.retain(|&node| node != FILLER);
        nodes.sort_unstable();
        assert_eq!(nodes, [0, 1, 2, 3, 5, 6, 7]);
    }
}
