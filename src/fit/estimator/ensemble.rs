//! An ensemble of chains in random orders.

use std::collections::HashSet;

use ndarray::Array2;
use rand::Rng;

use super::ClassifierChain;
use super::advice::{concerns_inference, inference_warning};
use crate::data::{AsFeatures, Schema, TrainingSet, distinct};
use crate::error::{Error, Result, require_at_least};
use crate::fit::{LinkFitter, SharedLearner, WantedLink};
use crate::learner::contract::BinaryLearner;
use crate::model::chain::strictest_schema;
use crate::model::inference::{Inference, LabelDistribution, Rule};
use crate::model::link::Link;
use crate::model::{Estimator, MultiLabelModel, Portion, impl_fit};
use crate::numeric::logistic::sigmoid;
use crate::observe::Stage;
use crate::parallel;
use crate::random::{child_seed, generator, permutation};
use crate::warning::Warning;

/// An ensemble of classifier chains in random orders, ECC.
///
/// A label's score is the share of chains that predict it, and it is predicted above one half.
/// With [`Inference::soft_vote`], it is the mean of their probabilities instead.
///
/// If the links give probabilities, the ensemble's joint [`distribution`](Self::distribution) is
/// the mean of its chains'. The other [`Inference`] rules predict from that (EPCC), and score each
/// label by its marginal, which `probabilities` gives under any rule.
///
/// | Parameter | Default | Range |
/// |---|---|---|
/// | [`chains`](EnsembleParams::chains) | 10 | at least 1 |
/// | [`seed`](EnsembleParams::seed) | 0 | |
/// | [`resample`](EnsembleParams::resample) | off | |
/// | [`inference`](EnsembleParams::inference) | greedy | |
///
/// ```
/// use linfa_multilabel::{ndarray::array, *};
///
/// let y = array![[true, false], [true, false], [false, true], [false, true]];
/// let data = MultiLabelData::new(array![[-2.0], [-1.0], [1.0], [2.0]], &y)?;
/// let model = EnsembleChain::params(LinearSvm::new()).chains(5).seed(7).fit(&data)?;
/// assert_eq!(model.try_predict(&data)?, y);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias = "ECC")]
#[derive(Clone, Debug)]
pub struct EnsembleChain {
    /// Never empty. All have one schema, and their own inference is greedy.
    pub(crate) chains: Vec<ClassifierChain>,
    /// Passes `validate_for` on every chain.
    pub(crate) inference: Inference,
    /// What the fit noticed in the training data. The chains have none of their own.
    pub(crate) data_warnings: Vec<Warning>,
}

/// The parameters of an [`EnsembleChain`].
#[derive(Clone, Debug)]
#[must_use]
pub struct EnsembleParams {
    learner: SharedLearner,
    chains: usize,
    seed: u64,
    resample: bool,
    inference: Inference,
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
        }
    }

    /// The member chains.
    pub fn chains(&self) -> &[ClassifierChain] {
        &self.chains
    }

    /// The same chains, predicting by another rule.
    ///
    /// # Errors
    /// If a parameter is out of range, or the rule needs probabilities that the links do not give.
    pub fn with_inference(mut self, inference: Inference) -> Result<Self> {
        for chain in &self.chains {
            inference.validate_for(&chain.sequence)?;
        }
        if inference != self.inference {
            self.data_warnings.retain(|it| !concerns_inference(it));
        }
        self.inference = inference;
        Ok(self)
    }

    /// The rule by which the ensemble predicts.
    pub fn inference(&self) -> Inference {
        self.inference
    }

    /// The mean of the chains' joint distributions of the labels, for each row of `x`.
    ///
    /// # Errors
    /// If the links give no probabilities. Otherwise as [`Schema::admit`].
    pub fn distribution<'a>(&'a self, x: &'a dyn AsFeatures) -> Result<LabelDistribution<'a>> {
        let members = self.chains.iter().map(|chain| &chain.sequence);
        LabelDistribution::new(members.collect(), x, self.inference)
    }

    fn greedy_mean(&self, x: &dyn AsFeatures, vote: impl Fn(f64) -> f64) -> Result<Array2<f64>> {
        let x = self.schema().admit(x)?;
        let mut votes = Array2::zeros((x.nrows(), self.nlabels()));
        for chain in &self.chains {
            let scores = chain.sequence.greedy_scores(&x)?;
            votes.zip_mut_with(&scores, |votes, &score| *votes += vote(score));
        }
        Ok(votes / self.chains.len() as f64)
    }
}

impl EnsembleParams {
    /// Replaces the learner.
    pub fn learner(mut self, learner: impl BinaryLearner) -> Self {
        self.learner = SharedLearner::new(learner);
        self
    }

    /// Sets the number of chains.
    pub fn chains(mut self, chains: usize) -> Self {
        self.chains = chains;
        self
    }

    /// Sets the seed of the orders, the resampling and the links' tasks.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// Sets whether each chain trains on its own bootstrap sample of the rows, or of their groups.
    pub fn resample(mut self, resample: bool) -> Self {
        self.resample = resample;
        self
    }

