//! Exact nearest neighbours by Euclidean distance, with ties to the lower row.
//!
//! Inner products, which are fast in bulk but lose digits, only rule rows out. The rest are
//! measured term by term in feature order, so dense and sparse data give the same neighbours.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::ops::Range;
use std::sync::Arc;

use crate::data::{FeatureMatrix, Features, Occurring, Row};
use crate::error::{Error, Result};
use crate::numeric::dense::{View, add_product};

/// The rows that one search should be given.
pub(super) const QUERIES_PER_JOB: usize = 64;
/// The dense rows whose products with the queries are held at a time.
const ROWS_PER_TILE: usize = 512;

/// The rows to search, and what speeds the search up. Memory is linear in their stored values.
#[derive(Clone, Debug)]
pub(crate) struct NeighbourIndex {
    /// All finite.
    pub(crate) points: FeatureMatrix,
    squared_norms: Vec<f64>,
    /// For sparse points, each feature's non-zero `(row, value)`.
    postings: Option<Vec<Vec<(u32, f64)>>>,
    /// If the points have few of the features, the postings go by their places among those.
    pub(super) occurring: Option<Arc<Occurring>>,
}

impl NeighbourIndex {
    pub(crate) fn new(points: FeatureMatrix) -> Self {
        let rows = 0..points.nrows();
        let nonzeros = rows.clone().flat_map(|row| points.row(row));
        let occurring = Occurring::if_few(nonzeros.map(|cell| cell.0), points.ncols());
        let occurring = occurring.filter(|_| points.is_sparse()).map(Arc::new);
        let postings = points.is_sparse().then(|| {
            let narrowed = occurring.as_ref().map(|it| it.narrow(&points));
            let points = narrowed.as_ref().unwrap_or(&points);
            let mut postings = vec![Vec::new(); points.ncols()];
            for row in rows.clone() {
                for (feature, value) in points.row(row) {
                    postings[feature].push((row as u32, value));
                }
            }
            postings
        });
        let squared_norms = rows.map(|row| squared_norm(points.stored_row(row)));
        Self {
            squared_norms: squared_norms.collect(),
            postings,
            occurring,
            points,
        }
    }

    /// The `k` nearest points to each of `rows` of `x`, in no order. If `x` is the points, `groups`
    /// has each one's, and a row has no neighbour in its own.
    pub(super) fn search(
        &self,
        x: &Features<'_>,
        rows: Range<usize>,
        k: usize,
        groups: Option<&[usize]>,
    ) -> Result<Vec<Vec<usize>>> {
        let query = |row| Query {
            row: x.stored_row(row),
            squared_norm: squared_norm(x.stored_row(row)),
            skipped: groups.map(|groups| (groups, groups[row])),
            nearest: BinaryHeap::with_capacity(k + 1),
            k,
        };
        let mut queries: Vec<Query<'_>> = rows.clone().map(query).collect();
        match &self.postings {
            Some(postings) => self.search_sparse(postings, &mut queries),
            None => self.search_dense(&mut queries),
        }
        let found = rows.zip(queries).map(|(row, query)| {
            if query.nearest.peek().is_some_and(|far| far.0 == INFINITE) {
                return Err(Error::numerical(format!(
                    "the distances from row {} (from 0) overflow; scale the features",
                    x.origin(row)
                )));
            }
            Ok(query.nearest.into_iter().map(|(_, point)| point).collect())
        });
        found.collect()
    }

    fn search_sparse(&self, postings: &[Vec<(u32, f64)>], queries: &mut [Query<'_>]) {
        let mut products = vec![0.0; self.points.nrows()];
        for query in queries {
            products.fill(0.0);
            for (feature, value) in query.row.nonzeros() {
                let place = (self.occurring.as_ref()).map_or(Some(feature), |it| it.place(feature));
                for &(point, other) in place.map_or(&[][..], |place| &postings[place]) {
                    products[point as usize] += value * other;
                }
            }
            query.offer(self, 0, &products);
        }
    }

    fn search_dense(&self, queries: &mut [Query<'_>]) {
        let width = self.points.ncols();
        let mut block = vec![0.0; queries.len() * width];
        for (query, dense) in queries.iter().zip(block.chunks_exact_mut(width)) {
            let cells = query.row.nonzeros();
            cells.for_each(|(feature, value)| dense[feature] = value);
        }
        let block = View::rows(&block, queries.len(), width);
        let tiles = self.points.stored_values().chunks(ROWS_PER_TILE * width);
        let mut products = Vec::new();
        for (at, tile) in tiles.enumerate() {
            let npoints = tile.len() / width;
            products.clear();
            products.resize(queries.len() * npoints, 0.0);
            let tile = View::rows(tile, npoints, width);
            add_product(&mut products, 1.0, block, tile.t());
            for (query, products) in queries.iter_mut().zip(products.chunks_exact(npoints)) {
                query.offer(self, at * ROWS_PER_TILE, products);
            }
        }
    }
}

/// A squared distance as its bits, which order as numbers that are not negative do.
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
