//! Reading and writing Mulan's XML file, which names the labels of the ARFF files beside it.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use quick_xml::escape::escape;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::header::Header;
use crate::error::{Error, Result};
use crate::io::assemble::push;
use crate::io::fault::{Fault, Parsed, refuse};
use crate::io::format::unpacked_name;
use crate::io::limits::{Limit, Limits};
use crate::io::lines::Lines;
use crate::io::{Format, ReadOptions};

/// The endings in the names of data files that share one label file.
const SPLITS: &str = "train test sparse valid validation unlabelled unlabeled";

/// One `<label>`, with the place of the one around it.
pub(in crate::io) struct NestedLabel {
    pub(in crate::io) name: String,
    pub(in crate::io) parent: Option<usize>,
}

const NOT_MULAN: &str = "this is no Mulan label file, whose root is `<labels>`";

/// The XML file that the options name or that lies beside `data`, with its labels.
pub(super) fn find(
    options: &ReadOptions,
    data: Option<&Path>,
) -> Parsed<Option<(PathBuf, Vec<NestedLabel>)>> {
    if let Some(xml) = &options.xml {
        let other = || Fault::new(NOT_MULAN);
        let labels = read(xml, options)?.ok_or_else(|| other().in_file(xml))?;
        return Ok(Some((xml.clone(), labels)));
    }
    for xml in data.map(candidates).unwrap_or_default() {
        if xml.is_file()
            && let Some(labels) = read(&xml, options)?
        {
            return Ok(Some((xml, labels)));
        }
    }
    Ok(None)
}

/// For `a-train.arff.gz`: `a-train.xml`, then `a.xml`.
fn candidates(data: &Path) -> Vec<PathBuf> {
    let own = unpacked_name(data).with_extension("xml");
    let mut found = vec![own.clone(), own.with_extension("XML")];
    let mut stem = own.file_stem().and_then(|stem| stem.to_str());
    while let Some((start, ending)) = stem.and_then(|stem| stem.rsplit_once(['-', '_', '.'])) {
        let part = ending.trim_end_matches(|c: char| c.is_ascii_digit());
        if !SPLITS
            .split(' ')
            .any(|known| part.eq_ignore_ascii_case(known))
        {
            break;
        }
        found.extend(["xml", "XML"].map(|xml| own.with_file_name(format!("{start}.{xml}"))));
        stem = Some(start);
    }
    found
}

/// The labels at every depth, or `None` if the file is XML of another kind.
fn read(path: &Path, options: &ReadOptions) -> Parsed<Option<Vec<NestedLabel>>> {
    let labels = || {
        parse(
            &Lines::of(&mut File::open(path)?, options)?.read_to_end()?,
            &options.limits,
        )
    };
    labels().map_err(|fault| fault.in_file(path))
}

pub(in crate::io) fn require_nested_labels(
    text: &str,
    limits: &Limits,
) -> Parsed<Vec<NestedLabel>> {
    parse(text, limits)?.ok_or_else(|| Fault::new(NOT_MULAN))
}

fn parse(text: &str, limits: &Limits) -> Parsed<Option<Vec<NestedLabel>>> {
    let mut reader = Reader::from_str(text);
    nested_labels(&mut reader, limits).map_err(|fault| {
        let read = text.bytes().take(reader.buffer_position() as usize);
        fault.at_line(1 + read.filter(|&byte| byte == b'\n').count())
    })
}

/// Each `(child, parent)` among the `names`. A label that is not among them hands its children to its parent.
pub(super) fn links(labels: &[NestedLabel], names: &[String]) -> Vec<(usize, usize)> {
    let places: HashMap<&String, usize> = names.iter().zip(0..).collect();
    let (mut nearest, mut links) = (Vec::<Option<usize>>::new(), Vec::new());
    for label in labels {
        let own = places.get(&label.name).copied();
        let above = label.parent.and_then(|parent| nearest[parent]);
        links.extend(own.zip(above));
        nearest.push(own.or(above));
    }
    links
}

fn names_of(labels: Vec<NestedLabel>) -> Vec<String> {
    labels.into_iter().map(|label| label.name).collect()
}

fn malformed(error: impl std::fmt::Display) -> Fault {
    let cause = error.to_string();
    Fault::new(format!("malformed XML: {}", cause.escape_debug()))
}

