//! The method for thousands of labels.

use crate::fit::estimator::{ChainParams, ClassifierChain};
use crate::fit::order::FewParents;
use crate::learner::SparseSvm;

/// A chain for thousands of labels, which is sparse throughout: [`SparseSvm`] links, with [`FewParents`].
///
/// Rank its labels with a [`Tagger`](crate::Tagger), and score it with
/// [`validation::score`](crate::validation::score). Neither builds a table of all rows by all labels.
///
/// ```
/// use linfa_multilabel::{ndarray::Array2, *};
///
/// let x = Array2::<f64>::eye(50);
/// let data = MultiLabelData::from_tags(x.clone(), (0..50).map(|row| [format!("tag {row}")]))?;
/// let tagger = Tagger::new(presets::many_labels().fit(&data)?);
/// assert_eq!(tagger.top_each(&x, 3)?[7][0].name, "tag 7");
/// # Ok::<(), Error>(())
/// ```
#[doc(alias = "extreme", alias = "XMC")]
pub fn many_labels() -> ChainParams {
    ClassifierChain::params(SparseSvm::new()).order(FewParents::new())
}
