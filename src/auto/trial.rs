//! Fitting the members without some rows, and weighting them by how they predict those.

use super::members::{MOST_TRAINING_ROWS, Member};
use super::weights::Errors;
use crate::data::TrainingSet;
use crate::error::Result;
use crate::evaluation::folds::{Folds, Split};
use crate::model::{AnyModel, Estimator, MultiLabelModel};
use crate::observe::Stage;
use crate::random::permutation;

const FOLDS: usize = 4;
/// A member of less weight is not worth its time in every prediction.
const LEAST_WEIGHT: f64 = 0.1;

pub(super) struct MemberTrial {
    /// The members that are left, with their weights.
    pub(super) weights: Vec<(usize, f64)>,
    pub(super) folds: Vec<Fold>,
}

pub(super) struct Fold {
    pub(super) held_out: Vec<usize>,
    /// Each member that was still in the trial, with its fit to the other rows.
    pub(super) models: Vec<(usize, AnyModel)>,
}

impl MemberTrial {
    /// Ends once about `enough` rows have been held out. `data` has a group for each fold.
    pub(super) fn run(
        data: &TrainingSet<'_>,
        members: &[Member],
        enough: usize,
        seed: u64,
        choices: &mut Vec<String>,
    ) -> Result<Self> {
        let assigned = Folds::shuffled(FOLDS).seed(seed).assign(data)?;
        let rounds = ((FOLDS * enough + data.nrows() / 2) / data.nrows()).clamp(1, FOLDS);
        data.observer().begin(Stage::Validating, rounds)?;
        let (mut errors, mut seen) = (Errors::new(members.len()), 0);
        let (mut weights, mut folds) = (
            errors.weights(&Vec::from_iter(0..members.len())),
            Vec::new(),
        );
        for fold in 0..rounds {
            let Split { train, test } = Split::of(&assigned, fold);
            let (train, test) = (
                thinned(train, MOST_TRAINING_ROWS, seed),
                thinned(test, 2 * enough, seed),
            );
            let (train, held_out) = (data.muted().select_rows(&train)?, data.select_rows(&test)?);
            let (mut models, mut probabilities) = (Vec::new(), Vec::new());
            for &(at, _) in &weights {
                let model = members[at].trial.train(&train)?;
                probabilities.push((at, model.probabilities(held_out.records())?));
                models.push((at, model));
            }
            errors.add(&held_out, &probabilities);
            seen += test.len();
            folds.push(Fold {
                held_out: test,
                models,
            });
            let mut kept: Vec<usize> = weights.iter().map(|it| it.0).collect();
            for (at, weight) in errors
                .weights(&kept)
                .into_iter()
                .filter(|it| it.1 < LEAST_WEIGHT)
            {
                let (Member { name, settings, .. }, score) =
                    (&members[at], errors.brier_score(&[(at, 1.0)]));
                choices.push(format!(
                    "{name} ({settings}): dropped, at a weight of {weight:.2}. Brier score {score:.4} on {seen} held-out rows."
                ));
                kept.retain(|&other| other != at);
            }
            weights = errors.weights(&kept);
            data.observer().advance(1)?;
        }
        let together = errors.brier_score(&weights);
        choices.extend(weights.iter().map(|&(at, weight)| {
            let (Member { name, settings, .. }, score) = (&members[at], errors.brier_score(&[(at, 1.0)]));
            format!("{name} ({settings}): weight {weight:.2}. Brier score {score:.4} on {seen} held-out rows, and {together:.4} in the blend.")
        }));
        Ok(Self { weights, folds })
    }
}

pub(super) fn thinned(rows: Vec<usize>, most: usize, seed: u64) -> Vec<usize> {
    let places = permutation(rows.len(), seed);
    (rows.into_iter().zip(places))
        .filter_map(|(row, place)| (place < most).then_some(row))
        .collect()
}
