//! Cross-validation: running jobs on every fold, and one estimator's scores and out-of-fold predictions.

use std::fmt::{self, Display};

use ndarray::{Array2, ArrayView2};

use super::evaluate::predict_for;

use crate::data::{AsTrainingSet, FeatureMatrix, TrainingSet};
use crate::error::{Named, Result};
use crate::evaluation::folds::{Folds, Split};
use crate::evaluation::metrics::{Evaluation, Mean, Metric};
use crate::model::{AnyModel, Estimator, FoldScores, MultiLabelModel, Needs, train_guarded};
use crate::observe::Stage;
use crate::parallel;
use crate::text_table::Table;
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
    estimator.validate()?;
    let train: &Trainer<'_> = &|_, data| train_guarded(estimator, data).map(AnyModel::new);
    Ok(cross_validate_each(1, train, data, folds, metrics)?.swap_remove(0))
}

pub(super) fn cross_validate_each(
    count: usize,
    train: &Trainer<'_>,
    data: &dyn AsTrainingSet,
    folds: &Folds,
    metrics: &[Metric],
) -> Result<Vec<CrossValidation>> {
    let data = data.as_training_set()?;
    metrics.iter().try_for_each(Metric::validate)?;
    let tested = run_folds(&data, folds, Stage::Validating, count, |fold, index| {
        let model = train(index, &fold.train)?;
        TestedFold::new(&model, fold, Needs::of(metrics), metrics)
    })?;
    let mut results = Vec::new();
    for folds in &tested {
        results.push(CrossValidation::new(&data, metrics, folds)?);
    }
    Ok(results)
}

/// Trains the estimator that has the given index. It hides the estimators' types, so that the code
/// around it is compiled once.
pub(super) type Trainer<'a> = dyn Fn(usize, &TrainingSet<'_>) -> Result<AnyModel> + Sync + 'a;

/// Each row's labels, scores and probabilities (if there are any) from a model that did not see it,
/// in the data's order. A [`RiskReport`](crate::analysis::RiskReport) reads these.
///
/// # Errors
/// As [`cross_validate`].
pub fn out_of_fold(
    estimator: &impl Estimator,
    data: &dyn AsTrainingSet,
    folds: &Folds,
) -> Result<Evaluation> {
    estimator.validate()?;
    let (data, needs) = (data.as_training_set()?, Needs::ALL);
    predict_out_of_fold(estimator, &data, folds, needs, Stage::Validating)
}

/// As [`out_of_fold`], with only the outputs that are needed, as one `stage` of the progress.
pub(crate) fn predict_out_of_fold(
    estimator: &impl Estimator,
    data: &TrainingSet<'_>,
    folds: &Folds,
    needs: Needs,
    stage: Stage,
) -> Result<Evaluation> {
    let tested = run_folds(data, folds, stage, 1, |fold, _| {
        TestedFold::new(&train_guarded(estimator, &fold.train)?, fold, needs, &[])
    })?;
    let mut evaluation = pool(data, &tested[0])?;
    evaluation.fold_features = tested[0].iter().map(|fold| fold.features.clone()).collect();
    Ok(evaluation)
}

/// What is kept of one fold's model.
struct TestedFold {
    /// The held-out rows, which `evaluation` is about.
    rows: Vec<usize>,
    evaluation: Evaluation,
    /// One per metric.
    measured: Vec<Mean>,
    nselected: usize,
    /// The selected features, if they are few. They are named, since each fold codes its own categories.
    features: Option<Vec<Named>>,
    warnings: Vec<Warning>,
}

impl TestedFold {
    fn new(
        model: &dyn MultiLabelModel,
        fold: &Fold<'_>,
        needs: Needs,
        metrics: &[Metric],
    ) -> Result<Self> {
        const MOST_NAMED: usize = 1000;
        let evaluation = fold.evaluate(model, needs)?;
        let mut measured = Vec::new();
        for metric in metrics {
            measured.push(measure_fold(metric, &evaluation)?);
        }
        let selected = model.selected_features();
        let named = selected.iter().map(|&it| model.schema().feature(it));
        Ok(Self {
            rows: fold.rows.clone(),
            evaluation,
            measured,
            nselected: selected.len(),
            features: (selected.len() <= MOST_NAMED).then(|| named.collect()),
            warnings: model.warnings(),
        })
    }
}

/// Joins the folds' predictions, in the order of the rows of `data`.
fn pool(data: &TrainingSet<'_>, folds: &[TestedFold]) -> Result<Evaluation> {
    let predicted = gather(data, folds, |fold| Some(fold.predicted()));
    Ok(Evaluation {
        scores: gather(data, folds, Evaluation::scores),
        probabilities: gather(data, folds, Evaluation::probabilities),
        ..beside_truth(data, predicted.expect("every fold has predictions"))?
    })
}

/// One output for all the rows, if every fold has it.
fn gather<T: Clone + Default>(
    data: &TrainingSet<'_>,
    folds: &[TestedFold],
    output: fn(&Evaluation) -> Option<ArrayView2<'_, T>>,
) -> Option<Array2<T>> {
    let nlabels = output(&folds[0].evaluation)?.ncols();
    let mut whole = Array2::default((data.nrows(), nlabels));
    for fold in folds {
        for (&row, values) in fold.rows.iter().zip(output(&fold.evaluation)?.rows()) {
            whole.row_mut(row).assign(&values);
        }
    }
    Some(whole)
}

