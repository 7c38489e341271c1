//! Changing each cell of a matrix by a rule for its column.

use super::{FeatureMatrix, Features, Row, SparseBuilder};

/// Applies `change(column, value)` to each cell. It must map 0 to 0, except in the `filled`
/// columns, which ascend.
pub(crate) fn map_cells(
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
