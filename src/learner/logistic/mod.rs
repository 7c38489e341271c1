//! Logistic regression with a ridge penalty.

mod penalty;
mod scaling;
mod solver;

use solver::{Centred, Regression, Stopping};

use super::contract::{BinaryLearner, BinaryTask, Capabilities, fit_alone, fit_in_groups};
use super::tuning::{BinaryFolds, TuningRule, row_weights};
use crate::data::{TrainingSet, checks};
use crate::error::{Result, require_at_least, require_parameter, require_positive};
use crate::model::LinearModel;
use crate::numeric::LANES;

pub(crate) use {penalty::*, scaling::*};

/// The C, on inputs of unit variance, that stands for no penalty.
const UNPENALISED_C: f64 = 1e6;

/// Logistic regression with a ridge penalty, for dense and sparse data.
///
/// With `t = ±1` and row weights `s`, it minimises
///
/// `½‖w‖² + C Σ s·log(1 + exp(−t(w·z + b)))`
///
/// as scikit-learn's `LogisticRegression` does. The intercept is free. The solver is a Newton
/// method that needs no scaling of the features to converge, and records whether it did. The
/// penalty does depend on their units: the model warns of a feature that it silences, and of an outlier.
///
/// | Parameter | Default | Range |
/// |---|---|---|
/// | [`c`](Self::c) | 1 | above 0; infinite for no penalty |
/// | [`cross_validated`](Self::cross_validated) | off | |
/// | [`folds`](Self::folds) | 5 | at least 2 |
/// | [`seed`](Self::seed) | 0 | |
/// | [`standardize`](Self::standardize) | off | |
/// | [`parent_scale`](Self::parent_scale) | 1 | above 0 |
/// | [`balanced`](Self::balanced) | off | |
/// | [`tolerance`](Self::tolerance) | 1e-6 | above 0 |
/// | [`max_iterations`](Self::max_iterations) | 200 | at least 1 |
///
/// ```
/// use linfa_multilabel::{ndarray::array, *};
///
/// let data = MultiLabelData::new(array![[-2.0], [-1.0], [1.0], [2.0]], &array![[0], [0], [1], [1]])?;
/// let model = BinaryRelevance::params(Logistic::new().c(10.0)).fit(&data)?;
/// let p = model.probabilities(&array![[0.0], [2.0]])?;
/// assert!((p[[0, 0]] - 0.5).abs() < 1e-6 && p[[1, 0]] > 0.95);
///
/// let tuned = Logistic::new().cross_validated(TuningRule::LeastLoss);
/// assert_eq!(BinaryRelevance::params(tuned).fit(&data)?.try_predict(&data)?, data.targets()?);
/// # Ok::<(), Error>(())
/// ```
#[doc(
    alias = "LogisticRegression",
    alias = "LogisticRegressionCV",
    alias = "ridge"
)]
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Logistic {
    c: f64,
    tuning: Option<TuningRule>,
    folds: usize,
    seed: u64,
    scaling: Scaling,
    parent_scale: f64,
    /// The parents' C, if it is not `c`.
    parent_c: Option<f64>,
    refit: Option<Refit>,
    balanced: bool,
    stopping: Stopping,
}

recorded!(Logistic {
    c,
    tuning,
    folds,
    seed,
    scaling,
    parent_scale,
    parent_c,
    refit,
    balanced,
    stopping
});

/// A second fit, whose penalties come from the first one's weights.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Refit {
    power: i32,
    c: f64,
}

recorded!(Refit { power, c });

impl Logistic {
    /// The default parameters.
    pub fn new() -> Self {
        Self {
            c: 1.0,
            tuning: None,
            folds: 5,
            seed: 0,
            scaling: Scaling::AsGiven,
            parent_scale: 1.0,
            parent_c: None,
            refit: None,
            balanced: false,
            stopping: Stopping {
                tolerance: 1e-6,
                max_iterations: 200,
            },
        }
    }

