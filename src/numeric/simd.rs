//! Vector kernels, compiled for several instruction sets and chosen at run time.

use std::marker::PhantomData;

use pulp::WithSimd;

use super::lanes::{LANES, Lanes, keep_lanes};

const WIDTH: usize = 4 * LANES;

/// The proof of being inside [`vectorised!`], which alone makes one. A kernel takes it so that it
/// cannot be compiled for the narrowest vectors by mistake. The lifetime keeps it from getting out.
#[derive(Clone, Copy)]
pub(crate) struct Simd<'a>(PhantomData<&'a ()>);

/// Runs a closure compiled for the widest vectors that this processor has.
///
/// Only inlined code benefits. This inlines the closure; mark the loops that it calls `#[inline(always)]`.
macro_rules! vectorised {
    (|$simd:pat_param| -> $result:ty $body:block) => {
        $crate::numeric::dispatch(
            #[inline(always)]
            |$simd| -> $result { $body },
        )
    };
    (|$simd:pat_param| $body:expr) => {
        $crate::numeric::dispatch(
            #[inline(always)]
            |$simd| $body,
        )
    };
}
pub(crate) use vectorised;

#[inline(always)]
pub(crate) fn dispatch<T>(work: impl FnOnce(Simd<'_>) -> T) -> T {
    pulp::Arch::new().dispatch(
        #[inline(always)]
        || work(Simd(PhantomData)),
    )
}

/// Whether `mul_add` is one instruction inside [`vectorised!`], and not a slow call.
pub(crate) fn has_fma() -> bool {
    cfg!(any(target_arch = "x86_64", target_arch = "aarch64"))
        && !matches!(pulp::Arch::new(), pulp::Arch::Scalar)
}

impl Simd<'_> {
    /// The inner product of equally long slices.
    #[inline(always)]
    pub(crate) fn dot(self, a: &[f64], b: &[f64]) -> f64 {
        let b = &b[..a.len()];
        let ((a_wide, a_rest), (b_wide, b_rest)) = (a.as_chunks::<WIDTH>(), b.as_chunks::<WIDTH>());
        let mut wide = [Lanes::ZERO; 4];
        for (a, b) in a_wide.iter().zip(b_wide) {
            let (a, b) = (a.as_chunks::<LANES>().0, b.as_chunks::<LANES>().0);
            for part in 0..4 {
                wide[part] += Lanes(a[part]) * Lanes(b[part]);
            }
        }
        let mut sums = (wide[0] + wide[1]) + (wide[2] + wide[3]);
        let ((a_narrow, a_rest), (b_narrow, b_rest)) = (a_rest.as_chunks(), b_rest.as_chunks());
        for (&a, &b) in a_narrow.iter().zip(b_narrow) {
            sums += Lanes(a) * Lanes(b);
        }
        // If the compiler sees the sum across lanes, it narrows all of the above to two lanes.
        let sums = std::hint::black_box(sums);
        let mut total = ((sums[0] + sums[4]) + (sums[2] + sums[6]))
            + ((sums[1] + sums[5]) + (sums[3] + sums[7]));
        for (a, b) in a_rest.iter().zip(b_rest) {
            total += a * b;
        }
        total
    }

    /// `target += scale * source`.
    #[inline(always)]
    pub(crate) fn add_scaled(self, target: &mut [f64], scale: f64, source: &[f64]) {
        for (target, source) in target.iter_mut().zip(source) {
            *target += scale * source;
        }
    }

    /// [`Self::add_scaled`] for eight targets at once.
    #[inline(always)]
    pub(crate) fn add_lanes(self, target: &mut [Lanes], scale: Lanes, source: &[Lanes]) {
        for (target, &source) in target.iter_mut().zip(source) {
            keep_lanes();
            *target += source * scale;
        }
    }

    #[inline(always)]
    pub(crate) fn dot_lanes(self, a: &[Lanes], b: &[Lanes]) -> Lanes {
        let mut sum = Lanes::ZERO;
        for (&a, &b) in a.iter().zip(b) {
            sum += a * b;
            keep_lanes();
        }
        sum
    }
}

