//! The questions that a probabilistic chain can answer about a batch of rows.

use std::sync::Arc;

use ndarray::{Array1, Array2, ArrayBase, Data, Ix2};

use super::Inference;
use super::mixture::Mixture;
use super::rule::require_kept;
use super::tree::{Evidence, Member, Source};
use crate::data::{AsFeatures, AsLabels, FeatureMatrix, Features, Schema};
use crate::error::{Error, Result, require_count};
use crate::model::{LinkSequence, Needs, Outputs, consistent_outputs, required, strictest_schema};
use crate::parallel;

/// The joint distribution of the labels, `P(y | x)`, for each row of a batch.
///
/// The method `distribution` of a [chain](crate::ClassifierChain), an [ensemble](crate::EnsembleChain),
/// a [forest](crate::LabelForest) or a [blend](crate::Blend) gives one. It follows the
/// model's [`Inference`], and computes nothing until asked.
///
/// ```
/// use linfa_multilabel::{ndarray::array, *};
///
/// // The feature says nothing, but the two labels always agree.
/// let y = array![[1, 1], [1, 1], [0, 0], [0, 0], [0, 0]];
/// let data = MultiLabelData::new(array![[0.0], [0.0], [0.0], [0.0], [0.0]], &y)?;
/// let model = presets::pcc().learner(Logistic::new().c(100.0)).fit(&data)?;
///
/// let x = array![[0.0]];
/// let labels = model.distribution(&x)?;
/// let top = &labels.likeliest(2)?[0];
/// assert_eq!(top[0].labels, [false, false]);
/// assert_eq!(top[1].labels, [true, true]);
/// assert!(labels.probability_of(&array![[1, 0]])?[0] < 0.05);
///
/// // Knowing the second label changes the first, though that comes earlier in the chain.
/// let labels = labels.given(&array![[None, Some(true)]])?;
/// assert!(labels.marginals()?[[0, 0]] > 0.9);
/// assert_eq!(labels.predict()?, array![[true, true]]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct LabelDistribution<'a> {
    /// Never empty.
    members: Vec<Member<'a>>,
    schema: &'a Schema,
    inference: Inference,
    known: Option<Array2<Option<bool>>>,
}

/// A label set with its probability. See [`LabelDistribution::likeliest`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LabelSet {
    /// A value per label, in the training data's label order.
    pub labels: Vec<bool>,
    /// The probability of exactly this set, given the features and any known labels.
    pub probability: f64,
}

impl<'a> LabelDistribution<'a> {
    pub(crate) fn new(
        chains: Vec<&'a LinkSequence>,
        x: &'a dyn AsFeatures,
        inference: Inference,
    ) -> Result<Self> {
        let schema = strictest_schema(chains.iter().copied());
        let sources: Result<Vec<_>> = chains.into_iter().map(Source::chain).collect();
        Ok(Self::of(sources?, schema, schema.admit(x)?, inference))
    }

    /// The plain mean of sources that all read `x`. There is at least one.
    pub(crate) fn of(
        sources: impl IntoIterator<Item = Source<'a>>,
        schema: &'a Schema,
        x: Features<'a>,
        inference: Inference,
    ) -> Self {
        let x = Arc::new(x);
        let member = |source| Member {
            source,
            x: x.clone(),
            weight: 1.0,
        };
        Self {
            members: sources.into_iter().map(member).collect(),
            schema,
            inference,
            known: None,
        }
    }

    /// Independent labels that have these probabilities in the rows of `x`.
    pub(crate) fn independent(
        schema: &'a Schema,
        mut probabilities: Array2<f64>,
        x: &Features<'_>,
        inference: Inference,
    ) -> Self {
        (schema.taxonomy.iter()).for_each(|it| it.settle_probabilities(&mut probabilities));
        let probabilities = FeatureMatrix::from(probabilities).with_origins_of(x);
        Self::of([Source::Independent], schema, probabilities, inference)
    }

    /// The weighted mean of distributions of the same rows and labels. There is at least one, and the
    /// weights are above 0.
    pub(crate) fn mix(parts: Vec<(f64, Self)>, schema: &'a Schema, inference: Inference) -> Self {
        let total: f64 = parts.iter().map(|(weight, _)| weight).sum();
        let count: usize = parts.iter().map(|(_, part)| part.members.len()).sum();
        let mut members = Vec::new();
        for (weight, part) in parts {
            let factor = weight / total * count as f64 / part.members.len() as f64;
            for mut member in part.members {
                member.weight = (member.weight * factor).max(f64::MIN_POSITIVE);
                members.push(member);
            }
        }
        Self {
            members,
            schema,
            inference,
            known: None,
        }
    }

    /// Conditions on the labels that are `Some`, in place of any given before.
    /// [`MultiLabelData::partial_targets`](crate::MultiLabelData::partial_targets) has this form.
    ///
    /// A known label informs every other one, except under the two greedy rules, where it informs
    /// only the later ones. A label that was constant in training informs none. Probabilities of
    /// sets are divided by that of the known labels, which is summed as the marginals are.
    ///
    /// # Errors
    /// Unless `known` has a row per example and a column per label, and agrees with any hierarchy and exclusive groups.
    pub fn given<S>(mut self, known: &ArrayBase<S, Ix2>) -> Result<Self>
    where
        S: Data<Elem = Option<bool>>,
    {
        self.require_shape(known.dim())?;
        let mut known = known.to_owned();
        if let Some(taxonomy) = &self.schema.taxonomy {
            for (row, known) in known.rows_mut().into_iter().enumerate() {
                taxonomy.infer_known(known).map_err(|label| {
                    let label = self.schema.label(label);
                    let cause = format!(
                        "the known labels of row {row} (from 0) both imply and rule out {label}"
                    );
                    Error::Taxonomy { cause }
                })?;
            }
        }
        self.known = Some(known);
        Ok(self)
    }

