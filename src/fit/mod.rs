//! Fitting links, and choosing their order.

pub mod baselines;
mod calibration;
pub(crate) mod compose;
pub(crate) mod estimator;
mod fitter;
pub(crate) mod forest;
pub(crate) mod order;
mod orderer;
pub(crate) mod stage;
pub mod transform;

pub use calibration::Calibrated;
pub use fitter::LinkFitter;
pub(crate) use fitter::SharedLearner;
pub use orderer::{ChainOrderer, ChainPlan};
