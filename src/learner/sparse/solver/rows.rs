//! The rows of [X | 1 | Y] in `f32`, scaled so that none is longer than the median.

use std::sync::Arc;

use crate::data::{Moments, Terms, TrainingSet, map_cells};
use crate::numeric::{length, nth_value, sort_by_value};

/// A column and its value.
pub(super) type Entry = (u32, f32);

pub(crate) struct Rows {
    cells: Vec<Entry>,
    spans: Vec<Span>,
    /// The rows of positive weight. The others have no cells.
    counted: Vec<u32>,
    nfeatures: usize,
    nlabels: usize,
    unit: f64,
    /// Ascending.
    rescaled: Vec<Rescaled>,
}

#[derive(Clone, Copy, Default)]
struct Span {
    start: usize,
    first_label: u32,
    len: u32,
    margin: f32,
    squared_norm: f32,
}

#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    /// The features and the intercept.
    pub(super) inputs: &'a [Entry],
    pub(super) labels: &'a [Entry],
    /// The margin that the row asks for: 1, scaled as its cells are. That is also each label's value.
    pub(super) margin: f32,
    /// Of `inputs`.
    pub(super) squared_norm: f32,
}

impl Rows {
    pub(crate) fn of(data: &TrainingSet<'_>) -> Arc<Self> {
        data.cached(|| Self::new(data))
    }

    fn new(data: &TrainingSet<'_>) -> Self {
        let (rescaled, label_sets) = (rescaled_features(data), data.labels().label_sets());
        let centred = rescaled.iter().filter(|it| it.offset != 0.0);
        let centred = Vec::from_iter(centred.map(|it| it.feature));
        let rescale = |at, value: f64| {
            find(&rescaled, at).map_or(value, |it| (value - it.offset) * it.factor)
        };
        let changed = (!rescaled.is_empty()).then(|| map_cells(data.records(), &centred, rescale));
        let x = changed.as_ref().unwrap_or(data.records());
        let length = |row| length(x.row(row).map(|cell| cell.1)).min(f64::MAX);
        let lengths: Vec<f64> = (0..x.nrows()).map(length).collect();
        let mut rows = Self {
            cells: Vec::new(),
            spans: vec![Span::default(); x.nrows()],
            counted: data.counted_rows().map(|row| row as u32).collect(),
            nfeatures: x.ncols(),
            nlabels: data.nlabels(),
            unit: median_length(&lengths, data),
            rescaled,
        };
        for row in data.counted_rows() {
            let (start, divisor) = (rows.cells.len(), lengths[row].max(rows.unit));
            let margin = (rows.unit / divisor) as f32;
            let features = x
                .row(row)
                .map(|(at, it)| (at as u32, (it / divisor) as f32));
            rows.cells.extend(features);
            rows.cells.push((rows.nfeatures as u32, margin));
            let first_label = (rows.cells.len() - start) as u32;
            let squared_norm = rows.cells[start..].iter().map(|it| it.1 * it.1).sum();
            for &label in &label_sets[row] {
                rows.cells.push((rows.label_column(label) as u32, margin));
            }
            rows.spans[row] = Span {
                start,
                first_label,
                len: (rows.cells.len() - start) as u32,
                margin,
                squared_norm,
            };
        }
        rows
    }

    /// The weight on the feature as the data has it, and the value of the feature that the solver took for 0.
    pub(crate) fn unscaled(&self, feature: usize, weight: f32) -> (f64, f64) {
        let weight = f64::from(weight) / self.unit;
        find(&self.rescaled, feature).map_or((weight, 0.0), |it| (weight * it.factor, it.offset))
    }

    /// The intercept's column, which is also the number of features.
    pub(crate) fn intercept(&self) -> usize {
        self.nfeatures
    }

    pub(crate) fn label_column(&self, label: usize) -> usize {
        self.nfeatures + 1 + label
    }

    pub(super) fn width(&self) -> usize {
        self.label_column(self.nlabels)
    }

    pub(super) fn counted(&self) -> &[u32] {
        &self.counted
    }

