//! A chain held to a number of features.

use std::collections::HashMap;
use std::sync::Arc;

use super::keep_columns;
use crate::chain::LinkSequence;
use crate::data::{PerFeature, TrainingSet};
use crate::error::{Result, require_at_least};
use crate::estimator::{ChainParams, ClassifierChain, concerns_inference};
use crate::link::{LinearModel, Link};
use crate::model::{Estimator, MultiLabelModel, impl_fit};
use crate::observe::Stage;
use crate::transform::{Scale, Transform};

/// Fits a chain that reads at most a given number of features, for all labels together.
///
/// While the chain selects too many, the least important fifth of them is dropped, and the chain
/// is refitted on the rest. A feature's importance is `Σ p(1 − p)·(w·s)²` over the links, where
/// `w` is its weight, `s` its standard deviation, and `p` the share of rows with the link's label.
/// The search is greedy, so a better set of that size may exist.
///
/// The result is an ordinary [`ClassifierChain`] over all the features, with weight 0 on those
/// dropped. Any linear learner will do.
///
/// ```
/// use linfa_multilabel::{synthetic::CcnetData, *};
///
/// let data = CcnetData::new(300).generate()?;
/// let model = FeatureBudget::new(presets::ccnet(), 3).fit(&data)?;
/// assert_eq!(model.selected_features(), [0, 1, 2]);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias = "RFE", alias = "max_features")]
#[derive(Clone, Debug)]
#[must_use]
pub struct FeatureBudget {
    chain: ChainParams,
    max_features: usize,
}

impl FeatureBudget {
    /// Holds `chain` to `max_features`, which must be at least 1.
    pub fn new(chain: ChainParams, max_features: usize) -> Self {
        Self {
            chain,
            max_features,
        }
    }

    /// How many of `count` features the next round keeps.
    fn survivors(&self, count: usize) -> usize {
        (count - count.div_ceil(5)).max(self.max_features)
    }

    /// The most refits that can take `count` features down to the budget.
    fn rounds_from(&self, count: usize) -> usize {
        let counts = std::iter::successors(Some(count), |&count| Some(self.survivors(count)));
        counts
            .take_while(|&count| count > self.max_features)
            .count()
    }
}

impl Estimator for FeatureBudget {
    type Model = ClassifierChain;

    fn train(&self, data: &TrainingSet<'_>) -> Result<ClassifierChain> {
        self.validate()?;
        let mut chain = self.chain.train(data)?;
        let data_warnings = chain.sequence.data_warnings();
        let importance = Importance::new(data)?;
        let mut ranked = importance.rank(&chain)?;
        let mut rounds = self.rounds_from(ranked.len());
        data.observer().begin(Stage::Tuning, rounds)?;
        while ranked.len() > self.max_features {
            ranked.truncate(self.survivors(ranked.len()));
            ranked.sort_unstable();
            let narrow = data
                .muted()
                .with_records(keep_columns(data.records(), &ranked))?;
            chain = self.chain.train(&narrow)?;
            let links = chain
                .links()
                .iter()
                .map(|link| widen(link, &ranked, data.nfeatures()));
            chain.sequence =
                LinkSequence::new(data.schema().clone(), links.collect::<Result<_>>()?)?;
            chain.data_warnings.retain(concerns_inference);
            chain.data_warnings.splice(..0, data_warnings.clone());
            ranked = importance.rank(&chain)?;
            let before = std::mem::replace(&mut rounds, self.rounds_from(ranked.len()));
            data.observer().advance(before - rounds)?;
        }
        Ok(chain)
    }

    fn validate(&self) -> Result<()> {
        require_at_least("max_features", self.max_features, 1)?;
        self.chain.validate()
    }
}

impl_fit!(FeatureBudget);

struct Importance {
    deviations: PerFeature,
    /// `p(1 − p)` for each label.
    variances: Vec<f64>,
}

impl Importance {
    fn new(data: &TrainingSet<'_>) -> Result<Self> {
        let variance = |label| {
            let share = data.prevalence(label);
            share * (1.0 - share)
        };
        Ok(Self {
            deviations: Scale::standard().train(data)?.scales,
            variances: (0..data.nlabels()).map(variance).collect(),
        })
    }

    /// The chain's selected features, the most important first.
    fn rank(&self, chain: &ClassifierChain) -> Result<Vec<usize>> {
        let mut importances = HashMap::new();
        for link in chain.links() {
            let weights = link.linear()?.nonzero_weights();
            for (feature, weight) in weights.take_while(|entry| entry.0 < self.deviations.len()) {
                let effect = weight * self.deviations.get(feature);
                *importances.entry(feature).or_insert(0.0) +=
                    self.variances[link.label()] * effect * effect;
            }
        }
        let mut features = chain.selected_features();
        let importance = |feature| importances.get(&feature).copied().unwrap_or(0.0_f64);
        features.sort_by(|&a, &b| importance(b).total_cmp(&importance(a)));
        Ok(features)
    }
}

/// Turns a link fitted on the `kept` features into one over all `nfeatures`.
fn widen(link: &Link, kept: &[usize], nfeatures: usize) -> Result<Link> {
    let (label, parents) = (link.label(), link.parents().to_vec());
    if let Some(value) = link.constant_value() {
        return Ok(Link::constant(label, parents, nfeatures, value));
    }
    let narrow = link.linear()?;
    let place = |input: usize| match input.checked_sub(kept.len()) {
        None => kept[input],
        Some(parent) => nfeatures + parent,
    };
    let weights = (narrow.stored_weights()).map(|(input, weight)| (place(input), weight));
    let mut model = if link.model().gives_probabilities() {
        LinearModel::logistic([], narrow.intercept())
    } else {
        LinearModel::new([], narrow.intercept())
    };
    model = model.with_sparse_weights(nfeatures + parents.len(), weights)?;
    if let Some(convergence) = link.model().convergence() {
        model = model.with_convergence(convergence);
    }
    if let Some((l1, l2)) = narrow.penalty() {
        model = model.with_penalty(l1, l2);
    }
    Ok(Link::fitted(label, parents, nfeatures, Arc::new(model)))
}
