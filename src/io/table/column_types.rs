//! Inferring each column's type from its cells, and the file's decimal mark and order of dates.

use std::collections::HashMap;

use super::cells::Cell;
use super::columns::{Kind, Table};
use super::marks::is_missing;
use super::tally::{Tally, day_first, first_example};
use crate::data::Column;
use crate::data::coding::numerals::Decimal;
use crate::data::coding::spelling::usual_spellings;
use crate::data::coding::units::{self, Unit};
use crate::error::quoted;
use crate::io::ambiguity::{Purpose, are_regions, declared_features, plain_purpose};
use crate::io::fault::{Fault, Parsed, refuse};
use crate::io::plan::{Plan, Role};
use crate::io::{Limit, ReadOptions};
use crate::numeric::sort_by;

pub(super) struct ColumnTypes<'a> {
    table: &'a Table,
    options: &'a ReadOptions,
    tallies: Vec<Tally>,
    /// The order of the file's dates, if it is known.
    pub(super) day_first: Option<bool>,
    /// Whether the caller has declared each column categorical.
    declared: Vec<bool>,
    /// The number of categories in the columns described so far.
    ncategories: usize,
}

fn tally(table: &Table, at: usize, options: &ReadOptions) -> Tally {
    let (mut tally, decimal) = (Tally::default(), options.decimal.map(Decimal::of_mark));
    for (row, cell) in table.columns[at].cells.iter().enumerate() {
        if !cell.is_marked_missing(options) {
            tally.add(cell, row, decimal);
        }
        if tally.has_mostly_words(table.nrows) {
            break;
        }
    }
    tally
}

impl<'a> ColumnTypes<'a> {
    pub(super) fn new(
        table: &'a Table,
        left_out: &[bool],
        categorical: &[usize],
        options: &'a ReadOptions,
    ) -> Parsed<Self> {
        let of_column = |at: usize| match left_out[at] {
            true => Tally::default(),
            false => tally(table, at, options),
        };
        let mut declared = vec![false; left_out.len()];
        (categorical.iter()).for_each(|&at| declared[at] = !left_out[at]);
        let mut types = Self {
            table,
            options,
            tallies: (0..left_out.len()).map(of_column).collect(),
            day_first: options.day_first,
            declared,
            ncategories: 0,
        };
        if types.day_first.is_none() {
            types.day_first = types.order_of_dates(options.columns_in_training())?;
        }
        Ok(types)
    }

    fn order_of_dates(&self, trained: Option<&[Column]>) -> Parsed<Option<bool>> {
        let mut orders = HashMap::new();
        for column in trained.unwrap_or_default() {
            if let Some(Unit::Date { day_first }) = column.unit() {
                orders.insert(column.name(), *day_first);
            }
        }
        let mut columns = Vec::new();
        for (at, tally) in self.tallies.iter().enumerate() {
            let name = &*self.table.columns[at].name;
            let has_dates = match trained {
                Some(_) => orders.contains_key(name),
                None => !self.declared[at] && matches!(tally.unit(), Ok(Some(Unit::Date { .. }))),
            };
            if has_dates && let Some(calendar) = &tally.calendar {
                columns.push((name, &**calendar));
            }
        }
        day_first(self.table, &columns, orders.into_values().max().flatten())
    }

    /// What a column's numbers measure, or `None` for categories.
    fn unit(&self, at: usize) -> Parsed<Option<Unit>> {
        let (column, tally) = (&self.table.columns[at], &self.tallies[at]);
        if self.declared[at] {
            return Ok(None);
        }
        if let Some(row) = column.first_list {
            let cause = "this list cannot be a feature: use the option `tags` if it holds the labels, \
                         or else `ignore`";
            return Err(Fault::new(cause).at_row(row));
        }
        // A cell that does not suit a declared kind is refused as it is coded.
        Ok(match (column.kind, tally.unit()) {
            (Kind::Factor, Err(_) | Ok(Some(Unit::Plain))) if tally.beyond_truth => None,
            (Kind::Numbers, Ok(None)) => Some(Unit::Plain),
            (Kind::Dates, Ok(Some(Unit::Time))) => Some(Unit::Time),
            (Kind::Dates, Ok(_)) | (_, Ok(Some(Unit::Date { .. }))) => {
                let day_first = self.day_first;
                Some(Unit::Date { day_first })
            }
            (_, unit) => unit?,
        })
    }

