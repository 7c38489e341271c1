//! Steps, an estimator and a decision rule as one estimator.

use std::collections::BTreeSet;

use ndarray::Array2;

use super::{Basis, Cut, Decision, DecisionRule};
use crate::data::{AsFeatures, Features, Schema, TrainingSet, Vectoriser};
use crate::error::{Error, Result};
use crate::fit::estimator::concerns_inference;
use crate::fit::transform::{SharedTransform, Step, Transform};
use crate::model::{AnyEstimator, AnyModel, Estimator, MultiLabelModel, Portion, impl_fit};
use crate::warning::Warning;

/// [Steps](crate::transform), an estimator and a [`DecisionRule`], fitted and used as one model.
///
/// In cross-validation every part is refitted in each fold, so nothing leaks from the held-out
/// rows. New data is matched to the training data's columns by name. Features may be NaN until a
/// step imputes them.
///
/// | Parameter | Default |
/// |---|---|
/// | [`vectoriser`](PipelineParams::vectoriser) | [`Vectoriser::new`] |
/// | [`step`](PipelineParams::step) | no steps |
/// | [`rule`](PipelineParams::rule) | the estimator's own predictions |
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

/// The parameters of a [`Pipeline`].
#[derive(Clone, Debug)]
#[must_use]
pub struct PipelineParams {
    vectoriser: Option<Vectoriser>,
    steps: Vec<SharedTransform>,
    estimator: AnyEstimator,
    rule: DecisionRule,
}

impl Pipeline {
    pub(crate) fn without_rule(schema: Schema, steps: Vec<Step>, model: AnyModel) -> Self {
        Self {
            schema,
            steps,
            model,
            decision: Decision {
                cut: Cut::Model,
                basis: Basis::Scores,
                at_least_one: false,
            },
            extreme_cells: Vec::new(),
        }
    }

