//! linfa 0.8's learners as the links of a chain.
//!
//! The fits are `#[inline]`, so that linfa's solvers are compiled only in programs that use them.

use std::any::type_name;
use std::sync::Arc;

use linfa::dataset::Pr;
use linfa::traits::{Fit, PredictInplace};
use linfa::{Dataset, DatasetBase};
use linfa_linear::LinearRegression;
use linfa_logistic::LogisticRegression;
use ndarray::{Array1, Array2, ArrayView1};

use crate::data::{AsFeatures, Moments, checks};
use crate::error::{
    Error, Result, require_at_least, require_count, require_not_negative, require_positive,
    require_within,
};
use crate::learner::contract::{BinaryLearner, BinaryTask, Capabilities};
use crate::model::{BinaryModel, Convergence, Inputs, LinearModel};
use crate::numeric::sigmoid;

/// The largest dense copy of sparse data that an adapter may make: 1 GiB.
pub(super) const MAX_DENSE_CELLS: u64 = 1 << 27;
/// A centred unit column this close to the span of the earlier ones depends on them. It is above
/// the rounding of `f32` data.
const DEPENDENT_BELOW: f64 = 1e-6;
/// Prediction makes this many cells dense at a time.
const CELLS_PER_BLOCK: usize = 1 << 20;

type LinkData = DatasetBase<Array2<f64>, Array1<bool>>;
/// A fitted classifier, as the function that scores dense rows with it.
type Scorer = Arc<dyn Fn(&Array2<f64>) -> Array1<f64> + Send + Sync>;
type Fitter = dyn Fn(&LinkData) -> Result<Scorer> + Send + Sync;

/// A link's inputs, targets and weights as a linfa data set.
///
/// linfa's learners take only dense, finite data, and most ignore row weights.
fn dense_copy(task: &BinaryTask<'_>, uses_weights: bool) -> Result<LinkData> {
    task.data().require_finite()?;
    if task.weights().is_some() && !uses_weights {
        return Err(Error::unsupported(
            "this linfa learner would ignore the link's row weights",
            "use a learner that supports weights, such as `Logistic`",
        ));
    }
    let inputs = task.inputs();
    let cells = inputs.nrows() as u64 * inputs.ncols() as u64;
    if inputs.features().is_sparse() {
        let what = "the number of cells in a dense copy for a linfa learner";
        let instead = "use a learner that keeps data sparse, such as `Logistic`";
        require_within(what, cells, MAX_DENSE_CELLS, instead)?;
    }
    let mut data = Dataset::new(inputs.to_dense(), Array1::from(task.targets().to_vec()));
    if let Some(weights) = task.weights() {
        data = data.with_weights(weights.iter().map(|&weight| weight as f32).collect());
    }
    Ok(data)
}

/// Any linfa 0.8 classifier of `bool` targets as a link's learner.
///
/// The objective and the parameters are the classifier's own. linfa's traits do not say whether a
/// fit converged, so no warning can: prefer [`LinfaLogistic`] for
/// linfa-logistic. Prefer [`DecisionTree`](crate::DecisionTree) to linfa-trees 0.8, which misses
/// splits on 0/1 columns such as a link's parents.
///
/// Each link makes a dense copy of its inputs, and refuses sparse data if that would pass 1 GiB.
/// The links cannot be saved to a file.
///
/// | Parameter | Default |
/// |---|---|
/// | [`uses_weights`](Self::uses_weights) | no: row weights are refused |
///
/// ```
/// use linfa_logistic::LogisticRegression;
/// use linfa_multilabel::{compat::LinfaClassifier, ndarray::array, *};
///
/// let y = array![[true, false], [true, false], [false, true], [false, true]];
/// let data = MultiLabelData::new(array![[-2.0], [-1.0], [1.0], [2.0]], &y)?;
/// let learner = LinfaClassifier::new(LogisticRegression::default());
/// assert_eq!(ClassifierChain::params(learner).fit(&data)?.try_predict(&data)?, y);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct LinfaClassifier {
    fit: Arc<Fitter>,
    name: &'static str,
    probabilistic: bool,
    uses_weights: bool,
}

