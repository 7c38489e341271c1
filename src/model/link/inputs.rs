//! What a link reads: the features and its parent labels.

use ndarray::{Array2, ArrayView2};

use crate::data::{Features, LabelStore};

/// A link's inputs: the features, then one 0/1 column per parent label. Nothing is copied.
#[derive(Clone, Copy, Debug)]
pub struct Inputs<'a> {
    features: &'a Features<'a>,
    labels: Labels<'a>,
    parents: &'a [usize],
}

/// All the labels, with a row for each of the features'.
#[derive(Clone, Copy, Debug)]
enum Labels<'a> {
    Table(ArrayView2<'a, bool>),
    Stored(&'a LabelStore),
}

impl Labels<'_> {
    fn get(self, row: usize, label: usize) -> bool {
        match self {
            Self::Table(table) => table[[row, label]],
            Self::Stored(store) => store.values(label)[row],
        }
    }
}

impl<'a> Inputs<'a> {
    /// `labels` has a row for each of `features`, and `parents` picks its columns.
    pub(crate) fn new(
        features: &'a Features<'a>,
        labels: ArrayView2<'a, bool>,
        parents: &'a [usize],
    ) -> Self {
        Self {
            features,
            labels: Labels::Table(labels),
            parents,
        }
    }

    /// The training rows, with their true parents.
    #[cfg(feature = "train")]
    pub(crate) fn of(data: &'a crate::data::TrainingSet<'a>, parents: &'a [usize]) -> Self {
        Self {
            features: data.records(),
            labels: Labels::Stored(data.labels()),
            parents,
        }
    }

    /// The number of rows.
    pub fn nrows(&self) -> usize {
        self.features.nrows()
    }

    /// The number of inputs: features and parents together.
    pub fn ncols(&self) -> usize {
        self.features.ncols() + self.parents.len()
    }

    /// The features, which are the first inputs.
    pub fn features(&self) -> &'a Features<'a> {
        self.features
    }

    /// The parent labels, in the order of their columns.
    pub fn parents(&self) -> &'a [usize] {
        self.parents
    }

    /// One cell.
    ///
    /// # Panics
    /// If `row` or `input` is out of range, as indexing does.
    pub fn get(&self, row: usize, input: usize) -> f64 {
        match input.checked_sub(self.features.ncols()) {
            None => self.features.get(row, input),
            Some(parent) => f64::from(self.labels.get(row, self.parents[parent])),
        }
    }

    /// The non-zero cells of a row, as `(input, value)` by ascending input.
    ///
    /// # Panics
    /// If `row` is out of range, as indexing does.
    pub fn row(&self, row: usize) -> impl Iterator<Item = (usize, f64)> + Clone + use<'a> {
        let (labels, nfeatures) = (self.labels, self.features.ncols());
        let parents = self.parents.iter().enumerate();
        let present = parents.filter(move |(_, parent)| labels.get(row, **parent));
        let features = self.features.row(row);
        features.chain(present.map(move |(at, _)| (nfeatures + at, 1.0)))
    }

    /// A dense copy, for a learner that needs one.
    pub fn to_dense(&self) -> Array2<f64> {
        let mut dense = Array2::zeros((self.nrows(), self.ncols()));
        for row in 0..self.nrows() {
            self.row(row)
                .for_each(|(input, value)| dense[[row, input]] = value);
        }
        dense
    }
}

/// A link's score for one row, as a function of its parents. See
/// [`BinaryModel::prepare_row`](crate::BinaryModel::prepare_row).
pub type PreparedRow<'a> = Box<dyn Fn(ParentBits<'_>) -> f64 + 'a>;

/// A value for each parent of a link, in the order of [`Link::parents`](crate::Link::parents).
#[derive(Clone, Copy, Debug)]
pub struct ParentBits<'a> {
    /// A bit per position in the chain.
    words: &'a [u64],
    /// Each label's position.
    positions: &'a [usize],
    parents: &'a [usize],
}

impl<'a> ParentBits<'a> {
    pub(crate) fn new(words: &'a [u64], positions: &'a [usize], parents: &'a [usize]) -> Self {
        Self {
            words,
            positions,
            parents,
        }
    }

    /// Whether the link's parent with this index is present.
    ///
    /// # Panics
    /// If the link has no such parent, as indexing does.
    #[inline]
    pub fn get(self, parent: usize) -> bool {
        let position = self.positions[self.parents[parent]];
        self.words[position / 64] >> (position % 64) & 1 == 1
    }

    /// One of the link's inputs: a feature of the row, or after those a parent.
    pub(super) fn input(self, x: &Features<'_>, row: usize, input: usize) -> f64 {
        match input.checked_sub(x.ncols()) {
            None => x.stored_row(row).get(input),
            Some(parent) => f64::from(self.get(parent)),
        }
    }

    /// The indices of the parents that are present, ascending.
    pub fn present(self) -> impl Iterator<Item = usize> + Clone + use<'a> {
        (0..self.parents.len()).filter(move |&parent| self.get(parent))
    }
}
