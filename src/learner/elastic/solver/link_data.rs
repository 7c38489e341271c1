//! One link's inputs, target and weights, as the solver reads them.

use crate::data::{ColumnStore, ColumnValues, Control, LOST_BELOW, StoredColumn};
use crate::learner::contract::BinaryTask;
use crate::numeric::{Simd, Target, normalise, sort_values, sum, vectorised};
use crate::observe::Observer;

/// The square of a penalty factor must stay finite.
const LARGEST_FACTOR: f64 = 1e150;
/// Keeps the Hessian positive where the fit is all but certain.
const LEAST_CURVATURE: f64 = 1e-12;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Settings {
    pub(crate) standardize: bool,
    pub(crate) intercept: bool,
    pub(crate) tolerance: f64,
    pub(crate) max_iterations: usize,
}

recorded!(Settings {
    standardize,
    intercept,
    tolerance,
    max_iterations
});

/// An input that can take a coefficient. Coefficients apply to the stored values.
pub(super) struct Input<'a> {
    /// Its place among all the link's inputs.
    pub(super) index: usize,
    pub(super) column: &'a StoredColumn,
    /// The spread of the stored values, which puts gradients on one scale.
    pub(super) spread: f64,
    /// The same without the outliers.
    pub(super) usual_spread: f64,
    /// What the coefficient is multiplied by before it is penalised.
    pub(super) factor: f64,
    /// The user's multiple of its penalty. 0 leaves it free.
    pub(super) price: f64,
    pub(super) block: Option<usize>,
}

/// Inputs that are all zero or all not.
pub(super) struct InputBlock {
    /// Ascending.
    pub(super) inputs: Vec<usize>,
    /// The parameters that they amount to.
    pub(super) freedom: usize,
    /// The multiple of λ₁ that their norm costs.
    pub(super) price: f64,
}

impl<'a> Input<'a> {
    /// `None` for a column that tells the rows no more apart than the intercept does.
    #[inline(always)]
    fn new(
        simd: Simd<'_>,
        index: usize,
        column: &'a StoredColumn,
        weights: &[f64],
        settings: Settings,
    ) -> Option<Self> {
        let (mean, square) = column.cells.sums(simd, weights);
        let variance = square - mean * mean;
        let spread = if settings.intercept { variance } else { square }.sqrt();
        let needs_variance = settings.intercept || settings.standardize;
        let is_flat = column.is_constant || variance <= LOST_BELOW * square;
        if square == 0.0 || (needs_variance && is_flat) {
            return None;
        }
        let factor = if settings.standardize {
            variance.sqrt()
        } else {
            column.unit.recip().min(LARGEST_FACTOR)
        };
        let usual_spread = match column.usual {
            Some((_, deviation)) if settings.intercept => deviation,
            Some((mean, deviation)) => deviation.hypot(mean),
            None => spread,
        };
        Some(Self {
            index,
            column,
            spread,
            usual_spread: usual_spread.min(spread),
            factor,
            price: 1.0,
            block: None,
        })
    }
}

pub(crate) struct LinkData<'a> {
    pub(super) inputs: Vec<Input<'a>>,
    pub(super) blocks: Vec<InputBlock>,
    /// The number of inputs, constant ones included.
    pub(super) width: usize,
    /// The same, with the features that narrowing left out.
    pub(super) declared_width: usize,
    /// Its weights sum to 1. An outlier's square must not make its least curvature count.
    pub(super) target: Target,
    pub(super) settings: Settings,
    pub(super) observer: &'a Observer<'a>,
}

impl<'a> LinkData<'a> {
    /// `weights` must be positive in some row of each class.
    pub(crate) fn new(
        store: &'a ColumnStore,
        task: &BinaryTask<'a>,
        mut weights: Vec<f64>,
        settings: Settings,
        control: &Control,
    ) -> Self {
        normalise(&mut weights);
        let nfeatures = task.data().nfeatures();
        let parents = task.inputs().parents().iter();
        let columns = (0..nfeatures).chain(parents.map(|parent| nfeatures + parent));
        let mut inputs = Vec::new();
        vectorised!(|simd| {
            for (index, column) in columns.enumerate() {
                let column = &store.columns[column];
                inputs.extend(Input::new(simd, index, column, &weights, settings));
            }
        });
        let blocks = apply_control(control, &mut inputs);
        let usual_share = |input: &Input<'_>| (input.usual_spread / input.spread).powi(2);
        let least_curvature = LEAST_CURVATURE * inputs.iter().map(usual_share).fold(1.0, f64::min);
        Self {
            inputs,
            blocks,
            width: task.inputs().ncols(),
            declared_width: task.data().schema().declared_features()
                + task.inputs().parents().len(),
            target: Target::new(task.targets(), weights, least_curvature),
            settings,
            observer: task.data().observer(),
        }
    }

    pub(super) fn nrows(&self) -> usize {
        self.target.signs.len()
    }

    #[inline(always)]
    pub(super) fn cells(&self, input: usize) -> &'a ColumnValues {
        &self.inputs[input].column.cells
    }

    /// Among the penalised inputs, the least price over the median one.
    pub(super) fn least_over_usual_price(&self) -> f64 {
        let mut prices: Vec<f64> = self.inputs.iter().map(|input| input.price).collect();
        prices.retain(|&price| price > 0.0);
        sort_values(&mut prices);
        (prices.first()).map_or(1.0, |least| least / prices[prices.len() / 2])
    }

    pub(super) fn block_of(&self, input: usize) -> Option<&InputBlock> {
        self.inputs[input].block.map(|block| &self.blocks[block])
    }

    /// The best intercept while every coefficient is 0.
    pub(super) fn null_intercept(&self) -> f64 {
        if !self.settings.intercept {
            return 0.0;
        }
        let mut totals = [0.0; 2];
        for (&sign, weight) in self.target.signs.iter().zip(&self.target.weights) {
            totals[usize::from(sign > 0.0)] += weight;
        }
        totals[1].ln() - totals[0].ln()
    }

    /// What a sum over rows is divided by to give the intercept's share of it. Without an
    /// intercept that share is 0.
    pub(super) fn centring_total(&self, curvatures: &[f64]) -> f64 {
        if self.settings.intercept {
            sum(curvatures)
        } else {
            f64::INFINITY
        }
    }
}

/// Prices the inputs, drops the barred ones, and finds each block's.
fn apply_control(control: &Control, inputs: &mut Vec<Input<'_>>) -> Vec<InputBlock> {
    inputs.retain(|input| !control.is_barred(input.index));
    (inputs.iter_mut()).for_each(|input| input.price = control.factor(input.index));
    let mut blocks = Vec::new();
    for block in &control.blocks {
        let place = |member: &usize| inputs.binary_search_by_key(member, |it| it.index).ok();
        let places: Vec<usize> = block.members.iter().filter_map(place).collect();
        for &place in &places {
            (inputs[place].price, inputs[place].block) = (block.factor, Some(blocks.len()));
        }
        let freedom = places.len() - usize::from(block.sums_to_one && places.len() > 1);
        blocks.push(InputBlock {
            inputs: places,
            freedom,
            price: block.factor * (freedom as f64).sqrt(),
        });
    }
    blocks
}
