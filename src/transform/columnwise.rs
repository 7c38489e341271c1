//! What the steps that treat each column on its own have in common.

use crate::data::{FeatureMatrix, Features, Row, SparseBuilder, TrainingSet};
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

/// Applies `change(column, value)` to each cell. It must map 0 to 0, except in the `filled`
/// columns, which ascend.
pub(super) fn map_cells(
    x: &Features<'_>,
    filled: &[usize],
    change: impl Fn(usize, f64) -> f64,
) -> FeatureMatrix {
    let mut dense = Vec::new();
    let mut sparse = SparseBuilder::new();
    dense.reserve_exact(if x.is_sparse() {
        0
    } else {
        x.nrows() * x.ncols()
    });
    for row in 0..x.nrows() {
        match x.stored_row(row) {
            Row::Dense(values) => dense.extend((0..).zip(values).map(|(at, &v)| change(at, v))),
            stored => {
                let cells = with_zeros_at(stored.nonzeros(), filled);
                sparse.push_row(cells.map(|(at, value)| (at, change(at, value))));
            }
        }
    }
    if x.is_sparse() {
        return sparse.finish(x.ncols());
    }
    Features::dense(x.nrows(), x.ncols(), dense)
}

/// Merges ascending cells with a zero in each of `columns` that they lack.
fn with_zeros_at(
    cells: impl Iterator<Item = (usize, f64)>,
    columns: &[usize],
) -> impl Iterator<Item = (usize, f64)> {
    let (mut cells, mut columns) = (cells.peekable(), columns.iter().peekable());
    std::iter::from_fn(move || {
        let stored = cells.peek().map_or(usize::MAX, |cell| cell.0);
        match columns.next_if(|&&column| column <= stored) {
            Some(&column) if column < stored => Some((column, 0.0)),
            _ => cells.next(),
        }
    })
}
