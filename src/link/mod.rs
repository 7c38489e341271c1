//! Links, how they are fitted, and how a sequence of them scores rows.

mod fitted;
mod fitter;
mod orderer;
mod packed;
mod sequence;

pub(crate) use fitted::CERTAIN_SCORE;
pub use fitted::{Link, Margin};
pub use fitter::LinkFitter;
pub(crate) use fitter::SharedLearner;
pub(crate) use orderer::require_permutation;
pub use orderer::{ChainOrderer, ChainPlan};
pub(crate) use sequence::LinkSequence;
