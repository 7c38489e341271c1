//! The parts of a mixture of distributions over label sets.

use std::sync::Arc;

use crate::data::Features;
use crate::error::Result;
use crate::model::chain::LinkSequence;
use crate::model::chain::forest::SetForest;
use crate::model::no_probabilities;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Source<'a> {
    /// Its links give probabilities.
    Chain(&'a LinkSequence),
    Forest(&'a SetForest),
    /// The member's rows are the labels' probabilities.
    Independent,
}

impl<'a> Source<'a> {
    pub(crate) fn chain(chain: &'a LinkSequence) -> Result<Self> {
        (chain.gives_probabilities().then_some(Self::Chain(chain))).ok_or_else(no_probabilities)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Member<'a> {
    pub(super) source: Source<'a>,
    /// The batch, as the source reads it.
    pub(super) x: Arc<Features<'a>>,
    /// Its share of the mixture, times the number of members.
    pub(super) weight: f64,
}

impl Member<'_> {
    pub(super) fn is_constant(&self, label: usize) -> bool {
        match self.source {
            Source::Chain(chain) => chain.is_constant(label),
            Source::Forest(forest) => forest.constant_value(label).is_some(),
            Source::Independent => false,
        }
    }
}
