//! The scores by which a tagger ranks, and which it explains.

use ndarray::Array2;

use crate::data::Features;
use crate::error::Result;
use crate::model::{AnyModel, MultiLabelModel, Needs, require_numbers, require_probabilities};
use crate::numeric::logistic::log_odds;

/// A row of each per example.
pub(super) struct Scores {
    /// As [`Tag::score`](super::Tag::score).
    pub(super) scores: Array2<f64>,
    pub(super) probabilities: Option<Array2<f64>>,
    pub(super) labels: Option<Array2<bool>>,
}

impl Scores {
    pub(super) fn of(model: &AnyModel, x: &Features<'_>, labels: bool) -> Result<Self> {
        let outputs = model.outputs(
            x,
            Needs {
                ranking: true,
                ..Needs::new(labels, false, true)
            },
        )?;
        let (shape, names) = ((x.nrows(), model.nlabels()), model.schema().label_names());
        let scores = match (outputs.ranking, &outputs.probabilities) {
            (Some(ranking), _) => ranking,
            (None, Some(all)) => {
                require_probabilities(all.view(), shape, names)?;
                all.mapv(log_odds)
            }
            (None, None) => {
                let scores = model.decision_function(x)?;
                require_numbers(scores.view(), shape, names)?;
                scores
            }
        };
        Ok(Self {
            scores,
            probabilities: outputs.probabilities,
            labels: outputs.labels,
        })
    }
}
