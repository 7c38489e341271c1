//! Collecting a file's rows, within the limits, into a data set.

use std::sync::Arc;

use super::fault::{Parsed, refuse};
use super::limits::{Limit, Limits};
use crate::data::{Columns, FeatureMatrix, Features, LabelColumn, LabelStore, MultiLabelData};
use crate::numeric::sort_by_index;

/// A table with fewer non-zero cells than one in this many is stored sparse.
const SPARSE_BELOW_ONE_IN: usize = 10;

/// The rows read so far, with only their non-zero features and their positive or unknown labels.
#[derive(Default)]
pub(super) struct Rows {
    starts: Vec<usize>,
    indices: Vec<usize>,
    values: Vec<f64>,
    positive: Vec<(usize, usize)>,
    unknown: Vec<(usize, usize)>,
    /// The rows in which every label is unknown. Thousands of labels can then share one mask.
    unknown_rows: Vec<usize>,
    weights: Option<Vec<f64>>,
    /// The features of the row being read, in any order.
    current: Vec<(usize, f64)>,
    /// The number of labels, which grows with the highest one seen.
    pub(super) nlabels: usize,
    /// Whether the file leaves its zeros out.
    pub(super) sparse: bool,
    /// The bytes read so far.
    pub(super) text: usize,
    limits: Limits,
}

/// As `Vec::push`, but running out of memory is an error and not an abort.
pub(super) fn push<T>(list: &mut Vec<T>, item: T) -> Parsed<()> {
    list.try_reserve(1)?;
    list.push(item);
    Ok(())
}

/// Gives an error now, if the many small allocations that follow would run out of memory and abort.
pub(super) fn require_room(bytes: usize) -> Parsed<()> {
    const SURELY_AVAILABLE: usize = 32 << 20;
    if bytes > SURELY_AVAILABLE {
        std::hint::black_box(&mut Vec::<u8>::new()).try_reserve_exact(bytes)?;
    }
    Ok(())
}

fn filled<T: Clone>(length: usize, value: T) -> Parsed<Vec<T>> {
    let mut list = Vec::new();
    list.try_reserve_exact(length)?;
    list.resize(length, value);
    Ok(list)
}

impl Rows {
    pub(super) fn new(nlabels: usize, limits: Limits) -> Self {
        Self {
            starts: vec![0],
            nlabels,
            limits,
            ..Self::default()
        }
    }

    pub(super) fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub(super) fn nvalues(&self) -> usize {
        self.values.len()
    }

    /// Keeps `count` features from `first` on, renumbered from 0. Gives the number of values lost.
    pub(super) fn keep_features(&mut self, first: usize, count: usize) -> usize {
        let (mut start, mut kept) = (0, 0);
        for end in &mut self.starts[1..] {
            for at in start..*end {
                let feature = self.indices[at].wrapping_sub(first);
                if feature < count {
                    (self.indices[kept], self.values[kept]) = (feature, self.values[at]);
                    kept += 1;
                }
            }
            start = std::mem::replace(end, kept);
        }
        self.indices.truncate(kept);
        self.values.truncate(kept);
        start - kept
    }

    /// Sets a feature of the current row, at most once.
    #[inline]
    pub(super) fn set_feature(&mut self, feature: usize, value: f64) {
        if value != 0.0 {
            self.current.push((feature, value));
        }
    }

    pub(super) fn set_label(&mut self, label: usize, value: Option<bool>) -> Parsed<()> {
        self.nlabels = self.nlabels.max(label.saturating_add(1));
        let cell = (self.len(), label);
        match value {
            Some(false) => Ok(()),
            Some(true) => push(&mut self.positive, cell),
            None => push(&mut self.unknown, cell),
        }
    }

    pub(super) fn set_all_labels_unknown(&mut self) -> Parsed<()> {
        let row = self.len();
        push(&mut self.unknown_rows, row)
    }

    /// Whether a label is unknown on its own.
    pub(super) fn has_unknown_cells(&self) -> bool {
        !self.unknown.is_empty()
    }

    /// Forgets what has been set in the current row.
    pub(super) fn restart_row(&mut self) {
        let row = self.len();
        self.current.clear();
        for cells in [&mut self.positive, &mut self.unknown] {
            cells.truncate(cells.partition_point(|cell| cell.0 < row));
        }
    }

