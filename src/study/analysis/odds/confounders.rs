//! What is left of a feature once the list and its own closest neighbours are allowed for.

use std::borrow::Cow;

use crate::error::Result;
use crate::numeric::{Cholesky, add_scaled};
use crate::parallel;
use crate::study::selection::short_list::{COPY, Design};

const MOST_NEIGHBOURS: usize = 10;
/// A feature with no more of its variance left by others is taken to have none.
const LEAST_OWN_SHARE: f64 = 1e-8;

/// The candidates' correlations. Candidates are numbered by their places in `features`.
pub(super) struct Confounders<'a> {
    design: &'a Design<'a>,
    features: &'a [usize],
    correlations: Vec<Vec<f64>>,
}

/// Some candidates, made orthonormal one after another.
#[derive(Clone)]
pub(super) struct Basis {
    members: Vec<usize>,
    /// For each member, every candidate's correlation with what that member adds.
    loadings: Vec<Vec<f64>>,
    /// The share of each candidate's variance that the members leave.
    left: Vec<f64>,
}

impl<'a> Confounders<'a> {
    pub(super) fn new(design: &'a Design<'a>, features: &'a [usize]) -> Result<Self> {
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
    pub(super) fn originals(&self, order: &[usize]) -> Vec<usize> {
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

    pub(super) fn basis(&self, members: &[usize]) -> Basis {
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
    pub(super) fn residualise(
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
