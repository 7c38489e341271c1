//! Labels: the arrays that a user can give, and their sparse storage as each label's positive rows, with a
//! mask of the rows where it is known.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use ndarray::{Array2, ArrayBase, Data, Ix2, ShapeBuilder};

use super::rows::pick;
use super::sealed::Sealed;
use super::{Features, require_distinct};
use crate::error::{Error, Named, Result, require_count};
use crate::numeric::sorted_set;
use crate::warning::Warning;

/// A type that labels can have: `bool`, a number that is 0 or 1, or an `Option` of either, in which
/// `None` is unknown. Sealed.
pub trait LabelValue: Sealed + Copy {
    #[doc(hidden)]
    fn as_number(self) -> f64;

    #[doc(hidden)]
    fn is_known(self) -> bool {
        true
    }
}

impl<T: LabelValue> Sealed for Option<T> {}

impl<T: LabelValue> LabelValue for Option<T> {
    fn as_number(self) -> f64 {
        self.map_or(0.0, T::as_number)
    }

    fn is_known(self) -> bool {
        self.is_some_and(T::is_known)
    }
}

impl Sealed for bool {}

impl LabelValue for bool {
    fn as_number(self) -> f64 {
        f64::from(self)
    }
}

macro_rules! numeric_label_values {
    ($($number:ty),*) => {$(
        impl Sealed for $number {}

        impl LabelValue for $number {
            fn as_number(self) -> f64 {
                self as f64
            }
        }
    )*};
}

numeric_label_values!(u8, i8, u32, i32, u64, i64, usize, f32, f64);

/// A 2-D ndarray of [`LabelValue`]s, with a row per example and a column per label. Sealed.
#[diagnostic::on_unimplemented(
    note = "labels are a 2-D array of bool, or of 0 and 1, with one column per label"
)]
pub trait AsLabels: Sealed {
    /// False where unknown.
    #[doc(hidden)]
    fn to_labels(&self, names: Option<&[String]>) -> Result<Array2<bool>>;

    /// `None` if every label is known.
    #[doc(hidden)]
    fn to_known(&self) -> Option<Array2<bool>>;
}

impl<T: AsLabels + ?Sized> AsLabels for &T {
    fn to_labels(&self, names: Option<&[String]>) -> Result<Array2<bool>> {
        (**self).to_labels(names)
    }

    fn to_known(&self) -> Option<Array2<bool>> {
        (**self).to_known()
    }
}

impl<S: Data<Elem: LabelValue>> AsLabels for ArrayBase<S, Ix2> {
    fn to_labels(&self, names: Option<&[String]>) -> Result<Array2<bool>> {
        let invalid = |value: &S::Elem| value.as_number() != 0.0 && value.as_number() != 1.0;
        let first_invalid = self.iter().enumerate().find(|(_, value)| invalid(value));
        match first_invalid {
            None => Ok(self.map(|value| value.as_number() == 1.0)),
            Some((cell, value)) => Err(Error::InvalidLabel {
                row: cell / self.ncols(),
                label: Named::among(names, cell % self.ncols()),
                value: value.as_number(),
            }),
        }
    }

    fn to_known(&self) -> Option<Array2<bool>> {
        let has_unknown = !self.iter().all(|value| value.is_known());
        has_unknown.then(|| self.map(|value| value.is_known()))
    }
}

/// The labels of a data set. The dense forms are built when they are first asked for.
pub(crate) struct LabelStore {
    nrows: usize,
    columns: Vec<LabelColumn>,
    /// Whether guesses stand in for unknown cells. Those that say present are among the positives.
    is_filled: bool,
    row_major: OnceLock<Array2<bool>>,
    column_major: OnceLock<Array2<bool>>,
}

#[derive(Clone, Default)]
pub(crate) struct LabelColumn {
    positives: Vec<usize>,
    /// `None` if the label is known in every row.
    known: Option<Arc<[bool]>>,
    /// If the guesses are probabilities, each row's: 0 or 1 where the label is known.
    probabilities: Option<Arc<[f64]>>,
    dense: OnceLock<Vec<bool>>,
}

/// A label's predicted value or probability in each row, to impute its unknown cells.
pub(crate) enum Guess {
    Values(Vec<bool>),
    Probabilities(Vec<f64>),
}

