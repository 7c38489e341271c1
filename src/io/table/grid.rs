//! A file as named columns of text cells, whatever its format, and the spellings that any cell may have.

use std::borrow::Cow;
use std::collections::HashMap;

use crate::data::MISSING;
use crate::data::coding::numerals::Decimal;
use crate::io::fault::Parsed;

/// Takes a row's cells, one for each column, and its line.
pub(in crate::io) type Visitor<'a> = dyn FnMut(&[Cow<'_, str>], usize) -> Parsed<()> + 'a;

pub(in crate::io) struct Grid<'a> {
    pub(in crate::io) names: Vec<&'a str>,
    /// Whether the names are only the columns' places, for want of a header.
    pub(in crate::io) is_numbered: bool,
    /// Gives every row to the visitor. It is called several times.
    pub(in crate::io) rows: &'a dyn Fn(&mut Visitor<'_>) -> Parsed<()>,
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
    pub(super) fn for_each_row(&self, visit: &mut Visitor<'_>) -> Parsed<()> {
        (self.rows)(&mut |cells, line| visit(cells, line).map_err(|it| it.at_line(line)))
    }
}

/// Whether a cell of a categorical column is missing.
pub(super) fn is_missing(text: &str) -> bool {
    MISSING.contains(&text)
}

/// Among numbers, `None` and `Na` cannot be categories, so they are missing too.
pub(in crate::io) fn is_missing_number(text: &str) -> bool {
    let is_word = |word: &&str| text.eq_ignore_ascii_case(word);
    !text.ends_with(|c: char| c.is_ascii_digit()) && MISSING.iter().chain(&["none"]).any(is_word)
}

/// Whether a spreadsheet would run this text, apart from any apostrophes before it.
pub(in crate::io) fn is_like_formula(text: &str) -> bool {
    (text.trim_start_matches('\'')).starts_with(['=', '+', '-', '@'])
}

/// Takes off the apostrophe that keeps a formula as text.
pub(in crate::io) fn unguarded(text: &str) -> &str {
    match text.strip_prefix('\'') {
        Some(rest) if is_like_formula(rest) => rest,
        _ => text,
    }
}
