//! A matrix of features, dense or sparse, borrowed or owned.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use ndarray::Array2;
use sprs::CsMat;

use super::values::{Values, nonzeros};
use crate::data::rows::pick;
use crate::data::{Column, Columns, EncodedTexts, Row};
use crate::error::{Error, Named, Result, require_count, require_index};

/// [`Features`] that own their values. Make one with `From`, out of an `Array2`, a `CsMat` or a list of strings.
///
/// linfa cannot hold a `CsMat`, so for sparse records write
/// `DatasetBase::new(FeatureMatrix::from(x), y)`.
///
/// ```
/// use linfa_multilabel::{FeatureMatrix, sprs::CsMat};
///
/// let counts = CsMat::new((2, 3), vec![0, 1, 3], vec![2, 0, 1], vec![1.0, 4.0, 2.0]);
/// let x = FeatureMatrix::from(counts).with_names(["ant", "bee", "cat"])?;
/// assert!(x.is_sparse());
/// assert_eq!(x.row(1).collect::<Vec<_>>(), [(0, 4.0), (1, 2.0)]);
/// # Ok::<(), linfa_multilabel::Error>(())
/// ```
pub type FeatureMatrix = Features<'static>;

/// A dense or sparse matrix with one row per example, and optionally a name per feature.
///
/// Row-major `f64` or `f32` data is borrowed, and so is CSR `f64` data. Any other layout or element
/// type is converted once. Dense `f32` stays `f32`: [`Logistic`](crate::Logistic) fits on it and linear
/// links predict on it as it is, while other methods make one `f64` copy, which lasts as long as the features.
/// Sparse data stays sparse. [Text columns](Self::with_text) go along with the matrix, and give no
/// features until a model vectorises them.
#[derive(Clone)]
pub struct Features<'a> {
    nrows: usize,
    ncols: usize,
    /// Only a dense matrix may hold `f32`.
    values: Values<'a>,
    pattern: Option<Pattern<'a>>,
    metadata: Metadata,
}

/// What goes along with the numbers.
#[derive(Clone, Default)]
struct Metadata {
    columns: Option<Arc<Columns>>,
    /// Each row's number in the caller's data, so that an error inside a fold names that.
    origins: Option<Arc<[usize]>>,
    /// The cells of each raw text column in `columns`, if there is one.
    texts: Option<Arc<[Texts]>>,
    /// The text columns that these features were made from, in which a second stage looks for names.
    source_texts: Option<Arc<[Texts]>>,
    /// The encoder for the texts, with the vectors that any fit or fold of these rows has had from it.
    encoded_texts: Option<Arc<EncodedTexts>>,
    /// Whether the rows are from a training set, whose folds may lack a vector as the rest of it may.
    are_for_training: bool,
}

impl Metadata {
    /// Takes what holds for any rows and any coding of `source`.
    fn descend_from(&mut self, source: &Self) {
        self.encoded_texts.clone_from(&source.encoded_texts);
        self.are_for_training = source.are_for_training;
    }

    fn any_texts(&self) -> Option<&Arc<[Texts]>> {
        self.texts.as_ref().or(self.source_texts.as_ref())
    }
}

/// A text for each row.
pub(crate) type Texts = Arc<[Arc<str>]>;

/// The row starts and column indices of a CSR matrix.
#[derive(Clone)]
struct Pattern<'a> {
    starts: Cow<'a, [usize]>,
    indices: Cow<'a, [usize]>,
}

impl<'a> Features<'a> {
    /// `values` holds `nrows * ncols` numbers, row after row.
    pub(crate) fn dense(nrows: usize, ncols: usize, values: impl Into<Cow<'a, [f64]>>) -> Self {
        Self::of_values(nrows, ncols, Values::F64(values.into()))
    }

    pub(super) fn of_values(nrows: usize, ncols: usize, values: Values<'a>) -> Self {
        Self {
            nrows,
            ncols,
            values,
            pattern: None,
            metadata: Metadata::default(),
        }
    }

