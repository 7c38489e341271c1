// linfa's `Fit` and `Predict`. This file is included once for each supported `version` of linfa.

use ndarray::{Array2, ArrayBase, Data, Ix2};
use version::dataset::{AsTargets, DatasetBase, Records};
use version::traits::{Fit, Predict, PredictInplace};

use crate::compat::ByPosition;
use crate::data::{AsFeatures, AsLabels, AsTrainingSet, Features, LabelStore, TrainingSet, sealed};
use crate::error::{Error, Result};
use crate::model::{Estimator, MultiLabelModel, train_guarded};

impl From<version::Error> for Error {
    fn from(cause: version::Error) -> Self {
        Self::custom(cause)
    }
}

impl Records for Features<'_> {
    type Elem = f64;

    fn nsamples(&self) -> usize {
        self.nrows()
    }

    fn nfeatures(&self) -> usize {
        self.ncols()
    }
}

impl<R: Records, T> sealed::Sealed for DatasetBase<R, T> {}

impl<R: Records + AsFeatures, T> AsFeatures for DatasetBase<R, T> {
    fn as_features(&self) -> Result<Features<'_>> {
        let features = self.records.as_features()?;
        match self.feature_names() {
            [] => Ok(features),
            names => features.with_names(names),
        }
    }
}

impl<R: Records + AsFeatures, T: AsTargets + AsLabels> AsTrainingSet for DatasetBase<R, T> {
    fn as_training_set(&self) -> Result<TrainingSet<'_>> {
        let names = Some(self.target_names()).filter(|names| !names.is_empty());
        let labels = LabelStore::of(&self.targets, names)?;
        let features = self.as_features()?;
        let data = TrainingSet::from_parts(features, labels, names.map(Into::into))?;
        if self.weights.is_empty() {
            return Ok(data);
        }
        data.with_weights(self.weights.iter().map(|&weight| f64::from(weight)))
    }
}

/// A blanket impl would break the orphan rule, so every estimator is listed.
macro_rules! impl_fit {
    ($($params:ty,)*) => {$(
        impl<R: Records + AsFeatures, T: AsTargets + AsLabels> Fit<R, T, Error> for $params {
            type Object = <Self as Estimator>::Model;

            fn fit(&self, data: &DatasetBase<R, T>) -> Result<Self::Object> {
                Estimator::train(self, &data.as_training_set()?)
            }
        }
    )*};
}

impl_fit!(
    crate::AnyEstimator,
    crate::AutoBlendParams,
    crate::AutoParams,
    crate::BlendParams,
    crate::ChainParams,
    crate::EnsembleParams,
    crate::FeatureBudget,
    crate::ForestParams,
    crate::RelevanceParams,
    crate::GridSearchParams,
    crate::PipelineParams,
    crate::ShortList,
    crate::baselines::MlKnnParams,
    crate::baselines::OutputCodeParams,
    crate::baselines::PowersetParams,
);

/// A model has no `PredictInplace`, since linfa's blanket `Predict` would then drop a `Dataset`'s names.
macro_rules! impl_predict {
    ($($model:ty,)*) => {$(
        impl_predict!(@one $model, [D: Data<Elem: crate::Element + version::Float>], ArrayBase<D, Ix2>);
        impl_predict!(@one $model, ['a], Features<'a>);
    )*};
    (@one $model:ty, [$($generics:tt)*], $records:ty) => {
        /// Panics on invalid input, for which linfa's trait has no error. `try_predict` returns one.
        impl<$($generics)*> Predict<&$records, Array2<bool>> for $model {
            #[inline]
            fn predict(&self, x: &$records) -> Array2<bool> {
                predict_or_panic(self, x)
            }
        }

        impl<$($generics)*> Predict<$records, DatasetBase<$records, Array2<bool>>> for $model {
            #[inline]
            fn predict(&self, x: $records) -> DatasetBase<$records, Array2<bool>> {
                let predicted = predict_or_panic(self, &x);
                DatasetBase::new(x, predicted)
            }
        }

        impl<$($generics)*, T> Predict<&DatasetBase<$records, T>, Array2<bool>> for $model {
            fn predict(&self, data: &DatasetBase<$records, T>) -> Array2<bool> {
                predict_or_panic(self, data)
            }
        }

        impl<$($generics)*, T> Predict<DatasetBase<$records, T>, DatasetBase<$records, Array2<bool>>> for $model {
            fn predict(&self, data: DatasetBase<$records, T>) -> DatasetBase<$records, Array2<bool>> {
                let predicted = predict_or_panic(self, &data);
                DatasetBase::new(data.records, predicted)
            }
        }
    };
}

impl_predict!(
    crate::AnyModel,
    crate::BinaryRelevance,
    crate::Blend,
    crate::ClassifierChain,
    crate::EnsembleChain,
    crate::GridSearch,
    crate::LabelForest,
    crate::Pipeline,
    crate::baselines::LabelPowerset,
    crate::baselines::MlKnn,
    crate::baselines::OutputCode,
);

impl<E: Estimator, R: Records + AsFeatures, T: AsTargets + AsLabels> Fit<R, T, Error>
    for ByPosition<E>
{
    type Object = ByPosition<E::Model>;

    fn fit(&self, data: &DatasetBase<R, T>) -> Result<Self::Object, Error> {
        let data = data.as_training_set()?;
        train_guarded(&self.0, &data).map(ByPosition)
    }
}

/// Panics on invalid input, for which linfa's trait has no error.
impl<M: MultiLabelModel, R: Records + AsFeatures> PredictInplace<R, Array2<bool>>
    for ByPosition<M>
{
    fn predict_inplace(&self, x: &R, y: &mut Array2<bool>) {
        *y = predict_or_panic(&self.0, x);
    }

    fn default_target(&self, x: &R) -> Array2<bool> {
        Array2::default((x.nsamples(), self.0.nlabels()))
    }
}

fn predict_or_panic(model: &dyn MultiLabelModel, x: &dyn AsFeatures) -> Array2<bool> {
    model
        .try_predict(x)
        .unwrap_or_else(|error| panic!("{error} (`try_predict` returns this as an error)"))
}
