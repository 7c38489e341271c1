//! Kernels that know nothing of data sets or learners. Prediction uses nothing in `solve`.

mod entries;
mod lanes;
mod logistic;
mod prefetch;
mod random;
mod simd;
#[cfg(feature = "train")]
mod solve;
mod sort;

#[cfg(feature = "train")]
pub(crate) use solve::*;
pub(crate) use {entries::*, lanes::*, logistic::*, prefetch::*, random::*, simd::*, sort::*};