    /// As [`Self::dense`], in half the memory.
    pub(crate) fn dense_f32(nrows: usize, ncols: usize, values: Vec<f32>) -> Self {
        Self::of_values(nrows, ncols, Values::of_f32(values))
    }

    /// The parts of a valid CSR matrix.
    pub(crate) fn sparse(
        ncols: usize,
        starts: impl Into<Cow<'a, [usize]>>,
        indices: impl Into<Cow<'a, [usize]>>,
        values: impl Into<Cow<'a, [f64]>>,
    ) -> Self {
        let (starts, indices) = (starts.into(), indices.into());
        let mut features = Self::dense(starts.len() - 1, ncols, values);
        features.pattern = Some(Pattern { starts, indices });
        features
    }

    /// Sparse features from each row's cells, which must ascend by column.
    pub(crate) fn from_rows(
        ncols: usize,
        rows: impl IntoIterator<Item = impl IntoIterator<Item = (usize, f64)>>,
    ) -> FeatureMatrix {
        let mut builder = SparseBuilder::new();
        rows.into_iter().for_each(|cells| builder.push_row(cells));
        builder.finish(ncols)
    }

    /// Names the features. A model trained on named features matches named input by name.
    ///
    /// # Errors
    /// If there is not one name per feature, or a name is repeated.
    pub fn with_names(self, names: impl IntoIterator<Item = impl Into<String>>) -> Result<Self> {
        let with_text = self.coding().filter(|_| self.has_text());
        let texts = with_text.into_iter().flat_map(|it| it.text_columns());
        let columns = names.into_iter().map(Column::numeric).chain(texts.cloned());
        let columns = Columns::new(columns.collect())?;
        self.with_columns(Arc::new(columns))
    }

    pub(crate) fn with_columns(mut self, columns: Arc<Columns>) -> Result<Self> {
        require_count("feature names", self.ncols, columns.width())?;
        self.metadata.columns = Some(columns);
        Ok(self)
    }

