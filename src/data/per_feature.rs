//! A number for each feature of a matrix that may be wide.

use std::sync::{Arc, OnceLock};

use super::Occurring;

/// A number for every feature, where all those that do not occur have the same.
#[derive(Clone, Debug)]
pub(crate) struct PerFeature {
    /// One for each column of the narrowed matrix, or for each feature if there is none.
    pub(crate) values: Vec<f64>,
    pub(crate) occurring: Option<Arc<Occurring>>,
    dense_view: OnceLock<Vec<f64>>,
}

impl PerFeature {
    pub(crate) fn new(values: Vec<f64>, occurring: Option<Arc<Occurring>>) -> Self {
        Self {
            values,
            occurring,
            dense_view: OnceLock::new(),
        }
    }

    pub(crate) fn len(&self) -> usize {
        (self.occurring.as_deref()).map_or(self.values.len(), Occurring::width)
    }

    #[inline]
    pub(crate) fn get(&self, feature: usize) -> f64 {
        let place = |of: &Occurring| of.place(feature).unwrap_or(of.features().len());
        self.values[self.occurring.as_deref().map_or(feature, place)]
    }

    /// The features that occur and whose number is not 0, ascending.
    pub(crate) fn nonzero_features(&self) -> Vec<usize> {
        let places = (0..self.values.len()).filter(|&place| self.values[place] != 0.0);
        match &self.occurring {
            Some(occurring) => places.filter_map(|place| occurring.widen(place)).collect(),
            None => places.collect(),
        }
    }

    /// Built on first use, if only the features that occur are stored.
    pub(crate) fn dense(&self) -> &[f64] {
        let spread = || (0..self.len()).map(|feature| self.get(feature)).collect();
        match self.occurring {
            Some(_) => self.dense_view.get_or_init(spread),
            None => &self.values,
        }
    }
}

impl PartialEq for PerFeature {
    fn eq(&self, other: &Self) -> bool {
        let is_same = |feature| self.get(feature) == other.get(feature);
        if self.occurring == other.occurring {
            return self.values == other.values;
        }
        self.len() == other.len() && (0..self.len()).all(is_same)
    }
}
