//! A fitted decision rule: from a model's outputs to label sets.

use std::hash::Hash;

use ndarray::{Array2, ArrayView2, CowArray, aview1};

use super::{MultiLabelModel, Needs, Outputs, no_probabilities, require_numbers, top_labels};
use crate::data::{Features, Schema};
use crate::error::Result;
use crate::numeric::nth_value;

/// Which of a model's outputs a [`DecisionRule`](crate::DecisionRule) reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Basis {
    /// [`MultiLabelModel::probabilities`], from 0 to 1. Not every model has them.
    Probabilities,
    /// [`MultiLabelModel::decision_function`], on the model's own scale.
    Scores,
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

impl Basis {
    fn needs(self) -> Needs {
        match self {
            Self::Probabilities => Needs::PROBABILITIES,
            Self::Scores => Needs::SCORES,
        }
    }

    pub(crate) fn read(self, model: &dyn MultiLabelModel, x: &Features<'_>) -> Result<Array2<f64>> {
        self.take(&mut model.outputs(x, self.needs())?, model, x)
    }

    /// As [`Self::read`], with −∞ for a label that an exclusive group keeps from being predicted.
    pub(crate) fn read_possible(
        self,
        model: &dyn MultiLabelModel,
        x: &Features<'_>,
    ) -> Result<Array2<f64>> {
        let mut values = self.read(model, x)?;
        (model.schema().taxonomy.iter()).for_each(|it| it.rule_out_losers(&mut values));
        Ok(values)
    }

    fn of(self, outputs: &mut Outputs) -> &mut Option<Array2<f64>> {
        match self {
            Self::Probabilities => &mut outputs.probabilities,
            Self::Scores => &mut outputs.scores,
        }
    }

    fn take(
        self,
        outputs: &mut Outputs,
        model: &dyn MultiLabelModel,
        x: &Features<'_>,
    ) -> Result<Array2<f64>> {
        let values = self.of(outputs).take().ok_or_else(no_probabilities)?;
        let shape = (x.nrows(), model.nlabels());
        require_numbers(values.view(), shape, model.schema().label_names())?;
        Ok(values)
    }
}

impl Decision {
    /// Keeps the model's own predictions.
    pub(crate) const OF_MODEL: Self = Self {
        cut: Cut::Model,
        basis: Basis::Scores,
        at_least_one: false,
    };

    pub(crate) fn above_probabilities(thresholds: Vec<f64>, at_least_one: bool) -> Self {
        Self {
            cut: Cut::Thresholds(thresholds),
            basis: Basis::Probabilities,
            at_least_one,
        }
    }

    pub(crate) fn thresholds(&self) -> Option<&[f64]> {
        match &self.cut {
            Cut::Thresholds(thresholds) => Some(thresholds),
            Cut::Model | Cut::TopK(_) => None,
        }
    }

    /// The same rule for further labels too, which get the median threshold.
    pub(crate) fn widened(&self, nlabels: usize) -> Self {
        let mut decision = self.clone();
        if let Cut::Thresholds(thresholds) = &mut decision.cut {
            let median = nth_value(&mut thresholds.clone(), thresholds.len() / 2);
            thresholds.resize(nlabels, median);
        }
        decision
    }

    /// The labels for these `values` of the basis, unless the rule keeps the model's.
    pub(crate) fn labels(
        &self,
        values: ArrayView2<'_, f64>,
        schema: &Schema,
    ) -> Option<Array2<bool>> {
        match &self.cut {
            Cut::Model => None,
            Cut::Thresholds(thresholds) => {
                Some(above(values, thresholds, self.at_least_one, schema))
            }
            Cut::TopK(k) => Some(top_k(values, *k, schema)),
        }
    }

