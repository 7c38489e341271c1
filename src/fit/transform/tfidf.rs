//! Weighting word counts by how rare the words are.

use super::Transform;
use super::contract::for_each_cell;
use crate::data::{PerFeature, TrainingSet, inverse_frequency};
use crate::error::Result;
use crate::model::{FittedTfIdf, require_counts};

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
}
