//! One chain's links on one row, ready to be scored after any prefix.

use std::cell::OnceCell;
use std::ptr;

use ndarray::Array2;

use super::prefixes::{Paths, Prefixes, has};
use crate::data::{FeatureMatrix, Features, Row};
use crate::error::Result;
use crate::model::{KernelMap, LinkSequence, ParentBits, PreparedRow};
use crate::numeric::{CERTAIN_SCORE, vectorised};

/// The most prefixes that a link scores in one call, if it needs a copy of the row for each.
const MOST_COPIES: usize = 64;

/// The row's similarities to the landmarks of the latest kernel, which an ensemble's chains share.
#[derive(Default)]
pub(super) struct SimilarityCache<'a> {
    source: Option<(&'a KernelMap, &'a Features<'a>)>,
    similarities: Vec<f64>,
}

impl<'a> SimilarityCache<'a> {
    fn get(&mut self, map: &'a KernelMap, x: &'a Features<'a>, row: usize) -> Row<'_> {
        let before = self.source.replace((map, x));
        if before.is_none_or(|it| !ptr::eq(it.0, map) || !ptr::eq(it.1, x)) {
            self.similarities = map.similarities(x.stored_row(row));
        }
        Row::Dense(&self.similarities)
    }
}

pub(super) struct RowLinks<'a> {
    sequence: &'a LinkSequence,
    x: &'a Features<'a>,
    row: usize,
    /// Linear links' scores with all parents absent, by position.
    pub(super) base: Vec<f64>,
    /// One for each link that is not linear, in order.
    prepared: Vec<Option<PreparedRow<'a>>>,
    /// Tables of 1, 2, 4, ... copies of the row, each made when it is first needed.
    copies: [OnceCell<FeatureMatrix>; MOST_COPIES.ilog2() as usize + 1],
}

impl<'a> RowLinks<'a> {
    pub(super) fn new(
        sequence: &'a LinkSequence,
        x: &'a Features<'a>,
        row: usize,
        cache: &mut SimilarityCache<'a>,
    ) -> Result<Self> {
        let mut buffer = Vec::new();
        let (sequence, cells) = match sequence.on_kernel() {
            Some((map, linear)) => (linear, cache.get(map, x, row)),
            None => (sequence, x.read_row(row, &mut buffer)),
        };
        let mut base = vec![0.0; sequence.order().len()];
        vectorised!(|simd| sequence.packed().base_scores(simd, cells, &mut base));
        let prepare = |&position: &usize| sequence.links()[position].model().prepare_row(x, row);
        let prepared = sequence.non_linear_positions().iter().map(prepare);
        Ok(Self {
            sequence,
            x,
            row,
            base,
            prepared: prepared.collect::<Result<_>>()?,
            copies: Default::default(),
        })
    }

    pub(super) fn label(&self, position: usize) -> usize {
        self.sequence.order()[position]
    }

    /// Writes the finite log-odds of the link at `position`, after each prefix from `first` on.
    pub(super) fn score(
        &self,
        position: usize,
        prefixes: &Prefixes,
        first: usize,
        scores: &mut [f64],
    ) -> Result<()> {
        let sequence = self.sequence;
        if let Ok(at) = sequence.non_linear_positions().binary_search(&position) {
            match &self.prepared[at] {
                Some(prepared) => {
                    let (positions, parents) =
                        (sequence.positions(), sequence.links()[position].parents());
                    for (at, score) in (first..).zip(scores.iter_mut()) {
                        *score = prepared(ParentBits::new(prefixes.get(at), positions, parents));
                    }
                }
                None => self.score_copies(position, prefixes, first, scores)?,
            }
        } else if let Some(effects) = sequence.effects().few_on(position)
            && (scores.is_empty() || effects.len() <= 2 * prefixes.size(first))
        {
            // The link has few parents, so looking each one up is quicker than the loop below over the
            // labels that are present. The sums are the same.
            scores.fill(self.base[position]);
            for &(parent, effect) in effects {
                for (at, score) in (first..).zip(scores.iter_mut()) {
                    *score += if has(prefixes.get(at), parent) {
                        effect
                    } else {
                        0.0
                    };
                }
            }
        } else {
            let effects = sequence.effects();
            let add = |score: f64, parent: usize| score + effects.get(parent, position);
            for (at, score) in (first..).zip(scores.iter_mut()) {
                *score = prefixes.present(at).fold(self.base[position], add);
            }
        }
        self.make_finite(position, scores)
    }

    /// For a link that is not linear and cannot prepare a row: it scores a copy of the row per prefix.
    fn score_copies(
        &self,
        position: usize,
        prefixes: &Prefixes,
        first: usize,
        scores: &mut [f64],
    ) -> Result<()> {
        let order = self.sequence.order();
        for (block, scores) in scores.chunks_mut(MOST_COPIES).enumerate() {
            let ncopies = scores.len().next_power_of_two();
            let slot = &self.copies[ncopies.ilog2() as usize];
            let copies = match slot.get() {
                Some(copies) => copies,
                None => {
                    let copies = self.x.select_rows(&vec![self.row; ncopies])?;
                    slot.get_or_init(|| copies)
                }
            };
            let mut labels = Array2::from_elem((ncopies, order.len()), false);
            for copy in 0..scores.len() {
                for at in prefixes.present(first + block * MOST_COPIES + copy) {
                    labels[[copy, order[at]]] = true;
                }
            }
            let answers = self.sequence.link_scores(position, copies, labels.view())?;
            (scores.iter_mut().zip(answers)).for_each(|(score, answer)| *score = answer);
        }
        Ok(())
    }

    /// As [`Self::score`], after each of `paths`.
    #[inline(always)]
    pub(super) fn score_paths(
        &self,
        position: usize,
        paths: &Paths,
        scores: &mut [f64],
    ) -> Result<()> {
        let non_linear = self.sequence.non_linear_positions();
        if non_linear.binary_search(&position).is_ok() {
            return self.score(position, &paths.prefixes, 0, scores);
        }
        paths.read(position, scores);
        self.make_finite(position, scores)
    }

    /// Updates a path's running scores for the presence of the label at `position`.
    #[inline(always)]
    pub(super) fn add_effects(&self, position: usize, scores: &mut [f64]) {
        self.sequence.effects().add(position, scores);
    }

    #[inline(always)]
    fn make_finite(&self, position: usize, scores: &mut [f64]) -> Result<()> {
        // No early exit, so that the loop is vectorised.
        let mut has_nan = false;
        for score in scores {
            has_nan |= score.is_nan();
            *score = score.clamp(-CERTAIN_SCORE, CERTAIN_SCORE);
        }
        if has_nan {
            let origin = self.x.origin(self.row);
            return Err(self.sequence.not_a_number(origin, self.label(position)));
        }
        Ok(())
    }
}
