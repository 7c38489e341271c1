//! Metrics of predicted label sets, from counts that can be updated one cell at a time.

use super::mean::{Mean, Total};
use super::{Evaluation, ZeroDivision};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ratio {
    Precision,
    Recall,
    F1,
    Jaccard,
    /// 1 if no cell is wrong.
    AllRight,
    /// The share of cells that are wrong.
    Wrong,
}

/// Which cells are counted together before the ratios are averaged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Average {
    Example,
    Macro,
    Micro,
}

/// A weighted confusion matrix, by truth and then by prediction.
#[derive(Clone, Copy, Default)]
pub(super) struct Counts([[Total; 2]; 2]);

impl Counts {
    fn change(&mut self, truth: bool, predicted: bool, weight: f64, sign: isize) {
        if weight > 0.0 {
            self.0[usize::from(truth)][usize::from(predicted)].change(weight, sign);
        }
    }

    pub(super) fn positives(&self) -> f64 {
        self.0[1][0].sum + self.0[1][1].sum
    }

    pub(super) fn predicted(&self) -> f64 {
        self.0[0][1].sum + self.0[1][1].sum
    }

    /// The `ratio` of these counts, as one term of `average`. `None` if the rule for 0/0 skips it.
    pub(super) fn ratio(&self, ratio: Ratio, average: Average, rule: ZeroDivision) -> Option<f64> {
        let [[tn, fp], [fn_, tp]] = self.0.map(|row| row.map(|cell| cell.sum));
        let wrong = fp + fn_;
        let is_empty = rule == ZeroDivision::EmptyIsPerfect && tp + wrong == 0.0;
        let rule = match average {
            Average::Example if is_empty => ZeroDivision::One,
            Average::Macro if is_empty => ZeroDivision::Skip,
            _ => rule,
        };
        match ratio {
            Ratio::Precision => rule.divide(tp, tp + fp),
            Ratio::Recall => rule.divide(tp, tp + fn_),
            Ratio::F1 => rule.divide(2.0 * tp, 2.0 * tp + wrong),
            Ratio::Jaccard => rule.divide(tp, tp + wrong),
            Ratio::AllRight => Some(f64::from(wrong == 0.0)),
            Ratio::Wrong => rule.divide(wrong, wrong + tp + tn),
        }
    }
}

impl Average {
    /// A cell's group, and its weight in the group.
    fn place(self, evaluation: &Evaluation, row: usize, label: usize) -> (usize, f64) {
        match self {
            Self::Example => (row, evaluation.is_known(row, label).into()),
            Self::Macro => (label, evaluation.cell_weight(row, label)),
            Self::Micro => (0, evaluation.cell_weight(row, label)),
        }
    }

    /// A group's weight in the average.
    fn weight(self, evaluation: &Evaluation, group: usize) -> f64 {
        match self {
            Self::Example => evaluation.row_weight(group),
            Self::Macro => evaluation.label_weight(group),
            Self::Micro => 1.0,
        }
    }
}

/// A cell whose truth is known.
#[derive(Clone, Copy)]
pub(crate) struct ListedCell {
    pub(crate) row: usize,
    pub(crate) label: usize,
    pub(crate) truth: bool,
    pub(crate) predicted: bool,
}

impl Average {
    /// The mean of `ratio` in a table whose other cells are rightly absent. That must not change the ratio.
    pub(super) fn of_listed_cells(
        self,
        (ratio, rule): (Ratio, ZeroDivision),
        cells: &[ListedCell],
        row_weights: &[f64],
        nlabels: usize,
    ) -> Mean {
        let mut groups = vec![Counts::default(); self.ngroups(row_weights.len(), nlabels)];
        for cell in cells {
            let (group, weight) = match self {
                Self::Example => (cell.row, 1.0),
                Self::Macro => (cell.label, row_weights[cell.row]),
                Self::Micro => (0, row_weights[cell.row]),
            };
            groups[group].change(cell.truth, cell.predicted, weight, 1);
        }
        let weight = |group: usize| {
            if self == Self::Example {
                row_weights[group]
            } else {
                1.0
            }
        };
        Mean::of((0..groups.len()).map(|at| (groups[at].ratio(ratio, self, rule), weight(at))))
    }

    fn ngroups(self, nrows: usize, nlabels: usize) -> usize {
        match self {
            Self::Example => nrows,
            Self::Macro => nlabels,
            Self::Micro => 1,
        }
    }
}

/// A label-set metric that follows a change of one prediction in constant time.
pub(crate) struct Tally {
    ratio: Ratio,
    average: Average,
    rule: ZeroDivision,
    /// One for each row, one for each label, or one in all, according to `average`.
    pub(super) groups: Vec<Counts>,
    weights: Vec<f64>,
    mean: Mean,
}

impl Tally {
    pub(super) fn new(
        evaluation: &Evaluation,
        ratio: Ratio,
        average: Average,
        rule: ZeroDivision,
    ) -> Self {
        let ngroups = average.ngroups(evaluation.truth.nrows(), evaluation.truth.ncols());
        let mut tally = Self {
            ratio,
            average,
            rule,
            groups: vec![Counts::default(); ngroups],
            weights: vec![0.0; ngroups],
            mean: Mean::default(),
        };
        tally.add_rows(evaluation);
        tally
    }

    /// Counts rows of the same labels. An average over rows takes only one call.
    pub(super) fn add_rows(&mut self, rows: &Evaluation) {
        for (((row, label), &truth), &predicted) in rows.truth.indexed_iter().zip(&rows.predicted) {
            let (group, weight) = self.average.place(rows, row, label);
            self.groups[group].change(truth, predicted, weight, 1);
        }
        self.mean = Mean::default();
        for (group, weight) in self.weights.iter_mut().enumerate() {
            *weight = weight.max(self.average.weight(rows, group));
            let term = self.groups[group].ratio(self.ratio, self.average, self.rule);
            self.mean.change(term, *weight, 1);
        }
    }

    /// Takes note that the prediction of one cell of `evaluation` has just been inverted.
    pub(crate) fn flipped(&mut self, evaluation: &Evaluation, row: usize, label: usize) {
        let (group, weight) = self.average.place(evaluation, row, label);
        let group_weight = self.weights[group];
        let truth = evaluation.truth[[row, label]];
        let predicted = evaluation.predicted[[row, label]];
        let counts = &mut self.groups[group];
        let before = counts.ratio(self.ratio, self.average, self.rule);
        counts.change(truth, !predicted, weight, -1);
        counts.change(truth, predicted, weight, 1);
        let after = counts.ratio(self.ratio, self.average, self.rule);
        self.mean.change(before, group_weight, -1);
        self.mean.change(after, group_weight, 1);
    }

    pub(crate) fn mean(&self) -> Mean {
        // If every label is skipped, the average is itself 0/0, which this rule counts as 0.
        let skips_all = self.mean.skipped() > 0 && self.mean.value().is_none();
        match self.rule {
            ZeroDivision::EmptyIsPerfect if skips_all => Mean::single(Some(0.0)),
            _ => self.mean,
        }
    }
}
