//! Deciding which columns of a table are features, labels or left out.

use std::collections::HashSet;
use std::sync::Arc;

use super::assemble::{Layout, Rows};
use super::coding::Coder;
use super::fault::{Fault, Parsed, refuse};
use super::names::Names;
use super::row_names::RowNameColumns;
use super::{Limit, ReadOptions, doubts};
use crate::data::coding::units::Unit;
use crate::data::{Column, Columns, MultiLabelData, Schema, Target};
use crate::warning::Warning;

/// What a column of the file is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Ignored,
    /// The id or the group.
    RowName,
    Label(usize),
    /// The position among the feature columns.
    Feature(usize),
}

/// Where the labels are, as far as the file or the options say.
#[derive(Clone, Copy)]
pub(super) enum LabelColumns<'a> {
    /// One column for each label.
    Each(&'a [usize]),
    /// Columns of tags, whose labels the reader works out itself.
    Tags(&'a [usize]),
    /// Nowhere, even if a column has a label's name.
    Absent,
}

impl LabelColumns<'_> {
    pub(super) fn positions(&self) -> &[usize] {
        match self {
            Self::Each(positions) | Self::Tags(positions) => positions,
            Self::Absent => &[],
        }
    }
}

/// The role of each of the file's columns, and the features and labels that they give.
pub(super) struct Plan {
    pub(super) roles: Vec<Role>,
    pub(super) columns: Arc<Columns>,
    pub(super) label_names: Vec<String>,
    /// Still empty.
    pub(super) row_names: RowNameColumns,
}

impl Plan {
    /// `describe` says how to code a feature column, unless a schema does.
    pub(super) fn new(
        names: &Names<'_>,
        labels: LabelColumns<'_>,
        options: &ReadOptions,
        describe: impl FnMut(usize) -> Parsed<Column>,
    ) -> Parsed<Self> {
        // `None` stands for a column whose role is still open.
        let ignored = names.ignored(options)?.into_iter();
        let mut roles: Vec<_> = ignored.map(|it| it.then_some(Role::Ignored)).collect();
        let row_names = RowNameColumns::find(names, options)?;
        for at in (0..roles.len()).filter(|&at| row_names.has(at)) {
            roles[at] = Some(Role::RowName);
        }
        let schema = options.like.as_ref();
        let label_names = match labels {
            LabelColumns::Each(labels) => assign_labels(names, labels, schema, &mut roles)?,
            LabelColumns::Absent => schema.map(known_labels).unwrap_or_default(),
            LabelColumns::Tags(tags) => {
                tags.iter().for_each(|&at| roles[at] = Some(Role::Ignored));
                Vec::new()
            }
        };
        options.limits.check(Limit::Labels, label_names.len())?;
        let columns = match schema.and_then(|schema| schema.columns.as_ref()) {
            Some(columns) => match_features(names, columns.raw().clone(), &mut roles)?,
            None => own_features(names, &mut roles, options, describe)?,
        };
        let found = columns.width();
        if let Some(schema) = schema.filter(|it| it.columns.is_none() && it.nfeatures != found) {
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
            row_names,
        })
    }

    /// The place in the file of each feature column that holds numbers, and not dates or times.
    pub(super) fn numeric_columns(&self) -> impl Iterator<Item = usize> {
        (0..self.roles.len()).filter(|&at| match self.roles[at] {
            Role::Feature(column) => matches!(
                self.columns.list()[column].unit(),
                Some(Unit::Plain | Unit::Named(_))
            ),
            _ => false,
        })
    }

    /// One coder per feature column.
    pub(super) fn coders(&self, options: &ReadOptions) -> Vec<Coder<'_>> {
        let coder = |(column, start)| {
            let mut target = Target::new(column, start);
            target.is_exact |= options.exact_spelling;
            Coder::new(target)
        };
        self.columns.with_starts().map(coder).collect()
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
            nfeatures: self.columns.width(),
            columns: Some(self.columns.clone()),
            label_names: self.label_names.clone(),
            absent_labels: (0..absent.len()).filter(|&label| absent[label]).collect(),
        }
    }
}

/// Makes the data set, with the warnings that every kind of table can have.
pub(super) fn finish_table(
    rows: Rows,
    layout: Layout,
    coders: &[Coder<'_>],
    row_names: RowNameColumns,
    options: &ReadOptions,
) -> Parsed<MultiLabelData> {
    let has_open_cells = rows.has_unknown_cells();
    let mut data = rows.finish(layout)?;
    row_names.put_on(&mut data);
    if has_open_cells {
        doubts::settle_blanks(&mut data, options)?;
    }
    if let Some(schema) = &options.like {
        data.warnings = coders
            .iter()
            .filter_map(Coder::warning)
            .chain(unseen_labels(&data, schema))
            .collect();
    }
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
            let cause = "this column was a feature in training, so it cannot be ignored or a label, id or group";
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
