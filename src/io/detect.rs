//! Telling a file's format from its content and its name.

use std::path::Path;

use super::fasttext::has_label;
use super::fault::Parsed;
use super::lines::Lines;
use super::{Format, ReadOptions};

/// How many lines are looked at for a sign of the format.
const LOOKAHEAD: usize = 1000;

/// Content that can be only one format wins over the name.
pub(super) fn format(
    lines: &mut Lines<'_>,
    path: Option<&Path>,
    options: &ReadOptions,
) -> Parsed<Format> {
    let named = path.and_then(|path| Format::of_name(path).ok());
    for skipped in 0..LOOKAHEAD {
        let Some(line) = lines.peek(skipped)?.map(str::trim_start) else {
            break;
        };
        let first = line
            .split([' ', '\t', '\'', '"'])
            .next()
            .unwrap_or_default();
        if (["@relation", "@attribute"].iter()).any(|word| first.eq_ignore_ascii_case(word)) {
            return Ok(Format::Arff);
        }
        if is_json(line) && !options.no_header {
            return Ok(Format::JsonLines);
        }
        // The names or the cells of a table may start with `__label__` too.
        if has_label(line)
            && !options.locates_labels()
            && !matches!(named, Some(Format::Csv | Format::Tsv))
        {
            return Ok(Format::FastText);
        }
        let uncommented = line.split(['#', '%']).next().unwrap_or_default();
        let is_label_list = |word: &&str| word.bytes().all(|b| b"0123456789,.+-".contains(&b));
        match (uncommented.split_whitespace()).find(|word| !is_label_list(word)) {
            Some(word) if is_pair(word) => return Ok(Format::Libsvm),
            Some(_) => break,
            None => {}
        }
    }
    // As a table, such a file would be refused for want of an option.
    if options.needs_labels() && matches!(named, None | Some(Format::Csv | Format::Tsv)) {
        for skipped in 0..LOOKAHEAD {
            if lines
                .peek(skipped)?
                .is_some_and(|line| line.split_whitespace().take(1).any(has_label))
            {
                return Ok(Format::FastText);
            }
        }
    }
    Ok(named.unwrap_or(Format::Csv))
}

/// A whole JSON document counts too, so that its reader can say what it needs instead.
fn is_json(line: &str) -> bool {
    let is_object = line
        .strip_prefix('{')
        .is_some_and(|rest| rest.trim_start().starts_with('"') && rest.contains(':'));
    is_object || ["{", "["].contains(&line.trim_end()) || line.starts_with("[{\"")
}

fn is_pair(word: &str) -> bool {
    word.split_once(':').is_some_and(|(index, value)| {
        let is_index = !index.is_empty() && index.bytes().all(|byte| byte.is_ascii_digit());
        (is_index || index == "qid") && value.parse::<f64>().is_ok()
    })
}
