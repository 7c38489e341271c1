//! Feature matrices, labels, names and the training set.

mod align;
pub(crate) mod coding;
mod dataset;
mod labels;
mod matrix;
#[cfg(feature = "io")]
mod reshape;
mod rows;
mod schema;
mod summary;
mod text;

#[cfg(feature = "io")]
pub(crate) use align::CellValue;
#[cfg(feature = "io")]
pub(crate) use coding::categories::{Categories, MISSING, truth_of_word};
pub use coding::columns::Column;
#[cfg(feature = "io")]
pub(crate) use coding::columns::numbered_name;
pub(crate) use coding::columns::{Columns, require_distinct};
pub(crate) use coding::target::{Found, Target};
pub use dataset::MultiLabelData;
pub use labels::{AsLabels, LabelValue};
pub(crate) use labels::{Guess, LabelColumn, LabelStore, checked_label_names};
pub use matrix::convert::{AsFeatures, Element};
pub use matrix::features::{FeatureMatrix, Features};
pub(crate) use matrix::features::{SparseBuilder, map_cells};
pub(crate) use matrix::occurring::{Occurring, PerFeature, distinct};
#[cfg(feature = "io")]
pub(crate) use matrix::texts::UNNAMED_TEXT;
pub(crate) use matrix::values::Row;
pub(crate) use rows::{GroupNames, Groups, RowInfo, RowNames, require_weights};
pub use schema::Schema;
pub(crate) use schema::{Exposure, Fence, Listing, Profile, Selection, Selector};
pub use summary::Summary;
pub(crate) use text::{Grams, Kind, Scanner, Term, Vocabulary, duplicate_key, is_unspaced};

// What only fitting needs. The modules above do not use it.
#[cfg(feature = "train")]
mod training;
#[cfg(feature = "train")]
pub use training::*;

pub(crate) mod sealed {
    #[allow(unreachable_pub, reason = "a supertrait that other crates cannot name")]
    pub trait Sealed {}
}
