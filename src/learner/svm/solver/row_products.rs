//! Newton directions from the active rows' inner products, for problems with few active rows.

use super::iterate::Iterate;
use super::objective::Svm;
use crate::numeric::aligned::Aligned;
use crate::numeric::dense::Cholesky;
use crate::numeric::lanes::{LANES, Lanes};
use crate::numeric::simd::{add_scaled, dot, vectorised};

/// Factorises ZZᵀ + diag(1/2c) on `rows`, with the parents that `mask` marks and no heavy column.
pub(super) fn factorise(svm: &Svm<'_>, rows: &[u32], mask: &[f64]) -> Option<Cholesky> {
    let is_binary = |&row: &u32| {
        let row = svm.design.row(row as usize);
        row.dense.is_empty() && row.cells.is_empty() && row.units.len() <= u16::MAX.into()
    };
    let mut matrix = match rows.iter().all(is_binary) {
        true => overlaps(svm, rows, mask),
        false => products(svm, rows, mask),
    };
    for (at, &row) in rows.iter().enumerate() {
        matrix[at * (rows.len() + 1)] += 1.0 / svm.curvatures[row as usize];
    }
    Cholesky::new(matrix, rows.len())
}

fn products(svm: &Svm<'_>, rows: &[u32], mask: &[f64]) -> Vec<f64> {
    let (design, size) = (&svm.design, rows.len());
    let mut matrix = vec![0.0; size * size];
    let mut spread = Aligned::<Lanes>::zeros(design.width());
    for (block, group) in rows.chunks(LANES).enumerate() {
        let first = block * LANES;
        for (lane, &row) in group.iter().enumerate() {
            design
                .row(row as usize)
                .entries()
                .for_each(|(column, value)| {
                    let label = column.checked_sub(design.label_column(0));
                    spread[column][lane] = label.map_or(value, |label| mask[label]);
                });
        }
        (svm.heavy().columns.iter()).for_each(|&column| spread[column] = Lanes::ZERO);
        vectorised(
            #[inline(always)]
            |simd| {
                for (other, &row) in rows.iter().enumerate().skip(first) {
                    let products = design.row(row as usize).dot_lanes(simd, &spread);
                    for lane in 0..group.len() {
                        matrix[(first + lane) * size + other] = products[lane];
                    }
                }
            },
        );
        for (lane, &row) in group.iter().enumerate() {
            design
                .row(row as usize)
                .entries()
                .for_each(|(column, _)| spread[column][lane] = 0.0);
        }
    }
    matrix
}

/// [`products`] for rows of zeros and ones. Those are counts, of which a vector holds more.
fn overlaps(svm: &Svm<'_>, rows: &[u32], mask: &[f64]) -> Vec<f64> {
    const COUNTS: usize = size_of::<Lanes>() / size_of::<u16>();
    let (design, size) = (&svm.design, rows.len());
    let mut matrix = vec![0.0; size * size];
    let mut memory = Aligned::<Lanes>::zeros(design.width());
    let spread: &mut [[u16; COUNTS]] = bytemuck::cast_slice_mut(&mut memory);
    let units = |row: u32| design.row(row as usize).units.iter().map(|&it| it as usize);
    for (block, group) in rows.chunks(COUNTS).enumerate() {
        let first = block * COUNTS;
        for (lane, &row) in group.iter().enumerate() {
            for column in units(row) {
                let label = column.checked_sub(design.label_column(0));
                spread[column][lane] = label.map_or(1, |label| mask[label] as u16);
            }
        }
        (svm.heavy().columns.iter()).for_each(|&column| spread[column] = [0; COUNTS]);
        vectorised(
            #[inline(always)]
            |_| {
                let spread = &*spread;
                for (other, &row) in rows.iter().enumerate().skip(first) {
                    let mut counts = [0; COUNTS];
                    for column in units(row) {
                        let ones = spread[column];
                        for lane in 0..COUNTS {
                            counts[lane] += ones[lane];
                        }
                    }
                    // If the compiler sees the counts taken apart, it also sums them apart.
                    let counts = std::hint::black_box(counts);
                    for (lane, &count) in counts[..group.len()].iter().enumerate() {
                        matrix[(first + lane) * size + other] = f64::from(count);
                    }
                }
            },
        );
        (group.iter().flat_map(|&row| units(row))).for_each(|column| spread[column] = [0; COUNTS]);
    }
    matrix
}

pub(super) fn direction(svm: &Svm<'_>, point: &Iterate<'_>) -> Option<Vec<f64>> {
    let factor = factorise(svm, &point.active, &point.mask)?;
    if !svm.heavy().is_empty() || !svm.is_kernel_accurate() {
        return direction_by_changes(svm, point, &factor);
    }
    let sign = |&row: &u32| point.signs[row as usize];
    let mut betas: Vec<f64> = point.active.iter().map(sign).collect();
    factor.solve(&mut betas);
    Some(combine(svm, point, &betas, &point.weights))
}

/// With K the factored matrix, X the light columns, U the heavy ones and g the gradient, the changes
/// δ in β and Δ in the heavy weights solve Kδ + UΔ = Xg and Δ = Uᵀδ − g. Solving for changes lets each
/// step mend the rounding of the last.
fn direction_by_changes(svm: &Svm<'_>, point: &Iterate<'_>, factor: &Cholesky) -> Option<Vec<f64>> {
    let (heavy, size) = (svm.heavy(), svm.heavy().columns.len());
    let mut light = point.gradient.clone();
    heavy.place(&vec![0.0; size], &mut light);
    let (images, rows) = (svm.design.times(&light), point.active.iter());
    let mut changes: Vec<f64> = rows.clone().map(|&row| images[row as usize]).collect();
    factor.solve(&mut changes);

    let (mut matrix, mut steps) = (vec![0.0; size * size], heavy.pick(&point.gradient));
    let mut responses: Vec<Vec<f64>> = Vec::new();
    for at in 0..size {
        let column: Vec<f64> = rows
            .clone()
            .map(|&row| heavy.row(row as usize)[at])
            .collect();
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
    let mut direction = combine(svm, point, &changes, &light);
    heavy.place(&steps, &mut direction);
    Some(direction)
}

/// Σ βᵢzᵢ over the active rows, less `origin`.
fn combine(svm: &Svm<'_>, point: &Iterate<'_>, betas: &[f64], origin: &[f64]) -> Vec<f64> {
    let mut direction: Vec<f64> = origin.iter().map(|value| -value).collect();
    vectorised(
        #[inline(always)]
        |simd| {
            for (&row, &beta) in point.active.iter().zip(betas) {
                svm.design
                    .row(row as usize)
                    .add_to(simd, &mut direction, beta);
            }
        },
    );
    svm.restrict(&mut direction, &point.mask);
    direction
}