impl LinfaClassifier {
    /// Adapts the parameters of a classifier that predicts `bool`. Its links score ±1.
    pub fn new<P, E>(params: P) -> Self
    where
        P: Fit<Array2<f64>, Array1<bool>, E> + Send + Sync + 'static,
        P::Object: PredictInplace<Array2<f64>, Array1<bool>> + Send + Sync + 'static,
        E: std::error::Error + From<linfa::Error> + Send + Sync + 'static,
    {
        Self::adapt(params, false, |present| if present { 1.0 } else { -1.0 })
    }

    /// Adapts the parameters of a classifier that predicts the probability of `true` as linfa's
    /// `Pr`. Its links score the log-odds, and so give probabilities.
    pub fn probabilistic<P, E>(params: P) -> Self
    where
        P: Fit<Array2<f64>, Array1<bool>, E> + Send + Sync + 'static,
        P::Object: PredictInplace<Array2<f64>, Array1<Pr>> + Send + Sync + 'static,
        E: std::error::Error + From<linfa::Error> + Send + Sync + 'static,
    {
        Self::adapt(params, true, |probability: Pr| {
            let p = f64::from(*probability);
            (p / (1.0 - p)).ln()
        })
    }

    /// Declares whether the classifier honours a `Dataset`'s weights. Most of linfa's ignore them.
    pub fn uses_weights(mut self, uses_weights: bool) -> Self {
        self.uses_weights = uses_weights;
        self
    }

    /// `score` turns one of the classifier's predictions into a link's score.
    fn adapt<P, E, T: Clone + 'static>(params: P, probabilistic: bool, score: fn(T) -> f64) -> Self
    where
        P: Fit<Array2<f64>, Array1<bool>, E> + Send + Sync + 'static,
        P::Object: PredictInplace<Array2<f64>, Array1<T>> + Send + Sync + 'static,
        E: std::error::Error + From<linfa::Error> + Send + Sync + 'static,
    {
        let fit = move |data: &LinkData| -> Result<Scorer> {
            let model = params.fit(data).map_err(Error::custom)?;
            Ok(Arc::new(move |x| {
                let mut predictions = model.default_target(x);
                model.predict_inplace(x, &mut predictions);
                predictions.mapv(score)
            }))
        };
        Self {
            fit: Arc::new(fit),
            name: type_name::<P>(),
            probabilistic,
            uses_weights: false,
        }
    }
}

impl BinaryLearner for LinfaClassifier {
    type Model = LinfaModel;

    #[inline]
    fn fit_binary(&self, task: &BinaryTask<'_>) -> Result<LinfaModel> {
        Ok(LinfaModel {
            score: (self.fit)(&dense_copy(task, self.uses_weights)?)?,
            ninputs: task.inputs().ncols(),
            probabilistic: self.probabilistic,
        })
    }

    fn supports_weights(&self) -> bool {
        self.uses_weights
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::new()
            .settings(self)
            .probabilities(self.probabilistic)
    }
}

impl_debug!(LinfaClassifier { name });

/// A link fitted by [`LinfaClassifier`].
#[derive(Clone)]
pub struct LinfaModel {
    score: Scorer,
    ninputs: usize,
    probabilistic: bool,
}

impl BinaryModel for LinfaModel {
    fn decision_function(&self, x: &Inputs<'_>) -> Result<Array1<f64>> {
        require_count("inputs", self.ninputs, x.ncols())?;
        let block_rows = CELLS_PER_BLOCK.div_ceil(self.ninputs);
        let mut scores = Vec::with_capacity(x.nrows());
        for first in (0..x.nrows()).step_by(block_rows) {
            let mut block = Array2::zeros((block_rows.min(x.nrows() - first), self.ninputs));
            for (row, mut dense) in (first..).zip(block.outer_iter_mut()) {
                x.row(row).for_each(|(input, value)| dense[input] = value);
            }
            scores.extend((self.score)(&block));
        }
        Ok(scores.into())
    }

    fn gives_probabilities(&self) -> bool {
        self.probabilistic
    }
}

