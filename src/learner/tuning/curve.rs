//! Held-out losses along a path of penalties, and the choice among them.

/// Which penalty a cross-validated learner takes, given each one's held-out log loss.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TuningRule {
    /// The penalty with the least mean loss.
    #[default]
    #[doc(alias = "lambda.min")]
    LeastLoss,
    /// The strongest penalty whose mean loss is within one standard error of the least.
    #[doc(alias = "lambda.1se")]
    OneStandardError,
}

/// Each fold's held-out loss at each point so far, from the strongest penalty to the weakest.
pub(crate) struct LossCurve {
    /// The weight of each fold's held-out rows.
    weights: Vec<f64>,
    /// By point, then fold: the weighted sum of those rows' losses.
    losses: Vec<Vec<f64>>,
    /// By point, over all folds.
    totals: Vec<f64>,
}

impl LossCurve {
    pub(super) fn new(weights: Vec<f64>) -> Self {
        Self {
            weights,
            losses: Vec::new(),
            totals: Vec::new(),
        }
    }

    pub(super) fn nfolds(&self) -> usize {
        self.weights.len()
    }

    pub(super) fn push(&mut self, losses: Vec<f64>) {
        self.totals.push(losses.iter().sum());
        self.losses.push(losses);
    }

    pub(super) fn totals(&self) -> &[f64] {
        &self.totals
    }

    /// The point of least loss from `first` on, or that if there is none. Ties go to the stronger
    /// penalty.
    pub(super) fn least_from(&self, first: usize) -> usize {
        let by_total = |&a: &usize, &b: &usize| self.totals[a].total_cmp(&self.totals[b]);
        (first..self.totals.len()).min_by(by_total).unwrap_or(first)
    }

    /// The point that `rule` takes, or `None` if nothing was held out.
    pub(crate) fn pick(&self, rule: TuningRule) -> Option<usize> {
        let best = self.least_from(0);
        let losses = self.losses.get(best)?;
        if rule == TuningRule::LeastLoss {
            return Some(best);
        }
        let weight: f64 = self.weights.iter().sum();
        let mean = self.totals[best] / weight;
        let squares = |(loss, weight): (&f64, &f64)| weight * (loss / weight - mean).powi(2);
        let variance = losses.iter().zip(&self.weights).map(squares).sum::<f64>() / weight;
        let limit = mean + (variance / (self.nfolds() - 1) as f64).sqrt();
        let first = self.totals.iter().position(|total| total / weight <= limit);
        first.or(Some(best))
    }

    /// The point of least loss, how far beyond it a parabola through its neighbours is least, and
    /// the total loss there. The curve must have a point.
    pub(crate) fn interpolated_least(&self) -> (usize, f64, f64) {
        let (best, totals) = (self.least_from(0), &self.totals);
        let (Some(before), Some(after)) = (totals[..best].last(), totals.get(best + 1)) else {
            return (best, 0.0, totals[best]);
        };
        // `before` is above the least, as ties go to the first, so the divisor is above 0.
        let (fall, rise) = (before - totals[best], after - totals[best]);
        let shift = 0.5 * (fall - rise) / (fall + rise);
        (best, shift, totals[best] - 0.25 * (fall - rise) * shift)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_standard_error_takes_a_stronger_penalty() {
        let mut curve = LossCurve::new(vec![1.0; 2]);
        assert_eq!(curve.pick(TuningRule::LeastLoss), None);
        // The means are .9, .55, .5, .7, and the least has a standard error of .1.
        for losses in [[0.9, 0.9], [0.5, 0.6], [0.4, 0.6], [0.7, 0.7]] {
            curve.push(losses.to_vec());
        }
        assert_eq!(curve.pick(TuningRule::LeastLoss), Some(2));
        assert_eq!(curve.pick(TuningRule::OneStandardError), Some(1));
    }

    #[test]
    fn the_least_of_a_parabola_is_found_between_its_points() {
        let mut curve = LossCurve::new(vec![1.0]);
        (0..4).for_each(|point| curve.push(vec![(f64::from(point) - 1.25).powi(2) + 3.0]));
        assert_eq!(curve.interpolated_least(), (1, 0.25, 3.0));
    }
}
