//! Ridge regression of all labels: minimise Σ share·(y − w·x − b)² + penalty·‖w‖² for each.
//!
//! Conjugate gradients solve eight labels in one pass over the rows, with no matrix of features
//! by features. The features are centred implicitly, so sparse data stays sparse.

use ndarray::Array2;

use crate::data::{Design, Moments, TrainingSet};
use crate::error::Result;
use crate::learner::tuning::StopRule;
use crate::model::Convergence;
use crate::numeric::{
    Aligned, ConjugateGradients, LANES, Lanes, LinearSystem, Simd, keep_lanes, sorted_set,
    vectorised,
};
use crate::parallel;

const FOLDS: usize = 5;
/// The penalties tried fall from 10 to 1e-6, two to a power of ten.
const STRONGEST: f64 = 10.0;
const PENALTIES: i32 = 15;
/// The penalties are far apart, so the first that is no better ends the path.
const STOP: StopRule = StopRule {
    patience: 1,
    rise: 1.0,
    vanished: 0.0,
};
/// On the length of the gradient, relative to its length at zero weights.
const TOLERANCE: f64 = 1e-4;
const MAX_ITERATIONS: usize = 5000;

pub(super) struct Ridge {
    pub(super) penalty: f64,
    /// A column per label, and a row per feature, then the intercepts.
    pub(super) weights: Array2<f64>,
    /// Each row's prediction from the folds that it is not in.
    pub(super) held_out: Array2<f64>,
    /// One per label.
    pub(super) convergence: Vec<Convergence>,
}

impl Ridge {
    /// `shares` are the row weights, with a sum of 1. With no `penalty`, ever weaker ones are
    /// tried until the held-out error stops falling.
    pub(super) fn fit(
        data: &TrainingSet<'_>,
        shares: &[f64],
        penalty: Option<f64>,
    ) -> Result<Self> {
        let design = Design::of(data);
        let mut folds = vec![Vec::new(); FOLDS];
        let weighted = (0..data.nrows()).filter(|&row| shares[row] > 0.0);
        for (at, rows) in data.groups_or_rows().gather(weighted).iter().enumerate() {
            folds[at % FOLDS].extend(rows);
        }
        let folds: Vec<Vec<usize>> = folds.into_iter().map(sorted_set).collect();
        let regression = |fold: &Vec<usize>| LeastSquares::new(data, &design, shares, fold);
        let regressions: Vec<LeastSquares<'_>> = folds.iter().map(regression).collect();

        let path = (0..PENALTIES).map(|step| STRONGEST / 10f64.sqrt().powi(step));
        let path: Vec<f64> = penalty.map_or_else(|| path.collect(), |penalty| vec![penalty]);
        let mut solutions: Vec<Vec<Solution>> = (0..FOLDS).map(|_| Vec::new()).collect();
        let (mut least, mut penalty) = (f64::INFINITY, path[0]);
        let mut held_out = Array2::zeros(data.targets().dim());
        // The error is measured over all the folds at once.
        STOP.follow(vec![1.0], |point| {
            let Some(&candidate) = path.get(point) else {
                return Ok(None);
            };
            let solve = |fold: usize| regressions[fold].solve(candidate, &solutions[fold]);
            let tried = parallel::try_map(FOLDS, solve)?;
            let predictions = predict_held_out(&design, &folds, &tried);
            let error = squared_error(data, shares, &predictions);
            if point == 0 || error < least {
                (least, penalty, held_out, solutions) = (error, candidate, predictions, tried);
            }
            Ok(Some(vec![error]))
        })?;

        let whole = regression(&Vec::new()).solve(penalty, &solutions[0])?;
        let shape = (data.nfeatures() + 1, data.nlabels());
        let weight = |(at, label): (usize, usize)| whole[label / LANES].weights[at][label % LANES];
        let worst = |label: usize| {
            let fits = solutions.iter().chain([&whole]);
            let ends = fits.map(|blocks| blocks[label / LANES].convergence(label % LANES));
            let worst = ends.max_by(|a, b| a.residual.total_cmp(&b.residual));
            worst.expect("there is a fit on all rows")
        };
        Ok(Self {
            penalty,
            weights: Array2::from_shape_fn(shape, weight),
            held_out,
            convergence: (0..data.nlabels()).map(worst).collect(),
        })
    }
}

