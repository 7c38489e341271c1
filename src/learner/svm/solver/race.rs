//! Finds the cheapest of one label's candidate links, solving each only until it is sure to lose.

use std::collections::HashSet;
use std::sync::Arc;

use super::coordinate::Descent;
use super::newton::Newton;
use super::pivot::{self, Tableau};
use super::{Ball, Bound, Problem, Start, Svm, effort};
use crate::error::Result;
use crate::numeric::lanes::LANES;

/// What all labels together may keep between races: for matrices, and for warm starts.
const MATRIX_BYTES: usize = 512 << 20;
const START_BYTES: usize = 128 << 20;
/// Pivoting spreads one factorisation over many links, so each pays only this share of Newton's work.
const PIVOTING_SHARE: f64 = 0.25;
/// Totals closer than this are tied: they differ by rounding.
const TIE: f64 = 1e-10;

/// A set of parents in the present layer of a search.
pub(crate) struct ParentSet {
    pub(crate) labels: Vec<usize>,
    /// The sets of the layer before that lack just one of these labels.
    pub(crate) subsets: Vec<usize>,
}

/// A candidate whose total is `offset` plus its link's cost.
#[derive(Clone, Copy)]
pub(crate) struct Entrant {
    /// Ties go to the lower rank.
    pub(crate) rank: usize,
    pub(crate) set: usize,
    pub(crate) offset: f64,
}

/// Whether one `(total, rank)` wins against another.
pub(crate) fn beats((total, rank): (f64, usize), (other_total, other_rank): (f64, usize)) -> bool {
    if (total - other_total).abs() <= TIE * total.min(other_total) {
        return rank < other_rank;
    }
    total < other_total
}

/// How far some link got, finished or not.
struct Progress {
    bound: Bound,
    start: Start,
}

impl Progress {
    fn bytes(&self) -> usize {
        self.start.bytes() + size_of_val(&self.bound.pulls[..])
    }
}

/// One label's solvers and warm starts, for a whole search.
pub(crate) struct Racer<'a> {
    svm: &'a Svm<'a>,
    label: usize,
    /// A link's cost is its norm to this power.
    power: i32,
    /// For each set of the layer, the best iterate known for it or for a subset of it.
    known: Vec<Option<Arc<Progress>>>,
    known_bytes: usize,
    /// The labels, from the one that would move this link most as its only parent.
    by_influence: Vec<usize>,
    descends: bool,
    newton: Newton,
    tableau: Option<Tableau>,
}

impl<'a> Racer<'a> {
    pub(crate) fn new(svm: &'a Svm<'a>, label: usize, power: i32) -> Self {
        Self {
            svm,
            label,
            power,
            known: Vec::new(),
            known_bytes: 0,
            by_influence: Vec::new(),
            descends: !effort::newton_goes_first(&svm.design),
            newton: Newton::default(),
            tableau: None,
        }
    }

    /// The size of the rarer class, which the work of a race grows with.
    pub(crate) fn difficulty(&self) -> usize {
        let positives = self.svm.design.positives(self.label).len();
        positives.min(self.svm.design.nrows() - positives)
    }

    /// Moves to the next layer. Each set inherits the iterate that bounds it most tightly.
    pub(crate) fn begin_layer(&mut self, sets: &[ParentSet]) {
        if let ([Some(first)], []) = (&self.known[..], &self.by_influence[..]) {
            let pull = |label: &usize| first.bound.pulls[*label].abs();
            self.by_influence = (0..self.svm.design.nlabels()).collect();
            self.by_influence
                .sort_by(|a, b| pull(b).total_cmp(&pull(a)));
        }
        let inherit = |set: &ParentSet| {
            if set.labels.contains(&self.label) {
                return None;
            }
            let radius = |known: &&Arc<Progress>| known.bound.extended(&set.labels).radius;
            let subsets = set
                .subsets
                .iter()
                .filter_map(|&subset| self.known[subset].as_ref());
            subsets
                .min_by(|a, b| radius(a).total_cmp(&radius(b)))
                .cloned()
        };
        self.known = sets.iter().map(inherit).collect();
        let mut seen = HashSet::new();
        let distinct = self
            .known
            .iter()
            .flatten()
            .filter(|known| seen.insert(Arc::as_ptr(known)));
        self.known_bytes = distinct.map(|known| known.bytes()).sum();
        if self.known.iter().all(Option::is_none) {
            (self.newton, self.tableau) = (Newton::default(), None);
        }
    }

