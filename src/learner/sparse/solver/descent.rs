//! One link's descent on its working set.

use super::rows::{Entry, Rows};
use crate::learner::contract::BinaryTask;
use crate::model::Convergence;
use crate::numeric::{Generator, below, generator, greatest, prefetch};

const MOST_PASSES: usize = 1000;
/// The first working set has the positive rows, and about this many others for each,
const NEGATIVES_PER_POSITIVE: usize = 4;
/// and this many more. Each scan may add as many, and twice those that are active.
const FEWEST_NEW_ROWS: usize = 50;
/// A negative row leaves the working set once it is this far outside the margin.
const CLEAR_OF_MARGIN: f32 = 0.05;
const ROWS_AHEAD: usize = 2;

pub(crate) struct Solution {
    /// One for each column of the [`Rows`].
    pub(crate) weights: Vec<f32>,
    pub(crate) end: Convergence,
}

pub(super) struct Descent<'a> {
    rows: &'a Rows,
    /// Each row's 1/2c: how much its margin gives way for each unit of its dual variable.
    slacks: &'a [f32],
    targets: &'a [bool],
    /// By column. Empty if the link has no parents.
    is_parent: Vec<bool>,
    tolerance: f32,
    weights: Vec<f32>,
    alphas: Vec<f32>,
    /// Always holds the positive rows, and the rows whose dual variable is above 0.
    working: Vec<u32>,
    random: Generator,
    passes: usize,
    /// The largest error in a margin that the last pass or scan found.
    residual: f32,
}

impl<'a> Descent<'a> {
    pub(super) fn new(
        rows: &'a Rows,
        slacks: &'a [f32],
        task: &BinaryTask<'a>,
        tolerance: f32,
    ) -> Self {
        let (targets, parents, counted) = (task.targets(), task.inputs().parents(), rows.counted());
        let mut is_parent = vec![false; rows.width() * usize::from(!parents.is_empty())];
        (parents.iter()).for_each(|&parent| is_parent[rows.label_column(parent)] = true);
        let is_positive = |row: &&u32| targets[**row as usize];
        let mut working: Vec<u32> = counted.iter().filter(is_positive).copied().collect();
        let step = counted.len() / (NEGATIVES_PER_POSITIVE * working.len() + FEWEST_NEW_ROWS);
        let spaced = counted.iter().step_by(step.max(1));
        working.extend(spaced.filter(|row| !is_positive(row)));
        Self {
            rows,
            slacks,
            targets,
            is_parent,
            tolerance,
            weights: vec![0.0; rows.width()],
            alphas: vec![0.0; targets.len()],
            working,
            random: generator(0),
            passes: 0,
            residual: f32::INFINITY,
        }
    }

    pub(super) fn is_open(&self) -> bool {
        self.residual > self.tolerance && self.passes < MOST_PASSES
    }

    pub(super) fn weights(&self) -> &[f32] {
        &self.weights
    }

    /// Solves the working set.
    pub(super) fn descend(&mut self) {
        while self.is_open() {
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
            if let Some(&soon) = self.working.get(at + ROWS_AHEAD) {
                prefetch(self.rows.get(soon).inputs);
            }
            self.working[kept] = self.working[at];
            kept += usize::from(self.visit(self.working[at]));
        }
        self.working.truncate(kept);
    }

    /// Optimises one row's dual variable, and says whether the row stays in the working set.
    #[inline(always)]
    fn visit(&mut self, number: u32) -> bool {
        let (row, at) = (self.rows.get(number), number as usize);
        let (slack, alpha, is_positive) = (self.slacks[at], self.alphas[at], self.targets[at]);
        if slack == f32::INFINITY {
            return false;
        }
        let labels = if self.is_parent.is_empty() {
            &[]
        } else {
            row.labels
        };
        let parents = labels.iter().filter(|cell| self.is_parent[cell.0 as usize]);
        let sign = if is_positive { 1.0 } else { -1.0 };
        let score = dot(row.inputs, &self.weights) + dot(labels, &self.weights);
        let gradient = sign * score - row.margin + slack * alpha;
        if alpha == 0.0 && gradient >= 0.0 {
            return is_positive || gradient < CLEAR_OF_MARGIN;
        }
        let of_parents = parents.clone().count() as f32 * row.margin * row.margin;
        let curvature = row.squared_norm + of_parents + slack;
        let step = (-gradient / curvature).max(-alpha);
        self.residual = self.residual.max(step.abs() * curvature);
        self.alphas[at] += step;
        let mut add = |cell: &Entry| self.weights[cell.0 as usize] += sign * step * cell.1;
        row.inputs.iter().for_each(&mut add);
        parents.for_each(add);
        true
    }

    /// Takes on the worst of the `(row, depth)`s that would be inside the margin if they were negative.
    pub(super) fn admit(&mut self, mut inside: Vec<(u32, f32)>) {
        let is_held = |row: u32| self.targets[row as usize] || self.alphas[row as usize] > 0.0;
        inside.retain(|&(row, _)| !is_held(row) && self.slacks[row as usize] < f32::INFINITY);
        self.working.retain(|&row| is_held(row));
        let most = 2 * self.working.len() + FEWEST_NEW_ROWS;
        let depths = Vec::from_iter(inside.iter().map(|entry| f64::from(entry.1)));
        for at in greatest(&depths, most) {
            let (row, depth) = inside[at];
            self.working.push(row);
            self.residual = self.residual.max(depth);
        }
    }

    pub(super) fn finish(self) -> Solution {
        let converged = self.residual <= self.tolerance;
        Solution {
            end: Convergence::new(converged, self.passes, self.residual.into()),
            weights: self.weights,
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
