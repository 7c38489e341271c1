//! What the solvers share: the problem, the bounds on its optimum, and their starting points.

use std::sync::Arc;

use super::cost_model;
use super::large_features::{Basis, Dominant};
use crate::data::{Design, Extents, TrainingSet};
use crate::error::{Error, Result};
use crate::numeric::nth_value;

/// The solvers square sums of 2c‖z‖² and of 1/2c, which must not overflow.
const LARGEST_SCALE: f64 = 1e100;
/// Above this 2c‖z‖², rounding in sums of products swamps the penalty.
const LARGEST_SAFE_SCALE: f64 = 1e8;
/// Up to this one, a solution has digits enough for the next step to mend it.
const LARGEST_MENDED_SCALE: f64 = 1e12;
/// Weights under this share of their natural size are solved to an absolute tolerance, since the
/// optimum may be zero.
const NEGLIGIBLE: f64 = 1e-3;

/// What all the links of one fit have in common.
pub(crate) struct Svm<'a> {
    pub(super) data: &'a TrainingSet<'a>,
    pub(super) basis: Arc<Basis>,
    /// The rows in that basis.
    pub(super) design: Design<'a>,
    /// 2cᵢ: the loss's second derivative in each row's margin.
    pub(super) curvatures: Vec<f64>,
    /// Whether the shortcuts that cancel large sums against each other are accurate enough.
    pub(super) is_well_scaled: bool,
    /// The largest 2c‖z‖² without the dominant columns, which a kernel matrix leaves out.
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

impl<'a> LinkSpec<'a> {
    pub(crate) fn new(label: usize, parents: &'a [usize]) -> Self {
        Self { label, parents }
    }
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
        let mut curvatures = vec![0.0; data.nrows()];
        for (row, curvature) in curvatures.iter_mut().enumerate() {
            let given = 2.0 * c * weights.map_or(1.0, |weights| weights[row]);
            if given >= 1.0 / LARGEST_SCALE {
                *curvature = given;
            }
        }

        let too_large =
            |row: &usize| curvatures[*row].max(1.0) * design.squared_norms()[*row] > LARGEST_SCALE;
        if let Some(row) = (0..data.nrows()).find(too_large) {
            let row = data.records().origin(row);
            return Err(Error::numerical(format!(
                "row {row} (from 0) is too large for the SVM; scale the features or lower C"
            )));
        }
        let factorises_safely = cost_model::newton_goes_first(&design)
            && largest_scale(design.squared_norms(), &curvatures) <= LARGEST_SAFE_SCALE;
        let basis = match factorises_safely {
            true => Arc::default(),
            false => Basis::of(data),
        };
        Ok(Self::in_basis(
            data, basis, curvatures, tolerance, max_steps,
        ))
    }

    fn in_basis(
        data: &'a TrainingSet<'a>,
        basis: Arc<Basis>,
        curvatures: Vec<f64>,
        tolerance: f64,
        max_steps: usize,
    ) -> Self {
        let design = basis.design(data);
        let (typical, counted) = (typical_squared_norm(data), Extents::of(data).nrows as f64);
        let curvature = curvatures.iter().sum::<f64>() / counted;
        // With a small C every row is active, and w is the sum of their pulls.
        let pull = curvature * (counted * typical).sqrt();
        let unit = typical.sqrt().recip();
        Self {
            is_well_scaled: largest_scale(design.squared_norms(), &curvatures)
                <= LARGEST_SAFE_SCALE,
            kernel_scale: largest_scale(basis.dominant.other_norms(&design), &curvatures),
            stiffness: curvature * typical,
            least_scale: (NEGLIGIBLE * unit.min(pull)).max(f64::MIN_POSITIVE),
            unit,
            data,
            basis,
            design,
            curvatures,
            tolerance,
            max_steps,
        }
    }

    /// The same problem with this share of C, and half the tolerance.
    pub(super) fn softened(&self, share: f64) -> Self {
        let curvatures = self.curvatures.iter().map(|it| it * share).collect();
        let (basis, tolerance) = (self.basis.clone(), self.tolerance / 2.0);
        Self::in_basis(self.data, basis, curvatures, tolerance, self.max_steps)
    }

    #[inline(always)]
    pub(super) fn dominant(&self) -> &Dominant {
        &self.basis.dominant
    }

    pub(super) fn is_kernel_accurate(&self) -> bool {
        self.kernel_scale <= LARGEST_SAFE_SCALE
    }

    pub(super) fn is_kernel_usable(&self) -> bool {
        self.kernel_scale <= LARGEST_MENDED_SCALE
    }

    /// The radius at which a link counts as solved.
    pub(super) fn goal(&self, ball: Ball) -> f64 {
        self.tolerance * ball.norm.max(self.least_scale)
    }

    /// Whether a link is solved, or its norm is proved to exceed `cutoff`.
    pub(super) fn is_settled(&self, ball: Ball, cutoff: f64) -> bool {
        ball.radius <= self.goal(ball) || ball.least_norm() > cutoff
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
        for (value, mask) in labels.iter_mut().zip(mask) {
            *value *= mask;
        }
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
        let cap = nth_value(&mut squares, quartile);
        let total: f64 = squares.iter().map(|square| square.min(cap)).sum();
        Typical(1.0 + total / extents.nrows as f64)
    };
    data.cached(find).0
}

