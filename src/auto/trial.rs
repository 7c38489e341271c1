//! The held-out trials of a blend's members, and the weights that follow from them.

use ndarray::Array2;

use super::holdout::{FOLDS, Holdout, known_cells, out_of_fold};
use super::members::{Member, most_trial_rows};
use crate::data::TrainingSet;
use crate::error::Result;
use crate::evaluation::folds::Folds;
use crate::model::{AnyModel, Blend, Estimator, Inference, MultiLabelModel};
use crate::numeric::sort_by_value;
use crate::observe::Stage;

/// A member of less weight is not worth its time in every prediction.
const LEAST_WEIGHT: f64 = 0.1;
/// From so many labels, on data that is larger than its trial, a slow member is first tried on one label in [`SCREENED_ONE_IN`].
const LABELS_FOR_SCREENING: usize = 16;
const SCREENED_ONE_IN: usize = 4;
/// The weights that are tried are multiples of one over this.
const STEPS: usize = 20;

pub(super) struct MemberTrial<'a> {
    /// The members that are left, with their weights.
    pub(super) weights: Vec<(usize, f64)>,
    pub(super) holdout: Holdout<'a>,
    /// For each member, its fit in each fold until it was dropped, with its probabilities for the held-out rows.
    fits: Vec<Vec<(AnyModel, Array2<f64>)>>,
}

impl<'a> MemberTrial<'a> {
    /// Ends once about `enough` rows have been held out. `data` has a group for each fold.
    pub(super) fn run(
        data: &TrainingSet<'a>,
        members: &[Member],
        enough: usize,
        seed: u64,
        choices: &mut Vec<String>,
    ) -> Result<Self> {
        let most = [most_trial_rows(data), 2 * enough];
        let nfolds = if data.nrows() >= 2 * most[0] {
            2
        } else {
            FOLDS
        };
        let rounds = ((nfolds * enough + data.nrows() / 2) / data.nrows()).clamp(1, nfolds);
        let holdout = Holdout::new(data, Folds::shuffled(nfolds), rounds, most, seed)?;
        data.observer().begin(Stage::Validating, rounds)?;
        let mut kept = Vec::from_iter(0..members.len());
        if nfolds < FOLDS && data.nlabels() >= LABELS_FOR_SCREENING {
            screen(&holdout, members, &mut kept, choices)?;
        }
        let (mut errors, mut fits) = (Errors::new(members), vec![Vec::new(); members.len()]);
        for fold in 0..rounds {
            let (training, held_out) = (holdout.training(fold)?, holdout.held_out(fold..fold + 1)?);
            let tried = errors.try_members(members, &kept, &training, &held_out)?;
            (kept.iter().zip(tried)).for_each(|(&at, fit)| fits[at].push(fit));
            for (at, weight) in errors.weights(&kept) {
                if weight < LEAST_WEIGHT {
                    let (member, score) = (&members[at].name, errors.describe(at));
                    choices.push(format!(
                        "{member}: dropped, at a weight of {weight:.2}. {score}."
                    ));
                    kept.retain(|&other| other != at);
                }
            }
            data.observer().advance(1)?;
        }
        let weights = errors.weights(&kept);
        let together = errors.total(&weights) / errors.weight;
        for &(at, weight) in &weights {
            let (member, score) = (&members[at].name, errors.describe(at));
            choices.push(format!(
                "{member}: weight {weight:.2}. {score}, and {together:.4} in the blend."
            ));
        }
        Ok(Self {
            weights,
            holdout,
            fits,
        })
    }

    /// The blend's probabilities for the held-out rows of all folds, end to end.
    pub(super) fn probabilities(&self) -> Result<Array2<f64>> {
        out_of_fold(self.holdout.splits.len(), &|fold| {
            let mut sum = Array2::zeros(self.fits[self.weights[0].0][fold].1.dim());
            for &(at, weight) in &self.weights {
                sum.scaled_add(weight, &self.fits[at][fold].1);
            }
            Ok(sum.mapv_into(|it: f64| it.min(1.0)))
        })
    }

    /// The blend that was fitted in `fold`, and the rows that it did not see.
    pub(super) fn blend(&self, fold: usize, rule: Inference) -> Result<(Blend, TrainingSet<'a>)> {
        let member = |&(at, weight): &(usize, f64)| (weight, self.fits[at][fold].0.clone());
        let blend = Blend::from_members(self.weights.iter().map(member))?.with_inference(rule)?;
        Ok((blend, self.holdout.held_out(fold..fold + 1)?))
    }
}

