//! Choosing how the blend turns its distribution into a label set.

use std::ops::Range;

use ndarray::{Array2, Axis};

use super::holdout::{known_cells, out_of_fold};
use super::members::{SAMPLES, sampled};
use super::trial::MemberTrial;
use crate::data::{FeatureMatrix, TrainingSet};
use crate::error::Result;
use crate::evaluation::metrics::{Evaluation, Metric, Optimum};
use crate::evaluation::validation::beside_truth;
use crate::fit::compose::{FEWEST_FOR_THRESHOLD, tune_thresholds};
use crate::model::{Basis, Inference, LabelDistribution, MultiLabelModel, Source, required};
use crate::numeric::sort_by_value;
use crate::parallel;

const BEAM_WIDTH: usize = 16;
/// Thresholds are scored on each of this many parts of the held-out rows, having been tuned on the others.
const PARTS: usize = 4;
/// A custom metric is computed afresh for each threshold of each label. This bounds rows × labels².
const MOST_CUSTOM_WORK: usize = 1_000_000;

#[derive(Clone, Copy)]
enum Rule {
    Inference(Optimum),
    /// Whether each label has its own, and whether every row gets at least one label.
    Thresholds(bool, bool),
}

impl Rule {
    /// Ties go to the earlier.
    fn all() -> Vec<Self> {
        let f1 = |empty_is_perfect| Self::Inference(Optimum::ExpectedF1 { empty_is_perfect });
        vec![
            Self::Inference(Optimum::Marginals),
            Self::Inference(Optimum::LikeliestSet),
            f1(true),
            f1(false),
            Self::Thresholds(false, false),
            Self::Thresholds(false, true),
            Self::Thresholds(true, false),
            Self::Thresholds(true, true),
        ]
    }

    /// With calibrated probabilities one threshold is best for Micro-F1, so only chance would choose another rule.
    fn worth_trying(metric: &Metric, held_out: &TrainingSet<'_>) -> Vec<Self> {
        let mut rules = Self::all();
        if metric.is_micro_f1() {
            rules = vec![Self::Thresholds(false, false)];
            rules.extend((held_out.rows_have_labels()).then_some(Self::Thresholds(false, true)));
        }
        rules
    }

    fn reads_dependence(self) -> bool {
        matches!(self, Self::Inference(optimum) if optimum != Optimum::Marginals)
    }

    fn describe(self) -> &'static str {
        match self {
            Self::Inference(Optimum::Marginals) => "the labels above ½",
            Self::Inference(Optimum::LikeliestSet) => "the likeliest label set",
            Self::Inference(Optimum::ExpectedF1 { empty_is_perfect }) => match empty_is_perfect {
                true => "the set of highest expected F1, which may be empty",
                false => "the set of highest expected F1",
            },
            Self::Thresholds(false, false) => "one threshold",
            Self::Thresholds(false, true) => "one threshold and at least one label",
            Self::Thresholds(true, false) => "a threshold for each label",
            Self::Thresholds(true, true) => "a threshold for each label and at least one label",
        }
    }
}

/// `trial` is `None` if the labels are independent, or the rows are few.
fn inference(optimum: Optimum, trial: Option<&MemberTrial<'_>>) -> Inference {
    let inference = match optimum {
        Optimum::Marginals => Inference::marginal(),
        Optimum::LikeliestSet => Inference::beam(BEAM_WIDTH),
        Optimum::ExpectedF1 { empty_is_perfect } => {
            Inference::f_measure().empty_is_perfect(empty_is_perfect)
        }
    };
    match trial {
        Some(trial) => sampled(inference, trial.holdout.data.nlabels()),
        None => inference.samples(SAMPLES),
    }
}

pub(super) struct ChosenRule {
    pub(super) inference: Inference,
    pub(super) thresholds: Option<crate::model::Decision>,
    /// In words.
    pub(super) choice: String,
}

