//! ARFF, as Mulan and MEKA use it.

mod header;
mod label_file;
mod mulan;
mod relation;
mod rows;
mod tokens;
mod write;

use std::path::Path;

use header::{Header, Kind};
pub(super) use label_file::LabelFile;
pub(super) use write::write;

use super::fault::{Fault, Parsed, refuse};
use super::lines::Lines;
use super::names::Names;
use super::plan::{LabelColumns, Plan};
use super::{ReadOptions, doubts};
use crate::data::{Column, MultiLabelData};
use crate::warning::Warning;

pub(super) fn read(
    lines: &mut Lines<'_>,
    options: &ReadOptions,
    path: Option<&Path>,
) -> Parsed<MultiLabelData> {
    let header = Header::read(lines, &options.limits)?;
    let list: Vec<&str> = header
        .attributes
        .iter()
        .map(|it| it.name.as_str())
        .collect();
    let names = Names::new(&list);
    names.select(&options.as_features, "as_features", options)?;
    let labels = find_labels(&header, &names, options, path)?;
    let plan = Plan::new(&names, LabelColumns::Each(&labels), options, |at| {
        let attribute = &header.attributes[at];
        match &attribute.kind {
            Kind::Numeric => Ok(Column::numeric(&attribute.name)),
            Kind::Nominal(values) => {
                Ok(Column::categorical(&attribute.name, values.clone()).declared())
            }
            Kind::Unusable(kind) => Err(Fault::new(format!(
                "{kind} attribute cannot be a feature: leave it out with the option `ignore`"
            ))
            .at_line(attribute.line)),
        }
    })?;
    let mut data = doubts::settle_rows(rows::read(lines, &header, &plan, options)?, options)?;
    for (name, _) in doubts::plain_ids_and_texts(&data, options, false)? {
        data.take_as_id(&name)?;
        data.warnings
            .push(Warning::IdentifierColumn { column: name });
    }
    Ok(data)
}

/// The positions of the labels, by the options, else by the XML file, else by `-C`.
fn find_labels(
    header: &Header,
    names: &Names<'_>,
    options: &ReadOptions,
    path: Option<&Path>,
) -> Parsed<Vec<usize>> {
    let schema = options.like.as_ref();
    if !options.labels.is_empty() || options.label_count.is_some() {
        return names.labels(options);
    }
    if options.unlabelled || schema.is_some_and(|schema| schema.label_names.is_some()) {
        return Ok(Vec::new());
    }
    if let Some((xml, labels)) = mulan::find(options, path)? {
        let asker = format!("the label file {} names", xml.display());
        let mut positions = names.exactly(&labels, &asker, options)?;
        positions.sort_unstable();
        return Ok(positions);
    }
    match header.relation.labels(header.attributes.len())? {
        Some(_) if header.relation.was_rearranged() => Err(Fault::new(
            "a Weka filter may have moved the attributes since the relation's `-C` was written: name the labels \
             with the option `xml`, `labels` or `label_count`",
        )
        .at_line(header.relation.line)),
        Some(positions) => Ok(positions.collect()),
        None if schema.is_some() => Ok(Vec::new()),
        None => refuse!(
            "nothing says which attributes are labels: there is no Mulan XML file beside the \
             data and no `-C` in the relation. Use the option `xml` or `labels`, or `label_count` \
             if they come first or last, or `unlabelled` if there are none"
        ),
    }
}
