//! Landmarks that are no one's row: the means of small clusters of rows, and points around those means.
//!
//! The clusters are those of microaggregation. The other points are made
//! from the means alone. Random mixtures of the rows would do as well, but whoever knew the seed could solve
//! them for the rows.

use std::sync::Arc;

use rand::Rng;

use crate::data::{FeatureMatrix, Features, TrainingSet};
use crate::error::Result;
use crate::model::{KernelMap, Ranks};
use crate::numeric::{ascending, below, generator, greatest, permutation, sum_by_index};
use crate::parallel;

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
    let neighbours = Vec::from_iter(neighbours.map(|it| greatest(&it, NEIGHBOURS + 1)));
    let mut random = generator(seed);
    for mean in (0..nmeans).cycle().take(wanted - nmeans) {
        let near = &neighbours[mean];
        let from = below(&mut random, near.len());
        let to = (from + 1 + below(&mut random, near.len() - 1)) % near.len();
        let step = random.gen_range(STEP_LENGTHS);
        let terms = [(mean, 1.0), (near[to], step), (near[from], -step)];
        let cells = terms.map(|(at, by)| points[at].iter().map(move |cell| (cell.0, by * cell.1)));
        points.push(sum_by_index(cells.into_iter().flatten().collect()));
    }
    Ok(KernelMap::new(ranks, by_feature(&points, width), gamma))
}

/// The outermost row takes its nearest, and so on inwards. Rows that are left over are not used.
fn cluster_means(
    ranks: &Arc<Ranks>,
    x: &Features<'_>,
    rows: &[usize],
    size: usize,
) -> Vec<Landmark> {
    let map = KernelMap::around(ranks.clone(), x, rows, 1.0);
    let ranked = ranks.of_rows(x, rows);
    let mut centre = vec![0.0; ranked.ncols()];
    for (place, rank) in (0..rows.len()).flat_map(|at| ranked.row(at)) {
        centre[place] += rank / rows.len() as f64;
    }
    // The squared distance from the centre, less a constant.
    let mut remoteness = vec![0.0; rows.len()];
    for (at, sum) in remoteness.iter_mut().enumerate() {
        for (place, rank) in ranked.row(at) {
            *sum += rank * (rank - 2.0 * centre[place]);
        }
    }
    let mut waiting = ascending(&remoteness);
    let mut is_taken = vec![false; rows.len()];

    let mut means = Vec::new();
    while waiting.len() >= size {
        let outermost = rows[waiting[waiting.len() - 1]];
        let mut similarities = map.similarities(x.stored_row(outermost));
        for at in (0..rows.len()).filter(|&at| is_taken[at]) {
            similarities[at] = f64::NEG_INFINITY;
        }
        let cluster = greatest(&similarities, size);
        cluster.iter().for_each(|&at| is_taken[at] = true);
        waiting.retain(|&at| !is_taken[at]);
        let cells = cluster.iter().flat_map(|&at| ranked.row(at));
        let mut mean = sum_by_index(cells.map(|it| (it.0, it.1 / size as f64)).collect());
        for (place, rank) in &mut mean {
            if !ranks.knots[*place].is_empty() {
                *rank = (*rank / RANK_GRID).round() * RANK_GRID;
            }
        }
        means.push(mean);
    }
    means
}

fn by_feature(points: &[Landmark], width: usize) -> FeatureMatrix {
    Features::from_rows(width, points.iter().cloned()).transposed()
}
