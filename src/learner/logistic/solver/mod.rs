//! Ridge logistic regression: minimise Σᵢ sᵢ·log(1 + exp(−tᵢ w·zᵢ)) + ½ Σⱼ dⱼwⱼ²/C.
//!
//! A truncated Newton method (Lin, Weng & Keerthi 2008) solves eight problems on one design in
//! lockstep, a SIMD lane each. Lanes never mix, so a solution does not depend on its companions.

mod newton;
mod passes;
mod precondition;
mod regression;

use rayon::prelude::*;

pub(crate) use regression::Regression;

use crate::data::Design;
use crate::error::Result;
use crate::numeric::lanes::LANES;
use crate::observe::Observer;

/// When a solve ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Stopping {
    /// The limit on √(gᵀM⁻¹g / null loss), with g the gradient and M the preconditioner.
    pub(crate) tolerance: f64,
    pub(crate) max_iterations: usize,
}

impl Stopping {
    /// Enough to compare held-out losses.
    pub(crate) const ROUGH: Self = Self {
        tolerance: 1e-2,
        max_iterations: 30,
    };
}

/// Solves the problems, eight at a time and in parallel.
pub(crate) fn solve<'a, 'b: 'a>(
    design: &Design<'_>,
    regressions: impl IntoIterator<Item = &'a mut Regression<'b>>,
    stopping: Stopping,
    observer: &Observer<'_>,
) -> Result<()> {
    let mut regressions: Vec<_> = regressions.into_iter().collect();
    let batches = regressions.par_chunks_mut(LANES).with_max_len(1);
    let outcomes: Vec<Result<()>> = batches
        .map(|batch| newton::solve(design, batch, stopping, observer))
        .collect();
    outcomes.into_iter().collect()
}
