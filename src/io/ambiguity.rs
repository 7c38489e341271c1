//! Resolving, or refusing, the ambiguities that show only once a whole file is read, such as a column of
//! ids among the features.

use std::collections::HashSet;

use super::fault::{Fault, Parsed, refuse};
use super::names::among;
use super::{BlankLabels, ReadOptions};
use crate::data::coding::spelling::look_alikes;
use crate::data::coding::units::{Unit, seem_measured};
use crate::data::{CellValue, Column, Features, MultiLabelData, are_free_text};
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
/// `is_typed` says whether the source has declared a column to be a feature.
pub(super) fn plain_ids_and_texts(
    data: &MultiLabelData,
    options: &ReadOptions,
    takes_text: bool,
    is_typed: &dyn Fn(&str) -> bool,
) -> Parsed<Vec<(String, Purpose)>> {
    let Some(columns) = data.features.coding().filter(|_| options.like.is_none()) else {
        return Ok(Vec::new());
    };
    let is_declared = declared_features(options);
    let mut plain = Vec::new();
    for (column, start) in columns.with_starts() {
        if is_typed(column.name()) || is_declared(column.name()) {
            continue;
        }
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

/// A test of whether the options keep a column as a feature, whatever it looks like.
pub(super) fn declared_features(options: &ReadOptions) -> impl Fn(&str) -> bool + use<> {
    among(&[&options.as_features[..], &options.categorical].concat())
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

/// Fewer values than this may well be measurements or categories, whatever their pattern.
const MANY: usize = 20;
/// The words that say "identifier" at the start or the end of a name.
const WORDS: [&str; 6] = ["id", "ids", "uid", "uuid", "guid", "mrn"];
/// The endings that measurements have too, as `lipid` and `body mass index` do.
const ENDINGS: [&str; 9] = [
    "id", "index", "idx", "key", "code", "no", "nr", "num", "number",
];
/// What a row may be about. A column of such a name identifies the row's subject.
const SUBJECTS: &str = "account case client customer email encounter name participant patient person record respondent \
    row sample serial subject ticket user";
/// Values with this many words on average are free text, even if they recur.
const LONG_TEXT: usize = 6;

/// What a column that was read as a feature seems to be instead.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Id,
    Text,
    /// An id or a measurement.
    MaybeId,
    /// Ids, groups or categories.
    MaybeGroups,
    /// Free text or categories.
    MaybeText,
}

/// `None` for a feature. The column's features begin at `start`.
pub(super) fn purpose(x: &Features<'_>, column: &Column, start: usize) -> Option<Purpose> {
    let nrows = x.nrows();
    if let Some(purpose) = column.one_hot().and_then(|it| of_phrases(it, nrows)) {
        return Some(purpose);
    }
    let name = Name::of(column.name());
    match column.one_hot() {
        Some(values) if values.len() < MANY && name == Name::Neutral => return None,
        None if column.unit() != Some(&Unit::Plain) => return None,
        _ => {}
    }
    let (mut categories, mut numbers, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
    for row in 0..nrows {
        match column.decode(x.stored_row(row), start) {
            CellValue::Missing => {}
            CellValue::Category(text) => categories.push(text),
            // Most measurements show a fraction or a repeat within a few rows.
            CellValue::Number(it) if it.fract() != 0.0 => return None,
            CellValue::Number(it) if seen.insert(it.to_bits()) || name > Name::Ending => {
                numbers.push(it)
            }
            CellValue::Number(_) => return None,
        }
    }
    match column.one_hot() {
        Some(_) => of_categories(&categories, distinct(&categories).len(), name),
        None => of_numbers(&numbers, seen.len(), name),
    }
}

/// Whether a column with these `values`, which would be categories, plainly holds ids or free text. Seeing that before
/// they are coded saves making a feature of each.
pub(super) fn plain_purpose(name: &str, values: &[&str], nrows: usize) -> Option<Purpose> {
    let categories = distinct(values);
    if categories.len() <= 2 || seem_measured(&categories) {
        return None;
    }
    (of_phrases(&categories, nrows))
        .or_else(|| of_categories(values, categories.len(), Name::of(name)))
        .filter(|purpose| matches!(purpose, Purpose::Id | Purpose::Text))
}

fn distinct<'a>(values: &[&'a str]) -> Vec<&'a str> {
    let mut seen = HashSet::with_capacity(values.len());
    Vec::from_iter(values.iter().copied().filter(|it| seen.insert(*it)))
}

