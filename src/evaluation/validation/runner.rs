//! Running jobs on every fold, in parallel and in bounded memory.

use super::evaluate::predict_for;
use crate::data::{FeatureMatrix, TrainingSet};
use crate::error::Result;
use crate::evaluation::folds::{Folds, Split};
use crate::evaluation::metrics::{Evaluation, Mean, Metric};
use crate::model::{FoldScores, MultiLabelModel, Needs};
use crate::observe::Stage;
use crate::parallel;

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
    data.observer().begin(stage, folds.count() * count)?;
    let threads = rayon::current_num_threads();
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
