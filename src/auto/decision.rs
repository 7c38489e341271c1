//! Choosing how the blend turns its distribution into a label set.

use ndarray::{Array2, ArrayView1, ArrayView2, Axis, concatenate};

use super::members::SAMPLES;
use super::trial::{Fold, MemberTrial};
use crate::data::{FeatureMatrix, TrainingSet};
use crate::error::{Error, Result};
use crate::evaluation::metrics::{Evaluation, Metric, Optimum};
use crate::evaluation::validation::beside_truth;
use crate::fit::compose::{Basis, Blend, FEWEST_FOR_THRESHOLD, Thresholds, tune_thresholds};
use crate::model::MultiLabelModel;
use crate::model::inference::{Inference, LabelDistribution};
use crate::parallel;

const BEAM_WIDTH: usize = 16;
/// Thresholds are scored on each of this many parts of the held-out rows, having been tuned on the others.
const PARTS: usize = 4;
/// A custom metric is computed afresh for each threshold of each label. This bounds rows × labels².
const MOST_CUSTOM_WORK: usize = 1_000_000;

#[derive(Clone, Copy)]
enum RuleOption {
    Inference(Optimum),
    Thresholds { apart: bool, at_least_one: bool },
}

/// Ties go to the earlier.
const RULES: [RuleOption; 8] = [
    RuleOption::Inference(Optimum::Marginals),
    RuleOption::Inference(Optimum::LikeliestSet),
    RuleOption::Inference(Optimum::ExpectedF1 {
        empty_is_perfect: true,
    }),
    RuleOption::Inference(Optimum::ExpectedF1 {
        empty_is_perfect: false,
    }),
    RuleOption::Thresholds {
        apart: false,
        at_least_one: false,
    },
    RuleOption::Thresholds {
        apart: false,
        at_least_one: true,
    },
    RuleOption::Thresholds {
        apart: true,
        at_least_one: false,
    },
    RuleOption::Thresholds {
        apart: true,
        at_least_one: true,
    },
];

impl RuleOption {
    fn describe(self) -> String {
        match self {
            Self::Inference(Optimum::Marginals) => "the labels above ½".into(),
            Self::Inference(Optimum::LikeliestSet) => "the likeliest label set".into(),
            Self::Inference(Optimum::ExpectedF1 { empty_is_perfect }) => {
                let empty = if empty_is_perfect {
                    ", which may be empty"
                } else {
                    ""
                };
                format!("the set of highest expected F1{empty}")
            }
            Self::Thresholds {
                apart,
                at_least_one,
            } => {
                let count = if apart {
                    "a threshold for each label"
                } else {
                    "one threshold"
                };
                format!(
                    "{count}{}",
                    if at_least_one {
                        " and at least one label"
                    } else {
                        ""
                    }
                )
            }
        }
    }
}

fn inference(optimum: Optimum) -> Inference {
    let inference = match optimum {
        Optimum::Marginals => Inference::marginal(),
        Optimum::LikeliestSet => Inference::beam(BEAM_WIDTH),
        Optimum::ExpectedF1 { empty_is_perfect } => {
            Inference::f_measure().empty_is_perfect(empty_is_perfect)
        }
    };
    inference.samples(SAMPLES)
}

pub(super) struct ChosenRule {
    pub(super) inference: Inference,
    pub(super) thresholds: Option<Thresholds>,
    /// In words.
    pub(super) choice: String,
}

