//! Iterative stratification of whole groups, in which a full fold takes no more of them.

use std::cmp::Reverse;

use ndarray::ArrayView2;
use rand::Rng;

use crate::random::{Generator, child_seed, generator, permutation};

pub(super) struct Stratifier<'a> {
    labels: ArrayView2<'a, bool>,
    /// Each group's rows.
    groups: &'a [Vec<usize>],
    /// The groups in random order, but the larger first, so that the small ones even the folds out.
    shuffled: Vec<usize>,
    /// By group.
    folds: Vec<Option<usize>>,
    groups_left: usize,
    /// The rows that each fold still wants.
    room: Vec<isize>,
    is_empty: Vec<bool>,
    /// By label, then by fold: the positives placed.
    placed: Vec<Vec<usize>>,
    /// By label: the positives not yet placed.
    waiting: Vec<usize>,
    random: Generator,
}

impl<'a> Stratifier<'a> {
    /// There must be at least `count` groups.
    pub(super) fn new(
        labels: ArrayView2<'a, bool>,
        groups: &'a [Vec<usize>],
        count: usize,
        seed: u64,
    ) -> Self {
        let nrows = labels.nrows();
        let size = |fold| (nrows / count + usize::from(fold < nrows % count)) as isize;
        let positives = |label| labels.column(label).iter().filter(|&&on| on).count();
        let mut shuffled = permutation(groups.len(), seed);
        shuffled.sort_by_key(|&group| Reverse(groups[group].len()));
        Self {
            labels,
            groups,
            shuffled,
            folds: vec![None; groups.len()],
            groups_left: groups.len(),
            room: (0..count).map(size).collect(),
            is_empty: vec![true; count],
            placed: vec![vec![0; count]; labels.ncols()],
            waiting: (0..labels.ncols()).map(positives).collect(),
            random: generator(child_seed(seed, 0)),
        }
    }

    /// Each group's fold.
    pub(super) fn run(mut self) -> Vec<usize> {
        while let Some(label) = self.rarest_waiting() {
            self.place_groups(Some(label));
        }
        self.place_groups(None);
        self.folds.into_iter().flatten().collect()
    }

    fn rarest_waiting(&self) -> Option<usize> {
        (0..self.waiting.len())
            .filter(|&label| self.waiting[label] > 0)
            .min_by_key(|&label| self.waiting[label])
    }

    /// Places the waiting groups that have `label`, or all that are left.
    fn place_groups(&mut self, label: Option<usize>) {
        for at in 0..self.shuffled.len() {
            let group = self.shuffled[at];
            let lacks = |label| {
                !self.groups[group]
                    .iter()
                    .any(|&row| self.labels[[row, label]])
            };
            if self.folds[group].is_some() || label.is_some_and(lacks) {
                continue;
            }
            let fold = self.neediest_fold(label);
            (self.folds[group], self.is_empty[fold]) = (Some(fold), false);
            self.groups_left -= 1;
            for &row in &self.groups[group] {
                self.room[fold] -= 1;
                for (label, _) in self.labels.row(row).indexed_iter().filter(|cell| *cell.1) {
                    self.placed[label][fold] += 1;
                    self.waiting[label] -= 1;
                }
            }
        }
    }

    fn neediest_fold(&mut self, label: Option<usize>) -> usize {
        let none_to_spare = self.is_empty.iter().filter(|&&it| it).count() == self.groups_left;
        let need = |fold: usize| {
            let placed = label.map_or(0, |label| self.placed[label][fold]);
            let is_urgent = none_to_spare && self.is_empty[fold];
            (
                is_urgent,
                self.room[fold] > 0,
                Reverse(placed),
                self.room[fold],
            )
        };
        let folds = 0..self.room.len();
        let most = folds.clone().map(need).max();
        let tied: Vec<usize> = folds.filter(|&fold| Some(need(fold)) == most).collect();
        tied[self.random.gen_range(0..tied.len() as u32) as usize]
    }
}
