//! Fitted steps, a model and a decision rule as one model.

use super::interface::single_outputs;
use super::{
    AnyModel, Basis, Cut, Decision, Innermost, MultiLabelModel, Needs, Outputs, Step, Structure,
    concerns_inference,
};
use crate::data::{AsFeatures, Features, Schema};
use crate::error::{Error, Result};
use crate::numeric::sorted_set;
use crate::warning::Warning;

/// [Steps](crate::transform), an estimator and a [`DecisionRule`](crate::DecisionRule), fitted and used as one model.
///
/// In cross-validation every part is refitted in each fold, so nothing leaks from the held-out
/// rows. New data is matched to the training data's columns by name. Features may be NaN until a
/// step imputes them.
///
/// | Parameter | Default |
/// |---|---|
/// | [`vectoriser`](crate::PipelineParams::vectoriser) | [`Vectoriser::new`](crate::Vectoriser::new), or that of [`many_labels`](crate::presets::many_labels) |
/// | [`step`](crate::PipelineParams::step) | no steps |
/// | [`rule`](crate::PipelineParams::rule) | the estimator's own predictions |
///
/// ```
/// use linfa_multilabel::transform::{Impute, Scale};
/// use linfa_multilabel::{ndarray::array, *};
///
/// let x = array![[990.0, 3.0], [995.0, f64::NAN], [1020.0, 1.0], [1030.0, 0.0]];
/// let y = array![[1, 0], [1, 0], [0, 1], [0, 1]];
/// let data = MultiLabelData::new(x, &y)?.with_feature_names(["pressure", "wind"])?;
///
/// let model = Pipeline::params(presets::cc())
///     .step(Impute::mean())
///     .step(Scale::standard())
///     .rule(DecisionRule::new().at_least_one(true))
///     .fit(&data)?;
/// assert_eq!(model.try_predict(&array![[1025.0, f64::NAN]])?, array![[false, true]]);
///
/// let chain: &ClassifierChain = model.model().downcast_ref().expect("a chain");
/// assert_eq!(chain.order(), [0, 1]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Pipeline {
    /// Of the data before the first step, with its text vectorised.
    pub(crate) schema: Schema,
    /// Each takes as many features as the one before it gives.
    pub(crate) steps: Vec<Step>,
    /// Takes the last step's features, and has the labels of `schema`.
    pub(crate) model: AnyModel,
    pub(crate) decision: Decision,
    /// The training cells that the parts warn of, as they were before the steps, by row and feature.
    pub(crate) extreme_cells: Vec<((usize, usize), f64)>,
}

impl Pipeline {
    pub(crate) fn without_rule(schema: Schema, steps: Vec<Step>, model: AnyModel) -> Self {
        Self {
            schema,
            steps,
            model,
            decision: Decision::OF_MODEL,
            extreme_cells: Vec::new(),
        }
    }

    /// Makes a warning about what the first `depth` steps gave name the caller's feature and cell.
    fn trace_warning(&self, depth: usize, warning: &mut Warning) {
        if let Warning::ExtremeValue { feature, .. }
        | Warning::Outlier { feature }
        | Warning::UnscaledFeature { feature, .. } = warning
            && let Some(source) =
                source_column(&self.steps[..depth], feature.index).filter(|_| depth > 0)
        {
            *feature = self.schema.feature(source);
        }
        if let Warning::ExtremeValue {
            row,
            feature,
            value,
        } = warning
            && let Some(cell) = self
                .extreme_cells
                .iter()
                .find(|it| it.0 == (*row, feature.index))
        {
            *value = cell.1;
        }
    }

    /// The fitted steps, in the order that they run.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// The fitted estimator. Its features are those that [`Self::transform`] gives.
    pub fn model(&self) -> &AnyModel {
        &self.model
    }

    /// Each label's threshold, if the rule has thresholds. They apply to [`Self::basis`].
    pub fn thresholds(&self) -> Option<&[f64]> {
        self.decision.thresholds()
    }

    /// Whether the rule reads probabilities or scores.
    pub fn basis(&self) -> Basis {
        self.decision.basis
    }

    /// Puts new data through the steps, ready for the methods of [`Self::model`].
    ///
    /// # Errors
    /// As [`Schema::admit`], except that a value may be missing if a step imputes or drops it,
    /// or the model takes it.
    pub fn transform<'a>(&self, x: &'a dyn AsFeatures) -> Result<Features<'a>> {
        let mut features = self.schema.conform(x)?;
        for (depth, step) in self.steps.iter().enumerate() {
            let traced = |error| trace(&self.schema, &self.steps[..depth], error);
            features = step.apply(&features).map_err(traced)?;
        }
        let traced = |error| trace(&self.schema, &self.steps, error);
        let admits_missing = self.model.schema().admits_missing;
        features.require_usable(admits_missing).map_err(traced)?;
        Ok(features)
    }

    /// The pipeline's input feature that a feature of [`Self::model`] stands for, or `None` if it
    /// is out of range or a step has mixed it with others.
    pub fn source_column(&self, feature: usize) -> Option<usize> {
        source_column(
            &self.steps,
            (feature < self.model.nfeatures()).then_some(feature)?,
        )
    }
}

fn source_column(steps: &[Step], feature: usize) -> Option<usize> {
    let mut steps = steps.iter().rev();
    steps.try_fold(feature, |feature, step| {
        (feature < step.nfeatures).then(|| step.model.source_column(feature))?
    })
}

/// Makes an error about a feature that `steps` gave name the caller's feature.
pub(crate) fn trace(schema: &Schema, steps: &[Step], mut error: Error) -> Error {
    if let Error::NonFiniteFeature { feature, .. } = &mut error
        && let Some(source) = source_column(steps, feature.index)
    {
        *feature = schema.feature(source);
    }
    error
}

impl MultiLabelModel for Pipeline {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    single_outputs!();

    fn outputs(&self, x: &dyn AsFeatures, needs: Needs) -> Result<Outputs> {
        let x = match Innermost::of(self).reads_raw_text() {
            true => self.schema.features_of(x)?,
            false => self.transform(x)?,
        };
        self.decision.outputs(&self.model, &x, needs)
    }

    fn structure(&self) -> Structure<'_> {
        Structure::Pipeline(self)
    }

    /// The source columns of the features that the model uses. A feature that mixes a step's
    /// inputs selects them all.
    fn selected_features(&self) -> Vec<usize> {
        let mut selected = self.model.selected_features();
        for (depth, step) in self.steps.iter().enumerate().rev() {
            let before = self.steps[..depth].last();
            let ninputs = before.map_or(self.nfeatures(), Step::nfeatures);
            let sources = selected.iter().map(|&at| step.model.source_column(at));
            let sources: Option<_> = sources.collect();
            selected = sources.unwrap_or_else(|| (0..ninputs).collect());
        }
        sorted_set(selected)
    }

    fn warnings(&self) -> Vec<Warning> {
        let mut warnings = self.model.warnings();
        if !matches!(self.decision.cut, Cut::Model) {
            warnings.retain(|warning| !concerns_inference(warning));
        }
        if (self.thresholds()).is_some_and(|all| all.iter().all(|&it| it == f64::INFINITY)) {
            warnings.push(Warning::Abstains);
        }
        for warning in &mut warnings {
            self.trace_warning(self.steps.len(), warning);
        }
        for (depth, step) in self.steps.iter().enumerate() {
            for mut warning in step.model.warnings() {
                self.trace_warning(depth, &mut warning);
                if !warnings.contains(&warning) {
                    warnings.push(warning);
                }
            }
        }
        warnings
    }
}
