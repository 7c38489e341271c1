//! A fitted ML-kNN model, and its exact search for the nearest neighbours.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::sync::Arc;

use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, ArrayView2, Axis, s};

use super::constant_warnings;
use crate::data::{AsFeatures, FeatureMatrix, Features, Occurring, Row, Schema};
use crate::error::{Error, Result};
use crate::model::interface::single_outputs;
use crate::model::{MultiLabelModel, Needs, Outputs, Structure, consistent_outputs};
use crate::parallel;
use crate::warning::Warning;

/// The rows whose neighbours are searched for together.
pub(crate) const QUERIES_PER_JOB: usize = 64;
/// The dense training rows whose products with the queries are held at a time.
const ROWS_PER_TILE: usize = 512;

/// ML-kNN (Zhang & Zhou 2007): each label is predicted from how many of a row's k nearest
/// training rows have it.
///
/// With smoothing a, a label's prior is (a + positives)/(2a + rows). Training counts N\[b\]\[c\],
/// the rows whose label is b and that have c positive neighbours, themselves excluded. The
/// likelihood of c is (a + N\[b\]\[c\])/(a(k + 1) + ΣN\[b\]), and the score is the posterior
/// log-odds.
///
/// Distances are Euclidean, so scale features that have different units: the fit warns of one
/// that is a thousand times larger or smaller than most. Ties go to the lower
/// row. The search is exact and parallel, and its time grows as the product of the row counts.
/// The model holds a copy of the training data, so `save` refuses it unless
/// [`min_support`](crate::TrainingSet::with_min_support) is 1. Row weights are refused.
///
/// | Parameter | Default | Range |
/// |---|---|---|
/// | [`neighbours`](crate::baselines::MlKnnParams::neighbours) | 10 | 1 or more |
/// | [`smoothing`](crate::baselines::MlKnnParams::smoothing) | 1 | above 0 |
///
/// ```
/// use linfa_multilabel::{baselines::MlKnn, ndarray::array, *};
///
/// let y = array![[true, false], [true, false], [false, true], [false, true]];
/// let data = MultiLabelData::new(array![[-2.0], [-1.0], [1.0], [2.0]], &y)?;
/// let model = MlKnn::params().neighbours(1).fit(&data)?;
/// assert_eq!(model.try_predict(&array![[3.0]])?, array![[false, true]]);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias = "ML-kNN", alias = "MLkNN", alias = "knn")]
#[derive(Clone, Debug)]
pub struct MlKnn {
    pub(crate) schema: Schema,
    /// The training rows, as wide as the schema says.
    pub(crate) index: NeighbourIndex,
    /// A row per training row, and a column per label.
    pub(crate) labels: Array2<bool>,
    /// Finite log-odds, with a row per label and a column per count from 0 to k. k is below the
    /// number of training rows.
    pub(crate) scores: Array2<f64>,
    /// One per label.
    pub(crate) constants: Vec<Option<bool>>,
    /// What the fit noticed in the training data.
    pub(crate) data_warnings: Vec<Warning>,
}

impl MlKnn {
    /// The k in use: as asked, or one less than the number of training rows if that is smaller.
    pub fn neighbours(&self) -> usize {
        self.scores.ncols() - 1
    }
}

impl MlKnn {
    fn scores(&self, x: &dyn AsFeatures) -> Result<Array2<f64>> {
        let x = self.schema.admit(x)?;
        let blocks = parallel::try_map(x.nrows().div_ceil(QUERIES_PER_JOB), |job| {
            (self.index).count_positives(&self.labels, &x, job, self.neighbours(), None)
        })?;
        let mut scores = Array2::zeros((x.nrows(), self.nlabels()));
        let outputs = scores.axis_chunks_iter_mut(Axis(0), QUERIES_PER_JOB);
        for (counts, mut out) in blocks.iter().zip(outputs) {
            for ((at, label), &count) in counts.indexed_iter() {
                out[[at, label]] = self.scores[[label, count]];
            }
        }
        Ok(scores)
    }
}

impl MultiLabelModel for MlKnn {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    single_outputs!();

