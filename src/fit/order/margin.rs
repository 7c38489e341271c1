//! The orderers that search for the widest margins: CC-Greedy, CC-DP and the exact order.

use super::search::{Extension, Prefix, Rivals, search};
use crate::data::TrainingSet;
use crate::error::{Error, Result, require_between};
use crate::fit::{ChainOrderer, ChainPlan, LinkFitter};
use crate::model::Margin;
use crate::numeric::sort_by;

/// Beyond this, one layer of label sets outgrows the memory.
const MOST_LABELS: usize = 22;
/// A link on a little data takes as long as one on this many cells, for its bookkeeping.
const LEAST_CELLS: usize = 100_000;
/// A search is recommended only up to this many steps, which take about a quarter of an hour.
const QUICK_STEPS: f64 = 1e11;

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
        let nlabels = fitter.data().nlabels();
        let links_left = |length| greedy_links(nlabels - length);
        require_feasible(fitter.data(), "CC-Greedy", links_left(0))?;
        let rivals = |chains: &mut [Prefix]| {
            // The sum so far is the same for all rivals, and would only blur small differences.
            (chains.iter_mut()).for_each(|chain| chain.cost = 0.0);
            let extensions = |label| Extension::all_by(label, chains);
            vec![(0..nlabels).flat_map(extensions).collect()]
        };
        Ok(search(fitter, self.margin, None, &rivals, &links_left)?.into_plan())
    }
}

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

    fn best_chain(&self, fitter: &LinkFitter<'_>) -> Result<Prefix> {
        let nlabels = fitter.data().nlabels();
        require_feasible(fitter.data(), "CC-DP", dp_links(nlabels, 0))?;
        let by_last_label = |chains: &mut [Prefix]| {
            let ending_in = |label| Extension::all_by(label, chains).collect();
            (0..nlabels).map(ending_in).collect()
        };
        let links_left = |length| dp_links(nlabels, length);
        search(fitter, self.margin, None, &by_last_label, &links_left)
    }
}

impl ChainOrderer for DpOrder {
    fn plan(&self, fitter: &LinkFitter<'_>) -> Result<ChainPlan> {
        Ok(self.best_chain(fitter)?.into_plan())
    }
}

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

    setters! {
        /// Sets how a link's margin, and so its cost, is measured.
        pub fn margin(margin: Margin) => margin;

        /// Sets the number of labels above which the search refuses at once.
        pub fn max_labels(max_labels: usize) => max_labels;
    }
}

impl ChainOrderer for ExactOrder {
    fn plan(&self, fitter: &LinkFitter<'_>) -> Result<ChainPlan> {
        self.validate()?;
        let (data, nlabels) = (fitter.data(), fitter.data().nlabels());
        if nlabels > self.max_labels {
            return Err(Error::LimitExceeded {
                what: "the number of labels for the exact order".into(),
                found: nlabels as u64,
                limit: self.max_labels as u64,
                instead: quick_orders(nlabels, steps_per_link(data)).into(),
            });
        }
        let links_left = |length| exact_links(nlabels, length);
        require_feasible(data, "the exact order", links_left(0))?;
        let incumbent = DpOrder::new().margin(self.margin).best_chain(fitter)?;
        let rivals = |chains: &mut [Prefix]| rivals_by_set(chains, nlabels);
        let best = search(fitter, self.margin, Some(incumbent), &rivals, &links_left)?;
        Ok(ChainPlan::from_order(best.order))
    }

    fn validate(&self) -> Result<()> {
        require_between("max_labels", self.max_labels, 1, MOST_LABELS)
    }
}

/// Groups the extensions by the label set that they reach.
fn rivals_by_set(chains: &[Prefix], nlabels: usize) -> Vec<Rivals> {
    let mut reached = Vec::new();
    // Higher labels come first, so that a tie puts the lower label earlier in the chain.
    for label in (0..nlabels).rev() {
        for extension in Extension::all_by(label, chains) {
            let earlier = chains[extension.prefix].order.iter();
            reached.push((
                earlier.fold(1_u32 << label, |set, it| set | 1 << it),
                extension,
            ));
        }
    }
    sort_by(&mut reached, |a, b| a.0.cmp(&b.0));
    let lists = reached.chunk_by(|a, b| a.0 == b.0);
    Vec::from_iter(lists.map(|list| list.iter().map(|it| it.1).collect()))
}

/// The links with at least `length` parents: for each label, the subsets of the others that are so large.
fn exact_links(nlabels: usize, length: usize) -> f64 {
    let others = nlabels - 1;
    let subsets =
        |size: usize| (1..=size).fold(1, |count, taken| count * (others + 1 - taken) / taken);
    (nlabels * (length..=others).map(subsets).sum::<usize>()) as f64
}

/// The most links with at least `length` parents that CC-DP tries. Each layer after the first has at
/// most one chain per label, to extend by each label that it lacks.
fn dp_links(nlabels: usize, length: usize) -> f64 {
    nlabels as f64 * (f64::from(length == 0) + greedy_links(nlabels - length.max(1)))
}

fn greedy_links(nlabels: usize) -> f64 {
    nlabels as f64 * (nlabels as f64 + 1.0) / 2.0
}

fn steps_per_link(data: &TrainingSet<'_>) -> f64 {
    let values = data.records().each_stored();
    let labels = (0..data.nlabels()).map(|label| data.labels().positives(label).len());
    let cells = values.filter(|&value| value != 0.0).count() + labels.sum::<usize>();
    cells.max(LEAST_CELLS) as f64
}

/// Refuses a `search` among so many `links` before it starts, if it would pass the data's work limit.
fn require_feasible(data: &TrainingSet<'_>, search: &str, links: f64) -> Result<()> {
    let per_link = steps_per_link(data);
    let job = format!("for {search} to try {links:.0} links");
    let instead = quick_orders(data.nlabels(), per_link);
    data.limits().require_work(links * per_link, &job, instead)
}

/// The orders that are quick to find on this data.
fn quick_orders(nlabels: usize, steps_per_link: f64) -> &'static str {
    if dp_links(nlabels, 0) * steps_per_link <= QUICK_STEPS {
        "use `DpOrder` (cc-dp) or `GreedyOrder` (cc-greedy)"
    } else if greedy_links(nlabels) * steps_per_link <= QUICK_STEPS {
        "use `GreedyOrder` (cc-greedy) or a fixed order (cc)"
    } else {
        "use a fixed order (cc), random orders (ecc, auto-f1) or fewer labels"
    }
}
