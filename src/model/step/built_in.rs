//! The fitted forms of the built-in steps.

use super::{StepStructure, TransformModel};
use crate::data::{FeatureMatrix, Features, PerFeature, SparseBuilder, map_cells};
use crate::error::{Error, Result, require_count};
use crate::numeric::length;
use crate::warning::Warning;

/// A fitted [`Impute`](crate::transform::Impute).
#[derive(Clone, Debug, PartialEq)]
pub struct FittedImpute {
    /// Finite.
    pub(crate) fills: PerFeature,
}

impl FittedImpute {
    /// What each feature's missing values become.
    pub fn fills(&self) -> &[f64] {
        self.fills.dense()
    }
}

impl TransformModel for FittedImpute {
    fn transform(&self, x: &Features<'_>) -> Result<FeatureMatrix> {
        require_count("features", self.fills.len(), x.ncols())?;
        x.require_no_infinity()?;
        let fill = |at: usize, value: f64| {
            if value.is_nan() {
                self.fills.get(at)
            } else {
                value
            }
        };
        Ok(map_cells(x, &[], fill))
    }

    fn source_column(&self, output: usize) -> Option<usize> {
        Some(output)
    }

    fn structure(&self) -> StepStructure<'_> {
        StepStructure::Impute(self)
    }
}

/// A fitted [`Scale`](crate::transform::Scale).
#[derive(Clone, Debug, PartialEq)]
pub struct FittedScale {
    /// Finite, and 0 for the features that did not occur.
    pub(crate) offsets: PerFeature,
    /// Finite and above 0, for the same features.
    pub(crate) scales: PerFeature,
}

impl FittedScale {
    /// What is subtracted from each feature.
    pub fn offsets(&self) -> &[f64] {
        self.offsets.dense()
    }

    /// What each feature is then divided by.
    pub fn scales(&self) -> &[f64] {
        self.scales.dense()
    }
}

impl TransformModel for FittedScale {
    fn transform(&self, x: &Features<'_>) -> Result<FeatureMatrix> {
        require_count("features", self.scales.len(), x.ncols())?;
        x.require_no_infinity()?;
        let scale = |at: usize, value| (value - self.offsets.get(at)) / self.scales.get(at);
        Ok(map_cells(x, &self.offsets.nonzero_features(), scale))
    }

    fn source_column(&self, output: usize) -> Option<usize> {
        Some(output)
    }

    fn structure(&self) -> StepStructure<'_> {
        StepStructure::Scale(self)
    }
}

/// A fitted [`TfIdf`](crate::transform::TfIdf).
#[derive(Clone, Debug, PartialEq)]
pub struct FittedTfIdf {
    /// Finite and above 0.
    pub(crate) idf: PerFeature,
    pub(crate) sublinear: bool,
    pub(crate) normalize: bool,
}

impl FittedTfIdf {
    /// What each feature's count is multiplied by.
    pub fn idf(&self) -> &[f64] {
        self.idf.dense()
    }

    fn weigh(&self, (column, count): (usize, f64)) -> (usize, f64) {
        let damped = self.sublinear && count > 1.0;
        let frequency = if damped { 1.0 + count.ln() } else { count };
        (column, frequency * self.idf.get(column))
    }
}

impl TransformModel for FittedTfIdf {
    fn transform(&self, x: &Features<'_>) -> Result<FeatureMatrix> {
        require_count("features", self.idf.len(), x.ncols())?;
        require_counts(x)?;
        let mut builder = SparseBuilder::new();
        let mut cells = Vec::new();
        for row in 0..x.nrows() {
            cells.extend(x.row(row).map(|cell| self.weigh(cell)));
            let length = if self.normalize {
                length(cells.iter().map(|cell| cell.1))
            } else {
                1.0
            };
            builder.push_row(cells.drain(..).map(|(at, value)| (at, value / length)));
        }
        Ok(builder.finish(x.ncols()))
    }

    fn source_column(&self, output: usize) -> Option<usize> {
        Some(output)
    }

    fn structure(&self) -> StepStructure<'_> {
        StepStructure::TfIdf(self)
    }
}

pub(crate) fn require_counts(x: &Features<'_>) -> Result<()> {
    x.require_finite()?;
    for row in 0..x.nrows() {
        if let Some((column, value)) = x.row(row).find(|cell| cell.1 < 0.0) {
            let (row, feature) = (x.origin(row), x.feature(column));
            return Err(Error::unsupported(
                format!(
                    "row {row} (from 0), feature {feature} is {value}, but TF-IDF weights counts"
                ),
                "use `Scale` for other features",
            ));
        }
    }
    Ok(())
}

/// A fitted [`SelectByModel`](crate::SelectByModel).
#[derive(Clone, Debug, PartialEq)]
pub struct FittedSelection {
    /// Strictly ascending, and all below `ninputs`. It may be empty.
    pub(crate) kept: Vec<usize>,
    pub(crate) ninputs: usize,
    /// Those of the model that selected.
    pub(crate) warnings: Vec<Warning>,
}

impl FittedSelection {
    /// The features kept, ascending.
    pub fn kept(&self) -> &[usize] {
        &self.kept
    }
}

impl TransformModel for FittedSelection {
    fn transform(&self, x: &Features<'_>) -> Result<FeatureMatrix> {
        require_count("features", self.ninputs, x.ncols())?;
        if self.kept.is_empty() {
            return Ok(Features::dense(x.nrows(), 1, vec![0.0; x.nrows()]));
        }
        Ok(keep_columns(x, &self.kept))
    }

    fn source_column(&self, output: usize) -> Option<usize> {
        self.kept.get(output).copied()
    }

    fn warnings(&self) -> Vec<Warning> {
        self.warnings.clone()
    }

    fn structure(&self) -> StepStructure<'_> {
        StepStructure::Selection(self)
    }
}

/// Copies the `kept` columns, which ascend, without their names.
pub(crate) fn keep_columns(x: &Features<'_>, kept: &[usize]) -> FeatureMatrix {
    if !x.is_sparse() {
        let cells = |row| {
            kept.iter()
                .map(move |&column| x.stored_row(row).get(column))
        };
        let values: Vec<f64> = (0..x.nrows()).flat_map(cells).collect();
        return Features::dense(x.nrows(), kept.len(), values);
    }
    let mut builder = SparseBuilder::new();
    for row in 0..x.nrows() {
        let renumber = |(column, value)| Some((kept.binary_search(&column).ok()?, value));
        builder.push_row(x.row(row).filter_map(renumber));
    }
    builder.finish(kept.len())
}
