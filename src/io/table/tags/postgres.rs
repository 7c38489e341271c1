//! Arrays as PostgreSQL prints them: only a comma separates, only `"` quotes, and only `NULL` is null.

use std::borrow::Cow;

use super::words::is_ellipsis;

/// The items, of which a null is empty. `None` for any text that PostgreSQL would not print, such as Python's `{'a', 'b'}`.
pub(super) fn items(cell: &str) -> Option<Vec<Cow<'_, str>>> {
    let (mut rest, mut items) = (cell.strip_prefix('{')?.strip_suffix('}')?, Vec::new());
    while !rest.is_empty() {
        let item;
        (item, rest) = match rest.strip_prefix('"') {
            Some(inside) => quoted_item(inside)?,
            None => bare_item(rest)?,
        };
        items.push(item);
        if !rest.is_empty() {
            rest = rest.strip_prefix(',')?;
        }
    }
    Some(items)
}

fn bare_item(text: &str) -> Option<(Cow<'_, str>, &str)> {
    let (item, rest) = text.split_at(text.find(',').unwrap_or(text.len()));
    let needs_quotes = item.contains(|it: char| it.is_whitespace() || "\"{}\\".contains(it));
    let is_python =
        item.matches('\'').count() > 1 && item.trim_start_matches(['u', 'b']).starts_with('\'');
    let item = Some(item).filter(|_| !needs_quotes && !is_python && !is_ellipsis(item))?;
    Some((if item == "NULL" { "" } else { item }.into(), rest))
}

fn quoted_item(inside: &str) -> Option<(Cow<'_, str>, &str)> {
    let (mut item, mut rest) = (String::new(), inside.chars());
    loop {
        match rest.next()? {
            '"' => return Some((item.trim().to_owned().into(), rest.as_str())),
            '\\' => item.push(rest.next().filter(|it| "\"\\".contains(*it))?),
            other => item.push(other),
        }
    }
}
