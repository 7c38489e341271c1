//! Fitting links, and choosing their order.

mod calibration;
mod erased;
mod fingerprint;
mod fitter;
pub(crate) mod order;
mod orderer;
mod wanted;

pub use calibration::Calibrated;
pub(crate) use erased::SharedLearner;
pub use fitter::LinkFitter;
pub use orderer::{ChainOrderer, ChainPlan};
pub(crate) use wanted::WantedLink;
