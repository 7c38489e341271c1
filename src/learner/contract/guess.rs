//! Guessing a label from the features, to stand in as a parent where it is unknown.

use crate::data::{Guess, TrainingSet};
use crate::error::{Error, Result, require_count};
use crate::model::link::{BinaryModel, Inputs};
use crate::numeric::logistic::sigmoid;

/// `model` reads no parents. Its probabilities lose less than its predictions do, if it gives any.
pub(crate) fn guess(
    model: &dyn BinaryModel,
    data: &TrainingSet<'_>,
    label: usize,
) -> Result<Guess> {
    let scores = model.decision_function(&Inputs::of(data, &[]))?;
    require_count("scores from a link", data.nrows(), scores.len())?;
    if let Some(row) = (data.labels().unknown_rows(label)).find(|&row| scores[row].is_nan()) {
        let (row, label) = (data.records().origin(row), data.schema().label(label));
        return Err(Error::nan_score(row, label));
    }
    Ok(match model.gives_probabilities() {
        true => Guess::Chances(scores.into_iter().map(sigmoid).collect()),
        false => Guess::Values(scores.into_iter().map(|score| score > 0.0).collect()),
    })
}
