//! Explaining a fitted model: its weights by name, odds ratios, how good its risks are, how stable
//! its selection is, and error bounds.

mod bound;
mod calibration;
mod ccnet_bound;
mod dependence;
mod margin_bound;
mod odds;
mod outcomes;
mod rare;
mod report;
mod risk;
mod stability;
mod stand_ins;
mod study;

pub use bound::{Assumption, Bound};
pub use calibration::{CalibrationBin, NetBenefit};
pub use ccnet_bound::{ccnet_bound, margin_loss};
pub use margin_bound::margin_bound;
#[cfg(feature = "plot")]
pub(crate) use odds::{FINDING, Source, significant};
pub use odds::{LabelOdds, OddsParams, OddsRatio, OddsRatios};
#[cfg(feature = "plot")]
pub(crate) use outcomes::Outcomes;
pub use rare::rare_features;
#[cfg(feature = "plot")]
pub(crate) use report::plain_list;
#[cfg(any(feature = "io", feature = "plot"))]
pub(crate) use report::plain_name;
pub use report::{FeatureReport, LabelWeights};
pub use risk::{LabelRisk, RiskReport};
pub use stability::{Selections, Stability};
pub use stand_ins::{StandIns, stand_ins};
#[cfg(feature = "plot")]
pub(crate) use study::{Input, Study};