    setters! {
        /// There must be a list for each raw text column, with a text for each row.
        pub(crate) fn with_texts(texts: Vec<Texts>) => metadata.texts = (!texts.is_empty()).then(|| texts.into());

        /// There must be a text for each row in each list.
        pub(crate) fn with_source_texts(texts: Vec<Texts>) => metadata.source_texts = (!texts.is_empty()).then(|| texts.into());

        pub(crate) fn for_training(are_for_training: bool) => metadata.are_for_training;

        /// Takes the columns, texts and row numbers of `source`, which has the same shape.
        pub(crate) fn described_as(source: &Features<'_>) => metadata = source.metadata.clone();
    }

    pub(crate) fn are_for_training(&self) -> bool {
        self.metadata.are_for_training
    }

    pub(crate) fn encoded_texts(&self) -> Option<&Arc<EncodedTexts>> {
        self.metadata.encoded_texts.as_ref()
    }

    pub(crate) fn set_encoded_texts(&mut self, encoded: Arc<EncodedTexts>) {
        self.metadata.encoded_texts = Some(encoded);
    }

    pub(crate) fn has_text(&self) -> bool {
        self.metadata.texts.is_some()
    }

    /// The cells of each raw text column.
    pub(crate) fn texts(&self) -> &[Texts] {
        self.metadata.texts.as_deref().unwrap_or_default()
    }

    /// The cells of each text column, whether it is raw or has been vectorised.
    pub(crate) fn source_texts(&self) -> &[Texts] {
        self.metadata.any_texts().map_or(&[], |texts| texts)
    }

    /// One row of [`Self::source_texts`].
    pub(crate) fn row_texts(&self, row: usize) -> impl Iterator<Item = &str> {
        self.source_texts().iter().map(move |column| &*column[row])
    }

    /// Marks these as the same rows as `source`'s, for the row numbers in errors and for their texts.
    pub(crate) fn with_origins_of(mut self, source: &Features<'_>) -> Self {
        self.metadata.origins.clone_from(&source.metadata.origins);
        self.metadata.descend_from(&source.metadata);
        if self.metadata.any_texts().is_none() {
            self.metadata.source_texts = source.metadata.any_texts().cloned();
        }
        self
    }

    /// The number of rows.
    pub fn nrows(&self) -> usize {
        self.nrows
    }

    /// The number of features.
    pub fn ncols(&self) -> usize {
        self.ncols
    }

    /// Whether zeros are left out of the storage.
    pub fn is_sparse(&self) -> bool {
        self.pattern.is_some()
    }

    /// One name per feature, if they are named.
    pub fn names(&self) -> Option<&[String]> {
        self.metadata.columns.as_deref().map(Columns::feature_names)
    }

    /// The source columns that the features code, if they are named.
    pub fn columns(&self) -> Option<&[Column]> {
        self.metadata.columns.as_deref().map(Columns::list)
    }

    pub(crate) fn feature(&self, index: usize) -> Named {
        Columns::feature(self.metadata.columns.as_deref(), index)
    }

    pub(crate) fn coding(&self) -> Option<&Arc<Columns>> {
        self.metadata.columns.as_ref()
    }

    /// The non-zero cells of a row, as `(feature, value)` by ascending feature.
    ///
    /// # Panics
    /// If `row` is out of range, as indexing does.
    pub fn row(&self, row: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
        if let Some(singles) = self.f32_row(row) {
            return nonzeros(&[], &[], singles);
        }
        match self.stored_row(row) {
            Row::Dense(values) => nonzeros(&[], values, &[]),
            Row::Sparse(indices, values) => nonzeros(indices, values, &[]),
        }
    }

    pub(crate) fn get(&self, row: usize, column: usize) -> f64 {
        match self.f32_row(row) {
            Some(singles) => singles[column].into(),
            None => self.stored_row(row).get(column),
        }
    }

    #[inline]
    pub(crate) fn f32_row(&self, row: usize) -> Option<&[f32]> {
        match &self.values {
            Values::F32(values, _) => Some(&values[row * self.ncols..][..self.ncols]),
            Values::F64(_) => None,
        }
    }

    /// Widens a whole matrix of `f32` on first use, which [`Self::read_row`] does not.
    #[inline]
    pub(crate) fn stored_row(&self, row: usize) -> Row<'_> {
        let values = self.stored_values();
        match &self.pattern {
            None => Row::Dense(&values[row * self.ncols..][..self.ncols]),
            Some(Pattern { starts, indices }) => {
                let span = starts[row]..starts[row + 1];
                Row::Sparse(&indices[span.clone()], &values[span])
            }
        }
    }

    /// A row, widened into `buffer` if it needs that.
    #[inline]
    pub(crate) fn read_row<'b>(&'b self, row: usize, buffer: &'b mut Vec<f64>) -> Row<'b> {
        match self.is_sparse() {
            true => self.stored_row(row),
            false => Row::Dense(self.read_dense_rows(row..row + 1, buffer)),
        }
    }

