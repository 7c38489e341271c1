//! The folds in which `auto` compares its choices.

use std::ops::Range;

use ndarray::{Array2, Axis, concatenate};

use crate::data::TrainingSet;
use crate::error::{Error, Result};
use crate::evaluation::folds::{Folds, Split};
use crate::numeric::permutation;

pub(super) const FOLDS: usize = 4;

/// The first few of [`FOLDS`] folds, with their rows subsampled to save time.
pub(super) struct Holdout<'a> {
    pub(super) data: TrainingSet<'a>,
    pub(super) splits: Vec<Split>,
}

impl<'a> Holdout<'a> {
    /// Takes `count` of the `folds`, each with at most so many rows. `data` has a group for each fold.
    pub(super) fn new(
        data: &TrainingSet<'a>,
        folds: Folds,
        count: usize,
        [most_training, most_held_out]: [usize; 2],
        seed: u64,
    ) -> Result<Self> {
        let assigned = folds.seed(seed).assign(data)?;
        let (data, mut splits) = (data.clone(), Vec::new());
        for fold in 0..count {
            let mut split = Split::of(&assigned, fold);
            subsample(&mut split.train, most_training, seed);
            subsample(&mut split.test, most_held_out, seed);
            splits.push(split);
        }
        Ok(Self { data, splits })
    }

    /// Fits on these rows report no progress of their own.
    pub(super) fn training(&self, fold: usize) -> Result<TrainingSet<'a>> {
        self.data.muted().select_rows(&self.splits[fold].train)
    }

    /// The rows that `folds` hold out, end to end.
    pub(super) fn rows(&self, folds: Range<usize>) -> Vec<usize> {
        Vec::from_iter(self.splits[folds].iter().map(|it| &it.test[..])).concat()
    }

    pub(super) fn held_out(&self, folds: Range<usize>) -> Result<TrainingSet<'a>> {
        self.data.select_rows(&self.rows(folds))
    }
}

/// At most `most` of the rows, at random.
pub(super) fn sample_of<'a>(
    data: &TrainingSet<'a>,
    most: usize,
    seed: u64,
) -> Result<TrainingSet<'a>> {
    let mut rows = Vec::from_iter(0..data.nrows());
    subsample(&mut rows, most, seed);
    match rows.len() < data.nrows() {
        true => data.select_rows(&rows),
        false => Ok(data.clone()),
    }
}

fn subsample(rows: &mut Vec<usize>, most: usize, seed: u64) {
    let mut places = permutation(rows.len(), seed).into_iter();
    rows.retain(|_| places.next().is_some_and(|place| place < most));
}

/// What `predict` gives for the held-out rows of the first `count` folds, end to end.
pub(super) fn out_of_fold<T: Clone>(
    count: usize,
    predict: &dyn Fn(usize) -> Result<Array2<T>>,
) -> Result<Array2<T>> {
    let mut parts = Vec::new();
    for fold in 0..count {
        parts.push(predict(fold)?);
    }
    concatenate(Axis(0), &Vec::from_iter(parts.iter().map(Array2::view))).map_err(Error::custom)
}

/// The row, the true value and the weight of each known cell of `label`.
pub(super) fn known_cells(data: &TrainingSet<'_>, label: usize) -> Vec<(usize, bool, f64)> {
    let truth = data.labels().to_values(label);
    let cell = |row| (row, truth[row], data.weight(row));
    data.known_rows(label).map(cell).collect()
}
