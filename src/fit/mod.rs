//! Fitting links, and choosing their order.

pub mod baselines;
mod calibration;
pub(crate) mod compose;
mod erased;
pub(crate) mod estimator;
mod fingerprint;
mod fitter;
pub(crate) mod forest;
pub(crate) mod order;
mod orderer;
pub mod transform;
mod wanted;

pub use calibration::Calibrated;
pub(crate) use erased::SharedLearner;
pub use fitter::LinkFitter;
pub use orderer::{ChainOrderer, ChainPlan};
pub(crate) use wanted::WantedLink;
