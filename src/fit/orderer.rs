//! The trait that chooses a chain's label order.

use super::LinkFitter;
use crate::data::Taxonomy;
use crate::error::Result;
use crate::learner::contract::WantedLink;
use crate::learner::contract::pruning::WarmStart;
use crate::model::{Link, LinkSequence, Portion, positions, require_permutation};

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

/// What an orderer decided: an order, perhaps with each link's parents, or links that it has fitted.
#[derive(Clone, Debug)]
pub struct ChainPlan {
    order: Vec<usize>,
    links: PlannedLinks,
}

#[derive(Clone, Debug)]
enum PlannedLinks {
    /// With any starts that a search left, by position.
    ReadAllEarlier(Vec<Option<WarmStart>>),
    /// By position.
    Read(Vec<Vec<usize>>),
    Fitted(Vec<Link>),
}

impl ChainPlan {
    /// The chain will fit the labels in this order, which must hold each label once. Each link
    /// reads all the labels before it.
    pub fn from_order(order: impl IntoIterator<Item = usize>) -> Self {
        Self::from_starts(order.into_iter().collect(), Vec::new())
    }

    pub(super) fn from_starts(order: Vec<usize>, starts: Vec<Option<WarmStart>>) -> Self {
        let links = PlannedLinks::ReadAllEarlier(starts);
        Self { order, links }
    }

    /// The chain will fit each `(label, parents)`, in this order. A link's parents must come before
    /// it.
    ///
    /// ```
    /// use linfa_multilabel::{synthetic::CcnetData, *};
    ///
    /// /// Each label reads only the one before it.
    /// struct Markov;
    ///
    /// impl ChainOrderer for Markov {
    ///     fn plan(&self, fitter: &LinkFitter<'_>) -> Result<ChainPlan> {
    ///         let link = |label: usize| (label, Vec::from_iter(label.checked_sub(1)));
    ///         Ok(ChainPlan::from_parents((0..fitter.data().nlabels()).map(link)))
    ///     }
    /// }
    ///
    /// let model = presets::pcc().order(Markov).fit(&CcnetData::new(50).generate()?)?;
    /// assert_eq!(model.links()[2].parents(), [1]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn from_parents(links: impl IntoIterator<Item = (usize, Vec<usize>)>) -> Self {
        let (order, parents) = links.into_iter().unzip();
        let links = PlannedLinks::Read(parents);
        Self { order, links }
    }

    /// The chain will use these links as they are. Each one's parents must come before it.
    pub fn from_links(links: Vec<Link>) -> Self {
        Self {
            order: links.iter().map(Link::label).collect(),
            links: PlannedLinks::Fitted(links),
        }
    }

    /// The labels, in the order chosen.
    pub fn order(&self) -> &[usize] {
        &self.order
    }

    /// The plan for another learner to fit. Of fitted links, only the order carries over.
    pub(super) fn without_fitted_links(self) -> Self {
        match self.links {
            PlannedLinks::Read(_) => self,
            _ => Self::from_order(self.order),
        }
    }

    /// The plan that keeps `base`, and adds the data's other labels after it. If its links read all the earlier
    /// labels so do the new ones, and else `orderer` chooses their parents.
    pub(crate) fn extending(
        base: &LinkSequence,
        orderer: &dyn ChainOrderer,
        fitter: &LinkFitter<'_>,
    ) -> Result<Self> {
        let (old, nlabels) = (base.links(), fitter.data().nlabels());
        if (old.iter().enumerate()).all(|(at, link)| link.parents().len() == at) {
            let order = base.order().iter().copied();
            return Ok(Self::from_order(order.chain(old.len()..nlabels)));
        }
        let Self { order, links } = orderer.plan(fitter)?;
        let parents = |at: usize| match &links {
            PlannedLinks::ReadAllEarlier(_) => order[..at].to_vec(),
            PlannedLinks::Read(parents) => parents[at].clone(),
            PlannedLinks::Fitted(links) => links[at].parents().to_vec(),
        };
        let kept = old.iter().map(|it| (it.label(), it.parents().to_vec()));
        let new = (0..order.len()).filter(|&at| order[at] >= old.len());
        Ok(Self::from_parents(
            kept.chain(new.map(|at| (order[at], parents(at)))),
        ))
    }

    /// Moves each parent of the hierarchy before its children. Links that give probabilities must read it, to give the child's
    /// chance where it is present. Those that give margins do worse for that, unless the orderer has chosen it.
    fn following(self, taxonomy: &Taxonomy, gives_probabilities: bool) -> Self {
        let order = taxonomy.parents_first(&self.order);
        let planned: Option<Vec<Vec<usize>>> = match &self.links {
            PlannedLinks::ReadAllEarlier(_) => None,
            PlannedLinks::Read(parents) => Some(parents.clone()),
            PlannedLinks::Fitted(links) => {
                Some(links.iter().map(|it| it.parents().to_vec()).collect())
            }
        };
        let skips_some =
            |all: &Vec<Vec<usize>>| (all.iter().enumerate()).any(|(at, it)| it.len() != at);
        let Some(planned) = planned.filter(skips_some) else {
            return if order == self.order {
                self
            } else {
                Self::from_order(order)
            };
        };
        let (mut positions, mut links) = (vec![0; order.len()], vec![(0, Vec::new()); order.len()]);
        (0..order.len()).for_each(|at| positions[order[at]] = at);
        for (&label, mut parents) in self.order.iter().zip(planned) {
            // One that is out of range stays, to be refused.
            parents.retain(|&it| positions.get(it).is_none_or(|&at| at < positions[label]));
            let unread = taxonomy
                .parents(label)
                .iter()
                .filter(|it| !parents.contains(it));
            parents.extend(Vec::from_iter(unread.filter(|_| gives_probabilities)));
            links[positions[label]] = (label, parents);
        }
        Self::from_parents(links)
    }

    pub(crate) fn into_links(
        mut self,
        fitter: &LinkFitter<'_>,
        portion: Portion<'_>,
        base: Option<&LinkSequence>,
    ) -> Result<Vec<Link>> {
        let schema = fitter.data().schema();
        require_permutation(&self.order, schema)?;
        if let Some(taxonomy) = schema.taxonomy.as_ref().filter(|_| base.is_none()) {
            self = self.following(
                taxonomy,
                fitter.learner().capabilities.probabilities != Some(false),
            );
        }
        let wanted = match &self.links {
            PlannedLinks::ReadAllEarlier(starts) => {
                let mut wanted = WantedLink::chain(&self.order, 0);
                (wanted.iter_mut().zip(starts)).for_each(|(link, it)| link.start = it.as_deref());
                wanted
            }
            PlannedLinks::Read(parents) => {
                positions(&self.order, parents.iter().map(Vec::as_slice), schema)?;
                let links = self.order.iter().zip(parents);
                Vec::from_iter(links.map(|(&label, parents)| WantedLink::new(label, parents)))
            }
            PlannedLinks::Fitted(links) => return Ok(links.clone()),
        };
        fitter.fit_portion(&wanted, portion, base)
    }
}
