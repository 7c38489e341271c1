//! Eight numbers that move together, one for each of eight links solved in lockstep.

use std::ops::{Add, AddAssign, Div, Index, IndexMut, Mul, Sub};

use bytemuck::{Pod, Zeroable};

pub(crate) const LANES: usize = 8;

/// Arithmetic is lane by lane, and compiles to vector instructions inside `vectorised`.
/// Keep long runs of them in an `Aligned`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Lanes(pub(crate) [f64; LANES]);

impl Lanes {
    pub(crate) const ZERO: Self = Self([0.0; LANES]);

    #[inline(always)]
    pub(crate) fn splat(value: f64) -> Self {
        Self([value; LANES])
    }

    #[inline(always)]
    pub(crate) fn zip(mut self, other: Self, combine: impl Fn(f64, f64) -> f64) -> Self {
        for lane in 0..LANES {
            self.0[lane] = combine(self.0[lane], other.0[lane]);
        }
        self
    }

    /// Zero where a lane is not above zero.
    #[inline(always)]
    pub(crate) fn positive_part(self) -> Self {
        self.where_positive(self)
    }

    /// Zero where `condition` is not above zero.
    #[inline(always)]
    pub(crate) fn where_positive(self, condition: Self) -> Self {
        self.zip(
            condition,
            |value, condition| if condition > 0.0 { value } else { 0.0 },
        )
    }

    #[inline(always)]
    pub(crate) fn any_nonzero(self) -> bool {
        let mut any = false;
        for lane in 0..LANES {
            any |= self.0[lane] != 0.0;
        }
        any
    }
}

/// Goes in the body of a loop over `Lanes`. Without it the compiler may vectorise across the
/// iterations instead of the lanes, with gathers and scatters that are several times slower.
#[inline(always)]
pub(crate) fn keep_lanes() {
    std::hint::black_box(());
}

macro_rules! lane_by_lane {
    ($($operator:ident $method:ident),*) => {$(
        impl $operator for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.zip(other, $operator::$method)
            }
        }

        impl $operator<f64> for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f64) -> Self {
                self.zip(Self::splat(other), $operator::$method)
            }
        }
    )*};
}

lane_by_lane!(Add add, Sub sub, Mul mul, Div div);

impl AddAssign for Lanes {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Index<usize> for Lanes {
    type Output = f64;

    #[inline(always)]
    fn index(&self, lane: usize) -> &f64 {
        &self.0[lane]
    }
}

impl IndexMut<usize> for Lanes {
    #[inline(always)]
    fn index_mut(&mut self, lane: usize) -> &mut f64 {
        &mut self.0[lane]
    }
}
