//! Prediction from a sequence of fitted links, or from a forest of all labels.

mod forest;
mod greedy;
mod name_vectors;
mod packed;
mod sequence;
mod stage;
mod term_table;

pub(crate) use forest::{KnownLabels, SetForest, SetTree};
pub(crate) use greedy::labels_by_blocks;
pub(crate) use name_vectors::{NameVectors, dot_of_singles};
pub(crate) use sequence::{LinkSequence, positions, require_permutation, strictest_schema};
pub(crate) use stage::*;
pub(crate) use term_table::TermTable;
