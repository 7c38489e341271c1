//! A chain in which each link reads a few labels, or none.

use crate::data::TrainingSet;
use crate::error::Result;
use crate::fit::{ChainOrderer, ChainPlan, LinkFitter};
use crate::learner::contract::WantedLink;
use crate::model::{LinkSequence, Portion};
use crate::numeric::{child_seed, sort_by_value};

/// One label in this many may be tried as a parent, within these bounds. Every share of a fit repeats the trial.
const LABELS_PER_TRIAL: usize = 20;
const FEWEST_TRIALS: usize = 4;
const MOST_TRIALS: usize = 256;
/// The trial draws about so many rows, fits on half of them and is scored on the others.
const MOST_TRIAL_ROWS: usize = 10_000;
/// A link trains on its parents' true values, so a parent that is often mispredicted misleads it.
const LEAST_PARENT_F1: f64 = 0.85;
/// The evidence that a pair needs, beyond what the number of pairs calls for.
const SPARE_EVIDENCE: f64 = 6.0;

/// Puts the commonest labels first, and gives each link only the few parents that can help it.
///
/// A parent must go with its child far more often than chance allows, by a G-test that counts all
/// the pairs. It must also be predictable: fitted on up to half of the rows, or about 5,000, it must reach an F1 of 0.85 on as
/// many others. The labels with the most evidence are tried, which is one in twenty, from 4 to 256.
/// Where no label qualifies, the chain is binary relevance.
///
/// | Parameter | Default |
/// |---|---|
/// | [`most`](Self::most) | 3 |
///
/// ```
/// use linfa_multilabel::{ndarray::Array2, *};
///
/// // Label 1 is only ever present with label 0.
/// let x = Array2::from_shape_fn((200, 2), |(row, at)| (row >> at & 1) as f64);
/// let y = Array2::from_shape_fn((200, 2), |(row, at)| row % (2 << at) == (2 << at) - 1);
/// let model = presets::cc().order(FewParents::new()).fit(&MultiLabelData::new(x, &y)?)?;
/// assert_eq!(model.links()[1].parents(), [0]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct FewParents {
    most: usize,
}

impl Default for FewParents {
    fn default() -> Self {
        Self { most: 3 }
    }
}

impl FewParents {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the most parents of a link. Those with the most evidence are taken.
    pub fn most(mut self, most: usize) -> Self {
        self.most = most;
        self
    }
}

impl ChainOrderer for FewParents {
    fn plan(&self, fitter: &LinkFitter<'_>) -> Result<ChainPlan> {
        let data = fitter.data();
        let count = |label| data.counted_positives(label).count();
        let counts: Vec<usize> = (0..data.nlabels()).map(count).collect();
        let mut order: Vec<usize> = (0..data.nlabels()).collect();
        sort_by_value(&mut order, |&label| -(counts[label] as f64));
        let companions = companions(data, &order, &counts);

        let mut totals: Vec<(usize, f64)> = (0..data.nlabels()).map(|it| (it, 0.0)).collect();
        (companions.iter().flatten()).for_each(|&(parent, evidence)| totals[parent].1 += evidence);
        totals.retain(|total| total.1 > 0.0 && self.most > 0);
        sort_by_value(&mut totals, |total| -total.1);
        totals.truncate((data.nlabels() / LABELS_PER_TRIAL).clamp(FEWEST_TRIALS, MOST_TRIALS));
        let reliable = predictable(fitter, totals.into_iter().map(|total| total.0).collect())?;

        let parents = |mut companions: Vec<(usize, f64)>| {
            companions.retain(|companion| reliable.contains(&companion.0));
            sort_by_value(&mut companions, |companion| -companion.1);
            let best = companions.into_iter().take(self.most);
            best.map(|companion| companion.0).collect()
        };
        let parents = companions.into_iter().map(parents);
        Ok(ChainPlan::from_parents(order.into_iter().zip(parents)))
    }
}

/// For each label of `order`, the earlier labels that co-occur with it more than by chance, each with its G statistic.
fn companions(data: &TrainingSet<'_>, order: &[usize], counts: &[usize]) -> Vec<Vec<(usize, f64)>> {
    let nrows = data.counted_rows().count() as f64;
    // Chance passes g with a probability below exp(−g/2), and there are under q² pairs.
    let least = 4.0 * (order.len() as f64).ln() + SPARE_EVIDENCE;
    let mut earlier = vec![Vec::new(); data.nrows()];
    let mut together = vec![0usize; order.len()];
    let of_label = |&label: &usize| {
        let mut met = Vec::new();
        for row in data.counted_positives(label) {
            for &other in &earlier[row] {
                met.extend((together[other] == 0).then_some(other));
                together[other] += 1;
            }
            earlier[row].push(label);
        }
        let weigh = |other: usize| {
            let both = std::mem::take(&mut together[other]) as f64;
            let evidence = evidence(both, counts[label] as f64, counts[other] as f64, nrows);
            (evidence > least).then_some((other, evidence))
        };
        met.into_iter().filter_map(weigh).collect()
    };
    order.iter().map(of_label).collect()
}

/// The G statistic of two labels in `a` and `b` of `n` rows, or 0 unless `both` is more than chance gives.
fn evidence(both: f64, a: f64, b: f64, n: f64) -> f64 {
    if both * n <= a * b {
        return 0.0;
    }
    let entropy = |counts: &[f64]| -> f64 { counts.iter().map(|&it| it * it.max(1.0).ln()).sum() };
    let cells = entropy(&[both, a - both, b - both, n - a - b + both, n]);
    2.0 * (cells - entropy(&[a, n - a, b, n - b]))
}

/// Those of `labels` that the features predict well in held-out rows.
fn predictable(fitter: &LinkFitter<'_>, labels: Vec<usize>) -> Result<Vec<usize>> {
    let (data, groups) = (fitter.data(), fitter.data().groups_or_rows());
    let parts = 2 * data.nrows().div_ceil(MOST_TRIAL_ROWS) as u64;
    let [train, test] = [0, 1].map(|part| {
        let is_drawn = |&row: &usize| child_seed(0, groups.of_row[row] as u64) % parts == part;
        Vec::from_iter(data.counted_rows().filter(is_drawn))
    });
    if labels.is_empty() || train.is_empty() {
        return Ok(Vec::new());
    }
    let half = data.muted().with_label_order(&labels).select_rows(&train)?;
    let wanted = Vec::from_iter((0..labels.len()).map(|at| WantedLink::new(at, &[])));
    let links = (fitter.on_part(half.clone())).fit_portion(&wanted, Portion::WHOLE, None)?;
    let trial = LinkSequence::new(half.schema().clone(), links)?;
    let scores = trial.greedy_scores(&data.records().select_rows(&test)?)?;
    let is_predictable = |&(at, label): &(usize, usize)| {
        let (mut hits, mut mistakes) = (0.0, 0.0);
        for (&row, &score) in test.iter().zip(scores.column(at)) {
            let truth = data.labels().get(row, label);
            hits += f64::from(truth == Some(true) && score > 0.0);
            mistakes += f64::from(truth.is_some_and(|truth| truth != (score > 0.0)));
        }
        2.0 * hits > LEAST_PARENT_F1 * (2.0 * hits + mistakes)
    };
    let tried = labels.into_iter().enumerate();
    Ok(tried.filter(is_predictable).map(|it| it.1).collect())
}
