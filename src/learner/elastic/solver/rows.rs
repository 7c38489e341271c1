//! Each row's loss and its derivatives.

use crate::numeric::logistic::Loss;
use crate::numeric::simd::{Simd, vectorised};

/// Keeps the Hessian positive where the fit is all but certain.
const LEAST_CURVATURE: f64 = 1e-12;

/// The state of every row at one set of coefficients.
#[derive(Clone)]
pub(super) struct Rows {
    pub(super) log_odds: Vec<f64>,
    /// Unweighted.
    pub(super) losses: Vec<f64>,
    /// `w·(p − y)`.
    pub(super) slopes: Vec<f64>,
    /// `w·p·(1 − p)`.
    pub(super) curvatures: Vec<f64>,
    /// The weighted sum of `losses`.
    pub(super) loss: f64,
}

impl Rows {
    /// Not yet evaluated.
    pub(super) fn new(nrows: usize, log_odds: f64) -> Self {
        Self {
            log_odds: vec![log_odds; nrows],
            losses: vec![0.0; nrows],
            slopes: vec![0.0; nrows],
            curvatures: vec![0.0; nrows],
            loss: 0.0,
        }
    }

    /// Computes the other fields from `log_odds`. `signs` are the targets as ±1.
    pub(super) fn evaluate(&mut self, signs: &[f64], weights: &[f64]) {
        self.loss = vectorised(
            #[inline(always)]
            |simd| {
                let (losses, slopes) = (&mut self.losses, &mut self.slopes);
                evaluate_rows(
                    simd,
                    &self.log_odds,
                    signs,
                    weights,
                    losses,
                    slopes,
                    &mut self.curvatures,
                );
                simd.dot(losses, weights)
            },
        );
    }
}

#[inline(always)]
fn evaluate_rows(
    _: Simd<'_>,
    log_odds: &[f64],
    signs: &[f64],
    weights: &[f64],
    losses: &mut [f64],
    slopes: &mut [f64],
    curvatures: &mut [f64],
) {
    let nrows = log_odds.len();
    let (signs, weights, losses) = (&signs[..nrows], &weights[..nrows], &mut losses[..nrows]);
    let (slopes, curvatures) = (&mut slopes[..nrows], &mut curvatures[..nrows]);
    for row in 0..nrows {
        let loss = Loss::at(signs[row] * log_odds[row]);
        losses[row] = loss.value;
        slopes[row] = weights[row] * signs[row] * loss.slope;
        curvatures[row] = weights[row] * (loss.curvature + LEAST_CURVATURE);
    }
}
