//! Out-of-fold predictions, back in the order of the data's rows.

use ndarray::{Array2, ArrayView2};

use super::run_folds;
use crate::data::{AsTrainingSet, TrainingSet};
use crate::error::Result;
use crate::evaluation::folds::Folds;
use crate::evaluation::metrics::{Evaluation, Needs};
use crate::model::{Estimator, MultiLabelModel, train_guarded};
use crate::observe::Stage;

/// Each row's labels, scores and probabilities (if there are any) from a model that did not see it,
/// in the data's order. A [`RiskReport`](crate::analysis::RiskReport) reads these.
///
/// # Errors
/// As [`cross_validate`](super::cross_validate).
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
    const MOST_REMEMBERED: usize = 1000;
    let parts = run_folds(data, folds, stage, 1, |fold, _| {
        let model = train_guarded(estimator, &fold.train)?;
        // By name, since each fold codes its own categories.
        let selected = Some(model.selected_features()).filter(|it| it.len() <= MOST_REMEMBERED);
        let names = selected.map(|all| all.iter().map(|&it| model.schema().feature(it)).collect());
        Ok((fold.rows.clone(), fold.evaluate(&model, needs)?, names))
    })?;
    Ok(Evaluation {
        fold_features: parts[0].iter().map(|part| part.2.clone()).collect(),
        ..pool(
            data,
            parts[0].iter().map(|(rows, part, _)| (&rows[..], part)),
        )?
    })
}

/// Joins evaluations, each with the rows of `data` that it is about.
pub(super) fn pool<'a>(
    data: &TrainingSet<'_>,
    parts: impl Iterator<Item = (&'a [usize], &'a Evaluation)> + Clone,
) -> Result<Evaluation> {
    let numbers = |output: fn(&Evaluation) -> Option<ArrayView2<'_, f64>>| {
        let parts = (parts.clone()).map(|(rows, part)| Some((rows, output(part)?)));
        Some(gather(data, parts.collect::<Option<Vec<_>>>()?))
    };
    let predicted = parts.clone().map(|(rows, part)| (rows, part.predicted()));
    Ok(Evaluation {
        scores: numbers(Evaluation::scores),
        probabilities: numbers(Evaluation::probabilities),
        ..beside_truth(data, gather(data, predicted))?
    })
}

/// Predictions for all the rows of `data`, with all that it knows of them.
pub(crate) fn beside_truth(data: &TrainingSet<'_>, predicted: Array2<bool>) -> Result<Evaluation> {
    let truth = data
        .labels()
        .column_major()
        .as_standard_layout()
        .into_owned();
    Ok(Evaluation {
        known: data.labels().known_cells(),
        rows: data.rows().clone(),
        label_names: data.schema().label_names.clone(),
        ..Evaluation::from_labels(truth, predicted)?
    })
}

fn gather<'a, T: Clone + Default + 'a>(
    data: &TrainingSet<'_>,
    parts: impl IntoIterator<Item = (&'a [usize], ArrayView2<'a, T>)>,
) -> Array2<T> {
    let mut whole = Array2::default((data.nrows(), data.nlabels()));
    for (rows, part) in parts {
        for (&row, values) in rows.iter().zip(part.rows()) {
            whole.row_mut(row).assign(&values);
        }
    }
    whole
}
