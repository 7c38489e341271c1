//! The three ways to a Newton direction: the columns' Gram matrix, the active rows' kernel matrix, and conjugate
//! gradients.

use bytemuck::{cast_mut, cast_slice};

use super::iterate::Iterate;
use super::problem::Svm;
use crate::numeric::gram::{add_dense_rows, add_sparse_rows};
use crate::numeric::{
    Aligned, Cholesky, ConjugateGradients, LANES, Lanes, LinearSystem, Simd, add_scaled, dot,
    vectorised,
};

/// A sum that shrinks this many times is found afresh.
const MOST_CANCELLED: f64 = 1e6;

/// Σ 2cᵢzᵢzᵢᵀ over a set of rows, in every column of the design, kept up to date as rows enter and
/// leave. Only the upper triangle is held.
pub(super) struct Gram {
    sums: Vec<f64>,
    included: Vec<bool>,
    /// The same rows, ascending.
    rows: Vec<u32>,
}

/// The Gram matrix of all rows, which is every cold start's first. It depends on C.
struct WholeGram {
    gram: Gram,
    curvatures: Vec<f64>,
}

impl Gram {
    pub(super) fn new(svm: &Svm<'_>) -> Self {
        Self {
            sums: vec![0.0; svm.design.width().pow(2)],
            included: vec![false; svm.design.nrows()],
            rows: Vec::new(),
        }
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(&self.sums[..]) + self.included.len() + size_of_val(&self.rows[..])
    }

    pub(super) fn direction(&mut self, svm: &Svm<'_>, point: &Iterate<'_>) -> Option<Vec<f64>> {
        let design = &svm.design;
        let mut columns = Vec::from_iter(0..=design.intercept());
        for label in (0..design.nlabels()).filter(|&label| point.mask[label] > 0.0) {
            columns.push(design.label_column(label));
        }
        self.follow(svm, &point.active);
        // Rows that have left can leave enough rounding behind to spoil the matrix.
        let factor = self.factorise(svm, &columns).or_else(|| {
            self.sum_afresh(svm, &point.active);
            self.factorise(svm, &columns)
        })?;
        let mut solution: Vec<f64> = columns.iter().map(|&at| -point.gradient[at]).collect();
        factor.solve(&mut solution);
        let mut direction = vec![0.0; design.width()];
        for (&column, value) in columns.iter().zip(solution) {
            direction[column] = value;
        }
        Some(direction)
    }

    /// Σ βᵢzᵢ over the active rows. As β = 2c(2y − 1 − w·z), and y and 1 are columns of the design,
    /// this is the matrix times a vector.
    pub(super) fn dual_sum(&mut self, svm: &Svm<'_>, point: &Iterate<'_>) -> Vec<f64> {
        self.follow(svm, &point.active);
        let width = svm.design.width();
        let mut vector: Vec<f64> = point.weights.iter().map(|weight| -weight).collect();
        vector[svm.design.intercept()] -= 1.0;
        vector[svm.design.label_column(point.link.label)] += 2.0;
        let mut sum = vec![0.0; width];
        vectorised!(|simd| {
            for (at, line) in self.sums.chunks_exact(width).enumerate() {
                sum[at] += simd.dot(&line[at..], &vector[at..]);
                simd.add_scaled(&mut sum[at + 1..], vector[at], &line[at + 1..]);
            }
        });
        sum
    }

    fn follow(&mut self, svm: &Svm<'_>, active: &[u32]) {
        if active.len() == svm.design.nrows() && self.rows.is_empty() {
            self.copy_whole(svm, active);
        }
        if active != self.rows {
            self.include(svm, active);
        }
    }

    fn copy_whole(&mut self, svm: &Svm<'_>, all_rows: &[u32]) {
        let whole = svm.data.cached(|| {
            let mut gram = Self::new(svm);
            gram.include(svm, all_rows);
            WholeGram {
                gram,
                curvatures: svm.curvatures.clone(),
            }
        });
        if whole.curvatures == svm.curvatures {
            self.sums.clone_from(&whole.gram.sums);
            self.included.fill(true);
            self.rows = all_rows.to_vec();
        }
    }

    /// Makes `rows` the included set, by changes or afresh, whichever touches fewer rows.
    fn include(&mut self, svm: &Svm<'_>, rows: &[u32]) {
        /// So many rows are mostly unchanged, and compare in one instruction.
        const CHUNK: usize = 16;
        let mut wanted = vec![false; self.included.len()];
        rows.iter().for_each(|&row| wanted[row as usize] = true);
        let (mut entering, mut leaving) = (Vec::new(), Vec::new());
        let chunks = wanted.chunks(CHUNK).zip(self.included.chunks(CHUNK));
        for (chunk, (wanted, included)) in chunks.enumerate() {
            if wanted != included {
                for at in (0..wanted.len()).filter(|&at| wanted[at] != included[at]) {
                    let row = (CHUNK * chunk + at) as u32;
                    match wanted[at] {
                        true => entering.push(row),
                        false => leaving.push(row),
                    }
                }
            }
        }
        if entering.len() + leaving.len() > rows.len() {
            self.sum_afresh(svm, rows);
        } else {
            self.add(svm, &entering, 1.0);
            let before: Vec<f64> = self.diagonal(svm).collect();
            self.add(svm, &leaving, -1.0);
            // An outlier takes with it all that was added to its square.
            let is_lost = |(before, after): (f64, f64)| before > MOST_CANCELLED * (after + 1.0);
            if before.into_iter().zip(self.diagonal(svm)).any(is_lost) {
                self.sum_afresh(svm, rows);
            }
        }
        self.included = wanted;
        rows.clone_into(&mut self.rows);
    }

