//! One label's held-out risks beside its true values, and their AUC.

use crate::data::Groups;
use crate::error::{Error, Result};
use crate::evaluation::metrics::Evaluation;

#[derive(Clone, Copy)]
pub(crate) struct Outcome {
    pub(super) row: usize,
    pub(super) risk: f64,
    pub(super) truth: bool,
    pub(super) weight: f64,
}

/// One label's known cells, by ascending risk.
pub(crate) struct Outcomes(pub(super) Vec<Outcome>);

impl Outcomes {
    pub(crate) fn new(evaluation: &Evaluation, label: usize) -> Result<Self> {
        let risks = evaluation
            .probabilities()
            .or(evaluation.scores())
            .ok_or_else(|| {
                let instead = "get them from `validation::out_of_fold` or `validation::evaluate`";
                Error::unsupported("there are neither scores nor probabilities", instead)
            })?;
        let outcome = |row| Outcome {
            row,
            risk: risks[[row, label]],
            truth: evaluation.truth[[row, label]],
            weight: evaluation.cell_weight(row, label),
        };
        let mut cells: Vec<_> = (0..risks.nrows()).map(outcome).collect();
        cells.retain(|cell| cell.weight > 0.0);
        cells.sort_by(|a, b| a.risk.total_cmp(&b.risk));
        Ok(Self(cells))
    }

    pub(super) fn ties(&self) -> impl DoubleEndedIterator<Item = &[Outcome]> {
        self.0.chunk_by(|a, b| a.risk == b.risk)
    }

    /// The weights of the false and of the true cells above each threshold, from the highest.
    #[cfg(feature = "plot")]
    pub(crate) fn flagged(&self) -> Vec<[f64; 2]> {
        let add = |sums: &mut [f64; 2], tie| {
            *sums = [0, 1].map(|class| sums[class] + class_weights(tie)[class]);
            Some(*sums)
        };
        self.ties().rev().scan([0.0; 2], add).collect()
    }

    /// The AUC, and its variance if each class has two groups.
    pub(super) fn auc(&self, groups: &Groups) -> Option<(f64, Option<f64>)> {
        let totals = Some(class_weights(&self.0)).filter(|it| !it.contains(&0.0))?;
        // The share of the other class that each cell is on the right side of.
        let (mut below, mut placements) = ([0.0; 2], Vec::with_capacity(self.0.len()));
        for tie in self.ties() {
            let tied = class_weights(tie);
            let [negatives, positives] = [0, 1].map(|it| (below[it] + tied[it] / 2.0) / totals[it]);
            placements.extend(
                tie.iter()
                    .map(|it| if it.truth { negatives } else { 1.0 - positives }),
            );
            below = [below[0] + tied[0], below[1] + tied[1]];
        }
        let cells = || self.0.iter().zip(&placements);
        let share = |cell: &Outcome| cell.weight / totals[usize::from(cell.truth)];
        let auc = cells()
            .map(|(cell, placement)| share(cell) * placement)
            .sum::<f64>()
            / 2.0;
        let draws = [false, true].map(|truth| {
            let rows = self
                .0
                .iter()
                .filter(|it| it.truth == truth)
                .map(|it| it.row);
            groups.count_among(rows) as f64
        });
        let mut influences = vec![0.0; groups.count];
        for (cell, placement) in cells() {
            let draws = draws[usize::from(cell.truth)];
            influences[groups.of_row[cell.row]] +=
                share(cell) * (placement - auc) * (draws / (draws - 1.0)).sqrt();
        }
        let variance = || influences.iter().map(|it| it * it).sum();
        Some((auc, (!draws.contains(&1.0)).then(variance)))
    }
}

pub(super) fn total(cells: &[Outcome]) -> f64 {
    cells.iter().map(|cell| cell.weight).sum()
}

pub(super) fn mean(cells: &[Outcome], value: impl Fn(&Outcome) -> f64) -> f64 {
    cells.iter().map(|it| it.weight * value(it)).sum::<f64>() / total(cells)
}

/// Of the false cells, and of the true.
fn class_weights(cells: &[Outcome]) -> [f64; 2] {
    let mut sums = [0.0; 2];
    (cells.iter()).for_each(|cell| sums[usize::from(cell.truth)] += cell.weight);
    sums
}
