//! Sparse vectors, as lists of `(index, value)` entries.

use super::sort::sort_by;

/// The value at `index` among entries that ascend, or 0.
#[inline]
pub(crate) fn value_at(entries: &[(usize, f64)], index: usize) -> f64 {
    let found = entries.binary_search_by_key(&index, |entry| entry.0);
    found.map_or(0.0, |at| entries[at].1)
}

/// Sorts entries whose indices are distinct.
pub(crate) fn sort_by_index(entries: &mut [(usize, f64)]) {
    entries.sort_unstable_by_key(|entry| entry.0);
}

/// An entry for each index, ascending, with the sum of its values in the order given.
pub(crate) fn sum_by_index(mut entries: Vec<(usize, f64)>) -> Vec<(usize, f64)> {
    sort_by(&mut entries, |a, b| a.0.cmp(&b.0));
    entries.dedup_by(|next, kept| {
        let is_same = next.0 == kept.0;
        kept.1 += if is_same { next.1 } else { 0.0 };
        is_same
    });
    entries
}

/// Many lists of entries in one allocation.
#[derive(Debug, Default)]
pub(crate) struct EntryLists<E = (usize, f64)> {
    starts: Vec<usize>,
    entries: Vec<E>,
}

impl<E: Copy + Default> EntryLists<E> {
    /// A counting sort into `count` lists, which needs no second copy of the entries. It calls `visit` twice,
    /// which must hand each entry, after its list's number, to the function that it is given.
    pub(crate) fn new(count: usize, visit: impl Fn(&mut dyn FnMut(usize, E))) -> Self {
        let mut starts = vec![0; count + 1];
        visit(&mut |list, _| starts[list + 1] += 1);
        (0..count).for_each(|list| starts[list + 1] += starts[list]);
        let (mut ends, mut entries) = (starts.clone(), vec![E::default(); starts[count]]);
        visit(&mut |list, entry| {
            entries[ends[list]] = entry;
            ends[list] += 1;
        });
        Self { starts, entries }
    }

    /// Whether all the lists are.
    pub(crate) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    #[inline(always)]
    pub(crate) fn get(&self, list: usize) -> &[E] {
        &self.entries[self.starts[list]..self.starts[list + 1]]
    }

    #[cfg(feature = "train")]
    pub(crate) fn get_mut(&mut self, list: usize) -> &mut [E] {
        &mut self.entries[self.starts[list]..self.starts[list + 1]]
    }
}
