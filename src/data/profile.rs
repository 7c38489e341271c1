//! What a model remembers of its features' usual values: their means, and where their outliers begin.

use std::sync::Arc;

use super::Features;
use super::map::map_cells;

/// By the schema's feature numbers.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Profile {
    /// The training means that are not 0, ascending by feature. Explanations measure from them.
    pub(crate) means: Vec<(usize, f64)>,
    /// Ascending by feature.
    pub(crate) fences: Vec<Fence>,
}

/// No number in it is NaN.
impl Eq for Profile {}

/// The limits of a feature that had outliers in training.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Fence {
    pub(crate) feature: usize,
    /// The lower and the upper limit.
    pub(crate) limits: [f64; 2],
    /// What a value beyond each becomes. Both are within the limits, so fencing twice changes nothing.
    pub(crate) stand_ins: [f64; 2],
}

impl Fence {
    /// An infinity is left for the model to refuse.
    fn stand_in(&self, value: f64) -> Option<f64> {
        let is_beyond = value.is_finite() && (value < self.limits[0] || value > self.limits[1]);
        is_beyond.then(|| self.stand_ins[usize::from(value > self.limits[1])])
    }
}

impl Profile {
    /// `x`, with a stand-in for each cell that is beyond its feature's fence.
    pub(super) fn fenced<'a>(&self, x: Features<'a>) -> Features<'a> {
        if self.fences.is_empty() {
            return x;
        }
        let stand_in = |feature: usize, value: f64| {
            let at = self.fences.binary_search_by_key(&feature, |it| it.feature);
            self.fences[at.ok()?].stand_in(value)
        };
        let without_zero = self.fences.iter().filter(|it| it.stand_in(0.0).is_some());
        let filled = Vec::from_iter(without_zero.map(|fence| fence.feature));
        let has_outlier = |row| x.row(row).any(|(at, value)| stand_in(at, value).is_some());
        if filled.is_empty() && !(0..x.nrows()).any(has_outlier) {
            return x;
        }
        map_cells(&x, &filled, |at, value| {
            stand_in(at, value).unwrap_or(value)
        })
        .described_as(&x)
    }

    /// For a model whose parts have their own fences.
    pub(crate) fn without_fences(&self) -> Arc<Self> {
        Arc::new(Self {
            means: self.means.clone(),
            fences: Vec::new(),
        })
    }
}
