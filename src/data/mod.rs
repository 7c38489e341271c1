//! Feature matrices, labels, names and the training set.

#[macro_use]
mod recipe;

mod align;
pub(crate) mod coding;
mod dataset;
mod declarations;
mod labels;
mod matrix;
#[cfg(feature = "io")]
mod reshape;
mod rows;
mod schema;
mod summary;
mod taxonomy;
mod text;

pub use text::Encoder;
#[cfg(feature = "io")]
pub(crate) use {align::CellValue, coding::categories::*, declarations::LabelFinder};
pub use {coding::columns::*, dataset::*, labels::*, matrix::*, schema::*, summary::Summary};
pub(crate) use {coding::target::*, recipe::*, rows::*, taxonomy::*, text::*};

// What only fitting needs. The modules above do not use it.
#[cfg(feature = "train")]
mod training;
#[cfg(feature = "train")]
pub use training::*;

pub(crate) mod sealed {
    #[allow(unreachable_pub, reason = "a supertrait that other crates cannot name")]
    pub trait Sealed {}
}
