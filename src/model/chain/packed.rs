//! The weights of a chain's linear links, laid out so that one pass over a row scores them all, and so that a
//! predicted label updates the later links at once.
//!
//! Sums run in a fixed order and are never fused, so a row's scores are the same bits on every
//! processor, in every batch, dense or sparse.

use std::iter::repeat_n;
use std::sync::Arc;

use crate::data::{Occurring, Row};
use crate::model::{BLOCK, Line, LinearModel, Link};
use crate::numeric::{EntryLists, LANES, Lanes, Simd, keep_lanes, sort_by_index, value_at};

/// A block is stored as lines once it has a weight for one feature in this many.
const DENSE_FROM_ONE_IN: usize = 2;
/// Past so many lines, 32 MiB, a block must fill half of their cells: then they take no more room.
const MOST_THIN_LINES: usize = 1 << 18;

/// Links are in the order of the chain. One that is not linear has no weights here.
#[derive(Debug)]
pub(crate) struct PackedLinks {
    /// The features that have a weight, if they are few. The rest then goes by their places.
    weighted: Option<Occurring>,
    blocks: Vec<Block>,
    /// For each feature, its weights in the blocks that have no lines, as `(position, weight)`.
    scattered: EntryLists,
}

#[derive(Debug)]
struct Block {
    intercepts: Line,
    /// One per feature.
    lines: Option<Arc<[Line]>>,
}

impl PackedLinks {
    /// The links give up their own copies of the weights that go into lines.
    pub(crate) fn new(links: &mut [Link], nfeatures: usize) -> Self {
        let models = links.iter().filter_map(|link| link.model().as_linear());
        let features = models.flat_map(|model| of_features(model, nfeatures));
        let weighted = Occurring::if_few(features.map(|entry| entry.0), nfeatures);
        let width = weighted.as_ref().map_or(nfeatures, Occurring::narrow_width);
        let place = |at| weighted.as_ref().and_then(|it| it.place(at)).unwrap_or(at);
        let (mut blocks, mut nlines) = (Vec::new(), 0);
        for links in links.chunks_mut(BLOCK) {
            let models = (links.iter().enumerate())
                .filter_map(|(lane, link)| Some((lane, link.model().as_linear()?)));
            let mut intercepts = [0.0; BLOCK];
            (models.clone()).for_each(|(lane, model)| intercepts[lane] = model.intercept());
            let weights = models.flat_map(|(lane, model)| {
                of_features(model, nfeatures)
                    .map(move |(feature, weight)| (place(feature), lane, weight))
            });
            let enough = match nlines + width <= MOST_THIN_LINES {
                true => width.div_ceil(DENSE_FROM_ONE_IN),
                false => width * BLOCK / 2,
            };
            let lines = if weights.clone().take(enough).count() == enough {
                let mut lines: Arc<[Line]> = repeat_n([0.0; BLOCK], width).collect();
                let cells = Arc::make_mut(&mut lines);
                weights.for_each(|(feature, lane, weight)| cells[feature][lane] = weight);
                if weighted.is_none() {
                    (links.iter_mut().zip(0..))
                        .for_each(|(link, lane)| link.share_weights(&lines, lane));
                }
                nlines += width;
                Some(lines)
            } else {
                None
            };
            blocks.push(Block { intercepts, lines });
        }
        let is_scattered = |position: &usize| blocks[position / BLOCK].lines.is_none();
        let visit = |put: &mut dyn FnMut(usize, (usize, f64))| {
            for position in (0..links.len()).filter(is_scattered) {
                if let Some(model) = links[position].model().as_linear() {
                    of_features(model, nfeatures).for_each(|it| put(place(it.0), (position, it.1)));
                }
            }
        };
        let mut scattered = EntryLists::new(width, visit);
        if scattered.is_empty() {
            scattered = EntryLists::default();
        }
        Self {
            weighted,
            blocks,
            scattered,
        }
    }

    /// Writes each link's score with all its parents absent.
    #[inline(always)]
    pub(crate) fn base_scores(&self, _: Simd<'_>, row: Row<'_>, scores: &mut [f64]) {
        let narrowed: (Vec<usize>, Vec<f64>);
        let row = match &self.weighted {
            Some(weighted) => {
                narrowed = weighted.narrow_row(row).unzip();
                Row::Sparse(&narrowed.0, &narrowed.1)
            }
            None => row,
        };
        for (block, scores) in self.blocks.iter().zip(scores.chunks_mut(BLOCK)) {
            let mut sums: [Lanes; BLOCK / LANES] = bytemuck::cast(block.intercepts);
            match (block.lines.as_deref(), row) {
                (None, _) => {}
                (Some(lines), Row::Dense(values)) => {
                    for (&value, line) in values.iter().zip(lines) {
                        add_line(&mut sums, value, line);
                    }
                }
                (Some(lines), Row::Sparse(indices, values)) => {
                    for (&value, &feature) in values.iter().zip(indices) {
                        add_line(&mut sums, value, &lines[feature]);
                    }
                }
            }
            // If the compiler sees that only some are kept, it computes them one by one.
            let sums: Line = bytemuck::cast(std::hint::black_box(sums));
            scores.copy_from_slice(&sums[..scores.len()]);
        }
        if !self.scattered.is_empty() {
            self.add_scattered(row, scores);
        }
    }

