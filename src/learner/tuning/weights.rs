//! Row weights that balance a link's classes, or that count independent observations for BIC, Bayes factors and intervals.

use crate::data::Groups;
use crate::numeric::{dot, normalise};

/// A weight per row. If `balanced`, each class gets half of the unchanged total.
pub(crate) fn row_weights(targets: &[bool], weights: Option<&[f64]>, balanced: bool) -> Vec<f64> {
    let mut weights = weights.map_or_else(|| vec![1.0; targets.len()], <[f64]>::to_vec);
    if balanced {
        balance(&mut weights, targets.iter().map(|&it| usize::from(it)));
    }
    weights
}

/// Gives each class that has any weight an equal share of the unchanged total.
pub(crate) fn balance(weights: &mut [f64], classes: impl Iterator<Item = usize> + Clone) {
    let mut totals = vec![0.0; classes.clone().max().map_or(0, |last| last + 1)];
    for (weight, class) in weights.iter().zip(classes.clone()) {
        totals[class] += weight;
    }
    let nclasses = totals.iter().filter(|&&total| total > 0.0).count();
    let share = totals.iter().sum::<f64>() / nclasses as f64;
    for (weight, class) in weights.iter_mut().zip(classes).filter(|row| *row.0 > 0.0) {
        *weight = *weight / totals[class] * share;
    }
}

/// A weight per row, in units of one independent observation: the [`discounted`] weights, which are first
/// scaled to average 1 if they average less.
pub(crate) fn evidence_weights(
    targets: &[bool],
    weights: Option<&[f64]>,
    groups: Option<&Groups>,
) -> Vec<f64> {
    let mut weights = row_weights(targets, weights, false);
    let counted = weights.iter().filter(|&&weight| weight > 0.0).count();
    let mean = weights.iter().sum::<f64>() / counted as f64;
    (weights.iter_mut()).for_each(|weight| *weight /= mean.min(1.0));
    discounted(targets, weights, groups)
}

/// Divides the weight of a row in a group of `m` by Kish's design effect `1 + (m − 1)ρ`, where `ρ` is the
/// correlation of the target within groups. So copies count as one row, and visits that have nothing
/// in common count in full.
pub(crate) fn discounted(
    targets: &[bool],
    mut weights: Vec<f64>,
    groups: Option<&Groups>,
) -> Vec<f64> {
    let Some(groups) = groups else {
        return weights;
    };
    let counted: Vec<usize> = (0..targets.len()).filter(|&it| weights[it] > 0.0).collect();
    let members = groups.gather(counted.iter().copied());
    let squares = |rows: &[usize]| {
        let positives = rows.iter().filter(|&&row| targets[row]).count() as f64;
        positives * (1.0 - positives / rows.len() as f64)
    };
    let within = members.iter().map(|rows| squares(rows)).sum::<f64>();
    let correlation = match within > 0.0 {
        true => {
            let overall = squares(&counted) / (counted.len() - 1) as f64;
            (1.0 - within / (counted.len() - members.len()) as f64 / overall).max(0.0)
        }
        false => 1.0,
    };
    for rows in &members {
        let design_effect = 1.0 + (rows.len() - 1) as f64 * correlation;
        rows.iter().for_each(|&row| weights[row] /= design_effect);
    }
    weights
}

/// Whole weights count rows, and stay as they are. Others cannot, so they are taken for sampling weights,
/// and scaled to sum to Kish's effective number of rows.
pub(crate) fn sample_weights(weights: Option<&[f64]>, nrows: usize) -> Vec<f64> {
    let mut weights = weights.map_or_else(|| vec![1.0; nrows], <[f64]>::to_vec);
    if !are_counts(&weights) {
        normalise(&mut weights);
        let effective_rows = dot(&weights, &weights).recip();
        (weights.iter_mut()).for_each(|weight| *weight *= effective_rows);
    }
    weights
}

pub(crate) fn are_counts(weights: &[f64]) -> bool {
    weights.iter().all(|weight| weight.fract() == 0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn balanced_classes_share_the_total_weight() {
        let weights = row_weights(&[true, false, false], Some(&[2.0, 2.0, 6.0]), true);
        assert_eq!(weights, [5.0, 1.25, 3.75]);
    }

    #[test]
    fn copies_count_once_and_unrelated_visits_in_full() {
        let groups = Groups::new([0, 0, 0, 0, 1, 1, 2]);
        let copies = [true, true, true, true, false, false, true];
        let expected = [0.25, 0.25, 0.25, 0.25, 0.5, 0.5, 1.0];
        assert_eq!(evidence_weights(&copies, None, Some(&groups)), expected);
        let small = Some(&[0.125; 7][..]);
        assert_eq!(evidence_weights(&copies, small, Some(&groups)), expected);
        let visits = [true, false, true, false, true, false, true];
        assert_eq!(evidence_weights(&visits, None, Some(&groups)), [1.0; 7]);
    }
}
