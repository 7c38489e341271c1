//! Testing every feature against every label, with control of the false discovery rate.
//!
//! These are double-selection score tests (Belloni, Chernozhukov and Wei, 2016): a feature is adjusted both for the
//! features that predict the labels, and for those that predict the feature itself.

use std::borrow::Cow;

use ndarray::{Array2, Axis};

use crate::error::Result;
use crate::learner::tuning::ridge::Regression;
use crate::numeric::{
    Bracket, Cholesky, Loss, add_scaled, argsort, critical_value, dot, sigmoid, sort_by_value,
    two_sided_p,
};
use crate::parallel;
use crate::study::analysis::dependence::Dependence;
use crate::study::analysis::study::Study;
use crate::study::selection::short_list::{COPY, Design};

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

const MOST_NEIGHBOURS: usize = 10;
/// A feature with no more of its variance left by others is taken to have none.
const LEAST_OWN_SHARE: f64 = 1e-8;

/// The candidates' correlations, by which a feature is adjusted for the list and for its own closest
/// neighbours. Candidates are numbered by their places in `features`.
struct Confounders<'a> {
    design: &'a Design<'a>,
    features: &'a [usize],
    correlations: Vec<Vec<f64>>,
}

/// Some candidates, made orthonormal one after another.
#[derive(Clone)]
struct Basis {
    members: Vec<usize>,
    /// For each member, every candidate's correlation with what that member adds.
    loadings: Vec<Vec<f64>>,
    /// The share of each candidate's variance that the members leave.
    left: Vec<f64>,
}

impl<'a> Confounders<'a> {
    fn new(design: &'a Design<'a>, features: &'a [usize]) -> Result<Self> {
        let mut correlations = parallel::try_map(features.len(), |at| {
            design.data.observer().poll()?;
            Ok(design.correlations(features[at], &features[..=at]))
        })?;
        for at in 0..features.len() {
            let later = Vec::from_iter(correlations[at + 1..].iter().map(|row| row[at]));
            correlations[at].extend(later);
        }
        Ok(Self {
            design,
            features,
            correlations,
        })
    }

    /// For each candidate, the first in `order` of those that are copies of it, or itself.
    fn originals(&self, order: &[usize]) -> Vec<usize> {
        let mut originals = vec![None; order.len()];
        for &at in order {
            if *originals[at].get_or_insert(at) == at {
                for copy in (0..order.len()).filter(|&it| self.correlations[at][it].powi(2) > COPY)
                {
                    originals[copy].get_or_insert(at);
                }
            }
        }
        originals.into_iter().flatten().collect()
    }

    fn basis(&self, members: &[usize]) -> Basis {
        let mut basis = Basis {
            members: Vec::new(),
            loadings: Vec::new(),
            left: vec![1.0; self.features.len()],
        };
        for &member in members {
            self.extend(&mut basis, member);
        }
        basis
    }

    /// Every candidate's covariance with what `basis` leaves of `candidate`.
    fn partial_covariances(&self, basis: &Basis, candidate: usize) -> Vec<f64> {
        let mut covariances = self.correlations[candidate].clone();
        for loadings in &basis.loadings {
            add_scaled(&mut covariances, -loadings[candidate], loadings);
        }
        covariances
    }

    fn extend(&self, basis: &mut Basis, candidate: usize) {
        let share = basis.left[candidate];
        if share > LEAST_OWN_SHARE {
            let mut loadings = self.partial_covariances(basis, candidate);
            for (loading, left) in loadings.iter_mut().zip(&mut basis.left) {
                *loading /= share.sqrt();
                *left -= *loading * *loading;
            }
            basis.members.push(candidate);
            basis.loadings.push(loadings);
        }
    }

    /// Regresses the standardised `candidate` on `basis` and on its neighbours, which are chosen forwards from those
    /// that `may_adjust` for it. Gives the residuals and the neighbours' features, or `None` if nothing is left of it.
    fn residualise(
        &self,
        basis: &Basis,
        candidate: usize,
        may_adjust: &dyn Fn(usize) -> bool,
    ) -> Option<(Vec<f64>, Vec<usize>)> {
        let (design, count) = (self.design, self.features.len());
        let nrows: f64 = design.counts.iter().sum();
        // The largest squared correlation that chance gives among so many candidates.
        let by_chance = 2.0 * (count as f64).ln() / nrows;
        let given = basis.members.len();
        let mut basis = Cow::Borrowed(basis);
        for _ in 0..MOST_NEIGHBOURS {
            let (covariances, left) = (self.partial_covariances(&basis, candidate), &basis.left);
            let explained =
                |other: usize| covariances[other].powi(2) / (left[other] * left[candidate]);
            let open = (0..count).filter(|&it| it != candidate && left[it] > LEAST_OWN_SHARE);
            // A copy would leave nothing to test, as would the last of some flags that add up to 1.
            let neighbours =
                open.filter(|&it| (by_chance..COPY).contains(&explained(it)) && may_adjust(it));
            match neighbours.max_by(|&a, &b| explained(a).total_cmp(&explained(b))) {
                Some(closest) => self.extend(basis.to_mut(), closest),
                None => break,
            }
        }
        if basis.left[candidate] <= LEAST_OWN_SHARE {
            return None;
        }
        let members = &basis.members;
        let row = |at: usize| members.iter().map(move |&it| self.correlations[at][it]);
        let mut slopes = Vec::from_iter(row(candidate));
        let matrix = members.iter().flat_map(|&at| row(at)).collect();
        Cholesky::new(matrix, members.len())?.solve(&mut slopes);
        slopes.iter_mut().for_each(|slope| *slope = -*slope);
        slopes.push(1.0);
        let features = members.iter().chain([&candidate]);
        let features = Vec::from_iter(features.map(|&at| self.features[at]));
        let neighbours = features[given..members.len()].to_vec();
        Some((design.standardised_sum(&features, &slopes), neighbours))
    }
}
