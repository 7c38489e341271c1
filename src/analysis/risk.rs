//! How well each label's predicted risk ranks rows, and how true it is.

use std::fmt::{self, Display};

use super::report::plain_name;
use crate::data::Groups;
use crate::error::{Error, Named, Result};
use crate::metrics::{Evaluation, Table, figure};
use crate::numeric::logistic::sigmoid;
use crate::tuning::firth::{self, NORMAL_95};

/// Each label's AUC with an interval, Brier score and calibration. It prints as a table.
///
/// Make it from rows that the model did not see. It reads the probabilities, or if there are none,
/// gives only the AUC of the scores. Rows count by their weights, and unknown labels do not count.
///
/// ```
/// use linfa_multilabel::validation::{Folds, out_of_fold};
/// use linfa_multilabel::{analysis::RiskReport, synthetic::CcnetData, *};
///
/// let data = CcnetData::new(300).generate()?;
/// let held_out = out_of_fold(&presets::short_list(), &data, &Folds::stratified(5))?;
/// let report = RiskReport::new(&held_out)?;
/// assert!(report.labels[0].auc_interval.unwrap().0 > 0.7);
/// println!("{report}");
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RiskReport {
    /// In label order.
    pub labels: Vec<LabelRisk>,
}

/// One label's row of a [`RiskReport`]. A figure is `None` if the rows cannot give it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LabelRisk {
    /// The label.
    pub label: Named,
    /// The rows of some weight in which it is known.
    pub rows: usize,
    /// Those that have it.
    pub events: usize,
    /// The area under the ROC curve.
    pub auc: Option<f64>,
    /// Its 95% interval, from DeLong's variance on the logit scale, with a group as one draw. It
    /// allows for the luck of the scored rows, but not for that of the training rows.
    pub auc_interval: Option<(f64, f64)>,
    /// The mean squared error of the probabilities.
    pub brier: Option<f64>,
    /// The Brier score of giving every row the label's prevalence.
    pub brier_of_prevalence: Option<f64>,
    /// The events over the number that the probabilities expect. 1 is best.
    pub observed_over_expected: Option<f64>,
    /// The slope of the label's log-odds on the predicted ones. Under 1, the risks are too extreme.
    pub calibration_slope: Option<f64>,
    /// The rows in up to ten bins of about equal weight, from the lowest risk.
    pub calibration: Vec<CalibrationBin>,
}

/// Rows of similar predicted risk.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct CalibrationBin {
    /// Their mean probability.
    pub predicted: f64,
    /// The share of them that have the label.
    pub observed: f64,
    /// Their number.
    pub rows: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct Outcome {
    row: usize,
    risk: f64,
    truth: bool,
    weight: f64,
}

/// One label's known cells, by ascending risk.
pub(crate) struct Outcomes(Vec<Outcome>);

impl Outcomes {
    pub(crate) fn new(evaluation: &Evaluation, label: usize) -> Result<Self> {
        let risks = evaluation
            .probabilities()
            .or(evaluation.scores())
            .ok_or_else(|| {
                let instead = "get them from `validation::out_of_fold` or `validation::evaluate`";
                Error::unsupported("there are neither scores nor probabilities", instead)
            })?;
        let outcome = |row| Outcome {
            row,
            risk: risks[[row, label]],
            truth: evaluation.truth[[row, label]],
            weight: evaluation.cell_weight(row, label),
        };
        let mut cells: Vec<_> = (0..risks.nrows()).map(outcome).collect();
        cells.retain(|cell| cell.weight > 0.0);
        cells.sort_by(|a, b| a.risk.total_cmp(&b.risk));
        Ok(Self(cells))
    }

    fn ties(&self) -> impl DoubleEndedIterator<Item = &[Outcome]> {
        self.0.chunk_by(|a, b| a.risk == b.risk)
    }

    /// The weights of the false and of the true cells above each threshold, from the highest.
    #[cfg(feature = "plot")]
    pub(crate) fn flagged(&self) -> Vec<[f64; 2]> {
        let add = |sums: &mut [f64; 2], tie| {
            *sums = [0, 1].map(|class| sums[class] + class_weights(tie)[class]);
            Some(*sums)
        };
        self.ties().rev().scan([0.0; 2], add).collect()
    }

    /// The AUC, and its variance if each class has two groups.
    fn auc(&self, groups: &Groups) -> Option<(f64, Option<f64>)> {
        let totals = Some(class_weights(&self.0)).filter(|it| !it.contains(&0.0))?;
        // The share of the other class that each cell is on the right side of.
        let (mut below, mut placements) = ([0.0; 2], Vec::with_capacity(self.0.len()));
        for tie in self.ties() {
            let tied = class_weights(tie);
            let [negatives, positives] = [0, 1].map(|it| (below[it] + tied[it] / 2.0) / totals[it]);
            placements.extend(
                tie.iter()
                    .map(|it| if it.truth { negatives } else { 1.0 - positives }),
            );
            below = [below[0] + tied[0], below[1] + tied[1]];
        }
        let cells = || self.0.iter().zip(&placements);
        let share = |cell: &Outcome| cell.weight / totals[usize::from(cell.truth)];
        let auc = cells()
            .map(|(cell, placement)| share(cell) * placement)
            .sum::<f64>()
            / 2.0;
        let draws = [false, true].map(|truth| {
            let rows = self
                .0
                .iter()
                .filter(|it| it.truth == truth)
                .map(|it| it.row);
            groups.count_among(rows) as f64
        });
        let mut influences = vec![0.0; groups.count];
        for (cell, placement) in cells() {
            let draws = draws[usize::from(cell.truth)];
            influences[groups.of_row[cell.row]] +=
                share(cell) * (placement - auc) * (draws / (draws - 1.0)).sqrt();
        }
        let variance = || influences.iter().map(|it| it * it).sum();
        Some((auc, (!draws.contains(&1.0)).then(variance)))
    }

