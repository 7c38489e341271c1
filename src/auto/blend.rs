//! A blend that chooses its own members, weights and decision rule.

use super::decision::ChosenRule;
use super::members::candidates;
use super::trial::MemberTrial;
use super::{many, text};
use crate::data::{TrainingSet, Vectoriser};
use crate::error::Result;
use crate::evaluation::metrics::Metric;
use crate::fit::stage::FEWEST_GROUPS;
use crate::model::{Blend, Estimator, impl_fit};

/// Held-out rows that are enough to weight the members.
const ROWS_FOR_WEIGHTS: usize = 800;
/// Thresholds need more, for the sake of the rare labels.
const ROWS_FOR_THRESHOLDS: usize = 5000;
/// Micro-F1 has one threshold, and a custom metric is computed afresh for each that is tried.
const ROWS_FOR_ONE_THRESHOLD: usize = 2000;

/// The parameters of [`presets::auto`](crate::presets::auto): a [`Blend`] that chooses its members,
/// their weights and its decision rule for one metric, from the training rows alone.
///
/// 1. Three members are tuned: ridge logistic chains as in [`AutoParams`](crate::AutoParams), chains of
///    [`KernelLogistic`](crate::KernelLogistic) links, and [`BoostedTrees`](crate::BoostedTrees). With a
///    [`min_support`](crate::TrainingSet::with_min_support) of 1, a [`LabelForest`](crate::LabelForest) is a fourth.
/// 2. Smaller copies of them are fitted in up to four folds, until about 800 rows have been held out. On large data they
///    train on a third of the rows, within 3,000 to 20,000. The weights are the mean of all weightings, each counted by exp(−squared error of the marginals).
///    After each fold, a member whose weight is under 0.1 is dropped, and costs nothing more.
/// 3. Subset accuracy gets the likeliest set, Example-F1 the F-measure maximiser, and Hamming loss and the
///    metrics of scores the marginals. Micro-F1 gets one threshold, tuned on about 2,000 held-out rows. For any other
///    metric, those rules and tuned thresholds are compared on about 5,000, or 2,000 for a custom metric.
/// 4. The members that are left are fitted on all the rows.
///
/// Data with a text column gets one member instead: an SVM for each label, whose terms, C, second stage, rule and
/// share of any [encoder](crate::MultiLabelData::with_encoder) are chosen on held-out rows. `docs/auto.md` has the method. From 500 labels, or 200 on text, the one member
/// is the chain of [`many_labels`](crate::presets::many_labels), with its threshold tuned for the metric.
///
/// [`Blend::choices`] says what was chosen and why. Features may be missing, have outliers and be in any units, and only
/// the ratios of the row weights matter. Rows in which no
/// label is known are left out. With under 24 rows or groups, the linear chains are the only member. With more
/// labels there are fewer chains, and with more rows fewer folds, landmarks, chains and trees.
///
/// | Parameter | Default |
/// |---|---|
/// | [`seed`](Self::seed) | 0 |
///
/// ```
/// use linfa_multilabel::{metrics::Metric, synthetic::ChainData, *};
///
/// let data = ChainData::new(100, 5, 3).generate()?;
/// let model = presets::auto(Metric::micro_f1()).fit(&data)?;
/// assert!(metrics::micro_f1(data.targets()?, &model.try_predict(&data)?)? > 0.7);
/// println!("{}", model.choices().join("\n"));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct AutoBlendParams {
    metric: Metric,
    seed: u64,
}

impl AutoBlendParams {
    pub(crate) fn new(metric: Metric) -> Self {
        Self { metric, seed: 0 }
    }

    /// Sets the seed of the folds, the label orders, the landmarks and the trees.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }
}

impl Estimator for AutoBlendParams {
    type Model = Blend;

    fn train(&self, data: &TrainingSet<'_>) -> Result<Blend> {
        self.validate()?;
        data.records().require_no_infinity()?;
        let (rows, mut choices) = (data.informative_rows()?, Vec::new());
        let mut data = data.clone();
        if let (others @ 1.., all) = (data.nrows() - rows.len(), data.nrows()) {
            choices.push(format!(
                "Rows: {others} of {all} left out, as they have no known label or no weight."
            ));
            data = data.select_rows(&rows)?;
        }
        let data = data.with_mean_weight_of_one()?;
        if many::is_needed(&data) {
            return many::train(&self.metric, &data, self.seed, choices);
        }
        if data.records().has_text() || data.schema().has_terms() {
            return text::train(&self.metric, &data, self.seed, choices);
        }
        let data = data.vectorised()?;
        let members = candidates(&data, &self.metric, self.seed, &mut choices)?;
        let enough = match self.metric.optimum() {
            Some(_) => ROWS_FOR_WEIGHTS,
            None if self.metric.is_custom() || self.metric.is_micro_f1() => ROWS_FOR_ONE_THRESHOLD,
            None => ROWS_FOR_THRESHOLDS,
        };
        let trial = (data.groups_or_rows().count >= FEWEST_GROUPS)
            .then(|| MemberTrial::run(&data, &members, enough, self.seed, &mut choices))
            .transpose()?;
        if trial.is_none() {
            choices.push(format!("{}: the only member.", members[0].name));
        }
        let decision = ChosenRule::choose(&self.metric, trial.as_ref())?;
        choices.push(decision.choice);
        let mut params = Blend::params();
        for (at, weight) in trial.map_or(vec![(0, 1.0)], |trial| trial.weights) {
            params = params.member(weight, members[at].full.clone());
        }
        let mut blend = params.inference(decision.inference).train(&data)?;
        blend.decision = decision.thresholds.unwrap_or(blend.decision);
        blend.choices = choices;
        Ok(blend)
    }

    fn validate(&self) -> Result<()> {
        self.metric.validate()
    }

    fn usual_vectoriser(&self, data: &TrainingSet<'_>) -> Vectoriser {
        match many::is_needed(data) {
            true => many::chain(self.metric.clone()).usual_vectoriser(data),
            false => Vectoriser::new(),
        }
    }

    fn takes_raw_text(&self) -> bool {
        true
    }
}

impl_fit!(AutoBlendParams);
