//! fastText's lines of text, in which each word that starts with `__label__` is a tag.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use super::assemble::push;
use super::fault::{Fault, Parsed, refuse};
use super::json::Json;
use super::lines::Lines;
use super::table::cells::Decimal;
use super::table::{self, Grid, RowSource, Visitor};
use super::{Limit, ReadOptions};
use crate::data::{MultiLabelData, UNNAMED_TEXT};

const PREFIX: &str = "__label__";
const TAGS: &str = "tags";

pub(super) fn has_label(line: &str) -> bool {
    line.split_whitespace().any(|word| word.starts_with(PREFIX))
}

pub(super) fn read(lines: &mut Lines<'_>, options: &ReadOptions) -> Parsed<MultiLabelData> {
    let (mut rows, mut has_tags) = (Texts(Vec::new()), false);
    while lines.advance()? {
        let (text, line) = (lines.text(), lines.number());
        if !text.trim().is_empty() {
            has_tags |= has_label(text);
            (options.limits.check(Limit::Rows, rows.0.len() + 1))
                .and_then(|()| push(&mut rows.0, (cells(text)?, line)))
                .map_err(|fault| fault.at_line(line))?;
        }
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
        ..ReadOptions::new()
    };
    let grid = Grid {
        names: vec![text, tags],
        is_numbered: false,
        rows: &rows,
        nrows: rows.0.len(),
        bytes: lines.bytes(),
        header_line: 1,
        usual_decimal: Decimal::Point,
        lists: HashMap::new(),
    };
    table::read(&grid, &own)
}

/// A line's text, and its tags as a JSON list.
fn cells(line: &str) -> Parsed<[Cow<'static, str>; 2]> {
    let (labels, words): (Vec<&str>, Vec<&str>) =
        line.split_whitespace().partition(|word| has_label(word));
    // Some files put a comma after each label.
    let tags = labels.iter().flat_map(|word| word.split(PREFIX).skip(1));
    let tags: BTreeSet<&str> = tags.map(|tag| tag.trim_end_matches(',')).collect();
    if tags.contains("") {
        return Err(Fault::new(
            "`__label__` has no name after it: remove the space, or the word",
        ));
    }
    let tags = Json::List(tags.into_iter().map(|tag| Json::Text(tag.into())).collect());
    Ok([words.join(" ").into(), tags.to_text()?.into()])
}

/// Each row's cells and line.
struct Texts(Vec<([Cow<'static, str>; 2], usize)>);

impl RowSource for Texts {
    fn visit_rows(&self, visit: &mut Visitor<'_>) -> Parsed<()> {
        (self.0.iter()).try_for_each(|(cells, line)| visit(cells, *line))
    }
}
