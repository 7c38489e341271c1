//! Steps, an estimator and a decision rule as one estimator.

use super::DecisionRule;
use crate::data::{TrainingSet, Vectoriser};
use crate::error::{Error, Result};
use crate::fit::transform::{SharedTransform, Transform};
use crate::model::{
    AnyEstimator, AnyModel, Estimator, MultiLabelModel, Pipeline, Portion, impl_fit, trace,
};
use crate::warning::Warning;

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

    /// Parameters that end in `estimator`.
    pub fn params(estimator: impl Estimator) -> PipelineParams {
        PipelineParams {
            vectoriser: None,
            steps: Vec::new(),
            estimator: estimator.boxed(),
            rule: DecisionRule::new(),
        }
    }
}

impl PipelineParams {
    setters! {
        /// Sets how text columns become features, which happens before the first step.
        pub fn vectoriser(vectoriser: Vectoriser) => vectoriser = Some(vectoriser);

        /// Sets the decision rule.
        pub fn rule(rule: DecisionRule) => rule;
    }

    /// Adds a step, which runs after those already added and before the estimator.
    pub fn step(mut self, step: impl Transform) -> Self {
        self.steps.push(SharedTransform::new(step));
        self
    }

    /// Fits the steps, and then the estimator by `train`.
    fn train_without_rule(
        &self,
        data: &TrainingSet<'_>,
        train: impl FnOnce(&TrainingSet<'_>) -> Result<AnyModel>,
    ) -> Result<Pipeline> {
        // With nothing before it, the estimator chooses its own terms.
        if self.steps.is_empty() && self.vectoriser.is_none() && data.records().has_text() {
            let model = train(data)?;
            let mut schema = model.schema().clone();
            (schema.selection, schema.admits_missing) = (None, false);
            schema.recipe = data.recording_privacy().schema().recipe.clone();
            return Ok(Pipeline::without_rule(schema, Vec::new(), model));
        }
        let given = data.vectorise(&self.usual_vectoriser(data))?;
        let (mut data, mut schema) = (given.clone(), given.schema().clone());
        for (at, step) in self.steps.iter().enumerate() {
            schema.record(&format!("steps.{at}"), &step.recipe);
        }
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
            base: Some(&base.model),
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
        self.rule.record_guarantee(&mut pipeline.schema);
        Ok(pipeline)
    }

    fn train_portion(&self, data: &TrainingSet<'_>, portion: Portion<'_>) -> Result<Pipeline> {
        self.validate()?;
        if let Some(base) = portion.base_pipeline()? {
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

    fn usual_vectoriser(&self, data: &TrainingSet<'_>) -> Vectoriser {
        (self.vectoriser.clone()).unwrap_or_else(|| self.estimator.usual_vectoriser(data))
    }

    fn takes_raw_text(&self) -> bool {
        true
    }
}

impl_fit!(PipelineParams);