    fn sum_afresh(&mut self, svm: &Svm<'_>, rows: &[u32]) {
        self.sums.fill(0.0);
        self.add(svm, rows, 1.0);
    }

    fn diagonal(&self, svm: &Svm<'_>) -> impl Iterator<Item = f64> {
        self.sums.iter().step_by(svm.design.width() + 1).copied()
    }

    fn add(&mut self, svm: &Svm<'_>, rows: &[u32], sign: f64) {
        let (design, width) = (&svm.design, svm.design.width());
        if design.dense_features().is_none() {
            let weighted = |row: usize| (sign * svm.curvatures[row], design.row(row).entries());
            let rows = rows.iter().map(|&row| weighted(row as usize));
            return add_sparse_rows(&mut self.sums, width, rows);
        }
        add_dense_rows(&mut self.sums, width, sign, rows, |row, block| {
            let (first, scale) = (block.len(), svm.curvatures[row].sqrt());
            block.resize(first + width, 0.0);
            vectorised!(|simd| design.row(row).add_to(simd, &mut block[first..], scale));
        });
    }

    /// Factorises the Hessian on `columns`, which ascend and start with the features and intercept.
    fn factorise(&self, svm: &Svm<'_>, columns: &[usize]) -> Option<Cholesky> {
        let width = svm.design.width();
        let shared = svm.design.label_column(0);
        let size = columns.len();
        let mut hessian = vec![0.0; size * size];
        for (at, (line, &column)) in hessian.chunks_exact_mut(size).zip(columns).enumerate() {
            let sums = &self.sums[column * width..][..width];
            if at < shared {
                line[at..shared].copy_from_slice(&sums[at..shared]);
            }
            for other in at.max(shared)..size {
                line[other] = sums[columns[other]];
            }
            line[at] += 1.0;
        }
        Cholesky::new(hessian, size)
    }
}

/// Factorises ZZᵀ + diag(1/2c) on `rows`, with the parents that `mask` marks and no dominant column.
pub(super) fn factorise_kernel(svm: &Svm<'_>, rows: &[u32], mask: &[f64]) -> Option<Cholesky> {
    /// Inner products of zeros and ones are counts, of which a vector holds this many.
    const COUNTS: usize = size_of::<Lanes>() / size_of::<u16>();
    let (size, row) = (rows.len(), |at: usize| svm.design.row(rows[at] as usize));
    let is_binary = (0..size)
        .map(row)
        .all(|it| it.dense.is_empty() && it.cells.is_empty() && it.units.len() <= u16::MAX.into());
    let mut scales = [&vec![1.0; svm.design.label_column(0)], mask].concat();
    (svm.dominant().columns.iter()).for_each(|&column| scales[column] = 0.0);
    let mut matrix = vec![0.0; size * size];
    // A block of rows, one in each lane, meets every row up to its end.
    let mut block = Aligned::<Lanes>::zeros(scales.len());
    let step = if is_binary { COUNTS } else { LANES };
    for first in (0..size).step_by(step) {
        let lanes = first..size.min(first + step);
        for (lane, at) in lanes.clone().enumerate() {
            row(at)
                .entries()
                .for_each(|(column, value)| match is_binary {
                    true => {
                        cast_mut::<_, [u16; COUNTS]>(&mut block[column])[lane] =
                            scales[column] as u16
                    }
                    false => block[column][lane] = value * scales[column],
                });
        }
        vectorised!(|simd| {
            let ones: &[[u16; COUNTS]] = cast_slice(&block);
            for other in 0..lanes.end {
                let products = &mut matrix[other * size..][lanes.clone()];
                if !is_binary {
                    products.copy_from_slice(&row(other).dot_lanes(simd, &block).0[..lanes.len()]);
                    continue;
                }
                let mut counts = [0; COUNTS];
                for &column in row(other).units {
                    let ones = ones[column as usize];
                    (0..COUNTS).for_each(|lane| counts[lane] += ones[lane]);
                }
                // If the compiler sees the counts taken apart, it also sums them apart.
                for (product, count) in products.iter_mut().zip(std::hint::black_box(counts)) {
                    *product = f64::from(count);
                }
            }
        });
        lanes.for_each(|at| {
            row(at)
                .entries()
                .for_each(|cell| block[cell.0] = Lanes::ZERO)
        });
    }
    for (at, &row) in rows.iter().enumerate() {
        matrix[at * (size + 1)] += 1.0 / svm.curvatures[row as usize];
    }
    Cholesky::new(matrix, size)
}

