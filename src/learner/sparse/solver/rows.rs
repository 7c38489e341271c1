//! The rows of [X | 1 | Y] in `f32`, scaled so that none is longer than the median.

use std::ops::Range;
use std::sync::Arc;

use crate::data::{Moments, Terms, TrainingSet, VectorSpans, map_cells};
use crate::numeric::{EntryLists, length, nth_value, sort_by_value};

/// A column or a row, and its value.
pub(crate) type Entry = (u32, f32);

/// A column is a feature, or else a label.
pub(crate) struct Rows {
    cells: Vec<Entry>,
    spans: Vec<Span>,
    /// The rows of positive weight that are no names. Only these can be negative.
    examples: Vec<u32>,
    /// The `(row, value)`s of the examples, column by column, each from its greatest value to its least.
    by_column: EntryLists<Entry>,
    /// By column, up to the last that has a value below 0.
    are_signed: Vec<bool>,
    nfeatures: usize,
    nlabels: usize,
    unit: f64,
    mean_weight: f64,
    /// Ascending.
    rescaled: Vec<Rescaled>,
}

#[derive(Clone, Copy, Default)]
struct Span {
    start: usize,
    first_label: u32,
    len: u32,
    scale: f32,
    squared_norm: f32,
}

#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    pub(super) features: &'a [Entry],
    pub(super) labels: &'a [Entry],
    /// What a long row has been multiplied by. That is the margin that it asks for, and each label's value.
    pub(super) scale: f32,
    /// Of `features`.
    pub(super) squared_norm: f32,
}

impl Rows {
    pub(crate) fn of(data: &TrainingSet<'_>) -> Arc<Self> {
        data.cached(|| Self::new(data))
    }

    fn new(data: &TrainingSet<'_>) -> Self {
        let examples = data
            .counted_rows()
            .take_while(|&row| row < data.first_name_row());
        let (examples, label_sets) = (Vec::from_iter(examples), data.labels().label_sets());
        let rescaled = rescaled_features(data, &examples);
        let centred = rescaled.iter().filter(|it| it.offset != 0.0);
        let centred = Vec::from_iter(centred.map(|it| it.feature));
        let rescale = |at, value: f64| {
            find(&rescaled, at).map_or(value, |it| (value - it.offset) * it.factor)
        };
        let changed = (!rescaled.is_empty()).then(|| map_cells(data.records(), &centred, rescale));
        let x = changed.as_ref().unwrap_or(data.records());
        let length = |row| length(x.row(row).map(|cell| cell.1)).min(f64::MAX);
        let lengths: Vec<f64> = (0..x.nrows()).map(length).collect();
        let count = examples.len() as f64;
        let mut rows = Self {
            cells: Vec::new(),
            spans: vec![Span::default(); x.nrows()],
            examples: examples.iter().map(|&row| row as u32).collect(),
            by_column: EntryLists::default(),
            are_signed: Vec::new(),
            nfeatures: x.ncols(),
            nlabels: data.nlabels(),
            mean_weight: data.weights().map_or(1.0, |all| {
                examples.iter().map(|&row| all[row] / count).sum()
            }),
            unit: median_length(examples, &lengths, data),
            rescaled,
        };
        for row in data.counted_rows() {
            let (start, divisor) = (rows.cells.len(), lengths[row].max(rows.unit));
            let scale = (rows.unit / divisor) as f32;
            let features = x
                .row(row)
                .map(|(at, it)| (at as u32, (it / divisor) as f32));
            rows.cells.extend(features);
            let first_label = (rows.cells.len() - start) as u32;
            let squared_norm = rows.cells[start..].iter().map(|it| it.1 * it.1).sum();
            for &label in &label_sets[row] {
                rows.cells.push((rows.label_column(label), scale));
            }
            rows.spans[row] = Span {
                start,
                first_label,
                len: (rows.cells.len() - start) as u32,
                scale,
                squared_norm,
            };
        }
        rows.index_columns();
        rows
    }

