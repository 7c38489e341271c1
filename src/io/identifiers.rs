//! Noticing a column whose values hardly recur: it names its row, or the row's patient, or is free text.

use std::collections::HashSet;

use crate::data::{Cell, Column, MultiLabelData};
use crate::warning::Warning;

/// Fewer values than this may well be measurements or categories, whatever their pattern.
const MANY: usize = 20;
/// The words that say "identifier" at the start or the end of a name.
const WORDS: [&str; 6] = ["id", "ids", "uid", "uuid", "guid", "mrn"];
/// The endings that measurements have too, as `lipid` and `body mass index` do.
const ENDINGS: [&str; 8] = ["id", "index", "idx", "key", "code", "no", "nr", "number"];

pub(super) fn warnings(data: &MultiLabelData) -> Vec<Warning> {
    let coding = data.records().coding();
    let warning = |(column, start): (&Column, usize)| {
        let name = || column.name().into();
        if column.is_free_text(data.nrows()) {
            return Some(Warning::FreeText { column: name() });
        }
        (!column.is_text() && is_identifier(data, column, start))
            .then(|| Warning::IdentifierColumn { column: name() })
    };
    (coding.into_iter().flat_map(|all| all.with_starts()))
        .filter_map(warning)
        .chain(repeated_ids(data))
        .collect()
}

fn repeated_ids(data: &MultiLabelData) -> Option<Warning> {
    let ids = data.ids.as_ref().filter(|_| data.groups.is_none())?;
    let (column, mut seen) = (ids.column.as_deref()?.into(), HashSet::new());
    (ids.values
        .iter()
        .any(|id| !id.is_empty() && !seen.insert(id)))
    .then_some(Warning::RepeatedIds { column })
}

fn is_identifier(data: &MultiLabelData, column: &Column, start: usize) -> bool {
    let nrows = data.nrows();
    let cells = || (0..nrows).map(|row| column.decode(data.records().stored_row(row), start));
    let distinct = || {
        let key = |cell| match cell {
            Cell::Category(text) => (text, 0),
            Cell::Number(number) => ("", number.to_bits()),
            Cell::Missing | Cell::NoCategory => ("", 0),
        };
        cells().map(key).collect::<HashSet<_>>().len()
    };
    let is_unique = |distinct: usize| nrows > 2 && distinct * 10 >= nrows * 9;
    let whole = |cell| match cell {
        Cell::Number(number) if number.fract() == 0.0 => Some(number),
        _ => None,
    };
    if column.categories().is_some() && column.one_hot().is_none() {
        return false;
    }
    if has_identifier_word(column.name()) {
        let distinct = distinct();
        return is_unique(distinct) || distinct >= MANY;
    }
    if column.one_hot().is_some() {
        // The more values there are, the more often each may recur, as a patient's visits do.
        let is_thin =
            |distinct: usize| distinct >= MANY && distinct * (distinct / 8).clamp(3, 20) >= nrows;
        let is_suspect = |distinct| is_unique(distinct) || is_thin(distinct);
        return is_suspect(column.width()) && is_suspect(distinct());
    }
    let name = column.name().trim_end_matches('.').to_lowercase();
    let may_be_named = ENDINGS.iter().any(|ending| name.ends_with(ending));
    let counts_rows = || {
        let mut steps = cells().map(whole).zip(cells().skip(1).map(whole));
        steps.all(|(this, next)| this.is_some() && next == this.map(|this| this + 1.0))
    };
    let is_serial = || cells().all(|cell| whole(cell).is_some()) && distinct() == nrows;
    nrows >= MANY && (counts_rows() || (may_be_named && is_serial()))
}

/// `id`, `movieId`, `patient_id`, `Study ID` and `id_film` have one, but `acid` has not.
fn has_identifier_word(name: &str) -> bool {
    let mut spaced = String::new();
    for (before, character) in " ".chars().chain(name.chars()).zip(name.chars()) {
        if before.is_lowercase() && character.is_uppercase() {
            spaced.push(' ');
        }
        spaced.push(character.to_ascii_lowercase());
    }
    let mut words = (spaced.split(|c: char| !c.is_alphabetic())).filter(|word| !word.is_empty());
    let ends = [words.next(), words.next_back()];
    ends.iter().flatten().any(|word| WORDS.contains(word))
}
