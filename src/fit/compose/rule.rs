//! The parameters of a decision rule, and fitting one.

use super::precision::precise_threshold;
use super::thresholds::{conformal_threshold, tune_thresholds};
use crate::data::{Schema, TrainingSet};
use crate::error::{
    Error, Result, require_at_least, require_count, require_open_share, require_parameter,
};
use crate::evaluation::folds::{Folds, Split};
use crate::evaluation::metrics::Metric;
use crate::evaluation::validation::predict_out_of_fold;
use crate::model::{
    Basis, Cut, Decision, Estimator, MultiLabelModel, Needs, Pipeline, if_supported,
};
use crate::observe::Stage;

/// How a [`Pipeline`](crate::Pipeline) turns its model's outputs into label sets.
///
/// The rule is part of the fitted pipeline: it is cross-validated and saved with it. It changes
/// neither the scores nor the probabilities, nor what a chain feeds to its later links.
///
/// | Choice; the last one set holds | Predicts | Reads, unless [`basis`](Self::basis) is set |
/// |---|---|---|
/// | none | what the model predicts | scores |
/// | [`threshold`](Self::threshold), [`label_thresholds`](Self::label_thresholds) | the labels strictly above it | probabilities |
/// | [`tune_threshold`](Self::tune_threshold), [`tune_label_thresholds`](Self::tune_label_thresholds) | the same | probabilities if the model gives them, else scores |
/// | [`miss_at_most`](Self::miss_at_most), [`min_precision`](Self::min_precision) | the same | the same |
/// | [`top_k`](Self::top_k) | the k highest labels | scores |
///
/// | Parameter | Default |
/// |---|---|
/// | [`at_least_one`](Self::at_least_one) | off |
/// | [`folds`](Self::folds) | five stratified ones, or four shuffled ones for `miss_at_most` and `min_precision` |
/// | [`confidence`](Self::confidence) | 0.9 |
///
/// Under a [hierarchy](crate::MultiLabelData::with_hierarchy), a label that passes its threshold brings its parents. Of an exclusive
/// group, only the highest label is predicted.
///
/// ```
/// use linfa_multilabel::{ndarray::array, *};
///
/// let data = MultiLabelData::new(array![[-1.0], [1.0]], &array![[1, 0], [0, 1]])?;
/// let cautious = DecisionRule::new().threshold(5.0).basis(Basis::Scores).at_least_one(true);
/// let model = Pipeline::params(presets::br()).rule(cautious).fit(&data)?;
/// assert_eq!(model.try_predict(&array![[0.1]])?, array![[false, true]]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct DecisionRule {
    choice: Choice,
    basis: Option<Basis>,
    at_least_one: bool,
    folds: Option<Folds>,
    confidence: Option<f64>,
}

const USUAL_CONFIDENCE: f64 = 0.9;

#[derive(Clone, Debug, Default)]
enum Choice {
    #[default]
    Model,
    Threshold(f64),
    LabelThresholds(Vec<f64>),
    Tuned(Metric),
    TunedPerLabel(Metric),
    MissAtMost(f64),
    MinPrecision(f64),
    TopK(usize),
}

impl DecisionRule {
    /// The rule that keeps the model's own predictions.
    pub fn new() -> Self {
        Self::default()
    }

    /// Predicts the labels above `threshold`.
    pub fn threshold(self, threshold: f64) -> Self {
        self.choose(Choice::Threshold(threshold))
    }

    /// Predicts each label above its own threshold, given in label order.
    pub fn label_thresholds(self, thresholds: impl IntoIterator<Item = f64>) -> Self {
        self.choose(Choice::LabelThresholds(thresholds.into_iter().collect()))
    }

    /// Finds the one threshold that is best for `metric` on out-of-fold predictions of the training
    /// rows. That refits the pipeline once per fold.
    ///
    /// For a built-in metric every threshold is tried, and for a custom one a few hundred.
    #[doc(alias = "TunedThresholdClassifierCV")]
    pub fn tune_threshold(self, metric: Metric) -> Self {
        self.choose(Choice::Tuned(metric))
    }

