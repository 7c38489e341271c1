//! Newton boosting on histograms.
//!
//! A node sums its rows' gradients by the bins of each input, and reads its best split off those sums. Only
//! the smaller child of a split is summed, since the other has the rest of its parent's.

mod bins;
mod booster;
mod grow;
mod histogram;
mod split;

pub(super) use bins::{Bins, MOST_BINS};
pub(super) use booster::Booster;
pub(super) use grow::Settings;