/// Drops the slow members that add nothing to the first one on a few labels, which range from the commonest to the rare.
fn screen(
    holdout: &Holdout<'_>,
    members: &[Member],
    kept: &mut Vec<usize>,
    choices: &mut Vec<String>,
) -> Result<()> {
    let data = &holdout.data;
    let mut labels = Vec::from_iter(0..data.nlabels());
    sort_by_value(&mut labels, |&it| -data.prevalence(it));
    let labels = Vec::from_iter(labels.into_iter().step_by(SCREENED_ONE_IN));
    let training = holdout.training(0)?.with_label_order(&labels);
    let held_out = holdout.held_out(0..1)?.with_label_order(&labels);
    if training.informative_rows().is_err() {
        return Ok(());
    }
    for at in (1..members.len()).filter(|&at| members[at].is_screened) {
        let mut errors = Errors::new(members);
        errors.try_members(members, &[0, at], &training, &held_out)?;
        let weight = errors.weights(&[0, at])[1].1;
        if weight < LEAST_WEIGHT {
            let (member, score, count) = (&members[at].name, errors.describe(at), labels.len());
            choices.push(format!(
                "{member}: dropped, at a weight of {weight:.2} on {count} of the labels. {score}."
            ));
            kept.retain(|&other| other != at);
        }
    }
    Ok(())
}

/// The members' errors on the rows that have been held out so far.
struct Errors {
    /// For each pair of members, the weighted sum over the cells of the products of their errors.
    products: Vec<Vec<f64>>,
    /// Of those cells.
    weight: f64,
    rows: usize,
}

impl Errors {
    fn new(members: &[Member]) -> Self {
        Self {
            products: vec![vec![0.0; members.len()]; members.len()],
            weight: 0.0,
            rows: 0,
        }
    }

    /// Fits the `tried` members, and adds their errors. Gives each one's model, and its probabilities for `held_out`.
    fn try_members(
        &mut self,
        members: &[Member],
        tried: &[usize],
        training: &TrainingSet<'_>,
        held_out: &TrainingSet<'_>,
    ) -> Result<Vec<(AnyModel, Array2<f64>)>> {
        let (mut models, mut probabilities) = (Vec::new(), Vec::new());
        for &at in tried {
            let model = members[at].trial.train(training)?;
            probabilities.push((at, model.probabilities(held_out.records())?));
            models.push(model);
        }
        self.add(held_out, &probabilities);
        let probabilities = probabilities.into_iter().map(|it| it.1);
        Ok(models.into_iter().zip(probabilities).collect())
    }

    /// Takes some members' probabilities for `held_out`. Each of its groups counts as one row, on average.
    fn add(&mut self, held_out: &TrainingSet<'_>, probabilities: &[(usize, Array2<f64>)]) {
        let unit = held_out.groups_or_rows().count as f64 / held_out.total_weight();
        for label in 0..held_out.nlabels() {
            for (row, truth, weight) in known_cells(held_out, label) {
                let error = |of: &Array2<f64>| of[[row, label]] - f64::from(truth);
                for (a, first) in probabilities {
                    for (b, second) in probabilities {
                        self.products[*a][*b] += unit * weight * error(first) * error(second);
                    }
                }
                self.weight += unit * weight;
            }
        }
        self.rows += held_out.nrows();
    }

    fn describe(&self, member: usize) -> String {
        let score = self.products[member][member] / self.weight;
        format!("Brier score {score:.4} on {} held-out rows", self.rows)
    }

    /// The mean of all weightings of `members`, each counted by exp(−error). That leans to equal weights
    /// while the held-out rows are few, where the best weighting would follow their noise.
    fn weights(&self, members: &[usize]) -> Vec<(usize, f64)> {
        let blends = weightings(members, STEPS);
        let errors = Vec::from_iter(blends.iter().map(|blend| self.total(blend)));
        let least = errors.iter().copied().fold(f64::INFINITY, f64::min);
        let (mut sums, mut total) = (vec![0.0; self.products.len()], 0.0);
        for (blend, error) in blends.iter().zip(errors) {
            let credit = (least - error).exp();
            total += credit;
            for &(at, weight) in blend {
                sums[at] += credit * weight;
            }
        }
        members.iter().map(|&at| (at, sums[at] / total)).collect()
    }

    /// The summed squared error of a blend of members that were in every fold.
    fn total(&self, blend: &[(usize, f64)]) -> f64 {
        let mut total = 0.0;
        for &(a, first) in blend {
            for &(b, second) in blend {
                total += first * second * self.products[a][b];
            }
        }
        total
    }
}

/// Every way to share so many of the [`STEPS`] among `members`.
fn weightings(members: &[usize], steps: usize) -> Vec<Vec<(usize, f64)>> {
    let Some((&last, others)) = members.split_last() else {
        return vec![Vec::new(); usize::from(steps == 0)];
    };
    let mut all = Vec::new();
    for own in 0..=steps {
        for mut blend in weightings(others, steps - own) {
            blend.push((last, own as f64 / STEPS as f64));
            all.push(blend);
        }
    }
    all
}
