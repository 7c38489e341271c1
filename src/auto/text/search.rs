//! Choosing the terms and C by the Brier score of held-out rows.

use ndarray::Array2;

use super::calibration::Calibration;
use super::inputs::{SvmFeatures, margins};
use super::recipe::Recipe;
use crate::auto::decision::stacked;
use crate::auto::trial::thinned;
use crate::data::{FeatureMatrix, TrainingSet};
use crate::error::Result;
use crate::evaluation::folds::{Folds, Split};
use crate::observe::Stage;

const FOLDS: usize = 4;
/// Held-out rows that are enough to compare recipes.
const ROWS_FOR_RECIPES: usize = 1500;
/// The calibration and the thresholds get no more held-out rows than these, or than have these cells.
const MOST_ROWS: usize = 20_000;
const MOST_CELLS: usize = 2_000_000;
const C_RATIO: f64 = 2.5;
const MOST_C_STEPS: usize = 4;

/// Rows, each with its margins from a fit that did not see it.
pub(super) struct HeldOutMargins {
    pub(super) rows: Vec<usize>,
    pub(super) margins: Array2<f64>,
}

/// A fold, vectorised by its training rows.
struct Fold<'a> {
    inputs: SvmFeatures<'a>,
    held_out: FeatureMatrix,
}

impl Fold<'_> {
    fn margins(&self, c: f64) -> Result<Array2<f64>> {
        margins(&self.inputs.fit(c)?, &self.held_out)
    }
}

struct Tried {
    recipe: Recipe,
    margins: Array2<f64>,
    /// For each row, the weighted squared errors of its calibrated probabilities, as its share of their mean.
    errors: Vec<f64>,
}

impl Tried {
    fn brier_score(&self) -> f64 {
        self.errors.iter().sum()
    }

    /// By more than the standard error of the difference. Other terms cost time, so chance should not choose them.
    fn clearly_beats(&self, other: &Self) -> bool {
        let gain = other.brier_score() - self.brier_score();
        let mean = gain / self.errors.len() as f64;
        let gains = other.errors.iter().zip(&self.errors).map(|(a, b)| a - b);
        gain > gains.map(|it| (it - mean).powi(2)).sum::<f64>().sqrt()
    }
}

pub(super) struct Search<'d, 'a> {
    data: &'d TrainingSet<'a>,
    splits: Vec<Split>,
    /// How many of the splits every recipe is tried on.
    rounds: usize,
    /// The rows that those hold out.
    judge: TrainingSet<'a>,
}

impl<'d, 'a> Search<'d, 'a> {
    /// `data` has a group for each fold.
    pub(super) fn new(data: &'d TrainingSet<'a>, seed: u64) -> Result<Self> {
        let assigned = Folds::stratified(FOLDS).seed(seed).assign(data)?;
        let most = (MOST_CELLS / data.nlabels()).clamp(ROWS_FOR_RECIPES, MOST_ROWS);
        let folds_for = |rows: usize| (FOLDS * rows).div_ceil(data.nrows()).min(FOLDS);
        let split = |fold| {
            let Split { train, test } = Split::of(&assigned, fold);
            Split {
                train,
                test: thinned(test, most, seed),
            }
        };
        let splits: Vec<Split> = (0..folds_for(most)).map(split).collect();
        let rounds = folds_for(ROWS_FOR_RECIPES);
        Ok(Self {
            judge: data.select_rows(&held_out_rows(&splits[..rounds]))?,
            data,
            splits,
            rounds,
        })
    }

    /// Tunes C, tries each change of the terms at that C, and fits the other folds by the best recipe.
    pub(super) fn run(&self, choices: &mut Vec<String>) -> Result<(Recipe, HeldOutMargins)> {
        let (changes, observer) = (Recipe::changes(self.data), self.data.observer());
        observer.begin(
            Stage::Tuning,
            1 + changes.len() + self.splits.len() - self.rounds,
        )?;
        let mut all = vec![self.tune_c(Recipe::first(self.data))?];
        observer.advance(1)?;
        for change in changes {
            let recipe = all[0].recipe.changed(change);
            let tried = self.try_recipe(&self.folds(recipe)?, recipe)?;
            let place = if tried.clearly_beats(&all[0]) {
                0
            } else {
                all.len()
            };
            all.insert(place, tried);
            observer.advance(1)?;
        }
        let listed = all
            .iter()
            .map(|it| format!("{:.5} by {}", it.brier_score(), it.recipe));
        choices.push(format!(
            "Calibrated SVMs ({}). On {} held-out rows, the Brier score was {}.",
            all[0].recipe,
            self.judge.nrows(),
            Vec::from_iter(listed).join("; ")
        ));
        let Tried {
            recipe, margins, ..
        } = all.swap_remove(0);
        let mut parts = vec![margins];
        for split in &self.splits[self.rounds..] {
            parts.push(self.fold(split, recipe)?.margins(recipe.c)?);
            observer.advance(1)?;
        }
        let (rows, margins) = (held_out_rows(&self.splits), stacked(&parts)?);
        Ok((recipe, HeldOutMargins { rows, margins }))
    }

    /// Follows C downwards while that helps, or else upwards, where fits take longer.
    fn tune_c(&self, first: Recipe) -> Result<Tried> {
        let folds = self.folds(first)?;
        let mut best = self.try_recipe(&folds, first)?;
        for ratio in [1.0 / C_RATIO, C_RATIO] {
            for _ in 0..MOST_C_STEPS {
                let c = best.recipe.c * ratio;
                match self.try_recipe(&folds, Recipe { c, ..first })? {
                    next if next.brier_score() < best.brier_score() => best = next,
                    _ => break,
                }
            }
            if best.recipe.c != first.c {
                break;
            }
        }
        Ok(best)
    }

    fn folds(&self, recipe: Recipe) -> Result<Vec<Fold<'a>>> {
        let splits = self.splits[..self.rounds].iter();
        splits.map(|split| self.fold(split, recipe)).collect()
    }

    fn fold(&self, split: &Split, recipe: Recipe) -> Result<Fold<'a>> {
        let train = self.data.muted().select_rows(&split.train)?;
        let inputs = SvmFeatures::learn(&train, &recipe.vectoriser(self.data))?;
        let held_out = inputs.of(&self.data.records().select_rows(&split.test)?)?;
        Ok(Fold { inputs, held_out })
    }

    fn try_recipe(&self, folds: &[Fold<'_>], recipe: Recipe) -> Result<Tried> {
        let parts = folds.iter().map(|fold| fold.margins(recipe.c));
        let margins = stacked(&parts.collect::<Result<Vec<_>>>()?)?;
        let calibration = Calibration::fit(&self.judge, margins.view());
        let probabilities = calibration.probabilities(margins.clone());
        let (mut errors, mut total) = (vec![0.0; self.judge.nrows()], 0.0);
        for label in 0..self.judge.nlabels() {
            let truth = self.judge.labels().to_values(label);
            for row in self.judge.known_rows(label) {
                let error = probabilities[[row, label]] - f64::from(truth[row]);
                errors[row] += self.judge.weight(row) * error * error;
                total += self.judge.weight(row);
            }
        }
        errors.iter_mut().for_each(|error| *error /= total);
        Ok(Tried {
            recipe,
            margins,
            errors,
        })
    }
}

fn held_out_rows(splits: &[Split]) -> Vec<usize> {
    splits.iter().flat_map(|split| split.test.clone()).collect()
}
