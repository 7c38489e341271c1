//! The methods that chains are compared with: label powerset, ML-kNN and output codes.
//!
//! Each is an ordinary [`Estimator`](crate::Estimator), and has a [preset](crate::presets).

pub(crate) mod code;
mod knn;
pub(crate) mod neighbours;
pub(crate) mod powerset;

use crate::data::{Schema, TrainingSet};
use crate::numeric::logistic::CERTAIN_SCORE;
use crate::warning::Warning;

pub use code::{Decoding, Encoding, OutputCode, OutputCodeParams};
pub use knn::{MlKnn, MlKnnParams};
pub use powerset::{LabelPowerset, PowersetParams};

/// Each label's value, if it is the same in all training rows.
fn constant_values(data: &TrainingSet<'_>) -> Vec<Option<bool>> {
    (0..data.nlabels())
        .map(|label| data.constant_value(label))
        .collect()
}

pub(crate) fn constant_warnings(schema: &Schema, constants: &[Option<bool>]) -> Vec<Warning> {
    let warning = |(label, value): (usize, &Option<bool>)| {
        let label = schema.label(label);
        value.map(|value| Warning::ConstantLabel { label, value })
    };
    constants.iter().enumerate().filter_map(warning).collect()
}

/// The log-odds that a constant label gets, as from a constant link.
fn certain_score(value: bool) -> f64 {
    if value { CERTAIN_SCORE } else { -CERTAIN_SCORE }
}
