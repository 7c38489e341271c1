//! How an order search and a solver find the cheapest of many links without finishing them all.
//!
//! A search goes layer by layer. In each, the candidate links have one more parent than before.

use std::sync::Arc;

use crate::data::TrainingSet;
use crate::error::Result;

/// Totals closer than this share are tied: they differ by rounding.
const TIE: f64 = 1e-10;

/// The weights that a search reached for a link, as its solver holds them. A fit can start from them.
pub(crate) type WarmStart = Arc<[f64]>;

/// A set of parents in the present layer.
pub(crate) struct ParentSet {
    pub(crate) labels: Vec<usize>,
    /// The sets of the layer before that lack just one of these labels.
    pub(crate) subsets: Vec<usize>,
}

/// A link that might lengthen a chain.
#[derive(Clone, Copy)]
pub(crate) struct LinkCandidate {
    /// Its place among its rivals.
    pub(crate) rank: usize,
    /// Which of the layer's parent sets it reads.
    pub(crate) set: usize,
    /// The cost of the chain before it.
    pub(crate) offset: f64,
}

impl LinkCandidate {
    pub(crate) fn total(self, link_cost: f64) -> Total {
        Total {
            cost: self.offset + link_cost,
            rank: self.rank,
        }
    }

    /// The link cost above which it loses to a chain that costs `to_beat`.
    pub(crate) fn room(self, to_beat: f64) -> f64 {
        to_beat * (1.0 + 2.0 * TIE) - self.offset
    }
}

/// The cost of the chain that ends in the candidate of this rank.
#[derive(Clone, Copy)]
pub(crate) struct Total {
    pub(crate) cost: f64,
    pub(crate) rank: usize,
}

impl Total {
    /// Ties go to the lower rank.
    pub(crate) fn beats(self, other: Self) -> bool {
        if (self.cost - other.cost).abs() <= TIE * self.cost.min(other.cost) {
            return self.rank < other.rank;
        }
        self.cost < other.cost
    }

    pub(crate) fn keep_better(&mut self, other: Self) {
        if other.beats(*self) {
            *self = other;
        }
    }
}

/// A learner whose solver can bound a link's norm as it works.
pub(crate) trait PrunerSource: Send + Sync {
    /// One per label. A link's cost is its norm to this `power`.
    fn pruners<'a>(
        &self,
        data: &'a TrainingSet<'a>,
        power: i32,
    ) -> Result<Vec<Box<dyn Pruner + 'a>>>;
}

/// One label's solver, which keeps what it learns for a whole search.
pub(crate) trait Pruner: Send {
    /// Moves to the next layer.
    fn begin_layer(&mut self, sets: &[ParentSet]);

    /// A guess at a candidate's total cost, for trying the likeliest first.
    fn guess(&self, candidate: LinkCandidate) -> f64;

    /// What the work of this label's links grows with.
    fn difficulty(&self) -> usize;

    /// Orders the sets so that each is quick to solve after the one before.
    fn sort_key(&self, set: &ParentSet) -> f64;

    /// The total of the cheapest candidate, or `to_beat` if none beats that.
    fn cheapest(
        &mut self,
        sets: &[ParentSet],
        candidates: &[LinkCandidate],
        to_beat: Total,
    ) -> Result<Total>;

    /// For the link with this set of parents, if that is small and would save most of its fit.
    fn warm_start(&self, set: usize) -> Option<WarmStart>;

    /// Frees what is over this label's share of the memory, before other labels run.
    fn rest(&mut self);
}
