//! Each label's regression on a given list, and the evidence that they give.

use std::collections::HashMap;

use super::design::{Design, PRIOR_PRECISION};
use super::evidence::{self, Pooled, Posterior, posteriors};
use crate::error::Result;
use crate::learner::tuning::ridge::{Regression, Term, put_dense_first};
use crate::numeric::{View, add_product, dot, length};
use crate::parallel;

/// As a share of the objective.
const TOLERANCE: f64 = 1e-8;

/// No link reads another label, so the labels' order changes nothing.
#[derive(Clone)]
pub(crate) struct Links<'a> {
    pub(crate) design: &'a Design<'a>,
    /// Each link's last coefficients, by their terms' keys.
    starts: Vec<HashMap<usize, f64>>,
    /// Those of the links' residuals in the last fits, with a row for each link. By chance, a false feature tends
    /// to look true in all the links whose residuals are correlated.
    pub(crate) correlations: Vec<f64>,
    /// What each link's evidence counts for: 1 if it is unrelated to the others, and ½ if one is its copy.
    pub(crate) weights: Vec<f64>,
    /// The estimated steps so far.
    work: f64,
}

impl<'a> Links<'a> {
    /// Fits every link on `features`.
    pub(crate) fn new(design: &'a Design<'a>, features: &[usize]) -> Result<Self> {
        let mut links = Self {
            design,
            starts: vec![HashMap::new(); design.labels.len()],
            correlations: Vec::new(),
            weights: Vec::new(),
            work: 0.0,
        };
        links.charge(features, &[])?;
        links.unpooled(features, &[])?;
        Ok(links)
    }

    /// Fits every link on `features`. Gives the pooled evidence for each of `members`, which are
    /// among those, and then for each of `unlisted`.
    pub(crate) fn weigh(
        &mut self,
        features: &[usize],
        members: &[&[usize]],
        unlisted: &[&[usize]],
    ) -> Result<Vec<f64>> {
        /// Sets whose products with a link's terms are held at once.
        const SETS_AT_ONCE: usize = 256;
        self.charge(features, unlisted)?;
        let design = self.design;
        let terms_of = |set: &&[usize]| {
            let term = |&feature: &usize| design.term(feature, PRIOR_PRECISION);
            let mut terms: Vec<Term<'_>> = set.iter().map(term).collect();
            put_dense_first(&mut terms);
            terms
        };
        let unlisted: Vec<Vec<Term<'_>>> = unlisted.iter().map(terms_of).collect();
        let unlisted: Vec<&[Term<'_>]> = unlisted.iter().map(Vec::as_slice).collect();
        let convert = Pooled::converter(design.labels.len());
        let weigh = |fit: &Regression<'_>| {
            let listed = posteriors(fit, members)?.into_iter();
            let mut parts = Vec::from_iter(listed.map(|it| convert(it.log_bayes_factor)));
            for sets in unlisted.chunks(SETS_AT_ONCE) {
                design.data.observer().poll()?;
                parts.extend(evidence::of_unlisted(fit, sets)?.into_iter().map(&convert));
            }
            Ok(parts)
        };
        let mut pools = vec![Pooled::EMPTY; members.len() + unlisted.len()];
        // Those of the round before, so that no link's evidence need wait for the others' fits.
        let weights = self.weights.clone();
        self.fit_all(features, weigh, |link, parts| {
            (pools.iter_mut().zip(parts)).for_each(|(pool, part)| pool.add(weights[link], part));
        })?;
        Ok(pools.into_iter().map(Pooled::value).collect())
    }

    /// Fits every link on `features`, and gives its evidence for each of `members`, which are among those.
    pub(crate) fn unpooled(
        &mut self,
        features: &[usize],
        members: &[&[usize]],
    ) -> Result<Vec<Vec<Posterior>>> {
        let mut by_link = Vec::new();
        let read = |fit: &Regression<'_>| posteriors(fit, members);
        self.fit_all(features, read, |_, members| by_link.push(members))?;
        Ok(by_link)
    }

    /// Counts a round against the limit on work.
    fn charge(&mut self, features: &[usize], unlisted: &[&[usize]]) -> Result<()> {
        /// A step of the other searches, one cell in one fit, takes about this many multiplications.
        const PER_STEP: f64 = 16.0;
        let (design, data) = (self.design, self.design.data);
        let scanned = || unlisted.iter().copied().flatten().chain(features);
        let cells: usize = scanned().map(|&it| design.cells(it).stored()).sum();
        let (nlinks, nrows) = (design.labels.len() as f64, data.nrows() as f64);
        let (terms, columns) = (features.len() as f64 + 1.0, scanned().count() as f64);
        let per_link = terms * (cells as f64 + columns * terms) + nlinks * nrows;
        self.work += nlinks * per_link / PER_STEP;
        let instead = "use fewer labels or features, or CCnet";
        (data.limits()).require_work(self.work, "to find the short list", instead)?;
        let bytes = 8.0 * nlinks * (nlinks + nrows);
        (data.limits()).require_memory(bytes, "the short list's residuals", instead)
    }

    /// Hands `collect`, in the links' order, what `read` makes of each one's fit.
    fn fit_all<T: Send>(
        &mut self,
        features: &[usize],
        read: impl Fn(&Regression<'_>) -> Result<T> + Sync,
        mut collect: impl FnMut(usize, T),
    ) -> Result<()> {
        /// Bounds the results that wait to be collected.
        const LINKS_AT_ONCE: usize = 16;
        let (design, nrows) = (self.design, self.design.data.nrows());
        let terms = design.regressors(features, &|_| PRIOR_PRECISION);
        let keys = || terms.list.iter().map(|term| term.key);
        let mut residuals = Vec::with_capacity(design.labels.len() * nrows);
        for links in Vec::from_iter(0..design.labels.len()).chunks(LINKS_AT_ONCE) {
            let outcomes = parallel::try_map(links.len(), |at| {
                let last = &self.starts[links[at]];
                let start = keys().map(|key| *last.get(&key).unwrap_or(&0.0)).collect();
                let target = design.target(design.labels[links[at]], &[]);
                let fit =
                    Regression::fit(&terms, target, start, TOLERANCE, design.data.observer())?;
                Ok((read(&fit)?, scaled_residuals(&fit), fit.coefficients))
            })?;
            for (&link, (result, own, coefficients)) in links.iter().zip(outcomes) {
                self.starts[link] = keys().zip(coefficients).collect();
                residuals.extend(own);
                collect(link, result);
            }
        }
        let nlinks = design.labels.len();
        self.correlations = vec![0.0; nlinks * nlinks];
        let view = View::rows(&residuals, nlinks, nrows);
        add_product(&mut self.correlations, 1.0, view, view.t());
        let by_chance = (nlinks as f64 - 1.0) / design.counts.iter().sum::<f64>();
        let weight = |row: &[f64]| (dot(row, row) - by_chance).max(1.0).recip();
        self.weights = Vec::from_iter(self.correlations.chunks(nlinks.max(1)).map(weight));
        Ok(())
    }
}

/// Each row's residual, times the root of its weight, scaled to a length of 1.
fn scaled_residuals(fit: &Regression<'_>) -> Vec<f64> {
    let mut residuals = fit.rows.slopes.clone();
    let rows = residuals.iter_mut().zip(&fit.target.weights);
    (rows.filter(|it| *it.1 > 0.0)).for_each(|(it, weight)| *it /= weight.sqrt());
    let scale = length(residuals.iter().copied()).recip();
    let scale = if scale.is_finite() { scale } else { 0.0 };
    residuals.iter_mut().for_each(|residual| *residual *= scale);
    residuals
}
