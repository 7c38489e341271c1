//! Cross-validating one link: its folds, and a path of ever weaker penalties that ends once the held-out loss rises.

use crate::data::Groups;
use crate::error::Result;
use crate::numeric::{permutation, sort_by_value};

/// When a path is past its least held-out loss.
#[derive(Clone, Copy)]
pub(crate) struct StopRule {
    /// The path ends no sooner than this many points after the least loss,
    pub(crate) patience: usize,
    /// and once the loss is this many times the least.
    pub(crate) rise: f64,
    /// It also ends once the loss is under this share of the first.
    pub(crate) vanished: f64,
}

impl StopRule {
    /// Follows several paths in step. `fold_weights` has the weight that each holds out in each fold.
    ///
    /// `visit` gets the next point, and which paths go on. It gives the held-out loss in each fold of
    /// those, path after path, or `None` if there is no such point. A rise counts only from the
    /// point after the `opening` ones, and from the least loss since.
    pub(crate) fn follow_all(
        self,
        fold_weights: Vec<Vec<f64>>,
        opening: usize,
        mut visit: impl FnMut(usize, &[bool]) -> Result<Option<Vec<f64>>>,
    ) -> Result<Vec<LossCurve>> {
        let mut curves: Vec<_> = fold_weights.into_iter().map(LossCurve::new).collect();
        let mut open: Vec<bool> = curves.iter().map(|curve| curve.nfolds() > 0).collect();
        let mut point = 0;
        while open.contains(&true)
            && let Some(losses) = visit(point, &open)?
        {
            let mut losses = losses.into_iter();
            for (curve, open) in curves.iter_mut().zip(&mut open).filter(|path| *path.1) {
                curve.push(losses.by_ref().take(curve.nfolds()).collect());
                *open = !self.is_over(curve, opening);
            }
            point += 1;
        }
        Ok(curves)
    }

    /// [`Self::follow_all`] for one path.
    pub(crate) fn follow(
        self,
        fold_weights: Vec<f64>,
        mut visit: impl FnMut(usize) -> Result<Option<Vec<f64>>>,
    ) -> Result<LossCurve> {
        Ok((self.follow_all(vec![fold_weights], 0, |point, _| visit(point))?).remove(0))
    }

    fn is_over(self, curve: &LossCurve, opening: usize) -> bool {
        let (best, totals) = (curve.least_from(opening), &curve.totals[..]);
        let [first, .., last] = *totals else {
            return false;
        };
        let has_risen = totals.len() > best + self.patience && last >= self.rise * totals[best];
        has_risen || last < self.vanished * first
    }
}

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

recorded!(
    enum TuningRule {
        LeastLoss,
        OneStandardError,
    }
);

/// Each fold's held-out loss at each point so far, from the strongest penalty to the weakest.
pub(crate) struct LossCurve {
    /// The weight of each fold's held-out rows.
    weights: Vec<f64>,
    /// By point, then fold: the weighted sum of those rows' losses.
    losses: Vec<Vec<f64>>,
    /// By point, over all folds.
    totals: Vec<f64>,
}

impl LossCurve {
    fn new(weights: Vec<f64>) -> Self {
        Self {
            weights,
            losses: Vec::new(),
            totals: Vec::new(),
        }
    }

    fn nfolds(&self) -> usize {
        self.weights.len()
    }

    fn push(&mut self, losses: Vec<f64>) {
        self.totals.push(losses.iter().sum());
        self.losses.push(losses);
    }

    /// The point of least loss from `first` on, or that if there is none. Ties go to the stronger
    /// penalty.
    fn least_from(&self, first: usize) -> usize {
        let by_total = |&a: &usize, &b: &usize| self.totals[a].total_cmp(&self.totals[b]);
        (first..self.totals.len()).min_by(by_total).unwrap_or(first)
    }

