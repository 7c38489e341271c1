//! The trait that chooses a chain's label order.

use super::LinkFitter;
use crate::chain::require_permutation;
use crate::error::Result;
use crate::link::Link;

/// Chooses the order in which a chain predicts the labels.
///
/// ```
/// use linfa_multilabel::{ndarray::array, *};
///
/// struct CommonestFirst;
///
/// impl ChainOrderer for CommonestFirst {
///     fn plan(&self, fitter: &LinkFitter<'_>) -> Result<ChainPlan> {
///         let y = fitter.data().targets();
///         let mut order: Vec<usize> = (0..y.ncols()).collect();
///         order.sort_by_key(|&label| y.column(label).iter().filter(|&&on| !on).count());
///         Ok(ChainPlan::from_order(order))
///     }
/// }
///
/// let y = array![[1, 0], [0, 1], [0, 1], [0, 1]];
/// let data = MultiLabelData::new(array![[-2.0], [-1.0], [1.0], [2.0]], &y)?;
/// let model = presets::cc().order(CommonestFirst).fit(&data)?;
/// assert_eq!(model.order(), [1, 0]);
/// # Ok::<(), Error>(())
/// ```
pub trait ChainOrderer: Send + Sync + 'static {
    /// Chooses an order. `fitter` holds the data, and fits any link that the search wants to try.
    ///
    /// # Errors
    /// Whatever stops the search.
    fn plan(&self, fitter: &LinkFitter<'_>) -> Result<ChainPlan>;

    /// Checks the parameters, before any work is done.
    ///
    /// # Errors
    /// If one is out of range.
    fn validate(&self) -> Result<()> {
        Ok(())
    }
}

/// What an orderer decided: an order, or the links of a chain that it has already fitted.
#[derive(Clone, Debug)]
pub struct ChainPlan {
    order: Vec<usize>,
    links: Option<Vec<Link>>,
}

impl ChainPlan {
    /// The chain will fit the labels in this order, which must hold each label once.
    pub fn from_order(order: impl IntoIterator<Item = usize>) -> Self {
        Self {
            order: order.into_iter().collect(),
            links: None,
        }
    }

    /// The chain will use these links as they are. Each one's parents must come before it.
    pub fn from_links(links: Vec<Link>) -> Self {
        Self {
            order: links.iter().map(Link::label).collect(),
            links: Some(links),
        }
    }

    /// The labels, in the order chosen.
    pub fn order(&self) -> &[usize] {
        &self.order
    }

    pub(crate) fn into_links(self, fitter: &LinkFitter<'_>) -> Result<Vec<Link>> {
        require_permutation(&self.order, fitter.data().schema())?;
        self.links.map_or_else(|| fitter.fit_chain(&self.order), Ok)
    }
}
