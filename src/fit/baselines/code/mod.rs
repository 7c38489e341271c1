//! The parameters of an output code, and its training.

mod cutting_plane;
mod ridge;

use cutting_plane::{MarginProblem, principal_directions};
use ndarray::{Array2, ArrayView1, Axis, s};
use ridge::Ridge;

use super::constant_values;
use crate::data::{FeatureMatrix, Features, Moments, TrainingSet, checks};
use crate::error::{Error, Result, require_positive, require_within};
use crate::learner::Logistic;
use crate::model::baselines::code::{MAX_EXACT_LABELS, OutputCode, apply};
use crate::model::{BinaryRelevance, Convergence, Estimator, impl_estimator};
use crate::numeric::Eigen;
use crate::observe::Stage;

const MAX_LABELS: usize = 2048;
const AUTO_EXACT_LABELS: usize = 14;
/// The curvature of the log loss is about a third of that of half the squared error.
const C_TIMES_RIDGE: f64 = 3.0;

/// How an [`OutputCode`] chooses its directions in label space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Encoding {
    /// The canonical directions of the labels and their fitted values (Zhang & Schneider 2011).
    #[doc(alias = "CCA")]
    Canonical,
    /// The axes of a metric in which the fitted values are nearer to the true labels than to any
    /// others, by a margin (Zhang & Schneider 2012). Training time grows as the cube of the
    /// number of labels.
    #[doc(alias = "MMOC")]
    MaxMargin,
}

recorded!(
    enum Encoding {
        Canonical,
        MaxMargin,
    }
);

/// How an [`OutputCode`] finds a row's labels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Decoding {
    /// Exact for up to 14 labels, and mean field for more.
    #[default]
    Auto,
    /// Tries every label set, for up to 20 labels. A label's score is the least objective without
    /// it, less the least with it.
    Exact,
    /// Updates one label's probability at a time, until they settle or 500 sweeps are done. It may
    /// miss the best set. A label's score is its approximate log-odds.
    MeanField,
}

recorded!(
    enum Decoding {
        Auto,
        Exact,
        MeanField,
    }
);

/// The parameters of an [`OutputCode`].
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct OutputCodeParams {
    encoding: Encoding,
    decoding: Decoding,
    ridge: Option<f64>,
    c: Option<f64>,
    logit_weight: f64,
}

recorded!(OutputCodeParams {
    encoding,
    decoding,
    ridge,
    c,
    logit_weight
});

impl OutputCode {
    /// Parameters that choose the code's directions by `encoding`.
    pub fn params(encoding: Encoding) -> OutputCodeParams {
        OutputCodeParams {
            encoding,
            decoding: Decoding::Auto,
            ridge: None,
            c: None,
            logit_weight: 1.0,
        }
    }
}

impl OutputCodeParams {
    setters! {
        /// Sets how a row's labels are found.
        pub fn decoding(decoding: Decoding) => decoding;

        /// Fixes the penalty in the regression's objective, Σ (y − w·x − b)² + ridge·‖w‖².
        pub fn ridge(ridge: f64) => ridge = Some(ridge);

        /// Fixes C in each label's [`Logistic`] regression.
        pub fn c(c: f64) => c = Some(c);

        /// Sets how much the labels' own logits count against the code, when decoding.
        #[doc(alias = "lambda")]
        pub fn logit_weight(weight: f64) => logit_weight;
    }

    fn decodes_exactly(&self, nlabels: usize) -> Result<bool> {
        let (what, limit, instead) = match self.decoding {
            Decoding::Exact => (
                "exact decoding",
                MAX_EXACT_LABELS,
                "use `Decoding::MeanField`",
            ),
            _ => ("an output code", MAX_LABELS, "use a chain, or fewer labels"),
        };
        let what = &format!("the number of labels for {what}");

        require_within(what, nlabels as u64, limit as u64, instead)?;
        Ok(match self.decoding {
            Decoding::Auto => nlabels <= AUTO_EXACT_LABELS,
            chosen => chosen == Decoding::Exact,
        })
    }

    fn require_feasible(&self, data: &TrainingSet<'_>) -> Result<()> {
        /// Steps for each row and pair of labels. An eigendecomposition is like ten rows per label.
        const MARGIN_STEPS: f64 = 300.0;
        /// The folds' regressions, the logistic ones and the code's own weights.
        const BYTES_PER_WEIGHT: f64 = 96.0;
        let (nrows, nlabels) = (data.nrows() as f64, data.nlabels() as f64);
        if self.encoding == Encoding::MaxMargin {
            let steps = MARGIN_STEPS * (nrows + 10.0 * nlabels) * nlabels * nlabels;
            let instead = "use the canonical code (cca), a chain or fewer labels";
            (data.limits()).require_work(steps, "to find the maximum-margin code", instead)?;
        }
        let bytes = BYTES_PER_WEIGHT * nlabels * data.nfeatures() as f64;
        (data.limits()).require_memory(bytes, "an output code", "use a chain, or fewer labels")
    }

