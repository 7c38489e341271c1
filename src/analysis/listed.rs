//! The inputs that a model reads for each label, as columns in the user's own units.

use std::collections::HashMap;

use ndarray::Array2;

use super::report::downcast;
use crate::compose::{GridSearch, Pipeline};
use crate::data::by_column::row_shares;
use crate::data::{AsTrainingSet, Column, Moments, Schema, TrainingSet, distinct, nonzero_cells};
use crate::error::{Error, Named, Result};
use crate::estimator::{BinaryRelevance, ClassifierChain};
use crate::link::Link;
use crate::model::MultiLabelModel;
use crate::transform::FittedImpute;
use crate::validation::{if_supported, label_order};

/// A longer list is no table to read, and its regression is slow and fragile.
const MOST_INPUTS: usize = 200;

/// A feature or an earlier label.
pub(crate) struct Input {
    pub(crate) name: Named,
    pub(crate) is_label: bool,
    /// Filled in where they are not `recorded`.
    pub(crate) values: Vec<f64>,
    pub(super) recorded: Vec<bool>,
    /// The categorical column that it codes, with that column's first feature.
    pub(super) column: Option<(Column, usize)>,
}

/// One label's features, ascending, and its parents.
#[derive(Clone, Default)]
struct Reads {
    features: Vec<usize>,
    parents: Vec<usize>,
}

pub(crate) struct Listed<'a> {
    /// With the labels in the model's order.
    pub(crate) data: TrainingSet<'a>,
    schema: &'a Schema,
    reads: Vec<Reads>,
    cells: HashMap<usize, Vec<(usize, f64)>>,
    /// The pipeline's, if it starts by imputing.
    fills: Option<&'a FittedImpute>,
    /// For the unknown labels.
    guesses: Option<Array2<f64>>,
}

impl<'a> Listed<'a> {
    pub(crate) fn new(model: &'a dyn MultiLabelModel, data: &'a dyn AsTrainingSet) -> Result<Self> {
        let (schema, data) = (model.schema(), data.as_training_set()?);
        let data = data.with_label_order(&label_order(schema, data.schema())?);
        let x = schema.conform(data.records())?;
        x.require_usable(true)?;
        let selected = distinct(model.selected_features().into_iter(), schema.nfeatures());
        let reads = reads_of(model).unwrap_or_else(|| {
            let features = selected.iter().copied().take(MOST_INPUTS + 1).collect();
            vec![
                Reads {
                    features,
                    parents: Vec::new()
                };
                schema.nlabels()
            ]
        });
        let counts = reads.iter().map(|it| it.features.len() + it.parents.len());
        if let Some((label, count)) = counts.enumerate().find(|it| it.1 > MOST_INPUTS) {
            return Err(Error::LimitExceeded {
                what: format!("the number of inputs to label {}", schema.label(label)),
                found: count as u64,
                limit: MOST_INPUTS as u64,
                instead: "for odds ratios, select fewer, as the short list does".into(),
            });
        }
        let guess = || match if_supported(model.probabilities(&x))? {
            Some(probabilities) => Ok(probabilities),
            None => model.try_predict(&x).map(|labels| labels.mapv(f64::from)),
        };
        let is_partial = |&parent: &usize| data.labels().known(parent).is_some();
        let needs_guesses = reads.iter().flat_map(|it| &it.parents).any(is_partial);
        let cells = nonzero_cells(&x, &selected, &data);
        let first_step = downcast::<Pipeline>(chosen(model)).and_then(|it| it.steps().first());
        Ok(Self {
            guesses: needs_guesses.then(guess).transpose()?,
            cells: selected.into_iter().zip(cells).collect(),
            fills: first_step.and_then(|step| step.downcast_ref()),
            data: data.clone(),
            schema,
            reads,
        })
    }

    pub(super) fn schema(&self) -> &Schema {
        self.schema
    }

