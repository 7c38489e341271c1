//! A level-by-level walk that keeps a bounded number of weighted prefixes.
//!
//! Keeping the heaviest is beam search. Keeping the heavy ones and sampling the light ones
//! (Fearnhead & Clifford's resampling) is unbiased, never holds a set twice, and is plain
//! enumeration for as long as every prefix fits.

use std::mem::swap;

use rand::{Rng, RngCore};

use super::prefixes::Prefixes;
use super::tree::{PrefixTree, log_conditional};
use crate::error::Result;
use crate::numeric::{LANES, Lanes, Loss, Simd, generator, keep_lanes, normalise, vectorised};

/// The complete label sets that a walk ended with.
pub(super) struct Frontier {
    pub(super) sets: Prefixes,
    /// One per set. They sum to 1.
    pub(super) weights: Vec<f64>,
    /// The log probability of the known labels. Meaningful for a sample only.
    pub(super) log_evidence: f64,
    /// By position. Meaningful for a sample only.
    pub(super) marginals: Vec<f64>,
}

impl Frontier {
    /// Where a walk starts.
    pub(super) fn root(marginals: Vec<f64>) -> Self {
        Self {
            sets: Prefixes::root(marginals.len()),
            weights: vec![1.0],
            log_evidence: 0.0,
            marginals,
        }
    }

    pub(super) fn beam(tree: &PrefixTree<'_>, width: usize) -> Result<Self> {
        Self::walk(tree, width, |weights| keep_heaviest(weights, width))
    }

    pub(super) fn sample(tree: &PrefixTree<'_>, size: usize, seed: u64) -> Result<Self> {
        let mut random = generator(seed);
        Self::walk(tree, size, |weights| {
            resample(weights, size, random.gen_range(0.0..1.0));
        })
    }

    /// `thin` must leave at most `size` of the weights above 0.
    fn walk(tree: &PrefixTree<'_>, size: usize, mut thin: impl FnMut(&mut [f64])) -> Result<Self> {
        let mut frontier = Self::root(vec![0.0; tree.depth()]);
        let last_known = (0..tree.depth()).rfind(|&position| tree.known(position).is_some());
        let mut spare = Prefixes::root(tree.depth());
        let (mut scores, mut children) = (Vec::new(), Vec::new());
        for position in 0..tree.depth() {
            let count = frontier.weights.len();
            scores.resize(count, 0.0);
            tree.score(position, &frontier.sets, 0, &mut scores)?;
            // All absent children come before all present ones, so a systematic sample of them
            // gets the label's share right.
            children.clear();
            children.resize(2 * count, 0.0);
            let (absent, present) = children.split_at_mut(count);
            match tree.known(position) {
                None => frontier.split(&scores, absent, present),
                Some(true) => frontier.observe(&scores, true, present),
                Some(false) => frontier.observe(&scores, false, absent),
            }
            // Taken before thinning, this resolves probabilities far below one sample's weight.
            frontier.marginals[position] = present.iter().sum::<f64>().min(1.0);
            if children.iter().filter(|&&weight| weight > 0.0).count() > size {
                thin(&mut children);
            }
            frontier.descend(position, &children, &mut spare);
            if Some(position) == last_known {
                frontier.recount_marginals();
            }
        }
        Ok(frontier)
    }

    fn split(&self, scores: &[f64], absent: &mut [f64], present: &mut [f64]) {
        for (at, (&score, &weight)) in scores.iter().zip(&self.weights).enumerate() {
            let odds = (-score.abs()).exp();
            let likelier = weight / (1.0 + odds);
            (absent[at], present[at]) = if score > 0.0 {
                (likelier * odds, likelier)
            } else {
                (likelier, likelier * odds)
            };
        }
    }

    /// Works in logarithms, since the known value may be all but impossible after every prefix.
    fn observe(&mut self, scores: &[f64], value: bool, children: &mut [f64]) {
        for ((child, &score), weight) in children.iter_mut().zip(scores).zip(&self.weights) {
            *child = weight.ln() + log_conditional(score, value);
        }
        let top = children.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        for child in children.iter_mut() {
            *child = (*child - top).exp();
        }
        self.log_evidence += top + normalise(children).ln();
    }

    fn descend(&mut self, position: usize, children: &[f64], spare: &mut Prefixes) {
        let (absent, present) = children.split_at(self.weights.len());
        spare.clear();
        self.weights.clear();
        for (value, children) in [(false, absent), (true, present)] {
            for (parent, &weight) in children.iter().enumerate() {
                if weight > 0.0 {
                    spare.push_child(&self.sets, parent, position, value);
                    self.weights.push(weight);
                }
            }
        }
        swap(&mut self.sets, spare);
        normalise(&mut self.weights);
    }

    /// A known label changes the marginals of those before it.
    fn recount_marginals(&mut self) {
        self.marginals.fill(0.0);
        for (at, &weight) in self.weights.iter().enumerate() {
            for position in self.sets.present(at) {
                self.marginals[position] += weight;
            }
        }
    }
}

fn keep_heaviest(weights: &mut [f64], width: usize) {
    let mut ranked: Vec<usize> = (0..weights.len()).collect();
    ranked.select_nth_unstable_by(width, |&a, &b| {
        weights[b].total_cmp(&weights[a]).then(a.cmp(&b))
    });
    ranked[width..].iter().for_each(|&at| weights[at] = 0.0);
}

/// Leaves at most `size` weights, with the same sum and, over `offset` in `[0, 1)`, the same means.
fn resample(weights: &mut [f64], size: usize, offset: f64) {
    // Any cutoff gives an unbiased sample. A few rounds bring it near the one of least variance.
    const ROUNDS: usize = 3;
    let (mut cutoff, mut step, mut draws) = (f64::INFINITY, 1.0 / size as f64, size);
    for _ in 0..ROUNDS {
        let heavy = weights.iter().filter(|&&weight| weight > step).count();
        if heavy >= size {
            break;
        }
        let light = weights.iter().map(|&w| if w > step { 0.0 } else { w });
        let light: f64 = light.sum();
        (cutoff, draws) = (step, size - heavy);
        step = light / draws as f64;
    }
    let mut ahead = offset * step;
    for weight in weights.iter_mut().filter(|weight| **weight <= cutoff) {
        ahead -= *weight;
        *weight = 0.0;
        while ahead < 0.0 && draws > 0 {
            (*weight, ahead, draws) = (*weight + step, ahead + step, draws - 1);
        }
    }
}

/// Stratified sampling: a fixed number of draws go down the tree together, and each level sends the label's
/// share of them to the present side. A draw is never dropped, so the sample stays varied at any depth.
///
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn resampling_is_bounded_and_unbiased() {
        let weights = [0.5, 0.02, 0.2, 0.0, 0.08, 0.1, 0.03, 0.07];
        for size in 1..7 {
            let mut means = [0.0; 8];
            for tick in 0..1000 {
                let mut kept = weights;
                resample(&mut kept, size, (f64::from(tick) + 0.5) / 1000.0);
                assert!(kept.iter().filter(|&&weight| weight > 0.0).count() <= size);
                assert!((kept.iter().sum::<f64>() - 1.0).abs() < 1e-12);
                (0..8).for_each(|at| means[at] += kept[at] / 1000.0);
            }
            assert!((0..8).all(|at| (means[at] - weights[at]).abs() < 1e-3));
        }
    }
}
