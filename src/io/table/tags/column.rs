//! Reading the distinct cells of a column of tags. Only the whole column shows its separator, and whether
//! its numbers name labels or say which labels a row has.

use std::collections::{HashMap, HashSet};

use super::form::{Form, SCORED, Style};
use super::printed_lists::value;
use super::separator::{Guess, NO_SEPARATOR, USUAL, guess, separates, separator_fault};
use crate::error::quoted;
use crate::io::ReadOptions;
use crate::io::coding::label_word;
use crate::io::fault::{Fault, Parsed, refuse};
use crate::io::table::cells::Cell;
use crate::io::table::labels::LabelCells;
use crate::numeric::sort_by;

/// A distinct cell's text, the first place that has it, and the number of rows that do.
pub(super) struct TagCell<'a> {
    pub(super) text: &'a str,
    pub(super) row: usize,
    pub(super) column: &'a str,
    pub(super) rows: usize,
}

impl TagCell<'_> {
    pub(super) fn locate(&self, fault: Fault) -> Fault {
        fault.at_row(self.row).in_column(self.column)
    }
}

pub(super) struct TagColumn<'a> {
    cells: &'a [TagCell<'a>],
    forms: Vec<Form<'a>>,
    separator: String,
    /// The labels of a multi-hot column, which are named by their positions.
    pub(super) positions: Vec<String>,
    are_flags: bool,
    /// Whether a threshold turns the numbers in the cells into labels.
    are_scores: bool,
    /// Whether cells mark some tags as absent, so that a tag which a cell leaves out is unknown.
    pub(super) is_partial: bool,
    /// Whether some cell is a list in braces, so that a lone brace is what is left of one.
    has_braces: bool,
    /// Whether the format has delimited the tags, so that they are taken as they are.
    are_literal: bool,
}

fn flawed(text: &str, flaw: &str) -> Fault {
    let advice = match flaw {
        SCORED => "set the option `label_threshold`",
        _ => "write the tags as in `[\"a\", \"b\"]`, or with commas between them",
    };
    Fault::new(format!("the list {} {flaw}: {advice}", quoted(text)))
}

