//! Resolving, or refusing, the ambiguities that show only once a whole file is read.

use super::fault::{Fault, Parsed, refuse};
use super::identifiers::{Purpose, purpose};
use super::names::among;
use super::{BlankLabels, ReadOptions};
use crate::data::MultiLabelData;
use crate::data::coding::spelling::look_alikes;
use crate::error::quoted;
use crate::warning::Warning;

/// Decides what blank cells mean for a label that is never absent, which a model would give to every row.
pub(super) fn settle_blanks(data: &mut MultiLabelData, options: &ReadOptions) -> Parsed<()> {
    let mut labels = Vec::new();
    for warning in data.labels.never_absent(None) {
        if let Warning::NeverAbsent { label, present } = warning {
            labels.extend((present > 0).then_some(label.index));
        }
    }
    let is_ever_absent = |label| {
        data.labels.positives(label).len() + data.labels.unknown_rows(label).count() < data.nrows()
    };
    // A short test file may lack a label's 0 by chance.
    let is_chance = || options.like.is_some() && (0..data.nlabels()).any(is_ever_absent);
    if labels.is_empty() || options.unknown_label.is_some() || is_chance() {
        return Ok(());
    }
    match options.blank_labels {
        Some(BlankLabels::Absent) => data.take_unknown_as_absent(&labels),
        Some(BlankLabels::Unknown) => {}
        None => refuse!(
            "label {} is present in some rows and left open in all the others: set the option `blank_labels` to \
             absent if that is what they mean, or else to unknown",
            quoted(data.label_names().map_or("", |names| &names[labels[0]]))
        ),
    }
    Ok(())
}

/// Merges the rows of a file that has a row for each label, or refuses it if the options do not say.
pub(super) fn settle_rows(data: MultiLabelData, options: &ReadOptions) -> Parsed<MultiLabelData> {
    if options.merge_rows == Some(true) {
        return Ok(data.merged_rows()?);
    }
    if options.merge_rows.is_none()
        && let Some(row) = data.row_of_further_label()
    {
        refuse!(
            "row {row} (from 0) repeats an earlier row with another label, and so do others, so the file seems to have \
             a row for each label: set the option `merge_rows` to join such rows, or to false to keep them apart"
        );
    }
    Ok(data)
}

/// The feature columns that plainly hold ids or free text. In a file to train on, a column that might is refused.
pub(super) fn plain_ids_and_texts(
    data: &MultiLabelData,
    options: &ReadOptions,
    takes_text: bool,
) -> Parsed<Vec<(String, Purpose)>> {
    let Some(columns) = data.features.coding().filter(|_| options.like.is_none()) else {
        return Ok(Vec::new());
    };
    let declared = options.as_features.iter().chain(&options.categorical);
    let is_declared = among(&Vec::from_iter(declared.map(String::as_str)));
    let mut plain = Vec::new();
    for (column, start) in columns.with_starts().filter(|it| !is_declared(it.0.name())) {
        let doubt = match purpose(&data.features, column, start) {
            Some(purpose) if purpose == Purpose::Id || (purpose == Purpose::Text && takes_text) => {
                plain.push((column.name().into(), purpose));
                continue;
            }
            None => continue,
            _ if options.unlabelled => continue,
            Some(Purpose::MaybeId) => {
                "may be an id, as its whole numbers never repeat: name it in the option `id`"
            }
            Some(Purpose::MaybeGroups) => {
                "may name the rows, or whom they belong to: name it in the option `id`, `groups` or `text`"
            }
            Some(_) => "may be free text: name it in the option `text` of a CSV file",
        };
        let cause = format!(
            "this column {doubt}, leave it out with `ignore`, or keep it with `as_features`"
        );
        return Err(Fault::new(cause).in_column(column.name()));
    }
    Ok(plain)
}

/// Refuses two of a column's tags or categories that are probably one. The first `known` are the training data's.
pub(super) fn require_one_spelling(
    column: &str,
    values: &[String],
    known: usize,
    options: &ReadOptions,
) -> Parsed<()> {
    let Some([first, second]) = look_alikes(values, known).filter(|_| !options.exact_spelling)
    else {
        return Ok(());
    };
    let (first, second) = (quoted(first), quoted(second));
    let cause = format!(
        "{first} and {second} may be the same: spell them alike, or use the option `exact_spelling`"
    );
    Err(Fault::new(cause).in_column(column))
}

/// Whether `NA` among these values may be North America or Namibia, and not a missing value.
pub(super) fn are_regions<'a>(values: impl ExactSizeIterator<Item = &'a str>) -> bool {
    let is_region = |it: &&str| {
        (it.len() == 2 && it.bytes().all(|byte| byte.is_ascii_uppercase()))
            || ["EMEA", "APAC", "LATAM"].contains(it)
    };
    let count = values.len();
    count > 0 && 2 * values.filter(is_region).count() >= count
}
