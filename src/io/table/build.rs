//! Making a table from a program's own columns.

use std::borrow::Cow;
use std::sync::OnceLock;

use ndarray::{ArrayBase, Data, Ix1};
use sealed::ToValue;

use super::cells::Cell;
use super::columns::{Kind, Table, TableColumn};
use super::values::{Value, Vectors};
use crate::data::coding::dates;
use crate::error::quoted;
use crate::io::fault::{Fault, Parsed, refuse};

/// What a cell of a [`Table`] can be made from. Sealed.
///
/// That is a number of any primitive type, a `bool` or a string. For tags and vectors it is a `Vec`, slice, array or
/// 1-D ndarray of those. Any of them may be a reference or an `Option`. `None` and NaN are missing.
#[diagnostic::on_unimplemented(
    note = "a cell is a number, a bool, a string or a list of those, perhaps in an `Option`",
    note = "give a date as its text, or as the days since 1970"
)]
pub trait AsCell: ToValue {}

impl<T: ToValue + ?Sized> AsCell for T {}

mod sealed {
    #[allow(unreachable_pub, reason = "a supertrait that other crates cannot name")]
    pub trait ToValue {
        fn to_value(&self) -> super::Value<'_>;
    }
}

macro_rules! impl_cell {
    ($($(for[$($generics:tt)*])? <$($type:ty),*> $cell:ident => $value:expr;)*) => {$(
        impl_cell!(@each [$($($generics)*)?] $cell, $value, $($type),*);
    )*};
    (@each $generics:tt $cell:ident, $value:expr, $($type:ty),*) => {$(
        impl_cell!(@one $generics $cell, $value, $type);
    )*};
    (@one [$($generics:tt)*] $cell:ident, $value:expr, $type:ty) => {
        impl<$($generics)*> ToValue for $type {
            fn to_value(&self) -> Value<'_> {
                let $cell = self;
                $value
            }
        }
    };
}

impl_cell! {
    <f64> number => Value::Cell(Cell::Number(*number));
    <f32> number => Value::Cell(Cell::Single(*number));
    <i8, i16, i32, i64, isize, u8, u16, u32, u64, usize> integer => Value::of_integer(*integer as i128);
    <i128> integer => Value::of_integer(*integer);
    <bool> truth => Value::Cell(Cell::Truth(*truth));
    <str, String, Cow<'_, str>> text => Value::of_text(text);
    for[T: AsCell + ?Sized] <&T, Box<T>, std::sync::Arc<T>> cell => (**cell).to_value();
    for[T: AsCell] <Option<T>> cell => cell.as_ref().map_or(Value::NULL, T::to_value);
    for[T: AsCell] <[T], Vec<T>> list => Value::List(list.iter().map(T::to_value).collect());
    for[T: AsCell, const N: usize] <[T; N]> list => list[..].to_value();
    for[S: Data<Elem: AsCell>] <ArrayBase<S, Ix1>> list => Value::List(list.iter().map(ToValue::to_value).collect());
}

/// Declares the methods that add one column of a kind.
macro_rules! adders {
    ($($(#[$attribute:meta])* $name:ident => $kind:ident;)*) => {$(
        $(#[$attribute])*
        pub fn $name(self, name: impl AsRef<str>, cells: impl IntoIterator<Item = impl AsCell>) -> Self {
            let mut column = TableColumn::new(name.as_ref().trim(), Kind::$kind);
            let filled = cells.into_iter().try_for_each(|cell| push(&mut column, cell.to_value()));
            let nrows = column.cells.len();
            self.with(name.as_ref(), filled.map(|()| vec![column]), nrows)
        }
    )*};
}

impl Table {
    /// A table with no columns.
    pub fn new() -> Self {
        Self::default()
    }

    adders! {
        /// Adds a feature of numbers or truth values. A string is read as in a file, so it may be `70 kg`.
        numbers => Numbers;

        /// Adds a column of categories, which are named by strings or by numbers.
        categories => Categories;

        /// Adds a feature of dates. A number is the days since 1970, which is how Arrow and polars hold a date. A string
        /// is read as in a file, so it may be `2021-03-01` or `2021-03-01 09:30:00`.
        dates => Dates;

        /// Adds a column of free text, which the model will [vectorise](crate::Vectoriser). A missing text is empty.
        text => Text;

        /// Adds one label, as truth values or as 0 and 1. `None` is unknown.
        label => Label;

        /// Adds the labels as each row's list of tags, or as a string such as `rain, wind`. Among lists, an empty one has
        /// no tags and `None` leaves them unknown. Among strings, `None` is an empty cell, which has no tags.
        tags => Tags;

        /// Adds the rows' [ids](crate::MultiLabelData::ids), which are no feature. Without [`groups`](Self::groups),
        /// the rows that share one are a group.
        ids => Ids;

        /// Adds the rows' [groups](crate::MultiLabelData::with_groups), which are no feature. None may be missing.
        groups => Groups;
    }

    /// Adds lists of numbers, all of one length, such as embeddings. Each position is a feature, named as in `name.0`.
    /// `auto` scales such a vector as a whole, and a model refuses a row to predict that lacks it.
    pub fn vectors(
        self,
        name: impl AsRef<str>,
        cells: impl IntoIterator<Item = impl AsCell>,
    ) -> Self {
        let mut vectors = Vectors::new(name.as_ref().trim());
        let filled = (cells.into_iter()).try_for_each(|it| vectors.push(it.to_value()).map(drop));
        self.with(
            name.as_ref(),
            filled.map(|()| vectors.columns),
            vectors.nrows,
        )
    }

    /// The number of rows.
    pub fn nrows(&self) -> usize {
        self.nrows
    }

    /// `nrows` is the number of cells that were taken, and so also the row of a fault.
    fn with(mut self, name: &str, columns: Parsed<Vec<TableColumn>>, nrows: usize) -> Self {
        self.coded = OnceLock::new();
        let (row, cause) = match columns {
            Err(fault) => (Some(nrows), fault.into_cause()),
            Ok(columns) if columns.is_empty() => (None, "no row has a vector".into()),
            Ok(_) if !self.columns.is_empty() && nrows != self.nrows => {
                let (first, expected) = (quoted(&self.columns[0].name), self.nrows);
                let cause = format!("it has {nrows} cells, but column {first} has {expected}");
                (None, cause)
            }
            Ok(columns) => {
                self.source.bytes += columns.iter().map(|it| it.cells.bytes()).sum::<usize>();
                self.columns.extend(columns);
                self.nrows = nrows;
                return self;
            }
        };
        self.flaw.get_or_insert((name.into(), row, cause));
        self
    }

    /// Refuses a table to which a column could not be added.
    pub(super) fn require_whole(&self) -> Parsed<()> {
        let Some((column, row, cause)) = &self.flaw else {
            return Ok(());
        };
        let fault = Fault::new(cause).in_column(column);
        Err(row.iter().copied().fold(fault, Fault::at_row))
    }
}

fn push(column: &mut TableColumn, value: Value<'_>) -> Parsed<()> {
    match (column.kind, &value) {
        (Kind::Tags, _) => {}
        (_, Value::List(_)) => {
            refuse!("this cell is a list: add such a column with `tags` or `vectors`")
        }
        (Kind::Dates, Value::Cell(cell)) => {
            if let Some(days) = cell.number().filter(|days| !days.is_nan()) {
                if days.is_infinite() || dates::date_text(days).is_none() {
                    refuse!("{days} is no date: a number must be the days since 1970");
                }
                return column.cells.push(Cell::Date(days));
            }
        }
        _ => {}
    }
    value.push_to(column)
}
