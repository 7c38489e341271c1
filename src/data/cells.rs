//! Reading one row from its cells, as a request gives them.

use std::sync::Arc;

use super::align::Target;
use super::categories::{Categories, MISSING};
use super::{Column, Columns, FeatureMatrix, SparseBuilder};
use crate::error::{Error, Result, listed, quoted, require_count};

/// The most names that an error lists.
const MOST_LISTED: usize = 12;

impl Columns {
    /// One row, from a cell for each of these columns, whose text is raw.
    ///
    /// An unknown category is refused, since a row has nowhere to carry the warning that a file would get.
    /// Where rare ones were pooled, it may be one of those, and passes.
    pub(crate) fn read_row(self: &Arc<Self>, row: &[&str]) -> Result<FeatureMatrix> {
        require_count("cells, one per column", self.list().len(), row.len())?;
        let (mut cells, mut texts) = (Vec::new(), Vec::new());
        for ((column, start), cell) in self.with_starts().zip(row.iter().map(|cell| cell.trim())) {
            if column.is_text() {
                texts.push([cell.into()].into());
                continue;
            }
            let target = Target {
                column,
                start,
                categories: column.categories().map(Categories::unindexed),
            };
            if let Some(coded) = target.code(Some(cell), cell.parse().ok()) {
                cells.push(coded);
            } else if MISSING.contains(&cell) {
                target.put_missing(&mut cells);
            } else {
                cells.push(target.code_pool().ok_or_else(|| unreadable(column, cell))?);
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

fn unreadable(column: &Column, cell: &str) -> Error {
    let wanted = match column.categories() {
        Some(all) => format!("one of {}", listed(all, MOST_LISTED)),
        None => "a plain number without a unit (12% is 0.12), yes or no".into(),
    };
    fault(
        column.name(),
        format!("{} must be {wanted}, or empty if missing", quoted(cell)),
    )
}

fn fault(column: &str, cause: String) -> Error {
    Error::Parse {
        path: None,
        line: None,
        column: Some(column.into()),
        cause,
    }
}