    /// The untyped columns of written categories that plainly hold ids or free text.
    pub(super) fn plain_ids_and_texts(&self) -> Vec<(String, Purpose)> {
        let (options, mut found) = (self.options, Vec::new());
        let is_declared = declared_features(options);
        for (at, column) in self.table.columns.iter().enumerate() {
            if column.kind.is_typed()
                || is_declared(&column.name)
                || !matches!(self.unit(at), Ok(None))
            {
                continue;
            }
            let texts = Vec::from_iter(column.cells.iter().map(Cell::text));
            let values = texts.iter().map(AsRef::as_ref);
            let values = values.filter(|text| !is_missing(text) && !options.means_missing(text));
            let purpose = plain_purpose(&column.name, &Vec::from_iter(values), self.table.nrows);
            found.extend(purpose.map(|purpose| (column.name.clone(), purpose)));
        }
        found
    }

    /// How to code a feature column. Categories are sorted, so that the rows' order has no effect.
    pub(super) fn column(&mut self, at: usize) -> Parsed<Column> {
        let (column, options) = (&self.table.columns[at], self.options);
        let (name, is_inferred) = (&column.name, !self.declared[at]);
        if let Some(unit) = self.unit(at)? {
            return Ok(Column::measured(name, unit));
        }
        // Each value with its number of rows. `NA` is among them.
        let mut known = HashMap::new();
        for (row, cell) in column.cells.iter().enumerate() {
            let text = cell.text();
            if let Some(rows) = known.get_mut(&text) {
                *rows += 1;
            } else if (text == "NA" || !is_missing(&text)) && !options.means_missing(&text) {
                known.insert(text, 1);
                self.ncategories += 1;
                let within = options.limits.check(Limit::Columns, self.ncategories);
                within.map_err(|fault| fault.at_row(row))?;
            }
        }
        if let Some(rows) = known.remove("NA")
            && are_regions(known.keys().map(AsRef::as_ref))
        {
            if is_inferred {
                refuse!(
                    "among these codes, `NA` may be a region or a missing value: name the column in the option \
                     `categorical` if it is a region, or else `NA` in the option `missing`"
                );
            }
            known.insert("NA".into(), rows);
        }
        let mut counts = Vec::from_iter(known.iter().map(|(text, rows)| (&**text, *rows)));
        sort_by(&mut counts, Ord::cmp);
        let usual = (!options.exact_spelling).then(|| usual_spellings(&counts));
        let kept =
            (0..counts.len()).filter(|&at| usual.as_ref().is_none_or(|usual| usual[at] == at));
        let categories = Vec::from_iter(kept.map(|at| String::from(counts[at].0)));
        match &self.tallies[at].text {
            _ if categories.is_empty() => Ok(Column::numeric(name)),
            Some(text) if is_inferred && units::seem_measured(&categories) => Err(text.fault(
                "seems to be a number with a unit: take the unit off, or use the option \
                 `categorical` or `ignore`",
            )),
            _ => Ok(Column::categorical(name, categories)),
        }
    }
}

/// One decimal mark holds for the whole file. The numeric features' cells show it, or else the delimiter.
pub(super) fn decimal_mark(types: &ColumnTypes<'_>, plan: &Plan) -> Parsed<Decimal> {
    let (table, options) = (types.table, types.options);
    // With a threshold, the labels are numbers like any others.
    let mut scores = Vec::new();
    let mut numeric = Vec::new();
    for (at, role) in plan.roles.iter().enumerate() {
        if let Role::Feature(column) = *role
            && let Some(Unit::Plain | Unit::Named(_)) = plan.columns.list()[column].unit()
        {
            numeric.push((&*table.columns[at].name, &types.tallies[at]));
        } else if matches!(role, Role::Label(_)) && options.label_threshold.is_some() {
            scores.push((&*table.columns[at].name, tally(table, at, options)));
        }
    }
    numeric.extend(scores.iter().map(|(name, tally)| (*name, tally)));
    let point = first_example(&numeric, |it| &it.point);
    match (point, first_example(&numeric, |it| &it.comma)) {
        (Some(_), None) => return Ok(Decimal::Point),
        (None, Some(_)) => return Ok(Decimal::Comma),
        (None, None) => {}
        (Some((point, other)), Some((comma, column))) => {
            let cause = format!(
                "has a decimal comma, but {} on {}, column {}, has a decimal point: write \
                 all numbers one way, or use the option `decimal` or `categorical`",
                quoted(&point.text),
                table.place(point.row),
                quoted(other)
            );
            return Err(comma.fault(&cause).in_column(column));
        }
    }
    let unusual = match table.source.usual_decimal {
        Decimal::Comma => '.',
        Decimal::Point => ',',
    };
    for (name, tally) in numeric {
        if let Some(either) = &tally.either
            && either.text.contains(unusual)
        {
            let cause = format!(
                "is ambiguous, as its `{unusual}` may mark decimals or thousands: set the option \
                 `decimal` to `.` or `,`"
            );
            return Err(either.fault(&cause).in_column(name));
        }
    }
    Ok(table.source.usual_decimal)
}
