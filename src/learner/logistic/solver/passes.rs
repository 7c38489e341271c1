//! Passes over the design, for eight problems at once.

use std::array::from_fn;

use bytemuck::{Pod, Zeroable};

use crate::data::Design;
use crate::numeric::lanes::{Lanes, keep_lanes};
use crate::numeric::simd::{Simd, vectorised};

/// Dense rows go in blocks, so that a weight is loaded once for them all.
const BLOCK: usize = 4;

/// Writes Z·`vector` to `image`, and Zᵀ·diag(`curvatures`)·Z·`vector` to `product`.
pub(super) fn hessian_product(
    design: &Design<'_>,
    curvatures: &[Lanes],
    vector: &[Lanes],
    image: &mut [Lanes],
    product: &mut [Lanes],
) {
    product.fill(Lanes::ZERO);
    vectorised(
        #[inline(always)]
        |simd| {
            let blocked = match design.dense_features() {
                Some(_) => design.nrows() / BLOCK * BLOCK,
                None => 0,
            };
            for first in (0..blocked).step_by(BLOCK) {
                dense_block(simd, design, first, curvatures, vector, image, product);
            }
            for at in blocked..design.nrows() {
                let row = design.row(at);
                image[at] = row.dot_lanes(simd, vector);
                row.add_to_lanes(simd, product, image[at] * curvatures[at]);
            }
        },
    );
}

#[inline(always)]
fn dense_block(
    simd: Simd<'_>,
    design: &Design<'_>,
    first: usize,
    curvatures: &[Lanes],
    vector: &[Lanes],
    image: &mut [Lanes],
    product: &mut [Lanes],
) {
    let width = design.intercept();
    let mut rests: [_; BLOCK] = from_fn(|at| design.row(first + at));
    let [a, b, c, d] = rests.each_mut().map(|row| std::mem::take(&mut row.dense));
    let dense = [&a[..width], &b[..width], &c[..width], &d[..width]];
    let mut sums = [Lanes::ZERO; BLOCK];
    for (column, &weight) in vector[..width].iter().enumerate() {
        keep_lanes();
        for at in 0..BLOCK {
            sums[at] += weight * dense[at][column];
        }
    }
    for at in 0..BLOCK {
        image[first + at] = sums[at] + rests[at].dot_lanes(simd, vector);
        sums[at] = image[first + at] * curvatures[first + at];
        rests[at].add_to_lanes(simd, product, sums[at]);
    }
    for (column, total) in product[..width].iter_mut().enumerate() {
        keep_lanes();
        for at in 0..BLOCK {
            *total += sums[at] * dense[at][column];
        }
    }
}

/// Sums over the rows, of one column z.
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
    design: &Design<'_>,
    slopes: &[Lanes],
    curvatures: &[Lanes],
    sums: &mut [ColumnSums],
) {
    sums.fill(ColumnSums::default());
    vectorised(
        #[inline(always)]
        |_| {
            for (at, (&slope, &curvature)) in slopes.iter().zip(curvatures).enumerate() {
                let row = design.row(at);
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
