//! Label powerset, ML-kNN and output codes, to and from their records.

use ndarray::{Array2, ArrayView1};

use super::checks::{
    require, require_ascending, require_entries, require_indices, require_numbers,
};
use super::{forests, record, values};
use crate::data::Schema;
use crate::error::{Error, Result, require_count, require_index, require_positive};
use crate::model::baselines::code::MAX_EXACT_LABELS;
use crate::model::baselines::knn::NeighbourIndex;
use crate::model::baselines::powerset::PowersetLeaf;
use crate::model::baselines::{LabelPowerset, MlKnn, OutputCode};

pub(super) fn capture_powerset(model: &LabelPowerset) -> record::Powerset {
    let leaf = |leaf: &PowersetLeaf| record::PowersetLeaf {
        predicted: leaf.predicted.clone(),
        shares: leaf.shares.clone(),
    };
    record::Powerset {
        nodes: forests::capture_nodes(&model.tree),
        leaves: model.leaves.iter().map(leaf).collect(),
        constants: model.constants.clone(),
    }
}

pub(super) fn restore_powerset(model: record::Powerset, schema: Schema) -> Result<LabelPowerset> {
    let leaf = |record::PowersetLeaf { predicted, shares }| {
        require_indices("labels of a leaf", schema.nlabels, &predicted)?;
        require_entries("shares of a leaf", schema.nlabels, &shares)?;
        let in_range = shares.iter().all(|share| (0.0..=1.0).contains(&share.1));
        require(in_range, "a label's share of a leaf is not from 0 to 1")?;
        Ok(PowersetLeaf { predicted, shares })
    };
    Ok(LabelPowerset {
        tree: forests::restore_nodes(&model.nodes, schema.nfeatures, model.leaves.len())?,
        leaves: model.leaves.into_iter().map(leaf).collect::<Result<_>>()?,
        constants: restore_constants(model.constants, &schema)?,
        schema,
    })
}

pub(super) fn capture_neighbours(model: &MlKnn) -> record::Neighbours {
    let present = |row: ArrayView1<'_, bool>| (0..row.len()).filter(|&at| row[at]).collect();
    record::Neighbours {
        k: model.neighbours(),
        points: values::capture_points(&model.index.points),
        labels: model.labels.outer_iter().map(present).collect(),
        scores: row_by_row(&model.scores),
        constants: model.constants.clone(),
    }
}

pub(super) fn restore_neighbours(model: record::Neighbours, schema: Schema) -> Result<MlKnn> {
    let npoints = model.labels.len();
    require_index("the number of neighbours", model.k, npoints)?;
    let mut labels = Array2::default((npoints, schema.nlabels));
    for (present, mut row) in model.labels.iter().zip(labels.outer_iter_mut()) {
        require_indices("labels of a point", schema.nlabels, present)?;
        present.iter().for_each(|&label| row[label] = true);
    }
    Ok(MlKnn {
        index: NeighbourIndex::new(values::restore_points(
            model.points,
            npoints,
            schema.nfeatures,
        )?),
        labels,
        scores: restore_matrix("scores", (schema.nlabels, model.k + 1), model.scores)?,
        constants: restore_constants(model.constants, &schema)?,
        data_warnings: Vec::new(),
        schema,
    })
}

pub(super) fn capture_code(model: &OutputCode) -> record::Model {
    let stopped = |&(label, end): &_| (label, values::capture_convergence(end));
    let code = record::OutputCode {
        weights: row_by_row(&model.weights),
        precision: row_by_row(&model.precision),
        exact: model.exact,
        ridge: model.ridge,
        constants: model.constants.clone(),
        unconverged: model.unconverged.iter().map(stopped).collect(),
    };
    match &model.occurring {
        Some(occurring) => record::Model::NarrowOutputCode(occurring.features().to_vec(), code),
        None => record::Model::OutputCode(code),
    }
}

pub(super) fn restore_code(
    model: record::OutputCode,
    features: Option<Vec<usize>>,
    schema: Schema,
) -> Result<OutputCode> {
    let restore = |features| values::restore_occurring(features, schema.nfeatures);
    let (occurring, nlabels) = (features.map(restore).transpose()?, schema.nlabels);
    let nfeatures = (occurring.as_ref()).map_or(schema.nfeatures, |it| it.narrow_width());
    let decodable = !model.exact || nlabels <= MAX_EXACT_LABELS;
    require(decodable, "there are too many labels for exact decoding")?;
    require_positive("the ridge penalty", model.ridge)?;
    let labels = model.unconverged.iter().map(|stopped| stopped.0);
    require_ascending("labels that did not converge", nlabels, labels)?;
    let stopped = |(label, end): &(usize, _)| (*label, values::restore_convergence(end));
    Ok(OutputCode {
        weights: restore_matrix("weights", (nfeatures + 1, 2 * nlabels), model.weights)?,
        precision: restore_matrix("precisions", (nlabels, nlabels), model.precision)?,
        exact: model.exact,
        ridge: model.ridge,
        constants: restore_constants(model.constants, &schema)?,
        unconverged: model.unconverged.iter().map(stopped).collect(),
        data_warnings: Vec::new(),
        occurring,
        schema,
    })
}

fn row_by_row(matrix: &Array2<f64>) -> Vec<f64> {
    matrix.iter().copied().collect()
}

fn restore_matrix(
    what: &'static str,
    shape: (usize, usize),
    cells: Vec<f64>,
) -> Result<Array2<f64>> {
    require_numbers(what, shape.0.saturating_mul(shape.1), &cells)?;
    Array2::from_shape_vec(shape, cells).map_err(Error::custom)
}

fn restore_constants(constants: Vec<Option<bool>>, schema: &Schema) -> Result<Vec<Option<bool>>> {
    require_count("marks for constant labels", schema.nlabels, constants.len())?;
    Ok(constants)
}
