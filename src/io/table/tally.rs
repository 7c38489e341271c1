//! Counting the kinds of cell in one column, to tell whether it holds numbers in some unit, dates, or categories.

use super::cells::Cell;
use super::columns::Table;
use super::marks::is_missing_number;
use crate::data::coding::dates;
use crate::data::coding::numerals::{Decimal, number, symbol};
use crate::data::coding::units::{self, Unit};
use crate::data::truth_of_word;
use crate::error::quoted;
use crate::io::fault::{Fault, Parsed};

/// What one column's cells show, with the first example of each kind for messages.
#[derive(Default)]
pub(super) struct Tally {
    numbers: usize,
    texts: usize,
    pub(super) text: First,
    pub(super) calendar: Option<Box<Calendar>>,
    texts_differ: bool,
    /// Whether some text is not a number with an ending.
    has_words: bool,
    /// Whether some ending is plainly a unit, and whether some is no known one.
    has_clear_unit: bool,
    has_odd_unit: bool,
    /// Whether a known unit stands apart from its number, as no code has it.
    has_sure_unit: bool,
    other_unit: First,
    truth: First,
    /// Whether some number is neither 0 nor 1.
    pub(super) beyond_truth: bool,
    /// A number with a currency or percent sign, one with another sign, and one with none.
    signed: First,
    other_sign: First,
    bare: First,
    /// A cell that is a number only with a decimal point.
    pub(super) point: First,
    /// A cell that is a number only with a decimal comma.
    pub(super) comma: First,
    /// A cell that is another number with each mark, like `1,234`.
    pub(super) either: First,
}

impl Tally {
    #[inline]
    pub(super) fn add(&mut self, cell: Cell<'_>, row: usize, decimal: Option<Decimal>) {
        let example = match (cell, cell.number()) {
            (Cell::Text("0"), _) | (_, Some(0.0)) => return self.numbers += 1,
            (Cell::Text(text), _) => return self.add_written(text, row, decimal),
            (Cell::Null, _) => return,
            (Cell::Truth(_), _) => &mut self.truth,
            (_, Some(value)) => {
                self.numbers += 1;
                self.beyond_truth |= value != 1.0;
                &mut self.bare
            }
            (_, None) => {
                let calendar = self.calendar.get_or_insert_default();
                match cell {
                    Cell::Time(_) => calendar.times += 1,
                    _ => calendar.dates += 1,
                }
                self.texts_differ |= self.texts > 0;
                (self.texts, self.has_words) = (self.texts + 1, true);
                &mut self.text
            }
        };
        if example.is_none() {
            note(example, row, &cell.text());
        }
    }

    fn add_written(&mut self, text: &str, row: usize, decimal: Option<Decimal>) {
        if is_missing_number(text) {
            return;
        }
        let Some(value) = self.read_number(text, row, decimal) else {
            return match truth_of_word(text) {
                Some(_) => note(&mut self.truth, row, text),
                None => self.add_text(text, row, decimal),
            };
        };
        self.numbers += 1;
        self.beyond_truth |= value != 0.0 && value != 1.0;
        match (symbol(text), &self.signed) {
            ("", _) if value == 0.0 => {}
            ("", _) => note(&mut self.bare, row, text),
            (sign, Some(first)) if sign != symbol(&first.text) => {
                note(&mut self.other_sign, row, text)
            }
            _ => note(&mut self.signed, row, text),
        }
    }

    fn read_number(&mut self, text: &str, row: usize, decimal: Option<Decimal>) -> Option<f64> {
        if decimal.is_some() || !text.contains(['.', ',']) {
            return number(text, decimal.unwrap_or(Decimal::Point));
        }
        let point = number(text, Decimal::Point);
        if point.is_some() && self.point.is_some() {
            return point;
        }
        let comma = number(text, Decimal::Comma);
        match (point, comma) {
            (Some(_), Some(_)) => note(&mut self.either, row, text),
            (Some(_), None) => note(&mut self.point, row, text),
            (None, Some(_)) => note(&mut self.comma, row, text),
            (None, None) => {}
        }
        point.or(comma)
    }

