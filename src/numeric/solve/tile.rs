//! Products of a few dense rows with eight vectors at once.
//!
//! The rows go together, so that a vector's entry is loaded once for them all, and their sums do
//! not wait on each other.

use std::array::from_fn;

use bytemuck::{cast_slice, cast_slice_mut};
use pulp::{Arch, Simd, WithSimd};

use crate::numeric::{LANES, Lanes, prefetch_at};

pub(crate) const TILE_ROWS: usize = 8;

/// A value for each row of a tile.
pub(crate) type PerRow = [Lanes; TILE_ROWS];

#[derive(Clone, Copy)]
pub(crate) struct Tile<'a> {
    /// Row after row.
    cells: &'a [f64],
    /// The storage of the next tile, which loads while this one is worked on.
    next: &'a [u8],
}

impl<'a> Tile<'a> {
    pub(crate) fn new(cells: &'a [f64], next: &'a [u8]) -> Self {
        Self { cells, next }
    }

    /// Each row's inner product with the start of `vector`.
    pub(crate) fn times(self, vector: &[Lanes]) -> PerRow {
        Arch::new().dispatch(Times(self, vector))
    }

    /// `target += Σ scale·row`.
    pub(crate) fn add_to(self, target: &mut [Lanes], scales: &PerRow) {
        Arch::new().dispatch(AddTo(self, target, scales));
    }

    /// Adds `[Σ a·z, Σ b·z, Σ b·z²]` of each column z to its `sums`.
    pub(crate) fn add_moments(self, sums: &mut [[Lanes; 3]], a: &PerRow, b: &PerRow) {
        Arch::new().dispatch(AddMoments(self, sums, a, b));
    }

    #[inline(always)]
    fn rows(self) -> (usize, [&'a [f64]; TILE_ROWS]) {
        let width = self.cells.len() / TILE_ROWS;
        // Not `from_fn`, behind which the compiler loses the lengths, and checks every index.
        let mut rows = [&self.cells[..width]; TILE_ROWS];
        for (at, row) in rows.iter_mut().enumerate() {
            *row = &self.cells[at * width..][..width];
        }
        (width, rows)
    }

    /// A column's share of the next tile. That is a cache line at most, so a prefetch for each covers it.
    #[inline(always)]
    fn stride(self) -> usize {
        self.next.len() / (self.cells.len() / TILE_ROWS).max(1)
    }
}

/// How many registers hold one `Lanes`.
#[inline(always)]
fn parts<S: Simd>() -> usize {
    LANES / S::F64_LANES
}

#[inline(always)]
fn part_of<S: Simd>(values: &PerRow, part: usize) -> [S::f64s; TILE_ROWS] {
    from_fn(|row| cast_slice(&values[row].0)[part])
}

struct Times<'a>(Tile<'a>, &'a [Lanes]);

impl WithSimd for Times<'_> {
    type Output = PerRow;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> PerRow {
        let Self(tile, vector) = self;
        let ((width, rows), stride) = (tile.rows(), tile.stride());
        let mut products = [Lanes::ZERO; TILE_ROWS];
        for part in 0..parts::<S>() {
            let mut sums = [simd.splat_f64s(0.0); TILE_ROWS];
            for (column, entry) in (0..width).zip(&vector[..width]) {
                prefetch_at(tile.next, column * stride);
                let entry = cast_slice(&entry.0)[part];
                for (sum, row) in sums.iter_mut().zip(rows) {
                    *sum = simd.mul_add_e_f64s(simd.splat_f64s(row[column]), entry, *sum);
                }
            }
            for (product, sum) in products.iter_mut().zip(sums) {
                cast_slice_mut(&mut product.0)[part] = sum;
            }
        }
        products
    }
}

struct AddTo<'a>(Tile<'a>, &'a mut [Lanes], &'a PerRow);

impl WithSimd for AddTo<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self(tile, target, scales) = self;
        let (width, rows) = tile.rows();
        for part in 0..parts::<S>() {
            let scales = part_of::<S>(scales, part);
            for (column, total) in (0..width).zip(&mut target[..width]) {
                let total: &mut S::f64s = &mut cast_slice_mut(&mut total.0)[part];
                let mut sum = *total;
                for (scale, row) in scales.into_iter().zip(rows) {
                    sum = simd.mul_add_e_f64s(simd.splat_f64s(row[column]), scale, sum);
                }
                *total = sum;
            }
        }
    }
}

struct AddMoments<'a>(Tile<'a>, &'a mut [[Lanes; 3]], &'a PerRow, &'a PerRow);

impl WithSimd for AddMoments<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self(tile, sums, a, b) = self;
        let ((width, rows), stride) = (tile.rows(), tile.stride());
        for part in 0..parts::<S>() {
            let (a, b) = (part_of::<S>(a, part), part_of::<S>(b, part));
            for (column, sums) in (0..width).zip(&mut sums[..width]) {
                prefetch_at(tile.next, column * stride);
                let sums: &mut [S::f64s] = cast_slice_mut(sums);
                let place = |sum: usize| sum * parts::<S>() + part;
                let (mut of_a, mut of_b, mut squares) =
                    (sums[place(0)], sums[place(1)], sums[place(2)]);
                for row in 0..TILE_ROWS {
                    let cell = simd.splat_f64s(rows[row][column]);
                    let weighted = simd.mul_f64s(cell, b[row]);
                    of_a = simd.mul_add_e_f64s(cell, a[row], of_a);
                    of_b = simd.add_f64s(weighted, of_b);
                    squares = simd.mul_add_e_f64s(cell, weighted, squares);
                }
                (sums[place(0)], sums[place(1)], sums[place(2)]) = (of_a, of_b, squares);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Small whole numbers make every sum exact.
    #[test]
    fn narrow_and_wide_registers_give_the_plain_sums() {
        const WIDTH: usize = 3;
        let cell = |row: usize, column: usize| ((row * 5 + column * 3) % 7) as f64;
        let cells: [f64; TILE_ROWS * WIDTH] = from_fn(|at| cell(at / WIDTH, at % WIDTH));
        let lanes = |at: usize| Lanes(from_fn(|lane| (at * LANES + lane) as f64));
        let (a, b): (PerRow, PerRow) = (from_fn(lanes), from_fn(|row| lanes(row + 9)));
        let sum = |scales: &PerRow, column, power| {
            (0..TILE_ROWS).fold(Lanes::ZERO, |sum, row| {
                sum + scales[row] * cell(row, column).powi(power)
            })
        };
        let tile = Tile::new(&cells, &[]);
        for arch in [Arch::Scalar, Arch::new()] {
            let product = |row| (0..WIDTH).fold(Lanes::ZERO, |sum, at| sum + a[at] * cell(row, at));
            assert_eq!(arch.dispatch(Times(tile, &a)), from_fn(product));
            let (mut totals, mut moments) = ([Lanes::ZERO; WIDTH], [[Lanes::ZERO; 3]; WIDTH]);
            arch.dispatch(AddTo(tile, &mut totals, &a));
            arch.dispatch(AddMoments(tile, &mut moments, &a, &b));
            assert_eq!(totals, from_fn(|at| sum(&a, at, 1)));
            assert_eq!(
                moments,
                from_fn(|at| [sum(&a, at, 1), sum(&b, at, 1), sum(&b, at, 2)])
            );
        }
    }
}
