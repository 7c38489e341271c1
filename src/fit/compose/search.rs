//! Choosing among estimators by cross-validation.

use std::fmt::Debug;

use crate::data::TrainingSet;
use crate::error::{Result, require_at_least};
use crate::evaluation::folds::Folds;
use crate::evaluation::metrics::Metric;
use crate::evaluation::validation::{measure_fold, run_folds};
use crate::model::{
    AnyEstimator, Candidate, Estimator, FoldScores, GridSearch, MultiLabelModel, Needs, impl_fit,
};
use crate::observe::Stage;
use crate::warning::Warning;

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
}

impl GridSearchParams {
    setters! {
        /// Sets the metric whose mean over the folds picks the winner.
        pub fn metric(metric: Metric) => metric;

        /// Sets the folds, which all the candidates share.
        pub fn folds(folds: Folds) => folds;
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

/// Every combination of the values of some named parameters, for a [`GridSearch`](crate::GridSearch).
///
/// A setting of one parameter is its value, of two `(a, b)`, of three `((a, b), c)`, and so on.
///
/// ```
/// use linfa_multilabel::Grid;
///
/// let grid = Grid::new("c", [0.1, 1.0]).and("chains", [5, 10]);
/// assert_eq!(grid.settings(), [(0.1, 5), (0.1, 10), (1.0, 5), (1.0, 10)]);
/// ```
#[doc(alias = "ParameterGrid")]
#[derive(Clone, Debug)]
#[must_use]
pub struct Grid<T> {
    settings: Vec<T>,
    /// One per setting, like `c=0.1, chains=5`.
    names: Vec<String>,
}

impl<T: Clone + Debug> Grid<T> {
    /// The values of one parameter.
    pub fn new(name: &str, values: impl IntoIterator<Item = T>) -> Self {
        let settings: Vec<T> = values.into_iter().collect();
        let names = settings.iter().map(|value| format!("{name}={value:?}"));
        Self {
            names: names.collect(),
            settings,
        }
    }

    /// Pairs each setting so far with each value of one more parameter.
    pub fn and<U: Clone + Debug>(
        self,
        name: &str,
        values: impl IntoIterator<Item = U>,
    ) -> Grid<(T, U)> {
        let other = Grid::new(name, values);
        Grid {
            settings: pairs(&self.settings, &other.settings, |a, b| {
                (a.clone(), b.clone())
            }),
            names: pairs(&self.names, &other.names, |a, b| format!("{a}, {b}")),
        }
    }

    /// The settings, in the order of the search's candidates.
    pub fn settings(&self) -> &[T] {
        &self.settings
    }
}

fn pairs<A, B, C>(first: &[A], second: &[B], join: impl Fn(&A, &B) -> C + Copy) -> Vec<C> {
    let with_each = |a| second.iter().map(move |b| join(a, b));
    first.iter().flat_map(with_each).collect()
}
