//! Turning any learner's scores into probabilities.

use std::sync::Arc;

use super::SharedLearner;
use crate::data::Recipe;
use crate::error::{Error, Result, require_at_least, require_count};
use crate::learner::contract::{BinaryLearner, BinaryTask, Capabilities, Pruning};
use crate::learner::tuning::{BinaryFolds, evidence_weights, firth, row_weights};
use crate::model::{BinaryModel, CalibratedModel};
use crate::numeric::CERTAIN_SCORE;
use crate::parallel;

/// A learner whose scores become log-odds, so that an SVM can give probabilities and follow any
/// [`Inference`](crate::Inference).
///
/// This is Platt's method. The link is fitted on all the rows. It is also fitted once without each fold,
/// and a logistic curve through the held-out scores maps the first fit's scores to probabilities. Firth's
/// correction keeps that curve finite, and it never reverses the ranking. A label with a single row
/// of one value cannot be held out, and is calibrated on its training scores.
///
/// | Parameter | Default | Range |
/// |---|---|---|
/// | [`folds`](Self::folds) | 5 | at least 2 |
/// | [`seed`](Self::seed) | 0 | |
///
/// ```
/// use linfa_multilabel::{synthetic::ChainData, *};
///
/// let data = ChainData::new(200, 5, 3).generate()?;
/// let svm = Calibrated::new(LinearSvm::new());
/// let model = ClassifierChain::params(svm).inference(Inference::exact()).fit(&data)?;
/// assert!(model.probabilities(&data)?.iter().all(|p| (0.0..=1.0).contains(p)));
/// # Ok::<(), Error>(())
/// ```
#[doc(alias = "CalibratedClassifierCV", alias = "Platt")]
#[derive(Clone, Debug)]
#[must_use]
pub struct Calibrated {
    learner: SharedLearner,
    folds: usize,
    seed: u64,
}

impl Calibrated {
    pub(crate) fn around(learner: SharedLearner, (folds, seed): (usize, u64)) -> Self {
        Self {
            learner,
            folds,
            seed,
        }
    }

    /// Calibrates the links that `learner` fits.
    pub fn new(learner: impl BinaryLearner) -> Self {
        Self {
            learner: SharedLearner::new(learner),
            folds: 5,
            seed: 0,
        }
    }

    setters! {
        /// Sets the number of folds. A label with fewer rows of one value gets fewer.
        pub fn folds(folds: usize) => folds;

        /// Sets the seed of the folds.
        pub fn seed(seed: u64) => seed;
    }

    fn fit(&self, task: &BinaryTask<'_>) -> Result<Arc<dyn BinaryModel>> {
        task.check_cancelled()?;
        let mut models = (self.learner.fit_batch)(&[*task]);
        require_count("models from `fit_batch`", 1, models.len())?;
        models.remove(0)
    }

    /// Every row's score from a fit without the rows that `fold` holds out.
    fn scores_without(
        &self,
        task: &BinaryTask<'_>,
        folds: &BinaryFolds,
        fold: usize,
    ) -> Result<Vec<f64>> {
        let (held_out, rest): (Vec<usize>, Vec<usize>) =
            (0..task.targets().len()).partition(|&row| folds.holds_out(fold, row));
        let model = if self.learner.supports_weights {
            let mut weights = row_weights(task.targets(), task.weights(), false);
            held_out.iter().for_each(|&row| weights[row] = 0.0);
            self.fit(&task.with_weights(&weights)?)
        } else {
            let (data, parents) = (task.data().select_rows(&rest)?, task.inputs().parents());
            self.fit(&BinaryTask::new(&data, task.label(), parents, None))
        };
        scores(&*model?, task)
    }

    /// Each row's score from a fit without it, if there can be one.
    fn held_out_scores(&self, task: &BinaryTask<'_>, whole: &dyn BinaryModel) -> Result<Vec<f64>> {
        let (targets, groups) = (task.targets(), task.data().groups_or_rows());
        let Some(folds) = BinaryFolds::new(targets, task.weights(), &groups, self.folds, self.seed)
        else {
            return scores(whole, task);
        };
        let by_fold = parallel::try_map(folds.count(), |it| self.scores_without(task, &folds, it))?;
        let fold_of = |row| (0..folds.count()).find(|&fold| folds.holds_out(fold, row));
        Ok((0..targets.len())
            .map(|row| by_fold[fold_of(row).unwrap_or(0)][row])
            .collect())
    }
}

fn scores(model: &dyn BinaryModel, task: &BinaryTask<'_>) -> Result<Vec<f64>> {
    let mut scores = model.decision_function(&task.inputs())?.to_vec();
    require_count("scores from a link", task.targets().len(), scores.len())?;
    if let Some(row) = scores.iter().position(|score| score.is_nan()) {
        let row = task.data().records().origin(row);
        return Err(Error::numerical(format!(
            "row {row} (from 0) scores NaN, so it cannot be calibrated"
        )));
    }
    for score in scores.iter_mut().filter(|score| score.is_infinite()) {
        *score = CERTAIN_SCORE.copysign(*score);
    }
    Ok(scores)
}

impl BinaryLearner for Calibrated {
    type Model = CalibratedModel;

    fn fit_binary(&self, task: &BinaryTask<'_>) -> Result<CalibratedModel> {
        self.validate()?;
        let model = self.fit(task)?;
        let scores = self.held_out_scores(task, &*model)?;
        let weights = evidence_weights(task.targets(), task.weights(), task.data().shared_groups());
        let fit = |columns: &[&[f64]]| {
            let failure =
                || Error::numerical("its calibration did not converge; scale the features");
            firth::fit(columns, task.targets(), &weights).ok_or_else(failure)
        };
        let sloped = fit(&[&scores])?;
        let platt = match sloped.estimates[0] {
            Some((slope, _)) if slope > 0.0 => (slope, sloped.intercept),
            _ => (0.0, fit(&[])?.intercept),
        };
        Ok(CalibratedModel::new(model, platt))
    }

    fn validate(&self) -> Result<()> {
        require_at_least("folds", self.folds, 2)?;
        self.learner.validate()
    }

    fn supports_weights(&self) -> bool {
        self.learner.supports_weights
    }

    fn capabilities(&self) -> Capabilities {
        let inner = self.learner.capabilities.clone();
        let mut capabilities = inner.settings(self).probabilities(true);
        // An order search goes by a solver's own margins, but a bound is on the norm that calibration changes.
        (capabilities.pruning).take_if(|pruning| matches!(pruning, Pruning::Bound(_)));
        capabilities
    }

    fn recipe(&self) -> Option<Recipe> {
        let mut recipe = Recipe::of_part("Calibrated", &(self.folds, self.seed));
        recipe.set(".learner", self.learner.recipe.as_ref()?);
        Some(recipe)
    }
}