    setters! {
        /// Sets the weight of the loss: a larger C penalises less.
        ///
        /// `f64::INFINITY` is plain logistic regression. So that separable or collinear data still has
        /// one finite solution, that is solved as C = 10⁶ on features that are standardised without
        /// their outliers.
        pub fn c(c: f64) => c;

        /// Chooses C for each link by its held-out log loss, along a warm-started path.
        ///
        /// The path starts where the weights are nearly 0, and multiplies C by √10 until the loss has
        /// risen by 5%, or all but vanished. A few features in far larger units than the rest do not end
        /// it before those have had their turn. A label with a single row of one value cannot be held out, and gets
        /// [`c`](Self::c). [`LinearModel::penalty`] gives the choice, as `λ₂ = 1 / (2C Σs)`.
        pub fn cross_validated(rule: TuningRule) => tuning = Some(rule);

        /// Sets the number of folds of that choice. A label with fewer rows of one value gets fewer.
        pub fn folds(folds: usize) => folds;

        /// Sets the seed of the folds.
        pub fn seed(seed: u64) => seed;

        /// Fits as if a present parent label were coded `scale` instead of 1. Above 1, the parents are
        /// penalised less than the features. Their weights come back for the 0/1 coding.
        pub fn parent_scale(scale: f64) => parent_scale;

        /// Sets whether each class gets half of the total row weight. Rare labels are then predicted
        /// more often, and their probabilities are too high.
        pub fn balanced(balanced: bool) => balanced;

        /// Sets the limit on the size of the gradient, measured so that the features' units do not
        /// matter. Its square is about the objective's excess, relative to the intercept-only loss.
        pub fn tolerance(tolerance: f64) => stopping.tolerance;

        /// Sets the limit on Newton steps. A link that reaches it gives a warning.
        pub fn max_iterations(max_iterations: usize) => stopping.max_iterations;

        pub(crate) fn scaling(scaling: Scaling) => scaling;

        /// Gives the parents a C of their own.
        pub(crate) fn parent_c(c: f64) => parent_c = Some(c);
    }

    /// Sets whether features are penalised as if they had unit variance, so that their units do
    /// not matter. Sparse data stays sparse, and the weights come back on the original scale.
    pub fn standardize(self, standardize: bool) -> Self {
        self.scaling(match standardize {
            true => Scaling::Variance,
            false => Scaling::AsGiven,
        })
    }

    pub(crate) fn given_c(&self) -> f64 {
        self.c
    }

    /// Fits each link again with this `c`, having divided each feature's penalty by the size of its
    /// first weight to this `power`.
    pub(crate) fn refit(mut self, power: i32, c: f64) -> Self {
        self.refit = Some(Refit { power, c });
        self
    }

