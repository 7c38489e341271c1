//! Finding a wanted column under another spelling of its name.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use crate::data::coding::spelling::unaccented;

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
