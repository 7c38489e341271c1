//! A metric as a value, for cross-validation and tuning.

use std::borrow::Cow;
use std::fmt::{self, Display};
use std::sync::Arc;

use super::propensity::Propensities;
use super::ranking::{self, Ranking};
use super::sets::{Average, Ratio};
use super::{Evaluation, ListedCell, Mean, Tally, ZeroDivision};
use crate::error::{Error, Result, require_at_least};
use crate::model::Needs;

/// A measure to cross-validate or to tune for. It knows whether higher is better, and whether it
/// reads label sets, scores or probabilities.
///
/// Each constructor is named after the function in [`metrics`](super) that defines it.
///
/// | Parameter | Default |
/// |---|---|
/// | [`zero_division`](Self::zero_division) | [`ZeroDivision::EmptyIsPerfect`] |
///
/// ```
/// use linfa_multilabel::metrics::{Evaluation, Metric, ZeroDivision};
/// use linfa_multilabel::ndarray::array;
///
/// let y = array![[1, 0], [1, 0]];
/// let evaluation = Evaluation::new(&y, &y)?;
/// assert_eq!(evaluation.score(&Metric::macro_f1())?, 1.0);
/// assert_eq!(evaluation.score(&Metric::macro_f1().zero_division(ZeroDivision::Zero))?, 0.5);
/// # Ok::<(), linfa_multilabel::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Metric {
    name: Cow<'static, str>,
    kind: Kind,
    rule: ZeroDivision,
}

type Measure = dyn Fn(&Evaluation) -> Result<f64> + Send + Sync;

#[derive(Clone)]
pub(super) enum Kind {
    Sets(Ratio, Average),
    Ranking(Ranking),
    /// With its k.
    PropensityScored(usize, Option<Arc<Propensities>>),
    MacroAuc,
    MicroAuc,
    LogLoss,
    Gain(Arc<Measure>),
    Loss(Arc<Measure>),
}

/// The prediction that is best for a metric, given the labels' true distribution.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Optimum {
    LikeliestSet,
    ExpectedF1 { empty_is_perfect: bool },
    Marginals,
}

impl Needs {
    pub(crate) fn of(metrics: &[Metric]) -> Self {
        let mut kinds = metrics.iter().map(|metric| &metric.kind);
        Self {
            labels: true,
            ranking: false,
            scores: (kinds.clone()).any(|kind| !matches!(kind, Kind::Sets(..) | Kind::LogLoss)),
            probabilities: kinds
                .any(|kind| matches!(kind, Kind::LogLoss | Kind::Gain(_) | Kind::Loss(_))),
        }
    }
}

impl Metric {
    pub(super) fn new(name: impl Into<Cow<'static, str>>, kind: Kind) -> Self {
        Self {
            name: name.into(),
            kind,
            rule: ZeroDivision::default(),
        }
    }

    /// Your own measure, of which higher is better.
    ///
    /// In cross-validation, the evaluation that it gets has the model's scores, its probabilities
    /// if it gives any, and the rows' weights if they have any. Where the truth is not
    /// [known](Evaluation::known), both it and the prediction are false, so that the cell is neither
    /// a hit nor a mistake. A measure that counts true negatives, or reads scores, must skip those cells.
    ///
    /// ```
    /// use linfa_multilabel::metrics::{self, Metric};
    ///
    /// let balanced = Metric::custom("balanced F1", |fold| {
    ///     let (truth, predicted) = (fold.truth(), fold.predicted());
    ///     Ok(metrics::macro_f1(truth, predicted)?.min(metrics::micro_f1(truth, predicted)?))
    /// });
    /// assert!(balanced.higher_is_better());
    /// ```
    pub fn custom(
        name: impl Into<String>,
        measure: impl Fn(&Evaluation) -> Result<f64> + Send + Sync + 'static,
    ) -> Self {
        Self::new(name.into(), Kind::Gain(Arc::new(measure)))
    }

    /// As [`Self::custom`], for a measure of which lower is better.
    pub fn custom_loss(
        name: impl Into<String>,
        measure: impl Fn(&Evaluation) -> Result<f64> + Send + Sync + 'static,
    ) -> Self {
        Self::new(name.into(), Kind::Loss(Arc::new(measure)))
    }

    /// Sets what 0/0 counts as in precision, recall, F1 and Jaccard. [`ZeroDivision::Skip`] also
    /// makes the metrics that rank a row's labels leave out the rows with nothing to rank.
    pub fn zero_division(mut self, rule: ZeroDivision) -> Self {
        self.rule = rule;
        self
    }

