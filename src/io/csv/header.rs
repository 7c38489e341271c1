//! Finding a table's delimiter and its header, which may have a title above it.

use std::cmp::Reverse;
use std::collections::HashSet;

use wildmatch::WildMatch;

use super::headless::is_first_row_as_in_training;
use super::records::{Record, Records};
use crate::data::coding::spelling::unaccented;
use crate::data::{Column, Schema};
use crate::io::ReadOptions;
use crate::io::fault::{Parsed, refuse};
use crate::io::names::pattern;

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

/// The names that the options lead one to expect in the header.
#[derive(Default)]
struct Wanted {
    folded: HashSet<String>,
    patterns: Vec<WildMatch>,
}

impl Wanted {
    fn new(options: &ReadOptions) -> Self {
        let mut names = wanted_names(options);
        // A row can pass for the header by holding labels, as tags or as the numbers 0 and 1.
        let labels = options.like.as_ref().and_then(Schema::label_names);
        let is_column = |name: &str| {
            options
                .text_in_training()
                .chain(options.id_column())
                .any(|it| it == name)
        };
        let labels = labels
            .into_iter()
            .flatten()
            .filter(|label| !is_column(label));
        labels.for_each(|label| _ = names.remove(label.as_str()));
        let given = given_names(options).filter(|name| names.contains(name));
        Self {
            patterns: given.filter_map(pattern).collect(),
            folded: names.into_iter().map(unaccented).collect(),
        }
    }

    /// How many of them a record has.
    fn count_in(&self, record: &Record<'_>) -> usize {
        let names = record.filled().map(unaccented);
        let exact: HashSet<String> = names.filter(|name| self.folded.contains(name)).collect();
        let is_found = |pattern: &&WildMatch| record.filled().any(|name| pattern.matches(name));
        exact
            .len()
            .max(self.patterns.iter().filter(is_found).count())
    }
}

/// Where a table starts, with the delimiter set.
pub(super) struct Start<'a> {
    /// The records from the start of the text.
    pub(super) top: Records<'a>,
    /// Those from the header on, unless there is none.
    pub(super) header: Option<Records<'a>>,
    /// The number of cells in the header, or else in most rows.
    pub(super) width: usize,
}

pub(super) fn find<'a>(text: &'a str, options: &'a ReadOptions) -> Parsed<Start<'a>> {
    let mut top = Records {
        rest: text,
        line: 1,
        delimiter: b',',
        unquoted_width: None,
        limits: &options.limits,
    };
    let declared = take_excel_hint(&mut top);
    let chosen = (options.delimiter.map(|delimiter| delimiter as u8)).or(declared);
    let wanted = if options.no_header {
        Wanted::default()
    } else {
        Wanted::new(options)
    };
    let mut by_delimiter = Vec::new();
    for delimiter in chosen.map_or(DELIMITERS.to_vec(), |delimiter| vec![delimiter]) {
        by_delimiter.push(candidates(Records { delimiter, ..top }, &wanted)?);
    }
    let shaped = || by_shape(&by_delimiter, top);
    let is_row = |line: &&Candidate<'_>| is_first_row_as_in_training(line.start, options);
    let headless = match options.no_header {
        true => Some(require_one_delimiter(shaped()?, &by_delimiter)?),
        false => shaped().ok().filter(is_row),
    };
    let line = match headless.or_else(|| by_names(&by_delimiter)) {
        Some(line) => line,
        None => shaped()?,
    };
    top.delimiter = line.start.delimiter;
    Ok(Start {
        top,
        header: headless.is_none().then_some(line.start),
        width: line.width,
    })
}

