//! Dividing rows into folds.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use rand::Rng;

use crate::data::{AsLabels, AsTrainingSet, Groups, LabelStore, TrainingSet};
use crate::error::{Error, Result, require_at_least, require_count};
use crate::numeric::{child_seed, generator, permutation, sort_by_value, sorted_set};

/// A way to divide rows into folds, so that each row is tested exactly once.
///
/// Unless you assign the rows yourself, the folds' sizes differ by at most one.
///
/// If the data has [groups](crate::MultiLabelData::with_groups), every scheme assigns whole groups in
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
        let distinct = sorted_set(numbers.clone());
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
        Ok(self.splits(&self.assign_groups(&labels, &alone)?))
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
        self.assign_groups(data.labels(), &groups)
    }

    fn assign_groups(&self, labels: &LabelStore, groups: &Groups) -> Result<Vec<usize>> {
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
        let members = groups.gather(0..nrows);
        let in_turn = |order: Vec<usize>| order.iter().map(|place| place % count).collect();
        let of_group: Vec<usize> = match &self.scheme {
            Scheme::Stratified => stratify(labels, &members, count, self.seed),
            Scheme::Shuffled => in_turn(permutation(groups.count, self.seed)),
            Scheme::Modulo => in_turn((0..groups.count).collect()),
            Scheme::Given(folds) => return require_whole(folds, &members).map(|()| folds.clone()),
        };
        Ok(groups.of_row.iter().map(|&group| of_group[group]).collect())
    }
}

/// Refuses folds that divide one of the `groups`.
fn require_whole(folds: &[usize], groups: &[Vec<usize>]) -> Result<()> {
    for rows in groups {
        if let Some(row) = rows.iter().find(|&&row| folds[row] != folds[rows[0]]) {
            let found = format!("different in rows {} and {row} (from 0)", rows[0]);
            let expected = "the same in all rows of a group";
            return Err(Error::invalid_parameter("the given fold", found, expected));
        }
    }
    Ok(())
}

/// Each group's fold, by iterative stratification in which a full fold takes no more groups. A group
/// is a list of rows, and there must be at least `count` of them.
fn stratify(labels: &LabelStore, groups: &[Vec<usize>], count: usize, seed: u64) -> Vec<usize> {
    let (nrows, nlabels) = (labels.nrows(), labels.nlabels());
    let label_sets = labels.label_sets();
    let labels_in = |group: usize| groups[group].iter().flat_map(|&row| &label_sets[row]);
    // The larger groups go first, so that the small ones even the folds out.
    let mut shuffled = permutation(groups.len(), seed);
    sort_by_value(&mut shuffled, |&group| -(groups[group].len() as f64));
    let mut groups_with = vec![Vec::new(); nlabels];
    for &group in &shuffled {
        labels_in(group).for_each(|&label| groups_with[label].push(group));
    }

    // For each label, the positives that have no fold yet, and those that each fold has.
    let mut waiting: Vec<usize> = groups_with.iter().map(Vec::len).collect();
    let mut placed = vec![vec![0_usize; count]; nlabels];
    let mut rarest_first = BTreeSet::new();
    rarest_first.extend(waiting.iter().copied().zip(0..).filter(|it| it.0 > 0));
    // For each fold, the rows that it still wants, and whether it has none.
    let size = |fold| (nrows / count + usize::from(fold < nrows % count)) as isize;
    let mut room: Vec<isize> = (0..count).map(size).collect();
    let mut is_empty = vec![true; count];
    let mut folds = vec![None; groups.len()];
    let mut groups_left = groups.len();
    let mut random = generator(child_seed(seed, 0));
    while groups_left > 0 {
        // The groups that have no label come last.
        let rarest: Option<usize> = rarest_first.first().map(|it| it.1);
        for &group in rarest.map_or(&shuffled, |label| &groups_with[label]) {
            if folds[group].is_some() {
                continue;
            }
            let none_to_spare = is_empty.iter().filter(|&&it| it).count() == groups_left;
            let need = |fold: usize| {
                let is_urgent = none_to_spare && is_empty[fold];
                let positives = rarest.map_or(0, |label| placed[label][fold]);
                (is_urgent, room[fold] > 0, Reverse(positives), room[fold])
            };
            let most = (0..count).map(need).max();
            let tied: Vec<usize> = (0..count).filter(|&it| Some(need(it)) == most).collect();
            let fold = tied[random.gen_range(0..tied.len() as u32) as usize];

            folds[group] = Some(fold);
            groups_left -= 1;
            is_empty[fold] = false;
            room[fold] -= groups[group].len() as isize;
            for &label in labels_in(group) {
                placed[label][fold] += 1;
                rarest_first.remove(&(waiting[label], label));
                waiting[label] -= 1;
                if waiting[label] > 0 {
                    rarest_first.insert((waiting[label], label));
                }
            }
        }
    }
    folds.into_iter().flatten().collect()
}

impl Split {
    /// The split that tests `fold`, given each row's fold.
    pub(crate) fn of(folds: &[usize], fold: usize) -> Self {
        let (test, train) = (0..folds.len()).partition(|&row| folds[row] == fold);
        Self { train, test }
    }
}
