//! Gradient-boosted trees.

mod solver;

use solver::{Bins, Booster, MOST_BINS, Settings};

use super::contract::{BinaryLearner, BinaryTask, Capabilities};
use super::tuning::BinaryFolds;
use crate::error::{Result, require_at_least, require_between, require_positive, require_share};
use crate::model::BoostedModel;
use crate::numeric::child_seed;

const FOLDS: usize = 5;
/// Early stopping holds out as many folds as have this many rows of the rarer class. The loss of fewer is mostly noise.
const ENOUGH_HELD_OUT: usize = 20;
/// Trees that gain fewer standard errors than this may have learnt only their training rows, which they would give away.
const STANDARD_ERRORS: f64 = 1.645;

/// Gradient-boosted trees for the logistic loss, grown leaf by leaf on histograms, as LightGBM's are.
///
/// They suit labels that follow thresholds, or a few features at a time. The features are binned once for all
/// links, so they need no scaling, and sparse data stays sparse. Missing (NaN) values take the side of a split
/// that suits them best, or the larger side if the node had none. Only the ratios of the row weights matter.
///
/// The trees single out no one. A leaf raises the score only if [`min_support`](crate::TrainingSet::with_min_support)
/// distinct rows in it have the label, and lowers it only if as many lack it. So a label with fewer rows than that
/// gets only its prevalence.
///
/// | Parameter | Default | Range |
/// |---|---|---|
/// | [`trees`](Self::trees) | 200 | at least 1 |
/// | [`early_stopping`](Self::early_stopping) | after 20 trees without gain | at least 1, or `None` |
/// | [`learning_rate`](Self::learning_rate) | 0.08 | above 0, at most 1 |
/// | [`leaves`](Self::leaves) | 15 | at least 2 |
/// | [`min_leaf`](Self::min_leaf) | 10 | at least 1 |
/// | [`l2`](Self::l2) | 3 | above 0 |
/// | [`tree_share`](Self::tree_share) | 1 | above 0, at most 1 |
/// | [`node_share`](Self::node_share) | 0.3 | above 0, at most 1 |
/// | [`bins`](Self::bins) | 255 | 2 to 255 |
/// | [`seed`](Self::seed) | 0 | |
///
/// ```
/// use linfa_multilabel::{ndarray::{Array2, array}, *};
///
/// let dose = Array2::from_shape_fn((200, 1), |(row, _)| row as f64);
/// let in_range = dose.mapv(|dose| (60.0..120.0).contains(&dose));
/// let model = ClassifierChain::params(BoostedTrees::new()).fit(&MultiLabelData::new(dose, &in_range)?)?;
/// assert_eq!(model.try_predict(&array![[59.0], [60.0], [120.0]])?, array![[false], [true], [false]]);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias = "LightGBM", alias = "XGBoost", alias = "GBDT")]
#[doc(alias = "HistGradientBoostingClassifier")]
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct BoostedTrees {
    trees: usize,
    patience: Option<usize>,
    bins: usize,
    seed: u64,
    settings: Settings,
}

recorded!(BoostedTrees {
    trees,
    patience,
    bins,
    seed,
    settings
});

impl Default for BoostedTrees {
    fn default() -> Self {
        Self {
            trees: 200,
            patience: Some(20),
            bins: MOST_BINS,
            seed: 0,
            settings: Settings {
                learning_rate: 0.08,
                leaves: 15,
                min_leaf: 10,
                l2: 3.0,
                tree_share: 1.0,
                node_share: 0.3,
            },
        }
    }
}

impl BoostedTrees {
    /// The default parameters.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// Sets the most trees of a link.
        #[doc(alias = "n_estimators", alias = "num_iterations")]
        pub fn trees(trees: usize) => trees;

        /// Sets how many trees in a row may fail to lower the loss on a held-out fifth of the rows, or of the groups. For a label of
        /// under 100 rows, up to five such folds are judged together. The link is then fitted on all the rows, with the number
        /// of trees that did best, or with none if their gain could be chance. `None` fits all the [`trees`](Self::trees), once.
        #[doc(alias = "patience", alias = "n_iter_no_change")]
        pub fn early_stopping(patience: impl Into<Option<usize>>) => patience = patience.into();

        /// Sets the share of its Newton step that each tree takes.
        #[doc(alias = "eta", alias = "shrinkage")]
        pub fn learning_rate(rate: f64) => settings.learning_rate;

        /// Sets the most leaves of a tree.
        #[doc(alias = "num_leaves", alias = "max_leaf_nodes")]
        pub fn leaves(leaves: usize) => settings.leaves;