impl ChosenRule {
    /// By theory if that has an answer, and else by the held-out rows if there are any.
    pub(super) fn choose(
        metric: &Metric,
        data: &TrainingSet<'_>,
        trial: Option<&MemberTrial>,
    ) -> Result<Self> {
        let (optimum, reason) = match (metric.optimum(), trial) {
            (Some(optimum), _) if metric.reads_label_sets() => {
                (optimum, format!("which is best for {metric}"))
            }
            (Some(optimum), _) => (
                optimum,
                format!("though {metric} reads only the probabilities"),
            ),
            (None, None) => (
                Optimum::Marginals,
                "as too few rows could be held out to compare rules".into(),
            ),
            (None, Some(trial)) => return HeldOut::new(metric, data, trial)?.best_rule(&RULES),
        };
        let choice = format!(
            "Prediction: {}, {reason}.",
            RuleOption::Inference(optimum).describe()
        );
        Ok(Self {
            inference: inference(optimum),
            thresholds: None,
            choice,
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
            return Self::choose(metric, &held_out, None);
        }
        // The likeliest set of independent labels is those above ½.
        let is_tried = |rule: &RuleOption| match *rule {
            RuleOption::Inference(Optimum::LikeliestSet) => false,
            RuleOption::Inference(optimum @ Optimum::ExpectedF1 { .. }) => own == Some(optimum),
            _ => true,
        };
        let rules = Vec::from_iter(RULES.into_iter().filter(is_tried));
        if !metric.is_custom() {
            // A search passes over zeros, which saves most of its time.
            for (label, mut column) in probabilities.columns_mut().into_iter().enumerate() {
                let least = held_out.prevalence(label).min(NEGLIGIBLE);
                column.mapv_inplace(|it| if it < least { 0.0 } else { it });
            }
        }
        let held_out = HeldOut {
            metric,
            data: held_out,
            folds: Vec::new(),
            probabilities,
        };
        held_out.best_rule(&rules)
    }
}

/// The held-out rows of all folds, end to end.
struct HeldOut<'a> {
    metric: &'a Metric,
    data: TrainingSet<'a>,
    /// Each fold's rows, and the blend that did not see them. None, if the labels are independent.
    folds: Vec<(TrainingSet<'a>, Blend)>,
    probabilities: Array2<f64>,
}

impl<'a> HeldOut<'a> {
    fn new(metric: &'a Metric, data: &TrainingSet<'a>, trial: &MemberTrial) -> Result<Self> {
        let (mut folds, mut all_rows, mut probabilities) = (Vec::new(), Vec::new(), Vec::new());
        for Fold {
            held_out: rows,
            models,
        } in &trial.folds
        {
            let weight_of = |member: usize| trial.weights.iter().find(|it| it.0 == member);
            let members = models
                .iter()
                .filter_map(|(at, model)| Some((weight_of(*at)?.1, model.clone())));
            let blend =
                Blend::from_members(members)?.with_inference(inference(Optimum::Marginals))?;
            let held_out = data.select_rows(rows)?;
            probabilities.push(blend.probabilities(held_out.records())?);
            folds.push((held_out, blend));
            all_rows.extend(rows);
        }
        Ok(Self {
            metric,
            data: data.select_rows(&all_rows)?,
            folds,
            probabilities: stacked(&probabilities)?,
        })
    }

    fn best_rule(&self, rules: &[RuleOption]) -> Result<ChosenRule> {
        let work = self
            .data
            .nrows()
            .saturating_mul(self.data.nlabels().saturating_pow(2));
        let is_costly = self.metric.is_custom() && work > MOST_CUSTOM_WORK;
        let mut scores = Vec::new();
        for &rule in rules {
            self.data.observer().poll()?;
            let predicted = match rule {
                RuleOption::Thresholds { apart: true, .. } if is_costly => continue,
                RuleOption::Thresholds {
                    apart,
                    at_least_one,
                } => self.by_thresholds(apart, at_least_one)?,
                RuleOption::Inference(optimum) => self.by_inference(inference(optimum))?,
            };
            let evaluation = evaluation(&self.data, predicted, self.probabilities.view())?;
            scores.extend(
                self.metric
                    .measure(&evaluation)?
                    .value()
                    .map(|score| (rule, score)),
            );
        }
        scores.sort_by(|a, b| self.metric.merit(b.1).total_cmp(&self.metric.merit(a.1)));
        let rule = scores.first().map_or(RULES[0], |best| best.0);
        let listed: Vec<String> = (scores.iter())
            .map(|(rule, score)| format!("{score:.4} by {}", rule.describe()))
            .collect();
        let (metric, nrows) = (self.metric, self.data.nrows());
        let listed = if listed.is_empty() {
            "0/0".into()
        } else {
            listed.join("; ")
        };
        let choice = format!(
            "Prediction: {}. On {nrows} held-out rows, {metric} was {listed}.",
            rule.describe()
        );
        let (optimum, thresholds) = match rule {
            RuleOption::Inference(optimum) => (optimum, None),
            RuleOption::Thresholds {
                apart,
                at_least_one,
            } => (
                Optimum::Marginals,
                Some(self.tune(&Vec::from_iter(0..nrows), apart, at_least_one)?),
            ),
        };
        Ok(ChosenRule {
            inference: inference(optimum),
            thresholds,
            choice,
        })
    }

