//! Choosing a penalty by cross-validation, weighting the rows, and logistic regressions on a few columns.

pub(crate) mod firth;
mod folds;
pub(crate) mod newton;
mod path;
pub(crate) mod ridge;
mod weights;

pub(crate) use folds::BinaryFolds;
pub use path::TuningRule;
pub(crate) use path::{LossCurve, StopRule};
pub(crate) use weights::{
    are_counts, balance, discounted, evidence_weights, row_weights, sample_weights,
};
