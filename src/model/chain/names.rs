//! Checking that links were fitted on the columns and labels that their chain has.

use std::sync::Arc;

use crate::data::{Column, Columns, Schema};
use crate::error::{Error, Result, quoted};
use crate::model::link::Link;

/// Refuses a link whose data had other names than `schema`, or than an earlier link's where that has
/// none. Labels that the link does not read may differ.
pub(super) fn require_same_names(links: &[Link], schema: &Schema) -> Result<()> {
    let (mut columns, mut labels) = (schema.columns.as_ref(), schema.label_names.as_ref());
    // Links of one fit share their names, so those are compared once.
    let (mut known_columns, mut known_labels) = (None, None);
    for link in links {
        let Some(origin) = &link.origin else { continue };
        let refuse = |cause| Error::Link {
            label: origin.schema.label(link.label()),
            cause: Box::new(cause),
        };
        if let Some(found) = &origin.schema.columns
            && known_columns.replace(Arc::as_ptr(found)) != Some(Arc::as_ptr(found))
        {
            require_same_columns(columns.get_or_insert(found), found).map_err(refuse)?;
        }
        if let Some(found) = &origin.schema.label_names
            && known_labels.is_none_or(|known| !Arc::ptr_eq(known, found))
        {
            let expected = *labels.get_or_insert(found);
            known_labels = (expected == found).then_some(found);
            for &label in link.parents().iter().chain([&link.label()]) {
                if let Some(expected) = expected.get(label).filter(|&it| *it != found[label]) {
                    let names = (quoted(expected), quoted(&found[label]));
                    return Err(refuse(mismatch("label", label, names)));
                }
            }
        }
    }
    Ok(())
}

/// Both code the same number of features.
fn require_same_columns(expected: &Columns, found: &Columns) -> Result<()> {
    if expected == found {
        return Ok(());
    }
    let differs =
        |((a, _), b): &((&Column, usize), &Column)| a.name() != b.name() || !b.is_coded_like(a);
    match expected.with_starts().zip(found.list()).find(differs) {
        Some(((a, start), b)) => Err(mismatch("feature", start, (describe(a), describe(b)))),
        None => Ok(()),
    }
}

fn describe(column: &Column) -> String {
    match column.categories() {
        Some(all) => format!("{} of {}", quoted(column.name()), quoted(&all.join(", "))),
        None if column.is_text() => format!(
            "{} with {} terms of its own",
            quoted(column.name()),
            column.width()
        ),
        None => quoted(column.name()),
    }
}

fn mismatch(what: &'static str, index: usize, (expected, found): (String, String)) -> Error {
    Error::NameMismatch {
        what,
        index,
        expected,
        found,
    }
}
