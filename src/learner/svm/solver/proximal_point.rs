//! The dominant columns' weights in coordinate descent, by the proximal point method.
//!
//! Each pass works on a problem that also ties these weights to where they were. There a weight w
//! follows its sum s = Σ βᵢuᵢ only at a small rate r, as if its cells were of about the size 1:
//! w = (1 − r)·(w before) + r·s. The passes come to rest only at w = s, which is the true problem.

use bytemuck::{Pod, Zeroable};

use super::problem::Svm;
use crate::numeric::{Aligned, Lanes};

/// A row whose dominant cells act as this many times all its others has an outlier.
const OUTLIER_FROM: f64 = 1e3;

pub(super) struct ProximalPoint {
    rates: Vec<f64>,
    columns: Aligned<Column>,
    /// Each row's ‖x‖² + 1, as its cells act.
    pub(super) squared_norms: Vec<f64>,
    /// The least step of another row throws these far from their margins.
    pub(super) outlier_rows: Vec<u32>,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Column {
    weight: Lanes,
    sum: Lanes,
}

impl ProximalPoint {
    /// Starts from the dominant weights of each lane. `weights` has Σ βᵢzᵢ, and gets those in its place.
    pub(super) fn new(svm: &Svm<'_>, starts: &[&[f64]], weights: &mut [Lanes]) -> Self {
        let dominant = svm.dominant();
        let rate = |square: &f64| square.recip().min(1.0);
        let rates: Vec<f64> = dominant.squared_sizes.iter().map(rate).collect();
        let columns = Aligned::from_fn(rates.len(), |at| {
            let mut weight = Lanes::ZERO;
            for (lane, start) in starts.iter().enumerate().filter(|it| !it.1.is_empty()) {
                weight[lane] = start[at];
            }
            let sum = std::mem::replace(&mut weights[dominant.columns[at]], weight);
            Column { weight, sum }
        });
        let mut squared_norms = dominant.other_norms(&svm.design).to_vec();
        let mut outlier_rows = Vec::new();
        for row in (0..squared_norms.len()).filter(|_| !dominant.is_empty()) {
            let norm = &mut squared_norms[row];
            let cells = dominant.row(row).iter().zip(&rates);
            let added: f64 = cells.map(|(value, rate)| rate * value * value).sum();
            if added > OUTLIER_FROM * *norm && svm.curvatures[row] > 0.0 {
                outlier_rows.push(row as u32);
            }
            *norm += added;
        }
        Self {
            rates,
            columns,
            squared_norms,
            outlier_rows,
        }
    }

    /// Ties the weights to where they are, before a pass.
    pub(super) fn tie(&mut self, svm: &Svm<'_>, weights: &mut [Lanes]) {
        for (at, column) in self.columns.iter_mut().enumerate() {
            column.weight += (column.sum - column.weight) * self.rates[at];
            weights[svm.dominant().columns[at]] = column.weight;
        }
    }

    /// Follows a `change` in a row's β, and overwrites what adding the row did to `weights`.
    #[inline(always)]
    pub(super) fn follow(
        &mut self,
        svm: &Svm<'_>,
        row: usize,
        change: Lanes,
        weights: &mut [Lanes],
    ) {
        let dominant = svm.dominant();
        for (at, (column, &value)) in self.columns.iter_mut().zip(dominant.row(row)).enumerate() {
            column.sum += change * value;
            column.weight += change * (value * self.rates[at]);
            weights[dominant.columns[at]] = column.weight;
        }
    }

    /// The change in each row's β that suits each lane's `betas` to these weights. Also gives how far
    /// Σ βᵢzᵢ then is from the weights, in every column.
    pub(super) fn balance(
        &self,
        svm: &Svm<'_>,
        betas: &[Vec<(u32, f64)>],
    ) -> (Aligned<Lanes>, Aligned<Lanes>) {
        let (design, dominant) = (&svm.design, svm.dominant());
        let mut changes = Aligned::<Lanes>::zeros(design.nrows());
        let mut shortfalls = Vec::new();
        for (lane, betas) in betas.iter().enumerate() {
            let (of_lane, left) = dominant.balance(betas, &self.weights(lane));
            (betas.iter().zip(of_lane)).for_each(|(beta, it)| changes[beta.0 as usize][lane] = it);
            shortfalls.push(left);
        }
        let mut shifts = Aligned::zeros(design.width());
        design.add_rows_to_lanes(&mut shifts, |row| changes[row]);
        for (lane, left) in shortfalls.iter().enumerate() {
            (dominant.columns.iter().zip(left)).for_each(|(&at, left)| shifts[at][lane] = -left);
        }
        (changes, shifts)
    }

    pub(super) fn weights(&self, lane: usize) -> Vec<f64> {
        self.columns.iter().map(|it| it.weight[lane]).collect()
    }
}
