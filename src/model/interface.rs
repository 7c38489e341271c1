//! The trait of a fitted multi-label model, and its type-erased form.

use std::any::{Any, type_name};
use std::sync::Arc;

use ndarray::Array2;

use super::{
    Needs, Outputs, SavedPart, Structure, consistent_outputs, if_supported, no_probabilities,
    required,
};
use crate::data::{AsFeatures, Schema};
use crate::error::Result;
use crate::warning::Warning;

/// A fitted multi-label classifier. Outputs have a row per example and a column per label, in
/// the training data's label order.
///
/// Prefer [`Self::try_predict`] to linfa's `predict`, which the built-in models also have. That
/// cannot return an error, so it panics.
pub trait MultiLabelModel: Any + Send + Sync {
    /// The sizes and names of the training data.
    fn schema(&self) -> &Schema;

    /// Scores that rank the labels: higher is likelier.
    ///
    /// # Errors
    /// As [`Schema::admit`].
    fn decision_function(&self, x: &dyn AsFeatures) -> Result<Array2<f64>>;

    /// The predicted labels. The default takes those that score above 0.
    ///
    /// # Errors
    /// As [`Schema::admit`].
    fn try_predict(&self, x: &dyn AsFeatures) -> Result<Array2<bool>> {
        Ok(self.decision_function(x)?.mapv(|score| score > 0.0))
    }

    /// The probability of each label, given the features alone.
    ///
    /// # Errors
    /// If the model gives no probabilities, which is the default. Otherwise as [`Schema::admit`].
    fn probabilities(&self, x: &dyn AsFeatures) -> Result<Array2<f64>> {
        let _ = x;
        Err(no_probabilities())
    }

    /// Several outputs at once. They equal those of the methods above, but a built-in model runs its
    /// inference only once. The default calls each of those methods.
    ///
    /// ```
    /// use linfa_multilabel::*;
    ///
    /// let data = synthetic::ChainData::new(50, 5, 3).generate()?;
    /// let model = presets::pcc().fit(&data)?;
    /// let outputs = model.outputs(&data, Needs::LABELS | Needs::PROBABILITIES)?;
    /// assert_eq!(outputs.labels, Some(model.try_predict(&data)?));
    /// assert_eq!(outputs.probabilities, Some(model.probabilities(&data)?));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`Schema::admit`].
    fn outputs(&self, x: &dyn AsFeatures, needs: Needs) -> Result<Outputs> {
        let mut outputs = Outputs::default();
        if needs.labels {
            outputs.labels = Some(self.try_predict(x)?);
        }
        if needs.scores {
            outputs.scores = Some(self.decision_function(x)?);
        }
        if needs.probabilities {
            outputs.probabilities = if_supported(self.probabilities(x))?;
        }
        Ok(outputs)
    }

    /// The number of features.
    fn nfeatures(&self) -> usize {
        self.schema().nfeatures()
    }

    /// The number of labels.
    fn nlabels(&self) -> usize {
        self.schema().nlabels()
    }

    /// The features that the predictions depend on, ascending. The default is all.
    fn selected_features(&self) -> Vec<usize> {
        (0..self.nfeatures()).collect()
    }

    /// What the fit noticed: constant labels, solvers that did not converge, and data that does not
    /// suit the method.
    fn warnings(&self) -> Vec<Warning> {
        Vec::new()
    }

    /// The model as bytes for a model file. With `None`, the default, only the built-in models are saved.
    ///
    /// # Errors
    /// Whatever stops the encoding.
    fn to_saved_part(&self) -> Result<Option<SavedPart>> {
        Ok(None)
    }

    /// What the model is made of.
    #[doc(hidden)]
    fn structure(&self) -> Structure<'_> {
        Structure::Opaque(type_name::<Self>())
    }
}

/// The three single outputs of a model that implements `outputs`.
macro_rules! single_outputs {
    () => {
        fn decision_function(&self, x: &dyn AsFeatures) -> Result<ndarray::Array2<f64>> {
            $crate::model::required(self.outputs(x, Needs::SCORES)?.scores)
        }

        fn try_predict(&self, x: &dyn AsFeatures) -> Result<ndarray::Array2<bool>> {
            $crate::model::required(self.outputs(x, Needs::LABELS)?.labels)
        }

        fn probabilities(&self, x: &dyn AsFeatures) -> Result<ndarray::Array2<f64>> {
            let outputs = self.outputs(x, Needs::PROBABILITIES)?;
            outputs
                .probabilities
                .ok_or_else($crate::model::no_probabilities)
        }
    };
}
pub(super) use single_outputs;

/// A fitted model of any type. Cloning is cheap.
#[derive(Clone)]
pub struct AnyModel {
    inner: Arc<dyn MultiLabelModel>,
    name: &'static str,
}

impl AnyModel {
    /// Hides a model's type.
    pub fn new<M: MultiLabelModel>(model: M) -> Self {
        match (&model as &dyn Any).downcast_ref::<Self>() {
            Some(already) => already.clone(),
            None => Self {
                inner: Arc::new(model),
                name: type_name::<M>(),
            },
        }
    }

    /// A user's model may not know that its labels have a taxonomy.
    fn needs_settling(&self) -> bool {
        self.schema().taxonomy.is_some() && matches!(self.structure(), Structure::Opaque(_))
    }

    /// The model inside, if it is an `M`.
    pub fn downcast_ref<M: MultiLabelModel>(&self) -> Option<&M> {
        (&*self.inner as &dyn Any).downcast_ref()
    }
}

impl MultiLabelModel for AnyModel {
    fn schema(&self) -> &Schema {
        self.inner.schema()
    }

    fn decision_function(&self, x: &dyn AsFeatures) -> Result<Array2<f64>> {
        match self.needs_settling() {
            true => required(self.outputs(x, Needs::SCORES)?.scores),
            false => self.inner.decision_function(x),
        }
    }

    fn try_predict(&self, x: &dyn AsFeatures) -> Result<Array2<bool>> {
        match self.needs_settling() {
            true => required(self.outputs(x, Needs::LABELS)?.labels),
            false => self.inner.try_predict(x),
        }
    }

    fn probabilities(&self, x: &dyn AsFeatures) -> Result<Array2<f64>> {
        match self.needs_settling() {
            true => {
                (self.outputs(x, Needs::PROBABILITIES)?.probabilities).ok_or_else(no_probabilities)
            }
            false => self.inner.probabilities(x),
        }
    }

    fn outputs(&self, x: &dyn AsFeatures, needs: Needs) -> Result<Outputs> {
        match self.needs_settling() {
            true => consistent_outputs(self.schema(), needs, &|needs| self.inner.outputs(x, needs)),
            false => self.inner.outputs(x, needs),
        }
    }

    fn selected_features(&self) -> Vec<usize> {
        self.inner.selected_features()
    }

    fn warnings(&self) -> Vec<Warning> {
        self.inner.warnings()
    }

    fn to_saved_part(&self) -> Result<Option<SavedPart>> {
        self.inner.to_saved_part()
    }

    fn structure(&self) -> Structure<'_> {
        self.inner.structure()
    }
}

impl_debug!(AnyModel { name });
