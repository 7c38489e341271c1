//! Choosing among estimators by cross-validation.

use std::fmt::{self, Debug, Display};

use ndarray::Array2;

use super::Grid;
use crate::data::{AsFeatures, Schema, TrainingSet};
use crate::error::{Result, require_at_least};
use crate::evaluation::folds::Folds;
use crate::evaluation::metrics::{Metric, Needs, Table};
use crate::evaluation::validation::{FoldScores, measure_fold, run_folds};
use crate::model::{AnyEstimator, AnyModel, Estimator, MultiLabelModel, impl_fit};
use crate::observe::Stage;
use crate::warning::Warning;

/// The best estimator of a [`Grid`] by cross-validation, refitted on all the rows.
///
/// It predicts as the winner does, and prints as the table of scores. The winner's score is a
/// little optimistic, since it was chosen for it: for an honest figure, cross-validate the search.
///
/// | Parameter | Default |
/// |---|---|
/// | [`metric`](GridSearchParams::metric) | Example-F1 |
/// | [`folds`](GridSearchParams::folds) | five, stratified |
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

/// The parameters of a [`GridSearch`].
#[derive(Clone, Debug)]
#[must_use]
pub struct GridSearchParams {
    candidates: Vec<(String, AnyEstimator)>,
    metric: Metric,
    folds: Folds,
}

impl GridSearch {
    /// Parameters that try the estimator that `build` makes of each setting of `grid`.
    pub fn params<T: Clone + Debug, E: Estimator>(
        grid: &Grid<T>,
        build: impl FnMut(T) -> E,
    ) -> GridSearchParams {
        let estimators = grid.settings().iter().cloned().map(build).map(E::boxed);
        GridSearchParams {
            candidates: grid.names.iter().cloned().zip(estimators).collect(),
            metric: Metric::example_f1(),
            folds: Folds::default(),
        }
    }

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

impl GridSearchParams {
    /// Sets the metric whose mean over the folds picks the winner.
    pub fn metric(mut self, metric: Metric) -> Self {
        self.metric = metric;
        self
    }

    /// Sets the folds, which all the candidates share.
    pub fn folds(mut self, folds: Folds) -> Self {
        self.folds = folds;
        self
    }

    fn score_candidates(&self, data: &TrainingSet<'_>) -> Result<Vec<Candidate>> {
        let needs = Needs::of(std::slice::from_ref(&self.metric));
        let count = self.candidates.len();
        let results = run_folds(data, &self.folds, Stage::Tuning, count, |fold, index| {
            let model = self.candidates[index].1.train(&fold.train)?;
            let measured = measure_fold(&self.metric, &fold.evaluate(&model, needs)?)?;
            let unconverged = |warning: &Warning| matches!(warning, Warning::NotConverged { .. });
            Ok((measured, model.warnings().iter().any(unconverged)))
        })?;
        let rows = self
            .candidates
            .iter()
            .zip(results)
            .map(|((name, _), folds)| {
                Ok(Candidate {
                    name: name.clone(),
                    scores: FoldScores::of(&self.metric, folds.iter().map(|fold| fold.0))?,
                    unconverged_folds: folds.iter().filter(|fold| fold.1).count(),
                })
            });
        rows.collect()
    }
}

impl Estimator for GridSearchParams {
    type Model = GridSearch;

    fn train(&self, data: &TrainingSet<'_>) -> Result<GridSearch> {
        self.validate()?;
        let candidates = self.score_candidates(data)?;
        let merit = |at: usize| self.metric.merit(candidates[at].scores.mean());
        let better = |best, at| if merit(at) > merit(best) { at } else { best };
        let best = (1..candidates.len()).fold(0, better);
        Ok(GridSearch {
            model: self.candidates[best].1.train(data)?,
            candidates,
            best,
        })
    }

    fn validate(&self) -> Result<()> {
        require_at_least("the size of the grid", self.candidates.len(), 1)?;
        self.metric.validate()?;
        self.folds.validate()?;
        let mut candidates = self.candidates.iter();
        candidates.try_for_each(|(_, estimator)| estimator.validate())
    }

    fn takes_raw_text(&self) -> bool {
        true
    }
}

impl_fit!(GridSearchParams);

impl MultiLabelModel for GridSearch {
    fn schema(&self) -> &Schema {
        self.model.schema()
    }

    fn decision_function(&self, x: &dyn AsFeatures) -> Result<Array2<f64>> {
        self.model.decision_function(x)
    }

    fn try_predict(&self, x: &dyn AsFeatures) -> Result<Array2<bool>> {
        self.model.try_predict(x)
    }

    fn probabilities(&self, x: &dyn AsFeatures) -> Result<Array2<f64>> {
        self.model.probabilities(x)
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
        for (
            at,
            Candidate {
                name,
                scores,
                unconverged_folds,
            },
        ) in self.candidates.iter().enumerate()
        {
            let mark = if at == self.best { "best" } else { "" };
            table.push(name, [&scores.to_string(), mark]);
            notes.extend(scores.note().map(|note| format!("\n{name}: {note}")));
            if *unconverged_folds > 0 {
                notes += &format!("\n{name}: did not converge in {unconverged_folds} of the folds");
            }
        }
        write!(f, "{table}{notes}")
    }
}
