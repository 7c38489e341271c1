//! What groups of rows and sampling weights do to the variance of a logistic regression's statistics.

use crate::data::Groups;
use crate::learner::tuning::{are_counts, firth};
use crate::numeric::{NORMAL_95, Target};

/// A coefficient of Firth's regression.
#[derive(Clone, Copy)]
pub(super) struct Coefficient {
    pub(super) value: f64,
    /// Its standard error, with the `widening`.
    pub(super) error: f64,
    /// By how much the groups and weights widen its interval.
    pub(super) widening: f64,
}

/// Firth's regression of `target` on `columns`, or `None` if it fails. A column that the others determine has no
/// coefficient. `counts` are as for [`Dependence::new`].
pub(super) fn regress(
    columns: &[&[f64]],
    target: &Target,
    counts: &[f64],
    groups: Option<&Groups>,
) -> Option<Vec<Option<Coefficient>>> {
    let values = Vec::from_iter(target.signs.iter().map(|&sign| sign > 0.0));
    let fit = firth::fit(columns, &values, &target.weights)?;
    let dependence = Dependence::new(target, &fit.probabilities, counts, groups);
    let coefficient = |at: usize| {
        let (value, error) = fit.estimates[at]?;
        let widening = dependence.design_effect(&fit.influences(at)).widening();
        Some(Coefficient {
            value,
            error: error * widening,
            widening,
        })
    };
    Some((0..columns.len()).map(coefficient).collect())
}

/// The residuals of one fitted label. A statistic is their weighted sum, each times its row's influence.
#[derive(Default)]
pub(super) struct Dependence {
    /// Empty if the rows are independent, as the fit assumes.
    rows: Vec<Residual>,
    /// Those of more than one row.
    groups: Vec<Vec<usize>>,
    /// Of two residuals in one group.
    correlation: f64,
}

/// One weighted residual.
#[derive(Clone, Copy, Default)]
struct Residual {
    residual: f64,
    /// Its standard deviation, for its covariances with others.
    deviation: f64,
    variance: f64,
    /// The variance that the fit assumes, which takes the weight for a number of independent rows.
    assumed: f64,
}

/// How a statistic's variance compares with the one that the fit assumes.
#[derive(Clone, Copy)]
pub(super) struct DesignEffect {
    ratio: f64,
    /// With few groups the ratio is itself uncertain, and the statistic is Student's t.
    degrees_of_freedom: f64,
}

impl Dependence {
    /// `counts` are the rows' weights before groups were allowed for.
    pub(super) fn new(
        target: &Target,
        probabilities: &[f64],
        counts: &[f64],
        groups: Option<&Groups>,
    ) -> Self {
        let are_counts = are_counts(counts);
        if are_counts && groups.is_none() {
            return Self::default();
        }
        let counted = || (0..counts.len()).filter(|&row| target.weights[row] > 0.0);
        let class = |row: usize| usize::from(target.signs[row] > 0.0);
        let mut class_sums = [[f64::MIN_POSITIVE; 2]; 2];
        for row in counted() {
            class_sums[class(row)][0] += counts[row];
            class_sums[class(row)][1] += counts[row].powi(2);
        }
        let usual_weights = class_sums.map(|[sum, squares]| squares / sum);
        let mut rows = vec![Residual::default(); counts.len()];
        for row in counted() {
            let (weight, p) = (target.weights[row], probabilities[row]);
            let factor = match are_counts {
                true => counts[row].recip(),
                // Sampling weights may depend on the label, as in a case-control study.
                false => {
                    (p * usual_weights[0] + (1.0 - p) * usual_weights[1])
                        / usual_weights[class(row)]
                }
            };
            rows[row] = Residual {
                residual: weight * (class(row) as f64 - p),
                deviation: weight * (p * (1.0 - p)).sqrt(),
                variance: weight * weight * p * (1.0 - p) * factor,
                assumed: weight * p * (1.0 - p),
            };
        }
        let mut groups = groups.map_or_else(Vec::new, |groups| groups.gather(counted()));
        groups.retain(|members| members.len() > 1);
        let (mut observed, mut if_perfect) = (0.0, 0.0);
        for members in &groups {
            observed += pair_products(members, &|row| rows[row].residual);
            if_perfect += pair_products(members, &|row| rows[row].deviation);
        }
        Self {
            correlation: (observed / if_perfect.max(f64::MIN_POSITIVE)).clamp(0.0, 1.0),
            rows,
            groups,
        }
    }

