//! Estimators made of other estimators: pipelines, decision rules, blends and grid search.

mod blend;
mod curve;
mod decision;
mod grid;
mod innermost;
mod pipeline;
mod recall;
mod rule;
mod search;
mod thresholds;

pub use blend::{Blend, BlendParams};
pub(crate) use curve::Curve;
pub use decision::Basis;
pub(crate) use decision::{Cut, Decision, Thresholds};
pub use grid::Grid;
pub(crate) use innermost::Innermost;
pub use pipeline::{Pipeline, PipelineParams};
pub use rule::DecisionRule;
pub use search::{Candidate, GridSearch, GridSearchParams};
pub(crate) use thresholds::{FEWEST_FOR_THRESHOLD, tune_thresholds};
