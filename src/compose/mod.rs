//! Estimators made of other estimators: pipelines, decision rules and grid search.

mod decision;
mod grid;
mod pipeline;
mod recall;
mod rule;
mod search;
mod thresholds;

pub use decision::Basis;
pub(crate) use decision::{Cut, Decision};
pub use grid::Grid;
pub use pipeline::{Pipeline, PipelineParams};
pub use rule::DecisionRule;
pub use search::{Candidate, GridSearch, GridSearchParams};