    fn calibration_slope(&self) -> Option<f64> {
        /// A certain prediction has no log-odds.
        const SUREST: f64 = 30.0;
        let log_odds = |it: &Outcome| (it.risk / (1.0 - it.risk)).ln().clamp(-SUREST, SUREST);
        let log_odds: Vec<f64> = self.0.iter().map(log_odds).collect();
        let mean_weight = total(&self.0) / self.0.len() as f64;
        let (targets, weights): (Vec<bool>, Vec<f64>) =
            (self.0.iter().map(|it| (it.truth, it.weight / mean_weight))).unzip();
        Some(firth::fit(&[&log_odds], &targets, &weights)?.1[0]?.0)
    }

    fn bins(&self) -> Vec<CalibrationBin> {
        const BINS: f64 = 10.0;
        let (mut bins, mut start, mut end) = (Vec::new(), 0, 0);
        let (all, mut seen, mut filled) = (total(&self.0), 0.0, 0.0);
        for tie in self.ties() {
            (end, seen) = (end + tie.len(), seen + total(tie));
            let tenths = (BINS * seen / all + 1e-9).floor();
            if tenths > filled {
                let cells = &self.0[std::mem::replace(&mut start, end)..end];
                filled = tenths;
                bins.push(CalibrationBin {
                    predicted: mean(cells, |it| it.risk),
                    observed: mean(cells, |it| f64::from(it.truth)),
                    rows: cells.len(),
                });
            }
        }
        bins
    }
}

fn total(cells: &[Outcome]) -> f64 {
    cells.iter().map(|cell| cell.weight).sum()
}

fn mean(cells: &[Outcome], value: impl Fn(&Outcome) -> f64) -> f64 {
    cells.iter().map(|it| it.weight * value(it)).sum::<f64>() / total(cells)
}

/// Of the false cells, and of the true.
fn class_weights(cells: &[Outcome]) -> [f64; 2] {
    let mut sums = [0.0; 2];
    (cells.iter()).for_each(|cell| sums[usize::from(cell.truth)] += cell.weight);
    sums
}

impl LabelRisk {
    pub(crate) fn new(evaluation: &Evaluation, label: usize) -> Result<Self> {
        let outcomes = Outcomes::new(evaluation, label)?;
        let cells = &outcomes.0;
        let auc = outcomes.auc(&Groups::or_rows(
            evaluation.groups.as_ref(),
            evaluation.truth.nrows(),
        ));
        let interval = |(auc, variance): (f64, Option<f64>)| {
            // With the classes wholly apart, the variance is 0 however few the rows.
            let error = variance.filter(|&it| it > 1e-20)?.sqrt() / (auc * (1.0 - auc));
            let bound = |errors: f64| sigmoid((auc / (1.0 - auc)).ln() + errors * error);
            Some((bound(-NORMAL_95), bound(NORMAL_95)))
        };
        let has_risks = evaluation.probabilities.is_some() && !cells.is_empty();
        let prevalence = mean(cells, |it| f64::from(it.truth));
        Ok(Self {
            label: Named::among(evaluation.label_names(), label),
            rows: cells.len(),
            events: cells.iter().filter(|cell| cell.truth).count(),
            auc: auc.map(|auc| auc.0),
            auc_interval: auc.and_then(interval),
            brier: has_risks.then(|| mean(cells, |it| (it.risk - f64::from(it.truth)).powi(2))),
            brier_of_prevalence: has_risks.then_some(prevalence * (1.0 - prevalence)),
            observed_over_expected: Some(prevalence / mean(cells, |it| it.risk))
                .filter(|ratio| has_risks && ratio.is_finite()),
            calibration_slope: auc
                .filter(|_| has_risks)
                .and_then(|_| outcomes.calibration_slope()),
            calibration: if has_risks {
                outcomes.bins()
            } else {
                Vec::new()
            },
        })
    }
}

impl RiskReport {
    /// Scores each label.
    ///
    /// # Errors
    /// If `held_out` has neither scores nor probabilities.
    pub fn new(held_out: &Evaluation) -> Result<Self> {
        let labels = (0..held_out.truth.ncols()).map(|label| LabelRisk::new(held_out, label));
        let labels = labels.collect::<Result<_>>()?;
        Ok(Self { labels })
    }

    pub(crate) fn table(&self) -> Table {
        let mut table = Table::default();
        let titles = [
            "rows",
            "events",
            "AUC",
            "95% interval",
            "Brier",
            "Brier of prevalence",
            "observed/expected",
            "calibration slope",
        ];
        table.push("label", titles);
        for risk in &self.labels {
            let brier = |score: Option<f64>| score.map_or("-".into(), |it| format!("{it:.4}"));
            let cells = [
                risk.rows.to_string(),
                risk.events.to_string(),
                figure(risk.auc),
                (risk.auc_interval)
                    .map_or("-".into(), |(low, high)| format!("{low:.3} to {high:.3}")),
                brier(risk.brier),
                brier(risk.brier_of_prevalence),
                figure(risk.observed_over_expected),
                figure(risk.calibration_slope),
            ];
            table.push(plain_name(&risk.label, "label"), cells);
        }
        table
    }
}

impl Display for RiskReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.table().fmt(f)
    }
}
