//! Everything that predicts. Nothing here needs a solver.

pub(crate) mod baselines;
mod blend;
mod chain;
mod chains;
mod decision;
#[cfg(feature = "train")]
mod estimator;
mod forest;
mod inference;
mod interface;
mod link;
mod outputs;
mod pipeline;
mod search;
mod step;
mod structure;
pub(crate) mod tagger;

pub(crate) use chain::*;
pub use {inference::*, link::*, step::*};

pub use blend::Blend;
pub(crate) use blend::{Curve, require_members};
pub use chains::{BinaryRelevance, ClassifierChain, EnsembleChain};
pub(crate) use chains::{ChainKind, Chains};
pub use decision::Basis;
pub(crate) use decision::{Cut, Decision, above};
#[cfg(feature = "train")]
pub use estimator::{AnyEstimator, Estimator};
#[cfg(feature = "train")]
pub(crate) use estimator::{
    Fingerprint, Portion, impl_estimator, impl_fit, prepare, train_guarded,
};
pub use forest::LabelForest;
pub use interface::{AnyModel, MultiLabelModel};
pub use outputs::{Needs, Outputs};
pub(crate) use outputs::{
    if_supported, no_probabilities, ranked, require_numbers, require_probabilities, required,
    top_labels,
};
pub use pipeline::Pipeline;
pub(crate) use pipeline::trace;
pub use search::{Candidate, FoldScores, GridSearch};
pub(crate) use structure::{Innermost, Structure, sequences};