    /// The decoder's G, and how the search for its directions ended, if there was one.
    fn encode(
        &self,
        data: &TrainingSet<'_>,
        shares: ArrayView1<'_, f64>,
        ridge: &Ridge,
        logits: &Array2<f64>,
    ) -> Result<(Array2<f64>, Option<Convergence>)> {
        let labels = data.targets().as_standard_layout().mapv(f64::from);
        let fitted = apply_to_all(&ridge.weights, data.records());
        let (directions, end) = match self.encoding {
            Encoding::Canonical => (canonical(&labels, &fitted, shares)?, None),
            Encoding::MaxMargin => {
                let problem = MarginProblem {
                    errors: fitted - &labels,
                    logits: apply_to_all(logits, data.records()),
                    labels: &labels,
                    shares: shares.view(),
                };
                let (metric, end) = problem.solve(data.observer())?;
                (principal_directions(&metric)?, Some(end))
            }
        };
        let errors = &ridge.held_out - &labels;
        Ok((precision(directions, &errors, shares), end))
    }

    fn train_prepared(&self, data: &TrainingSet<'_>) -> Result<OutputCode> {
        let data = &data.recording("method", self);
        let (exact, nlabels) = (self.decodes_exactly(data.nlabels())?, data.nlabels());
        data.require_finite()?;
        data.require_known()?;
        let schema = data.schema().exposing(data.exposure_of_whole_vectors());
        let occurring = data.few_occurring();
        let data = &data.narrowed();
        self.require_feasible(data)?;
        let observer = data.observer();
        observer.begin(Stage::Fitting, 3)?;
        let total = data.total_weight();
        let shares: Vec<f64> = (0..data.nrows())
            .map(|row| data.weight(row) / total)
            .collect();
        let scaling = Scaling::new(data);
        let scaled = data.muted().with_records(scaling.apply(data.records()))?;

        let regression = Ridge::fit(&scaled, &shares, self.ridge.map(|ridge| ridge / total))?;
        let ridge = self.ridge.unwrap_or(regression.penalty * total);
        observer.advance(1)?;
        let (logits, logit_ends) = fit_logits(&scaled, self.c.unwrap_or(C_TIMES_RIDGE / ridge))?;
        observer.advance(1)?;
        let (precision, code_end) = self.encode(&scaled, (&shares).into(), &regression, &logits)?;
        observer.advance(1)?;

        let field = regression.weights.dot(&precision) + &logits * self.logit_weight;
        let mut weights = Array2::zeros((field.nrows(), 2 * nlabels));
        weights.slice_mut(s![.., ..nlabels]).assign(&field);
        weights.slice_mut(s![.., nlabels..]).assign(&logits);
        scaling.undo(&mut weights);
        if !weights.iter().all(|weight| weight.is_finite()) {
            return Err(Error::numerical(
                "a weight of the output code overflows; scale the features",
            ));
        }
        let mut unconverged = Vec::new();
        for (label, &ridge_end) in regression.convergence.iter().enumerate() {
            let ends = [Some(ridge_end), logit_ends[label], code_end];
            let stopped = ends.into_iter().flatten().find(|end| !end.converged);
            unconverged.extend(stopped.map(|end| (label, end)));
        }
        Ok(OutputCode {
            schema,
            occurring,
            weights,
            precision,
            exact,
            ridge,
            constants: constant_values(data),
            unconverged,
            data_warnings: checks::extreme_values(data),
        })
    }

    fn check(&self) -> Result<()> {
        require_positive("ridge", self.ridge.unwrap_or(1.0))?;
        require_positive("c", self.c.unwrap_or(1.0))?;
        require_positive("logit_weight", self.logit_weight)
    }
}

impl_estimator!(OutputCodeParams => OutputCode);

/// A column of weights per label, with the intercepts last, and how each solve ended.
fn fit_logits(data: &TrainingSet<'_>, c: f64) -> Result<(Array2<f64>, Vec<Option<Convergence>>)> {
    let model = BinaryRelevance::params(Logistic::new().c(c)).train(data)?;
    let mut weights = Array2::zeros((data.nfeatures() + 1, data.nlabels()));
    for link in model.links() {
        let linear = link.model().as_linear().expect("logistic links are linear");
        let mut column = weights.column_mut(link.label());
        column.slice_mut(s![..-1]).assign(&linear.weights());
        column[data.nfeatures()] = linear.intercept();
    }
    let ends = model.links().iter().map(|link| link.model().convergence());
    Ok((weights, ends.collect()))
}

fn apply_to_all(weights: &Array2<f64>, x: &Features<'_>) -> Array2<f64> {
    let mut products = Array2::zeros((x.nrows(), weights.ncols()));
    for (row, out) in products.outer_iter_mut().enumerate() {
        apply(weights, x, row, out);
    }
    products
}

