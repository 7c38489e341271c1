//! Reading ndarray and sprs matrices as features.

use std::borrow::Cow;
use std::ops::Deref;
use std::sync::Arc;

use ndarray::{Array2, ArrayBase, Data, Ix2};
use sprs::{CsMat, CsMatBase};

use super::values::Values;
use crate::data::sealed::Sealed;
use crate::data::{Columns, FeatureMatrix, Features};
use crate::error::Result;

/// A number type that features can have: `f64`, `f32`, or `usize` for counts. Sealed.
pub trait Element: Sealed + Copy + Default + 'static {
    #[doc(hidden)]
    fn widen(values: Cow<'_, [Self]>) -> Cow<'_, [f64]>;

    #[doc(hidden)]
    fn dense(nrows: usize, ncols: usize, values: Cow<'_, [Self]>) -> Features<'_> {
        Features::dense(nrows, ncols, Self::widen(values))
    }
}

impl Element for f64 {
    fn widen(values: Cow<'_, [f64]>) -> Cow<'_, [f64]> {
        values
    }
}

impl Element for f32 {
    fn widen(values: Cow<'_, [f32]>) -> Cow<'_, [f64]> {
        values.iter().map(|&value| f64::from(value)).collect()
    }

    fn dense(nrows: usize, ncols: usize, values: Cow<'_, [f32]>) -> Features<'_> {
        Features::of_values(nrows, ncols, Values::of_f32(values))
    }
}

impl Element for usize {
    fn widen(values: Cow<'_, [usize]>) -> Cow<'_, [f64]> {
        values.iter().map(|&count| count as f64).collect()
    }
}

/// A model's columns, if they are named.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(feature = "io"), allow(dead_code))]
pub struct ModelColumns<'a>(pub(crate) Option<&'a Arc<Columns>>);

/// Anything that a model can predict on. Sealed.
///
/// That is a 2-D ndarray in any layout, a sprs matrix, [`Features`], a
/// [`MultiLabelData`](crate::MultiLabelData), a `Table` or a linfa `Dataset`. It can also be an array, slice or
/// `Vec` of strings. Those are a text column named `text`, which stands for any model's only column.
#[diagnostic::on_unimplemented(
    note = "features are a 2-D array or sparse matrix of f64 or f32; for one row of `x`, \
            use `x.slice(s![i..=i, ..])`"
)]
pub trait AsFeatures: Sealed {
    /// Views the values as [`Features`].
    ///
    /// # Errors
    /// If the feature names do not fit the values.
    fn as_features(&self) -> Result<Features<'_>>;

    /// The features for a model that has these columns. A table codes its cells by them.
    #[doc(hidden)]
    fn features_like(&self, _: ModelColumns<'_>) -> Result<Features<'_>> {
        self.as_features()
    }
}

impl<T: Sealed + ?Sized> Sealed for &T {}

impl<T: AsFeatures + ?Sized> AsFeatures for &T {
    fn as_features(&self) -> Result<Features<'_>> {
        (**self).as_features()
    }

    fn features_like(&self, columns: ModelColumns<'_>) -> Result<Features<'_>> {
        (**self).features_like(columns)
    }
}

impl Sealed for Features<'_> {}

impl AsFeatures for Features<'_> {
    fn as_features(&self) -> Result<Features<'_>> {
        Ok(self.view())
    }
}

fn from_array<S: Data<Elem: Element>>(array: &ArrayBase<S, Ix2>) -> Features<'_> {
    let values = match array.as_slice() {
        Some(values) => Cow::Borrowed(values),
        None => array.iter().copied().collect(),
    };
    Element::dense(array.nrows(), array.ncols(), values)
}

impl<S: Data> Sealed for ArrayBase<S, Ix2> {}

impl<S: Data<Elem: Element>> AsFeatures for ArrayBase<S, Ix2> {
    fn as_features(&self) -> Result<Features<'_>> {
        Ok(from_array(self))
    }
}

impl<T: Element> From<Array2<T>> for FeatureMatrix {
    fn from(array: Array2<T>) -> Self {
        if !array.is_standard_layout() {
            return from_array(&array).into_owned();
        }
        let (nrows, ncols) = array.dim();
        let (mut values, offset) = array.into_raw_vec_and_offset();
        values.drain(..offset.unwrap_or(0));
        values.truncate(nrows * ncols);
        T::dense(nrows, ncols, values.into())
    }
}

impl<T, P, I, D> Sealed for CsMatBase<T, usize, P, I, D>
where
    P: Deref<Target = [usize]>,
    I: Deref<Target = [usize]>,
    D: Deref<Target = [T]>,
{
}

impl<T: Element, P, I, D> AsFeatures for CsMatBase<T, usize, P, I, D>
where
    P: Deref<Target = [usize]>,
    I: Deref<Target = [usize]>,
    D: Deref<Target = [T]>,
{
    fn as_features(&self) -> Result<Features<'_>> {
        if self.is_csc() {
            return Ok(self.to_csr().into());
        }
        let (starts, values) = (self.proper_indptr(), T::widen(self.data().into()));
        Ok(Features::sparse(
            self.cols(),
            starts,
            self.indices(),
            values,
        ))
    }
}

impl<T: Element> From<CsMat<T>> for FeatureMatrix {
    fn from(matrix: CsMat<T>) -> Self {
        let matrix = matrix.into_csr();
        let (ncols, starts) = (matrix.cols(), matrix.proper_indptr().into_owned());
        let (_, indices, values) = matrix.into_raw_storage();
        Features::sparse(ncols, starts, indices, T::widen(values.into()))
    }
}