    /// As [`Self::read_row`], for rows of a dense matrix, end to end.
    #[inline]
    pub(crate) fn read_dense_rows<'b>(
        &'b self,
        rows: Range<usize>,
        buffer: &'b mut Vec<f64>,
    ) -> &'b [f64] {
        (self.values).read(rows.start * self.ncols..rows.end * self.ncols, buffer)
    }

    /// Each column's non-zero cells, as `(row, value)`.
    pub(crate) fn by_column(&self) -> Vec<Vec<(usize, f64)>> {
        let mut columns = vec![Vec::new(); self.ncols];
        for row in 0..self.nrows {
            (self.row(row)).for_each(|(column, value)| columns[column].push((row, value)));
        }
        columns
    }

    /// A row for each column, dense if that takes at most twice the memory.
    pub(crate) fn transposed(&self) -> FeatureMatrix {
        match Features::from_rows(self.nrows, self.by_column()) {
            sparse if 4 * sparse.values.len() <= self.nrows * self.ncols => sparse,
            sparse => sparse.to_dense().into(),
        }
    }

    /// Every stored value, row after row. Widens a matrix of `f32` on first use.
    #[inline]
    pub(crate) fn stored_values(&self) -> &[f64] {
        self.values.widened()
    }

    /// The same values, without a copy.
    pub(crate) fn each_stored(&self) -> impl Iterator<Item = f64> {
        self.values.iter()
    }

    /// The memory that holds them.
    pub(crate) fn stored_bytes(&self) -> &[u8] {
        self.values.bytes()
    }

    /// The feature of every stored value, if the matrix is sparse.
    pub(crate) fn stored_indices(&self) -> Option<&[usize]> {
        self.pattern.as_ref().map(|pattern| &*pattern.indices)
    }

    /// Multiplies each feature by its factor.
    pub(crate) fn multiply(&mut self, factors: &[f64]) {
        let values = self.values.make_mut().iter_mut();
        match &self.pattern {
            Some(pattern) => {
                (values.zip(&*pattern.indices)).for_each(|(it, &at)| *it *= factors[at])
            }
            None => (values.zip(factors.iter().cycle())).for_each(|(it, factor)| *it *= factor),
        }
    }

    /// The number that `row` has in the caller's data.
    pub(crate) fn origin(&self, row: usize) -> usize {
        self.metadata
            .origins
            .as_ref()
            .map_or(row, |origins| origins[row])
    }

    /// Borrows the values without copying them.
    pub fn view(&self) -> Features<'_> {
        Features {
            nrows: self.nrows,
            ncols: self.ncols,
            values: self.values.view(),
            pattern: self.pattern.as_ref().map(|pattern| Pattern {
                starts: Cow::Borrowed(&pattern.starts),
                indices: Cow::Borrowed(&pattern.indices),
            }),
            metadata: self.metadata.clone(),
        }
    }

    /// Takes ownership of the values, copying them if they are borrowed.
    pub fn into_owned(self) -> FeatureMatrix {
        Features {
            nrows: self.nrows,
            ncols: self.ncols,
            values: self.values.into_owned(),
            pattern: self.pattern.map(|pattern| Pattern {
                starts: pattern.starts.into_owned().into(),
                indices: pattern.indices.into_owned().into(),
            }),
            metadata: self.metadata,
        }
    }

    /// Copies the given rows, which may repeat. Errors about a copied row give its old number.
    ///
    /// # Errors
    /// If a row is out of range.
    pub fn select_rows(&self, rows: &[usize]) -> Result<FeatureMatrix> {
        for &row in rows {
            require_index("row", row, self.nrows)?;
        }
        let mut selected = if self.is_sparse() {
            Features::from_rows(self.ncols, rows.iter().map(|&row| self.row(row)))
        } else {
            let values = self.values.select_rows(rows, self.ncols);
            Features::of_values(rows.len(), self.ncols, values)
        };
        selected.metadata.columns.clone_from(&self.metadata.columns);
        selected.metadata.descend_from(&self.metadata);
        selected.metadata.origins = Some(rows.iter().map(|&row| self.origin(row)).collect());
        let texts = self
            .source_texts()
            .iter()
            .map(|all| pick(all, rows))
            .collect();
        Ok(match self.has_text() {
            true => selected.with_texts(texts),
            false => selected.with_source_texts(texts),
        })
    }

    /// A dense copy.
    pub fn to_dense(&self) -> Array2<f64> {
        let mut dense = Array2::zeros((self.nrows, self.ncols));
        for row in 0..self.nrows {
            self.row(row)
                .for_each(|(column, value)| dense[[row, column]] = value);
        }
        dense
    }

    /// A sparse copy, in CSR form.
    pub fn to_sparse(&self) -> CsMat<f64> {
        let mut builder = SparseBuilder::new();
        (0..self.nrows).for_each(|row| builder.push_row(self.row(row)));
        let shape = (self.nrows, self.ncols);
        CsMat::new(shape, builder.starts, builder.indices, builder.values)
    }

    /// Refuses the first NaN or infinity, by row and feature.
    pub(crate) fn require_finite(&self) -> Result<()> {
        self.require_usable(false)
    }

    /// Refuses the first infinity. NaN passes, as a missing value.
    pub(crate) fn require_no_infinity(&self) -> Result<()> {
        self.require_usable(true)
    }

    /// As [`Self::require_finite`], but NaN passes if `admits_missing`.
    pub(crate) fn require_usable(&self, admits_missing: bool) -> Result<()> {
        let is_usable = |value: f64| value.is_finite() | (admits_missing & value.is_nan());
        // No early exit, so that the usual case is vectorised.
        if (self.values.iter()).fold(true, |all, value| all & is_usable(value)) {
            return Ok(());
        }
        for row in 0..self.nrows {
            if let Some((column, value)) = self.row(row).find(|&(_, value)| !is_usable(value)) {
                return Err(Error::NonFiniteFeature {
                    row: self.origin(row),
                    feature: self.feature(column),
                    value,
                });
            }
        }
        Ok(())
    }
}

