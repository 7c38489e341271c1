//! Log Bayes factors for features in one link, under a normal prior whose precision is their ridge,
//! and their pooling over links.

use crate::error::Result;
use crate::learner::tuning::newton::factorise;
use crate::learner::tuning::ridge::{Regression, Regressors, Term};
use crate::numeric::{Loss, add_scaled, dot, log_loss, log_mean, log_odds, vectorised};

/// The posterior of a listed set of features in one link.
pub(crate) struct Posterior {
    /// It is approximated by Wald's statistic.
    pub(crate) log_bayes_factor: f64,
    coefficients: Vec<f64>,
    covariance: Vec<f64>,
    ridges: Vec<f64>,
}

impl Posterior {
    /// The weight of the feature `at` a place in the set, less that of any `reference`, over its posterior
    /// deviation. With it comes the standard error of that ratio, which the prior makes less than 1.
    pub(crate) fn statistic(&self, at: usize, reference: Option<usize>) -> (f64, f64) {
        let mut contrast = vec![0.0; self.ridges.len()];
        contrast[at] = 1.0;
        reference.into_iter().for_each(|it| contrast[it] -= 1.0);
        let rows = self.covariance.chunks(contrast.len());
        let covariances = Vec::from_iter(rows.map(|row| dot(row, &contrast)));
        let variance = dot(&covariances, &contrast);
        let pairs = covariances.iter().zip(&self.ridges);
        let from_prior: f64 = pairs.map(|(it, ridge)| ridge * it * it).sum();
        let error = (1.0 - from_prior / variance).max(0.0).sqrt();
        (dot(&self.coefficients, &contrast) / variance.sqrt(), error)
    }
}

/// For each of `sets`, whose features are in the fit.
pub(super) fn posteriors(fit: &Regression<'_>, sets: &[&[usize]]) -> Result<Vec<Posterior>> {
    sets.iter().map(|set| posterior(fit, set)).collect()
}

fn posterior(fit: &Regression<'_>, features: &[usize]) -> Result<Posterior> {
    let place = |&feature: &usize| fit.terms.list.iter().position(|it| it.key == feature);
    let places = Vec::from_iter(features.iter().filter_map(place));
    let size = fit.terms.len();
    let mut units = vec![0.0; places.len() * size];
    (places.iter().enumerate()).for_each(|(at, place)| units[at * size + place] = 1.0);
    fit.hessian.whiten(&mut units);
    let covariance = inner_products(&units, size);
    let coefficients: Vec<f64> = places.iter().map(|&at| fit.coefficients[at]).collect();
    let ridges: Vec<f64> = places.iter().map(|&at| fit.terms.list[at].ridge).collect();
    let (statistic, log_determinant) = inverse_form(covariance.clone(), &coefficients)?;
    let log_precision: f64 = ridges.iter().map(|ridge| ridge.ln()).sum();
    Ok(Posterior {
        log_bayes_factor: (statistic + log_determinant + log_precision) / 2.0,
        coefficients,
        covariance,
        ridges,
    })
}

/// For each of `sets`, none of whose terms is in the fit, by the score statistic.
pub(super) fn of_unlisted(fit: &Regression<'_>, sets: &[&[Term<'_>]]) -> Result<Vec<f64>> {
    let (size, rows, columns) = (fit.terms.len(), &fit.rows, sets.concat());
    let mut whitened = fit.terms.products(&columns, &rows.curvatures);
    fit.hessian.whiten(&mut whitened);
    let mut moments = Vec::with_capacity(columns.len());
    vectorised!(|simd| {
        for Term { cells, .. } in &columns {
            let (_, square) = cells.sums(simd, &rows.curvatures);
            moments.push((cells.dot(simd, &rows.slopes), square));
        }
    });
    let mut next = 0;
    let evidence = |set: &&[Term<'_>]| {
        let span = next..next + set.len();
        next = span.end;
        let explained = &whitened[span.start * size..span.end * size];
        if let ([term], &[(slope, square)]) = (set, &moments[span.clone()]) {
            let curvature = (square - dot(explained, explained)).max(0.0) + term.ridge;
            let statistic = capped_by_wald(fit, term, slope * slope / curvature);
            return Ok((statistic - (curvature / term.ridge).ln()) / 2.0);
        }
        let own = Regressors::new(set.to_vec(), rows.slopes.len());
        // Sets come with their dense terms first, so `own` keeps their order.
        let mut matrix = own.hessian(&rows.curvatures);
        add_scaled(&mut matrix, -1.0, &inner_products(explained, size));
        let slopes: Vec<f64> = moments[span].iter().map(|moments| moments.0).collect();
        let (statistic, log_determinant) = inverse_form(matrix, &slopes)?;
        let log_precision: f64 = set.iter().map(|term| term.ridge.ln()).sum();
        Ok((statistic - log_determinant + log_precision) / 2.0)
    };
    sets.iter().map(evidence).collect()
}

