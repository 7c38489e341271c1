//! Classification trees (Breiman, Friedman, Olshen & Stone 1984): grown by Gini impurity, then
//! pruned by cost and complexity.
//!
//! Each feature is sorted once for all links, and only its non-zero cells are kept. One pass over
//! them finds the cuts of a whole level, so a link's own memory grows with the rows alone.

mod cells;
mod grow;
mod split;

pub(super) use grow::{Limits, grow};
