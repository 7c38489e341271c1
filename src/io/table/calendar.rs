//! Whether a column holds dates or times, and whether its days come before its months.

use super::example::{Example, First, note};
use crate::data::coding::dates;
use crate::data::coding::units::Unit;
use crate::error::quoted;
use crate::io::fault::Parsed;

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
    pub(super) fn add(&mut self, text: &str, line: usize) {
        match dates::days(text) {
            [None, None] if dates::hours(text).is_some() => return self.times += 1,
            [None, None] => {
                self.unread += usize::from(dates::resembles_date(text));
                return note(&mut self.other, line, text);
            }
            [Some(_), None] => note(&mut self.day_first, line, text),
            [None, Some(_)] => note(&mut self.month_first, line, text),
            [a, b] if a != b => note(&mut self.either, line, text),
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
    columns: &[(&str, &Calendar)],
    in_training: Option<bool>,
) -> Parsed<Option<bool>> {
    let first = |kind: fn(&Calendar) -> Option<&Example>| {
        columns
            .iter()
            .find_map(|&(name, it)| Some((kind(it)?, name)))
    };
    match (
        first(|it| it.day_first.as_deref()),
        first(|it| it.month_first.as_deref()),
        first(|it| it.either.as_deref()),
    ) {
        (Some((day, _)), Some((month, column)), _) => {
            let (text, line) = (quoted(&day.text), day.line);
            let cause = format!(
                "has its month first, but {text} on line {line} has its day first: write all dates one way"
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
