//! Adapters that make linfa 0.8's classifiers into learners, and its transformers into pipeline steps.
//!
//! linfa's `Fit` and `Predict` need no adapter: every built-in estimator and model implements them.
//! `predict` matches a `Dataset`'s features by name, as [`try_predict`](crate::MultiLabelModel::try_predict) does.

#[cfg(feature = "linfa-0_8")]
mod learners;
#[cfg(feature = "linfa-0_8")]
mod steps;

#[cfg(feature = "linfa-0_8")]
mod v0_8 {
    use linfa as version;
    include!("traits.rs");
}

#[cfg(feature = "linfa-0_9")]
mod v0_9 {
    use linfa_0_9 as version;
    include!("traits.rs");
}

#[cfg(feature = "linfa-0_8")]
pub use {
    learners::{LinfaClassifier, LinfaLinear, LinfaLogistic, LinfaModel},
    steps::{FittedLinfaStep, LinfaStep},
};

/// An estimator or a model for code that needs linfa's `PredictInplace`, such as linfa's `cross_validate`.
///
/// That trait never sees a `Dataset`'s feature names, so the features are matched by position.
///
/// ```
/// # #[cfg(feature = "linfa-0_8")] {
/// use linfa::prelude::*;
/// use linfa_multilabel::{compat::ByPosition, ndarray::array, presets};
///
/// let data = Dataset::new(array![[-1.0], [1.0]], array![[true, false], [false, true]]);
/// let model = ByPosition(presets::cc()).fit(&data)?;
/// let mut predicted = model.default_target(data.records());
/// model.predict_inplace(data.records(), &mut predicted);
/// assert_eq!(predicted, data.targets());
/// # }
/// # Ok::<(), linfa_multilabel::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct ByPosition<T>(pub T);
