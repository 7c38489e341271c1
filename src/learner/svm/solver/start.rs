//! Where a solver starts.

use super::objective::{LinkSpec, Svm};
use crate::numeric::simd::vectorised;

/// An iterate of the same label, with some or all of the present parents.
#[derive(Clone)]
pub(super) enum Start {
    Cold,
    Primal(Vec<f64>),
    /// Primal, with each row's 1 − margin, which saves a pass over the rows.
    Scored {
        weights: Vec<f64>,
        shortfalls: Vec<f64>,
    },
    /// The rows with non-zero β, the parents that it was found with, and the heavy columns' weights.
    Dual {
        betas: Vec<(u32, f64)>,
        parents: Vec<usize>,
        heavy: Vec<f64>,
    },
}

impl Start {
    pub(super) fn dual(betas: Vec<(u32, f64)>, link: LinkSpec<'_>, heavy: Vec<f64>) -> Self {
        Self::Dual {
            betas,
            parents: link.parents.to_vec(),
            heavy,
        }
    }

    /// The weights, which are zero for any new parent.
    pub(super) fn weights(&self, svm: &Svm<'_>) -> Vec<f64> {
        let mut weights = vec![0.0; svm.design.width()];
        match self {
            Self::Cold => {}
            Self::Primal(known) | Self::Scored { weights: known, .. } => {
                weights.copy_from_slice(known)
            }
            Self::Dual {
                betas,
                parents,
                heavy,
            } => {
                vectorised(
                    #[inline(always)]
                    |simd| {
                        for &(row, beta) in betas {
                            svm.design
                                .row(row as usize)
                                .add_to(simd, &mut weights, beta);
                        }
                    },
                );
                svm.restrict(&mut weights, &svm.parent_mask(parents));
                svm.heavy().place(heavy, &mut weights);
            }
        }
        weights
    }

    /// Empty unless the start is dual. A solver that wants β starts cold from any other.
    pub(super) fn betas(&self) -> &[(u32, f64)] {
        match self {
            Self::Dual { betas, .. } => betas,
            Self::Cold | Self::Primal(_) | Self::Scored { .. } => &[],
        }
    }

    /// Empty unless the start is dual.
    pub(super) fn heavy_weights(&self) -> &[f64] {
        match self {
            Self::Dual { heavy, .. } => heavy,
            Self::Cold | Self::Primal(_) | Self::Scored { .. } => &[],
        }
    }

    pub(super) fn bytes(&self) -> usize {
        match self {
            Self::Cold => 0,
            Self::Primal(weights) => size_of_val(&weights[..]),
            Self::Scored {
                weights,
                shortfalls,
            } => size_of_val(&weights[..]) + size_of_val(&shortfalls[..]),
            Self::Dual {
                betas,
                parents,
                heavy,
            } => size_of_val(&betas[..]) + size_of_val(&parents[..]) + size_of_val(&heavy[..]),
        }
    }
}