fn nested_labels(reader: &mut Reader<&[u8]>, limits: &Limits) -> Parsed<Option<Vec<NestedLabel>>> {
    // Each element that is open, with its place if it is a label.
    let (mut names, mut open) = (Vec::new(), Vec::new());
    loop {
        let depth = open.len();
        let (element, opens) = match reader.read_event().map_err(malformed)? {
            Event::Start(element) => (element, true),
            Event::Empty(element) => (element, false),
            Event::End(_) => {
                open.pop();
                continue;
            }
            Event::Eof if depth > 0 => refuse!("the file ends before `</labels>`"),
            Event::Eof if names.is_empty() => refuse!("the file names no label"),
            Event::Eof => return Ok(Some(names)),
            _ => continue,
        };
        let is = |name: &str| element.local_name().into_inner() == name;
        if is("label") {
            let (name, parent) = (name_of(&element)?, open.last().copied().flatten());
            push(&mut names, NestedLabel { name, parent })?;
            limits.check(Limit::Labels, names.len())?;
        } else if depth == 0 && names.is_empty() && !is("labels") {
            return Ok(None);
        } else if depth > 0 {
            refuse!("only `<label>` elements belong inside `<labels>`");
        }
        limits.check(Limit::XmlDepth, depth + 1)?;
        open.extend(opens.then(|| is("label").then(|| names.len() - 1)));
    }
}

fn name_of(element: &BytesStart<'_>) -> Parsed<String> {
    let Some(name) = element.try_get_attribute("name").map_err(malformed)? else {
        refuse!("a `<label>` has no `name`");
    };
    let name = name.normalized_value(XmlVersion::Implicit1_0);
    Ok(name.map_err(malformed)?.into_owned())
}

/// A label file to be written, which is known to change no other file's labels.
pub(in crate::io) struct LabelFile<'a> {
    pub(in crate::io) path: PathBuf,
    labels: &'a [String],
}

impl<'a> LabelFile<'a> {
    /// `None` if there are no labels, or the XML file there is right already or of another kind.
    pub(in crate::io) fn beside(data: &Path, labels: &'a [String]) -> Result<Option<Self>> {
        if labels.is_empty() {
            return Ok(None);
        }
        let path = unpacked_name(data).with_extension("xml");
        let file = Self { path, labels };
        if file.path.exists() {
            let present = read(&file.path, &ReadOptions::new()).map_err(|fault| {
                let what = format!("the label file cannot be checked ({})", Error::from(fault));
                Error::unsupported(what, "remove it, or choose another name")
            })?;
            if present.is_none_or(|present| file.names(&names_of(present))) {
                return Ok(None);
            }
        }
        let entries = fs::read_dir(data.with_file_name(".")).into_iter().flatten();
        for other in entries
            .flatten()
            .map(|it| data.with_file_name(it.file_name()))
        {
            let is_arff = matches!(Format::of_name(&other), Ok(Format::Arff));
            if other != data && is_arff && file.would_relabel(&other) {
                let (xml, other) = (file.path.display(), other.display());
                let what =
                    format!("writing the label file {xml} would change the labels of {other}");
                return Err(Error::unsupported(what, "choose another name or folder"));
            }
        }
        Ok(Some(file))
    }

    pub(in crate::io) fn text(&self) -> String {
        let mut text = String::from("<?xml version=\"1.0\" encoding=\"utf-8\"?>\n");
        text += "<labels xmlns=\"http://mulan.sourceforge.net/labels\">\n";
        for label in self.labels {
            // A parser turns these into spaces, unless they are references.
            let name = (escape(label).replace('\t', "&#9;"))
                .replace('\n', "&#10;")
                .replace('\r', "&#13;");
            text += &format!("<label name=\"{name}\"/>\n");
        }
        text + "</labels>\n"
    }

    fn names(&self, labels: &[String]) -> bool {
        labels.iter().collect::<HashSet<_>>() == self.labels.iter().collect()
    }

    /// A file whose labels cannot be found now has none to lose.
    fn would_relabel(&self, other: &Path) -> bool {
        let sources = candidates(other);
        let Some(rank) = sources.iter().position(|source| *source == self.path) else {
            return false;
        };
        let present = match find(&ReadOptions::new(), Some(other)) {
            Ok(Some((source, labels))) => {
                (!sources[..rank].contains(&source)).then(|| names_of(labels))
            }
            Ok(None) => meka_labels(other),
            Err(_) => None,
        };
        present.is_some_and(|present| !self.names(&present))
    }
}

fn meka_labels(path: &Path) -> Option<Vec<String>> {
    let mut file = File::open(path).ok()?;
    let mut lines = Lines::of(&mut file, &ReadOptions::new()).ok()?;
    let header = Header::read(&mut lines, &Limits::default()).ok()?;
    let labels = &header.attributes[header.relation.labels(header.attributes.len()).ok()??];
    Some(labels.iter().map(|label| label.name.clone()).collect())
}
