//! Binary relevance, the classifier chain and the ensemble of chains.

use std::collections::HashSet;
use std::sync::Arc;

use ndarray::Array2;

use super::interface::single_outputs;
use super::{
    Inference, LabelDistribution, Link, LinkSequence, Margin, MultiLabelModel, Needs, Outputs,
    Rule, SecondStage, Structure, TermTable, above, consistent_outputs, labels_by_blocks,
    no_probabilities, strictest_schema,
};
use crate::data::{AsFeatures, Features, Schema};
use crate::error::Result;
use crate::numeric::{log_odds, sigmoid, sorted_set};
use crate::warning::Warning;

/// Binary relevance, BR: each label is predicted from the features alone.
///
/// Each link minimises its learner's objective. There are no other parameters.
///
/// ```
/// use linfa_multilabel::{ndarray::array, *};
///
/// let y = array![[true, false], [true, false], [false, true], [false, true]];
/// let data = MultiLabelData::new(array![[-2.0], [-1.0], [1.0], [2.0]], &y)?;
/// let model = BinaryRelevance::params(LinearSvm::new()).fit(&data)?;
/// assert_eq!(model.try_predict(&data)?, y);
/// # Ok::<(), Error>(())
/// ```
#[doc(
    alias = "BR",
    alias = "OneVsRestClassifier",
    alias = "MultiOutputClassifier"
)]
#[derive(Clone, Debug)]
pub struct BinaryRelevance(
    /// Its links have no parents, and are in label order.
    pub(crate) ClassifierChain,
);

impl BinaryRelevance {
    /// The links, in label order.
    pub fn links(&self) -> &[Link] {
        self.0.links()
    }

    /// The weights, with a row per label and a column per feature, if the links are linear.
    ///
    /// The table is dense. For millions of features, read each link's
    /// [`nonzero_weights`](crate::LinearModel::nonzero_weights).
    pub fn coefficients(&self) -> Option<Array2<f64>> {
        self.0.coefficients()
    }

    pub(super) fn as_chains(&self) -> Chains<'_> {
        Chains {
            kind: ChainKind::Relevance,
            members: std::slice::from_ref(&self.0),
            inference: self.0.inference,
            data_warnings: &self.0.data_warnings,
        }
    }
}

/// A classifier chain: each label is predicted from the features and the labels before it.
///
/// Each link minimises its learner's objective on the true earlier labels, and predicts from the
/// predicted ones. CC, GCC, CC-Greedy, CC-DP and CCnet are choices of learner and orderer, which
/// [`presets`](crate::presets) names.
///
/// If the links give probabilities, the chain is a joint [`distribution`](Self::distribution) of
/// the labels, and an [`Inference`] can predict for the metric that you care about.
/// `probabilities` gives the marginals. `decision_function` gives the links' scores under greedy
/// inference, and the marginals' log-odds under the rules that search or sample.
///
/// A chain of margins can have a [second stage](crate::ChainParams::second_stage) instead, which gives
/// its probabilities, their log-odds as its scores, and its label sets.
///
/// | Parameter | Default |
/// |---|---|
/// | [`order`](crate::ChainParams::order) | the data's label order |
/// | [`inference`](crate::ChainParams::inference) | greedy |
/// | [`second_stage`](crate::ChainParams::second_stage) | none |
///
/// ```
/// use linfa_multilabel::{ndarray::array, *};
///
/// let y = array![[true, false], [true, false], [false, true], [false, true]];
/// let data = MultiLabelData::new(array![[-2.0], [-1.0], [1.0], [2.0]], &y)?;
/// let model = ClassifierChain::params(LinearSvm::new()).order(FixedOrder::new([1, 0])).fit(&data)?;
/// assert_eq!(model.order(), [1, 0]);
/// assert_eq!(model.try_predict(&data)?, y);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias = "CC")]
#[derive(Clone, Debug)]
pub struct ClassifierChain {
    pub(crate) sequence: LinkSequence,
    /// Passes `validate_for` on `sequence`.
    pub(crate) inference: Inference,
    /// Only with greedy inference, and never in an ensemble.
    pub(crate) stage: Option<Arc<SecondStage>>,
    /// What the fit noticed in the training data.
    pub(crate) data_warnings: Vec<Warning>,
}

