//! Metrics, folds and cross-validation.

pub(crate) mod folds;
pub mod metrics;
pub mod validation;
