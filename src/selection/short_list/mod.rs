//! A chain on few features, chosen by pooling the labels' evidence.

mod evidence;
mod links;
mod regression;
mod search;
mod terms;

use super::cost::Budget;
use crate::data::{FeatureControl, TrainingSet};
use crate::error::Result;
use crate::estimator::ClassifierChain;
use crate::model::{Estimator, impl_fit};
use crate::observe::Stage;
use links::Links;
use search::Search;

/// Fits a logistic chain on one short list of features for all labels, with few false ones.
///
/// CCnet takes the union of its links' choices, and so collects each one's mistakes. Here every
/// link gives every feature a Bayes factor, and these are pooled. Features are added and dropped
/// until the list holds just those whose evidence outweighs the number of candidates.
/// `docs/studies.md` has the method, and what it was measured to do. It has no guarantee of its
/// false discovery rate, and misses weak signals.
///
/// The result is an ordinary [`ClassifierChain`] in the data's label order. Its links have a light
/// ridge penalty on standardised inputs, and weights on the inputs' own scale. Row weights and groups
/// count as they do for [BIC](crate::ElasticNet::bic). Where a label is unknown, later links read
/// its probability. An outlier, such as a code of 99999, is brought back among its feature's usual values.
///
/// | Parameter | Default |
/// |---|---|
/// | [`control`](Self::control) | all features alike |
/// | [`budget`](Self::budget) | none |
///
/// ```
/// use linfa_multilabel::{synthetic::CcnetData, *};
///
/// let data = CcnetData::new(300).generate()?;
/// assert_eq!(ShortList::new().fit(&data)?.selected_features(), [0, 1, 2]);
///
/// let cheap = ShortList::new().budget(10.0, [("x1", 40.0)]).fit(&data)?;
/// assert_eq!(cheap.selected_features(), [1, 2]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct ShortList {
    control: FeatureControl,
    budget: Option<Budget>,
}

impl ShortList {
    /// With no control and no budget.
    pub fn new() -> Self {
        Self::default()
    }

    /// Keeps, prices or joins features.
    pub fn control(mut self, control: FeatureControl) -> Self {
        self.control = control;
        self
    }

    /// Holds the list to `max_cost` in all, by dropping what has the least evidence for its cost.
    /// `costs` are as for [`FeatureBudget::in_cost`](crate::FeatureBudget::in_cost).
    pub fn budget(
        mut self,
        max_cost: f64,
        costs: impl IntoIterator<Item = (impl ToString, f64)>,
    ) -> Self {
        self.budget = Some(Budget::in_cost(max_cost, costs));
        self
    }
}

impl Estimator for ShortList {
    type Model = ClassifierChain;

    fn train(&self, data: &TrainingSet<'_>) -> Result<ClassifierChain> {
        self.validate()?;
        let data = &data.vectorised()?.fenced()?;
        data.require_finite()?;
        let narrowed = data.narrowed();
        let control = self.control.resolve(&narrowed)?;
        let prices = (self.budget.as_ref()).map(|budget| budget.resolve(&narrowed));
        let prices = prices.transpose()?;
        data.observer().begin(Stage::Fitting, 1)?;
        let mut links = Links::new(&narrowed, &control);
        let features = Search::new(&mut links, &control, prices.as_ref())?.run()?;
        let mut chain = ClassifierChain::from_links(data.schema(), links.finish(&features, data)?)?;
        chain.data_warnings = data.labels().never_absent(data.schema().label_names());
        (chain.data_warnings).extend_from_slice(data.fenced_cells());
        data.observer().advance(1)?;
        Ok(chain)
    }

    fn validate(&self) -> Result<()> {
        self.control.validate()?;
        self.budget.as_ref().map_or(Ok(()), Budget::validate)
    }
}

impl_fit!(ShortList);