    /// The label set that the model's [`Inference`] picks for each row. Known labels are kept.
    ///
    /// # Errors
    /// If an exact search exceeds its budget, or a link fails.
    pub fn predict(&self) -> Result<Array2<bool>> {
        required(self.outputs(Needs::LABELS)?.labels)
    }

    /// The probability of each label, summed over the values of the other unknown ones: exactly, or
    /// from a sample, as [`Inference::samples`] says.
    ///
    /// # Errors
    /// If a link fails.
    pub fn marginals(&self) -> Result<Array2<f64>> {
        required(self.outputs(Needs::PROBABILITIES)?.probabilities)
    }

    /// For each row, the probability that its labels are exactly that row of `y`.
    ///
    /// # Errors
    /// If `y` has the wrong shape or a value other than 0 and 1, or a link fails.
    pub fn probability_of(&self, y: &dyn AsLabels) -> Result<Array1<f64>> {
        let y = y.to_labels(self.schema.label_names())?;
        self.require_shape(y.dim())?;
        let probabilities = self.each_row(|row, mixture| {
            let log = mixture.log_probability(&y.row(row).to_vec())?;
            Ok(conditional(log, mixture.log_evidence()?))
        })?;
        Ok(probabilities.into())
    }

    /// For each row, its `k` likeliest label sets, likeliest first. There are fewer if no more are
    /// possible. The search is exact, unless the model's rule is [`Inference::beam`].
    ///
    /// # Errors
    /// If `k` is 0 or above 2²², the search exceeds [`Inference::max_nodes`], or a link fails.
    #[doc(alias = "top_k")]
    pub fn likeliest(&self, k: usize) -> Result<Vec<Vec<LabelSet>>> {
        require_kept("k", k)?;
        self.each_row(|_, mixture| {
            let (mut sets, log_evidence) = (mixture.likeliest(k)?, mixture.log_evidence()?);
            let top = sets[0].1;
            sets.retain(|(_, log)| conditional(*log, top) > 0.0);
            let sets = sets.into_iter().map(|(labels, log)| LabelSet {
                labels,
                probability: conditional(log, log_evidence),
            });
            Ok(sets.collect())
        })
    }

    /// The predictions and the marginals, which are both the scores and the probabilities.
    pub(crate) fn outputs(&self, needs: Needs) -> Result<Outputs> {
        consistent_outputs(self.schema, needs, &|needs| self.inferred(needs))
    }

    fn inferred(&self, needs: Needs) -> Result<Outputs> {
        let (labels, marginals) = match (needs.labels, needs.scores || needs.probabilities) {
            (true, true) => {
                let rows = self.each_row(|_, mixture| mixture.predict_with_marginals())?;
                let shape = (self.nrows(), self.schema.nlabels());
                let labels = Array2::from_shape_fn(shape, |(row, at)| rows[row].0[at]);
                let marginals = Array2::from_shape_fn(shape, |(row, at)| rows[row].1[at]);
                (Some(labels), Some(marginals))
            }
            (true, false) => (Some(self.table(|_, it| it.predict())?), None),
            (false, true) => (None, Some(self.table(|_, it| it.marginals())?)),
            (false, false) => (None, None),
        };
        Ok(Outputs::of_probabilities(labels, marginals, needs))
    }

    fn nrows(&self) -> usize {
        self.members[0].x.nrows()
    }

    fn require_shape(&self, (nrows, nlabels): (usize, usize)) -> Result<()> {
        require_count("label rows", self.nrows(), nrows)?;
        require_count("labels", self.schema.nlabels(), nlabels)
    }

    fn evidence(&self, row: usize) -> Vec<Evidence> {
        let Some(known) = &self.known else {
            return vec![Evidence::Unknown; self.schema.nlabels()];
        };
        let is_constant = |label| self.members.iter().all(|member| member.is_constant(label));
        let classify = |(label, known): (usize, &Option<bool>)| match *known {
            None => Evidence::Unknown,
            Some(value) if is_constant(label) => Evidence::Uninformative(value),
            Some(value) => Evidence::Known(value),
        };
        known.row(row).iter().enumerate().map(classify).collect()
    }

    fn table<T: Send>(
        &self,
        answer: impl Fn(usize, &Mixture<'_>) -> Result<Vec<T>> + Sync,
    ) -> Result<Array2<T>> {
        let cells = self.each_row(answer)?.into_iter().flatten().collect();
        let shape = (self.nrows(), self.schema.nlabels());
        Ok(Array2::from_shape_vec(shape, cells).expect("one value per row and label"))
    }

    fn each_row<T: Send>(
        &self,
        answer: impl Fn(usize, &Mixture<'_>) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let answer_row = |row: usize| {
            let evidence = self.evidence(row);
            let mixture = Mixture::new(&self.members, row, &evidence, self.schema, self.inference)?;
            answer(row, &mixture)
        };
        // Blocks double in size, so a search that fails on every row fails soon.
        let mut answers = Vec::with_capacity(self.nrows());
        while answers.len() < self.nrows() {
            let done = answers.len();
            match done.min(self.nrows() - done) {
                0 | 1 => answers.push(answer_row(done)?),
                count => answers.extend(parallel::try_map(count, |at| answer_row(done + at))?),
            }
        }
        Ok(answers)
    }
}

/// A sampled divisor may be a little too small, hence the cap.
fn conditional(log_joint: f64, log_evidence: f64) -> f64 {
    (log_joint - log_evidence).exp().min(1.0)
}
