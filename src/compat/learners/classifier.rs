//! The adapter for any of linfa's binary classifiers.

use std::any::{Any, type_name};
use std::fmt;
use std::sync::Arc;

use linfa::dataset::Pr;
use linfa::traits::{Fit, PredictInplace};
use linfa::{Dataset, DatasetBase};
use ndarray::{Array1, Array2};

use super::dense_copy;
use crate::error::{Error, Result, require_count};
use crate::learner::contract::{BinaryLearner, BinaryTask, Capabilities};
use crate::model::link::{BinaryModel, Inputs};

/// Prediction makes this many cells dense at a time.
const CELLS_PER_BLOCK: usize = 1 << 20;

type LinkData = DatasetBase<Array2<f64>, Array1<bool>>;
type Fitted = Arc<dyn Any + Send + Sync>;
type FitLink = dyn Fn(&LinkData) -> Result<Fitted> + Send + Sync;
type Score = fn(&dyn Any, &Array2<f64>) -> Array1<f64>;

/// Any linfa 0.8 classifier of `bool` targets as a link's learner.
///
/// The objective and the parameters are the classifier's own. linfa's traits do not say whether a
/// fit converged, so no warning can: prefer [`LinfaLogistic`](super::LinfaLogistic) for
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
    fit: Arc<FitLink>,
    score: Score,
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
        Self::adapt(params, false, |model, x| {
            predict::<P::Object, bool>(model, x).mapv(|present| if present { 1.0 } else { -1.0 })
        })
    }

    /// Adapts the parameters of a classifier that predicts the probability of `true` as linfa's
    /// `Pr`. Its links score the log-odds, and so give probabilities.
    pub fn probabilistic<P, E>(params: P) -> Self
    where
        P: Fit<Array2<f64>, Array1<bool>, E> + Send + Sync + 'static,
        P::Object: PredictInplace<Array2<f64>, Array1<Pr>> + Send + Sync + 'static,
        E: std::error::Error + From<linfa::Error> + Send + Sync + 'static,
    {
        Self::adapt(params, true, |model, x| {
            let probabilities = predict::<P::Object, Pr>(model, x).mapv(|p| f64::from(*p));
            probabilities.mapv_into(|p| (p / (1.0 - p)).ln())
        })
    }

    /// Declares whether the classifier honours a `Dataset`'s weights. Most of linfa's ignore them.
    pub fn uses_weights(mut self, uses_weights: bool) -> Self {
        self.uses_weights = uses_weights;
        self
    }

    fn adapt<P, E>(params: P, probabilistic: bool, score: Score) -> Self
    where
        P: Fit<Array2<f64>, Array1<bool>, E, Object: Send + Sync + 'static> + Send + Sync + 'static,
        E: std::error::Error + From<linfa::Error> + Send + Sync + 'static,
    {
        Self {
            fit: Arc::new(move |data| Ok(Arc::new(params.fit(data).map_err(Error::custom)?))),
            score,
            name: type_name::<P>(),
            probabilistic,
            uses_weights: false,
        }
    }
}

fn predict<M, T>(model: &dyn Any, x: &Array2<f64>) -> Array1<T>
where
    M: PredictInplace<Array2<f64>, Array1<T>> + 'static,
{
    let model: &M = model
        .downcast_ref()
        .expect("a model is kept with its own scorer");
    let mut targets = model.default_target(x);
    model.predict_inplace(x, &mut targets);
    targets
}

impl BinaryLearner for LinfaClassifier {
    type Model = LinfaModel;

    fn fit_binary(&self, task: &BinaryTask<'_>) -> Result<LinfaModel> {
        let targets = Array1::from(task.targets().to_vec());
        let mut data = Dataset::new(dense_copy(task, self.uses_weights)?, targets);
        if let Some(weights) = task.weights() {
            data = data.with_weights(weights.iter().map(|&weight| weight as f32).collect());
        }
        Ok(LinfaModel {
            fitted: (self.fit)(&data)?,
            score: self.score,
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

impl fmt::Debug for LinfaClassifier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("LinfaClassifier").field(&self.name).finish()
    }
}

/// A link fitted by [`LinfaClassifier`].
#[derive(Clone)]
pub struct LinfaModel {
    fitted: Fitted,
    score: Score,
    ninputs: usize,
    probabilistic: bool,
}

impl LinfaModel {
    /// linfa's fitted model, if it is an `M`.
    pub fn downcast_ref<M: Any>(&self) -> Option<&M> {
        self.fitted.downcast_ref()
    }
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
            scores.extend((self.score)(&*self.fitted, &block));
        }
        Ok(scores.into())
    }

    fn gives_probabilities(&self) -> bool {
        self.probabilistic
    }
}

impl fmt::Debug for LinfaModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LinfaModel")
            .field("ninputs", &self.ninputs)
            .finish_non_exhaustive()
    }
}
