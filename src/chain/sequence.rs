//! A link for every label, each after its parents: the fitted part of a chain.

use std::sync::Arc;

use ndarray::{Array1, Array2, ArrayView2, s};
use rayon::prelude::*;

use super::packed::PackedLinks;
use crate::data::{Features, Schema};
use crate::error::{Error, Result, require_count};
use crate::link::{Inputs, Link};
use crate::numeric::simd::vectorised;
use crate::warning::Warning;

/// Enough rows to repay handing them to another thread.
const ROWS_PER_JOB: usize = 512;

#[derive(Clone, Debug)]
pub(crate) struct LinkSequence {
    schema: Schema,
    links: Vec<Link>,
    order: Vec<usize>,
    /// Each label's place in `order`.
    positions: Vec<usize>,
    packed: Option<Arc<PackedLinks>>,
}

impl LinkSequence {
    pub(crate) fn new(mut schema: Schema, links: Vec<Link>) -> Result<Self> {
        let order: Vec<usize> = links.iter().map(Link::label).collect();
        require_permutation(&order, &schema)?;
        let positions = positions(&order, links.iter().map(Link::parents), &schema)?;
        for link in &links {
            if let Some(linear) = link.model().as_linear() {
                let ninputs = schema.nfeatures() + link.parents().len();
                require_count("weights in a link", ninputs, linear.weights().len())?;
            }
        }
        schema.admits_missing = (links.iter())
            .all(|link| link.constant_value().is_some() || link.model().takes_missing_features());
        let packed = PackedLinks::new(&links, &positions, schema.nfeatures()).map(Arc::new);
        Ok(Self {
            schema,
            links,
            order,
            positions,
            packed,
        })
    }

    pub(crate) fn schema(&self) -> &Schema {
        &self.schema
    }

    pub(crate) fn links(&self) -> &[Link] {
        &self.links
    }

    pub(crate) fn order(&self) -> &[usize] {
        &self.order
    }

    pub(crate) fn packed(&self) -> Option<&PackedLinks> {
        self.packed.as_deref()
    }

    pub(crate) fn gives_probabilities(&self) -> bool {
        self.links
            .iter()
            .all(|link| link.model().gives_probabilities())
    }

    pub(crate) fn is_constant(&self, label: usize) -> bool {
        self.links[self.positions[label]].constant_value().is_some()
    }

    /// Each link's score when its parents are the earlier links' predictions, in label order.
    /// `x` must have been admitted.
    pub(crate) fn greedy_scores(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        let scores = match self.packed() {
            Some(packed) => self.packed_scores(packed, x),
            None => self.link_by_link_scores(x)?,
        };
        if scores.fold(false, |any, score| any | score.is_nan()) {
            let cell = scores
                .iter()
                .position(|score| score.is_nan())
                .unwrap_or_default();
            return Err(self.not_a_number(x.origin(cell / scores.ncols()), cell % scores.ncols()));
        }
        Ok(scores)
    }

    pub(crate) fn not_a_number(&self, row: usize, label: usize) -> Error {
        let label = self.schema.label(label);
        Error::numerical(format!(
            "row {row} (from 0) scores NaN for label {label}; check the scale of its features"
        ))
    }

    /// The scores of the link at `position`, with its parents read from `labels`.
    pub(crate) fn link_scores(
        &self,
        position: usize,
        x: &Features<'_>,
        labels: ArrayView2<'_, bool>,
    ) -> Result<Array1<f64>> {
        let link = &self.links[position];
        let inputs = Inputs::new(x, labels.view(), link.parents());
        let scores = link.model().decision_function(&inputs)?;
        require_count("scores from a link", x.nrows(), scores.len())?;
        Ok(scores)
    }

    fn link_by_link_scores(&self, x: &Features<'_>) -> Result<Array2<f64>> {
        let shape = (x.nrows(), self.links.len());
        let (mut scores, mut predicted) = (Array2::zeros(shape), Array2::from_elem(shape, false));
        for (position, &label) in self.order.iter().enumerate() {
            let column = self.link_scores(position, x, predicted.view())?;
            predicted
                .column_mut(label)
                .assign(&column.mapv(|score| score > 0.0));
            scores.column_mut(label).assign(&column);
        }
        Ok(scores)
    }