impl ClassifierChain {
    /// Joins links that a [`LinkFitter`](crate::LinkFitter) has fitted on data with this `schema`.
    /// The chain predicts greedily.
    ///
    /// # Errors
    /// Unless there is one link per label, each after its parents, also those of a hierarchy. If a link was fitted on features
    /// or labels of other names, or in another order.
    pub fn from_links(schema: &Schema, links: Vec<Link>) -> Result<Self> {
        let sequence = LinkSequence::new(schema.clone(), links)?;
        sequence.require_parents_first()?;
        Ok(Self {
            data_warnings: sequence.data_warnings(),
            sequence,
            inference: Inference::greedy(),
            stage: None,
        })
    }

    /// The same links, predicting by another rule.
    ///
    /// # Errors
    /// If a parameter is out of range, or the rule needs probabilities that the links do not give.
    pub fn with_inference(mut self, inference: Inference) -> Result<Self> {
        inference.validate_for(&self.sequence)?;
        self.stage.take_if(|_| inference.rule != Rule::Greedy);
        self.inference.replace(inference, &mut self.data_warnings);
        Ok(self)
    }

    /// The rule by which the chain predicts.
    pub fn inference(&self) -> Inference {
        self.inference
    }

    /// The probability above which a label is predicted, if the chain has a second stage.
    pub fn threshold(&self) -> Option<f64> {
        self.stage.as_ref().map(|stage| stage.threshold)
    }

    /// The joint distribution of the labels for each row of `x`: the probability of a label set,
    /// the likeliest sets, and prediction with some labels known.
    ///
    /// # Errors
    /// If the links give no probabilities. Otherwise as [`Schema::admit`].
    pub fn distribution<'a>(&'a self, x: &'a dyn AsFeatures) -> Result<LabelDistribution<'a>> {
        self.as_chains().distribution(x)
    }

    /// Each label's probability given the greedy predictions of the labels before it.
    ///
    /// This is what scikit-learn's chain calls `predict_proba`. It takes the earlier predictions
    /// for certain, so it differs from the marginals that
    /// [`probabilities`](MultiLabelModel::probabilities) gives, and is much cheaper.
    ///
    /// # Errors
    /// If the links give no probabilities. Otherwise as [`Schema::admit`].
    pub fn greedy_conditionals(&self, x: &dyn AsFeatures) -> Result<Array2<f64>> {
        if !self.sequence.gives_probabilities() {
            return Err(no_probabilities());
        }
        let scores = self.sequence.greedy_scores(&self.schema().admit(x)?)?;
        Ok(scores.mapv_into(sigmoid))
    }

    /// The labels, in the order in which they are predicted.
    pub fn order(&self) -> &[usize] {
        self.sequence.order()
    }

    /// The links, in chain order.
    pub fn links(&self) -> &[Link] {
        self.sequence.links()
    }

    /// Each link's ‖w‖⁴, in chain order, if the links have weight norms. [`Link::cost`] also
    /// gives the geometric cost.
    pub fn link_costs(&self) -> Option<Vec<f64>> {
        self.links()
            .iter()
            .map(|link| link.cost(Margin::Published))
            .collect()
    }

    /// The sum of the link costs: Liu & Tsang's Q′, which the searching orderers lower.
    pub fn margin_cost(&self) -> Option<f64> {
        Some(self.link_costs()?.iter().sum())
    }

    /// The weights, with a row per label and a column per feature, if the links are linear. The
    /// parents' weights and the intercepts are on the [`links`](Self::links).
    ///
    /// The table is dense. For millions of features, read each link's
    /// [`nonzero_weights`](crate::LinearModel::nonzero_weights).
    pub fn coefficients(&self) -> Option<Array2<f64>> {
        self.sequence.coefficients()
    }