/// Each feature becomes `(value - shift) * factor`. Zeros stay zero.
struct Scaling {
    shifts: Vec<f64>,
    factors: Vec<f64>,
}

impl Scaling {
    /// Gives a feature a variance equal to its share of non-zero values. Unit variance would
    /// magnify the rare features of text, which are mostly noise.
    fn new(data: &TrainingSet<'_>) -> Self {
        let scale = |of: &Moments| {
            let shift = if of.zeros > 0.0 { 0.0 } else { of.mean };
            let factor = (of.nonzeros / (of.nonzeros + of.zeros)).sqrt() / of.deviation;
            let varies = factor.is_finite() && !of.is_constant();
            (shift, if varies { factor } else { 0.0 })
        };
        let (shifts, factors) = Moments::of(data).iter().map(scale).unzip();
        Self { shifts, factors }
    }

    /// Scales the training rows. A shifted feature is zero only in rows that have no weight.
    fn apply(&self, x: &Features<'_>) -> FeatureMatrix {
        let scale = |(at, value): (usize, f64)| (at, (value - self.shifts[at]) * self.factors[at]);
        if x.is_sparse() {
            let rows = (0..x.nrows()).map(|row| x.row(row).map(scale));
            return Features::from_rows(x.ncols(), rows);
        }
        let cells = (0..x.ncols())
            .cycle()
            .zip(x.stored_values().iter().copied());
        let values: Vec<f64> = cells.map(|cell| scale(cell).1).collect();
        Features::dense(x.nrows(), x.ncols(), values)
    }

    /// Turns weights of the scaled features, with the intercepts last, into the features' own.
    fn undo(&self, weights: &mut Array2<f64>) {
        let last = self.factors.len();
        for (feature, (&shift, &factor)) in self.shifts.iter().zip(&self.factors).enumerate() {
            let (mut own, mut intercepts) =
                weights.multi_slice_mut((s![feature, ..], s![last, ..]));
            own *= factor;
            intercepts.scaled_add(-shift, &own);
        }
    }
}

/// Keeps the labels' covariance invertible when they are constant or dependent.
const COVARIANCE_FLOOR: f64 = 1e-6;
const VARIANCE_FLOOR: f64 = 1e-6;

/// The generalised eigenvectors of the labels' covariance with their fitted values, against
/// their own covariance, as columns. `shares` are row weights with a sum of 1.
fn canonical(
    labels: &Array2<f64>,
    fitted: &Array2<f64>,
    shares: ArrayView1<'_, f64>,
) -> Result<Array2<f64>> {
    let centred = |values: &Array2<f64>| values - &shares.dot(values);
    let weighted = centred(labels) * shares.insert_axis(Axis(1));
    let own = Eigen::new(&weighted.t().dot(&centred(labels)))?;
    let whitening = own.rebuild(|value| (value.max(0.0) + COVARIANCE_FLOOR).sqrt().recip());
    let shared = weighted.t().dot(&centred(fitted));
    let whitened = Eigen::new(&whitening.dot(&shared).dot(&whitening))?;
    Ok(whitening.dot(&whitened.vectors))
}

/// G = Σ vvᵀ/s² over the unit columns v of `directions`, where s² is the mean of (v·error)².
fn precision(
    mut directions: Array2<f64>,
    errors: &Array2<f64>,
    shares: ArrayView1<'_, f64>,
) -> Array2<f64> {
    for mut direction in directions.columns_mut() {
        direction /= direction.dot(&direction).sqrt();
        let variance = shares.dot(&errors.dot(&direction).mapv_into(|error| error * error));
        direction /= variance.max(VARIANCE_FLOOR).sqrt();
    }
    directions.dot(&directions.t())
}

#[cfg(test)]
mod tests {
    use ndarray::Array1;
    use rand::Rng;

    use super::*;
    use crate::numeric::generator;

    #[test]
    fn canonical_directions_diagonalise_both_covariances() {
        let mut random = generator(0);
        let labels = Array2::from_shape_simple_fn((60, 4), || f64::from(random.gen_bool(0.4)));
        let fitted = labels.mapv(|y| y / 2.0 + random.gen_range(0.0..1.0));
        let directions = canonical(&labels, &fitted, Array1::from_elem(60, 1.0 / 60.0).view());
        let directions = directions.unwrap();
        let [codes, estimates] = [labels, fitted].map(|values| {
            let codes = values.dot(&directions);
            &codes - &codes.mean_axis(Axis(0)).unwrap()
        });
        let (own, shared) = (codes.t().dot(&codes) / 60.0, codes.t().dot(&estimates));
        for ((i, j), value) in own.indexed_iter() {
            assert!((value - f64::from(i == j)).abs() < 1e-4);
            assert!(i == j || (shared[[i, j]] + shared[[j, i]]).abs() < 1e-9);
        }
    }
}
