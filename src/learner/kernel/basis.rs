//! Nyström features, whose inner products are the kernel's: a row's similarities to the landmarks,
//! whitened by the landmarks' own.

use std::sync::Arc;

use super::map::{ROWS_PER_JOB, SimilarityTables};
use crate::data::{Derived, Features, TrainingSet};
use crate::error::{Error, Result};
use crate::model::{KernelMap, KernelModel, LinearModel, Ranks};
use crate::numeric::{Cholesky, permutation, sort_by_value};
use crate::parallel;

/// Added to each landmark's similarity to itself, so that equal ones stay apart.
const JITTER: f64 = 1e-6;

pub(super) struct KernelBasis {
    map: Arc<KernelMap>,
    factor: Cholesky,
    /// Of the training rows.
    pub(super) features: Derived,
}

impl KernelBasis {
    pub(super) fn new(data: &TrainingSet<'_>, map: KernelMap) -> Result<Self> {
        let count = map.nlandmarks();
        // The solver's passes wait on memory, and its tolerance is far above the rounding.
        let mut table = vec![0.0_f32; data.nrows() * count];
        let factor = factor(map.own_similarities(), &vec![JITTER; count])?;
        let tables = SimilarityTables::new(&map);
        parallel::try_for_each_chunk(&mut table, ROWS_PER_JOB * count, &|job, block| {
            let rows = Vec::from_iter((job * ROWS_PER_JOB..).take(block.len() / count));
            let ranked = map.ranks.of_rows(data.records(), &rows);
            let mut whitened = tables.of(&ranked, &Vec::from_iter(0..rows.len()));
            factor.whiten(&mut whitened);
            (block.iter_mut().zip(whitened)).for_each(|(cell, value)| *cell = value as f32);
            data.observer().poll()
        })?;
        let features =
            Features::dense_f32(data.nrows(), count, table).with_origins_of(data.records());
        Ok(Self {
            map: Arc::new(map),
            factor,
            features: Derived::new(features),
        })
    }

    /// Moves the whitening into the weights, so that a prediction needs none.
    pub(super) fn model(&self, fitted: &LinearModel) -> KernelModel {
        let mut weights = fitted.weights().to_vec();
        self.factor
            .unwhiten_weights(&mut weights[..self.map.nlandmarks()]);
        KernelModel {
            map: self.map.clone(),
            linear: Arc::new(fitted.with_weights(weights)),
        }
    }
}

/// Factors some rows' similarities to each other, with `ridges` added to the diagonal.
pub(super) fn factor(mut similarities: Vec<f64>, ridges: &[f64]) -> Result<Cholesky> {
    for (at, ridge) in ridges.iter().enumerate() {
        similarities[at * (ridges.len() + 1)] += ridge;
    }
    Cholesky::new(similarities, ridges.len()).ok_or_else(|| {
        Error::numerical(
            "the kernel's distances are lost to rounding; lower `gamma`, or scale the features",
        )
    })
}

/// Each is twice the one before, which squares the similarities.
const GAMMAS: [f64; 5] = [0.5, 1.0, 2.0, 4.0, 8.0];
const RIDGES: [f64; 4] = [0.1, 0.3, 1.0, 3.0];
const MOST_ROWS: usize = 1024;
/// The commonest labels carry most of the error.
const MOST_LABELS: usize = 64;

/// Chooses γ by the leave-one-out error of kernel ridge regression, which needs no refit.
pub(super) fn choose_gamma(
    data: &TrainingSet<'_>,
    ranks: &Arc<Ranks>,
    max_bytes: usize,
    seed: u64,
) -> Result<f64> {
    // The similarities, and for each ridge a factor and its inverse.
    let room = (max_bytes / size_of::<f64>() / (1 + 2 * RIDGES.len())).isqrt();
    // A row that is left out must have no other of its group beside it.
    let groups = data.groups_or_rows().gather(data.counted_rows());
    let sample = permutation(groups.len(), seed)
        .into_iter()
        .take(room.clamp(1, MOST_ROWS));
    let rows: Vec<usize> = sample.map(|group| groups[group][0]).collect();
    let regression = Regression::new(data, &rows);
    let ranked = ranks.of_rows(data.records(), &rows);
    let map = KernelMap::around(ranks.clone(), &ranked, GAMMAS[0]);
    let mut table = SimilarityTables::new(&map).of_all(&ranked);

    let mut best = (GAMMAS[0], f64::INFINITY);
    for gamma in GAMMAS {
        data.observer().poll()?;
        let errors = parallel::try_map(RIDGES.len(), |at| regression.error(&table, RIDGES[at]))?;
        let error = errors.into_iter().fold(f64::INFINITY, f64::min);
        if error >= best.1 {
            break;
        }
        best = (gamma, error);
        table.iter_mut().for_each(|it| *it *= *it);
    }
    Ok(best.0)
}

struct Regression {
    /// They average 1.
    weights: Vec<f64>,
    /// Label after label, each less its prevalence. An unknown one is 0, and its error does not count.
    targets: Vec<f64>,
}

impl Regression {
    fn new(data: &TrainingSet<'_>, rows: &[usize]) -> Self {
        let weights = rows.iter().map(|&row| data.weight(row));
        let mean: f64 = weights.clone().map(|it| it / rows.len() as f64).sum();
        let mut labels: Vec<usize> = (0..data.nlabels()).collect();
        sort_by_value(&mut labels, |&it| {
            -(data.labels().positives(it).len() as f64)
        });
        labels.truncate(MOST_LABELS);
        let centred = |label| {
            let prevalence = data.prevalence(label);
            let values = rows.iter().map(move |&row| data.labels().get(row, label));
            values.map(move |value| value.map_or(0.0, |on| f64::from(on) - prevalence))
        };
        Self {
            weights: weights.map(|it| (it / mean).max(f64::EPSILON)).collect(),
            targets: labels.into_iter().flat_map(centred).collect(),
        }
    }

    /// With A the similarities plus the ridge, row i left out has the error (A⁻¹y)ᵢ / A⁻¹ᵢᵢ.
    fn error(&self, similarities: &[f64], ridge: f64) -> Result<f64> {
        let size = self.weights.len();
        let ridges: Vec<f64> = self.weights.iter().map(|weight| ridge / weight).collect();
        let factor = factor(similarities.to_vec(), &ridges)?;
        let (diagonal, mut solved) = (factor.inverse_diagonal(), self.targets.clone());
        factor.solve_many(&mut solved);
        let known = (0..solved.len()).filter(|&cell| self.targets[cell] != 0.0);
        let square = |cell: usize| {
            self.weights[cell % size] * (solved[cell] / diagonal[cell % size]).powi(2)
        };
        Ok(known.map(square).sum())
    }
}