    /// As [`Self::tune_threshold`], then moves each label's threshold in turn while that improves
    /// `metric`. A label with fewer than five positive or five negative rows keeps the common one.
    #[doc(alias = "SCut")]
    pub fn tune_label_thresholds(self, metric: Metric) -> Self {
        self.choose(Choice::TunedPerLabel(metric))
    }

    /// Sets the one threshold so that a new row misses at most `share` of its true labels, on average.
    ///
    /// The first of the [`folds`](Self::folds), by default a random quarter of the rows, is held out to
    /// set it, and **the pipeline trains on the rest alone**. The guarantee then holds for any model, if
    /// new rows are drawn as the training rows were. It is a mean over the rows that have a label, and
    /// over training sets: one fit, or one rare label, can miss more. A group counts as one row.
    /// Row weights and unknown labels make it approximate.
    ///
    /// The fit fails if too few rows are held out: a share of 0.1 needs nine that have a label.
    ///
    /// ```
    /// use linfa_multilabel::{synthetic::CcnetData, *};
    ///
    /// let rule = DecisionRule::new().miss_at_most(0.1);
    /// let data = CcnetData::new(400).generate()?;
    /// let model = Pipeline::params(presets::short_list()).rule(rule).fit(&data)?;
    /// assert!(model.thresholds().unwrap()[0] < 0.5);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "conformal", alias = "recall")]
    pub fn miss_at_most(self, share: f64) -> Self {
        self.choose(Choice::MissAtMost(share))
    }

    /// Sets the one threshold so that at least `precision` of the labels that are predicted for new rows are right, with a
    /// [`confidence`](Self::confidence) of 90%. If no threshold is shown to hold, the model predicts nothing and has [`Warning::Abstains`](crate::Warning::Abstains).
    ///
    /// The rows are divided as for [`Self::miss_at_most`], and **the pipeline trains on three quarters of them**. The precision is that of all
    /// labels together, on rows that are drawn as the training rows were. A precision of 0.9 needs about 40 held-out rows, or groups, with a right prediction.
    ///
    /// ```
    /// use linfa_multilabel::{metrics::Metric, synthetic::ChainData, *};
    ///
    /// let data = ChainData::new(3000, 10, 4).generate()?;
    /// let [train, test] = [0..1500, 1500..3000].map(|rows| data.select_rows(&Vec::from_iter(rows)));
    /// let rule = DecisionRule::new().min_precision(0.9);
    /// let model = Pipeline::params(presets::pcc()).rule(rule).fit(&train?)?;
    /// assert!(validation::evaluate(&model, &test?)?.score(&Metric::micro_precision())? > 0.9);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "abstain", alias = "precision")]
    pub fn min_precision(self, precision: f64) -> Self {
        self.choose(Choice::MinPrecision(precision))
    }

    /// Predicts each row's `k` highest labels. Ties go to the lower index.
    #[doc(alias = "RCut")]
    pub fn top_k(self, k: usize) -> Self {
        self.choose(Choice::TopK(k))
    }

    setters! {
        /// Sets whether a row that would get no label gets its highest one. Off by default. Tuning
        /// takes it into account.
        pub fn at_least_one(at_least_one: bool) => at_least_one;

        /// Sets whether the rule reads probabilities or scores.
        pub fn basis(basis: Basis) => basis = Some(basis);

        /// Sets the folds for tuning. The default is five stratified ones, or four shuffled ones for
        /// [`miss_at_most`](Self::miss_at_most) and [`min_precision`](Self::min_precision).
        pub fn folds(folds: Folds) => folds = Some(folds);

        /// Sets the least share of training sets on which [`min_precision`](Self::min_precision) holds.
        pub fn confidence(confidence: f64) => confidence = Some(confidence);
    }

    fn choose(mut self, choice: Choice) -> Self {
        self.choice = choice;
        self
    }

