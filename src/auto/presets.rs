//! The named methods: the published ones with their published settings, and this crate's own.
//!
//! A preset returns ordinary parameters, which can be adjusted further:
//!
//! ```
//! use linfa_multilabel::{LinearSvm, presets, synthetic::ChainData};
//!
//! let data = ChainData::new(100, 5, 3).generate()?;
//! let model = presets::cc_dp().learner(LinearSvm::new().c(0.1)).fit(&data)?;
//! assert_eq!(model.order().len(), 3);
//! # Ok::<(), linfa_multilabel::Error>(())
//! ```

use super::{AutoBlendParams, AutoParams, Refit, many};
use crate::error::{Error, Result};
use crate::evaluation::metrics::Metric;
use crate::fit::baselines::{
    Encoding, LabelPowerset, MlKnn, MlKnnParams, OutputCode, OutputCodeParams, PowersetParams,
};
use crate::fit::estimator::{ChainParams, EnsembleParams, RelevanceParams};
use crate::fit::order::{DpOrder, ExactOrder, GreedyOrder, RandomOrder};
use crate::learner::tuning::TuningRule;
use crate::learner::{DecisionTree, ElasticNet, LinearSvm, Logistic};
use crate::model::{
    AnyEstimator, BinaryRelevance, ClassifierChain, EnsembleChain, Estimator, Inference,
    MultiLabelModel,
};
use crate::study::selection::ShortList;

// The methods of Liu & Tsang (2015), which all use a linear SVM with C = 1.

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

// The methods that select features: those of Teisseyre's experiments, and the short list.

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

// The methods with ridge logistic links, and the blend that starts from them.

/// BR-logit: binary relevance with unpenalised logistic regression.
#[doc(alias = "BR-logit")]
pub fn br_logit() -> RelevanceParams {
    BinaryRelevance::params(Logistic::new().c(f64::INFINITY))
}

/// CC-logit: a chain in the data's order, with unpenalised logistic regression.
#[doc(alias = "CC-logit")]
pub fn cc_logit() -> ChainParams {
    ClassifierChain::params(Logistic::new().c(f64::INFINITY))
}

/// Binary relevance with ridge logistic links, each with its C chosen by cross-validation: the
/// baseline that a chain should beat.
pub fn br_tuned() -> RelevanceParams {
    BinaryRelevance::params(Logistic::new().cross_validated(TuningRule::LeastLoss))
}

/// PCC, the probabilistic classifier chain: ridge logistic links with C = 1 in the data's order,
/// which predict the likeliest label set exactly.
///
/// With many uncertain labels that search exceeds its budget. The fit warns if it does so on the
/// training rows that it tries: then set [`Inference::beam`].
#[doc(alias = "PCC")]
pub fn pcc() -> ChainParams {
    ClassifierChain::params(Logistic::new()).inference(Inference::exact())
}

/// EPCC: ten chains like [`pcc`]'s in random orders. It predicts the likeliest set under the mean
/// of their distributions, among those that a beam of 16 finds in any of them.
#[doc(alias = "EPCC")]
pub fn epcc(seed: u64) -> EnsembleParams {
    EnsembleChain::params(Logistic::new())
        .seed(seed)
        .inference(Inference::beam(16))
}

/// The method to try first: a [self-tuning blend](AutoBlendParams) of linear chains, kernel chains and
/// boosted trees, which predicts by the rule that is best for `metric`. Data with a text column gets calibrated
/// SVMs instead, and data with many labels gets [`many_labels`].
///
/// It tunes by the metric's own [rule for 0/0](crate::metrics::ZeroDivision). By default, a row that probably has
/// no label is left empty.
///
/// ```
/// use linfa_multilabel::{metrics::Metric, synthetic::ChainData, *};
///
/// let data = ChainData::new(60, 4, 2).generate()?;
/// let model = presets::auto(Metric::example_f1()).fit(&data)?;
/// assert!(metrics::example_f1(data.targets()?, &model.try_predict(&data)?)? > 0.7);
/// # Ok::<(), Error>(())
/// ```
pub fn auto(metric: Metric) -> AutoBlendParams {
    AutoBlendParams::new(metric)
}

/// The best linear method for Example-F1: a [self-tuning](AutoParams) ensemble of logistic
/// chains, which predicts by the F-measure maximiser, on 32 [draws](Inference::draws) per chain.
///
/// A row that probably has no label is left empty, unless [`AutoParams::zero_division`] says that this scores 0.
#[doc(alias = "auto-f1")]
pub fn auto_f1() -> AutoParams {
    AutoParams::new(Inference::f_measure().draws(32))
}

