//! Fitting links, and choosing their order.

mod erased;
mod fitter;
pub(crate) mod order;
mod orderer;

pub(crate) use erased::SharedLearner;
pub use fitter::LinkFitter;
pub(crate) use fitter::WantedLink;
pub use orderer::{ChainOrderer, ChainPlan};
