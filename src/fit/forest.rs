//! Fitting one forest for all the labels.

use super::estimator::forced_labels_warning;
use crate::data::TrainingSet;
use crate::error::Result;
use crate::learner::ExtraTrees;
use crate::learner::contract::BinaryLearner;
use crate::model::{Inference, LabelForest, impl_estimator};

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
}

impl ForestParams {
    /// Sets the rule by which the fitted forest predicts.
    pub fn inference(mut self, inference: Inference) -> Self {
        self.inference = inference;
        self
    }

    fn train_prepared(&self, data: &TrainingSet<'_>) -> Result<LabelForest> {
        let data = &data.recording("method", &self.trees);
        data.records().require_no_infinity()?;
        let (forest, exposure) = self.trees.fit_sets(data)?;
        let mut model = LabelForest::new(data.schema().exposing(exposure), forest, self.inference)?;
        model.data_warnings = data.labels().never_absent(data.schema().label_names());
        (model.data_warnings).extend(forced_labels_warning(self.inference, data));
        Ok(model)
    }

    fn check(&self) -> Result<()> {
        self.trees.validate()?;
        self.inference.validate()
    }
}

impl_estimator!(ForestParams => LabelForest);
