//! Choosing features for all labels together.

mod budget;
mod cost;
pub(crate) mod short_list;
mod step;

use crate::data::{FeatureMatrix, Features, SparseBuilder};

pub use budget::FeatureBudget;
pub use short_list::ShortList;
pub use step::{FittedSelection, SelectByModel};

/// Copies the `kept` columns, which ascend, without their names.
fn keep_columns(x: &Features<'_>, kept: &[usize]) -> FeatureMatrix {
    if !x.is_sparse() {
        let cells = |row| {
            kept.iter()
                .map(move |&column| x.stored_row(row).get(column))
        };
        let values: Vec<f64> = (0..x.nrows()).flat_map(cells).collect();
        return Features::dense(x.nrows(), kept.len(), values);
    }
    let mut builder = SparseBuilder::new();
    for row in 0..x.nrows() {
        let renumber = |(column, value)| Some((kept.binary_search(&column).ok()?, value));
        builder.push_row(x.row(row).filter_map(renumber));
    }
    builder.finish(kept.len())
}
