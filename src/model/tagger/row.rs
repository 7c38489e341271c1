//! The forms in which one row can be given.

use std::borrow::Cow;
use std::ops::Deref;
use std::sync::Arc;

use ndarray::{ArrayBase, Data, Ix1};
use sealed::ToFeatures;
use sprs::CsVecBase;

use crate::data::{AsFeatures, Column, Columns, Element, Features, Schema};
use crate::error::{Error, Result, listed};

/// One row for a [`Tagger`](crate::Tagger). Sealed.
///
/// | Form | Holds |
/// |---|---|
/// | A string | The text, for a model whose only column is text |
/// | An array, slice or `Vec` of pairs of strings | Each a column's name and its cell, in any order. A column that is left out is missing |
/// | An array, slice or `Vec` of strings | A cell for each of [`Schema::columns`], in that order |
/// | An array, slice or `Vec` of `f64` or `f32`, a 1-D ndarray or a sprs vector | The features, by position |
/// | `(&data, row)` | That row of anything that is [`AsFeatures`] |
///
/// A cell is a text, a category, a date or a number, or is missing if it is empty, `NA` or the like. A name that
/// the model does not know is an error, and so is a number in another unit than the column had in training. A bare number
/// is taken to be in that unit, and 12% may be given as 0.12. A category matches in any case. A new one counts as a
/// [pooled](crate::TrainingSet::with_min_support) rare one, or else as missing. `(&data, row)` is matched
/// by name as `try_predict` does it.
///
/// ```
/// # #[cfg(feature = "io")] {
/// use linfa_multilabel::*;
///
/// let file = "ward,dose,rash\neast,1,no\nwest,2,no\nnorth,8,yes\neast,9,yes";
/// let data = io::ReadOptions::new().labels(["rash"]).read_from(file.as_bytes())?;
/// let tagger = Tagger::new(presets::pcc().fit(&data)?);
/// assert_eq!(tagger.predict([("dose", "7.5"), ("ward", "West")])?[0].name, "rash");
/// assert!(tagger.predict([("dose", "7.5 mg"), ("ward", "west")]).is_err());
/// # }
/// # Ok::<(), linfa_multilabel::Error>(())
/// ```
pub trait AsRow: sealed::ToFeatures {}

impl<T: sealed::ToFeatures + ?Sized> AsRow for T {}

pub(super) mod sealed {
    use super::{Features, Result, Schema};

    pub trait ToFeatures {
        fn to_features(&self, schema: &Schema) -> Result<Features<'_>>;
    }
}

impl<T: ToFeatures + ?Sized> ToFeatures for &T {
    fn to_features(&self, schema: &Schema) -> Result<Features<'_>> {
        (**self).to_features(schema)
    }
}

impl<T> ToFeatures for Vec<T>
where
    [T]: ToFeatures,
{
    fn to_features(&self, schema: &Schema) -> Result<Features<'_>> {
        self[..].to_features(schema)
    }
}

impl<T, const N: usize> ToFeatures for [T; N]
where
    [T]: ToFeatures,
{
    fn to_features(&self, schema: &Schema) -> Result<Features<'_>> {
        self[..].to_features(schema)
    }
}

impl ToFeatures for str {
    fn to_features(&self, schema: &Schema) -> Result<Features<'_>> {
        if !(schema.has_terms() && schema.columns().is_some_and(|all| all.len() == 1)) {
            let has = match schema.has_terms() {
                true => format!(
                    "the columns {}",
                    listed(schema.columns().into_iter().flatten().map(Column::name), 5)
                ),
                false => "no text column".into(),
            };
            return Err(Error::unsupported(
                format!("a string is no row of this model, which has {has}"),
                "give a list, with a cell for each column or with pairs of a name and a cell",
            ));
        }
        of_cells(&[self], schema)
    }
}

impl ToFeatures for String {
    fn to_features(&self, schema: &Schema) -> Result<Features<'_>> {
        self.as_str().to_features(schema)
    }
}

impl ToFeatures for [&str] {
    fn to_features(&self, schema: &Schema) -> Result<Features<'_>> {
        of_cells(self, schema)
    }
}

impl ToFeatures for [String] {
    fn to_features(&self, schema: &Schema) -> Result<Features<'_>> {
        of_cells(&Vec::from_iter(self.iter().map(String::as_str)), schema)
    }
}

impl<N: AsRef<str>, C: AsRef<str>> ToFeatures for [(N, C)] {
    fn to_features(&self, schema: &Schema) -> Result<Features<'_>> {
        let pairs = self
            .iter()
            .map(|(name, cell)| (name.as_ref(), cell.as_ref()));
        of_cells(&columns(schema)?.raw().arrange(pairs)?, schema)
    }
}

fn of_cells(cells: &[&str], schema: &Schema) -> Result<Features<'static>> {
    columns(schema)?.raw().read_row(cells)
}

fn columns(schema: &Schema) -> Result<&Arc<Columns>> {
    schema.columns.as_ref().ok_or_else(|| {
        Error::unsupported(
            "this model's features have no columns to read cells by",
            "give the row as numbers",
        )
    })
}

fn of_numbers<T: Element>(values: Cow<'_, [T]>) -> Features<'_> {
    Features::dense(1, values.len(), T::widen(values))
}

impl ToFeatures for [f64] {
    fn to_features(&self, _: &Schema) -> Result<Features<'_>> {
        Ok(of_numbers(self.into()))
    }
}

impl ToFeatures for [f32] {
    fn to_features(&self, _: &Schema) -> Result<Features<'_>> {
        Ok(of_numbers(self.into()))
    }
}

impl<S: Data<Elem: Element>> ToFeatures for ArrayBase<S, Ix1> {
    fn to_features(&self, _: &Schema) -> Result<Features<'_>> {
        Ok(of_numbers(
            self.as_slice()
                .map_or_else(|| self.to_vec().into(), Cow::from),
        ))
    }
}

impl<T: Element, I: Deref<Target = [usize]>, D: Deref<Target = [T]>> ToFeatures
    for CsVecBase<I, D, T>
{
    fn to_features(&self, _: &Schema) -> Result<Features<'_>> {
        let values = T::widen(self.data().into());
        Ok(Features::sparse(
            self.dim(),
            vec![0, self.nnz()],
            self.indices(),
            values,
        ))
    }
}

impl<T: AsFeatures + ?Sized> ToFeatures for (&T, usize) {
    fn to_features(&self, _: &Schema) -> Result<Features<'_>> {
        self.0.as_features()?.select_rows(&[self.1])
    }
}
