//! The training set, and all that a fit derives from it. Prediction needs none of this.

pub(crate) mod by_column;
mod cache;
pub(crate) mod checks;
mod control;
mod design;
mod fences;
mod finder;
mod limits;
mod moments;
mod narrow;
mod ordered;
mod outliers;
mod personal;
mod set;
mod support;
mod unknown;
mod vectorise;
mod vectoriser;
mod vocabulary;

pub(crate) use cache::Cache;
pub(crate) use control::Control;
pub use control::FeatureControl;
pub(crate) use design::{Design, DesignCells, DesignRow};
pub(crate) use finder::Finder;
pub use limits::FitLimit;
pub(crate) use moments::{Extents, Moments};
pub(crate) use narrow::{Derived, Terms};
pub(crate) use ordered::{Weighted, nonzero_cells, sorted_values, varying_features};
pub(crate) use outliers::Outliers;
pub use set::{AsTrainingSet, TrainingSet};
pub(crate) use support::{Support, between, coarsened};
pub use vectoriser::Vectoriser;
pub(crate) use vocabulary::inverse_frequency;
