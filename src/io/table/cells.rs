//! One column's cells, each with the type that its source gave it, stored compactly.

use std::borrow::Cow;

use crate::data::coding::dates;
use crate::data::coding::numerals::Decimal;
use crate::io::ReadOptions;
use crate::io::assemble::push;
use crate::io::fault::Parsed;

#[derive(Clone, Copy)]
pub(in crate::io) enum Cell<'a> {
    /// It is empty, except that among lists of tags it leaves them unknown.
    Null,
    /// It may stand for a number or a date, which only its whole column can show.
    Text(&'a str),
    Truth(bool),
    Number(f64),
    /// It is not widened at once, since it would no longer print as `0.7`.
    Single(f32),
    /// Days since 1970.
    Date(f64),
    /// Hours since midnight.
    Time(f64),
}

impl<'a> Cell<'a> {
    /// The cell as a CSV file would have it.
    #[inline]
    pub(in crate::io) fn text(self) -> Cow<'a, str> {
        match self {
            Self::Text(text) => text.into(),
            _ => self.written(),
        }
    }

    fn written(self) -> Cow<'a, str> {
        let out_of_range = "a date beyond the calendar";
        match self {
            Self::Null => "".into(),
            Self::Text(text) => text.into(),
            Self::Truth(truth) => if truth { "true" } else { "false" }.into(),
            Self::Number(number) => number.to_string().into(),
            Self::Single(number) => number.to_string().into(),
            Self::Date(days) => dates::date_text(days).map_or(out_of_range.into(), Cow::from),
            Self::Time(hours) => dates::time_text(hours).map_or(out_of_range.into(), Cow::from),
        }
    }

    /// The decimal mark of [`Self::text`], in a table whose written numbers have the `usual` one.
    #[inline]
    pub(super) fn decimal(self, usual: Decimal) -> Decimal {
        match self {
            Self::Text(_) => usual,
            _ => Decimal::Point,
        }
    }

    /// The value of a cell that its source gave as a number.
    #[inline]
    pub(super) fn number(self) -> Option<f64> {
        match self {
            Self::Number(number) => Some(number),
            Self::Single(number) => Some(number.into()),
            _ => None,
        }
    }

    /// Whether the option `missing` names it.
    #[inline(always)]
    pub(super) fn is_marked_missing(self, options: &ReadOptions) -> bool {
        !options.missing.is_empty() && options.means_missing(&self.text())
    }

    pub(in crate::io) fn is_empty(self) -> bool {
        matches!(self, Self::Null | Self::Text(""))
    }
}

// A code below these is the length of a text.
const LONG_TEXT: u8 = 246;
/// Most cells of a wide table are this.
const WRITTEN_ZERO: u8 = 247;
const NULL: u8 = 248;
const FALSE: u8 = 249;
const TRUE: u8 = 250;
const ZERO: u8 = 251;
const NUMBER: u8 = 252;
const SINGLE: u8 = 253;
const DATE: u8 = 254;
const TIME: u8 = 255;

/// Cells can only be read in order. So a short one takes no more memory than it does in a CSV file.
#[derive(Clone, Default)]
pub(in crate::io) struct Cells {
    /// One for each cell.
    codes: Vec<u8>,
    /// The values that a code cannot hold, and the lengths of long texts.
    numbers: Vec<f64>,
    text: String,
}

impl Cells {
    pub(in crate::io) fn len(&self) -> usize {
        self.codes.len()
    }

    pub(in crate::io) fn bytes(&self) -> usize {
        self.codes.len() + size_of_val(&self.numbers[..]) + self.text.len()
    }

    /// A NaN becomes a null.
    #[inline]
    pub(in crate::io) fn push(&mut self, cell: Cell<'_>) -> Parsed<()> {
        let (code, number) = match cell {
            Cell::Null => (NULL, None),
            Cell::Text("0") => (WRITTEN_ZERO, None),
            Cell::Text(text) => {
                self.text.try_reserve(text.len())?;
                self.text += text;
                match u8::try_from(text.len()) {
                    Ok(length @ ..LONG_TEXT) => (length, None),
                    _ => (LONG_TEXT, Some(text.len() as f64)),
                }
            }
            Cell::Truth(truth) => (if truth { TRUE } else { FALSE }, None),
            Cell::Number(0.0) | Cell::Single(0.0) => (ZERO, None),
            Cell::Number(number) => (NUMBER, Some(number)),
            Cell::Single(number) => (SINGLE, Some(number.into())),
            Cell::Date(days) => (DATE, Some(days)),
            Cell::Time(hours) => (TIME, Some(hours)),
        };
        match number {
            Some(number) if number.is_nan() => return push(&mut self.codes, NULL),
            Some(number) => push(&mut self.numbers, number)?,
            None => {}
        }
        push(&mut self.codes, code)
    }

    /// Adds nulls until there are `length` cells.
    pub(in crate::io) fn pad(&mut self, length: usize) -> Parsed<()> {
        if length > self.len() {
            self.codes.try_reserve(length - self.len())?;
            self.codes.resize(length, NULL);
        }
        Ok(())
    }

    pub(in crate::io) fn iter(&self) -> CellIter<'_> {
        CellIter {
            codes: self.codes.iter(),
            numbers: self.numbers.iter(),
            text: &self.text,
        }
    }
}

pub(in crate::io) struct CellIter<'a> {
    codes: std::slice::Iter<'a, u8>,
    numbers: std::slice::Iter<'a, f64>,
    text: &'a str,
}

impl<'a> CellIter<'a> {
    #[inline]
    fn take_text(&mut self, length: usize) -> Cell<'a> {
        let text;
        (text, self.text) = self.text.split_at(length);
        Cell::Text(text)
    }
}

impl<'a> Iterator for CellIter<'a> {
    type Item = Cell<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Cell<'a>> {
        Some(match *self.codes.next()? {
            length @ ..LONG_TEXT => self.take_text(length.into()),
            LONG_TEXT => {
                let length = *self.numbers.next()?;
                self.take_text(length as usize)
            }
            WRITTEN_ZERO => Cell::Text("0"),
            NULL => Cell::Null,
            FALSE => Cell::Truth(false),
            TRUE => Cell::Truth(true),
            ZERO => Cell::Number(0.0),
            NUMBER => Cell::Number(*self.numbers.next()?),
            SINGLE => Cell::Single(*self.numbers.next()? as f32),
            DATE => Cell::Date(*self.numbers.next()?),
            TIME => Cell::Time(*self.numbers.next()?),
        })
    }
}

/// Reads several columns side by side, from the top. Beyond its end, a column is null.
pub(in crate::io) struct RowCursor<'a> {
    columns: Vec<CellIter<'a>>,
    cells: Vec<Cell<'a>>,
    next_row: usize,
}

impl<'a> RowCursor<'a> {
    pub(in crate::io) fn new(columns: impl IntoIterator<Item = &'a Cells>) -> Self {
        let columns = Vec::from_iter(columns.into_iter().map(Cells::iter));
        Self {
            cells: vec![Cell::Null; columns.len()],
            columns,
            next_row: 0,
        }
    }

    pub(in crate::io) fn advance_to(&mut self, row: usize) -> &[Cell<'a>] {
        while self.next_row <= row {
            for (cell, column) in self.cells.iter_mut().zip(&mut self.columns) {
                *cell = column.next().unwrap_or(Cell::Null);
            }
            self.next_row += 1;
        }
        &self.cells
    }
}
