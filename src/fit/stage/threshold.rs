//! Choosing a second stage's one threshold, without a table of all the held-out rows by all the labels.

use ndarray::Array2;

use super::cells::HeldOutCells;
use super::regression::StageFit;
use crate::data::TrainingSet;
use crate::error::Result;
use crate::evaluation::metrics::{ListedCell, Metric, Optimum};
use crate::evaluation::validation::beside_truth;
use crate::numeric::sigmoid;

/// The thresholds that are tried are multiples of one over this.
const STEPS: usize = 100;
/// A custom metric needs whole tables, so it gets only the rows that have this many cells.
const MOST_CUSTOM_CELLS: usize = 1 << 20;

/// A cell that is true, or that some rule predicts.
struct RatedCell {
    cell: ListedCell,
    probability: f64,
    is_likeliest: bool,
}

/// The threshold that is best for `metric`, and whether each row should get at least one label. Of equally good
/// rules it takes the nearest to the labels above ½. `rows` are those of `held_out`.
pub(super) fn best_rule(
    fit: &StageFit,
    held_out: &HeldOutCells,
    rows: &TrainingSet<'_>,
    metric: &Metric,
) -> Result<(f64, bool)> {
    let metric = match metric.optimum() {
        _ if !metric.reads_label_sets() => &Metric::micro_f1(),
        Some(Optimum::Marginals) => return Ok((0.5, false)),
        _ => metric,
    };
    // Under that metric an empty row scores 0 whatever is predicted. Under others, chance should not force labels on it.
    let ignores_empty_rows = metric.optimum()
        == Some(Optimum::ExpectedF1 {
            empty_is_perfect: false,
        });
    let may_force = ignores_empty_rows || rows.rows_have_labels();
    let mut rated = rated_cells(fit, held_out);
    let mut rows = rows.clone();
    if metric.is_custom() {
        let count = MOST_CUSTOM_CELLS.div_ceil(rows.nlabels());
        rows = rows.select_rows(&Vec::from_iter(0..count.min(rows.nrows())))?;
        rated.retain(|it| it.cell.row < count);
    }
    let mut measure = measure(metric, &rows, &rated)?;
    let mut steps = Vec::from_iter(1..STEPS);
    steps.sort_by_key(|step| step.abs_diff(STEPS / 2));
    let (mut best, mut best_merit) = ((0.5, false), f64::NEG_INFINITY);
    for at_least_one in [false].into_iter().chain(may_force.then_some(true)) {
        for threshold in steps.iter().map(|&step| step as f64 / STEPS as f64) {
            rows.observer().poll()?;
            let predict = |it: &RatedCell| ListedCell {
                predicted: it.probability > threshold || (at_least_one && it.is_likeliest),
                ..it.cell
            };
            let merit =
                measure(&Vec::from_iter(rated.iter().map(predict)))?.map(|it| metric.merit(it));
            if let Some(merit) = merit.filter(|&merit| merit > best_merit) {
                (best, best_merit) = ((threshold, at_least_one), merit);
            }
        }
    }
    Ok(best)
}

fn rated_cells(fit: &StageFit, held_out: &HeldOutCells) -> Vec<RatedCell> {
    let mut rated = Vec::new();
    for cells in held_out.cells.chunk_by(|a, b| a.row == b.row) {
        let probabilities = Vec::from_iter(cells.iter().map(|cell| match cell.is_candidate {
            true => sigmoid(fit.log_odds(held_out, cell)),
            false => 0.0,
        }));
        let likeliest = crate::numeric::greatest(&probabilities, 1)[0];
        for (at, (cell, probability)) in cells.iter().zip(probabilities).enumerate() {
            let is_likeliest = at == likeliest && cell.is_candidate;
            if cell.truth || is_likeliest || probability * STEPS as f64 > 1.0 {
                let cell = ListedCell {
                    row: cell.row,
                    label: cell.label,
                    truth: cell.truth,
                    predicted: false,
                };
                rated.push(RatedCell {
                    cell,
                    probability,
                    is_likeliest,
                });
            }
        }
    }
    rated
}

type Measure<'a> = Box<dyn FnMut(&[ListedCell]) -> Result<Option<f64>> + 'a>;

/// Gives the metric of the `rows` from those of their cells that are true or predicted.
fn measure<'a>(
    metric: &'a Metric,
    rows: &TrainingSet<'_>,
    rated: &[RatedCell],
) -> Result<Measure<'a>> {
    let shape = (rows.nrows(), rows.nlabels());
    if !metric.is_custom() {
        let weights = Vec::from_iter((0..shape.0).map(|row| rows.weight(row)));
        return Ok(Box::new(move |cells| {
            Ok(metric.of_listed_cells(cells, &weights, shape.1))
        }));
    }
    let mut probabilities = Array2::zeros(shape);
    (rated.iter()).for_each(|it| probabilities[[it.cell.row, it.cell.label]] = it.probability);
    let evaluation = beside_truth(rows, Array2::default(shape))?.with_scores(&probabilities)?;
    let mut evaluation = evaluation.with_probabilities(&probabilities)?;
    Ok(Box::new(move |cells| {
        (cells.iter()).for_each(|it| evaluation.predicted[[it.row, it.label]] = it.predicted);
        Ok(metric.measure(&evaluation)?.value())
    }))
}
