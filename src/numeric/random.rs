//! Seeded randomness, from a generator whose stream does not change between versions.

use rand::seq::SliceRandom;
use rand::{RngCore, SeedableRng};
use rand_xoshiro::{SplitMix64, Xoshiro256PlusPlus};

pub(crate) type Generator = Xoshiro256PlusPlus;

pub(crate) fn generator(seed: u64) -> Generator {
    Generator::seed_from_u64(seed)
}

/// A seed for part `index` of a job, so that no part depends on when the others run.
pub(crate) fn child_seed(seed: u64, index: u64) -> u64 {
    let parent = SplitMix64::seed_from_u64(seed).next_u64();
    SplitMix64::seed_from_u64(parent ^ index).next_u64()
}

pub(crate) fn permutation(len: usize, seed: u64) -> Vec<usize> {
    let mut items: Vec<usize> = (0..len).collect();
    items.shuffle(&mut generator(seed));
    items
}

/// A draw from 0 to `count − 1`. Its bias, of one part in 2⁶⁴ / `count`, saves a rejection loop.
#[inline(always)]
pub(crate) fn below(random: &mut Generator, count: usize) -> usize {
    ((u128::from(random.next_u64()) * count as u128) >> 64) as usize
}
