//! Elastic-net logistic regression along a path of penalties.
//!
//! Minimises `Σ wᵢ·logloss(yᵢ, θ·zᵢ + b) + Σ (λ₁·|fⱼθⱼ| + λ₂·(fⱼθⱼ)²)`, where the weights sum to
//! 1 and `fⱼ` is input j's standard deviation, or 1. The problem and the path are those of
//! Friedman, Hastie & Tibshirani (2010). A user's factor multiplies both of an input's terms. The
//! method is proximal Newton on a working set, whose Hessian is kept for as long as it gives fast progress.

mod coordinate;
mod gradient;
mod gram;
mod link_data;
mod newton;
mod path;
mod quadratic;

pub(crate) use link_data::{LinkData, Settings};
pub(crate) use newton::{Penalty, Solver};
pub(crate) use path::Path;
