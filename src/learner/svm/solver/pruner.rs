//! Finds the cheapest of one label's candidate links, solving each only until it is sure to lose.

use std::collections::HashSet;
use std::sync::Arc;

use super::ball::{Ball, Bound};
use super::coordinate::Descent;
use super::effort;
use super::newton::{Newton, Outcome};
use super::objective::{LinkSpec, Svm};
use super::pivot::{self, Tableau};
use super::start::Start;
use crate::error::Result;
use crate::learner::contract::pruning::{LinkCandidate, ParentSet, Pruner, Total, WarmStart};
use crate::numeric::lanes::LANES;

/// What all labels together may keep between their turns: for matrices, and for warm starts.
const MATRIX_BYTES: usize = 512 << 20;
const START_BYTES: usize = 128 << 20;
/// Pivoting spreads one factorisation over many links, so each pays only this share of Newton's work.
const PIVOTING_SHARE: f64 = 0.25;
/// A pass of coordinate descent aims to shrink an open candidate's radius to this share, or less.
const RADIUS_SHRINK: f64 = 0.7;

/// How far some link got, finished or not.
struct Attempt {
    bound: Bound,
    start: Start,
}

impl Attempt {
    fn bytes(&self) -> usize {
        self.start.bytes() + size_of_val(&self.bound.pulls[..])
    }
}

/// One label's solvers and warm starts, for a whole search.
pub(crate) struct SvmPruner<'a> {
    svm: Arc<Svm<'a>>,
    label: usize,
    /// A link's cost is its norm to this power.
    power: i32,
    /// For each set of the layer, the best attempt known for it or for a subset of it.
    known: Vec<Option<Arc<Attempt>>>,
    known_bytes: usize,
    /// The labels, from the one that would move this link most as its only parent.
    by_influence: Vec<usize>,
    descends: bool,
    newton: Newton,
    tableau: Option<Tableau>,
}

impl Pruner for SvmPruner<'_> {
    /// The size of the rarer class, which the work of a link grows with.
    fn difficulty(&self) -> usize {
        let positives = self.svm.design.positives(self.label).len();
        positives.min(self.svm.design.nrows() - positives)
    }

    /// Each set inherits the attempt that bounds it most tightly.
    fn begin_layer(&mut self, sets: &[ParentSet]) {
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
            let radius = |known: &&Arc<Attempt>| known.bound.extended(&set.labels).radius;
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
    fn likeness(&self, set: &ParentSet) -> u64 {
        let parents = self.by_influence.iter().take(u64::BITS as usize);
        parents.fold(0, |key, label| {
            (key << 1) | ((key & 1) ^ u64::from(set.labels.contains(label)))
        })
    }

    fn guess(&self, candidate: LinkCandidate) -> f64 {
        match &self.known[candidate.set] {
            Some(known) => self.total(candidate, known.bound.ball.norm),
            None => candidate.offset + self.difficulty() as f64,
        }
    }

    fn cheapest(
        &mut self,
        sets: &[ParentSet],
        candidates: &[LinkCandidate],
        to_beat: Total,
    ) -> Result<Total> {
        let mut queue = candidates.to_vec();
        queue.sort_by(|a, b| self.guess(*b).total_cmp(&self.guess(*a)));
        let mut best = to_beat;
        loop {
            let mut batch = Vec::new();
            while batch.len() < if self.descends { LANES } else { 1 }
                && let Some(candidate) = queue.pop()
            {
                let ball = self.known[candidate.set]
                    .as_ref()
                    .map(|known| known.bound.extended(&sets[candidate.set].labels));
                match ball {
                    Some(ball) if self.is_settled(candidate, ball, best.cost) => {
                        self.score(candidate, ball, &mut best)
                    }
                    _ => batch.push(candidate),
                }
            }
            match batch[..] {
                [] => return Ok(best),
                _ if self.descends => {
                    queue.extend(self.descend(sets, &batch, &mut best)?.iter().rev())
                }
                [candidate, ..] => self.factorise(&sets[candidate.set], candidate, &mut best)?,
            }
        }
    }

    fn warm_start(&self, set: usize) -> Option<WarmStart> {
        let is_wanted = effort::is_narrow_and_dense(&self.svm.design);
        let known = self.known[set].as_ref().filter(|_| is_wanted)?;
        Some(known.start.weights(&self.svm).into())
    }

    fn rest(&mut self) {
        let bytes = self.newton.bytes() + self.tableau.as_ref().map_or(0, Tableau::bytes);
        if bytes > self.matrix_share() {
            (self.newton, self.tableau) = (Newton::default(), None);
        }
    }
}

