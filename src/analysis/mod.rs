//! Explaining a fitted model: its weights by name, how stable its selection is, and error bounds.

mod bound;
mod ccnet_bound;
mod margin_bound;
mod report;
mod stability;

pub use bound::{Assumption, Bound};
pub use ccnet_bound::{ccnet_bound, margin_loss};
pub use margin_bound::margin_bound;
pub use report::{FeatureReport, LabelWeights};
pub use stability::{Selections, Stability};