/// The best linear method for subset accuracy: a [self-tuning](AutoParams) ensemble of logistic
/// chains, which predicts the likeliest label set that a beam of 16 finds in any of them.
#[doc(alias = "auto-subset")]
pub fn auto_subset() -> AutoParams {
    AutoParams::new(Inference::beam(16).samples(128))
}

// The methods that the papers compare chains with.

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

/// A chain for thousands of labels, which is sparse throughout: [`SparseSvm`](crate::SparseSvm) links with
/// [`FewParents`](crate::FewParents), and a [second stage](ChainParams::second_stage) that gives their probabilities and predicts for Micro-F1.
///
/// On text, its terms are words, their pairs and character 4-grams, of which a text keeps its 128 largest, and the tags' names count as evidence.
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
    many::chain(Metric::micro_f1())
}

/// The method and the choices of `model`, to be fitted on new data. A few more rows then change few predictions, and no label
/// changes its number. [`Refit`] lists what is kept.
///
/// ```
/// use linfa_multilabel::{metrics::Metric, synthetic::ChainData, *};
///
/// let data = ChainData::new(105, 5, 3).generate()?;
/// let old = presets::auto(Metric::micro_f1()).fit(&data.select_rows(&Vec::from_iter(0..100))?)?;
/// let new = presets::refit(&old)?.fit(&data)?;
/// assert_eq!(new.downcast_ref::<Blend>().unwrap().thresholds(), old.thresholds());
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// If the model does not record its method. That is so if release 0.2 or earlier saved it, or if it has a part of your own or of
/// linfa's, a [`FeatureBudget`](crate::FeatureBudget) or a [`SelectByModel`](crate::SelectByModel).
#[doc(alias = "retrain")]
pub fn refit(model: &dyn MultiLabelModel) -> Result<Refit> {
    Refit::new(model)
}

type Preset = fn(u64) -> AnyEstimator;

const PRESETS: &[(&str, Preset)] = &[
    ("br", |_| br().boxed()),
    ("cc", |_| cc().boxed()),
    ("gcc", |seed| gcc(seed).boxed()),
    ("ecc", |seed| ecc(seed).boxed()),
    ("cc-greedy", |_| cc_greedy().boxed()),
    ("cc-dp", |_| cc_dp().boxed()),
    ("ccnet", |_| ccnet().boxed()),
    ("cc-exact", |_| cc_exact().boxed()),
    ("pcc", |_| pcc().boxed()),
    ("epcc", |seed| epcc(seed).boxed()),
    ("auto-f1", |seed| auto_f1().seed(seed).boxed()),
    ("auto-subset", |seed| auto_subset().seed(seed).boxed()),
    ("br-tuned", |_| br_tuned().boxed()),
    ("br-logit", |_| br_logit().boxed()),
    ("cc-logit", |_| cc_logit().boxed()),
    ("br-net", |_| br_net().boxed()),
    ("br-tree", |_| br_tree().boxed()),
    ("cc-tree", |_| cc_tree().boxed()),
    ("lp-tree", |_| lp_tree().boxed()),
    ("ml-knn", |_| ml_knn().boxed()),
    ("cca", |_| cca().boxed()),
    ("mmoc", |_| mmoc().boxed()),
    ("short-list", |_| short_list().boxed()),
    ("many-labels", |_| many_labels().boxed()),
    ("auto", |seed| auto(Metric::example_f1()).seed(seed).boxed()),
];

/// The names that [`by_name`] takes: each preset's, with `-` for `_`.
pub fn names() -> impl Iterator<Item = &'static str> {
    PRESETS.iter().map(|(name, _)| *name)
}

/// The preset with this name. `seed` goes to those that draw at random, and `auto` aims at Example-F1.
///
/// ```
/// use linfa_multilabel::{presets, synthetic::ChainData};
///
/// let data = ChainData::new(50, 5, 3).generate()?;
/// let model = presets::by_name("cc-dp", 0)?.fit(&data)?;
/// # Ok::<(), linfa_multilabel::Error>(())
/// ```
///
/// # Errors
/// If `name` is not one of [`names`].
pub fn by_name(name: &str, seed: u64) -> Result<AnyEstimator> {
    if let Some((_, preset)) = PRESETS.iter().find(|(known, _)| *known == name) {
        return Ok(preset(seed));
    }
    let expected = format!("one of {}", names().collect::<Vec<_>>().join(", "));
    let found = format!("`{name}`");
    Err(Error::invalid_parameter("the method", found, expected))
}
