//! Asking a link that is not linear and prepares no rows: it scores a copy of the row per prefix.

use std::cell::OnceCell;

use ndarray::Array2;

use super::prefixes::Prefixes;
use crate::data::{FeatureMatrix, Features};
use crate::error::Result;
use crate::model::chain::LinkSequence;

/// The most prefixes that a link scores in one call.
const MOST_COPIES: usize = 64;

/// Tables of 1, 2, 4, ... copies of one row, each made when it is first needed.
pub(super) struct RowCopies<'a> {
    x: &'a Features<'a>,
    row: usize,
    tables: [OnceCell<FeatureMatrix>; MOST_COPIES.ilog2() as usize + 1],
}

impl<'a> RowCopies<'a> {
    pub(super) fn new(x: &'a Features<'a>, row: usize) -> Self {
        let tables = Default::default();
        Self { x, row, tables }
    }

    /// Writes the score of the link at `position`, after each prefix from `first` on.
    pub(super) fn score(
        &self,
        sequence: &LinkSequence,
        position: usize,
        prefixes: &Prefixes,
        first: usize,
        scores: &mut [f64],
    ) -> Result<()> {
        let order = sequence.order();
        for (start, scores) in (first..)
            .step_by(MOST_COPIES)
            .zip(scores.chunks_mut(MOST_COPIES))
        {
            let copies = self.at_least(scores.len())?;
            let mut labels = Array2::from_elem((copies.nrows(), order.len()), false);
            for copy in 0..scores.len() {
                (prefixes.present(start + copy)).for_each(|at| labels[[copy, order[at]]] = true);
            }
            let answers = sequence.link_scores(position, copies, labels.view())?;
            (scores.iter_mut().zip(answers)).for_each(|(score, answer)| *score = answer);
        }
        Ok(())
    }

    fn at_least(&self, count: usize) -> Result<&FeatureMatrix> {
        let size = count.next_power_of_two();
        let slot = &self.tables[size.ilog2() as usize];
        if let Some(copies) = slot.get() {
            return Ok(copies);
        }
        let copies = self.x.select_rows(&vec![self.row; size])?;
        Ok(slot.get_or_init(|| copies))
    }
}
