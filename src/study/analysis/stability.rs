//! How much the selected features change with the label order, or with the rows.

use std::fmt::{self, Display};

use crate::data::{AsTrainingSet, Schema, TrainingSet};
use crate::error::{Named, Result, require_between, require_share};
use crate::evaluation::metrics;
use crate::model::{Estimator, MultiLabelModel, train_guarded};
use crate::numeric::{child_seed, permutation, sort_by_value, sorted_set, sum_by_index};
use crate::observe::Stage;
use crate::parallel;
use crate::text_table::Table;

/// Every run's selection is kept.
const MOST_RUNS: usize = 10_000_000;

/// Refits an estimator many times, and records the features that it selects.
///
/// | Parameter | Default | Range |
/// |---|---|---|
/// | `runs` | given | 2 to 10⁷ |
/// | [`row_share`](Self::row_share) | 1 across orders, ½ across resamples | above 0, up to 1 |
/// | [`seed`](Self::seed) | 0 | |
///
/// ```
/// use linfa_multilabel::{analysis::Stability, presets, synthetic::CcnetData};
///
/// let source = CcnetData::new(300).signal(2.0);
/// let selections = Stability::across_resamples(20).run(&presets::ccnet(), &source.generate()?)?;
/// assert_eq!(selections.stable_features(0.9), source.true_features());
/// assert_eq!(selections.psr(&source.true_features()), 1.0);
/// # Ok::<(), linfa_multilabel::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Stability {
    runs: usize,
    reorders: bool,
    row_share: f64,
    seed: u64,
}

impl Stability {
    /// Each run sees the labels in a random order. That is the order of a chain that follows the
    /// data's, as `presets::ccnet()` does, also inside a pipeline or a feature budget.
    pub fn across_orders(runs: usize) -> Self {
        Self {
            runs,
            reorders: true,
            row_share: 1.0,
            seed: 0,
        }
    }

    /// Each run sees a random half of the rows, or of their groups. None is repeated, since BIC and cross-validation
    /// would take a copy for new evidence.
    #[doc(alias = "stability_selection")]
    pub fn across_resamples(runs: usize) -> Self {
        Self {
            reorders: false,
            row_share: 0.5,
            ..Self::across_orders(runs)
        }
    }

    setters! {
        /// Sets the share of the rows that each run sees.
        pub fn row_share(row_share: f64) => row_share;

        /// Sets the seed.
        pub fn seed(seed: u64) => seed;
    }

    /// Does the runs, in parallel.
    ///
    /// # Errors
    /// If a parameter or the data is invalid, a fit fails, or the observer cancels.
    pub fn run(&self, estimator: &impl Estimator, data: &dyn AsTrainingSet) -> Result<Selections> {
        self.validate()?;
        estimator.validate()?;
        // The runs must agree on what the features are.
        let data = data.as_training_set()?.vectorised()?;
        data.observer().begin(Stage::Validating, self.runs)?;
        let runs = parallel::try_map(self.runs, |run| {
            data.observer().poll()?;
            let selected = self.select(estimator, &data, child_seed(self.seed, run as u64))?;
            data.observer().advance(1)?;
            Ok(selected)
        })?;
        let schema = data.schema().clone();
        Ok(Selections { schema, runs })
    }

    fn validate(&self) -> Result<()> {
        require_between("runs", self.runs, 2, MOST_RUNS)?;
        require_share("row_share", self.row_share)
    }

    fn select(
        &self,
        estimator: &impl Estimator,
        data: &TrainingSet<'_>,
        seed: u64,
    ) -> Result<Vec<usize>> {
        let mut sample = data.muted();
        if self.row_share < 1.0 {
            let groups = data.groups_or_rows().gather(0..data.nrows());
            let mut drawn = permutation(groups.len(), child_seed(seed, 0));
            drawn.truncate((self.row_share * groups.len() as f64).ceil() as usize);
            let rows = drawn.iter().flat_map(|&at| &groups[at]).copied();
            sample = sample.select_rows(&sorted_set(rows.collect()))?;
        }
        if self.reorders {
            sample = sample.with_label_order(&permutation(data.nlabels(), child_seed(seed, 1)));
        }
        Ok(train_guarded(estimator, &sample)?.selected_features())
    }
}

/// The features that each run of a [`Stability`] selected. It prints how often each one was.
#[derive(Clone, Debug, PartialEq)]
pub struct Selections {
    schema: Schema,
    runs: Vec<Vec<usize>>,
}

impl Selections {
    /// Each run's features, ascending.
    pub fn runs(&self) -> &[Vec<usize>] {
        &self.runs
    }

    /// Each feature that was ever selected, with its share of the runs, commonest first.
    pub fn frequencies(&self) -> Vec<(Named, f64)> {
        let mut shares = self.shares();
        sort_by_value(&mut shares, |it| -it.1);
        let named = |(feature, share)| (self.schema.feature(feature), share);
        shares.into_iter().map(named).collect()
    }

    /// Of the features ever selected, those in at least this share of the runs, ascending.
    pub fn stable_features(&self, least_share: f64) -> Vec<usize> {
        let stable = self.shares().into_iter().filter(|it| it.1 >= least_share);
        stable.map(|it| it.0).collect()
    }

    /// Each feature that was ever selected, ascending, with its share of the runs.
    fn shares(&self) -> Vec<(usize, f64)> {
        let mut shares = sum_by_index(self.runs.iter().flatten().map(|&it| (it, 1.0)).collect());
        shares
            .iter_mut()
            .for_each(|it| it.1 /= self.runs.len() as f64);
        shares
    }

    /// The mean over pairs of runs of `|S ∩ S′| / |S ∪ S′|`. It is 1 if all runs agree.
    #[doc(alias = "jaccard")]
    pub fn agreement(&self) -> f64 {
        let (count, mut total) = (self.runs.len(), 0.0);
        for (at, a) in self.runs.iter().enumerate() {
            for b in &self.runs[..at] {
                let shared = a.iter().filter(|it| b.binary_search(it).is_ok()).count();
                total += match a.len() + b.len() - shared {
                    0 => 1.0,
                    either => shared as f64 / either as f64,
                };
            }
        }
        total / (count * (count - 1) / 2) as f64
    }

    /// The mean [`metrics::psr`] of the runs, given the features that really matter.
    pub fn psr(&self, relevant: &[usize]) -> f64 {
        self.mean(|selected| metrics::psr(relevant, selected))
    }

    /// The mean [`metrics::fdr`] of the runs, given the features that really matter.
    pub fn fdr(&self, relevant: &[usize]) -> f64 {
        self.mean(|selected| metrics::fdr(relevant, selected))
    }

    fn mean(&self, value: impl Fn(&[usize]) -> f64) -> f64 {
        self.runs.iter().map(|run| value(run)).sum::<f64>() / self.runs.len() as f64
    }
}

impl Display for Selections {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = Table::default();
        table.push("feature", ["selected"]);
        for (feature, share) in self.frequencies() {
            let share = format!("{:.0}%", 100.0 * share);
            table.push(super::report::plain_name(&feature, "feature"), [share]);
        }
        let (runs, agreement) = (self.runs.len(), self.agreement());
        let size = self.mean(|selected| selected.len() as f64);
        write!(
            f,
            "{table}\n{runs} runs, {size:.1} features on average, agreement {agreement:.2}"
        )
    }
}