    /// The covariance within groups is the larger of two estimates. One correlation for all pairs of rows is
    /// stable for a rare feature, and the sandwich estimate holds whatever the pattern of correlations.
    pub(super) fn design_effect(&self, influences: &[f64]) -> DesignEffect {
        let (mut independent, mut assumed, mut score) = (0.0, 0.0, 0.0);
        for (row, influence) in self.rows.iter().zip(influences) {
            independent += row.variance * influence.powi(2);
            assumed += row.assumed * influence.powi(2);
            score += row.residual * influence;
        }
        // In a score test the residuals still hold the feature's own effect, which is no correlation.
        let step = score / assumed;
        let residual =
            |row: usize| self.rows[row].residual - step * influences[row] * self.rows[row].assumed;
        let (mut modelled, mut sandwich, mut squares) = (0.0, 0.0, 0.0);
        for members in &self.groups {
            let deviations = pair_products(members, &|it| influences[it] * self.rows[it].deviation);
            modelled += self.correlation * deviations;
            sandwich += pair_products(members, &|it| influences[it] * residual(it));
            let variance = |&row: &usize| self.rows[row].variance * influences[row].powi(2);
            let own: f64 = members.iter().map(variance).sum();
            squares += (own + self.correlation * deviations).powi(2);
        }
        // Satterthwaite's: the number of groups, if they all bear on the statistic alike.
        let effective_groups = ((independent + modelled).powi(2) / squares).max(2.0);
        let variance = (independent + modelled.max(sandwich)) / (1.0 - effective_groups.recip());
        match variance > 0.0 && assumed > 0.0 {
            true => DesignEffect {
                ratio: variance / assumed,
                degrees_of_freedom: effective_groups - 1.0,
            },
            false => DesignEffect::NONE,
        }
    }
}

/// The sum of the products of all ordered pairs of different members.
fn pair_products(members: &[usize], value: &dyn Fn(usize) -> f64) -> f64 {
    let (mut sum, mut squares) = (0.0, 0.0);
    for value in members.iter().map(|&row| value(row)) {
        sum += value;
        squares += value * value;
    }
    sum * sum - squares
}

/// Both methods convert between t and the normal by Wallace's (1959) formula.
impl DesignEffect {
    const NONE: Self = Self {
        ratio: 1.0,
        degrees_of_freedom: f64::INFINITY,
    };
    /// From here on, t is normal.
    const MOST_DEGREES: f64 = 1e12;

    /// The standard normal statistic, given the one that the fit assumes to be.
    pub(super) fn corrected(self, z: f64) -> f64 {
        let degrees = self.degrees_of_freedom.min(Self::MOST_DEGREES);
        let size = (degrees * (z * z / self.ratio / degrees).ln_1p()).sqrt();
        (size * (8.0 * degrees + 1.0) / (8.0 * degrees + 3.0)).copysign(z)
    }

    /// By how much a 95% interval must be widened.
    pub(super) fn widening(self) -> f64 {
        let degrees = self.degrees_of_freedom.min(Self::MOST_DEGREES);
        let z = NORMAL_95 * (8.0 * degrees + 3.0) / (8.0 * degrees + 1.0);
        (self.ratio * degrees * (z * z / degrees).exp_m1()).sqrt() / NORMAL_95
    }
}
