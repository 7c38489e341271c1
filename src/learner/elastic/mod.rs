//! The elastic-net logistic learner of CCnet.

mod choice;
mod solver;

use choice::LinkSearch;
use solver::{Penalty, Settings};

use super::contract::{BinaryLearner, BinaryTask, Capabilities, Widen, fit_narrowed, guess};
use super::tuning::TuningRule;
use crate::data::{AsTrainingSet, ColumnStore, FeatureControl, Guess, TrainingSet, checks};
use crate::error::{
    Error, Result, require_at_least, require_between, require_index, require_not_negative,
    require_positive,
};
use crate::model::LinearModel;

pub use choice::PathPoint;

/// Logistic regression with an elastic-net penalty, which sets many weights to exactly 0.
///
/// It minimises `mean log loss + λ₁‖θ‖₁ + λ₂‖θ‖₂²`. In glmnet's terms, `λ₁ = αλ` and
/// `λ₂ = (1 − α)λ/2`. As in glmnet, `θ` weighs the inputs, parents included, as if they had unit
/// variance; the intercept is free; a constant input gets 0; and the model's weights are on the
/// inputs' own scale. Sparse data stays sparse. The lasso may share a weight among identical
/// inputs in any way, and an α below 1 shares it equally. An outlier inflates its feature's
/// variance, and so its penalty: the model then carries a warning.
///
/// | Parameter | Default | Range |
/// |---|---|---|
/// | [`alpha`](Self::alpha) | 1, the lasso | 0 to 1 |
/// | the penalty: [`bic`](Self::bic), [`cross_validated`](Self::cross_validated), [`lambda`](Self::lambda) or [`penalties`](Self::penalties), whichever is set last | BIC | |
/// | [`folds`](Self::folds) | 5 | at least 2 |
/// | [`seed`](Self::seed) | 0 | |
/// | [`control`](Self::control) | all features alike | |
/// | [`balanced`](Self::balanced) | false | |
/// | [`standardize`](Self::standardize) | true | |
/// | [`intercept`](Self::intercept) | true | |
/// | [`tolerance`](Self::tolerance) | 1e-7 | above 0 |
/// | [`max_iterations`](Self::max_iterations) | 200 | at least 1 |
///
/// ```
/// use linfa_multilabel::{synthetic::CcnetData, *};
///
/// let data = CcnetData::new(300).signal(2.0).generate()?;
/// let model = ClassifierChain::params(ElasticNet::new().alpha(0.9).lambda(0.12)).fit(&data)?;
/// assert_eq!(model.selected_features(), [0, 1, 2]);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias = "glmnet", alias = "lasso")]
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct ElasticNet {
    alpha: f64,
    strength: Strength,
    folds: usize,
    seed: u64,
    balanced: bool,
    control: FeatureControl,
    settings: Settings,
}

recorded!(ElasticNet {
    alpha,
    strength,
    folds,
    seed,
    balanced,
    control,
    settings
});

#[derive(Clone, Copy, Debug, PartialEq)]
enum Strength {
    Bic,
    CrossValidated(TuningRule),
    Lambda(f64),
    Penalties(Penalty),
}

recorded!(
    enum Strength {
        Bic,
        CrossValidated(rule),
        Lambda(lambda),
        Penalties(penalty),
    }
);

impl Default for ElasticNet {
    fn default() -> Self {
        Self::new()
    }
}

impl ElasticNet {
    /// The lasso, with λ chosen for each link by BIC.
    pub fn new() -> Self {
        Self {
            alpha: 1.0,
            strength: Strength::Bic,
            folds: 5,
            seed: 0,
            balanced: false,
            control: FeatureControl::new(),
            settings: Settings {
                standardize: true,
                intercept: true,
                tolerance: 1e-7,
                max_iterations: 200,
            },
        }
    }

