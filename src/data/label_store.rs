//! Labels as each one's positive rows, with a mask of the rows where it is known.

use std::cmp::Ordering;
use std::fmt;
use std::sync::{Arc, OnceLock};

use ndarray::{Array2, ArrayView2, ShapeBuilder};

/// The labels of a data set. The dense forms are built when they are first asked for.
pub(crate) struct LabelStore {
    nrows: usize,
    columns: Vec<LabelColumn>,
    row_major: OnceLock<Array2<bool>>,
    column_major: OnceLock<Array2<bool>>,
}

#[derive(Clone, Default)]
pub(crate) struct LabelColumn {
    positives: Vec<usize>,
    /// `None` if the label is known in every row.
    known: Option<Arc<[bool]>>,
    dense: OnceLock<Vec<bool>>,
}

impl LabelColumn {
    /// `positives` must ascend strictly, and `known` has a value per row.
    pub(crate) fn new(positives: Vec<usize>, known: Option<Arc<[bool]>>) -> Self {
        Self {
            positives,
            known: known.filter(|known| known.contains(&false)),
            dense: OnceLock::new(),
        }
    }
}

impl LabelStore {
    pub(crate) fn new(nrows: usize, columns: Vec<LabelColumn>) -> Arc<Self> {
        Arc::new(Self {
            nrows,
            columns,
            row_major: OnceLock::new(),
            column_major: OnceLock::new(),
        })
    }

    pub(crate) fn from_dense(labels: ArrayView2<'_, bool>) -> Arc<Self> {
        let mut columns = vec![LabelColumn::default(); labels.ncols()];
        for (row, values) in labels.outer_iter().enumerate() {
            let present = columns.iter_mut().zip(values).filter(|(_, on)| **on);
            present.for_each(|(column, _)| column.positives.push(row));
        }
        Self::new(labels.nrows(), columns)
    }

    pub(crate) fn nrows(&self) -> usize {
        self.nrows
    }

    pub(crate) fn nlabels(&self) -> usize {
        self.columns.len()
    }

    /// The rows that have the label, ascending.
    pub(crate) fn positives(&self, label: usize) -> &[usize] {
        &self.columns[label].positives
    }

    /// The rows in which the label is unknown, ascending.
    pub(crate) fn unknown_rows(&self, label: usize) -> impl Iterator<Item = usize> {
        let known = self.columns[label].known.as_deref().unwrap_or_default();
        (0..known.len()).filter(|&row| !known[row])
    }

    /// The first unknown `(row, label)`, in reading order.
    pub(crate) fn first_unknown(&self) -> Option<(usize, usize)> {
        let first = |label| Some((self.unknown_rows(label).next()?, label));
        (0..self.nlabels()).filter_map(first).min()
    }

    /// One cell, or `None` if it is unknown.
    #[cfg(any(feature = "io", test))]
    pub(crate) fn get(&self, row: usize, label: usize) -> Option<bool> {
        let column = &self.columns[label];
        let is_known = column.known.as_ref().is_none_or(|known| known[row]);
        is_known.then(|| column.positives.binary_search(&row).is_ok())
    }

    /// A label's value in every row, false where unknown. The store keeps no copy.
    pub(crate) fn to_values(&self, label: usize) -> Vec<bool> {
        let mut values = vec![false; self.nrows];
        (self.positives(label).iter()).for_each(|&row| values[row] = true);
        values
    }

    /// [`Self::to_values`], kept for the next caller.
    pub(crate) fn values(&self, label: usize) -> &[bool] {
        (self.columns[label].dense).get_or_init(|| self.to_values(label))
    }

    /// Each row's positive labels, ascending.
    pub(crate) fn label_sets(&self) -> Vec<Vec<usize>> {
        let mut sets = vec![Vec::new(); self.nrows];
        self.cells().for_each(|(row, label)| sets[row].push(label));
        sets
    }

    /// A row per example, false where unknown.
    pub(crate) fn row_major(&self) -> &Array2<bool> {
        self.row_major.get_or_init(|| self.to_dense(false))
    }

    /// As [`Self::row_major`], but with each label's values contiguous.
    pub(crate) fn column_major(&self) -> &Array2<bool> {
        self.column_major.get_or_init(|| self.to_dense(true))
    }

