//! The chain's regressions on a given list, and the evidence that they give.

use std::collections::HashMap;
use std::sync::Arc;

use super::evidence::{self, Pooled};
use super::regression::Regression;
use super::terms::{Regressors, Term};
use crate::data::by_column::{Cells, ColumnStore, LOST_BELOW, row_shares};
use crate::data::{Control, TrainingSet};
use crate::error::{Error, Result};
use crate::link::{Convergence, LinearModel, Link, Widen};
use crate::numeric::logistic::sigmoid;
use crate::numeric::rows::Target;
use crate::numeric::simd::vectorised;
use crate::parallel;
use crate::tuning::evidence_weights;

/// For an input of unit variance: its log odds ratio has a prior deviation of ½.
const RIDGE: f64 = 4.0;
/// Just enough to give a finite weight to a kept feature that separates a label.
const KEPT_RIDGE: f64 = 1e-6;
/// Of the objective, while lists are compared, and for the model.
const ROUGH: f64 = 1e-8;
const FINE: f64 = 1e-16;
/// The intercept's key. Features and labels have their places in the store.
const INTERCEPT: usize = usize::MAX;

/// One link's last fit.
#[derive(Clone, Default)]
struct Solution {
    coefficients: HashMap<usize, f64>,
    convergence: Option<Convergence>,
}

pub(super) struct Links<'a> {
    data: &'a TrainingSet<'a>,
    control: &'a Control,
    store: Arc<ColumnStore>,
    ones: Cells,
    /// The row weights, summing to 1.
    shares: Vec<f64>,
    /// Of each stored column, or 0 if it is constant.
    variances: Vec<f64>,
    /// The labels that take both values.
    varying: Vec<usize>,
    /// A label that has unknown cells, with its link's probabilities in them.
    filled: HashMap<usize, Cells>,
    solutions: Vec<Solution>,
    /// The estimated steps so far.
    work: f64,
}

impl<'a> Links<'a> {
    pub(super) fn new(data: &'a TrainingSet<'a>, control: &'a Control) -> Self {
        let store = ColumnStore::shared(data, true);
        let shares = row_shares(data);
        let variances = (store.columns.iter())
            .map(|column| f64::from(!column.is_constant) * variance(&column.cells, &shares));
        let varying = (0..data.nlabels()).filter(|&label| data.constant_value(label).is_none());
        Self {
            variances: variances.collect(),
            varying: varying.collect(),
            ones: Cells::Dense(vec![1.0; data.nrows()]),
            filled: HashMap::new(),
            solutions: vec![Solution::default(); data.nlabels()],
            work: 0.0,
            data,
            control,
            store,
            shares,
        }
    }

    /// The features that are not constant.
    pub(super) fn usable_features(&self) -> impl Iterator<Item = usize> {
        (0..self.data.nfeatures()).filter(|&feature| self.variances[feature] > 0.0)
    }

    /// The largest size of the correlation between `feature` and one of `others`.
    pub(super) fn likeness(&self, feature: usize, others: &[usize]) -> f64 {
        let cells = |feature: usize| &self.store.columns[feature].cells;
        vectorised(
            #[inline(always)]
            |simd| {
                let mut weighted = vec![0.0; self.shares.len()];
                cells(feature).add_weighted_to(simd, &mut weighted, 1.0, &self.shares);
                let mean: f64 = weighted.iter().sum();
                let correlation = |&other: &usize| {
                    let of = cells(other);
                    (of.dot(simd, &weighted) - mean * of.dot(simd, &self.shares)).abs()
                        / (self.variances[feature] * self.variances[other]).sqrt()
                };
                others.iter().map(correlation).fold(0.0, f64::max)
            },
        )
    }

