//! Scoring rows down a chain, each link reading the earlier links' predictions.
//!
//! Each run of linear links is scored row by row from the packed weights. A link that is not linear
//! is asked once, for all the rows.

use ndarray::{Array2, s};

use super::LinkSequence;
use crate::data::Features;
use crate::error::Result;
use crate::model::KernelMap;
use crate::numeric::vectorised;
use crate::parallel;

/// Enough rows to repay handing them to another thread.
const ROWS_PER_JOB: usize = 512;
/// With fewer, copying the features block by block would cost more than the table of scores.
const MANY_LABELS: usize = 1000;

/// What `predict` gives for `x`. If the labels are many, it gets a block of rows at a time.
pub(crate) fn labels_by_blocks(
    x: &Features<'_>,
    nlabels: usize,
    predict: &dyn Fn(&Features<'_>) -> Result<Array2<bool>>,
) -> Result<Array2<bool>> {
    let step = parallel::rows_per_block(nlabels).max(ROWS_PER_JOB * parallel::threads());
    if x.nrows() <= step || nlabels < MANY_LABELS {
        return predict(x);
    }
    let mut labels = Array2::default((x.nrows(), nlabels));
    for start in (0..x.nrows()).step_by(step) {
        let rows = start..x.nrows().min(start + step);
        let block = predict(&x.select_rows(&Vec::from_iter(rows.clone()))?)?;
        labels.slice_mut(s![rows, ..]).assign(&block);
    }
    Ok(labels)
}

impl LinkSequence {
    /// Each link's score when its parents are the earlier links' predictions, in label order.
    /// `x` must have been admitted.
    pub(crate) fn greedy_scores(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        if let Some((map, linear)) = self.on_kernel() {
            return linear.scores_of_similarities(map, x);
        }
        let (order, nlabels) = (self.order(), self.order().len());
        // By position, until the last run puts each row in label order.
        let mut scores = vec![0.0; x.nrows() * nlabels];
        let (mut run_start, mut predicted) = (None, None);
        for &position in self.non_linear_positions() {
            self.follow_run(x, run_start, position, &mut scores)?;
            let predicted = predicted.get_or_insert_with(|| Array2::default((x.nrows(), nlabels)));
            for (row, scores) in scores.chunks_exact(nlabels).enumerate() {
                for at in run_start.unwrap_or(0)..position {
                    predicted[[row, order[at]]] = scores[at] > 0.0;
                }
            }
            let column = self.link_scores(position, x, predicted.view())?;
            for (scores, score) in scores.chunks_exact_mut(nlabels).zip(column) {
                scores[position] = score;
            }
            run_start = Some(position);
        }
        self.follow_run(x, run_start, nlabels, &mut scores)?;

        if scores.iter().fold(false, |any, score| any | score.is_nan()) {
            let cell = scores.iter().position(|score| score.is_nan());
            let cell = cell.unwrap_or_default();
            return Err(self.not_a_number(x.origin(cell / nlabels), cell % nlabels));
        }
        Ok(Array2::from_shape_vec((x.nrows(), nlabels), scores)
            .expect("one score per row and label"))
    }

    /// The labels whose [`Self::greedy_scores`] are above 0, without the scores of all rows at once.
    pub(crate) fn greedy_labels(&self, x: &Features<'_>) -> Result<Array2<bool>> {
        labels_by_blocks(x, self.order().len(), &|x| {
            Ok(self.greedy_scores(x)?.mapv(|score| score > 0.0))
        })
    }

    /// Maps one row at a time, since the similarities of many would not fit in memory.
    fn scores_of_similarities(&self, map: &KernelMap, x: &Features<'_>) -> Result<Array2<f64>> {
        let rows = parallel::try_map(x.nrows(), |row| {
            let similarities = map.similarities(x.stored_row(row));
            self.greedy_scores(&Features::dense(1, map.nlandmarks(), similarities))
        })?;
        let shape = (x.nrows(), self.order().len());
        Ok(Array2::from_shape_fn(shape, |(row, label)| {
            rows[row][[0, label]]
        }))
    }

    /// Passes on the predictions of the links from `start` to `end`. The first run has no `start`,
    /// and begins with the features.
    fn follow_run(
        &self,
        x: &Features<'_>,
        start: Option<usize>,
        end: usize,
        scores: &mut [f64],
    ) -> Result<()> {
        let nlabels = self.order().len();
        let (first, is_last) = (start.unwrap_or(0), end == nlabels);
        let follow_rows = |job: usize, scores: &mut [f64]| {
            let mut by_position = vec![0.0; if is_last { nlabels } else { 0 }];
            let mut buffer = Vec::new();
            vectorised!(|simd| {
                for (row, scores) in (job * ROWS_PER_JOB..).zip(scores.chunks_exact_mut(nlabels)) {
                    let target = if is_last {
                        &mut by_position[..]
                    } else {
                        &mut *scores
                    };
                    if start.is_none() {
                        let cells = x.read_row(row, &mut buffer);
                        self.packed().base_scores(simd, cells, target);
                    } else if is_last {
                        by_position.copy_from_slice(scores);
                    }
                    if is_last {
                        self.finish_row(first, &mut by_position, scores);
                    } else {
                        for position in first..end {
                            self.pass_on(position, scores);
                        }
                    }
                }
            });
            Ok(())
        };
        match x.nrows() <= ROWS_PER_JOB {
            true => follow_rows(0, scores),
            false => parallel::try_for_each_chunk(scores, ROWS_PER_JOB * nlabels, &follow_rows),
        }
    }

    /// Passes on the predictions from `first` onwards, and in the same loop puts the scores in
    /// label order.
    #[inline(always)]
    fn finish_row(&self, first: usize, by_position: &mut [f64], by_label: &mut [f64]) {
        for (position, &label) in self.order().iter().enumerate() {
            by_label[label] = by_position[position];
            if position >= first {
                self.pass_on(position, by_position);
            }
        }
    }

    #[inline(always)]
    fn pass_on(&self, position: usize, scores: &mut [f64]) {
        if scores[position] > 0.0 {
            self.effects().add(position, scores);
        }
    }
}
