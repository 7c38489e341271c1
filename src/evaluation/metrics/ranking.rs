//! Metrics of scores and probabilities.

use ndarray::{ArrayView1, ArrayView2, Axis};

use super::{Evaluation, Mean, ZeroDivision};
use crate::model::ranked;

/// A measure of how one row's scores rank its labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ranking {
    OneError,
    Coverage,
    Loss,
    AveragePrecision,
    /// Of so many top labels.
    Top(Top, usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Top {
    Precision,
    Recall,
    Ndcg,
}

impl Top {
    fn of_row(self, truth: ArrayView1<'_, bool>, top: &[usize]) -> f64 {
        let hits = (0..top.len()).filter(|&rank| truth[top[rank]]);
        let positives = || truth.iter().filter(|&&on| on).count();
        let gain = |rank: usize| ((rank + 2) as f64).log2().recip();
        let (found, most): (f64, f64) = match self {
            Self::Precision => (hits.count() as f64, top.len() as f64),
            Self::Recall => (hits.count() as f64, positives() as f64),
            Self::Ndcg => (
                hits.map(gain).sum(),
                (0..top.len().min(positives())).map(gain).sum(),
            ),
        };
        if found > 0.0 { found / most } else { 0.0 }
    }
}

/// The weights of the true and of the false cells that share one score.
#[derive(Clone, Copy, Default)]
struct Tie {
    positives: f64,
    negatives: f64,
}

/// Groups `(score, truth, weight)` cells by descending score. Calls `visit` with each group, and
/// with the totals down to and including it. Returns the totals of all.
fn descend(cells: impl Iterator<Item = (f64, bool, f64)>, mut visit: impl FnMut(Tie, Tie)) -> Tie {
    let mut cells: Vec<_> = cells.collect();
    cells.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
    let mut seen = Tie::default();
    for group in cells.chunk_by(|a, b| a.0 == b.0) {
        let weight = |truth| group.iter().filter(move |c| c.1 == truth).map(|c| c.2);
        let tie = Tie {
            positives: weight(true).sum(),
            negatives: weight(false).sum(),
        };
        seen.positives += tie.positives;
        seen.negatives += tie.negatives;
        visit(tie, seen);
    }
    seen
}

impl Ranking {
    pub(super) fn mean(
        self,
        evaluation: &Evaluation,
        scores: ArrayView2<'_, f64>,
        rule: ZeroDivision,
    ) -> Mean {
        Mean::of((0..scores.nrows()).map(|row| {
            let term = |truth: ArrayView1<'_, bool>, scores: ArrayView1<'_, f64>| {
                let skip =
                    truth.is_empty() || (rule == ZeroDivision::Skip && !self.is_defined(truth));
                (!skip).then(|| self.of_row(truth, scores))
            };
            let (truth, scores) = (evaluation.truth.row(row), scores.row(row));
            if evaluation.known.is_none() {
                return (term(truth, scores), evaluation.weight(row));
            }
            let known = (0..truth.len()).filter(|&label| evaluation.is_known(row, label));
            let known: Vec<usize> = known.collect();
            let (truth, scores) = (
                truth.select(Axis(0), &known),
                scores.select(Axis(0), &known),
            );
            (
                term(truth.view(), scores.view()),
                evaluation.row_weight(row),
            )
        }))
    }

    fn is_defined(self, truth: ArrayView1<'_, bool>) -> bool {
        truth.iter().any(|&on| on) && (self != Self::Loss || truth.iter().any(|&on| !on))
    }

    fn of_row(self, truth: ArrayView1<'_, bool>, scores: ArrayView1<'_, f64>) -> f64 {
        if let Self::Top(measure, k) = self {
            return measure.of_row(truth, &ranked(scores, k));
        }
        if self == Self::OneError {
            return 1.0 - Self::Top(Top::Precision, 1).of_row(truth, scores);
        }
        let (mut depth, mut misordered, mut precisions) = (0.0, 0.0, 0.0);
        let cells = scores.iter().zip(truth).map(|(&s, &t)| (s, t, 1.0));
        let all = descend(cells, |tie, seen| {
            if tie.positives > 0.0 {
                depth = seen.positives + seen.negatives;
                misordered += tie.positives * seen.negatives;
                precisions += tie.positives * seen.positives / depth;
            }
        });
        match self {
            Self::Coverage => depth,
            Self::Loss => misordered / (all.positives * all.negatives).max(1.0),
            _ if all.positives == 0.0 => 1.0,
            _ => precisions / all.positives,
        }
    }
}

/// The chance that a true cell outscores a false one, a tie counting half.
fn auc(cells: impl Iterator<Item = (f64, bool, f64)>) -> Option<f64> {
    let mut ordered = 0.0;
    let all = descend(cells, |tie, seen| {
        ordered += tie.negatives * (seen.positives - tie.positives / 2.0);
    });
    ZeroDivision::Skip.divide(ordered, all.positives * all.negatives)
}

/// Each label's AUC, or `None` if it has only one value.
pub(super) fn label_aucs(evaluation: &Evaluation, scores: ArrayView2<'_, f64>) -> Vec<Option<f64>> {
    let of_label = |label| auc((0..scores.nrows()).map(|row| cell(evaluation, scores, row, label)));
    (0..scores.ncols()).map(of_label).collect()
}

pub(super) fn macro_auc(aucs: &[Option<f64>]) -> Mean {
    Mean::of(aucs.iter().map(|&auc| (auc, 1.0)))
}

pub(super) fn micro_auc(evaluation: &Evaluation, scores: ArrayView2<'_, f64>) -> Mean {
    Mean::single(auc(all_cells(evaluation, scores)))
}

pub(super) fn log_loss(evaluation: &Evaluation, probabilities: ArrayView2<'_, f64>) -> Mean {
    let cells = all_cells(evaluation, probabilities);
    Mean::of(cells.map(|(probability, truth, weight)| {
        let of_truth = if truth {
            probability
        } else {
            1.0 - probability
        };
        (Some(-of_truth.max(f64::EPSILON).ln()), weight)
    }))
}

fn cell(
    evaluation: &Evaluation,
    values: ArrayView2<'_, f64>,
    row: usize,
    label: usize,
) -> (f64, bool, f64) {
    let truth = evaluation.truth[[row, label]];
    (
        values[[row, label]],
        truth,
        evaluation.cell_weight(row, label),
    )
}

fn all_cells(
    evaluation: &Evaluation,
    values: ArrayView2<'_, f64>,
) -> impl Iterator<Item = (f64, bool, f64)> {
    let cells = ndarray::indices(values.dim()).into_iter();
    cells.map(move |(row, label)| cell(evaluation, values, row, label))
}