    pub(super) fn as_chains(&self) -> Chains<'_> {
        Chains {
            kind: ChainKind::Chain,
            members: std::slice::from_ref(self),
            inference: self.inference,
            data_warnings: &self.data_warnings,
        }
    }
}

/// An ensemble of classifier chains in random orders, ECC.
///
/// A label's score is the share of chains that predict it, and it is predicted above one half.
/// With [`Inference::soft_vote`], it is the mean of their probabilities instead.
///
/// If the links give probabilities, the ensemble's joint [`distribution`](Self::distribution) is
/// the mean of its chains'. The other [`Inference`] rules predict from that (EPCC), and score each
/// label by its marginal, which `probabilities` gives under any rule.
///
/// | Parameter | Default | Range |
/// |---|---|---|
/// | [`chains`](crate::EnsembleParams::chains) | 10 | at least 1 |
/// | [`seed`](crate::EnsembleParams::seed) | 0 | |
/// | [`resample`](crate::EnsembleParams::resample) | off | |
/// | [`inference`](crate::EnsembleParams::inference) | greedy | |
///
/// ```
/// use linfa_multilabel::{ndarray::array, *};
///
/// let y = array![[true, false], [true, false], [false, true], [false, true]];
/// let data = MultiLabelData::new(array![[-2.0], [-1.0], [1.0], [2.0]], &y)?;
/// let model = EnsembleChain::params(LinearSvm::new()).chains(5).seed(7).fit(&data)?;
/// assert_eq!(model.try_predict(&data)?, y);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias = "ECC")]
#[derive(Clone, Debug)]
pub struct EnsembleChain {
    /// Never empty. All have one schema, and their own inference is greedy.
    pub(crate) chains: Vec<ClassifierChain>,
    /// Passes `validate_for` on every chain.
    pub(crate) inference: Inference,
    /// What the fit noticed in the training data. The chains have none of their own.
    pub(crate) data_warnings: Vec<Warning>,
}

impl EnsembleChain {
    pub(crate) fn new(
        chains: Vec<ClassifierChain>,
        inference: Inference,
        data_warnings: Vec<Warning>,
    ) -> Result<Self> {
        Self {
            chains,
            inference,
            data_warnings,
        }
        .with_inference(inference)
    }

    /// The member chains.
    pub fn chains(&self) -> &[ClassifierChain] {
        &self.chains
    }

    /// The same chains, predicting by another rule.
    ///
    /// # Errors
    /// If a parameter is out of range, or the rule needs probabilities that the links do not give.
    pub fn with_inference(mut self, inference: Inference) -> Result<Self> {
        for chain in &self.chains {
            inference.validate_for(&chain.sequence)?;
        }
        self.inference.replace(inference, &mut self.data_warnings);
        Ok(self)
    }

    /// The rule by which the ensemble predicts.
    pub fn inference(&self) -> Inference {
        self.inference
    }

    /// The mean of the chains' joint distributions of the labels, for each row of `x`.
    ///
    /// # Errors
    /// If the links give no probabilities. Otherwise as [`Schema::admit`].
    pub fn distribution<'a>(&'a self, x: &'a dyn AsFeatures) -> Result<LabelDistribution<'a>> {
        self.as_chains().distribution(x)
    }

    pub(super) fn as_chains(&self) -> Chains<'_> {
        Chains {
            kind: ChainKind::Ensemble,
            members: &self.chains,
            inference: self.inference,
            data_warnings: &self.data_warnings,
        }
    }
}

/// The three types predict through one view of their chains.
macro_rules! impl_model {
    ($($model:ty),*) => {$(
        impl MultiLabelModel for $model {
            fn schema(&self) -> &Schema {
                self.as_chains().schema()
            }

            single_outputs!();

            fn outputs(&self, x: &dyn AsFeatures, needs: Needs) -> Result<Outputs> {
                consistent_outputs(self.schema(), needs, &|needs| self.as_chains().outputs(x, needs))
            }

            fn selected_features(&self) -> Vec<usize> {
                self.as_chains().selected_features()
            }

            fn warnings(&self) -> Vec<Warning> {
                self.as_chains().warnings()
            }

            fn structure(&self) -> Structure<'_> {
                Structure::Chains(self.as_chains())
            }
        }
    )*};
}

