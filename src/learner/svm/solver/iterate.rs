//! A point of Newton's method: its active rows, its gradient, and the best step along a line.

use super::ball::{Ball, Bound};
use super::objective::{LinkSpec, Svm};
use super::start::Start;
use crate::numeric::line_search::Bracket;
use crate::numeric::simd::{add_scaled, dot, vectorised};

/// Margins this close to 1 cross it by rounding alone.
const MARGIN_NOISE: f64 = 1e-9;
/// Enough bisections to use up the digits of a step.
const MOST_LINE_STEPS: usize = 60;
/// A slope under this share of the first counts as the exact minimum of the line.
const FLAT: f64 = 1e-6;
/// Steps are seldom far above 1, so bisection looks only this many lengths ahead.
const LINE_REACH: f64 = 4.0;

/// A point, with what a step from it needs.
pub(super) struct Iterate<'a> {
    pub(super) link: LinkSpec<'a>,
    pub(super) mask: Vec<f64>,
    pub(super) signs: Vec<f64>,
    pub(super) weights: Vec<f64>,
    /// 1 − margin, for each row.
    shortfalls: Vec<f64>,
    pub(super) active: Vec<u32>,
    pub(super) gradient: Vec<f64>,
}

/// t w·z for each row.
pub(super) fn margins(svm: &Svm<'_>, weights: &[f64], signs: &[f64]) -> Vec<f64> {
    let mut margins = svm.design.times(weights);
    margins
        .iter_mut()
        .zip(signs)
        .for_each(|(margin, sign)| *margin *= sign);
    margins
}

pub(super) fn norm_without_intercept(svm: &Svm<'_>, vector: &[f64]) -> f64 {
    let (features, labels) = (
        &vector[..svm.design.intercept()],
        &vector[svm.design.label_column(0)..],
    );
    (dot(features, features) + dot(labels, labels)).sqrt()
}

impl<'a> Iterate<'a> {
    pub(super) fn new(svm: &Svm<'_>, link: LinkSpec<'a>, start: &Start) -> Self {
        let (signs, weights) = (svm.signs(link.label), start.weights(svm));
        let shortfalls = match start {
            Start::Cold => vec![1.0; signs.len()],
            _ => margins(svm, &weights, &signs)
                .into_iter()
                .map(|margin| 1.0 - margin)
                .collect(),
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

    pub(super) fn beta(&self, svm: &Svm<'_>, row: usize) -> f64 {
        svm.curvatures[row] * self.shortfalls[row] * self.signs[row]
    }

    pub(super) fn find_active(&mut self, svm: &Svm<'_>) {
        // Without a branch, which the rows would not let the processor predict.
        self.active.resize(self.signs.len(), 0);
        let mut count = 0;
        for (row, (shortfall, curvature)) in self.shortfalls.iter().zip(&svm.curvatures).enumerate()
        {
            self.active[count] = row as u32;
            count += usize::from(shortfall * curvature > 0.0);
        }
        self.active.truncate(count);
    }

    /// Σ βᵢzᵢ in every column, for the β that the margins imply.
    pub(super) fn dual_sum(&self, svm: &Svm<'_>) -> Vec<f64> {
        let mut sum = vec![0.0; self.weights.len()];
        vectorised(
            #[inline(always)]
            |simd| {
                for &row in &self.active {
                    svm.design.row(row as usize).add_to(
                        simd,
                        &mut sum,
                        self.beta(svm, row as usize),
                    );
                }
            },
        );
        sum
    }

    /// Updates the gradient g from the dual sum. The ball has centre w − g/2 and radius ‖g‖/2.
    pub(super) fn measure(&mut self, svm: &Svm<'_>, mut dual: Vec<f64>) -> Bound {
        let label_sums = dual[svm.design.label_column(0)..].to_vec();
        svm.restrict(&mut dual, &self.mask);
        for ((gradient, dual), weight) in self.gradient.iter_mut().zip(&mut dual).zip(&self.weights)
        {
            *gradient = weight - *dual;
            *dual = (weight + *dual) / 2.0;
        }
        let radius = dot(&self.gradient, &self.gradient).sqrt() / 2.0;
        let ball = Ball {
            norm: norm_without_intercept(svm, &dual),
            radius,
        };
        Bound::new(ball, label_sums.into_iter(), self.link.parents)
    }

    pub(super) fn keeps_active_set(&self, svm: &Svm<'_>, gains: &[f64]) -> bool {
        self.shortfalls.iter().zip(gains).zip(&svm.curvatures).all(
            |((&before, gain), &curvature)| {
                let after = before - gain;
                curvature == 0.0 || (before > 0.0) == (after > 0.0) || after.abs() < MARGIN_NOISE
            },
        )
    }

    /// The step that minimises the objective along `direction`, which raises the margins by `gains`.
    pub(super) fn best_step(&self, svm: &Svm<'_>, direction: &[f64], gains: &[f64]) -> f64 {
        let (along, squared) = (dot(&self.weights, direction), dot(direction, direction));
        let flat = FLAT * dot(&self.gradient, direction).abs();
        let (mut bracket, mut size) = (Bracket::new(LINE_REACH), 1.0);
        let mut bent = vec![0.0; gains.len()];
        let mut left = vec![0.0; gains.len()];
        for _ in 0..MOST_LINE_STEPS {
            let (slope, curvature) = vectorised(
                #[inline(always)]
                |simd| {
                    let rows = self.shortfalls.iter().zip(gains).zip(&svm.curvatures);
                    for ((bent, left), ((shortfall, gain), curvature)) in
                        bent.iter_mut().zip(&mut left).zip(rows)
                    {
                        *left = shortfall - size * gain;
                        let product = curvature * gain;
                        *bent = if *left > 0.0 { product } else { 0.0 };
                    }
                    (
                        along + size * squared - simd.dot(&bent, &left),
                        squared + simd.dot(&bent, gains),
                    )
                },
            );
            if slope.abs() <= flat {
                return size;
            }
            size = bracket.narrow(size, slope < 0.0, Some(size - slope / curvature));
        }
        bracket.low
    }

    pub(super) fn advance(&mut self, direction: &[f64], gains: &[f64], size: f64) {
        add_scaled(&mut self.weights, size, direction);
        add_scaled(&mut self.shortfalls, -size, gains);
    }
}