    /// Sets the rule by which the fitted ensemble predicts.
    pub fn inference(mut self, inference: Inference) -> Self {
        self.inference = inference;
        self
    }

    fn member_seed(&self, member: usize) -> u64 {
        child_seed(self.seed, member as u64)
    }

    /// Fits all the chains' links in one go, so that a learner's batches are full.
    fn fit_together(
        &self,
        fitter: &LinkFitter<'_>,
        portion: Portion<'_>,
    ) -> Result<Vec<Vec<Link>>> {
        let data = fitter.data();
        let orders: Vec<Vec<usize>> = (0..self.chains)
            .map(|member| permutation(data.nlabels(), self.member_seed(member)))
            .collect();
        let mut places: Vec<(usize, usize)> = (0..self.chains)
            .flat_map(|member| (0..data.nlabels()).map(move |at| (member, at)))
            .collect();
        // Links of one label take about as long as each other, so they share a batch well.
        places.sort_by_key(|&(member, at)| (orders[member][at], at));
        let chains: Vec<_> = (0..self.chains)
            .map(|member| WantedLink::chain(&orders[member], self.member_seed(member)))
            .collect();
        let wanted: Vec<_> = places
            .iter()
            .map(|&(member, at)| chains[member][at])
            .collect();
        let links = fitter.fit_portion(&wanted, portion, None)?;
        let mut placed: Vec<_> = places.into_iter().zip(links).collect();
        placed.sort_by_key(|&(place, _)| place);
        let mut links = placed.into_iter().map(|(_, link)| link);
        let chain = |order: &Vec<usize>| links.by_ref().take(order.len()).collect();
        Ok(orders.iter().map(chain).collect())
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
            let order = permutation(data.nlabels(), seed);
            // Each chain's first batch goes to another share.
            let index = (portion.index + member % portion.count) % portion.count;
            let portion = Portion { index, ..portion };
            let links = fitter.fit_portion(&WantedLink::chain(&order, seed), portion, None)?;
            data.observer().advance(1)?;
            Ok(links)
        })
    }
}

impl Estimator for EnsembleParams {
    type Model = EnsembleChain;

    fn train(&self, data: &TrainingSet<'_>) -> Result<EnsembleChain> {
        self.train_portion(data, Portion::WHOLE)
    }

    fn train_portion(&self, data: &TrainingSet<'_>, portion: Portion<'_>) -> Result<EnsembleChain> {
        self.validate()?;
        if portion.base.is_some() {
            return Err(Error::unsupported(
                "an ensemble cannot add labels, since each chain would want them in a random place",
                "fit it again, or use one chain",
            ));
        }
        let data = &super::prepared(data, &self.learner)?;
        // This checks all the rows, of which a bootstrap sample could miss a faulty one.
        let fitter = LinkFitter::bind_without_parents(&self.learner, data)?;
        fitter.leave_fingerprint(portion);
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
        let ensemble = EnsembleChain {
            chains: members.into_iter().map(join).collect::<Result<_>>()?,
            inference: Inference::greedy(),
            data_warnings: fitter.data_warnings(),
        };
        let mut ensemble = ensemble.with_inference(self.inference)?;
        let chains = ensemble.chains.iter().map(|chain| &chain.sequence);
        let advice = inference_warning(chains.collect(), self.inference, data, portion)?;
        ensemble.data_warnings.extend(advice);
        Ok(ensemble)
    }

    fn validate(&self) -> Result<()> {
        require_at_least("chains", self.chains, 1)?;
        super::validate_inference(&self.learner, self.inference)
    }
}

impl_fit!(EnsembleParams);

impl MultiLabelModel for EnsembleChain {
    fn schema(&self) -> &Schema {
        strictest_schema(self.chains.iter().map(|chain| &chain.sequence))
    }

    fn decision_function(&self, x: &dyn AsFeatures) -> Result<Array2<f64>> {
        match self.inference.rule {
            Rule::Greedy => self.greedy_mean(x, |score| f64::from(score > 0.0)),
            Rule::SoftVote => self.greedy_mean(x, sigmoid),
            _ => self.probabilities(x),
        }
    }

    fn try_predict(&self, x: &dyn AsFeatures) -> Result<Array2<bool>> {
        if matches!(self.inference.rule, Rule::Greedy | Rule::SoftVote) {
            return Ok(self.decision_function(x)?.mapv(|share| share > 0.5));
        }
        self.distribution(x)?.predict()
    }

    fn probabilities(&self, x: &dyn AsFeatures) -> Result<Array2<f64>> {
        self.distribution(x)?.marginals()
    }

    fn selected_features(&self) -> Vec<usize> {
        let of_chains = self.chains.iter().map(|chain| chain.selected_features());
        let all: Vec<usize> = of_chains.flatten().collect();
        distinct(all.iter().copied(), self.nfeatures())
    }

    fn warnings(&self) -> Vec<Warning> {
        let mut seen = HashSet::new();
        let of_links = self.chains.iter().flat_map(|chain| chain.warnings());
        let of_links = of_links.filter(|warning| seen.insert(format!("{warning:?}")));
        self.data_warnings.iter().cloned().chain(of_links).collect()
    }
}
