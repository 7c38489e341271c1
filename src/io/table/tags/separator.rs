//! Which character separates the tags in plain text, and splitting there.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::words::value;

/// These separate tags wherever they occur.
pub(super) const USUAL: [char; 4] = [',', ';', '|', '\n'];
/// These seldom occur inside a name.
const RARE_IN_NAMES: &str = "\t#+^~*@$=!%，、；｜،•·";
/// These also occur in `TCP/IP`, `R&D` and `sports>tennis`.
const IN_NAMES: &str = "/／\\&:>";
/// These make one name of two words, as in `non-toxic`, far more often than they separate.
const IN_WORDS: &str = "-_.";

/// The tags in `text`. One in quotes, or a remark as in `pain (arm, leg)`, may hold the separator.
pub(super) fn pieces(text: &str, separator: char) -> Vec<&str> {
    let (mut found, mut rest) = (Vec::new(), text.trim_start());
    while !rest.is_empty() {
        let (piece, after) =
            quoted_piece(rest, separator).unwrap_or_else(|| bare_piece(rest, separator));
        found.extend(Some(piece.trim()).filter(|piece| !piece.is_empty()));
        rest = after.strip_prefix(separator).unwrap_or(after).trim_start();
    }
    found
}

fn quoted_piece(text: &str, separator: char) -> Option<(&str, &str)> {
    let quote = text.chars().next().filter(|first| "\"'".contains(*first))?;
    let (piece, after) = text[1..].split_once(quote)?;
    let after = after.trim_start_matches(|c| c == ' ' && c != separator);
    (after.is_empty() || after.starts_with(separator)).then_some((piece, after))
}

fn bare_piece(text: &str, separator: char) -> (&str, &str) {
    let mut end = 0;
    while let Some(at) = text[end..].find([separator, '(']) {
        end += at;
        if text[end..].starts_with(separator) {
            return text.split_at(end);
        }
        end += 1;
        let remark = &text[end..];
        let length = remark
            .find(['(', ')'])
            .filter(|&at| remark[at..].starts_with(')'));
        end += length
            .filter(|_| remark.starts_with(char::is_alphanumeric))
            .unwrap_or(0);
    }
    (text, "")
}

pub(super) fn separates(text: &str, separator: char) -> bool {
    text.contains(separator)
        && !matches!(pieces(text, separator)[..], [only] if only.contains(separator))
}

/// What the values say of a separator, when none of the usual ones occurs.
pub(super) enum Guess<'a> {
    /// Each value is one tag.
    None,
    Sure(char),
    /// The character may separate the tags in this value.
    Doubtful(char, &'a str),
}

/// A character separates tags if the parts around it recur in other company and other places.
///
/// `known` are the training data's tags. With `is_one_of_several` columns, one tag to a cell is
/// the rule, so that sharing a word is no ground for doubt.
pub(super) fn guess<'a>(
    values: &BTreeSet<&'a str>,
    known: &'a [String],
    is_one_of_several: bool,
) -> Guess<'a> {
    let mut doubt = Guess::None;
    let candidates = [RARE_IN_NAMES, IN_NAMES, " ", IN_WORDS];
    for candidate in candidates.into_iter().flat_map(str::chars) {
        let is_free = || !known.iter().any(|tag| tag.contains(candidate));
        if values.iter().any(|it| it.contains(candidate)) && is_free() {
            match Split::new(values, known, candidate).verdict(is_one_of_several) {
                sure @ Guess::Sure(_) => return sure,
                found if matches!(doubt, Guess::None) => doubt = found,
                _ => {}
            }
        }
    }
    doubt
}

/// The values as one character would split them.
struct Split<'a> {
    separator: char,
    /// The values of more than one part.
    joined: Vec<(&'a str, Vec<&'a str>)>,
    /// The number of values that each part is in.
    counts: HashMap<&'a str, usize>,
    /// The parts that start some value, and those that are all of one.
    first: HashSet<&'a str>,
    alone: HashSet<&'a str>,
    known: HashSet<&'a str>,
    /// Whether some values end in the character and others do not, as `C#` does.
    ends_names: bool,
    /// Whether every value starts with it, as in `#a #b`.
    leads: bool,
}

impl<'a> Split<'a> {
    fn new(values: &BTreeSet<&'a str>, known: &'a [String], separator: char) -> Self {
        let known: HashSet<&str> = known.iter().map(String::as_str).collect();
        let ending = values.iter().filter(|it| it.ends_with(separator)).count();
        let mut split = Self {
            separator,
            joined: Vec::new(),
            counts: known.iter().map(|&tag| (tag, 1)).collect(),
            first: known.clone(),
            alone: known.clone(),
            known,
            ends_names: 0 < ending && ending < values.len(),
            leads: values.iter().all(|it| it.starts_with(separator)),
        };
        for &text in values {
            let is_name = split.ends_names && text.ends_with(separator);
            let parts = if is_name {
                vec![text]
            } else {
                pieces(text, separator)
            };
            parts
                .iter()
                .for_each(|part| *split.counts.entry(part).or_default() += 1);
            split.first.extend(parts.first());
            match parts.len() {
                0 | 1 => split.alone.extend(parts),
                _ => split.joined.push((text, parts)),
            }
        }
        split
    }

    fn verdict(&self, is_one_of_several: bool) -> Guess<'a> {
        let recurs = |part: &&str| self.counts[part] > 1;
        let is_alone = |part: &&str| self.alone.contains(part);
        let moves = |parts: &[&str]| parts[1..].iter().any(|part| self.first.contains(part));
        let count =
            |holds: &dyn Fn(&[&str]) -> bool| self.joined.iter().filter(|it| holds(&it.1)).count();
        let all = |holds: &dyn Fn(&[&str]) -> bool| count(holds) == self.joined.len();
        let are_known =
            !self.known.is_empty() && all(&|parts| parts.iter().all(|it| self.known.contains(it)));
        let is_symbol = RARE_IN_NAMES.contains(self.separator) || IN_NAMES.contains(self.separator);
        let crossed = count(&|parts| parts.iter().all(recurs));
        let combine = self.joined.len() > 1
            && 2 * count(&moves) >= self.joined.len()
            && 2 * crossed > self.joined.len();
        let is_sure = match self.separator {
            _ if are_known && self.leads => return Guess::Sure(self.separator),
            _ if self.joined.is_empty() || self.ends_names || IN_WORDS.contains(self.separator) => {
                false
            }
            // `1:3` may be a ratio, or R's run from 1 to 3.
            ':' if all(&|parts| parts.iter().all(|part| value(part).is_some())) => false,
            _ if are_known => true,
            ' ' => all(&|parts| parts.iter().all(|part| value(part).is_some())),
            '#' if self.leads => true,
            _ => is_symbol && combine && all(&|parts| parts.iter().any(recurs)),
        };
        let is_doubtful = |parts: &[&str]| match self.separator {
            symbol if IN_WORDS.contains(symbol) => combine && parts.iter().all(is_alone),
            _ if is_one_of_several => parts.iter().all(is_alone),
            symbol if IN_NAMES.contains(symbol) => {
                moves(parts) || (2 * crossed >= self.joined.len() && parts.iter().all(recurs))
            }
            _ => parts.iter().any(recurs),
        };
        match self.joined.iter().find(|it| is_doubtful(&it.1)) {
            _ if is_sure => Guess::Sure(self.separator),
            Some((text, _)) => Guess::Doubtful(self.separator, text),
            None => Guess::None,
        }
    }
}
