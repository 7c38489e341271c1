//! Reading one row from its cells, as a request gives them.

use std::sync::Arc;

use super::categories::MISSING;
use super::units::{Notation, Unit};
use super::{Column, Columns, FeatureMatrix, Found, SparseBuilder, Target};
use crate::error::{Error, Result, listed, quoted, require_count};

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
                if target.put_category(Some(cell), || cell.parse().ok(), put) != Found::Known
                    && column.is_legacy
                {
                    let (cell, all) = (quoted(cell), listed(all, MOST_LISTED));
                    return Err(fault(
                        column.name(),
                        format!("{cell} must be one of {all}, or empty if missing"),
                    ));
                }
            } else {
                put(
                    start,
                    read_number(column, cell).map_err(|cause| fault(column.name(), cause))?,
                );
            }
        }
        let mut builder = SparseBuilder::new();
        builder.push_row(cells);
        builder
            .finish(self.width())
            .with_texts(texts)
            .with_columns(self.clone())
    }

    /// Puts `(column, cell)` pairs in the columns' order, with an empty cell for a column that has none.
    pub(crate) fn arrange<'a>(
        &self,
        pairs: impl Iterator<Item = (&'a str, &'a str)>,
    ) -> Result<Vec<&'a str>> {
        let names = || self.list().iter().map(Column::name);
        let mut cells = vec![None; self.list().len()];
        for (name, cell) in pairs {
            let place = names().position(|known| known == name).ok_or_else(|| {
                fault(
                    name,
                    format!(
                        "the model has no such column, only {}",
                        listed(names(), MOST_LISTED)
                    ),
                )
            })?;
            if cells[place].replace(cell).is_some() {
                return Err(Error::DuplicateName { name: name.into() });
            }
        }
        Ok(cells.into_iter().map(Option::unwrap_or_default).collect())
    }
}

/// One cell cannot show what a comma means, nor which unit a legacy model was trained on.
fn read_number(column: &Column, cell: &str) -> Result<f64, String> {
    let is_percentage = matches!(column.unit(), Some(Unit::Named(unit)) if &**unit == "%");
    match (cell.parse::<f64>(), column.unit()) {
        (Ok(fraction), _) if is_percentage && fraction.abs() <= 1.0 => Ok(fraction),
        (_, Some(Unit::Plain | Unit::Named(_))) if cell.contains(',') => Err(format!(
            "{} has a comma: write the number with a decimal point alone",
            quoted(cell)
        )),
        (_, unit) => unit
            .unwrap_or(&Unit::Plain)
            .read(cell, Notation::default(), false),
    }
}

fn fault(column: &str, cause: String) -> Error {
    Error::Parse {
        path: None,
        line: None,
        column: Some(column.into()),
        cause,
    }
}
