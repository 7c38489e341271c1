//! The trait of a fitted step, and the bookkeeping that carries names and row numbers through one.

use std::any::{Any, type_name};
use std::sync::Arc;

use super::{FittedImpute, FittedScale, FittedSelection, FittedTfIdf};
use crate::data::{Column, Columns, FeatureMatrix, Features};
use crate::error::{Result, require_count, require_index};
use crate::model::SavedPart;
use crate::warning::Warning;

/// A fitted pipeline step.
pub trait TransformModel: Any + Send + Sync {
    /// Gives one row for each row of `x`, whose features are in the order of the training data's.
    ///
    /// # Errors
    /// If the step cannot take the values.
    fn transform(&self, x: &Features<'_>) -> Result<FeatureMatrix>;

    /// The input feature that an output feature stands for, or `None` if it mixes several, which
    /// is the default. Through this, names and selected features survive a pipeline.
    fn source_column(&self, output: usize) -> Option<usize> {
        let _ = output;
        None
    }

    /// What the fit noticed.
    fn warnings(&self) -> Vec<Warning> {
        Vec::new()
    }

    /// The step as bytes for a model file. With `None`, the default, only the built-in steps are saved.
    ///
    /// # Errors
    /// Whatever stops the encoding.
    fn to_saved_part(&self) -> Result<Option<SavedPart>> {
        Ok(None)
    }

    /// Which of the built-in steps this is.
    #[doc(hidden)]
    fn structure(&self) -> StepStructure<'_> {
        StepStructure::Opaque
    }
}

/// A fitted step of any type, as a [`Pipeline`](crate::Pipeline) holds it.
#[derive(Clone)]
pub struct Step {
    /// Its source columns are all among its inputs.
    pub(crate) model: Arc<dyn TransformModel>,
    pub(crate) name: &'static str,
    /// The width of the output.
    pub(crate) nfeatures: usize,
    /// The names of the output, which code `nfeatures` features.
    pub(crate) columns: Option<Arc<Columns>>,
}

impl Step {
    /// The output has no width or names yet.
    pub(crate) fn new<M: TransformModel>(model: M) -> Self {
        Self {
            model: Arc::new(model),
            name: type_name::<M>(),
            nfeatures: 0,
            columns: None,
        }
    }

    /// The fitted step inside, if it is an `M`.
    pub fn downcast_ref<M: TransformModel>(&self) -> Option<&M> {
        (&*self.model as &dyn Any).downcast_ref()
    }

    /// The number of features that the step gives.
    pub fn nfeatures(&self) -> usize {
        self.nfeatures
    }

    /// Their names: those that the step gives them, or else those of their source columns.
    pub fn feature_names(&self) -> Option<&[String]> {
        self.columns.as_deref().map(Columns::feature_names)
    }

    /// Whether each output is known to stand for the input in its place. Asking about each of
    /// millions of features would take longer than the fit.
    fn keeps_columns(&self) -> bool {
        use StepStructure::{Impute, Scale, TfIdf};
        matches!(self.model.structure(), Impute(_) | Scale(_) | TfIdf(_))
    }

    pub(crate) fn require_sources_below(&self, ninputs: usize) -> Result<()> {
        if self.keeps_columns() {
            return Ok(());
        }
        let mut sources = (0..self.nfeatures).filter_map(|at| self.model.source_column(at));
        sources.try_for_each(|source| require_index("source_column", source, ninputs))
    }

    pub(crate) fn apply(&self, x: &Features<'_>) -> Result<FeatureMatrix> {
        self.label_output(self.model.transform(x)?, x)
    }

    /// Checks the output's shape, and gives it its names and the input's row numbers.
    pub(crate) fn label_output(
        &self,
        output: FeatureMatrix,
        input: &Features<'_>,
    ) -> Result<FeatureMatrix> {
        require_count("transformed rows", input.nrows(), output.nrows())?;
        require_count("transformed features", self.nfeatures, output.ncols())?;
        let output = output.with_origins_of(input);
        match &self.columns {
            Some(columns) => output.with_columns(columns.clone()),
            None => Ok(output),
        }
    }

    /// The sources' names, if each output has a source of its own. The columns are numeric, since
    /// a changed value no longer codes a category. A text column that keeps all its terms stays one.
    pub(crate) fn inherited_names(&self, input: &Features<'_>) -> Option<Arc<Columns>> {
        let coding = input.coding()?;
        if self.keeps_columns() && coding.first_number().is_some() {
            return Some(coding.clone());
        }
        if self.keeps_columns() && coding.has_terms() {
            let unpacked = |column: &Column| match column.is_text() {
                true => vec![column.clone()],
                false => (0..column.width())
                    .map(|at| Column::numeric(column.feature_name(at)))
                    .collect(),
            };
            let columns = coding.list().iter().flat_map(unpacked).collect();
            return Columns::new(columns).ok().map(Arc::new);
        }
        let name = |output| input.feature(self.model.source_column(output)?).name;
        let column = |output| name(output).map(Column::numeric);
        let columns = (0..self.nfeatures).map(column).collect::<Option<_>>()?;
        Columns::new(columns).ok().map(Arc::new)
    }
}

impl_debug!(Step { name });

/// A fitted step's type.
#[derive(Clone, Copy, Debug)]
pub enum StepStructure<'a> {
    Impute(&'a FittedImpute),
    Scale(&'a FittedScale),
    TfIdf(&'a FittedTfIdf),
    Selection(&'a FittedSelection),
    Opaque,
}
