//! Odds ratios that allow for the selection of their features, and q-values.

mod confounders;
mod display;
mod gaps;
mod plan;
mod q_values;
mod ratios;
mod refit;
mod truncated;

#[cfg(feature = "plot")]
pub(crate) use display::significant;
pub use plan::OddsParams;
#[cfg(feature = "plot")]
pub(crate) use q_values::FINDING;
#[cfg(feature = "plot")]
pub(crate) use ratios::Source;
pub use ratios::{LabelOdds, OddsRatio, OddsRatios};