fn predict_held_out(
    design: &Design<'_>,
    folds: &[Vec<usize>],
    solutions: &[Vec<Solution>],
) -> Array2<f64> {
    let mut predictions = Array2::zeros((design.nrows(), design.nlabels()));
    for (rows, blocks) in folds.iter().zip(solutions) {
        for &row in rows {
            let x = design.row(row).without_labels();
            let predict =
                |block: &Solution| vectorised!(|simd| x.dot_lanes(simd, &block.weights).0);
            let values = blocks.iter().flat_map(predict);
            for (out, value) in predictions.row_mut(row).iter_mut().zip(values) {
                *out = value;
            }
        }
    }
    predictions
}

/// Predictions are clipped to the labels' range. Otherwise a few extreme rows, such as very long
/// documents, would choose the penalty.
fn squared_error(data: &TrainingSet<'_>, shares: &[f64], predictions: &Array2<f64>) -> f64 {
    let targets = data.targets();
    let error = |(cell, value): ((usize, usize), &f64)| {
        shares[cell.0] * (value.clamp(0.0, 1.0) - f64::from(targets[cell])).powi(2)
    };
    predictions.indexed_iter().map(error).sum()
}

/// The fit of eight labels.
struct Solution {
    /// The features', then the intercepts.
    weights: Aligned<Lanes>,
    iterations: usize,
    residual: Lanes,
}

impl Solution {
    fn convergence(&self, lane: usize) -> Convergence {
        let residual = self.residual[lane];
        Convergence::new(residual <= TOLERANCE, self.iterations, residual)
    }
}

/// The regression on some of the rows.
struct LeastSquares<'a> {
    data: &'a TrainingSet<'a>,
    design: &'a Design<'a>,
    /// Each row used, with its share of their weight.
    rows: Vec<(usize, f64)>,
    means: Vec<f64>,
    variances: Vec<f64>,
}

impl<'a> LeastSquares<'a> {
    /// `left_out` ascends.
    fn new(
        data: &'a TrainingSet<'a>,
        design: &'a Design<'a>,
        shares: &[f64],
        left_out: &[usize],
    ) -> Self {
        let used =
            |&(row, share): &(usize, f64)| share > 0.0 && left_out.binary_search(&row).is_err();
        let mut rows: Vec<(usize, f64)> = shares.iter().copied().enumerate().filter(used).collect();
        let total: f64 = rows.iter().map(|row| row.1).sum();
        rows.iter_mut().for_each(|row| row.1 /= total);
        let moments = Moments::of_rows(data.records(), rows.iter().copied());
        let (means, variances) = moments.iter().map(|of| (of.mean, of.variance)).unzip();
        Self {
            data,
            design,
            rows,
            means,
            variances,
        }
    }

    /// Solves each block of eight labels, from `starts` unless that is empty.
    fn solve(&self, penalty: f64, starts: &[Solution]) -> Result<Vec<Solution>> {
        parallel::try_map(self.data.nlabels().div_ceil(LANES), |block| {
            let weights = match starts.get(block) {
                Some(start) => Aligned::copy_of(&start.weights),
                None => Aligned::zeros(self.means.len() + 1),
            };
            vectorised!(|simd| self.solve_block(simd, block, penalty, weights))
        })
    }

    #[inline(always)]
    fn solve_block(
        &self,
        simd: Simd<'_>,
        block: usize,
        penalty: f64,
        mut weights: Aligned<Lanes>,
    ) -> Result<Solution> {
        let nfeatures = self.means.len();
        let (mut residual, label_means) = self.covariances(simd, block);
        let mut system = NormalEquations { of: self, penalty };
        let (all, mut scratch) = (Lanes::splat(1.0), Aligned::zeros(weights.len()));
        let initial = system.precondition(simd, &residual, all, &mut scratch);
        system.multiply(simd, &mut weights, &mut scratch);
        simd.add_lanes(&mut residual, all * -1.0, &scratch);
        let mut descent = ConjugateGradients::new(simd, &system, residual, all);

        let mut iterations = 0;
        while iterations < MAX_ITERATIONS {
            let unfinished = ratio(descent.energy, initial) - TOLERANCE * TOLERANCE;
            if !unfinished.positive_part().any_nonzero() {
                break;
            }
            self.data.observer().poll()?;
            iterations += 1;
            descent.step(simd, &mut system, &mut weights[..nfeatures]);
        }
        // With nothing to explain, as for a constant label, the answer is zero whatever the start.
        for weight in weights.iter_mut() {
            *weight = weight.where_positive(initial);
        }
        weights[nfeatures] = label_means - self.at_means(simd, &weights);
        Ok(Solution {
            weights,
            iterations,
            residual: Lanes(ratio(descent.energy, initial).0.map(f64::sqrt)),
        })
    }

