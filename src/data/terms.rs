//! Which features are the terms of a text column.

use std::ops::Range;

use super::{Column, Occurring, Schema};

/// It goes by the schema's own feature numbers, even if the data has been narrowed.
pub(crate) struct Terms<'a> {
    /// The features of each text column, with whether TF-IDF weights them.
    columns: Vec<(Range<usize>, bool)>,
    occurring: Option<&'a Occurring>,
}

impl<'a> Terms<'a> {
    pub(crate) fn of(schema: &'a Schema) -> Self {
        let (columns, occurring) = match &schema.narrowed_from {
            Some((columns, occurring)) => (columns, Some(&**occurring)),
            None => (&schema.columns, None),
        };
        let features = |(column, start): (&Column, usize)| {
            let is_weighted = column.vocabulary()?.idf.is_some();
            Some((start..start + column.width(), is_weighted))
        };
        let columns = (columns.iter().filter(|all| all.has_terms()))
            .flat_map(|all| all.with_starts())
            .filter_map(features)
            .collect();
        Self { columns, occurring }
    }

    pub(crate) fn contains(&self, feature: usize) -> bool {
        self.column_of(feature).is_some()
    }

    /// Whether it is a term that TF-IDF has scaled.
    pub(crate) fn is_weighted(&self, feature: usize) -> bool {
        self.column_of(feature).is_some_and(|column| column.1)
    }

    fn column_of(&self, feature: usize) -> Option<&(Range<usize>, bool)> {
        let feature = self
            .occurring
            .map_or(Some(feature), |it| it.widen(feature))?;
        self.columns.iter().find(|it| it.0.contains(&feature))
    }
}
