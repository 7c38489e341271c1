//! Prefixes that grow in place, each with its own running scores of the linear links.
//!
//! A label's effects are added once, when it is switched on, so a level costs one read per prefix.

use super::prefixes::Prefixes;
use crate::numeric::lanes::LANES;

pub(super) struct Paths {
    pub(super) prefixes: Prefixes,
    /// By prefix, and then by position.
    scores: Vec<f64>,
    stride: usize,
}

impl Paths {
    /// Holds the empty prefix with its `scores`, and has room for `most` prefixes.
    pub(super) fn root(nlinks: usize, scores: &[f64], most: usize) -> Self {
        // An odd number of cache lines, so that one position's scores do not evict each other.
        let stride = scores.len().next_multiple_of(LANES) | LANES;
        let mut all = Vec::with_capacity(most * stride);
        all.extend_from_slice(scores);
        all.resize(stride, 0.0);
        let mut prefixes = Prefixes::root(nlinks);
        prefixes.reserve(most - 1);
        Self {
            prefixes,
            scores: all,
            stride,
        }
    }

    /// Appends a copy of a prefix, and gives its place.
    #[inline(always)]
    pub(super) fn duplicate(&mut self, at: usize) -> usize {
        (self.scores).extend_from_within(at * self.stride..(at + 1) * self.stride);
        self.prefixes.duplicate(at)
    }

    #[inline(always)]
    pub(super) fn scores_mut(&mut self, at: usize) -> &mut [f64] {
        &mut self.scores[at * self.stride..][..self.stride]
    }

    /// Writes each prefix's score at `position`.
    #[inline(always)]
    pub(super) fn read(&self, position: usize, scores: &mut [f64]) {
        for (at, score) in scores.iter_mut().enumerate() {
            *score = self.scores[at * self.stride + position];
        }
    }
}