impl<'a> TagColumn<'a> {
    /// For cells in which each tag follows `prefix`. Some files put a comma after each.
    pub(super) fn prefixed(cells: &'a [TagCell<'a>], prefix: &str) -> Self {
        let name = |tag: &'a str| {
            tag.strip_suffix(',')
                .filter(|it| !it.is_empty())
                .unwrap_or(tag)
        };
        let form = |cell: &TagCell<'a>| {
            Form::Items(cell.text.split(prefix).map(|it| name(it).into()).collect())
        };
        Self {
            are_literal: true,
            ..Self::of_forms(cells, cells.iter().map(form).collect())
        }
    }

    fn of_forms(cells: &'a [TagCell<'a>], forms: Vec<Form<'a>>) -> Self {
        let are_flags = are_flags(&forms);
        Self {
            cells,
            are_flags,
            are_scores: false,
            is_partial: are_flags && have_absent_tags(&forms),
            has_braces: (cells.iter()).any(|it| it.text.starts_with('{') && it.text.ends_with('}')),
            are_literal: false,
            forms,
            separator: NO_SEPARATOR.into(),
            positions: Vec::new(),
        }
    }

    /// `known` are the training data's tags. The cells may be of `several` columns.
    pub(super) fn new(
        cells: &'a [TagCell<'a>],
        known: &[String],
        several: bool,
        options: &ReadOptions,
    ) -> Parsed<Self> {
        let texts: Vec<&str> = cells.iter().map(|cell| cell.text).collect();
        let style = Style::of(&texts, known);
        let mut forms = Vec::with_capacity(cells.len());
        for cell in cells {
            let form = Form::of(cell.text, style, options);
            forms.push(form.map_err(|flaw| cell.locate(flawed(cell.text, flaw)))?);
        }
        let is_zero_padded = |tag: &String| tag.starts_with('0') && tag.len() > 1;
        if options.tag_separator.is_none() && !several && !known.iter().any(is_zero_padded) {
            spread_bits(&mut forms);
        }
        spell_out_initials(&mut forms);
        let mut column = Self::of_forms(cells, forms);
        column.separator = match &options.tag_separator {
            Some(separator) => separator.clone(),
            None => match column.usual_separator(known)? {
                Some(separator) => column.require_plausible(separator, known)?.into(),
                None => column.other_separator(known, several)?,
            },
        };
        column.are_scores = options.label_threshold.is_some();
        if column.are_scores {
            split_joined_scores(&mut column.forms, &column.separator);
        }
        let length =
            multi_hot_length(&column.forms, &column.separator, column.are_scores).unwrap_or(0);
        column.positions = (0..length).map(|at| at.to_string()).collect();
        let is_beyond = |tag: &&String| tag.parse().is_ok_and(|at: usize| at >= length);
        let doubt = match known.iter().find(is_beyond) {
            Some(tag) if length > 0 => format!("the lists have {length} values, but the training data had a label {tag}"),
            _ if length > 0 && several => "multi-hot lists must be in one column: join them".into(),
            _ if column.are_scores => return Ok(column),
            _ if !column.are_flags && !have_absent_tags(&column.forms) && have_same_keys(&column.forms) => {
                "every row gives a score to the same tags: set the option `label_threshold`, or keep only those \
                 that the row has".into()
            }
            _ if have_joined_scores(&column.forms, &column.separator) => {
                "each tag is joined to a score: set the option `label_threshold`, or keep only the tags that the \
                 row has, without their scores".into()
            }
            _ => return Ok(column),
        };
        Err(cells[0].locate(Fault::new(doubt)))
    }

    fn joined(&self) -> impl Iterator<Item = (&TagCell<'a>, &'a str)> {
        (self.cells.iter().zip(&self.forms)).filter_map(|(cell, form)| Some((cell, form.joined()?)))
    }

    /// A character within one of the training data's tags is no separator.
    fn usual_separator(&self, known: &[String]) -> Parsed<Option<char>> {
        let is_free = |&it: &char| !known.iter().any(|tag| separates(tag, it));
        let possible: Vec<char> = USUAL.into_iter().filter(is_free).collect();
        let mut found = None;
        for (cell, text) in self.joined() {
            for &separator in possible.iter().filter(|&&it| separates(text, it)) {
                let first = *found.get_or_insert(separator);
                if first != separator {
                    return Err(cell.locate(Fault::new(format!(
                        "the tags are separated by {first:?} or by {separator:?}, as in {}: say \
                         which with the option `tag_separator`",
                        quoted(cell.text)
                    ))));
                }
            }
        }
        Ok(found)
    }

    fn require_plausible(&self, separator: char, known: &[String]) -> Parsed<char> {
        let (cells, texts): (Vec<_>, Vec<_>) = self.joined().unzip();
        separator_fault(&texts, separator, known).map_or(Ok(separator), |(at, cause)| {
            Err(cells[at].locate(Fault::new(cause)))
        })
    }

    fn other_separator(&self, known: &[String], several: bool) -> Parsed<String> {
        let mut values = Vec::from_iter(self.joined().map(|(_, text)| text.trim()));
        sort_by(&mut values, Ord::cmp);
        values.dedup();
        match guess(&values, known, several) {
            Guess::None => Ok(NO_SEPARATOR.into()),
            Guess::Sure(separator) => Ok(separator.into()),
            Guess::Doubtful(separator, value) => {
                let fault = Fault::new(format!(
                    "{} may be one tag or several: set the option `tag_separator` to the text that separates tags, \
                     such as {separator:?}, or to a comma if none does",
                    quoted(value)
                ));
                let place = self.joined().find(|(_, text)| text.trim() == value);
                Err(place.map_or(&self.cells[0], |place| place.0).locate(fault))
            }
        }
    }

    /// Gives `put` each tag of cell number `at` with its truth, which is `None` if unknown.
    pub(super) fn read(
        &self,
        at: usize,
        values: &mut LabelCells<'_>,
        put: &mut dyn FnMut(&str, Option<bool>) -> Parsed<()>,
    ) -> Parsed<()> {
        let (text, form) = (self.cells[at].text, &self.forms[at]);
        let items = form.items(&self.separator);
        match form {
            Form::Keyed(entries) => {
                for (tag, given) in entries.iter().filter(|entry| !entry.0.is_empty()) {
                    match value(given).filter(|_| !self.are_flags && !self.are_scores) {
                        None => put(tag, values.read(Cell::Text(given))?)?,
                        Some(count) if count >= 0.0 && count.fract() == 0.0 => {
                            put(tag, Some(count > 0.0))?
                        }
                        Some(_) => return Err(flawed(text, SCORED)),
                    }
                }
                Ok(())
            }
            _ if !self.positions.is_empty() && !items.is_empty() => {
                if items.len() != self.positions.len() {
                    refuse!(
                        "the multi-hot list {} has {} values, but the first has {}: give each label a 0 or a 1",
                        quoted(text),
                        items.len(),
                        self.positions.len()
                    );
                }
                (self.positions.iter().zip(items))
                    .try_for_each(|(tag, value)| put(tag, values.read(Cell::Text(value))?))
            }
            _ if !self.are_literal && items.iter().copied().any(is_quoted_list) => {
                Err(flawed(text, "has been quoted twice"))
            }
            _ if form.joined().is_some()
                && items.iter().any(|tag| is_fragment(tag, self.has_braces)) =>
            {
                Err(flawed(text, "has a bracket or a quote without its partner"))
            }
            _ => (items.into_iter().filter(|tag| !tag.is_empty()))
                .try_for_each(|tag| put(tag, Some(true))),
        }
    }
}

