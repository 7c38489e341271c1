//! Finding the thresholds that are best for a metric, or that bound the share of true labels missed.
//!
//! A sweep lowers a threshold past one cell after another, and a running tally gives the metric at
//! each cut in constant time. So trying every threshold costs about as much as sorting the cells.

use std::ops::Range;

use ndarray::{Array2, ArrayView2};

use crate::data::TrainingSet;
use crate::error::{Error, Result};
use crate::evaluation::metrics::{Evaluation, Metric, Tally};
use crate::model::{Basis, no_probabilities, passing, top_labels, with_fallback};
use crate::numeric::sort_by_value;
use crate::observe::Observer;

/// With fewer rows of either kind, a label's own threshold would be fitted to noise.
pub(crate) const FEWEST_FOR_THRESHOLD: usize = 5;
const MOST_PASSES: usize = 5;
/// A smaller relative gain may be the tally's rounding.
const LEAST_GAIN: f64 = 1e-10;
/// A custom metric is computed afresh, so only each time that 1/32 more cells are predicted.
const CUSTOM_SPACING: usize = 32;

struct ScoredLabel {
    value: f64,
    row: u32,
    label: u32,
}

/// The thresholds on `basis` that are best for `metric`: one for all the labels, unless `per_label`.
pub(crate) fn tune_thresholds(
    held_out: Evaluation,
    metric: &Metric,
    basis: Basis,
    (per_label, at_least_one): (bool, bool),
    observer: &Observer<'_>,
) -> Result<Vec<f64>> {
    let mut search = ThresholdSearch::new(held_out, metric, basis, at_least_one)?;
    search.sweep(0..search.thresholds.len(), observer)?;
    if per_label {
        search.tune_per_label(observer)?;
    }
    Ok(search.thresholds)
}

struct ThresholdSearch<'a> {
    metric: &'a Metric,
    values: Array2<f64>,
    /// No threshold is lower than this.
    floor: f64,
    thresholds: Vec<f64>,
    /// Its predictions follow the sweep.
    evaluation: Evaluation,
    tally: Option<Tally>,
    /// By row: how many labels are above their thresholds.
    passing: Vec<usize>,
    /// By row: the label that it gets if none is.
    fallbacks: Option<Vec<usize>>,
}

impl<'a> ThresholdSearch<'a> {
    fn new(
        mut evaluation: Evaluation,
        metric: &'a Metric,
        basis: Basis,
        at_least_one: bool,
    ) -> Result<Self> {
        let (values, floor, start) = match basis {
            Basis::Probabilities => (evaluation.probabilities.clone(), 0.0, 0.5),
            Basis::Scores => (evaluation.scores.clone(), f64::NEG_INFINITY, 0.0),
        };
        let values = values.ok_or_else(no_probabilities)?;
        let thresholds = vec![start; values.ncols()];
        evaluation.predicted = with_fallback(
            passing(values.view(), &thresholds),
            at_least_one.then_some(values.view()),
        );
        let rows = || values.rows().into_iter();
        let passing = rows().map(|row| row.iter().filter(|&&value| value > start).count());
        Ok(Self {
            metric,
            floor,
            thresholds,
            tally: metric.tally(&evaluation),
            evaluation,
            passing: passing.collect(),
            fallbacks: at_least_one.then(|| rows().map(|row| top_labels(row, 1)[0]).collect()),
            values,
        })
    }

    fn tune_per_label(&mut self, observer: &Observer<'_>) -> Result<()> {
        let labels = 0..self.thresholds.len();
        let labels: Vec<usize> = labels.filter(|&label| self.has_evidence(label)).collect();
        for _ in 0..MOST_PASSES {
            let mut moved = false;
            for &label in &labels {
                moved |= self.sweep(label..label + 1, observer)?;
            }
            if !moved {
                break;
            }
        }
        Ok(())
    }

    fn has_evidence(&self, label: usize) -> bool {
        let truth = self.evaluation.truth.column(label);
        [false, true].into_iter().all(|value| {
            let counts =
                |&row: &usize| truth[row] == value && self.evaluation.cell_weight(row, label) > 0.0;
            (0..truth.len()).filter(counts).count() >= FEWEST_FOR_THRESHOLD
        })
    }

    /// Moves the threshold that `labels` share to its best place. Returns whether it moved.
    fn sweep(&mut self, labels: Range<usize>, observer: &Observer<'_>) -> Result<bool> {
        observer.poll()?;
        let cells = self.descending_cells(labels.clone());
        let old = self.thresholds[labels.start];
        let passing = |threshold: f64| cells.partition_point(|cell| cell.value > threshold);
        let (mut best, mut best_merit) = (old, self.merit(observer)?);
        self.set(&cells[..passing(old)], false);

        let (mut cut, mut next_trial) = (0, 0);
        for tie in [&[][..]]
            .into_iter()
            .chain(cells.chunk_by(|a, b| a.value == b.value))
        {
            self.set(tie, true);
            cut += tie.len();
            if self.tally.is_none() && cut < next_trial && cut < cells.len() {
                continue;
            }
            next_trial = cut + cut / CUSTOM_SPACING;
            let merit = self.merit(observer)?;
            if merit - best_merit > LEAST_GAIN * merit.abs() {
                let highest_off = cells.get(cut).map_or(self.floor, |cell| cell.value);
                best = between(highest_off, tie.first().map(|cell| cell.value));
                best_merit = merit;
            }
        }
        self.set(&cells[passing(best)..], false);
        self.thresholds[labels].fill(best);
        Ok(best != old)
    }