    /// The row weights, with 0 where `label` is unknown.
    pub(crate) fn weights(&self, label: usize) -> Vec<f64> {
        let all = || {
            (0..self.data.nrows())
                .map(|row| self.data.weight(row))
                .collect()
        };
        self.data.known_weights(label).unwrap_or_else(all)
    }

    /// The label's features, and then its parents.
    pub(crate) fn inputs(&self, label: usize) -> Vec<Input> {
        let Reads { features, parents } = &self.reads[label];
        let features = features.iter().map(|&feature| self.feature(feature));
        features
            .chain(parents.iter().map(|&it| self.parent(it)))
            .collect()
    }

    /// Whether, of the rows that know `label`, fewer than `min_support` have `input` or lack it.
    pub(crate) fn is_rare(&self, input: &Input, label: usize) -> bool {
        let recorded = self
            .data
            .known_rows(label)
            .filter(|&row| input.recorded[row]);
        let others = |value: f64| {
            recorded
                .clone()
                .filter(move |&row| input.values[row] != value)
        };
        !([0.0, 1.0].into_iter()).all(|value| self.data.support().is_met_by(others(value)))
    }

    fn feature(&self, feature: usize) -> Input {
        let mut values = vec![0.0; self.data.nrows()];
        let cells = self.cells.get(&feature).into_iter().flatten();
        cells.for_each(|&(row, value)| values[row] = value);
        let recorded: Vec<bool> = values.iter().map(|value| !value.is_nan()).collect();
        let mean = || Moments::of_column(&values, &row_shares(&self.data)).mean;
        let fill = self.fills.map_or_else(mean, |step| step.fills.get(feature));
        (values.iter_mut().filter(|value| value.is_nan())).for_each(|value| *value = fill);
        let columns = (self.schema.columns.iter()).filter(|it| it.first_number().is_none());
        let column = (columns.flat_map(|it| it.with_starts()))
            .find(|(column, start)| feature < start + column.width())
            .filter(|(column, _)| column.categories().is_some());
        Input {
            name: self.schema.feature(feature),
            is_label: false,
            column: column.map(|(column, start)| (column.clone(), start)),
            values,
            recorded,
        }
    }

    fn parent(&self, label: usize) -> Input {
        let cell = |row| match (self.data.labels().get(row, label), &self.guesses) {
            (None, Some(guesses)) => (guesses[[row, label]], false),
            (value, _) => (f64::from(value == Some(true)), true),
        };
        let (values, recorded) = (0..self.data.nrows()).map(cell).unzip();
        Input {
            name: self.schema.label(label),
            is_label: true,
            column: None,
            values,
            recorded,
        }
    }
}

/// A grid search's winner, or else the model itself.
fn chosen(model: &dyn MultiLabelModel) -> &dyn MultiLabelModel {
    downcast::<GridSearch>(model).map_or(model, |search| chosen(search.model()))
}

/// `None` unless each label has one link, which names its inputs, and no step mixes them.
fn reads_of(model: &dyn MultiLabelModel) -> Option<Vec<Reads>> {
    let model = chosen(model);
    if let Some(pipeline) = downcast::<Pipeline>(model) {
        let mut all = reads_of(pipeline.model())?;
        for reads in &mut all {
            let sources = reads.features.iter().map(|&it| pipeline.source_column(it));
            let sources: Vec<usize> = sources.collect::<Option<_>>()?;
            reads.features = distinct(sources.into_iter(), model.nfeatures());
        }
        return Some(all);
    }
    let links: &[Link] = match downcast::<ClassifierChain>(model) {
        Some(chain) => chain.links(),
        None => downcast::<BinaryRelevance>(model)?.links(),
    };
    let mut all = vec![Reads::default(); model.nlabels()];
    for link in links {
        for input in link.model().used_inputs()? {
            match input.checked_sub(model.nfeatures()) {
                None => all[link.label()].features.push(input),
                Some(parent) => all[link.label()].parents.push(*link.parents().get(parent)?),
            }
        }
    }
    Some(all)
}
