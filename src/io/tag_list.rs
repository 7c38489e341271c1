//! A list of tags: one to a line, each with an optional description after a tab.

use std::collections::HashSet;
use std::fs::File;
use std::path::Path;

use super::ReadOptions;
use super::ambiguity::require_one_spelling;
use super::fault::{Fault, Parsed, refuse};
use super::lines::Lines;
use crate::data::MultiLabelData;
use crate::data::coding::spelling::Spellings;
use crate::error::{Result, quoted};

/// What a header calls the first column.
const HEADINGS: [&str; 6] = ["tag", "tags", "label", "labels", "name", "names"];

struct Listed {
    line: usize,
    tag: String,
    description: String,
}

impl ReadOptions {
    /// `data` with the tags and descriptions of the option `tag_list`, if that is set.
    pub(super) fn with_listed_tags(&self, data: MultiLabelData) -> Result<MultiLabelData> {
        match self.tag_list.as_ref().filter(|_| !self.unlabelled) {
            Some(path) => Ok(add_list(data, path, self).map_err(|fault| fault.in_file(path))?),
            None => Ok(data),
        }
    }
}

fn add_list(data: MultiLabelData, path: &Path, options: &ReadOptions) -> Parsed<MultiLabelData> {
    let (mut list, labels) = (read(path, options)?, data.label_names().unwrap_or_default());
    let spellings = Spellings::new(labels);
    let exact: HashSet<&str> = labels.iter().map(String::as_str).collect();
    let is_label = |tag: &str| exact.contains(tag) || spellings.find(tag).is_some();
    let is_heading = |tag: &str| {
        let mut headings = HEADINGS.into_iter().chain(options.tags.as_deref());
        headings.any(|it| it.eq_ignore_ascii_case(tag)) && !is_label(tag)
    };
    if list.first().is_some_and(|first| is_heading(&first.tag)) {
        list.remove(0);
    }
    if list.is_empty() {
        refuse!("the file lists no tags");
    }
    require_tags_first(&list, &is_label)?;
    let known = data.nlabels();
    let tags = Vec::from_iter(list.iter().map(|it| (&*it.tag, &*it.description)));
    let data = data.with_listed_tags(&tags, options.exact_spelling)?;
    require_one_spelling(
        options.tags.as_deref().unwrap_or("tags"),
        data.label_names().unwrap_or_default(),
        known,
        options,
    )?;
    Ok(data)
}

/// Refuses a list whose first cells are probably not all tags. Each of them would become a label.
fn require_tags_first(list: &[Listed], is_label: &dyn Fn(&str) -> bool) -> Parsed<()> {
    const FORM: &str = "put each tag on a line of its own, with a tab before any description";
    let refuse = |listed: &Listed, what: String| {
        Err(Fault::new(format!("{what}: {FORM}")).at_line(listed.line))
    };
    if let [first, second, ..] = list
        && second.line > first.line + 1
        && (first.description.is_empty() && !is_label(&first.tag))
        && list[1..]
            .windows(2)
            .all(|pair| pair[1].line == pair[0].line + 1)
    {
        return refuse(
            first,
            format!("{} stands apart, as a title does", quoted(&first.tag)),
        );
    }
    if list.iter().any(|it| is_label(&it.tag)) {
        return Ok(());
    }
    if list
        .iter()
        .filter(|it| is_label(&it.description))
        .nth(list.len() / 2)
        .is_some()
    {
        return refuse(&list[0], "the tags are in the second column".into());
    }
    for listed in list.iter().filter(|it| it.description.is_empty()) {
        let mut parts = listed
            .tag
            .split([',', ';', '|'])
            .flat_map(|it| it.split("  "));
        if let Some(first) = parts.next().map(str::trim).filter(|it| is_label(it)) {
            return refuse(
                listed,
                format!("this line has more than the tag {}", quoted(first)),
            );
        }
    }
    Ok(())
}

fn read(path: &Path, options: &ReadOptions) -> Parsed<Vec<Listed>> {
    let (mut file, mut list) = (File::open(path)?, Vec::new());
    let mut lines = Lines::of(&mut file, options)?;
    while lines.advance()? {
        // A hashtag has no space after its mark.
        if ["# ", "```"]
            .iter()
            .any(|mark| lines.text().starts_with(mark))
        {
            continue;
        }
        let mut cells = lines.text().split('\t').map(unquoted);
        let (tag, line) = (cells.next().unwrap_or_default(), lines.number());
        let description = Vec::from_iter(cells.filter(|cell| !cell.is_empty())).join("; ");
        if lines.text().matches('"').count() % 2 == 1
            && lines.text().split('\t').any(|it| it.starts_with('"'))
        {
            let cause = "a quote is not closed: keep each tag and its description on one line";
            return Err(Fault::new(cause).at_line(line));
        }
        match (tag.strip_prefix("__label__").unwrap_or(&tag), &*description) {
            ("", "") => {}
            ("", _) => {
                return Err(Fault::new("this description has no tag before it").at_line(line));
            }
            (tag, _) => list.push(Listed {
                line,
                tag: tag.into(),
                description,
            }),
        }
    }
    Ok(list)
}

/// A spreadsheet quotes a cell that has a comma or a quote.
fn unquoted(cell: &str) -> String {
    let cell = cell.trim();
    let inner = cell.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
    inner.map_or(cell.into(), |it| it.trim().replace("\"\"", "\""))
}
