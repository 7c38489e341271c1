//! Extremely randomised trees.

mod solver;

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use solver::{Bins, Sample, grow};

use super::contract::{BinaryLearner, BinaryTask, Capabilities};
use super::tuning::row_weights;
use crate::data::{Exposure, Support, TrainingSet};
use crate::error::{Result, require_at_least};
use crate::model::{ForestModel, KnownLabels, SetForest, SetTree};
use crate::numeric::{child_seed, sort_by};
use crate::observe::Stage;
use crate::parallel;

/// Extremely randomised trees (Geurts, Ernst & Wehenkel 2006), for links and for a
/// [`LabelForest`](crate::LabelForest).
///
/// Every tree sees all the rows. A node draws some inputs and a random threshold for each, and takes
/// the one that lowers the labels' summed variance most. A link's probability is the mean share of
/// positives in the leaves that a row reaches, with the label's prevalence as one more tree.
///
/// The features are sorted once, into at most 254 bins each, and a threshold is drawn among the bins.
/// So they need no scaling. A missing (NaN) value takes the side that was drawn with the threshold, or the
/// larger side if no training row at the node lacked it.
///
/// Data is sparse if under a quarter of its cells are non-zero, however it is stored. A node then draws
/// each feature in proportion to its rows that have it, since most would not split the node at all.
///
/// A leaf tells the labels of its rows, and the leaves of many trees together single a row out. So `save` refuses
/// nearly every forest unless [`min_support`](crate::TrainingSet::with_min_support) is 1. For private data,
/// use [`BoostedTrees`](crate::BoostedTrees).
///
/// | Parameter | Default | Range |
/// |---|---|---|
/// | [`trees`](Self::trees) | 200 | at least 1 |
/// | [`max_features`](Self::max_features) | a third of the inputs that vary, or their square root if sparse | at least 1 |
/// | [`min_leaf`](Self::min_leaf) | 2 | at least 1 |
/// | [`seed`](Self::seed) | 0 | |
///
/// ```
/// use linfa_multilabel::{ndarray::array, *};
///
/// let x = array![[1.0], [2.0], [f64::NAN], [f64::NAN]];
/// let untested = array![[false], [false], [true], [true]];
/// let data = MultiLabelData::new(x, &untested)?;
/// let model = ClassifierChain::params(ExtraTrees::new().trees(20)).fit(&data)?;
/// assert_eq!(model.try_predict(&data)?, untested);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias = "ExtraTreesClassifier", alias = "random forest")]
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct ExtraTrees {
    trees: usize,
    max_features: Option<usize>,
    min_leaf: usize,
    seed: u64,
}

recorded!(ExtraTrees {
    trees,
    max_features,
    min_leaf,
    seed
});

impl Default for ExtraTrees {
    fn default() -> Self {
        Self {
            trees: 200,
            max_features: None,
            min_leaf: 2,
            seed: 0,
        }
    }
}

impl ExtraTrees {
    /// The default parameters.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// Sets the number of trees.
        #[doc(alias = "n_estimators")]
        pub fn trees(trees: usize) => trees;

        /// Sets how many inputs a node draws. It draws more only if none of those can split it.
        pub fn max_features(count: usize) => max_features = Some(count);

        /// Sets the fewest rows in a leaf. A row of weight above 1 counts as that many rows.
        #[doc(alias = "min_samples_leaf")]
        pub fn min_leaf(rows: usize) => min_leaf;

        /// Sets the seed of the draws.
        pub fn seed(seed: u64) => seed;
    }

    /// One forest for all the labels.
    pub(crate) fn fit_sets(&self, data: &TrainingSet<'_>) -> Result<(SetForest, Option<Exposure>)> {
        self.require_room(data)?;
        data.observer().begin(Stage::Fitting, self.trees)?;
        // A row that knows no label would only take the place of others in its leaf.
        let rows = data.informative_rows()?;
        let (sets, set_of_row) = distinct_sets(data, &rows);
        let labels: Vec<&KnownLabels> = set_of_row.iter().map(|&set| &sets[set as usize]).collect();
        let (bins, mut weights) = (Bins::new(data), vec![0.0; data.nrows()]);
        rows.into_iter()
            .for_each(|row| weights[row] = data.weight(row));
        let sample = Sample::new(&bins, Vec::new(), &labels, data.nlabels(), &weights);
        let audit = LeafAudit::new(data);
        let shares = |rows: &[u32]| {
            audit.check(rows, |row| set_of_row[row]);
            let set_of = |row: &u32| set_of_row[*row as usize];
            let (mut rows, total) = (rows.to_vec(), sample.weight_of(rows));
            sort_by(&mut rows, |a, b| set_of(a).cmp(&set_of(b)));
            let share = |run: &[u32]| (set_of(&run[0]), (sample.weight_of(run) / total) as f32);
            Vec::from_iter(rows.chunk_by(|a, b| set_of(a) == set_of(b)).map(share))
        };
        let trees = parallel::try_map(self.trees, |at| {
            let seed = child_seed(self.seed, at as u64);
            let (tree, leaves) = grow(&sample, self.max_features, self.min_leaf, seed, shares);
            data.observer().advance(1)?;
            Ok(SetTree::new(tree, &leaves))
        })?;
        let prevalences = Vec::from_iter((0..data.nlabels()).map(|label| data.prevalence(label)));
        let forest = SetForest {
            trees,
            sets,
            prevalences,
        };
        Ok((forest, audit.exposure()))
    }

    fn require_room(&self, data: &TrainingSet<'_>) -> Result<()> {
        /// A leaf and its split, where leaves are half again as large as they must be.
        const BYTES_PER_LEAST_LEAF: f64 = 56.0;
        let (trees, rows) = (self.trees as f64, data.nrows() as f64);
        let bytes = trees * BYTES_PER_LEAST_LEAF * (1.0 + rows / self.min_leaf as f64);
        let instead = "use fewer trees, or a larger `min_leaf`";
        (data.limits()).require_memory(bytes, &format!("{trees:.0} trees"), instead)
    }
}

