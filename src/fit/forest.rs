//! One forest for all the labels.

use std::sync::Arc;

use ndarray::Array2;

use super::estimator::{concerns_inference, forced_labels_warning};
use crate::data::{AsFeatures, Schema, TrainingSet};
use crate::error::Result;
use crate::learner::ExtraTrees;
use crate::learner::contract::BinaryLearner;
use crate::model::baselines::constant_warnings;
use crate::model::chain::forest::SetForest;
use crate::model::inference::{Inference, LabelDistribution, Source};
use crate::model::link::Tree;
use crate::model::{Estimator, MultiLabelModel, impl_fit};
use crate::warning::Warning;

/// One forest of [`ExtraTrees`] for all the labels, which gives a distribution over label sets.
///
/// A row's [`distribution`](Self::distribution) is the label sets of the training rows in its leaves, with
/// an equal share for each tree. So a set that no training row has is impossible. Where such a row's label
/// is unknown, it has that label's probability among the others. The scores are the marginals.
///
/// | Parameter | Default |
/// |---|---|
/// | [`inference`](ForestParams::inference) | marginal |
///
/// ```
/// use linfa_multilabel::{ndarray::array, *};
///
/// let y = array![[true, true], [true, true], [false, false], [false, false]];
/// let data = MultiLabelData::new(array![[-2.0], [-1.0], [1.0], [f64::NAN]], &y)?;
/// let model = LabelForest::params(ExtraTrees::new()).inference(Inference::exact()).fit(&data)?;
/// assert_eq!(model.try_predict(&data)?, y);
/// assert_eq!(model.distribution(&array![[0.0]])?.probability_of(&array![[1, 0]])?[0], 0.0);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias = "ExtraTreesRegressor")]
#[derive(Clone, Debug)]
pub struct LabelForest {
    /// Admits missing features.
    schema: Schema,
    /// It has the schema's features and labels.
    pub(crate) forest: Arc<SetForest>,
    inference: Inference,
    /// What the fit noticed in the training data.
    pub(crate) data_warnings: Vec<Warning>,
}

/// The parameters of a [`LabelForest`].
#[derive(Clone, Debug)]
#[must_use]
pub struct ForestParams {
    trees: ExtraTrees,
    inference: Inference,
}

impl LabelForest {
    /// Parameters that grow these trees.
    pub fn params(trees: ExtraTrees) -> ForestParams {
        let inference = Inference::marginal();
        ForestParams { trees, inference }
    }

    pub(crate) fn new(mut schema: Schema, forest: SetForest, inference: Inference) -> Result<Self> {
        inference.validate()?;
        schema.admits_missing = true;
        Ok(Self {
            schema,
            forest: Arc::new(forest),
            inference,
            data_warnings: Vec::new(),
        })
    }

    /// The same trees, predicting by another rule.
    ///
    /// # Errors
    /// If a parameter is out of range.
    pub fn with_inference(mut self, inference: Inference) -> Result<Self> {
        inference.validate()?;
        if inference != self.inference {
            self.data_warnings.retain(|it| !concerns_inference(it));
        }
        self.inference = inference;
        Ok(self)
    }

    /// The rule by which the forest predicts.
    pub fn inference(&self) -> Inference {
        self.inference
    }

    /// The joint distribution of the labels for each row of `x`.
    ///
    /// # Errors
    /// As [`Schema::admit`].
    pub fn distribution<'a>(&'a self, x: &'a dyn AsFeatures) -> Result<LabelDistribution<'a>> {
        let (source, x) = (Source::Forest(&self.forest), self.schema.admit(x)?);
        Ok(LabelDistribution::of(
            [source],
            &self.schema,
            x,
            self.inference,
        ))
    }
}

impl ForestParams {
    /// Sets the rule by which the fitted forest predicts.
    pub fn inference(mut self, inference: Inference) -> Self {
        self.inference = inference;
        self
    }
}

impl Estimator for ForestParams {
    type Model = LabelForest;

    fn train(&self, data: &TrainingSet<'_>) -> Result<LabelForest> {
        self.validate()?;
        let data = &data.vectorised()?;
        data.records().require_usable(true)?;
        let (forest, exposure) = self.trees.fit_sets(data)?;
        let mut model = LabelForest::new(data.schema().exposing(exposure), forest, self.inference)?;
        model.data_warnings = data.labels().never_absent(data.schema().label_names());
        (model.data_warnings).extend(forced_labels_warning(self.inference, data));
        Ok(model)
    }

    fn validate(&self) -> Result<()> {
        self.trees.validate()?;
        self.inference.validate()
    }
}

impl_fit!(ForestParams);

impl MultiLabelModel for LabelForest {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn decision_function(&self, x: &dyn AsFeatures) -> Result<Array2<f64>> {
        self.probabilities(x)
    }

    fn try_predict(&self, x: &dyn AsFeatures) -> Result<Array2<bool>> {
        self.distribution(x)?.predict()
    }

    fn probabilities(&self, x: &dyn AsFeatures) -> Result<Array2<f64>> {
        self.distribution(x)?.marginals()
    }

    fn selected_features(&self) -> Vec<usize> {
        Tree::used_inputs(self.forest.trees.iter().map(|it| &it.tree))
    }

    fn warnings(&self) -> Vec<Warning> {
        let constants: Vec<_> = (0..self.nlabels())
            .map(|label| self.forest.constant_value(label))
            .collect();
        [
            self.data_warnings.clone(),
            constant_warnings(&self.schema, &constants),
        ]
        .concat()
    }
}
