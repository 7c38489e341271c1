//! Asking a model for several outputs at once, and checking and ranking them.

use std::ops::BitOr;

use ndarray::{Array2, ArrayView1, ArrayView2};

use crate::error::{Error, Named, Result, require_count};
use crate::numeric::{greatest, sigmoid, sort_by_value};

/// Which outputs [`MultiLabelModel::outputs`](crate::MultiLabelModel::outputs) is to give. Join the
/// constants with `|`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Needs {
    /// The predicted labels.
    pub labels: bool,
    /// The scores of `decision_function`.
    pub scores: bool,
    /// The probabilities, if the model gives any.
    pub probabilities: bool,
    pub(crate) ranking: bool,
}

impl Needs {
    /// The predicted labels.
    pub const LABELS: Self = Self::new(true, false, false);
    /// The scores of `decision_function`.
    pub const SCORES: Self = Self::new(false, true, false);
    /// The probabilities, if the model gives any.
    pub const PROBABILITIES: Self = Self::new(false, false, true);
    /// The labels, the scores and any probabilities.
    pub const ALL: Self = Self::new(true, true, true);

    pub(crate) const fn new(labels: bool, scores: bool, probabilities: bool) -> Self {
        Self {
            labels,
            scores,
            probabilities,
            ranking: false,
        }
    }
}

impl BitOr for Needs {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            labels: self.labels | other.labels,
            scores: self.scores | other.scores,
            probabilities: self.probabilities | other.probabilities,
            ranking: self.ranking | other.ranking,
        }
    }
}

/// A model's outputs, each with a row per example and a column per label. One that was not asked for is `None`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outputs {
    /// What `try_predict` gives.
    pub labels: Option<Array2<bool>>,
    /// What `decision_function` gives.
    pub scores: Option<Array2<f64>>,
    /// What `probabilities` gives. It is `None` too if the model has none.
    pub probabilities: Option<Array2<f64>>,
    /// The links' own scores, for a `Tagger` to rank by. A model gives them if it has no probabilities, or if
    /// they are log-odds, which keep their digits where a probability rounds to 1.
    pub(crate) ranking: Option<Array2<f64>>,
}

impl Outputs {
    /// The outputs of a model that predicts the labels whose scores are above 0.
    pub(super) fn of_scores(mut scores: Array2<f64>, are_log_odds: bool, needs: Needs) -> Self {
        let mut outputs = Self {
            labels: needs.labels.then(|| scores.mapv(|score| score > 0.0)),
            ..Self::default()
        };
        if needs.probabilities && are_log_odds {
            // A table of many labels is too large to copy for nothing.
            let copy = if needs.scores {
                scores.clone()
            } else {
                std::mem::take(&mut scores)
            };
            outputs.probabilities = Some(copy.mapv_into(sigmoid));
        }
        outputs.scores = needs.scores.then_some(scores);
        outputs
    }

    /// The outputs of a model whose scores are its probabilities.
    pub(super) fn of_probabilities(
        labels: Option<Array2<bool>>,
        probabilities: Option<Array2<f64>>,
        needs: Needs,
    ) -> Self {
        let mut outputs = Self {
            labels,
            ..Self::default()
        };
        match (needs.scores, needs.probabilities) {
            (true, true) => {
                (outputs.scores, outputs.probabilities) = (probabilities.clone(), probabilities)
            }
            (true, false) => outputs.scores = probabilities,
            (false, true) => outputs.probabilities = probabilities,
            (false, false) => {}
        }
        outputs
    }
}

/// An output that was asked for. Only a user's model can lack one.
pub(crate) fn required<T>(output: Option<Array2<T>>) -> Result<Array2<T>> {
    output.ok_or_else(|| Error::custom("the model's `outputs` left out one that was needed"))
}

pub(crate) fn no_probabilities() -> Error {
    Error::unsupported(
        "this model gives no probabilities",
        "rank by `decision_function`, or fit with a logistic learner, as `presets::pcc()` does",
    )
}

/// Turns "the model cannot do this" into `None`.
pub(crate) fn if_supported<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(Error::Unsupported { .. }) => Ok(None),
        result => result.map(Some),
    }
}

/// Refuses scores of the wrong shape, and NaN. Infinities rank like any other score.
pub(crate) fn require_numbers(
    scores: ArrayView2<'_, f64>,
    (nrows, nlabels): (usize, usize),
    label_names: Option<&[String]>,
) -> Result<()> {
    require_count("rows of scores", nrows, scores.nrows())?;
    require_count("scores per row", nlabels, scores.ncols())?;
    let Some(cell) = scores.iter().position(|score| score.is_nan()) else {
        return Ok(());
    };
    let (row, label) = (cell / nlabels, Named::among(label_names, cell % nlabels));
    let value = format!("NaN in row {row} (from 0), label {label}");
    Err(Error::invalid_parameter("a score", value, "a number"))
}

/// As [`require_numbers`], and each must be from 0 to 1.
pub(crate) fn require_probabilities(
    probabilities: ArrayView2<'_, f64>,
    shape: (usize, usize),
    label_names: Option<&[String]>,
) -> Result<()> {
    require_numbers(probabilities, shape, label_names)?;
    let mut cells = probabilities.indexed_iter();
    let Some(((row, label), value)) = cells.find(|(_, p)| !(0.0..=1.0).contains(*p)) else {
        return Ok(());
    };
    let label = Named::among(label_names, label);
    let value = format!("{value} in row {row} (from 0), label {label}");
    Err(Error::invalid_parameter(
        "a probability",
        value,
        "from 0 to 1",
    ))
}

/// The `count` labels of highest score, highest first. Ties go to the lower index.
pub(crate) fn ranked(scores: ArrayView1<'_, f64>, count: usize) -> Vec<usize> {
    /// So few are quicker to keep in order than to select and sort.
    const FEW: usize = 8;
    if (1..=FEW).contains(&count) {
        let mut labels: Vec<usize> = Vec::with_capacity(count + 1);
        for (label, &score) in scores.iter().enumerate() {
            if labels
                .get(count - 1)
                .is_none_or(|&last| score > scores[last])
            {
                labels.insert(labels.partition_point(|&it| scores[it] >= score), label);
                labels.truncate(count);
            }
        }
        return labels;
    }
    let mut labels = top_labels(scores, count);
    // Adding 0 makes -0 tie with 0.
    sort_by_value(&mut labels, |&label| -(scores[label] + 0.0));
    labels
}

/// The `count` labels of highest score, ascending. Ties go to the lower index.
pub(crate) fn top_labels(scores: ArrayView1<'_, f64>, count: usize) -> Vec<usize> {
    greatest(&Vec::from_iter(scores.iter().map(|it| it + 0.0)), count)
}
