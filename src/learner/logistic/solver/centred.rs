//! The design that the solver reads, with large offsets taken off its features.

use std::sync::Arc;

use crate::data::{Design, DesignCells, Outliers, TrainingSet};

/// Past this ratio of mean to deviation, centring by sums would cost a third of the digits.
const LARGEST_OFFSET: f64 = 1e3;

/// The intercept is free, so it makes up for any offset exactly.
pub(crate) struct Centred<'a> {
    pub(super) design: Design<'a>,
    pub(super) outliers: Arc<Outliers>,
    offsets: Arc<Offsets>,
}

struct Offsets {
    /// Ascending.
    features: Vec<usize>,
    means: Vec<f64>,
    /// `None` if there are no such features.
    cells: Option<Arc<DesignCells>>,
}

impl<'a> Centred<'a> {
    pub(crate) fn of(data: &'a TrainingSet<'_>) -> Self {
        let offsets = data.cached(|| Offsets::new(data));
        Self {
            design: Design::reading(data, offsets.cells.clone()),
            outliers: Outliers::of(data),
            offsets,
        }
    }

    /// What has been taken off a feature.
    pub(super) fn offset(&self, feature: usize) -> f64 {
        let Offsets {
            features, means, ..
        } = &*self.offsets;
        features.binary_search(&feature).map_or(0.0, |at| means[at])
    }

    /// The intercept that these weights have on the features as they were given.
    pub(super) fn intercept(&self, weights: &[f64]) -> f64 {
        let offsets = self.offsets.features.iter().zip(&self.offsets.means);
        let shift: f64 = offsets.map(|(&at, mean)| weights[at] * mean).sum();
        weights[self.design.intercept()] - shift
    }
}

impl Offsets {
    fn new(data: &TrainingSet<'_>) -> Self {
        let moments = Outliers::usual_moments(data);
        let (features, means): (Vec<usize>, Vec<f64>) = (moments.iter().enumerate())
            .filter(|(_, of)| !of.is_constant() && of.mean.abs() > LARGEST_OFFSET * of.deviation)
            .filter(|(_, of)| of.zeros == 0.0)
            .map(|(feature, of)| (feature, of.mean))
            .unzip();
        let centred = |row, at: usize| data.records().stored_row(row).get(features[at]) - means[at];
        Self {
            cells: DesignCells::replacing(data, &features, centred),
            features,
            means,
        }
    }
}
