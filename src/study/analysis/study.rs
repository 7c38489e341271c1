//! A model's training data as a study reads it: in the user's own units, filled in, and with what is
//! known of how the model chose its features.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use crate::data::coding::units::Unit;
use crate::data::{
    AsTrainingSet, Column, Control, Features, Occurring, Schema, Selection, Selector, TrainingSet,
    nonzero_cells,
};
use crate::error::{Named, Result};
use crate::evaluation::validation::label_order;
use crate::fit::transform::{Impute, Transform};
use crate::model::{
    FittedImpute, Innermost, MultiLabelModel, StepStructure, TransformModel, sequences,
};
use crate::numeric::{sort_by, sort_values, sorted_set};
use crate::warning::Warning;

/// Features are numbered as in `data`, which leaves out those that never occur in wide data.
pub(crate) struct Study<'a> {
    /// With the model's labels in its order, no missing cell, and no outlier.
    pub(crate) data: TrainingSet<'a>,
    /// Those that have some weight.
    pub(crate) rows: Vec<usize>,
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
    /// By the schema's numbers.
    units: HashMap<usize, &'a Unit>,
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
        x.require_no_infinity()?;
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
            rows: fenced.counted_rows().collect(),
            occurring: fenced.few_occurring(),
            categorical: categorical.collect(),
            units: schema.columns.iter().flat_map(|it| it.units()).collect(),
            selection: Selection::unknown(),
            selected: Vec::new(),
            schema,
            innermost,
            missing,
        };
        let selected = model.selected_features().into_iter();
        study.selected = sorted_set(selected.filter_map(|it| study.place(it)).collect());
        study.selection = study.traced_selection().unwrap_or_else(Selection::unknown);
        Ok(study)
    }

    /// Where one of the schema's features is, if it occurs.
    pub(crate) fn place(&self, feature: usize) -> Option<usize> {
        let feature = Some(feature).filter(|&it| it < self.schema.nfeatures())?;
        (self.occurring.as_ref()).map_or(Some(feature), |it| it.place(feature))
    }

    /// The features that the innermost model's stand for. `None` if a step has mixed them.
    fn traced(&self, features: &[usize]) -> Option<Vec<usize>> {
        let mut places = Vec::new();
        for &feature in features {
            places.extend(self.place(self.innermost.source_column(feature)?));
        }
        Some(sorted_set(places))
    }

    fn traced_selection(&self) -> Option<Selection> {
        let selection = self.innermost.model.schema().selection.as_deref()?;
        let (nfeatures, mut selector) = (self.schema.nfeatures(), selection.selector.clone());
        if self.innermost.steps().any(|it| it.nfeatures() != nfeatures) {
            // A step has selected too, or has made features that compete with their sources.
            selector = Selector::Ranked;
        } else if let Selector::Pooled(listings) = &mut selector {
            for listing in listings {
                listing.features = self.traced(&listing.features)?;
            }
        }
        Some(Selection {
            kept: self.traced(&selection.kept)?,
            barred: self.traced(&selection.barred)?,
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
            let mut inputs = sequence.link_of(label).model().used_inputs()?;
            inputs.retain(|&it| it < sequence.schema().nfeatures());
            self.traced(&inputs)
        };
        own().unwrap_or_else(|| self.selected.clone())
    }

    /// The λ₁ of `label`'s link.
    pub(super) fn lasso_penalty(&self, label: usize) -> Option<f64> {
        let sequence = *sequences(self.innermost.model)?.first()?;
        Some(sequence.link_of(label).model().as_linear()?.penalty()?.0)
    }

    pub(crate) fn name(&self, feature: usize) -> Named {
        self.schema.feature(self.source(feature))
    }

    /// The feature's number in the schema.
    fn source(&self, feature: usize) -> usize {
        self.data.schema().feature(feature).index
    }

    pub(crate) fn feature(&self, feature: usize) -> Input {
        let (name, x) = (self.name(feature), self.data.records());
        let mut recorded = vec![true; x.nrows()];
        for &row in self.missing.get(&name.index).into_iter().flatten() {
            recorded[row] = false;
        }
        Input {
            values: (0..x.nrows()).map(|row| x.get(row, feature)).collect(),
            name,
            recorded,
        }
    }

    pub(super) fn label(&self, label: usize) -> Input {
        let cells = (0..self.data.nrows()).map(|row| self.data.labels().get(row, label));
        Input {
            name: self.schema.label(label),
            recorded: cells.clone().map(|it| it.is_some()).collect(),
            values: cells.map(|it| f64::from(it == Some(true))).collect(),
        }
    }

    /// The categorical column that `feature` codes, and the feature's place in it.
    pub(crate) fn column(&self, feature: usize) -> Option<(&'a Column, usize)> {
        let index = self.source(feature);
        let at = self.categorical.partition_point(|it| it.1.end <= index);
        let (column, span) = self.categorical.get(at)?;
        Some((column, index.checked_sub(span.start)?))
    }

    pub(super) fn unit(&self, feature: usize) -> &'a Unit {
        self.units
            .get(&self.source(feature))
            .unwrap_or(&&Unit::Plain)
    }

    /// Whether both are levels of one column.
    pub(crate) fn are_siblings(&self, a: usize, b: usize) -> bool {
        (self.column(a).zip(self.column(b))).is_some_and(|(a, b)| std::ptr::eq(a.0, b.0))
    }

    /// Of each column whose levels among `features` cover all its recorded rows, the commonest level. The
    /// others are compared with it.
    pub(crate) fn references(&self, features: &[usize]) -> Vec<usize> {
        let mut levels = Vec::new();
        for &feature in features {
            levels.extend(self.column(feature).map(|it| (it.0.name(), feature)));
        }
        sort_by(&mut levels, |a, b| a.0.cmp(b.0));
        let (mut references, rows) = (Vec::new(), &self.rows);
        for column in levels.chunk_by(|a, b| a.0 == b.0).filter(|it| it.len() > 1) {
            let (mut commonest, mut covered, mut recorded) = ((0, 0), 0, 0);
            for &(_, level) in column {
                let values = self.feature(level).recorded_values(rows);
                let count = values.iter().filter(|&&it| it == 1.0).count();
                commonest = commonest.max((count, level));
                (covered, recorded) = (covered + count, values.len());
            }
            references.extend((covered == recorded).then_some(commonest.1));
        }
        references
    }

    /// Whether, of these `rows`, fewer than `min_support` differ from the input's commonest value.
    pub(crate) fn is_rare(&self, input: &Input, rows: &[usize]) -> bool {
        let is_common = |value: f64| {
            let differs = |&row: &usize| input.recorded[row] && input.values[row] != value;
            (self.data.support()).is_met_by(rows.iter().copied().filter(differs))
        };
        !(is_common(0.0) && is_common(1.0) && is_common(input.commonest(rows)))
    }
}

