//! How true one label's predicted risks are, with intervals in which a group counts as one draw.

use super::dependence::Dependence;
use super::outcomes::{Outcome, Outcomes, mean, total};
use crate::data::Groups;
use crate::learner::tuning::firth;
use crate::numeric::normal::NORMAL_95;
use crate::numeric::rows::Target;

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

/// Some cells, with weights that average 1.
struct Sample {
    truths: Vec<bool>,
    weights: Vec<f64>,
    groups: Option<Groups>,
}

impl Sample {
    fn new(cells: &[Outcome], groups: Option<&Groups>) -> Self {
        let mean_weight = total(cells) / cells.len() as f64;
        Self {
            truths: cells.iter().map(|it| it.truth).collect(),
            weights: cells.iter().map(|it| it.weight / mean_weight).collect(),
            groups: groups.map(|all| Groups::new(cells.iter().map(|it| all.of_row[it.row]))),
        }
    }

    /// By how much the groups and weights widen an interval.
    fn widening(&self, probabilities: &[f64], influences: impl FnOnce() -> Vec<f64>) -> f64 {
        let target = Target::new(&self.truths, self.weights.clone(), 0.0);
        Dependence::new(&target, probabilities, &self.weights, self.groups.as_ref())
            .map_or(1.0, |it| it.design_effect(&influences()).widening())
    }
}

/// Wilson's interval of the share of `cells` that have the label. There must be some.
pub(super) fn share_interval(cells: &[Outcome], groups: Option<&Groups>) -> (f64, f64) {
    let (share, count) = (mean(cells, |it| f64::from(it.truth)), cells.len());
    let smoothed = (share * count as f64 + 0.5) / (count as f64 + 1.0);
    let widening = Sample::new(cells, groups).widening(&vec![smoothed; count], || vec![1.0; count]);
    let spread = (NORMAL_95 * widening).powi(2) / count as f64;
    let reach = (spread * (share * (1.0 - share) + spread / 4.0)).sqrt();
    let bound =
        |side: f64| ((share + spread / 2.0 + side * reach) / (1.0 + spread)).clamp(0.0, 1.0);
    (bound(-1.0), bound(1.0))
}

impl Outcomes {
    /// With its interval.
    pub(super) fn calibration_slope(&self, groups: Option<&Groups>) -> Option<(f64, (f64, f64))> {
        /// A certain prediction has no log-odds.
        const SUREST: f64 = 30.0;
        let log_odds = |it: &Outcome| (it.risk / (1.0 - it.risk)).ln().clamp(-SUREST, SUREST);
        let log_odds: Vec<f64> = self.0.iter().map(log_odds).collect();
        let sample = Sample::new(&self.0, groups);
        let fit = firth::fit(&[&log_odds], &sample.truths, &sample.weights)?;
        let (slope, error) = fit.estimates[0]?;
        let reach = NORMAL_95 * error * sample.widening(&fit.probabilities, || fit.influences(0));
        Some((slope, (slope - reach, slope + reach)))
    }

    pub(super) fn bins(&self, groups: Option<&Groups>) -> Vec<CalibrationBin> {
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
    pub(super) fn net_benefits(&self) -> Vec<NetBenefit> {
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