    fn add_text(&mut self, text: &str, row: usize, decimal: Option<Decimal>) {
        self.texts += 1;
        note(&mut self.text, row, text);
        self.calendar.get_or_insert_default().add(text, row);
        let first = self.text.as_ref().map_or(text, |first| &first.text);
        self.texts_differ |= first != text;
        if self.has_words {
            return;
        }
        let (Some((amount, unit)), Some((_, first_unit))) =
            (units::split(text), units::split(first))
        else {
            self.has_words = true;
            return;
        };
        let is_known = units::is_known(amount, unit);
        self.has_odd_unit |= !is_known;
        self.has_sure_unit |= is_known && units::is_set_apart(text, unit);
        self.has_clear_unit |= is_known || units::is_set_apart(text, unit);
        if !units::are_same(unit, first_unit) {
            note(&mut self.other_unit, row, text);
        }
        self.read_number(amount, row, decimal);
    }

    /// Whether the column holds categories whatever the rest of its `nrows` cells are.
    #[inline]
    pub(super) fn has_mostly_words(&self, nrows: usize) -> bool {
        let are_words = |it: &Calendar| 2 * (self.texts - it.dates - it.times - it.unread) > nrows;
        self.has_words && self.texts_differ && self.calendar.as_deref().is_some_and(are_words)
    }

    /// Whether all text is numbers with units: any one, or several of which some are known.
    fn is_measured(&self) -> bool {
        let are_codes = self.has_odd_unit && self.other_unit.is_some() && !self.has_sure_unit;
        self.has_clear_unit && !self.has_words && !are_codes
    }

    /// What the column's numbers measure, or `None` for categories. The error says why that is unclear.
    pub(super) fn unit(&self) -> Parsed<Option<Unit>> {
        let unclear = |example: &Example, cause: &str| {
            let advice = "correct the column, or use the option `missing`, `text`, `categorical` or `ignore`";
            Err(example.fault(&format!("{cause}: {advice}")))
        };
        let another = |first: &Example| format!("has another unit than {}", quoted(&first.text));
        let stray = "is not a number, but other cells of this column are";
        let Some(text) = &self.text else {
            let bare_percentage = (self.bare.as_ref())
                .filter(|_| self.signed.iter().any(|it| symbol(&it.text) == "%"));
            let other = self.other_sign.as_ref().or(bare_percentage);
            return match (&self.truth, &self.signed, other) {
                (Some(truth), ..) if self.beyond_truth => unclear(truth, stray),
                (_, Some(first), Some(other)) => unclear(other, &another(first)),
                (_, Some(first), None) => Ok(Some(Unit::Named(symbol(&first.text).into()))),
                (_, None, _) => Ok(Some(Unit::Plain)),
            };
        };
        if let Some(unit) =
            (self.calendar.as_ref()).and_then(|it| it.unit(self.numbers + self.texts))
        {
            let odd = || self.bare.as_deref().unwrap_or(text);
            return unit
                .map(Some)
                .or_else(|(cell, cause)| unclear(cell.unwrap_or_else(odd), cause));
        }
        if self.numbers >= self.texts || (self.numbers > 0 && !self.texts_differ) {
            return unclear(text, stray);
        }
        match &self.other_unit {
            _ if !self.texts_differ || !self.is_measured() => Ok(None),
            Some(other) => unclear(other, &another(text)),
            None if self.numbers > 0 || self.truth.is_some() => {
                unclear(text, "is a number with a unit, but other cells have none")
            }
            None => Ok(units::split(&text.text).map(|(_, unit)| Unit::Named(unit.into()))),
        }
    }
}

/// A cell that a message can point to.
pub(super) struct Example {
    pub(super) row: usize,
    pub(super) text: String,
}

impl Example {
    /// `cause` follows the cell's text in the message.
    pub(super) fn fault(&self, cause: &str) -> Fault {
        Fault::new(format!("{} {cause}", quoted(&self.text))).at_row(self.row)
    }
}

