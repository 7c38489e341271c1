//! Explaining a fitted model: its weights by name, odds ratios, how good its risks are, how stable
//! its selection is, and error bounds.

mod bound;
mod ccnet_bound;
mod listed;
mod margin_bound;
mod odds;
mod rare;
mod report;
mod risk;
mod stability;

pub use bound::{Assumption, Bound};
pub use ccnet_bound::{ccnet_bound, margin_loss};
pub use margin_bound::margin_bound;
pub use odds::{LabelOdds, OddsRatio, OddsRatios};
pub use rare::rare_features;
pub use report::{FeatureReport, LabelWeights};
pub use risk::{CalibrationBin, LabelRisk, RiskReport};
pub use stability::{Selections, Stability};
#[cfg(feature = "plot")]
pub(crate) use {listed::Listed, odds::significant, report::plain_name, risk::Outcomes};
