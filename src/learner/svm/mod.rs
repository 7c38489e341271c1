//! The linear support vector machine.

mod solver;

use std::sync::Arc;

use solver::{BATCH_SIZE, LinkSpec, Svm, SvmPruner};

use super::contract::pruning::{Pruner, PrunerSource};
use super::contract::{BinaryLearner, BinaryTask, Capabilities, fit_alone, fit_in_groups};
use super::tuning::row_weights;
use crate::data::{TrainingSet, checks};
use crate::error::{Result, require_at_least, require_open_share, require_positive};
use crate::model::LinearModel;

/// A linear SVM with squared hinge loss: LIBLINEAR's `-s 2 -B 1`, and scikit-learn's `LinearSVC`.
///
/// With t = ±1 and row weights s, it minimises
///
/// ```text
/// ½(‖w‖² + b²) + C Σ sᵢ max(0, 1 − tᵢ(w·zᵢ + b))²
/// ```
///
/// Features are not rescaled. The solver is chosen from the data's shape and the fit's progress.
/// Large features and offsets do not stall it, but the penalty depends on the features' units: the model
/// warns if they do not suit it, and of an outlier. Scores are margins, not probabilities.
///
/// | Parameter | Default | Range |
/// |---|---|---|
/// | [`c`](Self::c) | 1 | above 0 |
/// | [`balanced`](Self::balanced) | off | |
/// | [`tolerance`](Self::tolerance) | 0.001 | between 0 and 1 |
/// | [`max_iterations`](Self::max_iterations) | 1000 | at least 1 |
///
/// ```
/// use linfa_multilabel::{ndarray::array, *};
///
/// let data = MultiLabelData::new(array![[-1.0], [1.0]], &array![[0], [1]])?;
/// let model = BinaryRelevance::params(LinearSvm::new().c(0.5)).fit(&data)?;
/// // ½w² + (1 − w)² is least at w = 2/3.
/// assert!((model.coefficients().unwrap()[[0, 0]] - 2.0 / 3.0).abs() < 1e-9);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias = "LinearSVC", alias = "LIBLINEAR")]
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct LinearSvm {
    c: f64,
    balanced: bool,
    tolerance: f64,
    max_iterations: usize,
}

recorded!(LinearSvm {
    c,
    balanced,
    tolerance,
    max_iterations
});

impl Default for LinearSvm {
    fn default() -> Self {
        Self {
            c: 1.0,
            balanced: false,
            tolerance: 1e-3,
            max_iterations: 1000,
        }
    }
}

impl LinearSvm {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// Sets the weight of the loss. Smaller values regularise more.
        pub fn c(c: f64) => c;

        /// Sets whether each class gets half of the total row weight. Rare labels are then predicted
        /// more often. Links no longer share their passes over the rows, so a fit takes longer.
        pub fn balanced(balanced: bool) => balanced;

        /// Sets the accuracy: a link has converged once its distance from the optimum is proved to be
        /// at most this share of ‖w‖. The bound reached is its [`Convergence`](crate::Convergence)
        /// residual.
        pub fn tolerance(tolerance: f64) => tolerance;

        /// Sets the most Newton steps for a link. One that runs out is kept, with a warning.
        pub fn max_iterations(max_iterations: usize) => max_iterations;
    }

    /// For the links of `label`. Unless the classes are balanced or labels unknown, it serves any other.
    fn solver<'a>(&self, data: &'a TrainingSet<'a>, label: usize) -> Result<Svm<'a>> {
        let known = data.known_weights(label);
        let weights = known.as_deref().or(data.weights());
        let balanced = || row_weights(&data.labels().to_values(label), weights, true);
        let balanced = self.balanced.then(balanced);
        let weights = balanced.as_deref().or(weights);
        Svm::new(data, weights, self.c, self.tolerance, self.max_iterations)
    }

    fn fit_together(&self, tasks: &[BinaryTask<'_>]) -> Result<Vec<LinearModel>> {
        let (mut links, mut starts) = (Vec::new(), Vec::new());
        for task in tasks {
            links.push(LinkSpec::new(task.label(), task.inputs().parents()));
            starts.push(task.start());
        }
        self.validate()?;
        self.solver(tasks[0].data(), tasks[0].label())?
            .solve(&links, &starts)
    }
}

impl BinaryLearner for LinearSvm {
    type Model = LinearModel;

    fn fit_binary(&self, task: &BinaryTask<'_>) -> Result<LinearModel> {
        fit_alone(task, &|tasks| self.fit_together(tasks))
    }

    fn fit_batch(&self, tasks: &[BinaryTask<'_>]) -> Vec<Result<LinearModel>> {
        let fit = |tasks| fit_in_groups(tasks, &|tasks| self.fit_together(tasks));
        tasks.chunks(self.batch_size()).flat_map(fit).collect()
    }

    fn batch_size(&self) -> usize {
        if self.balanced { 1 } else { BATCH_SIZE }
    }

    fn validate(&self) -> Result<()> {
        require_positive("c", self.c)?;
        require_open_share("tolerance", self.tolerance)?;
        require_at_least("max_iterations", self.max_iterations, 1)
    }

    fn supports_weights(&self) -> bool {
        true
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::new()
            .settings(self)
            .probabilities(false)
            .dense_weights()
            .data_check(checks::unsuited_to_fixed_penalty)
            .pruners(self.clone())
    }

    recipe_of_part!(LinearSvm);
}

impl PrunerSource for LinearSvm {
    fn pruners<'a>(
        &self,
        data: &'a TrainingSet<'a>,
        power: i32,
    ) -> Result<Vec<Box<dyn Pruner + 'a>>> {
        // A wrapper may have passed on the capabilities, but not the checks.
        self.validate()?;
        data.require_finite()?;
        let shared = Arc::new(self.solver(data, 0)?);
        let pruner = |label| -> Result<Box<dyn Pruner>> {
            let svm = match self.balanced || data.labels().has_unknown() {
                true => Arc::new(self.solver(data, label)?),
                false => shared.clone(),
            };
            Ok(Box::new(SvmPruner::new(svm, label, power)))
        };
        (0..data.nlabels()).map(pruner).collect()
    }
}
