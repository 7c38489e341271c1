//! Feature matrices, labels, names and the training set.

mod align;
pub(crate) mod by_column;
mod cache;
mod categories;
mod cells;
pub(crate) mod checks;
mod columns;
mod control;
mod convert;
mod dataset;
#[cfg(any(feature = "io", feature = "persist"))]
#[cfg_attr(not(feature = "io"), allow(dead_code))]
pub(crate) mod dates;
mod derived;
mod design;
mod design_row;
mod extents;
mod features;
mod finder;
mod groups;
#[cfg(feature = "io")]
pub(crate) mod identifiers;
mod label_store;
mod labels;
mod limits;
mod map;
mod moments;
#[cfg_attr(not(feature = "io"), allow(dead_code))]
pub(crate) mod numerals;
mod occurring;
mod ordered;
mod outliers;
mod per_feature;
mod pool;
mod profile;
#[cfg(feature = "io")]
mod reshape;
mod row;
mod schema;
mod selection;
mod sources;
pub(crate) mod spelling;
mod subset;
mod summary;
mod support;
mod target;
mod terms;
pub(crate) mod text;
mod texts;
mod training;
#[cfg_attr(not(feature = "io"), allow(dead_code))]
pub(crate) mod units;
mod unknown;
mod usual;
mod values;
mod vectorise;

#[cfg(feature = "io")]
pub(crate) use align::Cell;
pub(crate) use cache::Cache;
#[cfg(feature = "io")]
pub(crate) use categories::{Categories, MISSING, truth_of_word};
pub use columns::Column;
#[cfg(feature = "io")]
pub(crate) use columns::numbered_name;
pub(crate) use columns::{Columns, require_distinct};
pub(crate) use control::Control;
pub use control::FeatureControl;
pub use convert::{AsFeatures, Element};
pub use dataset::MultiLabelData;
pub(crate) use derived::Derived;
pub(crate) use design::{Design, DesignCells};
pub(crate) use design_row::DesignRow;
pub(crate) use extents::Extents;
pub(crate) use features::SparseBuilder;
pub use features::{FeatureMatrix, Features};
pub(crate) use finder::Finder;
pub(crate) use groups::{GroupNames, Groups, RowNames};
pub(crate) use label_store::{Guess, LabelColumn, LabelStore};
pub use labels::{AsLabels, LabelValue};
pub use limits::FitLimit;
pub(crate) use map::map_cells;
pub(crate) use moments::Moments;
pub(crate) use occurring::{Occurring, distinct};
pub(crate) use ordered::{Weighted, nonzero_cells, sorted_values, varying_features};
pub(crate) use outliers::Outliers;
pub(crate) use per_feature::PerFeature;
pub(crate) use profile::{Fence, Profile};
pub(crate) use row::Row;
pub use schema::Schema;
pub(crate) use selection::{Listing, Selection, Selector};
pub use summary::Summary;
pub(crate) use support::{Exposure, Support, between, coarsened};
pub(crate) use target::{Found, Target};
pub(crate) use terms::Terms;
#[cfg(feature = "io")]
pub(crate) use texts::UNNAMED_TEXT;
pub(crate) use training::require_weights;
pub use training::{AsTrainingSet, TrainingSet};

pub(crate) mod sealed {
    #[allow(unreachable_pub, reason = "a supertrait that other crates cannot name")]
    pub trait Sealed {}
}
