//! The methods that chains are compared with: label powerset, ML-kNN and output codes.
//!
//! Each is an ordinary [`Estimator`](crate::Estimator), and has a [preset](crate::presets).

mod code;
mod knn;
mod powerset;

use crate::data::TrainingSet;

pub use crate::model::baselines::{LabelPowerset, MlKnn, OutputCode};
pub use code::{Decoding, Encoding, OutputCodeParams};
pub use knn::MlKnnParams;
pub use powerset::PowersetParams;

/// Each label's value, if it is the same in all training rows.
fn constant_values(data: &TrainingSet<'_>) -> Vec<Option<bool>> {
    (0..data.nlabels())
        .map(|label| data.constant_value(label))
        .collect()
}
