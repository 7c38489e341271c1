//! Which character separates the tags in plain text, and splitting there.

use std::collections::{HashMap, HashSet};

use super::printed_lists::value;
use crate::error::quoted;

/// It stands for a column in which each cell is one tag.
pub(super) const NO_SEPARATOR: &str = "\0";
/// These separate tags wherever they occur.
pub(super) const USUAL: [char; 4] = [',', ';', '|', '\n'];
/// These seldom occur inside a name.
const RARE_IN_NAMES: &str = "\t#+^~*@$=!%，、；｜،•·";
/// These also occur in `TCP/IP`, `R&D` and `sports>tennis`.
const IN_NAMES: &str = "/／\\&:>";
/// These make one name of two words, as in `non-toxic`, far more often than they separate.
const IN_WORDS: &str = "-_.";

/// The tags in `text`. One in quotes, or a remark as in `pain (arm, leg)`, may hold the separator.
pub(super) fn pieces<'a>(text: &'a str, separator: &str) -> Vec<&'a str> {
    let (mut found, mut rest) = (Vec::new(), text.trim_start());
    while !rest.is_empty() {
        let (piece, after) =
            quoted_piece(rest, separator).unwrap_or_else(|| bare_piece(rest, separator));
        found.extend(Some(piece.trim()).filter(|piece| !piece.is_empty()));
        rest = after.strip_prefix(separator).unwrap_or(after).trim_start();
    }
    found
}

fn quoted_piece<'a>(text: &'a str, separator: &str) -> Option<(&'a str, &'a str)> {
    let quote = text.chars().next().filter(|first| "\"'".contains(*first))?;
    let (piece, after) = text[1..].split_once(quote)?;
    let after = match after.starts_with(separator) {
        true => after,
        false => after.trim_start_matches(' '),
    };
    (after.is_empty() || after.starts_with(separator)).then_some((piece, after))
}

fn bare_piece<'a>(text: &'a str, separator: &str) -> (&'a str, &'a str) {
    let first = separator.chars().next().unwrap_or_default();
    let mut end = 0;
    while let Some(at) = text[end..].find([first, '(']) {
        end += at;
        if text[end..].starts_with(separator) {
            return text.split_at(end);
        }
        if !text[end..].starts_with('(') {
            end += first.len_utf8();
            continue;
        }
        end += 1;
        let remark = &text[end..];
        if remark.starts_with(char::is_alphanumeric)
            && let Some(at) = remark.find(['(', ')'])
        {
            end += if remark[at..].starts_with(')') { at } else { 0 };
        }
    }
    (text, "")
}

fn cut_at(text: &str, separator: char) -> Vec<&str> {
    pieces(text, separator.encode_utf8(&mut [0; 4]))
}

pub(super) fn separates(text: &str, separator: char) -> bool {
    text.contains(separator)
        && !matches!(cut_at(text, separator)[..], [only] if only.contains(separator))
}

/// What the values say of a separator, when none of the usual ones occurs.
pub(super) enum Guess<'a> {
    /// Each value is one tag.
    None,
    Sure(char),
    /// The character may separate the tags in this value.
    Doubtful(char, &'a str),
}

/// A character separates tags if the parts around it recur with other parts and in other positions.
///
/// `known` are the training data's tags. With `is_one_of_several` columns, one tag to a cell is
/// the rule, so that sharing a word is no ground for doubt.
pub(super) fn guess<'a>(
    values: &[&'a str],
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
    fn new(values: &[&'a str], known: &'a [String], separator: char) -> Self {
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
            let parts = match is_name {
                true => vec![text],
                false => cut_at(text, separator),
            };
            (parts.iter()).for_each(|part| *split.counts.entry(part).or_default() += 1);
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

/// Among more tags, some pair always stands together by chance.
const FEW_TAGS: usize = 50;

/// Checks that `separator` cuts the `texts` into whole tags. If not, it gives the place of one text and the cause.
/// `known` are the training data's tags.
pub(super) fn separator_fault(
    texts: &[&str],
    separator: char,
    known: &[String],
) -> Option<(usize, String)> {
    let has_hash = |text: &&str| text.contains(";#") && !text.starts_with('#');
    if let Some(at) = texts.iter().position(has_hash).filter(|_| separator == ';') {
        let cause = "`;#` seems to be the separator: say so with the option `tag_separator`";
        return Some((at, cause.into()));
    }
    let lists = Vec::from_iter(texts.iter().map(|text| cut_at(text, separator)));
    let tags: HashSet<&str> = lists.iter().flatten().copied().collect();
    let is_known = |tag: &str| known.iter().any(|it| it == tag);
    if separator == ','
        && known.is_empty()
        && let Some((at, choice)) = choice_with_comma(texts, &lists, tags.len())
    {
        let cause = format!(
            "{} seems to be one tag that holds a comma: put it in quotes, or if each comma separates two tags, set the \
             option `tag_separator` to a comma",
            quoted(&choice)
        );
        return Some((at, cause));
    }
    let joins_tags = |tag: &&&str| {
        let is_joint =
            |it: char| tag.contains(it) && tag.split(it).all(|part| tags.contains(part.trim()));
        !is_known(tag) && ['/', '\\', '+', '&'].into_iter().any(is_joint)
    };
    let mut few = lists.iter().enumerate().filter(|_| tags.len() <= FEW_TAGS);
    let (at, tag) = few.find_map(|(at, list)| Some((at, list.iter().find(joins_tags)?)))?;
    let cause = format!(
        "{} may be one tag, or several with another separator: write all with {separator:?}, or if it is one, set the \
         option `tag_separator` to that",
        quoted(tag)
    );
    Some((at, cause))
}

/// A survey form joins its choices by commas, even `Cold, dry air`. The second part then always follows the first.
fn choice_with_comma(texts: &[&str], lists: &[Vec<&str>], ntags: usize) -> Option<(usize, String)> {
    // For each piece, what always stands before it, and how many different cells have it.
    let mut before: HashMap<&str, (Option<&str>, usize)> = HashMap::new();
    for list in lists {
        for (at, piece) in list.iter().enumerate() {
            let previous = at.checked_sub(1).map(|at| list[at]);
            let (usual, cells) = before.entry(piece).or_insert((previous, 0));
            (*usual, *cells) = (usual.filter(|_| *usual == previous), *cells + 1);
        }
    }
    let is_lower_case = |piece: &str| {
        let word = piece.split(' ').next().unwrap_or_default();
        word.starts_with(char::is_lowercase) && !word.contains(char::is_uppercase)
    };
    let are_capitalised = (lists.iter()).all(|it| it.first().is_none_or(|it| !is_lower_case(it)));
    let is_choice = |pair: &&[&str]| {
        let (usual, cells) = before[pair[1]];
        let is_inseparable = ntags <= FEW_TAGS && cells > 2 && cells == before[pair[0]].1;
        usual.is_some() && (is_inseparable || (are_capitalised && is_lower_case(pair[1])))
    };
    for (at, list) in lists.iter().enumerate() {
        for choice in list.windows(2).filter(is_choice).map(|it| it.join(", ")) {
            if texts[at].contains(&choice) {
                return Some((at, choice));
            }
        }
    }
    None
}
