//! Portable random streams, one for each walk.

use rand::{Rng, SeedableRng};
use rand_xoshiro::SplitMix64;

/// A SplitMix64 stream. Its 8 bytes of state let hundreds of walkers share the L1 cache.
#[derive(Clone)]
pub struct Stream(SplitMix64);

fn scramble(value: u64) -> u64 {
    SplitMix64::seed_from_u64(value).next_u64()
}

impl Stream {
    pub fn for_walk(seed: u64, walk: u64, start: u32) -> Self {
        let state = scramble(scramble(scramble(seed) ^ walk) ^ u64::from(start));
        Self(SplitMix64::seed_from_u64(state))
    }

    /// A uniform index below `len`, and an independent 32-bit coin, from one draw.
    #[inline(always)]
    pub fn index_and_coin(&mut self, len: u32) -> (u32, u32) {
        split_draw(self.0.next_u64(), len)
    }

    #[inline(always)]
    pub fn coin(&mut self) -> u32 {
        (self.0.next_u64() >> 32) as u32
    }

    /// Uniform in [0, 1).
    #[inline(always)]
    pub fn unit(&mut self) -> f64 {
        unit(self.coin())
    }
}

/// A coin as a number in [0, 1).
#[inline(always)]
pub fn unit(coin: u32) -> f64 {
    f64::from(coin) * (1.0 / 4_294_967_296.0)
}

#[inline(always)]
fn split_draw(draw: u64, len: u32) -> (u32, u32) {
    let product = u128::from(draw) * u128::from(len);
    ((product >> 64) as u32, (product >> 32) as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_largest_draw_stays_inside_the_row() {
        for len in [1, 2, 3, 1000, u32::MAX] {
            assert_eq!(split_draw(u64::MAX, len).0, len - 1);
        }
        assert!(unit(u32::MAX) < 1.0);
    }
}
