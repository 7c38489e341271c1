//! The labels' names as an encoder's vectors, and their cosines with a text.

use crate::data::{Features, Schema, normalise};

#[derive(Clone, Debug)]
pub(crate) struct NameVectors {
    /// A row for each label, which has length 1 or is 0.
    pub(crate) values: Vec<f32>,
    pub(crate) dimensions: usize,
    /// The first feature of each text column's vector.
    starts: Vec<usize>,
}

impl NameVectors {
    /// For a chain that has this `schema`. `None` unless it has vectors, and `values` has one of their length for each label.
    pub(crate) fn new(values: Vec<f32>, schema: &Schema) -> Option<Self> {
        let spans = schema.embeddings();
        let dimensions = spans.first()?.len();
        let suits = spans.iter().all(|span| span.len() == dimensions)
            && dimensions.checked_mul(schema.nlabels()) == Some(values.len());
        suits.then(|| Self {
            values,
            dimensions,
            starts: spans.iter().map(|span| span.start).collect(),
        })
    }

    /// Each label's cosine with the sum of the vectors in one row of `x`.
    pub(super) fn cosines(&self, x: &Features<'_>, row: usize) -> impl Iterator<Item = f32> {
        let mut text = vec![0.0; self.dimensions];
        for (feature, value) in x.row(row) {
            let start = self.starts.iter().rfind(|&&start| start <= feature);
            if let Some(sum) = start.and_then(|start| text.get_mut(feature - start)) {
                *sum += value as f32;
            }
        }
        normalise(&mut text);
        (self.values.chunks(self.dimensions)).map(move |name| dot_of_singles(name, &text))
    }
}

/// In a fixed order that can be vectorised.
pub(crate) fn dot_of_singles(a: &[f32], b: &[f32]) -> f32 {
    const LANES: usize = 16;
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..LANES {
            sums[lane] += a[lane] * b[lane];
        }
    }
    let rest = a_rest.iter().zip(b_rest).map(|(a, b)| a * b);
    sums.into_iter().chain(rest).sum()
}
