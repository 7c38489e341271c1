//! A point of Newton's method: its active rows, its gradient, and the best step along a line.

use super::problem::{Ball, Bound, LinkSpec, Start, Svm, kept};
use crate::numeric::{Bracket, add_scaled, dot, vectorised};

/// What is left of a difference that cancels to this share is mostly rounding.
const CANCELLED: f64 = 1e-12;
/// A running shortfall that has moved this far has lost too many digits.
const LARGEST_MOVE: f64 = 1e4;
/// Enough bisections to use up the digits of a step.
const MOST_LINE_STEPS: usize = 60;
/// A slope under this share of the first counts as the exact minimum of the line.
const FLAT: f64 = 1e-6;
/// Steps that differ by this share are the same.
const LAST_DIGITS: f64 = 4.0 * f64::EPSILON;
/// Steps are seldom far above 1, so bisection looks only this many lengths ahead.
const LINE_REACH: f64 = 4.0;

/// A point, with what a step from it needs.
pub(super) struct Iterate<'a> {
    pub(super) link: LinkSpec<'a>,
    pub(super) mask: Vec<f64>,
    pub(super) signs: Vec<f64>,
    pub(super) weights: Vec<f64>,
    /// 1 − margin, for each row.
    pub(super) shortfalls: Vec<f64>,
    pub(super) active: Vec<u32>,
    pub(super) gradient: Vec<f64>,
}

/// t w·z for each row.
pub(super) fn margins(svm: &Svm<'_>, weights: &[f64], signs: &[f64]) -> Vec<f64> {
    let mut margins = svm.design.times(weights);
    for (margin, sign) in margins.iter_mut().zip(signs) {
        *margin *= sign;
    }
    margins
}

pub(super) fn norm_without_intercept(svm: &Svm<'_>, vector: &[f64]) -> f64 {
    let features = &vector[..svm.design.intercept()];
    let labels = &vector[svm.design.label_column(0)..];
    (dot(features, features) + dot(labels, labels)).sqrt()
}

impl<'a> Iterate<'a> {
    pub(super) fn new(svm: &Svm<'_>, link: LinkSpec<'a>, start: &Start) -> Self {
        let (signs, weights) = (svm.signs(link.label), start.weights(svm));
        let shortfalls = match start {
            Start::Cold => vec![1.0; signs.len()],
            Start::Scored(_, shortfalls) => shortfalls.clone(),
            _ => Vec::from_iter(margins(svm, &weights, &signs).iter().map(|it| 1.0 - it)),
        };
        Self {
            link,
            mask: svm.parent_mask(link.parents),
            gradient: vec![0.0; weights.len()],
            active: Vec::new(),
            signs,
            weights,
            shortfalls,
        }
    }

    pub(super) fn betas(&self, svm: &Svm<'_>) -> Vec<(u32, f64)> {
        let beta = |&row: &u32| (row, self.beta(svm, row as usize));
        self.active.iter().map(beta).collect()
    }

    fn beta(&self, svm: &Svm<'_>, row: usize) -> f64 {
        svm.curvatures[row] * self.shortfalls[row] * self.signs[row]
    }

    pub(super) fn objective(&self, svm: &Svm<'_>) -> f64 {
        let rows = self.shortfalls.iter().zip(&svm.curvatures);
        let losses = rows.map(|(shortfall, curvature)| curvature * shortfall.max(0.0).powi(2));
        (dot(&self.weights, &self.weights) + losses.sum::<f64>()) / 2.0
    }

    pub(super) fn find_active(&mut self, svm: &Svm<'_>) {
        let is_active =
            |row: u32| self.shortfalls[row as usize] * svm.curvatures[row as usize] > 0.0;
        self.active = kept(0..self.signs.len() as u32, is_active);
    }

    /// Σ βᵢzᵢ in every column, for the β that the margins imply.
    pub(super) fn dual_sum(&self, svm: &Svm<'_>) -> Vec<f64> {
        let mut sum = vec![0.0; self.weights.len()];
        let betas = (self.active.iter()).map(|&row| (row, self.beta(svm, row as usize)));
        svm.design.add_rows(&mut sum, betas);
        sum
    }

    /// Updates the gradient g from the dual sum. With no dominant column, the ball has centre w − g/2
    /// and radius ‖g‖/2.
    pub(super) fn measure(&mut self, svm: &Svm<'_>, mut dual: Vec<f64>) -> Bound {
        for ((gradient, dual), weight) in self.gradient.iter_mut().zip(&dual).zip(&self.weights) {
            *gradient = weight - dual;
        }
        svm.restrict(&mut self.gradient, &self.mask);
        let row_gaps = self.balance_dominant(svm, &mut dual);
        let label_sums = dual[svm.design.label_column(0)..].to_vec();
        svm.restrict(&mut dual, &self.mask);
        add_scaled(&mut dual, -1.0, &self.weights);
        let radius = (dot(&dual, &dual) / 4.0 + row_gaps).sqrt();
        (dual.iter_mut().zip(&self.weights)).for_each(|(gap, weight)| *gap = weight + *gap / 2.0);
        let ball = Ball {
            norm: norm_without_intercept(svm, &dual),
            radius,
        };
        Bound::new(ball, label_sums.into_iter(), self.link.parents)
    }

