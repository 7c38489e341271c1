//! The typed table that CSV, JSON, fastText, workbook, Parquet and Arrow files and a program's own columns all become,
//! and its one way to features and labels.

mod build;
mod cells;
mod code;
mod column_types;
mod columns;
mod in_memory;
mod labels;
pub(super) mod marks;
mod printed_vectors;
mod tags;
mod tally;
mod values;

pub use build::AsCell;
pub(super) use cells::Cell;
#[cfg(feature = "workbooks")]
pub(super) use cells::{Cells, RowCursor};
pub(super) use code::read;
pub use columns::Table;
pub(super) use columns::{Kind, Source, TableColumn};
#[cfg(feature = "parquet")]
pub(super) use values::{Value, Vectors};
