//! Private numerics: shared kernels, then a solver for each learner.

pub(crate) mod aligned;
pub(crate) mod dense;
pub(crate) mod design;
pub(crate) mod eigen;
pub(crate) mod lanes;
pub(crate) mod simd;

pub(crate) mod elastic;
pub(crate) mod ridge;
pub(crate) mod svm;
pub(crate) mod tree;
