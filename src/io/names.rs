//! Finding a table's columns by name, by pattern or by count.

use std::collections::{HashMap, HashSet};

use wildmatch::WildMatch;

use super::fault::{Fault, Parsed, refuse};
use super::options::ReadOptions;
use crate::data::Column;
use crate::error::{listed, quoted};

/// The pattern that a name with `*` or `?` can be. It matches in any case.
pub(super) fn pattern(name: &str) -> Option<WildMatch> {
    (name.contains(['*', '?'])).then(|| WildMatch::new_case_insensitive(name.trim()))
}

/// A test of whether a name is among `wanted`, itself or by a pattern.
pub(super) fn among<S: AsRef<str>>(wanted: &[S]) -> impl Fn(&str) -> bool + use<S> {
    let wanted = || wanted.iter().map(|name| name.as_ref().trim());
    let names = HashSet::<String>::from_iter(wanted().map(String::from));
    let patterns = Vec::from_iter(wanted().filter_map(pattern));
    move |name| names.contains(name) || patterns.iter().any(|it| it.matches(name))
}

/// A test of whether a column's cells are taken whole, even if they hold lists or objects.
pub(super) fn among_whole(options: &ReadOptions) -> impl Fn(&str) -> bool {
    let mut names = options.whole_columns();
    names.extend(options.text_in_training());
    among(&names)
}

pub(super) fn is_unnamed(name: &str) -> bool {
    // pandas gives its index this name when it reads it back.
    name.is_empty() || name == "Unnamed: 0"
}

/// A table's column names, and the options that refer to them.
pub(super) struct Names<'a> {
    pub(super) list: &'a [&'a str],
    pub(super) options: &'a ReadOptions,
    /// `None` for a name that several columns share.
    positions: HashMap<&'a str, Option<usize>>,
}

