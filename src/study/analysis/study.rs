//! A model's training data as a study reads it: in the user's own units, filled in, and with what is
//! known of how the model chose its features.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

use crate::data::{
    AsTrainingSet, Column, Control, Features, Listing, Occurring, Schema, Selection, Selector,
    TrainingSet,
};
use crate::error::{Named, Result};
use crate::evaluation::validation::label_order;
use crate::fit::transform::{Impute, Transform};
use crate::model::step::{FittedImpute, StepStructure, TransformModel};
use crate::model::{Innermost, MultiLabelModel, sequences};

/// Features go by their numbers in `data`, which leaves out those that never occur in wide data.
pub(crate) struct Study<'a> {
    /// With the model's labels in its order, no missing cell, and no outlier.
    pub(crate) data: TrainingSet<'a>,
    pub(crate) schema: &'a Schema,
    pub(crate) selection: Selection,
    /// The features that the model reads, ascending.
    pub(crate) selected: Vec<usize>,
    pub(crate) innermost: Innermost<'a>,
    occurring: Option<Arc<Occurring>>,
    /// Each feature's rows, ascending.
    missing: HashMap<usize, Vec<usize>>,
    /// The categorical columns, ascending, with their features by the schema's numbers.
    categorical: Vec<(&'a Column, Range<usize>)>,
}

/// A feature, or another label.
pub(crate) struct Input {
    pub(crate) name: Named,
    /// Filled in where they are not `recorded`.
    pub(crate) values: Vec<f64>,
    pub(crate) recorded: Vec<bool>,
}

impl<'a> Study<'a> {
    pub(crate) fn new(model: &'a dyn MultiLabelModel, data: &'a dyn AsTrainingSet) -> Result<Self> {
        let (schema, given) = (model.schema(), data.as_training_set()?.with_fixed_sources());
        let order = label_order(schema, given.schema())?;
        let x = schema.conform(given.records())?.into_owned();
        x.require_usable(true)?;
        let coded = given
            .with_label_order(&order[..schema.nlabels()])
            .with_records(x)?;
        let innermost = Innermost::of(model);
        let missing = missing_rows(coded.records());
        let filled = match imputer(&innermost) {
            _ if missing.is_empty() => coded,
            Some(step) => coded.with_records(step.transform(coded.records())?)?,
            None => {
                coded.with_records(Impute::mean().train(&coded)?.transform(coded.records())?)?
            }
        };
        let fenced = filled.fenced()?;
        let categorical = schema.columns.iter().flat_map(|it| it.categorical_spans());
        let mut study = Self {
            data: fenced.narrowed(),
            occurring: fenced.few_occurring(),
            categorical: categorical.collect(),
            selection: Selection::unknown(),
            selected: Vec::new(),
            schema,
            innermost,
            missing,
        };
        let selected = model.selected_features().into_iter();
        study.selected = ascending(selected.filter_map(|it| study.place(it)));
        study.selection = study.traced_selection().unwrap_or_else(Selection::unknown);
        Ok(study)
    }

    /// Where one of the schema's features is, if it occurs.
    pub(crate) fn place(&self, feature: usize) -> Option<usize> {
        let feature = Some(feature).filter(|&it| it < self.schema.nfeatures())?;
        (self.occurring.as_ref()).map_or(Some(feature), |it| it.place(feature))
    }

    /// The features that the innermost model's stand for. `None` if a step has mixed them.
    fn traced(&self, features: impl IntoIterator<Item = usize>) -> Option<Vec<usize>> {
        let sources = features
            .into_iter()
            .map(|it| self.innermost.source_column(it));
        let sources: Vec<usize> = sources.collect::<Option<_>>()?;
        Some(ascending(
            sources.into_iter().filter_map(|it| self.place(it)),
        ))
    }

    fn traced_selection(&self) -> Option<Selection> {
        let inner = self.innermost.model.schema();
        let selection = inner.selection.as_deref()?;
        let listing = |listing: &Listing| {
            Some(Listing {
                features: self.traced(listing.features.iter().copied())?,
                threshold: listing.threshold,
            })
        };
        let selector = match &selection.selector {
            // A step has selected too, or has made features that compete with their sources.
            _ if self
                .innermost
                .steps()
                .any(|it| it.nfeatures() != self.schema.nfeatures()) =>
            {
                Selector::Ranked
            }
            Selector::Pooled(all) => {
                Selector::Pooled(all.iter().map(listing).collect::<Option<_>>()?)
            }
            other => other.clone(),
        };
        Some(Selection {
            kept: self.traced(selection.kept.iter().copied())?,
            barred: self.traced(selection.barred.iter().copied())?,
            selector,
        })
    }

    pub(super) fn is_short_list(&self) -> bool {
        matches!(self.selection.selector, Selector::Pooled(_))
    }

    pub(crate) fn control(&self) -> Control {
        Control::new(&self.selection.kept, &self.selection.barred)
    }

    /// The features of `label`'s own link, or if it has not just one, all that the model reads.
    pub(crate) fn features_of(&self, label: usize) -> Vec<usize> {
        let own = || {
            let [sequence] = sequences(self.innermost.model)?[..] else {
                return None;
            };
            let inputs = sequence.link_of(label).model().used_inputs()?.into_iter();
            self.traced(inputs.filter(|&it| it < sequence.schema().nfeatures()))
        };
        own().unwrap_or_else(|| self.selected.clone())
    }

    /// The λ₁ of `label`'s link.
    pub(super) fn lasso_penalty(&self, label: usize) -> Option<f64> {
        let sequence = *sequences(self.innermost.model)?.first()?;
        Some(sequence.link_of(label).model().as_linear()?.penalty()?.0)
    }

