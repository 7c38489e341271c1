//! Metrics of scores and probabilities.

use std::ops::Range;

use ndarray::{Array1, ArrayView1, ArrayView2, CowArray, Ix1};

use super::{Evaluation, Mean, ZeroDivision};
use crate::model::ranked;

/// A measure of how one row's scores rank its labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ranking {
    OneError,
    Coverage,
    Loss,
    AveragePrecision,
    /// A measure of the top k labels.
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

/// A cell's score or probability, its true value and its weight.
type ScoredCell = (f64, bool, f64);

/// Groups the cells by descending score. Calls `visit` with each group, and with the totals down to
/// and including it. Returns the totals of all.
fn descend(mut cells: Vec<ScoredCell>, visit: &mut dyn FnMut(Tie, Tie)) -> Tie {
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
        let mut mean = Mean::default();
        for row in 0..scores.nrows() {
            let truth = known_part(evaluation, row, evaluation.truth.row(row));
            let scores = known_part(evaluation, row, scores.row(row));
            let skip =
                truth.is_empty() || (rule == ZeroDivision::Skip && !self.is_defined(truth.view()));
            let term = (!skip).then(|| self.of_row(truth.view(), scores.view()));
            mean.change(term, evaluation.row_weight(row), 1);
        }
        mean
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
        let all = descend(cells.collect(), &mut |tie, seen| {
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

/// Those of a row's `values` whose labels are known.
fn known_part<'a, T: Copy>(
    evaluation: &Evaluation,
    row: usize,
    values: ArrayView1<'a, T>,
) -> CowArray<'a, T, Ix1> {
    if evaluation.known.is_none() {
        return values.into();
    }
    let known = (0..values.len()).filter(|&label| evaluation.is_known(row, label));
    Array1::from_iter(known.map(|label| values[label])).into()
}

/// The chance that a true cell outscores a false one, a tie counting half.
fn auc(cells: Vec<ScoredCell>) -> Option<f64> {
    let mut ordered = 0.0;
    let all = descend(cells, &mut |tie, seen| {
        ordered += tie.negatives * (seen.positives - tie.positives / 2.0);
    });
    ZeroDivision::Skip.divide(ordered, all.positives * all.negatives)
}

/// Each label's AUC, or `None` if it has only one value.
pub(super) fn label_aucs(evaluation: &Evaluation, scores: ArrayView2<'_, f64>) -> Vec<Option<f64>> {
    let of_label = |label| auc(cells(evaluation, scores, label..label + 1).collect());
    (0..scores.ncols()).map(of_label).collect()
}

pub(super) fn macro_auc(aucs: &[Option<f64>]) -> Mean {
    Mean::of(aucs.iter().map(|&auc| (auc, 1.0)))
}

pub(super) fn micro_auc(evaluation: &Evaluation, scores: ArrayView2<'_, f64>) -> Mean {
    Mean::single(auc(cells(evaluation, scores, 0..scores.ncols()).collect()))
}

pub(super) fn log_loss(evaluation: &Evaluation, probabilities: ArrayView2<'_, f64>) -> Mean {
    let cells = cells(evaluation, probabilities, 0..probabilities.ncols());
    Mean::of(cells.map(|(p, truth, weight)| {
        let of_truth = if truth { p } else { 1.0 - p };
        (Some(-of_truth.max(f64::EPSILON).ln()), weight)
    }))
}

/// The cells of these `labels`, row by row.
fn cells(
    evaluation: &Evaluation,
    values: ArrayView2<'_, f64>,
    labels: Range<usize>,
) -> impl Iterator<Item = ScoredCell> {
    let places = ndarray::indices((values.nrows(), labels.len())).into_iter();
    places.map(move |(row, at)| {
        let label = labels.start + at;
        let weight = evaluation.cell_weight(row, label);
        (values[[row, label]], evaluation.truth[[row, label]], weight)
    })
}
