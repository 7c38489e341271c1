//! The threshold that bounds the share of true labels missed: conformal risk control
//! (Angelopoulos, Bates, Fisch, Lei & Schuster, 2024).

use ndarray::ArrayView2;

use crate::data::TrainingSet;
use crate::error::{Error, Result};

/// The highest threshold on `values` that misses at most `share` in expectation. They are a model's
/// outputs for `held_out`, on which it did not train.
///
/// A group is one draw, whose loss is the mean over its rows that have a true label. The next draw is
/// allowed for as if it were the heaviest, and had all its labels missed.
pub(super) fn threshold(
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
    cells.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut lowest_found = f64::MAX;
    for (value, mass) in cells {
        (lowest_found, allowed) = (value, allowed - mass);
        if allowed < 0.0 {
            break;
        }
    }
    Ok(lowest_found.next_down())
}