    /// A feature that no training row has is as far from one as from another.
    fn selected_features(&self) -> Vec<usize> {
        match &self.index.occurring {
            Some(occurring) => occurring.features().to_vec(),
            None => (0..self.nfeatures()).collect(),
        }
    }

    fn outputs(&self, x: &dyn AsFeatures, needs: Needs) -> Result<Outputs> {
        consistent_outputs(&self.schema, needs, &|needs| {
            Ok(Outputs::of_scores(self.scores(x)?, true, needs))
        })
    }

    fn structure(&self) -> Structure<'_> {
        Structure::Neighbours(self)
    }

    fn warnings(&self) -> Vec<Warning> {
        let constants = constant_warnings(&self.schema, &self.constants);
        [self.data_warnings.clone(), constants].concat()
    }
}

/// Finds exact nearest neighbours by Euclidean distance, with ties to the lower row. Its memory is
/// linear in the stored values of the points.
///
/// Inner products, which are fast in bulk but lose digits, only rule points out. The rest are
/// measured term by term in feature order, so dense and sparse data give the same neighbours.
#[derive(Clone, Debug)]
pub(crate) struct NeighbourIndex {
    /// All finite.
    pub(crate) points: FeatureMatrix,
    squared_norms: Vec<f64>,
    /// For sparse points, each feature's non-zero `(row, value)`.
    postings: Option<Vec<Vec<(usize, f64)>>>,
    /// If the points use few of the features, `postings` has an entry for only those.
    occurring: Option<Arc<Occurring>>,
}

impl NeighbourIndex {
    pub(crate) fn new(points: FeatureMatrix) -> Self {
        let rows = 0..points.nrows();
        let nonzeros = rows.clone().flat_map(|row| points.row(row));
        let occurring = Occurring::if_few(nonzeros.map(|cell| cell.0), points.ncols());
        let occurring = occurring.filter(|_| points.is_sparse()).map(Arc::new);
        let postings = points.is_sparse().then(|| {
            let narrowed = occurring.as_ref().map(|it| it.narrow(&points));
            narrowed.as_ref().unwrap_or(&points).by_column()
        });
        let squared_norms = rows.map(|row| squared_norm(points.stored_row(row)));
        Self {
            squared_norms: squared_norms.collect(),
            postings,
            occurring,
            points,
        }
    }

    /// For each row of `x` in block `job`, and each column of the points' `labels`, how many of the
    /// `k` nearest points have that label. If `x` is the points themselves, `groups` has each one's
    /// group, and a row has no neighbour in its own.
    pub(crate) fn count_positives(
        &self,
        labels: &Array2<bool>,
        x: &Features<'_>,
        job: usize,
        k: usize,
        groups: Option<&[usize]>,
    ) -> Result<Array2<usize>> {
        let first = job * QUERIES_PER_JOB;
        let mut queries = Vec::new();
        for row in first..x.nrows().min(first + QUERIES_PER_JOB) {
            queries.push(Query {
                row: x.stored_row(row),
                squared_norm: squared_norm(x.stored_row(row)),
                skipped: groups.map(|groups| (groups, groups[row])),
                nearest: BinaryHeap::with_capacity(k + 1),
                k,
            });
        }
        match &self.postings {
            Some(postings) => self.search_sparse(postings, &mut queries),
            None => self.search_dense(&mut queries),
        }
        let mut counts = Array2::zeros((queries.len(), labels.ncols()));
        for (at, query) in queries.iter().enumerate() {
            if query.nearest.peek().is_some_and(|far| far.0 == INFINITE) {
                return Err(Error::numerical(format!(
                    "the distances from row {} (from 0) overflow; scale the features",
                    x.origin(first + at)
                )));
            }
            for &(_, point) in &query.nearest {
                for label in 0..labels.ncols() {
                    counts[[at, label]] += usize::from(labels[[point, label]]);
                }
            }
        }
        Ok(counts)
    }

