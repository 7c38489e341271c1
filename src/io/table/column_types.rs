//! Inferring each column's type from its cells, and the file's decimal mark and order of dates.

use std::collections::{BTreeMap, HashMap};

use super::grid::{Grid, is_missing};
use super::tally::{Tally, day_first, first_example};
use crate::data::Column;
use crate::data::coding::numerals::Decimal;
use crate::data::coding::spelling::usual_spellings;
use crate::data::coding::units::{self, Unit};
use crate::error::quoted;
use crate::io::ambiguity::are_regions;
use crate::io::fault::{Fault, Parsed, refuse};
use crate::io::plan::{Plan, Role};
use crate::io::{Limit, ReadOptions};

pub(super) struct ColumnTypes {
    tallies: Vec<Tally>,
    /// The order of the file's dates, if it is known.
    pub(super) day_first: Option<bool>,
    /// The values of each categorical column, with their numbers of rows. `NA` is among them.
    categories: Vec<Option<BTreeMap<String, usize>>>,
    /// Whether the caller has declared each column categorical.
    declared: Vec<bool>,
}

impl ColumnTypes {
    pub(super) fn new(
        grid: &Grid<'_>,
        left_out: &[bool],
        categorical: &[usize],
        options: &ReadOptions,
    ) -> Parsed<Self> {
        let mut tallies: Vec<Tally> = left_out.iter().map(|_| Tally::default()).collect();
        let decimal = options.decimal.map(Decimal::of_mark);
        if left_out.contains(&false) {
            grid.for_each_row(&mut |cells, line| {
                for (at, text) in cells.iter().enumerate() {
                    if !left_out[at] && !options.means_missing(text) {
                        tallies[at].add(text, line, decimal);
                    }
                }
                Ok(())
            })?;
        }
        let mut declared = vec![false; left_out.len()];
        (categorical.iter()).for_each(|&at| declared[at] = !left_out[at]);
        let mut categories = Vec::new();
        for (tally, &is_declared) in tallies.iter().zip(&declared) {
            categories.push((is_declared || matches!(tally.unit(), Ok(None))).then(BTreeMap::new));
        }
        let mut types = Self {
            categories,
            day_first: options.day_first,
            declared,
            tallies,
        };
        let trained = options.columns_in_training();
        if types.day_first.is_none() {
            types.day_first = types.order_of_dates(grid, trained)?;
        }
        if trained.is_none() && types.categories.iter().any(Option::is_some) {
            types.collect_categories(grid, options)?;
        }
        Ok(types)
    }

    fn order_of_dates(&self, grid: &Grid<'_>, trained: Option<&[Column]>) -> Parsed<Option<bool>> {
        let mut orders = HashMap::new();
        for column in trained.unwrap_or_default() {
            if let Some(Unit::Date { day_first }) = column.unit() {
                orders.insert(column.name(), *day_first);
            }
        }
        let mut columns = Vec::new();
        for (at, tally) in self.tallies.iter().enumerate() {
            let has_dates = match trained {
                Some(_) => orders.contains_key(grid.names[at]),
                None => !self.declared[at] && matches!(tally.unit(), Ok(Some(Unit::Date { .. }))),
            };
            if has_dates && let Some(calendar) = &tally.calendar {
                columns.push((grid.names[at], &**calendar));
            }
        }
        day_first(&columns, orders.into_values().max().flatten())
    }

    fn collect_categories(&mut self, grid: &Grid<'_>, options: &ReadOptions) -> Parsed<()> {
        let mut total = 0;
        grid.for_each_row(&mut |cells, _| {
            for (at, text) in cells.iter().enumerate() {
                let Some(known) = &mut self.categories[at] else {
                    continue;
                };
                if let Some(rows) = known.get_mut(&**text) {
                    *rows += 1;
                } else if (text == "NA" || !is_missing(text)) && !options.means_missing(text) {
                    known.insert(text.to_string(), 1);
                    total += 1;
                    let within = options.limits.check(Limit::Columns, total);
                    within.map_err(|fault| fault.in_column(grid.names[at]))?;
                }
            }
            Ok(())
        })
    }

    /// How to code a feature column. Categories are sorted, so that the rows' order has no effect.
    pub(super) fn column(
        &mut self,
        grid: &Grid<'_>,
        at: usize,
        options: &ReadOptions,
    ) -> Parsed<Column> {
        let (name, tally) = (grid.names[at], &self.tallies[at]);
        let is_inferred = !self.declared[at];
        if let Some(&line) = grid.lists.get(&at).filter(|_| is_inferred) {
            let cause = "this list cannot be a feature: use the option `tags` if it holds the labels, \
                         or else `ignore`";
            return Err(Fault::new(cause).at_line(line));
        }
        let Some(mut known) = self.categories[at].take() else {
            let mut unit = tally.unit()?.unwrap_or(Unit::Plain);
            if let Unit::Date { day_first } = &mut unit {
                *day_first = self.day_first;
            }
            return Ok(Column::measured(name, unit));
        };
        if let Some(rows) = known.remove("NA")
            && are_regions(known.keys().map(String::as_str))
        {
            if is_inferred {
                refuse!(
                    "among these codes, `NA` may be a region or a missing value: name the column in the option \
                     `categorical` if it is a region, or else `NA` in the option `missing`"
                );
            }
            known.insert("NA".into(), rows);
        }
        let counts = Vec::from_iter(known.iter().map(|(text, rows)| (&**text, *rows)));
        let usual = (!options.exact_spelling).then(|| usual_spellings(&counts));
        let kept =
            (0..counts.len()).filter(|&at| usual.as_ref().is_none_or(|usual| usual[at] == at));
        let categories = Vec::from_iter(kept.map(|at| String::from(counts[at].0)));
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

/// One decimal mark holds for the whole file. The numeric features' cells show it, or else the delimiter.
pub(super) fn decimal_mark(types: &ColumnTypes, grid: &Grid<'_>, plan: &Plan) -> Parsed<Decimal> {
    let mut numeric = Vec::new();
    for (at, role) in plan.roles.iter().enumerate() {
        if let Role::Feature(column) = *role
            && let Some(Unit::Plain | Unit::Named(_)) = plan.columns.list()[column].unit()
        {
            numeric.push((grid.names[at], &types.tallies[at]));
        }
    }
    let point = first_example(&numeric, |it| &it.point);
    match (point, first_example(&numeric, |it| &it.comma)) {
        (Some(_), None) => return Ok(Decimal::Point),
        (None, Some(_)) => return Ok(Decimal::Comma),
        (None, None) => {}
        (Some((point, other)), Some((comma, column))) => {
            let cause = format!(
                "has a decimal comma, but {} on line {}, column {}, has a decimal point: write \
                 all numbers one way, or use the option `decimal` or `categorical`",
                quoted(&point.text),
                point.line,
                quoted(other)
            );
            return Err(comma.fault(&cause).in_column(column));
        }
    }
    let unusual = match grid.usual_decimal {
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
    Ok(grid.usual_decimal)
}
