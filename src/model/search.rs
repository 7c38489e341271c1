//! The winner of a grid search, with the table of cross-validated scores.

use std::fmt::{self, Debug, Display};

use super::interface::single_outputs;
use super::{AnyModel, MultiLabelModel, Needs, Outputs, Structure};
use crate::data::{AsFeatures, Schema};
use crate::error::Result;
use crate::text_table::Table;
use crate::warning::Warning;

/// The best estimator of a [`Grid`](crate::Grid) by cross-validation, refitted on all the rows.
///
/// It predicts as the winner does, and prints as the table of scores. The winner's score is a
/// little optimistic, since it was chosen for it: for an honest figure, cross-validate the search.
///
/// | Parameter | Default |
/// |---|---|
/// | [`metric`](crate::GridSearchParams::metric) | Example-F1 |
/// | [`folds`](crate::GridSearchParams::folds) | five, stratified |
///
/// ```
/// use linfa_multilabel::{metrics::Metric, ndarray::array, validation::Folds, *};
///
/// let x = array![[1.0], [2.0], [3.0], [7.0], [8.0], [9.0]];
/// let data = MultiLabelData::new(x, &array![[0], [0], [0], [1], [1], [1]])?;
///
/// let grid = Grid::new("c", [0.001, 10.0]);
/// let search = GridSearch::params(&grid, |c| BinaryRelevance::params(LinearSvm::new().c(c)))
///     .metric(Metric::hamming_loss())
///     .folds(Folds::stratified(3))
///     .fit(&data)?;
/// assert_eq!(grid.settings()[search.best_index()], 10.0);
/// println!("{search}");
/// # Ok::<(), Error>(())
/// ```
#[doc(alias = "GridSearchCV")]
#[derive(Clone, Debug)]
pub struct GridSearch {
    pub(crate) candidates: Vec<Candidate>,
    /// An index into `candidates`.
    pub(crate) best: usize,
    pub(crate) model: AnyModel,
}

impl GridSearch {
    /// The table of scores, in the grid's order.
    pub fn candidates(&self) -> &[Candidate] {
        &self.candidates
    }

    /// The winner's place in the table and in the grid. Of equal means, the first wins.
    pub fn best_index(&self) -> usize {
        self.best
    }

    /// The winner, fitted on all the rows.
    pub fn model(&self) -> &AnyModel {
        &self.model
    }
}

/// One row of a [`GridSearch`]'s table.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Candidate {
    /// The setting, like `c=0.1, chains=5`.
    pub name: String,
    /// Its scores.
    pub scores: FoldScores,
    /// The number of folds in which a solver did not converge.
    pub unconverged_folds: usize,
}

impl MultiLabelModel for GridSearch {
    fn schema(&self) -> &Schema {
        self.model.schema()
    }

    single_outputs!();

    fn outputs(&self, x: &dyn AsFeatures, needs: Needs) -> Result<Outputs> {
        self.model.outputs(x, needs)
    }

    fn structure(&self) -> Structure<'_> {
        Structure::Search(self)
    }

    fn selected_features(&self) -> Vec<usize> {
        self.model.selected_features()
    }

    fn warnings(&self) -> Vec<Warning> {
        self.model.warnings()
    }
}

impl Display for GridSearch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = Table::default();
        table.push("setting", [self.candidates[self.best].scores.name()]);
        let mut notes = String::new();
        for (at, candidate) in self.candidates.iter().enumerate() {
            let (name, unconverged) = (&candidate.name, candidate.unconverged_folds);
            let mark = if at == self.best { "best" } else { "" };
            table.push(name, [&candidate.scores.to_string(), mark]);
            notes.extend(
                candidate
                    .scores
                    .note()
                    .map(|note| format!("\n{name}: {note}")),
            );
            if unconverged > 0 {
                notes += &format!("\n{name}: did not converge in {unconverged} of the folds");
            }
        }
        write!(f, "{table}{notes}")
    }
}

/// A value per fold, with their mean and spread. It prints as `0.612 ± 0.014`.
#[derive(Clone, Debug, PartialEq)]
pub struct FoldScores {
    pub(crate) name: String,
    /// By fold. Finite, and not all `None`.
    pub(crate) values: Vec<Option<f64>>,
    pub(crate) skipped: usize,
}

impl FoldScores {
    /// What was measured.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The mean of the folds that have a value.
    pub fn mean(&self) -> f64 {
        self.defined().sum::<f64>() / self.defined().count() as f64
    }

    /// Their sample standard deviation, with divisor n − 1. It is 0 for a single value.
    pub fn std_dev(&self) -> f64 {
        let mean = self.mean();
        let squares: f64 = self.defined().map(|value| (value - mean).powi(2)).sum();
        (squares / (self.defined().count().max(2) - 1) as f64).sqrt()
    }

    /// Each fold's value. A fold has none if the metric skips all of it, as AUC does when no label
    /// has both values there, or if its rows all weigh 0.
    pub fn values(&self) -> &[Option<f64>] {
        &self.values
    }

    /// How many labels or rows the metric left out as 0/0, summed over the folds.
    pub fn skipped(&self) -> usize {
        self.skipped
    }

    pub(crate) fn defined(&self) -> impl Iterator<Item = f64> {
        self.values.iter().flatten().copied()
    }

    /// A line that says what was left out, if anything was.
    pub(crate) fn note(&self) -> Option<String> {
        let (name, folds, skipped) = (&self.name, self.values.len(), self.skipped);
        match folds - self.defined().count() {
            0 if skipped == 0 => None,
            0 => Some(format!("{name} skips {skipped} terms that are 0/0")),
            empty => Some(format!("{name} has no value in {empty} of {folds} folds")),
        }
    }
}

impl Display for FoldScores {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = f.precision().unwrap_or(3);
        write!(f, "{:.digits$} ± {:.digits$}", self.mean(), self.std_dev())
    }
}
