//! Finding a table's delimiter and its header, which may have a title above it, or be missing.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use wildmatch::WildMatch;

use super::records::{Record, Records};
use crate::data::coding::numerals::is_number;
use crate::data::coding::spelling::unaccented;
use crate::io::ReadOptions;
use crate::io::coding::label_word;
use crate::io::fault::{Parsed, refuse};
use crate::io::names::{Names, pattern};
use crate::io::table::marks::is_missing_number;

/// Commas come late, since they also occur in the numbers and names of the other kinds.
const DELIMITERS: [u8; 4] = [b'\t', b';', b',', b'|'];
/// How many lines, not counting empty ones, are searched.
const SEARCHED_LINES: usize = 60;

/// A line that may be the header, as one delimiter splits it.
struct HeaderLine<'a> {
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
        let mut names = options.wanted_names();
        // A row can pass for the header by holding labels, as tags or as the numbers 0 and 1.
        let columns = Vec::from_iter(options.text_in_training().chain(options.id_column()));
        for label in options.labels_in_training().unwrap_or_default() {
            if !columns.contains(&&**label) {
                names.remove(&**label);
            }
        }
        let given = options.given_names().into_iter();
        Self {
            patterns: given
                .filter(|it| names.contains(it))
                .filter_map(pattern)
                .collect(),
            folded: names.into_iter().map(unaccented).collect(),
        }
    }

    /// How many of them a record has.
    fn count_in(&self, record: &Record<'_>) -> usize {
        let names = record.filled().map(unaccented);
        let exact: HashSet<String> = names.filter(|name| self.folded.contains(name)).collect();
        let is_found = |pattern: &&WildMatch| record.filled().any(|name| pattern.matches(name));
        let by_pattern = self.patterns.iter().filter(is_found).count();
        exact.len().max(by_pattern)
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
    let wanted = (!options.no_header).then(|| Wanted::new(options));
    let wanted = wanted.unwrap_or_default();
    let mut by_delimiter = Vec::new();
    for delimiter in chosen.map_or(DELIMITERS.to_vec(), |delimiter| vec![delimiter]) {
        by_delimiter.push(candidates(Records { delimiter, ..top }, &wanted)?);
    }
    let shaped = || by_shape(&by_delimiter, top);
    let is_row = |line: &&HeaderLine<'_>| is_first_row_as_in_training(line.start, options);
    let headless = match options.no_header {
        true => Some(shaped()?),
        false => shaped().ok().filter(is_row),
    };
    // With no header to go by, `1,a;b` and `1,5;b` look alike.
    if options.no_header
        && headless.is_some_and(|line| line.start.delimiter == b';')
        && by_delimiter.iter().any(|lines| is_even_by_commas(lines))
    {
        refuse!("commas and semicolons both split the lines evenly: use the option `delimiter`");
    }
    let line = (headless.or_else(|| by_names(&by_delimiter))).map_or_else(shaped, Ok)?;
    top.delimiter = line.start.delimiter;
    Ok(Start {
        top,
        header: headless.is_none().then_some(line.start),
        width: line.width,
    })
}

fn is_even_by_commas(lines: &[HeaderLine<'_>]) -> bool {
    let is_even = |it: &HeaderLine<'_>| it.width > 1 && it.width == lines[0].width;
    lines.first().is_some_and(|it| it.start.delimiter == b',') && lines.iter().all(is_even)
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

/// Each line is tried as the start of a record, since a title may have a stray quote.
fn candidates<'a>(top: Records<'a>, wanted: &Wanted) -> Parsed<Vec<HeaderLine<'a>>> {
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
            Ok(_) => found.push(HeaderLine {
                start,
                width: record.cells.len(),
                filled: record.filled().count(),
                matches: wanted.count_in(&record),
            }),
            Err(fault) if fault.is_limit() => return Err(fault),
            Err(_) => {}
        }
        searched += 1;
        let is_complete = |it: &HeaderLine<'_>| it.matches == wanted.folded.len() && it.matches > 1;
        if searched == SEARCHED_LINES || found.last().is_some_and(is_complete) {
            break;
        }
    }
    Ok(found)
}

