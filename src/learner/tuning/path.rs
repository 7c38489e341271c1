//! Following a path of ever weaker penalties, until the held-out loss says to stop.

use super::curve::LossCurve;
use crate::error::Result;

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
        fold_weights: impl IntoIterator<Item = Vec<f64>>,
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
        Ok((self.follow_all([fold_weights], 0, |point, _| visit(point))?).remove(0))
    }

    fn is_over(self, curve: &LossCurve, opening: usize) -> bool {
        let (best, totals) = (curve.least_from(opening), curve.totals());
        let [first, .., last] = *totals else {
            return false;
        };
        let has_risen = totals.len() > best + self.patience && last >= self.rise * totals[best];
        has_risen || last < self.vanished * first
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
        let curves = rule.follow_all(weights, 0, |point, open| {
            let going = (0..open.len()).filter(|&at| open[at]);
            Ok((point < 6).then(|| going.flat_map(|at| [paths[at][point] / 2.0; 2]).collect()))
        });
        let totals: Vec<_> = curves.iter().flatten().map(LossCurve::totals).collect();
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
        let curves = rule.follow_all([vec![1.0]], 3, |point, _| Ok(Some(vec![path[point]])));
        assert_eq!(curves.unwrap()[0].totals(), &path[..7]);
    }
}
