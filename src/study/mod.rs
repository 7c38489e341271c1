//! Which features predict which labels: selection, statistics and figures.

pub mod analysis;
#[cfg(feature = "plot")]
pub mod plot;
pub(crate) mod selection;
pub mod synthetic;
