//! Looking through a table's cells to tell its numeric columns from its categorical ones.

use std::collections::{BTreeSet, HashSet};

use super::cells::{CURRENCIES, Decimal, is_missing, is_missing_number, number};
use super::grid::Grid;
use super::units;
use crate::data::{Column, truth_of_word};
use crate::error::quoted;
use crate::io::fault::{Fault, Parsed};
use crate::io::{Limit, ReadOptions};

/// A cell that a message can point to.
pub(super) struct Example {
    pub(super) line: usize,
    pub(super) text: String,
}

impl Example {
    /// `cause` follows the cell's text in the message.
    pub(super) fn fault(&self, cause: &str) -> Fault {
        Fault::new(format!("{} {cause}", quoted(&self.text))).at_line(self.line)
    }
}

/// The first cell of some kind.
type First = Option<Box<Example>>;

fn note(first: &mut First, line: usize, text: &str) {
    first.get_or_insert_with(|| {
        Box::new(Example {
            line,
            text: text.into(),
        })
    });
}

/// What one column's cells are.
#[derive(Default)]
pub(super) struct Tally {
    numbers: usize,
    texts: usize,
    text: First,
    texts_differ: bool,
    /// Whether some text is not a number with an ending.
    has_words: bool,
    /// Whether some ending is plainly a unit, and whether some is no known one.
    has_clear_unit: bool,
    has_odd_unit: bool,
    other_unit: First,
    truth: First,
    beyond_truth: bool,
    priced: First,
    other_currency: First,
    /// A cell that is a number only with a decimal point.
    pub(super) point: First,
    /// A cell that is a number only with a decimal comma.
    pub(super) comma: First,
    /// A cell that is another number with each mark, like `1,234`.
    pub(super) either: First,
}

impl Tally {
    fn add(&mut self, text: &str, line: usize, decimal: Option<Decimal>) {
        if is_missing_number(text) {
            return;
        }
        let Some(value) = self.read_number(text, line, decimal) else {
            return match truth_of_word(text) {
                Some(_) => note(&mut self.truth, line, text),
                None => self.add_text(text, line, decimal),
            };
        };
        self.numbers += 1;
        self.beyond_truth |= value != 0.0 && value != 1.0;
        if let Some(currency) = text.matches(CURRENCIES).next() {
            note(&mut self.priced, line, text);
            if self
                .priced
                .iter()
                .any(|first| !first.text.contains(currency))
            {
                note(&mut self.other_currency, line, text);
            }
        }
    }

    fn read_number(&mut self, text: &str, line: usize, decimal: Option<Decimal>) -> Option<f64> {
        if decimal.is_some() || !text.contains(['.', ',']) {
            return number(text, decimal.unwrap_or(Decimal::Point));
        }
        let point = number(text, Decimal::Point);
        if point.is_some() && self.point.is_some() {
            return point;
        }
        let comma = number(text, Decimal::Comma);
        match (point, comma) {
            (Some(_), Some(_)) => note(&mut self.either, line, text),
            (Some(_), None) => note(&mut self.point, line, text),
            (None, Some(_)) => note(&mut self.comma, line, text),
            (None, None) => {}
        }
        point.or(comma)
    }

    fn add_text(&mut self, text: &str, line: usize, decimal: Option<Decimal>) {
        self.texts += 1;
        note(&mut self.text, line, text);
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
        self.has_clear_unit |= is_known || units::is_set_apart(text, unit);
        if !units::are_same(unit, first_unit) {
            note(&mut self.other_unit, line, text);
        }
        self.read_number(amount, line, decimal);
    }

    /// The unit that every cell of the column has.
    pub(super) fn unit(&self) -> Option<&str> {
        let is_uniform = self.numbers == 0 && self.truth.is_none() && self.other_unit.is_none();
        let first = self
            .text
            .as_ref()
            .filter(|_| is_uniform && self.is_measured())?;
        Some(units::split(&first.text)?.1)
    }

    /// Whether all text is numbers with units: any one, or several that are known.
    fn is_measured(&self) -> bool {
        self.has_clear_unit && !self.has_words && !(self.has_odd_unit && self.other_unit.is_some())
    }