    /// A key that sorts together the sets with similar active rows, so that the matrices change
    /// little between them: a Gray code of the most influential parents.
    pub(crate) fn likeness(&self, set: &ParentSet) -> u64 {
        let parents = self.by_influence.iter().take(64);
        parents.fold(0, |key, label| {
            (key << 1) | ((key & 1) ^ u64::from(set.labels.contains(label)))
        })
    }

    /// A guess at an entrant's total, for trying the likeliest first.
    pub(crate) fn guess(&self, entrant: Entrant) -> f64 {
        match &self.known[entrant.set] {
            Some(known) => self.total(entrant, known.bound.ball.norm),
            None => entrant.offset + self.difficulty() as f64,
        }
    }

    /// The `(total, rank)` of the best entrant, or `bar` if none beats that.
    pub(crate) fn race(
        &mut self,
        sets: &[ParentSet],
        entrants: &[Entrant],
        bar: (f64, usize),
    ) -> Result<(f64, usize)> {
        let mut queue = entrants.to_vec();
        queue.sort_by(|a, b| self.guess(*b).total_cmp(&self.guess(*a)));
        let mut best = bar;
        loop {
            let mut batch = Vec::new();
            while batch.len() < if self.descends { LANES } else { 1 }
                && let Some(entrant) = queue.pop()
            {
                let ball = self.known[entrant.set]
                    .as_ref()
                    .map(|known| known.bound.extended(&sets[entrant.set].labels));
                match ball {
                    Some(ball) if self.is_settled(entrant, ball, best.0) => {
                        self.score(entrant, ball, &mut best)
                    }
                    _ => batch.push(entrant),
                }
            }
            match batch[..] {
                [] => return Ok(best),
                _ if self.descends => {
                    queue.extend(self.descend(sets, &batch, &mut best)?.iter().rev())
                }
                [entrant, ..] => self.factorise(&sets[entrant.set], entrant, &mut best)?,
            }
        }
    }

    /// Frees the matrices if they are over this label's share of the memory.
    pub(crate) fn rest(&mut self) {
        let bytes = self.newton.bytes() + self.tableau.as_ref().map_or(0, Tableau::bytes);
        if bytes > self.matrix_share() {
            (self.newton, self.tableau) = (Newton::default(), None);
        }
    }

    /// Labels with larger active sets get more.
    fn matrix_share(&self) -> usize {
        let design = &self.svm.design;
        let positives = |label: usize| design.positives(label).len();
        let all: usize = (0..design.nlabels()).map(positives).sum();
        let share =
            (positives(self.label) as f64 / all as f64).midpoint(1.0 / design.nlabels() as f64);
        (share * MATRIX_BYTES as f64) as usize
    }

    fn total(&self, entrant: Entrant, norm: f64) -> f64 {
        entrant.offset + norm.powi(self.power)
    }

    /// The norm above which the entrant loses to `bar`. Negative if it loses at any norm.
    fn cutoff(&self, entrant: Entrant, bar: f64) -> f64 {
        let room = bar * (1.0 + 2.0 * TIE) - entrant.offset;
        if room < 0.0 {
            -1.0
        } else {
            room.powf(1.0 / f64::from(self.power))
        }
    }

    fn is_settled(&self, entrant: Entrant, ball: Ball, bar: f64) -> bool {
        ball.least_norm() > self.cutoff(entrant, bar)
            || ball.radius <= ball.goal(self.svm.tolerance)
    }

    fn score(&self, entrant: Entrant, ball: Ball, best: &mut (f64, usize)) {
        let result = (self.total(entrant, ball.norm), entrant.rank);
        if beats(result, *best) {
            *best = result;
        }
    }

    fn start(&self, entrant: Entrant) -> &Start {
        self.known[entrant.set]
            .as_ref()
            .map_or(&Start::Cold, |known| &known.start)
    }

