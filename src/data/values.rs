//! The stored numbers of a matrix, in the precision that they came in.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use bytemuck::cast_slice;

use crate::numeric::lanes::{LANES, Lanes};
use crate::numeric::simd::vectorised;

#[derive(Clone)]
pub(super) enum Values<'a> {
    Doubles(Cow<'a, [f64]>),
    /// With the copy that is made if a reader needs all as `f64`. Views share it.
    Singles(Cow<'a, [f32]>, Arc<OnceLock<Vec<f64>>>),
}

impl<'a> Values<'a> {
    pub(super) fn singles(values: impl Into<Cow<'a, [f32]>>) -> Self {
        Self::Singles(values.into(), Arc::default())
    }

    pub(super) fn len(&self) -> usize {
        match self {
            Self::Doubles(values) => values.len(),
            Self::Singles(values, _) => values.len(),
        }
    }

    pub(super) fn bytes(&self) -> &[u8] {
        match self {
            Self::Doubles(values) => cast_slice(values),
            Self::Singles(values, _) => cast_slice(values),
        }
    }

    #[inline]
    pub(super) fn widened(&self) -> &[f64] {
        match self {
            Self::Doubles(values) => values,
            Self::Singles(values, wide) => {
                wide.get_or_init(|| values.iter().map(|&value| value.into()).collect())
            }
        }
    }

    /// The values in `span`, widened into `buffer` if they need it.
    #[inline(always)]
    pub(super) fn read<'b>(&'b self, span: Range<usize>, buffer: &'b mut Vec<f64>) -> &'b [f64] {
        match self {
            Self::Doubles(values) => &values[span],
            Self::Singles(values, _) => {
                // On a cache line's boundary, since a store that straddles two costs double.
                buffer.resize(span.len() + LANES, 0.0);
                let start = buffer.as_ptr().align_offset(align_of::<Lanes>()).min(LANES);
                let doubles = &mut buffer[start..][..span.len()];
                widen(&values[span], doubles);
                doubles
            }
        }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = f64> {
        let (doubles, singles): (&[f64], &[f32]) = match self {
            Self::Doubles(values) => (values, &[]),
            Self::Singles(values, _) => (&[], values),
        };
        (doubles.iter().copied()).chain(singles.iter().map(|&value| value.into()))
    }

    /// Copies these rows of a dense matrix.
    pub(super) fn select_rows(&self, rows: &[usize], width: usize) -> Values<'static> {
        fn select<T: Copy>(values: &[T], rows: &[usize], width: usize) -> Vec<T> {
            let row = |&row: &usize| &values[row * width..][..width];
            Vec::from_iter(rows.iter().map(row)).concat()
        }
        match self {
            Self::Doubles(values) => Values::Doubles(select(values, rows, width).into()),
            Self::Singles(values, _) => Values::singles(select(values, rows, width)),
        }
    }

    pub(super) fn make_mut(&mut self) -> &mut [f64] {
        match self {
            Self::Doubles(values) => values.to_mut(),
            Self::Singles(..) => {
                *self = Self::Doubles(self.iter().collect());
                self.make_mut()
            }
        }
    }

    pub(super) fn view(&self) -> Values<'_> {
        match self {
            Self::Doubles(values) => Values::Doubles(Cow::Borrowed(values)),
            Self::Singles(values, wide) => Values::Singles(Cow::Borrowed(values), wide.clone()),
        }
    }

    pub(super) fn into_owned(self) -> Values<'static> {
        match self {
            Self::Doubles(values) => Values::Doubles(values.into_owned().into()),
            Self::Singles(values, wide) => Values::Singles(values.into_owned().into(), wide),
        }
    }
}

fn widen(singles: &[f32], doubles: &mut [f64]) {
    vectorised(
        #[inline(always)]
        |_| {
            for (double, &single) in doubles.iter_mut().zip(singles) {
                *double = single.into();
            }
        },
    );
}
