//! The unit of work in an order search.

use crate::learner::contract::pruning::LinkCandidate;

/// One label's candidates within one list of rivals.
pub(super) struct CandidateGroup {
    /// Which list of rivals.
    pub(super) rivals: usize,
    pub(super) label: usize,
    pub(super) candidates: Vec<LinkCandidate>,
}
