//! Matching new data to a model's columns by name.

use std::collections::HashMap;
use std::sync::Arc;

use super::units::{Notation, Unit};
use super::{Column, Columns, FeatureMatrix, Features, Found, Row, SparseBuilder, Target};
use crate::error::{Error, Result, quoted};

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
                texts.extend(
                    named
                        .find(|it| it.0.name() == to.name())
                        .map(|it| it.1.clone()),
                );
            }
        } else if from.is_text() || to.is_text() {
            return Err(text_mismatch(from, to));
        } else {
            recodings.push(Recoding {
                from,
                from_start,
                to: Target::new(to, to_start),
            });
        }
    }

    let mut builder = SparseBuilder::new();
    let mut cells = Vec::new();
    for row in 0..given.nrows() {
        let moved = |(feature, value): (usize, f64)| Some((destinations[feature]?, value));
        cells.extend(given.row(row).filter_map(moved));
        for recoding in &recodings {
            recoding.apply(given.stored_row(row), given.origin(row), &mut cells)?;
        }
        cells.sort_unstable_by_key(|cell| cell.0);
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
pub(crate) enum Cell<'a> {
    Missing,
    Number(f64),
    Category(&'a str),
}

impl Column {
    /// Reads a number or a category back from its features, which begin at `start`.
    pub(crate) fn decode(&self, row: Row<'_>, start: usize) -> Cell<'_> {
        let first = row.get(start);
        if first.is_nan() {
            return Cell::Missing;
        }
        let Some(categories) = self.categories() else {
            return Cell::Number(first);
        };
        let index = match self.one_hot() {
            Some(_) => row.category(start, categories.len()),
            None => Some(first as usize),
        };
        let category = index.and_then(|index| categories.get(index));
        category.map_or(Cell::Missing, |category| Cell::Category(category))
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

/// A column whose categories or unit differ between the new data and the model.
struct Recoding<'a> {
    from: &'a Column,
    from_start: usize,
    to: Target<'a>,
}

impl Recoding<'_> {
    fn apply(&self, row: Row<'_>, origin: usize, cells: &mut Vec<(usize, f64)>) -> Result<()> {
        let (to, mut put) = (self.to.column, |feature, value| {
            cells.push((feature, value))
        });
        let refusal = |cause: String| {
            Error::unsupported(
                format!(
                    "row {origin} (from 0), column {}: {cause}",
                    quoted(to.name())
                ),
                "give the column as training had it, and read its file with the option `like`",
            )
        };
        let (text, number) = match self.from.decode(row, self.from_start) {
            Cell::Missing => {
                self.to.put_missing(put);
                return Ok(());
            }
            Cell::Number(number) => (None, Some(number)),
            Cell::Category(text) => (Some(text), text.parse::<f64>().ok()),
        };
        match (text, self.from.unit(), to.unit()) {
            (Some(text), _, Some(_)) => {
                put(
                    self.to.start,
                    to.read_number(text, Notation::default()).map_err(refusal)?,
                );
                Ok(())
            }
            (_, Some(given), Some(wanted)) => Err(refusal(format!(
                "it has {given}, but in training it had {wanted}"
            ))),
            (_, Some(given), None) if *given != Unit::Plain => Err(refusal(format!(
                "it has {given}, but in training it had categories"
            ))),
            _ => match self.to.put_category(text, || number, put) {
                Found::Known | Found::Unseen => Ok(()),
                Found::Refused => Err(Error::UnseenCategory {
                    row: origin,
                    column: to.name().into(),
                    value: text
                        .map_or_else(|| number.unwrap_or_default().to_string(), String::from),
                }),
            },
        }
    }
}
