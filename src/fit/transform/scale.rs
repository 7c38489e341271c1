//! Bringing the features to a common scale, by their spread or by TF-IDF.

use super::Transform;
use super::contract::for_each_cell;
use crate::data::{Moments, PerFeature, Terms, TrainingSet, coarsened, inverse_frequency};
use crate::error::Result;
use crate::model::{FittedScale, FittedTfIdf, require_counts};

/// A step that maps each feature x to (x − offset) / scale, and keeps sparse data sparse.
///
/// | Constructor | Offset | Scale |
/// |---|---|---|
/// | [`standard`](Self::standard), the default | the mean, or 0 if at least half the values are 0 | the standard deviation, with divisor n |
/// | [`max_abs`](Self::max_abs) | 0 | the largest magnitude |
///
/// A scale of 0 is taken as 1. Missing values are left out of the statistics, and stay missing. The terms of
/// a text column are left as they are, if TF-IDF has scaled them. A largest magnitude that fewer than
/// [`min_support`](crate::TrainingSet::with_min_support) rows share is rounded up to a power of two, and so are the mean and
/// the deviation of a feature that has fewer values besides 0.
///
/// ```
/// use linfa_multilabel::{ndarray::array, transform::Scale, *};
///
/// let data = MultiLabelData::new(array![[100.0, 0.0], [300.0, 8.0]], &array![[0], [1]])?;
/// let model = Pipeline::params(presets::br()).step(Scale::standard()).fit(&data)?;
/// let scaled = model.transform(&data)?.to_dense();
/// assert!((scaled - array![[-1.0, 0.0], [1.0, 2.0]]).iter().all(|gap| gap.abs() < 1e-12));
/// # Ok::<(), Error>(())
/// ```
#[doc(alias = "StandardScaler", alias = "MaxAbsScaler")]
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Scale {
    method: Method,
}

recorded!(Scale { method });

#[derive(Clone, Copy, Debug, Default)]
enum Method {
    #[default]
    Standard,
    MaxAbs,
}

recorded!(
    enum Method {
        Standard,
        MaxAbs,
    }
);

impl Scale {
    /// Gives every feature unit variance, and centres those that are mostly non-zero.
    ///
    /// Centring the others would fill in their zeros for little gain: their mean is already within
    /// one standard deviation of 0.
    pub fn standard() -> Self {
        let method = Method::Standard;
        Self { method }
    }

    /// Brings every feature into −1 to 1, which leaves 0/1 features as they are.
    pub fn max_abs() -> Self {
        let method = Method::MaxAbs;
        Self { method }
    }

    fn offset_and_scale(&self, column: &Moments) -> (f64, f64) {
        let deviation = if column.is_constant() {
            0.0
        } else {
            column.deviation
        };
        let (offset, scale) = match self.method {
            Method::Standard if column.nonzeros > column.zeros => (column.mean, deviation),
            Method::Standard => (0.0, deviation),
            Method::MaxAbs => (0.0, column.peak()),
        };
        (offset, if scale > 0.0 { scale } else { 1.0 })
    }

    /// For each feature, whether its offset or scale would give a cell away.
    fn exposes_cells(&self, data: &TrainingSet<'_>) -> Vec<bool> {
        if data.support().is_waived() || !data.has_support() {
            return vec![false; data.nfeatures()];
        }
        let (least, by_source) = (data.support().least_share(), data.weighted_by_source());
        let columns = Moments::of(&by_source);
        match self.method {
            Method::Standard => columns
                .iter()
                .map(|it| it.rests_on_fewer_than(least))
                .collect(),
            Method::MaxAbs => {
                let mut at_peak = vec![0.0; columns.len()];
                for_each_cell(&by_source, |feature, value, share| {
                    if value.abs() == columns[feature].peak() {
                        at_peak[feature] += share;
                    }
                });
                at_peak.into_iter().map(|share| share < least).collect()
            }
        }
    }
}

impl Transform for Scale {
    type Model = FittedScale;

    fn train(&self, data: &TrainingSet<'_>) -> Result<FittedScale> {
        data.records().require_no_infinity()?;
        let narrowed = data.narrowed();
        let (columns, terms) = (Moments::of(&narrowed), Terms::of(narrowed.schema()));
        let exposes_cells = self.exposes_cells(&narrowed);
        let offset_and_scale = |(feature, column)| match self.offset_and_scale(column) {
            _ if terms.is_weighted(feature) => (0.0, 1.0),
            (offset, scale) if exposes_cells[feature] => (coarsened(offset), coarsened(scale)),
            exact => exact,
        };
        let (offsets, scales) = columns.iter().enumerate().map(offset_and_scale).unzip();
        let [offsets, scales] =
            [offsets, scales].map(|values| PerFeature::new(values, data.few_occurring()));
        Ok(FittedScale { offsets, scales })
    }

    recipe_of_part!(Scale);
}

/// A step that weights counts by TF-IDF, as scikit-learn's `TfidfTransformer` does.
///
/// A count is multiplied by 1 + ln((1 + n) / (1 + d)), where its feature occurs in d of the n
/// training rows. The output is sparse. Negative and missing values are refused.
///
/// | Parameter | Default |
/// |---|---|
/// | [`sublinear`](Self::sublinear) | off |
/// | [`normalize`](Self::normalize) | on |
///
/// ```
/// use linfa_multilabel::{ndarray::array, transform::TfIdf, *};
///
/// let data = MultiLabelData::new(array![[5.0, 0.0], [1.0, 1.0]], &array![[0], [1]])?;
/// let model = Pipeline::params(presets::br()).step(TfIdf::new()).fit(&data)?;
/// let weighted = model.transform(&data)?.to_dense();
/// assert_eq!(weighted[[0, 0]], 1.0);
/// assert!(weighted[[1, 1]] > weighted[[1, 0]]);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias = "TfidfTransformer")]
#[derive(Clone, Debug)]
#[must_use]
pub struct TfIdf {
    sublinear: bool,
    normalize: bool,
}

recorded!(TfIdf {
    sublinear,
    normalize
});

impl Default for TfIdf {
    fn default() -> Self {
        Self::new()
    }
}

impl TfIdf {
    /// The default parameters.
    pub fn new() -> Self {
        Self {
            sublinear: false,
            normalize: true,
        }
    }

    setters! {
        /// Sets whether a count c above 1 is first replaced by 1 + ln c.
        pub fn sublinear(sublinear: bool) => sublinear;

        /// Sets whether each row is then scaled to Euclidean length 1.
        pub fn normalize(normalize: bool) => normalize;
    }
}

impl Transform for TfIdf {
    type Model = FittedTfIdf;

    fn train(&self, data: &TrainingSet<'_>) -> Result<FittedTfIdf> {
        require_counts(data.records())?;
        let (occurring, data) = (data.few_occurring(), &data.narrowed());
        let mut occurrences = vec![0.0; data.nfeatures()];
        for_each_cell(data, |column, _, weight| occurrences[column] += weight);
        let rows = data.total_weight();
        let idf = |occurs: f64| inverse_frequency(occurs, rows);
        let idf = occurrences.into_iter().map(idf).collect();
        Ok(FittedTfIdf {
            idf: PerFeature::new(idf, occurring),
            sublinear: self.sublinear,
            normalize: self.normalize,
        })
    }

    recipe_of_part!(TfIdf);
}
