//! Each row's logistic loss and its derivatives.

use crate::numeric::{Loss, Simd, has_fma, vectorised};

/// The labels and row weights of one logistic regression.
pub(crate) struct Target {
    /// ±1 in each row.
    pub(crate) signs: Vec<f64>,
    pub(crate) weights: Vec<f64>,
    /// Added to each row's curvature.
    pub(crate) least_curvature: f64,
}

impl Target {
    pub(crate) fn new(values: &[bool], weights: Vec<f64>, least_curvature: f64) -> Self {
        let sign = |&value: &bool| if value { 1.0 } else { -1.0 };
        Self {
            signs: values.iter().map(sign).collect(),
            weights,
            least_curvature,
        }
    }
}

/// The state of every row at one set of coefficients.
#[derive(Clone)]
pub(crate) struct Rows {
    pub(crate) log_odds: Vec<f64>,
    /// Unweighted.
    pub(crate) losses: Vec<f64>,
    /// `w·(p − y)`.
    pub(crate) slopes: Vec<f64>,
    /// `w·p·(1 − p)`.
    pub(crate) curvatures: Vec<f64>,
    /// The weighted sum of `losses`.
    pub(crate) loss: f64,
}

impl Rows {
    /// Not yet evaluated.
    pub(crate) fn new(nrows: usize, log_odds: f64) -> Self {
        Self {
            log_odds: vec![log_odds; nrows],
            losses: vec![0.0; nrows],
            slopes: vec![0.0; nrows],
            curvatures: vec![0.0; nrows],
            loss: 0.0,
        }
    }

    /// Computes the other fields from `log_odds`.
    pub(crate) fn evaluate(&mut self, target: &Target) {
        self.loss = vectorised!(|simd| {
            let (odds, losses) = (&self.log_odds, &mut self.losses);
            let (slopes, curvatures) = (&mut self.slopes, &mut self.curvatures);
            match has_fma() {
                true => evaluate_rows::<true>(simd, odds, target, losses, slopes, curvatures),
                false => evaluate_rows::<false>(simd, odds, target, losses, slopes, curvatures),
            }
            simd.dot(losses, &target.weights)
        });
    }
}

#[inline(always)]
fn evaluate_rows<const FUSED: bool>(
    _: Simd<'_>,
    log_odds: &[f64],
    target: &Target,
    losses: &mut [f64],
    slopes: &mut [f64],
    curvatures: &mut [f64],
) {
    let nrows = log_odds.len();
    let (signs, weights) = (&target.signs[..nrows], &target.weights[..nrows]);
    let (losses, least_curvature) = (&mut losses[..nrows], target.least_curvature);
    let (slopes, curvatures) = (&mut slopes[..nrows], &mut curvatures[..nrows]);
    for row in 0..nrows {
        let loss = Loss::summed::<FUSED>(signs[row] * log_odds[row]);
        losses[row] = loss.value;
        slopes[row] = weights[row] * signs[row] * loss.slope;
        curvatures[row] = weights[row] * (loss.curvature + least_curvature);
    }
}
