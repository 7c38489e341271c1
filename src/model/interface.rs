//! The traits of multi-label estimators and models, and their type-erased forms.

use std::any::{Any, type_name};
use std::fmt;
use std::sync::Arc;

use ndarray::Array2;

use super::Portion;
use crate::data::{AsFeatures, Schema, TrainingSet};
use crate::error::{Error, Result};
use crate::part::SavedPart;
use crate::warning::Warning;

/// A fitted multi-label classifier. Outputs have a row per example and a column per label, in
/// the training data's label order.
///
/// Prefer [`Self::try_predict`] to linfa's `predict`, which the built-in models also have. That
/// cannot return an error, so it panics.
pub trait MultiLabelModel: Any + Send + Sync {
    /// The sizes and names of the training data.
    fn schema(&self) -> &Schema;

    /// Scores that rank the labels: higher is likelier.
    ///
    /// # Errors
    /// As [`Schema::admit`].
    fn decision_function(&self, x: &dyn AsFeatures) -> Result<Array2<f64>>;

    /// The predicted labels. The default takes those that score above 0.
    ///
    /// # Errors
    /// As [`Schema::admit`].
    fn try_predict(&self, x: &dyn AsFeatures) -> Result<Array2<bool>> {
        Ok(self.decision_function(x)?.mapv(|score| score > 0.0))
    }

    /// The probability of each label, given the features alone.
    ///
    /// # Errors
    /// If the model gives no probabilities, which is the default. Otherwise as [`Schema::admit`].
    fn probabilities(&self, x: &dyn AsFeatures) -> Result<Array2<f64>> {
        let _ = x;
        Err(no_probabilities())
    }

    /// The number of features.
    fn nfeatures(&self) -> usize {
        self.schema().nfeatures()
    }

    /// The number of labels.
    fn nlabels(&self) -> usize {
        self.schema().nlabels()
    }

    /// The features that the predictions depend on, ascending. The default is all.
    fn selected_features(&self) -> Vec<usize> {
        (0..self.nfeatures()).collect()
    }

    /// What the fit noticed: constant labels, solvers that did not converge, and data that does not
    /// suit the method.
    fn warnings(&self) -> Vec<Warning> {
        Vec::new()
    }

    /// The model as bytes for a model file. With `None`, the default, only the built-in models are saved.
    ///
    /// # Errors
    /// Whatever stops the encoding.
    fn to_saved_part(&self) -> Result<Option<SavedPart>> {
        Ok(None)
    }
}

pub(crate) fn no_probabilities() -> Error {
    Error::unsupported(
        "this model gives no probabilities",
        "rank by `decision_function`, or fit with a logistic learner, as `presets::pcc()` does",
    )
}

/// Anything that trains a [`MultiLabelModel`], pipelines included.
///
/// Implement this to have your own method cross-validated, tuned or put in a pipeline. To use a
/// built-in estimator, call its `fit`, which takes any kind of data set.
///
/// ```
/// use linfa_multilabel::validation::{Folds, cross_validate};
/// use linfa_multilabel::{metrics::Metric, ndarray::{Array2, array}, *};
///
/// /// Predicts the labels of the first training row.
/// struct First;
/// struct Fixed(Schema, Vec<bool>);
///
/// impl Estimator for First {
///     type Model = Fixed;
///
///     fn train(&self, data: &TrainingSet<'_>) -> Result<Fixed> {
///         Ok(Fixed(data.schema().clone(), data.targets().row(0).to_vec()))
///     }
/// }
///
/// impl MultiLabelModel for Fixed {
///     fn schema(&self) -> &Schema {
///         &self.0
///     }
///
///     fn decision_function(&self, x: &dyn AsFeatures) -> Result<Array2<f64>> {
///         let shape = (self.0.admit(x)?.nrows(), self.nlabels());
///         Ok(Array2::from_shape_fn(shape, |(_, label)| f64::from(self.1[label]) - 0.5))
///     }
/// }
///
/// let data = MultiLabelData::new(array![[1.0], [2.0]], &array![[1, 0], [1, 1]])?;
/// let result = cross_validate(&First, &data, &Folds::modulo(2), &[Metric::hamming_loss()])?;
/// assert_eq!(result.scores()[0].mean(), 0.5);
/// # Ok::<(), Error>(())
/// ```
pub trait Estimator: Send + Sync + 'static {
    /// The fitted model.
    type Model: MultiLabelModel;

    /// Fits a model.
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

    /// Whether `train` is to be given raw text, since its own folds or settings decide the terms.
    #[doc(hidden)]
    fn takes_raw_text(&self) -> bool {
        false
    }

    /// Fits a part of the model's links, for a `Shard`.
    #[doc(hidden)]
    fn train_portion(&self, _: &TrainingSet<'_>, _: Portion<'_>) -> Result<Self::Model> {
        Err(Error::unsupported(
            "this method is not fitted link by link, so it can neither be shared out nor add labels",
            "use binary relevance, a chain or an ensemble, such as many-labels, cc or pcc",
        ))
    }

    /// Hides the type, so that different estimators can share a list or a variable.
    fn boxed(self) -> AnyEstimator
    where
        Self: Sized,
    {
        AnyEstimator {
            inner: Arc::new(self),
            name: type_name::<Self>(),
        }
    }
}

