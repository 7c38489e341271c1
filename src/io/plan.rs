//! Deciding which columns of a table are features, labels or left out.

use std::collections::HashSet;
use std::sync::Arc;

use super::Limit;
use super::fault::{Fault, Parsed, refuse};
use super::names::Names;
use crate::data::{Column, Columns, MultiLabelData, Schema};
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

/// The role of each of the file's columns, and the features and labels that they give.
pub(super) struct Plan {
    pub(super) roles: Vec<Role>,
    pub(super) columns: Arc<Columns>,
    pub(super) label_names: Vec<String>,
    /// The labels that the file has no column for.
    pub(super) absent_labels: Vec<usize>,
    /// The positions of the columns of ids and of groups, which may be the same one.
    pub(super) id_and_groups: [Option<usize>; 2],
}

/// Says how to code the feature column at a position.
type Describe<'a> = &'a mut dyn FnMut(usize) -> Parsed<Column>;

impl Plan {
    /// `describe` is not called for a column that is coded as in training.
    pub(super) fn new(
        names: &Names<'_>,
        labels: LabelColumns<'_>,
        describe: Describe<'_>,
    ) -> Parsed<Self> {
        // `None` stands for a column whose role is not yet decided.
        let ignored = names.ignored()?.into_iter();
        let mut roles: Vec<_> = ignored.map(|it| it.then_some(Role::Ignored)).collect();
        let id_and_groups = names.id_and_groups()?;
        for at in id_and_groups.into_iter().flatten() {
            roles[at] = Some(Role::RowName);
        }
        let schema = names.options.like.as_ref();
        let label_names = match labels {
            LabelColumns::Each(labels) => assign_labels(names, labels, &mut roles)?,
            LabelColumns::Absent => schema.map(known_labels).unwrap_or_default(),
            LabelColumns::Tags(tags) => {
                tags.iter().for_each(|&at| roles[at] = Some(Role::Ignored));
                Vec::new()
            }
        };
        (names.options.limits).check(Limit::Labels, label_names.len())?;
        let columns = match schema.and_then(|schema| schema.columns.as_ref()) {
            Some(columns) => match_features(names, columns.raw().clone(), &mut roles, describe)?,
            None => own_features(names, &mut roles, describe)?,
        };
        let found = columns.width();
        if let Some(schema) = schema.filter(|it| it.columns.is_none() && it.nfeatures != found) {
            refuse!(
                "the columns give {found} features, but the training data had {}, with no names \
                 to match them by: leave the others out with the option `ignore` or `labels`",
                schema.nfeatures
            );
        }
        let mut is_absent = vec![true; label_names.len()];
        for role in &roles {
            if let Some(Role::Label(label)) = *role {
                is_absent[label] = false;
            }
        }
        Ok(Self {
            roles: roles.iter().map(|it| it.unwrap_or(Role::Ignored)).collect(),
            columns,
            label_names,
            absent_labels: (0..is_absent.len()).filter(|&it| is_absent[it]).collect(),
            id_and_groups,
        })
    }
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
    roles: &mut [Option<Role>],
) -> Parsed<Vec<String>> {
    let options = names.options;
    let mut label_names = options.labels_in_training().unwrap_or_default().to_vec();
    // A tag may share its name with a feature.
    let features = options.columns_in_training().unwrap_or_default();
    let features: HashSet<&str> = features.iter().map(Column::name).collect();
    for (label, name) in label_names.iter().enumerate() {
        if let Some(at) = names.find(name)?.filter(|_| !features.contains(&**name)) {
            roles[at].get_or_insert(match options.unlabelled {
                true => Role::Ignored,
                false => Role::Label(label),
            });
        }
    }
    for &at in labels {
        if roles[at].is_none() {
            names.find(names.list[at])?;
            roles[at] = Some(Role::Label(label_names.len()));
            label_names.push(names.list[at].into());
        }
    }
    match &options.like {
        Some(schema) if label_names.is_empty() => Ok(known_labels(schema)),
        _ => Ok(label_names),
    }
}

fn match_features(
    names: &Names<'_>,
    columns: Arc<Columns>,
    roles: &mut [Option<Role>],
    describe: Describe<'_>,
) -> Parsed<Arc<Columns>> {
    let mut learnt = None;
    for (index, column) in columns.list().iter().enumerate() {
        let at = names.require(column.name(), "the training data had")?;
        if roles[at].replace(Role::Feature(index)).is_some() {
            let cause = "this column was a feature in training, so it cannot be ignored or a label, id or group";
            return Err(Fault::new(cause).in_column(column.name()));
        }
        if names.options.learns_categories && column.categories().is_some() {
            let own = describe(at).map_err(|fault| fault.in_column(column.name()))?;
            if own.categories().is_some() {
                learnt.get_or_insert_with(|| columns.list().to_vec())[index] = own;
            }
        }
    }
    let Some(learnt) = learnt else {
        return Ok(columns);
    };
    let columns = Columns::new(learnt)?;
    (names.options.limits).check(Limit::Features, columns.width())?;
    Ok(Arc::new(columns))
}

fn own_features(
    names: &Names<'_>,
    roles: &mut [Option<Role>],
    describe: Describe<'_>,
) -> Parsed<Arc<Columns>> {
    let limits = &names.options.limits;
    let (mut columns, mut nfeatures, mut name_bytes) = (Vec::new(), 0, 0usize);
    for (at, role) in roles.iter_mut().enumerate().filter(|it| it.1.is_none()) {
        names.find(names.list[at])?;
        let column = describe(at).map_err(|fault| fault.in_column(names.list[at]))?;
        nfeatures += column.width();
        // Every one-hot feature's name repeats its column's.
        name_bytes = name_bytes.saturating_add(column.width().saturating_mul(column.name().len()));
        (limits.check(Limit::Features, nfeatures))
            .and_then(|()| limits.check(Limit::Expansion, name_bytes))
            .map_err(|fault| fault.in_column(column.name()))?;
        *role = Some(Role::Feature(columns.len()));
        columns.push(column);
    }
    Ok(Arc::new(Columns::new(columns)?))
}
