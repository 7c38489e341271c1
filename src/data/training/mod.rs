//! The training set, and all that a fit derives from it. Prediction needs none of this.

mod by_column;
mod cache;
pub(crate) mod checks;
mod coarse_vectors;
mod control;
mod design;
mod encoding;
mod fences;
mod moments;
mod name_rows;
mod narrow;
mod outliers;
mod personal;
mod refitting;
mod set;
mod support;
mod unknown;
mod vectorise;
mod vectoriser;
mod vectors;

pub(crate) use {by_column::*, cache::Cache, design::*, moments::*, narrow::Derived};
pub use {control::*, set::*, vectoriser::*};
pub(crate) use {outliers::Outliers, support::*, vectorise::Terms, vectors::VectorSpans};
