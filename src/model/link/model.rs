//! The trait of a fitted link.

use std::any::Any;

use ndarray::Array1;

use super::{
    BoostedModel, CalibratedModel, ForestModel, Inputs, KernelModel, LinearModel, PreparedRow,
    TreeModel,
};
use crate::data::Features;
use crate::error::Result;
use crate::model::SavedPart;

/// The fitted classifier of one link.
pub trait BinaryModel: Any + Send + Sync {
    /// A score per row. Above 0 means that the label is present.
    ///
    /// # Errors
    /// If `x` has the wrong width.
    fn decision_function(&self, x: &Inputs<'_>) -> Result<Array1<f64>>;

    /// Does the work that depends on the features of `row` alone, and gives its score as a function
    /// of the parents. That must agree with [`Self::decision_function`].
    ///
    /// Marginals and searches score a row under thousands of values of the parents. With `None`,
    /// the default, they call `decision_function` on copies of the row. A link that has
    /// [`Self::as_linear`] needs neither.
    ///
    /// ```
    /// use linfa_multilabel::{ndarray::Array1, *};
    ///
    /// /// Scores the length of the features, less the number of parents present.
    /// struct Length;
    ///
    /// fn length(x: &Features<'_>, row: usize) -> f64 {
    ///     x.row(row).map(|(_, value)| value * value).sum::<f64>().sqrt()
    /// }
    ///
    /// impl BinaryModel for Length {
    ///     fn decision_function(&self, x: &Inputs<'_>) -> Result<Array1<f64>> {
    ///         let parents = x.features().ncols()..x.ncols();
    ///         let present = |row| parents.clone().map(|input| x.get(row, input)).sum::<f64>();
    ///         Ok((0..x.nrows()).map(|row| length(x.features(), row) - present(row)).collect())
    ///     }
    ///
    ///     fn prepare_row<'a>(&'a self, x: &'a Features<'a>, row: usize) -> Result<Option<PreparedRow<'a>>> {
    ///         let length = length(x, row);
    ///         Ok(Some(Box::new(move |parents| length - parents.present().count() as f64)))
    ///     }
    /// }
    /// ```
    ///
    /// # Errors
    /// Whatever stops the model. `x` has the features of the training data, and `row` is in range.
    fn prepare_row<'a>(
        &'a self,
        x: &'a Features<'a>,
        row: usize,
    ) -> Result<Option<PreparedRow<'a>>> {
        let _ = (x, row);
        Ok(None)
    }

    /// Whether the scores are log-odds, so that the link gives probabilities. The default is no.
    ///
    /// A model that knows a probability `p` scores `ln(p / (1 - p))`, which may be infinite.
    fn gives_probabilities(&self) -> bool {
        false
    }

    /// Whether the model scores rows with missing (NaN) features. If not, which is the default,
    /// they are refused.
    fn takes_missing_features(&self) -> bool {
        false
    }

    /// The inputs that the scores depend on, ascending. `None`, the default, means all.
    fn used_inputs(&self) -> Option<Vec<usize>> {
        None
    }

    /// ‖w‖ over the features and parents, without the intercept, if the model has such a norm.
    /// The searching orderers need it.
    fn weight_norm(&self) -> Option<f64> {
        None
    }

    /// How the solver ended, if the model records it.
    fn convergence(&self) -> Option<Convergence> {
        None
    }

    /// The linear model that gives the same scores, if there is one. Linear links predict much
    /// faster, and have coefficients.
    fn as_linear(&self) -> Option<&LinearModel> {
        None
    }

    /// The link as bytes for a model file. With `None`, the default, only a linear link is saved.
    ///
    /// # Errors
    /// Whatever stops the encoding.
    fn to_saved_part(&self) -> Result<Option<SavedPart>> {
        Ok(None)
    }

    /// Which of the built-in types this is.
    #[doc(hidden)]
    fn structure(&self) -> LinkStructure<'_> {
        LinkStructure::Other
    }
}

/// How an iterative solver ended.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Convergence {
    /// Whether it met its tolerance. If not, the fitted model carries a warning.
    pub converged: bool,
    /// The iterations spent.
    pub iterations: usize,
    /// The learner's measure of the distance left to the optimum.
    pub residual: f64,
}

impl Convergence {
    /// Records how a solver ended.
    pub fn new(converged: bool, iterations: usize, residual: f64) -> Self {
        Self {
            converged,
            iterations,
            residual,
        }
    }
}

/// A fitted link's type. Any link may be linear too, which `as_linear` tells.
#[derive(Clone, Copy, Debug)]
pub enum LinkStructure<'a> {
    Tree(&'a TreeModel),
    Forest(&'a ForestModel),
    Boosted(&'a BoostedModel),
    Kernel(&'a KernelModel),
    Calibrated(&'a CalibratedModel),
    Other,
}
