//! Testing every feature against every label, with control of the false discovery rate.
//!
//! These are double-selection score tests (Belloni, Chernozhukov and Wei, 2016): a feature is adjusted both for the
//! features that predict the labels, and for those that predict the feature itself.

use ndarray::{Array2, Axis};

use super::confounders::Confounders;
use crate::error::Result;
use crate::learner::tuning::ridge::Regression;
use crate::numeric::line_search::Bracket;
use crate::numeric::logistic::{Loss, sigmoid};
use crate::numeric::normal::{critical_value, two_sided_p};
use crate::numeric::simd::dot;
use crate::numeric::sort::{argsort, sort_by_value};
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

struct Tester<'a> {
    study: &'a Study<'a>,
    design: &'a Design<'a>,
    features: &'a [usize],
    confounders: Confounders<'a>,
    parents: &'a [usize],
    neighbours: Vec<Vec<usize>>,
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
        let mut tester = Tester {
            neighbours: vec![Vec::new(); features.len()],
            confounders: Confounders::new(design, &features)?,
            features: &features,
            study,
            design,
            parents,
        };
        let is_listed = |&at: &usize| list.binary_search(&features[at]).is_ok();
        let originals = tester.originals(is_listed);
        let (listed, mut unlisted): (Vec<usize>, Vec<usize>) =
            ((0..features.len()).filter(|&at| originals[at] == at)).partition(is_listed);
        // The last level of a column says nothing that the listed ones do not.
        unlisted.retain(|&at| {
            let mut siblings = list.to_vec();
            siblings.retain(|&it| study.are_siblings(it, features[at]));
            siblings.push(features[at]);
            study.references(&siblings).is_empty()
        });
        let mut results = Vec::new();
        for &at in &listed {
            let rest = Vec::from_iter(listed.iter().copied().filter(|&it| it != at));
            results.extend(tester.test(&[at], &rest)?);
        }
        for candidates in unlisted.chunks(FEATURES_AT_ONCE) {
            results.extend(tester.test(candidates, &listed)?);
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
            neighbours: tester.neighbours,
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

impl Tester<'_> {
    /// Of each candidate's copies, a listed one if there is any, and then the first by name.
    fn originals(&self, is_listed: impl Fn(&usize) -> bool) -> Vec<usize> {
        let key = |at| (!is_listed(&at), self.study.name(self.features[at]).name);
        let keys = Vec::from_iter((0..self.features.len()).map(key));
        let order = argsort(keys.len(), &|a, b| keys[a].cmp(&keys[b]));
        let mut originals = vec![None; order.len()];
        for at in order {
            if originals[at].is_none() {
                for copy in self.confounders.copies(at) {
                    originals[copy].get_or_insert(at);
                }
            }
        }
        originals.into_iter().flatten().collect()
    }

    /// The statistic of each of `candidates` with each label, adjusted for the candidates of `list`.
    fn test(&mut self, candidates: &[usize], list: &[usize]) -> Result<Vec<([usize; 2], f64)>> {
        let design = self.design;
        let basis = self.confounders.basis(list);
        let residuals = parallel::map(candidates.len(), |at| {
            let own = self.features[candidates[at]];
            let may_adjust = |other: usize| !self.study.are_siblings(own, self.features[other]);
            self.confounders
                .residualise(&basis, candidates[at], &may_adjust)
        });
        let by_label = parallel::try_map(design.labels.len(), |link| {
            let label = design.labels[link];
            let target = design.target(label, self.parents);
            let has = |sign: f64| {
                (target.signs.iter().zip(&target.weights)).any(|it| *it.0 == sign && *it.1 > 0.0)
            };
            if !has(1.0) || !has(-1.0) {
                return Ok(Vec::new());
            }
            let others = self.parents.iter().filter(|&&it| it != label);
            let others = others.map(|other| design.data.nfeatures() + other);
            let keys = list.iter().map(|&at| self.features[at]).chain(others);
            let keys = Vec::from_iter(keys.filter(|&key| design.varies(key)));
            let terms = design.regressors(&keys, &|_| PRECISION);
            let start = terms.intercept_only(&target);
            let fit = Regression::fit(&terms, target, start, 1e-12, design.data.observer())?;
            let risks = Vec::from_iter(fit.rows.log_odds.iter().map(|&it| sigmoid(it)));
            let dependence =
                Dependence::new(&fit.target, &risks, &design.counts, design.groups.as_ref());
            let mut results = Vec::new();
            for (&candidate, residuals) in candidates.iter().zip(&residuals) {
                design.data.observer().poll()?;
                let Some(mut residuals) = residuals.as_ref().map(|it| it.values.clone()) else {
                    continue;
                };
                fit.residualise(&mut residuals);
                let effect = dependence.design_effect(&residuals);
                let z = score_statistic(&fit, &residuals).map(|z| effect.corrected(z));
                results.extend(z.map(|z| ([candidate, label], z)));
            }
            Ok(results)
        })?;
        for (&candidate, residuals) in candidates.iter().zip(residuals) {
            self.neighbours[candidate] = residuals.map(|it| it.neighbours).unwrap_or_default();
        }
        Ok(by_label.concat())
    }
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
