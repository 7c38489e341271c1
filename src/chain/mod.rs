//! Prediction from a sequence of fitted links.

mod effects;
mod greedy;
pub(crate) mod inference;
mod names;
mod packed;
mod sequence;

pub(crate) use sequence::{LinkSequence, positions, require_permutation, strictest_schema};
