//! The fitted models of the methods that chains are compared with.

pub(crate) mod code;
pub(crate) mod knn;
pub(crate) mod powerset;

use crate::data::Schema;
use crate::numeric::CERTAIN_SCORE;
use crate::warning::Warning;

pub use code::OutputCode;
pub use knn::MlKnn;
pub use powerset::LabelPowerset;

pub(crate) fn constant_warnings(schema: &Schema, constants: &[Option<bool>]) -> Vec<Warning> {
    let warning = |(label, value): (usize, &Option<bool>)| {
        let label = schema.label(label);
        value.map(|value| Warning::ConstantLabel { label, value })
    };
    constants.iter().enumerate().filter_map(warning).collect()
}

/// The log-odds that a constant label gets, as from a constant link.
pub(crate) fn certain_score(value: bool) -> f64 {
    if value { CERTAIN_SCORE } else { -CERTAIN_SCORE }
}
