//! The comments in which a LIBSVM file says what its rows cannot show.

/// The comments that scikit-learn writes, by the first index that they declare.
pub(super) const BASE_COMMENTS: [&str; 2] = [
    "Column indices are zero-based",
    "Column indices are one-based",
];
/// Precedes the number of labels, which the rows do not show if the last has no positive.
pub(super) const LABELS_COMMENT: &str = "Number of labels:";
