//! Fitting links, and choosing their order.

mod fitter;
pub(crate) mod order;
mod orderer;

pub use fitter::LinkFitter;
pub(crate) use fitter::SharedLearner;
pub use orderer::{ChainOrderer, ChainPlan};