impl<'a> SvmPruner<'a> {
    pub(crate) fn new(svm: Arc<Svm<'a>>, label: usize, power: i32) -> Self {
        Self {
            label,
            power,
            known: Vec::new(),
            known_bytes: 0,
            by_influence: Vec::new(),
            descends: !effort::newton_goes_first(&svm.design),
            newton: Newton::default(),
            tableau: None,
            svm,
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

    fn total(&self, candidate: LinkCandidate, norm: f64) -> f64 {
        candidate.offset + norm.powi(self.power)
    }

    /// The norm above which the candidate loses to `to_beat`. Negative if it loses at any norm.
    fn cutoff(&self, candidate: LinkCandidate, to_beat: f64) -> f64 {
        let room = candidate.room(to_beat);
        if room < 0.0 {
            -1.0
        } else {
            room.powf(1.0 / f64::from(self.power))
        }
    }

    fn is_settled(&self, candidate: LinkCandidate, ball: Ball, to_beat: f64) -> bool {
        ball.least_norm() > self.cutoff(candidate, to_beat) || ball.radius <= self.svm.goal(ball)
    }

    fn score(&self, candidate: LinkCandidate, ball: Ball, best: &mut Total) {
        best.keep_better(candidate.total(ball.norm.powi(self.power)));
    }

    fn start(&self, candidate: LinkCandidate) -> &Start {
        self.known[candidate.set]
            .as_ref()
            .map_or(&Start::Cold, |known| &known.start)
    }

    /// Keeps an attempt in place of the inherited one, if there is room.
    fn remember(&mut self, candidate: LinkCandidate, attempt: Attempt) {
        let slot = &mut self.known[candidate.set];
        let freed = slot
            .as_ref()
            .filter(|old| Arc::strong_count(old) == 1)
            .map_or(0, |old| old.bytes());
        let bytes = self.known_bytes - freed + attempt.bytes();
        if bytes <= START_BYTES / self.svm.design.nlabels() {
            (*slot, self.known_bytes) = (Some(Arc::new(attempt)), bytes);
        }
    }

    /// What later links start from, in the form that their solver will want.
    fn bequest(&self, link: LinkSpec<'_>, outcome: Outcome) -> (Bound, Start) {
        let Outcome {
            weights,
            shortfalls,
            betas,
            bound,
            ..
        } = outcome;
        // Half of the room is for the layer before.
        let room = START_BYTES / self.svm.design.nlabels() / (2 * self.known.len());
        let has_room = size_of_val(&weights[..]) + size_of_val(&shortfalls[..]) <= room;
        let start = if pivot::suits(&self.svm, betas.len()) {
            Start::dual(betas, link, self.svm.heavy().pick(&weights))
        } else if has_room && self.svm.is_well_scaled {
            Start::Scored {
                weights,
                shortfalls,
            }
        } else {
            Start::Primal(weights)
        };
        (bound, start)
    }

    /// Works on a batch by coordinate descent. Returns the candidates left open if that proves too slow.
    fn descend(
        &mut self,
        sets: &[ParentSet],
        batch: &[LinkCandidate],
        best: &mut Total,
    ) -> Result<Vec<LinkCandidate>> {
        let label = self.label;
        let links: Vec<_> = batch
            .iter()
            .map(|candidate| LinkSpec {
                label,
                parents: &sets[candidate.set].labels,
            })
            .collect();
        let starts: Vec<&Start> = batch
            .iter()
            .map(|&candidate| self.start(candidate))
            .collect();
        let svm = self.svm.clone();
        let mut descent = Descent::new(&svm, &links, &starts);
        let newton_share = if sets.len() > 1 { PIVOTING_SHARE } else { 1.0 };
        let mut to_beat;
        loop {
            let lanes = || batch.iter().copied().zip(descent.balls().iter().copied());
            to_beat = lanes()
                .map(|(candidate, ball)| self.total(candidate, ball.greatest_norm()))
                .fold(best.cost, f64::min);
            if !self.descends
                || lanes().all(|(candidate, ball)| self.is_settled(candidate, ball, to_beat))
            {
                break;
            }
            let likely_best = lanes()
                .map(|(candidate, ball)| self.total(candidate, ball.norm))
                .fold(to_beat, f64::min);
            let goal = |(candidate, ball): (LinkCandidate, Ball)| match self
                .is_settled(candidate, ball, to_beat)
            {
                true => f64::INFINITY,
                false => (ball.norm - self.cutoff(candidate, likely_best))
                    .min(ball.radius * RADIUS_SHRINK)
                    .max(self.svm.goal(ball)),
            };
            let goals: Vec<f64> = lanes().map(goal).collect();
            self.descends = descent.advance(&goals, newton_share)?;
        }
        let mut open = Vec::new();
        for (lane, (&candidate, bound)) in batch.iter().zip(descent.bounds()).enumerate() {
            if !self.is_settled(candidate, bound.ball, to_beat) {
                open.push(candidate);
            } else if bound.ball.least_norm() <= self.cutoff(candidate, to_beat) {
                self.score(candidate, bound.ball, best);
            }
            self.remember(
                candidate,
                Attempt {
                    bound,
                    start: descent.start(lane),
                },
            );
        }
        Ok(open)
    }

    /// Settles one candidate by pivoting if it can, and else by Newton's method.
    fn factorise(
        &mut self,
        set: &ParentSet,
        candidate: LinkCandidate,
        best: &mut Total,
    ) -> Result<()> {
        let svm = &*self.svm.clone();
        svm.data.observer().poll()?;
        let link = LinkSpec {
            label: self.label,
            parents: &set.labels,
        };
        let cutoff = self.cutoff(candidate, best.cost);
        let known = self.known[candidate.set].clone();
        let start = known.as_ref().map_or(&Start::Cold, |known| &known.start);
        if self
            .tableau
            .as_ref()
            .is_none_or(|tableau| tableau.is_stale(svm))
        {
            let suits = pivot::suits(svm, start.betas().len());
            self.tableau = suits.then(|| Tableau::new(svm, link, start)).flatten();
        }
        let is_done = |ball: Ball| ball.radius <= svm.goal(ball) || ball.least_norm() > cutoff;
        let tableau = self.tableau.as_mut().filter(|_| !start.betas().is_empty());
        let (bound, start) =
            match tableau.and_then(|tableau| tableau.solve(svm, link, start, is_done)) {
                Some(solved) => solved,
                None => {
                    self.tableau = None;
                    let outcome = self.newton.solve(svm, link, start, cutoff)?;
                    self.bequest(link, outcome)
                }
            };
        self.score(candidate, bound.ball, best);
        self.remember(candidate, Attempt { bound, start });
        Ok(())
    }
}