    /// The point that `rule` takes, or `None` if nothing was held out.
    pub(crate) fn pick(&self, rule: TuningRule) -> Option<usize> {
        let best = self.least_from(0);
        let losses = self.losses.get(best)?;
        if rule == TuningRule::LeastLoss {
            return Some(best);
        }
        let weight: f64 = self.weights.iter().sum();
        let mean = self.totals[best] / weight;
        let squares = |(loss, weight): (&f64, &f64)| weight * (loss / weight - mean).powi(2);
        let variance = losses.iter().zip(&self.weights).map(squares).sum::<f64>() / weight;
        let limit = mean + (variance / (self.nfolds() - 1) as f64).sqrt();
        let first = self.totals.iter().position(|total| total / weight <= limit);
        first.or(Some(best))
    }

    /// The point of least loss, how far beyond it a parabola through its neighbours is least, and
    /// the total loss there. The curve must have a point.
    pub(crate) fn interpolated_least(&self) -> (usize, f64, f64) {
        let (best, totals) = (self.least_from(0), &self.totals);
        let (Some(before), Some(after)) = (totals[..best].last(), totals.get(best + 1)) else {
            return (best, 0.0, totals[best]);
        };
        // `before` is above the least, as ties go to the first, so the divisor is above 0.
        let (fall, rise) = (before - totals[best], after - totals[best]);
        let shift = 0.5 * (fall - rise) / (fall + rise);
        (best, shift, totals[best] - 0.25 * (fall - rise) * shift)
    }
}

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
    fn each_path_stops_by_its_own_losses() {
        let rule = StopRule {
            patience: 2,
            rise: 1.5,
            vanished: 0.1,
        };
        let paths = [
            [8.0, 4.0, 9.0, 9.0, 1.0, 1.0],
            [8.0, 4.0, 5.0, 5.0, 7.0, 1.0],
            [8.0, 1.0, 0.5, 0.1, 0.1, 0.1],
            [8.0, 7.0, 6.0, 5.0, 4.0, 3.0],
        ];
        let weights = [2, 2, 2, 2, 0].map(|folds| vec![1.0; folds]);
        let curves = rule.follow_all(weights.to_vec(), 0, |point, open| {
            let going = (0..open.len()).filter(|&at| open[at]);
            Ok((point < 6).then(|| going.flat_map(|at| [paths[at][point] / 2.0; 2]).collect()))
        });
        let totals: Vec<_> = curves.iter().flatten().map(|it| &it.totals[..]).collect();
        let [patient, risen, vanished, whole] = &paths;
        assert_eq!(
            totals,
            [&patient[..4], &risen[..5], &vanished[..3], whole, &[]]
        );
    }

    #[test]
    fn a_rise_in_the_opening_does_not_end_a_path() {
        let rule = StopRule {
            patience: 1,
            rise: 1.5,
            vanished: 0.0,
        };
        let path = [4.0, 8.0, 8.0, 8.0, 7.0, 2.0, 3.0, 1.0];
        let curves = rule.follow_all(vec![vec![1.0]], 3, |point, _| Ok(Some(vec![path[point]])));
        assert_eq!(curves.unwrap()[0].totals, &path[..7]);
    }

    #[test]
    fn one_standard_error_takes_a_stronger_penalty() {
        let mut curve = LossCurve::new(vec![1.0; 2]);
        assert_eq!(curve.pick(TuningRule::LeastLoss), None);
        // The means are .9, .55, .5, .7, and the least has a standard error of .1.
        for losses in [[0.9, 0.9], [0.5, 0.6], [0.4, 0.6], [0.7, 0.7]] {
            curve.push(losses.to_vec());
        }
        assert_eq!(curve.pick(TuningRule::LeastLoss), Some(2));
        assert_eq!(curve.pick(TuningRule::OneStandardError), Some(1));
    }

    #[test]
    fn the_least_of_a_parabola_is_found_between_its_points() {
        let mut curve = LossCurve::new(vec![1.0]);
        (0..4).for_each(|point| curve.push(vec![(f64::from(point) - 1.25).powi(2) + 3.0]));
        assert_eq!(curve.interpolated_least(), (1, 0.25, 3.0));
    }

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
