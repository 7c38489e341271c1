//! The SVM for thousands of rare labels.

mod solver;

use solver::{BATCH_SIZE, Rows, Solution};

use super::contract::{BinaryLearner, BinaryTask, Capabilities, fit_alone, fit_in_groups};
use crate::error::{Error, Result, require_not_negative, require_positive};
use crate::model::LinearModel;
use crate::numeric::greatest;

/// A link keeps this many weights however small they are, since a label with one long row has no large ones.
const FEWEST_WEIGHTS: usize = 200;

/// A linear SVM that trades digits for speed and size: the learner of
/// [`presets::many_labels`](crate::presets::many_labels).
///
/// It measures the features in units of the median row's length, so their scale does not matter. A column on a scale
/// of its own, such as ages beside text, is first standardised, and its outliers are brought back among its usual values.
/// Only the ratios of the row weights matter. It then minimises the objective of [`LinearSvm`](crate::LinearSvm), in which a row of length ℓ > 1 has
/// 1/ℓ² of its weight. It visits only the rows near the margin, works in `f32`, and drops small weights
/// as each link finishes. Scores are margins, not probabilities.
///
/// | Parameter | Default | Range |
/// |---|---|---|
/// | [`c`](Self::c) | 1 | above 0 |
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

impl Default for SparseSvm {
    fn default() -> Self {
        Self {
            c: 1.0,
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
        let Solution { weights, end } = solution;
        let (inputs, nfeatures) = (task.inputs(), rows.intercept());
        let nonzero = Vec::from_iter((0..nfeatures).filter(|&at| weights[at] != 0.0));
        let sizes = Vec::from_iter(nonzero.iter().map(|&at| f64::from(weights[at].abs())));
        let large = sizes.iter().filter(|&&size| size >= self.least_weight);
        let kept = greatest(&sizes, large.count().max(FEWEST_WEIGHTS));
        let (mut entries, mut intercept) = (Vec::new(), f64::from(weights[rows.intercept()]));
        for at in kept.into_iter().map(|place| nonzero[place]) {
            let (weight, offset) = rows.unscaled(at, weights[at]);
            entries.push((at, single(weight)));
            intercept -= single(weight) * offset;
        }
        let of_parents = (nfeatures..).zip(inputs.parents());
        let of_parents = of_parents.map(|(at, &it)| (at, weights[rows.label_column(it)].into()));
        entries.extend(of_parents);
        let model = LinearModel::new([], intercept).with_convergence(end);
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
        fit_alone(task, &|tasks| self.fit_together(tasks))
    }

    fn fit_batch(&self, tasks: &[BinaryTask<'_>]) -> Vec<Result<LinearModel>> {
        let fit = |tasks| fit_in_groups(tasks, &|tasks| self.fit_together(tasks));
        tasks.chunks(BATCH_SIZE).flat_map(fit).collect()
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
}
