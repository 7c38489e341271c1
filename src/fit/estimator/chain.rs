//! The classifier chain, and binary relevance, which is a chain without parents.

use std::sync::Arc;

use super::{inference_warning, require_like_links};
use crate::data::{TrainingSet, Vectoriser};
use crate::error::{Error, Result};
use crate::evaluation::metrics::Metric;
use crate::fit::order::{FewParents, FixedOrder};
use crate::fit::stage::{KeptStage, Names, StageFit, extended_stage, fit_stage};
use crate::fit::{ChainOrderer, ChainPlan, LinkFitter, SharedLearner};
use crate::learner::contract::{BinaryLearner, WantedLink};
use crate::model::{
    BinaryRelevance, ChainKind, ClassifierChain, Inference, Link, LinkSequence, Portion, Rule,
    SecondStage, impl_estimator,
};

/// The parameters of a [`ClassifierChain`].
#[derive(Clone)]
#[must_use]
pub struct ChainParams {
    pub(crate) learner: SharedLearner,
    orderer: Arc<dyn ChainOrderer>,
    inference: Inference,
    /// The metric that the second stage's threshold is for.
    second_stage: Option<Metric>,
    trial_seed: u64,
    kept_stage: Option<KeptStage>,
    vectoriser: Vectoriser,
}

impl ClassifierChain {
    /// Parameters that fit every link with `learner`.
    pub fn params(learner: impl BinaryLearner) -> ChainParams {
        ChainParams::of(SharedLearner::new(learner))
    }
}

/// An earlier chain's order and parents, with any new labels after them.
struct KeptOrder(LinkSequence);

impl ChainOrderer for KeptOrder {
    fn plan(&self, fitter: &LinkFitter<'_>) -> Result<ChainPlan> {
        ChainPlan::extending(&self.0, &FewParents::new(), fitter)
    }
}

impl ChainParams {
    fn of(learner: SharedLearner) -> Self {
        Self {
            learner,
            orderer: Arc::new(FixedOrder::default()),
            inference: Inference::greedy(),
            second_stage: None,
            trial_seed: 0,
            kept_stage: None,
            vectoriser: Vectoriser::new(),
        }
    }

    /// Those that fit `chain` again.
    pub(crate) fn like(chain: &ClassifierChain, learner: SharedLearner) -> Self {
        Self {
            orderer: Arc::new(KeptOrder(chain.sequence.clone())),
            inference: chain.inference,
            // Its threshold is kept, so the metric plays no part.
            second_stage: chain.stage.as_ref().map(|_| Metric::micro_f1()),
            kept_stage: KeptStage::of(chain),
            ..Self::of(learner)
        }
    }

    setters! {
        /// Replaces the learner.
        pub fn learner(learner: impl BinaryLearner) => learner = SharedLearner::new(learner);

        /// Sets how the label order is chosen.
        pub fn order(orderer: impl ChainOrderer) => orderer = Arc::new(orderer);

        /// Sets the rule by which the fitted chain predicts.
        pub fn inference(inference: Inference) => inference;

        /// Adds a second stage, which turns the links' margins into calibrated probabilities, and predicts the labels
        /// above the one threshold that is best for `metric`. For a metric of scores, that is Micro-F1's.
        ///
        /// It is one logistic regression for all labels, on a label's margin and number of rows, how much of its name
        /// or description the text holds, and the row's other likely labels. It is learnt on held-out rows, for which the
        /// links are fitted once more. A learner that gives probabilities itself gets none. `docs/many-labels.md` has the method.
        ///
        /// ```
        /// use linfa_multilabel::{metrics::Metric, synthetic::ChainData, *};
        ///
        /// let data = ChainData::new(200, 10, 4).generate()?;
        /// let model = presets::cc().second_stage(Metric::example_f1()).fit(&data)?;
        /// let above = model.probabilities(&data)?.mapv(|it| Some(it) > model.threshold());
        /// assert!(metrics::micro_f1(data.targets()?, &above)? > 0.7);
        /// # Ok::<(), Error>(())
        /// ```
        #[doc(alias = "calibrate", alias = "rerank")]
        pub fn second_stage(metric: Metric) => second_stage = Some(metric);

        pub(crate) fn trial_seed(seed: u64) => trial_seed;

        /// Sets the vectoriser for when no pipeline names one.
        pub(crate) fn terms(vectoriser: Vectoriser) => vectoriser;
    }

