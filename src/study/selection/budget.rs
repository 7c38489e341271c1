//! A chain held to a number of features, or to their cost.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::keep_columns;
use crate::data::{Control, Features, Finder, PerFeature, Recipe, Recorded, Selector, TrainingSet};
use crate::error::{Error, Result, quoted, require_at_least, require_positive};
use crate::fit::estimator::ChainParams;
use crate::fit::transform::{Scale, Transform};
use crate::model::{
    ClassifierChain, Estimator, Link, LinkSequence, MultiLabelModel, concerns_inference,
    impl_estimator,
};
use crate::numeric::{sort_by_value, sorted_set};
use crate::observe::Stage;

/// Fits a chain that reads at most a given number of features, for all labels together.
///
/// While the chain selects too many, the least important fifth of them is dropped, and the chain
/// is refitted on the rest. A feature's importance is `Σ p(1 − p)·(w·s)²` over the links, where
/// `w` is its weight, `s` its standard deviation, and `p` the share of rows with the link's label.
/// The search is greedy, so a better set of that size may exist.
///
/// The result is an ordinary [`ClassifierChain`] over all the features, with weight 0 on those
/// dropped. Any linear learner will do. The features that its [`FeatureControl`](crate::FeatureControl)
/// keeps are never dropped, and those that it joins are dropped together.
///
/// ```
/// use linfa_multilabel::{synthetic::CcnetData, *};
///
/// let data = CcnetData::new(300).generate()?;
/// let model = FeatureBudget::new(presets::ccnet(), 3).fit(&data)?;
/// assert_eq!(model.selected_features(), [0, 1, 2]);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias = "RFE", alias = "max_features")]
#[derive(Clone, Debug)]
#[must_use]
pub struct FeatureBudget {
    chain: ChainParams,
    budget: Budget,
}

impl FeatureBudget {
    /// Holds `chain` to `max_features`, which must be at least 1.
    pub fn new(chain: ChainParams, max_features: usize) -> Self {
        let budget = Budget::Features(max_features);
        Self { chain, budget }
    }

    /// Holds the features of `chain` to `max_cost` in all, and ranks them by importance over cost.
    ///
    /// `costs` names features as a [`FeatureControl`](crate::FeatureControl) does. The others cost 1.
    /// A categorical column is paid for once, however many of its levels are used.
    ///
    /// ```
    /// use linfa_multilabel::{synthetic::CcnetData, *};
    ///
    /// let data = CcnetData::new(300).generate()?;
    /// let model = FeatureBudget::in_cost(presets::ccnet(), 2.0, [("x1", 40.0)]).fit(&data)?;
    /// assert_eq!(model.selected_features(), [1, 2]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn in_cost(
        chain: ChainParams,
        max_cost: f64,
        costs: impl IntoIterator<Item = (impl ToString, f64)>,
    ) -> Self {
        let budget = Budget::in_cost(max_cost, costs);
        Self { chain, budget }
    }

    /// The chain on `features` alone, which ascend.
    fn refit(&self, data: &TrainingSet<'_>, features: &[usize]) -> Result<ClassifierChain> {
        let (x, data) = (data.records(), data.muted());
        if self.chain.learner.capabilities.control.is_neutral() && !features.is_empty() {
            let mut chain = (self.chain).train(&data.with_records(keep_columns(x, features))?)?;
            let links = (chain.links().iter()).map(|link| widen(link, features, x.ncols()));
            chain.sequence =
                LinkSequence::new(data.schema().clone(), links.collect::<Result<_>>()?)?;
            return Ok(chain);
        }
        // A control must still find each name, so the other features are zeroed where they stand.

        let stays = |cell: &(usize, f64)| features.binary_search(&cell.0).is_ok();
        let rows = (0..x.nrows()).map(|row| x.row(row).filter(stays));
        let mut zeroed = Features::from_rows(x.ncols(), rows);
        if let Some(columns) = x.coding() {
            zeroed = zeroed.with_columns(columns.clone())?;
        }
        self.chain.train(&data.with_records(zeroed)?)
    }

    fn train_prepared(&self, data: &TrainingSet<'_>) -> Result<ClassifierChain> {
        let prices = self.budget.resolve(data)?;
        let control = self.chain.learner.capabilities.control.resolve(data)?;
        let mut chain = self.chain.train(data)?;
        let data_warnings = chain.sequence.data_warnings();
        let deviations = Scale::standard().train(data)?.scales;
        let rank =
            |chain: &_| Ranking::new(importances(chain, data, &deviations)?, &control, &prices);
        let mut ranking = rank(&chain)?;
        let mut rounds = ranking.most_rounds();
        let was_over = rounds > 0;
        data.observer().begin(Stage::Tuning, rounds)?;
        while ranking.most_rounds() > 0 {
            chain = self.refit(data, &ranking.survivors())?;
            chain.data_warnings.retain(concerns_inference);
            chain.data_warnings.splice(..0, data_warnings.clone());
            ranking = rank(&chain)?;
            let done = rounds.saturating_sub(ranking.most_rounds());
            rounds -= done;
            data.observer().advance(done)?;
        }
        let mut schema = chain.schema().clone();
        if was_over {
            schema.selection = Some(control.selection(Selector::Ranked));
        }
        // A refit of the chain alone would not keep to the budget.
        schema.recipe = Default::default();
        chain.sequence = LinkSequence::new(schema, chain.links().to_vec())?;
        Ok(chain)
    }

    fn check(&self) -> Result<()> {
        self.budget.validate()?;
        self.chain.validate()
    }
}

