//! Growing one extremely randomised tree on binned features.
//!
//! A node copies the bins of the inputs that it drew into one block, a row to a line. All its candidate
//! splits are then scored together, a vector lane each.

mod draw;
mod grow;
mod sample;
mod split;

pub(super) use grow::grow;
pub(super) use sample::{Bins, Sample};