/// Watches for a leaf in which too few rows share a class. Whoever intersects such leaves finds those rows.
struct LeafAudit {
    support: Arc<Support>,
    has_failed: AtomicBool,
}

impl LeafAudit {
    fn new(data: &TrainingSet<'_>) -> Self {
        Self {
            support: data.support(),
            has_failed: false.into(),
        }
    }

    fn check(&self, rows: &[u32], class_of: impl Fn(usize) -> u32) {
        if self.support.is_waived() || self.has_failed.load(Relaxed) {
            return;
        }
        let mut rows = Vec::from_iter(rows.iter().map(|&row| row as usize));
        sort_by(&mut rows, |&a, &b| class_of(a).cmp(&class_of(b)));
        let mut classes = rows.chunk_by(|&a, &b| class_of(a) == class_of(b));
        if !classes.all(|rows| self.support.is_met_by(rows.iter().copied())) {
            self.has_failed.store(true, Relaxed);
        }
    }

    fn exposure(&self) -> Option<Exposure> {
        let holds = "a forest whose leaves tell the labels of single rows";
        (self.has_failed.load(Relaxed)).then(|| self.support.exposure(holds))?
    }
}

/// The distinct sets of `rows`, in order of appearance, and each such row's.
pub(crate) fn distinct_sets(
    data: &TrainingSet<'_>,
    rows: &[usize],
) -> (Vec<KnownLabels>, Vec<u32>) {
    let mut of_row = vec![KnownLabels::default(); data.nrows()];
    for label in 0..data.nlabels() {
        (data.labels().positives(label).iter()).for_each(|&row| of_row[row].present.push(label));
        (data.labels().unknown_rows(label)).for_each(|row| of_row[row].unknown.push(label));
    }
    let (mut sets, mut numbers, mut set_of_row) =
        (Vec::new(), HashMap::new(), vec![0; data.nrows()]);
    for &row in rows {
        set_of_row[row] = *numbers.entry(&of_row[row]).or_insert_with(|| {
            sets.push(of_row[row].clone());
            sets.len() as u32 - 1
        });
    }
    (sets, set_of_row)
}

impl BinaryLearner for ExtraTrees {
    type Model = ForestModel;

    fn fit_binary(&self, task: &BinaryTask<'_>) -> Result<ForestModel> {
        let (data, targets, inputs) = (task.data(), task.targets(), task.inputs());
        self.validate()?;
        self.require_room(data)?;
        let bins = task.shared((), || Ok(Bins::new(data)))?;
        let sets = [Vec::new(), vec![0]].map(|present| KnownLabels {
            present,
            unknown: Vec::new(),
        });
        let labels: Vec<&KnownLabels> = targets.iter().map(|&on| &sets[usize::from(on)]).collect();
        let parents = inputs.parents().iter().map(|&it| data.labels().values(it));
        let weights = row_weights(targets, task.weights(), false);
        let sample = Sample::new(&bins, parents.collect(), &labels, 1, &weights);
        let audit = LeafAudit::new(data);
        let share = |rows: &[u32]| {
            audit.check(rows, |row| targets[row].into());
            let positives = rows.iter().filter(|&&row| targets[row as usize]);
            sample.weight_of(positives) / sample.weight_of(rows)
        };
        let trees = parallel::try_map(self.trees, |at| {
            task.check_cancelled()?;
            let seed = child_seed(child_seed(self.seed, task.seed()), at as u64);
            Ok(grow(&sample, self.max_features, self.min_leaf, seed, share))
        })?;
        Ok(ForestModel {
            trees,
            prevalence: share(&sample.rows),
            ninputs: inputs.ncols(),
            exposure: audit.exposure(),
        })
    }

    fn validate(&self) -> Result<()> {
        require_at_least("trees", self.trees, 1)?;
        require_at_least("max_features", self.max_features.unwrap_or(1), 1)?;
        require_at_least("min_leaf", self.min_leaf, 1)
    }

    fn supports_weights(&self) -> bool {
        true
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::new()
            .settings(self)
            .probabilities(true)
            .missing_features(true)
    }

    recipe_of_part!(ExtraTrees);
}
