//! Prediction from a sequence of fitted links, or from a forest of all labels.

mod forest;
mod greedy;
mod packed;
mod sequence;

pub(crate) use forest::{KnownLabels, SetForest, SetTree};
pub(crate) use sequence::{LinkSequence, positions, require_permutation, strictest_schema};
