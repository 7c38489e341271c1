//! A fitted decision rule: from a model's outputs to label sets.

use ndarray::{Array2, ArrayView2, aview1};

use crate::data::Features;
use crate::error::Result;
use crate::evaluation::metrics::{require_numbers, top_labels};
use crate::model::MultiLabelModel;

/// Which of a model's outputs a [`DecisionRule`](crate::DecisionRule) reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Basis {
    /// [`MultiLabelModel::probabilities`], from 0 to 1. Not every model has them.
    Probabilities,
    /// [`MultiLabelModel::decision_function`], on the model's own scale.
    Scores,
}

impl Basis {
    pub(super) fn read(self, model: &dyn MultiLabelModel, x: &Features<'_>) -> Result<Array2<f64>> {
        let values = match self {
            Self::Probabilities => model.probabilities(x)?,
            Self::Scores => model.decision_function(x)?,
        };
        let shape = (x.nrows(), model.nlabels());
        require_numbers(values.view(), shape, model.schema().label_names())?;
        Ok(values)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Decision {
    pub(crate) cut: Cut,
    pub(crate) basis: Basis,
    pub(crate) at_least_one: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Cut {
    /// The model's own predictions.
    Model,
    /// One per label, none NaN. A label is predicted above its threshold.
    Thresholds(Vec<f64>),
    /// From 1 to the number of labels.
    TopK(usize),
}

/// As [`Cut::Thresholds`], for a model that applies them to its own probabilities.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Thresholds {
    pub(crate) values: Vec<f64>,
    pub(crate) at_least_one: bool,
}

impl Thresholds {
    pub(crate) fn predict(&self, probabilities: ArrayView2<'_, f64>) -> Array2<bool> {
        above(probabilities, &self.values, self.at_least_one)
    }
}

impl Decision {
    pub(super) fn predict(
        &self,
        model: &dyn MultiLabelModel,
        x: &Features<'_>,
    ) -> Result<Array2<bool>> {
        match &self.cut {
            Cut::Model if self.at_least_one => {
                self.fill_empty_rows(model.try_predict(x)?, model, x)
            }
            Cut::Model => model.try_predict(x),
            Cut::Thresholds(thresholds) => {
                let values = self.basis.read(model, x)?;
                Ok(above(values.view(), thresholds, self.at_least_one))
            }
            Cut::TopK(k) => Ok(top_k(self.basis.read(model, x)?.view(), *k)),
        }
    }

    /// Reads the model's values for the empty rows alone, since they can be costly.
    fn fill_empty_rows(
        &self,
        mut predicted: Array2<bool>,
        model: &dyn MultiLabelModel,
        x: &Features<'_>,
    ) -> Result<Array2<bool>> {
        let is_empty = |&row: &usize| !predicted.row(row).iter().any(|&on| on);
        let empty: Vec<usize> = (0..predicted.nrows()).filter(is_empty).collect();
        if !empty.is_empty() {
            let values = self.basis.read(model, &x.select_rows(&empty)?)?;
            for (&row, values) in empty.iter().zip(values.rows()) {
                predicted[[row, top_labels(values, 1)[0]]] = true;
            }
        }
        Ok(predicted)
    }
}

pub(super) fn above(
    values: ArrayView2<'_, f64>,
    thresholds: &[f64],
    at_least_one: bool,
) -> Array2<bool> {
    let mut predicted = Array2::default(values.dim());
    for (mut labels, values) in predicted.rows_mut().into_iter().zip(values.rows()) {
        let cells = ndarray::Zip::from(&mut labels)
            .and(values)
            .and(aview1(thresholds));
        cells.for_each(|on, value, threshold| *on = value > threshold);
        if at_least_one && !labels.iter().any(|&on| on) {
            labels[top_labels(values, 1)[0]] = true;
        }
    }
    predicted
}

fn top_k(values: ArrayView2<'_, f64>, k: usize) -> Array2<bool> {
    let mut predicted = Array2::default(values.dim());
    for (row, values) in values.rows().into_iter().enumerate() {
        for label in top_labels(values, k) {
            predicted[[row, label]] = true;
        }
    }
    predicted
}
