//! The loss's slope in each input's coefficient, and sifting the few inputs that it might move.

use super::link_data::{Input, LinkData};
use crate::numeric::{sort_by_value, vectorised};

/// A loop over a column this short costs more to start and end than to run.
const MOST_SHORT_CELLS: usize = 8;

pub(super) struct Gradient {
    pub(super) slopes: Vec<f64>,
    /// Where the next slopes are summed.
    spare: Vec<f64>,
    /// How much of each slope a unit of λ₁ holds back. 0 in a block, which decides as one.
    resistances: Vec<f64>,
    /// The inputs whose columns are not short, by length, so that the end of each loop can be predicted.
    long: Vec<usize>,
    /// The others' first cells, then their second cells, and so on, so that no sum waits for the last.
    short_cells: Vec<ShortCell>,
}

#[derive(Clone, Copy)]
struct ShortCell {
    input: u32,
    row: u32,
    value: f64,
}

impl Gradient {
    pub(super) fn new(link: &LinkData<'_>) -> Self {
        let resistance = |of: &Input<'_>| of.block.map_or(of.price * of.factor, |_| 0.0);
        let (mut long, short): (Vec<usize>, Vec<usize>) =
            (0..link.inputs.len()).partition(|&at| link.cells(at).stored() > MOST_SHORT_CELLS);
        sort_by_value(&mut long, |&input| link.cells(input).stored() as f64);
        let mut by_place = vec![Vec::new(); MOST_SHORT_CELLS];
        for input in short {
            let mut place = 0;
            link.cells(input).for_each(|row, value| {
                let (input, row) = (input as u32, row as u32);
                by_place[place].push(ShortCell { input, row, value });
                place += 1;
            });
        }
        Self {
            slopes: vec![0.0; link.inputs.len()],
            resistances: link.inputs.iter().map(resistance).collect(),
            long,
            spare: vec![0.0; link.inputs.len()],
            short_cells: by_place.concat(),
        }
    }

    /// Finds the slopes of `inputs` from the rows'.
    pub(super) fn update(&mut self, link: &LinkData<'_>, of_rows: &[f64], inputs: &[usize]) {
        vectorised!(|simd| {
            for &input in inputs {
                self.slopes[input] = link.cells(input).dot(simd, of_rows);
            }
        });
    }

    /// Finds every slope. Those of `current` are up to date already.
    pub(super) fn update_all(&mut self, link: &LinkData<'_>, of_rows: &[f64], current: &[usize]) {
        let slopes = &mut self.spare[..];
        slopes.fill(0.0);
        for cell in &self.short_cells {
            slopes[cell.input as usize] += cell.value * of_rows[cell.row as usize];
        }
        (current.iter()).for_each(|&input| slopes[input] = self.slopes[input]);
        vectorised!(|simd| {
            for &input in &self.long {
                // A current slope that is exactly 0 is only found again.
                if slopes[input] == 0.0 {
                    slopes[input] = link.cells(input).dot(simd, of_rows);
                }
            }
        });
        std::mem::swap(&mut self.slopes, &mut self.spare);
    }

    /// The inputs that are not sure to be at 0, and held there by `l1`. They ascend.
    pub(super) fn contenders(&self, coefficients: &[f64], l1: f64) -> Vec<usize> {
        // A byte each, so that the many that are held are passed over a word at a time.
        let mut words = vec![0_u64; coefficients.len().div_ceil(size_of::<u64>())];
        let flags: &mut [u8] = bytemuck::cast_slice_mut(&mut words);
        vectorised!(|_| {
            let inputs = coefficients.iter().zip(&self.slopes).zip(&self.resistances);
            for (flag, ((&value, slope), resistance)) in flags.iter_mut().zip(inputs) {
                *flag = u8::from(!((value == 0.0) & (slope.abs() < l1 * resistance)));
            }
        });
        let mut found = Vec::new();
        for (at, word) in words.into_iter().enumerate() {
            let mut left = u64::from_le(word);
            while left != 0 {
                found.push(at * size_of::<u64>() + (left.trailing_zeros() / u8::BITS) as usize);
                left &= left - 1;
            }
        }
        found
    }
}