impl_estimator!(FeatureBudget => ClassifierChain);

/// A chain's selected features, in the sets that are dropped as one.
struct Ranking<'a> {
    kept: Vec<usize>,
    /// The best value first.
    sets: Vec<Vec<usize>>,
    prices: &'a Prices,
}

impl<'a> Ranking<'a> {
    fn new(
        mut importances: Vec<(usize, f64)>,
        control: &Control,
        prices: &'a Prices,
    ) -> Result<Self> {
        let mut leaders = HashMap::new();
        for block in &control.blocks {
            leaders.extend(block.members.iter().map(|&it| (it, block.members[0])));
        }
        let leader = |feature| *leaders.get(&feature).unwrap_or(&prices.item(feature));
        let kept = importances.iter().map(|it| it.0);
        let kept = Vec::from_iter(kept.filter(|&it| control.is_kept(it)));
        importances.retain(|it| !control.is_kept(it.0));
        sort_by_value(&mut importances, |it| leader(it.0) as f64);
        let (basket, mut sets) = (prices.basket_of_kept(&kept)?, Vec::new());
        for set in importances.chunk_by(|a, b| leader(a.0) == leader(b.0)) {
            let members = Vec::from_iter(set.iter().map(|it| it.0));
            let cost = basket.extra(&members).max(f64::MIN_POSITIVE);
            sets.push((set.iter().map(|it| it.1).sum::<f64>() / cost, members));
        }
        sort_by_value(&mut sets, |it| -it.0);
        let sets = sets.into_iter().map(|(_, members)| members).collect();
        Ok(Self { kept, sets, prices })
    }

    fn affords(&self, sets: &[Vec<usize>]) -> bool {
        (self.prices).affords(&[&self.kept[..], &sets.concat()].concat())
    }

    /// The features of the next round, ascending: all but the last fifth of the sets, or if those
    /// are affordable, as many as the budget holds. A set that could never be afforded goes first.
    fn survivors(self) -> Vec<usize> {
        let mut basket = self.prices.basket(&self.kept);
        let mut sets = self.sets.clone();
        sets.retain(|set| basket.affords(set));
        if sets.len() == self.sets.len() {
            let most = four_fifths(sets.len());
            match self.affords(&sets[..most]) {
                true => sets.retain(|set| basket.affords(set).then(|| basket.add(set)).is_some()),
                false => sets.truncate(most),
            }
        }
        sorted_set([self.kept, sets.concat()].concat())
    }

    /// The refits that dropping fifths would take, if the ranks stayed as they are. It is 0 within the budget.
    fn most_rounds(&self) -> usize {
        let counts = std::iter::successors(Some(self.sets.len()), |&it| Some(four_fifths(it)));
        (counts.take_while(|&count| !self.affords(&self.sets[..count]))).count()
    }
}

fn four_fifths(count: usize) -> usize {
    count - count.div_ceil(5)
}

/// The chain's selected features, each with its importance.
fn importances(
    chain: &ClassifierChain,
    data: &TrainingSet<'_>,
    deviations: &PerFeature,
) -> Result<Vec<(usize, f64)>> {
    let mut importances = HashMap::new();
    for link in chain.links() {
        let weights = link.linear()?.nonzero_weights();
        let share = data.prevalence(link.label());
        for (feature, weight) in weights.take_while(|entry| entry.0 < deviations.len()) {
            let effect = weight * deviations.get(feature);
            *importances.entry(feature).or_insert(0.0) += share * (1.0 - share) * effect * effect;
        }
    }
    let of = |feature| (feature, importances.get(&feature).copied().unwrap_or(0.0));
    Ok(chain.selected_features().into_iter().map(of).collect())
}

