//! Finding personal data in a text, however many texts have it: e-mail addresses and long numbers.

use std::ops::Range;

use crate::data::is_unspaced;
use crate::numeric::sort_by_value;

/// Phone, card and account numbers have at least this many digits, and so do dates.
const LONG_RUN: usize = 6;
/// What may part the digits of one number, as in `(555) 010-9999`.
const SEPARATORS: [char; 8] = [' ', '-', '‐', '–', '.', '/', '(', ')'];
const MOST_SEPARATORS: usize = 3;

pub(crate) fn has_address(text: &str) -> bool {
    addresses(text).next().is_some()
}

/// Where the addresses and long numbers are in `text`, ascending and without overlaps.
pub(super) fn personal_spans(text: &str) -> Vec<Range<usize>> {
    let mut spans = digit_runs(text);
    spans.extend(addresses(text));
    sort_by_value(&mut spans, |span| span.start as f64);
    spans.dedup_by(|next, kept| {
        let overlaps = next.start < kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
    spans
}

fn addresses(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_part = |it: char| (it.is_alphanumeric() && !is_unspaced(it)) || "._%+-'".contains(it);
    text.match_indices('@').filter_map(move |(at, _)| {
        let start = text[..at].trim_end_matches(is_part).len();
        let end = text.len() - text[at + 1..].trim_start_matches(is_part).len();
        let has_domain = text[at + 1..end].trim_end_matches('.').contains('.');
        (start < at && has_domain).then_some(start..end)
    })
}

fn digit_runs(text: &str) -> Vec<Range<usize>> {
    let (mut runs, mut run, mut digits) = (Vec::new(), 0..0, 0);
    for (at, digit) in text.match_indices(char::is_numeric) {
        let gap = &text[run.end..at];
        let is_joined =
            gap.chars().nth(MOST_SEPARATORS).is_none() && gap.trim_matches(SEPARATORS).is_empty();
        if digits == 0 || !is_joined {
            runs.extend((digits >= LONG_RUN).then_some(run.clone()));
            (run.start, digits) = (at, 0);
        }
        (run.end, digits) = (at + digit.len(), digits + 1);
    }
    runs.extend((digits >= LONG_RUN).then_some(run));
    runs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_and_addresses_are_found_as_people_type_them() {
        for (text, expected) in [
            (
                "card 4111 1111-1111 1111, exp 12/27",
                &["4111 1111-1111 1111"][..],
            ),
            (
                "call (555) 010-9999 or ٠١٢٣٤٥٦",
                &["555) 010-9999", "٠١٢٣٤٥٦"],
            ),
            (
                "<josé.o'neil+1234567@mail.example.org>",
                &["josé.o'neil+1234567@mail.example.org"],
            ),
            ("请发到li@example.cn谢谢", &["li@example.cn"]),
            ("@ada paid 12345 in 2024, 3@5. error 404", &[]),
        ] {
            let found = personal_spans(text).into_iter().map(|span| &text[span]);
            assert_eq!(Vec::from_iter(found), expected);
        }
    }
}