    pub(super) fn validate(&self) -> Result<()> {
        if let Some(confidence) = self.confidence {
            let has_use = matches!(self.choice, Choice::MinPrecision(_));
            require_parameter(
                has_use,
                "confidence",
                &confidence,
                &"set only with `min_precision`",
            )?;
            require_open_share("confidence", confidence)?;
        }
        match &self.choice {
            Choice::Model => Ok(()),
            Choice::MinPrecision(precision) => {
                require_open_share("min_precision", *precision)?;
                let expected = "off with `min_precision`, which must be free to predict nothing";
                require_parameter(!self.at_least_one, "at_least_one", &true, &expected)?;
                self.folds.as_ref().map_or(Ok(()), Folds::validate)
            }
            Choice::Threshold(threshold) => self.require_threshold(*threshold),
            Choice::LabelThresholds(all) => all.iter().try_for_each(|&t| self.require_threshold(t)),
            Choice::Tuned(metric) | Choice::TunedPerLabel(metric) if !metric.reads_label_sets() => {
                let (name, expected) = ("the metric to tune for", "a metric of label sets");
                Err(Error::invalid_parameter(name, metric, expected))
            }
            Choice::MissAtMost(share) => {
                require_open_share("miss_at_most", *share)?;
                self.folds.as_ref().map_or(Ok(()), Folds::validate)
            }
            Choice::Tuned(_) | Choice::TunedPerLabel(_) => {
                self.folds.as_ref().map_or(Ok(()), Folds::validate)
            }
            Choice::TopK(k) => require_at_least("top_k", *k, 1),
        }
    }

    fn require_threshold(&self, threshold: f64) -> Result<()> {
        let expected = match self.basis {
            Some(Basis::Scores) if threshold.is_finite() => return Ok(()),
            Some(Basis::Scores) => "finite",
            _ if (0.0..=1.0).contains(&threshold) => return Ok(()),
            _ => "from 0 to 1, unless the rule's `basis` is `Basis::Scores`",
        };
        Err(Error::invalid_parameter("threshold", threshold, expected))
    }

    /// The checks that need the data, but no fit.
    pub(super) fn validate_for(&self, nlabels: usize) -> Result<()> {
        match &self.choice {
            Choice::LabelThresholds(all) => require_count("label thresholds", nlabels, all.len()),
            Choice::TopK(k) if *k > nlabels => {
                let most = format!("at most the {nlabels} labels");
                Err(Error::invalid_parameter("top_k", k, most))
            }
            _ => Ok(()),
        }
    }

    /// Records a guarantee in a pipeline's `schema`. Any other rule is known by its thresholds.
    pub(super) fn record_guarantee(&self, schema: &mut Schema) {
        let (share, precision) = match self.choice {
            Choice::MissAtMost(share) => (Some(share), None),
            Choice::MinPrecision(precision) => (None, Some(precision)),
            _ => (None, None),
        };
        schema.record("miss_at_most", &share);
        schema.record("min_precision", &precision);
        schema.record("confidence", &self.confidence);
    }

    /// The guarantee that `pipeline` was fitted for, if it has one.
    pub(crate) fn guarantee_of(pipeline: &Pipeline) -> Option<Self> {
        let recipe = &pipeline.schema.recipe;
        let precise = || recipe.find("min_precision").map(Choice::MinPrecision);
        Some(Self {
            choice: recipe
                .find("miss_at_most")
                .map(Choice::MissAtMost)
                .or_else(precise)?,
            basis: Some(pipeline.decision.basis),
            at_least_one: pipeline.decision.at_least_one,
            folds: None,
            confidence: recipe.find("confidence"),
        })
    }

    fn is_guarantee(&self) -> bool {
        matches!(self.choice, Choice::MissAtMost(_) | Choice::MinPrecision(_))
    }