    setters! {
        /// Sets α, the mix of the penalties: 1 is the lasso, and 0 is ridge.
        #[doc(alias = "l1_ratio")]
        pub fn alpha(alpha: f64) => alpha;

        /// Takes, for each link, the point of its [`path`](Self::path) that `rule` picks from the
        /// held-out log loss in stratified folds.
        ///
        /// A rare label gets no more folds than it has rows, and with one row it is left to BIC. The
        /// search ends ten points past the least loss, once the loss is 5% higher.
        pub fn cross_validated(rule: TuningRule) => strength = Strength::CrossValidated(rule);

        /// Fixes glmnet's λ, which must be finite and not negative.
        pub fn lambda(lambda: f64) => strength = Strength::Lambda(lambda);

        /// Sets the number of cross-validation folds.
        pub fn folds(folds: usize) => folds;

        /// Sets the seed of the cross-validation folds.
        pub fn seed(seed: u64) => seed;

        /// Keeps, prices or joins features. Those selected together are penalised as in the group lasso:
        /// by `λ₁·√k·‖θ‖₂`, where `k` is their number, less one if they are all of a column's levels.
        pub fn control(control: FeatureControl) => control;

        /// Reweights the rows so that a label's two classes count equally. Rare labels are then
        /// predicted more often, and their probabilities overstated.
        pub fn balanced(balanced: bool) => balanced;

        /// Sets whether the penalty applies to the weights of inputs scaled to unit variance, or to
        /// the weights as they are.
        pub fn standardize(standardize: bool) => settings.standardize;

        /// Sets whether there is a free intercept. With neither that nor standardising, a constant
        /// feature serves as a penalised intercept.
        #[doc(alias = "fit_intercept")]
        pub fn intercept(intercept: bool) => settings.intercept;

        /// Sets how far any optimality condition may be off, for inputs of unit variance.
        pub fn tolerance(tolerance: f64) => settings.tolerance;

        /// Sets the most Newton steps for each penalty tried.
        pub fn max_iterations(max_iterations: usize) => settings.max_iterations;
    }

    /// Takes, for each link, the point of its [`path`](Self::path) with the least BIC.
    ///
    /// BIC's `n` is the sum of the row weights. Weights that average under 1 are first scaled to
    /// average 1. In a group of `m` rows each then counts `1 / (1 + (m − 1)ρ)`, where `ρ` is the
    /// label's correlation within groups, so copies of a row count as one.
    ///
    /// The search leaves out the dear end of the path, once a later point could win only by
    /// shedding a quarter of the weights, or by making up the price of 50 weights.
    pub fn bic(mut self) -> Self {
        self.strength = Strength::Bic;
        self
    }

    /// Fixes λ₁ and λ₂, which must be finite and not negative. α then plays no part in a fit.
    pub fn penalties(mut self, l1: f64, l2: f64) -> Self {
        self.strength = Strength::Penalties(Penalty { l1, l2 });
        self
    }

    /// Fits `label` from the features and `parents` at each λ of glmnet's path.
    ///
    /// There are up to 100 values, evenly spaced in logarithm from the least that zeroes every
    /// weight down to 1e-4 of it, or 1e-2 with fewer rows than inputs, whatever their weights.
    /// The path ends early once 99.9% of the deviance is explained, or a step gains under 1e-5 of it.
    /// If a penalty factor is under the median one, the path is longer by their ratio.
    ///
    /// ```
    /// use linfa_multilabel::{BinaryModel, ElasticNet, synthetic::CcnetData};
    ///
    /// let data = CcnetData::new(200).generate()?;
    /// let path = ElasticNet::new().path(&data, 1, &[0])?;
    /// assert_eq!(path[0].model.used_inputs(), Some(vec![]));
    /// assert!(path[10].lambda < path[0].lambda && path[10].deviance < path[0].deviance);
    /// # Ok::<(), linfa_multilabel::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a parameter or the data is invalid, a label is out of range or repeated, `label` is
    /// constant, or the observer cancels.
    pub fn path(
        &self,
        data: &dyn AsTrainingSet,
        label: usize,
        parents: &[usize],
    ) -> Result<Vec<PathPoint>> {
        self.validate()?;
        let data = data.as_training_set()?.vectorised()?;
        data.require_finite()?;
        require_link(&data, label, parents)?;
        let narrowed = self.guess_parents(&data.narrowed(), parents)?;
        let weights = data.known_weights(label);
        let store = ColumnStore::shared(&narrowed, self.settings.intercept);
        let task = BinaryTask::new(&narrowed, label, parents, weights.as_deref());
        let mut path = self.search(&store, task)?.by_evidence().whole_path()?;
        if let Some(occurring) = data.few_occurring() {
            for point in &mut path {
                point.model.widen(&occurring, parents.len());
            }
        }
        Ok(path)
    }

