//! The user's own links, steps and models, to and from their records.

use std::sync::Arc;

use ndarray::Array2;

use super::record::Part;
use crate::data::{AsFeatures, FeatureMatrix, Features, Schema};
use crate::error::Result;
use crate::model::link::{BinaryModel, LinearModel};
use crate::model::step::{Step, TransformModel};
use crate::model::{AnyModel, MultiLabelModel};
use crate::part::SavedPart;

pub(super) fn capture(SavedPart { tag, bytes }: SavedPart) -> Part {
    Part { tag, bytes }
}

/// What turns a record back into a part.
pub(super) trait PartReader {
    fn link(&self, part: &Part, ninputs: usize) -> Result<Arc<dyn BinaryModel>>;

    /// The step's output has no width or names yet.
    fn step(&self, part: &Part) -> Result<Step>;

    fn model(&self, part: &Part, schema: Schema) -> Result<AnyModel>;
}

/// Parts that fit anywhere, so that a save, which has no decoders, can check the rest of the file.
pub(super) struct StandIns;

impl PartReader for StandIns {
    fn link(&self, _: &Part, ninputs: usize) -> Result<Arc<dyn BinaryModel>> {
        Ok(Arc::new(LinearModel::constant(ninputs, 0.0)))
    }

    fn step(&self, _: &Part) -> Result<Step> {
        Ok(Step::new(Unchanged))
    }

    fn model(&self, _: &Part, schema: Schema) -> Result<AnyModel> {
        Ok(AnyModel::new(Undecided(schema)))
    }
}

struct Unchanged;

impl TransformModel for Unchanged {
    fn transform(&self, x: &Features<'_>) -> Result<FeatureMatrix> {
        Ok(x.clone().into_owned())
    }
}

struct Undecided(Schema);

impl MultiLabelModel for Undecided {
    fn schema(&self) -> &Schema {
        &self.0
    }

    fn decision_function(&self, x: &dyn AsFeatures) -> Result<Array2<f64>> {
        Ok(Array2::zeros((self.0.admit(x)?.nrows(), self.nlabels())))
    }

    fn probabilities(&self, x: &dyn AsFeatures) -> Result<Array2<f64>> {
        Ok(self.decision_function(x)? + 0.5)
    }
}
