//! A rising curve that turns a linear model's scores into calibrated log-odds.

use crate::numeric::logistic::{log_loss, sigmoid};

/// The score about which the slope changes. It is part of the model format.
const KNEE: f64 = -2.0;

/// Two lines, joined smoothly. An SVM's margin says ever less as it grows, which one line cannot follow.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Curve {
    pub(crate) intercept: f64,
    /// Far below the knee, and far above it. Neither is under 0.
    pub(crate) slopes: [f64; 2],
}

impl Curve {
    /// What each slope multiplies. The two sum to the score's distance from the knee.
    pub(crate) fn parts(score: f64) -> [f64; 2] {
        let distance = (score - KNEE).clamp(-1e100, 1e100);
        [-log_loss(distance), log_loss(-distance)]
    }

    /// Without a curve, the score is the log-odds.
    pub(crate) fn or_sigmoid(curve: Option<Self>, score: f64) -> f64 {
        curve.map_or_else(|| sigmoid(score), |curve| curve.probability(score))
    }

    pub(crate) fn probability(&self, score: f64) -> f64 {
        let [below, above] = Self::parts(score);
        sigmoid(self.intercept + self.slopes[0] * below + self.slopes[1] * above)
    }
}