    /// Ends the current row. `text` is the number of bytes read so far.
    pub(super) fn end_row(&mut self, weight: Option<f64>, text: usize) -> Parsed<()> {
        let row = self.len();
        self.text = text;
        self.limits.check_shape(row + 1, self.nlabels, text)?;
        let entries =
            self.values.len() + self.current.len() + self.positive.len() + self.unknown.len();
        (self.limits).check_expansion(entries * size_of::<(usize, f64)>(), text)?;

        sort_by_index(&mut self.current);
        self.indices.try_reserve(self.current.len())?;
        self.values.try_reserve(self.current.len())?;
        self.indices.extend(self.current.iter().map(|cell| cell.0));
        self.values
            .extend(self.current.drain(..).map(|cell| cell.1));
        push(&mut self.starts, self.values.len())?;
        if weight.is_some() || self.weights.is_some() {
            let weights = self.weights.get_or_insert_with(|| vec![1.0; row]);
            push(weights, weight.unwrap_or(1.0))?;
        }
        Ok(())
    }

    /// `absent` are the labels that the file does not give, which are unknown in every row.
    pub(super) fn finish(
        mut self,
        nfeatures: usize,
        columns: Option<Arc<Columns>>,
        label_names: Vec<String>,
        absent: &[usize],
    ) -> Parsed<MultiLabelData> {
        if self.len() == 0 {
            refuse!("the file has no rows of data");
        }
        (self.limits).check_shape(self.len(), label_names.len(), self.text)?;
        let labels = self.label_store(label_names.len(), absent)?;
        let weights = self.weights.take();
        let mut features = self.into_features(nfeatures)?;
        if let Some(columns) = columns {
            features = features.with_columns(columns)?;
        }
        let mut data = MultiLabelData::of(features, labels)?;
        data.label_names = Some(label_names.into());
        data.rows.weights = weights.map(Into::into);
        Ok(data)
    }

    fn label_store(&self, nlabels: usize, absent: &[usize]) -> Parsed<Arc<LabelStore>> {
        let mut positives = filled(nlabels, Vec::new())?;
        for &(row, label) in &self.positive {
            // A row may list a tag twice.
            if positives[label].last() != Some(&row) {
                push(&mut positives[label], row)?;
            }
        }
        let mut usual = filled(self.len(), true)?;
        self.unknown_rows.iter().for_each(|&row| usual[row] = false);
        let (mut masks, mut masked) = (filled(nlabels, Vec::new())?, 0);
        for &(row, label) in &self.unknown {
            if masks[label].is_empty() {
                masked += self.len();
                self.limits.check(Limit::LabelCells, masked)?;
                masks[label] = filled(self.len(), true)?;
                masks[label].copy_from_slice(&usual);
            }
            masks[label][row] = false;
        }
        let share = |mask: Vec<bool>| (!mask.is_empty()).then(|| mask.into());
        let usual = (!self.unknown_rows.is_empty()).then(|| Arc::from(usual));
        let mut known: Vec<Option<Arc<[bool]>>> = Vec::with_capacity(nlabels);
        known.extend(masks.into_iter().map(|mask| share(mask).or(usual.clone())));
        let nowhere = share(filled(self.len(), false)?);
        (absent.iter()).for_each(|&label| known[label].clone_from(&nowhere));
        let column = |(positives, known)| LabelColumn::new(positives, known);
        let columns = positives.into_iter().zip(known).map(column);
        Ok(LabelStore::new(self.len(), columns.collect()))
    }

    fn into_features(mut self, ncols: usize) -> Parsed<FeatureMatrix> {
        let (nrows, cells) = (self.len(), self.len().saturating_mul(ncols));
        if self.sparse || self.values.len() < cells / SPARSE_BELOW_ONE_IN {
            self.indices.shrink_to_fit();
            self.values.shrink_to_fit();
            let features = Features::sparse(ncols, self.starts, self.indices, self.values);
            return Ok(features);
        }
        // Each value moves towards the end, so going backwards spreads them out in place.
        let mut values = self.values;
        values.try_reserve_exact(cells - values.len())?;
        values.resize(cells, 0.0);
        for row in (0..nrows).rev() {
            for at in (self.starts[row]..self.starts[row + 1]).rev() {
                values[row * ncols + self.indices[at]] = std::mem::take(&mut values[at]);
            }
        }
        values.shrink_to_fit();
        Ok(Features::dense(nrows, ncols, values))
    }
}
