//! Weighting a link's classes.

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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn balanced_classes_share_the_total_weight() {
        let weights = row_weights(&[true, false, false], Some(&[2.0, 2.0, 6.0]), true);
        assert_eq!(weights, [5.0, 1.25, 3.75]);
    }
}