/// [`Simd::dot`], for a single call outside [`vectorised`].
pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    vectorised!(|simd| simd.dot(a, b))
}

/// The sum, taken in eight lanes, since each addition of a plain sum waits for the one before.
pub(crate) fn sum(values: &[f64]) -> f64 {
    let (wide, rest) = values.as_chunks::<LANES>();
    let sums = wide.iter().fold(Lanes::ZERO, |sums, &it| sums + Lanes(it));
    sums.0.iter().chain(rest).sum()
}

/// The Euclidean length, taken in units of the largest value, so that no square overflows.
pub(crate) fn length(values: impl Iterator<Item = f64> + Clone) -> f64 {
    let peak = values.clone().map(f64::abs).fold(0.0, f64::max);
    let squares: f64 = values.map(|value| (value / peak).powi(2)).sum();
    peak * squares.sqrt()
}

/// [`Simd::add_scaled`], for a single call outside [`vectorised`].
pub(crate) fn add_scaled(target: &mut [f64], scale: f64, source: &[f64]) {
    vectorised!(|simd| simd.add_scaled(target, scale, source));
}

/// `target += Σ scale * source`, over sources as long as `target`.
pub(crate) fn add_combination(target: &mut [f64], scales: &[f64], sources: &[&[f64]]) {
    let ((scales, last_scales), (sources, last_sources)) =
        (scales.as_chunks::<4>(), sources.as_chunks::<4>());
    vectorised!(|simd| {
        // Four at a time, so that their waits for memory overlap.
        for (&[p, q, r, s], &[a, b, c, d]) in scales.iter().zip(sources) {
            let cells = a.iter().zip(b).zip(c.iter().zip(d));
            for (target, ((a, b), (c, d))) in target.iter_mut().zip(cells) {
                *target += (p * a + q * b) + (r * c + s * d);
            }
        }
        for (&scale, source) in last_scales.iter().zip(last_sources) {
            simd.add_scaled(target, scale, source);
        }
    });
}

/// Adds each row's inner product with `vector` to its entry of `target`. `rows` is row-major.
pub(crate) fn add_row_products(target: &mut [f64], rows: &[f64], vector: &[f64]) {
    struct Products<'a>(&'a mut [f64], &'a [f64], &'a [f64]);

    impl WithSimd for Products<'_> {
        type Output = ();

        #[inline(always)]
        fn with_simd<S: pulp::Simd>(self, simd: S) {
            let Self(target, rows, vector) = self;
            let (wide, rest) = S::as_simd_f64s(vector);
            let (rest, width) = (simd.partial_load_f64s(rest), vector.len());
            // Four rows at a time, so that their sums do not wait on each other. They are far apart,
            // since the processor fetches ahead only in long runs.
            let (apart, last) = (target.len().div_ceil(4), target.len().saturating_sub(1));
            for first in 0..apart {
                let places = [first, first + apart, first + 2 * apart, first + 3 * apart];
                let row =
                    |at: usize| S::as_simd_f64s(&rows[places[at].min(last) * width..][..width]);
                let cells = [row(0), row(1), row(2), row(3)];
                let mut sums = [simd.splat_f64s(0.0); 4];
                for (at, &factor) in wide.iter().enumerate() {
                    for (sum, (cells, _)) in sums.iter_mut().zip(cells) {
                        *sum = simd.mul_add_e_f64s(cells[at], factor, *sum);
                    }
                }
                for ((place, sum), (_, tail)) in places.into_iter().zip(sums).zip(cells) {
                    let sum = simd.mul_add_e_f64s(simd.partial_load_f64s(tail), rest, sum);
                    if let Some(target) = target.get_mut(place) {
                        *target += simd.reduce_sum_f64s(sum);
                    }
                }
            }
        }
    }

    pulp::Arch::new().dispatch(Products(target, rows, vector));
}
