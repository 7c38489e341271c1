//! What the steps that treat each column on its own have in common.

use crate::data::{Features, TrainingSet};
use crate::error::{Error, Named, Result};

/// Refuses the first infinity. NaN passes, as a missing value.
pub(super) fn refuse_infinity(x: &Features<'_>) -> Result<()> {
    match find_cell(x, f64::is_infinite) {
        None => Ok(()),
        Some((row, feature, value)) => Err(Error::NonFiniteFeature {
            row,
            feature,
            value,
        }),
    }
}

/// The first non-zero cell that is `wanted`, by the caller's row number.
pub(super) fn find_cell(
    x: &Features<'_>,
    wanted: impl Fn(f64) -> bool,
) -> Option<(usize, Named, f64)> {
    (0..x.nrows()).find_map(|row| {
        let (column, value) = x.row(row).find(|cell| wanted(cell.1))?;
        Some((x.origin(row), x.feature(column), value))
    })
}

/// Calls `visit(column, value, weight)` for each non-zero cell in the rows that count.
pub(super) fn for_each_cell(data: &TrainingSet<'_>, mut visit: impl FnMut(usize, f64, f64)) {
    for row in data.counted_rows() {
        let weight = data.weight(row);
        let cells = data.records().row(row);
        cells.for_each(|(column, value)| visit(column, value, weight));
    }
}
