//! How well each label's predicted risk ranks rows, and how true it is.

use std::fmt::{self, Display};

use super::dependence::{Dependence, regress};
use super::report::plain_name;
use crate::data::Groups;
use crate::error::{Error, Named, Result, require_index};
use crate::evaluation::metrics::Evaluation;
use crate::numeric::{NORMAL_95, Target, sigmoid, sort_by_value};
use crate::parallel;
use crate::text_table::{Table, figure};

/// Each label's AUC, Brier score, calibration and decision curve, with intervals. It prints as a table.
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
    /// Its 95% interval, from Wilson's for the events.
    pub observed_over_expected_interval: Option<(f64, f64)>,
    /// The slope of the label's log-odds on the predicted ones. Under 1, the risks are too extreme.
    pub calibration_slope: Option<f64>,
    /// Its 95% interval.
    pub calibration_slope_interval: Option<(f64, f64)>,
    /// The rows in up to ten bins of about equal weight, from the lowest risk.
    pub calibration: Vec<CalibrationBin>,
    /// The decision curve, by ascending threshold.
    pub net_benefits: Vec<NetBenefit>,
}

/// Rows of similar predicted risk.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct CalibrationBin {
    /// Their mean probability.
    pub predicted: f64,
    /// The share of them that have the label.
    pub observed: f64,
    /// Wilson's 95% interval of that share.
    pub interval: (f64, f64),
    /// Their number.
    pub rows: usize,
}

/// One point of a decision curve (Vickers and Elkin, 2006). A net benefit is the share of the rows that are rightly
/// flagged, less the share that are wrongly flagged times the odds of the threshold.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct NetBenefit {
    /// The risk from which a row is worth flagging.
    pub threshold: f64,
    /// That of flagging the rows whose predicted risk is at least the threshold.
    pub of_model: f64,
    /// That of flagging every row. To flag none has 0.
    pub of_all: f64,
}

impl LabelRisk {
    pub(crate) fn new(evaluation: &Evaluation, label: usize) -> Result<Self> {
        let outcomes = Outcomes::new(evaluation, label)?;
        let cells = &outcomes.0;
        let groups = evaluation.rows.groups.as_ref();
        let auc = outcomes.auc(&Groups::or_rows(groups, evaluation.truth.nrows()));
        let interval = |(auc, variance): (f64, Option<f64>)| {
            // With the classes wholly apart, the variance is 0 however few the rows.
            let error = variance.filter(|&it| it > 1e-20)?.sqrt() / (auc * (1.0 - auc));
            let bound = |errors: f64| sigmoid((auc / (1.0 - auc)).ln() + errors * error);
            Some((bound(-NORMAL_95), bound(NORMAL_95)))
        };
        let has_risks = evaluation.probabilities.is_some() && !cells.is_empty();
        let prevalence = mean(cells, |it| f64::from(it.truth));
        let expected = mean(cells, |it| it.risk);
        let has_ratio = has_risks && expected.recip().is_finite();
        let slope = (has_risks && auc.is_some()).then(|| outcomes.calibration_slope(groups));
        let slope = slope.flatten();
        let (calibration, net_benefits) = match has_risks {
            true => (outcomes.bins(groups), outcomes.net_benefits()),
            false => Default::default(),
        };
        Ok(Self {
            label: Named::among(evaluation.label_names(), label),
            rows: cells.len(),
            events: cells.iter().filter(|cell| cell.truth).count(),
            auc: auc.map(|auc| auc.0),
            auc_interval: auc.and_then(interval),
            brier: has_risks.then(|| mean(cells, |it| (it.risk - f64::from(it.truth)).powi(2))),
            brier_of_prevalence: has_risks.then_some(prevalence * (1.0 - prevalence)),
            observed_over_expected: has_ratio.then_some(prevalence / expected),
            observed_over_expected_interval: has_ratio.then(|| {
                let (low, high) = share_interval(cells, groups);
                (low / expected, high / expected)
            }),
            calibration_slope: slope.map(|it| it.0),
            calibration_slope_interval: slope.map(|it| it.1),
            calibration,
            net_benefits,
        })
    }
}