    /// Lets a warning quote a cell as `data` has it, and not as a step has scaled it.
    fn note_extreme_cells(&mut self, data: &TrainingSet<'_>) {
        let x = data.records();
        for warning in self
            .warnings()
            .iter()
            .filter(|it| !data.fenced_cells().contains(it))
        {
            if let Warning::ExtremeValue { row, feature, .. } = warning
                && *feature == self.schema.feature(feature.index)
                && feature.index < x.ncols()
                && let Some(at) = (0..x.nrows()).find(|&at| x.origin(at) == *row)
            {
                let value = x.get(at, feature.index);
                (self.extreme_cells)
                    .extend(value.is_finite().then_some(((*row, feature.index), value)));
            }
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

    /// Parameters that end in `estimator`.
    pub fn params(estimator: impl Estimator) -> PipelineParams {
        PipelineParams {
            vectoriser: None,
            steps: Vec::new(),
            estimator: estimator.boxed(),
            rule: DecisionRule::new(),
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
        match &self.decision.cut {
            Cut::Thresholds(thresholds) => Some(thresholds),
            Cut::Model | Cut::TopK(_) => None,
        }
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
fn trace(schema: &Schema, steps: &[Step], mut error: Error) -> Error {
    if let Error::NonFiniteFeature { feature, .. } = &mut error
        && let Some(source) = source_column(steps, feature.index)
    {
        *feature = schema.feature(source);
    }
    error
}

impl PipelineParams {
    /// Sets how text columns become features, which happens before the first step.
    pub fn vectoriser(mut self, vectoriser: Vectoriser) -> Self {
        self.vectoriser = Some(vectoriser);
        self
    }

    /// Adds a step, which runs after those already added and before the estimator.
    pub fn step(mut self, step: impl Transform) -> Self {
        self.steps.push(SharedTransform::new(step));
        self
    }

    /// Sets the decision rule.
    pub fn rule(mut self, rule: DecisionRule) -> Self {
        self.rule = rule;
        self
    }

    /// Fits the steps, and then the estimator by `train`.
    fn train_without_rule(
        &self,
        data: &TrainingSet<'_>,
        train: impl FnOnce(&TrainingSet<'_>) -> Result<AnyModel>,
    ) -> Result<Pipeline> {
        let given = data.vectorise(&self.vectoriser.clone().unwrap_or_default())?;
        let (mut data, schema) = (given.clone(), given.schema().clone());
        let mut steps = Vec::with_capacity(self.steps.len());
        for step in &self.steps {
            data.observer().poll()?;
            let (step, output) = step.train(&data).map_err(|e| trace(&schema, &steps, e))?;
            steps.push(step);
            data = output;
        }
        let model = train(&data).map_err(|error| trace(&schema, &steps, error))?;
        let mut pipeline = Pipeline::without_rule(schema, steps, model);
        pipeline.note_extreme_cells(&given);
        Ok(pipeline)
    }

    /// Keeps the steps and the rule of `base`, and adds labels to its model.
    fn extend(
        &self,
        base: &Pipeline,
        data: &TrainingSet<'_>,
        portion: Portion<'_>,
    ) -> Result<Pipeline> {
        if base.thresholds().is_some() {
            return Err(Error::unsupported(
                "the pipeline has no threshold for a new label",
                "add the labels to its `model`, or fit it again",
            ));
        }
        let inner = Portion {
            base: Some(&*base.model.inner),
            ..portion
        };
        let transformed = data.with_records(base.transform(data.records())?)?;
        let transformed = transformed.fenced_as(base.model.schema())?;
        Ok(Pipeline {
            schema: data.schema().clone(),
            model: self.estimator.train_portion(&transformed, inner)?,
            ..base.clone()
        })
    }
}

impl Estimator for PipelineParams {
    type Model = Pipeline;

    fn train(&self, data: &TrainingSet<'_>) -> Result<Pipeline> {
        self.validate()?;
        self.rule.validate_for(data.nlabels())?;
        let (for_model, for_rule) = match self.rule.split(data)? {
            Some(split) => (
                data.select_rows(&split.train)?,
                data.select_rows(&split.test)?,
            ),
            None => (data.clone(), data.clone()),
        };
        let mut pipeline =
            self.train_without_rule(&for_model, |data| self.estimator.train(data))?;
        let without_rule = self.clone().rule(DecisionRule::new());
        pipeline.decision = self.rule.train(&without_rule, &pipeline, &for_rule)?;
        Ok(pipeline)
    }

    fn train_portion(&self, data: &TrainingSet<'_>, portion: Portion<'_>) -> Result<Pipeline> {
        self.validate()?;
        if let Some(base) = portion.base("a pipeline")? {
            return self.extend(base, data, portion);
        }
        self.rule.validate_for(data.nlabels())?;
        self.rule.require_untuned()?;
        let train = |data: &TrainingSet<'_>| self.estimator.train_portion(data, portion);
        let mut pipeline = self.train_without_rule(data, train)?;
        pipeline.decision = self.rule.train(self, &pipeline, data)?;
        Ok(pipeline)
    }

    fn validate(&self) -> Result<()> {
        self.vectoriser.iter().try_for_each(Vectoriser::validate)?;
        self.steps.iter().try_for_each(SharedTransform::validate)?;
        self.estimator.validate()?;
        self.rule.validate()
    }

    fn takes_raw_text(&self) -> bool {
        true
    }
}

impl_fit!(PipelineParams);

impl MultiLabelModel for Pipeline {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn decision_function(&self, x: &dyn AsFeatures) -> Result<Array2<f64>> {
        self.model.decision_function(&self.transform(x)?)
    }

    fn try_predict(&self, x: &dyn AsFeatures) -> Result<Array2<bool>> {
        self.decision.predict(&self.model, &self.transform(x)?)
    }

    fn probabilities(&self, x: &dyn AsFeatures) -> Result<Array2<f64>> {
        self.model.probabilities(&self.transform(x)?)
    }

    /// The source columns of the features that the model uses. A feature that mixes a step's
    /// inputs selects them all.
    fn selected_features(&self) -> Vec<usize> {
        let mut selected = BTreeSet::from_iter(self.model.selected_features());
        for (depth, step) in self.steps.iter().enumerate().rev() {
            let before = self.steps[..depth].last();
            let ninputs = before.map_or(self.nfeatures(), Step::nfeatures);
            let sources = selected.iter().map(|&at| step.model.source_column(at));
            let sources: Option<_> = sources.collect();
            selected = sources.unwrap_or_else(|| (0..ninputs).collect());
        }
        selected.into_iter().collect()
    }

    fn warnings(&self) -> Vec<Warning> {
        let mut warnings = self.model.warnings();
        if !matches!(self.decision.cut, Cut::Model) {
            warnings.retain(|warning| !concerns_inference(warning));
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