impl<'a> Names<'a> {
    pub(super) fn new(list: &'a [&'a str], options: &'a ReadOptions) -> Self {
        let mut positions = HashMap::new();
        for (at, &name) in list.iter().enumerate() {
            let is_first = !positions.contains_key(name);
            positions.insert(name, is_first.then_some(at));
        }
        Self {
            list,
            options,
            positions,
        }
    }

    pub(super) fn find(&self, name: &str) -> Parsed<Option<usize>> {
        match (self.positions.get(name)).or_else(|| self.positions.get(name.trim())) {
            Some(None) => {
                Err(Fault::new("more than one column has this name: rename one").in_column(name))
            }
            found => Ok(found.copied().flatten()),
        }
    }

    /// `asker` says who wants the column, as in "the option `labels` names".
    pub(super) fn require(&self, name: &str, asker: &str) -> Parsed<usize> {
        self.find(name)?.ok_or_else(|| self.absent(name, asker))
    }

    /// As [`Self::require`], but a test file need not have the column.
    pub(super) fn require_in_training(&self, name: &str, asker: &str) -> Parsed<Option<usize>> {
        match self.options.like {
            Some(_) => self.find(name),
            None => self.require(name, asker).map(Some),
        }
    }

    /// The columns that an option gives by name or by pattern. A test file need not have them.
    pub(super) fn select(&self, wanted: &[String], option: &str) -> Parsed<Vec<usize>> {
        // A command line splits a name at its commas.
        let whole = wanted.join(",");
        if self.has(&whole) && !wanted.iter().all(|name| self.has(name)) {
            return Ok(Vec::from_iter(self.find(&whole)?));
        }
        let mut found = Vec::new();
        for name in wanted {
            match self.find(name)? {
                Some(at) => found.push(at),
                None => found.extend(self.matching(name, option)?),
            }
        }
        Ok(found)
    }

    /// Whether each column is neither a feature nor a label. Ignoring a repeated name ignores all its columns.
    pub(super) fn ignored(&self) -> Parsed<Vec<bool>> {
        let unwanted: HashSet<&str> = self.options.ignore.iter().map(|it| it.trim()).collect();
        let mut ignored = Vec::from_iter(self.list.iter().map(|it| unwanted.contains(it.trim())));
        for name in self.options.ignore.iter().filter(|name| !self.has(name)) {
            (self.matching(name, "ignore")?.into_iter()).for_each(|at| ignored[at] = true);
        }
        (self.id_and_groups()?.into_iter().flatten()).for_each(|at| ignored[at] = true);
        Ok(ignored)
    }

    /// The columns that name the rows and their groups. A test file need not have them, and has its
    /// ids where the training data did.
    pub(super) fn id_and_groups(&self) -> Parsed<[Option<usize>; 2]> {
        let options = self.options;
        let find = |option: &str, name: Option<&str>| {
            let Some(name) = name else { return Ok(None) };
            if (options.labels.iter().chain(&options.tags)).any(|it| it == name) {
                let column = quoted(name);
                refuse!("column {column} holds labels, so the option `{option}` cannot name it");
            }
            self.require_in_training(name, &format!("the option `{option}` names"))
        };
        let id = find("id", options.id_column())?;
        Ok([id, find("groups", options.groups.as_deref())?])
    }

    /// The columns that the option `labels` or `label_count` gives.
    pub(super) fn labels(&self) -> Parsed<Vec<usize>> {
        // A test file's labels are found by name, and it may have none.
        let are_named = self.options.labels_in_training().is_some();
        let Some(count) = self.options.label_count.filter(|_| !are_named) else {
            return self.select(&self.options.labels, "labels");
        };
        let ignored = self.ignored()?;
        let kept: Vec<usize> = (0..ignored.len()).filter(|&at| !ignored[at]).collect();
        match kept.len().checked_sub(count.unsigned_abs()) {
            Some(others) if count < 0 => Ok(kept[others..].into()),
            Some(_) => Ok(kept[..count.unsigned_abs()].into()),
            None => refuse!(
                "the option `label_count` is {count}, but there are only {} columns",
                kept.len()
            ),
        }
    }

    /// The columns that the option `tags` gives.
    pub(super) fn tags(&self) -> Parsed<Vec<usize>> {
        let wanted: Vec<String> = match &self.options.tags {
            None => Vec::new(),
            Some(name) if self.has(name) => vec![name.clone()],
            Some(list) => list.split(',').map(String::from).collect(),
        };
        let mut found = self.select(&wanted, "tags")?;
        // The option `ignore` can exclude some of the columns that a pattern matches.
        if found.len() > 1 {
            let ignored = self.ignored()?;
            found.retain(|&at| !ignored[at]);
        }
        Ok(found)
    }

    /// Whether each column is free text. `left_out` are those that are no features.
    pub(super) fn text(&self, left_out: &[bool]) -> Parsed<Vec<bool>> {
        let mut is_text = vec![false; self.list.len()];
        let options = self.options;
        if options.like.as_ref().is_some_and(|it| it.columns.is_some()) {
            for name in options.text_in_training() {
                (self.find(name)?.into_iter()).for_each(|at| is_text[at] = true);
            }
            return Ok(is_text);
        }
        for at in self.select(&options.text, "text")? {
            if left_out[at] && options.text.iter().any(|name| name.trim() == self.list[at]) {
                let cause = "the option `text` names this column, so it cannot be ignored or a label, id or group";
                return Err(Fault::new(cause).in_column(self.list[at]));
            }
            is_text[at] = true;
        }
        Ok(is_text)
    }

    fn has(&self, name: &str) -> bool {
        self.positions.contains_key(name) || self.positions.contains_key(name.trim())
    }

    /// The columns that `name` matches as a pattern, apart from the training data's features.
    fn matching(&self, name: &str, option: &str) -> Parsed<Vec<usize>> {
        let mut found = Vec::new();
        if let Some(pattern) = pattern(name) {
            let features = self.options.columns_in_training().unwrap_or_default();
            let features: HashSet<&str> = features.iter().map(Column::name).collect();
            let is_match = |name| pattern.matches(name) && !features.contains(name);
            found.extend((0..self.list.len()).filter(|&at| is_match(self.list[at])));
            // As with names, another case counts only if the given one is absent.
            let exact = WildMatch::new(name.trim());
            if found.iter().any(|&at| exact.matches(self.list[at])) {
                found.retain(|&at| exact.matches(self.list[at]));
            }
        }
        if found.is_empty() && self.options.like.is_none() {
            return Err(self.absent(name, &format!("the option `{option}` names")));
        }
        Ok(found)
    }

    fn absent(&self, name: &str, asker: &str) -> Fault {
        let simplified = |name: &str| name.to_lowercase().replace([' ', '_', '-'], "");
        let wanted = simplified(name);
        let hint = match self.list.iter().find(|known| simplified(known) == wanted) {
            Some(similar) => format!("it has {}", quoted(similar)),
            None => {
                let is_number = |name: &str| name.parse::<f64>().is_ok();
                let is_numbered = (1_usize..)
                    .zip(self.list)
                    .all(|(at, it)| it.parse() == Ok(at));
                let header = if is_numbered && !is_number(name) {
                    "; to match columns by name, the file needs a header"
                } else if is_number(name) || self.list.iter().any(|it| is_number(it)) {
                    "; if a CSV file has no header, use the option `no_header`"
                } else {
                    ""
                };
                format!("it has {}{header}", listed(self.list, 6))
            }
        };
        let cause = format!("{asker} this column, but the file lacks it ({hint})");
        Fault::new(cause).in_column(name)
    }
}
