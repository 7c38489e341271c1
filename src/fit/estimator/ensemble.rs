//! An ensemble of chains in random orders.

use rand::Rng;

use super::inference_warning;
use crate::data::{Recipe, TrainingSet};
use crate::error::{Error, Result, require_at_least};
use crate::fit::{LinkFitter, SharedLearner};
use crate::learner::contract::{BinaryLearner, WantedLink};
use crate::model::{
    Chains, ClassifierChain, EnsembleChain, Inference, Link, Portion, impl_estimator,
};
use crate::numeric::{argsort, child_seed, generator, permutation};
use crate::observe::Stage;
use crate::parallel;

/// The parameters of an [`EnsembleChain`].
#[derive(Clone, Debug)]
#[must_use]
pub struct EnsembleParams {
    learner: SharedLearner,
    chains: usize,
    seed: u64,
    resample: bool,
    inference: Inference,
    kept_orders: Vec<Vec<usize>>,
}

impl EnsembleChain {
    /// Parameters that fit every link with `learner`.
    pub fn params(learner: impl BinaryLearner) -> EnsembleParams {
        EnsembleParams {
            learner: SharedLearner::new(learner),
            chains: 10,
            seed: 0,
            resample: false,
            inference: Inference::greedy(),
            kept_orders: Vec::new(),
        }
    }
}

impl EnsembleParams {
    setters! {
        /// Replaces the learner.
        pub fn learner(learner: impl BinaryLearner) => learner = SharedLearner::new(learner);

        /// Sets the number of chains.
        pub fn chains(chains: usize) => chains;

        /// Sets the seed of the orders, the resampling and the links' tasks.
        pub fn seed(seed: u64) => seed;

        /// Sets whether each chain trains on its own bootstrap sample of the rows, or of their groups.
        pub fn resample(resample: bool) => resample;

        /// Sets the rule by which the fitted ensemble predicts.
        pub fn inference(inference: Inference) => inference;
    }

    /// Those that fit the `ensemble` of this `recipe` again.
    pub(crate) fn like(
        ensemble: Chains<'_>,
        learner: SharedLearner,
        recipe: &Recipe,
    ) -> Result<Self> {
        Ok(Self {
            learner,
            chains: ensemble.members.len(),
            seed: recipe.get("ensemble_seed")?,
            resample: recipe.get("resample")?,
            inference: ensemble.inference,
            kept_orders: ensemble
                .members
                .iter()
                .map(|it| it.order().to_vec())
                .collect(),
        })
    }

    fn member_seed(&self, member: usize) -> u64 {
        child_seed(self.seed, member as u64)
    }

    /// A random order, or a kept one with any new labels at its end. A hierarchy's parents come before their children.
    fn order(&self, member: usize, data: &TrainingSet<'_>) -> Vec<usize> {
        let order = match self.kept_orders.get(member) {
            Some(kept) => kept
                .iter()
                .copied()
                .chain(kept.len()..data.nlabels())
                .collect(),
            None => permutation(data.nlabels(), self.member_seed(member)),
        };
        match &data.schema().taxonomy {
            Some(taxonomy) => taxonomy.parents_first(&order),
            None => order,
        }
    }

    /// Fits all the chains' links in one go, so that a learner's batches are full.
    fn fit_together(
        &self,
        fitter: &LinkFitter<'_>,
        portion: Portion<'_>,
    ) -> Result<Vec<Vec<Link>>> {
        let data = fitter.data();
        let orders: Vec<Vec<usize>> = (0..self.chains)
            .map(|member| self.order(member, data))
            .collect();
        let mut wanted = Vec::new();
        for (member, order) in orders.iter().enumerate() {
            wanted.extend(WantedLink::chain(order, self.member_seed(member)));
        }
        // Links of one label take about as long as each other, so they share a batch well.
        let key = |at: usize| (wanted[at].label, wanted[at].parents.len());
        let batched = argsort(wanted.len(), &|a, b| key(a).cmp(&key(b)));
        let in_batches: Vec<_> = batched.iter().map(|&at| wanted[at]).collect();
        let fitted = fitter.fit_portion(&in_batches, portion, None)?;
        let mut links = fitted.clone();
        for (&at, link) in batched.iter().zip(fitted) {
            links[at] = link;
        }
        Ok(links.chunks(data.nlabels()).map(<[Link]>::to_vec).collect())
    }

    fn fit_resampled(
        &self,
        data: &TrainingSet<'_>,
        portion: Portion<'_>,
    ) -> Result<Vec<Vec<Link>>> {
        let groups = data.given_groups_or_rows().gather(data.counted_rows());
        data.observer().begin(Stage::Fitting, self.chains)?;
        parallel::try_map(self.chains, |member| {
            let seed = self.member_seed(member);
            let mut random = generator(child_seed(seed, 0));
            let mut draw = || &groups[random.gen_range(0..groups.len() as u32) as usize];
            let rows: Vec<usize> = groups.iter().flat_map(|_| draw()).copied().collect();
            let fitter = LinkFitter::bind(&self.learner, &data.muted().select_rows(&rows)?)?;
            let order = self.order(member, data);
            // Each chain's first batch goes to another share.
            let index = (portion.index + member % portion.count) % portion.count;
            let portion = Portion { index, ..portion };
            let links = fitter.fit_portion(&WantedLink::chain(&order, seed), portion, None)?;
            data.observer().advance(1)?;
            Ok(links)
        })
    }

    fn train_prepared(
        &self,
        data: &TrainingSet<'_>,
        portion: Portion<'_>,
    ) -> Result<EnsembleChain> {
        if portion.base.is_some() {
            return Err(Error::unsupported(
                "an ensemble cannot add labels, since each chain would want them in a random place",
                "fit it again, or use one chain",
            ));
        }
        let data = super::link_data(data, &self.learner)?;
        let data =
            &(data.recording("ensemble_seed", &self.seed)).recording("resample", &self.resample);
        // This checks all the rows, of which a bootstrap sample could miss a faulty one.
        let fitter = LinkFitter::bind_without_parents(&self.learner, data)?;
        fitter.leave_fingerprint(portion, "");
        let any_order: Vec<usize> = (0..data.nlabels()).collect();
        fitter.require_room(&WantedLink::chain(&any_order, 0), self.chains)?;
        let members = if self.resample {
            self.fit_resampled(data, portion)?
        } else {
            self.fit_together(&fitter.clone().with_guesses()?, portion)?
        };
        let join = |links| {
            let mut chain = ClassifierChain::from_links(data.schema(), links)?;
            chain.data_warnings.clear();
            Ok(chain)
        };
        let chains = members.into_iter().map(join).collect::<Result<_>>()?;
        let mut ensemble = EnsembleChain::new(chains, self.inference, fitter.data_warnings())?;
        let chains = ensemble.chains.iter().map(|chain| &chain.sequence);
        let advice = inference_warning(chains.collect(), self.inference, data, portion)?;
        ensemble.data_warnings.extend(advice);
        Ok(ensemble)
    }

    fn check(&self) -> Result<()> {
        require_at_least("chains", self.chains, 1)?;
        super::validate_inference(&self.learner, self.inference)
    }
}

impl_estimator!(EnsembleParams => EnsembleChain, by links);