/// With no header to go by, `1,a;b` and `1,5;b` look alike.
fn require_one_delimiter<'a, 'c>(
    chosen: &'c Candidate<'a>,
    by_delimiter: &[Vec<Candidate<'a>>],
) -> Parsed<&'c Candidate<'a>> {
    let splits_evenly = |lines: &Vec<Candidate<'_>>| {
        let is_even = |it: &Candidate<'_>| it.width > 1 && it.width == lines[0].width;
        lines.first().is_some_and(|it| it.start.delimiter == b',') && lines.iter().all(is_even)
    };
    if chosen.start.delimiter == b';' && by_delimiter.iter().any(splits_evenly) {
        refuse!("commas and semicolons both split the lines evenly: use the option `delimiter`");
    }
    Ok(chosen)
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

fn given_names(options: &ReadOptions) -> impl Iterator<Item = &str> {
    let lists = [
        &options.labels,
        &options.ignore,
        &options.categorical,
        &options.as_features,
        &options.text,
    ];
    let names = lists
        .into_iter()
        .flatten()
        .chain(&options.tags)
        .map(String::as_str);
    let tags = options.tags.iter().flat_map(|list| list.split(','));
    (names.chain(tags).chain(options.row_name_columns())).map(str::trim)
}

/// The column names that the options and the training data lead one to expect.
pub(super) fn wanted_names(options: &ReadOptions) -> HashSet<&str> {
    let schema = options.like.as_ref();
    let labels = schema.and_then(Schema::label_names).unwrap_or_default();
    let features = schema.and_then(Schema::columns).unwrap_or_default();
    let names = given_names(options).chain(labels.iter().map(String::as_str));
    (names.chain(features.iter().map(Column::name)))
        .map(str::trim)
        .collect()
}

/// Each line is tried as the start of a record, since a title may have a stray quote.
fn candidates<'a>(top: Records<'a>, wanted: &Wanted) -> Parsed<Vec<Candidate<'a>>> {
    let (mut found, mut record, mut next) = (Vec::new(), Record::default(), top);
    let mut searched = 0;
    for line in top.rest.split_inclusive('\n') {
        let mut start = next;
        (next.rest, next.line) = (&next.rest[line.len()..], next.line + 1);
        let is_filler = |byte| b" \n\"".contains(&byte) || DELIMITERS.contains(&byte);
        if line.bytes().all(is_filler) && line.matches('"').count() % 2 == 0 {
            continue;
        }
        // In TSV, a line of several cells stands for itself if its quotes make no record.
        let tabs = line.matches('\t').count();
        let mut read = { start }.next(&mut record);
        if read.is_err() && top.delimiter == b'\t' && tabs > 0 {
            start.unquoted_width = Some(tabs + 1);
            read = { start }.next(&mut record);
        }
        match read {
            Ok(_) => found.push(Candidate {
                start,
                width: record.cells.len(),
                filled: record.filled().count(),
                matches: wanted.count_in(&record),
            }),
            Err(fault) if fault.is_limit() => return Err(fault),
            Err(_) => {}
        }
        searched += 1;
        let is_complete = |it: &Candidate<'_>| it.matches == wanted.folded.len() && it.matches > 1;
        if searched == SEARCHED_LINES || found.last().is_some_and(is_complete) {
            break;
        }
    }
    Ok(found)
}

/// The first line with the most of the wanted names.
fn by_names<'a, 'c>(by_delimiter: &'c [Vec<Candidate<'a>>]) -> Option<&'c Candidate<'a>> {
    let matching = by_delimiter.iter().flatten().filter(|it| it.matches > 0);
    let rank = |it: &&Candidate<'_>| {
        (
            Reverse(it.matches),
            it.filled < 2,
            it.start.line,
            Reverse(it.filled),
        )
    };
    matching.min_by_key(rank)
}

/// The first nearly full line of the usual width, by the delimiter that gives most lines one width.
fn by_shape<'a, 'c>(
    by_delimiter: &'c [Vec<Candidate<'a>>],
    top: Records<'a>,
) -> Parsed<&'c Candidate<'a>> {
    let mut best: Option<(usize, &Candidate<'a>)> = None;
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
            best = Some((share(usual), header));
        }
    }
    // Failing that, the table has one column.
    let first = by_delimiter.iter().find_map(|lines| lines.first());
    match (best, first) {
        (Some((_, header)), _) => Ok(header),
        (None, Some(first)) => Ok(first),
        (None, None) => {
            { top }.next(&mut Record::default())?;
            refuse!("the file has no header")
        }
    }
}
