//! Estimates of each method's work, by which the solvers choose between them.
//!
//! The unit is about a nanosecond. Only counts go in, never a clock, so the choices are repeatable.

use crate::data::Design;
use crate::numeric::LANES;

/// The side of the largest matrix that one solver may factorise: 128 MiB.
pub(super) const LARGEST_MATRIX: usize = 4096;

/// Dense problems with a side this short are factorised faster than they are iterated on.
const SMALL_SIDE: usize = 512;

/// In a dense matrix product or factorisation.
const PER_FLOP: f64 = 0.025;
/// In a pass over the rows.
const PER_CELL: f64 = 0.4;
const PER_ROW: f64 = 10.0;
/// Setting up and sweeping a Newton step's vectors.
const PER_COLUMN: f64 = 30.0;
/// Products with the Hessian that a conjugate-gradient step takes, where it is needed at all.
const CONJUGATE_PRODUCTS: f64 = 200.0;
/// This many active rows per column tend to make the Hessian well conditioned, and the dual badly so.
const TALL_FROM: usize = 3;
const TALL_CONJUGATE_PRODUCTS: f64 = 10.0;
/// Beyond this many rows, a pass in random order mostly waits for memory.
pub(super) const MOST_CACHED_ROWS: usize = 16_384;
const UNCACHED_SLOWDOWN: f64 = 3.0;
/// The share of the active rows that enter or leave in a Newton step.
const TURNOVER: f64 = 0.25;
/// On dense data the Gram matrix wins a near tie, since its factor often serves the next step too.
const DENSE_KERNEL_HANDICAP: f64 = 1.5;

/// How a Newton step's linear system is solved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum System {
    /// Factorise the columns' Gram matrix.
    Gram,
    /// Factorise the active rows' kernel matrix.
    Kernel,
    /// Conjugate gradients, which need no matrix.
    Conjugate,
}

pub(super) fn newton_goes_first(design: &Design<'_>) -> bool {
    design.dense_features().is_some() && design.nrows().min(design.width()) <= SMALL_SIDE
}

pub(super) fn is_narrow_and_dense(design: &Design<'_>) -> bool {
    design.dense_features().is_some() && design.intercept() <= SMALL_SIDE
}

fn cells_per_row(design: &Design<'_>) -> f64 {
    design.stored_cells() as f64 / design.nrows() as f64
}

/// Reading `rows` rows once.
pub(super) fn pass(design: &Design<'_>, rows: usize) -> f64 {
    rows as f64 * (PER_ROW + PER_CELL * cells_per_row(design))
}

/// Reading and updating `rows` rows once, in random order.
pub(super) fn shuffled_pass(design: &Design<'_>, rows: usize) -> f64 {
    let slowdown = if rows > MOST_CACHED_ROWS {
        UNCACHED_SLOWDOWN
    } else {
        1.0
    };
    2.0 * slowdown * pass(design, rows)
}

/// Whether a pass over `rows` rows is long enough to repay momentum's sweeps over the columns.
pub(super) fn repays_momentum(design: &Design<'_>, rows: usize) -> bool {
    rows as f64 * cells_per_row(design) >= design.width() as f64
}

pub(super) fn flops(count: f64) -> f64 {
    count * PER_FLOP
}

fn factorisation(side: usize) -> f64 {
    if side > LARGEST_MATRIX {
        return f64::INFINITY;
    }
    let side = side as f64;
    flops(side.powi(3) / 3.0) + side * side
}

pub(super) fn kernel_system(design: &Design<'_>, active: usize) -> f64 {
    // A pass fills a line per lane, and only half the matrix is needed.
    factorisation(active) + pass(design, active) * active as f64 / (2 * LANES) as f64
}

/// The cheaper factorisation for this many active rows, and its work. `None` if neither fits.
pub(super) fn factorised_system(design: &Design<'_>, active: usize) -> Option<(System, f64)> {
    let (per_product, handicap) = match design.dense_features() {
        Some(_) => (PER_FLOP, DENSE_KERNEL_HANDICAP),
        None => (PER_CELL, 1.0),
    };
    let gram_update = active as f64 * TURNOVER * cells_per_row(design).powi(2) * per_product;
    let gram = factorisation(design.width()) + gram_update;
    let kernel = kernel_system(design, active);
    let cheaper = if gram <= handicap * kernel {
        (System::Gram, gram)
    } else {
        (System::Kernel, kernel)
    };
    cheaper.1.is_finite().then_some(cheaper)
}

/// Multiplying by the Hessian this many times.
pub(super) fn hessian_products(design: &Design<'_>, active: usize, count: f64) -> f64 {
    2.0 * count * pass(design, active)
}

/// The way to take a Newton step that looks cheapest for this many active rows, and its work.
pub(super) fn newton_step(design: &Design<'_>, active: usize) -> (System, f64) {
    let is_tall = design.dense_features().is_none() && active >= TALL_FROM * design.width();
    let products = if is_tall {
        TALL_CONJUGATE_PRODUCTS
    } else {
        CONJUGATE_PRODUCTS
    };
    let conjugate = hessian_products(design, active, products);
    let (system, work) = factorised_system(design, active)
        .filter(|&(_, work)| !is_tall || work <= conjugate)
        .unwrap_or((System::Conjugate, conjugate));
    let overhead = pass(design, design.nrows() + active) + PER_COLUMN * design.width() as f64;
    (system, work + overhead)
}
