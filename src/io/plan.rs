//! Deciding which columns of a table, ARFF or CSV, are features, labels or left out.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::assemble::{Layout, Rows};
use super::coding::Coder;
use super::fault::{Fault, Parsed, refuse};
use super::{Limit, ReadOptions};
use crate::data::{Cell, Column, Columns, MultiLabelData, Schema};
use crate::error::quoted;
use crate::warning::Warning;

/// What a column of the file is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Ignored,
    Label(usize),
    /// The position among the feature columns.
    Feature(usize),
}

/// Where the labels are, as far as the file or the options say.
#[derive(Clone, Copy)]
pub(super) enum LabelColumns<'a> {
    /// One column for each label.
    Each(&'a [usize]),
    /// One column of tags, whose labels the reader works out itself.
    Tags(usize),
}

impl LabelColumns<'_> {
    pub(super) fn positions(&self) -> &[usize] {
        match self {
            Self::Each(positions) => positions,
            Self::Tags(position) => std::slice::from_ref(position),
        }
    }
}

/// A table's column names.
pub(super) struct Names<'a> {
    list: &'a [&'a str],
    /// `None` for a name that several columns share.
    positions: HashMap<&'a str, Option<usize>>,
}

impl<'a> Names<'a> {
    pub(super) fn new(list: &'a [&'a str]) -> Self {
        let mut positions = HashMap::new();
        for (at, &name) in list.iter().enumerate() {
            let position = positions
                .entry(name)
                .and_modify(|position| *position = None);
            position.or_insert(Some(at));
        }
        Self { list, positions }
    }

    pub(super) fn find(&self, name: &str) -> Parsed<Option<usize>> {
        match (self.positions.get(name)).or_else(|| self.positions.get(name.trim())) {
            Some(None) => {
                Err(Fault::new("more than one column has this name: rename one").in_column(name))
            }
            found => Ok(found.copied().flatten()),
        }
    }

    /// `asker` says who wants the column, as in "the option `labels` names".
    pub(super) fn require(&self, name: &str, asker: &str) -> Parsed<usize> {
        self.find(name)?.ok_or_else(|| self.absent(name, asker))
    }

    fn absent(&self, name: &str, asker: &str) -> Fault {
        let simplified = |name: &str| name.to_lowercase().replace([' ', '_', '-'], "");
        let wanted = simplified(name);
        let hint = match self.list.iter().find(|known| simplified(known) == wanted) {
            Some(similar) => format!("it has {}", quoted(similar)),
            None => {
                let first: Vec<String> =
                    self.list.iter().take(6).map(|name| quoted(name)).collect();
                let more = if self.list.len() > 6 { ", ..." } else { "" };
                format!("it has {}{more}", first.join(", "))
            }
        };
        Fault::new(format!(
            "{asker} this column, but the file lacks it ({hint})"
        ))
        .in_column(name)
    }
}

/// The role of each of the file's columns, and the features and labels that they give.
pub(super) struct Plan {
    pub(super) roles: Vec<Role>,
    pub(super) columns: Arc<Columns>,
    pub(super) label_names: Vec<String>,
}

impl Plan {
    /// `describe` says how to code a feature column, unless a schema does.
    pub(super) fn new(
        names: &Names<'_>,
        labels: LabelColumns<'_>,
        options: &ReadOptions,
        describe: impl FnMut(usize) -> Parsed<Column>,
    ) -> Parsed<Self> {
        let mut roles = ignored(names, options)?;
        let schema = options.like.as_ref();
        let label_names = match labels {
            LabelColumns::Each(labels) => assign_labels(names, labels, schema, &mut roles)?,
            LabelColumns::Tags(at) => {
                roles[at] = Some(Role::Ignored);
                Vec::new()
            }
        };
        options.limits.check(Limit::Labels, label_names.len())?;
        let columns = match schema.and_then(|schema| schema.columns.clone()) {
            Some(columns) => match_features(names, columns, &mut roles)?,
            None => own_features(names, &mut roles, options, describe)?,
        };
        let found = columns.feature_names().len();
        if let Some(schema) = schema.filter(|schema| schema.nfeatures != found) {
            refuse!(
                "the columns give {found} features, but the training data had {}, with no names \
                 to match them by: leave the others out with the option `ignore` or `labels`",
                schema.nfeatures
            );
        }
        let roles = roles.iter().map(|role| role.unwrap_or(Role::Ignored));
        Ok(Self {
            roles: roles.collect(),
            columns,
            label_names,
        })
    }

    /// One coder per feature column.
    pub(super) fn coders(&self) -> Vec<Coder<'_>> {
        let columns = self.columns.with_starts();
        (columns.map(|(column, start)| Coder::new(column, start))).collect()
    }

    /// The layout of the rows, if the labels come from columns.
    pub(super) fn layout(&self) -> Layout {
        let mut absent = vec![true; self.label_names.len()];
        for role in &self.roles {
            if let Role::Label(label) = role {
                absent[*label] = false;
            }
        }
        Layout {
            nfeatures: self.columns.feature_names().len(),
            columns: Some(self.columns.clone()),
            label_names: self.label_names.clone(),
            absent_labels: (0..absent.len()).filter(|&label| absent[label]).collect(),
        }
    }
}

