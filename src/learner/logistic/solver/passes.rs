//! Passes over the design, for eight problems at once.

use std::array::from_fn;

use bytemuck::{Pod, Zeroable, cast_slice_mut};

use super::centred::Centred;
use crate::numeric::lanes::{Lanes, keep_lanes};
use crate::numeric::simd::vectorised;
use crate::numeric::tile::{PerRow, TILE_ROWS};

/// Writes Z·`vector` to `image`, and Zᵀ·diag(`curvatures`)·Z·`vector` to `product`.
pub(super) fn hessian_product(
    centred: &Centred<'_>,
    curvatures: &[Lanes],
    vector: &[Lanes],
    image: &mut [Lanes],
    product: &mut [Lanes],
) {
    product.fill(Lanes::ZERO);
    let (design, tiled, mut buffer) = (&centred.design, centred.tiled_rows(), Vec::new());
    vectorised(
        #[inline(always)]
        |simd| {
            for first in (0..tiled).step_by(TILE_ROWS) {
                let tile = centred.tile(first, &mut buffer);
                let mut sums = tile.times(vector);
                for (at, sum) in (first..).zip(&mut sums) {
                    let rest = design.row(at);
                    image[at] = *sum + rest.dot_lanes(simd, vector);
                    *sum = image[at] * curvatures[at];
                    rest.add_to_lanes(simd, product, *sum);
                }
                tile.add_to(product, &sums);
            }
            for at in tiled..design.nrows() {
                let row = centred.row(at, &mut buffer);
                image[at] = row.dot_lanes(simd, vector);
                row.add_to_lanes(simd, product, image[at] * curvatures[at]);
            }
        },
    );
}

/// Sums over the rows, of one column z, in the order of a tile's moments.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct ColumnSums {
    /// Σ slope·z.
    pub(super) gradient: Lanes,
    /// Σ curvature·z.
    pub(super) first: Lanes,
    /// Σ curvature·z².
    pub(super) second: Lanes,
}

pub(super) fn column_sums(
    centred: &Centred<'_>,
    slopes: &[Lanes],
    curvatures: &[Lanes],
    sums: &mut [ColumnSums],
) {
    sums.fill(ColumnSums::default());
    let (tiled, mut buffer) = (centred.tiled_rows(), Vec::new());
    for first in (0..tiled).step_by(TILE_ROWS) {
        let of_tile = |values: &[Lanes]| -> PerRow { from_fn(|at| values[first + at]) };
        let tile = centred.tile(first, &mut buffer);
        tile.add_moments(cast_slice_mut(sums), &of_tile(slopes), &of_tile(curvatures));
    }
    vectorised(
        #[inline(always)]
        |_| {
            for (at, (&slope, &curvature)) in slopes.iter().zip(curvatures).enumerate() {
                let row = match at < tiled {
                    true => centred.design.row(at),
                    false => centred.row(at, &mut buffer),
                };
                for (sums, &value) in sums.iter_mut().zip(row.dense) {
                    keep_lanes();
                    sums.add(slope, curvature, value);
                }
                for (&column, &value) in row.cells.iter().zip(row.values) {
                    sums[column as usize].add(slope, curvature, value);
                }
                for &column in row.units {
                    sums[column as usize].add(slope, curvature, 1.0);
                }
            }
        },
    );
}

impl ColumnSums {
    #[inline(always)]
    fn add(&mut self, slope: Lanes, curvature: Lanes, value: f64) {
        self.gradient += slope * value;
        self.first += curvature * value;
        self.second += curvature * (value * value);
    }
}
