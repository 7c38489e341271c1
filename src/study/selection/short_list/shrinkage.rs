//! Shrinking the short list's weights until its risks are calibrated.
//!
//! Empirical Bayes gives each weight a normal prior. That cannot see that the features were chosen for
//! their large weights, so folds that choose their own lists say how much stronger the priors must be.

use super::design::{Design, PRIOR_PRECISION};
use super::search::search;
use crate::error::Result;
use crate::evaluation::folds::Folds;
use crate::learner::tuning::ridge::Regression;
use crate::model::LinearModel;
use crate::numeric::dot;
use crate::parallel;

/// The powers of two by which the priors' precisions may be multiplied.
const DOUBLINGS: [f64; 7] = [5.0, 4.0, 3.0, 2.0, 1.0, 0.0, -1.0];
const FOLDS: usize = 5;
/// The tolerances, as shares of the objective: while priors are compared, and for the model.
const ROUGH: f64 = 1e-8;
const FINE: f64 = 1e-16;

/// Each link's model on `features`.
pub(super) fn fit(design: &Design<'_>, features: &[usize]) -> Result<Vec<LinearModel>> {
    let mut priors = Priors::learn(design, features)?;
    let doublings = match features.iter().all(|&it| design.control.is_kept(it)) {
        true => 0.0,
        false => cross_validated_doublings(design, features)?,
    };
    priors.fit_all(doublings.exp2(), FINE, |_, fit| design.model(fit))
}

/// The mean of the [`DOUBLINGS`], each weighted by its held-out likelihood.
fn cross_validated_doublings(design: &Design<'_>, features: &[usize]) -> Result<f64> {
    let count = design.data.groups_or_rows().count.min(FOLDS);
    if count < 2 {
        return Ok(0.0);
    }
    // Stratified folds would depend on the order of the labels.
    let fold_of_row = Folds::shuffled(count).assign(design.data)?;
    let mut losses = [0.0; DOUBLINGS.len()];
    for fold in 0..count {
        let held_out = Vec::from_iter((0..fold_of_row.len()).filter(|&it| fold_of_row[it] == fold));
        let training = design.without_rows(&held_out);
        // Starting from the whole data's list saves most rounds. What the fold does not support is dropped.
        let (list, _) = search(&training, features)?;
        let mut priors = Priors::learn(&training, &list)?;
        let held_out_weights = |&label: &usize| {
            let weights = design.target(label, &[]).weights;
            Vec::from_iter(held_out.iter().map(|&row| weights[row]))
        };
        let weights = Vec::from_iter(training.labels.iter().map(held_out_weights));
        for (total, doublings) in losses.iter_mut().zip(DOUBLINGS) {
            let by_link = priors.fit_all(doublings.exp2(), ROUGH, |link, fit| {
                let losses = held_out.iter().map(|&row| fit.rows.losses[row]);
                Ok(dot(&Vec::from_iter(losses), &weights[link]))
            })?;
            *total += by_link.iter().sum::<f64>();
        }
    }
    let least = losses.into_iter().fold(f64::INFINITY, f64::min);
    let likelihoods = losses.map(|loss| (least - loss).exp());
    Ok(dot(&likelihoods, &DOUBLINGS) / likelihoods.iter().sum::<f64>())
}

/// A standardised weight's prior precision is that of its link times that of its feature.
struct Priors<'a> {
    design: &'a Design<'a>,
    /// Ascending.
    features: &'a [usize],
    of_link: Vec<f64>,
    of_feature: Vec<f64>,
    /// Each link's last coefficients.
    starts: Vec<Vec<f64>>,
}

/// The sums in MacKay's (1992) update of a precision, which is their ratio.
#[derive(Clone, Copy, Default)]
struct MacKaySums {
    /// The number of weights that the data determines, rather than the prior.
    determined: f64,
    squares: f64,
}

impl MacKaySums {
    fn add(&mut self, other: Self, precision: f64) {
        self.determined += other.determined;
        self.squares += precision * other.squares;
    }

    /// As if `count` more weights had shown the `usual` precision.
    fn precision(self, usual: f64, count: f64) -> f64 {
        (self.determined + count) / (self.squares + count / usual)
    }
}

impl<'a> Priors<'a> {
    fn learn(design: &'a Design<'a>, features: &'a [usize]) -> Result<Self> {
        const UPDATES: usize = 6;
        let nlinks = design.labels.len();
        let mut priors = Self {
            of_link: vec![PRIOR_PRECISION; nlinks],
            of_feature: vec![1.0; features.len()],
            starts: vec![vec![0.0; features.len() + 1]; nlinks],
            design,
            features,
        };
        for _ in 0..UPDATES {
            let by_link = priors.fit_all(1.0, ROUGH, |_, fit| Ok(sums(design, features, fit)))?;
            priors.update(&by_link);
        }
        Ok(priors)
    }

    fn update(&mut self, by_link: &[Vec<MacKaySums>]) {
        let mut of_links = vec![MacKaySums::default(); by_link.len()];
        let mut of_all = MacKaySums::default();
        for (total, by_feature) in of_links.iter_mut().zip(by_link) {
            for (&sums, &precision) in by_feature.iter().zip(&self.of_feature) {
                total.add(sums, precision);
            }
            of_all.add(*total, 1.0);
        }
        let usual = of_all.precision(PRIOR_PRECISION, 0.1);
        self.of_link = of_links.iter().map(|it| it.precision(usual, 2.0)).collect();
        for (at, precision) in self.of_feature.iter_mut().enumerate() {
            let mut total = MacKaySums::default();
            for (by_feature, &of_link) in by_link.iter().zip(&self.of_link) {
                total.add(by_feature[at], of_link);
            }
            *precision = total.precision(1.0, 3.0);
        }
    }

    /// What `read` makes of each link's fit, under `multiple` times the precisions.
    fn fit_all<T: Send>(
        &mut self,
        multiple: f64,
        tolerance: f64,
        read: impl Fn(usize, &Regression<'_>) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let design = self.design;
        let outcomes = parallel::try_map(design.labels.len(), |link| {
            let precision = |feature: usize| {
                let at = self.features.partition_point(|&it| it < feature);
                multiple * self.of_link[link] * self.of_feature[at]
            };
            let terms = design.regressors(self.features, &precision);
            let target = design.target(design.labels[link], &[]);
            let start = self.starts[link].clone();
            let fit = Regression::fit(&terms, target, start, tolerance, design.data.observer())?;
            Ok((read(link, &fit)?, fit.coefficients))
        })?;
        let (results, starts) = outcomes.into_iter().unzip();
        self.starts = starts;
        Ok(results)
    }
}

/// For each of `features`. A kept one has no prior to learn, and adds nothing.
fn sums(design: &Design<'_>, features: &[usize], fit: &Regression<'_>) -> Vec<MacKaySums> {
    let size = fit.terms.len();
    let mut units = vec![0.0; size * size];
    (0..size).for_each(|at| units[at * (size + 1)] = 1.0);
    fit.hessian.solve_many(&mut units);
    let mut sums = vec![MacKaySums::default(); features.len()];
    for (place, term) in fit.terms.list.iter().enumerate() {
        if let Ok(at) = features.binary_search(&term.key)
            && !design.control.is_kept(term.key)
        {
            sums[at] = MacKaySums {
                determined: (1.0 - term.ridge * units[place * (size + 1)]).max(0.0),
                squares: (fit.coefficients[place] * design.moments(term.key).1).powi(2),
            };
        }
    }
    sums
}