    /// The first fit of `task`, with `fold` held out.
    pub(crate) fn trial<'a>(
        &self,
        task: &BinaryTask<'a>,
        folds: &BinaryFolds,
        fold: usize,
    ) -> Trial<'a> {
        let holds_out = |row| folds.holds_out(fold, row);
        Trial::new(self.row_weights(task), holds_out, |rows| {
            self.regression(task, rows, 1.0)
        })
    }

    fn regression<'a>(
        &self,
        task: &BinaryTask<'a>,
        row_weights: Vec<f64>,
        c: f64,
    ) -> Regression<'a> {
        if c.is_infinite() {
            return Regression::new(task, row_weights, Scaling::UsualVariance, UNPENALISED_C);
        }
        Regression::new(task, row_weights, self.scaling, c)
            .with_parents(self.parent_scale, self.parent_c)
    }

    fn row_weights(&self, task: &BinaryTask<'_>) -> Vec<f64> {
        row_weights(task.targets(), task.weights(), self.balanced)
    }

    /// One per fold, or none if the label is too rare.
    fn trials<'a>(&self, task: &BinaryTask<'a>) -> Vec<Trial<'a>> {
        let (targets, groups) = (task.targets(), task.data().groups_or_rows());
        let Some(folds) = BinaryFolds::new(targets, task.weights(), &groups, self.folds, self.seed)
        else {
            return Vec::new();
        };
        let trial = |fold| self.trial(task, &folds, fold);
        (0..folds.count()).map(trial).collect()
    }

    fn choose_cs(&self, tasks: &[BinaryTask<'_>], data: &TrainingSet<'_>) -> Result<Vec<f64>> {
        let Some(rule) = self.tuning else {
            return Ok(vec![self.c; tasks.len()]);
        };
        let (grid, opening) = grid(data, self.scaling);
        let mut groups: Vec<_> = tasks.iter().map(|task| self.trials(task)).collect();
        let curves = trace(data, &mut groups, &grid, opening, false)?.into_iter();
        Ok(curves
            .map(|curve| curve.pick(rule).map_or(self.c, |point| grid[point]))
            .collect())
    }

    /// `tasks` is not empty, and all are on one training set, which is finite. Each is fitted with its own
    /// weights, but the features' moments go by the data's.
    pub(super) fn fit_together(&self, tasks: &[BinaryTask<'_>]) -> Result<Vec<LinearModel>> {
        self.validate()?;
        let data = tasks[0].data();
        require_finite_variances(data)?;
        let (design, cs) = (Centred::of(data), self.choose_cs(tasks, data)?);
        let regression = |(task, &c)| self.regression(task, self.row_weights(task), c);
        let mut regressions: Vec<_> = tasks.iter().zip(&cs).map(regression).collect();
        if let Some(Refit { power, c }) = self.refit {
            solver::solve(&design, &mut regressions, Stopping::ROUGH, data.observer())?;
            for regression in &mut regressions {
                regression.adapt(power);
                regression.c = c;
            }
        }
        solver::solve(&design, &mut regressions, self.stopping, data.observer())?;
        let total_weight = data.total_weight();
        let has_one_c = self.parent_c.is_none() && self.refit.is_none();
        let model = |(solved, c): (&Regression<'_>, f64)| match solved.model(&design) {
            model if has_one_c => model.with_penalty(0.0, 0.5 / (c * total_weight)),
            model => model,
        };
        Ok(regressions.iter().zip(cs).map(model).collect())
    }
}

impl Default for Logistic {
    fn default() -> Self {
        Self::new()
    }
}

impl BinaryLearner for Logistic {
    type Model = LinearModel;

    fn fit_binary(&self, task: &BinaryTask<'_>) -> Result<LinearModel> {
        fit_alone(task, &|tasks| self.fit_together(tasks))
    }

    fn fit_batch(&self, tasks: &[BinaryTask<'_>]) -> Vec<Result<LinearModel>> {
        fit_in_groups(tasks, &|tasks| self.fit_together(tasks))
    }

    fn batch_size(&self) -> usize {
        LANES
    }

    fn validate(&self) -> Result<()> {
        require_parameter(self.c > 0.0, "c", &self.c, &"above 0")?;
        require_at_least("folds", self.folds, 2)?;
        require_positive("parent_scale", self.parent_scale)?;
        require_positive("tolerance", self.stopping.tolerance)?;
        require_at_least("max_iterations", self.stopping.max_iterations, 1)
    }

    fn supports_weights(&self) -> bool {
        true
    }

    fn capabilities(&self) -> Capabilities {
        let check = match (self.scaling, self.tuning) {
            (Scaling::AsGiven, Some(_)) => checks::unsuited_to_tuned_penalty,
            (Scaling::AsGiven, None) if self.c.is_finite() => checks::unsuited_to_fixed_penalty,
            _ => checks::extreme_values,
        };
        Capabilities::new()
            .settings(self)
            .probabilities(true)
            .dense_weights()
            .data_check(check)
    }

    recipe_of_part!(Logistic);
}
