//! An order that the caller gives.

use crate::error::{Error, Result};
use crate::fit::{ChainOrderer, ChainPlan, LinkFitter};

/// A given label order: by index, by name, or by default the data's own.
///
/// With order `[1, 0]`, label 1 is predicted from the features, and then label 0 from the features
/// and label 1. Predictions keep the data's column order.
///
/// ```
/// use linfa_multilabel::{FixedOrder, MultiLabelData, ndarray::array, presets};
///
/// let y = array![[1, 0], [1, 0], [0, 1], [0, 1]];
/// let data = MultiLabelData::new(array![[-2.0], [-1.0], [1.0], [2.0]], &y)?
///     .with_label_names(["rain", "sun"])?;
/// let model = presets::cc().order(FixedOrder::by_name(["sun", "rain"])).fit(&data)?;
/// assert_eq!(model.order(), [1, 0]);
/// # Ok::<(), linfa_multilabel::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FixedOrder(Given);

#[derive(Clone, Debug, Default, PartialEq)]
enum Given {
    #[default]
    AsInData,
    Indices(Vec<usize>),
    Names(Vec<String>),
}

impl FixedOrder {
    /// The labels by index, first to last. Each must appear once.
    pub fn new(order: impl IntoIterator<Item = usize>) -> Self {
        Self(Given::Indices(order.into_iter().collect()))
    }

    /// The labels by name, first to last. Each must appear once.
    pub fn by_name(order: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self(Given::Names(order.into_iter().map(Into::into).collect()))
    }
}

impl ChainOrderer for FixedOrder {
    fn plan(&self, fitter: &LinkFitter<'_>) -> Result<ChainPlan> {
        let schema = fitter.data().schema();
        let order = match &self.0 {
            Given::AsInData => (0..schema.nlabels()).collect(),
            Given::Indices(order) => order.clone(),
            Given::Names(order) => {
                let names = schema.label_names().unwrap_or_default();
                let index_of = |name: &String| {
                    names.iter().position(|known| known == name).ok_or_else(|| {
                        Error::InvalidOrder {
                            cause: format!("the data has no label named `{name}`"),
                        }
                    })
                };
                order.iter().map(index_of).collect::<Result<_>>()?
            }
        };
        Ok(ChainPlan::from_order(order))
    }
}
