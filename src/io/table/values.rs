//! A value as a program or a typed file has it, which may be a list, and how it goes into a table's columns.

use std::borrow::Cow;

use super::cells::Cell;
use super::columns::{COLUMN_BYTES, Kind, TableColumn};
use crate::io::assemble::require_room;
use crate::io::fault::{Parsed, refuse};
use crate::io::json::Json;

#[allow(unreachable_pub, reason = "a sealed trait's method gives it")]
#[allow(missing_debug_implementations, private_interfaces)]
pub enum Value<'a> {
    Cell(Cell<'a>),
    /// A text that had to be made, such as the digits of a number that `f64` would round.
    Written(String),
    List(Vec<Value<'a>>),
    #[cfg_attr(not(feature = "parquet"), allow(dead_code))]
    Object(Vec<(Cow<'a, str>, Value<'a>)>),
}

impl<'a> Value<'a> {
    pub(in crate::io) const NULL: Self = Self::Cell(Cell::Null);

    /// Outer spaces are dropped, as in a CSV file.
    pub(in crate::io) fn of_text(text: &'a str) -> Self {
        Self::Cell(Cell::Text(text.trim()))
    }

    /// Long ids must stay distinct.
    #[inline]
    pub(in crate::io) fn of_integer(integer: i128) -> Self {
        match integer.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS {
            true => Self::Cell(Cell::Number(integer as i64 as f64)),
            false => Self::Written(integer.to_string()),
        }
    }

    #[inline]
    pub(in crate::io) fn push_to(self, column: &mut TableColumn) -> Parsed<()> {
        match self {
            Self::Cell(cell) => column.cells.push(cell),
            Self::Written(text) => column.cells.push(Cell::Text(&text)),
            Self::List(_) | Self::Object(_) => column.push_list(&self.into_json().to_text()?),
        }
    }

    fn into_json(self) -> Json<'a> {
        match self {
            Self::Cell(Cell::Null) => Json::Null,
            Self::Cell(cell) => match cell.number() {
                Some(number) if number.is_nan() => Json::Null,
                Some(number) if number.is_finite() => Json::Bare(cell.text()),
                None if matches!(cell, Cell::Truth(_)) => Json::Bare(cell.text()),
                _ => Json::Text(cell.text()),
            },
            Self::Written(text) => Json::Text(text.into()),
            Self::List(items) => Json::List(items.into_iter().map(Self::into_json).collect()),
            Self::Object(entries) => {
                let entry = |(key, value): (_, Self)| (key, value.into_json());
                Json::Object(entries.into_iter().map(entry).collect())
            }
        }
    }
}

/// Spreads vectors of one length over a column for each position, named as in `vector.0`.
pub(in crate::io) struct Vectors {
    pub(in crate::io) name: String,
    pub(in crate::io) columns: Vec<TableColumn>,
    pub(super) nrows: usize,
}

impl Vectors {
    pub(in crate::io) fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            columns: Vec::new(),
            nrows: 0,
        }
    }

    /// Gives the bytes that the columns have gained. An empty vector is a missing one.
    pub(in crate::io) fn push(&mut self, vector: Value<'_>) -> Parsed<usize> {
        let items = match vector {
            Value::List(items) => items,
            Value::Cell(Cell::Null) => Vec::new(),
            _ => refuse!("this cell is no list of numbers"),
        };
        let mut bytes = 0;
        if self.columns.is_empty() {
            bytes = COLUMN_BYTES * items.len();
            require_room(bytes)?;
            for at in 0..items.len() {
                let name = format!("{}.{at}", self.name);
                self.columns.push(TableColumn::new(name, Kind::Numbers));
            }
        }
        if !items.is_empty() && items.len() != self.columns.len() {
            refuse!(
                "this list has {} numbers, but the first has {}, so they are no vectors: use `tags` if they are the \
                 labels, or else leave the column out with `ignore`",
                items.len(),
                self.columns.len()
            );
        }
        for (item, column) in items.into_iter().zip(&mut self.columns) {
            let before = column.cells.bytes();
            column.cells.pad(self.nrows)?;
            item.push_to(column)?;
            bytes += column.cells.bytes() - before;
        }
        self.nrows += 1;
        Ok(bytes)
    }
}
