//! CC-Greedy.

use super::search::{Extension, OrderSearch, Prefix, cheapest};
use super::work;
use crate::error::Result;
use crate::fit::{ChainOrderer, ChainPlan, LinkFitter};
use crate::model::link::Margin;
use crate::observe::Stage;

/// CC-Greedy (Liu & Tsang 2015): repeatedly appends the label whose link is cheapest, given the
/// labels already chosen.
///
/// A link's cost is ‖w‖⁴, and ties go to the lower label. Of the q(q + 1)/2 candidate links, a
/// [`LinearSvm`](crate::LinearSvm) solves only those that might win.
///
/// | Parameter | Default |
/// |---|---|
/// | [`margin`](Self::margin) | [`Margin::Published`] |
///
/// ```
/// use linfa_multilabel::{ndarray::array, *};
///
/// let y = array![[0, 0], [0, 0], [0, 1], [1, 1]];
/// let data = MultiLabelData::new(array![[-4.0], [-3.0], [3.0], [4.0]], &y)?;
/// let model = ClassifierChain::params(LinearSvm::new().c(100.0)).order(GreedyOrder::new()).fit(&data)?;
/// // Label 1 has the wider margin.
/// assert_eq!(model.order(), [1, 0]);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias = "CC-Greedy")]
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct GreedyOrder {
    margin: Margin,
}

impl GreedyOrder {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets how a link's margin, and so its cost, is measured.
    pub fn margin(mut self, margin: Margin) -> Self {
        self.margin = margin;
        self
    }
}

impl ChainOrderer for GreedyOrder {
    fn plan(&self, fitter: &LinkFitter<'_>) -> Result<ChainPlan> {
        let (nlabels, observer) = (fitter.data().nlabels(), fitter.data().observer());
        work::require_feasible(fitter.data(), "CC-Greedy", work::greedy_links(nlabels))?;
        observer.begin(Stage::Ordering, (1..=nlabels).sum())?;
        let mut search = OrderSearch::new(fitter, self.margin)?.keeping_starts();
        let mut chain = Prefix::default();
        for left in (1..=nlabels).rev() {
            let remaining = (0..nlabels).filter(|&label| chain.lacks(label));
            let rivals = remaining
                .map(|label| Extension { prefix: 0, label })
                .collect();
            // The sum so far is the same for all, and would only blur small differences.
            chain.cost = 0.0;
            chain =
                cheapest(search.extend(&[chain], &[rivals], f64::INFINITY)?).unwrap_or_default();
            observer.advance(left)?;
        }
        Ok(chain.into_plan())
    }
}
