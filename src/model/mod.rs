//! Everything that predicts. Nothing here needs a solver.

pub(crate) mod baselines;
pub(crate) mod chain;
pub(crate) mod inference;
mod interface;
pub(crate) mod link;
mod portion;
pub(crate) mod tagger;

pub use interface::{AnyEstimator, AnyModel, Estimator, MultiLabelModel};
pub(crate) use interface::{impl_fit, no_probabilities, train_guarded};
pub(crate) use portion::{Fingerprint, Portion};
