//! The order of least margin cost.

use std::collections::BTreeMap;

use super::search::{Extension, OrderSearch, Prefix, Rivals, cheapest};
use super::{DpOrder, work};
use crate::error::{Error, Result};
use crate::fit::{ChainOrderer, ChainPlan, LinkFitter};
use crate::model::link::Margin;
use crate::observe::Stage;

/// Beyond this, one layer of label sets outgrows the memory.
const MOST_LABELS: usize = 22;

/// The order whose summed link cost is really the least, by a search over label sets.
///
/// ```text
/// V(S) = min over i in S of V(S ∖ i) + cost(i | S ∖ i)
/// ```
///
/// There are q·2^(q−1) candidate links, so the time doubles with each label. Sets that already cost
/// more than [`DpOrder`]'s whole chain are dropped, and a [`LinearSvm`](crate::LinearSvm) solves only
/// the links that might win. A lower cost tightens a bound; it does not promise a better score.
///
/// | Parameter | Default | Range |
/// |---|---|---|
/// | [`margin`](Self::margin) | [`Margin::Published`] | |
/// | [`max_labels`](Self::max_labels) | 16 | 1 to 22 |
///
/// ```
/// use linfa_multilabel::{ndarray::array, *};
///
/// let y = array![[0, 0, 1], [0, 1, 1], [0, 1, 0], [1, 1, 0]];
/// let data = MultiLabelData::new(array![[-4.0], [-3.0], [3.0], [4.0]], &y)?;
/// let exact = ClassifierChain::params(LinearSvm::new()).order(ExactOrder::new()).fit(&data)?;
/// assert!(exact.margin_cost() <= presets::cc_dp().fit(&data)?.margin_cost());
/// # Ok::<(), Error>(())
/// ```
#[doc(alias = "CC-Exact")]
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct ExactOrder {
    margin: Margin,
    max_labels: usize,
}

impl Default for ExactOrder {
    fn default() -> Self {
        Self {
            margin: Margin::default(),
            max_labels: 16,
        }
    }
}

impl ExactOrder {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets how a link's margin, and so its cost, is measured.
    pub fn margin(mut self, margin: Margin) -> Self {
        self.margin = margin;
        self
    }

    /// Sets the number of labels above which the search refuses at once.
    pub fn max_labels(mut self, max_labels: usize) -> Self {
        self.max_labels = max_labels;
        self
    }
}

impl ChainOrderer for ExactOrder {
    fn plan(&self, fitter: &LinkFitter<'_>) -> Result<ChainPlan> {
        self.validate()?;
        let (nlabels, observer) = (fitter.data().nlabels(), fitter.data().observer());
        if nlabels > self.max_labels {
            return Err(Error::LimitExceeded {
                what: "the number of labels for the exact order".into(),
                found: nlabels as u64,
                limit: self.max_labels as u64,
                instead: work::quick_orders(fitter.data()).into(),
            });
        }
        let links = links_after(0, nlabels);
        work::require_feasible(fitter.data(), "the exact order", links as f64)?;
        let incumbent = DpOrder::new().margin(self.margin).best_chain(fitter)?;
        observer.begin(Stage::Ordering, links)?;
        let mut search = OrderSearch::new(fitter, self.margin)?;
        let mut chains = vec![Prefix::default()];
        for length in 1..=nlabels {
            let lists = rivals_by_set(&chains, nlabels);
            chains = search.extend(&chains, &lists, incumbent.cost)?;
            observer.advance_leaving(
                lists.iter().map(Vec::len).sum(),
                links_after(length, nlabels),
            )?;
        }
        Ok(ChainPlan::from_order(
            cheapest(chains).unwrap_or(incumbent).order,
        ))
    }

    fn validate(&self) -> Result<()> {
        if (1..=MOST_LABELS).contains(&self.max_labels) {
            return Ok(());
        }
        Err(Error::invalid_parameter(
            "max_labels",
            self.max_labels,
            format!("from 1 to {MOST_LABELS}"),
        ))
    }
}

/// Groups the extensions by the label set that they reach.
fn rivals_by_set(chains: &[Prefix], nlabels: usize) -> Vec<Rivals> {
    let mut lists: BTreeMap<u32, Rivals> = BTreeMap::new();
    // Higher labels come first, so that a tie puts the lower label earlier in the chain.
    for label in (0..nlabels).rev() {
        for (prefix, chain) in chains
            .iter()
            .enumerate()
            .filter(|(_, chain)| chain.lacks(label))
        {
            let set = chain
                .order
                .iter()
                .fold(1 << label, |set, member| set | 1 << member);
            lists
                .entry(set)
                .or_default()
                .push(Extension { prefix, label });
        }
    }
    lists.into_values().collect()
}

/// The links with at least `length` parents: for each label, the subsets of the others that are so large.
fn links_after(length: usize, nlabels: usize) -> usize {
    let others = nlabels - 1;
    let subsets =
        |size: usize| (1..=size).fold(1, |count, taken| count * (others + 1 - taken) / taken);
    nlabels * (length..=others).map(subsets).sum::<usize>()
}
