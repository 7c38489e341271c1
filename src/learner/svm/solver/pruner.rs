//! Finds the cheapest of one label's candidate links, solving each only until it is sure to lose.

use std::collections::HashSet;
use std::sync::Arc;

use super::coordinate_descent::Descent;
use super::cost_model;
use super::newton::{Newton, Outcome};
use super::pivoting::{self, Tableau};
use super::problem::{Ball, Bound, LinkSpec, Start, Svm};
use crate::error::Result;
use crate::learner::contract::pruning::{LinkCandidate, ParentSet, Pruner, Total, WarmStart};
use crate::numeric::{LANES, ascending, sort_by_value};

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
        self.start.bytes() + size_of_val(&self.bound.label_sums[..])
    }
}

fn start_of(known: &Option<Arc<Attempt>>) -> &Start {
    known.as_ref().map_or(&Start::Cold, |known| &known.start)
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
            let sums = first.bound.label_sums.iter();
            self.by_influence = ascending(&Vec::from_iter(sums.map(|sum| -sum.abs())));
        }
        let inherit = |set: &ParentSet| {
            if set.labels.contains(&self.label) {
                return None;
            }
            let radius = |known: &&Arc<Attempt>| known.bound.extended(&set.labels).radius;
            let subsets = set.subsets.iter().filter_map(|&it| self.known[it].as_ref());
            let tightest = subsets.min_by(|a, b| radius(a).total_cmp(&radius(b)));
            tightest.cloned()
        };
        self.known = sets.iter().map(inherit).collect();
        self.known_bytes = 0;
        let mut seen = HashSet::new();
        for known in self.known.iter().flatten() {
            if seen.insert(Arc::as_ptr(known)) {
                self.known_bytes += known.bytes();
            }
        }
        if self.known.iter().all(Option::is_none) {
            (self.newton, self.tableau) = (Newton::default(), None);
        }
    }

    /// A Gray code of the most influential parents: neighbours have similar active rows.
    fn sort_key(&self, set: &ParentSet) -> f64 {
        let parents = self.by_influence.iter().take(f64::MANTISSA_DIGITS as usize);
        let bits = parents.map(|label| u64::from(set.labels.contains(label)));
        bits.fold(0, |key, bit| (key << 1) | ((key & 1) ^ bit)) as f64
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
        sort_by_value(&mut queue, |&candidate| -self.guess(candidate));
        let mut best = to_beat;
        loop {
            let mut batch = Vec::new();
            while batch.len() < if self.descends { LANES } else { 1 }
                && let Some(candidate) = queue.pop()
            {
                let known = self.known[candidate.set].as_ref();
                match known.map(|known| known.bound.extended(&sets[candidate.set].labels)) {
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
        let is_wanted = cost_model::is_narrow_and_dense(&self.svm.design);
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
            descends: !cost_model::newton_goes_first(&svm.design),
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
        self.svm.is_settled(ball, self.cutoff(candidate, to_beat))
    }

    fn score(&self, candidate: LinkCandidate, ball: Ball, best: &mut Total) {
        best.keep_better(candidate.total(ball.norm.powi(self.power)));
    }

    /// Keeps an attempt in place of the inherited one, if there is room.
    fn remember(&mut self, candidate: LinkCandidate, attempt: Attempt) {
        let slot = &mut self.known[candidate.set];
        let unshared = slot.as_ref().filter(|old| Arc::strong_count(old) == 1);
        let freed = unshared.map_or(0, |old| old.bytes());
        let bytes = self.known_bytes - freed + attempt.bytes();
        if bytes <= START_BYTES / self.svm.design.nlabels() {
            (*slot, self.known_bytes) = (Some(Arc::new(attempt)), bytes);
        }
    }

    /// What later links start from, in the form that their solver will want.
    fn attempt(&self, link: LinkSpec<'_>, outcome: Outcome) -> Attempt {
        let weights = outcome.weights;
        // Half of the room is for the layer before.
        let room = START_BYTES / self.svm.design.nlabels() / (2 * self.known.len());
        let has_room = size_of_val(&weights[..]) + size_of_val(&outcome.shortfalls[..]) <= room;
        let start = if pivoting::suits(&self.svm, outcome.betas.len()) {
            Start::dual(outcome.betas, link, self.svm.dominant().pick(&weights))
        } else if has_room && self.svm.is_well_scaled {
            Start::Scored(weights, outcome.shortfalls)
        } else {
            Start::Primal(weights)
        };
        let bound = outcome.bound;
        Attempt { bound, start }
    }

    /// Works on a batch by coordinate descent. Returns the candidates left open if that proves too slow.
    fn descend(
        &mut self,
        sets: &[ParentSet],
        batch: &[LinkCandidate],
        best: &mut Total,
    ) -> Result<Vec<LinkCandidate>> {
        let (mut links, mut starts) = (Vec::new(), Vec::new());
        for candidate in batch {
            links.push(LinkSpec::new(self.label, &sets[candidate.set].labels));
            starts.push(start_of(&self.known[candidate.set]));
        }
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
            let mut goals = vec![f64::INFINITY; batch.len()];
            for (goal, (candidate, ball)) in goals.iter_mut().zip(lanes()) {
                if !self.is_settled(candidate, ball, to_beat) {
                    let to_lose = ball.norm - self.cutoff(candidate, likely_best);
                    *goal = to_lose.min(ball.radius * RADIUS_SHRINK).max(svm.goal(ball));
                }
            }
            self.descends = descent.advance(&goals, newton_share)?;
        }
        let mut open = Vec::new();
        for (lane, (&candidate, bound)) in batch.iter().zip(descent.bounds()).enumerate() {
            if !self.is_settled(candidate, bound.ball, to_beat) {
                open.push(candidate);
            } else if bound.ball.least_norm() <= self.cutoff(candidate, to_beat) {
                self.score(candidate, bound.ball, best);
            }
            let start = descent.start(lane);
            self.remember(candidate, Attempt { bound, start });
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
        let link = LinkSpec::new(self.label, &set.labels);
        let cutoff = self.cutoff(candidate, best.cost);
        let known = self.known[candidate.set].clone();
        let start = start_of(&known);
        if self.tableau.as_ref().is_none_or(|it| it.is_stale(svm)) {
            let suits = pivoting::suits(svm, start.betas().len());
            self.tableau = suits.then(|| Tableau::new(svm, link, start)).flatten();
        }
        let is_done = |ball: Ball| svm.is_settled(ball, cutoff);
        let tableau = self.tableau.as_mut().filter(|_| !start.betas().is_empty());
        let attempt = match tableau.and_then(|it| it.solve(svm, link, start, is_done)) {
            Some((bound, start)) => Attempt { bound, start },
            None => {
                self.tableau = None;
                let outcome = self.newton.solve(svm, link, start, cutoff)?;
                self.attempt(link, outcome)
            }
        };
        self.score(candidate, attempt.bound.ball, best);
        self.remember(candidate, attempt);
        Ok(())
    }
}
