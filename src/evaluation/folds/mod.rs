//! Dividing rows into folds.

mod stratify;

use crate::data::{AsLabels, AsTrainingSet, Groups, LabelStore, TrainingSet};
use crate::error::{Error, Result, require_at_least, require_count};
use crate::random::permutation;
use stratify::Stratifier;

/// A way to divide rows into folds, so that each row is tested exactly once.
///
/// Unless you assign the rows yourself, the folds' sizes differ by at most one.
///
/// If the data has [groups](crate::MultiLabelData::with_groups), every scheme deals whole groups in
/// place of rows, and the sizes may differ more. Repeated ids are groups too. Stratified and shuffled
/// folds also keep the copies of a row together, unless rows coincide by chance, as in a table of a few
/// flags. Stratified folds go by the known positives.
///
/// | Parameter | Default |
/// |---|---|
/// | The scheme | five [`stratified`](Self::stratified) folds |
/// | [`seed`](Self::seed) | 0 |
///
/// ```
/// use linfa_multilabel::{ndarray::array, validation::Folds};
///
/// let y = array![[1, 1], [1, 1], [1, 0], [1, 0], [1, 0], [1, 0]];
/// for split in Folds::stratified(2).seed(7).split(&y)? {
///     let rare = split.test.iter().filter(|&&row| y[[row, 1]] == 1);
///     assert_eq!((split.test.len(), rare.count()), (3, 1));
/// }
/// # Ok::<(), linfa_multilabel::Error>(())
/// ```
#[doc(alias = "KFold", alias = "IterativeStratification")]
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Folds {
    scheme: Scheme,
    count: usize,
    seed: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Scheme {
    Stratified,
    Shuffled,
    Modulo,
    /// Each row's fold. Every fold has a row.
    Given(Vec<usize>),
}

/// The rows of one fold, ascending.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Split {
    /// The rows to train on.
    pub train: Vec<usize>,
    /// The rows held out.
    pub test: Vec<usize>,
}

impl Default for Folds {
    fn default() -> Self {
        Self::stratified(5)
    }
}

impl Folds {
    /// Spreads each label's positives evenly over `count` folds, the rarest label first, by
    /// iterative stratification (Sechidis, Tsoumakas and Vlahavas 2011).
    pub fn stratified(count: usize) -> Self {
        Self::new(Scheme::Stratified, count)
    }

    /// Deals the rows into `count` folds at random.
    pub fn shuffled(count: usize) -> Self {
        Self::new(Scheme::Shuffled, count)
    }

    /// Tests row `i` in fold `i % count`, which any other tool can reproduce. Groups are numbered as
    /// they first appear.
    pub fn modulo(count: usize) -> Self {
        Self::new(Scheme::Modulo, count)
    }

    /// Takes a number per row, and tests together the rows that share one. The folds come in
    /// ascending order of their numbers. They must not divide a group.
    #[doc(alias = "PredefinedSplit", alias = "LeaveOneGroupOut")]
    pub fn given(numbers: impl IntoIterator<Item = usize>) -> Self {
        let numbers: Vec<usize> = numbers.into_iter().collect();
        let mut distinct = numbers.clone();
        distinct.sort_unstable();
        distinct.dedup();
        let position = |number| distinct.partition_point(|other| other < number);
        let folds = numbers.iter().map(position).collect();
        Self::new(Scheme::Given(folds), distinct.len())
    }

    fn new(scheme: Scheme, count: usize) -> Self {
        Self {
            scheme,
            count,
            seed: 0,
        }
    }

    /// Sets the seed of stratified and shuffled folds.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// Divides the rows of `labels`. It knows no groups: [`Self::split_data`] keeps those whole.
    ///
    /// # Errors
    /// If there are fewer than two folds or more folds than rows, a label is not 0 or 1, or given
    /// folds do not have one number per row.
    pub fn split(&self, labels: impl AsLabels) -> Result<Vec<Split>> {
        let labels = LabelStore::of(&labels, None)?;
        let alone = Groups::or_rows(None, labels.nrows());
        Ok(self.splits(&self.deal(&labels, &alone)?))
    }

    /// Divides the rows of `data` as cross-validation does, keeping its groups whole.
    ///
    /// # Errors
    /// As [`Self::split`], and if there are more folds than groups, or given folds divide a group.
    #[doc(alias = "StratifiedGroupKFold", alias = "GroupKFold")]
    pub fn split_data(&self, data: &dyn AsTrainingSet) -> Result<Vec<Split>> {
        Ok(self.splits(&self.assign(&data.as_training_set()?)?))
    }

    fn splits(&self, folds: &[usize]) -> Vec<Split> {
        (0..self.count).map(|at| Split::of(folds, at)).collect()
    }

    pub(crate) fn count(&self) -> usize {
        self.count
    }

    pub(crate) fn validate(&self) -> Result<()> {
        require_at_least("the number of folds", self.count, 2)
    }

    /// The fold in which each row is tested.
    pub(crate) fn assign(&self, data: &TrainingSet<'_>) -> Result<Vec<usize>> {
        let groups = match self.scheme {
            Scheme::Stratified | Scheme::Shuffled => data.groups_or_rows(),
            Scheme::Modulo | Scheme::Given(_) => data.given_groups_or_rows(),
        };
        self.deal(data.labels(), &groups)
    }

    fn deal(&self, labels: &LabelStore, groups: &Groups) -> Result<Vec<usize>> {
        self.validate()?;
        let (nrows, count) = (labels.nrows(), self.count);
        if let Scheme::Given(folds) = &self.scheme {
            require_count("fold numbers, one per row", nrows, folds.len())?;
        }
        if count > groups.count {
            let units = if groups.count < nrows {
                "groups (rows that share an id, or are copies, are one)"
            } else {
                "rows"
            };
            let most = format!("at most the {} {units}", groups.count);
            return Err(Error::invalid_parameter("the number of folds", count, most));
        }
        let (members, deal) = (groups.gather(0..nrows), |place: usize| place % count);
        let of_group: Vec<usize> = match &self.scheme {
            Scheme::Stratified => Stratifier::new(labels, &members, count, self.seed).run(),
            Scheme::Shuffled => {
                (permutation(groups.count, self.seed).into_iter().map(deal)).collect()
            }
            Scheme::Modulo => (0..groups.count).map(deal).collect(),
            Scheme::Given(folds) => {
                (members.iter().map(|rows| common_fold(folds, rows))).collect::<Result<_>>()?
            }
        };
        Ok(groups.of_row.iter().map(|&group| of_group[group]).collect())
    }
}

fn common_fold(folds: &[usize], group: &[usize]) -> Result<usize> {
    let first = group[0];
    match group.iter().find(|&&row| folds[row] != folds[first]) {
        None => Ok(folds[first]),
        Some(row) => Err(Error::invalid_parameter(
            "the given fold",
            format!("different in rows {first} and {row} (from 0)"),
            "the same in all rows of a group",
        )),
    }
}

impl Split {
    /// The split that tests `fold`, given each row's fold.
    pub(crate) fn of(folds: &[usize], fold: usize) -> Self {
        let (test, train) = (0..folds.len()).partition(|&row| folds[row] == fold);
        Self { train, test }
    }
}
