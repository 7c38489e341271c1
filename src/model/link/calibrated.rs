//! The fitted form of a calibrated link.

use std::sync::Arc;

use ndarray::Array1;

use super::{BinaryModel, Convergence, Inputs, LinearModel, LinkStructure, PreparedRow};
use crate::data::Features;
use crate::error::Result;

/// A link fitted by [`Calibrated`](crate::Calibrated). Its scores are log-odds.
///
/// If the learner's own model is linear then so is this, and it loads as a [`LinearModel`].
#[derive(Clone)]
pub struct CalibratedModel {
    /// Not itself a `CalibratedModel`. If it is linear, it has taken the Platt calibration into its weights.
    pub(crate) inner: Arc<dyn BinaryModel>,
    /// The slope and the intercept that turn its scores into log-odds.
    pub(crate) platt: (f64, f64),
}

impl CalibratedModel {
    pub(crate) fn new(inner: Arc<dyn BinaryModel>, (slope, intercept): (f64, f64)) -> Self {
        if let Some(linear) = inner.as_linear() {
            let mut linear = linear.calibrated(slope, intercept);
            linear.convergence = inner.convergence();
            return Self {
                inner: Arc::new(linear),
                platt: (1.0, 0.0),
            };
        }
        match inner.structure() {
            LinkStructure::Calibrated(Self { inner, platt }) => Self::new(
                inner.clone(),
                (slope * platt.0, slope * platt.1 + intercept),
            ),
            _ => Self {
                inner,
                platt: (slope, intercept),
            },
        }
    }

    fn log_odds(&self, score: f64) -> f64 {
        // A slope of 0 must not meet an infinite score.
        self.platt.0 * score.clamp(f64::MIN, f64::MAX) + self.platt.1
    }
}

impl BinaryModel for CalibratedModel {
    fn decision_function(&self, x: &Inputs<'_>) -> Result<Array1<f64>> {
        Ok((self.inner.decision_function(x)?).mapv_into(|score| self.log_odds(score)))
    }

    fn prepare_row<'a>(
        &'a self,
        x: &'a Features<'a>,
        row: usize,
    ) -> Result<Option<PreparedRow<'a>>> {
        let calibrate = |score: PreparedRow<'a>| -> PreparedRow<'a> {
            Box::new(move |parents| self.log_odds(score(parents)))
        };
        Ok(self.inner.prepare_row(x, row)?.map(calibrate))
    }

    fn structure(&self) -> LinkStructure<'_> {
        LinkStructure::Calibrated(self)
    }

    fn gives_probabilities(&self) -> bool {
        true
    }

    fn takes_missing_features(&self) -> bool {
        self.inner.takes_missing_features()
    }

    fn used_inputs(&self) -> Option<Vec<usize>> {
        self.inner.used_inputs()
    }

    fn weight_norm(&self) -> Option<f64> {
        self.inner.weight_norm()
    }

    fn convergence(&self) -> Option<Convergence> {
        self.inner.convergence()
    }

    fn as_linear(&self) -> Option<&LinearModel> {
        self.inner.as_linear()
    }
}

impl_debug!(CalibratedModel {});
