//! Newton directions by preconditioned conjugate gradients, for tall sparse problems and where no
//! matrix can be factorised.

use super::Svm;
use super::newton::Iterate;
use crate::numeric::simd::{add_scaled, dot, vectorised};

const RESIDUAL_SHRINK: f64 = 0.05;
const MOST_PRODUCTS: usize = 1000;
/// The Hessian's full diagonal preconditions word counts badly; a small share of it does well.
const DIAGONAL_SHARE: f64 = 0.01;

/// The direction, and the number of products with the Hessian that it took.
pub(super) fn direction(svm: &Svm<'_>, point: &Iterate<'_>) -> (Vec<f64>, usize) {
    let mut diagonal = vec![1.0; point.gradient.len()];
    for &row in &point.active {
        let scale = DIAGONAL_SHARE * svm.curvatures[row as usize];
        let entries = svm.design.row(row as usize).entries();
        entries.for_each(|(column, value)| diagonal[column] += scale * value * value);
    }
    let precondition = |residual: &[f64]| -> Vec<f64> {
        residual
            .iter()
            .zip(&diagonal)
            .map(|(value, diagonal)| value / diagonal)
            .collect()
    };

    let mut solution = vec![0.0; diagonal.len()];
    let mut residual: Vec<f64> = point.gradient.iter().map(|value| -value).collect();
    let mut search = precondition(&residual);
    let mut energy = dot(&residual, &search);
    let goal = energy * RESIDUAL_SHRINK.powi(2);
    for products in 1..=MOST_PRODUCTS {
        let product = hessian_times(svm, point, &search);
        let size = energy / dot(&search, &product);
        add_scaled(&mut solution, size, &search);
        add_scaled(&mut residual, -size, &product);
        let mut next = precondition(&residual);
        let next_energy = dot(&residual, &next);
        if next_energy <= goal {
            return (solution, products);
        }
        add_scaled(&mut next, next_energy / energy, &search);
        (search, energy) = (next, next_energy);
    }
    (solution, MOST_PRODUCTS)
}

fn hessian_times(svm: &Svm<'_>, point: &Iterate<'_>, vector: &[f64]) -> Vec<f64> {
    let mut product = vector.to_vec();
    vectorised(
        #[inline(always)]
        || {
            for &row in &point.active {
                let cells = svm.design.row(row as usize);
                cells.add_to(
                    &mut product,
                    svm.curvatures[row as usize] * cells.dot(vector),
                );
            }
        },
    );
    svm.restrict(&mut product, &point.mask);
    product
}