    /// Gives [`psp_at_k`](Self::psp_at_k) the training data, whose labels it counts. Any other metric stays as it is.
    ///
    /// ```
    /// use linfa_multilabel::{metrics::Metric, synthetic::ChainData, *};
    ///
    /// let data = ChainData::new(200, 10, 8).generate()?;
    /// let metric = Metric::psp_at_k(3).trained_on(&data)?;
    /// assert!(validation::score(&presets::many_labels().fit(&data)?, &data, &[metric])?[0] > 0.5);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If the data is no valid training set.
    #[cfg(feature = "train")]
    pub fn trained_on(mut self, data: &dyn crate::data::AsTrainingSet) -> Result<Self> {
        if let Kind::PropensityScored(_, propensities) = &mut self.kind {
            let data = data.as_training_set()?;
            *propensities = Some(Propensities::of(
                data.labels(),
                data.schema().label_names.clone(),
            ));
        }
        Ok(self)
    }

    /// The name, without the rule for 0/0.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether a higher value is a better one.
    pub fn higher_is_better(&self) -> bool {
        !matches!(
            self.kind,
            Kind::Sets(Ratio::Wrong, _)
                | Kind::Ranking(Ranking::OneError | Ranking::Coverage | Ranking::Loss)
                | Kind::LogLoss
                | Kind::Loss(_)
        )
    }

    /// `value`, negated if need be so that higher is better.
    pub(crate) fn merit(&self, value: f64) -> f64 {
        if self.higher_is_better() {
            value
        } else {
            -value
        }
    }

    /// Whether a decision rule can change the value.
    pub(crate) fn reads_label_sets(&self) -> bool {
        matches!(self.kind, Kind::Sets(..) | Kind::Gain(_) | Kind::Loss(_))
    }

    /// The inference that is best for this metric. `None` if that depends on the data.
    pub(crate) fn optimum(&self) -> Option<Optimum> {
        match self.kind {
            Kind::Sets(Ratio::AllRight, _) => Some(Optimum::LikeliestSet),
            Kind::Sets(Ratio::F1, Average::Example) if self.rule != ZeroDivision::Skip => {
                let empty_is_perfect = self.rule != ZeroDivision::Zero;
                Some(Optimum::ExpectedF1 { empty_is_perfect })
            }
            Kind::Sets(Ratio::Wrong, _) => Some(Optimum::Marginals),
            _ => (!self.reads_label_sets()).then_some(Optimum::Marginals),
        }
    }

    /// Whether a [`Running`] may have more than one block.
    pub(crate) fn adds_up_by_rows(&self) -> bool {
        matches!(
            self.kind,
            Kind::Sets(..) | Kind::Ranking(_) | Kind::PropensityScored(..) | Kind::LogLoss
        )
    }

    pub(crate) fn is_macro_f1(&self) -> bool {
        matches!(self.kind, Kind::Sets(Ratio::F1, Average::Macro))
    }

    pub(crate) fn is_micro_f1(&self) -> bool {
        matches!(self.kind, Kind::Sets(Ratio::F1, Average::Micro))
    }

    pub(crate) fn is_custom(&self) -> bool {
        matches!(self.kind, Kind::Gain(_) | Kind::Loss(_))
    }

    pub(crate) fn validate(&self) -> Result<()> {
        match self.kind {
            Kind::Ranking(Ranking::Top(_, k)) | Kind::PropensityScored(k, _) => {
                require_at_least("k", k, 1)
            }
            _ => Ok(()),
        }
    }

    /// The counts behind a built-in metric of label sets, which can be updated cell by cell.
    pub(crate) fn tally(&self, evaluation: &Evaluation) -> Option<Tally> {
        match self.kind {
            Kind::Sets(ratio, average) => Some(Tally::new(evaluation, ratio, average, self.rule)),
            _ => None,
        }
    }

    /// The value from the cells that are true or predicted. `None` if it is 0/0, or needs other cells too.
    pub(crate) fn of_listed_cells(
        &self,
        cells: &[ListedCell],
        row_weights: &[f64],
        nlabels: usize,
    ) -> Option<f64> {
        match self.kind {
            Kind::Sets(ratio, average) if ratio != Ratio::Wrong => {
                (average.of_listed_cells((ratio, self.rule), cells, row_weights, nlabels)).value()
            }
            _ => None,
        }
    }

