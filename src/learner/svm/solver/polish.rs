//! Last corrections to a solved link. They are far inside the tolerance, but large cells multiply them.

use super::iterate::Iterate;
use super::objective::{LinkSpec, Svm};
use super::start::Start;
use crate::data::{Design, Outliers};
use crate::numeric::simd::vectorised;

/// The link is solved, so hardly any row enters or leaves.
const STEPS: usize = 2;
/// As a share of the objective.
const NEGLIGIBLE: f64 = 1e-6;

/// Gives the heavy weights their best values for the others, so that their gradient is small too.
pub(super) fn settle_heavy(svm: &Svm<'_>, link: LinkSpec<'_>, weights: Vec<f64>) -> Vec<f64> {
    let heavy = svm.heavy();
    if heavy.is_empty() {
        return weights;
    }
    let mut point = Iterate::new(svm, link, &Start::Primal(weights));
    let mut direction = vec![0.0; point.weights.len()];
    for _ in 0..STEPS {
        point.find_active(svm);
        let betas = point.betas(svm);
        let gradient = heavy.shortfalls(&betas, &heavy.pick(&point.weights));
        heavy.place(&gradient, &mut point.gradient);
        let curvatures = betas.iter().map(|it| (it.0, svm.curvatures[it.0 as usize]));
        let Some(hessian) = heavy.factorise(curvatures) else {
            break;
        };
        let mut step: Vec<f64> = gradient.iter().map(|slope| -slope).collect();
        hessian.solve(&mut step);
        heavy.place(&step, &mut direction);
        let gain = |(row, sign): (usize, &f64)| sign * heavy.score(row, &step);
        let gains: Vec<f64> = point.signs.iter().enumerate().map(gain).collect();
        let size = point.best_step(svm, &direction, &gains);
        if size.is_nan() || size <= 0.0 {
            break;
        }
        let (before, weights) = (point.objective(svm), point.weights.clone());
        point.advance(svm, &direction, &gains, size);
        // Rounding can leave a wild row far inside its margin.
        if point.objective(svm) > before * (1.0 + NEGLIGIBLE) {
            return weights;
        }
    }
    point.weights
}

/// If a row's wild cells cancel in its score, the weights' last digits decide its loss. This changes
/// those so that it has none. `weights` are in the features' own axes. Gives whether that worked.
pub(super) fn clear_wild_rows(svm: &Svm<'_>, link: LinkSpec<'_>, weights: &mut [f64]) -> bool {
    /// The share of its terms by which a score can be wrong.
    const ROUNDING: f64 = 16.0 * f64::EPSILON;
    let (design, outliers) = (Design::of(svm.data), Outliers::of(svm.data));
    // The step along a row that takes its margin past 1 by more than rounding, if it needs one.
    let step = |row: usize, weights: &[f64]| {
        let terms = design.row(row).entries().map(|(at, it)| it * weights[at]);
        let noise = ROUNDING * terms.clone().map(f64::abs).sum::<f64>();
        let is_positive = design.positives(link.label).binary_search(&row).is_ok();
        let sign = if is_positive { 1.0 } else { -1.0 };
        let shortfall = 1.0 - sign * terms.sum::<f64>();
        let is_in_doubt = noise > svm.tolerance.sqrt() && shortfall > -noise;
        is_in_doubt.then(|| sign * 3.0 * noise / design.squared_norms()[row])
    };
    for &row in &outliers.rows {
        if let Some(step) = step(row, weights) {
            vectorised(|simd| design.row(row).without_labels().add_to(simd, weights, step));
        }
    }
    (outliers.rows.iter()).all(|&row| step(row, weights).is_none())
}