impl_debug!(LinfaModel { ninputs });

/// linfa-logistic as a link's learner. It minimises Σ log loss + ½·alpha·‖w‖².
///
/// The link's scores are always the log-odds that the label is present, whichever class
/// linfa-logistic takes as positive. That crate does not say whether it converged, so the adapter
/// measures the gradient itself, and the model carries a warning if it is too long. The recorded
/// iterations are the limit, as the true count is unknown.
///
/// Each link makes a dense copy of its inputs, and refuses sparse data if that would pass 1 GiB.
/// Row weights are refused. [`Logistic`](crate::Logistic) has neither limit, and converges on
/// unscaled features.
///
/// | Parameter | Default | Range |
/// |---|---|---|
/// | [`alpha`](Self::alpha) | 1 | 0 or more |
/// | [`tolerance`](Self::tolerance) | 1e-6 | above 0 |
/// | [`max_iterations`](Self::max_iterations) | 1000 | 1 or more |
///
/// ```
/// use linfa_multilabel::{compat::LinfaLogistic, ndarray::array, *};
///
/// let y = array![[true, false], [true, false], [false, true], [false, true]];
/// let data = MultiLabelData::new(array![[-2.0], [-1.0], [1.0], [2.0]], &y)?;
/// let model = ClassifierChain::params(LinfaLogistic::new().alpha(0.1)).fit(&data)?;
/// assert_eq!(model.try_predict(&data)?, y);
/// assert!(model.warnings().is_empty());
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct LinfaLogistic {
    alpha: f64,
    tolerance: f64,
    max_iterations: usize,
}

impl Default for LinfaLogistic {
    fn default() -> Self {
        Self {
            alpha: 1.0,
            tolerance: 1e-6,
            max_iterations: 1000,
        }
    }
}

impl LinfaLogistic {
    /// The adapter with its default parameters.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// Sets the penalty, which is scikit-learn's 1/C.
        pub fn alpha(alpha: f64) => alpha;

        /// Sets the length of the objective's gradient, per row, that counts as converged.
        pub fn tolerance(tolerance: f64) => tolerance;

        /// Sets the most L-BFGS iterations.
        pub fn max_iterations(iterations: usize) => max_iterations;
    }

    #[inline]
    fn gradient_norm(&self, x: &Array2<f64>, y: &[bool], w: &Array1<f64>, intercept: f64) -> f64 {
        let errors = (x.dot(w) + intercept).mapv(sigmoid) - ArrayView1::from(y).mapv(f64::from);
        let gradient = errors.dot(x) + w * self.alpha;
        gradient.dot(&gradient).sqrt().hypot(errors.sum())
    }
}

impl BinaryLearner for LinfaLogistic {
    type Model = LinearModel;

    #[inline]
    fn fit_binary(&self, task: &BinaryTask<'_>) -> Result<LinearModel> {
        let data = dense_copy(task, false)?;
        let (x, y) = (data.records(), task.targets());
        // linfa-logistic's line search has no iteration limit, so it must not meet an overflow.
        let squares = x.fold(0.0, |sum, value| sum + value * value);
        if !squares.powi(2).is_finite() {
            return Err(Error::numerical(
                "the features are too large for linfa-logistic; scale them",
            ));
        }
        let nrows = y.len() as f64;
        let fitted = LogisticRegression::new()
            .alpha(self.alpha)
            .gradient_tolerance(self.tolerance * nrows)
            .max_iterations(self.max_iterations as u64)
            .fit(&data)
            .map_err(Error::custom)?;
        let sign = if fitted.labels().pos.class { 1.0 } else { -1.0 };
        let (weights, intercept) = (fitted.params() * sign, fitted.intercept() * sign);
        let residual = self.gradient_norm(x, y, &weights, intercept) / nrows;
        let end = Convergence::new(residual <= self.tolerance, self.max_iterations, residual);
        Ok(LinearModel::logistic(weights, intercept).with_convergence(end))
    }

    fn validate(&self) -> Result<()> {
        require_not_negative("alpha", self.alpha)?;
        require_positive("tolerance", self.tolerance)?;
        require_at_least("max_iterations", self.max_iterations, 1)
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::new()
            .settings(self)
            .probabilities(true)
            .data_check(checks::extreme_values)
    }
}

