//! One forest for all the labels.

use std::sync::Arc;

use super::interface::single_outputs;
use super::{
    Inference, LabelDistribution, MultiLabelModel, Needs, Outputs, SetForest, Source, Structure,
    Tree,
};
use crate::data::{AsFeatures, Schema};
use crate::error::Result;
use crate::model::baselines::constant_warnings;
use crate::warning::Warning;

/// One forest of [`ExtraTrees`](crate::ExtraTrees) for all the labels, which gives a distribution over label sets.
///
/// A row's [`distribution`](Self::distribution) is the label sets of the training rows in its leaves, with
/// an equal share for each tree. So a set that no training row has is impossible. Where such a row's label
/// is unknown, it has that label's probability among the others. The scores are the marginals.
///
/// | Parameter | Default |
/// |---|---|
/// | [`inference`](crate::ForestParams::inference) | marginal |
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

impl LabelForest {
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
        self.inference.replace(inference, &mut self.data_warnings);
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

impl MultiLabelModel for LabelForest {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    single_outputs!();

    fn outputs(&self, x: &dyn AsFeatures, needs: Needs) -> Result<Outputs> {
        self.distribution(x)?.outputs(needs)
    }

    fn structure(&self) -> Structure<'_> {
        Structure::Forest(self)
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
