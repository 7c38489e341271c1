//! The methods that select features: those of Teisseyre's experiments, and the short list.

use crate::fit::estimator::{BinaryRelevance, ChainParams, ClassifierChain, RelevanceParams};
use crate::learner::ElasticNet;
use crate::study::selection::ShortList;

/// CCnet: a chain of lasso logistic links in the data's label order, each with its penalty chosen
/// by BIC. It selects features as it fits.
///
/// ```
/// use linfa_multilabel::{MultiLabelModel, presets, synthetic::CcnetData};
///
/// let data = CcnetData::new(300).signal(2.0).generate()?;
/// let selected = presets::ccnet().fit(&data)?.selected_features();
/// assert!(selected.starts_with(&[0, 1, 2]) && selected.len() < 15);
/// # Ok::<(), linfa_multilabel::Error>(())
/// ```
#[doc(alias = "CCnet")]
pub fn ccnet() -> ChainParams {
    ClassifierChain::params(ElasticNet::new())
}

/// BRnet: a lasso logistic model for each label, with its penalty chosen by BIC.
#[doc(alias = "BRnet")]
pub fn br_net() -> RelevanceParams {
    BinaryRelevance::params(ElasticNet::new())
}

/// Calibrated risks from one short list of features for all labels, with far fewer false ones than CCnet's.
///
/// ```
/// use linfa_multilabel::{MultiLabelModel, presets, synthetic::CcnetData};
///
/// let data = CcnetData::new(300).generate()?;
/// assert_eq!(presets::short_list().fit(&data)?.selected_features(), [0, 1, 2]);
/// # Ok::<(), linfa_multilabel::Error>(())
/// ```
pub fn short_list() -> ShortList {
    ShortList::new()
}