/// What only a report needs.
#[cfg(feature = "plot")]
impl Study<'_> {
    pub(crate) fn label_name(&self, label: usize) -> String {
        super::report::plain_name(&self.schema.label(label), "label")
    }

    pub(crate) fn feature_name(&self, feature: usize) -> String {
        super::report::plain_name(&self.name(feature), "feature")
    }

    /// The feature's name, with its unit, or the level that counts as 1 if its column has just two.
    pub(crate) fn name_with_coding(&self, feature: usize) -> String {
        let name = self.feature_name(feature);
        let levels = self.column(feature).and_then(|it| it.0.categories());
        match (levels, self.unit(feature).scale()) {
            (Some([_, level]), _) => format!("{name}={level}"),
            (_, Some(scale)) => format!("{name} ({scale})"),
            _ => name,
        }
    }

    pub(crate) fn imputes(&self) -> bool {
        imputer(&self.innermost).is_some()
    }

    pub(crate) fn incomplete_rows(&self) -> usize {
        let rows = sorted_set(self.missing.values().flatten().copied().collect());
        rows.iter()
            .filter(|&&it| self.data.weight(it) > 0.0)
            .count()
    }
}

impl Input {
    /// Whether it is 0 or 1 wherever it is recorded in `rows`.
    pub(crate) fn is_flag(&self, rows: &[usize]) -> bool {
        (rows.iter()).all(|&row| !self.recorded[row] || [0.0, 1.0].contains(&self.values[row]))
    }

    pub(crate) fn recorded_values(&self, rows: &[usize]) -> Vec<f64> {
        let recorded = rows.iter().filter(|&&row| self.recorded[row]);
        recorded.map(|&row| self.values[row]).collect()
    }

    pub(crate) fn commonest(&self, rows: &[usize]) -> f64 {
        mode(self.recorded_values(rows), 0)
    }
}

/// The commonest of `values` and so many further `zeros`. Ties go to those zeros, and then to the greatest value.
fn mode(mut values: Vec<f64>, zeros: usize) -> f64 {
    sort_values(&mut values);
    let longest = values.chunk_by(f64::eq).max_by_key(|run| run.len());
    longest
        .filter(|it| it.len() > zeros)
        .map_or(0.0, |it| it[0])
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

/// A [`Warning::RareFeature`] for each feature that `model` selects, but whose commonest value is in
/// all but fewer than ten of the rows, or of the groups. Missing values do not count.
///
/// `data` is what the model was trained on.
///
/// # Errors
/// If it lacks the model's features.
pub fn rare_features(
    model: &dyn MultiLabelModel,
    data: &dyn AsTrainingSet,
) -> Result<Vec<Warning>> {
    const HANDFUL: usize = 10;
    let data = data.as_training_set()?;
    let (schema, selected) = (model.schema(), model.selected_features());
    let columns = nonzero_cells(&schema.conform(data.records())?, &selected, &data);
    let (groups, nrows) = (data.groups_or_rows(), data.counted_rows().count());
    let mut warnings = Vec::new();
    for (feature, cells) in selected.into_iter().zip(columns) {
        let recorded = cells.iter().filter(|cell| !cell.1.is_nan());
        let commonest = mode(
            recorded.clone().map(|it| it.1).collect(),
            nrows - cells.len(),
        );
        let mut unusual = Vec::from_iter(recorded.filter(|it| it.1 != commonest).map(|it| it.0));
        if commonest != 0.0 {
            let is_zero = |row: &usize| cells.binary_search_by_key(row, |it| it.0).is_err();
            unusual.extend(data.counted_rows().filter(is_zero));
        }
        if let rows @ 1..HANDFUL = groups.count_among(unusual) {
            let feature = schema.feature(feature);
            warnings.push(Warning::RareFeature { feature, rows });
        }
    }
    Ok(warnings)
}
