//! The data, the weight of each row's loss, and the accuracy wanted.

use std::sync::Arc;

use super::axes::Axes;
use super::ball::Ball;
use super::effort;
use super::heavy::Heavy;
use crate::data::{Design, Extents, TrainingSet};
use crate::error::{Error, Result};

/// The solvers square sums of 2c‖z‖² and of 1/2c, which must not overflow.
const LARGEST_SCALE: f64 = 1e100;
/// Above this 2c‖z‖², rounding in sums of products swamps the penalty.
const LARGEST_SAFE_SCALE: f64 = 1e8;
/// Up to this one, a solution has digits enough for the next step to mend it.
const LARGEST_MENDED_SCALE: f64 = 1e12;
/// Taking a row out of a factor cancels digits in the square of the scale, so it has a lower limit.
const LARGEST_AMENDED_SCALE: f64 = 1e4;
/// Weights under this share of their natural size are solved to an absolute tolerance, since the
/// optimum may be zero.
const NEGLIGIBLE: f64 = 1e-3;

/// What all the links of one fit have in common.
pub(crate) struct Svm<'a> {
    pub(super) data: &'a TrainingSet<'a>,
    pub(super) axes: Arc<Axes>,
    /// In those axes.
    pub(super) design: Design<'a>,
    /// 2cᵢ: the loss's second derivative in each row's margin.
    pub(super) curvatures: Vec<f64>,
    /// Whether the shortcuts that cancel large sums against each other are accurate enough.
    pub(super) is_well_scaled: bool,
    /// The largest 2c‖z‖² without the heavy columns, which a kernel matrix leaves out.
    kernel_scale: f64,
    /// A typical row's 2c‖z‖².
    pub(super) stiffness: f64,
    /// The size of weights that give a typical row a score of 1.
    pub(super) unit: f64,
    least_scale: f64,
    pub(super) tolerance: f64,
    pub(super) max_steps: usize,
}

/// Which link to solve.
#[derive(Clone, Copy)]
pub(crate) struct LinkSpec<'a> {
    pub(crate) label: usize,
    pub(crate) parents: &'a [usize],
}

impl<'a> Svm<'a> {
    /// `weights` stand for the data's, and are 0 wherever those are.
    pub(crate) fn new(
        data: &'a TrainingSet<'a>,
        weights: Option<&[f64]>,
        c: f64,
        tolerance: f64,
        max_steps: usize,
    ) -> Result<Self> {
        let design = Design::of(data);
        let curvatures: Vec<f64> = (0..data.nrows())
            .map(|row| 2.0 * c * weights.map_or(1.0, |weights| weights[row]))
            .map(|curvature| {
                if curvature < 1.0 / LARGEST_SCALE {
                    0.0
                } else {
                    curvature
                }
            })
            .collect();

        let too_large =
            |row: &usize| curvatures[*row].max(1.0) * design.squared_norms()[*row] > LARGEST_SCALE;
        if let Some(row) = (0..data.nrows()).find(too_large) {
            let row = data.records().origin(row);
            return Err(Error::numerical(format!(
                "row {row} (from 0) is too large for the SVM; scale the features or lower C"
            )));
        }
        let factorises_safely = effort::newton_goes_first(&design)
            && largest_scale(design.squared_norms(), &curvatures) <= LARGEST_SAFE_SCALE;
        let axes = match factorises_safely {
            true => Arc::default(),
            false => Axes::of(data),
        };
        Ok(Self::in_axes(data, axes, curvatures, tolerance, max_steps))
    }

    fn in_axes(
        data: &'a TrainingSet<'a>,
        axes: Arc<Axes>,
        curvatures: Vec<f64>,
        tolerance: f64,
        max_steps: usize,
    ) -> Self {
        let design = axes.design(data);
        let (typical, counted) = (typical_squared_norm(data), Extents::of(data).nrows as f64);
        let curvature = curvatures.iter().sum::<f64>() / counted;
        // With a small C every row is active, and w is the sum of their pulls.
        let pull = curvature * (counted * typical).sqrt();
        let unit = typical.sqrt().recip();
        Self {
            is_well_scaled: largest_scale(design.squared_norms(), &curvatures)
                <= LARGEST_SAFE_SCALE,
            kernel_scale: largest_scale(axes.heavy.light_norms(&design), &curvatures),
            stiffness: curvature * typical,
            least_scale: (NEGLIGIBLE * unit.min(pull)).max(f64::MIN_POSITIVE),
            unit,
            data,
            axes,
            design,
            curvatures,
            tolerance,
            max_steps,
        }
    }

    /// The same problem with this share of C, and half the tolerance.
    pub(super) fn softened(&self, share: f64) -> Self {
        let curvatures = self.curvatures.iter().map(|it| it * share).collect();
        let (axes, tolerance) = (self.axes.clone(), self.tolerance / 2.0);
        Self::in_axes(self.data, axes, curvatures, tolerance, self.max_steps)
    }

    #[inline(always)]
    pub(super) fn heavy(&self) -> &Heavy {
        &self.axes.heavy
    }

    pub(super) fn is_kernel_accurate(&self) -> bool {
        self.kernel_scale <= LARGEST_SAFE_SCALE
    }

    pub(super) fn is_kernel_usable(&self) -> bool {
        self.kernel_scale <= LARGEST_MENDED_SCALE
    }

    pub(super) fn can_amend_factors(&self) -> bool {
        self.heavy().is_empty() && self.kernel_scale <= LARGEST_AMENDED_SCALE
    }

    /// The radius at which a link counts as solved.
    pub(super) fn goal(&self, ball: Ball) -> f64 {
        self.tolerance * ball.norm.max(self.least_scale)
    }

    /// What the tolerance limits.
    pub(super) fn residual(&self, ball: Ball) -> f64 {
        ball.radius / ball.norm.max(self.least_scale)
    }

    /// Each row's t.
    pub(super) fn signs(&self, label: usize) -> Vec<f64> {
        let mut signs = vec![-1.0; self.data.nrows()];
        (self.design.positives(label).iter()).for_each(|&row| signs[row] = 1.0);
        signs
    }

    /// 1 for each label that is a parent, and 0 for the others.
    pub(super) fn parent_mask(&self, parents: &[usize]) -> Vec<f64> {
        let mut mask = vec![0.0; self.design.nlabels()];
        parents.iter().for_each(|&parent| mask[parent] = 1.0);
        mask
    }

    /// Zeroes the columns of the labels that are not parents.
    pub(super) fn restrict(&self, vector: &mut [f64], mask: &[f64]) {
        let labels = &mut vector[self.design.label_column(0)..];
        labels
            .iter_mut()
            .zip(mask)
            .for_each(|(value, mask)| *value *= mask);
    }
}

fn largest_scale(squared_norms: &[f64], curvatures: &[f64]) -> f64 {
    let rows = squared_norms.iter().zip(curvatures);
    rows.fold(0.0, |most, (squared, curvature)| {
        most.max(squared * curvature)
    })
}

/// The mean of ‖x‖² + 1, were no feature larger than three quarters of them are.
fn typical_squared_norm(data: &TrainingSet<'_>) -> f64 {
    struct Typical(f64);
    let find = || {
        let extents = Extents::of(data);
        let mut squares = extents.squares.clone();
        let quartile = (squares.len() - 1) * 3 / 4;
        let cap = *squares.select_nth_unstable_by(quartile, f64::total_cmp).1;
        let total: f64 = squares.iter().map(|square| square.min(cap)).sum();
        Typical(1.0 + total / extents.nrows as f64)
    };
    data.cached(find).0
}
