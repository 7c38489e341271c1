//! Choosing a penalty by cross-validation, weighting the classes and the evidence, and small fits
//! that need no penalty.

mod curve;
mod evidence;
pub(crate) mod firth;
mod folds;
mod path;
pub(crate) mod ridge;
mod weights;

pub(crate) use curve::LossCurve;
pub use curve::TuningRule;
pub(crate) use evidence::{are_counts, discounted, evidence_weights, sample_weights};
pub(crate) use folds::BinaryFolds;
pub(crate) use path::StopRule;
pub(crate) use weights::{balance, row_weights};