    /// Fits every link on `features`. Gives the pooled evidence for each of `members`, which are
    /// among those, and then for each of `outsiders`.
    pub(super) fn weigh(
        &mut self,
        features: &[usize],
        members: &[&[usize]],
        outsiders: &[&[usize]],
    ) -> Result<Vec<f64>> {
        /// Sets whose products with a link's terms are held at once.
        const SETS_AT_ONCE: usize = 256;
        self.charge(features, outsiders)?;
        let store = self.store.clone();
        let terms_of = |set: &&[usize]| {
            let term = |&key: &usize| self.term(key, &store.columns[key].cells);
            let mut terms: Vec<Term<'_>> = set.iter().map(term).collect();
            terms.sort_by_key(|term| term.cells.dense().is_none());
            terms
        };
        let outsiders: Vec<Vec<Term<'_>>> = outsiders.iter().map(terms_of).collect();
        let outsiders: Vec<&[Term<'_>]> = outsiders.iter().map(Vec::as_slice).collect();
        let (convert, observer) = (Pooled::converter(self.varying.len()), self.data.observer());
        let weigh = |fit: &Regression<'_>| {
            let keys = fit.terms.list.iter().map(|term| term.key);
            let places: HashMap<usize, usize> = keys.zip(0..).collect();
            let mut parts = Vec::with_capacity(members.len() + outsiders.len());
            for set in members {
                let places: Vec<usize> = set.iter().map(|feature| places[feature]).collect();
                parts.push(convert(evidence::of_members(fit, &places)?));
            }
            for sets in outsiders.chunks(SETS_AT_ONCE) {
                observer.poll()?;
                parts.extend(evidence::of_outsiders(fit, sets)?.into_iter().map(&convert));
            }
            Ok(parts)
        };
        let mut pools = vec![Pooled::default(); members.len() + outsiders.len()];
        self.fit_all(features, ROUGH, weigh, |parts| {
            (pools.iter_mut().zip(parts)).for_each(|(pool, part)| pool.add(part));
        })?;
        Ok(pools.into_iter().map(Pooled::value).collect())
    }

    /// The links on `features`, for the `caller`'s data, of which ours may be a narrowing.
    pub(super) fn finish(
        mut self,
        features: &[usize],
        caller: &TrainingSet<'_>,
    ) -> Result<Vec<Link>> {
        self.fit_all(features, FINE, |_| Ok(()), drop)?;
        let (nfeatures, occurring) = (caller.nfeatures(), caller.few_occurring());
        let link = |(label, solution): (usize, &Solution)| {
            let parents: Vec<usize> = (0..label).collect();
            if let Some(value) = self.data.constant_value(label) {
                return Ok(Link::constant(label, parents, nfeatures, value));
            }
            let mut model = self.model(label, solution)?;
            if let Some(occurring) = &occurring {
                model.widen(occurring, label);
            }
            Ok(Link::fitted(label, parents, nfeatures, Arc::new(model)))
        };
        self.solutions.iter().enumerate().map(link).collect()
    }

    /// On the inputs' own scale.
    fn model(&self, label: usize, solution: &Solution) -> Result<LinearModel> {
        let mut weights = Vec::from_iter(solution.coefficients.clone());
        weights.sort_unstable_by_key(|weight| weight.0);
        let mut intercept = weights.pop().map_or(0.0, |last| last.1);
        for (key, weight) in &mut weights {
            if !self.filled.contains_key(key) {
                let column = &self.store.columns[*key];
                intercept -= *weight * column.shift;
                *weight /= column.unit;
            }
        }
        if !weights.iter().all(|weight| weight.1.is_finite()) {
            return Err(Error::numerical("a weight overflows; scale the features"));
        }
        let model = LinearModel::logistic([], intercept)
            .with_sparse_weights(self.data.nfeatures() + label, weights)?;
        Ok((solution.convergence.into_iter()).fold(model, LinearModel::with_convergence))
    }

    /// Counts a round against the limit on work.
    fn charge(&mut self, features: &[usize], outsiders: &[&[usize]]) -> Result<()> {
        /// A step of the other searches, one cell in one fit, takes about this many multiplications.
        const PER_STEP: f64 = 16.0;
        let scanned = || outsiders.iter().copied().flatten().chain(features);
        let cells: usize = scanned()
            .map(|&it| self.store.columns[it].cells.stored())
            .sum();
        let nlinks = self.varying.len() as f64;
        let terms = features.len() as f64 + nlinks / 2.0 + 1.0;
        let columns = scanned().count() as f64 + nlinks;
        self.work += nlinks * terms * (cells as f64 + columns * terms) / PER_STEP;
        let instead = "use fewer labels or features, or CCnet";
        (self.data.limits()).require_work(self.work, "to find the short list", instead)
    }

