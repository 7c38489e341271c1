//! Feature matrices, labels, names and the training set.

mod align;
pub(crate) mod coding;
mod convert;
mod dataset;
mod duplicates;
mod features;
mod groups;
mod label_store;
mod labels;
mod map;
mod occurring;
mod per_feature;
mod profile;
#[cfg(feature = "io")]
mod reshape;
mod row;
mod schema;
mod selection;
mod subset;
mod summary;
mod target;
pub(crate) mod text;
mod texts;
mod values;

#[cfg(feature = "io")]
pub(crate) use align::CellValue;
#[cfg(feature = "io")]
pub(crate) use coding::categories::{Categories, MISSING, truth_of_word};
pub use coding::columns::Column;
#[cfg(feature = "io")]
pub(crate) use coding::columns::numbered_name;
pub(crate) use coding::columns::{Columns, require_distinct};
pub use convert::{AsFeatures, Element};
pub use dataset::MultiLabelData;
pub(crate) use features::SparseBuilder;
pub use features::{FeatureMatrix, Features};
pub(crate) use groups::{GroupNames, Groups, RowNames, require_weights};
pub(crate) use label_store::{Guess, LabelColumn, LabelStore};
pub use labels::{AsLabels, LabelValue};
pub(crate) use map::map_cells;
pub(crate) use occurring::{Occurring, distinct};
pub(crate) use per_feature::PerFeature;
pub(crate) use profile::{Fence, Profile};
pub(crate) use row::Row;
pub(crate) use schema::Exposure;
pub use schema::Schema;
pub(crate) use selection::{Listing, Selection, Selector};
pub use summary::Summary;
pub(crate) use target::{Found, Target};
#[cfg(feature = "io")]
pub(crate) use texts::UNNAMED_TEXT;

// What only fitting needs. The modules above do not use it.
mod training;
pub use training::{AsTrainingSet, FeatureControl, FitLimit, TrainingSet, Vectoriser};
pub(crate) use training::{
    Cache, Control, Derived, Design, DesignCells, DesignRow, Extents, Finder, Moments, Outliers,
    Support, Terms, Weighted, between, by_column, checks, coarsened, inverse_frequency,
    nonzero_cells, sorted_values, varying_features,
};

pub(crate) mod sealed {
    #[allow(unreachable_pub, reason = "a supertrait that other crates cannot name")]
    pub trait Sealed {}
}