    /// Fills in the unknown cells of `parents`, as a chain does.
    fn guess_parents<'a>(
        &self,
        data: &TrainingSet<'a>,
        parents: &[usize],
    ) -> Result<TrainingSet<'a>> {
        let mut guesses = Vec::new();
        for &parent in parents {
            let Some(weights) = data.known_weights(parent) else {
                continue;
            };
            let task = BinaryTask::new(data, parent, &[], Some(&weights));
            let guess = match data.constant_value(parent) {
                Some(value) => Guess::Values(vec![value; data.nrows()]),
                None => guess(&self.fit_task(task)?, data, parent)?,
            };
            guesses.push((parent, guess));
        }
        Ok(match guesses.is_empty() {
            true => data.clone(),
            false => data.with_guesses(guesses),
        })
    }

    fn fit_task(&self, task: BinaryTask<'_>) -> Result<LinearModel> {
        let store = ColumnStore::shared(task.data(), self.settings.intercept);
        let search = self.search(&store, task)?;
        match self.strength {
            Strength::Bic => search.by_evidence().by_bic(),
            Strength::CrossValidated(rule) => {
                search.by_cross_validation(rule, self.folds, self.seed)
            }
            Strength::Lambda(lambda) => search.at(Penalty::mixed(lambda, self.alpha)),
            Strength::Penalties(penalty) => search.at(penalty),
        }
    }

    fn search<'a>(&self, store: &'a ColumnStore, task: BinaryTask<'a>) -> Result<LinkSearch<'a>> {
        let control = self.control.resolve(task.data())?;
        LinkSearch::new(
            store,
            task,
            self.alpha,
            self.balanced,
            self.settings,
            control,
        )
    }
}

impl BinaryLearner for ElasticNet {
    type Model = LinearModel;

    fn fit_binary(&self, task: &BinaryTask<'_>) -> Result<LinearModel> {
        self.validate()?;
        Ok(fit_narrowed(&[*task], &|alone| Ok(vec![self.fit_task(alone[0])?]))?.remove(0))
    }

    fn validate(&self) -> Result<()> {
        require_between("alpha", self.alpha, 0.0, 1.0)?;
        self.control.validate()?;
        require_at_least("folds", self.folds, 2)?;
        require_positive("tolerance", self.settings.tolerance)?;
        require_at_least("max_iterations", self.settings.max_iterations, 1)?;
        match self.strength {
            Strength::Bic | Strength::CrossValidated(_) => Ok(()),
            Strength::Lambda(lambda) => require_not_negative("lambda", lambda),
            Strength::Penalties(Penalty { l1, l2 }) => {
                require_not_negative("l1", l1)?;
                require_not_negative("l2", l2)
            }
        }
    }

    fn supports_weights(&self) -> bool {
        true
    }

    fn capabilities(&self) -> Capabilities {
        let check = match self.strength {
            _ if self.settings.standardize => checks::extreme_values,
            Strength::Bic | Strength::CrossValidated(_) => checks::dominant_features,
            Strength::Lambda(_) | Strength::Penalties(_) => checks::unsuited_to_fixed_penalty,
        };
        Capabilities::new()
            .settings(self)
            .probabilities(true)
            .data_check(check)
            .lasso(self.control.clone())
    }

    recipe_of_part!(ElasticNet);
}

fn require_link(data: &TrainingSet<'_>, label: usize, parents: &[usize]) -> Result<()> {
    require_index("label", label, data.nlabels())?;
    let name = data.schema().label(label);
    for (at, &parent) in parents.iter().enumerate() {
        require_index("parent", parent, data.nlabels())?;
        if parent == label || parents[..at].contains(&parent) {
            let parent = data.schema().label(parent);
            let cause = format!("the link of label {name} holds label {parent} twice");
            return Err(Error::InvalidOrder { cause });
        }
    }
    match data.constant_value(label) {
        None => Ok(()),
        Some(_) => Err(Error::invalid_parameter(
            "label",
            name,
            "a label that takes both values",
        )),
    }
}
