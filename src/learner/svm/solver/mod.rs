//! The squared-hinge SVM: minimise ½‖w‖² + Σ cᵢ max(0, 1 − tᵢ w·zᵢ)², where t = ±1, z includes
//! the intercept's 1, and cᵢ is C times the row's weight.
//!
//! The dual variables are kept signed: β = αt, so that w = Σ βᵢzᵢ at the optimum. A row is
//! *active* if its margin t w·z is below 1, which is where β is not zero.
//!
//! No one method wins on all data. Coordinate descent starts on sparse or large problems, and hands
//! over to Newton's method once its progress shows that to be cheaper. `docs/performance.md` has the
//! overview.

mod batch;
mod coordinate_descent;
mod cost_model;
mod directions;
mod iterate;
mod large_features;
mod newton;
mod pivoting;
mod problem;
mod proximal_point;
mod pruner;
#[cfg(test)]
mod tests;

pub(super) use batch::BATCH_SIZE;
pub(super) use problem::{LinkSpec, Svm};
pub(super) use pruner::SvmPruner;
