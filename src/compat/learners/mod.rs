//! linfa 0.8's learners as the links of a chain.

mod classifier;
mod linear;
mod logistic;

use ndarray::Array2;

use crate::error::{Error, Result};
use crate::learner::contract::BinaryTask;

pub use classifier::{LinfaClassifier, LinfaModel};
pub use linear::LinfaLinear;
pub use logistic::LinfaLogistic;

/// The largest dense copy of sparse data that a link may make: 1 GiB.
const MAX_DENSE_CELLS: u64 = 1 << 27;

/// linfa's learners take only dense, finite data, and most ignore row weights.
fn dense_copy(task: &BinaryTask<'_>, uses_weights: bool) -> Result<Array2<f64>> {
    task.data().require_finite()?;
    if task.weights().is_some() && !uses_weights {
        return Err(Error::unsupported(
            "this linfa learner would ignore the link's row weights",
            "use a learner that supports weights, such as `Logistic`",
        ));
    }
    let inputs = task.inputs();
    let cells = inputs.nrows() as u64 * inputs.ncols() as u64;
    if inputs.features().is_sparse() && cells > MAX_DENSE_CELLS {
        return Err(Error::LimitExceeded {
            what: "the number of cells in a dense copy for a linfa learner".into(),
            found: cells,
            limit: MAX_DENSE_CELLS,
            instead: "use a learner that keeps data sparse, such as `Logistic`".into(),
        });
    }
    Ok(inputs.to_dense())
}