impl ChosenRule {
    /// By theory if that has an answer, and else by the held-out rows if there are any.
    pub(super) fn choose(metric: &Metric, trial: Option<&MemberTrial<'_>>) -> Result<Self> {
        let reason = match (metric.optimum(), trial) {
            (Some(_), _) if metric.reads_label_sets() => format!("which is best for {metric}"),
            (Some(_), _) => format!("though {metric} reads only the probabilities"),
            (None, None) => "as too few rows could be held out to compare rules".into(),
            (None, Some(trial)) => {
                let comparison = Comparison::new(metric, trial)?;
                let mut rules = Rule::worth_trying(metric, &comparison.data);
                // It judges each label apart, so the labels' dependence cannot help it.
                if metric.is_macro_f1() {
                    rules.retain(|rule| !rule.reads_dependence());
                }
                return comparison.best_of(&rules);
            }
        };
        let optimum = metric.optimum().unwrap_or(Optimum::Marginals);
        let rule = Rule::Inference(optimum).describe();
        Ok(Self {
            inference: inference(optimum, trial),
            thresholds: None,
            choice: format!("Prediction: {rule}, {reason}."),
        })
    }

    /// For a model of independent labels, which gave these `probabilities` to rows that it had not seen.
    /// What is best in theory is so only if the labels are independent in fact, so thresholds are tried too.
    pub(super) fn choose_for_independent(
        metric: &Metric,
        held_out: TrainingSet<'_>,
        mut probabilities: Array2<f64>,
    ) -> Result<Self> {
        /// No threshold is worth trying below both this and the label's prevalence.
        const NEGLIGIBLE: f64 = 0.01;
        let own = metric.optimum();
        if own == Some(Optimum::Marginals) {
            return Self::choose(metric, None);
        }
        let mut rules = Rule::worth_trying(metric, &held_out);
        rules.retain(|rule| match *rule {
            Rule::Inference(optimum @ Optimum::ExpectedF1 { .. }) => own == Some(optimum),
            // The likeliest set of independent labels is those above ½.
            _ => !rule.reads_dependence(),
        });
        (held_out.schema().taxonomy.iter())
            .for_each(|it| it.settle_probabilities(&mut probabilities));
        if !metric.is_custom() {
            // A search passes over zeros, which saves most of its time.
            for (label, mut column) in probabilities.columns_mut().into_iter().enumerate() {
                let least = held_out.prevalence(label).min(NEGLIGIBLE);
                column.mapv_inplace(|it| if it < least { 0.0 } else { it });
            }
        }
        let comparison = Comparison {
            metric,
            data: held_out,
            trial: None,
            probabilities,
        };
        comparison.best_of(&rules)
    }
}

/// Scores rules on the held-out rows of all folds, end to end.
struct Comparison<'t, 'a> {
    metric: &'t Metric,
    data: TrainingSet<'a>,
    /// `None` if the labels are independent.
    trial: Option<&'t MemberTrial<'a>>,
    probabilities: Array2<f64>,
}

impl<'t, 'a> Comparison<'t, 'a> {
    fn new(metric: &'t Metric, trial: &'t MemberTrial<'a>) -> Result<Self> {
        let nfolds = trial.holdout.splits.len();
        Ok(Self {
            metric,
            data: trial.holdout.held_out(0..nfolds)?,
            trial: Some(trial),
            probabilities: trial.probabilities()?,
        })
    }

    fn best_of(&self, rules: &[Rule]) -> Result<ChosenRule> {
        let (metric, nrows) = (self.metric, self.data.nrows());
        let work = nrows.saturating_mul(self.data.nlabels().saturating_pow(2));
        let mut scores = Vec::new();
        for &rule in rules {
            self.data.observer().poll()?;
            let predicted = match rule {
                Rule::Thresholds(true, _) if metric.is_custom() && work > MOST_CUSTOM_WORK => {
                    continue;
                }
                Rule::Thresholds(apart, at_least_one) => self.by_thresholds(apart, at_least_one)?,
                Rule::Inference(optimum) => self.by_inference(optimum)?,
            };
            let evaluation = evaluation(&self.data, predicted, &self.probabilities)?;
            if let Some(score) = metric.measure(&evaluation)?.value() {
                scores.push((rule, score));
            }
        }
        sort_by_value(&mut scores, |it| -metric.merit(it.1));
        let best = scores.first().map_or(rules[0], |best| best.0);
        let describe = |(rule, score): &(Rule, f64)| format!("{score:.4} by {}", rule.describe());
        let listed = Vec::from_iter(scores.iter().map(describe)).join("; ");
        let listed = if listed.is_empty() { "0/0" } else { &listed };
        let (optimum, thresholds) = match best {
            Rule::Inference(optimum) => (optimum, None),
            Rule::Thresholds(apart, at_least_one) => {
                let thresholds = self.tune(&Vec::from_iter(0..nrows), apart, at_least_one)?;
                (Optimum::Marginals, Some(thresholds))
            }
        };
        let best = best.describe();
        Ok(ChosenRule {
            inference: inference(optimum, self.trial),
            thresholds,
            choice: format!("Prediction: {best}. On {nrows} held-out rows, {metric} was {listed}."),
        })
    }

