//! The methods of Liu & Tsang (2015), which all use a linear SVM with C = 1.

use crate::fit::estimator::{
    BinaryRelevance, ChainParams, ClassifierChain, EnsembleChain, EnsembleParams, RelevanceParams,
};
use crate::fit::order::{DpOrder, ExactOrder, GreedyOrder, RandomOrder};
use crate::learner::LinearSvm;

/// Binary relevance: an independent SVM for each label.
#[doc(alias = "BR")]
pub fn br() -> RelevanceParams {
    BinaryRelevance::params(LinearSvm::new())
}

/// A chain of SVMs in the data's label order.
#[doc(alias = "CC")]
pub fn cc() -> ChainParams {
    ClassifierChain::params(LinearSvm::new())
}

/// The generalised classifier chain: SVMs in a seeded random order.
#[doc(alias = "GCC")]
pub fn gcc(seed: u64) -> ChainParams {
    cc().order(RandomOrder::new(seed))
}

/// An ensemble of ten SVM chains in seeded random orders, which vote.
#[doc(alias = "ECC")]
pub fn ecc(seed: u64) -> EnsembleParams {
    EnsembleChain::params(LinearSvm::new()).seed(seed)
}

/// A chain of SVMs, ordered by [`GreedyOrder`].
#[doc(alias = "CC-Greedy")]
pub fn cc_greedy() -> ChainParams {
    cc().order(GreedyOrder::new())
}

/// A chain of SVMs, ordered by [`DpOrder`].
#[doc(alias = "CC-DP")]
pub fn cc_dp() -> ChainParams {
    cc().order(DpOrder::new())
}

/// A chain of SVMs in the order of least margin cost, found by [`ExactOrder`]. Up to 16 labels.
#[doc(alias = "CC-Exact")]
pub fn cc_exact() -> ChainParams {
    cc().order(ExactOrder::new())
}
