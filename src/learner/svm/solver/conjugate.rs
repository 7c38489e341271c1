//! Newton directions by preconditioned conjugate gradients, for tall sparse problems and where no
//! matrix can be factorised.

use super::iterate::Iterate;
use super::objective::Svm;
use crate::numeric::aligned::Aligned;
use crate::numeric::conjugate::{ConjugateGradients, LinearSystem};
use crate::numeric::simd::{Simd, vectorised};

/// The active rows change with the step, so a closer solution would be wasted.
const RESIDUAL_SHRINK: f64 = 0.05;
const MOST_PRODUCTS: usize = 1000;
/// The Hessian's full diagonal preconditions word counts badly; a small share of it does well.
const DIAGONAL_SHARE: f64 = 0.01;

struct Hessian<'a> {
    svm: &'a Svm<'a>,
    point: &'a Iterate<'a>,
    diagonal: Vec<f64>,
}

/// The direction, and the number of products with the Hessian that it took.
pub(super) fn direction(svm: &Svm<'_>, point: &Iterate<'_>) -> (Vec<f64>, usize) {
    let width = point.gradient.len();
    let mut diagonal = vec![1.0; width];
    for &row in &point.active {
        let scale = DIAGONAL_SHARE * svm.curvatures[row as usize];
        let entries = svm.design.row(row as usize).entries();
        entries.for_each(|(column, value)| diagonal[column] += scale * value * value);
    }
    let mut hessian = Hessian {
        svm,
        point,
        diagonal,
    };
    let residual = Aligned::from_fn(width, |column| -point.gradient[column]);
    vectorised(
        #[inline(always)]
        |simd| {
            let mut state = ConjugateGradients::new(simd, &hessian, residual, 1.0);
            let goal = state.energy * RESIDUAL_SHRINK.powi(2);
            let (mut solution, mut products) = (vec![0.0; width], 0);
            while state.energy > goal && state.active > 0.0 && products < MOST_PRODUCTS {
                state.step(simd, &mut hessian, &mut solution);
                products += 1;
            }
            (solution, products)
        },
    )
}

impl LinearSystem<f64> for Hessian<'_> {
    #[inline(always)]
    fn multiply(&mut self, simd: Simd<'_>, vector: &mut [f64], product: &mut [f64]) -> f64 {
        let Self { svm, point, .. } = *self;
        product.copy_from_slice(vector);
        for &row in &point.active {
            let cells = svm.design.row(row as usize);
            cells.add_to(
                simd,
                product,
                svm.curvatures[row as usize] * cells.dot(simd, vector),
            );
        }
        svm.restrict(product, &point.mask);
        simd.dot(vector, product)
    }

    #[inline(always)]
    fn precondition(&self, simd: Simd<'_>, residual: &[f64], _: f64, out: &mut [f64]) -> f64 {
        for ((out, value), diagonal) in out.iter_mut().zip(residual).zip(&self.diagonal) {
            *out = value / diagonal;
        }
        simd.dot(residual, out)
    }
}
