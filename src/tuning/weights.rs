//! Weighting a link's classes.

/// A weight per row. If `balanced`, each class gets half of the unchanged total.
pub(crate) fn row_weights(targets: &[bool], weights: Option<&[f64]>, balanced: bool) -> Vec<f64> {
    let mut weights = weights.map_or_else(|| vec![1.0; targets.len()], <[f64]>::to_vec);
    if balanced {
        let mut totals = [0.0; 2];
        for (weight, &target) in weights.iter().zip(targets) {
            totals[usize::from(target)] += weight;
        }
        let half = (totals[0] + totals[1]) / 2.0;
        for (weight, &target) in weights.iter_mut().zip(targets) {
            *weight = *weight / totals[usize::from(target)] * half;
        }
    }
    weights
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
