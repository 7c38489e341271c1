//! `Fit` and `Predict`, written once for every supported version of linfa.

/// Blanket impls would break the orphan rule, so every estimator and model is listed here.
macro_rules! impl_linfa_traits {
    ($linfa:ident) => {
        $crate::compat::traits::impl_data!($linfa);
        $crate::compat::traits::impl_estimators!(
            $linfa:
            AnyEstimator,
            AutoBlendParams,
            AutoParams,
            BlendParams,
            ChainParams,
            EnsembleParams,
            FeatureBudget,
            ForestParams,
            RelevanceParams,
            GridSearchParams,
            PipelineParams,
            ShortList,
            baselines::MlKnnParams,
            baselines::OutputCodeParams,
            baselines::PowersetParams,
        );
        $crate::compat::traits::impl_models!(
            $linfa:
            AnyModel,
            BinaryRelevance,
            Blend,
            ClassifierChain,
            EnsembleChain,
            GridSearch,
            LabelForest,
            Pipeline,
            baselines::LabelPowerset,
            baselines::MlKnn,
            baselines::OutputCode,
        );
    };
}

macro_rules! impl_data {
    ($linfa:ident) => {
        const _: () = {
            use $crate::data::{
                AsFeatures, AsLabels, AsTrainingSet, Features, TrainingSet, sealed,
            };
            use $crate::error::{Error, Result};
            use $linfa::dataset::{DatasetBase, Records};

            impl From<$linfa::Error> for Error {
                fn from(cause: $linfa::Error) -> Self {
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

            impl<R: Records + AsFeatures, T: AsLabels> AsTrainingSet for DatasetBase<R, T>
            where
                T: $linfa::dataset::AsTargets,
            {
                fn as_training_set(&self) -> Result<TrainingSet<'_>> {
                    let names = Some(self.target_names()).filter(|names| !names.is_empty());
                    let labels = $crate::data::LabelStore::of(&self.targets, names)?;
                    let features = self.as_features()?;
                    let data = TrainingSet::from_parts(features, labels, names.map(Into::into))?;
                    if self.weights.is_empty() {
                        return Ok(data);
                    }
                    data.with_weights(self.weights.iter().map(|&weight| f64::from(weight)))
                }
            }
        };
    };
}

macro_rules! impl_estimators {
    ($linfa:ident: $($($params:ident)::+,)*) => {$(
        impl<R, T> $linfa::traits::Fit<R, T, $crate::Error> for $crate::$($params)::+
        where
            R: $linfa::dataset::Records + $crate::AsFeatures,
            T: $linfa::dataset::AsTargets + $crate::AsLabels,
        {
            type Object = <Self as $crate::Estimator>::Model;

            fn fit(&self, data: &$linfa::DatasetBase<R, T>) -> $crate::Result<Self::Object> {
                $crate::Estimator::train(self, &$crate::AsTrainingSet::as_training_set(data)?)
            }
        }
    )*};
}

macro_rules! impl_models {
    ($linfa:ident: $($($model:ident)::+,)*) => {$(
        /// Panics on invalid input, for which linfa's trait has no error. `try_predict` returns one.
        /// Unlike that, this never sees a `Dataset`'s feature names, and goes by position.
        impl<R> $linfa::traits::PredictInplace<R, ndarray::Array2<bool>> for $crate::$($model)::+
        where
            R: $linfa::dataset::Records + $crate::AsFeatures,
        {
            fn predict_inplace(&self, x: &R, y: &mut ndarray::Array2<bool>) {
                *y = $crate::compat::traits::predict_or_panic(self, x);
            }

            fn default_target(&self, x: &R) -> ndarray::Array2<bool> {
                ndarray::Array2::default((x.nsamples(), $crate::MultiLabelModel::nlabels(self)))
            }
        }

        /// Panics on invalid input, for which linfa's trait has no error. `try_predict` returns one.
        impl $linfa::traits::Predict<&$crate::Features<'_>, ndarray::Array2<bool>>
            for $crate::$($model)::+
        {
            fn predict(&self, x: &$crate::Features<'_>) -> ndarray::Array2<bool> {
                $crate::compat::traits::predict_or_panic(self, x)
            }
        }
    )*};
}

pub(super) use {impl_data, impl_estimators, impl_linfa_traits, impl_models};

use ndarray::Array2;

use crate::data::AsFeatures;
use crate::model::MultiLabelModel;

pub(super) fn predict_or_panic(model: &dyn MultiLabelModel, x: &dyn AsFeatures) -> Array2<bool> {
    model
        .try_predict(x)
        .unwrap_or_else(|error| panic!("{error} (`try_predict` returns this as an error)"))
}
