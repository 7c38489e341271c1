//! Classification trees (Breiman, Friedman, Olshen & Stone 1984): grown by Gini impurity, then
//! pruned by cost and complexity.
//!
//! Each input is sorted once, and only its non-zero cells are kept. A node hands its cells down
//! in order, so a level of the tree costs time linear in the non-zeros.

mod cells;
mod grow;
mod split;

pub(super) use grow::{Limits, grow};
