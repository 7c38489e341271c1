//! Choosing features for all labels together.

mod budget;
mod cost;
pub(crate) mod short_list;
mod step;

use crate::model::keep_columns;

pub use budget::FeatureBudget;
pub use short_list::ShortList;
pub use step::SelectByModel;
