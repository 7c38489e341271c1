//! Adapters that make linfa 0.8's classifiers into learners, and its transformers into pipeline steps.
//!
//! linfa's `Fit` and `Predict` need no adapter: every built-in estimator and model implements them.
//! `predict` matches a `Dataset`'s features by name, as [`try_predict`](crate::MultiLabelModel::try_predict) does.

mod by_position;
mod traits;

pub use by_position::ByPosition;

#[cfg(feature = "linfa-0_8")]
traits::impl_linfa_traits!(linfa);

#[cfg(feature = "linfa-0_9")]
traits::impl_linfa_traits!(linfa_0_9);

#[cfg(feature = "linfa-0_8")]
mod learners;
#[cfg(feature = "linfa-0_8")]
mod steps;
#[cfg(feature = "linfa-0_8")]
pub use {
    learners::{LinfaClassifier, LinfaLinear, LinfaLogistic, LinfaModel},
    steps::{FittedLinfaStep, LinfaStep},
};
