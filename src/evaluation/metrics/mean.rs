//! Averages whose terms may be 0/0.

use std::fmt::{self, Display};
use std::str::FromStr;

use crate::error::{Error, quoted};

/// What a ratio counts as when it is 0/0, like the F1 of a label that is never true and never
/// predicted. With rare labels this moves a macro average a long way, so state it with the figure.
///
/// The rules other than the default parse from `"zero"`, `"one"` and `"skip"`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ZeroDivision {
    /// A row whose truth and prediction are both empty scores 1. A label that is never true and never
    /// predicted is left out of a macro average. Any other 0/0 counts as 0.
    #[default]
    EmptyIsPerfect,
    /// It counts as 0, as in scikit-learn and in the papers.
    Zero,
    /// It counts as 1.
    One,
    /// The row or label is left out of the average.
    Skip,
}

impl ZeroDivision {
    pub(super) fn divide(self, numerator: f64, denominator: f64) -> Option<f64> {
        match self {
            _ if denominator > 0.0 => Some(numerator / denominator),
            Self::EmptyIsPerfect | Self::Zero => Some(0.0),
            Self::One => Some(1.0),
            Self::Skip => None,
        }
    }
}

impl FromStr for ZeroDivision {
    type Err = Error;

    fn from_str(word: &str) -> Result<Self, Error> {
        match word {
            "zero" => Ok(Self::Zero),
            "one" => Ok(Self::One),
            "skip" => Ok(Self::Skip),
            _ => Err(Error::invalid_parameter(
                "zero_division",
                quoted(word),
                "zero, one or skip",
            )),
        }
    }
}

impl Display for ZeroDivision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::EmptyIsPerfect => {
                "a row that is rightly left empty scores 1, and a label that is never true or predicted is skipped"
            }
            Self::Zero => "0/0 counts as 0",
            Self::One => "0/0 counts as 1",
            Self::Skip => "0/0 is skipped",
        })
    }
}

/// A weighted sum that terms can leave again. It is exactly 0 once they all have.
#[derive(Clone, Copy, Default)]
pub(super) struct Total {
    terms: isize,
    pub(super) sum: f64,
}

impl Total {
    /// `sign` is 1 to add the term, and -1 to take it back.
    pub(super) fn change(&mut self, term: f64, sign: isize) {
        self.terms += sign;
        self.sum = match self.terms {
            0 => 0.0,
            _ => self.sum + term * sign as f64,
        };
    }

    fn merge(&mut self, other: Self) {
        self.terms += other.terms;
        self.sum += other.sum;
    }
}

/// A weighted mean that leaves out, and counts, its undefined terms.
#[derive(Clone, Copy, Default)]
pub(crate) struct Mean {
    values: Total,
    weights: Total,
    skipped: usize,
}

impl Mean {
    /// The mean of `(term, weight)` pairs.
    pub(crate) fn of(terms: impl IntoIterator<Item = (Option<f64>, f64)>) -> Self {
        let mut mean = Self::default();
        for (term, weight) in terms {
            mean.change(term, weight, 1);
        }
        mean
    }

    pub(super) fn single(term: Option<f64>) -> Self {
        Self::of([(term, 1.0)])
    }

    pub(super) fn change(&mut self, term: Option<f64>, weight: f64, sign: isize) {
        match term {
            _ if weight == 0.0 => {}
            None => self.skipped = self.skipped.wrapping_add_signed(sign),
            Some(term) => {
                self.values.change(term * weight, sign);
                self.weights.change(weight, sign);
            }
        }
    }

    /// Takes in the terms of `other`.
    pub(super) fn merge(&mut self, other: Self) {
        self.values.merge(other.values);
        self.weights.merge(other.weights);
        self.skipped += other.skipped;
    }

    /// `None` if no term is defined.
    pub(crate) fn value(&self) -> Option<f64> {
        ZeroDivision::Skip.divide(self.values.sum, self.weights.sum)
    }

    pub(crate) fn skipped(&self) -> usize {
        self.skipped
    }
}
