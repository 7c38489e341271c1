//! Growing one extremely randomised tree on binned features.
//!
//! A node copies the bins of the inputs that it drew into one block, a row to a line. All its candidate
//! splits are then judged together, a vector lane each.

mod bins;
mod draw;
mod grow;
mod judge;
mod sample;

pub(super) use bins::Bins;
pub(super) use grow::grow;
pub(super) use sample::Sample;
