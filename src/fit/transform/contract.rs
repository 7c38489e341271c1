//! The trait of an unfitted step, and its type-erased form.

use std::any::type_name;
use std::fmt;
use std::sync::Arc;

use crate::data::{Recipe, TrainingSet};
use crate::error::Result;
use crate::model::{Step, TransformModel};

/// A pipeline step that learns from the training rows how to change the features.
///
/// ```
/// use linfa_multilabel::transform::{Transform, TransformModel};
/// use linfa_multilabel::{ndarray::array, *};
///
/// #[derive(Clone)]
/// struct Clip(f64);
///
/// impl Transform for Clip {
///     type Model = Self;
///
///     fn train(&self, _: &TrainingSet<'_>) -> Result<Self> {
///         Ok(self.clone())
///     }
/// }
///
/// impl TransformModel for Clip {
///     fn transform(&self, x: &Features<'_>) -> Result<FeatureMatrix> {
///         Ok(x.to_dense().mapv(|value| value.clamp(-self.0, self.0)).into())
///     }
///
///     fn source_column(&self, output: usize) -> Option<usize> {
///         Some(output)
///     }
/// }
///
/// let data = MultiLabelData::new(array![[-1.0], [900.0]], &array![[0], [1]])?;
/// let model = Pipeline::params(presets::br()).step(Clip(3.0)).fit(&data)?;
/// assert_eq!(model.transform(&data)?.to_dense(), array![[-1.0], [3.0]]);
/// # Ok::<(), Error>(())
/// ```
pub trait Transform: Send + Sync + 'static {
    /// The fitted step.
    type Model: TransformModel;

    /// Fits the step. The features may hold NaN, if no earlier step has imputed it.
    ///
    /// # Errors
    /// If a parameter or the data is invalid, or the observer cancels.
    fn train(&self, data: &TrainingSet<'_>) -> Result<Self::Model>;

    /// Checks the parameters, before any work is done.
    ///
    /// # Errors
    /// If one is out of range.
    fn validate(&self) -> Result<()> {
        Ok(())
    }

    /// The settings of a built-in step, for a refit.
    #[doc(hidden)]
    fn recipe(&self) -> Option<Recipe> {
        None
    }
}

type Train = dyn Fn(&TrainingSet<'_>) -> Result<Step> + Send + Sync;

/// An unfitted step of any type.
#[derive(Clone)]
pub(crate) struct SharedTransform {
    train: Arc<Train>,
    validate: Arc<dyn Fn() -> Result<()> + Send + Sync>,
    name: &'static str,
    pub(crate) recipe: Option<Recipe>,
}

impl SharedTransform {
    pub(crate) fn new<T: Transform>(transform: T) -> Self {
        let transform = Arc::new(transform);
        let checked = transform.clone();
        Self {
            recipe: transform.recipe(),
            train: Arc::new(move |data| {
                data.guarding_unknown(|data| transform.train(data))
                    .map(Step::new)
            }),
            validate: Arc::new(move || checked.validate()),
            name: type_name::<T>(),
        }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        (self.validate)()
    }

    /// The fitted step, and `data` as it leaves the step.
    pub(crate) fn train<'a>(&self, data: &TrainingSet<'a>) -> Result<(Step, TrainingSet<'a>)> {
        let mut step = (self.train)(data)?;
        let output = step.model.transform(data.records())?;
        step.nfeatures = output.ncols();
        step.require_sources_below(data.nfeatures())?;
        step.columns = match output.coding() {
            Some(own) => Some(own.clone()),
            None => step.inherited_names(data.records()),
        };
        let output = step.label_output(output, data.records())?;
        Ok((step, data.with_records(output)?))
    }
}

impl fmt::Debug for SharedTransform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// Calls `visit(column, value, weight)` for each non-zero cell in the rows that count.
pub(super) fn for_each_cell(data: &TrainingSet<'_>, mut visit: impl FnMut(usize, f64, f64)) {
    for row in data.counted_rows() {
        let weight = data.weight(row);
        let cells = data.records().row(row);
        cells.for_each(|(column, value)| visit(column, value, weight));
    }
}
