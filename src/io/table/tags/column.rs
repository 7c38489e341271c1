//! Reading the different cells of a column of tags, by the rules that they show together.

use std::collections::BTreeSet;

use super::doubts::doubt;
use super::form::{Form, SCORED, Style};
use super::numbers::{
    are_flags, have_denials, have_joined_scores, have_same_keys, multi_hot_length,
    spell_out_initials, spread_bits,
};
use super::separator::{Guess, USUAL, guess, separates};
use super::words::value;
use crate::error::quoted;
use crate::io::ReadOptions;
use crate::io::fault::{Fault, Parsed, refuse};
use crate::io::table::labels::LabelCells;

/// A cell's text, and the first place that has it.
pub(super) struct Cell<'a> {
    pub(super) text: &'a str,
    pub(super) line: usize,
    pub(super) column: &'a str,
}

impl Cell<'_> {
    pub(super) fn blame(&self, fault: Fault) -> Fault {
        fault.at_line(self.line).in_column(self.column)
    }
}

pub(super) struct TagColumn<'a> {
    cells: &'a [Cell<'a>],
    forms: Vec<Form<'a>>,
    separator: char,
    /// The labels of a multi-hot column, which are named by their positions.
    pub(super) positions: Vec<String>,
    are_flags: bool,
    /// Whether cells give some tags as absent, so that one which they leave out is not.
    pub(super) is_partial: bool,
    /// Whether some cell is a list in braces, so that a lone brace is what is left of one.
    has_braces: bool,
    /// Whether the format has delimited the tags, so that none is doubted.
    are_literal: bool,
}

fn flawed(text: &str, flaw: &str) -> Fault {
    Fault::new(format!(
        "the list {} {flaw}: write the tags as in `[\"a\", \"b\"]`, or with commas between them",
        quoted(text)
    ))
}

impl<'a> TagColumn<'a> {
    /// For cells in which each tag follows `prefix`. Some files put a comma after each.
    pub(super) fn prefixed(cells: &'a [Cell<'a>], prefix: &str) -> Self {
        let name = |tag: &'a str| {
            tag.strip_suffix(',')
                .filter(|it| !it.is_empty())
                .unwrap_or(tag)
                .into()
        };
        let forms = cells
            .iter()
            .map(|cell| Form::Items(cell.text.split(prefix).map(name).collect()));
        Self {
            are_literal: true,
            ..Self::of_forms(cells, forms.collect())
        }
    }

    fn of_forms(cells: &'a [Cell<'a>], forms: Vec<Form<'a>>) -> Self {
        let are_flags = are_flags(&forms);
        Self {
            cells,
            are_flags,
            is_partial: are_flags && have_denials(&forms),
            has_braces: cells
                .iter()
                .any(|cell| cell.text.starts_with('{') && cell.text.ends_with('}')),
            are_literal: false,
            forms,
            separator: '\0',
            positions: Vec::new(),
        }
    }

    /// `known` are the training data's tags. The cells may be of `several` columns.
    pub(super) fn new(
        cells: &'a [Cell<'a>],
        known: &[String],
        several: bool,
        options: &ReadOptions,
    ) -> Parsed<Self> {
        let texts: Vec<&str> = cells.iter().map(|cell| cell.text).collect();
        let style = Style::of(&texts, known);
        let form = |cell: &Cell<'a>| {
            Form::of(cell.text, style, options.tag_separator)
                .map_err(|flaw| cell.blame(flawed(cell.text, flaw)))
        };
        let mut forms: Vec<Form<'a>> = cells.iter().map(form).collect::<Parsed<_>>()?;
        if options.tag_separator.is_none()
            && !several
            && !known
                .iter()
                .any(|tag| tag.starts_with('0') && tag.len() > 1)
        {
            spread_bits(&mut forms);
        }
        spell_out_initials(&mut forms);
        let mut column = Self::of_forms(cells, forms);
        column.separator = match options.tag_separator {
            Some(separator) => separator,
            None => match column.usual_separator(known)? {
                Some(separator) => column.undoubted(separator, known)?,
                None => column.other_separator(known, several)?,
            },
        };
        let length = multi_hot_length(&column.forms, column.separator).unwrap_or(0);
        column.positions = (0..length).map(|at| at.to_string()).collect();
        let is_beyond = |tag: &&String| tag.parse().is_ok_and(|at: usize| at >= length);
        let doubt = match known.iter().find(is_beyond) {
            Some(tag) if length > 0 => format!("the lists have {length} values, but the training data had a label {tag}"),
            _ if length > 0 && several => "multi-hot lists must be in one column: join them".into(),
            _ if !column.are_flags && !have_denials(&column.forms) && have_same_keys(&column.forms) => {
                "every row gives a score to the same tags: keep only those that the row has, or write \
                 0 and 1".into()
            }
            _ if have_joined_scores(&column.forms, column.separator) => {
                "each tag is joined to a score: keep only the tags that the row has, without their scores".into()
            }
            _ => return Ok(column),
        };
        Err(cells[0].blame(Fault::new(doubt)))
    }

    fn joined(&self) -> impl Iterator<Item = (&Cell<'a>, &'a str)> {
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
                    return Err(cell.blame(Fault::new(format!(
                        "the tags are separated by {first:?} or by {separator:?}, as in {}: say \
                         which with the option `tag_separator`",
                        quoted(cell.text)
                    ))));
                }
            }
        }
        Ok(found)
    }

    fn undoubted(&self, separator: char, known: &[String]) -> Parsed<char> {
        let (cells, texts): (Vec<_>, Vec<_>) = self.joined().unzip();
        doubt(&texts, separator, known).map_or(Ok(separator), |(at, cause)| {
            Err(cells[at].blame(Fault::new(cause)))
        })
    }

    fn other_separator(&self, known: &[String], several: bool) -> Parsed<char> {
        let values: BTreeSet<&str> = self.joined().map(|(_, text)| text.trim()).collect();
        match guess(&values, known, several) {
            Guess::None => Ok('\0'),
            Guess::Sure(separator) => Ok(separator),
            Guess::Doubtful(separator, value) => {
                let fault = Fault::new(format!(
                    "{} may be one tag or several: set the option `tag_separator` to {separator:?} \
                     if that separates tags, and to a comma if it does not",
                    quoted(value)
                ));
                let place = self.joined().find(|(_, text)| text.trim() == value);
                Err(place.map_or(&self.cells[0], |place| place.0).blame(fault))
            }
        }
    }

    /// Gives `put` each tag of cell number `at` with its truth, which is `None` if unknown.
    pub(super) fn read(
        &self,
        at: usize,
        values: &mut LabelCells<'_>,
        mut put: impl FnMut(&str, Option<bool>) -> Parsed<()>,
    ) -> Parsed<()> {
        let (text, form) = (self.cells[at].text, &self.forms[at]);
        let items = form.items(self.separator);
        match form {
            Form::Keyed(entries) => (entries.iter().filter(|entry| !entry.0.is_empty()))
                .try_for_each(
                    |(tag, given)| match value(given).filter(|_| !self.are_flags) {
                        None => put(tag, values.read(given)?),
                        Some(count) if count >= 0.0 && count.fract() == 0.0 => {
                            put(tag, Some(count > 0.0))
                        }
                        Some(_) => Err(flawed(text, SCORED)),
                    },
                ),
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
                    .try_for_each(|(tag, value)| put(tag, values.read(value)?))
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
