//! A linear link's weights, in whichever form takes the least room.

use std::fmt;
use std::sync::{Arc, OnceLock};

use crate::numeric::value_at;

/// How many links are packed side by side.
pub(crate) const BLOCK: usize = 16;

/// One feature's weight in each link of a block.
pub(crate) type Line = [f64; BLOCK];

#[derive(Clone)]
pub(super) struct Weights {
    len: usize,
    form: Form,
    /// Built on demand for the forms that are not dense.
    dense_view: OnceLock<Vec<f64>>,
}

#[derive(Clone)]
enum Form {
    Dense(Vec<f64>),
    /// By ascending input.
    Sparse(Vec<(usize, f64)>),
    /// The features' weights are the chain's packed ones, so that they are not held twice.
    Packed {
        lines: Arc<[Line]>,
        lane: usize,
        of_parents: Vec<f64>,
    },
}

/// By bits, so that −0 stays −0.
fn is_stored(&(_, weight): &(usize, f64)) -> bool {
    weight.to_bits() != 0
}

/// An entry takes the room of two weights.
fn is_smaller_sparse(entries: usize, len: usize) -> bool {
    2 * entries < len
}

impl Weights {
    fn new(len: usize, form: Form) -> Self {
        let dense_view = OnceLock::new();
        Self {
            len,
            form,
            dense_view,
        }
    }

    pub(super) fn from_dense(weights: Vec<f64>) -> Self {
        let entries = weights.iter().copied().enumerate().filter(is_stored);
        if is_smaller_sparse(entries.clone().count(), weights.len()) {
            return Self::new(weights.len(), Form::Sparse(entries.collect()));
        }
        Self::new(weights.len(), Form::Dense(weights))
    }

    /// The inputs of `entries` must ascend strictly below `len`.
    pub(super) fn from_entries(len: usize, mut entries: Vec<(usize, f64)>) -> Self {
        entries.retain(is_stored);
        if is_smaller_sparse(entries.len(), len) {
            entries.shrink_to_fit();
            return Self::new(len, Form::Sparse(entries));
        }
        Self::new(len, Form::Dense(spread(len, entries)))
    }

    /// The same weights, reading the first ones from `lines`. `None` if they are sparse.
    pub(super) fn packed(&self, lines: &Arc<[Line]>, lane: usize) -> Option<Self> {
        let form = || Form::Packed {
            lines: lines.clone(),
            lane,
            of_parents: (lines.len()..self.len)
                .map(|input| self.get(input))
                .collect(),
        };
        (!self.is_sparse()).then(|| Self::new(self.len, form()))
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn is_sparse(&self) -> bool {
        matches!(self.form, Form::Sparse(_))
    }

    #[inline]
    pub(super) fn get(&self, input: usize) -> f64 {
        match &self.form {
            Form::Dense(weights) => weights[input],
            Form::Sparse(entries) => value_at(entries, input),
            Form::Packed {
                lines,
                lane,
                of_parents,
            } => match lines.get(input) {
                Some(line) => line[*lane],
                None => of_parents[input - lines.len()],
            },
        }
    }

    /// The weights other than +0, by ascending input.
    pub(super) fn entries(&self) -> impl Iterator<Item = (usize, f64)> + Clone {
        // A chain of two iterators would compile each caller's loop twice.
        let mut next = 0;
        std::iter::from_fn(move || {
            loop {
                let at = next;
                next += 1;
                let entry = match &self.form {
                    Form::Sparse(entries) => *entries.get(at)?,
                    _ if at < self.len => (at, self.get(at)),
                    _ => return None,
                };
                if is_stored(&entry) {
                    return Some(entry);
                }
            }
        })
    }

    pub(super) fn to_vec(&self) -> Vec<f64> {
        spread(self.len, self.entries())
    }

    pub(super) fn dense(&self) -> &[f64] {
        match &self.form {
            Form::Dense(weights) => weights,
            _ => self.dense_view.get_or_init(|| self.to_vec()),
        }
    }
}

fn spread(len: usize, entries: impl IntoIterator<Item = (usize, f64)>) -> Vec<f64> {
    let mut weights = vec![0.0; len];
    (entries.into_iter()).for_each(|(input, weight)| weights[input] = weight);
    weights
}

impl PartialEq for Weights {
    fn eq(&self, other: &Self) -> bool {
        let is_nonzero = |entry: &(usize, f64)| entry.1 != 0.0;
        let (ours, theirs) = (self.entries(), other.entries());
        self.len == other.len && ours.filter(is_nonzero).eq(theirs.filter(is_nonzero))
    }
}

impl fmt::Debug for Weights {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let weights = (0..self.len).map(|input| self.get(input));
        f.debug_list().entries(weights).finish()
    }
}
