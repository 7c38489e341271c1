//! Reading arrays of booleans or of 0 and 1 as labels.

use ndarray::{Array2, ArrayBase, Data, Ix2};

use super::sealed::Sealed;
use crate::error::{Error, Named, Result};

/// A type that labels can have: `bool`, a number that is 0 or 1, or an `Option` of either, in which
/// `None` is unknown. Sealed.
pub trait LabelValue: Sealed + Copy {
    #[doc(hidden)]
    fn as_number(self) -> f64;

    #[doc(hidden)]
    fn is_known(self) -> bool {
        true
    }
}

impl<T: LabelValue> Sealed for Option<T> {}

impl<T: LabelValue> LabelValue for Option<T> {
    fn as_number(self) -> f64 {
        self.map_or(0.0, T::as_number)
    }

    fn is_known(self) -> bool {
        self.is_some_and(T::is_known)
    }
}

impl Sealed for bool {}

impl LabelValue for bool {
    fn as_number(self) -> f64 {
        f64::from(self)
    }
}

macro_rules! numeric_label_values {
    ($($number:ty),*) => {$(
        impl Sealed for $number {}

        impl LabelValue for $number {
            fn as_number(self) -> f64 {
                self as f64
            }
        }
    )*};
}

numeric_label_values!(u8, i8, u32, i32, u64, i64, usize, f32, f64);

/// A 2-D ndarray of [`LabelValue`]s, with a row per example and a column per label. Sealed.
#[diagnostic::on_unimplemented(
    note = "labels are a 2-D array of bool, or of 0 and 1, with one column per label"
)]
pub trait AsLabels: Sealed {
    /// False where unknown.
    #[doc(hidden)]
    fn to_labels(&self, names: Option<&[String]>) -> Result<Array2<bool>>;

    /// `None` if every label is known.
    #[doc(hidden)]
    fn to_known(&self) -> Option<Array2<bool>>;
}

impl<T: AsLabels + ?Sized> AsLabels for &T {
    fn to_labels(&self, names: Option<&[String]>) -> Result<Array2<bool>> {
        (**self).to_labels(names)
    }

    fn to_known(&self) -> Option<Array2<bool>> {
        (**self).to_known()
    }
}

impl<S: Data<Elem: LabelValue>> AsLabels for ArrayBase<S, Ix2> {
    fn to_labels(&self, names: Option<&[String]>) -> Result<Array2<bool>> {
        let invalid = |value: &S::Elem| value.as_number() != 0.0 && value.as_number() != 1.0;
        let first_invalid = self.iter().enumerate().find(|(_, value)| invalid(value));
        match first_invalid {
            None => Ok(self.map(|value| value.as_number() == 1.0)),
            Some((cell, value)) => Err(Error::InvalidLabel {
                row: cell / self.ncols(),
                label: Named::among(names, cell % self.ncols()),
                value: value.as_number(),
            }),
        }
    }

    fn to_known(&self) -> Option<Array2<bool>> {
        let has_unknown = !self.iter().all(|value| value.is_known());
        has_unknown.then(|| self.map(|value| value.is_known()))
    }
}
