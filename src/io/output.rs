//! What the writers share: a data set seen as a table, and the form of its numbers.

use std::collections::HashSet;
use std::fmt::{self, Display};
use std::sync::Arc;

use crate::data::{CellValue, Column, Columns, MultiLabelData, RowNames};
use crate::error::{Error, Result, quoted};

/// Prints as the shortest text that reads back as the same number.
pub(super) struct Number(pub(super) f64);

impl Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 == 0.0 || (1e-5..1e16).contains(&self.0.abs()) {
            write!(f, "{}", self.0)
        } else {
            write!(f, "{:e}", self.0)
        }
    }
}

/// A data set in which every column has a name of its own, and every cell a value or none.
pub(super) struct NamedRows<'a> {
    pub(super) data: &'a MultiLabelData,
    pub(super) columns: Arc<Columns>,
    pub(super) label_names: Vec<String>,
    /// The columns of ids and of groups, each with its name.
    pub(super) row_names: Vec<(&'a str, &'a [String])>,
}

impl<'a> NamedRows<'a> {
    /// Unnamed features become `x0`, `x1`, ..., and unnamed labels `y0`, `y1`, ...
    pub(super) fn new(data: &'a MultiLabelData) -> Result<Self> {
        let numbered = |prefix: char, count| {
            Vec::from_iter((0..count).map(|at: usize| format!("{prefix}{at}")))
        };
        let numeric = |names: &[String]| Columns::new(names.iter().map(Column::numeric).collect());
        let columns = match data.features.coding() {
            Some(columns) if columns.has_terms() => Arc::new(numeric(columns.feature_names())?),
            Some(columns) => columns.clone(),
            None => Arc::new(numeric(&numbered('x', data.nfeatures()))?),
        };
        let label_names =
            (data.label_names()).map_or_else(|| numbered('y', data.nlabels()), <[_]>::to_vec);
        let named = |names: &'a Option<RowNames>, default| {
            let names = names.as_ref()?;
            Some((names.column.as_deref().unwrap_or(default), &*names.values))
        };
        let row_names = [
            named(&data.rows.ids, "id"),
            named(&data.rows.group_names, "group"),
        ];
        let mut row_names: Vec<_> = row_names.into_iter().flatten().collect();
        row_names.dedup();
        let table = Self {
            row_names,
            data,
            columns,
            label_names,
        };
        table.require_usable_names()?;
        Ok(table)
    }

    /// The ids and groups, the features' columns, then the labels.
    pub(super) fn names(&self) -> Vec<&str> {
        let mut names = Vec::from_iter(self.row_names.iter().map(|column| column.0));
        names.extend(self.columns.list().iter().map(Column::name));
        names.extend(self.label_names.iter().map(String::as_str));
        names
    }

    pub(super) fn names_of_row(&self, row: usize) -> impl Iterator<Item = CellValue<'_>> {
        (self.row_names.iter()).map(move |(_, values)| match values[row].as_str() {
            "" => CellValue::Missing,
            text => CellValue::Category(text),
        })
    }

    /// A category, id, group or text that holds one of these characters.
    pub(super) fn text_with(&self, characters: &[char]) -> Option<&str> {
        let categories = self.columns.list().iter().filter_map(Column::categories);
        let lists = categories.chain(self.row_names.iter().map(|column| column.1));
        let texts = self.data.features.texts().iter().flat_map(|it| it.iter());
        let mut all = (lists.flatten().map(String::as_str)).chain(texts.map(AsRef::as_ref));
        all.find(|text| text.contains(characters))
    }

    pub(super) fn cells(&self, row: usize) -> impl Iterator<Item = CellValue<'_>> {
        let features = &self.data.features;
        let mut texts = features.texts().iter();
        (self.columns.with_starts()).map(move |(column, start)| {
            match column.is_text().then(|| texts.next()).flatten() {
                Some(texts) => CellValue::Category(&texts[row]),
                None => column.decode(features.stored_row(row), start),
            }
        })
    }

    pub(super) fn labels(&self, row: usize) -> impl Iterator<Item = Option<bool>> {
        (0..self.data.nlabels()).map(move |label| self.data.labels.get(row, label))
    }

    fn require_usable_names(&self) -> Result<()> {
        let mut seen = HashSet::new();
        for name in self.names() {
            if name.trim().is_empty() || name.contains('\0') {
                let what = format!("{} cannot be a column's name", quoted(name));
                return Err(Error::unsupported(what, "rename it"));
            }
            if !seen.insert(name.trim()) {
                return Err(Error::DuplicateName { name: name.into() });
            }
        }
        if let Some(text) = self.text_with(&['\0']) {
            let what = format!("the cell {} holds a zero character", quoted(text));
            return Err(Error::unsupported(what, "remove that, or write LIBSVM"));
        }
        if seen.is_empty() {
            return Err(Error::Empty { what: "columns" });
        }
        Ok(())
    }
}

pub(super) fn require_no_text(data: &MultiLabelData, format: &str) -> Result<()> {
    let columns = data.features.coding().filter(|_| data.features.has_text());
    if let Some(column) = columns.and_then(|all| all.text_columns().next()) {
        let name = quoted(column.name());
        let what = format!("{format} cannot hold the text of column {name}");
        return Err(Error::unsupported(what, "write CSV"));
    }
    Ok(())
}

pub(super) fn require_no_weights(data: &MultiLabelData, format: &str) -> Result<()> {
    let weights = data.weights().unwrap_or_default();
    if weights.iter().any(|&weight| weight != 1.0) {
        let what = format!("{format} cannot hold row weights");
        return Err(Error::unsupported(what, "write ARFF"));
    }
    Ok(())
}
