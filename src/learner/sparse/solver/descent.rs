//! One link's descent on its working set, in buffers that the next link reuses.

use std::mem::{replace, take};

use super::rows::{Entry, Rows};
use crate::learner::contract::BinaryTask;
use crate::model::Convergence;
use crate::numeric::{Generator, below, generator, prefetch};

const MOST_PASSES: usize = 1000;
/// The positive rows together weigh this much more, so that a rare label's few are heard.
const EXTRA_POSITIVE_WEIGHT: f64 = 10.0;
/// A label's name counts as so many rows.
const NAME_WEIGHT: f64 = 2.0;
/// The penalty draws the intercept towards this, so a label is absent unless something speaks for it.
const USUAL_INTERCEPT: f32 = -1.0;
/// The square of the constant feature whose weight is the rest of the intercept.
const INTERCEPT_SCALE: f32 = 0.1;
/// A negative row leaves the working set once it is this far outside the margin.
const CLEAR_OF_MARGIN: f32 = 0.05;
const ROWS_AHEAD: usize = 2;

pub(crate) struct Solution {
    /// By column of the [`Rows`], in any order.
    pub(crate) weights: Vec<Entry>,
    pub(crate) intercept: f32,
    pub(crate) end: Convergence,
}

/// A row of the working set.
#[derive(Clone, Copy)]
struct Dual {
    row: u32,
    /// 1 or −1.
    sign: f32,
    /// 1/2c: how much its margin gives way for each unit of `alpha`.
    slack: f32,
    alpha: f32,
}

pub(super) struct Descent<'a> {
    rows: &'a Rows,
    c: f64,
    tolerance: f32,
    row_weights: Option<&'a [f64]>,
    /// The columns of the link's parents, ascending.
    parents: Vec<u32>,
    /// By column. Only those in `touched` are not 0.
    weights: Vec<f32>,
    is_touched: Vec<bool>,
    touched: Vec<u32>,
    intercept: f32,
    /// Always holds the positive rows, and the rows whose dual variable is above 0.
    working: Vec<Dual>,
    random: Generator,
    passes: usize,
    /// The largest error in a margin that the last pass found.
    residual: f32,
}

impl<'a> Descent<'a> {
    pub(super) fn new(rows: &'a Rows, c: f64, tolerance: f32) -> Self {
        Self {
            rows,
            c,
            tolerance,
            row_weights: None,
            parents: Vec::new(),
            weights: vec![0.0; rows.width()],
            is_touched: vec![false; rows.width()],
            touched: Vec::new(),
            intercept: 0.0,
            working: Vec::new(),
            random: generator(0),
            passes: 0,
            residual: 0.0,
        }
    }

    /// Turns to a link, takes its positive rows, and gives their number. A name is not counted.
    pub(super) fn start(&mut self, task: &BinaryTask<'a>) -> usize {
        let (data, parents) = (task.data(), task.inputs().parents());
        self.parents = Vec::from_iter(parents.iter().map(|&it| self.rows.label_column(it)));
        self.parents.sort_unstable();
        (self.row_weights, self.random) = (task.weights(), generator(0));
        (self.intercept, self.passes) = (USUAL_INTERCEPT, 0);
        let positives = data.labels().positives(task.label());
        let (examples, names) =
            positives.split_at(positives.partition_point(|&row| row < data.first_name_row()));
        let total: f64 = examples
            .iter()
            .map(|&row| self.row_weight(row as u32))
            .sum();
        self.working.clear();
        for &row in examples {
            self.push(row as u32, 1.0, 1.0 + EXTRA_POSITIVE_WEIGHT / total);
        }
        let count = self.working.len();
        for &row in names {
            self.push(row as u32, 1.0, NAME_WEIGHT);
        }
        count
    }

    fn row_weight(&self, row: u32) -> f64 {
        (self.row_weights).map_or(1.0, |all| all[row as usize] / self.rows.mean_weight())
    }

    /// A row that has no weight is passed over.
    fn push(&mut self, row: u32, sign: f32, factor: f64) {
        let slack = (0.5 / (self.c * factor * self.row_weight(row))) as f32;
        if slack.is_finite() {
            self.working.push(Dual {
                row,
                sign,
                slack,
                alpha: 0.0,
            });
        }
    }

    /// Takes on negative rows that are not in the working set.
    pub(super) fn admit(&mut self, negatives: Vec<u32>) {
        for row in negatives {
            self.push(row, -1.0, 1.0);
        }
    }