    /// Each feature's covariance with the labels of `block`, and those labels' means.
    #[inline(always)]
    fn covariances(&self, simd: Simd<'_>, block: usize) -> (Aligned<Lanes>, Lanes) {
        let targets = self.data.targets();
        let labels = |row: usize| {
            let label = |lane| targets.get((row, block * LANES + lane));
            Lanes(std::array::from_fn(|lane| {
                f64::from(label(lane) == Some(&true))
            }))
        };
        let (mut means, mut total) = (Lanes::ZERO, 0.0);
        for &(row, share) in &self.rows {
            means += labels(row) * share;
            total += share;
        }
        // The rounded total, so that a constant label is exactly its mean.
        let means = ratio(means, Lanes::splat(total));
        let mut sums = Aligned::<Lanes>::zeros(self.means.len() + 1);
        for &(row, share) in &self.rows {
            let x = self.design.row(row).without_labels();
            x.add_to_lanes(simd, &mut sums, (labels(row) - means) * share);
        }
        (sums, means)
    }

    #[inline(always)]
    fn at_means(&self, _: Simd<'_>, weights: &[Lanes]) -> Lanes {
        let mut sum = Lanes::ZERO;
        for (&weight, &mean) in weights.iter().zip(&self.means) {
            sum += weight * mean;
            keep_lanes();
        }
        sum
    }
}

/// The features' covariance plus the penalty, preconditioned by its diagonal. The last place of
/// each vector, the intercept's, is scratch.
struct NormalEquations<'a> {
    of: &'a LeastSquares<'a>,
    penalty: f64,
}

impl LinearSystem<Lanes> for NormalEquations<'_> {
    #[inline(always)]
    fn multiply(&mut self, simd: Simd<'_>, vector: &mut [Lanes], product: &mut [Lanes]) -> Lanes {
        let nfeatures = self.of.means.len();
        vector[nfeatures] = self.of.at_means(simd, vector) * -1.0;
        for (product, &value) in product.iter_mut().zip(&*vector) {
            *product = value * self.penalty;
            keep_lanes();
        }
        for &(row, share) in &self.of.rows {
            let x = self.of.design.row(row).without_labels();
            x.add_to_lanes(simd, product, x.dot_lanes(simd, vector) * share);
        }
        simd.dot_lanes(&vector[..nfeatures], product)
    }

    #[inline(always)]
    fn precondition(
        &self,
        simd: Simd<'_>,
        residual: &[Lanes],
        _: Lanes,
        out: &mut [Lanes],
    ) -> Lanes {
        for ((out, &value), variance) in out.iter_mut().zip(residual).zip(&self.of.variances) {
            *out = value * (variance + self.penalty).recip();
            keep_lanes();
        }
        simd.dot_lanes(&residual[..self.of.means.len()], out)
    }
}

/// Zero in the lanes that have nothing to divide by.
#[inline(always)]
fn ratio(above: Lanes, below: Lanes) -> Lanes {
    (above / below).where_positive(below)
}

#[cfg(test)]
mod tests {
    use ndarray::{Axis, s};
    use rand::Rng;

    use super::*;
    use crate::numeric::generator;

    #[test]
    fn the_gradient_vanishes_and_held_out_rows_are_unseen() {
        let mut random = generator(0);
        let x = Array2::from_shape_simple_fn((50, 12), || random.gen_range(0.0..2.0));
        let y = Array2::from_shape_simple_fn((50, 10), || random.gen_bool(0.3));
        let shares: Vec<f64> = (1..=50).map(|row| f64::from(row) / 1275.0).collect();
        let fit = |y: &Array2<bool>| {
            Ridge::fit(&TrainingSet::new(&x, y).unwrap(), &shares, Some(0.1)).unwrap()
        };
        let ridge = fit(&y);
        let weights = ridge.weights.slice(s![..12, ..]);
        let errors = x.dot(&weights) + ridge.weights.row(12) - y.mapv(f64::from);
        let errors = errors * ndarray::aview1(&shares).insert_axis(Axis(1));
        let gradient = x.t().dot(&errors) + &weights * 0.1;
        let by_intercept = errors.sum_axis(Axis(0));
        assert!(gradient.iter().chain(&by_intercept).all(|g| g.abs() < 1e-4));

        let mut flipped = y.clone();
        flipped.row_mut(7).mapv_inplace(|y| !y);
        assert_eq!(fit(&flipped).held_out.row(7), ridge.held_out.row(7));
    }
}
