//! Iterative stratification of whole groups, in which a full fold takes no more of them.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use rand::Rng;

use crate::data::LabelStore;
use crate::random::{Generator, child_seed, generator, permutation};

pub(super) struct Stratifier<'a> {
    /// Each row's labels.
    label_sets: Vec<Vec<usize>>,
    /// Each group's rows.
    groups: &'a [Vec<usize>],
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
    /// The labels that have such positives, each after their number.
    rarest_first: BTreeSet<(usize, usize)>,
    seed: u64,
    random: Generator,
}

impl<'a> Stratifier<'a> {
    /// There must be at least `count` groups.
    pub(super) fn new(
        labels: &LabelStore,
        groups: &'a [Vec<usize>],
        count: usize,
        seed: u64,
    ) -> Self {
        let (nrows, nlabels) = (labels.nrows(), labels.nlabels());
        let size = |fold| (nrows / count + usize::from(fold < nrows % count)) as isize;
        let waiting = Vec::from_iter((0..nlabels).map(|label| labels.positives(label).len()));
        Self {
            label_sets: labels.label_sets(),
            groups,
            folds: vec![None; groups.len()],
            groups_left: groups.len(),
            room: (0..count).map(size).collect(),
            is_empty: vec![true; count],
            placed: vec![vec![0; count]; nlabels],
            rarest_first: waiting
                .iter()
                .copied()
                .zip(0..)
                .filter(|it| it.0 > 0)
                .collect(),
            waiting,
            seed,
            random: generator(child_seed(seed, 0)),
        }
    }

    /// Each group's fold.
    pub(super) fn run(mut self) -> Vec<usize> {
        // The larger groups go first, so that the small ones even the folds out.
        let mut shuffled = permutation(self.groups.len(), self.seed);
        shuffled.sort_by_key(|&group| Reverse(self.groups[group].len()));
        let mut groups_with = vec![Vec::new(); self.waiting.len()];
        for &group in &shuffled {
            for &label in self.groups[group]
                .iter()
                .flat_map(|&row| &self.label_sets[row])
            {
                groups_with[label].push(group);
            }
        }
        while let Some(&(_, label)) = self.rarest_first.first() {
            self.place_groups(&groups_with[label], Some(label));
        }
        self.place_groups(&shuffled, None);
        self.folds.into_iter().flatten().collect()
    }

    /// Places those of `groups` that have no fold yet, spreading the positives of `label`.
    fn place_groups(&mut self, groups: &[usize], label: Option<usize>) {
        for &group in groups {
            if self.folds[group].is_some() {
                continue;
            }
            let fold = self.neediest_fold(label);
            (self.folds[group], self.is_empty[fold]) = (Some(fold), false);
            self.groups_left -= 1;
            for &row in &self.groups[group] {
                self.room[fold] -= 1;
                for &label in &self.label_sets[row] {
                    self.placed[label][fold] += 1;
                    self.rarest_first.remove(&(self.waiting[label], label));
                    self.waiting[label] -= 1;
                    if self.waiting[label] > 0 {
                        self.rarest_first.insert((self.waiting[label], label));
                    }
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
