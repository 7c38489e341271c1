//! Choosing features for all labels together.

mod budget;
pub(crate) mod short_list;

use crate::data::TrainingSet;
use crate::error::{Result, require_index};
use crate::fit::transform::Transform;
use crate::model::{
    AnyEstimator, Estimator, FittedSelection, MultiLabelModel, concerns_inference, keep_columns,
};
use crate::numeric::sorted_set;

pub use budget::FeatureBudget;
pub use short_list::ShortList;

/// A pipeline step that fits an estimator, such as CCnet or a
/// [`FeatureBudget`](crate::FeatureBudget), and keeps the features that it selects.
///
/// If none is selected, the step gives one column of zeros, so that the pipeline can still learn
/// how common the labels are.
///
/// ```
/// use linfa_multilabel::{synthetic::CcnetData, *};
///
/// let data = CcnetData::new(300).signal(2.0).generate()?;
/// let select = SelectByModel::new(FeatureBudget::new(presets::ccnet(), 3));
/// let model = Pipeline::params(presets::cc()).step(select).fit(&data)?;
/// assert_eq!(model.steps()[0].feature_names().unwrap(), ["x1", "x2", "x3"]);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias = "SelectFromModel")]
#[derive(Clone, Debug)]
#[must_use]
pub struct SelectByModel {
    estimator: AnyEstimator,
}

impl SelectByModel {
    /// A step that selects with `estimator`.
    pub fn new(estimator: impl Estimator) -> Self {
        Self {
            estimator: estimator.boxed(),
        }
    }
}

impl Transform for SelectByModel {
    type Model = FittedSelection;

    fn train(&self, data: &TrainingSet<'_>) -> Result<FittedSelection> {
        let model = self.estimator.train(data)?;
        // A model from outside the crate may list them in any way.
        let kept = sorted_set(model.selected_features());
        kept.iter().try_for_each(|&feature| {
            require_index("selected feature", feature, data.nfeatures())
        })?;
        let mut warnings = model.warnings();
        warnings.retain(|warning| !concerns_inference(warning));
        Ok(FittedSelection {
            kept,
            ninputs: data.nfeatures(),
            warnings,
        })
    }

    fn validate(&self) -> Result<()> {
        self.estimator.validate()
    }
}
