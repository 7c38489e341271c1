//! Metrics, folds and cross-validation.

#[cfg(feature = "train")]
pub(crate) mod folds;
pub mod metrics;
#[cfg(feature = "train")]
pub mod validation;