    /// Reads all the rows, and takes on those that are inside the margin. Says whether there were any.
    pub(super) fn admit_all_inside_margin(&mut self) -> bool {
        let (before, mut is_held) = (self.working.len(), vec![false; self.rows.nrows()]);
        (self.working.iter()).for_each(|dual| is_held[dual.row as usize] = true);
        for &row in self.rows.examples() {
            if !is_held[row as usize] && self.shortfall(row, -1.0) > self.tolerance {
                self.push(row, -1.0, 1.0);
            }
        }
        self.working.len() > before && self.passes < MOST_PASSES
    }

    pub(super) fn weights(&self) -> impl ExactSizeIterator<Item = Entry> {
        (self.touched.iter()).map(|&column| (column, self.weights[column as usize]))
    }

    /// Solves the working set.
    pub(super) fn descend(&mut self) {
        self.residual = f32::MAX;
        while self.residual > self.tolerance && self.passes < MOST_PASSES {
            self.pass();
        }
    }

    fn pass(&mut self) {
        for last in 1..self.working.len() {
            self.working.swap(last, below(&mut self.random, last + 1));
        }
        (self.passes, self.residual) = (self.passes + 1, 0.0);
        let mut kept = 0;
        for at in 0..self.working.len() {
            if let Some(soon) = self.working.get(at + ROWS_AHEAD) {
                prefetch(self.rows.get(soon.row).features);
            }
            let mut dual = self.working[at];
            let stays = self.visit(&mut dual);
            self.working[kept] = dual;
            kept += usize::from(stays);
        }
        self.working.truncate(kept);
    }

    /// How far the row is from its side of the margin.
    #[inline(always)]
    fn shortfall(&self, row: u32, sign: f32) -> f32 {
        let row = self.rows.get(row);
        let mut score = dot(row.features, &self.weights) + row.scale * self.intercept;
        if !self.parents.is_empty() {
            score += dot(row.labels, &self.weights);
        }
        row.scale - sign * score
    }

    /// Optimises one row's dual variable, and says whether the row stays in the working set.
    #[inline(always)]
    fn visit(&mut self, dual: &mut Dual) -> bool {
        let gradient = dual.slack * dual.alpha - self.shortfall(dual.row, dual.sign);
        if dual.alpha == 0.0 && gradient >= 0.0 {
            return dual.sign > 0.0 || gradient < CLEAR_OF_MARGIN;
        }
        let row = self.rows.get(dual.row);
        let labels = if self.parents.is_empty() {
            &[]
        } else {
            row.labels
        };
        let parents = labels
            .iter()
            .filter(|cell| self.parents.binary_search(&cell.0).is_ok());
        let constants = parents.clone().count() as f32 + INTERCEPT_SCALE;
        let curvature = row.squared_norm + constants * row.scale * row.scale + dual.slack;
        let step = (-gradient / curvature).max(-dual.alpha);
        self.residual = self.residual.max(step.abs() * curvature);
        if dual.alpha == 0.0 {
            let mut count = self.touched.len();
            self.touched
                .resize(count + row.features.len() + labels.len(), 0);
            let (touched, is_touched) = (&mut self.touched[..], &mut self.is_touched[..]);
            // A branch on whether the column is new would often be mispredicted.
            let mut touch = |&(column, _): &Entry| {
                touched[count] = column;
                count += usize::from(!replace(&mut is_touched[column as usize], true));
            };
            row.features.iter().for_each(&mut touch);
            parents.clone().for_each(touch);
            self.touched.truncate(count);
        }
        dual.alpha += step;
        let (step, weights) = (dual.sign * step, &mut self.weights[..]);
        let mut add = |cell: &Entry| weights[cell.0 as usize] += step * cell.1;
        row.features.iter().for_each(&mut add);
        parents.for_each(add);
        self.intercept += step * row.scale * INTERCEPT_SCALE;
        true
    }

    pub(super) fn finish(&mut self) -> Solution {
        let (all, is_touched) = (&mut self.weights[..], &mut self.is_touched[..]);
        let weights = Vec::from_iter(self.touched.iter().map(|&column| {
            is_touched[column as usize] = false;
            (column, take(&mut all[column as usize]))
        }));
        self.touched.clear();
        let converged = self.residual <= self.tolerance;
        Solution {
            weights,
            intercept: self.intercept,
            end: Convergence::new(converged, self.passes, self.residual.into()),
        }
    }
}

/// Four sums, so that each addition need not wait for the last.
#[inline(always)]
fn dot(cells: &[Entry], weights: &[f32]) -> f32 {
    let (fours, rest) = cells.as_chunks::<4>();
    let mut sums = [0.0; 4];
    for cells in fours {
        for (sum, cell) in sums.iter_mut().zip(cells) {
            *sum += cell.1 * weights[cell.0 as usize];
        }
    }
    let total = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    (rest.iter()).fold(total, |sum, cell| sum + cell.1 * weights[cell.0 as usize])
}
