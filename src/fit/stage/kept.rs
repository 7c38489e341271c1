//! What a refit keeps of an earlier model's second stage.

use std::sync::Arc;

use super::{Names, StageFit};
use crate::data::TrainingSet;
use crate::error::Result;
use crate::model::{ClassifierChain, MultiLabelModel, SecondStage};

/// Once the rows have grown or shrunk by this factor, the links' margins mean something else.
const MOST_CHANGE: f64 = 1.25;
/// The number of rows from which the stage's weights were learnt.
const ROWS: &str = "stage_rows";

#[derive(Clone)]
pub(crate) struct KeptStage {
    pub(crate) stage: Arc<SecondStage>,
    rows: usize,
}

impl KeptStage {
    pub(crate) fn of(chain: &ClassifierChain) -> Option<Self> {
        Some(Self {
            stage: chain.stage.clone()?,
            rows: chain.schema().recipe.find(ROWS).unwrap_or(0),
        })
    }

    fn suits(&self, data: &TrainingSet<'_>) -> bool {
        let change = data.nrows() as f64 / self.rows as f64;
        (1.0 / MOST_CHANGE..=MOST_CHANGE).contains(&change)
    }

    /// The earlier weights, unless they must be learnt again on `data`.
    pub(crate) fn fit(&self, data: &TrainingSet<'_>) -> Option<StageFit> {
        (self.suits(data)).then(|| StageFit::as_in(&self.stage, data.nlabels()))
    }

    pub(crate) fn names(kept: Option<&Self>, data: &TrainingSet<'_>) -> Result<Names> {
        Names::judged(data, kept.map(|it| &*it.stage))
    }

    /// `data`, with a record of the rows that its stage's weights will be from. So many small additions count as one large one.
    pub(crate) fn recording<'a>(kept: Option<&Self>, data: &TrainingSet<'a>) -> TrainingSet<'a> {
        let rows = kept.filter(|it| it.suits(data)).map(|it| it.rows);
        data.recording(ROWS, &rows.unwrap_or(data.nrows()))
    }
}
