//! Newton directions from the active rows' inner products, for problems with few active rows.

use super::iterate::Iterate;
use super::objective::Svm;
use crate::numeric::aligned::Aligned;
use crate::numeric::dense::Cholesky;
use crate::numeric::lanes::{LANES, Lanes};
use crate::numeric::simd::vectorised;

/// Factorises ZZᵀ + diag(1/2c) on `rows`, with the parents that `mask` marks.
pub(super) fn factorise(svm: &Svm<'_>, rows: &[u32], mask: &[f64]) -> Option<Cholesky> {
    let (design, size) = (&svm.design, rows.len());
    let mut matrix = vec![0.0; size * size];
    let mut spread = Aligned::<Lanes>::zeros(design.width());
    for (block, group) in rows.chunks(LANES).enumerate() {
        let first = block * LANES;
        for (lane, &row) in group.iter().enumerate() {
            design
                .row(row as usize)
                .entries()
                .for_each(|(column, value)| {
                    let label = column.checked_sub(design.label_column(0));
                    spread[column][lane] = label.map_or(value, |label| mask[label]);
                });
        }
        vectorised(
            #[inline(always)]
            |simd| {
                for (other, &row) in rows.iter().enumerate().skip(first) {
                    let products = design.row(row as usize).dot_lanes(simd, &spread);
                    for lane in 0..group.len() {
                        matrix[(first + lane) * size + other] = products[lane];
                    }
                }
            },
        );
        for (lane, &row) in group.iter().enumerate() {
            design
                .row(row as usize)
                .entries()
                .for_each(|(column, _)| spread[column][lane] = 0.0);
            matrix[(first + lane) * (size + 1)] += 1.0 / svm.curvatures[row as usize];
        }
    }
    Cholesky::new(matrix, size)
}

pub(super) fn direction(svm: &Svm<'_>, point: &Iterate<'_>) -> Option<Vec<f64>> {
    let mut betas: Vec<f64> = point
        .active
        .iter()
        .map(|&row| point.signs[row as usize])
        .collect();
    factorise(svm, &point.active, &point.mask)?.solve(&mut betas);
    let mut direction: Vec<f64> = point.weights.iter().map(|weight| -weight).collect();
    vectorised(
        #[inline(always)]
        |simd| {
            for (&row, &beta) in point.active.iter().zip(&betas) {
                svm.design
                    .row(row as usize)
                    .add_to(simd, &mut direction, beta);
            }
        },
    );
    svm.restrict(&mut direction, &point.mask);
    Some(direction)
}
