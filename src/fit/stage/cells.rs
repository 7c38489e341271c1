//! The examples that a second stage is fitted on: some labels of each held-out row.

use ndarray::Array2;

use super::counts::stage_labels;
use super::names::Names;
use crate::data::{Features, TrainingSet};
use crate::error::Result;
use crate::model::{ClueReader, Clues, STAGE_INPUTS, SecondStage, StageLabel, is_certain};
use crate::numeric::{below, generator, greatest};
use crate::parallel;

/// A row's likeliest labels are all taken: so many, or three times the mean number of a row's labels.
const FEWEST_CANDIDATES: usize = 30;
/// Of its other labels, so many are drawn to stand for the absent ones.
const DRAWN_LABELS: usize = 8;
/// Those others count for less, since it is the candidates' probabilities that users act on.
const WEIGHT_OF_OTHERS: f64 = 0.1;
const MOST_ROWS_PER_JOB: usize = 256;

/// One label in one held-out row.
pub(super) struct HeldOutCell {
    pub(super) row: usize,
    pub(super) label: usize,
    pub(super) fold: usize,
    pub(super) clues: Clues,
    pub(super) truth: bool,
    /// The row's weight times the cells that this one stands for. It is 0 if the link is a constant.
    pub(super) weight: f64,
    /// Whether it was taken for its clues, and not for its truth or by chance.
    pub(super) is_candidate: bool,
}

impl HeldOutCell {
    /// As [`Self::weight`], but with no favour to the candidates.
    pub(super) fn plain_weight(&self) -> f64 {
        self.weight
            / if self.is_candidate {
                1.0
            } else {
                WEIGHT_OF_OTHERS
            }
    }
}

/// The known cells that were taken from the held-out rows of some folds, end to end.
pub(crate) struct HeldOutCells {
    /// By row.
    pub(super) cells: Vec<HeldOutCell>,
    /// What each fold's training rows showed.
    pub(super) folds: Vec<Vec<StageLabel>>,
    pub(super) nrows: usize,
    /// The rows that the final links will be fitted on.
    all_rows: usize,
}

impl HeldOutCells {
    /// For folds of `data`, all of whose rows have a weight.
    pub(crate) fn of(data: &TrainingSet<'_>) -> Self {
        Self {
            cells: Vec::new(),
            folds: Vec::new(),
            nrows: 0,
            all_rows: data.nrows(),
        }
    }

    /// Adds the rows of `held_out`. `margins` scores their features by links that were fitted on `training`.
    pub(crate) fn add_fold(
        &mut self,
        training: &TrainingSet<'_>,
        held_out: &TrainingSet<'_>,
        names: &Names,
        margins: &(dyn Fn(&Features<'_>) -> Result<Array2<f64>> + Sync),
    ) -> Result<()> {
        let scale = self.all_rows as f32 / training.nrows() as f32;
        let mut stage = SecondStage::new([0.0; STAGE_INPUTS], stage_labels(training, names, scale));
        stage.name_vectors = names.vectors(held_out.schema());
        let (nrows, nlabels) = (held_out.nrows(), held_out.nlabels());
        let positives = (0..nlabels).map(|label| training.labels().positives(label).len());
        let taker = CellTaker {
            held_out,
            sets: held_out.labels().label_sets(),
            // Each group counts as one row, on average.
            unit: held_out.groups_or_rows().count as f64 / held_out.total_weight(),
            candidates: FEWEST_CANDIDATES.max(3 * positives.sum::<usize>() / training.nrows()),
            first_row: self.nrows,
            fold: self.folds.len(),
        };
        let step = parallel::rows_per_block(nlabels).min(MOST_ROWS_PER_JOB);
        let blocks = parallel::try_map(nrows.div_ceil(step), |block| {
            held_out.observer().poll()?;
            let rows = Vec::from_iter(block * step..nrows.min((block + 1) * step));
            let x = held_out.records().select_rows(&rows)?;
            let (mut reader, mut cells) = (ClueReader::new(&stage), Vec::new());
            for (at, margins) in margins(&x)?.outer_iter().enumerate() {
                let clues = reader.read(&margins.to_vec(), &x, at);
                taker.take(rows[at], clues, &mut cells);
            }
            Ok(cells)
        })?;
        self.cells.extend(blocks.into_iter().flatten());
        self.folds.push(stage.labels);
        self.nrows += nrows;
        Ok(())
    }

    pub(super) fn inputs(&self, cell: &HeldOutCell) -> [f64; STAGE_INPUTS] {
        self.folds[cell.fold][cell.label].inputs(&cell.clues)
    }
}

struct CellTaker<'a> {
    held_out: &'a TrainingSet<'a>,
    sets: Vec<Vec<usize>>,
    unit: f64,
    candidates: usize,
    first_row: usize,
    fold: usize,
}

impl CellTaker<'_> {
    /// Takes a row's candidates, its other true labels, and a draw of the rest.
    fn take(&self, row: usize, clues: &[Clues], cells: &mut Vec<HeldOutCell>) {
        let promise = |it: &Clues| {
            it.margin + f64::from(it.name.share).powi(2) / 2.0 + it.company + f64::from(it.cosine)
        };
        let candidates = greatest(&Vec::from_iter(clues.iter().map(promise)), self.candidates);
        let is_other = |label: &usize| candidates.binary_search(label).is_err();
        let mut take = |label: usize, count: f64, is_candidate: bool| {
            if let Some(truth) = self.held_out.labels().get(row, label) {
                let count = count * f64::from(!is_certain(clues[label].margin));
                cells.push(HeldOutCell {
                    row: self.first_row + row,
                    label,
                    fold: self.fold,
                    clues: clues[label],
                    truth,
                    weight: count * self.unit * self.held_out.weight(row),
                    is_candidate,
                });
            }
        };
        candidates.iter().for_each(|&label| take(label, 1.0, true));
        (self.sets[row].iter().copied().filter(is_other))
            .for_each(|label| take(label, WEIGHT_OF_OTHERS, false));
        // Every label has the same chance to be among these.
        let step = clues.len().div_ceil(DRAWN_LABELS);
        let first = below(&mut generator((self.first_row + row) as u64), step);
        for label in (first..clues.len()).step_by(step).filter(is_other) {
            if self.sets[row].binary_search(&label).is_err() {
                take(label, WEIGHT_OF_OTHERS * step as f64, false);
            }
        }
    }
}
