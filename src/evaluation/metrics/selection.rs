//! Metrics of a selected set of features against the true one.

use std::collections::BTreeSet;

/// The positive selection rate: the share of the `relevant` features that are `selected`.
///
/// It is 1 if none is relevant. Order and repeats do not matter.
///
/// ```
/// assert_eq!(linfa_multilabel::metrics::psr(&[0, 1, 2, 3], &[1, 2, 3, 7, 8]), 0.75);
/// ```
pub fn psr(relevant: &[usize], selected: &[usize]) -> f64 {
    1.0 - share_outside(relevant, selected)
}

/// The false discovery rate: the share of the `selected` features that are not `relevant`.
///
/// It is 0 if none is selected. Order and repeats do not matter.
///
/// ```
/// assert_eq!(linfa_multilabel::metrics::fdr(&[0, 1, 2, 3], &[1, 2, 3, 7, 8]), 0.4);
/// ```
pub fn fdr(relevant: &[usize], selected: &[usize]) -> f64 {
    share_outside(selected, relevant)
}

fn share_outside(members: &[usize], other: &[usize]) -> f64 {
    let (members, other) = (BTreeSet::from_iter(members), BTreeSet::from_iter(other));
    members.difference(&other).count() as f64 / members.len().max(1) as f64
}
