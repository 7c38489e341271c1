//! The SVM for thousands of rare labels.

mod solver;

use solver::{BATCH_SIZE, Rows, Solution, keep_largest};

use super::contract::{BinaryLearner, BinaryTask, Capabilities, fit_narrowed, fit_or_pin_failure};
use crate::error::{Error, Result, require_not_negative, require_positive};
use crate::model::LinearModel;

/// A link keeps this many weights however small they are, since a label with one long row has no large ones.
const FEWEST_WEIGHTS: usize = 200;

/// A linear SVM that trades digits for speed and size: the learner of
/// [`presets::many_labels`](crate::presets::many_labels).
///
/// It measures the features in units of the median row's length, so their scale does not matter. A column on a scale
/// of its own, such as ages beside text, is first standardised, and its outliers are brought back among its usual values.
/// Only the ratios of the row weights matter. Its objective is that of [`LinearSvm`](crate::LinearSvm), with three changes. A row of length ℓ > 1 has
/// 1/ℓ² of its weight. Each of a label's p positive rows weighs 1 + 10/p. The intercept's penalty is 5(b + 1)², so a label is absent unless something speaks for it.
///
/// A link reads its positive rows, a few at random, and those that its largest weights lead to, so its time does not grow with
/// the other rows. Where that would be most of the rows, it reads them all, and solves its objective to the tolerance. It works in `f32`, and drops small weights
/// as it finishes. Scores are margins, not probabilities.
///
/// | Parameter | Default | Range |
/// |---|---|---|
/// | [`c`](Self::c) | 0.5 | above 0 |
/// | [`tolerance`](Self::tolerance) | 0.2 | from 0.00001 to under 1 |
/// | [`least_weight`](Self::least_weight) | 0.1 | at least 0 |
///
/// ```
/// use linfa_multilabel::{ndarray::array, *};
///
/// let y = array![[true, false], [false, true]];
/// let data = MultiLabelData::new(array![[-0.001], [0.001]], &y)?;
/// let model = BinaryRelevance::params(SparseSvm::new().c(0.5)).fit(&data)?;
/// assert_eq!(model.try_predict(&data)?, y);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias = "DiSMEC")]
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct SparseSvm {
    c: f64,
    tolerance: f64,
    least_weight: f64,
}

recorded!(SparseSvm {
    c,
    tolerance,
    least_weight
});

impl Default for SparseSvm {
    fn default() -> Self {
        Self {
            c: 0.5,
            tolerance: 0.2,
            least_weight: 0.1,
        }
    }
}

impl SparseSvm {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// Sets the weight of the loss. Smaller values regularise more.
        pub fn c(c: f64) => c;

        /// Sets the accuracy: a link has converged once a pass finds no row's margin further than this
        /// from what its dual variable calls for. One that has not after 1,000 passes is kept, with a warning.
        pub fn tolerance(tolerance: f64) => tolerance;

        /// Sets the size under which a feature's weight is dropped, in the units above. A link's 200
        /// largest always stay.
        pub fn least_weight(least_weight: f64) => least_weight;
    }

    fn fit_together(&self, tasks: &[BinaryTask<'_>]) -> Result<Vec<LinearModel>> {
        self.validate()?;
        let rows = Rows::of(tasks[0].data());
        let solutions = solver::solve(&rows, tasks, self.c, self.tolerance as f32)?;
        let model = |(task, solution)| self.pruned(&rows, task, solution);
        tasks.iter().zip(solutions).map(model).collect()
    }

    fn pruned(
        &self,
        rows: &Rows,
        task: &BinaryTask<'_>,
        solution: Solution,
    ) -> Result<LinearModel> {
        let (mut weights, inputs) = (solution.weights, task.inputs());
        let nfeatures = task.data().nfeatures();
        let of_parents = Vec::from_iter(weights.extract_if(.., |it| it.0 as usize >= nfeatures));
        let large = weights
            .iter()
            .filter(|it| f64::from(it.1.abs()) >= self.least_weight);
        let count = large.count().max(FEWEST_WEIGHTS);
        keep_largest(&mut weights, count);
        weights.sort_unstable_by_key(|it| it.0);
        let (mut entries, mut intercept) = (Vec::new(), f64::from(solution.intercept));
        for (feature, weight) in weights.into_iter().filter(|it| it.1 != 0.0) {
            let (weight, offset) = rows.unscaled(feature as usize, weight);
            entries.push((feature as usize, single(weight)));
            intercept -= single(weight) * offset;
        }
        for (input, &parent) in (nfeatures..).zip(inputs.parents()) {
            let found = of_parents
                .iter()
                .find(|it| it.0 == rows.label_column(parent));
            entries.extend(found.map(|it| (input, f64::from(it.1))));
        }
        let model = LinearModel::new([], intercept).with_convergence(solution.end);
        model.with_sparse_weights(inputs.ncols(), entries)
    }
}

/// Rounds to `f32` where that has the range, so that a file needs four bytes for the value.
fn single(value: f64) -> f64 {
    let rounded = value as f32;
    if rounded.is_normal() {
        rounded.into()
    } else {
        value
    }
}

impl BinaryLearner for SparseSvm {
    type Model = LinearModel;

    fn fit_binary(&self, task: &BinaryTask<'_>) -> Result<LinearModel> {
        Ok(fit_narrowed(&[*task], &|tasks| self.fit_together(tasks))?.remove(0))
    }

    fn fit_batch(&self, tasks: &[BinaryTask<'_>]) -> Vec<Result<LinearModel>> {
        let groups = tasks.chunk_by(|a, b| std::ptr::addr_eq(a.data(), b.data()));
        let fit = |tasks: &[BinaryTask<'_>]| fit_narrowed(tasks, &|tasks| self.fit_together(tasks));
        let batches = groups.flat_map(|tasks| tasks.chunks(BATCH_SIZE));
        batches
            .flat_map(|tasks| fit_or_pin_failure(tasks, &fit))
            .collect()
    }

    fn batch_size(&self) -> usize {
        BATCH_SIZE
    }

    fn validate(&self) -> Result<()> {
        require_positive("c", self.c)?;
        if !(1e-5..1.0).contains(&self.tolerance) {
            let range = "from 0.00001 to under 1";
            return Err(Error::invalid_parameter("tolerance", self.tolerance, range));
        }
        require_not_negative("least_weight", self.least_weight)
    }

    fn supports_weights(&self) -> bool {
        true
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::new()
            .settings(self)
            .probabilities(false)
            .fences_outliers()
    }

    recipe_of_part!(SparseSvm);
}