    fn train_prepared(
        &self,
        data: &TrainingSet<'_>,
        portion: Portion<'_>,
    ) -> Result<ClassifierChain> {
        let base = portion.base_chain(ChainKind::Chain)?;
        let inference = base.map_or(self.inference, |base| base.inference);
        let base_stage = base.and_then(|base| base.stage.as_deref());
        let metric = self.stage_metric(base)?;
        let base = base.map(|base| &base.sequence);
        require_like_links(base, &self.learner)?;
        let (mut data, kept) = (
            super::link_data(data, &self.learner)?,
            self.kept_stage.as_ref(),
        );
        if metric.is_some() && base.is_none() {
            data = KeptStage::recording(kept, &data);
        }
        let data = &data;
        let mut fitter = LinkFitter::bind(&self.learner, data)?;
        fitter.leave_fingerprint(portion, &format!("{metric:?}"));
        let plan = match base {
            Some(base) => ChainPlan::extending(base, &*self.orderer, &fitter)?,
            None => self.orderer.plan(&fitter)?,
        };
        let names = metric.map(|_| KeptStage::names(kept, data)).transpose()?;
        if let Some(names) = &names {
            let (x, owners) = names.rows(data);
            fitter = fitter.with_name_rows(&x, &owners)?;
        }
        // A trial needs all the links and the rows in one place, and no share's file may hold rows. So the
        // first share makes it, while the others fit the model's links.
        let has_trial = metric.is_some() && base.is_none();
        let of_links = if has_trial {
            portion.sparing_first()
        } else {
            portion
        };
        let links = plan.into_links(&fitter, of_links, base)?;
        drop(fitter);
        let stage = metric.zip(names).map(|(metric, names)| match base_stage {
            Some(base) => Ok(extended_stage(base, data, &names)),
            None if portion.takes(0) => self.stage(&links, data, &names, metric),
            None => Ok(StageFit::usual(data.nlabels()).stage(data, &names)),
        });
        let stage = stage.transpose()?.map(Arc::new);
        let chain = ClassifierChain::from_links(data.schema(), links)?;
        let mut chain = ClassifierChain {
            stage,
            ..chain.with_inference(inference)?
        };
        let advice = inference_warning(vec![&chain.sequence], inference, data, portion)?;
        chain.data_warnings.extend(advice);
        Ok(chain)
    }

    fn stage(
        &self,
        links: &[Link],
        data: &TrainingSet<'_>,
        names: &Names,
        metric: &Metric,
    ) -> Result<SecondStage> {
        let kept = self.kept_stage.as_ref();
        let mut stage = match kept.and_then(|it| it.fit(data)) {
            Some(fit) => fit.stage(data, names),
            None => fit_stage(&self.learner, links, (data, names), metric, self.trial_seed)?,
        };
        if let Some(KeptStage { stage: old, .. }) = kept {
            (stage.threshold, stage.at_least_one) = (old.threshold, old.at_least_one);
        }
        Ok(stage)
    }

    /// The second stage's metric, if the fit is to have one. Labels are added as `base` was fitted.
    fn stage_metric(&self, base: Option<&ClassifierChain>) -> Result<Option<&Metric>> {
        let gives_margins = self.learner.capabilities.probabilities != Some(true);
        let metric = (self.second_stage.as_ref())
            .filter(|_| gives_margins && self.inference.rule == Rule::Greedy);
        match base.map(|base| base.stage.is_some()) {
            Some(false) => Ok(None),
            Some(true) if metric.is_none() => Err(Error::unsupported(
                "the model has a second stage, but the method has none",
                "add labels by the method that fitted the model, such as many-labels",
            )),
            _ => Ok(metric),
        }
    }

    fn check(&self) -> Result<()> {
        super::validate_inference(&self.learner, self.inference)?;
        self.second_stage.iter().try_for_each(Metric::validate)?;
        self.orderer.validate()
    }
}

impl_estimator!(ChainParams => ClassifierChain, by links {
    fn usual_vectoriser(&self, _: &TrainingSet<'_>) -> Vectoriser {
        self.vectoriser.clone()
    }
});

impl_debug!(ChainParams {
    learner,
    inference,
    second_stage
});

/// The parameters of [`BinaryRelevance`].
#[derive(Clone, Debug)]
#[must_use]
pub struct RelevanceParams {
    pub(crate) learner: SharedLearner,
}

impl BinaryRelevance {
    /// Parameters that fit every label with `learner`.
    pub fn params(learner: impl BinaryLearner) -> RelevanceParams {
        RelevanceParams {
            learner: SharedLearner::new(learner),
        }
    }
}

impl RelevanceParams {
    /// Replaces the learner.
    pub fn learner(mut self, learner: impl BinaryLearner) -> Self {
        self.learner = SharedLearner::new(learner);
        self
    }

    fn train_prepared(
        &self,
        data: &TrainingSet<'_>,
        portion: Portion<'_>,
    ) -> Result<BinaryRelevance> {
        let base = portion.base_chain(ChainKind::Relevance)?;
        let base = base.map(|base| &base.sequence);
        require_like_links(base, &self.learner)?;
        let data = &super::link_data(data, &self.learner)?;
        let fitter = LinkFitter::bind_without_parents(&self.learner, data)?;
        fitter.leave_fingerprint(portion, "");
        let wanted = Vec::from_iter((0..data.nlabels()).map(|label| WantedLink::new(label, &[])));
        let links = fitter.fit_portion(&wanted, portion, base)?;
        ClassifierChain::from_links(data.schema(), links).map(BinaryRelevance)
    }

    fn check(&self) -> Result<()> {
        self.learner.validate()
    }
}

impl_estimator!(RelevanceParams => BinaryRelevance, by links);