        /// Sets the fewest rows in a leaf, whatever their weights. Unless `min_support` is 1, the rows of a group,
        /// or the copies of a row, count as one.
        #[doc(alias = "min_data_in_leaf", alias = "min_samples_leaf")]
        pub fn min_leaf(rows: usize) => settings.min_leaf;

        /// Sets the ridge penalty on the leaves' values, for rows of mean weight 1.
        #[doc(alias = "lambda_l2", alias = "reg_lambda")]
        pub fn l2(l2: f64) => settings.l2;

        /// Sets the share of the inputs that each tree draws. On dense data, the time of a fit is about in proportion.
        #[doc(alias = "feature_fraction", alias = "colsample_bytree")]
        pub fn tree_share(share: f64) => settings.tree_share;

        /// Sets the share of its tree's inputs that each node draws, to choose its split among.
        #[doc(alias = "feature_fraction_bynode", alias = "max_features")]
        pub fn node_share(share: f64) => settings.node_share;

        /// Sets the most bins of a feature. Fewer are quicker, and place a threshold less exactly.
        #[doc(alias = "max_bin")]
        pub fn bins(bins: usize) => bins;

        /// Sets the seed of the draws and of the held-out rows.
        pub fn seed(seed: u64) => seed;
    }

    /// The number of trees with the least held-out loss.
    fn count_trees(
        &self,
        task: &BinaryTask<'_>,
        bins: &Bins,
        patience: usize,
        seed: u64,
    ) -> Result<usize> {
        let (data, targets) = (task.data(), task.targets());
        let groups = &data.groups_or_rows();
        let Some(folds) = BinaryFolds::new(targets, task.weights(), groups, FOLDS, seed) else {
            return Ok(0);
        };
        let is_counted = |row: usize| task.weights().is_none_or(|weights| weights[row] > 0.0);
        let counted = Vec::from_iter((0..targets.len()).filter(|&row| is_counted(row)));
        let positives = counted.iter().filter(|&&row| targets[row]).count();
        let rarer = positives.min(counted.len() - positives);
        let judged = (FOLDS * ENOUGH_HELD_OUT).div_ceil(rarer).min(folds.count());
        let without = |fold| {
            let is_held_out = |row| folds.holds_out(fold, row);
            Booster::new(task, bins, &self.settings, is_held_out, seed)
        };
        let mut boosters = Vec::from_iter((0..judged).map(without));

        // The gain is the fall in the held-out loss since the start.
        let (mut best, mut most_gained, mut is_clear) = (0, 0.0, false);
        for count in 1..=self.trees {
            task.check_cancelled()?;
            let grown = boosters.iter_mut().filter_map(Booster::add_tree).count();
            let gains = boosters.iter().flat_map(Booster::held_out_gains);
            let (gain, square) = gains.fold((0.0, 0.0), |sums, it| (sums.0 + it, sums.1 + it * it));
            if gain > most_gained {
                (best, most_gained) = (count, gain);
                is_clear |= gain > STANDARD_ERRORS * f64::sqrt(square);
            }
            if grown == 0 || count - best >= patience {
                break;
            }
        }
        Ok(if is_clear { best } else { 0 })
    }
}

impl BinaryLearner for BoostedTrees {
    type Model = BoostedModel;

    fn fit_binary(&self, task: &BinaryTask<'_>) -> Result<BoostedModel> {
        self.validate()?;
        let key = (self.bins, self.settings.min_leaf);
        let bins = task.shared(key, || Bins::new(task.data(), key.0, key.1))?;
        let seed = child_seed(self.seed, task.seed());
        let count = match self.patience {
            Some(patience) => self.count_trees(task, &bins, patience, seed)?,
            None => self.trees,
        };
        let mut booster = Booster::new(task, &bins, &self.settings, |_| false, seed);
        let mut trees = Vec::new();
        while trees.len() < count {
            task.check_cancelled()?;
            let Some(tree) = booster.add_tree() else {
                break;
            };
            trees.push(tree);
        }
        let ninputs = task.inputs().ncols();
        Ok(BoostedModel::new(trees, booster.intercept, ninputs))
    }

    fn validate(&self) -> Result<()> {
        let settings = &self.settings;
        require_at_least("trees", self.trees, 1)?;
        require_at_least("early_stopping", self.patience.unwrap_or(1), 1)?;
        require_at_least("leaves", settings.leaves, 2)?;
        require_at_least("min_leaf", settings.min_leaf, 1)?;
        require_positive("l2", settings.l2)?;
        require_share("learning_rate", settings.learning_rate)?;
        require_share("tree_share", settings.tree_share)?;
        require_share("node_share", settings.node_share)?;
        require_between("bins", self.bins, 2, MOST_BINS)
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

    recipe_of_part!(BoostedTrees);
}
