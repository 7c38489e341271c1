//! The fitted steps of a pipeline.

mod built_in;
mod erased;

pub use built_in::{FittedImpute, FittedScale, FittedSelection, FittedTfIdf};
pub(crate) use built_in::{keep_columns, require_counts};
pub(crate) use erased::StepStructure;
pub use erased::{Step, TransformModel};
