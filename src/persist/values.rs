//! Weights, tables, convergence and inference rules, to and from their records.

use std::mem::replace;
use std::sync::Arc;

use super::checks::{require_entries, require_indices, require_numbers};
use super::record::{self, Points, Vector};
use crate::data::{FeatureMatrix, Features, Occurring, SparseBuilder};
use crate::error::{Result, require_count};
use crate::model::{Convergence, Inference, LinearModel, Rule};

pub(super) fn capture_weights(model: &LinearModel) -> Vector {
    if let Some(singles) = capture_single_weights(model) {
        return singles;
    }
    if 2 * model.stored_weights().count() < model.ninputs() {
        return Vector::Sparse(model.stored_weights().collect());
    }
    let weights = (0..model.ninputs()).map(|input| model.weight(input));
    Vector::Dense(weights.collect())
}

/// `None` unless that loses nothing.
fn capture_single_weights(model: &LinearModel) -> Option<Vector> {
    let mut next = 0;
    let entry = |(input, weight): (usize, f64)| {
        let zeros = u32::try_from(input - replace(&mut next, input + 1)).ok()?;
        (f64::from(weight as f32) == weight).then_some((zeros, weight as f32))
    };
    model
        .stored_weights()
        .map(entry)
        .collect::<Option<_>>()
        .map(Vector::Singles)
}

/// The weights' `(input, weight)` entries, which ascend below `count`.
pub(super) fn restore_weights(weights: Vector, count: usize) -> Result<Vec<(usize, f64)>> {
    match weights {
        Vector::Dense(weights) => {
            require_numbers("weights", count, &weights)?;
            Ok(weights.into_iter().enumerate().collect())
        }
        Vector::Sparse(entries) => {
            require_entries("sparse weights", count, &entries).map(|()| entries)
        }
        Vector::Singles(entries) => {
            let placed = entries.into_iter().scan(0usize, |next, (zeros, weight)| {
                let input = next.saturating_add(zeros as usize);
                *next = input.saturating_add(1);
                Some((input, weight.into()))
            });
            restore_weights(Vector::Sparse(placed.collect()), count)
        }
    }
}

pub(super) fn restore_occurring(features: Vec<usize>, width: usize) -> Result<Arc<Occurring>> {
    require_indices("listed features", width, &features)?;
    Ok(Arc::new(Occurring::new(features, width)))
}

pub(super) fn capture_convergence(end: Convergence) -> record::Convergence {
    record::Convergence {
        converged: end.converged,
        iterations: end.iterations,
        residual: end.residual,
    }
}

pub(super) fn restore_convergence(end: &record::Convergence) -> Convergence {
    Convergence::new(end.converged, end.iterations, end.residual)
}

pub(super) fn capture_points(points: &Features<'_>) -> Points {
    let rows = (0..points.nrows()).map(|row| points.row(row).collect());
    match points.is_sparse() {
        true => Points::Sparse(rows.collect()),
        false => Points::Dense(points.stored_values().to_vec()),
    }
}

pub(super) fn restore_points(points: Points, nrows: usize, ncols: usize) -> Result<FeatureMatrix> {
    match points {
        Points::Dense(cells) => {
            require_numbers("cells of the points", nrows.saturating_mul(ncols), &cells)?;
            Ok(Features::dense(nrows, ncols, cells))
        }
        Points::Sparse(rows) => {
            require_count("points", nrows, rows.len())?;
            let mut builder = SparseBuilder::new();
            for cells in rows {
                require_entries("cells of a point", ncols, &cells)?;
                builder.push_row(cells);
            }
            Ok(builder.finish(ncols))
        }
    }
}

pub(super) fn capture_inference(inference: Inference) -> record::Inference {
    record::Inference {
        rule: match (inference.rule, inference.by_draws) {
            (Rule::Greedy, false) => record::Rule::Greedy,
            (Rule::SoftVote, false) => record::Rule::SoftVote,
            (Rule::Beam(width), false) => record::Rule::Beam(width),
            (Rule::Exact, false) => record::Rule::Exact,
            (Rule::Marginal, false) => record::Rule::Marginal,
            (Rule::FMeasure, false) => record::Rule::FMeasure,
            (Rule::Greedy, true) => record::Rule::DrawnGreedy,
            (Rule::SoftVote, true) => record::Rule::DrawnSoftVote,
            (Rule::Beam(width), true) => record::Rule::DrawnBeam(width),
            (Rule::Exact, true) => record::Rule::DrawnExact,
            (Rule::Marginal, true) => record::Rule::DrawnMarginal,
            (Rule::FMeasure, true) => record::Rule::DrawnFMeasure,
        },
        samples: inference.samples,
        seed: inference.seed,
        max_nodes: inference.max_nodes as u64,
        empty_is_perfect: inference.empty_is_perfect,
    }
}

pub(super) fn restore_inference(inference: &record::Inference) -> Inference {
    Inference {
        rule: match inference.rule {
            record::Rule::Greedy | record::Rule::DrawnGreedy => Rule::Greedy,
            record::Rule::SoftVote | record::Rule::DrawnSoftVote => Rule::SoftVote,
            record::Rule::Beam(width) | record::Rule::DrawnBeam(width) => Rule::Beam(width),
            record::Rule::Exact | record::Rule::DrawnExact => Rule::Exact,
            record::Rule::Marginal | record::Rule::DrawnMarginal => Rule::Marginal,
            record::Rule::FMeasure | record::Rule::DrawnFMeasure => Rule::FMeasure,
        },
        by_draws: inference.is_drawn(),
        samples: inference.samples,
        seed: inference.seed,
        max_nodes: inference.max_nodes.try_into().unwrap_or(usize::MAX),
        empty_is_perfect: inference.empty_is_perfect,
    }
}
