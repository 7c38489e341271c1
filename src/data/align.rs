//! Bringing new data into a model's columns: a matrix by its columns' names, or one row from its cells of text.

use std::collections::HashMap;
use std::sync::Arc;

use super::coding::categories::MISSING;
use super::coding::units::{Notation, Unit};
use super::{Column, Columns, FeatureMatrix, Features, Found, Row, SparseBuilder, Target};
use crate::error::{Error, Result, listed, quoted, require_count};
use crate::numeric::sort_by_index;

/// Reorders and recodes `given` into the `wanted` columns, and drops the others.
pub(super) fn align(
    given: &Features<'_>,
    given_columns: &Columns,
    wanted: &Arc<Columns>,
) -> Result<FeatureMatrix> {
    let by_name: HashMap<&str, (&Column, usize)> = given_columns
        .with_starts()
        .map(|(column, start)| (column.name(), (column, start)))
        .collect();
    let mut destinations: Vec<Option<usize>> = vec![None; given.ncols()];
    let (mut recodings, mut texts) = (Vec::new(), Vec::new());
    for (to, to_start) in wanted.with_starts() {
        let Some(&(from, from_start)) = by_name.get(to.name()) else {
            let name = to.name().into();
            return Err(Error::MissingColumn { name });
        };
        if from.is_coded_like(to) {
            for offset in 0..to.width() {
                destinations[from_start + offset] = Some(to_start + offset);
            }
            if to.is_text() {
                let mut named = given_columns.text_columns().zip(given.texts());
                let found = named.find(|it| it.0.name() == to.name());
                texts.extend(found.map(|it| it.1.clone()));
            }
        } else if from.is_text() || to.is_text() {
            return Err(text_mismatch(from, to));
        } else {
            recodings.push((from, from_start, Target::new(to, to_start)));
        }
    }

    let mut builder = SparseBuilder::new();
    let mut cells = Vec::new();
    for row in 0..given.nrows() {
        let moved = |(feature, value): (usize, f64)| Some((destinations[feature]?, value));
        cells.extend(given.row(row).filter_map(moved));
        for (from, start, to) in &recodings {
            let value = from.decode(given.stored_row(row), *start);
            recode(from, value, to, given.origin(row), &mut cells)?;
        }
        sort_by_index(&mut cells);
        builder.push_row(cells.drain(..));
    }
    let aligned = builder.finish(wanted.width()).with_texts(texts);
    aligned.with_origins_of(given).with_columns(wanted.clone())
}

impl Features<'_> {
    /// As [`align`], but dense features stay dense.
    pub(super) fn recoded(&self, given: &Columns, wanted: &Arc<Columns>) -> Result<FeatureMatrix> {
        let features = align(self, given, wanted)?;
        Ok(match self.is_sparse() {
            true => features,
            false => FeatureMatrix::from(features.to_dense()).described_as(&features),
        })
    }
}

fn text_mismatch(from: &Column, to: &Column) -> Error {
    let fault = match (from.is_text(), to.is_text()) {
        (true, true) => "was vectorised by another model",
        (true, false) => "is text, but was not in training",
        (false, _) => "was text in training, but is not here",
    };
    Error::unsupported(
        format!("column {} {fault}", quoted(to.name())),
        "give the raw data, or read its file with the option `like`",
    )
}

/// What a column holds in one row.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum CellValue<'a> {
    Missing,
    Number(f64),
    Category(&'a str),
}

impl CellValue<'_> {
    pub(super) fn to_text(self) -> String {
        match self {
            Self::Missing => String::new(),
            Self::Number(number) => number.to_string(),
            Self::Category(text) => text.into(),
        }
    }
}

impl Column {
    /// Reads a number or a category back from its features, which begin at `start`.
    pub(crate) fn decode(&self, row: Row<'_>, start: usize) -> CellValue<'_> {
        let first = row.get(start);
        if first.is_nan() {
            return CellValue::Missing;
        }
        let Some(categories) = self.categories() else {
            return CellValue::Number(first);
        };
        let index = match self.one_hot() {
            Some(_) => row.category(start, categories.len()),
            None => Some(first as usize),
        };
        let category = index.and_then(|index| categories.get(index));
        category.map_or(CellValue::Missing, |category| CellValue::Category(category))
    }
}

impl Row<'_> {
    /// Which of the `width` one-hot features from `start` on is set, if one is.
    fn category(self, start: usize, width: usize) -> Option<usize> {
        let is_set = |value: &f64| *value != 0.0;
        match self {
            Self::Dense(values) => values[start..start + width].iter().position(is_set),
            Self::Sparse(indices, values) => {
                let first = indices.partition_point(|&feature| feature < start);
                let end = indices.partition_point(|&feature| feature < start + width);
                let at = values[first..end].iter().position(is_set)?;
                Some(indices[first + at] - start)
            }
        }
    }
}

