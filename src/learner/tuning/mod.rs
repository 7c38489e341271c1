//! Choosing a penalty by cross-validation, weighting the rows, and logistic regressions on a few columns.

mod cross_validation;
pub(crate) mod firth;
pub(crate) mod newton;
pub(crate) mod ridge;
mod weights;

pub use cross_validation::*;
pub(crate) use weights::*;
