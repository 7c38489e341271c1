//! The few features that occur among many declared ones, such as hashed words.

use std::sync::{Arc, OnceLock};

use crate::data::{FeatureMatrix, Features, Row};
use crate::numeric::sorted_set;

/// This many unused features cost too little to be worth leaving out.
const SLACK: usize = 4096;

/// Some of the features of a wide matrix, each with its place among them.
///
/// A narrowed matrix has a column for each, and a last one of zeros, which stands for all the others.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Occurring {
    features: Vec<usize>,
    width: usize,
    /// Where each run of `1 << shift` declared features starts in `features`.
    starts: Vec<u32>,
    shift: u32,
}

impl Occurring {
    /// `features` must ascend strictly below `width`.
    pub(crate) fn new(features: Vec<usize>, width: usize) -> Self {
        let shift = (width / (4 * features.len() + 1)).max(1).ilog2();
        let mut starts = vec![0; (width >> shift) + 2];
        (features.iter()).for_each(|feature| starts[(feature >> shift) + 1] += 1);
        for run in 1..starts.len() {
            starts[run] += starts[run - 1];
        }
        Self {
            features,
            width,
            starts,
            shift,
        }
    }

    /// The distinct `features`, if most of the `width` are not among them.
    pub(crate) fn if_few(
        features: impl Iterator<Item = usize> + Clone,
        width: usize,
    ) -> Option<Self> {
        let most = width.checked_sub(SLACK)? / 2;
        let features = distinct_up_to(features, width, most + 1);
        (features.len() <= most).then(|| Self::new(features, width))
    }

    /// The features that `x` stores, if they are few.
    pub(crate) fn in_matrix(x: &Features<'_>) -> Option<Self> {
        Self::if_few(x.stored_indices()?.iter().copied(), x.ncols())
    }

    /// Ascending.
    pub(crate) fn features(&self) -> &[usize] {
        &self.features
    }

    /// The number of declared features.
    pub(crate) fn width(&self) -> usize {
        self.width
    }

    /// The number of columns of a narrowed matrix.
    pub(crate) fn narrow_width(&self) -> usize {
        self.features.len() + 1
    }

    #[inline]
    pub(crate) fn place(&self, feature: usize) -> Option<usize> {
        let run = feature >> self.shift;
        let (start, end) = (self.starts[run] as usize, self.starts[run + 1] as usize);
        let found = self.features[start..end].binary_search(&feature);
        found.ok().map(|at| start + at)
    }

    /// The cells of `row` that occur, as `(place, value)`.
    pub(crate) fn narrow_row(&self, row: Row<'_>) -> impl Iterator<Item = (usize, f64)> {
        (row.nonzeros()).filter_map(|(feature, value)| Some((self.place(feature)?, value)))
    }

    pub(crate) fn narrow(&self, x: &Features<'_>) -> FeatureMatrix {
        let rows = (0..x.nrows()).map(|row| self.narrow_row(x.stored_row(row)));
        Features::from_rows(self.narrow_width(), rows).with_origins_of(x)
    }

    /// Where a link's input is, given where it is on narrowed data. `None` for the column of zeros.
    pub(crate) fn widen(&self, input: usize) -> Option<usize> {
        match input.checked_sub(self.narrow_width()) {
            Some(parent) => Some(self.width + parent),
            None => self.features.get(input).copied(),
        }
    }
}

/// `features`, which are below `width`, in order and without repeats.
pub(crate) fn distinct(features: impl Iterator<Item = usize> + Clone, width: usize) -> Vec<usize> {
    distinct_up_to(features, width, usize::MAX)
}

/// As [`distinct`], but it may stop once it has `enough`.
fn distinct_up_to(
    features: impl Iterator<Item = usize> + Clone,
    width: usize,
    enough: usize,
) -> Vec<usize> {
    /// A bit for every feature is quicker than sorting the repeats, if the bits are not too many.
    const MOST_BITS_PER_ITEM: usize = 1024;
    let found = if features.clone().nth(width / MOST_BITS_PER_ITEM).is_some() {
        let mut seen = vec![0_u64; width.div_ceil(64)];
        let is_new = |feature: &usize| {
            let (word, bit) = (&mut seen[feature / 64], 1 << (feature % 64));
            std::mem::replace(word, *word | bit) & bit == 0
        };
        features.filter(is_new).take(enough).collect()
    } else {
        features.collect()
    };
    sorted_set(found)
}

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

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use rand::Rng;

    use super::*;
    use crate::numeric::generator;

    #[test]
    fn places_match_a_sorted_set_however_the_features_lie() {
        for (seed, count) in (0..).zip([0, 1, 3, 40, 2000, 9000]) {
            let (mut random, width) = (generator(seed), 50_001);
            let spread = [width, 64][seed as usize % 2];
            let mut draw = || width - 1 - random.gen_range(0..spread);
            let drawn: Vec<usize> = (0..count).map(|_| draw()).collect();
            let expected = Vec::from_iter(BTreeSet::from_iter(drawn.clone()));
            let occurring = Occurring::if_few(drawn.into_iter(), width).unwrap();
            assert_eq!(occurring.features(), expected);
            for feature in 0..width {
                let place = expected.binary_search(&feature).ok();
                assert_eq!(occurring.place(feature), place);
            }
        }
        assert!(Occurring::if_few(0..30_000, 50_001).is_none());
    }
}
