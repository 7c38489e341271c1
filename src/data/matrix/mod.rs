//! The matrix of features, dense or sparse, with its raw text columns.

pub(super) mod convert;
pub(super) mod duplicates;
pub(super) mod features;
pub(super) mod occurring;
pub(super) mod texts;
pub(super) mod values;
