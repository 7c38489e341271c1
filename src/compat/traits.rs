//! `Fit` and `Predict`, written once for every supported version of linfa.

/// Blanket impls would break the orphan rule, so every estimator and model is listed here.
macro_rules! impl_linfa_traits {
    ($linfa:ident) => {
        $crate::compat::traits::impl_data!($linfa);
        $crate::compat::traits::impl_by_position!($linfa);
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

/// A model has no `PredictInplace`, since linfa's blanket `Predict` would then drop a `Dataset`'s names.
macro_rules! impl_models {
    ($linfa:ident: $($($model:ident)::+,)*) => {$(
        $crate::compat::traits::impl_predict!(
            $linfa, $crate::$($model)::+, [D: ndarray::Data<Elem: $crate::Element + $linfa::Float>],
            ndarray::ArrayBase<D, ndarray::Ix2>
        );
        $crate::compat::traits::impl_predict!($linfa, $crate::$($model)::+, ['a], $crate::Features<'a>);
    )*};
}

macro_rules! impl_predict {
    ($linfa:ident, $model:ty, [$($generics:tt)*], $records:ty) => {
        const _: () = {
            use ndarray::Array2;
            use $crate::compat::traits::predict_or_panic;
            use $linfa::{DatasetBase, traits::Predict};

            /// Panics on invalid input, for which linfa's trait has no error. `try_predict` returns one.
            impl<$($generics)*> Predict<&$records, Array2<bool>> for $model {
                fn predict(&self, x: &$records) -> Array2<bool> {
                    predict_or_panic(self, x)
                }
            }

            impl<$($generics)*> Predict<$records, DatasetBase<$records, Array2<bool>>> for $model {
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
    };
}

macro_rules! impl_by_position {
    ($linfa:ident) => {
        const _: () = {
            use ndarray::Array2;
            use $crate::compat::{by_position::ByPosition, traits::predict_or_panic};
            use $crate::{AsFeatures, AsLabels, Error, Estimator, MultiLabelModel};
            use $linfa::dataset::{AsTargets, DatasetBase, Records};

            impl<E: Estimator, R: Records + AsFeatures, T: AsTargets + AsLabels>
                $linfa::traits::Fit<R, T, Error> for ByPosition<E>
            {
                type Object = ByPosition<E::Model>;

                fn fit(&self, data: &DatasetBase<R, T>) -> Result<Self::Object, Error> {
                    let data = $crate::AsTrainingSet::as_training_set(data)?;
                    $crate::model::train_guarded(&self.0, &data).map(ByPosition)
                }
            }

            /// Panics on invalid input, for which linfa's trait has no error.
            impl<M: MultiLabelModel, R: Records + AsFeatures>
                $linfa::traits::PredictInplace<R, Array2<bool>> for ByPosition<M>
            {
                fn predict_inplace(&self, x: &R, y: &mut Array2<bool>) {
                    *y = predict_or_panic(&self.0, x);
                }

                fn default_target(&self, x: &R) -> Array2<bool> {
                    Array2::default((x.nsamples(), self.0.nlabels()))
                }
            }
        };
    };
}

pub(super) use {
    impl_by_position, impl_data, impl_estimators, impl_linfa_traits, impl_models, impl_predict,
};

use ndarray::Array2;

use crate::data::AsFeatures;
use crate::model::MultiLabelModel;

pub(super) fn predict_or_panic(model: &dyn MultiLabelModel, x: &dyn AsFeatures) -> Array2<bool> {
    model
        .try_predict(x)
        .unwrap_or_else(|error| panic!("{error} (`try_predict` returns this as an error)"))
}
