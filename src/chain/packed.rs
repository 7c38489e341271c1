//! Linear links packed side by side, so that one pass over a row scores them all.
//!
//! Sums run in a fixed order and are never fused, so a row's scores are the same bits on every
//! processor, in every batch, dense or sparse.

use crate::data::Row;
use crate::link::Link;

const BLOCK: usize = 16;

/// Everything is indexed by a link's position in the sequence.
#[derive(Debug)]
pub(crate) struct PackedLinks {
    nfeatures: usize,
    nlinks: usize,
    intercepts: Vec<[f64; BLOCK]>,
    /// For each block of links, a line per feature.
    weights: Vec<[f64; BLOCK]>,
    /// For each link, what its label adds to each later link. Trailing zeros are left out.
    effects: Vec<Vec<f64>>,
}

impl PackedLinks {
    /// `None` unless every link is linear. `positions` gives each label's place in `links`.
    pub(super) fn new(links: &[Link], positions: &[usize], nfeatures: usize) -> Option<Self> {
        let models: Vec<_> = links
            .iter()
            .map(|link| link.model().as_linear())
            .collect::<Option<_>>()?;
        let blocks = links.len().div_ceil(BLOCK);
        let mut packed = Self {
            nfeatures,
            nlinks: links.len(),
            intercepts: vec![[0.0; BLOCK]; blocks],
            weights: vec![[0.0; BLOCK]; blocks * nfeatures],
            effects: vec![Vec::new(); links.len()],
        };
        for (at, (link, model)) in links.iter().zip(models).enumerate() {
            let (block, lane) = (at / BLOCK, at % BLOCK);
            let weights = model.weights();
            packed.intercepts[block][lane] = model.intercept();
            let lines = &mut packed.weights[block * nfeatures..][..nfeatures];
            lines
                .iter_mut()
                .zip(weights)
                .for_each(|(line, &weight)| line[lane] = weight);
            for (&parent, &weight) in link.parents().iter().zip(weights.iter().skip(nfeatures)) {
                let effects = &mut packed.effects[positions[parent]];
                effects.resize(at - positions[parent] - 1, 0.0);
                effects.push(weight);
            }
        }
        Some(packed)
    }

    /// Writes each link's score with all its parents absent. Call it inside `vectorised`.
    #[inline(always)]
    pub(crate) fn base_scores(&self, row: Row<'_>, scores: &mut [f64]) {
        for (block, scores) in scores[..self.nlinks].chunks_mut(BLOCK).enumerate() {
            let lines = &self.weights[block * self.nfeatures..][..self.nfeatures];
            let mut sums = self.intercepts[block];
            match row {
                Row::Dense(values) => {
                    for (&value, line) in values.iter().zip(lines) {
                        add_line(&mut sums, value, line);
                    }
                }
                Row::Sparse(indices, values) => {
                    for (&value, &feature) in values.iter().zip(indices) {
                        add_line(&mut sums, value, &lines[feature]);
                    }
                }
            }
            scores.copy_from_slice(&sums[..scores.len()]);
        }
    }

    /// What the label at position `parent` adds to the later link at `position`.
    #[inline(always)]
    pub(crate) fn effect(&self, parent: usize, position: usize) -> f64 {
        let effect = self.effects[parent].get(position - parent - 1);
        effect.copied().unwrap_or(0.0)
    }

    /// Updates the later links' scores for the presence of the label at `position`.
    #[inline(always)]
    pub(crate) fn add_parent(&self, position: usize, scores: &mut [f64]) {
        for (score, effect) in scores[position + 1..]
            .iter_mut()
            .zip(&self.effects[position])
        {
            *score += effect;
        }
    }
}

#[inline(always)]
fn add_line(sums: &mut [f64; BLOCK], value: f64, line: &[f64; BLOCK]) {
    for lane in 0..BLOCK {
        sums[lane] += value * line[lane];
    }
}