impl RiskReport {
    /// Scores each label.
    ///
    /// # Errors
    /// If `held_out` has neither scores nor probabilities.
    pub fn new(held_out: &Evaluation) -> Result<Self> {
        let nlabels = held_out.truth.ncols();
        let labels = parallel::try_map(nlabels, |label| LabelRisk::new(held_out, label))?;
        Ok(Self { labels })
    }

    pub(crate) fn table(&self) -> Table {
        let mut table = Table::default();
        let titles = [
            "rows",
            "events",
            "AUC (95%)",
            "Brier",
            "Brier of prevalence",
            "observed/expected (95%)",
            "calibration slope (95%)",
        ];
        table.push("label", titles);
        for risk in &self.labels {
            let brier = |score: Option<f64>| score.map_or("-".into(), |it| format!("{it:.4}"));
            let ratio = risk.observed_over_expected;
            let cells = [
                risk.rows.to_string(),
                risk.events.to_string(),
                with_interval(risk.auc, risk.auc_interval, 3),
                brier(risk.brier),
                brier(risk.brier_of_prevalence),
                with_interval(ratio, risk.observed_over_expected_interval, 2),
                with_interval(risk.calibration_slope, risk.calibration_slope_interval, 2),
            ];
            table.push(plain_name(&risk.label, "label"), cells);
        }
        table
    }
}

fn with_interval(value: Option<f64>, interval: Option<(f64, f64)>, places: usize) -> String {
    match value.zip(interval) {
        Some((value, (low, high))) => {
            format!("{value:.places$} ({low:.places$} to {high:.places$})")
        }
        None => figure(value),
    }
}

impl Display for RiskReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.table().fmt(f)
    }
}

/// One row's predicted risk of a label, and whether it has that.
struct Outcome {
    row: usize,
    risk: f64,
    truth: bool,
    weight: f64,
}

/// One label's known cells, by ascending risk.
pub(crate) struct Outcomes(Vec<Outcome>);

impl Outcomes {
    pub(crate) fn new(evaluation: &Evaluation, label: usize) -> Result<Self> {
        require_index("label", label, evaluation.truth.ncols())?;
        let Some(risks) = evaluation.probabilities().or(evaluation.scores()) else {
            let what = "there are neither scores nor probabilities";
            let instead = "get them from `validation::out_of_fold` or `validation::evaluate`";
            return Err(Error::unsupported(what, instead));
        };
        let outcome = |row| Outcome {
            row,
            risk: risks[[row, label]],
            truth: evaluation.truth[[row, label]],
            weight: evaluation.cell_weight(row, label),
        };
        let mut cells: Vec<_> = (0..risks.nrows()).map(outcome).collect();
        cells.retain(|cell| cell.weight > 0.0);
        sort_by_value(&mut cells, |cell| cell.risk);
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
        let share = |cell: &Outcome| cell.weight / totals[usize::from(cell.truth)];
        // A cell's placement is the share of the other class that it is on the right side of.
        let (mut below, mut placements, mut auc) = ([0.0; 2], Vec::new(), 0.0);
        let mut rows = [Vec::new(), Vec::new()];
        for tie in self.ties() {
            let tied = class_weights(tie);
            let [negatives, positives] = [0, 1].map(|it| (below[it] + tied[it] / 2.0) / totals[it]);
            for cell in tie {
                let placement = if cell.truth {
                    negatives
                } else {
                    1.0 - positives
                };
                auc += share(cell) * placement / 2.0;
                placements.push(placement);
                rows[usize::from(cell.truth)].push(cell.row);
            }
            below = [below[0] + tied[0], below[1] + tied[1]];
        }
        let draws = rows.map(|rows| groups.count_among(rows) as f64);
        let mut influences = vec![0.0; groups.count];
        for (cell, placement) in self.0.iter().zip(placements) {
            let draws = draws[usize::from(cell.truth)];
            influences[groups.of_row[cell.row]] +=
                share(cell) * (placement - auc) * (draws / (draws - 1.0)).sqrt();
        }
        let variance = || influences.iter().map(|it| it * it).sum();
        Some((auc, (!draws.contains(&1.0)).then(variance)))
    }

