//! Landmarks that are no one's row: the means of small clusters of rows, and points around those means.
//!
//! The clusters are those of microaggregation. The other points are made
//! from the means alone. Random mixtures of the rows would do as well, but whoever knew the seed could solve
//! them for the rows.

use std::sync::Arc;

use rand::Rng;

use crate::data::{FeatureMatrix, Features, SparseBuilder, TrainingSet};
use crate::error::Result;
use crate::model::link::{KernelMap, Ranks};
use crate::parallel;
use crate::random::{below, generator, permutation};

/// Rows are clustered within blocks of at least this many, since the work grows as the square of their number.
const BLOCK_ROWS: usize = 2048;
/// More landmarks than this for each mean add nothing.
const LANDMARKS_PER_MEAN: usize = 5;
/// A further landmark leaves its mean along the difference between two of that mean's nearest.
const NEIGHBOURS: usize = 8;
const STEP_LENGTHS: std::ops::Range<f64> = 0.5..0.9;
/// A mean of ranks is rounded to this, or one that only a single row adds to would give that row's cell.
const RANK_GRID: f64 = 1.0 / 256.0;

/// A point's non-zero cells, by ascending place.
type Point = Vec<(usize, f64)>;

/// A map with at most `count` landmarks. `data` has enough sources for a cluster.
pub(super) fn around_means(
    data: &TrainingSet<'_>,
    ranks: Arc<Ranks>,
    gamma: f64,
    count: usize,
    seed: u64,
) -> Result<KernelMap> {
    let (support, x) = (data.support(), data.records());
    let (sources, size) = (support.sources.gather(data.counted_rows()), support.least);
    let drawn = permutation(sources.len(), seed)
        .into_iter()
        .take(count.saturating_mul(size));
    let rows = Vec::from_iter(drawn.map(|source| sources[source][0]));
    let (nmeans, width) = (rows.len() / size, ranks.knots.len());
    let nblocks = (rows.len() / BLOCK_ROWS).clamp(1, nmeans);
    let blocks = Vec::from_iter(rows.chunks(nmeans.div_ceil(nblocks) * size));
    let means = parallel::try_map(blocks.len(), |block| {
        data.observer().poll()?;
        Ok(cluster_means(&ranks, x, blocks[block], size))
    })?;
    let mut points = means.concat();

    let gamma = KernelMap::around(ranks.clone(), x, blocks[0], gamma).gamma;
    let of_means = KernelMap::new(ranks.clone(), by_feature(&points, width), gamma);
    let wanted = count.min(LANDMARKS_PER_MEAN * nmeans);
    if nmeans == 1 || nmeans >= wanted {
        return Ok(of_means);
    }
    let neighbours = of_means.own_similarities().into_iter();
    let neighbours = Vec::from_iter(neighbours.map(|it| nearest(&it, 0..nmeans, NEIGHBOURS + 1)));
    let mut random = generator(seed);
    for mean in (0..nmeans).cycle().take(wanted - nmeans) {
        let near = &neighbours[mean];
        let from = below(&mut random, near.len());
        let to = (from + 1 + below(&mut random, near.len() - 1)) % near.len();
        let step = random.gen_range(STEP_LENGTHS);
        let terms = [(mean, 1.0), (near[to], step), (near[from], -step)];
        let cells = terms.map(|(at, by)| points[at].iter().map(move |cell| (cell.0, by * cell.1)));
        points.push(sum(cells.into_iter().flatten().collect()));
    }
    Ok(KernelMap::new(ranks, by_feature(&points, width), gamma))
}

/// The outermost row takes its nearest, and so on inwards. Rows that are left over are not used.
fn cluster_means(ranks: &Arc<Ranks>, x: &Features<'_>, rows: &[usize], size: usize) -> Vec<Point> {
    let (map, ranked) = (
        KernelMap::around(ranks.clone(), x, rows, 1.0),
        ranks.of_rows(x, rows),
    );
    let mut centre = vec![0.0; ranked.ncols()];
    for (place, rank) in (0..rows.len()).flat_map(|at| ranked.row(at)) {
        centre[place] += rank / rows.len() as f64;
    }
    // The squared distance from the centre, less a constant.
    let remoteness = |at| {
        ranked
            .row(at)
            .map(|(place, rank)| rank * (rank - 2.0 * centre[place]))
            .sum()
    };
    let remoteness: Vec<f64> = (0..rows.len()).map(remoteness).collect();
    let mut waiting = Vec::from_iter(0..rows.len());
    waiting.sort_by(|&a, &b| remoteness[a].total_cmp(&remoteness[b]));

    let mut means = Vec::new();
    while waiting.len() >= size {
        let outermost = rows[waiting[waiting.len() - 1]];
        let similarities = map.similarities(x.stored_row(outermost));
        let cluster = nearest(&similarities, waiting.iter().copied(), size);
        waiting.retain(|at| cluster.binary_search(at).is_err());
        let cells = cluster.iter().flat_map(|&at| ranked.row(at));
        let mut mean = sum(cells
            .map(|(place, rank)| (place, rank / size as f64))
            .collect());
        for (_, rank) in mean
            .iter_mut()
            .filter(|cell| !ranks.knots[cell.0].is_empty())
        {
            *rank = (*rank / RANK_GRID).round() * RANK_GRID;
        }
        means.push(mean);
    }
    means
}

/// The `count` most similar of the `candidates`, in ascending order of their numbers.
fn nearest(
    similarities: &[f64],
    candidates: impl Iterator<Item = usize>,
    count: usize,
) -> Vec<usize> {
    let mut found = Vec::from_iter(candidates);
    if count < found.len() {
        let closer =
            |a: &usize, b: &usize| similarities[*b].total_cmp(&similarities[*a]).then(a.cmp(b));
        found.select_nth_unstable_by(count, closer);
        found.truncate(count);
    }
    found.sort_unstable();
    found
}

/// Adds up the cells that have one place.
fn sum(mut cells: Vec<(usize, f64)>) -> Point {
    cells.sort_by_key(|cell| cell.0);
    let total = |run: &[(usize, f64)]| (run[0].0, run.iter().map(|cell| cell.1).sum());
    cells.chunk_by(|a, b| a.0 == b.0).map(total).collect()
}

fn by_feature(points: &[Point], width: usize) -> FeatureMatrix {
    let mut builder = SparseBuilder::new();
    (points.iter()).for_each(|point| builder.push_row(point.iter().copied()));
    builder.finish(width).transposed()
}
