//! The adapter for linfa-linear.

use linfa::Dataset;
use linfa::traits::Fit;
use linfa_linear::LinearRegression;
use ndarray::{Array1, Array2, ArrayView1};

use super::dense_copy;
use crate::data::{AsFeatures, Moments, checks};
use crate::error::{Error, Result};
use crate::learner::contract::{BinaryLearner, BinaryTask, Capabilities};
use crate::model::link::LinearModel;

/// A centred unit column this close to the span of the earlier ones depends on them. It is above
/// the rounding of `f32` data.
const DEPENDENT_BELOW: f64 = 1e-6;

/// linfa-linear as a link's learner. It minimises Σ (t − w·z − b)², with targets t = ±1.
///
/// linfa-linear fails, or gives huge weights, if an input is constant or a linear combination of
/// earlier ones, as the last column of a one-hot code is. The adapter leaves those inputs out:
/// their weights are 0, and they are not among the selected features. The scores are not log-odds.
///
/// There are no parameters. Each link makes a dense copy of its inputs, and refuses sparse data if
/// that would pass 1 GiB. Row weights are refused.
///
/// ```
/// use linfa_multilabel::{compat::LinfaLinear, ndarray::array, *};
///
/// let x = array![[-2.0, -4.0], [-1.0, -2.0], [1.0, 2.0], [2.0, 4.0]];
/// let y = array![[true], [true], [false], [false]];
/// let data = MultiLabelData::new(x, &y)?;
/// let model = BinaryRelevance::params(LinfaLinear::new()).fit(&data)?;
/// assert_eq!(model.try_predict(&data)?, y);
/// assert_eq!(model.selected_features(), [0]);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias = "least squares", alias = "OLS")]
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
#[non_exhaustive]
pub struct LinfaLinear {}

impl LinfaLinear {
    /// The adapter.
    pub fn new() -> Self {
        Self::default()
    }
}

/// An input, centred and scaled to unit length.
struct Standardised {
    input: usize,
    mean: f64,
    scale: f64,
    values: Array1<f64>,
}

impl Standardised {
    /// `None` for a constant column.
    fn new(input: usize, column: ArrayView1<'_, f64>, moments: &Moments) -> Option<Self> {
        // In units of the largest value, nothing overflows.
        let unit = moments.peak();
        let length = moments.deviation / unit * (column.len() as f64).sqrt();
        (!moments.is_constant()).then(|| Self {
            input,
            mean: moments.mean,
            scale: length * unit,
            values: (&column / unit - moments.mean / unit) / length,
        })
    }
}

/// The inputs that are independent of the intercept and the earlier inputs, by Gram-Schmidt.
fn independent_inputs(task: &BinaryTask<'_>) -> Result<Vec<Standardised>> {
    let x = dense_copy(task, false)?;
    let mut basis = vec![Array1::from_elem(
        x.nrows(),
        (x.nrows() as f64).sqrt().recip(),
    )];
    let mut kept = Vec::new();
    let moments = Moments::of_rows(&x.as_features()?, (0..x.nrows()).map(|row| (row, 1.0)));
    let standardised = |input| Standardised::new(input, x.column(input), &moments[input]);
    for column in (0..x.ncols()).filter_map(standardised) {
        task.check_cancelled()?;
        let mut rest = column.values.clone();
        // The second pass removes what rounding left of the first.
        for axis in basis.iter().chain(&basis) {
            rest.scaled_add(-rest.dot(axis), axis);
        }
        let length = rest.dot(&rest).sqrt();
        if length > DEPENDENT_BELOW {
            basis.push(rest / length);
            kept.push(column);
        }
        if basis.len() == x.nrows() {
            break;
        }
    }
    Ok(kept)
}

impl BinaryLearner for LinfaLinear {
    type Model = LinearModel;

    fn fit_binary(&self, task: &BinaryTask<'_>) -> Result<LinearModel> {
        let kept = independent_inputs(task)?;
        let signs = ArrayView1::from(task.targets()).mapv(|y| if y { 1.0 } else { -1.0 });
        let x = Array2::from_shape_fn((signs.len(), kept.len()), |(row, at)| kept[at].values[row]);
        let fitted = LinearRegression::new()
            .fit(&Dataset::new(x, signs))
            .map_err(Error::custom)?;
        let (mut weights, mut intercept) = (vec![0.0; task.inputs().ncols()], fitted.intercept());
        for (column, weight) in kept.iter().zip(fitted.params()) {
            weights[column.input] = weight / column.scale;
            intercept -= weights[column.input] * column.mean;
        }
        Ok(LinearModel::new(weights, intercept))
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::new()
            .probabilities(false)
            .data_check(checks::extreme_values)
    }
}