/// The score `statistic` of a rare feature for a rare label can be huge on the strength of one row.
/// It would be added, only to be dropped by Wald's. So it is scaled by the ratio of the two that
/// holds when this term's coefficient alone is fitted.
fn capped_by_wald(fit: &Regression<'_>, term: &Term<'_>, statistic: f64) -> f64 {
    /// A smaller statistic sways no decision enough to repay the work.
    const WORTH_CHECKING: f64 = 4.0;
    const MOST_STEPS: usize = 20;
    /// In log-odds, since no stored value is much over 1.
    const LONGEST_STEP: f64 = 2.0;
    if statistic < WORTH_CHECKING || term.cells.dense().is_some() {
        return statistic;
    }
    let derivatives = |coefficient: f64| {
        let (mut slope, mut curvature) = (term.ridge * coefficient, term.ridge);
        term.cells.for_each(
            #[inline(always)]
            |row, value| {
                let (sign, weight) = (fit.target.signs[row], fit.target.weights[row]);
                let loss = Loss::at(sign * (fit.rows.log_odds[row] + coefficient * value));
                slope += weight * value * sign * loss.slope;
                curvature += weight * value * value * loss.curvature;
            },
        );
        (slope, curvature)
    };
    let (mut coefficient, (mut slope, mut curvature)) = (0.0, derivatives(0.0));
    let score = slope * slope / curvature;
    for _ in 0..MOST_STEPS {
        let step = (slope / curvature).clamp(-LONGEST_STEP, LONGEST_STEP);
        coefficient -= step;
        (slope, curvature) = derivatives(coefficient);
        if step.abs() <= 0.1 {
            break;
        }
    }
    statistic * (coefficient * coefficient * curvature / score).min(1.0)
}

/// Of vectors of `size` values, laid end to end.
fn inner_products(vectors: &[f64], size: usize) -> Vec<f64> {
    let with_all = |a| vectors.chunks(size).map(move |b| dot(a, b));
    vectors.chunks(size).flat_map(with_all).collect()
}

/// `vᵀM⁻¹v`, and the logarithm of `M`'s determinant.
fn inverse_form(matrix: Vec<f64>, vector: &[f64]) -> Result<(f64, f64)> {
    let factor = factorise(matrix, vector.len())?;
    let mut solution = vector.to_vec();
    factor.solve(&mut solution);
    Ok((dot(vector, &solution), factor.log_determinant()))
}

/// A feature's evidence from several links, under four guesses at how many of them it acts on.
#[derive(Clone, Copy)]
pub(crate) struct Pooled {
    /// If it acts on each link with a small chance, an even one, or a large one. These treat the links
    /// as independent, so each link's part is discounted by its correlations with the others.
    by_chance: [f64; 3],
    /// If it acts on exactly one. This mean of the links' Bayes factors holds however they depend on each other.
    on_one: f64,
}

impl Pooled {
    /// The pool before any link is added.
    pub(crate) const EMPTY: Self = Self {
        by_chance: [0.0; 3],
        on_one: f64::NEG_INFINITY,
    };

    /// Turns a log Bayes factor from one of `nlinks` into its part of the pool.
    pub(crate) fn converter(nlinks: usize) -> impl Fn(f64) -> Self {
        let shares = [(nlinks as f64).recip().min(0.5), 0.5, 0.9];
        let priors = shares.map(|share| ((-share).ln_1p(), log_odds(share)));
        let log_count = (nlinks as f64).ln();
        move |evidence| Self {
            by_chance: priors.map(|(absent, odds)| absent + log_loss(-odds - evidence)),
            on_one: evidence - log_count,
        }
    }

    pub(crate) fn add(&mut self, weight: f64, part: Self) {
        (self.by_chance.iter_mut().zip(part.by_chance))
            .for_each(|(sum, part)| *sum += weight * part);
        self.on_one = part.on_one.max(self.on_one) + log_loss((part.on_one - self.on_one).abs());
    }

    /// The log Bayes factor, with a few links, half of them and nearly all equally likely.
    pub(crate) fn value(self) -> f64 {
        let [few, half, most] = self.by_chance;
        log_mean(&[log_mean(&[self.on_one, few]), half, most])
    }
}