    /// Whether the column is numeric, or why that is unclear.
    fn is_numeric(&self) -> Parsed<bool> {
        let unclear = |example: &Example, cause: &str| {
            let advice = "correct the column, or use the option `text`, `categorical` or `ignore`";
            Err(example.fault(&format!("{cause}: {advice}")))
        };
        let stray = "is not a number, but other cells of this column are";
        let are_strays = self.numbers >= self.texts || (self.numbers > 0 && !self.texts_differ);
        match (&self.text, &self.truth, &self.other_currency) {
            (Some(text), ..) if are_strays => unclear(text, stray),
            (Some(_), ..) if self.texts_differ && self.unit().is_some() => Ok(true),
            (Some(text), ..) if self.texts_differ && self.is_measured() => match &self.other_unit {
                Some(other) => unclear(
                    other,
                    &format!("has another unit than {}", quoted(&text.text)),
                ),
                None => unclear(text, "is a number with a unit, but other cells have none"),
            },
            (Some(_), ..) => Ok(false),
            (None, Some(truth), _) if self.beyond_truth => unclear(truth, stray),
            (None, _, Some(other)) => unclear(other, "is in another currency than earlier cells"),
            (None, ..) => Ok(true),
        }
    }
}

pub(super) struct Survey {
    pub(super) tallies: Vec<Tally>,
    /// The values of each categorical column.
    categories: Vec<Option<BTreeSet<String>>>,
    /// The columns that the caller has declared categorical.
    declared: HashSet<usize>,
}

impl Survey {
    pub(super) fn new(
        grid: &Grid<'_>,
        left_out: &[bool],
        categorical: &[usize],
        options: &ReadOptions,
    ) -> Parsed<Self> {
        let mut tallies: Vec<Tally> = left_out.iter().map(|_| Tally::default()).collect();
        let decimal = options.decimal.map(Decimal::of_mark);
        grid.for_each_row(|cells, line| {
            for (at, text) in cells.iter().enumerate().filter(|(at, _)| !left_out[*at]) {
                tallies[at].add(text, line, decimal);
            }
            Ok(())
        })?;

        let is_text = |tally: &Tally| matches!(tally.is_numeric(), Ok(false));
        let categories = tallies.iter().map(|it| is_text(it).then(BTreeSet::new));
        let mut survey = Self {
            categories: categories.collect(),
            declared: categorical
                .iter()
                .copied()
                .filter(|&at| !left_out[at])
                .collect(),
            tallies,
        };
        for &at in &survey.declared {
            survey.categories[at] = Some(BTreeSet::new());
        }
        let is_coded = (options.like.as_ref()).is_some_and(|schema| schema.columns.is_some());
        if !is_coded && survey.categories.iter().any(Option::is_some) {
            survey.collect_categories(grid, options)?;
        }
        Ok(survey)
    }

    fn collect_categories(&mut self, grid: &Grid<'_>, options: &ReadOptions) -> Parsed<()> {
        let mut total = 0;
        grid.for_each_row(|cells, _| {
            for (at, text) in cells.iter().enumerate() {
                if let Some(known) = &mut self.categories[at]
                    && !is_missing(text)
                    && !known.contains(&**text)
                {
                    known.insert(text.to_string());
                    total += 1;
                    let within = options.limits.check(Limit::Columns, total);
                    within.map_err(|fault| fault.in_column(grid.names[at]))?;
                }
            }
            Ok(())
        })
    }

    /// How to code a feature column. Categories are sorted, so that the rows' order has no effect.
    pub(super) fn column(&mut self, grid: &Grid<'_>, at: usize) -> Parsed<Column> {
        let (name, tally) = (grid.names[at], &self.tallies[at]);
        let is_inferred = !self.declared.contains(&at);
        if let Some(&line) = grid.lists.get(&at).filter(|_| is_inferred) {
            let cause = "this list cannot be a feature: use the option `tags` if it holds the labels, \
                         or else `ignore`";
            return Err(Fault::new(cause).at_line(line));
        }
        let Some(known) = self.categories[at].take() else {
            return tally.is_numeric().map(|_| Column::numeric(name));
        };
        let categories = Vec::from_iter(known);
        match &tally.text {
            _ if categories.is_empty() => Ok(Column::numeric(name)),
            Some(text) if is_inferred && units::seem_measured(&categories) => Err(text.fault(
                "seems to be a number with a unit: take the unit off, or use the option \
                 `categorical` or `ignore`",
            )),
            _ => Ok(Column::categorical(name, categories)),
        }
    }
}