    /// Hands `collect`, in chain order, what `read` makes of each link's fit.
    fn fit_all<T: Send>(
        &mut self,
        features: &[usize],
        tolerance: f64,
        read: impl Fn(&Regression<'_>) -> Result<T> + Sync,
        mut collect: impl FnMut(T),
    ) -> Result<()> {
        /// Bounds the results that wait to be collected.
        const LINKS_AT_ONCE: usize = 16;
        let (varying, data) = (self.varying.clone(), self.data);
        // A link whose label has unknown cells must be fitted before the next can start.
        let runs = varying.split_inclusive(|&label| data.labels().known(label).is_some());
        for labels in runs.flat_map(|run| run.chunks(LINKS_AT_ONCE)) {
            let outcomes = parallel::try_map(labels.len(), |at| {
                let fit = self.fit(labels[at], features, tolerance)?;
                let keys = fit.terms.list.iter().map(|term| term.key);
                let solution = Solution {
                    coefficients: keys.zip(fit.coefficients.iter().copied()).collect(),
                    convergence: Some(fit.convergence),
                };
                Ok((solution, self.fill(labels[at], &fit), read(&fit)?))
            })?;
            for (&label, (solution, filled, result)) in labels.iter().zip(outcomes) {
                self.solutions[label] = solution;
                if let Some(cells) = filled {
                    let key = data.nfeatures() + label;
                    self.variances[key] = variance(&cells, &self.shares);
                    self.filled.insert(key, cells);
                }
                collect(result);
            }
        }
        Ok(())
    }

    fn fit(&self, label: usize, features: &[usize], tolerance: f64) -> Result<Regression<'_>> {
        let data = self.data;
        let parents = (0..label).map(|parent| data.nfeatures() + parent);
        let keys = (features.iter().copied().chain(parents)).filter(|&it| self.variances[it] > 0.0);
        let cells = |key| {
            self.filled
                .get(&key)
                .unwrap_or(&self.store.columns[key].cells)
        };
        let intercept = Term {
            key: INTERCEPT,
            cells: &self.ones,
            ridge: f64::MIN_POSITIVE,
        };
        let list = keys
            .map(|key| self.term(key, cells(key)))
            .chain([intercept]);
        let terms = Regressors::new(list.collect(), data.nrows());

        let (values, known) = (data.labels().to_values(label), data.known_weights(label));
        let weights = known.as_deref().or(data.weights());
        let weights = evidence_weights(&values, weights, data.groups_and_copies().as_ref());
        let target = Target::new(&values, weights, 0.0);
        let last = &self.solutions[label].coefficients;
        let start = terms
            .list
            .iter()
            .map(|term| *last.get(&term.key).unwrap_or(&0.0));
        let start = start.collect();
        Regression::fit(terms, target, start, tolerance, data.observer())
    }

    fn term<'b>(&self, key: usize, cells: &'b Cells) -> Term<'b> {
        let strength = if self.control.is_kept(key) {
            KEPT_RIDGE
        } else {
            RIDGE
        };
        let ridge = strength * self.variances[key];
        Term { key, cells, ridge }
    }

    fn fill(&self, label: usize, fit: &Regression<'_>) -> Option<Cells> {
        let known = self.data.labels().known(label)?;
        let value = |row: usize| match known[row] {
            true => fit.target.signs[row].max(0.0),
            false => sigmoid(fit.rows.log_odds[row]),
        };
        Some(Cells::Dense((0..known.len()).map(value).collect()))
    }
}

fn variance(cells: &Cells, shares: &[f64]) -> f64 {
    let (mean, square) = vectorised(
        #[inline(always)]
        |simd| cells.sums(simd, shares),
    );
    Some(square - mean * mean)
        .filter(|&it| it > LOST_BELOW * square)
        .unwrap_or(0.0)
}
