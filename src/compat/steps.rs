//! linfa's transformers as pipeline steps.

use std::any::type_name;
use std::sync::Arc;

use linfa::DatasetBase;
use linfa::traits::{Fit, Transformer};
use ndarray::Array2;

use super::learners::MAX_DENSE_CELLS;
use crate::data::{FeatureMatrix, Features, TrainingSet};
use crate::error::{Error, Result, require_count, require_within};
use crate::fit::transform::{Transform, TransformModel};

type Dense = DatasetBase<Array2<f64>, Array2<bool>>;
type Fitted = Arc<dyn Transformer<Dense, Dense> + Send + Sync>;
type Fitter = dyn Fn(&TrainingSet<'_>) -> Result<Fitted> + Send + Sync;

/// A linfa transformer of `f64` data sets as a [`Pipeline`](crate::Pipeline) step.
///
/// linfa's transformers take dense, finite data, so NaN is refused and sparse features are
/// expanded, up to 1 GiB. A pipeline with this step cannot be saved. The steps in
/// [`transform`](crate::transform) have neither limit. A NaN or an infinity that the transformer
/// makes is an error that names it.
///
/// | Parameter | Default |
/// |---|---|
/// | [`keeps_columns`](Self::keeps_columns) | no: the outputs have no names |
///
/// ```
/// use linfa_multilabel::{compat::LinfaStep, ndarray::array, *};
/// use linfa_preprocessing::linear_scaling::LinearScaler;
///
/// let data = MultiLabelData::new(array![[10.0], [30.0]], &array![[0], [1]])?;
/// let step = LinfaStep::new(LinearScaler::min_max()).keeps_columns(true);
/// let model = Pipeline::params(presets::br()).step(step).fit(&data)?;
/// assert_eq!(model.transform(&data)?.to_dense(), array![[0.0], [1.0]]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct LinfaStep {
    fit: Arc<Fitter>,
    name: &'static str,
    keeps_columns: bool,
}

/// A fitted [`LinfaStep`].
#[derive(Clone)]
pub struct FittedLinfaStep {
    transformer: Fitted,
    name: &'static str,
    nfeatures: usize,
    keeps_columns: bool,
}

impl LinfaStep {
    /// A step that fits `params` to the training rows, like a `LinearScaler` or a `Whitener`.
    ///
    /// Weighted rows are refused, since linfa's transformers ignore weights.
    pub fn new<P, E>(params: P) -> Self
    where
        P: Fit<Array2<f64>, Array2<bool>, E> + Send + Sync + 'static,
        P::Object: Transformer<Dense, Dense> + Send + Sync + 'static,
        E: std::error::Error + From<linfa::Error> + Send + Sync + 'static,
    {
        Self::from_fitter(type_name::<P>(), move |data| {
            if data.weights().is_some() {
                return Err(Error::unsupported(
                    "linfa's transformers ignore row weights",
                    "drop the weights, or use a step from `transform`",
                ));
            }
            data.require_known()?;
            let labels = data.targets().as_standard_layout().into_owned();
            let dense = DatasetBase::new(to_dense(data.records())?, labels);
            Ok(Arc::new(params.fit(&dense).map_err(Error::custom)?))
        })
    }

    /// A step that applies `transformer` as it is: one that needs no fit, like a `NormScaler`, or
    /// one fitted elsewhere to as many features.
    pub fn fixed<T>(transformer: T) -> Self
    where
        T: Transformer<Dense, Dense> + Send + Sync + 'static,
    {
        let transformer: Fitted = Arc::new(transformer);
        Self::from_fitter(type_name::<T>(), move |_| Ok(transformer.clone()))
    }

    fn from_fitter(
        name: &'static str,
        fit: impl Fn(&TrainingSet<'_>) -> Result<Fitted> + Send + Sync + 'static,
    ) -> Self {
        Self {
            fit: Arc::new(fit),
            name,
            keeps_columns: false,
        }
    }

    /// Declares that each output feature stands for the input in the same place, as with a scaler,
    /// so that names and selected features survive. Off by default.
    pub fn keeps_columns(mut self, keeps_columns: bool) -> Self {
        self.keeps_columns = keeps_columns;
        self
    }
}

impl Transform for LinfaStep {
    type Model = FittedLinfaStep;

    fn train(&self, data: &TrainingSet<'_>) -> Result<FittedLinfaStep> {
        Ok(FittedLinfaStep {
            transformer: (self.fit)(data)?,
            name: self.name,
            nfeatures: data.nfeatures(),
            keeps_columns: self.keeps_columns,
        })
    }
}

impl TransformModel for FittedLinfaStep {
    fn transform(&self, x: &Features<'_>) -> Result<FeatureMatrix> {
        require_count("features", self.nfeatures, x.ncols())?;
        let unlabelled = DatasetBase::new(to_dense(x)?, Array2::default((x.nrows(), 0)));
        let output = self.transformer.transform(unlabelled).records;
        if self.keeps_columns {
            let what = "features from a step that keeps its columns";
            require_count(what, self.nfeatures, output.ncols())?;
        }
        require_count("transformed rows", x.nrows(), output.nrows())?;
        if let Some(((row, _), value)) = output.indexed_iter().find(|cell| !cell.1.is_finite()) {
            return Err(Error::numerical(format!(
                "the step {} made {value} out of row {} (from 0), whose own values are finite: \
                 remove the row, or use a step from `transform`",
                self.name,
                x.origin(row)
            )));
        }
        Ok(output.into())
    }

    fn source_column(&self, output: usize) -> Option<usize> {
        self.keeps_columns.then_some(output)
    }
}

fn to_dense(x: &Features<'_>) -> Result<Array2<f64>> {
    x.require_finite()?;
    let cells = (x.nrows() as u64).saturating_mul(x.ncols() as u64);
    // Data that is stored as sparse but is mostly filled costs no more when dense.
    if cells > 2 * x.stored_values().len() as u64 {
        let what = "the number of cells to make dense for a linfa transformer";
        let instead = "use a step from `transform`, which keeps sparse data sparse";
        require_within(what, cells, MAX_DENSE_CELLS, instead)?;
    }
    Ok(x.to_dense())
}

impl_debug!(LinfaStep { name });

impl_debug!(FittedLinfaStep { name });