/// Makes the data set, with the warnings that both kinds of table can have.
pub(super) fn finish_table(
    rows: Rows,
    layout: Layout,
    coders: &[Coder<'_>],
    options: &ReadOptions,
) -> Parsed<MultiLabelData> {
    let mut data = rows.finish(layout)?;
    data.warnings = match &options.like {
        None => identifier_warnings(&data),
        Some(schema) => {
            let mut warnings: Vec<_> = coders.iter().filter_map(Coder::warning).collect();
            warnings.extend(unseen_labels(&data, schema));
            warnings
        }
    };
    Ok(data)
}

/// A schema's label names, or its label numbers if it has none.
pub(super) fn known_labels(schema: &Schema) -> Vec<String> {
    let numbers = || (0..schema.nlabels).map(|label| label.to_string()).collect();
    schema.label_names().map_or_else(numbers, <[_]>::to_vec)
}

pub(super) fn unseen_labels(data: &MultiLabelData, schema: &Schema) -> Option<Warning> {
    let names = data.label_names()?.get(schema.nlabels..)?.to_vec();
    (!names.is_empty()).then_some(Warning::UnseenLabels { names })
}

/// The positions of the columns that `asker` names. A test file need not have them.
pub(super) fn named_columns(
    names: &Names<'_>,
    wanted: &[String],
    asker: &str,
    options: &ReadOptions,
) -> Parsed<Vec<usize>> {
    let find = |name: &String| match options.like {
        Some(_) => names.find(name).transpose(),
        None => Some(names.require(name, asker)),
    };
    wanted.iter().filter_map(find).collect()
}

/// `None` stands for a column whose role is still open.
fn ignored(names: &Names<'_>, options: &ReadOptions) -> Parsed<Vec<Option<Role>>> {
    let is_present = |name: &str| names.positions.contains_key(name);
    let absent = |name: &&String| !is_present(name) && !is_present(name.trim());
    if let (None, Some(name)) = (&options.like, options.ignore.iter().find(absent)) {
        return Err(names.absent(name, "the option `ignore` names"));
    }
    let unwanted: HashSet<&str> = options.ignore.iter().map(|name| name.trim()).collect();
    let role = |name: &&str| unwanted.contains(name.trim()).then_some(Role::Ignored);
    Ok(names.list.iter().map(role).collect())
}

/// Gives the schema's labels their columns first, and then those of `labels` that remain.
fn assign_labels(
    names: &Names<'_>,
    labels: &[usize],
    schema: Option<&Schema>,
    roles: &mut [Option<Role>],
) -> Parsed<Vec<String>> {
    let known = schema.and_then(Schema::label_names).unwrap_or_default();
    let mut label_names = known.to_vec();
    // A tag may share its name with a feature.
    let features = schema.and_then(Schema::columns).unwrap_or_default();
    let features: HashSet<&str> = features.iter().map(Column::name).collect();
    for (label, name) in known.iter().enumerate() {
        if let Some(at) = names
            .find(name)?
            .filter(|_| !features.contains(name.as_str()))
        {
            roles[at].get_or_insert(Role::Label(label));
        }
    }
    for &at in labels {
        if roles[at].is_none() {
            names.find(names.list[at])?;
            roles[at] = Some(Role::Label(label_names.len()));
            label_names.push(names.list[at].into());
        }
    }
    match schema {
        Some(schema) if label_names.is_empty() => Ok(known_labels(schema)),
        _ => Ok(label_names),
    }
}

fn match_features(
    names: &Names<'_>,
    columns: Arc<Columns>,
    roles: &mut [Option<Role>],
) -> Parsed<Arc<Columns>> {
    for (index, column) in columns.list().iter().enumerate() {
        let at = names.require(column.name(), "the training data had")?;
        if roles[at].replace(Role::Feature(index)).is_some() {
            let cause = "this column was a feature in training, so it cannot be ignored or a label";
            return Err(Fault::new(cause).in_column(column.name()));
        }
    }
    Ok(columns)
}

fn own_features(
    names: &Names<'_>,
    roles: &mut [Option<Role>],
    options: &ReadOptions,
    mut describe: impl FnMut(usize) -> Parsed<Column>,
) -> Parsed<Arc<Columns>> {
    let (mut columns, mut nfeatures, mut name_bytes) = (Vec::new(), 0, 0usize);
    for (at, role) in roles
        .iter_mut()
        .enumerate()
        .filter(|(_, role)| role.is_none())
    {
        names.find(names.list[at])?;
        let column = describe(at).map_err(|fault| fault.in_column(names.list[at]))?;
        nfeatures += column.width();
        // Every one-hot feature's name repeats its column's.
        name_bytes = name_bytes.saturating_add(column.width().saturating_mul(column.name().len()));
        (options.limits.check(Limit::Features, nfeatures))
            .and_then(|()| options.limits.check(Limit::Expansion, name_bytes))
            .map_err(|fault| fault.in_column(column.name()))?;
        *role = Some(Role::Feature(columns.len()));
        columns.push(column);
    }
    Ok(Arc::new(Columns::new(columns)?))
}

/// Finds the one-hot columns, and the numeric ones named `id`, that have nine different values
/// for every ten rows.
fn identifier_warnings(data: &MultiLabelData) -> Vec<Warning> {
    let (features, nrows) = (data.records(), data.nrows());
    let is_many = |distinct: usize| nrows > 2 && distinct * 10 >= nrows * 9;
    let is_identifier = |&(column, start): &(&Column, usize)| {
        let cell = |row| match column.decode(features.stored_row(row), start) {
            Cell::Category(text) => (text, 0),
            Cell::Number(number) => ("", number.to_bits()),
            Cell::Missing | Cell::NoCategory => ("", 0),
        };
        let seen: HashSet<_> = match column.one_hot() {
            Some(categories) if is_many(categories.len()) => (0..nrows).map(cell).collect(),
            None if column.name().eq_ignore_ascii_case("id") => (0..nrows).map(cell).collect(),
            _ => return false,
        };

        is_many(seen.len())
    };
    let columns = features
        .coding()
        .into_iter()
        .flat_map(|all| all.with_starts());
    let warning = |(column, _): (&Column, usize)| Warning::IdentifierColumn {
        column: column.name().into(),
    };
    columns.filter(is_identifier).map(warning).collect()
}
