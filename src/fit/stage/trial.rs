//! A chain's second stage, from a trial of its links on a part of the rows.

use super::cells::HeldOutCells;
use super::counts::stage_labels;
use super::names::Names;
use super::regression::StageFit;
use super::threshold::best_rule;
use crate::data::TrainingSet;
use crate::error::Result;
use crate::evaluation::folds::{Folds, Split};
use crate::evaluation::metrics::Metric;
use crate::fit::fitter::{LinkFitter, SharedLearner};
use crate::learner::contract::WantedLink;
use crate::model::{Link, LinkSequence, NameVectors, Portion, SecondStage};
use crate::observe::Stage;

/// With fewer rows or groups, held-out rows could not tell one choice from another.
pub(crate) const FEWEST_GROUPS: usize = 24;
/// A fold holds out one row in so many, or about [`MOST_HELD_OUT`] if that is less.
const FOLDS: usize = 6;
const MOST_HELD_OUT: usize = 2000;
/// Small data gets more folds, until about so many rows have been held out.
const ENOUGH_HELD_OUT: usize = 1000;

/// The second stage for `links`, which `learner` fits on `data` and the `names`. Only their parents are read.
pub(crate) fn fit_stage(
    learner: &SharedLearner,
    links: &[Link],
    (data, names): (&TrainingSet<'_>, &Names),
    metric: &Metric,
    seed: u64,
) -> Result<SecondStage> {
    let wanted = links
        .iter()
        .map(|it| WantedLink::new(it.label(), it.parents()));
    let Some((cells, rows)) = trial(learner, &Vec::from_iter(wanted), (data, names), seed)? else {
        return Ok(StageFit::usual(data.nlabels()).stage(data, names));
    };
    let fit = StageFit::of(&cells)?;
    let mut stage = fit.stage(data, names);
    (stage.threshold, stage.at_least_one) =
        best_rule(&fit, &cells, &data.select_rows(&rows)?, metric)?;
    Ok(stage)
}

/// The mean squared error of the held-out probabilities that links without parents give through a second stage.
/// `None` if too few rows can be held out.
pub(crate) fn trial_brier_score(
    learner: &SharedLearner,
    (data, names): (&TrainingSet<'_>, &Names),
    seed: u64,
) -> Result<Option<f64>> {
    let wanted = Vec::from_iter((0..data.nlabels()).map(|label| WantedLink::new(label, &[])));
    let score = |(cells, _)| Ok(StageFit::of(&cells)?.brier_score(&cells));
    trial(learner, &wanted, (data, names), seed)?
        .map(score)
        .transpose()
}

/// The held-out cells, and their rows. `None` if too few can be held out.
///
/// A trial trains on all the other rows, however many, since margins from a small part of them mean something else.
fn trial(
    learner: &SharedLearner,
    wanted: &[WantedLink<'_>],
    (data, names): (&TrainingSet<'_>, &Names),
    seed: u64,
) -> Result<Option<(HeldOutCells, Vec<usize>)>> {
    let counted = Vec::from_iter(data.counted_rows());
    let weighted = match counted.len() < data.nrows() {
        true => &data.select_rows(&counted)?,
        false => data,
    };
    let (nrows, groups) = (weighted.nrows(), weighted.groups_or_rows().count);
    if groups < FEWEST_GROUPS {
        return Ok(None);
    }
    let nfolds = (nrows / MOST_HELD_OUT).clamp(FOLDS, groups);
    let rounds = ((nfolds * ENOUGH_HELD_OUT + nrows / 2) / nrows).clamp(1, nfolds);
    let assigned = Folds::shuffled(nfolds).seed(seed).assign(weighted)?;
    let (mut cells, mut rows) = (HeldOutCells::of(weighted), Vec::new());
    data.observer().begin(Stage::Validating, rounds)?;
    for fold in 0..rounds {
        let split = Split::of(&assigned, fold);
        let training = weighted.muted().select_rows(&split.train)?;
        let mut fitter = LinkFitter::bind_without_parents(learner, &training)?;
        if wanted.iter().any(|link| !link.parents.is_empty()) {
            fitter = fitter.with_guesses()?;
        }
        let (x, owners) = names.rows(&training);
        let links =
            fitter
                .with_name_rows(&x, &owners)?
                .fit_portion(wanted, Portion::WHOLE, None)?;
        let chain = LinkSequence::new(training.schema().clone(), links)?;
        let held_out = weighted.select_rows(&split.test)?;
        cells.add_fold(&training, &held_out, names, &|x| chain.greedy_scores(x))?;
        rows.extend(split.test.iter().map(|&row| counted[row]));
        data.observer().advance(1)?;
    }
    Ok(Some((cells, rows)))
}

/// `base` with the further labels of `data`, which take its shared weights and its threshold.
pub(crate) fn extended_stage(
    base: &SecondStage,
    data: &TrainingSet<'_>,
    names: &Names,
) -> SecondStage {
    let (mut labels, old) = (stage_labels(data, names, 1.0), base.labels.len());
    for (label, kept) in labels.iter_mut().zip(&base.labels) {
        let mut new = std::mem::replace(label, kept.clone()).companions;
        new.retain(|companion| companion.0 >= old);
        label.companions.extend(new);
    }
    let mut stage = SecondStage::new(base.weights, labels);
    stage.name_vectors = base.name_vectors.as_ref().and_then(|kept| {
        let mut values = names
            .vectors(data.schema())
            .map_or_else(Vec::new, |all| all.values);
        values.resize(data.nlabels() * kept.dimensions, 0.0);
        values[..kept.values.len()].copy_from_slice(&kept.values);
        NameVectors::new(values, data.schema())
    });
    stage.additions = [&base.additions[..], &[old]].concat();
    (stage.threshold, stage.at_least_one) = (base.threshold, base.at_least_one);
    stage
}