/// Turns a link fitted on the `kept` features into one over all `nfeatures`.
fn widen(link: &Link, kept: &[usize], nfeatures: usize) -> Result<Link> {
    let (label, parents) = (link.label(), link.parents().to_vec());
    if let Some(value) = link.constant_value() {
        return Ok(Link::constant(label, parents, nfeatures, value));
    }
    let mut model = link.linear()?.clone();
    let place = |input: usize| match input.checked_sub(kept.len()) {
        None => Some(kept[input]),
        Some(parent) => Some(nfeatures + parent),
    };
    model.move_inputs(nfeatures + parents.len(), place);
    model.logistic = link.model().gives_probabilities();
    model.convergence = link.model().convergence();
    Ok(Link::fitted(label, parents, nfeatures, Arc::new(model)))
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Budget {
    Features(usize),
    Cost(f64, Vec<(String, f64)>),
}

impl Budget {
    pub(super) fn in_cost(
        most: f64,
        costs: impl IntoIterator<Item = (impl ToString, f64)>,
    ) -> Self {
        let owned = |(name, cost): (_, f64)| (ToString::to_string(&name), cost);
        Self::Cost(most, costs.into_iter().map(owned).collect())
    }

    pub(super) fn validate(&self) -> Result<()> {
        let (most, costs) = match self {
            Self::Features(most) => return require_at_least("max_features", *most, 1),
            Self::Cost(most, costs) => (most, costs),
        };
        require_positive("max_cost", *most)?;
        if let Some((name, cost)) = costs.iter().find(|it| !(it.1.is_finite() && it.1 >= 0.0)) {
            let value = format!("{cost} for {}", quoted(name));
            let expected = "finite and not negative";
            return Err(Error::invalid_parameter("a cost", value, expected));
        }
        Ok(())
    }

    pub(super) fn resolve(&self, data: &TrainingSet<'_>) -> Result<Prices> {
        let mut prices = Prices::default();
        match self {
            Self::Features(most) => prices.most = *most as f64,
            Self::Cost(most, costs) => {
                let finder = Finder::new(data);
                for (_, levels) in finder.categorical() {
                    (prices.items).extend(levels.iter().map(|&level| (level, levels[0])));
                }
                for (name, cost) in costs {
                    for feature in finder.find(name)? {
                        prices.costs.insert(prices.item(feature), *cost);
                    }
                }
                prices.most = *most;
            }
        }
        Ok(prices)
    }
}

/// A [`Budget`] on the features of one data set.
#[derive(Default)]
pub(super) struct Prices {
    most: f64,
    /// A column's levels come from one measurement, which is paid for as the first of them.
    items: HashMap<usize, usize>,
    costs: HashMap<usize, f64>,
}

impl Prices {
    /// What is paid for to get `feature`.
    pub(super) fn item(&self, feature: usize) -> usize {
        self.items.get(&feature).copied().unwrap_or(feature)
    }

    pub(super) fn basket(&self, features: &[usize]) -> Basket<'_> {
        let mut basket = Basket {
            prices: self,
            items: HashSet::new(),
            total: 0.0,
        };
        basket.add(features);
        basket
    }

    pub(super) fn affords(&self, features: &[usize]) -> bool {
        self.basket(features).affords(&[])
    }

    /// The basket that every choice starts from.
    pub(super) fn basket_of_kept(&self, kept: &[usize]) -> Result<Basket<'_>> {
        let basket = self.basket(kept);
        if basket.affords(&[]) {
            return Ok(basket);
        }
        let expected = format!("at least {}, to pay for the kept features", basket.total);
        Err(Error::invalid_parameter("the budget", self.most, expected))
    }
}

/// The features that have been paid for.
pub(super) struct Basket<'a> {
    prices: &'a Prices,
    items: HashSet<usize>,
    total: f64,
}

impl Basket<'_> {
    pub(super) fn add(&mut self, features: &[usize]) {
        for item in features.iter().map(|&it| self.prices.item(it)) {
            if self.items.insert(item) {
                self.total += self.prices.costs.get(&item).unwrap_or(&1.0);
            }
        }
    }

    /// What `features` would add to the total.
    pub(super) fn extra(&self, features: &[usize]) -> f64 {
        let mut unpaid = features.to_vec();
        unpaid.retain(|&it| !self.items.contains(&self.prices.item(it)));
        self.prices.basket(&unpaid).total
    }

    pub(super) fn affords(&self, features: &[usize]) -> bool {
        /// Lets 0.1 and 0.2 fit a budget of 0.3.
        const ROUNDING: f64 = 1e-12;
        self.total + self.extra(features) <= self.prices.most * (1.0 + ROUNDING)
    }
}

impl Recorded for Budget {
    fn record(&self, path: &str, recipe: &mut Recipe) {
        match self {
            Self::Features(count) => count.record(path, recipe),
            Self::Cost(most, costs) => (*most, costs.clone()).record(path, recipe),
        }
    }

    fn recall(path: &str, recipe: &Recipe) -> Option<Self> {
        let by_cost = || {
            recipe
                .find(path)
                .map(|(most, costs)| Self::Cost(most, costs))
        };
        recipe.find(path).map(Self::Features).or_else(by_cost)
    }
}