/// An evaluation of predictions for all the rows of `data`, with its weights, groups and names.
pub(crate) fn beside_truth(data: &TrainingSet<'_>, predicted: Array2<bool>) -> Result<Evaluation> {
    let truth = data.labels().column_major();
    let truth = truth.as_standard_layout().into_owned();
    Ok(Evaluation {
        known: data.labels().known_cells(),
        rows: data.rows().clone(),
        label_names: data.schema().label_names.clone(),
        ..Evaluation::from_labels(truth, predicted)?
    })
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
    fn new(data: &TrainingSet<'_>, metrics: &[Metric], folds: &[TestedFold]) -> Result<Self> {
        let mut scores = Vec::new();
        for (at, metric) in metrics.iter().enumerate() {
            let measured = folds.iter().map(|fold| fold.measured[at]);
            scores.push(FoldScores::of(metric, measured)?);
        }
        let mut warnings = Vec::new();
        for (at, fold) in folds.iter().enumerate() {
            warnings.extend(fold.warnings.iter().map(|warning| (at, warning.clone())));
        }
        Ok(Self {
            scores,
            selected_features: FoldScores {
                name: "selected_features".into(),
                values: folds.iter().map(|it| Some(it.nselected as f64)).collect(),
                skipped: 0,
            },
            warnings,
            out_of_fold: pool(data, folds)?,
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

/// The most that the folds in progress may take together for their copies of the features.
/// One fold always runs, and its fit is still parallel.
const COPIES_BUDGET: usize = 256 << 20;

/// One fold's data. The jobs on a fold share the work that `train` caches.
pub(crate) struct Fold<'a> {
    pub(crate) train: TrainingSet<'a>,
    pub(crate) test: FeatureMatrix,
    /// The rows of `whole` that are held out.
    pub(crate) rows: Vec<usize>,
    whole: &'a TrainingSet<'a>,
}

impl Fold<'_> {
    /// The model's outputs on the held-out rows, beside their labels.
    pub(crate) fn evaluate(&self, model: &dyn MultiLabelModel, needs: Needs) -> Result<Evaluation> {
        let labels = self.whole.labels().select_rows(&self.rows);
        let mut evaluation = predict_for(model, &self.test, labels.row_major().clone(), needs)?;
        evaluation.known = labels.known_cells();
        let select = |weights: &[f64]| self.rows.iter().map(|&row| weights[row]).collect();
        evaluation.rows.weights = self.whole.weights().map(select);
        Ok(evaluation)
    }
}

/// Runs `job(fold, index)` for each fold and each index below `count`. The results come by index,
/// then by fold.
pub(crate) fn run_folds<T: Send>(
    data: &TrainingSet<'_>,
    folds: &Folds,
    stage: Stage,
    count: usize,
    job: impl Fn(&Fold<'_>, usize) -> Result<T> + Sync,
) -> Result<Vec<Vec<T>>> {
    /// The truth and the prediction, in the folds and pooled.
    const BYTES_PER_CELL: f64 = 4.0;
    let bytes = BYTES_PER_CELL * data.nrows() as f64 * data.nlabels() as f64;
    let instead = "hold out a test set, and use `validation::score`";
    (data.limits()).require_memory(bytes, "the out-of-fold predictions", instead)?;
    let assigned = folds.assign(data)?;
    data.encode_texts()?;
    data.observer().begin(stage, folds.count() * count)?;
    let threads = parallel::threads();
    let at_once = (COPIES_BUDGET / copy_bytes(data)).clamp(1, threads);
    let by_fold = parallel::try_map_limited(folds.count(), at_once, &|fold| {
        let split = Split::of(&assigned, fold);
        let fold = Fold {
            train: data.muted().select_rows(&split.train)?,
            test: data.records().select_rows(&split.test)?,
            rows: split.test,
            whole: data,
        };
        parallel::try_map_limited(count, threads, &|index| {
            data.observer().poll()?;
            let result = job(&fold, index)?;
            data.observer().advance(1)?;
            Ok(result)
        })
    })?;
    let mut by_index: Vec<Vec<T>> = (0..count).map(|_| Vec::new()).collect();
    for results in by_fold {
        for (list, result) in by_index.iter_mut().zip(results) {
            list.push(result);
        }
    }
    Ok(by_index)
}

fn copy_bytes(data: &TrainingSet<'_>) -> usize {
    let features = data.records();
    let copies = 1 + usize::from(features.is_sparse());
    features.stored_bytes().len() * copies + data.nrows() * data.nlabels()
}

impl FoldScores {
    pub(crate) fn of(metric: &Metric, folds: impl Iterator<Item = Mean> + Clone) -> Result<Self> {
        let scores = Self {
            name: metric.to_string(),
            values: folds.clone().map(|mean| mean.value()).collect(),
            skipped: folds.map(|mean| mean.skipped()).sum(),
        };
        if scores.defined().count() == 0 {
            return Err(metric.undefined());
        }
        Ok(scores)
    }
}

/// A metric on one fold, which has no value if no held-out row counts.
pub(crate) fn measure_fold(metric: &Metric, fold: &Evaluation) -> Result<Mean> {
    if (0..fold.truth.nrows()).all(|row| fold.row_weight(row) == 0.0) {
        return Ok(Mean::default());
    }
    metric.measure(fold)
}