    fn add_scattered(&self, row: Row<'_>, scores: &mut [f64]) {
        row.nonzeros().for_each(|(feature, value)| {
            let weights = self.scattered.get(feature);
            (weights.iter()).for_each(|&(position, weight)| scores[position] += value * weight);
        });
    }
}

fn of_features(
    model: &LinearModel,
    nfeatures: usize,
) -> impl Iterator<Item = (usize, f64)> + Clone {
    (model.stored_weights()).take_while(move |entry| entry.0 < nfeatures)
}

#[inline(always)]
fn add_line(sums: &mut [Lanes; BLOCK / LANES], value: f64, line: &Line) {
    keep_lanes();
    for (sum, &weights) in sums.iter_mut().zip(line.as_chunks().0) {
        *sum += Lanes(weights) * value;
    }
}

/// A label's effects are stored as a run if at least one link in this many reads it.
const RUN_FROM_ONE_IN: usize = 4;
/// A link that reads at most so many labels also has its own list of them.
const FEW_PARENTS: usize = 64;

/// Everything is indexed by a link's position in the chain.
#[derive(Debug)]
pub(crate) struct ParentEffects {
    by_parent: Vec<Effects>,
    /// `(parent, effect)`, ascending.
    by_link: Vec<Option<Vec<(usize, f64)>>>,
}

#[derive(Debug)]
enum Effects {
    /// One for each later link. Trailing zeros are left out.
    Run(Vec<f64>),
    /// `(position, effect)`, ascending.
    Scattered(Vec<(usize, f64)>),
}

impl ParentEffects {
    /// `positions` gives each label's place in `links`.
    pub(crate) fn new(links: &[Link], positions: &[usize], nfeatures: usize) -> Self {
        let mut lists = vec![Vec::new(); links.len()];
        let mut by_link = Vec::with_capacity(links.len());
        for (position, link) in links.iter().enumerate() {
            let mut own = Vec::new();
            if let Some(model) = link.model().as_linear() {
                let parents = (nfeatures..).zip(link.parents());
                own.extend(parents.map(|(input, &it)| (positions[it], model.weight(input))));
                own.retain(|it| it.1 != 0.0);
            }
            (own.iter()).for_each(|&(parent, effect)| lists[parent].push((position, effect)));
            by_link.push((own.len() <= FEW_PARENTS).then(|| {
                sort_by_index(&mut own);
                own.shrink_to_fit();
                own
            }));
        }
        let store = |(parent, list): (usize, Vec<(usize, f64)>)| {
            let span = list.last().map_or(0, |last| last.0 - parent);
            if span > RUN_FROM_ONE_IN * list.len() {
                return Effects::Scattered(list);
            }
            let mut run = vec![0.0; span];
            (list.into_iter()).for_each(|(position, effect)| run[position - parent - 1] = effect);
            Effects::Run(run)
        };
        Self {
            by_parent: lists.into_iter().enumerate().map(store).collect(),
            by_link,
        }
    }

    /// The `(parent, effect)` that bear on the link at `position`, ascending, if they are few.
    pub(crate) fn few_on(&self, position: usize) -> Option<&[(usize, f64)]> {
        self.by_link[position].as_deref()
    }

    /// What the label at position `parent` adds to the later link at `position`.
    #[inline(always)]
    pub(crate) fn get(&self, parent: usize, position: usize) -> f64 {
        match &self.by_parent[parent] {
            Effects::Run(run) => run.get(position - parent - 1).copied().unwrap_or(0.0),
            Effects::Scattered(list) => value_at(list, position),
        }
    }

    /// Updates the later links' scores for the presence of the label at `parent`.
    #[inline(always)]
    pub(crate) fn add(&self, parent: usize, scores: &mut [f64]) {
        match &self.by_parent[parent] {
            Effects::Run(run) => {
                for (score, effect) in scores[parent + 1..].iter_mut().zip(run) {
                    *score += effect;
                }
            }
            Effects::Scattered(list) => {
                for &(position, effect) in list {
                    scores[position] += effect;
                }
            }
        }
    }
}
