//! Everything that predicts. Nothing here needs a solver.

pub(crate) mod baselines;
mod blend;
mod chain;
mod chains;
mod consistency;
mod decision;
#[cfg(feature = "train")]
mod estimator;
mod forest;
mod inference;
mod interface;
mod link;
mod outputs;
mod part;
mod pipeline;
mod search;
mod step;
mod structure;
pub(crate) mod tagger;

#[cfg(feature = "train")]
pub use estimator::*;
pub use {blend::*, chains::*, decision::*, forest::*, inference::*, interface::*, link::*};
pub(crate) use {chain::*, consistency::*, structure::*};
pub use {outputs::*, part::*, pipeline::*, search::*, step::*};
