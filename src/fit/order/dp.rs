//! CC-DP.

use super::search::{Extension, OrderSearch, Prefix, Rivals, cheapest};
use super::work;
use crate::error::Result;
use crate::fit::{ChainOrderer, ChainPlan, LinkFitter};
use crate::model::link::Margin;
use crate::observe::Stage;

/// CC-DP (Liu & Tsang 2015): for each length and each last label, keeps the cheapest partial chain.
///
/// ```text
/// V(i, k + 1) = min over j of V(j, k) + cost(i | the labels of chain (j, k))
/// ```
///
/// A link's cost is ‖w‖⁴. This is a heuristic, although its paper calls it optimal: later costs
/// depend on a chain's whole label set, not just on its last label.
/// [`ExactOrder`](crate::ExactOrder) finds the minimum. Of up to q³/2 candidate links, a
/// [`LinearSvm`](crate::LinearSvm) solves only those that might win. A search that would pass
/// [`FitLimit::Work`](crate::FitLimit) is refused at once.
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
/// let model = ClassifierChain::params(LinearSvm::new()).order(DpOrder::new()).fit(&data)?;
/// let in_file_order = presets::cc().fit(&data)?;
/// assert!(model.margin_cost().unwrap() < 1.001 * in_file_order.margin_cost().unwrap());
/// # Ok::<(), Error>(())
/// ```
#[doc(alias = "CC-DP")]
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct DpOrder {
    margin: Margin,
}

impl DpOrder {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets how a link's margin, and so its cost, is measured.
    pub fn margin(mut self, margin: Margin) -> Self {
        self.margin = margin;
        self
    }

    pub(super) fn best_chain(&self, fitter: &LinkFitter<'_>) -> Result<Prefix> {
        let (nlabels, observer) = (fitter.data().nlabels(), fitter.data().observer());
        work::require_feasible(fitter.data(), "CC-DP", work::dp_links(nlabels))?;
        // Each later layer has at most one chain per label, to extend by each label that it lacks.
        let links_after = |length: usize| nlabels * (1..=nlabels - length).sum::<usize>();
        observer.begin(Stage::Ordering, nlabels + links_after(1))?;
        let mut search = OrderSearch::new(fitter, self.margin)?.keeping_starts();
        let mut chains = vec![Prefix::default()];
        for length in 1..=nlabels {
            let ending_in = |label: usize| -> Rivals {
                let open = (0..chains.len()).filter(|&prefix| chains[prefix].lacks(label));
                open.map(|prefix| Extension { prefix, label }).collect()
            };
            let lists: Vec<Rivals> = (0..nlabels).map(ending_in).collect();
            chains = search.extend(&chains, &lists, f64::INFINITY)?;
            observer.advance_leaving(lists.iter().map(Vec::len).sum(), links_after(length))?;
        }
        Ok(cheapest(chains).unwrap_or_default())
    }
}

impl ChainOrderer for DpOrder {
    fn plan(&self, fitter: &LinkFitter<'_>) -> Result<ChainPlan> {
        Ok(self.best_chain(fitter)?.into_plan())
    }
}
