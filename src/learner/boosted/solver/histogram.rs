//! Summing a node's rows by the bins of every input.

use std::cell::Cell;
use std::ops::{Add, Range, Sub};

use super::bins::{Bins, ColumnBins};

/// The dense columns that share a pass over the rows. Their bins fit the fastest cache together.
const COLUMNS_PER_PASS: usize = 4;
/// Each dense column is given room for any byte, which spares it a bounds check.
const BYTE_VALUES: usize = 256;

/// Over some rows. The four numbers are added as one vector.
#[derive(Clone, Copy, Default)]
#[repr(C, align(16))]
pub(super) struct Sums {
    /// Weighted, and above 0 where the score should rise.
    pub(super) residual: f32,
    pub(super) curvature: f32,
    /// The support shares of the rows that have the label, and of the others.
    pub(super) positives: f32,
    pub(super) negatives: f32,
}

impl Sums {
    #[inline(always)]
    fn zip(self, other: Self, combine: impl Fn(f32, f32) -> f32) -> Self {
        Self {
            residual: combine(self.residual, other.residual),
            curvature: combine(self.curvature, other.curvature),
            positives: combine(self.positives, other.positives),
            negatives: combine(self.negatives, other.negatives),
        }
    }

    #[inline(always)]
    pub(super) fn size(self) -> f32 {
        self.positives + self.negatives
    }
}

impl Add for Sums {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        self.zip(other, |a, b| a + b)
    }
}

impl Sub for Sums {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        self.zip(other, |a, b| a - b)
    }
}

/// A link's binned inputs: the columns of the bins, and then its parents, with two bins each.
pub(super) struct BinnedInputs<'a> {
    pub(super) bins: &'a Bins,
    pub(super) parents: Vec<&'a [u8]>,
    /// The places in a histogram of the inputs that are in use. Its other places hold anything.
    places: Vec<Range<usize>>,
    /// Those of them that are dense, each with its first place and its cells.
    dense: Vec<(usize, &'a [u8])>,
}

impl<'a> BinnedInputs<'a> {
    pub(super) fn new(bins: &'a Bins, parents: Vec<&'a [u8]>) -> Self {
        Self {
            bins,
            parents,
            places: Vec::new(),
            dense: Vec::new(),
        }
    }

    pub(super) fn count(&self) -> usize {
        self.bins.columns.len() + self.parents.len()
    }

    /// Those of an input's bins in a histogram.
    #[inline]
    pub(super) fn places(&self, input: usize) -> Range<usize> {
        match self.bins.columns.get(input) {
            Some(column) => column.start..column.start + column.nbins(),
            None => {
                let start = self.bins.nbins + 2 * (input - self.bins.columns.len());
                start..start + 2
            }
        }
    }

    /// Makes histograms for these ascending inputs from now on.
    pub(super) fn use_only(&mut self, inputs: &[u32]) {
        self.places.clear();
        self.dense.clear();
        for input in inputs.iter().map(|&input| input as usize) {
            let (places, columns) = (self.places(input), &self.bins.columns);
            match columns.get(input).map(|column| &column.cells) {
                Some(ColumnBins::Sparse { .. }) => {}
                Some(ColumnBins::Dense(cells)) => self.dense.push((places.start, cells)),
                None => self
                    .dense
                    .push((places.start, self.parents[input - columns.len()])),
            }
            match self.places.last_mut() {
                Some(last) if last.end == places.start => last.end = places.end,
                _ => self.places.push(places),
            }
        }
    }

    pub(super) fn subtract(&self, histogram: &mut [Sums], part: &[Sums]) {
        for places in &self.places {
            for (sums, &part) in histogram[places.clone()]
                .iter_mut()
                .zip(&part[places.clone()])
            {
                *sums = *sums - part;
            }
        }
    }

    /// Makes `histogram` that of `rows`. A sparse column's usual bin stays empty.
    pub(super) fn sum(&self, rows: &[u32], of_row: &[Sums], histogram: &mut Vec<Sums>) {
        histogram.resize(
            self.bins.nbins + 2 * self.parents.len() + BYTE_VALUES,
            Sums::default(),
        );
        (self.places.iter()).for_each(|places| histogram[places.clone()].fill(Sums::default()));
        if self.bins.has_sparse_cells() {
            for &row in rows {
                let sums = of_row[row as usize];
                for &place in self.bins.sparse_places(row as usize) {
                    histogram[place as usize] = histogram[place as usize] + sums;
                }
            }
        }
        let histogram = Cell::from_mut(&mut histogram[..]).as_slice_of_cells();
        let (passes, rest) = self.dense.as_chunks::<COLUMNS_PER_PASS>();
        (passes.iter()).for_each(|columns| sum_dense(columns, rows, of_row, histogram));
        (rest.iter()).for_each(|&column| sum_dense(&[column], rows, of_row, histogram));
    }
}

#[inline(always)]
fn sum_dense<const N: usize>(
    columns: &[(usize, &[u8]); N],
    rows: &[u32],
    of_row: &[Sums],
    histogram: &[Cell<Sums>],
) {
    let cells = columns.map(|(_, cells)| &cells[..of_row.len()]);
    let bins = columns.map(|(start, _)| &histogram[start..][..BYTE_VALUES]);
    for &row in rows {
        let sums = of_row[row as usize];
        for column in 0..N {
            let bin = &bins[column][usize::from(cells[column][row as usize])];
            bin.set(bin.get() + sums);
        }
    }
}
