//! The orderers that do not search: a given order, a random one, or the one that another learner gives.

use std::sync::Arc;

use crate::error::{Error, Result};
use crate::fit::{ChainOrderer, ChainPlan, LinkFitter, SharedLearner};
use crate::learner::contract::BinaryLearner;
use crate::numeric::permutation;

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
                let mut indices = Vec::new();
                for name in order {
                    indices.push(schema.label_index(name).map_err(|_| Error::InvalidOrder {
                        cause: format!("the data has no label named `{name}`"),
                    })?);
                }
                indices
            }
        };
        Ok(ChainPlan::from_order(order))
    }
}

/// A uniformly random label order, fixed by a seed: the generalised classifier chain, GCC.
///
/// ```
/// use linfa_multilabel::{RandomOrder, presets};
///
/// let params = presets::cc().order(RandomOrder::new(7));
/// ```
#[doc(alias = "GCC")]
#[derive(Clone, Debug, PartialEq)]
pub struct RandomOrder {
    seed: u64,
}

impl RandomOrder {
    /// The order that this seed gives, in every version of the crate.
    pub fn new(seed: u64) -> Self {
        Self { seed }
    }
}

impl ChainOrderer for RandomOrder {
    fn plan(&self, fitter: &LinkFitter<'_>) -> Result<ChainPlan> {
        let order = permutation(fitter.data().nlabels(), self.seed);
        Ok(ChainPlan::from_order(order))
    }
}

/// Runs an orderer with a learner of its own. The chain then fits that order with the chain's learner.
///
/// Use it to order by SVM margins, which is fast, when the links are trees or logistic models. The
/// parents of a plan [`from_parents`](ChainPlan::from_parents) are kept too.
///
/// ```
/// use linfa_multilabel::*;
///
/// let params = presets::ccnet().order(OrderWith::new(DpOrder::new(), LinearSvm::new()));
/// ```
#[derive(Clone)]
pub struct OrderWith {
    orderer: Arc<dyn ChainOrderer>,
    learner: SharedLearner,
}

impl OrderWith {
    /// `orderer` will search with links fitted by `learner`.
    pub fn new(orderer: impl ChainOrderer, learner: impl BinaryLearner) -> Self {
        Self {
            orderer: Arc::new(orderer),
            learner: SharedLearner::new(learner),
        }
    }
}

impl ChainOrderer for OrderWith {
    fn plan(&self, fitter: &LinkFitter<'_>) -> Result<ChainPlan> {
        let fitter = LinkFitter::bind(&self.learner, fitter.data())?;
        Ok(self.orderer.plan(&fitter)?.without_fitted_links())
    }

    fn validate(&self) -> Result<()> {
        self.learner.validate()?;
        self.orderer.validate()
    }
}

impl_debug!(OrderWith { learner });
