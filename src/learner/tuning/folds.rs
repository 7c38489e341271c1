//! The folds in which one link is cross-validated.

use crate::data::Groups;
use crate::numeric::sort::sort_by_value;
use crate::random::permutation;

/// Seeded folds of a binary target, each of which holds both classes.
pub(crate) struct BinaryFolds {
    count: usize,
    /// Rows of weight 0 are in no fold.
    fold_of_row: Vec<Option<u32>>,
}

impl BinaryFolds {
    /// At most `wanted` folds, and no more than the rarer class has groups of positive weight.
    /// `None` if that leaves fewer than two, so that nothing can be held out.
    pub(crate) fn new(
        targets: &[bool],
        weights: Option<&[f64]>,
        groups: &Groups,
        wanted: usize,
        seed: u64,
    ) -> Option<Self> {
        let counts = |&row: &usize| weights.is_none_or(|weights| weights[row] > 0.0);
        let mut classes = vec![[false; 2]; groups.count];
        for row in (0..targets.len()).filter(counts) {
            classes[groups.of_row[row]][usize::from(targets[row])] = true;
        }
        let having = |class: usize| classes.iter().filter(|has| has[class]).count();
        let count = wanted.min(having(0)).min(having(1));
        if count < 2 {
            return None;
        }
        // With the mixed groups in the middle, each class is dealt in one unbroken run.
        let mut order = permutation(groups.count, seed);
        order.retain(|&group| classes[group].contains(&true));
        let rank = |[negative, positive]: [bool; 2]| f64::from(negative) - f64::from(positive);
        sort_by_value(&mut order, |&group| rank(classes[group]));
        let mut fold_of_group = vec![0; groups.count];
        for (dealt, group) in order.into_iter().enumerate() {
            fold_of_group[group] = (dealt % count) as u32;
        }
        let fold = |row| counts(&row).then(|| fold_of_group[groups.of_row[row]]);
        let fold_of_row = (0..targets.len()).map(fold).collect();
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
        let alone = Groups::new(0..30);
        let folds = BinaryFolds::new(&targets, None, &alone, 5, 1).unwrap();
        assert_eq!(folds.count(), 3);
        for fold in 0..3 {
            let held = |rows| (0..rows).filter(|&row| folds.holds_out(fold, row)).count();
            assert_eq!((held(3), held(30)), (1, 10));
        }
        let weights: Vec<f64> = (0..30).map(|row| f64::from(row > 1)).collect();
        assert!(BinaryFolds::new(&targets, Some(&weights), &alone, 5, 1).is_none());
    }

    #[test]
    fn a_group_is_held_out_whole_and_every_fold_has_both_classes() {
        let targets: Vec<bool> = (0..40).map(|row| row < 6 || row == 13).collect();
        let groups = Groups::new((0..40).map(|row| row / 4));
        for seed in 0..20 {
            let folds = BinaryFolds::new(&targets, None, &groups, 5, seed).unwrap();
            assert_eq!(folds.count(), 3);
            for fold in 0..3 {
                let held: Vec<usize> = (0..40).filter(|&row| folds.holds_out(fold, row)).collect();
                assert!(
                    groups
                        .gather(held.clone())
                        .iter()
                        .all(|rows| rows.len() == 4)
                );
                assert!(
                    [false, true].map(|y| held.iter().any(|&row| targets[row] == y)) == [true; 2]
                );
            }
        }
    }
}
