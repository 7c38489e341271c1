//! Scoring models on rows that they were not trained on: a test set, or cross-validation.

mod compare;
mod cross;
mod evaluate;

pub use super::folds::{Folds, Split};
pub use crate::model::FoldScores;
pub use compare::{Comparison, Contender, compare};
pub use cross::{CrossValidation, cross_validate, out_of_fold};
pub(crate) use cross::{beside_truth, measure_fold, predict_out_of_fold, run_folds};
pub(crate) use evaluate::label_order;
pub use evaluate::{evaluate, require_held_out, score};
