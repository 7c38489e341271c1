//! The stored numbers of a matrix, in the precision that they came in, and one row of them.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use bytemuck::cast_slice;

use crate::numeric::{LANES, Lanes, vectorised};

#[derive(Clone)]
pub(super) enum Values<'a> {
    F64(Cow<'a, [f64]>),
    /// With the copy that is made if a reader needs all as `f64`. Views share it.
    F32(Cow<'a, [f32]>, Arc<OnceLock<Vec<f64>>>),
}

impl<'a> Values<'a> {
    pub(super) fn of_f32(values: impl Into<Cow<'a, [f32]>>) -> Self {
        Self::F32(values.into(), Arc::default())
    }

    pub(super) fn len(&self) -> usize {
        match self {
            Self::F64(values) => values.len(),
            Self::F32(values, _) => values.len(),
        }
    }

    pub(super) fn bytes(&self) -> &[u8] {
        match self {
            Self::F64(values) => cast_slice(values),
            Self::F32(values, _) => cast_slice(values),
        }
    }

    #[inline]
    pub(super) fn widened(&self) -> &[f64] {
        match self {
            Self::F64(values) => values,
            Self::F32(values, wide) => {
                wide.get_or_init(|| values.iter().map(|&value| value.into()).collect())
            }
        }
    }

    /// The values in `span`, widened into `buffer` if they need it.
    #[inline(always)]
    pub(super) fn read<'b>(&'b self, span: Range<usize>, buffer: &'b mut Vec<f64>) -> &'b [f64] {
        match self {
            Self::F64(values) => &values[span],
            Self::F32(values, _) => {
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
            Self::F64(values) => (values, &[]),
            Self::F32(values, _) => (&[], values),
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
            Self::F64(values) => Values::F64(select(values, rows, width).into()),
            Self::F32(values, _) => Values::of_f32(select(values, rows, width)),
        }
    }

    pub(super) fn make_mut(&mut self) -> &mut [f64] {
        match self {
            Self::F64(values) => values.to_mut(),
            Self::F32(..) => {
                *self = Self::F64(self.iter().collect());
                self.make_mut()
            }
        }
    }

    pub(super) fn view(&self) -> Values<'_> {
        match self {
            Self::F64(values) => Values::F64(Cow::Borrowed(values)),
            Self::F32(values, wide) => Values::F32(Cow::Borrowed(values), wide.clone()),
        }
    }

    pub(super) fn into_owned(self) -> Values<'static> {
        match self {
            Self::F64(values) => Values::F64(values.into_owned().into()),
            Self::F32(values, wide) => Values::F32(values.into_owned().into(), wide),
        }
    }
}

fn widen(singles: &[f32], doubles: &mut [f64]) {
    vectorised!(|_| {
        for (double, &single) in doubles.iter_mut().zip(singles) {
            *double = single.into();
        }
    });
}

/// One row as it is stored. Sparse indices ascend, and a stored value may be zero.
#[derive(Clone, Copy)]
pub(crate) enum Row<'a> {
    Dense(&'a [f64]),
    Sparse(&'a [usize], &'a [f64]),
}

impl<'a> Row<'a> {
    pub(crate) fn values(self) -> &'a [f64] {
        match self {
            Self::Dense(values) | Self::Sparse(_, values) => values,
        }
    }

    pub(crate) fn get(self, column: usize) -> f64 {
        match self {
            Self::Dense(values) => values[column],
            Self::Sparse(indices, values) => {
                indices.binary_search(&column).map_or(0.0, |at| values[at])
            }
        }
    }

    pub(crate) fn nonzeros(self) -> impl Iterator<Item = (usize, f64)> + Clone + use<'a> {
        match self {
            Self::Dense(values) => nonzeros(&[], values, &[]),
            Self::Sparse(indices, values) => nonzeros(indices, values, &[]),
        }
    }
}

/// The non-zero cells of a row whose values are either `doubles` or `singles`. A dense one has no `indices`.
///
/// It is one loop, since a chain of iterators would compile each of the many callers' loops twice.
#[inline(always)]
pub(super) fn nonzeros<'a>(
    indices: &'a [usize],
    doubles: &'a [f64],
    singles: &'a [f32],
) -> impl Iterator<Item = (usize, f64)> + Clone + use<'a> {
    let mut next = 0;
    std::iter::from_fn(
        #[inline(always)]
        move || loop {
            let at = next;
            let value = match doubles.get(at) {
                Some(&value) => value,
                None => f64::from(*singles.get(at)?),
            };
            next += 1;
            if value != 0.0 {
                return Some((indices.get(at).copied().unwrap_or(at), value));
            }
        },
    )
}
