//! Testing every feature against every label, with control of the false discovery rate.
//!
//! These are double-selection score tests (Belloni, Chernozhukov and Wei, 2016): a feature is adjusted both for the
//! features that predict the labels, and for those that predict the feature itself.

use ndarray::{Array2, Axis};

use super::confounders::Confounders;
use crate::error::Result;
use crate::learner::tuning::ridge::Regression;
use crate::numeric::{
    Bracket, Loss, argsort, critical_value, dot, sigmoid, sort_by_value, two_sided_p,
};
use crate::parallel;
use crate::study::analysis::dependence::Dependence;
use crate::study::analysis::study::Study;
use crate::study::selection::short_list::Design;

/// The q-value up to which a pair is a finding.
pub(crate) const FINDING: f64 = 0.1;
/// The prior precision of an adjusting feature's standardised weight: just enough to keep it finite.
const PRECISION: f64 = 1.0;

/// Both arrays have a row for each of `features`, and a column for each label.
pub(super) struct Tests {
    /// Ascending.
    pub(super) features: Vec<usize>,
    /// Standard normal if the feature adds nothing. 0 where there is no test.
    pub(super) statistics: Array2<f64>,
    pub(super) q_values: Array2<f64>,
    /// For each of `features`, those besides the list that its tests adjust for.
    pub(super) neighbours: Vec<Vec<usize>>,
    /// For each of `features`, the place of the one of its copies that was tested for them all.
    originals: Vec<usize>,
    /// The size of statistic that made a pair a finding.
    pub(super) critical: f64,
}

impl Tests {
    /// Adjusts for `list`, which ascends and has no reference level, and for the labels `parents`.
    pub(super) fn run(
        study: &Study<'_>,
        design: &Design<'_>,
        list: &[usize],
        parents: &[usize],
    ) -> Result<Self> {
        /// Bounds the residuals that are held at once.
        const FEATURES_AT_ONCE: usize = 256;
        let features = Vec::from_iter(design.usable_features());
        let confounders = Confounders::new(design, &features)?;
        let is_listed = |&at: &usize| list.binary_search(&features[at]).is_ok();
        // Of some copies, a listed one is tested if there is any, and then the first by name.
        let key = |at| (!is_listed(&at), study.name(features[at]).name);
        let keys = Vec::from_iter((0..features.len()).map(key));
        let originals = confounders.originals(&argsort(keys.len(), &|a, b| keys[a].cmp(&keys[b])));
        let (listed, mut unlisted): (Vec<usize>, Vec<usize>) =
            ((0..features.len()).filter(|&at| originals[at] == at)).partition(is_listed);
        // The last level of a column says nothing that the listed ones do not.
        unlisted.retain(|&at| {
            let mut siblings = list.to_vec();
            siblings.retain(|&it| study.are_siblings(it, features[at]));
            siblings.push(features[at]);
            study.references(&siblings).is_empty()
        });
        let (mut results, mut neighbours) = (Vec::new(), vec![Vec::new(); features.len()]);
        let mut test = |candidates: &[usize], list: &[usize]| {
            let basis = confounders.basis(list);
            let residuals = parallel::map(candidates.len(), |at| {
                let own = features[candidates[at]];
                let may_adjust = |other: usize| !study.are_siblings(own, features[other]);
                confounders.residualise(&basis, candidates[at], &may_adjust)
            });
            let mut columns = Vec::new();
            for (&candidate, residuals) in candidates.iter().zip(residuals) {
                if let Some((values, adjusted_for)) = residuals {
                    neighbours[candidate] = adjusted_for;
                    columns.push((candidate, values));
                }
            }
            let list = Vec::from_iter(list.iter().map(|&at| features[at]));
            let test = |link| score_tests(design, design.labels[link], &list, parents, &columns);
            parallel::try_map(design.labels.len(), test).map(|it| results.extend(it.concat()))
        };
        for &at in &listed {
            let rest = Vec::from_iter(listed.iter().copied().filter(|&it| it != at));
            test(&[at], &rest)?;
        }
        for candidates in unlisted.chunks(FEATURES_AT_ONCE) {
            test(candidates, &listed)?;
        }

        sort_by_value(&mut results, |it| -it.1.abs());
        let shape = (features.len(), design.data.nlabels());
        let (mut statistics, mut q_values) = (Array2::zeros(shape), Array2::ones(shape));
        // Benjamini and Hochberg's step-up.
        let (count, mut least) = (results.len() as f64, 1.0_f64);
        for (rank, &(pair, z)) in results.iter().enumerate().rev() {
            least = least.min(two_sided_p(z) * count / (rank + 1) as f64);
            (statistics[pair], q_values[pair]) = (z, least);
        }
        let findings = q_values.iter().filter(|&&q| q <= FINDING).count();
        Ok(Self {
            critical: critical_value(FINDING * findings.max(1) as f64 / count.max(1.0)),
            neighbours,
            q_values: q_values.select(Axis(0), &originals),
            features,
            statistics,
            originals,
        })
    }

