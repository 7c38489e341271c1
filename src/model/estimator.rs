//! The trait of a multi-label estimator, its type-erased form, and the share of a fit that one machine makes.

use std::any::type_name;
use std::fmt::Debug;
use std::sync::{Arc, OnceLock};

use super::{AnyModel, ChainKind, ClassifierChain, MultiLabelModel, Pipeline, Structure};
use crate::data::{TrainingSet, Vectoriser};
use crate::error::{Error, Result};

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

    /// The vectoriser that suits it on `data`, for when the user has named none.
    #[doc(hidden)]
    fn usual_vectoriser(&self, _data: &TrainingSet<'_>) -> Vectoriser {
        Vectoriser::new()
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

/// Makes an [`Estimator`] of parameters that have a `check`, and a `train_prepared` for data that has been
/// through [`prepare`]. With `by links`, that also takes the [`Portion`] to fit.
macro_rules! impl_estimator {
    ($params:ty => $model:ty) => {
        impl_estimator!($params => $model {
            fn train(&self, data: &TrainingSet<'_>) -> Result<$model> {
                self.train_prepared(&$crate::model::prepare(self, data)?)
            }
        });
    };
    ($params:ty => $model:ty, by links $({ $($more:item)* })?) => {
        impl_estimator!($params => $model {
            $($($more)*)?

            fn train(&self, data: &TrainingSet<'_>) -> Result<$model> {
                self.train_portion(data, Portion::WHOLE)
            }

            fn train_portion(&self, data: &TrainingSet<'_>, portion: Portion<'_>) -> Result<$model> {
                self.train_prepared(&$crate::model::prepare(self, data)?, portion)
            }
        });
    };
    ($params:ty => $model:ty { $($training:item)* }) => {
        impl $crate::model::Estimator for $params {
            type Model = $model;

            $($training)*

            fn validate(&self) -> Result<()> {
                self.check()
            }
        }

        $crate::model::impl_fit!($params);
    };
}
pub(crate) use impl_estimator;

/// The start of a fit. It checks the parameters, learns the terms of text and pools rare categories.
pub(crate) fn prepare<'a>(
    estimator: &impl Estimator,
    data: &TrainingSet<'a>,
) -> Result<TrainingSet<'a>> {
    estimator.validate()?;
    data.vectorise(&estimator.usual_vectoriser(data))
}

/// Trains an estimator that may be a user's, and may not expect unknown labels or raw text.
pub(crate) fn train_guarded<E: Estimator>(
    estimator: &E,
    data: &TrainingSet<'_>,
) -> Result<E::Model> {
    let data = match estimator.takes_raw_text() {
        true => data,
        false => &data.vectorise(&estimator.usual_vectoriser(data))?,
    };
    data.guarding_unknown(|data| estimator.train(data))
}

trait ErasedEstimator: Send + Sync {
    fn train_any(&self, data: &TrainingSet<'_>) -> Result<AnyModel>;
    fn train_any_portion(&self, data: &TrainingSet<'_>, portion: Portion<'_>) -> Result<AnyModel>;
    fn validate_any(&self) -> Result<()>;
    fn any_vectoriser(&self, data: &TrainingSet<'_>) -> Vectoriser;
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

    fn any_vectoriser(&self, data: &TrainingSet<'_>) -> Vectoriser {
        self.usual_vectoriser(data)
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

    fn usual_vectoriser(&self, data: &TrainingSet<'_>) -> Vectoriser {
        self.inner.any_vectoriser(data)
    }

    fn boxed(self) -> Self {
        self
    }
}

impl_fit!(AnyEstimator);

impl_debug!(AnyEstimator { name });

/// Which links a fit makes. Each of the others is a constant, until the shares are joined.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Portion<'a> {
    /// The fit takes each batch of links whose number leaves this remainder, divided by `count`.
    pub(crate) index: usize,
    pub(crate) count: usize,
    /// A model whose labels come first in the data, and whose links are kept.
    pub(crate) base: Option<&'a AnyModel>,
    /// Where the fit records what it read.
    pub(crate) fingerprint: Option<&'a OnceLock<Fingerprint>>,
}

/// Equal for all the shares of one fit.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Fingerprint {
    pub(crate) data: u64,
    pub(crate) learner: u64,
}

impl<'a> Portion<'a> {
    pub(crate) const WHOLE: Self = Self {
        index: 0,
        count: 1,
        base: None,
        fingerprint: None,
    };

    pub(crate) fn takes(self, batch: usize) -> bool {
        batch % self.count == self.index
    }

    /// The links for this share, if the first share has other work and is to fit none.
    pub(crate) fn sparing_first(self) -> Self {
        match self.count {
            1 => self,
            count => Self {
                index: self.index.wrapping_sub(1),
                count: count - 1,
                ..self
            },
        }
    }

    /// The model to add labels to, which must be binary relevance or a chain, as `kind` says.
    pub(crate) fn base_chain(self, kind: ChainKind) -> Result<Option<&'a ClassifierChain>> {
        match self.base.map(AnyModel::structure) {
            None => Ok(None),
            Some(Structure::Chains(base)) if base.kind == kind => Ok(Some(&base.members[0])),
            Some(_) if kind == ChainKind::Relevance => Err(unlike_base("binary relevance")),
            Some(_) => Err(unlike_base("a chain")),
        }
    }

    /// The model to add labels to, which must be a pipeline.
    pub(crate) fn base_pipeline(self) -> Result<Option<&'a Pipeline>> {
        match self.base.map(AnyModel::structure) {
            None => Ok(None),
            Some(Structure::Pipeline(base)) => Ok(Some(base)),
            Some(_) => Err(unlike_base("a pipeline")),
        }
    }
}

fn unlike_base(kind: &str) -> Error {
    Error::unsupported(
        format!("the method fits {kind}, but the model to add labels to is not one"),
        "use the method that fitted the model, and a pipeline if it had one",
    )
}
