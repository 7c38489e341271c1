//! How well each label's predicted risk ranks rows, and how true it is.

use std::fmt::{self, Display};

use super::calibration::{CalibrationBin, NetBenefit, share_interval};
use super::outcomes::{Outcomes, mean};
use super::report::plain_name;
use crate::data::Groups;
use crate::error::{Named, Result};
use crate::evaluation::metrics::{Evaluation, Table, figure};
use crate::numeric::logistic::sigmoid;
use crate::numeric::normal::NORMAL_95;
use crate::parallel;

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

impl LabelRisk {
    pub(crate) fn new(evaluation: &Evaluation, label: usize) -> Result<Self> {
        let outcomes = Outcomes::new(evaluation, label)?;
        let cells = &outcomes.0;
        let auc = outcomes.auc(&Groups::or_rows(
            evaluation.rows.groups.as_ref(),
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
        let (groups, expected) = (evaluation.rows.groups.as_ref(), mean(cells, |it| it.risk));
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
        let labels = parallel::try_map(held_out.truth.ncols(), |label| {
            LabelRisk::new(held_out, label)
        })?;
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
            let with_interval =
                |value: Option<f64>, interval, decimals: usize| match (value, interval) {
                    (Some(value), Some((low, high))) => {
                        format!("{value:.decimals$} ({low:.decimals$} to {high:.decimals$})")
                    }
                    _ => figure(value),
                };
            let cells = [
                risk.rows.to_string(),
                risk.events.to_string(),
                with_interval(risk.auc, risk.auc_interval, 3),
                brier(risk.brier),
                brier(risk.brier_of_prevalence),
                with_interval(
                    risk.observed_over_expected,
                    risk.observed_over_expected_interval,
                    2,
                ),
                with_interval(risk.calibration_slope, risk.calibration_slope_interval, 2),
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