/// linfa-linear as a link's learner. It minimises Σ (t − w·z − b)², with targets t = ±1.
///
/// linfa-linear fails, or gives huge weights, if an input is constant or a linear combination of
/// earlier ones, as the last column of a one-hot code is. The adapter leaves those inputs out:
/// their weights are 0, and they are not among the selected features. The scores are not log-odds.
///
/// There are no parameters. Each link makes a dense copy of its inputs, and refuses sparse data if
/// that would pass 1 GiB. Row weights are refused.
///
/// ```
/// use linfa_multilabel::{compat::LinfaLinear, ndarray::array, *};
///
/// let x = array![[-2.0, -4.0], [-1.0, -2.0], [1.0, 2.0], [2.0, 4.0]];
/// let y = array![[true], [true], [false], [false]];
/// let data = MultiLabelData::new(x, &y)?;
/// let model = BinaryRelevance::params(LinfaLinear::new()).fit(&data)?;
/// assert_eq!(model.try_predict(&data)?, y);
/// assert_eq!(model.selected_features(), [0]);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias = "least squares", alias = "OLS")]
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
#[non_exhaustive]
pub struct LinfaLinear {}

impl LinfaLinear {
    /// The adapter.
    pub fn new() -> Self {
        Self::default()
    }
}

/// An input, centred and scaled to unit length.
struct Standardised {
    input: usize,
    mean: f64,
    scale: f64,
    values: Array1<f64>,
}

/// The inputs that are independent of the intercept and the earlier inputs, by Gram-Schmidt.
#[inline]
fn independent_inputs(task: &BinaryTask<'_>) -> Result<Vec<Standardised>> {
    let x = dense_copy(task, false)?.records;
    let root = (x.nrows() as f64).sqrt();
    let mut basis = vec![Array1::from_elem(x.nrows(), root.recip())];
    let mut kept = Vec::new();
    let moments = Moments::of_rows(&x.as_features()?, (0..x.nrows()).map(|row| (row, 1.0)));
    for (input, moments) in moments.iter().enumerate() {
        if moments.is_constant() {
            continue;
        }
        task.check_cancelled()?;
        // In units of the largest value, nothing overflows.
        let unit = moments.peak();
        let norm = moments.deviation / unit * root;
        let standardise = |value: f64| (value / unit - moments.mean / unit) / norm;
        let column = Standardised {
            input,
            mean: moments.mean,
            scale: norm * unit,
            values: x.column(input).mapv(standardise),
        };
        let mut rest = column.values.clone();
        // The second pass removes what rounding left of the first.
        for axis in basis.iter().chain(&basis) {
            rest.scaled_add(-rest.dot(axis), axis);
        }
        let length = rest.dot(&rest).sqrt();
        if length > DEPENDENT_BELOW {
            basis.push(rest / length);
            kept.push(column);
        }
        if basis.len() == x.nrows() {
            break;
        }
    }
    Ok(kept)
}

impl BinaryLearner for LinfaLinear {
    type Model = LinearModel;

    #[inline]
    fn fit_binary(&self, task: &BinaryTask<'_>) -> Result<LinearModel> {
        let kept = independent_inputs(task)?;
        let signs = ArrayView1::from(task.targets()).mapv(|y| if y { 1.0 } else { -1.0 });
        let x = Array2::from_shape_fn((signs.len(), kept.len()), |(row, at)| kept[at].values[row]);
        let fitted = LinearRegression::new()
            .fit(&Dataset::new(x, signs))
            .map_err(Error::custom)?;
        let (mut weights, mut intercept) = (vec![0.0; task.inputs().ncols()], fitted.intercept());
        for (column, weight) in kept.iter().zip(fitted.params()) {
            weights[column.input] = weight / column.scale;
            intercept -= weights[column.input] * column.mean;
        }
        Ok(LinearModel::new(weights, intercept))
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::new()
            .probabilities(false)
            .data_check(checks::extreme_values)
    }
}