fn is_quoted_list(tag: &str) -> bool {
    (["['", "[\"", "[{", "\\\""].iter()).any(|start| tag.starts_with(start))
}

/// `[0-10)` is a whole tag, but `[a` and `"a` are what is left of a list.
fn is_fragment(tag: &str, has_braces: bool) -> bool {
    let count = |symbols: &[char]| tag.matches(symbols).count();
    let is_unbalanced = count(&['[', '{', '(']) != count(&[']', '}', ')']);
    (is_unbalanced && (tag.contains(['[', ']']) || (has_braces && tag.contains(['{', '}']))))
        || (tag.starts_with('"') && count(&['"']) == 1)
}

/// The number of labels, if the lists are multi-hot like `[1, 0, 1]`, and not ids like `[0, 1]`.
///
/// Ids do not repeat within a list, and lists of them differ in length.
fn multi_hot_length(forms: &[Form<'_>], separator: &str, are_scores: bool) -> Option<usize> {
    let (mut lists, mut repeating, mut strays, mut length) = (0, 0, 0, None);
    let (mut is_even, mut is_small, mut is_only_zero_one) = (true, true, true);
    for form in forms {
        let items = form.items(separator);
        if matches!(form, Form::Keyed(_)) && !items.is_empty() {
            return None;
        }
        if items.iter().any(|it| !it.is_empty() && value(it).is_none()) {
            strays += 1;
            continue;
        }
        let mut seen = HashSet::new();
        let mut repeats = false;
        for number in items.iter().filter_map(|item| value(item)) {
            is_small &= number.abs() <= 1.0;
            repeats |= !seen.insert(number.to_bits());
        }
        if !items.is_empty() {
            (lists, repeating) = (lists + 1, repeating + usize::from(repeats));
            is_even &= *length.get_or_insert(items.len()) == items.len();
            is_only_zero_one &= items == ["0", "1"];
        }
    }
    length.filter(|&length| match (is_even, is_small) {
        // Reading the lists will then point to the cell that is none.
        _ if strays > 0 => is_small && repeating >= strays,
        (true, true) => length > 1 && !is_only_zero_one,
        (true, false) => are_scores || 2 * repeating > lists,
        (false, true) => repeating > 0,
        (false, false) => false,
    })
}

/// Splits `0110` into its digits, if every cell is such a row of bits.
fn spread_bits(forms: &mut [Form<'_>]) {
    let bits = |form: &Form<'_>| match form {
        Form::Plain(text) if text.bytes().all(|byte| b"01".contains(&byte)) => Some(text.len()),
        _ => None,
    };
    let is_long = |&length: &usize| length > 1 && length.max(forms.len()) > 2;
    let length = forms.first().and_then(bits).filter(is_long);
    let is_no_id = |form: &Form<'_>| form.joined().is_some_and(|text| text.starts_with('0'));
    if length.is_some()
        && forms.iter().all(|form| bits(form) == length)
        && forms.iter().any(is_no_id)
    {
        for form in forms {
            let text = form.joined().unwrap_or_default();
            *form = Form::Items(text.split_inclusive(['0', '1']).map(Into::into).collect());
        }
    }
}

fn entries<'a>(forms: &'a [Form<'_>]) -> impl Iterator<Item = &'a [(String, String)]> {
    forms.iter().filter_map(|form| match form {
        Form::Keyed(entries) if !entries.is_empty() => Some(&entries[..]),
        _ => None,
    })
}

fn values(forms: &[Form<'_>]) -> impl Iterator<Item = f64> {
    entries(forms).flatten().filter_map(|entry| value(&entry.1))
}

/// Whether the values in cells like `{'a': 1, 'b': 0}` say yes and no. Other whole numbers are counts.
fn are_flags(forms: &[Form<'_>]) -> bool {
    values(forms).all(|number| number == 0.0 || number.abs() == 1.0)
}

/// Whether some such cell says that it lacks a tag.
fn have_absent_tags(forms: &[Form<'_>]) -> bool {
    values(forms).any(|number| number <= 0.0)
}

/// Turns PostgreSQL's `{t,f}` and R's `c(T, F)` into 1s and 0s, if every list is such a one.
fn spell_out_initials(forms: &mut [Form<'_>]) {
    let is_initial = |item: &&str| ["t", "f", "T", "F", ""].contains(item);
    let is_initials = |form: &Form<'_>| {
        !matches!(form, Form::Plain(_) | Form::Keyed(_)) && form.items(",").iter().all(is_initial)
    };
    if forms.iter().all(is_initials) && forms.iter().any(|form| form.items(",").len() > 1) {
        let digit =
            |initial: &str| label_word(initial).map_or("".into(), |it| it.to_string().into());
        for form in forms {
            *form = Form::Items(form.items(",").into_iter().map(digit).collect());
        }
    }
}

/// Whether each cell scores the same tags, so that the keys say nothing.
fn have_same_keys(forms: &[Form<'_>]) -> bool {
    let keys = |list: &[(String, String)]| {
        HashSet::<String>::from_iter(list.iter().map(|it| it.0.clone()))
    };
    let first = entries(forms).next().map(keys).unwrap_or_default();
    let same = entries(forms).filter(|list| keys(list) == first).count();
    first.len() > 1 && same > 1 && same == forms.len()
}

/// Whether every tag ends in a fraction, as `a:0.9` does, and some name has two of them.
fn have_joined_scores(forms: &[Form<'_>], separator: &str) -> bool {
    let is_fraction = |text: &str| text.contains('.') && value(text).is_some_and(|it| it <= 1.0);
    let (mut scores, mut varies) = (HashMap::new(), false);
    for item in forms.iter().flat_map(|form| form.items(separator)) {
        match item.rsplit_once([':', '=']) {
            Some((name, score)) if score.trim() == "1" || is_fraction(score.trim()) => {
                varies |= *scores.entry(name).or_insert(score) != score;
            }
            _ => return false,
        }
    }
    varies
}

/// Parts each `a:0.9` into its tag and its score, if every tag has one.
fn split_joined_scores(forms: &mut Vec<Form<'_>>, separator: &str) {
    let entry = |item: &str| {
        let (tag, score) = item.rsplit_once([':', '='])?;
        value(score.trim()).map(|_| (tag.trim().into(), score.trim().into()))
    };
    let keyed = |form: &Form<'_>| {
        let entries: Option<_> = form.items(separator).into_iter().map(entry).collect();
        entries.map(Form::Keyed)
    };
    if let Some(all) = forms.iter().map(keyed).collect() {
        *forms = all;
    }
}
