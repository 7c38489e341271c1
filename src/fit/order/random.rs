//! A seeded random order.

use crate::error::Result;
use crate::fit::{ChainOrderer, ChainPlan, LinkFitter};
use crate::random::permutation;

/// A uniformly random label order, fixed by a seed: the generalised classifier chain, GCC.
///
/// ```
/// use linfa_multilabel::{RandomOrder, presets};
///
/// let params = presets::cc().order(RandomOrder::new(7));
/// ```
#[doc(alias = "GCC")]
#[derive(Clone, Debug, PartialEq)]
pub struct RandomOrder {
    seed: u64,
}

impl RandomOrder {
    /// The order that this seed gives, in every version of the crate.
    pub fn new(seed: u64) -> Self {
        Self { seed }
    }
}

impl ChainOrderer for RandomOrder {
    fn plan(&self, fitter: &LinkFitter<'_>) -> Result<ChainPlan> {
        Ok(ChainPlan::from_order(permutation(
            fitter.data().nlabels(),
            self.seed,
        )))
    }
}
