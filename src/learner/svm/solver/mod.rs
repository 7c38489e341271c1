//! The squared-hinge SVM: minimise ½‖w‖² + Σ cᵢ max(0, 1 − tᵢ w·zᵢ)², where t = ±1, z includes
//! the intercept's 1, and cᵢ is C times the row's weight.
//!
//! The dual variables are kept signed: β = αt, so that w = Σ βᵢzᵢ at the optimum. A row is
//! *active* if its margin t w·z is below 1, which is where β is not zero.
//!
//! No one method wins on all data. Coordinate descent starts on sparse or large problems, and hands
//! over to Newton's method once its progress shows that to be cheaper. `docs/performance.md` has the
//! overview. `axes.rs`, `heavy.rs` and `stages.rs` keep large features from stalling either.

mod amended;
mod axes;
mod ball;
mod base;
mod batch;
mod conjugate;
mod coordinate;
mod effort;
mod gram;
mod heavy;
mod iterate;
mod kept;
mod lagging;
mod momentum;
mod newton;
mod objective;
mod pivot;
mod polish;
mod pruner;
mod row_products;
mod stages;
mod start;
#[cfg(test)]
mod tests;
mod visits;

pub(super) use batch::BATCH_SIZE;
pub(super) use objective::{LinkSpec, Svm};
pub(super) use pruner::SvmPruner;
