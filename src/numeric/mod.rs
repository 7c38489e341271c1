//! Kernels that know nothing of data sets or learners.

pub(crate) mod aligned;
pub(crate) mod conjugate;
pub(crate) mod dense;
pub(crate) mod eigen;
pub(crate) mod gram;
pub(crate) mod lanes;
pub(crate) mod line_search;
pub(crate) mod logistic;
pub(crate) mod normal;
pub(crate) mod prefetch;
pub(crate) mod rows;
pub(crate) mod series;
pub(crate) mod simd;
pub(crate) mod sort;
pub(crate) mod tile;
