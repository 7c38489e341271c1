//! Odds ratios that allow for the selection of their features, and q-values.

mod confounders;
mod display;
mod gaps;
mod plan;
mod q_values;
mod ratios;
mod refit;
mod truncated;

pub use plan::OddsParams;
pub use ratios::{LabelOdds, OddsRatio, OddsRatios};
#[cfg(feature = "plot")]
pub(crate) use {display::significant, q_values::FINDING, ratios::Source};