impl LabelColumn {
    /// `positives` must ascend strictly, and `known` has a value per row.
    pub(crate) fn new(positives: Vec<usize>, known: Option<Arc<[bool]>>) -> Self {
        Self {
            positives,
            known: known.filter(|known| known.contains(&false)),
            probabilities: None,
            dense: OnceLock::new(),
        }
    }

    /// As [`Self::new`], for rows in any order, which may repeat.
    pub(super) fn of_rows(positives: Vec<usize>, known: Option<Arc<[bool]>>) -> Self {
        Self::new(sorted_set(positives), known)
    }
}

impl LabelStore {
    pub(crate) fn new(nrows: usize, columns: Vec<LabelColumn>) -> Arc<Self> {
        Self::of_columns(nrows, columns, false)
    }

    fn of_columns(nrows: usize, columns: Vec<LabelColumn>, is_filled: bool) -> Arc<Self> {
        Arc::new(Self {
            nrows,
            columns,
            is_filled,
            row_major: OnceLock::new(),
            column_major: OnceLock::new(),
        })
    }

    /// `names` are for the errors.
    pub(crate) fn of(labels: &dyn AsLabels, names: Option<&[String]>) -> Result<Arc<Self>> {
        let values = labels.to_labels(names)?;
        let mut columns = vec![LabelColumn::default(); values.ncols()];
        for (row, values) in values.outer_iter().enumerate() {
            let present = columns.iter_mut().zip(values).filter(|(_, on)| **on);
            present.for_each(|(column, _)| column.positives.push(row));
        }
        if let Some(known) = labels.to_known() {
            for (column, known) in columns.iter_mut().zip(known.columns()) {
                column.known =
                    (known.iter().any(|&it| !it)).then(|| known.iter().copied().collect());
            }
        }
        Ok(Self::new(values.nrows(), columns))
    }

    /// With each `(label, guess)` standing in where that label is unknown.
    pub(super) fn filled(&self, guesses: impl IntoIterator<Item = (usize, Guess)>) -> Arc<Self> {
        let mut columns = self.columns.clone();
        for (label, guess) in guesses {
            let mut probabilities: Vec<f64> =
                self.to_values(label).into_iter().map(f64::from).collect();
            for row in self.unknown_rows(label) {
                probabilities[row] = match &guess {
                    Guess::Values(values) => f64::from(values[row]),
                    Guess::Probabilities(probabilities) => probabilities[row],
                };
            }
            let positives = (0..self.nrows)
                .filter(|&row| probabilities[row] > 0.5)
                .collect();
            columns[label] = LabelColumn {
                probabilities: matches!(guess, Guess::Probabilities(_))
                    .then(|| probabilities.into()),
                ..LabelColumn::new(positives, columns[label].known.take())
            };
        }
        Self::of_columns(self.nrows, columns, true)
    }

    pub(crate) fn is_filled(&self) -> bool {
        self.is_filled
    }

    pub(crate) fn has_unknown(&self) -> bool {
        self.columns.iter().any(|column| column.known.is_some())
    }

    /// Whether the label is known in each row, or `None` if it always is.
    pub(crate) fn known(&self, label: usize) -> Option<&[bool]> {
        self.columns[label].known.as_deref()
    }

    /// Whether some label is known in the row.
    pub(super) fn knows_any(&self, row: usize) -> bool {
        (0..self.nlabels()).any(|label| self.known(label).is_none_or(|known| known[row]))
    }

    /// Whether each cell is known, or `None` if all are.
    pub(crate) fn known_cells(&self) -> Option<Array2<bool>> {
        let is_known = |(row, label)| self.known(label).is_none_or(|known: &[bool]| known[row]);
        (self.has_unknown()).then(|| Array2::from_shape_fn((self.nrows, self.nlabels()), is_known))
    }

    /// The label's probability in each row, if probabilities stand in for its unknown cells.
    pub(crate) fn probabilities(&self, label: usize) -> Option<&[f64]> {
        self.columns[label].probabilities.as_deref()
    }

