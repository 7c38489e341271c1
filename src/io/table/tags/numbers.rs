//! Whether the numbers in a column of tags name labels, or say which labels a row has.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::form::Form;
use super::words::value;
use crate::io::coding::label_word;

/// The number of labels, if the lists are multi-hot like `[1, 0, 1]`, and not ids like `[0, 1]`.
///
/// Ids do not repeat within a list, and lists of them differ in length.
pub(super) fn multi_hot_length(forms: &[Form<'_>], separator: char) -> Option<usize> {
    let (mut lists, mut repeating, mut strays, mut length) = (0, 0, 0, None);
    let (mut is_even, mut is_small, mut is_only_zero_one) = (true, true, true);
    for form in forms {
        let items = form.items(separator);
        if matches!(form, Form::Keyed(_)) && !items.is_empty() {
            return None;
        }
        if items.iter().any(|it| !it.is_empty() && value(it).is_none()) {
            strays += 1;
            continue;
        }
        let mut seen = HashSet::new();
        let mut repeats = false;
        for number in items.iter().filter_map(|item| value(item)) {
            is_small &= number.abs() <= 1.0;
            repeats |= !seen.insert(number.to_bits());
        }
        if !items.is_empty() {
            (lists, repeating) = (lists + 1, repeating + usize::from(repeats));
            is_even &= *length.get_or_insert(items.len()) == items.len();
            is_only_zero_one &= items == ["0", "1"];
        }
    }
    length.filter(|&length| match (is_even, is_small) {
        // Reading the lists will then point to the cell that is none.
        _ if strays > 0 => is_small && repeating >= strays,
        (true, true) => length > 1 && !is_only_zero_one,
        (true, false) => 2 * repeating > lists,
        (false, true) => repeating > 0,
        (false, false) => false,
    })
}

/// Splits `0110` into its digits, if every cell is such a row of bits.
pub(super) fn spread_bits(forms: &mut [Form<'_>]) {
    let bits = |form: &Form<'_>| match form {
        Form::Plain(text) if text.bytes().all(|byte| b"01".contains(&byte)) => Some(text.len()),
        _ => None,
    };
    let length = forms
        .first()
        .and_then(bits)
        .filter(|&length| length > 1 && length.max(forms.len()) > 2);
    let is_no_id = |form: &Form<'_>| form.joined().is_some_and(|text| text.starts_with('0'));
    if length.is_some()
        && forms.iter().all(|form| bits(form) == length)
        && forms.iter().any(is_no_id)
    {
        for form in forms {
            let text = form.joined().unwrap_or_default();
            *form = Form::Items(text.split_inclusive(['0', '1']).map(Into::into).collect());
        }
    }
}

fn entries<'a>(forms: &'a [Form<'_>]) -> impl Iterator<Item = &'a [(String, String)]> {
    forms.iter().filter_map(|form| match form {
        Form::Keyed(entries) if !entries.is_empty() => Some(&entries[..]),
        _ => None,
    })
}

fn values(forms: &[Form<'_>]) -> impl Iterator<Item = f64> {
    entries(forms).flatten().filter_map(|entry| value(&entry.1))
}

/// Whether the values in cells like `{'a': 1, 'b': 0}` say yes and no. Other whole numbers are counts.
pub(super) fn are_flags(forms: &[Form<'_>]) -> bool {
    values(forms).all(|number| number == 0.0 || number.abs() == 1.0)
}

/// Whether some such cell says that it lacks a tag.
pub(super) fn have_denials(forms: &[Form<'_>]) -> bool {
    values(forms).any(|number| number <= 0.0)
}

/// Turns PostgreSQL's `{t,f}` and R's `c(T, F)` into 1s and 0s, if every list is such a one.
pub(super) fn spell_out_initials(forms: &mut [Form<'_>]) {
    let is_initials = |form: &Form<'_>| {
        !matches!(form, Form::Plain(_) | Form::Keyed(_))
            && form
                .items(',')
                .iter()
                .all(|it| ["t", "f", "T", "F", ""].contains(it))
    };
    if forms.iter().all(is_initials) && forms.iter().any(|form| form.items(',').len() > 1) {
        let digit =
            |initial: &str| label_word(initial).map_or("".into(), |it| it.to_string().into());
        for form in forms {
            *form = Form::Items(form.items(',').into_iter().map(digit).collect());
        }
    }
}

/// Whether each cell scores the same tags, so that the keys say nothing.
pub(super) fn have_same_keys(forms: &[Form<'_>]) -> bool {
    let keys = |list: &[(String, String)]| BTreeSet::from_iter(list.iter().map(|it| it.0.clone()));
    let first = entries(forms).next().map(keys).unwrap_or_default();
    let same = entries(forms).filter(|list| keys(list) == first).count();
    first.len() > 1 && same > 1 && same == forms.len()
}

/// Whether every tag ends in a fraction, as `a:0.9` does, and some name has two of them.
pub(super) fn have_joined_scores(forms: &[Form<'_>], separator: char) -> bool {
    let is_fraction = |text: &str| text.contains('.') && value(text).is_some_and(|it| it <= 1.0);
    let (mut scores, mut varies) = (HashMap::new(), false);
    for item in forms.iter().flat_map(|form| form.items(separator)) {
        match item.rsplit_once([':', '=']) {
            Some((name, score)) if score.trim() == "1" || is_fraction(score.trim()) => {
                varies |= *scores.entry(name).or_insert(score) != score;
            }
            _ => return false,
        }
    }
    varies
}
