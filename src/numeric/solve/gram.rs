//! The weighted Gram matrix Σ weight·zzᵀ over the rows z of a matrix, however that is stored.
//!
//! A Gram matrix is row-major, and only its upper triangle is written.

use super::aligned::Aligned;
use super::dense::{View, add_symmetric_product};
use crate::numeric::{LANES, Lanes, sort_by_index, vectorised};

/// Rows gathered for one matrix product: enough to repay it, few enough to stay in cache.
const ROWS_PER_PRODUCT: usize = 256;

/// Adds `sign` times the matrix of `rows`. `append` pushes a row's `side` values, each multiplied by
/// the root of its weight.
pub(crate) fn add_dense_rows(
    gram: &mut [f64],
    side: usize,
    sign: f64,
    rows: &[u32],
    append: impl Fn(usize, &mut Vec<f64>),
) {
    let mut block = Vec::with_capacity(rows.len().min(ROWS_PER_PRODUCT) * side);
    for rows in rows.chunks(ROWS_PER_PRODUCT) {
        block.clear();
        rows.iter()
            .for_each(|&row| append(row as usize, &mut block));
        let block = View::rows(&block, rows.len(), side);
        add_symmetric_product(gram, sign, block.t(), block);
    }
}

/// Adds rows, each given as its weight and its `(column, value)` cells in any order.
pub(crate) fn add_sparse_rows(
    gram: &mut [f64],
    side: usize,
    rows: impl Iterator<Item = (f64, impl Iterator<Item = (usize, f64)>)>,
) {
    let mut cells = Vec::new();
    for (weight, row) in rows {
        cells.clear();
        cells.extend(row);
        sort_by_index(&mut cells);
        for (at, &(column, value)) in cells.iter().enumerate() {
            add_cells(
                &mut gram[column * side..][..side],
                weight * value,
                &cells[at..],
            );
        }
    }
}

pub(crate) fn of_dense_columns(columns: &[&[f64]], weights: &[f64]) -> Vec<f64> {
    let side = columns.len();
    let mut gram = vec![0.0; side * side];
    let mut block = Aligned::<Lanes>::zeros(side * ROWS_PER_PRODUCT / LANES);
    let block: &mut [f64] = bytemuck::cast_slice_mut(&mut block);
    let mut roots = [0.0; ROWS_PER_PRODUCT];
    for (index, weights) in weights.chunks(ROWS_PER_PRODUCT).enumerate() {
        let roots = &mut roots[..weights.len()];
        vectorised!(|_| {
            for (root, weight) in roots.iter_mut().zip(weights) {
                *root = weight.sqrt();
            }
            for (line, column) in block.chunks_exact_mut(roots.len()).zip(columns) {
                let values = column[index * ROWS_PER_PRODUCT..].iter().zip(&*roots);
                for (cell, (value, root)) in line.iter_mut().zip(values) {
                    *cell = value * root;
                }
            }
        });
        let block = View::rows(block, side, roots.len());
        add_symmetric_product(&mut gram, 1.0, block, block.t());
    }
    gram
}

/// A column is its rows and their values. It may leave out the values if all are 1.
pub(crate) fn of_sparse_columns(columns: &[(&[u32], &[f64])], weights: &[f64]) -> Vec<f64> {
    let (side, nrows) = (columns.len(), weights.len());
    let mut starts = vec![0; nrows + 1];
    for (rows, _) in columns {
        rows.iter().for_each(|&row| starts[row as usize + 1] += 1);
    }
    for row in 0..nrows {
        starts[row + 1] += starts[row];
    }
    // Columns join their rows from the last to the first, so each meets just the later ones.
    let mut ends = starts.clone();
    let mut by_row = vec![(0, 0.0); starts[nrows]];
    let mut gram = vec![0.0; side * side];
    for (column, (rows, values)) in columns.iter().enumerate().rev() {
        let line = &mut gram[column * side..][..side];
        for (at, &row) in rows.iter().enumerate() {
            let (row, value) = (row as usize, *values.get(at).unwrap_or(&1.0));
            by_row[ends[row]] = (column, value);
            ends[row] += 1;
            add_cells(line, weights[row] * value, &by_row[starts[row]..ends[row]]);
        }
    }
    gram
}

#[inline(always)]
fn add_cells(line: &mut [f64], scale: f64, cells: &[(usize, f64)]) {
    for &(column, value) in cells {
        line[column] += scale * value;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_storage_gives_the_plain_sum() {
        // Squares as weights, and small whole cells, make every sum exact.
        let cell = |row: usize, column: usize| (row * (column + 1) % [2, 5, 7][column]) as f64;
        let weights: Vec<f64> = (0..600).map(|row| f64::from(row % 3).powi(2)).collect();
        let sum = |i, j| (0..600).map(move |row| (row, cell(row, i) * cell(row, j)));
        let plain = |at: usize| match at / 3 <= at % 3 {
            true => sum(at / 3, at % 3).map(|(row, z)| weights[row] * z).sum(),
            false => 0.0,
        };
        let expected: Vec<f64> = (0..9).map(plain).collect();

        let (mut dense, mut sparse) = (vec![0.0; 9], vec![0.0; 9]);
        add_dense_rows(&mut dense, 3, 1.0, &Vec::from_iter(0..600), |row, block| {
            block.extend((0..3).map(|column| weights[row].sqrt() * cell(row, column)));
        });
        let row = |row| {
            (
                weights[row],
                (0..3).rev().map(move |at| (at, cell(row, at))),
            )
        };
        add_sparse_rows(&mut sparse, 3, (0..600).map(row));
        assert_eq!([&dense, &sparse], [&expected; 2]);

        let [a, b, c] = [0, 1, 2].map(|at| Vec::from_iter((0..600).map(|row| cell(row, at))));
        assert_eq!(of_dense_columns(&[&a, &b, &c], &weights), expected);
        let (odd, all) = (Vec::from_iter((1..600).step_by(2)), Vec::from_iter(0..600));
        let columns = [(&odd[..], &[][..]), (&all, &b), (&all, &c)];
        assert_eq!(of_sparse_columns(&columns, &weights), expected);
    }
}
