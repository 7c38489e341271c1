//! A list of label prefixes, as bits.

use std::iter::from_fn;
use std::num::NonZero;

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

    pub(super) fn reserve(&mut self, more: usize) {
        self.words.reserve(more * self.width);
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