    #[inline(always)]
    pub(super) fn get(&self, row: u32) -> Row<'_> {
        let span = self.spans[row as usize];
        let cells = &self.cells[span.start..][..span.len as usize];
        let (inputs, labels) = cells.split_at(span.first_label as usize);
        Row {
            inputs,
            labels,
            margin: span.margin,
            squared_norm: span.squared_norm,
        }
    }
}

fn find(rescaled: &[Rescaled], feature: usize) -> Option<&Rescaled> {
    let at = rescaled.binary_search_by_key(&feature, |it| it.feature);
    Some(&rescaled[at.ok()?])
}

/// By weight, among the rows that are not empty. 1 if all are.
fn median_length(lengths: &[f64], data: &TrainingSet<'_>) -> f64 {
    let mut rows = Vec::from_iter(data.counted_rows().filter(|&row| lengths[row] > 0.0));
    sort_by_value(&mut rows, |&row| lengths[row]);
    let mut left = rows.iter().map(|&row| data.weight(row)).sum::<f64>() / 2.0;
    let median = rows.into_iter().find(|&row| {
        left -= data.weight(row);
        left <= 0.0
    });
    median.map_or(1.0, |row| lengths[row])
}

/// A feature is on a scale of its own if its values are this many times larger or smaller than most.
const OFF_SCALE: f64 = 10.0;
/// Such a feature gets at most this share of the others' length. Together they get at most all of it.
const MOST_SHARE: f64 = 0.3;

/// A feature is read as (value − `offset`) × `factor`.
#[derive(Clone, Copy)]
struct Rescaled {
    feature: usize,
    offset: f64,
    factor: f64,
}

fn is_dense(feature: &Moments) -> bool {
    feature.nonzeros > feature.zeros
}

/// The root mean square of the values that are not 0.
fn size(feature: &Moments) -> f64 {
    let share = feature.nonzeros / (feature.nonzeros + feature.zeros);
    feature.mean.hypot(feature.deviation) / share.sqrt()
}

fn median_size<'a>(features: impl Iterator<Item = &'a Moments>) -> Option<f64> {
    let mut sizes = Vec::from_iter(features.map(size));
    let middle = sizes.len().checked_sub(1)? / 2;
    Some(nth_value(&mut sizes, middle))
}

/// Puts the columns that are on a scale of their own, such as ages beside terms, on that of the others.
/// They ascend. Beside terms, every other column is rescaled.
fn rescaled_features(data: &TrainingSet<'_>) -> Vec<Rescaled> {
    let (all, terms) = (Moments::of(data), Terms::of(data.schema()));
    let occurring = Vec::from_iter((0..all.len()).filter(|&at| all[at].count > 0));
    let has_terms = occurring.iter().any(|&at| terms.contains(at));
    let is_table =
        2 * occurring.iter().filter(|&&at| is_dense(&all[at])).count() >= occurring.len();
    let usual = median_size(occurring.iter().map(|&at| &all[at])).unwrap_or(1.0);
    let is_off_scale = |it: &Moments| {
        let is_faint = OFF_SCALE * it.deviation < usual;
        let is_off_centre = is_table && it.mean.abs() > 2.0 * it.deviation;
        size(it) > OFF_SCALE * usual || (is_dense(it) && (is_faint || is_off_centre))
    };
    let is_apart = |&at: &usize| match has_terms {
        true => !terms.contains(at),
        false => is_off_scale(&all[at]),
    };
    let (apart, others): (Vec<usize>, Vec<usize>) = occurring.into_iter().partition(is_apart);

    let others = || others.iter().map(|&at| &all[at]);
    let length = others().fold(0.0_f64, |sum, it| sum.hypot(it.mean).hypot(it.deviation));
    let mut target = length * MOST_SHARE.min((apart.len() as f64).sqrt().recip());
    if !has_terms {
        target = target.max(median_size(others()).unwrap_or(1.0));
    }
    let rescaled = |feature: usize| {
        let it = &all[feature];
        let (offset, spread) = if is_dense(it) {
            (it.mean, it.deviation)
        } else {
            (0.0, size(it))
        };
        let factor = Some(target / spread).filter(|factor| factor.is_finite() && !it.is_constant());
        Rescaled {
            feature,
            offset,
            factor: factor.unwrap_or(0.0),
        }
    };
    apart.into_iter().map(rescaled).collect()
}
