//! A file as named columns of text cells, whatever its format.

use std::borrow::Cow;
use std::collections::HashMap;

use crate::data::coding::numerals::Decimal;
use crate::io::fault::Parsed;

/// Takes a row's cells, one for each column, and its line.
pub(in crate::io) type Visitor<'a> = dyn FnMut(&[Cow<'_, str>], usize) -> Parsed<()> + 'a;

/// Rows that can be gone through more than once.
pub(in crate::io) trait RowSource {
    fn visit_rows(&self, visit: &mut Visitor<'_>) -> Parsed<()>;
}

pub(in crate::io) struct Grid<'a> {
    pub(in crate::io) names: Vec<&'a str>,
    /// Whether the names are only the columns' places, for want of a header.
    pub(in crate::io) is_numbered: bool,
    pub(in crate::io) rows: &'a dyn RowSource,
    pub(in crate::io) nrows: usize,
    /// The length of the file's text.
    pub(in crate::io) bytes: usize,
    /// The line that a fault in the names is reported at.
    pub(in crate::io) header_line: usize,
    /// The mark if the numbers do not show it.
    pub(in crate::io) usual_decimal: Decimal,
    /// The columns that can be no feature since they hold lists, each with the first such line.
    pub(in crate::io) lists: HashMap<usize, usize>,
    /// What starts each tag, if the format says so and nothing needs guessing.
    pub(in crate::io) tag_prefix: Option<&'static str>,
}

impl Grid<'_> {
    pub(super) fn for_each_row(
        &self,
        mut visit: impl FnMut(&[Cow<'_, str>], usize) -> Parsed<()>,
    ) -> Parsed<()> {
        (self.rows).visit_rows(&mut |cells, line| visit(cells, line).map_err(|it| it.at_line(line)))
    }
}
