//! The log loss and its derivatives, without branches or library calls, so that they vectorise.

use std::f64::consts::LOG2_E;

use crate::solver::simd::{dot, vectorised};

/// Keeps the Hessian positive where the fit is all but certain.
const LEAST_CURVATURE: f64 = 1e-12;

/// The state of every row at one set of coefficients.
#[derive(Clone)]
pub(super) struct Rows {
    pub(super) log_odds: Vec<f64>,
    /// Unweighted.
    pub(super) losses: Vec<f64>,
    /// `w·(y − p)`.
    pub(super) residuals: Vec<f64>,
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
            residuals: vec![0.0; nrows],
            curvatures: vec![0.0; nrows],
            loss: 0.0,
        }
    }

    /// Computes the other fields from `log_odds`. `signs` are the targets as ±1.
    pub(super) fn evaluate(&mut self, signs: &[f64], weights: &[f64]) {
        self.loss = vectorised(
            #[inline(always)]
            || {
                let (losses, residuals) = (&mut self.losses, &mut self.residuals);
                evaluate_rows(
                    &self.log_odds,
                    signs,
                    weights,
                    losses,
                    residuals,
                    &mut self.curvatures,
                );
                dot(losses, weights)
            },
        );
    }
}

#[inline(always)]
fn evaluate_rows(
    log_odds: &[f64],
    signs: &[f64],
    weights: &[f64],
    losses: &mut [f64],
    residuals: &mut [f64],
    curvatures: &mut [f64],
) {
    let nrows = log_odds.len();
    let (signs, weights, losses) = (&signs[..nrows], &weights[..nrows], &mut losses[..nrows]);
    let (residuals, curvatures) = (&mut residuals[..nrows], &mut curvatures[..nrows]);
    for row in 0..nrows {
        let margin = signs[row] * log_odds[row];
        let odds = exp_of_minus(margin.abs());
        let likelier = 1.0 / (1.0 + odds);
        let rarer = odds * likelier;
        let (miss, excess) = if margin >= 0.0 {
            (rarer, 0.0)
        } else {
            (likelier, -margin)
        };
        losses[row] = excess + ln_1p_up_to_one(odds);
        residuals[row] = weights[row] * signs[row] * miss;
        curvatures[row] = weights[row] * (rarer * likelier + LEAST_CURVATURE);
    }
}

/// `exp(−x)` for `x ≥ 0`, and no less than `exp(−100)`, which keeps clear of subnormal numbers.
#[inline(always)]
pub(crate) fn exp_of_minus(x: f64) -> f64 {
    // Adding this rounds to an integer, and leaves that in the low bits.
    const ROUNDER: f64 = 1.5 * (1_u64 << 52) as f64;
    const TAYLOR: [f64; 12] = {
        let (mut terms, mut power) = ([1.0; 12], 1);
        while power < 12 {
            terms[power] = terms[power - 1] * std::f64::consts::LN_2 / power as f64;
            power += 1;
        }
        terms
    };
    let exponent = -LOG2_E * if x < 100.0 { x } else { 100.0 };
    let rounded = exponent + ROUNDER;
    let whole_power = f64::from_bits(rounded.to_bits().wrapping_add(1023) << 52);
    whole_power * polynomial(&TAYLOR, exponent - (rounded - ROUNDER))
}

/// `ln(1 + x)` for `x` in 0 to 1, as `2·atanh(x / (2 + x))`.
#[inline(always)]
pub(crate) fn ln_1p_up_to_one(x: f64) -> f64 {
    const TAYLOR: [f64; 14] = {
        let (mut terms, mut power) = ([0.0; 14], 0);
        while power < 14 {
            terms[power] = 2.0 / (2 * power + 1) as f64;
            power += 1;
        }
        terms
    };
    let ratio = x / (2.0 + x);
    ratio * polynomial(&TAYLOR, ratio * ratio)
}

/// `N` is even. Terms go in pairs, which halves the chain of dependent operations.
#[inline(always)]
fn polynomial<const N: usize>(terms: &[f64; N], x: f64) -> f64 {
    let square = x * x;
    let mut sum = terms[N - 2] + terms[N - 1] * x;
    for pair in (0..N / 2 - 1).rev() {
        sum = sum * square + (terms[2 * pair] + terms[2 * pair + 1] * x);
    }
    sum
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_series_agree_with_the_standard_library() {
        for step in 0..10_000 {
            let x = f64::from(step) / 100.0;
            let odds = (-x).exp();
            assert!((exp_of_minus(x) / odds - 1.0).abs() < 1e-13, "{x}");
            assert!(
                (ln_1p_up_to_one(odds) / odds.ln_1p() - 1.0).abs() < 1e-13,
                "{x}"
            );
        }
    }
}