/// The first cell of some kind.
pub(super) type First = Option<Box<Example>>;

/// Keeps this cell, unless there is an earlier one.
fn note(first: &mut First, row: usize, text: &str) {
    if first.is_none() {
        let text = text.into();
        *first = Some(Box::new(Example { row, text }));
    }
}

/// The first example of a `kind` among these named columns, with its column's name.
pub(super) fn first_example<'a, T>(
    columns: &[(&'a str, &'a T)],
    kind: fn(&T) -> &First,
) -> Option<(&'a Example, &'a str)> {
    (columns.iter()).find_map(|&(name, column)| Some((kind(column).as_deref()?, name)))
}

/// What a column's cells of text show.
#[derive(Default)]
pub(super) struct Calendar {
    dates: usize,
    times: usize,
    /// The cells that resemble dates, but could not be read.
    unread: usize,
    /// A cell that is neither a date nor a time.
    other: First,
    /// A date that must have its day first, one that must have its month first, and one that differs by the order.
    day_first: First,
    month_first: First,
    either: First,
    /// The dates like `21-03-15`, and a bit for each of their first and of their last numbers.
    short_dates: usize,
    ends: [u128; 2],
}

impl Calendar {
    pub(super) fn add(&mut self, text: &str, row: usize) {
        match dates::days(text) {
            [None, None] if dates::hours(text).is_some() => return self.times += 1,
            [None, None] => {
                self.unread += usize::from(dates::resembles_date(text));
                return note(&mut self.other, row, text);
            }
            [Some(_), None] => note(&mut self.day_first, row, text),
            [None, Some(_)] => note(&mut self.month_first, row, text),
            [a, b] if a != b => note(&mut self.either, row, text),
            _ => {}
        }
        self.dates += 1;
        if let Some(numbers) = dates::possible_years(text) {
            self.short_dates += 1;
            (self.ends.iter_mut().zip(numbers)).for_each(|(bits, number)| *bits |= 1 << number);
        }
    }

    /// `None` unless most of the column's `count` cells are dates or times. The error has a cause, and perhaps its cell.
    pub(super) fn unit(
        &self,
        count: usize,
    ) -> Option<Result<Unit, (Option<&Example>, &'static str)>> {
        // There are fewer years than days.
        let starts_with_year =
            self.short_dates == count && self.ends[0].count_ones() < self.ends[1].count_ones();
        Some(match count {
            _ if 2 * (self.dates + self.times + self.unread) <= count => return None,
            _ if starts_with_year => {
                Err((None, "may start with its year, which needs all four digits"))
            }
            _ if self.dates == count => Ok(Unit::Date { day_first: None }),
            _ if self.times == count => Ok(Unit::Time),
            _ => Err((
                self.other.as_deref(),
                "is among dates or times, but not all can be read as 2021-03-01 or 14:30 can",
            )),
        })
    }
}

/// Whether the dates in these named columns have their day first, if they show it or the training data did.
pub(super) fn day_first(
    table: &Table,
    columns: &[(&str, &Calendar)],
    in_training: Option<bool>,
) -> Parsed<Option<bool>> {
    let day = first_example(columns, |it| &it.day_first);
    let month = first_example(columns, |it| &it.month_first);
    match (day, month, first_example(columns, |it| &it.either)) {
        (Some((day, _)), Some((month, column)), _) => {
            let (text, place) = (quoted(&day.text), table.place(day.row));
            let cause = format!(
                "has its month first, but {text} on {place} has its day first: write all dates one way"
            );
            Err(month.fault(&cause).in_column(column))
        }
        (Some(_), ..) => Ok(Some(true)),
        (_, Some(_), _) => Ok(Some(false)),
        (.., Some((either, column))) if in_training.is_none() => {
            let cause = "may have its day or its month first, and no other date shows which: use the option `day_first`";
            Err(either.fault(cause).in_column(column))
        }
        _ => Ok(in_training),
    }
}
