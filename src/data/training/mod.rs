//! The training set, and all that a fit derives from it. Prediction needs none of this.

mod by_column;
mod cache;
pub(crate) mod checks;
mod control;
mod design;
mod fences;
mod moments;
mod outliers;
mod personal;
mod set;
mod support;
mod unknown;
mod vectorise;
mod vectoriser;

pub(crate) use by_column::{ColumnStore, ColumnValues, LOST_BELOW, StoredColumn, row_shares};
pub(crate) use cache::{Cache, Derived};

pub use control::FeatureControl;
pub(crate) use control::{Control, Finder};
pub(crate) use design::{Design, DesignCells, DesignRow};
pub(crate) use moments::{
    Extents, Moments, Weighted, nonzero_cells, sorted_values, varying_features,
};
pub(crate) use outliers::Outliers;
pub use set::FitLimit;
pub use set::{AsTrainingSet, TrainingSet};
pub(crate) use support::{Support, between, coarsened};
pub(crate) use vectorise::Terms;
pub use vectoriser::Vectoriser;
pub(crate) use vectoriser::inverse_frequency;
