//! The fitted steps of a pipeline.

mod built_in;
mod erased;
mod structure;

pub use built_in::{FittedImpute, FittedScale, FittedSelection, FittedTfIdf};
pub(crate) use built_in::{keep_columns, refuse_infinity, require_counts};
pub use erased::{Step, TransformModel};
pub(crate) use structure::StepStructure;
