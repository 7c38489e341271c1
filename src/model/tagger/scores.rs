//! The scores by which a tagger ranks, and which it explains.

use std::any::Any;

use ndarray::Array2;

use crate::data::Features;
use crate::error::Result;
use crate::evaluation::metrics::{require_numbers, require_probabilities};
use crate::evaluation::validation::if_supported;
use crate::fit::compose::{Curve, Innermost};
use crate::fit::estimator::BinaryRelevance;
use crate::model::{AnyModel, MultiLabelModel};
use crate::numeric::logistic::log_odds;

/// A row of each per example.
pub(super) struct Scores {
    /// As [`Tag::score`](super::Tag::score).
    pub(super) scores: Array2<f64>,
    pub(super) probabilities: Option<Array2<f64>>,
}

impl Scores {
    pub(super) fn of(model: &AnyModel, x: &Features<'_>) -> Result<Self> {
        let innermost = Innermost::of(model);
        // Its own log-odds keep their digits where the probabilities round to 1.
        if let Some(relevance) = (innermost.model as &dyn Any).downcast_ref::<BinaryRelevance>() {
            let scores = relevance.decision_function(&innermost.transform(x.view())?)?;
            let probabilities = (relevance.sequence.gives_probabilities())
                .then(|| scores.mapv(|score| Curve::or_sigmoid(innermost.curve, score)));
            return Ok(Self {
                scores,
                probabilities,
            });
        }
        let (shape, names) = ((x.nrows(), model.nlabels()), model.schema().label_names());
        let probabilities = if_supported(model.probabilities(x))?;
        let scores = match &probabilities {
            Some(all) => {
                require_probabilities(all.view(), shape, names).map(|()| all.mapv(log_odds))?
            }
            None => model.decision_function(x)?,
        };
        require_numbers(scores.view(), shape, names)?;
        Ok(Self {
            scores,
            probabilities,
        })
    }
}
