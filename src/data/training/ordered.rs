//! Features' values a column at a time: in ascending order, or with their rows.

use super::{Moments, TrainingSet};
use crate::data::Features;

/// A value, and the weight of the rows that have it.
pub(crate) type Weighted = (f64, f64);

/// Each feature's known values in the rows of positive weight. Its zeros are one entry.
pub(crate) fn sorted_values(data: &TrainingSet<'_>) -> Vec<Vec<Weighted>> {
    let zeros = |weight| Vec::from_iter((weight > 0.0).then_some((0.0, weight)));
    let mut columns: Vec<_> = Moments::of(data).iter().map(|c| zeros(c.zeros)).collect();
    for row in data.counted_rows() {
        let known = data.records().row(row).filter(|cell| !cell.1.is_nan());
        known.for_each(|(column, value)| columns[column].push((value, data.weight(row))));
    }
    (columns.iter_mut()).for_each(|values| values.sort_by(|a, b| a.0.total_cmp(&b.0)));
    columns
}

/// The features that vary, or are missing in some rows only, by the caller's numbers. Each comes with
/// its distinct known values, ascending.
pub(crate) fn varying_features(data: &TrainingSet<'_>) -> (Vec<usize>, Vec<Vec<Weighted>>) {
    let (occurring, data) = (data.few_occurring(), &data.narrowed());
    let mut has_gaps = vec![false; data.nfeatures()];
    for row in data.counted_rows() {
        (data.records().row(row)).for_each(|(column, value)| has_gaps[column] |= value.is_nan());
    }
    let varying = |(column, mut values): (usize, Vec<Weighted>)| {
        values.dedup_by(|next, kept| {
            let is_same = next.0 == kept.0;
            kept.1 += if is_same { next.1 } else { 0.0 };
            is_same
        });
        let feature = (occurring.as_ref()).map_or(Some(column), |it| it.widen(column))?;
        (values.len() + usize::from(has_gaps[column]) > 1).then_some((feature, values))
    };
    sorted_values(data)
        .into_iter()
        .enumerate()
        .filter_map(varying)
        .unzip()
}

/// Each of the `features`' cells, as `(row, value)`, in the rows that count. The features ascend.
pub(crate) fn nonzero_cells(
    x: &Features<'_>,
    features: &[usize],
    data: &TrainingSet<'_>,
) -> Vec<Vec<(usize, f64)>> {
    let mut columns = vec![Vec::new(); features.len()];
    if features.is_empty() {
        return columns;
    }
    for row in data.counted_rows() {
        for (feature, value) in x.row(row) {
            if let Ok(at) = features.binary_search(&feature) {
                columns[at].push((row, value));
            }
        }
    }
    columns
}
