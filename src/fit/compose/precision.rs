//! The lowest threshold at which held-out rows show that the predicted labels are right often enough.
//!
//! Each threshold is a hypothesis, "its precision is too low", and the one that is taken must be rejected with the
//! stated confidence although many are tried (Learn then Test: Angelopoulos, Bates, Candès, Jordan & Lei, 2021). They are
//! tested from the highest down until one fails. That starts afresh at a few places, which share the risk, so that one
//! confident mistake does not end the search.

use crate::data::TrainingSet;
use crate::error::Result;
use crate::model::{Basis, MultiLabelModel};
use crate::numeric::sort_by_value;
use crate::parallel::rows_per_block;

/// The places at which the tests start afresh.
const STARTS: usize = 5;
/// A threshold is tested each time that one in so many more labels are predicted.
const SPACING: usize = 32;

/// A known label of a held-out row.
struct HeldOutLabel {
    value: f64,
    row: usize,
    is_present: bool,
}

/// Infinity if no threshold holds. `model` has not seen `held_out`.
pub(super) fn precise_threshold(
    model: &dyn MultiLabelModel,
    basis: Basis,
    held_out: &TrainingSet<'_>,
    precision: f64,
    confidence: f64,
) -> Result<f64> {
    let (cells, floor) = highest_cells(model, basis, held_out, precision)?;
    let groups = held_out.groups_or_rows();
    let share = (1.0 - confidence) / STARTS as f64;
    // The starts double from the fewest predictions that could pass with one mistake, and reach half of the true labels.
    let fewest = (1..cells.len()).find(|&count| binomial_tail(count, 1, precision) <= share);
    let fewest = fewest.unwrap_or(cells.len()) as f64;
    let positives = cells.iter().filter(|cell| cell.is_present).count() as f64;
    let ratio = (positives / 2.0 / fewest)
        .max(1.0)
        .powf(1.0 / (STARTS - 1) as f64);
    let start = |number: usize| fewest * ratio.powi(number as i32);

    let (mut threshold, mut is_open, mut started, mut next_test) = (f64::INFINITY, false, 0, 0);
    let (mut sizes, mut predicted, mut wrong, mut squares) =
        (vec![0.0; groups.count], 0.0, 0.0, 0.0);
    let heaviest = (held_out.counted_rows().map(|row| held_out.weight(row))).fold(0.0, f64::max);
    for (count, cell) in (1..).zip(&cells) {
        let (weight, size) = (
            held_out.weight(cell.row) / heaviest,
            &mut sizes[groups.of_row[cell.row]],
        );
        squares += weight * (2.0 * *size + weight);
        *size += weight;
        predicted += weight;
        wrong += weight * f64::from(!cell.is_present);
        let below = cells.get(count).map_or(floor, |next| next.value);
        // The labels of a row or a group may all be wrong together, so they count as Kish's effective number.
        let trials = predicted * predicted / squares;
        if below == cell.value || (count < next_test && count < cells.len()) {
            continue;
        }
        while started < STARTS && (trials >= start(started) || count == cells.len()) {
            (is_open, started) = (true, started + 1);
        }
        next_test = count + count / SPACING;
        let mistakes = (trials * wrong / predicted - ROUNDING).ceil().max(0.0);
        is_open = is_open
            && binomial_tail((trials + ROUNDING) as usize, mistakes as usize, precision) <= share;
        threshold = if is_open { below } else { threshold };
    }
    Ok(threshold)
}

/// Keeps a whole number whole.
const ROUNDING: f64 = 1e-9;

/// The cells that a precise enough rule could predict, highest first, and a value that no other cell is above.
fn highest_cells(
    model: &dyn MultiLabelModel,
    basis: Basis,
    held_out: &TrainingSet<'_>,
    precision: f64,
) -> Result<(Vec<HeldOutLabel>, f64)> {
    let labels = held_out.labels();
    let positives: usize = (0..labels.nlabels())
        .map(|it| labels.positives(it).len())
        .sum();
    let most = (positives as f64 / precision) as usize;
    let (mut cells, mut floor) = (Vec::new(), f64::NEG_INFINITY);
    for rows in Vec::from_iter(held_out.counted_rows()).chunks(rows_per_block(labels.nlabels())) {
        let values = basis.read_possible(model, &held_out.records().select_rows(rows)?)?;
        for ((at, label), &value) in values.indexed_iter().filter(|it| *it.1 > floor) {
            let row = rows[at];
            cells.extend(labels.get(row, label).map(|is_present| HeldOutLabel {
                value,
                row,
                is_present,
            }));
        }
        sort_by_value(&mut cells, |cell| -cell.value);
        floor = cells.get(most).map_or(floor, |cell| cell.value);
        cells.retain(|cell| cell.value > floor);
    }
    // Nothing is known of values below all that were seen.
    let lowest = cells.last().filter(|_| floor == f64::NEG_INFINITY);
    let floor = lowest.map_or(floor, |cell| cell.value.next_down());
    Ok((cells, floor))
}

/// The chance of at most so many `mistakes`, if each trial is right with the probability `precision`.
fn binomial_tail(trials: usize, mistakes: usize, precision: f64) -> f64 {
    let log_odds = ((1.0 - precision) / precision).ln();
    let (mut log_chance, mut total) = (trials as f64 * precision.ln(), 0.0);
    for count in 0..=mistakes.min(trials) {
        total += log_chance.exp();
        log_chance += ((trials - count) as f64 / (count + 1) as f64).ln() + log_odds;
    }
    total
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tail_has_its_known_values() {
        // scipy.stats.binom.cdf(k, n, 0.1)
        for (trials, mistakes, expected) in [
            (22, 0, 0.098477090218),
            (100, 5, 0.057576886487),
            (10_000, 950, 0.048671428141),
        ] {
            assert!((binomial_tail(trials, mistakes, 0.9) - expected).abs() < 1e-9);
        }
    }
}