    /// Moves `dual` to the β that suits the dominant weights, and gives what that adds to the gap.
    fn balance_dominant(&self, svm: &Svm<'_>, dual: &mut [f64]) -> f64 {
        let dominant = svm.dominant();
        if dominant.is_empty() {
            return 0.0;
        }
        let mut sums = dominant.pick(&self.weights);
        let (changes, shortfalls) = dominant.balance(&self.betas(svm), &sums);
        let changes = self.active.iter().copied().zip(changes);
        svm.design.add_rows(dual, changes.clone());
        add_scaled(&mut sums, -1.0, &shortfalls);
        dominant.place(&sums, dual);
        let gaps = changes.map(|(row, it)| it * it / (2.0 * svm.curvatures[row as usize]));
        gaps.sum()
    }

    /// Whether a step of this `length` takes no row across its margin by enough to move the optimum
    /// as far as `goal`.
    pub(super) fn keeps_active_set(
        &self,
        svm: &Svm<'_>,
        gains: &[f64],
        length: f64,
        goal: f64,
    ) -> bool {
        (0..gains.len()).all(|row| {
            let (before, curvature) = (self.shortfalls[row], svm.curvatures[row]);
            let after = before - gains[row];
            if before <= 0.0 {
                return after * curvature.sqrt() <= goal;
            }
            // A row with an outlier can hold a weight back, on a shortfall that rounding hides.
            let doubt = CANCELLED * (before + length / svm.unit) - after;
            doubt <= 0.0 || doubt * curvature * svm.design.squared_norms()[row].sqrt() <= goal
        })
    }

    /// Puts on their margins the rows that may be inside by rounding alone, and gives whether there
    /// were any. The next step brings back those that belong inside.
    pub(super) fn release_rounded_rows(&mut self) -> bool {
        let is_rounded = |shortfall: &&mut f64| 0.0 < **shortfall && **shortfall < CANCELLED;
        let rounded = self.shortfalls.iter_mut().filter(is_rounded);
        rounded.fold(false, |_, shortfall| {
            *shortfall = 0.0;
            true
        })
    }

    /// The step that minimises the objective along `direction`, which raises the margins by `gains`.
    pub(super) fn best_step(&self, svm: &Svm<'_>, direction: &[f64], gains: &[f64]) -> f64 {
        let (along, squared) = (dot(&self.weights, direction), dot(direction, direction));
        let flat = FLAT * dot(&self.gradient, direction).abs();
        let (mut bracket, mut size) = (Bracket::new(LINE_REACH), 1.0);
        let mut terms = vec![0.0; gains.len()];
        for _ in 0..MOST_LINE_STEPS {
            let (descent, curvature) = vectorised!(|simd| {
                let rows = self.shortfalls.iter().zip(gains).zip(&svm.curvatures);
                for (terms, ((&shortfall, gain), curvature)) in terms.iter_mut().zip(rows) {
                    let is_active = shortfall > size * gain;
                    let product = curvature * gain;
                    *terms = if is_active { product } else { 0.0 };
                }
                let descent = simd.dot(&terms, &self.shortfalls) - along;
                (descent, squared + simd.dot(&terms, gains))
            });
            // The least of this quadratic piece, in a form that keeps its digits however near 0 it is.
            let (slope, least) = (size * curvature - descent, descent / curvature);
            if slope.abs() <= flat {
                return size;
            }
            let is_at = |end: f64| (least - end).abs() <= LAST_DIGITS * end;
            if is_at(size) || is_at(bracket.low) {
                return least;
            }
            size = bracket.narrow(size, slope < 0.0, Some(least));
        }
        bracket.low
    }

    /// Gives each parent that has no weight yet its best one. That needs no pass over the features,
    /// and takes most of the rows that the parent explains out of the next step.
    pub(super) fn weigh_new_parents(&mut self, svm: &Svm<'_>) {
        for &parent in self.link.parents {
            let column = svm.design.label_column(parent);
            if self.weights[column] != 0.0 {
                continue;
            }
            let rows = svm.design.positives(parent).iter().copied();
            let active = rows.clone().filter(|&row| self.shortfalls[row] > 0.0);
            let pull: f64 = active.map(|row| self.beta(svm, row)).sum();
            if pull == 0.0 {
                continue;
            }
            let mut direction = vec![0.0; self.weights.len()];
            (direction[column], self.gradient[column]) = (pull.signum(), -pull);
            let mut gains = vec![0.0; self.signs.len()];
            rows.for_each(|row| gains[row] = pull.signum() * self.signs[row]);
            let size = self.best_step(svm, &direction, &gains);
            if size > 0.0 {
                self.advance(svm, &direction, &gains, size);
            }
        }
    }

    pub(super) fn advance(&mut self, svm: &Svm<'_>, direction: &[f64], gains: &[f64], size: f64) {
        add_scaled(&mut self.weights, size, direction);
        add_scaled(&mut self.shortfalls, -size, gains);
        if svm.is_well_scaled {
            return;
        }
        for row in (0..gains.len()).filter(|&row| (size * gains[row]).abs() > LARGEST_MOVE) {
            let score = vectorised!(|simd| svm.design.row(row).dot(simd, &self.weights));
            self.shortfalls[row] = 1.0 - self.signs[row] * score;
        }
    }
}