/// The Newton direction from the kernel matrix, for problems with few active rows.
///
/// With K the factored matrix, X the other columns, U the dominant ones and g the gradient, the changes
/// δ in β and Δ in the dominant weights solve Kδ + UΔ = Xg and Δ = Uᵀδ − g. Solving for changes lets each
/// step mend the rounding of the last.
pub(super) fn kernel_direction(svm: &Svm<'_>, point: &Iterate<'_>) -> Option<Vec<f64>> {
    let factor = factorise_kernel(svm, &point.active, &point.mask)?;
    let (dominant, size) = (svm.dominant(), svm.dominant().columns.len());
    let mut others = point.gradient.clone();
    dominant.place(&vec![0.0; size], &mut others);
    let (images, rows) = (svm.design.times(&others), point.active.iter());
    let mut changes: Vec<f64> = rows.clone().map(|&row| images[row as usize]).collect();
    factor.solve(&mut changes);

    let (mut matrix, mut steps) = (vec![0.0; size * size], dominant.pick(&point.gradient));
    let mut responses: Vec<Vec<f64>> = Vec::new();
    for at in 0..size {
        let column = Vec::from_iter(rows.clone().map(|&row| dominant.row(row as usize)[at]));
        responses.push(column.clone());
        factor.solve(&mut responses[at]);
        (0..=at).for_each(|other| matrix[other * size + at] = dot(&responses[other], &column));
        matrix[at * (size + 1)] += 1.0;
        steps[at] = dot(&column, &changes) - steps[at];
    }
    if size > 0 {
        Cholesky::new(matrix, size)?.solve(&mut steps);
    }
    (steps.iter().zip(&responses)).for_each(|(step, it)| add_scaled(&mut changes, -step, it));
    let mut direction: Vec<f64> = others.iter().map(|slope| -slope).collect();
    svm.design
        .add_rows(&mut direction, rows.copied().zip(changes));
    svm.restrict(&mut direction, &point.mask);
    dominant.place(&steps, &mut direction);
    Some(direction)
}

/// The active rows change with the step, so a closer solution would be wasted.
const RESIDUAL_SHRINK: f64 = 0.05;
const MOST_PRODUCTS: usize = 1000;
/// The Hessian's full diagonal preconditions word counts badly; a small share of it does well.
const DIAGONAL_SHARE: f64 = 0.01;

struct Hessian<'a> {
    svm: &'a Svm<'a>,
    point: &'a Iterate<'a>,
    diagonal: Vec<f64>,
}

/// The Newton direction by preconditioned conjugate gradients, for tall sparse problems and where no matrix
/// can be factorised. Also gives the number of products with the Hessian that it took.
pub(super) fn conjugate_direction(svm: &Svm<'_>, point: &Iterate<'_>) -> (Vec<f64>, usize) {
    let width = point.gradient.len();
    let mut diagonal = vec![1.0; width];
    for &row in &point.active {
        let scale = DIAGONAL_SHARE * svm.curvatures[row as usize];
        let entries = svm.design.row(row as usize).entries();
        entries.for_each(|(column, value)| diagonal[column] += scale * value * value);
    }
    let mut hessian = Hessian {
        svm,
        point,
        diagonal,
    };
    let residual = Aligned::from_fn(width, |column| -point.gradient[column]);
    vectorised!(|simd| {
        let mut state = ConjugateGradients::new(simd, &hessian, residual, 1.0);
        let goal = state.energy * RESIDUAL_SHRINK.powi(2);
        let (mut solution, mut products) = (vec![0.0; width], 0);
        while state.energy > goal && state.active > 0.0 && products < MOST_PRODUCTS {
            state.step(simd, &mut hessian, &mut solution);
            products += 1;
        }
        (solution, products)
    })
}

impl LinearSystem<f64> for Hessian<'_> {
    #[inline(always)]
    fn multiply(&mut self, simd: Simd<'_>, vector: &mut [f64], product: &mut [f64]) -> f64 {
        let Self { svm, point, .. } = *self;
        product.copy_from_slice(vector);
        for &row in &point.active {
            let cells = svm.design.row(row as usize);
            let scale = svm.curvatures[row as usize] * cells.dot(simd, vector);
            cells.add_to(simd, product, scale);
        }
        svm.restrict(product, &point.mask);
        simd.dot(vector, product)
    }

    #[inline(always)]
    fn precondition(&self, simd: Simd<'_>, residual: &[f64], _: f64, out: &mut [f64]) -> f64 {
        for ((out, value), diagonal) in out.iter_mut().zip(residual).zip(&self.diagonal) {
            *out = value / diagonal;
        }
        simd.dot(residual, out)
    }
}