    fn by_inference(&self, optimum: Optimum) -> Result<Array2<bool>> {
        if optimum == Optimum::Marginals {
            return Ok(self.probabilities.mapv(|probability| probability > 0.5));
        }
        let rule = inference(optimum, self.trial);
        let Some(trial) = self.trial else {
            let x = FeatureMatrix::from(self.probabilities.clone());
            return LabelDistribution::of([Source::Independent], self.data.schema(), x, rule)
                .predict();
        };
        out_of_fold(trial.holdout.splits.len(), &|fold| {
            let (blend, rows) = trial.blend(fold, rule)?;
            blend.try_predict(rows.records())
        })
    }

    /// No row is predicted by thresholds that were tuned on it, or on its group.
    fn by_thresholds(&self, apart: bool, at_least_one: bool) -> Result<Array2<bool>> {
        let groups = self.data.groups_or_rows();
        let part_of = |row: usize| groups.of_row[row] % PARTS;
        let without = parallel::try_map(PARTS, |part| {
            let others = (0..self.data.nrows()).filter(|&row| part_of(row) != part);
            let thresholds = self.tune(&Vec::from_iter(others), apart, at_least_one)?;
            required(thresholds.labels(self.probabilities.view(), self.data.schema()))
        })?;
        let cell = |(row, label)| without[part_of(row)][[row, label]];
        Ok(Array2::from_shape_fn(self.probabilities.dim(), cell))
    }

    fn tune(
        &self,
        rows: &[usize],
        apart: bool,
        at_least_one: bool,
    ) -> Result<crate::model::Decision> {
        let data = self.data.select_rows(rows)?;
        let probabilities = self.probabilities.select(Axis(0), rows);
        let mut values = tune_thresholds(
            evaluation(&data, Array2::default(probabilities.dim()), &probabilities)?,
            self.metric,
            Basis::Probabilities,
            (apart, at_least_one),
            data.observer(),
        )?;
        if apart && self.metric.is_macro_f1() {
            for (label, threshold) in values.iter_mut().enumerate() {
                *threshold = shrunk_threshold(*threshold, &data, label..label + 1, &probabilities);
            }
        } else if self.metric.is_micro_f1() {
            let threshold = shrunk_threshold(values[0], &data, 0..data.nlabels(), &probabilities);
            values.fill(threshold);
        }
        Ok(crate::model::Decision::above_probabilities(
            values,
            at_least_one,
        ))
    }
}

/// With true probabilities, the best threshold for the F1 of some `labels` is half that F1 (Lipton et al. 2014). That estimate
/// suffers from poor calibration, and the tuned one from noise, so their mean does better than either.
fn shrunk_threshold(
    tuned: f64,
    data: &TrainingSet<'_>,
    labels: Range<usize>,
    probabilities: &Array2<f64>,
) -> f64 {
    let (mut hits, mut sizes, mut positives) = (0.0, 0.0, 0);
    for label in labels {
        positives += data.labels().positives(label).len();
        for (row, truth, weight) in known_cells(data, label) {
            let is_predicted = probabilities[[row, label]] > tuned;
            hits += weight * f64::from(is_predicted && truth);
            sizes += weight * (f64::from(is_predicted) + f64::from(truth));
        }
    }
    match hits > 0.0 && positives >= FEWEST_FOR_THRESHOLD {
        true => tuned.midpoint(hits / sizes),
        false => tuned,
    }
}

fn evaluation(
    data: &TrainingSet<'_>,
    predicted: Array2<bool>,
    probabilities: &Array2<f64>,
) -> Result<Evaluation> {
    let probabilities = probabilities.view();
    (beside_truth(data, predicted)?.with_scores(probabilities)?).with_probabilities(probabilities)
}
