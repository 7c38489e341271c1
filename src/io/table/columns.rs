//! The table that every reader of rows and columns makes, and that a program can make itself.

use std::sync::OnceLock;

use super::cells::{Cell, Cells, RowCursor};
use crate::data::MultiLabelData;
use crate::data::coding::numerals::Decimal;
use crate::io::assemble::require_room;
use crate::io::fault::{Fault, Parsed};

/// Named columns of numbers, categories, dates, text, vectors, tags, ids and groups. Any method fits on one, and
/// any model predicts one by its columns' names.
///
/// Each column comes from an iterator of [cells](super::AsCell), with `None` for a missing one. So a column of
/// polars or Arrow goes in as it is.
///
/// ```
/// use linfa_multilabel::{MultiLabelModel, Table, ndarray::array, presets};
///
/// let days = Table::new()
///     .numbers("temp", [-3.0, -1.0, 4.0, 9.0])
///     .categories("sky", ["grey", "grey", "grey", "clear"])
///     .tags("weather", [vec!["snow"], vec!["snow"], vec!["rain"], vec![]]);
/// let model = presets::cc().fit(&days)?;
///
/// let today = Table::new().categories("sky", ["grey"]).numbers("temp", [Some(-2)]);
/// assert_eq!(model.try_predict(&today)?, array![[false, true]]);
/// # Ok::<(), linfa_multilabel::Error>(())
/// ```
///
/// The cells are coded as those of a file are: see `docs/formats.md`. A fault, such as a column of another length, is
/// reported when the table is used. [`ReadOptions::read_table`](crate::io::ReadOptions::read_table) applies reading
/// options to a table, and gives its [`MultiLabelData`].
#[derive(Clone, Default)]
#[must_use]
pub struct Table {
    pub(in crate::io) columns: Vec<TableColumn>,
    pub(in crate::io) nrows: usize,
    pub(in crate::io) source: Source,
    /// The first column that could not be added, and why.
    pub(super) flaw: Option<(String, Option<usize>, String)>,
    /// The table as it is coded to be trained on, which a training set borrows.
    #[cfg_attr(not(feature = "train"), allow(dead_code))]
    pub(super) coded: OnceLock<MultiLabelData>,
}

impl_debug!(Table { nrows, names() });

/// What is known of a table apart from its cells.
#[derive(Clone, Default)]
pub(in crate::io) struct Source {
    /// Each row's line. Without them, a message gives the row's number.
    pub(in crate::io) lines: Vec<usize>,
    /// The line that a fault in the names is reported at.
    pub(in crate::io) header_line: Option<usize>,
    /// Whether the names are only the columns' places, for want of a header.
    pub(in crate::io) is_numbered: bool,
    /// The size that the limits allow for.
    pub(in crate::io) bytes: usize,
    /// The mark if the numbers do not show it.
    pub(in crate::io) usual_decimal: Decimal,
    /// Whether a null leaves the tags unknown even among strings, where it is otherwise an empty cell.
    pub(in crate::io) has_unknown_nulls: bool,
    /// What starts each tag, if the format says so and nothing needs guessing.
    pub(in crate::io) tag_prefix: Option<&'static str>,
}

#[derive(Clone, Default)]
pub(in crate::io) struct TableColumn {
    pub(in crate::io) name: String,
    pub(in crate::io) kind: Kind,
    /// The rows beyond them are null, so a column that was not read has none.
    pub(in crate::io) cells: Cells,
    /// The first row that holds a list or an object, as its JSON.
    pub(in crate::io) first_list: Option<usize>,
}

/// What a column's source says that it holds.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(in crate::io) enum Kind {
    /// The options and the cells decide.
    #[default]
    Untyped,
    /// The same, but numbers are the names of categories, as in a factor of R.
    #[cfg_attr(not(feature = "parquet"), allow(dead_code))]
    Factor,
    Numbers,
    Categories,
    Dates,
    Text,
    Label,
    Tags,
    Ids,
    Groups,
}

impl Kind {
    /// Whether the source has said what the column is for.
    pub(super) fn is_typed(self) -> bool {
        !matches!(self, Self::Untyped | Self::Factor)
    }
}

impl TableColumn {
    pub(in crate::io) fn new(name: impl Into<String>, kind: Kind) -> Self {
        Self {
            name: name.into(),
            kind,
            ..Self::default()
        }
    }

    pub(in crate::io) fn push_list(&mut self, json: &str) -> Parsed<()> {
        self.first_list.get_or_insert(self.cells.len());
        self.cells.push(Cell::Text(json))
    }
}

/// The least memory that a column takes until it is coded, in small allocations.
pub(in crate::io) const COLUMN_BYTES: usize = 640;

/// Takes a row's cells and its number.
type Visitor<'a, 't> = dyn FnMut(&[Cell<'t>], usize) -> Parsed<()> + 'a;

impl Table {
    /// Untyped columns with no rows yet.
    pub(in crate::io) fn of_names(names: &[impl AsRef<str>], source: Source) -> Parsed<Self> {
        require_room(COLUMN_BYTES * names.len())?;
        let columns = (names.iter()).map(|name| TableColumn::new(name.as_ref(), Kind::Untyped));
        Ok(Self::of_columns(columns.collect(), 0, source))
    }

    pub(in crate::io) fn of_columns(
        columns: Vec<TableColumn>,
        nrows: usize,
        source: Source,
    ) -> Self {
        Self {
            columns,
            nrows,
            source,
            ..Self::default()
        }
    }

    /// Adds a row of a file, with a cell for each column.
    pub(in crate::io) fn push_row<'a>(
        &mut self,
        cells: impl IntoIterator<Item = Cell<'a>>,
        line: usize,
    ) -> Parsed<()> {
        for (column, cell) in self.columns.iter_mut().zip(cells) {
            column.cells.push(cell)?;
        }
        self.nrows += 1;
        crate::io::assemble::push(&mut self.source.lines, line)
    }

    pub(in crate::io) fn names(&self) -> Vec<&str> {
        self.columns.iter().map(|it| &*it.name).collect()
    }

    /// Gives the visitor each row's cells in these `columns`.
    pub(super) fn for_each_row<'t>(
        &'t self,
        columns: &[usize],
        visit: &mut Visitor<'_, 't>,
    ) -> Parsed<()> {
        let mut rows = RowCursor::new(columns.iter().map(|&at| &self.columns[at].cells));
        for row in 0..self.nrows {
            visit(rows.advance_to(row), row).map_err(|fault| fault.at_row(row))?;
        }
        Ok(())
    }

    /// A row as a message names it.
    pub(super) fn place(&self, row: usize) -> String {
        match self.source.lines.get(row) {
            Some(line) => format!("line {line}"),
            None => format!("row {row} (from 0)"),
        }
    }

    pub(in crate::io) fn in_header(&self, fault: Fault) -> Fault {
        match self.source.header_line {
            Some(line) if !fault.has_row() => fault.at_line(line),
            _ => fault,
        }
    }
}
