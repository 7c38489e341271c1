//! Drawing a node's inputs, and copying their bins.

use std::mem::replace;

use super::sample::Sample;
use crate::numeric::{Generator, below};

/// The candidate splits that are scored together.
pub(super) const LANES: usize = 32;
/// In a small node most draws among the cells are repeats.
const ATTEMPTS_PER_INPUT: usize = 2;

pub(super) struct InputDraw<'a> {
    sample: &'a Sample<'a>,
    count: usize,
    /// The inputs that are left to draw, if the draw is from a list.
    waiting: Vec<u32>,
    /// By input: its place in a line, or the spare place, which is the last.
    places: Vec<u32>,
    /// Distinct, and no more than `count`.
    pub(super) inputs: Vec<u32>,
    /// A multiple of `LANES`.
    pub(super) line: usize,
    /// A line for each row of the node, which starts with its bins of `inputs`.
    pub(super) block: Vec<u8>,
}

impl<'a> InputDraw<'a> {
    pub(super) fn new(sample: &'a Sample<'a>, count: Option<usize>) -> Self {
        let count = count.unwrap_or(sample.usual_draws());
        let count = count.min(sample.ninputs()).max(1);
        let line = (count + 1).next_multiple_of(LANES);
        Self {
            sample,
            count,
            waiting: Vec::new(),
            places: vec![line as u32 - 1; sample.ninputs()],
            inputs: Vec::new(),
            line,
            block: Vec::new(),
        }
    }

    /// A node's first draw.
    pub(super) fn first(&mut self, rows: &[u32], random: &mut Generator) {
        let Some(nonzeros) = &self.sample.bins.nonzeros else {
            self.list_all(rows);
            self.next_listed(rows, random);
            return;
        };
        self.clear();
        let (ncols, nparents) = (self.sample.bins.ncols(), self.sample.parents.len());
        for _ in 0..ATTEMPTS_PER_INPUT * self.count {
            let cells = &nonzeros[rows[below(random, rows.len())] as usize];
            let at = below(random, cells.len() + nparents);
            match cells.get(at) {
                _ if self.inputs.len() == self.count => break,
                Some(&(column, _)) => self.add(column),
                None if nparents > 0 => self.add((ncols + at - cells.len()) as u32),
                None => {}
            }
        }
        self.copy_bins(rows);
    }

    /// Lists every input that may vary among `rows`.
    pub(super) fn list_all(&mut self, rows: &[u32]) {
        let ncols = self.sample.bins.ncols() as u32;
        let ninputs = self.sample.ninputs() as u32;
        self.waiting.clear();
        let Some(nonzeros) = &self.sample.bins.nonzeros else {
            return self.waiting.extend(0..ninputs);
        };
        self.clear();
        let cells = rows.iter().flat_map(|&row| &nonzeros[row as usize]);
        for input in cells.map(|cell| cell.0).chain(ncols..ninputs) {
            if replace(&mut self.places[input as usize], 0) != 0 {
                self.waiting.push(input);
            }
        }
        (self.waiting.iter()).for_each(|&input| self.places[input as usize] = self.line as u32 - 1);
    }

    /// Draws from the list, unless that is used up.
    pub(super) fn next_listed(&mut self, rows: &[u32], random: &mut Generator) -> bool {
        self.clear();
        for _ in 0..self.count.min(self.waiting.len()) {
            let input = self.waiting.swap_remove(below(random, self.waiting.len()));
            self.add(input);
        }
        self.copy_bins(rows);
        !self.inputs.is_empty()
    }

    fn clear(&mut self) {
        (self.inputs.iter()).for_each(|&input| self.places[input as usize] = self.line as u32 - 1);
        self.inputs.clear();
    }

    #[inline(always)]
    fn add(&mut self, input: u32) {
        let place = &mut self.places[input as usize];
        if *place as usize == self.line - 1 {
            *place = self.inputs.len() as u32;
            self.inputs.push(input);
        }
    }

    fn copy_bins(&mut self, rows: &[u32]) {
        let (bins, ncols) = (self.sample.bins, self.sample.bins.ncols());
        self.block.resize(rows.len() * self.line, 0);
        let (block, inputs, places) = (&mut self.block[..], &self.inputs[..], &self.places[..]);
        let lines = block.chunks_exact_mut(self.line).zip(rows);
        match bins.nonzeros.as_ref().filter(|_| bins.table.is_empty()) {
            None => lines.for_each(|(line, &row)| {
                gather(line, &bins.table[row as usize * ncols..][..ncols], inputs)
            }),
            Some(nonzeros) => {
                let mut zeros = vec![0; self.line];
                gather(&mut zeros, &bins.of_zero, inputs);
                for (line, &row) in lines {
                    line.copy_from_slice(&zeros);
                    for &(column, bin) in &nonzeros[row as usize] {
                        line[places[column as usize] as usize] = bin;
                    }
                }
            }
        }
        for (place, &input) in inputs.iter().enumerate() {
            if let Some(parent) = (input as usize).checked_sub(ncols) {
                for (line, &row) in block.chunks_exact_mut(self.line).zip(rows) {
                    line[place] = 1 + u8::from(self.sample.parents[parent][row as usize]);
                }
            }
        }
    }
}

/// Skips the parents, which are not among `cells`.
#[inline(always)]
fn gather(line: &mut [u8], cells: &[u8], inputs: &[u32]) {
    for (bin, &input) in line.iter_mut().zip(inputs) {
        if let Some(&cell) = cells.get(input as usize) {
            *bin = cell;
        }
    }
}
