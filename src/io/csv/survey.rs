//! Looking through a table's cells to tell its numeric columns from its categorical ones.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashSet};

use super::cells::{CURRENCIES, Decimal, is_missing, is_missing_number, number};
use super::sheet::Sheet;
use crate::data::{Column, truth_of_word};
use crate::error::quoted;
use crate::io::fault::{Fault, Parsed};
use crate::io::plan::LabelColumns;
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
    /// Whether some text is not a number with the first text's unit.
    units_differ: bool,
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

/// The `kg` of `12 kg` or `1.5kg`. Codes like `3D` have none.
fn unit(text: &str) -> Option<&str> {
    let (amount, unit) = text.split_at(text.find(|c: char| c.is_alphabetic() || c == '°')?);
    let marks = [Decimal::Point, Decimal::Comma];
    let is_amount = marks
        .iter()
        .any(|&mark| number(amount.trim(), mark).is_some());
    (is_amount && amount.contains([' ', '\u{A0}', '.', ','])).then_some(unit)
}

impl Tally {
    fn add(&mut self, text: &str, line: usize, decimal: Option<Decimal>) {
        if is_missing_number(text) {
            return;
        }
        let Some(value) = self.read_number(text, line, decimal) else {
            return match truth_of_word(text) {
                Some(_) => note(&mut self.truth, line, text),
                None => self.add_text(text, line),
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

    fn add_text(&mut self, text: &str, line: usize) {
        self.texts += 1;
        note(&mut self.text, line, text);
        let first = self.text.as_ref().map_or(text, |first| &first.text);
        self.texts_differ |= first != text;
        self.units_differ = self.units_differ || unit(text).is_none_or(|it| !first.ends_with(it));
    }

    /// Whether the column is numeric, or why that is unclear.
    fn is_numeric(&self) -> Parsed<bool> {
        let unclear = |example: &Example, cause: &str| {
            let advice = "correct the column, or use the option `categorical` or `ignore`";
            Err(example.fault(&format!("{cause}: {advice}")))
        };
        let stray = "is not a number, but other cells of this column are";
        let are_strays = self.numbers >= self.texts || (self.numbers > 0 && !self.texts_differ);
        match (&self.text, &self.truth, &self.other_currency) {
            (Some(text), ..) if are_strays => unclear(text, stray),
            (Some(text), ..) if !self.units_differ && self.texts_differ => {
                unclear(text, "is a number with a unit")
            }
            (Some(_), ..) => Ok(false),
            (None, Some(truth), _) if self.beyond_truth => unclear(truth, stray),
            (None, _, Some(other)) => unclear(other, "is in another currency than earlier cells"),
            (None, ..) => Ok(true),
        }
    }
}

pub(super) struct Survey<'a> {
    pub(super) tallies: Vec<Tally>,
    /// The values of each categorical column.
    categories: Vec<Option<BTreeSet<Cow<'a, str>>>>,
}

impl<'a> Survey<'a> {
    /// `categorical` are the columns that the caller has declared so.
    pub(super) fn new(
        sheet: &Sheet<'a>,
        labels: LabelColumns<'_>,
        categorical: &[usize],
        options: &ReadOptions,
    ) -> Parsed<Self> {
        let ignored: HashSet<&str> = options.ignore.iter().map(|name| name.trim()).collect();
        let mut open: Vec<bool> = sheet
            .names
            .iter()
            .map(|it| !ignored.contains(&**it))
            .collect();
        labels.positions().iter().for_each(|&at| open[at] = false);

        let mut tallies: Vec<Tally> = open.iter().map(|_| Tally::default()).collect();
        let decimal = options.decimal.map(Decimal::of_mark);
        sheet.for_each_row(|record| {
            for (at, text) in record.cells.iter().enumerate().filter(|(at, _)| open[*at]) {
                tallies[at].add(text, record.line, decimal);
            }
            Ok(())
        })?;

        let is_text = |tally: &Tally| matches!(tally.is_numeric(), Ok(false));
        let categories = tallies.iter().map(|it| is_text(it).then(BTreeSet::new));
        let mut survey = Self {
            categories: categories.collect(),
            tallies,
        };
        for &at in categorical.iter().filter(|&&at| open[at]) {
            survey.categories[at] = Some(BTreeSet::new());
        }
        let is_coded = (options.like.as_ref()).is_some_and(|schema| schema.columns.is_some());
        if !is_coded && survey.categories.iter().any(Option::is_some) {
            survey.collect_categories(sheet, options)?;
        }
        Ok(survey)
    }

    fn collect_categories(&mut self, sheet: &Sheet<'a>, options: &ReadOptions) -> Parsed<()> {
        let mut total = 0;
        sheet.for_each_row(|record| {
            for (at, text) in record.cells.iter().enumerate() {
                if let Some(known) = &mut self.categories[at]
                    && !is_missing(text)
                    && known.insert(text.clone())
                {
                    total += 1;
                    let within = options.limits.check(Limit::Columns, total);
                    within.map_err(|fault| fault.in_column(&sheet.names[at]))?;
                }
            }
            Ok(())
        })
    }

    /// How to code a feature column. Categories are sorted, so that the rows' order has no effect.
    pub(super) fn column(&mut self, at: usize, name: &str) -> Parsed<Column> {
        match self.categories[at].take() {
            Some(known) if known.is_empty() => Ok(Column::numeric(name)),
            Some(known) => {
                let categories = known.into_iter().map(String::from).collect();
                Ok(Column::categorical(name, categories))
            }
            None => self.tallies[at].is_numeric().map(|_| Column::numeric(name)),
        }
    }
}