/// The first line with the most of the wanted names.
fn by_names<'a, 'c>(by_delimiter: &'c [Vec<HeaderLine<'a>>]) -> Option<&'c HeaderLine<'a>> {
    let matching = by_delimiter.iter().flatten().filter(|it| it.matches > 0);
    matching.min_by_key(|it| {
        let is_sparse = it.filled < 2;
        (
            Reverse(it.matches),
            is_sparse,
            it.start.line,
            Reverse(it.filled),
        )
    })
}

/// The first nearly full line of the usual width, by the delimiter that gives most lines one width.
fn by_shape<'a, 'c>(
    by_delimiter: &'c [Vec<HeaderLine<'a>>],
    top: Records<'a>,
) -> Parsed<&'c HeaderLine<'a>> {
    let mut best: Option<(usize, &HeaderLine<'a>)> = None;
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
    if let Some(header) = best.map(|best| best.1).or(first) {
        return Ok(header);
    }
    { top }.next(&mut Record::default())?;
    refuse!("the file has no header")
}

/// How many rows the header is compared with.
const SAMPLED_ROWS: usize = 60;

/// Whether a cell could be a number or a label.
pub(super) fn is_value(text: &str) -> bool {
    is_missing_number(text) || is_number(text) || label_word(text).is_some()
}

/// Whether the training file had no header, so that its features are named by their places, and
/// the first of these records does not have those names there.
fn is_first_row_as_in_training(mut records: Records<'_>, options: &ReadOptions) -> bool {
    let columns = options.columns_in_training().unwrap_or_default();
    let mut first = Record::default();
    if columns.is_empty() || records.next(&mut first).is_err() {
        return false;
    }
    let places = 1..=first.cells.len();
    let is_place = |name: &str| name.parse().is_ok_and(|at: usize| places.contains(&at));
    let cells: HashSet<&str> = first.filled().collect();
    let names = || columns.iter().map(|column| column.name());
    let has_names = names().all(|name| cells.contains(name));
    let header = &first.cells;
    let is_header =
        || counts_columns(header) || stands_out(header, &sample(records)) || is_in_place(header);
    names().all(is_place) && !(has_names && is_header())
}

/// Whether each number among the names is its column's place.
fn is_in_place(header: &[Cow<'_, str>]) -> bool {
    let is_right = |(name, at): (&Cow<'_, str>, usize)| !is_number(name) || *name == at.to_string();
    header.iter().zip(1..).all(is_right)
}

/// Whether the names are consecutive numbers from 0 or 1.
fn counts_columns(header: &[Cow<'_, str>]) -> bool {
    let names = || header.iter().filter(|name| !name.is_empty());
    (0..2_usize).any(|first| (names().zip(first..)).all(|(name, at)| *name == at.to_string()))
}

pub(super) fn sample(mut body: Records<'_>) -> Vec<Vec<Cow<'_, str>>> {
    let next = || {
        let mut record = Record::default();
        body.next(&mut record).ok()?.then_some(record.cells)
    };
    std::iter::from_fn(next).take(SAMPLED_ROWS).collect()
}

fn below<'a>(rows: &'a [Vec<Cow<'_, str>>], at: usize) -> impl Iterator<Item = &'a str> {
    let cells = rows.iter().filter_map(move |row| row.get(at));
    cells.map(AsRef::as_ref).filter(|it| !it.is_empty())
}

/// Whether a word stands above a column of numbers, which only a name does.
fn stands_out(header: &[Cow<'_, str>], rows: &[Vec<Cow<'_, str>>]) -> bool {
    let is_numeric = |at| below(rows, at).any(is_number) && below(rows, at).all(is_value);
    let is_word = |name: &str| !is_missing_number(name) && !is_number(name);
    (header.iter().enumerate()).any(|(at, name)| is_word(name) && is_numeric(at))
}

/// Refuses a header that is like the rows below it, unless a word in it is one of the `wanted`
/// names. `rows_above` is the number of lines before it that are as wide as it is.
pub(super) fn require_header(
    header: &[Cow<'_, str>],
    body: Records<'_>,
    rows_above: usize,
    wanted: &HashSet<&str>,
    options: &ReadOptions,
) -> Parsed<()> {
    let list: Vec<&str> = header.iter().map(AsRef::as_ref).collect();
    let names = || list.iter().copied().filter(|name| !name.is_empty());
    let is_expected = |name: &str| wanted.contains(name);
    let trained = options.columns_in_training();
    let is_confirmed = names().any(|name| is_expected(name) && !is_number(name))
        || (rows_above == 0 && (trained.is_some() || counts_columns(header)));
    let seems_row = || {
        let rows = sample(body);
        let is_fraction = |name: &str| is_number(name) && name.contains(['.', ',']);
        let recurs = |at: usize| !list[at].is_empty() && below(&rows, at).any(|it| it == list[at]);
        let are_all = |columns: Parsed<Vec<usize>>, holds: fn(&str) -> bool| {
            columns.is_ok_and(|all| !all.is_empty() && all.iter().all(|&at| holds(list[at])))
        };
        let located = Names::new(&list, options);
        let is_alike = match names().any(is_expected) {
            true => {
                rows_above > 0 || names().any(is_fraction) || are_all(located.tags(), is_number)
            }
            // The options' names are absent, which has its own message.
            false if !options.labels.is_empty() || options.tags.is_some() => false,
            false => {
                2 * names().filter(|name| is_number(name)).count() > names().count()
                    || names().any(is_fraction)
                    || are_all(located.labels(), is_value)
                    || (0..list.len()).filter(|&at| recurs(at)).count() * 2 > names().count()
            }
        };
        is_alike && !stands_out(header, &rows)
    };
    // A tag can be given for the column's name, but a true name is not also one of its values.
    let is_tag = |at: usize| {
        let is_named = |other: usize| is_expected(list[other]) && !is_number(list[other]);
        if (0..list.len()).any(|other| other != at && is_named(other)) {
            return false;
        }
        let rows = sample(body);
        let repeats = |row: &&Vec<_>| row.get(at) == header.get(at) && row[..] != *header;
        rows_above.min(1) + rows.iter().filter(repeats).count() > 1 && !stands_out(header, &rows)
    };
    let tags = (list.iter()).position(|name| options.tags.as_deref() == Some(name));
    if names().next().is_none() || (!is_confirmed && seems_row()) || tags.is_some_and(is_tag) {
        refuse!(
            "this should be the header, but it has no names, or is like the rows below: add a line \
             of column names, or use the option `no_header`, which names them `1`, `2`, ..."
        );
    }
    Ok(())
}

/// Gives a wanted name that `names` lacks to the one other name that differs from it only in case, form or accents.
pub(super) fn respell<'a>(names: &mut [Cow<'a, str>], wanted: &HashSet<&'a str>) {
    let present: HashSet<&str> = names.iter().map(AsRef::as_ref).collect();
    let mut matches: HashMap<String, (Vec<&'a str>, Vec<usize>)> = HashMap::new();
    for name in wanted.iter().filter(|name| !present.contains(**name)) {
        matches.entry(unaccented(name)).or_default().0.push(name);
    }
    for (at, name) in names.iter().enumerate() {
        if !wanted.contains(&**name)
            && let Some((_, places)) = matches.get_mut(&unaccented(name))
        {
            places.push(at);
        }
    }
    for (absent, places) in matches.values() {
        if let ([name], [at]) = (&absent[..], &places[..]) {
            names[*at] = (*name).into();
        }
    }
}
