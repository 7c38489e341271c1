//! Stratified sampling of label sets: a fixed number of draws that go down the tree together.
//!
//! Each level sends the label's share of them to the present side, by systematic sampling. A draw is
//! never dropped, so the sample stays varied however deep the tree is.

use rand::RngCore;

use super::frontier::Frontier;
use super::tree::PrefixTree;
use crate::error::Result;
use crate::numeric::{LANES, Lanes, Loss, Simd, keep_lanes, vectorised};
use crate::random::generator;

/// No label may be known, since a draw has no weight of its own that evidence could change.
pub(super) fn draw(tree: &PrefixTree<'_>, draws: usize, seed: u64) -> Result<Frontier> {
    let (mut random, mut paths) = (generator(seed), tree.paths(draws));
    // How many draws share each prefix, padded to whole vectors.
    let mut counts = vec![0.0; draws.next_multiple_of(LANES)];
    let mut expected = counts.clone();
    let (mut nprefixes, total) = (1, draws as f64);
    counts[0] = total;
    let mut moves = vec![(0, 0); draws];
    let mut marginals = vec![0.0; tree.depth()];
    vectorised!(|simd| -> Result<()> {
        for (position, marginal) in marginals.iter_mut().enumerate() {
            let (parents, padded) = (nprefixes, usize::next_multiple_of(nprefixes, LANES));
            tree.score_paths(position, &paths, &mut expected[..parents])?;
            let present = expect_present(simd, &mut expected[..padded], &counts[..padded]);
            // Taken before the draws move, this resolves probabilities far below one's share.
            *marginal = (present / total).min(1.0);
            let nmoves = round_systematically(&expected[..parents], random.next_u32(), &mut moves);
            for &(at, moving) in &moves[..nmoves] {
                let moving = f64::from(moving);
                let mut child = at;
                if moving < counts[at] {
                    child = paths.duplicate(at);
                    (counts[at], counts[child]) = (counts[at] - moving, moving);
                    nprefixes += 1;
                }
                tree.switch_on(&mut paths, child, position);
            }
        }
        Ok(())
    })?;
    counts.truncate(nprefixes);
    counts.iter_mut().for_each(|count| *count /= total);
    Ok(Frontier {
        sets: paths.prefixes,
        weights: counts,
        log_evidence: 0.0,
        marginals,
    })
}

/// Systematic sampling: rounds the `expected` numbers, so that over all offsets each keeps its mean.
/// Writes those above 0 to `moves` with their places, and gives how many they are.
#[inline(always)]
fn round_systematically(expected: &[f64], offset: u32, moves: &mut [(usize, u32)]) -> usize {
    /// Fixed point keeps the running sum exact, and its loop free of branches.
    const FRACTION_BITS: u32 = u32::BITS;
    /// Adding this leaves a small number's fixed-point form in the low bits.
    const ROUNDER: f64 = (1_u64 << (f64::MANTISSA_DIGITS - 1 - FRACTION_BITS)) as f64;
    let (mut owed, mut nmoves) = (u64::from(offset), 0);
    for (at, &expected) in expected.iter().enumerate() {
        let before = owed >> FRACTION_BITS;
        owed += (expected + ROUNDER).to_bits() - ROUNDER.to_bits();
        let moving = ((owed >> FRACTION_BITS) - before) as u32;
        moves[nmoves] = (at, moving);
        nmoves += usize::from(moving > 0);
    }
    nmoves
}

/// Replaces each prefix's log-odds by the number of its draws that should have the label, and gives
/// their sum.
#[inline(always)]
fn expect_present(_: Simd<'_>, scores: &mut [f64], counts: &[f64]) -> f64 {
    let mut sums = Lanes::ZERO;
    let (scores, counts) = (scores.as_chunks_mut().0, counts.as_chunks().0);
    for (scores, &counts) in scores.iter_mut().zip(counts) {
        keep_lanes();
        let expected = Lanes(*scores).zip(
            Lanes(counts),
            #[inline(always)]
            |score, count| count * -Loss::at(-score).slope,
        );
        *scores = expected.0;
        sums += expected;
    }
    // If the compiler sees the sum across lanes, it narrows the loop.
    let Lanes([a, b, c, d, e, f, g, h]) = std::hint::black_box(sums);
    ((a + b) + (c + d)) + ((e + f) + (g + h))
}
