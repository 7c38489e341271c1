//! Finding the features that a user's name stands for.

use std::collections::HashMap;

use super::TrainingSet;
use crate::data::{Column, Columns, Occurring};
use crate::error::{Error, Result};

/// Looks up a feature or a categorical column in training data, which may have been narrowed, or
/// have passed a pipeline's steps.
pub(crate) struct Finder<'a> {
    columns: Option<&'a Columns>,
    occurring: Option<&'a Occurring>,
    width: usize,
    by_name: HashMap<&'a str, usize>,
    /// The caller's one-hot columns.
    categorical: Vec<&'a Column>,
}

impl<'a> Finder<'a> {
    pub(crate) fn new(data: &'a TrainingSet<'_>) -> Self {
        let schema = data.schema();
        let (columns, occurring) = match &schema.narrowed_from {
            Some((columns, occurring)) => (columns.as_deref(), Some(&**occurring)),
            None => (schema.columns.as_deref(), None),
        };
        let is_listed = |columns: &&Columns| columns.first_number().is_none();
        let names = columns.filter(is_listed).map(Columns::feature_names);
        let sources = data.source_columns().filter(is_listed).map(Columns::list);
        Self {
            columns,
            occurring,
            width: schema.declared_features(),
            by_name: (names.into_iter().flatten().map(String::as_str).zip(0..)).collect(),
            categorical: (sources.into_iter().flatten())
                .filter(|column| column.one_hot().is_some())
                .collect(),
        }
    }

    /// The features of that name, less those that narrowing left out.
    pub(crate) fn find(&self, name: &str) -> Result<Vec<usize>> {
        let number = |digits: &str| digits.parse::<usize>().ok();
        let alone = match self.columns.map(Columns::first_number) {
            None => number(name),
            Some(None) => self.by_name.get(name).copied(),
            Some(Some(first)) => (name.strip_prefix('#').and_then(number))
                .and_then(|number| number.checked_sub(first)),
        };
        if let Some(feature) = alone.filter(|&feature| feature < self.width) {
            return Ok(self.place(feature).into_iter().collect());
        }
        let column = self.categorical.iter().find(|it| it.name() == name);
        let levels = column.map(|column| self.levels(column));
        levels.ok_or_else(|| Error::MissingColumn { name: name.into() })
    }

    /// Each one-hot column's name and features.
    pub(crate) fn categorical(&self) -> impl Iterator<Item = (&'a str, Vec<usize>)> {
        (self.categorical.iter()).map(|column| (column.name(), self.levels(column)))
    }

    fn levels(&self, column: &Column) -> Vec<usize> {
        let feature = |level| self.by_name.get(&*format!("{}={level}", column.name()));
        let features = column.one_hot().into_iter().flatten().filter_map(feature);
        features.filter_map(|&it| self.place(it)).collect()
    }

    fn place(&self, feature: usize) -> Option<usize> {
        (self.occurring).map_or(Some(feature), |occurring| occurring.place(feature))
    }
}
