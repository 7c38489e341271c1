//! The methods with ridge logistic links, and the blend that starts from them.

use crate::auto::{AutoBlendParams, AutoParams};
use crate::evaluation::metrics::Metric;
use crate::fit::estimator::{
    BinaryRelevance, ChainParams, ClassifierChain, EnsembleChain, EnsembleParams, RelevanceParams,
};
use crate::learner::Logistic;
use crate::learner::tuning::TuningRule;
use crate::model::inference::Inference;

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
/// SVMs instead.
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
