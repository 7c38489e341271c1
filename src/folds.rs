//! Dividing rows into folds.

use ndarray::ArrayView2;
use rand::Rng;

use crate::data::AsLabels;
use crate::error::{Error, Result, require_at_least, require_count};
use crate::random::{Generator, child_seed, generator, permutation};

/// A way to divide rows into folds, so that each row is tested exactly once.
///
/// The default is five stratified folds, with seed 0. Unless you assign the rows yourself, the
/// folds' sizes differ by at most one.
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

    /// Tests row `i` in fold `i % count`, which any other tool can reproduce.
    pub fn modulo(count: usize) -> Self {
        Self::new(Scheme::Modulo, count)
    }

    /// Takes a number per row, and tests together the rows that share one. The folds come in
    /// ascending order of their numbers. Use this to keep a patient's or an author's rows together.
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

    /// Divides the rows of `labels`.
    ///
    /// # Errors
    /// If there are fewer than two folds or more folds than rows, a label is not 0 or 1, or given
    /// folds do not have one number per row.
    pub fn split(&self, labels: impl AsLabels) -> Result<Vec<Split>> {
        let folds = self.assign(labels.to_labels(None)?.view())?;
        Ok((0..self.count).map(|at| Split::of(&folds, at)).collect())
    }

    pub(crate) fn count(&self) -> usize {
        self.count
    }

    pub(crate) fn validate(&self) -> Result<()> {
        require_at_least("the number of folds", self.count, 2)
    }

    /// The fold in which each row is tested.
    pub(crate) fn assign(&self, labels: ArrayView2<'_, bool>) -> Result<Vec<usize>> {
        self.validate()?;
        let (nrows, count) = (labels.nrows(), self.count);
        if let Scheme::Given(folds) = &self.scheme {
            require_count("fold numbers, one per row", nrows, folds.len())?;
        }
        if count > nrows {
            let (name, most) = ("the number of folds", format!("at most the {nrows} rows"));
            return Err(Error::invalid_parameter(name, count, most));
        }
        let deal = |place: usize| place % count;
        Ok(match &self.scheme {
            Scheme::Stratified => Stratifier::new(labels, count, self.seed).run(),
            Scheme::Shuffled => permutation(nrows, self.seed)
                .into_iter()
                .map(deal)
                .collect(),
            Scheme::Modulo => (0..nrows).map(deal).collect(),
            Scheme::Given(folds) => folds.clone(),
        })
    }
}

impl Split {
    /// The split that tests `fold`, given each row's fold.
    pub(crate) fn of(folds: &[usize], fold: usize) -> Self {
        let (test, train) = (0..folds.len()).partition(|&row| folds[row] == fold);
        Self { train, test }
    }
}

/// Iterative stratification, except that a full fold takes no more rows.
struct Stratifier<'a> {
    labels: ArrayView2<'a, bool>,
    shuffled: Vec<usize>,
    folds: Vec<Option<usize>>,
    /// The rows that each fold still wants.
    room: Vec<usize>,
    /// By label, then by fold: the positives placed.
    placed: Vec<Vec<usize>>,
    /// By label: the positives not yet placed.
    waiting: Vec<usize>,
    random: Generator,
}

impl<'a> Stratifier<'a> {
    fn new(labels: ArrayView2<'a, bool>, count: usize, seed: u64) -> Self {
        let nrows = labels.nrows();
        let size = |fold| nrows / count + usize::from(fold < nrows % count);
        let positives = |label| labels.column(label).iter().filter(|&&on| on).count();
        Self {
            labels,
            shuffled: permutation(nrows, seed),
            folds: vec![None; nrows],
            room: (0..count).map(size).collect(),
            placed: vec![vec![0; count]; labels.ncols()],
            waiting: (0..labels.ncols()).map(positives).collect(),
            random: generator(child_seed(seed, 0)),
        }
    }

    fn run(mut self) -> Vec<usize> {
        while let Some(label) = self.rarest_waiting() {
            self.place_rows(Some(label));
        }
        self.place_rows(None);
        self.folds.into_iter().flatten().collect()
    }

    fn rarest_waiting(&self) -> Option<usize> {
        (0..self.waiting.len())
            .filter(|&label| self.waiting[label] > 0)
            .min_by_key(|&label| self.waiting[label])
    }

    /// Places the waiting rows that have `label`, or all that are left.
    fn place_rows(&mut self, label: Option<usize>) {
        for at in 0..self.shuffled.len() {
            let row = self.shuffled[at];
            if self.folds[row].is_some() || label.is_some_and(|label| !self.labels[[row, label]]) {
                continue;
            }
            let fold = self.neediest_fold(label);
            self.folds[row] = Some(fold);
            self.room[fold] -= 1;
            for (label, _) in self.labels.row(row).indexed_iter().filter(|cell| *cell.1) {
                self.placed[label][fold] += 1;
                self.waiting[label] -= 1;
            }
        }
    }

    fn neediest_fold(&mut self, label: Option<usize>) -> usize {
        let need = |fold: usize| {
            let placed = label.map_or(0, |label| self.placed[label][fold]);
            (self.room[fold] > 0, usize::MAX - placed, self.room[fold])
        };
        let folds = 0..self.room.len();
        let most = folds.clone().map(need).max();
        let tied: Vec<usize> = folds.filter(|&fold| Some(need(fold)) == most).collect();
        tied[self.random.gen_range(0..tied.len() as u32) as usize]
    }
}
