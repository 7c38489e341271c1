//! Cross-validation of one estimator.

use std::fmt::{self, Display};

use super::pool::pool;
use super::runner::Fold;
use super::{FoldScores, measure_fold, run_folds};
use crate::data::{AsTrainingSet, TrainingSet};
use crate::error::Result;
use crate::evaluation::folds::Folds;
use crate::evaluation::metrics::{Evaluation, Mean, Metric, Needs, Table};
use crate::model::{Estimator, MultiLabelModel, train_guarded};
use crate::observe::Stage;
use crate::warning::Warning;

/// Trains `estimator` on all folds but one and scores it on that one, for each fold in parallel.
///
/// Names travel with the rows, a group stays in one fold, and weights count in both fitting and
/// scoring. Unknown labels are not scored. An observer on the
/// data hears of each finished fold, and can cancel at any time.
///
/// ```
/// use linfa_multilabel::validation::{Folds, cross_validate};
/// use linfa_multilabel::{MultiLabelData, metrics::Metric, ndarray::array, presets};
///
/// let x = array![[-3.0], [-2.0], [-1.0], [1.0], [2.0], [3.0]];
/// let y = array![[1, 0], [1, 0], [1, 0], [0, 1], [0, 1], [0, 1]];
/// let data = MultiLabelData::new(x, &y)?;
///
/// let metrics = [Metric::example_f1(), Metric::hamming_loss()];
/// let result = cross_validate(&presets::cc(), &data, &Folds::stratified(3), &metrics)?;
/// assert_eq!(result.scores()[0].mean(), 1.0);
/// println!("{result}");
/// # Ok::<(), linfa_multilabel::Error>(())
/// ```
///
/// # Errors
/// If a parameter or the data is invalid, a metric has a value in no fold, or the observer
/// cancels. An error about a row gives its number in `data`.
#[doc(alias = "cross_val_score", alias = "cross_val_predict")]
pub fn cross_validate(
    estimator: &impl Estimator,
    data: &dyn AsTrainingSet,
    folds: &Folds,
    metrics: &[Metric],
) -> Result<CrossValidation> {
    let mut results = cross_validate_each(&[estimator], &data.as_training_set()?, folds, metrics)?;
    Ok(results.swap_remove(0))
}

pub(super) fn cross_validate_each(
    estimators: &[&impl Estimator],
    data: &TrainingSet<'_>,
    folds: &Folds,
    metrics: &[Metric],
) -> Result<Vec<CrossValidation>> {
    estimators.iter().try_for_each(|each| each.validate())?;
    metrics.iter().try_for_each(Metric::validate)?;
    let count = estimators.len();
    let tested = run_folds(data, folds, Stage::Validating, count, |fold, index| {
        Tested::new(
            &train_guarded(estimators[index], &fold.train)?,
            fold,
            metrics,
        )
    })?;
    let summarise = |folds| CrossValidation::new(data, metrics, folds);
    tested.into_iter().map(summarise).collect()
}

/// What is kept of one fold's model.
struct Tested {
    rows: Vec<usize>,
    evaluation: Evaluation,
    measured: Vec<Mean>,
    selected: usize,
    warnings: Vec<Warning>,
}

impl Tested {
    fn new(model: &dyn MultiLabelModel, fold: &Fold<'_>, metrics: &[Metric]) -> Result<Self> {
        let evaluation = fold.evaluate(model, Needs::of(metrics))?;
        let measured = metrics.iter().map(|each| measure_fold(each, &evaluation));
        Ok(Self {
            rows: fold.rows.clone(),
            measured: measured.collect::<Result<_>>()?,
            evaluation,
            selected: model.selected_features().len(),
            warnings: model.warnings(),
        })
    }
}

/// The result of [`cross_validate`]. It prints as a table.
#[derive(Clone, Debug, PartialEq)]
pub struct CrossValidation {
    scores: Vec<FoldScores>,
    selected_features: FoldScores,
    warnings: Vec<(usize, Warning)>,
    out_of_fold: Evaluation,
}

impl CrossValidation {
    fn new(data: &TrainingSet<'_>, metrics: &[Metric], folds: Vec<Tested>) -> Result<Self> {
        let scores = metrics
            .iter()
            .enumerate()
            .map(|(at, metric)| FoldScores::of(metric, folds.iter().map(|fold| fold.measured[at])));
        let selected_features = FoldScores {
            name: "selected_features".into(),
            values: folds.iter().map(|f| Some(f.selected as f64)).collect(),
            skipped: 0,
        };
        let warnings = folds.iter().enumerate().flat_map(|(at, fold)| {
            let warnings = fold.warnings.iter();
            warnings.map(move |warning| (at, warning.clone()))
        });
        Ok(Self {
            scores: scores.collect::<Result<_>>()?,
            selected_features,
            warnings: warnings.collect(),
            out_of_fold: pool(
                data,
                folds.iter().map(|fold| (&fold.rows[..], &fold.evaluation)),
            )?,
        })
    }

    /// The scores, in the order of the metrics.
    pub fn scores(&self) -> &[FoldScores] {
        &self.scores
    }

    /// The number of features that each fold's model depends on.
    pub fn selected_features(&self) -> &FoldScores {
        &self.selected_features
    }

    /// What the fits noticed, each with its fold, from 0.
    pub fn warnings(&self) -> &[(usize, Warning)] {
        &self.warnings
    }

    /// Every row's prediction by the model that did not see it, in the data's order. It has scores
    /// and probabilities only if one of the metrics reads them.
    pub fn out_of_fold(&self) -> &Evaluation {
        &self.out_of_fold
    }
}

impl Display for CrossValidation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = Table::default();
        for scores in &self.scores {
            table.push(scores.name(), [scores]);
        }
        let selected = &self.selected_features;
        table.push(selected.name(), [format!("{selected:.1}")]);
        write!(f, "{table}")?;
        let mut notes = self.scores.iter().filter_map(FoldScores::note);
        notes.try_for_each(|note| write!(f, "\n{note}"))
    }
}
