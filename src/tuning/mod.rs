//! What the logistic learners share: choosing a penalty by cross-validation, and class weights.

use crate::random::permutation;

/// Which penalty a cross-validated learner takes, given each one's held-out log loss.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TuningRule {
    /// The penalty with the least mean loss.
    #[default]
    #[doc(alias = "lambda.min")]
    LeastLoss,
    /// The strongest penalty whose mean loss is within one standard error of the least.
    #[doc(alias = "lambda.1se")]
    OneStandardError,
}

/// One fold's held-out losses along a path, from the strongest penalty to the weakest.
pub(crate) struct FoldLosses {
    /// The total weight of the held-out rows.
    pub(crate) weight: f64,
    /// Their weighted mean loss at each point of the path.
    pub(crate) losses: Vec<f64>,
}

impl TuningRule {
    /// The point chosen, among those that every fold reached. Ties go to the stronger penalty.
    pub(crate) fn pick(self, folds: &[FoldLosses]) -> usize {
        let npoints = folds.iter().map(|fold| fold.losses.len()).min();
        let total: f64 = folds.iter().map(|fold| fold.weight).sum();
        let average = |value: &dyn Fn(&FoldLosses) -> f64| {
            let weighted = folds.iter().map(|fold| fold.weight * value(fold));
            weighted.sum::<f64>() / total
        };
        let means: Vec<f64> = (0..npoints.unwrap_or(0))
            .map(|point| average(&|fold| fold.losses[point]))
            .collect();
        let Some(best) = (0..means.len()).min_by(|&a, &b| means[a].total_cmp(&means[b])) else {
            return 0;
        };
        match self {
            Self::LeastLoss => best,
            Self::OneStandardError => {
                let variance = average(&|fold| (fold.losses[best] - means[best]).powi(2));
                let limit = means[best] + (variance / (folds.len() - 1) as f64).sqrt();
                means.iter().position(|&mean| mean <= limit).unwrap_or(best)
            }
        }
    }
}

/// Seeded folds of a binary target, each of which holds both classes.
pub(crate) struct BinaryFolds {
    count: usize,
    /// Rows of weight 0 are in no fold.
    fold_of_row: Vec<Option<u32>>,
}

impl BinaryFolds {
    /// At most `wanted` folds, and no more than the rarer class has rows of positive weight.
    /// `None` if that leaves fewer than two, so that nothing can be held out.
    pub(crate) fn new(
        targets: &[bool],
        weights: Option<&[f64]>,
        wanted: usize,
        seed: u64,
    ) -> Option<Self> {
        let (positives, negatives): (Vec<usize>, Vec<usize>) = permutation(targets.len(), seed)
            .into_iter()
            .filter(|&row| weights.is_none_or(|weights| weights[row] > 0.0))
            .partition(|&row| targets[row]);
        let count = wanted.min(positives.len()).min(negatives.len());
        if count < 2 {
            return None;
        }
        let mut fold_of_row = vec![None; targets.len()];
        for (dealt, &row) in positives.iter().chain(&negatives).enumerate() {
            fold_of_row[row] = Some((dealt % count) as u32);
        }
        Some(Self { count, fold_of_row })
    }

    pub(crate) fn count(&self) -> usize {
        self.count
    }

    /// Whether `row` is held out in `fold`.
    pub(crate) fn holds_out(&self, fold: usize, row: usize) -> bool {
        self.fold_of_row[row] == Some(fold as u32)
    }
}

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
    fn one_standard_error_takes_a_stronger_penalty() {
        let fold = |losses: [f64; 4]| FoldLosses {
            weight: 1.0,
            losses: losses.to_vec(),
        };
        // The means are .9, .55, .5, .7, and the least has a standard error of .1.
        let folds = [fold([0.9, 0.5, 0.4, 0.7]), fold([0.9, 0.6, 0.6, 0.7])];
        assert_eq!(TuningRule::LeastLoss.pick(&folds), 2);
        assert_eq!(TuningRule::OneStandardError.pick(&folds), 1);
    }

    #[test]
    fn every_fold_holds_a_row_of_a_rare_class() {
        let targets: Vec<bool> = (0..30).map(|row| row < 3).collect();
        let folds = BinaryFolds::new(&targets, None, 5, 1).unwrap();
        assert_eq!(folds.count(), 3);
        for fold in 0..3 {
            let held = |rows| (0..rows).filter(|&row| folds.holds_out(fold, row)).count();
            assert_eq!((held(3), held(30)), (1, 10));
        }
        let weights: Vec<f64> = (0..30).map(|row| f64::from(row > 1)).collect();
        assert!(BinaryFolds::new(&targets, Some(&weights), 5, 1).is_none());
    }

    #[test]
    fn balanced_classes_share_the_total_weight() {
        let weights = row_weights(&[true, false, false], Some(&[2.0, 2.0, 6.0]), true);
        assert_eq!(weights, [5.0, 1.25, 3.75]);
    }
}