    /// The outputs of `model`, with the labels that this rule picks.
    pub(super) fn outputs(
        &self,
        model: &dyn MultiLabelModel,
        x: &Features<'_>,
        needs: Needs,
    ) -> Result<Outputs> {
        if !needs.labels || self.cut == Cut::Model {
            let mut outputs = model.outputs(x, needs)?;
            if let Some(labels) = outputs.labels.as_mut().filter(|_| self.at_least_one) {
                self.fill_empty_rows(labels, model, x)?;
            }
            return Ok(outputs);
        }
        let mut outputs = model.outputs(
            x,
            Needs {
                labels: false,
                ..needs
            } | self.basis.needs(),
        )?;
        let values = self.basis.take(&mut outputs, model, x)?;
        outputs.labels = self.labels(values.view(), model.schema());
        let was_needed = needs | self.basis.needs() == needs;
        *self.basis.of(&mut outputs) = was_needed.then_some(values);
        Ok(outputs)
    }

    /// Reads the model's values for the empty rows alone, since they can be costly.
    fn fill_empty_rows(
        &self,
        labels: &mut Array2<bool>,
        model: &dyn MultiLabelModel,
        x: &Features<'_>,
    ) -> Result<()> {
        let is_empty = |&row: &usize| !labels.row(row).iter().any(|&on| on);
        let empty: Vec<usize> = (0..labels.nrows()).filter(is_empty).collect();
        if !empty.is_empty() {
            let mut values = self.basis.read(model, &x.select_rows(&empty)?)?;
            (model.schema().taxonomy.iter()).for_each(|it| it.rank_parents_first(&mut values));
            for (&row, values) in empty.iter().zip(values.rows()) {
                labels[[row, top_labels(values, 1)[0]]] = true;
            }
        }
        Ok(())
    }
}

/// The labels above their thresholds, in agreement with any taxonomy of the `schema`. No child's value is above its parents'.
pub(crate) fn above(
    values: ArrayView2<'_, f64>,
    thresholds: &[f64],
    at_least_one: bool,
    schema: &Schema,
) -> Array2<bool> {
    let mut predicted = passing(values, thresholds);
    let Some(taxonomy) = &schema.taxonomy else {
        return with_fallback(predicted, at_least_one.then_some(values));
    };
    let mut ranked = values.to_owned();
    taxonomy.rank_parents_first(&mut ranked);
    taxonomy.settle_labels(&mut predicted, Some(ranked.view()));
    with_fallback(predicted, at_least_one.then_some(ranked.view()))
}

pub(crate) fn passing(values: ArrayView2<'_, f64>, thresholds: &[f64]) -> Array2<bool> {
    let mut predicted = Array2::default(values.dim());
    for (labels, values) in predicted.rows_mut().into_iter().zip(values.rows()) {
        let cells = ndarray::Zip::from(labels)
            .and(values)
            .and(aview1(thresholds));
        cells.for_each(|on, value, threshold| *on = value > threshold);
    }
    predicted
}

/// If there are `values`, a row without labels gets its highest.
pub(crate) fn with_fallback(
    mut predicted: Array2<bool>,
    values: Option<ArrayView2<'_, f64>>,
) -> Array2<bool> {
    for (mut labels, values) in predicted
        .rows_mut()
        .into_iter()
        .zip(values.iter().flat_map(|it| it.rows()))
    {
        if !labels.iter().any(|&on| on) {
            labels[top_labels(values, 1)[0]] = true;
        }
    }
    predicted
}

/// There are fewer if exclusive groups leave no more.
fn top_k(values: ArrayView2<'_, f64>, k: usize, schema: &Schema) -> Array2<bool> {
    let mut values = CowArray::from(values);
    if let Some(taxonomy) = &schema.taxonomy {
        let mut possible = values.into_owned();
        taxonomy.rank_parents_first(&mut possible);
        taxonomy.rule_out_losers(&mut possible);
        values = possible.into();
    }
    let mut predicted = Array2::default(values.dim());
    for (row, values) in values.rows().into_iter().enumerate() {
        for label in top_labels(values, k) {
            predicted[[row, label]] = true;
        }
    }
    (schema.taxonomy.iter()).for_each(|it| it.settle_labels(&mut predicted, Some(values.view())));
    predicted
}