    /// A warning for each label that has unknown cells, and no row known to lack it.
    pub(crate) fn never_absent(&self, names: Option<&[String]>) -> Vec<Warning> {
        let warning = |label| {
            let known = self.known(label)?;
            let count = known.iter().filter(|&&known| known).count();
            let present = self.positives(label).iter().filter(|&&row| known[row]);
            (present.count() == count).then(|| Warning::NeverAbsent {
                label: Named::among(names, label),
                present: count,
            })
        };
        (0..self.nlabels()).filter_map(warning).collect()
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

    /// Refuses the first unknown label, by its row in the caller's data.
    pub(super) fn require_known(&self, x: &Features<'_>, names: Option<&[String]>) -> Result<()> {
        let Some((row, label)) = self.first_unknown() else {
            return Ok(());
        };
        let (row, label) = (x.origin(row), Named::among(names, label));
        Err(Error::UnknownLabel { row, label })
    }

    /// One cell, or `None` if it is unknown.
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
        // Thousands of labels may share one mask.
        let mut masks = HashMap::new();
        let select = |column: &LabelColumn| {
            let known = column.known.as_ref().and_then(|known| {
                let select = || Some(pick(known, rows)).filter(|it| it.contains(&false));
                masks.entry(known.as_ptr()).or_insert_with(select).clone()
            });
            LabelColumn {
                probabilities: column.probabilities.as_deref().map(|all| pick(all, rows)),
                ..LabelColumn::new(places_among(&column.positives, &places), known)
            }
        };
        let columns = self.columns.iter().map(select).collect();
        Self::of_columns(rows.len(), columns, self.is_filled)
    }

    /// With a further row for each of `owners`, which has that label and is known to lack the others.
    pub(super) fn with_rows_of(&self, owners: &[usize]) -> Arc<Self> {
        let (nrows, mut masks) = (self.nrows + owners.len(), HashMap::new());
        let mut positives = Vec::from_iter(self.columns.iter().map(|it| it.positives.clone()));
        for (row, &label) in (self.nrows..).zip(owners) {
            positives[label].push(row);
        }
        let mut columns = Vec::new();
        for (label, (column, positives)) in self.columns.iter().zip(positives).enumerate() {
            let known = column.known.as_ref().map(|known| {
                let longer = || {
                    (0..nrows)
                        .map(|row| known.get(row) != Some(&false))
                        .collect()
                };
                Arc::clone(masks.entry(known.as_ptr()).or_insert_with(longer))
            });
            let own = owners.iter().map(|&owner| f64::from(owner == label));
            let probabilities = column.probabilities.as_ref();
            columns.push(LabelColumn {
                probabilities: probabilities.map(|old| old.iter().copied().chain(own).collect()),
                ..LabelColumn::new(positives, known)
            });
        }
        Self::of_columns(nrows, columns, self.is_filled)
    }

    /// With `count` further labels that no row has. They are unknown where all the others are.
    pub(super) fn with_absent_labels(&self, count: usize) -> Arc<Self> {
        let knows_any = |row| self.columns.is_empty() || self.knows_any(row);
        let absent = LabelColumn::new(Vec::new(), Some((0..self.nrows).map(knows_any).collect()));
        let mut columns = self.columns.clone();
        columns.resize(columns.len() + count, absent);
        Self::of_columns(self.nrows, columns, self.is_filled)
    }

    /// `labels` must be in range.
    pub(crate) fn select_labels(&self, labels: &[usize]) -> Arc<Self> {
        let columns = labels.iter().map(|&label| self.columns[label].clone());
        Self::of_columns(self.nrows, columns.collect(), self.is_filled)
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
    sorted_set(found)
}

/// `names`, if there is a different one for each label.
pub(crate) fn checked_label_names(names: Arc<[String]>, nlabels: usize) -> Result<Arc<[String]>> {
    require_count("label names", nlabels, names.len())?;
    require_distinct(names.iter().map(String::as_str))?;
    Ok(names)
}

impl_debug!(LabelStore { nrows, nlabels() });

#[cfg(test)]
mod tests {
    use ndarray::{Axis, array};

    use super::*;

    #[test]
    fn selections_agree_with_those_of_the_dense_labels() {
        let dense = Array2::from_shape_fn((9, 4), |(row, label)| (row * 7 + label * 3) % 5 < 2);
        let store = LabelStore::of(&dense, None).unwrap();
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