    fn search_sparse(&self, postings: &[Vec<(usize, f64)>], queries: &mut [Query<'_>]) {
        let mut products = vec![0.0; self.points.nrows()];
        for query in queries {
            products.fill(0.0);
            for (feature, value) in query.row.nonzeros() {
                let place = (self.occurring.as_ref()).map_or(Some(feature), |it| it.place(feature));
                for &(point, other) in place.map_or(&[][..], |place| &postings[place]) {
                    products[point] += value * other;
                }
            }
            query.offer(self, 0, &products);
        }
    }

    fn search_dense(&self, queries: &mut [Query<'_>]) {
        let width = self.points.ncols();
        let mut block = Array2::zeros((queries.len(), width));
        for (at, query) in queries.iter().enumerate() {
            for (feature, value) in query.row.nonzeros() {
                block[[at, feature]] = value;
            }
        }
        let tiles = self.points.stored_values().chunks(ROWS_PER_TILE * width);
        let mut products = Array2::zeros((queries.len(), ROWS_PER_TILE));
        for (at, tile) in tiles.enumerate() {
            let npoints = tile.len() / width;
            let tile = ArrayView2::from_shape((npoints, width), tile).expect("whole rows");
            let mut products = products.slice_mut(s![.., ..npoints]);
            general_mat_mul(1.0, &block, &tile.t(), 0.0, &mut products);
            for (query, products) in queries.iter_mut().zip(products.rows()) {
                let products = products.to_slice().expect("a row is contiguous");
                query.offer(self, at * ROWS_PER_TILE, products);
            }
        }
    }
}

/// The bits of a squared distance. For floats that are not negative, the bits sort as the values do.
type Distance = u64;
const INFINITE: Distance = f64::INFINITY.to_bits();

struct Query<'a> {
    row: Row<'a>,
    squared_norm: f64,
    /// Each point's group, and the one to pass over.
    skipped: Option<(&'a [usize], usize)>,
    /// The best points so far, with the farthest on top.
    nearest: BinaryHeap<(Distance, usize)>,
    k: usize,
}

impl Query<'_> {
    /// Considers the points from `first` on, given their inner products with this row.
    fn offer(&mut self, index: &NeighbourIndex, first: usize, products: &[f64]) {
        // More than the rounding of the norms, the product and the distance together.
        let shrink = 1.0 - 4.0 * (index.points.ncols() + 4) as f64 * f64::EPSILON;
        let mut radius = self.radius();
        let norms = &index.squared_norms[first..];
        for (point, (product, norm)) in (first..).zip(products.iter().zip(norms)) {
            let at_least = (self.squared_norm + norm) * shrink - 2.0 * product;
            if (at_least.max(0.0) >= radius && at_least.is_finite())
                || (self.skipped).is_some_and(|(groups, own)| groups[point] == own)
            {
                continue;
            }
            let distance = squared_distance(self.row, index.points.stored_row(point));
            if distance < radius || self.nearest.len() < self.k {
                self.nearest.push((distance.to_bits(), point));
                if self.nearest.len() > self.k {
                    self.nearest.pop();
                }
                radius = self.radius();
            }
        }
    }

    /// The squared distance that a further point must beat.
    fn radius(&self) -> f64 {
        match self.nearest.peek() {
            _ if self.nearest.len() < self.k => f64::INFINITY,
            farthest => farthest.map_or(0.0, |far| f64::from_bits(far.0)),
        }
    }
}

fn squared_norm(row: Row<'_>) -> f64 {
    row.values().iter().map(|value| value * value).sum()
}

fn squared_distance(a: Row<'_>, b: Row<'_>) -> f64 {
    if let (Row::Dense(a), Row::Dense(b)) = (a, b) {
        let add = |sum, (a, b): (&f64, &f64)| sum + (a - b) * (a - b);
        return a.iter().zip(b).fold(0.0, add);
    }
    const END: (usize, f64) = (usize::MAX, 0.0);
    let (mut a, mut b) = (a.nonzeros(), b.nonzeros());
    let (mut left, mut right) = (a.next().unwrap_or(END), b.next().unwrap_or(END));
    let mut sum = 0.0;
    while left.0.min(right.0) < END.0 {
        let (order, mut difference) = (left.0.cmp(&right.0), 0.0);
        if order != Ordering::Greater {
            difference += left.1;
            left = a.next().unwrap_or(END);
        }
        if order != Ordering::Less {
            difference -= right.1;
            right = b.next().unwrap_or(END);
        }
        sum += difference * difference;
    }
    sum
}
