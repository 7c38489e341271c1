//! The folds in which one link is cross-validated.

use crate::random::permutation;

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

#[cfg(test)]
mod tests {
    use super::*;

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
}