    /// Keeps an iterate in place of the inherited one, if there is room.
    fn remember(&mut self, entrant: Entrant, progress: Progress) {
        let slot = &mut self.known[entrant.set];
        let freed = slot
            .as_ref()
            .filter(|old| Arc::strong_count(old) == 1)
            .map_or(0, |old| old.bytes());
        let bytes = self.known_bytes - freed + progress.bytes();
        if bytes <= START_BYTES / self.svm.design.nlabels() {
            (*slot, self.known_bytes) = (Some(Arc::new(progress)), bytes);
        }
    }

    /// Races a batch by coordinate descent. Returns the entrants left open if that proves too slow.
    fn descend(
        &mut self,
        sets: &[ParentSet],
        batch: &[Entrant],
        best: &mut (f64, usize),
    ) -> Result<Vec<Entrant>> {
        let label = self.label;
        let problems: Vec<_> = batch
            .iter()
            .map(|entrant| Problem {
                label,
                parents: &sets[entrant.set].labels,
            })
            .collect();
        let starts: Vec<&Start> = batch.iter().map(|&entrant| self.start(entrant)).collect();
        let mut descent = Descent::new(self.svm, &problems, &starts);
        let newton_share = if sets.len() > 1 { PIVOTING_SHARE } else { 1.0 };
        let mut bar;
        loop {
            let lanes = || batch.iter().copied().zip(descent.balls().iter().copied());
            bar = lanes()
                .map(|(entrant, ball)| self.total(entrant, ball.greatest_norm()))
                .fold(best.0, f64::min);
            if !self.descends || lanes().all(|(entrant, ball)| self.is_settled(entrant, ball, bar))
            {
                break;
            }
            let likely_bar = lanes()
                .map(|(entrant, ball)| self.total(entrant, ball.norm))
                .fold(bar, f64::min);
            let goal = |(entrant, ball): (Entrant, Ball)| match self.is_settled(entrant, ball, bar)
            {
                true => f64::INFINITY,
                false => (ball.norm - self.cutoff(entrant, likely_bar))
                    .min(ball.radius * 0.7)
                    .max(ball.goal(self.svm.tolerance)),
            };
            let goals: Vec<f64> = lanes().map(goal).collect();
            self.descends = descent.advance(&goals, newton_share)?;
        }
        let mut open = Vec::new();
        for (lane, (&entrant, bound)) in batch.iter().zip(descent.bounds()).enumerate() {
            if !self.is_settled(entrant, bound.ball, bar) {
                open.push(entrant);
            } else if bound.ball.least_norm() <= self.cutoff(entrant, bar) {
                self.score(entrant, bound.ball, best);
            }
            self.remember(
                entrant,
                Progress {
                    bound,
                    start: descent.start(lane),
                },
            );
        }
        Ok(open)
    }

    /// Settles one entrant by pivoting if it can, and else by Newton's method.
    fn factorise(
        &mut self,
        set: &ParentSet,
        entrant: Entrant,
        best: &mut (f64, usize),
    ) -> Result<()> {
        let svm = self.svm;
        svm.data.observer().poll()?;
        let problem = Problem {
            label: self.label,
            parents: &set.labels,
        };
        let cutoff = self.cutoff(entrant, best.0);
        let known = self.known[entrant.set].clone();
        let start = known.as_ref().map_or(&Start::Cold, |known| &known.start);
        if self
            .tableau
            .as_ref()
            .is_none_or(|tableau| tableau.is_stale(svm))
        {
            let suits = pivot::suits(svm, start.betas().len());
            self.tableau = suits.then(|| Tableau::new(svm, problem, start)).flatten();
        }
        let is_done =
            |ball: Ball| ball.radius <= ball.goal(svm.tolerance) || ball.least_norm() > cutoff;
        let tableau = self.tableau.as_mut().filter(|_| !start.betas().is_empty());
        let (bound, start) =
            match tableau.and_then(|tableau| tableau.solve(svm, problem, start, is_done)) {
                Some(solved) => solved,
                None => {
                    self.tableau = None;
                    let outcome = self.newton.solve(svm, problem, start, cutoff)?;
                    match pivot::suits(svm, outcome.betas.len()) {
                        true => (outcome.bound, Start::dual(outcome.betas, problem)),
                        false => (outcome.bound, Start::Primal(outcome.weights)),
                    }
                }
            };
        self.score(entrant, bound.ball, best);
        self.remember(entrant, Progress { bound, start });
        Ok(())
    }
}
