//! Logistic regressions on few features, chosen by pooling the labels' evidence.

mod design;
mod evidence;
mod links;
mod search;
mod shrinkage;

use std::sync::Arc;

use super::budget::Budget;
use crate::data::{FeatureControl, Recipe, Selector, TrainingSet};
use crate::error::Result;
use crate::learner::contract::Widen;
use crate::model::{ClassifierChain, Inference, Link, impl_estimator};
use crate::observe::Stage;

pub(crate) use design::{COPY, Design};
pub(crate) use evidence::{Pooled, Posterior};
pub(crate) use links::Links;
pub(crate) use search::search;

/// Fits each label's logistic regression on one short list of features for all labels, with few false ones.
///
/// CCnet takes the union of its links' choices, and so collects each one's mistakes. Here every
/// link gives every feature a Bayes factor, and these are pooled. Features are added and dropped
/// until the list holds just those whose evidence outweighs the number of candidates.
/// `docs/selection.md` has the method, and what it was measured to do. The list itself has no
/// guarantee of its false discovery rate; the q-values of [`OddsRatios`](crate::analysis::OddsRatios) control that.
///
/// The result is a [`ClassifierChain`] in which no link reads another label, so neither the list nor a risk depends on the order
/// of the columns. Each link is a ridge regression on the list, with weights on the features' own scale. The penalties are
/// tuned in folds that choose their own lists, which keeps the risks calibrated. [`stand_ins`](crate::analysis::stand_ins)
/// names the features that would have served as well as a listed one.
///
/// Whole row weights count rows, and others are sampling weights. Groups count as they do for [BIC](crate::ElasticNet::bic).
/// An outlier, such as a code of 99999, is brought back among its feature's usual values.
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

recorded!(ShortList { control, budget });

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

    fn train_prepared(&self, data: &TrainingSet<'_>) -> Result<ClassifierChain> {
        let data = &data.recording("method", &Recipe::of_part("ShortList", self));
        let data = &data.fenced()?;
        data.require_finite()?;
        let narrowed = data.narrowed();
        let control = self.control.resolve(&narrowed)?;
        let prices = (self.budget.as_ref()).map(|budget| budget.resolve(&narrowed));
        let prices = prices.transpose()?;
        data.observer().begin(Stage::Fitting, 1)?;
        let mut design = Design::new(&narrowed, &control);
        design.prices = prices.as_ref();
        let (features, mut listings) = search(&design, &[])?;
        let mut models = shrinkage::fit(&design, &features)?.into_iter();

        let (nfeatures, occurring) = (data.nfeatures(), data.few_occurring());
        let mut links = Vec::new();
        for label in 0..data.nlabels() {
            if let Some(value) = data.constant_value(label) {
                links.push(Link::constant(label, Vec::new(), nfeatures, value));
            } else if let Some(mut model) = models.next() {
                occurring.iter().for_each(|it| model.widen(it, 0));
                links.push(Link::fitted(label, Vec::new(), nfeatures, Arc::new(model)));
            }
        }
        for feature in listings.iter_mut().flat_map(|it| &mut it.features) {
            *feature = (occurring.as_ref()).map_or(*feature, |it| it.features()[*feature]);
        }
        let mut schema = data.schema().clone();
        schema.selection =
            Some((self.control.resolve(data)?).selection(Selector::Pooled(listings)));
        // Without parents, one sample gives the exact probabilities.
        let inference = Inference::greedy().samples(1);
        let mut chain = ClassifierChain::from_links(&schema, links)?.with_inference(inference)?;
        chain.data_warnings = data.labels().never_absent(data.schema().label_names());
        (chain.data_warnings).extend_from_slice(data.fenced_cells());
        data.observer().advance(1)?;
        Ok(chain)
    }

    fn check(&self) -> Result<()> {
        self.control.validate()?;
        self.budget.as_ref().map_or(Ok(()), Budget::validate)
    }
}

impl_estimator!(ShortList => ClassifierChain);