    /// The slope, and its 95% interval.
    fn calibration_slope(&self, groups: Option<&Groups>) -> Option<(f64, (f64, f64))> {
        /// A certain prediction has no log-odds.
        const SUREST: f64 = 30.0;
        let log_odds = |it: &Outcome| (it.risk / (1.0 - it.risk)).ln().clamp(-SUREST, SUREST);
        let log_odds: Vec<f64> = self.0.iter().map(log_odds).collect();
        let (target, groups) = sample(&self.0, groups);
        let slope = regress(&[&log_odds], &target, &target.weights, groups.as_ref())?[0]?;
        let reach = NORMAL_95 * slope.error;
        Some((slope.value, (slope.value - reach, slope.value + reach)))
    }

    fn bins(&self, groups: Option<&Groups>) -> Vec<CalibrationBin> {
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
                    interval: share_interval(cells, groups),
                    rows: cells.len(),
                });
            }
        }
        bins
    }

    /// At even steps from 0, up to the highest few risks or three times the prevalence. There must be some cells.
    fn net_benefits(&self) -> Vec<NetBenefit> {
        const POINTS: usize = 50;
        let (all, prevalence) = (total(&self.0), mean(&self.0, |it| f64::from(it.truth)));
        let highest = self.0[self.0.len() * 99 / 100].risk.max(3.0 * prevalence);
        // In hundredths, so that the axis tells no row's risk.
        let highest = (100.0 * highest).ceil().clamp(1.0, 99.0) / 100.0;
        let (mut flagged, mut cells) = ([1.0 - prevalence, prevalence], self.0.iter().peekable());
        let point = |step: usize| {
            let threshold = highest * step as f64 / POINTS as f64;
            while let Some(cell) = cells.next_if(|it| it.risk < threshold) {
                flagged[usize::from(cell.truth)] -= cell.weight / all;
            }
            let odds = threshold / (1.0 - threshold);
            NetBenefit {
                threshold,
                of_model: flagged[1] - odds * flagged[0],
                of_all: prevalence - odds * (1.0 - prevalence),
            }
        };
        (0..=POINTS).map(point).collect()
    }
}

fn total(cells: &[Outcome]) -> f64 {
    cells.iter().map(|cell| cell.weight).sum()
}

fn mean(cells: &[Outcome], value: fn(&Outcome) -> f64) -> f64 {
    cells.iter().map(|it| it.weight * value(it)).sum::<f64>() / total(cells)
}

/// Of the false cells, and of the true.
fn class_weights(cells: &[Outcome]) -> [f64; 2] {
    let mut sums = [0.0; 2];
    (cells.iter()).for_each(|cell| sums[usize::from(cell.truth)] += cell.weight);
    sums
}

/// The labels of some cells with weights that average 1, and their groups.
fn sample(cells: &[Outcome], groups: Option<&Groups>) -> (Target, Option<Groups>) {
    let mean_weight = total(cells) / cells.len() as f64;
    let truths = Vec::from_iter(cells.iter().map(|it| it.truth));
    let weights = cells.iter().map(|it| it.weight / mean_weight).collect();
    let rows = Vec::from_iter(cells.iter().map(|it| it.row));
    let groups = groups.map(|all| all.select_rows(&rows));
    (Target::new(&truths, weights, 0.0), groups)
}

/// Wilson's interval of the share of `cells` that have the label. There must be some.
fn share_interval(cells: &[Outcome], groups: Option<&Groups>) -> (f64, f64) {
    let (share, count) = (mean(cells, |it| f64::from(it.truth)), cells.len());
    let smoothed = (share * count as f64 + 0.5) / (count as f64 + 1.0);
    let ((target, groups), risks) = (sample(cells, groups), vec![smoothed; count]);
    let dependence = Dependence::new(&target, &risks, &target.weights, groups.as_ref());
    let widening = dependence.design_effect(&vec![1.0; count]).widening();
    let spread = (NORMAL_95 * widening).powi(2) / count as f64;
    let reach = (spread * (share * (1.0 - share) + spread / 4.0)).sqrt();
    let bound =
        |side: f64| ((share + spread / 2.0 + side * reach) / (1.0 + spread)).clamp(0.0, 1.0);
    (bound(-1.0), bound(1.0))
}
