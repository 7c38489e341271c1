//! Categories, tags and names that differ only in how they were typed.

use std::collections::{HashMap, HashSet};

use unicode_normalization::UnicodeNormalization;

/// What texts share if they differ only in case, in Unicode form or in the width of their spaces.
fn folded(text: &str) -> String {
    let mut key = String::with_capacity(text.len());
    for character in text.nfkc().flat_map(char::to_lowercase) {
        match character {
            'ß' => key.push_str("ss"),
            'ς' => key.push('σ'),
            '\u{307}' if key.ends_with('i') => {}
            space if space.is_whitespace() => key.extend((!key.ends_with(' ')).then_some(' ')),
            _ => key.push(character),
        }
    }
    key
}

/// In Turkish, `I` is the capital of `ı`.
fn folded_as_turkish(text: &str) -> Option<String> {
    text.contains('I').then(|| folded(&text.replace('I', "ı")))
}

/// For each value, which comes with its number of rows, the place of its commonest spelling. A tie goes to lower case.
pub(crate) fn usual_spellings(values: &[(&str, usize)]) -> Vec<usize> {
    let dotless = values.iter().filter(|it| it.0.contains('ı'));
    let dotless: HashSet<String> = dotless.map(|it| folded(it.0)).collect();
    let key = |&(text, _): &(&str, usize)| {
        if !dotless.is_empty()
            && let Some(key) = folded_as_turkish(text)
            && dotless.contains(&key)
        {
            return key;
        }
        folded(text)
    };
    let keys = Vec::from_iter(values.iter().map(key));
    let mut usual = HashMap::new();
    for (at, key) in keys.iter().enumerate() {
        let best: &mut usize = usual.entry(key).or_insert(at);
        if (values[at].1, values[at].0) > (values[*best].1, values[*best].0) {
            *best = at;
        }
    }
    keys.iter().map(|key| usual[key]).collect()
}

/// A list to be searched in any case and form. Entries that differ only so were kept apart on purpose, and are not found.
pub(crate) struct Spellings(HashMap<String, Option<usize>>);

impl Spellings {
    pub(crate) fn new(list: &[String]) -> Self {
        let mut places = HashMap::new();
        for (at, text) in list.iter().enumerate() {
            let entry = places.entry(folded(text));
            entry.and_modify(|place| *place = None).or_insert(Some(at));
        }
        Self(places)
    }

    pub(crate) fn find(&self, text: &str) -> Option<usize> {
        let key = folded(text);
        let turkish = folded_as_turkish(text).and_then(|key| self.0.get(&key));
        *turkish
            .or_else(|| self.0.get(&key))
            .or_else(|| self.0.get(&key.replace('ı', "i")))?
    }
}

/// What column names share if they differ only in case, form or accents, or have `_` for a space.
#[cfg(feature = "io")]
pub(crate) fn unaccented(name: &str) -> String {
    let is_accent = |it: &char| ('\u{300}'..='\u{36F}').contains(it);
    folded(name)
        .replace('ı', "i")
        .replace('_', " ")
        .nfd()
        .filter(|it| !is_accent(it))
        .collect()
}

/// Two values that are probably one, as `dry air` and `dry_air.` are, of which the second is not among the first `known`.
/// In a long list, such pairs occur by chance.
#[cfg(feature = "io")]
pub(crate) fn look_alikes(values: &[String], known: usize) -> Option<[&str; 2]> {
    const MOST_VALUES: usize = 100;
    if values.len() > MOST_VALUES {
        return None;
    }
    let mut seen = HashMap::new();
    values.iter().enumerate().find_map(|(at, second)| {
        let mut key = folded(second.trim_end_matches('.'));
        // A spreadsheet or pandas writes a lone id 3 as `3.0` or `3E+00`.
        match key.parse::<f64>() {
            Ok(number) if number.fract() == 0.0 && key.contains(['.', '+']) => {
                key = number.to_string()
            }
            _ if key.contains(char::is_alphabetic) => key.retain(|it| !" _".contains(it)),
            _ => {}
        }
        let first: &String = seen.insert(key, second)?;
        (at >= known).then_some([&**first, &**second])
    })
}
