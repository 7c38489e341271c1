//! Looking through a table's cells to decide how each column is coded.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::calendar;
use super::cells::is_missing;
use super::grid::Grid;
use super::tally::Tally;
use crate::data::Column;
use crate::data::coding::numerals::Decimal;
use crate::data::coding::spelling::usual_spellings;
use crate::data::coding::units::{self, Unit};
use crate::io::doubts::are_regions;
use crate::io::fault::{Fault, Parsed, refuse};
use crate::io::{Limit, ReadOptions};

pub(super) struct Survey {
    pub(super) tallies: Vec<Tally>,
    /// The order of the file's dates, if it is known.
    pub(super) day_first: Option<bool>,
    /// The values of each categorical column, with their numbers of rows. `NA` is among them.
    categories: Vec<Option<BTreeMap<String, usize>>>,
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
        if left_out.contains(&false) {
            grid.for_each_row(|cells, line| {
                for (at, text) in cells.iter().enumerate() {
                    if !left_out[at] && !options.means_missing(text) {
                        tallies[at].add(text, line, decimal);
                    }
                }
                Ok(())
            })?;
        }
        let declared: HashSet<usize> = categorical
            .iter()
            .copied()
            .filter(|&at| !left_out[at])
            .collect();
        let is_categorical =
            |at: usize| declared.contains(&at) || matches!(tallies[at].unit(), Ok(None));
        let mut survey = Self {
            categories: (0..tallies.len())
                .map(|at| is_categorical(at).then(BTreeMap::new))
                .collect(),
            day_first: options.day_first,
            declared,
            tallies,
        };
        let trained = options.like.as_ref().and_then(|schema| schema.columns());
        if survey.day_first.is_none() {
            survey.day_first = survey.order_of_dates(grid, trained)?;
        }
        if trained.is_none() && survey.categories.iter().any(Option::is_some) {
            survey.collect_categories(grid, options)?;
        }
        Ok(survey)
    }

    fn order_of_dates(&self, grid: &Grid<'_>, trained: Option<&[Column]>) -> Parsed<Option<bool>> {
        let order = |column: &Column| match column.unit() {
            Some(Unit::Date { day_first }) => Some(*day_first),
            _ => None,
        };
        let orders = trained
            .into_iter()
            .flatten()
            .filter_map(|it| Some((it.name(), order(it)?)));
        let orders: HashMap<&str, Option<bool>> = orders.collect();
        let has_dates = |&at: &usize| match trained {
            Some(_) => orders.contains_key(grid.names[at]),
            None => {
                !self.declared.contains(&at)
                    && matches!(self.tallies[at].unit(), Ok(Some(Unit::Date { .. })))
            }
        };
        let named = |at: usize| Some((grid.names[at], self.tallies[at].calendar.as_deref()?));
        let columns = Vec::from_iter((0..self.tallies.len()).filter(has_dates).filter_map(named));
        calendar::day_first(&columns, orders.into_values().max().flatten())
    }

    fn collect_categories(&mut self, grid: &Grid<'_>, options: &ReadOptions) -> Parsed<()> {
        let mut total = 0;
        grid.for_each_row(|cells, _| {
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
        let is_inferred = !self.declared.contains(&at);
        if let Some(&line) = grid.lists.get(&at).filter(|_| is_inferred) {
            let cause = "this list cannot be a feature: use the option `tags` if it holds the labels, \
                         or else `ignore`";
            return Err(Fault::new(cause).at_line(line));
        }
        let Some(mut known) = self.categories[at].take() else {
            return Ok(match tally.unit()? {
                Some(Unit::Date { .. }) => Column::measured(
                    name,
                    Unit::Date {
                        day_first: self.day_first,
                    },
                ),
                unit => Column::measured(name, unit.unwrap_or(Unit::Plain)),
            });
        };
        if let Some(rows) = known
            .remove("NA")
            .filter(|_| are_regions(known.keys().map(String::as_str)))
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
