//! Kernels that know nothing of data sets or learners. Prediction uses nothing in `solve`.

pub(crate) mod entries;
pub(crate) mod lanes;
pub(crate) mod logistic;
pub(crate) mod prefetch;
pub(crate) mod simd;
#[cfg(feature = "train")]
mod solve;
pub(crate) mod sort;

#[cfg(feature = "train")]
pub(crate) use solve::{aligned, conjugate, dense, gram, line_search, normal, rows, tile};
