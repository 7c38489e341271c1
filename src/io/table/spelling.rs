//! Names that differ only in how they were typed.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use crate::warning::Warning;

/// The ASCII character that a full-width one stands for.
pub(super) fn narrow(character: char) -> char {
    match character {
        '\u{FF01}'..='\u{FF5E}' => char::from((u32::from(character) - 0xFEE0) as u8),
        _ => character,
    }
}

/// A key that names share if they differ only in case, in width, or in the form of their accents.
pub(in crate::io) fn folded(name: &str) -> String {
    const ACCENTED: char = '\u{FFFD}';
    let mut key = String::with_capacity(name.len());
    for character in name.chars().map(narrow).flat_map(char::to_lowercase) {
        match character {
            '\u{300}'..='\u{36F}' => {
                key.pop();
                key.push(ACCENTED);
            }
            '\u{E0}'..='\u{24F}' | '\u{1E00}'..='\u{1EFF}' => key.push(ACCENTED),
            _ => key.push(character),
        }
    }
    key
}

/// Gives a wanted name that `names` lacks to the one other name that folds like it.
pub(in crate::io) fn respell<'a>(names: &mut [Cow<'a, str>], wanted: &HashSet<&'a str>) {
    let present: HashSet<&str> = names.iter().map(AsRef::as_ref).collect();
    let mut matches: HashMap<String, (Vec<&'a str>, Vec<usize>)> = HashMap::new();
    for name in wanted.iter().filter(|name| !present.contains(**name)) {
        matches.entry(folded(name)).or_default().0.push(name);
    }
    for (at, name) in names.iter().enumerate() {
        if !wanted.contains(&**name)
            && let Some((_, places)) = matches.get_mut(&folded(name))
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

/// Reports the first two of a column's tags or categories that are probably one.
pub(super) fn look_alikes(column: &str, values: &[String]) -> Option<Warning> {
    let mut seen = HashMap::new();
    values.iter().find_map(|second| {
        let mut key = folded(second.trim_end_matches('.')).replace([' ', '_', '\u{A0}'], "");
        // A spreadsheet or pandas writes a lone id 3 as `3.0` or `3E+00`.
        if let Some(number) = key
            .parse::<f64>()
            .ok()
            .filter(|it| it.fract() == 0.0 && key.contains(['.', '+']))
        {
            key = number.to_string();
        }
        Some(Warning::SimilarValues {
            column: column.into(),
            first: seen.insert(key, second)?.clone(),
            second: second.clone(),
        })
    })
}
