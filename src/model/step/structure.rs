//! What a fitted step is, for the code that saves it or reports on it.

use super::{FittedImpute, FittedScale, FittedSelection, FittedTfIdf};

/// A fitted step's type.
#[derive(Clone, Copy, Debug)]
pub enum StepStructure<'a> {
    Impute(&'a FittedImpute),
    Scale(&'a FittedScale),
    TfIdf(&'a FittedTfIdf),
    Selection(&'a FittedSelection),
    Opaque,
}
