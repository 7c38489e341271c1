//! The labels' names and descriptions as further training rows.

use std::sync::Arc;

use super::{Moments, Terms, TrainingSet};
use crate::data::{FeatureMatrix, Features, Groups, Scanner, SparseBuilder};
use crate::error::Result;
use crate::numeric::sum_by_index;

impl TrainingSet<'_> {
    /// What the user has said that `label` means.
    pub(crate) fn description(&self, label: usize) -> Option<&str> {
        let name = &self.schema.label_names()?[label];
        self.descriptions.get(name).map(String::as_str)
    }

    /// A row for each of `texts`, which has it in each text column, and usual values in the others. Any encoder has had the texts.
    pub(crate) fn rows_of_texts<'t>(&self, texts: impl Iterator<Item = &'t str>) -> FeatureMatrix {
        let encoded = self.encoder().map(Arc::as_ref);
        let (mut builder, mut scanner) = (SparseBuilder::new(), Scanner::default());
        let mut means = None;
        for text in texts {
            let mut cells = means.get_or_insert_with(|| self.usual_cells()).clone();
            for (column, start) in self.schema.columns.iter().flat_map(|it| it.with_starts()) {
                if let Some(vocabulary) = column.vocabulary() {
                    vocabulary.code(text, encoded, start, &mut scanner, &mut cells);
                }
            }
            builder.push_row(sum_by_index(cells));
        }
        builder.finish(self.nfeatures())
    }

    /// The mean of each feature that is no term, and is seldom 0.
    fn usual_cells(&self) -> Vec<(usize, f64)> {
        let terms = Terms::of(&self.schema);
        let others = (0..self.nfeatures()).filter(|&feature| !terms.contains(feature));
        let mean = |feature: usize| {
            let it = Moments::of(self)[feature];
            (it.nonzeros > it.zeros).then_some((feature, it.mean))
        };
        others.filter_map(mean).collect()
    }

    /// The data followed by the rows of `x`, each of which has only its label in `owners`, and the mean weight.
    /// It is for fitting links alone. A learner may find those rows by [`Self::first_name_row`].
    pub(crate) fn with_name_rows(&self, x: &Features<'_>, owners: &[usize]) -> Result<Self> {
        if owners.is_empty() {
            return Ok(self.clone());
        }
        let (old, all) = (self.nrows(), self.nrows() + owners.len());
        let row = |row: usize| match row.checked_sub(old) {
            None => self.features.row(row),
            Some(name) => x.row(name),
        };
        let mut features = Features::from_rows(self.nfeatures(), (0..all).map(row));
        if let Some(columns) = &self.schema.columns {
            features = features.with_columns(columns.clone())?;
        }
        let mut data = self.with_labels(self.labels.with_rows_of(owners));
        let mean = self.total_weight() / self.counted_rows().count() as f64;
        let weight = |row| if row < old { self.weight(row) } else { mean };
        data.rows = Default::default();
        data.rows.weights = self.weights().map(|_| (0..all).map(weight).collect());
        data.rows.groups = self
            .groups()
            .map(|groups| Groups::new((0..all).map(|row| groups.get(row).copied().unwrap_or(row))));
        data.features = Arc::new(features);
        data.sources = self.sources.as_ref().map(|it| it.extended(owners.len()));
        data.first_name_row = Some(old);
        Ok(data)
    }

    /// The rows from this one on are no examples, but names.
    pub(crate) fn first_name_row(&self) -> usize {
        self.first_name_row.unwrap_or(self.nrows())
    }
}
