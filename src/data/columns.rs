//! The named columns of a table, and how each is coded as features.

use std::collections::HashSet;
use std::sync::OnceLock;

use crate::error::{Error, Named, Result};

/// A named column of the source table, which is coded as one or more features.
///
/// | Column | Features | Their names |
/// |---|---|---|
/// | numeric | one, the number | `name` |
/// | up to two categories | one, the category's index | `name` |
/// | more categories | one per category, 1 for the row's and 0 for the others | `name=category` |
///
/// A missing cell is NaN in each of its column's features.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Column {
    name: String,
    categories: Option<Vec<String>>,
}

impl Column {
    pub(crate) fn numeric(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            categories: None,
        }
    }

    #[cfg(any(feature = "io", feature = "persist"))]
    pub(crate) fn categorical(name: impl Into<String>, categories: Vec<String>) -> Self {
        Self {
            name: name.into(),
            categories: Some(categories),
        }
    }

    /// The column's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The categories in coding order, or `None` for a numeric column.
    pub fn categories(&self) -> Option<&[String]> {
        self.categories.as_deref()
    }

    /// The number of features that code this column.
    pub fn width(&self) -> usize {
        self.one_hot().map_or(1, <[String]>::len)
    }

    /// Whether a cell gives the same features in both.
    pub(crate) fn is_coded_like(&self, other: &Self) -> bool {
        let holds_its_number = |it: &Self| it.categories().is_none_or(|all| all == ["0", "1"]);
        self.categories == other.categories || (holds_its_number(self) && holds_its_number(other))
    }

    pub(crate) fn one_hot(&self) -> Option<&[String]> {
        self.categories().filter(|categories| categories.len() > 2)
    }
}

/// All the columns of a feature matrix, with the feature names that they give.
#[derive(Debug, Eq)]
pub(crate) struct Columns {
    width: usize,
    /// Set if the columns are numeric, and named after their numbers from this one on. They are then
    /// listed only on demand.
    first_number: Option<usize>,
    listed: OnceLock<(Vec<Column>, Vec<String>)>,
}

impl PartialEq for Columns {
    fn eq(&self, other: &Self) -> bool {
        self.width == other.width
            && match (self.first_number, other.first_number) {
                (Some(ours), Some(theirs)) => ours == theirs,
                _ => self.list() == other.list(),
            }
    }
}

/// The name of a feature that has only its number in a file.
pub(crate) fn numbered_name(number: usize) -> String {
    format!("#{number}")
}

impl Columns {
    pub(crate) fn new(columns: Vec<Column>) -> Result<Self> {
        require_distinct(columns.iter().map(Column::name))?;
        let mut feature_names = Vec::with_capacity(columns.len());
        for column in &columns {
            match column.one_hot() {
                Some(categories) => feature_names.extend(
                    categories
                        .iter()
                        .map(|value| format!("{}={value}", column.name)),
                ),
                None => feature_names.push(column.name.clone()),
            }
        }
        Ok(Self {
            width: feature_names.len(),
            first_number: None,
            listed: (columns, feature_names).into(),
        })
    }

    #[cfg(any(feature = "io", feature = "persist"))]
    pub(crate) fn numbered(first: usize, width: usize) -> Self {
        Self {
            width,
            first_number: Some(first),
            listed: OnceLock::new(),
        }
    }

    /// The number of features.
    pub(crate) fn width(&self) -> usize {
        self.width
    }

    pub(crate) fn first_number(&self) -> Option<usize> {
        self.first_number
    }

    /// A feature with its name, if there are `columns`.
    pub(crate) fn feature(columns: Option<&Self>, index: usize) -> Named {
        match columns.and_then(|it| it.first_number.filter(|_| index < it.width)) {
            Some(first) => Named {
                index,
                name: Some(numbered_name(first + index)),
            },
            None => Named::among(columns.map(Self::feature_names), index),
        }
    }

    fn listed(&self) -> &(Vec<Column>, Vec<String>) {
        self.listed.get_or_init(|| {
            let numbers = (self.first_number.unwrap_or_default()..).take(self.width);
            let names: Vec<String> = numbers.map(numbered_name).collect();
            (names.iter().map(Column::numeric).collect(), names)
        })
    }

    pub(crate) fn list(&self) -> &[Column] {
        &self.listed().0
    }

    pub(crate) fn feature_names(&self) -> &[String] {
        &self.listed().1
    }

    /// Each column with the index of its first feature.
    pub(crate) fn with_starts(&self) -> impl Iterator<Item = (&Column, usize)> {
        self.list().iter().scan(0, |next, column| {
            let start = *next;
            *next += column.width();
            Some((column, start))
        })
    }
}

pub(crate) fn require_distinct<'a>(names: impl IntoIterator<Item = &'a str>) -> Result<()> {
    let mut seen = HashSet::new();
    match names.into_iter().find(|name| !seen.insert(*name)) {
        Some(name) => Err(Error::DuplicateName { name: name.into() }),
        None => Ok(()),
    }
}