/// Codes a value of a column whose categories or unit differ between the new data and the model.
fn recode(
    from: &Column,
    value: CellValue<'_>,
    to: &Target<'_>,
    row: usize,
    cells: &mut Vec<(usize, f64)>,
) -> Result<()> {
    let (name, put) = (to.column.name(), |feature, value| {
        cells.push((feature, value))
    });
    let found = match (value, from.unit(), to.column.unit()) {
        (CellValue::Missing, ..) => {
            to.put_missing(put);
            return Ok(());
        }
        (CellValue::Category(text), ..) => {
            to.put_text(text, Notation::default(), || text.parse().ok(), put)
        }
        (_, Some(given), Some(wanted)) => {
            Err(format!("it has {given}, but in training it had {wanted}"))
        }
        (_, Some(given), None) if *given != Unit::Plain => {
            Err(format!("it has {given}, but in training it had categories"))
        }
        (CellValue::Number(number), ..) => Ok(to.put_category(None, || Some(number), put)),
    };
    match found {
        Ok(Found::Known | Found::Unseen) => Ok(()),
        Ok(Found::Refused) => Err(Error::UnseenCategory {
            row,
            column: name.into(),
            value: value.to_text(),
        }),
        Err(cause) => Err(Error::unsupported(
            format!("row {row} (from 0), column {}: {cause}", quoted(name)),
            "give the column as training had it, and read its file with the option `like`",
        )),
    }
}

/// The most names that an error lists.
const MOST_LISTED: usize = 12;

impl Columns {
    /// One row, from a cell for each of these columns, whose text is raw.
    pub(crate) fn read_row(self: &Arc<Self>, row: &[&str]) -> Result<FeatureMatrix> {
        require_count("cells, one per column", self.list().len(), row.len())?;
        let (mut cells, mut texts) = (Vec::new(), Vec::new());
        for ((column, start), cell) in self.with_starts().zip(row.iter().map(|cell| cell.trim())) {
            if column.is_text() {
                texts.push([cell.into()].into());
                continue;
            }
            let target = Target::for_one_cell(column, start);
            let mut put = |feature, value| cells.push((feature, value));
            if MISSING.contains(&cell) && !target.has_category(cell) {
                target.put_missing(put);
            } else if let Some(all) = column.categories() {
                let found = target.put_category(Some(cell), || cell.parse().ok(), put);
                if found != Found::Known && column.is_legacy {
                    let (cell, all) = (quoted(cell), listed(all, MOST_LISTED));
                    let cause = format!("{cell} must be one of {all}, or empty if missing");
                    return Err(fault(column.name(), cause));
                }
            } else {
                let number = read_number(column, cell);
                put(start, number.map_err(|cause| fault(column.name(), cause))?);
            }
        }
        let row = Features::from_rows(self.width(), [cells]).with_texts(texts);
        row.with_columns(self.clone())
    }

    /// Puts `(column, cell)` pairs in the columns' order, with an empty cell for a column that has none.
    pub(crate) fn arrange<'a>(
        &self,
        pairs: impl Iterator<Item = (&'a str, &'a str)>,
    ) -> Result<Vec<&'a str>> {
        let names = || self.list().iter().map(Column::name);
        let mut cells = vec![None; self.list().len()];
        for (name, cell) in pairs {
            let Some(place) = names().position(|known| known == name) else {
                let known = listed(names(), MOST_LISTED);
                let cause = format!("the model has no such column, only {known}");
                return Err(fault(name, cause));
            };
            if cells[place].replace(cell).is_some() {
                return Err(Error::DuplicateName { name: name.into() });
            }
        }
        Ok(cells.into_iter().map(Option::unwrap_or_default).collect())
    }
}

/// One cell cannot show what a comma means, nor which unit a legacy model was trained on.
fn read_number(column: &Column, cell: &str) -> Result<f64, String> {
    let unit = column.unit().unwrap_or(&Unit::Plain);
    match (cell.parse::<f64>(), unit) {
        (Ok(fraction), Unit::Named(sign)) if &**sign == "%" && fraction.abs() <= 1.0 => {
            Ok(fraction)
        }
        (_, Unit::Plain | Unit::Named(_)) if cell.contains(',') => Err(format!(
            "{} has a comma: write the number with a decimal point alone",
            quoted(cell)
        )),
        _ => unit.read(cell, Notation::default(), false),
    }
}

fn fault(column: &str, cause: String) -> Error {
    Error::Parse {
        path: None,
        line: None,
        row: None,
        column: Some(column.into()),
        cause,
    }
}