    /// The cells that count, and that a threshold can turn both on and off.
    fn descending_cells(&self, labels: Range<usize>) -> Vec<ScoredLabel> {
        let rows = (0..self.values.nrows()).filter(|&row| self.evaluation.weight(row) > 0.0);
        let cell = |row: usize, label: usize| ScoredLabel {
            value: self.values[[row, label]],
            row: row as u32,
            label: label as u32,
        };
        let mut cells: Vec<ScoredLabel> = rows
            .flat_map(|row| labels.clone().map(move |label| cell(row, label)))
            .filter(|cell| cell.value > self.floor && cell.value < f64::INFINITY)
            .collect();
        cells.sort_unstable_by(|a, b| b.value.total_cmp(&a.value));
        cells
    }

    /// Takes cells across their threshold, up or down.
    fn set(&mut self, cells: &[ScoredLabel], on: bool) {
        for cell in cells {
            let row = cell.row as usize;
            let before = self.passing[row];
            self.passing[row] = if on { before + 1 } else { before - 1 };
            self.flip(row, cell.label as usize);
            if let Some(fallbacks) = &self.fallbacks
                && before.min(self.passing[row]) == 0
            {
                self.flip(row, fallbacks[row]);
            }
        }
    }

    fn flip(&mut self, row: usize, label: usize) {
        self.evaluation.predicted[[row, label]] ^= true;
        if let Some(tally) = &mut self.tally {
            tally.flipped(&self.evaluation, row, label);
        }
    }

    fn merit(&self, observer: &Observer<'_>) -> Result<f64> {
        let mean = match &self.tally {
            Some(tally) => tally.mean(),
            None => observer
                .poll()
                .and_then(|()| self.metric.measure(&self.evaluation))?,
        };
        let merit = mean.value().map(|value| self.metric.merit(value));
        Ok(merit.unwrap_or(f64::NEG_INFINITY))
    }
}

/// A threshold that `lowest_on` is above and `highest_off` is not, halfway if it can be.
fn between(highest_off: f64, lowest_on: Option<f64>) -> f64 {
    let Some(on) = lowest_on else {
        return highest_off;
    };
    let halfway = match highest_off {
        f64::NEG_INFINITY => on - 1.0,
        off => off.midpoint(on),
    };
    halfway.min(on.next_down())
}

/// The highest threshold on `values` that misses at most `share` in expectation. They are a model's
/// outputs for `held_out`, on which it did not train. This is conformal risk control (Angelopoulos, Bates, Fisch,
/// Lei & Schuster, 2024).
///
/// A group is one draw, whose loss is the mean over its rows that have a true label. The next draw is
/// allowed for as if it were the heaviest, and had all its labels missed.
pub(super) fn conformal_threshold(
    values: ArrayView2<'_, f64>,
    held_out: &TrainingSet<'_>,
    share: f64,
) -> Result<f64> {
    let sets = held_out.labels().label_sets();
    let labelled = held_out.counted_rows().filter(|&row| !sets[row].is_empty());
    let draws = held_out.groups_or_rows().gather(labelled);
    let (mut cells, mut total, mut heaviest) = (Vec::new(), 0.0, 0.0_f64);
    for rows in &draws {
        let part = |&row: &usize| held_out.weight(row) / rows.len() as f64;
        for row in rows {
            let mass = part(row) / sets[*row].len() as f64;
            cells.extend(
                sets[*row]
                    .iter()
                    .map(|&label| (values[[*row, label]], mass)),
            );
        }
        let weight: f64 = rows.iter().map(part).sum();
        (total, heaviest) = (total + weight, heaviest.max(weight));
    }
    // The slack keeps rounding from refusing a share that is met exactly.
    let mut allowed = share * (1.0 + 1e-12) * (total + heaviest) - heaviest;
    if draws.is_empty() || allowed < 0.0 {
        let least = if draws.is_empty() {
            1.0
        } else {
            heaviest / (total + heaviest)
        };
        let expected = format!(
            "at least {least:.3}, since only {} held-out rows (or groups) have a label",
            draws.len()
        );
        return Err(Error::invalid_parameter("miss_at_most", share, expected));
    }
    sort_by_value(&mut cells, |cell| cell.0);
    let mut lowest_found = f64::MAX;
    for (value, mass) in cells {
        (lowest_found, allowed) = (value, allowed - mass);
        if allowed < 0.0 {
            break;
        }
    }
    if lowest_found == f64::NEG_INFINITY {
        let expected = "more, since the model ranks too many true labels last, or under a rival in an exclusive group";
        return Err(Error::invalid_parameter("miss_at_most", share, expected));
    }
    Ok(lowest_found.next_down())
}
