//! Each row's loss and its derivatives.

use super::link_data::LinkData;
use crate::numeric::logistic::Loss;
use crate::numeric::simd::{Simd, vectorised};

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

    /// Computes the other fields from `log_odds`.
    pub(super) fn evaluate(&mut self, link: &LinkData<'_>) {
        self.loss = vectorised(
            #[inline(always)]
            |simd| {
                let (losses, slopes) = (&mut self.losses, &mut self.slopes);
                evaluate_rows(
                    simd,
                    &self.log_odds,
                    link,
                    losses,
                    slopes,
                    &mut self.curvatures,
                );
                simd.dot(losses, &link.weights)
            },
        );
    }
}

#[inline(always)]
fn evaluate_rows(
    _: Simd<'_>,
    log_odds: &[f64],
    link: &LinkData<'_>,
    losses: &mut [f64],
    slopes: &mut [f64],
    curvatures: &mut [f64],
) {
    let nrows = log_odds.len();
    let (signs, weights) = (&link.signs[..nrows], &link.weights[..nrows]);
    let (losses, least_curvature) = (&mut losses[..nrows], link.least_curvature);
    let (slopes, curvatures) = (&mut slopes[..nrows], &mut curvatures[..nrows]);
    for row in 0..nrows {
        let loss = Loss::at(signs[row] * log_odds[row]);
        losses[row] = loss.value;
        slopes[row] = weights[row] * signs[row] * loss.slope;
        curvatures[row] = weights[row] * (loss.curvature + least_curvature);
    }
}
