//! Noticing that the usual separator which a column holds does not cut its cells into their tags.

use std::collections::{HashMap, HashSet};

use super::separator::pieces;
use crate::error::quoted;

/// Among more tags, some pair always stands together by chance.
const FEW_TAGS: usize = 50;

/// The place of a doubtful text among `texts`, and the doubt. `known` are the training data's tags.
pub(super) fn doubt(texts: &[&str], separator: char, known: &[String]) -> Option<(usize, String)> {
    let has_hash = |text: &&str| text.contains(";#") && !text.starts_with('#');
    if let Some(at) = texts.iter().position(has_hash).filter(|_| separator == ';') {
        return Some((
            at,
            "`;#` seems to be the separator: replace it with one character, such as `;`".into(),
        ));
    }
    let lists = Vec::from_iter(texts.iter().map(|text| pieces(text, separator)));
    let tags: HashSet<&str> = lists.iter().flatten().copied().collect();
    let is_known = |tag: &str| known.iter().any(|it| it == tag);
    if separator == ','
        && let Some((at, choice)) =
            choice_with_comma(texts, &lists, tags.len()).filter(|_| known.is_empty())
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
    let mut few = lists
        .iter()
        .enumerate()
        .take_while(|_| tags.len() <= FEW_TAGS);
    let (at, tag) = few.find_map(|(at, list)| Some((at, list.iter().find(joins_tags)?)))?;
    let cause = format!(
        "{} may be one tag, or several with another separator: write all with {separator:?}, or if it is one, set the \
         option `tag_separator` to that",
        quoted(tag)
    );
    Some((at, cause))
}

/// A form joins its choices by commas, even `Cold, dry air`. The second part then always follows the first.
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
        piece.starts_with(char::is_lowercase)
            && !piece
                .split(' ')
                .take(1)
                .any(|it| it.contains(char::is_uppercase))
    };
    let are_capitalised = lists
        .iter()
        .filter_map(|list| list.first())
        .all(|first| !is_lower_case(first));
    let is_choice = |pair: &&[&str]| {
        let (usual, cells) = before[pair[1]];
        let is_inseparable = ntags <= FEW_TAGS && cells > 2 && cells == before[pair[0]].1;
        usual.is_some() && (is_inseparable || (are_capitalised && is_lower_case(pair[1])))
    };
    (lists.iter().zip(texts).enumerate()).find_map(|(at, (list, text))| {
        let mut choices = list
            .windows(2)
            .filter(is_choice)
            .map(|pair| pair.join(", "));
        Some((at, choices.find(|choice| text.contains(choice))?))
    })
}