    fn packed_scores(&self, packed: &PackedLinks, x: &Features<'_>) -> Array2<f64> {
        let nlabels = self.order.len();
        let score_rows = |(job, out): (usize, &mut [f64])| {
            let mut scores = vec![0.0; nlabels];
            vectorised(
                #[inline(always)]
                || {
                    for (at, out) in out.chunks_exact_mut(nlabels).enumerate() {
                        packed.base_scores(x.stored_row(job * ROWS_PER_JOB + at), &mut scores);
                        for (position, &label) in self.order.iter().enumerate() {
                            out[label] = scores[position];
                            if scores[position] > 0.0 {
                                packed.add_parent(position, &mut scores);
                            }
                        }
                    }
                },
            );
        };
        let mut out = vec![0.0; x.nrows() * nlabels];
        if x.nrows() <= ROWS_PER_JOB {
            score_rows((0, &mut out));
        } else {
            out.par_chunks_mut(ROWS_PER_JOB * nlabels)
                .enumerate()
                .for_each(score_rows);
        }
        Array2::from_shape_vec((x.nrows(), nlabels), out).expect("one score per row and label")
    }

    /// The weights of the features, with a row per label, if every link is linear.
    pub(crate) fn coefficients(&self) -> Option<Array2<f64>> {
        let nfeatures = self.schema.nfeatures();
        let mut coefficients = Array2::zeros((self.links.len(), nfeatures));
        for link in &self.links {
            let weights = link.model().as_linear()?.weights();
            coefficients
                .row_mut(link.label())
                .assign(&weights.slice(s![..nfeatures]));
        }
        Some(coefficients)
    }

    pub(crate) fn selected_features(&self) -> Vec<usize> {
        let mut used = vec![false; self.schema.nfeatures()];
        for link in &self.links {
            match link.model().used_inputs() {
                None => used.fill(true),
                Some(inputs) => {
                    let features = inputs
                        .into_iter()
                        .filter(|&input| input < self.schema.nfeatures());
                    features.for_each(|feature| used[feature] = true);
                }
            }
        }
        (0..used.len()).filter(|&feature| used[feature]).collect()
    }

    pub(crate) fn warnings(&self) -> Vec<Warning> {
        self.links
            .iter()
            .filter_map(|link| link.warning(&self.schema))
            .collect()
    }
}

/// Each label's place in `order`, which is a permutation, unless a link's parent is not before it.
pub(crate) fn positions<'a>(
    order: &[usize],
    parents: impl Iterator<Item = &'a [usize]>,
    schema: &Schema,
) -> Result<Vec<usize>> {
    let mut positions = vec![usize::MAX; order.len()];
    for (at, (&label, parents)) in order.iter().zip(parents).enumerate() {
        let is_later = |parent: &&usize| positions.get(**parent).is_none_or(|&place| place > at);
        if let Some(&parent) = parents.iter().find(is_later) {
            let (label, parent) = (schema.label(label), schema.label(parent));
            let cause = format!("label {label} reads label {parent}, which is not before it");
            return Err(Error::InvalidOrder { cause });
        }
        positions[label] = at;
    }
    Ok(positions)
}

pub(crate) fn require_permutation(order: &[usize], schema: &Schema) -> Result<()> {
    let invalid = |cause: String| Err(Error::InvalidOrder { cause });
    let mut seen = vec![false; schema.nlabels()];
    for &label in order {
        match seen.get_mut(label) {
            None => {
                return invalid(format!(
                    "label {label} is out of range for {} labels",
                    seen.len()
                ));
            }
            Some(true) => return invalid(format!("label {} appears twice", schema.label(label))),
            Some(seen) => *seen = true,
        }
    }
    match seen.iter().position(|seen| !seen) {
        Some(label) => invalid(format!("label {} is left out", schema.label(label))),
        None => Ok(()),
    }
}