    pub(crate) fn name(&self, feature: usize) -> Named {
        self.schema
            .feature(self.data.schema().feature(feature).index)
    }

    pub(crate) fn feature(&self, feature: usize) -> Input {
        let (name, rows) = (self.name(feature), 0..self.data.nrows());
        let mut recorded = vec![true; rows.len()];
        (self.missing.get(&name.index).into_iter().flatten())
            .for_each(|&row| recorded[row] = false);
        Input {
            values: rows
                .map(|row| self.data.records().get(row, feature))
                .collect(),
            name,
            recorded,
        }
    }

    pub(super) fn label(&self, label: usize) -> Input {
        let cells = (0..self.data.nrows()).map(|row| self.data.labels().get(row, label));
        Input {
            name: self.schema.label(label),
            values: cells
                .clone()
                .map(|it| f64::from(it == Some(true)))
                .collect(),
            recorded: cells.map(|it| it.is_some()).collect(),
        }
    }

    /// The categorical column that `feature` codes, and the feature's place in it.
    pub(crate) fn column(&self, feature: usize) -> Option<(&'a Column, usize)> {
        let index = self.data.schema().feature(feature).index;
        let at = self.categorical.partition_point(|it| it.1.end <= index);
        let (column, span) = self
            .categorical
            .get(at)
            .filter(|it| it.1.contains(&index))?;
        Some((column, index - span.start))
    }

    /// The feature's name, with the level that counts as 1 if its column has just two.
    #[cfg(feature = "plot")]
    pub(crate) fn name_with_level(&self, feature: usize) -> String {
        let name = super::report::plain_name(&self.name(feature), "feature");
        match self.column(feature).and_then(|it| it.0.categories()) {
            Some([_, level]) => format!("{name}={level}"),
            _ => name,
        }
    }

    /// Whether both are levels of one column.
    pub(crate) fn are_siblings(&self, a: usize, b: usize) -> bool {
        (self.column(a).zip(self.column(b))).is_some_and(|(a, b)| std::ptr::eq(a.0, b.0))
    }

    /// Of each column whose levels among `features` cover all its recorded rows, the commonest level. The
    /// others are compared with it.
    pub(crate) fn references(&self, features: &[usize]) -> Vec<usize> {
        let mut by_column: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        for &feature in features {
            if let Some((column, _)) = self.column(feature) {
                by_column.entry(column.name()).or_default().push(feature);
            }
        }
        let reference = |levels: &Vec<usize>| {
            let (mut counts, mut recorded) = (Vec::new(), 0);
            for &level in levels {
                let input = self.feature(level);
                let rows = self.data.counted_rows().filter(|&row| input.recorded[row]);
                counts.push((
                    rows.clone().filter(|&row| input.values[row] == 1.0).count(),
                    level,
                ));
                recorded = rows.count();
            }
            let covered = counts.iter().map(|it| it.0).sum::<usize>();
            Some(counts.into_iter().max()?.1).filter(|_| covered == recorded)
        };
        by_column
            .values()
            .filter(|it| it.len() > 1)
            .filter_map(reference)
            .collect()
    }

    /// Whether, of these `rows`, fewer than `min_support` differ from the input's commonest value.
    pub(crate) fn is_rare(&self, input: &Input, rows: &[usize]) -> bool {
        let recorded = rows.iter().copied().filter(|&row| input.recorded[row]);
        let differing = |value: f64| {
            recorded
                .clone()
                .filter(move |&it| input.values[it] != value)
        };
        let commonest = input.commonest(rows);
        !([0.0, 1.0, commonest].into_iter()).all(|it| self.data.support().is_met_by(differing(it)))
    }

    #[cfg(feature = "plot")]
    pub(crate) fn imputes(&self) -> bool {
        imputer(&self.innermost).is_some()
    }

    #[cfg(feature = "plot")]
    pub(crate) fn incomplete_rows(&self) -> usize {
        let rows = ascending(self.missing.values().flatten().copied());
        rows.into_iter()
            .filter(|&row| self.data.weight(row) > 0.0)
            .count()
    }
}

impl Input {
    /// Whether it is 0 or 1 wherever it is recorded in `rows`.
    pub(crate) fn is_flag(&self, rows: &[usize]) -> bool {
        (rows.iter()).all(|&row| !self.recorded[row] || [0.0, 1.0].contains(&self.values[row]))
    }

    /// The value that more than half of the recorded `rows` have, if one has, by Boyer and Moore's vote.
    pub(crate) fn commonest(&self, rows: &[usize]) -> f64 {
        let (mut leader, mut lead) = (0.0, 0);
        for &row in rows.iter().filter(|&&row| self.recorded[row]) {
            if lead == 0 {
                leader = self.values[row];
            }
            lead += if self.values[row] == leader { 1 } else { -1 };
        }
        leader
    }
}

/// The model's first step, if that fills in missing values.
fn imputer<'a>(innermost: &Innermost<'a>) -> Option<&'a FittedImpute> {
    match innermost.steps().next()?.model.structure() {
        StepStructure::Impute(impute) => Some(impute),
        _ => None,
    }
}

fn missing_rows(x: &Features<'_>) -> HashMap<usize, Vec<usize>> {
    let mut missing: HashMap<usize, Vec<usize>> = HashMap::new();
    for row in 0..x.nrows() {
        let cells = x.row(row).filter(|cell| cell.1.is_nan());
        cells.for_each(|(feature, _)| missing.entry(feature).or_default().push(row));
    }
    missing
}

pub(crate) fn ascending(indices: impl IntoIterator<Item = usize>) -> Vec<usize> {
    let mut indices = Vec::from_iter(indices);
    indices.sort_unstable();
    indices.dedup();
    indices
}
