//! One chain's links on one row, ready to be scored after any prefix.

use std::ptr;

use super::copies::RowCopies;
use super::paths::Paths;
use super::prefixes::{Prefixes, has};
use crate::data::{Features, Row};
use crate::error::Result;
use crate::model::chain::LinkSequence;
use crate::model::link::{KernelMap, ParentBits, PreparedRow};
use crate::numeric::logistic::CERTAIN_SCORE;
use crate::numeric::simd::vectorised;

/// The row's latest similarities, which the chains of an ensemble share.
#[derive(Default)]
pub(super) struct Mapped<'a> {
    source: Option<(&'a KernelMap, &'a Features<'a>)>,
    similarities: Vec<f64>,
}

impl<'a> Mapped<'a> {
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
    /// The row's number in the caller's data.
    origin: usize,
    /// Linear links' scores with all parents absent, by position.
    pub(super) base: Vec<f64>,
    /// One for each link that is not linear, in order.
    prepared: Vec<Option<PreparedRow<'a>>>,
    copies: RowCopies<'a>,
}

impl<'a> RowLinks<'a> {
    pub(super) fn new(
        sequence: &'a LinkSequence,
        x: &'a Features<'a>,
        row: usize,
        mapped: &mut Mapped<'a>,
    ) -> Result<Self> {
        let mut buffer = Vec::new();
        let (sequence, cells) = match sequence.on_kernel() {
            Some((map, linear)) => (linear, mapped.get(map, x, row)),
            None => (sequence, x.read_row(row, &mut buffer)),
        };
        let mut base = vec![0.0; sequence.order().len()];
        vectorised(
            #[inline(always)]
            |simd| sequence.packed().base_scores(simd, cells, &mut base),
        );
        let prepare = |&position: &usize| sequence.links()[position].model().prepare_row(x, row);
        let prepared = sequence.non_linear_positions().iter().map(prepare);
        Ok(Self {
            sequence,
            origin: x.origin(row),
            base,
            prepared: prepared.collect::<Result<_>>()?,
            copies: RowCopies::new(x, row),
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
                None => (self.copies).score(sequence, position, prefixes, first, scores)?,
            }
        } else if let Some(effects) = sequence.effects().few_on(position)
            && (scores.is_empty() || effects.len() <= 2 * prefixes.size(first))
        {
            // The same sums as below, in a time that does not grow with the labels that are present.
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

    /// As [`Self::score`], after each of `paths`.
    #[inline(always)]
    pub(super) fn score_paths(
        &self,
        position: usize,
        paths: &Paths,
        scores: &mut [f64],
    ) -> Result<()> {
        if self
            .sequence
            .non_linear_positions()
            .binary_search(&position)
            .is_ok()
        {
            return self.score(position, &paths.prefixes, 0, scores);
        }
        paths.read(position, scores);
        self.make_finite(position, scores)
    }

    /// Updates a path's running scores for the presence of the label at `position`.
    #[inline(always)]
    pub(super) fn pass_on(&self, position: usize, scores: &mut [f64]) {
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
            return Err(self
                .sequence
                .not_a_number(self.origin, self.label(position)));
        }
        Ok(())
    }
}