/// Gives an estimator an inherent `fit`, which needs no import and no type annotation.
macro_rules! impl_fit {
    ($params:ty) => {
        impl $params {
            /// Fits a model to a linfa `Dataset`, a [`MultiLabelData`](crate::MultiLabelData) or a
            /// [`TrainingSet`](crate::TrainingSet).
            ///
            /// # Errors
            /// If a parameter or the data is invalid, or the observer cancels.
            pub fn fit(
                &self,
                data: &dyn $crate::data::AsTrainingSet,
            ) -> $crate::error::Result<<Self as $crate::model::Estimator>::Model> {
                $crate::model::Estimator::train(self, &data.as_training_set()?)
            }
        }
    };
}
pub(crate) use impl_fit;

/// Trains an estimator that may be a user's, and may not expect unknown labels or raw text.
pub(crate) fn train_guarded<E: Estimator>(
    estimator: &E,
    data: &TrainingSet<'_>,
) -> Result<E::Model> {
    let data = match estimator.takes_raw_text() {
        true => data,
        false => &data.vectorised()?,
    };
    data.guarding_unknown(|data| estimator.train(data))
}

trait ErasedEstimator: Send + Sync {
    fn train_any(&self, data: &TrainingSet<'_>) -> Result<AnyModel>;
    fn train_any_portion(&self, data: &TrainingSet<'_>, portion: Portion<'_>) -> Result<AnyModel>;
    fn validate_any(&self) -> Result<()>;
}

impl<E: Estimator> ErasedEstimator for E {
    fn train_any(&self, data: &TrainingSet<'_>) -> Result<AnyModel> {
        train_guarded(self, data).map(AnyModel::new)
    }

    fn train_any_portion(&self, data: &TrainingSet<'_>, portion: Portion<'_>) -> Result<AnyModel> {
        self.train_portion(data, portion).map(AnyModel::new)
    }

    fn validate_any(&self) -> Result<()> {
        self.validate()
    }
}

/// An estimator of any type. Make one with [`Estimator::boxed`].
#[derive(Clone)]
pub struct AnyEstimator {
    inner: Arc<dyn ErasedEstimator>,
    name: &'static str,
}

impl Estimator for AnyEstimator {
    type Model = AnyModel;

    fn train(&self, data: &TrainingSet<'_>) -> Result<AnyModel> {
        self.inner.train_any(data)
    }

    fn train_portion(&self, data: &TrainingSet<'_>, portion: Portion<'_>) -> Result<AnyModel> {
        self.inner.train_any_portion(data, portion)
    }

    fn validate(&self) -> Result<()> {
        self.inner.validate_any()
    }

    fn takes_raw_text(&self) -> bool {
        true
    }

    fn boxed(self) -> Self {
        self
    }
}

impl_fit!(AnyEstimator);

impl fmt::Debug for AnyEstimator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("AnyEstimator").field(&self.name).finish()
    }
}

/// A fitted model of any type. Cloning is cheap.
#[derive(Clone)]
pub struct AnyModel {
    pub(crate) inner: Arc<dyn MultiLabelModel>,
    pub(crate) name: &'static str,
}

impl AnyModel {
    /// Hides a model's type.
    pub fn new<M: MultiLabelModel>(model: M) -> Self {
        match (&model as &dyn Any).downcast_ref::<Self>() {
            Some(already) => already.clone(),
            None => Self {
                inner: Arc::new(model),
                name: type_name::<M>(),
            },
        }
    }

    /// The model inside, if it is an `M`.
    pub fn downcast_ref<M: MultiLabelModel>(&self) -> Option<&M> {
        (&*self.inner as &dyn Any).downcast_ref()
    }
}

impl MultiLabelModel for AnyModel {
    fn schema(&self) -> &Schema {
        self.inner.schema()
    }

    fn decision_function(&self, x: &dyn AsFeatures) -> Result<Array2<f64>> {
        self.inner.decision_function(x)
    }

    fn try_predict(&self, x: &dyn AsFeatures) -> Result<Array2<bool>> {
        self.inner.try_predict(x)
    }

    fn probabilities(&self, x: &dyn AsFeatures) -> Result<Array2<f64>> {
        self.inner.probabilities(x)
    }

    fn selected_features(&self) -> Vec<usize> {
        self.inner.selected_features()
    }

    fn warnings(&self) -> Vec<Warning> {
        self.inner.warnings()
    }

    fn to_saved_part(&self) -> Result<Option<SavedPart>> {
        self.inner.to_saved_part()
    }
}

impl fmt::Debug for AnyModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("AnyModel").field(&self.name).finish()
    }
}
