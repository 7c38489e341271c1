//! A factorised choice of active rows and parents, and how its solution responds to a flip.
//!
//! `pivot.rs` defines the flips, and the entries of the vectors here.

use rayon::prelude::*;

use super::kept::kept;
use super::objective::Svm;
use super::row_products;
use crate::numeric::aligned::Aligned;
use crate::numeric::dense::Cholesky;
use crate::numeric::lanes::{LANES, Lanes};
use crate::numeric::simd::vectorised;

/// Reading the factor costs more than using it, so this many flips share each reading.
const FLIPS_PER_SOLVE: usize = 4 * LANES;

pub(super) struct Base {
    /// The active rows, ascending.
    pub(super) rows: Vec<u32>,
    /// Which entries are active rows or parents.
    pub(super) members: Vec<bool>,
    /// The other rows whose values are followed.
    pub(super) watched: Vec<u32>,
    factor: Cholesky,
}

/// A disturbance of the base in each lane.
struct Push {
    lanes: usize,
    /// What rows outside the base add to Σ βᵢzᵢ.
    sums: Aligned<Lanes>,
    has_sums: bool,
    /// At first, how much each row's w·z − t is raised. In the end, how each entry moves.
    entries: Aligned<Lanes>,
}

impl Base {
    pub(super) fn new(svm: &Svm<'_>, members: Vec<bool>) -> Option<Self> {
        let (in_rows, in_parents) = members.split_at(svm.design.nrows());
        let rows: Vec<u32> = (0..)
            .zip(in_rows)
            .filter_map(|(row, &is_in)| is_in.then_some(row))
            .collect();
        let mask: Vec<f64> = in_parents.iter().map(|&is_in| f64::from(is_in)).collect();
        Some(Self {
            factor: row_products::factorise(svm, &rows, &mask)?,
            watched: kept(0..in_rows.len() as u32, |row| !in_rows[row as usize]),
            rows,
            members,
        })
    }

    /// Every entry's value when nothing is flipped.
    pub(super) fn solution(&self, svm: &Svm<'_>, signs: &[f64]) -> Box<[f64]> {
        let mut push = self.no_push(svm, 1);
        for (entry, sign) in push.entries.iter_mut().zip(signs) {
            entry[0] = -sign;
        }
        self.respond(svm, vec![push]).swap_remove(0)
    }

    /// For each flip, how every entry moves with its unknown.
    pub(super) fn responses(&self, svm: &Svm<'_>, flips: &[usize]) -> Vec<Box<[f64]>> {
        let respond = |flips: &[usize]| {
            let pushes = flips.chunks(LANES).map(|group| self.push(svm, group));
            self.respond(svm, pushes.collect())
        };
        // A new base needs hundreds, which can outlast all the other labels' races.
        flips
            .par_chunks(FLIPS_PER_SOLVE)
            .flat_map_iter(respond)
            .collect()
    }

    fn no_push(&self, svm: &Svm<'_>, lanes: usize) -> Push {
        Push {
            lanes,
            sums: Aligned::zeros(svm.design.width()),
            has_sums: false,
            entries: Aligned::zeros(self.members.len()),
        }
    }

    fn push(&self, svm: &Svm<'_>, flips: &[usize]) -> Push {
        let mut push = self.no_push(svm, flips.len());
        for (lane, &flip) in flips.iter().enumerate() {
            match flip.checked_sub(svm.design.nrows()) {
                Some(extra) if extra >= svm.design.nlabels() => {
                    let at = extra - svm.design.nlabels();
                    for row in 0..svm.design.nrows() {
                        push.entries[row][lane] = svm.heavy().row(row)[at];
                    }
                }
                Some(label) => svm
                    .design
                    .positives(label)
                    .iter()
                    .for_each(|&row| push.entries[row][lane] = 1.0),
                None if self.members[flip] => push.entries[flip][lane] = -1.0,
                None => {
                    let cells = svm.design.row(flip).entries();
                    cells.for_each(|(column, value)| push.sums[column][lane] = value);
                    push.has_sums = true;
                }
            }
        }
        push
    }

    fn respond(&self, svm: &Svm<'_>, mut pushes: Vec<Push>) -> Vec<Box<[f64]>> {
        let size = self.rows.len();
        let lanes: usize = pushes.iter().map(|push| push.lanes).sum();
        let mut betas = vec![0.0; lanes * size];
        for (at, push) in pushes.iter_mut().enumerate() {
            self.write_shortfalls(svm, push, &mut betas[at * LANES * size..]);
        }
        self.factor.solve_many(&mut betas);
        let mut responses = Vec::with_capacity(lanes);
        for (at, mut push) in pushes.into_iter().enumerate() {
            self.spread(svm, &mut push, &betas[at * LANES * size..]);
            let of_lane = |lane: usize| push.entries.iter().map(|entry| entry[lane]).collect();
            responses.extend((0..push.lanes).map(of_lane));
        }
        responses
    }

    /// Writes what the active rows' β must make up for, lane after lane.
    fn write_shortfalls(&self, svm: &Svm<'_>, push: &mut Push, sides: &mut [f64]) {
        // `spread` still needs the sums that are no weights.
        let kept: Vec<_> = extra_columns(svm).map(|at| push.sums[at].0).collect();
        self.restrict(svm, &mut push.sums);
        let (lanes, weights, entries) = (push.lanes, &push.sums[..], &push.entries[..]);
        vectorised(
            #[inline(always)]
            |simd| {
                for (at, &row) in self.rows.iter().enumerate() {
                    let row = row as usize;
                    let mut excess = entries[row];
                    if push.has_sums {
                        excess += svm.design.row(row).dot_lanes(simd, weights);
                    }
                    for lane in 0..lanes {
                        sides[lane * self.rows.len() + at] = -excess[lane];
                    }
                }
            },
        );
        (extra_columns(svm).zip(kept)).for_each(|(at, sum)| push.sums[at].0 = sum);
    }

    /// Finds every entry from the active rows' β.
    fn spread(&self, svm: &Svm<'_>, push: &mut Push, betas: &[f64]) {
        let (lanes, sums) = (push.lanes, &mut push.sums[..]);
        let (values, extras) = push.entries.split_at_mut(svm.design.nrows());
        vectorised(
            #[inline(always)]
            |simd| {
                for (at, &row) in self.rows.iter().enumerate() {
                    let beta = &mut values[row as usize];
                    for lane in 0..lanes {
                        beta[lane] = betas[lane * self.rows.len() + at];
                    }
                    svm.design.row(row as usize).add_to_lanes(simd, sums, *beta);
                }
            },
        );
        (extras.iter_mut().zip(extra_columns(svm))).for_each(|(value, at)| *value = sums[at]);
        self.restrict(svm, sums);
        vectorised(
            #[inline(always)]
            |simd| {
                for &row in &self.watched {
                    values[row as usize] += svm.design.row(row as usize).dot_lanes(simd, sums);
                }
            },
        );
    }

    /// Makes weights of `sums`, by zeroing the heavy columns and the labels that are not parents.
    fn restrict(&self, svm: &Svm<'_>, sums: &mut [Lanes]) {
        for (at, &is_parent) in extra_columns(svm).zip(&self.members[svm.design.nrows()..]) {
            sums[at] = sums[at] * f64::from(is_parent);
        }
    }
}

/// The columns of the entries that follow the rows'.
fn extra_columns(svm: &Svm<'_>) -> impl Iterator<Item = usize> {
    let labels = svm.design.label_column(0)..svm.design.width();
    labels.chain(svm.heavy().columns.iter().copied())
}
