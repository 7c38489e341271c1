//! Fitting links, and choosing their order.

mod calibration;
mod erased;
mod fingerprint;
mod fitter;
pub(crate) mod order;
mod orderer;

pub use calibration::Calibrated;
pub(crate) use erased::SharedLearner;
pub use fitter::LinkFitter;
pub(crate) use fitter::WantedLink;
pub use orderer::{ChainOrderer, ChainPlan};
