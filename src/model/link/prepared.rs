//! Scoring one row under many values of the parents.

use crate::data::Features;

/// A link's score for one row, as a function of its parents. See
/// [`BinaryModel::prepare_row`](crate::BinaryModel::prepare_row).
pub type PreparedRow<'a> = Box<dyn Fn(ParentBits<'_>) -> f64 + 'a>;

/// A value for each parent of a link, in the order of [`Link::parents`](crate::Link::parents).
#[derive(Clone, Copy, Debug)]
pub struct ParentBits<'a> {
    /// A bit per position in the chain.
    words: &'a [u64],
    /// Each label's position.
    positions: &'a [usize],
    parents: &'a [usize],
}

impl<'a> ParentBits<'a> {
    pub(crate) fn new(words: &'a [u64], positions: &'a [usize], parents: &'a [usize]) -> Self {
        Self {
            words,
            positions,
            parents,
        }
    }

    /// Whether the link's parent with this index is present.
    ///
    /// # Panics
    /// If the link has no such parent, as indexing does.
    #[inline]
    pub fn get(self, parent: usize) -> bool {
        let position = self.positions[self.parents[parent]];
        self.words[position / 64] >> (position % 64) & 1 == 1
    }

    /// One of the link's inputs: a feature of the row, or after those a parent.
    pub(super) fn input(self, x: &Features<'_>, row: usize, input: usize) -> f64 {
        match input.checked_sub(x.ncols()) {
            None => x.stored_row(row).get(input),
            Some(parent) => f64::from(self.get(parent)),
        }
    }

    /// The indices of the parents that are present, ascending.
    pub fn present(self) -> impl Iterator<Item = usize> + Clone + use<'a> {
        (0..self.parents.len()).filter(move |&parent| self.get(parent))
    }
}