/// The `items` that are wanted, in a vector with no room to spare. It has no branch, since the processor
/// could not predict which rows are wanted.
#[inline(always)]
pub(super) fn kept<T: Copy + Default>(
    items: impl ExactSizeIterator<Item = T>,
    is_wanted: impl Fn(T) -> bool,
) -> Vec<T> {
    let (mut kept, mut count) = (vec![T::default(); items.len()], 0);
    for item in items {
        kept[count] = item;
        count += usize::from(is_wanted(item));
    }
    kept[..count].to_vec()
}

/// A huge norm and radius can differ by this share through rounding alone.
const ROUNDING: f64 = 1e-12;

/// Certified bounds on the norm of an optimum that has not been reached.
///
/// The primal P is 1-strongly convex in w, and the dual D is 1-strongly concave in v = Σ βᵢzᵢ. So
/// ½‖w − w*‖² + ½‖v − w*‖² ≤ P(w) − D(β) for any w and feasible β. That puts w* in the ball with
/// centre (w + v)/2 and squared radius P − D − ‖w − v‖²/4.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ball {
    /// The centre's norm, without the intercept.
    pub(super) norm: f64,
    pub(super) radius: f64,
}

impl Ball {
    pub(super) fn least_norm(self) -> f64 {
        (self.norm - self.radius * (1.0 + ROUNDING)).max(0.0)
    }

    pub(super) fn greatest_norm(self) -> f64 {
        self.norm + self.radius
    }

    /// New columns leave w alone and give v new coordinates, of this squared norm.
    fn with_new_columns(self, squared_norm: f64) -> Self {
        let grow = |length: f64| (length * length + squared_norm / 4.0).sqrt();
        Self {
            norm: grow(self.norm),
            radius: grow(self.radius),
        }
    }
}

/// A ball that holds one link's optimum, with what it takes to bound links that have more parents.
#[derive(Clone)]
pub(super) struct Bound {
    pub(super) ball: Ball,
    /// Σ βᵢyᵢ for each label y that is not a parent: the dual's weight for it, were it added.
    pub(super) label_sums: Vec<f64>,
}

impl Bound {
    /// `label_sums` is Σ βᵢyᵢ for every label.
    pub(super) fn new(
        ball: Ball,
        label_sums: impl Iterator<Item = f64>,
        parents: &[usize],
    ) -> Self {
        let mut label_sums: Vec<f64> = label_sums.collect();
        parents.iter().for_each(|&parent| label_sums[parent] = 0.0);
        Self { ball, label_sums }
    }

    /// The ball of the link with these parents, which must include the present ones.
    pub(super) fn extended(&self, parents: &[usize]) -> Ball {
        let squares = parents
            .iter()
            .map(|&parent| self.label_sums[parent].powi(2));
        self.ball.with_new_columns(squares.sum())
    }
}

/// Where a solver starts: an iterate of the same label, with some or all of the present parents.
#[derive(Clone)]
pub(super) enum Start {
    Cold,
    Primal(Vec<f64>),
    /// Primal, with each row's 1 − margin, which saves a pass over the rows.
    Scored(Vec<f64>, Vec<f64>),
    Dual(DualPoint),
}

#[derive(Clone)]
pub(super) struct DualPoint {
    /// The rows with non-zero β.
    betas: Vec<(u32, f64)>,
    /// Those that it was found with.
    parents: Vec<usize>,
    /// The dominant columns' weights.
    dominant: Vec<f64>,
}

impl Start {
    pub(super) fn dual(betas: Vec<(u32, f64)>, link: LinkSpec<'_>, dominant: Vec<f64>) -> Self {
        Self::Dual(DualPoint {
            betas,
            parents: link.parents.to_vec(),
            dominant,
        })
    }

    /// The weights, which are zero for any new parent.
    pub(super) fn weights(&self, svm: &Svm<'_>) -> Vec<f64> {
        let mut weights = vec![0.0; svm.design.width()];
        match self {
            Self::Cold => {}
            Self::Primal(known) | Self::Scored(known, _) => weights.copy_from_slice(known),
            Self::Dual(dual) => {
                (svm.design).add_rows(&mut weights, dual.betas.iter().copied());
                svm.restrict(&mut weights, &svm.parent_mask(&dual.parents));
                svm.dominant().place(&dual.dominant, &mut weights);
            }
        }
        weights
    }

    /// Empty unless the start is dual. A solver that wants β starts cold from any other.
    pub(super) fn betas(&self) -> &[(u32, f64)] {
        match self {
            Self::Dual(dual) => &dual.betas,
            _ => &[],
        }
    }

    /// Empty unless the start is dual.
    pub(super) fn dominant_weights(&self) -> &[f64] {
        match self {
            Self::Dual(dual) => &dual.dominant,
            _ => &[],
        }
    }

    pub(super) fn bytes(&self) -> usize {
        let words = match self {
            Self::Cold => 0,
            Self::Primal(weights) => weights.len(),
            Self::Scored(weights, shortfalls) => weights.len() + shortfalls.len(),
            Self::Dual(dual) => 2 * dual.betas.len() + dual.parents.len() + dual.dominant.len(),
        };
        words * size_of::<f64>()
    }
}
