//! fastText's lines of text, in which each word that starts with `__label__` is a tag.

use std::borrow::Cow;
use std::collections::HashSet;

use super::fault::{Fault, Parsed, refuse};
use super::lines::Lines;
use super::table::{self, Cell, Source, Table};
use super::{Limit, ReadOptions};
use crate::data::{MultiLabelData, UNNAMED_TEXT};
use crate::error::quoted;

const PREFIX: &str = "__label__";
const TAGS: &str = "tags";

/// What separates words, for fastText. A no-break space does not.
const SPACES: [char; 5] = [' ', '\t', '\r', '\x0B', '\x0C'];

pub(super) fn has_label(line: &str) -> bool {
    (line.split(SPACES)).any(|word| word.trim_start_matches('"').starts_with(PREFIX))
}

pub(super) fn read(lines: &mut Lines<'_>, options: &ReadOptions) -> Parsed<MultiLabelData> {
    let (mut all, mut filled, mut has_tags) = (String::new(), 0, false);
    while lines.advance()? {
        let (text, line) = (lines.text(), lines.number());
        filled += usize::from(!text.trim_matches(SPACES).is_empty());
        has_tags = has_tags || has_label(text);
        (options.limits.check(Limit::Rows, filled)).map_err(|fault| fault.at_line(line))?;
        all.try_reserve(text.len() + 1)?;
        all.extend((line > 1).then_some(if lines.follows_return() { '\r' } else { '\n' }));
        all += text;
    }
    let rows = Texts {
        all: all.trim_end_matches(|it| it == '\n' || SPACES.contains(&it)),
        keeps_gaps: options.is_for_prediction(),
    };
    if !options.exact_spelling {
        rows.require_separate_labels(options.labels_in_training().unwrap_or_default())?;
    }
    // In a test file with no label at all, they are unknown.
    let reads_tags = !options.unlabelled && (has_tags || options.like.is_none());
    let given = options.text.iter().map(String::as_str);
    let names: Vec<&str> = match options.like {
        Some(_) => options.text_in_training().collect(),
        None => given.collect(),
    };
    let text = match names[..] {
        [] => UNNAMED_TEXT,
        [name] => name,
        _ => refuse!("a fastText file has one text column, not {}", names.len()),
    };
    let tags = if text == TAGS { PREFIX } else { TAGS };
    let own = ReadOptions {
        tags: reads_tags.then(|| tags.into()),
        text: vec![text.into()],
        ignore: vec![tags.into()],
        like: options.like.clone(),
        limits: options.limits,
        merge_rows: options.merge_rows,
        exact_spelling: options.exact_spelling,
        ..ReadOptions::new()
    };
    let source = Source {
        header_line: Some(1),
        bytes: lines.bytes(),
        tag_prefix: Some(PREFIX),
        ..Source::default()
    };
    let mut table = Table::of_names(&[text, tags], source)?;
    for (text, line) in rows.lines() {
        let cells = cells(text).map_err(|fault| fault.at_line(line))?;
        table.push_row(cells.iter().map(|cell| Cell::Text(cell)), line)?;
    }
    drop(all);
    table::read(&table, &own)
}

/// doccano writes a line that holds a comma or a quote as a cell of CSV.
fn unquoted(line: &str) -> Cow<'_, str> {
    match line.strip_prefix('"').and_then(|it| it.strip_suffix('"')) {
        Some(inside) if has_label(inside) && !inside.replace("\"\"", "").contains('"') => {
            inside.replace("\"\"", "\"").into()
        }
        _ => line.into(),
    }
}

/// A line's text, and its label words.
fn cells(line: &str) -> Parsed<[String; 2]> {
    let (mut text, mut labels) = (String::new(), String::new());
    for word in unquoted(line.trim_matches(SPACES)).split(SPACES) {
        match word {
            "" => {}
            PREFIX => refuse!("`__label__` has no name after it: remove the space, or the word"),
            _ if word.starts_with(PREFIX) => labels += word,
            _ if has_label(word) => {
                refuse!("a quote stands before a label, and does not end with the line: remove it")
            }
            _ => text.extend([if text.is_empty() { "" } else { " " }, word]),
        }
    }
    Ok([text, labels])
}

/// The file's text, in which a CR alone ends a line only if no LF does.
struct Texts<'a> {
    all: &'a str,
    /// Whether an empty line is a row, since each line needs its prediction.
    keeps_gaps: bool,
}

impl Texts<'_> {
    /// Refuses a label that a no-break or a wide space seems to have joined to the words after it.
    fn require_separate_labels(&self, trained: &[String]) -> Parsed<()> {
        let mut known: HashSet<&str> = trained.iter().map(String::as_str).collect();
        let mut spaced = Vec::new();
        for (text, line) in self.lines() {
            for label in text.split(SPACES).filter_map(|it| it.strip_prefix(PREFIX)) {
                known.insert(label);
                spaced.extend(label.split_once(char::is_whitespace).zip(Some(line)));
            }
        }
        for ((start, rest), line) in spaced {
            if !rest.is_empty() && (known.contains(start) || rest.contains(PREFIX)) {
                let start = quoted(start);
                let cause = format!(
                    "the space after the label {start} is not an ASCII one, so the next word is part of the label: \
                     replace the space, or use the option `exact_spelling`"
                );
                return Err(Fault::new(cause).at_line(line));
            }
        }
        Ok(())
    }

    /// Each row's text and line.
    fn lines(&self) -> impl Iterator<Item = (&str, usize)> {
        let end = if self.all.contains('\n') { '\n' } else { '\r' };
        let lines = self.all.split_terminator(end);
        (lines.zip(1..))
            .filter(|(text, _)| self.keeps_gaps || !text.trim_matches(SPACES).is_empty())
    }
}