    /// The places of the tested features that neither are nor copy one of `listed`.
    pub(super) fn besides(&self, listed: &[usize]) -> Vec<usize> {
        let original = |feature| Some(self.originals[self.features.binary_search(feature).ok()?]);
        let taken = Vec::from_iter(listed.iter().filter_map(original));
        let is_other = |at: &usize| self.originals[*at] == *at && !taken.contains(at);
        (0..self.features.len()).filter(is_other).collect()
    }

    pub(super) fn q_value(&self, feature: usize, label: usize) -> Option<f64> {
        Some(self.q_values[[self.features.binary_search(&feature).ok()?, label]])
    }
}

/// The statistic of each candidate's column with `label`, adjusted for the features of `list` and the labels `parents`.
fn score_tests(
    design: &Design<'_>,
    label: usize,
    list: &[usize],
    parents: &[usize],
    columns: &[(usize, Vec<f64>)],
) -> Result<Vec<([usize; 2], f64)>> {
    let (target, mut results) = (design.target(label, parents), Vec::new());
    let has =
        |sign| (target.signs.iter().zip(&target.weights)).any(|it| *it.0 == sign && *it.1 > 0.0);
    if !has(1.0) || !has(-1.0) {
        return Ok(results);
    }
    let (mut keys, others) = (list.to_vec(), parents.iter().filter(|&&it| it != label));
    keys.extend(others.map(|other| design.data.nfeatures() + other));
    keys.retain(|&key| design.varies(key));
    let terms = design.regressors(&keys, &|_| PRECISION);
    let start = terms.intercept_only(&target);
    let fit = Regression::fit(&terms, target, start, 1e-12, design.data.observer())?;
    let risks = Vec::from_iter(fit.rows.log_odds.iter().map(|&it| sigmoid(it)));
    let dependence = Dependence::new(&fit.target, &risks, &design.counts, design.groups.as_ref());
    for (candidate, column) in columns {
        design.data.observer().poll()?;
        let residuals = fit.residuals(column);
        if let Some(z) = score_statistic(&fit, &residuals) {
            let z = dependence.design_effect(&residuals).corrected(z);
            results.push(([*candidate, label], z));
        }
    }
    Ok(results)
}

/// `None` if the `column`, which was standardised, no longer varies in the fit's rows.
fn score_statistic(fit: &Regression<'_>, column: &[f64]) -> Option<f64> {
    /// Up to here, the normal approximation is good enough to sway no finding.
    const NORMAL_UP_TO: f64 = 2.0;
    let score = -dot(column, &fit.rows.slopes);
    let terms = column.iter().zip(&fit.rows.curvatures);
    let variance: f64 = terms.map(|(x, curvature)| curvature * x * x).sum();
    let z = score / variance.sqrt();
    let varies = variance > 1e-12 * fit.rows.curvatures.iter().sum::<f64>();
    varies.then(|| match z.abs() > NORMAL_UP_TO {
        true => saddlepoint(fit, column, score, score / variance),
        false => z,
    })
}

/// The normal statistic that has the tail of `score`, by Barndorff-Nielsen's formula. With a rare feature or label the
/// score is far from normal. `tilt` is a first guess at the saddlepoint.
fn saddlepoint(fit: &Regression<'_>, column: &[f64], score: f64, mut tilt: f64) -> f64 {
    const MOST_STEPS: usize = 100;
    /// No step multiplies the tilt by more.
    const REACH: f64 = 4.0;
    // The score's cumulant generating function, and its first two derivatives.
    let cumulants = |tilt: f64| {
        let mut sums = [0.0; 3];
        for (row, &value) in column.iter().enumerate() {
            let (log_odds, weight) = (fit.rows.log_odds[row], fit.target.weights[row]);
            let plain = Loss::<f64>::at(-log_odds);
            let tilted = Loss::<f64>::at(-log_odds - tilt * value);
            sums[0] += weight * (tilted.value - plain.value + tilt * value * plain.slope);
            sums[1] += weight * value * (plain.slope - tilted.slope);
            sums[2] += weight * value * value * tilted.curvature;
        }
        sums
    };
    // The bracket holds the tilt's size, and its sign is that of the score.
    let (mut bracket, sign) = (Bracket::new(REACH), score.signum());
    let mut sums = cumulants(tilt);
    for _ in 0..MOST_STEPS {
        let shortfall = score - sums[1];
        if shortfall.abs() <= 1e-9 * score.abs() {
            break;
        }
        let newton =
            Some(sign * (tilt + shortfall / sums[2])).filter(|&it| it < REACH * tilt.abs());
        tilt = sign * bracket.narrow(tilt.abs(), shortfall * score > 0.0, newton);
        sums = cumulants(tilt);
    }
    let root = (2.0 * (tilt * score - sums[0])).max(0.0).sqrt();
    // The bounds matter only if the feature separates the label, where the formula has no finite value.
    let correction = ((tilt.abs() * sums[2].sqrt() / root).ln() / root).clamp(-1.0, 0.5);
    (root + correction).max(0.0).copysign(score)
}