impl_debug!(Features<'_> { nrows, ncols, is_sparse() });

/// Builds sparse features row by row.
pub(crate) struct SparseBuilder {
    starts: Vec<usize>,
    indices: Vec<usize>,
    values: Vec<f64>,
}

impl SparseBuilder {
    pub(crate) fn new() -> Self {
        Self {
            starts: vec![0],
            indices: Vec::new(),
            values: Vec::new(),
        }
    }

    /// `cells` must ascend by column. Zeros are dropped.
    pub(crate) fn push_row(&mut self, cells: impl IntoIterator<Item = (usize, f64)>) {
        let cells = cells.into_iter();
        self.indices.reserve(cells.size_hint().0);
        self.values.reserve(cells.size_hint().0);
        for (column, value) in cells.filter(|cell| cell.1 != 0.0) {
            self.indices.push(column);
            self.values.push(value);
        }
        self.starts.push(self.indices.len());
    }

    /// Adds the rows of `other`.
    pub(crate) fn append(&mut self, other: Self) {
        let before = self.indices.len();
        (self.starts).extend(other.starts[1..].iter().map(|start| before + start));
        self.indices.extend(other.indices);
        self.values.extend(other.values);
    }

    pub(crate) fn finish(self, ncols: usize) -> FeatureMatrix {
        Features::sparse(ncols, self.starts, self.indices, self.values)
    }
}

/// Applies `change(column, value)` to each cell. It must map 0 to 0, except in the `filled`
/// columns, which ascend.
pub(crate) fn map_cells(
    x: &Features<'_>,
    filled: &[usize],
    change: impl Fn(usize, f64) -> f64,
) -> FeatureMatrix {
    if !x.is_sparse() {
        let mut dense = Vec::with_capacity(x.nrows() * x.ncols());
        for row in 0..x.nrows() {
            let values = x.stored_row(row).values().iter().enumerate();
            dense.extend(values.map(|(at, &value)| change(at, value)));
        }
        return Features::dense(x.nrows(), x.ncols(), dense);
    }
    let mut sparse = SparseBuilder::new();
    for row in 0..x.nrows() {
        let cells = with_zeros_at(x.stored_row(row).nonzeros(), filled);
        sparse.push_row(cells.map(|(at, value)| (at, change(at, value))));
    }
    sparse.finish(x.ncols())
}

/// Merges ascending cells with a zero in each of `columns` that they lack.
fn with_zeros_at(
    cells: impl Iterator<Item = (usize, f64)>,
    columns: &[usize],
) -> impl Iterator<Item = (usize, f64)> {
    let (mut cells, mut columns) = (cells.peekable(), columns.iter().peekable());
    std::iter::from_fn(move || {
        let stored = cells.peek().map_or(usize::MAX, |cell| cell.0);
        match columns.next_if(|&&column| column <= stored) {
            Some(&column) if column < stored => Some((column, 0.0)),
            _ => cells.next(),
        }
    })
}