impl_model!(BinaryRelevance, ClassifierChain, EnsembleChain);

/// Binary relevance, a chain or an ensemble, as the rest of the crate sees it.
#[derive(Clone, Copy, Debug)]
pub struct Chains<'a> {
    pub(crate) kind: ChainKind,
    /// Never empty. Only an ensemble has more than one.
    pub(crate) members: &'a [ClassifierChain],
    pub(crate) inference: Inference,
    pub(crate) data_warnings: &'a [Warning],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ChainKind {
    Relevance,
    Chain,
    Ensemble,
}

impl<'a> Chains<'a> {
    pub(crate) fn sequences(self) -> Vec<&'a LinkSequence> {
        self.members.iter().map(|chain| &chain.sequence).collect()
    }

    pub(crate) fn stage(self) -> Option<&'a SecondStage> {
        self.members[0].stage.as_deref()
    }

    /// Whether the links themselves do.
    pub(crate) fn gives_probabilities(self) -> bool {
        self.members
            .iter()
            .all(|chain| chain.sequence.gives_probabilities())
    }

    fn schema(self) -> &'a Schema {
        strictest_schema(self.members.iter().map(|chain| &chain.sequence))
    }

    /// Whether the links give the labels' joint distribution. Under a taxonomy that takes links that read their parents,
    /// since the others give a child's probability whether or not its parent is present.
    pub(crate) fn is_joint(self) -> bool {
        let reads_labels = || self.members.iter().any(|it| it.sequence.reads_labels());
        self.stage().is_none() && (self.schema().taxonomy.is_none() || reads_labels())
    }

    fn distribution(self, x: &'a dyn AsFeatures) -> Result<LabelDistribution<'a>> {
        if self.is_joint() {
            return LabelDistribution::new(self.sequences(), x, self.inference);
        }
        let (schema, x) = (self.schema(), self.admit(x)?);
        let (scores, inference) = match self.stage() {
            Some(stage) => (self.staged_scores(stage, &x)?, Inference::marginal()),
            None if self.gives_probabilities() => {
                (self.members[0].sequence.greedy_scores(&x)?, self.inference)
            }
            None => return Err(no_probabilities()),
        };
        let probabilities = scores.mapv_into(sigmoid);
        Ok(LabelDistribution::independent(
            schema,
            probabilities,
            &x,
            inference,
        ))
    }

    /// The table that scores raw text, if the model has a second stage and suits one.
    pub(crate) fn term_table(self) -> Option<&'a TermTable> {
        self.stage()
            .and_then(|_| self.members[0].sequence.term_table())
    }

    /// As [`Schema::admit`], but text stays raw for a [`Self::term_table`].
    fn admit<'x>(self, x: &'x dyn AsFeatures) -> Result<Features<'x>> {
        let x = self.schema().features_of(x)?;
        match TermTable::is_input(&x, self.schema()) && self.term_table().is_some() {
            true => Ok(x),
            false => self.schema().admit_features(x),
        }
    }

    fn staged_scores(self, stage: &SecondStage, x: &Features<'_>) -> Result<Array2<f64>> {
        let margins = match x
            .texts()
            .first()
            .and_then(|it| Some((it, self.term_table()?)))
        {
            Some((texts, table)) => table.margins(texts),
            None => self.members[0].sequence.greedy_scores(x)?,
        };
        let mut scores = stage.scores(margins, x)?;
        (self.schema().taxonomy.iter()).for_each(|it| it.raise_parents(&mut scores));
        Ok(scores)
    }

    fn staged_outputs(
        self,
        stage: &SecondStage,
        x: &Features<'_>,
        needs: Needs,
    ) -> Result<Outputs> {
        let labels = |scores: &Array2<f64>| {
            above(
                scores.view(),
                &stage.least_scores(),
                stage.at_least_one,
                self.schema(),
            )
        };
        if needs == Needs::LABELS {
            let predict = |x: &Features<'_>| Ok(labels(&self.staged_scores(stage, x)?));
            return Ok(Outputs {
                labels: Some(labels_by_blocks(x, stage.labels.len(), &predict)?),
                ..Outputs::default()
            });
        }
        let scores = self.staged_scores(stage, x)?;
        Ok(Outputs {
            labels: needs.labels.then(|| labels(&scores)),
            ranking: needs.ranking.then(|| scores.clone()),
            ..Outputs::of_scores(
                scores,
                true,
                Needs {
                    labels: false,
                    ..needs
                },
            )
        })
    }

    fn outputs(self, x: &dyn AsFeatures, needs: Needs) -> Result<Outputs> {
        if !matches!(self.inference.rule, Rule::Greedy | Rule::SoftVote) {
            let mut outputs = self.distribution(x)?.outputs(needs)?;
            if self.kind == ChainKind::Chain {
                outputs.scores = outputs
                    .scores
                    .map(|marginals| marginals.mapv_into(log_odds));
            }
            return Ok(outputs);
        }
        let x = self.admit(x)?;
        if let Some(stage) = self.stage() {
            return self.staged_outputs(stage, &x, needs);
        }
        let is_independent = self.kind == ChainKind::Relevance;
        let probabilities = needs.probabilities && self.gives_probabilities();
        let ranking = needs.ranking && (is_independent || !self.gives_probabilities());
        let only = &self.members[0].sequence;
        let mut outputs = Outputs::default();
        if self.kind == ChainKind::Ensemble {
            if needs.labels || needs.scores || ranking {
                let votes = self.votes(&x)?;
                outputs.labels = needs.labels.then(|| votes.mapv(|share| share > 0.5));
                outputs.ranking = ranking.then(|| votes.clone());
                outputs.scores = needs.scores.then_some(votes);
            }
        } else if needs.scores || ranking || (probabilities && is_independent) {
            let scores = only.greedy_scores(&x)?;
            let ranking = ranking.then(|| scores.clone());
            outputs = Outputs::of_scores(scores, probabilities && is_independent, needs);
            outputs.ranking = ranking;
        } else if needs.labels {
            outputs.labels = Some(only.greedy_labels(&x)?);
        }
        if probabilities && !is_independent {
            outputs.probabilities = Some(self.distribution(&x)?.marginals()?);
        }
        Ok(outputs)
    }

    /// The share of the chains that predict each label, or under a soft vote their mean probability.
    fn votes(self, x: &Features<'_>) -> Result<Array2<f64>> {
        let is_soft = self.inference.rule == Rule::SoftVote;
        let mut votes = Array2::zeros((x.nrows(), self.schema().nlabels()));
        for chain in self.members {
            votes.zip_mut_with(&chain.sequence.greedy_scores(x)?, |votes, &score| {
                *votes += if is_soft {
                    sigmoid(score)
                } else {
                    f64::from(score > 0.0)
                };
            });
        }
        Ok(votes / self.members.len() as f64)
    }

    fn selected_features(self) -> Vec<usize> {
        let mut all = Vec::new();
        for chain in self.members {
            all.extend(chain.sequence.selected_features());
        }
        sorted_set(all)
    }

    fn warnings(self) -> Vec<Warning> {
        let of_links = self
            .members
            .iter()
            .flat_map(|chain| chain.sequence.link_warnings());
        with_distinct(self.data_warnings, of_links.collect())
    }
}

/// A model's `own` warnings, and then those of its parts without repeats.
pub(super) fn with_distinct(own: &[Warning], mut of_parts: Vec<Warning>) -> Vec<Warning> {
    let mut seen = HashSet::new();
    of_parts.retain(|warning| seen.insert(format!("{warning:?}")));
    [own, &of_parts].concat()
}