fn of_phrases(categories: &[impl AsRef<str>], nrows: usize) -> Option<Purpose> {
    let words = || {
        categories
            .iter()
            .flat_map(|it| it.as_ref().split_whitespace())
    };
    let is_plain =
        || 2 * categories.len() > nrows || words().count() >= LONG_TEXT * categories.len();
    are_free_text(categories, nrows).then(|| match is_plain() {
        true => Purpose::Text,
        false => Purpose::MaybeText,
    })
}

fn of_categories(values: &[&str], distinct: usize, name: Name) -> Option<Purpose> {
    let count = values.len();
    if let Some(purpose) = name.purpose(count, distinct) {
        return Some(purpose);
    }
    let is_code =
        |it: &&str| it.contains(|it: char| it.is_ascii_digit() || it == '@') && !it.contains(' ');
    // A patient's visits often follow each other.
    let come_in_runs =
        || distinct * MANY >= count && values.chunk_by(|a, b| a == b).count() == distinct;
    match distinct {
        ..MANY => None,
        _ if distinct == count && (name == Name::Ending || values.iter().all(is_code)) => {
            Some(Purpose::Id)
        }
        _ => (3 * distinct > count || come_in_runs()).then_some(Purpose::MaybeGroups),
    }
}

fn of_numbers(numbers: &[f64], distinct: usize, name: Name) -> Option<Purpose> {
    let count = numbers.len();
    if let Some(purpose) = name.purpose(count, distinct) {
        return Some(purpose);
    }
    let low = numbers.iter().copied().fold(f64::MAX, f64::min);
    let high = numbers.iter().copied().fold(f64::MIN, f64::max);
    let step = (high - low) / count as f64;
    let is_sorted = numbers.is_sorted() || numbers.iter().rev().is_sorted();
    // Measurements that lay so close would repeat. A file may well be sorted by one that lies wider apart.
    let is_serial = step < 1.25 || (is_sorted && (step < 100.0 || name == Name::Ending));
    match (name, is_serial) {
        _ if distinct < count.max(MANY) => None,
        (Name::Ending, true) => Some(Purpose::Id),
        (Name::Ending, false) | (_, true) => Some(Purpose::MaybeId),
        _ => None,
    }
}

/// How plainly a name says "identifier".
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Name {
    Neutral,
    /// `zip code` or `platelet number`.
    Ending,
    /// `patient` or `Record No.`.
    Subject,
    /// `site_id` or `movieId`.
    Id,
    /// `patient_id`, or just `ID`.
    SubjectId,
}

impl Name {
    fn of(name: &str) -> Self {
        let mut spaced = String::new();
        for (before, character) in " ".chars().chain(name.chars()).zip(name.chars()) {
            if before.is_lowercase() && character.is_uppercase() {
                spaced.push(' ');
            }
            spaced.push(character.to_ascii_lowercase());
        }
        let mut words = Vec::from_iter(spaced.split(|it: char| !it.is_alphabetic()));
        words.retain(|word| !word.is_empty());
        let (Some(first), Some(last)) = (words.first(), words.last()) else {
            return Self::Neutral;
        };
        let is_subject = |stem: &str| SUBJECTS.split(' ').any(|it| it == stem);
        let names_subject = |word: &&str| {
            let mut stems = ENDINGS.iter().filter_map(|it| word.strip_suffix(it));
            is_subject(word) || stems.any(is_subject)
        };
        let is_id_word =
            |it: &&str| names_subject(it) || WORDS.contains(it) || ENDINGS.contains(it);
        let says_no_more = words.iter().all(is_id_word);
        match (WORDS.contains(first) || WORDS.contains(last), says_no_more) {
            (true, true) => Self::SubjectId,
            (true, false) => Self::Id,
            (false, true) if words.iter().any(names_subject) => Self::Subject,
            _ if ENDINGS.iter().any(|ending| last.ends_with(ending)) => Self::Ending,
            _ => Self::Neutral,
        }
    }

    /// The purpose, if the name and the number of distinct values among `count` are enough to tell it.
    fn purpose(self, count: usize, distinct: usize) -> Option<Purpose> {
        // The fewest values that make it an id if none recurs, and doubtful if some do.
        let (for_id, for_doubt) = match self {
            Self::Neutral | Self::Ending => return None,
            Self::Subject => (MANY / 2, MANY / 2),
            Self::Id => (3, MANY),
            Self::SubjectId => (3, 3),
        };
        match distinct == count {
            true => (distinct >= for_id).then_some(Purpose::Id),
            false => (distinct >= for_doubt).then_some(Purpose::MaybeGroups),
        }
    }
}
