//! Explaining a fitted model: its weights by name, odds ratios, how good its risks are, how stable
//! its selection is, and error bounds.

mod bound;
mod dependence;
mod odds;
mod report;
mod risk;
mod stability;
mod stand_ins;
mod study;

pub use bound::{Assumption, Bound, ccnet_bound, margin_bound, margin_loss};
#[cfg(feature = "plot")]
pub(crate) use odds::{FINDING, Source, significant};
pub use odds::{LabelOdds, OddsParams, OddsRatio, OddsRatios};
#[cfg(feature = "plot")]
pub(crate) use report::plain_list;
#[cfg(any(feature = "io", feature = "plot"))]
pub(crate) use report::plain_name;
pub use report::{FeatureReport, LabelWeights};
#[cfg(feature = "plot")]
pub(crate) use risk::Outcomes;
pub use risk::{CalibrationBin, LabelRisk, NetBenefit, RiskReport};
pub use stability::{Selections, Stability};
pub use stand_ins::{StandIns, stand_ins};
pub use study::rare_features;
#[cfg(feature = "plot")]
pub(crate) use study::{Input, Study};
