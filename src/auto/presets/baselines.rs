//! The methods that the papers compare chains with.

use crate::fit::baselines::{
    Encoding, LabelPowerset, MlKnn, MlKnnParams, OutputCode, OutputCodeParams, PowersetParams,
};
use crate::fit::estimator::{BinaryRelevance, ChainParams, ClassifierChain, RelevanceParams};
use crate::learner::DecisionTree;

/// BRtree: a pruned [`DecisionTree`] per label.
#[doc(alias = "BRtree")]
pub fn br_tree() -> RelevanceParams {
    BinaryRelevance::params(DecisionTree::new())
}

/// CCtree: a chain of pruned [`DecisionTree`]s, in the data's label order.
#[doc(alias = "CCtree")]
pub fn cc_tree() -> ChainParams {
    ClassifierChain::params(DecisionTree::new())
}

/// LPtree: [`LabelPowerset`] with one pruned [`DecisionTree`].
#[doc(alias = "LPtree")]
pub fn lp_tree() -> PowersetParams {
    LabelPowerset::params(DecisionTree::new())
}

/// [`MlKnn`] with ten neighbours and a smoothing of 1.
#[doc(alias = "MLKNN")]
pub fn ml_knn() -> MlKnnParams {
    MlKnn::params()
}

/// The [`OutputCode`] of canonical correlation analysis.
#[doc(alias = "CCA")]
pub fn cca() -> OutputCodeParams {
    OutputCode::params(Encoding::Canonical)
}

/// The maximum-margin [`OutputCode`].
#[doc(alias = "MMOC")]
pub fn mmoc() -> OutputCodeParams {
    OutputCode::params(Encoding::MaxMargin)
}
