//! Estimators made of other estimators: pipelines, decision rules, blends and grid search.

mod blend;
mod pipeline;
mod precision;
mod rule;
mod search;
mod thresholds;

pub use blend::BlendParams;
pub use pipeline::PipelineParams;
pub use rule::DecisionRule;
pub use search::{Grid, GridSearchParams};
pub(crate) use thresholds::{FEWEST_FOR_THRESHOLD, tune_thresholds};
