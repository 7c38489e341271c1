//! Landmarks that are no one's row: the means of small clusters of rows, and points around those means.
//!
//! The clusters are those of microaggregation. The other points are made
//! from the means alone. Random mixtures of the rows would do as well, but whoever knew the seed could solve
//! them for the rows.

use std::sync::Arc;

use rand::Rng;

use super::map::SimilarityTables;
use crate::data::{FeatureMatrix, Features, TrainingSet};
use crate::error::Result;
use crate::model::{KernelMap, Ranks};
use crate::numeric::{ascending, below, generator, greatest, permutation, sum_by_index};
use crate::parallel;

/// Rows are clustered within blocks of at least this many, since the work grows as the square of their number.
const BLOCK_ROWS: usize = 2048;
/// So many of the outermost rows are compared with the others at once.
const ROWS_PER_ROUND: usize = 32;
/// More landmarks than this for each mean add nothing.
const LANDMARKS_PER_MEAN: usize = 5;
/// A further landmark leaves its mean along the difference between two of that mean's nearest.
const NEIGHBOURS: usize = 8;
const STEP_LENGTHS: std::ops::Range<f64> = 0.5..0.9;
/// A mean of ranks is rounded to this, or one that only a single row adds to would give that row's cell.
const RANK_GRID: f64 = 1.0 / 256.0;

/// A point's non-zero cells, by ascending place.
type Landmark = Vec<(usize, f64)>;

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
        let ranked = ranks.of_rows(x, blocks[block]);
        let map = KernelMap::around(ranks.clone(), &ranked, 1.0);
        Ok((map.gamma, cluster_means(&map, &ranked, size)))
    })?;
    let gamma = (gamma * means[0].0).clamp(f64::MIN_POSITIVE, f64::MAX);
    let mut points = Vec::from_iter(means.into_iter().flat_map(|block| block.1));

    let of_means = KernelMap::new(ranks.clone(), by_feature(&points, width), gamma);
    let wanted = count.min(LANDMARKS_PER_MEAN * nmeans);
    if nmeans == 1 || nmeans >= wanted {
        return Ok(of_means);
    }
    let similarities = of_means.own_similarities();
    let neighbours = similarities.chunks(points.len());
    let neighbours = Vec::from_iter(neighbours.map(|it| greatest(it, NEIGHBOURS + 1)));
    let mut random = generator(seed);
    for mean in (0..nmeans).cycle().take(wanted - nmeans) {
        let near = &neighbours[mean];
        let from = below(&mut random, near.len());
        let to = (from + 1 + below(&mut random, near.len() - 1)) % near.len();
        // On the grid, the point's cells are exact in `f32`.
        let step = on_grid(random.gen_range(STEP_LENGTHS));
        let terms = [(mean, 1.0), (near[to], step), (near[from], -step)];
        let cells = terms.map(|(at, by)| points[at].iter().map(move |cell| (cell.0, by * cell.1)));
        points.push(sum_by_index(cells.into_iter().flatten().collect()));
    }
    Ok(KernelMap::new(ranks, by_feature(&points, width), gamma))
}

/// The outermost row takes its nearest, and so on inwards. Rows that are left over are not used.
/// The landmarks of `map` are the `ranked` rows.
fn cluster_means(map: &KernelMap, ranked: &Features<'_>, size: usize) -> Vec<Landmark> {
    let (nrows, tables) = (ranked.nrows(), SimilarityTables::new(map));
    let mut centre = vec![0.0; ranked.ncols()];
    for (place, rank) in (0..nrows).flat_map(|at| ranked.row(at)) {
        centre[place] += rank / nrows as f64;
    }
    // The squared distance from the centre, less a constant.
    let mut remoteness = vec![0.0; nrows];
    for (at, sum) in remoteness.iter_mut().enumerate() {
        for (place, rank) in ranked.row(at) {
            *sum += rank * (rank - 2.0 * centre[place]);
        }
    }
    let mut waiting = ascending(&remoteness);
    let mut is_taken = vec![false; nrows];

    let mut means = Vec::new();
    while waiting.len() >= size {
        let outermost = Vec::from_iter(waiting.iter().rev().take(ROWS_PER_ROUND).copied());
        let mut table = tables.of(ranked, &outermost);
        for (&row, similarities) in outermost.iter().zip(table.chunks_mut(nrows)) {
            if is_taken[row] || waiting.len() < size {
                continue;
            }
            for at in (0..nrows).filter(|&at| is_taken[at]) {
                similarities[at] = f64::NEG_INFINITY;
            }
            let cluster = greatest(similarities, size);
            cluster.iter().for_each(|&at| is_taken[at] = true);
            waiting.retain(|&at| !is_taken[at]);
            let cells = cluster.iter().flat_map(|&at| ranked.row(at));
            let mut mean = sum_by_index(cells.map(|it| (it.0, it.1 / size as f64)).collect());
            for (place, rank) in &mut mean {
                if !map.ranks.knots[*place].is_empty() {
                    *rank = on_grid(*rank);
                }
            }
            means.push(mean);
        }
    }
    means
}

fn on_grid(value: f64) -> f64 {
    (value / RANK_GRID).round() * RANK_GRID
}

fn by_feature(points: &[Landmark], width: usize) -> FeatureMatrix {
    Features::from_rows(width, points.iter().cloned()).transposed()
}
