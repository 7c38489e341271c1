//! A list of label prefixes, as bits.

use std::iter::from_fn;
use std::num::NonZero;

use crate::numeric::LANES;

/// Bit `i` of a prefix is the value of the chain's `i`th link. Undecided links are 0.
pub(super) struct Prefixes {
    width: usize,
    words: Vec<u64>,
}

impl Prefixes {
    /// Holds the empty prefix alone.
    pub(super) fn root(nlinks: usize) -> Self {
        let width = nlinks.div_ceil(64);
        let words = vec![0; width];
        Self { width, words }
    }

    pub(super) fn len(&self) -> usize {
        self.words.len() / self.width
    }

    pub(super) fn clear(&mut self) {
        self.words.clear();
    }

    /// Appends a copy of a prefix of `source`, with `value` at `position`.
    #[inline]
    pub(super) fn push_child(&mut self, source: &Self, at: usize, position: usize, value: bool) {
        let word = self.words.len() + position / 64;
        match source.get(at) {
            &[only] => self.words.push(only),
            words => self.words.extend_from_slice(words),
        }
        self.words[word] |= u64::from(value) << (position % 64);
    }

    /// Appends a copy of one of the list's own prefixes, and gives its place.
    #[inline]
    pub(super) fn duplicate(&mut self, at: usize) -> usize {
        for word in at * self.width..(at + 1) * self.width {
            self.words.push(self.words[word]);
        }
        self.len() - 1
    }

    #[inline]
    pub(super) fn switch_on(&mut self, at: usize, position: usize) {
        self.words[at * self.width + position / 64] |= 1 << (position % 64);
    }

    /// The number of positions that are on in a prefix.
    #[inline]
    pub(super) fn size(&self, at: usize) -> usize {
        let sizes = self.get(at).iter().map(|word| word.count_ones() as usize);
        sizes.sum()
    }

    /// The positions that are on in a prefix, ascending.
    #[inline]
    pub(super) fn present(&self, at: usize) -> impl Iterator<Item = usize> + Clone {
        self.get(at).iter().enumerate().flat_map(|(index, &word)| {
            let mut bits = word;
            from_fn(move || {
                let lowest = NonZero::new(bits)?.trailing_zeros() as usize;
                bits &= bits - 1;
                Some(index * 64 + lowest)
            })
        })
    }

    #[inline]
    pub(super) fn get(&self, at: usize) -> &[u64] {
        &self.words[at * self.width..][..self.width]
    }
}

#[inline]
pub(super) fn has(words: &[u64], bit: usize) -> bool {
    words[bit / 64] >> (bit % 64) & 1 == 1
}

/// Prefixes that grow in place, each with its own running scores of the linear links.
///
/// A label's effects are added once, when it is switched on, so a level costs one read per prefix.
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
        prefixes.words.reserve((most - 1) * prefixes.width);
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
