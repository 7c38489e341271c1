//! The matrix of features, dense or sparse, with its raw text columns.

mod convert;
pub(super) mod duplicates;
mod features;
mod occurring;
mod texts;
mod values;

pub use {convert::*, features::*};
pub(crate) use {duplicates::first_copies, occurring::*, texts::*, values::*};
