//! The steps of a [`Pipeline`](crate::Pipeline), and the traits for writing your own.
//!
//! Every built-in step keeps sparse data sparse, counts rows by their weights, and learns the same
//! thing from a matrix however it is stored.

mod columnwise;
mod impute;
mod scale;
mod step;
mod tfidf;

use std::any::Any;

use crate::data::{FeatureMatrix, Features, TrainingSet};
use crate::error::Result;
use crate::part::SavedPart;
use crate::warning::Warning;

pub use impute::{FittedImpute, Impute};
pub use scale::{FittedScale, Scale};
pub(crate) use step::SharedTransform;
pub use step::Step;
pub use tfidf::{FittedTfIdf, TfIdf};

/// A pipeline step that learns from the training rows how to change the features.
///
/// ```
/// use linfa_multilabel::transform::{Transform, TransformModel};
/// use linfa_multilabel::{ndarray::array, *};
///
/// #[derive(Clone)]
/// struct Clip(f64);
///
/// impl Transform for Clip {
///     type Model = Self;
///
///     fn train(&self, _: &TrainingSet<'_>) -> Result<Self> {
///         Ok(self.clone())
///     }
/// }
///
/// impl TransformModel for Clip {
///     fn transform(&self, x: &Features<'_>) -> Result<FeatureMatrix> {
///         Ok(x.to_dense().mapv(|value| value.clamp(-self.0, self.0)).into())
///     }
///
///     fn source_column(&self, output: usize) -> Option<usize> {
///         Some(output)
///     }
/// }
///
/// let data = MultiLabelData::new(array![[-1.0], [900.0]], &array![[0], [1]])?;
/// let model = Pipeline::params(presets::br()).step(Clip(3.0)).fit(&data)?;
/// assert_eq!(model.transform(&data)?.to_dense(), array![[-1.0], [3.0]]);
/// # Ok::<(), Error>(())
/// ```
pub trait Transform: Send + Sync + 'static {
    /// The fitted step.
    type Model: TransformModel;

    /// Fits the step. The features may hold NaN, if no earlier step has imputed it.
    ///
    /// # Errors
    /// If a parameter or the data is invalid, or the observer cancels.
    fn train(&self, data: &TrainingSet<'_>) -> Result<Self::Model>;

    /// Checks the parameters, before any work is done.
    ///
    /// # Errors
    /// If one is out of range.
    fn validate(&self) -> Result<()> {
        Ok(())
    }
}

/// A fitted pipeline step.
pub trait TransformModel: Any + Send + Sync {
    /// Gives one row for each row of `x`, whose features are in the order of the training data's.
    ///
    /// # Errors
    /// If the step cannot take the values.
    fn transform(&self, x: &Features<'_>) -> Result<FeatureMatrix>;

    /// The input feature that an output feature stands for, or `None` if it mixes several, which
    /// is the default. Through this, names and selected features survive a pipeline.
    fn source_column(&self, output: usize) -> Option<usize> {
        let _ = output;
        None
    }

    /// What the fit noticed.
    fn warnings(&self) -> Vec<Warning> {
        Vec::new()
    }

    /// The step as bytes for a model file. With `None`, the default, only the built-in steps are saved.
    ///
    /// # Errors
    /// Whatever stops the encoding.
    fn to_saved_part(&self) -> Result<Option<SavedPart>> {
        Ok(None)
    }
}
