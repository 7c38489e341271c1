//! An ensemble of logistic chains that tunes itself.

use super::search::LinkTuner;
use crate::data::TrainingSet;
use crate::error::{Result, require_at_least};
use crate::evaluation::metrics::ZeroDivision;
use crate::model::{EnsembleChain, Estimator, Inference, Pipeline, impl_fit};

/// The parameters of [`presets::auto_f1`](crate::presets::auto_f1) and
/// [`presets::auto_subset`](crate::presets::auto_subset): an ensemble of ridge logistic chains
/// that tunes itself on the training rows.
///
/// Three choices are made, each by one chain's log loss on its 16 commonest labels, in 4-fold
/// cross-validation that stops once 2,000 rows have been held out:
///
/// 1. The features' scale: unit range, unit variance or, for sparse counts, TF-IDF.
/// 2. One C for all links, along a warm-started path. The parent labels always get C = 3.
/// 3. Whether to refit each link with less penalty on the features that its first fit found
///    useful, and more on the rest. That helps where few features matter.
///
/// The model is a [`Pipeline`] around an [`EnsembleChain`], with a
/// [`TfIdf`](crate::transform::TfIdf) step if that was chosen. Any other scaling is folded into
/// the weights. For missing values, put these parameters in a pipeline that imputes.
///
/// | Parameter | Default | Range |
/// |---|---|---|
/// | [`chains`](Self::chains) | 1000 / labels, kept within 2 to 10 | at least 1 |
/// | [`seed`](Self::seed) | 0 | |
/// | [`inference`](Self::inference) | the preset's | |
/// | [`zero_division`](Self::zero_division) | [`ZeroDivision::EmptyIsPerfect`] | |
///
/// ```
/// use linfa_multilabel::{synthetic::ChainData, *};
///
/// let data = ChainData::new(200, 10, 4).generate()?;
/// let model = presets::auto_f1().fit(&data)?;
/// assert!(metrics::micro_f1(data.targets()?, &model.try_predict(&data)?)? > 0.7);
///
/// let ensemble: &EnsembleChain = model.model().downcast_ref().expect("an ensemble");
/// let likeliest = ensemble.distribution(&model.transform(&data)?)?.likeliest(3)?;
/// assert_eq!(likeliest[0].len(), 3);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct AutoParams {
    inference: Inference,
    chains: Option<usize>,
    seed: u64,
}

impl AutoParams {
    pub(crate) fn new(inference: Inference) -> Self {
        Self {
            inference,
            chains: None,
            seed: 0,
        }
    }

    setters! {
        /// Sets the number of chains.
        pub fn chains(chains: usize) => chains = Some(chains);

        /// Sets the seed of the folds and of the label orders.
        pub fn seed(seed: u64) => seed;

        /// Sets the rule by which the model predicts. The tuning does not depend on it.
        pub fn inference(inference: Inference) => inference;

        /// Sets the rule for 0/0 that the F-measure maximiser aims at. Under [`ZeroDivision::Zero`] an empty
        /// prediction never scores, so every row gets a label.
        pub fn zero_division(rule: ZeroDivision) => inference.empty_is_perfect = rule != ZeroDivision::Zero;
    }
}

pub(super) fn usual_chains(data: &TrainingSet<'_>) -> usize {
    (1000 / data.nlabels()).clamp(2, 10)
}

/// Refuses at once what would need tables of all the rows by all the labels that are too large.
pub(super) fn require_room(data: &TrainingSet<'_>) -> Result<()> {
    const BYTES_PER_CELL: f64 = 16.0;
    const STEPS_PER_CELL: f64 = 10_000.0;
    let (nrows, nlabels) = (data.nrows(), data.nlabels());
    let cells = nrows as f64 * nlabels as f64;
    let size = format!("{nrows} rows and {nlabels} labels");
    let instead = "use `many_labels`, or keep only the commonest labels with `top_labels`";
    let (bytes, steps) = (BYTES_PER_CELL * cells, STEPS_PER_CELL * cells);
    (data.limits()).require_memory(bytes, &format!("tuning on {size}"), instead)?;
    (data.limits()).require_work(steps, &format!("to tune on {size}"), instead)
}

impl Estimator for AutoParams {
    type Model = Pipeline;

    fn train(&self, data: &TrainingSet<'_>) -> Result<Pipeline> {
        self.validate()?;
        require_room(data)?;
        let data = &data.with_mean_weight_of_one()?.vectorised()?.fenced()?;
        data.require_finite()?;
        let narrowed = data.narrowed();
        let tuned = LinkTuner::new(&narrowed, self.seed).linear(&narrowed)?;
        let chains = self.chains.unwrap_or(usual_chains(data));
        let ensemble = EnsembleChain::params(tuned.learner.clone())
            .chains(chains)
            .seed(self.seed);
        let pipeline = Pipeline::params(ensemble.inference(self.inference));
        tuned.add_step(pipeline).train(data)
    }

    fn validate(&self) -> Result<()> {
        require_at_least("chains", self.chains.unwrap_or(1), 1)?;
        self.inference.validate()
    }
}

impl_fit!(AutoParams);
