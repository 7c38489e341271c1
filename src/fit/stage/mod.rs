//! Fitting a [`SecondStage`](crate::model::SecondStage) on rows that the links have not seen.

mod cells;
mod counts;
mod evidence;
mod kept;
mod names;
mod regression;
mod threshold;
mod trial;

pub(crate) use cells::HeldOutCells;
pub(crate) use kept::KeptStage;
pub(crate) use names::Names;
pub(crate) use regression::StageFit;
pub(crate) use trial::{FEWEST_GROUPS, extended_stage, fit_stage, trial_brier_score};
