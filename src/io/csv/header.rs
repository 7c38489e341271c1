//! Finding a table's delimiter and its header, which may have a title above it.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::records::{Record, Records};
use super::spelling::folded;
use crate::data::{Column, Schema};
use crate::io::ReadOptions;
use crate::io::fault::{Parsed, refuse};

/// Commas come late, since they also occur in the numbers and names of the other kinds.
const DELIMITERS: [u8; 4] = [b'\t', b';', b',', b'|'];
/// How many lines, not counting empty ones, are searched.
const SEARCHED_LINES: usize = 60;

/// A line that may be the header, as one delimiter splits it.
struct Candidate<'a> {
    start: Records<'a>,
    width: usize,
    filled: usize,
    /// How many of the names that the options give are in it.
    matches: usize,
}

impl<'a> Candidate<'a> {
    fn new(start: Records<'a>, record: &Record<'_>, wanted: &HashSet<String>) -> Self {
        let names = record.filled().map(folded);
        let matches: HashSet<String> = names.filter(|name| wanted.contains(name)).collect();
        Self {
            start,
            width: record.cells.len(),
            filled: record.filled().count(),
            matches: matches.len(),
        }
    }
}

/// The records from the start of the text and from the header on, with the delimiter set.
pub(super) fn find<'a>(
    text: &'a str,
    options: &'a ReadOptions,
) -> Parsed<(Records<'a>, Records<'a>)> {
    let mut top = Records {
        rest: text,
        line: 1,
        delimiter: b',',
        limits: &options.limits,
    };
    let declared = take_excel_hint(&mut top);
    let chosen = options
        .delimiter
        .map(|delimiter| delimiter as u8)
        .or(declared);
    // A row can pass for the header by holding labels, as tags or as the numbers 0 and 1.
    let labels = options.like.as_ref().and_then(Schema::label_names);
    let mut wanted = wanted_names(options);
    labels
        .into_iter()
        .flatten()
        .for_each(|label| _ = wanted.remove(label.as_str()));
    let wanted = wanted.into_iter().map(folded).collect();
    let mut by_delimiter = Vec::new();
    for delimiter in chosen.map_or(DELIMITERS.to_vec(), |delimiter| vec![delimiter]) {
        by_delimiter.push(candidates(Records { delimiter, ..top }, &wanted)?);
    }
    let header = match by_names(&by_delimiter) {
        Some(header) => header,
        None => by_shape(&by_delimiter, top)?,
    };
    top.delimiter = header.delimiter;
    Ok((top, header))
}

/// Passes over a first line `sep=;`, and gives its delimiter.
fn take_excel_hint(top: &mut Records<'_>) -> Option<u8> {
    let (first, rest) = top.rest.split_once('\n')?;
    let hint = first.trim_matches('"').strip_prefix("sep=")?;
    let delimiter = hint.bytes().next().filter(u8::is_ascii)?;
    hint.bytes().all(|byte| byte == delimiter).then(|| {
        (top.rest, top.line) = (rest, 2);
        delimiter
    })
}

/// The column names that the options and the training data lead one to expect.
pub(super) fn wanted_names(options: &ReadOptions) -> HashSet<&str> {
    let schema = options.like.as_ref();
    let lists = [&options.labels, &options.ignore, &options.categorical];
    let given = lists.into_iter().flatten().chain(&options.tags);
    let labels = schema.and_then(Schema::label_names).unwrap_or_default();
    let features = schema.and_then(Schema::columns).unwrap_or_default();
    let names = given.chain(labels).map(String::as_str);
    (names.chain(features.iter().map(Column::name)))
        .map(str::trim)
        .collect()
}

/// Each line is tried as the start of a record, since a title may have a stray quote.
fn candidates<'a>(top: Records<'a>, wanted: &HashSet<String>) -> Parsed<Vec<Candidate<'a>>> {
    let (mut found, mut record, mut next) = (Vec::new(), Record::default(), top);
    let mut searched = 0;
    for line in top.rest.split_inclusive('\n') {
        let start = next;
        (next.rest, next.line) = (&next.rest[line.len()..], next.line + 1);
        let is_filler = |byte| b" \n\"".contains(&byte) || DELIMITERS.contains(&byte);
        if line.bytes().all(is_filler) && line.matches('"').count() % 2 == 0 {
            continue;
        }
        match { start }.next(&mut record) {
            Ok(_) => found.push(Candidate::new(start, &record, wanted)),
            Err(fault) if fault.is_limit() => return Err(fault),
            Err(_) => {}
        }
        searched += 1;
        let is_complete = |it: &Candidate<'_>| it.matches == wanted.len() && it.matches > 1;
        if searched == SEARCHED_LINES || found.last().is_some_and(is_complete) {
            break;
        }
    }
    Ok(found)
}

/// The first line with the most of the wanted names.
fn by_names<'a>(by_delimiter: &[Vec<Candidate<'a>>]) -> Option<Records<'a>> {
    let matching = by_delimiter.iter().flatten().filter(|it| it.matches > 0);
    let rank = |it: &&Candidate<'_>| {
        (
            Reverse(it.matches),
            it.filled < 2,
            it.start.line,
            Reverse(it.filled),
        )
    };
    matching.min_by_key(rank).map(|it| it.start)
}

/// The first nearly full line of the usual width, by the delimiter that gives most lines one width.
fn by_shape<'a>(by_delimiter: &[Vec<Candidate<'a>>], top: Records<'a>) -> Parsed<Records<'a>> {
    let mut best: Option<(usize, Records<'a>)> = None;
    for lines in by_delimiter {
        let share = |width: usize| lines.iter().filter(|it| it.width == width).count();
        let widths = lines.iter().map(|it| it.width).filter(|&width| width > 1);
        let Some(usual) = widths.max_by_key(|&width| share(width)) else {
            continue;
        };
        let table = || lines.iter().filter(|it| it.width == usual);
        let fullest = table().map(|it| it.filled).max().unwrap_or_default();
        let header = table().find(|it| it.filled >= fullest.min(2) && 2 * it.filled > fullest);
        if let Some(header) = header
            && 2 * share(usual) >= lines.len()
            && best.is_none_or(|(most, _)| share(usual) > most)
        {
            best = Some((share(usual), header.start));
        }
    }
    // Failing that, the table has one column.
    let first = by_delimiter.iter().find_map(|lines| lines.first());
    match (best, first) {
        (Some((_, header)), _) => Ok(header),
        (None, Some(first)) => Ok(first.start),
        (None, None) => {
            { top }.next(&mut Record::default())?;
            refuse!("the file has no header")
        }
    }
}
