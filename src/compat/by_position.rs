//! The way to linfa's `PredictInplace`.

/// An estimator or a model for code that needs linfa's `PredictInplace`, such as linfa's `cross_validate`.
///
/// That trait never sees a `Dataset`'s feature names, so the features are matched by position.
///
/// ```
/// # #[cfg(feature = "linfa-0_8")] {
/// use linfa::prelude::*;
/// use linfa_multilabel::{compat::ByPosition, ndarray::array, presets};
///
/// let data = Dataset::new(array![[-1.0], [1.0]], array![[true, false], [false, true]]);
/// let model = ByPosition(presets::cc()).fit(&data)?;
/// let mut predicted = model.default_target(data.records());
/// model.predict_inplace(data.records(), &mut predicted);
/// assert_eq!(predicted, data.targets());
/// # }
/// # Ok::<(), linfa_multilabel::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct ByPosition<T>(pub T);
