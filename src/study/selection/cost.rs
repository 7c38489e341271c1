//! What features cost, and how much may be spent on them.

use std::collections::{HashMap, HashSet};

use crate::data::{Finder, TrainingSet};
use crate::error::{Error, Result, quoted, require_at_least, require_positive};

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
