//! Measures of predicted label sets, rankings, probabilities and feature selection.
//!
//! Each function takes the truth first. Labels are 2-D arrays of `bool`, or of 0 and 1, with a row
//! per example: owned, borrowed or viewed. The truth may hold `Option`s, and then only its known
//! cells count.
//!
//! ```
//! use linfa_multilabel::{metrics, ndarray::array};
//!
//! let truth = array![[1, 0], [1, 1]];
//! let predicted = array![[true, false], [true, false]];
//! assert_eq!(metrics::subset_accuracy(&truth, &predicted)?, 0.5);
//! assert_eq!(metrics::micro_f1(&truth, &predicted)?, 0.8);
//! # Ok::<(), linfa_multilabel::Error>(())
//! ```
//!
//! The functions count every row once, and treat 0/0 by [`ZeroDivision::EmptyIsPerfect`], so that a
//! perfect prediction scores 1. For row weights, scikit-learn's [`ZeroDivision::Zero`] or a printable [`Report`], use an [`Evaluation`]. A [`Metric`]
//! names a measure for cross-validation and tuning.

mod catalogue;
mod evaluation;
mod mean;
mod metric;
mod propensity;
mod ranking;
mod report;
mod sets;

pub(crate) use sets::{ListedCell, Tally};
pub use {catalogue::*, evaluation::*, mean::*, metric::*, report::*};