    pub(crate) fn measure(&self, evaluation: &Evaluation) -> Result<Mean> {
        self.validate()?;
        let scores = || {
            let absent = || Error::unsupported(format!("{self} needs scores"), "use `with_scores`");
            evaluation.scores().ok_or_else(absent)
        };
        Ok(match &self.kind {
            &Kind::Sets(ratio, average) => Tally::new(evaluation, ratio, average, self.rule).mean(),
            &(Kind::Ranking(Ranking::Top(_, k)) | Kind::PropensityScored(k, _))
                if k > evaluation.truth.ncols() =>
            {
                let most = format!("at most the {} labels", evaluation.truth.ncols());
                return Err(Error::invalid_parameter("k", k, most));
            }
            Kind::Ranking(ranking) => ranking.mean(evaluation, scores()?, self.rule),
            Kind::PropensityScored(k, Some(counts)) => {
                counts.precision(evaluation, scores()?, *k)?
            }
            Kind::PropensityScored(_, None) => {
                let what = format!("{self} needs to know how many training rows have each label");
                return Err(Error::unsupported(what, "call its `trained_on`"));
            }
            Kind::MacroAuc => ranking::macro_auc(&ranking::label_aucs(evaluation, scores()?)),
            Kind::MicroAuc => ranking::micro_auc(evaluation, scores()?),
            Kind::LogLoss => {
                let probabilities = evaluation.probabilities().ok_or_else(|| {
                    let instead = "fit with a logistic learner, or use a metric of scores";
                    Error::unsupported("log loss needs probabilities, and there are none", instead)
                })?;
                ranking::log_loss(evaluation, probabilities)
            }
            Kind::Gain(measure) | Kind::Loss(measure) => {
                let mut masked = Cow::Borrowed(evaluation);
                if let Some(known) = &evaluation.known {
                    masked.to_mut().predicted &= known;
                }
                match measure(&masked)? {
                    value if value.is_finite() => Mean::single(Some(value)),
                    value => return Err(Error::numerical(format!("the metric {self} is {value}"))),
                }
            }
        })
    }

    /// Whether the terms that it averages, and so may skip, are labels rather than rows.
    pub(super) fn averages_labels(&self) -> bool {
        matches!(self.kind, Kind::Sets(_, Average::Macro) | Kind::MacroAuc)
    }

    pub(crate) fn undefined(&self) -> Error {
        Error::unsupported(
            format!("{self} is 0/0 on these rows"),
            "score rows that have both true and false labels, or use another metric",
        )
    }
}

impl Evaluation {
    /// The value of one metric.
    ///
    /// # Errors
    /// If it needs scores or probabilities that are absent, or all that it averages is skipped.
    pub fn score(&self, metric: &Metric) -> Result<f64> {
        let value = metric.measure(self)?.value();
        value.ok_or_else(|| metric.undefined())
    }
}

/// The name, with the 0/0 rule if it is not the default and can change the value.
impl Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let has_effect = match self.kind {
            Kind::Sets(Ratio::AllRight | Ratio::Wrong, _) => false,
            Kind::Sets(..) => self.rule != ZeroDivision::default(),
            Kind::Ranking(_) => self.rule == ZeroDivision::Skip,
            _ => false,
        };
        match has_effect {
            true => f.pad(&format!("{} ({})", self.name, self.rule)),
            false => f.pad(&self.name),
        }
    }
}

impl fmt::Debug for Metric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Metric").field(&self.to_string()).finish()
    }
}

/// A metric that is summed over blocks of rows.
pub(crate) struct Running<'a> {
    metric: &'a Metric,
    mean: Mean,
    /// For a metric whose ratios span the blocks.
    tally: Option<Tally>,
}

impl<'a> Running<'a> {
    pub(crate) fn new(metric: &'a Metric) -> Self {
        Self {
            metric,
            mean: Mean::default(),
            tally: None,
        }
    }

    pub(crate) fn add(&mut self, block: &Evaluation) -> Result<()> {
        match (&self.metric.kind, &mut self.tally) {
            (_, Some(tally)) => tally.add_rows(block),
            (Kind::Sets(_, Average::Macro | Average::Micro), None) => {
                self.tally = self.metric.tally(block);
            }
            _ => self.mean.merge(self.metric.measure(block)?),
        }
        Ok(())
    }

    pub(crate) fn value(&self) -> Result<f64> {
        let mean = self.tally.as_ref().map_or(self.mean, Tally::mean);
        mean.value().ok_or_else(|| self.metric.undefined())
    }
}
