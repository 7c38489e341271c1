//! Predictions beside the truth, checked once for every metric.

use std::sync::Arc;

use ndarray::{Array2, ArrayView2, AsArray, Ix2};

use crate::data::{AsLabels, RowInfo, checked_label_names};
use crate::error::{Error, Named, Result, require_count};
use crate::model::{require_numbers, require_probabilities};

/// Predictions beside the truth, ready to be scored by any [`Metric`](super::Metric) or printed as a
/// [`Report`](super::Report).
///
/// [`validation::evaluate`](crate::validation::evaluate) makes one from a model and test data.
///
/// The truth may be `None` where it is unknown. Every metric then counts the known cells alone, and
/// an average leaves out a row or label that has none.
///
/// ```
/// use linfa_multilabel::metrics::{Evaluation, Metric};
/// use linfa_multilabel::ndarray::array;
///
/// let evaluation = Evaluation::new(array![[1, 0], [0, 1]], array![[1, 0], [1, 0]])?
///     .with_scores(&array![[0.9, 0.2], [0.6, 0.4]])?
///     .with_weights([3.0, 1.0])?;
/// assert_eq!(evaluation.score(&Metric::subset_accuracy())?, 0.75);
/// assert_eq!(evaluation.score(&Metric::macro_auc())?, 1.0);
/// # Ok::<(), linfa_multilabel::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Evaluation {
    /// Never empty. The other arrays have its shape.
    pub(crate) truth: Array2<bool>,
    /// `None` if every true label is known.
    pub(crate) known: Option<Array2<bool>>,
    pub(crate) predicted: Array2<bool>,
    pub(crate) scores: Option<Array2<f64>>,
    pub(crate) probabilities: Option<Array2<f64>>,
    pub(crate) rows: RowInfo,
    pub(crate) label_names: Option<Arc<[String]>>,
    /// How many labels, at the end, the model does not know.
    pub(crate) unseen_labels: usize,
    /// The features that each fold's model read, if they were few. Empty unless it is out of fold.
    pub(crate) fold_features: Vec<Option<Vec<Named>>>,
}

impl Evaluation {
    /// Pairs true labels with predicted ones.
    ///
    /// # Errors
    /// If the shapes differ, there are no rows or no labels, a label is not 0 or 1, or a prediction is `None`.
    pub fn new(truth: impl AsLabels, predicted: impl AsLabels) -> Result<Self> {
        let known = predicted.to_known().unwrap_or_default();
        if let Some(((row, label), _)) = known.indexed_iter().find(|cell| !cell.1) {
            let value = format!("`None` in row {row} (from 0), label {label}");
            return Err(Error::invalid_parameter("a prediction", value, "0 or 1"));
        }
        Ok(Self {
            known: truth.to_known(),
            ..Self::from_labels(truth.to_labels(None)?, predicted.to_labels(None)?)?
        })
    }

    pub(crate) fn from_labels(truth: Array2<bool>, predicted: Array2<bool>) -> Result<Self> {
        require_count("predicted rows", truth.nrows(), predicted.nrows())?;
        require_count("predicted labels", truth.ncols(), predicted.ncols())?;
        if truth.is_empty() {
            let what = if truth.nrows() == 0 { "rows" } else { "labels" };
            return Err(Error::Empty { what });
        }
        Ok(Self {
            truth,
            known: None,
            predicted,
            scores: None,
            probabilities: None,
            rows: RowInfo::default(),
            label_names: None,
            unseen_labels: 0,
            fold_features: Vec::new(),
        })
    }

    /// Adds the scores that the ranking metrics and AUC read. Higher is likelier.
    ///
    /// # Errors
    /// If the shape differs from the truth's, or a score is NaN.
    pub fn with_scores<'a>(mut self, scores: impl AsArray<'a, f64, Ix2>) -> Result<Self> {
        let scores = scores.into();
        require_numbers(scores, self.truth.dim(), self.label_names())?;
        self.scores = Some(scores.to_owned());
        Ok(self)
    }

    /// Adds the probabilities that log loss reads.
    ///
    /// # Errors
    /// If the shape differs from the truth's, or a probability is not from 0 to 1.
    pub fn with_probabilities<'a>(
        mut self,
        probabilities: impl AsArray<'a, f64, Ix2>,
    ) -> Result<Self> {
        let probabilities = probabilities.into();
        require_probabilities(probabilities, self.truth.dim(), self.label_names())?;
        self.probabilities = Some(probabilities.to_owned());
        Ok(self)
    }

    /// Weights the rows: a row of weight 2 counts as two copies of it.
    ///
    /// # Errors
    /// Unless there is one finite, non-negative weight per row, and some weight is above 0.
    pub fn with_weights(mut self, weights: impl IntoIterator<Item = f64>) -> Result<Self> {
        (self.rows).set_weights(weights.into_iter().collect(), self.truth.nrows())?;
        self.rows.require_some_weight()?;
        Ok(self)
    }

    /// Names the labels, for the report.
    ///
    /// # Errors
    /// If there is not one name per label, or a name is repeated.
    pub fn with_label_names(
        mut self,
        names: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<Self> {
        let names = names.into_iter().map(Into::into).collect();
        self.label_names = Some(checked_label_names(names, self.truth.ncols())?);
        Ok(self)
    }

    /// The true labels, with a row per example. They are false where they are not [`known`](Self::known).
    pub fn truth(&self) -> ArrayView2<'_, bool> {
        self.truth.view()
    }

    /// Whether each true label is known, or `None` if all are.
    pub fn known(&self) -> Option<ArrayView2<'_, bool>> {
        self.known.as_ref().map(Array2::view)
    }

    /// Each row's name, if the data had ids.
    pub fn ids(&self) -> Option<&[String]> {
        self.rows.ids.as_ref().map(|ids| &*ids.values)
    }

    /// The predicted labels.
    pub fn predicted(&self) -> ArrayView2<'_, bool> {
        self.predicted.view()
    }

    /// The scores, if there are any.
    pub fn scores(&self) -> Option<ArrayView2<'_, f64>> {
        self.scores.as_ref().map(Array2::view)
    }

    /// The probabilities, if there are any.
    pub fn probabilities(&self) -> Option<ArrayView2<'_, f64>> {
        self.probabilities.as_ref().map(Array2::view)
    }

    /// The row weights, if there are any.
    pub fn weights(&self) -> Option<&[f64]> {
        self.rows.weights.as_deref()
    }

    /// One name per label, if they are named.
    pub fn label_names(&self) -> Option<&[String]> {
        self.label_names.as_deref()
    }

    pub(crate) fn weight(&self, row: usize) -> f64 {
        self.weights().map_or(1.0, |weights| weights[row])
    }

    pub(crate) fn is_known(&self, row: usize, label: usize) -> bool {
        self.known.as_ref().is_none_or(|known| known[[row, label]])
    }

    /// 0 if the truth is unknown.
    pub(crate) fn cell_weight(&self, row: usize, label: usize) -> f64 {
        f64::from(self.is_known(row, label)) * self.weight(row)
    }

    /// A row's weight in an average of rows: 0 if none of its labels is known.
    pub(crate) fn row_weight(&self, row: usize) -> f64 {
        f64::from((0..self.truth.ncols()).any(|label| self.is_known(row, label))) * self.weight(row)
    }

    /// A label's weight in an average of labels: 0 if it is never known, and else 1.
    pub(crate) fn label_weight(&self, label: usize) -> f64 {
        f64::from((0..self.truth.nrows()).any(|row| self.is_known(row, label)))
    }
}