    /// A row per example, `None` where unknown.
    pub(crate) fn to_partial(&self) -> Array2<Option<bool>> {
        let mut table = Array2::from_elem((self.nrows, self.nlabels()), Some(false));
        self.cells().for_each(|cell| table[cell] = Some(true));
        for label in 0..self.nlabels() {
            (self.unknown_rows(label)).for_each(|row| table[[row, label]] = None);
        }
        table
    }

    fn to_dense(&self, column_major: bool) -> Array2<bool> {
        let mut dense = Array2::default((self.nrows, self.nlabels()).set_f(column_major));
        self.cells().for_each(|cell| dense[cell] = true);
        dense
    }

    /// The positive `(row, label)`s, label after label.
    fn cells(&self) -> impl Iterator<Item = (usize, usize)> {
        let of = |label| self.positives(label).iter().map(move |&row| (row, label));
        (0..self.nlabels()).flat_map(of)
    }

    /// `rows` must be in range, and may repeat.
    pub(crate) fn select_rows(&self, rows: &[usize]) -> Arc<Self> {
        let mut places: Vec<(usize, usize)> = rows.iter().copied().zip(0..).collect();
        places.sort_unstable();
        let select = |column: &LabelColumn| {
            let known = column.known.as_ref();
            let known = known.map(|known| rows.iter().map(|&row| known[row]).collect());
            LabelColumn::new(places_among(&column.positives, &places), known)
        };
        Self::new(rows.len(), self.columns.iter().map(select).collect())
    }

    /// `labels` must be in range.
    pub(crate) fn select_labels(&self, labels: &[usize]) -> Arc<Self> {
        let columns = labels.iter().map(|&label| self.columns[label].clone());
        Self::new(self.nrows, columns.collect())
    }
}

/// The places whose row is among `positives`, ascending. `places` has each `(row, place)`, sorted.
///
/// Each list skips ahead to the other's next row, so the time follows the shorter.
fn places_among(mut positives: &[usize], mut places: &[(usize, usize)]) -> Vec<usize> {
    let mut found = Vec::new();
    while let (Some(&positive), Some(&(row, place))) = (positives.first(), places.first()) {
        match positive.cmp(&row) {
            Ordering::Less => positives = &positives[positives.partition_point(|&it| it < row)..],
            Ordering::Greater => places = &places[places.partition_point(|it| it.0 < positive)..],
            Ordering::Equal => {
                found.push(place);
                places = &places[1..];
            }
        }
    }
    found.sort_unstable();
    found
}

impl fmt::Debug for LabelStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LabelStore")
            .field("nrows", &self.nrows)
            .field("nlabels", &self.nlabels())
            .finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Axis, array};

    use super::*;

    #[test]
    fn selections_agree_with_those_of_the_dense_labels() {
        let dense = Array2::from_shape_fn((9, 4), |(row, label)| (row * 7 + label * 3) % 5 < 2);
        let store = LabelStore::from_dense(dense.view());
        assert_eq!((store.row_major(), store.column_major()), (&dense, &dense));
        let (rows, labels) = ([8, 2, 2, 0], [3, 1]);
        let selected = store.select_rows(&rows).select_labels(&labels);
        let expected = dense.select(Axis(0), &rows).select(Axis(1), &labels);
        assert_eq!(selected.row_major(), expected);
        assert_eq!(selected.values(1), expected.column(1).to_vec());
    }

    #[test]
    fn the_mask_follows_its_rows() {
        let partly = LabelColumn::new(vec![2], Some([true, false, true].into()));
        let store = LabelStore::new(3, vec![LabelColumn::new(vec![1], None), partly]);
        assert_eq!(store.first_unknown(), Some((1, 1)));
        let cells = [0, 1, 2].map(|row| store.get(row, 1));
        assert_eq!(cells, [Some(false), None, Some(true)]);
        assert_eq!(store.to_partial().column(1).to_vec(), cells);
        assert_eq!(store.select_rows(&[2, 0, 1]).first_unknown(), Some((2, 1)));
        let known = store.select_rows(&[2, 0]);
        assert_eq!(known.first_unknown(), None);
        assert_eq!(known.row_major(), array![[false, true], [false, false]]);
    }
}
