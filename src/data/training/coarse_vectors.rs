//! Keeping a text's vector out of a rare label's weights.
//!
//! A link with one positive row has weights that point along that row's vector, and a text can be guessed from its vector.
//! So such a link is fitted on the vectors' leading principal components, which many rows share.

use std::ops::Range;

use super::{Derived, TrainingSet, VectorSpans};
use crate::data::{Exposure, SparseBuilder};
use crate::error::Result;
use crate::numeric::{Component, add_scaled, dot, principal_components};

const MOST_COMPONENTS: usize = 32;
/// The components are those of at most so many rows.
const MOST_ROWS: usize = 2048;

impl TrainingSet<'_> {
    /// The encoder's vectors, and those of the user's that stand beside text.
    pub(super) fn vectors_of_text(&self) -> Vec<Range<usize>> {
        let mut vectors = self.schema.embeddings();
        if self.schema.has_terms() {
            vectors.extend(VectorSpans::scaled_whole(self));
        }
        vectors
    }

    /// Whether too few of the rows that have such a vector have the label, or lack it.
    pub(crate) fn needs_coarse_vectors(&self, label: usize) -> bool {
        let vectors = self.vectors_of_text();
        if vectors.is_empty() || self.min_support() == 1 || self.is_toy() {
            return false;
        }
        let is_absent = |row: &usize| self.labels.get(*row, label) == Some(false);
        vectors.iter().any(|features| {
            let is_filled = |cell: (usize, f64)| features.contains(&cell.0) && !cell.1.is_nan();
            let counts = |row: &usize| {
                *row < self.first_name_row() && self.features.row(*row).any(is_filled)
            };
            let (support, absent) = (self.support(), self.counted_rows().filter(is_absent));
            !(support.is_met_by(self.counted_positives(label).filter(counts))
                && support.is_met_by(absent.filter(counts)))
        })
    }

    /// What a model exposes that weighs the whole vectors for every label.
    pub(crate) fn exposure_of_whole_vectors(&self) -> Option<Exposure> {
        let is_exposed = (0..self.nlabels()).any(|label| self.needs_coarse_vectors(label));
        (self
            .support()
            .exposure("the vectors of a rare label's texts"))
        .filter(|_| is_exposed)
    }

    /// The data for those labels' links. The labels' names are public, so their rows stay as they are.
    pub(crate) fn with_coarse_vectors(&self) -> Result<Self> {
        struct Coarse(Derived);
        let build = || {
            let vectors = self.vectors_of_text().into_iter();
            let projections = vectors.map(|features| Projection::learn(self, features));
            let projections = projections.collect::<Result<Vec<_>>>()?;
            let (mut builder, mut cells) = (SparseBuilder::new(), Vec::new());
            for row in 0..self.nrows() {
                cells.extend(self.features.row(row));
                if row < self.first_name_row() {
                    (projections.iter()).for_each(|it| it.apply(self, row, &mut cells));
                }
                builder.push_row(cells.drain(..));
            }
            let features = builder.finish(self.nfeatures());
            Ok(Coarse(Derived::new(features.described_as(&self.features))))
        };
        let mut data = self.with_derived(&self.caches.weighted.try_get_or_build((), build)?.0);
        (data.schema, data.is_derived) = (self.schema.clone(), self.is_derived);
        Ok(data)
    }
}

struct Projection {
    features: Range<usize>,
    mean: Vec<f64>,
    components: Vec<Component>,
}

/// `None` if it is missing.
fn vector_of(data: &TrainingSet<'_>, row: usize, features: &Range<usize>) -> Option<Vec<f64>> {
    let mut vector = vec![0.0; features.len()];
    for (feature, value) in data.features.row(row).filter(|it| features.contains(&it.0)) {
        vector[feature - features.start] = value;
    }
    (!vector.iter().any(|value| value.is_nan())).then_some(vector)
}

impl Projection {
    fn learn(data: &TrainingSet<'_>, features: Range<usize>) -> Result<Self> {
        let examples = data
            .counted_rows()
            .filter(|&row| row < data.first_name_row());
        let sources = data.support().sources.gather(examples);
        let firsts = sources
            .iter()
            .step_by(sources.len().div_ceil(MOST_ROWS).max(1));
        let vectors = Vec::from_iter(firsts.filter_map(|rows| vector_of(data, rows[0], &features)));
        let (mut mean, mut centred) = (vec![0.0; features.len()], vectors.concat());
        (vectors.iter()).for_each(|it| add_scaled(&mut mean, 1.0 / vectors.len() as f64, it));
        (centred.chunks_mut(mean.len())).for_each(|it| add_scaled(it, -1.0, &mean));
        Ok(Self {
            components: principal_components(&centred, mean.len(), MOST_COMPONENTS)?,
            features,
            mean,
        })
    }

    /// A projected vector is a weighted sum of all the rows' vectors, in which its own weight is its leverage. A row keeps
    /// only as many components as leave that no greater than it would be in a mean of `min_support` rows.
    fn apply(&self, data: &TrainingSet<'_>, row: usize, cells: &mut Vec<(usize, f64)>) {
        let Some(mut vector) = vector_of(data, row, &self.features) else {
            return;
        };
        add_scaled(&mut vector, -1.0, &self.mean);
        let (mut projected, mut leverage) = (self.mean.clone(), 0.0);
        for Component { direction, squares } in &self.components {
            let coordinate = dot(&vector, direction);
            leverage += coordinate * coordinate / squares.max(f64::MIN_POSITIVE);
            if leverage * data.min_support() as f64 > 1.0 {
                break;
            }
            add_scaled(&mut projected, coordinate, direction);
        }
        let place = |feature: usize| cells.partition_point(|cell| cell.0 < feature);
        let old = place(self.features.start)..place(self.features.end);
        cells.splice(old, self.features.clone().zip(projected));
    }
}