    /// Whether it is fitted to the model's predictions.
    fn is_learnt(&self) -> bool {
        self.is_guarantee() || matches!(self.choice, Choice::Tuned(_) | Choice::TunedPerLabel(_))
    }

    /// The rows for the model and those for the rule, if they must not be the same.
    pub(super) fn split(&self, data: &TrainingSet<'_>) -> Result<Option<Split>> {
        if !self.is_guarantee() {
            return Ok(None);
        }
        let folds = self.folds.clone().unwrap_or(Folds::shuffled(4));
        Ok(Some(Split::of(&folds.assign(data)?, 0)))
    }

    /// Refuses a rule that is learnt from a whole model's predictions.
    pub(super) fn require_untuned(&self) -> Result<()> {
        if !self.is_learnt() {
            return Ok(());
        }
        Err(Error::unsupported(
            "a tuned rule needs all the links, so its pipeline cannot be shared out",
            "give the rule its thresholds, or fit on one machine",
        ))
    }

    /// The rule for `model`, which `estimator` has fitted. `data` is the rule's share of the rows.
    pub(super) fn train(
        &self,
        estimator: &impl Estimator,
        model: &dyn MultiLabelModel,
        data: &TrainingSet<'_>,
    ) -> Result<Decision> {
        let basis = self.settle_basis(model, data)?;
        let cut = match &self.choice {
            Choice::Model => Cut::Model,
            Choice::Threshold(threshold) => Cut::Thresholds(vec![*threshold; data.nlabels()]),
            Choice::LabelThresholds(thresholds) => Cut::Thresholds(thresholds.clone()),
            Choice::Tuned(metric) | Choice::TunedPerLabel(metric) => {
                Cut::Thresholds(self.tune(metric, basis, estimator, data)?)
            }
            Choice::MissAtMost(share) => {
                let values = basis.read_possible(model, data.records())?;
                Cut::Thresholds(vec![
                    conformal_threshold(values.view(), data, *share)?;
                    data.nlabels()
                ])
            }
            Choice::MinPrecision(precision) => {
                let confidence = self.confidence.unwrap_or(USUAL_CONFIDENCE);
                let threshold = precise_threshold(model, basis, data, *precision, confidence)?;
                Cut::Thresholds(vec![threshold; data.nlabels()])
            }
            Choice::TopK(k) => Cut::TopK(*k),
        };
        Ok(Decision {
            cut,
            basis,
            at_least_one: self.at_least_one,
        })
    }

    fn settle_basis(&self, model: &dyn MultiLabelModel, data: &TrainingSet<'_>) -> Result<Basis> {
        let optional = match (self.basis, &self.choice) {
            (Some(Basis::Scores), _) | (None, Choice::Model | Choice::TopK(_)) => {
                return Ok(Basis::Scores);
            }
            (None, _) => self.is_learnt(),
            _ => false,
        };
        let first_row = data.records().select_rows(&[0])?;
        match if_supported(model.probabilities(&first_row))? {
            Some(_) => Ok(Basis::Probabilities),
            None if optional => Ok(Basis::Scores),
            None => Err(Error::unsupported(
                "the decision rule reads probabilities, and this model gives none",
                "set the rule's `basis` to `Basis::Scores`, or fit with a logistic learner",
            )),
        }
    }

    fn tune(
        &self,
        metric: &Metric,
        basis: Basis,
        estimator: &impl Estimator,
        data: &TrainingSet<'_>,
    ) -> Result<Vec<f64>> {
        let mut needs = Needs::of(std::slice::from_ref(metric));
        needs.scores |= basis == Basis::Scores;
        needs.probabilities |= basis == Basis::Probabilities;
        let folds = self.folds.clone().unwrap_or_default();
        let out_of_fold = predict_out_of_fold(estimator, data, &folds, needs, Stage::Tuning)?;
        let per_label = matches!(self.choice, Choice::TunedPerLabel(_));
        tune_thresholds(
            out_of_fold,
            metric,
            basis,
            (per_label, self.at_least_one),
            data.observer(),
        )
    }
}