    fn index_columns(&mut self) {
        let cells_of = |row: u32| {
            let span = self.spans[row as usize];
            &self.cells[span.start..][..span.len as usize]
        };
        self.by_column = EntryLists::new(self.width(), |put| {
            for &row in &self.examples {
                for &(column, value) in cells_of(row) {
                    put(column as usize, (row, value));
                }
            }
        });
        // Ties are broken by a hash, or a column of ones would only ever show the file's first rows.
        let key = |column: usize, cell: &Entry| (cell.0 ^ column as u32).wrapping_mul(0x9E37_79B9);
        for column in 0..self.width() {
            self.by_column.get_mut(column).sort_unstable_by(|a, b| {
                (b.1.total_cmp(&a.1)).then_with(|| key(column, a).cmp(&key(column, b)))
            });
        }
        let is_signed = |column| self.column(column).last().is_some_and(|cell| cell.1 < 0.0);
        self.are_signed = (0..self.width() as u32).map(is_signed).collect();
        while self.are_signed.pop_if(|is_signed| !*is_signed).is_some() {}
    }

    fn column(&self, column: u32) -> &[Entry] {
        self.by_column.get(column as usize)
    }

    /// Whether the column has a value below 0.
    pub(super) fn is_signed(&self, column: u32) -> bool {
        self.are_signed.get(column as usize) == Some(&true)
    }

    /// At most `count` of a column's greatest cells, or of its least.
    pub(super) fn extreme_cells(&self, column: u32, are_greatest: bool, count: usize) -> &[Entry] {
        let cells = self.column(column);
        match are_greatest {
            true => &cells[..count.min(cells.len())],
            false => &cells[cells.len().saturating_sub(count)..],
        }
    }

    /// The weight on the feature as the data has it, and the value of the feature that the solver took for 0.
    pub(crate) fn unscaled(&self, feature: usize, weight: f32) -> (f64, f64) {
        let weight = f64::from(weight) / self.unit;
        find(&self.rescaled, feature).map_or((weight, 0.0), |it| (weight * it.factor, it.offset))
    }

    pub(crate) fn label_column(&self, label: usize) -> u32 {
        (self.nfeatures + label) as u32
    }

    pub(super) fn width(&self) -> usize {
        self.nfeatures + self.nlabels
    }

    pub(super) fn nrows(&self) -> usize {
        self.spans.len()
    }

    pub(super) fn examples(&self) -> &[u32] {
        &self.examples
    }

    pub(super) fn mean_weight(&self) -> f64 {
        self.mean_weight
    }

    #[inline(always)]
    pub(super) fn get(&self, row: u32) -> Row<'_> {
        let span = self.spans[row as usize];
        let cells = &self.cells[span.start..][..span.len as usize];
        let (features, labels) = cells.split_at(span.first_label as usize);
        Row {
            features,
            labels,
            scale: span.scale,
            squared_norm: span.squared_norm,
        }
    }
}

fn find(rescaled: &[Rescaled], feature: usize) -> Option<&Rescaled> {
    let at = rescaled.binary_search_by_key(&feature, |it| it.feature);
    Some(&rescaled[at.ok()?])
}

/// By weight, among the rows that are not empty. 1 if all are.
fn median_length(mut rows: Vec<usize>, lengths: &[f64], data: &TrainingSet<'_>) -> f64 {
    rows.retain(|&row| lengths[row] > 0.0);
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
/// They ascend. Beside terms, every other column is rescaled. The features of a vector share one scale.
fn rescaled_features(data: &TrainingSet<'_>, rows: &[usize]) -> Vec<Rescaled> {
    let all = Moments::of_rows(
        data.records(),
        rows.iter().map(|&row| (row, data.weight(row))),
    );
    let terms = Terms::of(data.schema());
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
    let of_vector = |features: Range<usize>| {
        let deviations = all[features.clone()].iter().map(|it| it.deviation);
        (
            crate::numeric::length(deviations) / (features.len() as f64).sqrt(),
            features,
        )
    };
    let vectors = Vec::from_iter(VectorSpans::scaled_whole(data).into_iter().map(of_vector));
    let rescaled = |feature: usize| {
        let it = &all[feature];
        let (offset, spread) = match vectors.iter().find(|it| it.1.contains(&feature)) {
            Some(&(spread, _)) => (it.mean, spread),
            None if is_dense(it) => (it.mean, it.deviation),
            None => (0.0, size(it)),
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
