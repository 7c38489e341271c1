//! The data, the weight of each row's loss, and the accuracy wanted.

use crate::data::{Design, TrainingSet};
use crate::error::{Error, Result};

/// The solvers square sums of 2c‖z‖² and of 1/2c, which must not overflow.
const LARGEST_SCALE: f64 = 1e100;
/// Above this 2c‖z‖², rounding in sums of products swamps the penalty.
const LARGEST_SAFE_SCALE: f64 = 1e8;

/// What all the links of one fit have in common.
pub(crate) struct Svm<'a> {
    pub(super) data: &'a TrainingSet<'a>,
    pub(super) design: Design<'a>,
    /// 2cᵢ: the loss's second derivative in each row's margin.
    pub(super) curvatures: Vec<f64>,
    /// Whether the shortcuts that cancel large sums against each other are accurate enough.
    pub(super) is_well_scaled: bool,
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
    pub(crate) fn new(
        data: &'a TrainingSet<'a>,
        c: f64,
        tolerance: f64,
        max_steps: usize,
    ) -> Result<Self> {
        let design = Design::of(data);
        let curvatures: Vec<f64> = (0..data.nrows())
            .map(|row| 2.0 * c * data.weight(row))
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
        let mut scales = design.squared_norms().iter().zip(&curvatures);
        let is_well_scaled =
            scales.all(|(squared, curvature)| squared * curvature <= LARGEST_SAFE_SCALE);
        Ok(Self {
            data,
            is_well_scaled,
            design,
            curvatures,
            tolerance,
            max_steps,
        })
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