    fn by_inference(&self, inference: Inference) -> Result<Array2<bool>> {
        if inference == self::inference(Optimum::Marginals) {
            return Ok(self.probabilities.mapv(|probability| probability > 0.5));
        }
        if self.folds.is_empty() {
            let x = FeatureMatrix::from(self.probabilities.clone());
            return LabelDistribution::independent(self.data.schema(), x, inference).predict();
        }
        let predict = |(rows, blend): &(TrainingSet<'_>, Blend)| {
            blend
                .clone()
                .with_inference(inference)?
                .try_predict(rows.records())
        };
        stacked(&self.folds.iter().map(predict).collect::<Result<Vec<_>>>()?)
    }

    /// No row is predicted by thresholds that were tuned on it, or on its group.
    fn by_thresholds(&self, apart: bool, at_least_one: bool) -> Result<Array2<bool>> {
        let (groups, mut predicted) = (
            self.data.groups_or_rows(),
            Array2::default(self.probabilities.dim()),
        );
        let part_of = |row: usize| groups.of_row[row] % PARTS;
        let without = parallel::try_map(PARTS, |part| {
            let others = (0..self.data.nrows()).filter(|&row| part_of(row) != part);
            let thresholds = self.tune(&Vec::from_iter(others), apart, at_least_one)?;
            Ok(thresholds.predict(self.probabilities.view()))
        })?;
        for (row, mut labels) in predicted.rows_mut().into_iter().enumerate() {
            labels.assign(&without[part_of(row)].row(row));
        }
        Ok(predicted)
    }

    fn tune(&self, rows: &[usize], apart: bool, at_least_one: bool) -> Result<Thresholds> {
        let (data, probabilities) = (
            self.data.select_rows(rows)?,
            self.probabilities.select(Axis(0), rows),
        );
        let evaluation = evaluation(
            &data,
            Array2::default(probabilities.dim()),
            probabilities.view(),
        )?;
        let mut values = tune_thresholds(
            evaluation,
            self.metric,
            Basis::Probabilities,
            (apart, at_least_one),
            data.observer(),
        )?;
        if apart && self.metric.is_macro_f1() {
            for (label, threshold) in values.iter_mut().enumerate() {
                *threshold = steadied(*threshold, &data, label, probabilities.column(label));
            }
        }
        Ok(Thresholds {
            values,
            at_least_one,
        })
    }
}

/// With true probabilities, a label's best threshold is half its best F1 (Lipton et al. 2014). That estimate
/// suffers from poor calibration, and the tuned one from noise, so their mean does better than either.
fn steadied(
    tuned: f64,
    data: &TrainingSet<'_>,
    label: usize,
    probabilities: ArrayView1<'_, f64>,
) -> f64 {
    let (truth, mut hits, mut sizes) = (data.labels().to_values(label), 0.0, 0.0);
    for row in data.known_rows(label) {
        let is_predicted = probabilities[row] > tuned;
        hits += data.weight(row) * f64::from(is_predicted && truth[row]);
        sizes += data.weight(row) * (f64::from(is_predicted) + f64::from(truth[row]));
    }
    match hits > 0.0 && data.labels().positives(label).len() >= FEWEST_FOR_THRESHOLD {
        true => tuned.midpoint(hits / sizes),
        false => tuned,
    }
}

fn evaluation(
    data: &TrainingSet<'_>,
    predicted: Array2<bool>,
    probabilities: ArrayView2<'_, f64>,
) -> Result<Evaluation> {
    (beside_truth(data, predicted)?.with_scores(probabilities)?).with_probabilities(probabilities)
}

pub(super) fn stacked<T: Clone>(parts: &[Array2<T>]) -> Result<Array2<T>> {
    concatenate(Axis(0), &parts.iter().map(Array2::view).collect::<Vec<_>>()).map_err(Error::custom)
}
