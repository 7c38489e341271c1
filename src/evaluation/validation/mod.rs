//! Scoring models on rows that they were not trained on: a test set, or cross-validation.

mod compare;
mod cross;
mod evaluate;

pub use super::folds::{Folds, Split};
pub use crate::model::FoldScores;
pub use {compare::*, cross::*, evaluate::*};
