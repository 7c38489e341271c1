//! Mulan's XML file, which names the labels of an ARFF file.

use std::fs::File;
use std::path::{Path, PathBuf};

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::io::ReadOptions;
use crate::io::assemble::push;
use crate::io::fault::{Fault, Parsed, refuse};
use crate::io::format::unpacked_name;
use crate::io::limits::{Limit, Limits};
use crate::io::lines::Lines;

/// The XML file that the options name or that lies beside `data`, with its labels.
pub(super) fn find(
    options: &ReadOptions,
    data: Option<&Path>,
) -> Parsed<Option<(PathBuf, Vec<String>)>> {
    if let Some(xml) = &options.xml {
        let other = || Fault::new("this is no Mulan label file, whose root is `<labels>`");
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
pub(super) fn candidates(data: &Path) -> Vec<PathBuf> {
    let own = unpacked_name(data).with_extension("xml");
    let mut found = vec![own.clone(), own.with_extension("XML")];
    let mut stem = own.file_stem().and_then(|stem| stem.to_str());
    while let Some((start, ending)) = stem.and_then(|stem| stem.rsplit_once(['-', '_', '.'])) {
        let part = ending.trim_end_matches(|c: char| c.is_ascii_digit());
        let parts = [
            "train",
            "test",
            "sparse",
            "valid",
            "validation",
            "unlabelled",
            "unlabeled",
        ];
        if !parts.iter().any(|known| part.eq_ignore_ascii_case(known)) {
            break;
        }
        found.extend(["xml", "XML"].map(|xml| own.with_file_name(format!("{start}.{xml}"))));
        stem = Some(start);
    }
    found
}

/// The labels at every depth, or `None` if the file is XML of another kind.
pub(super) fn read(path: &Path, options: &ReadOptions) -> Parsed<Option<Vec<String>>> {
    let labels = text_of(path, options).and_then(|text| {
        let mut reader = Reader::from_str(&text);
        label_names(&mut reader, &options.limits).map_err(|fault| {
            let read = text.bytes().take(reader.buffer_position() as usize);
            fault.at_line(1 + read.filter(|&byte| byte == b'\n').count())
        })
    });
    labels.map_err(|fault| fault.in_file(path))
}

fn text_of(path: &Path, options: &ReadOptions) -> Parsed<String> {
    Lines::new(File::open(path)?, options)?.read_to_end()
}

fn malformed(error: impl std::fmt::Display) -> Fault {
    Fault::new(format!(
        "malformed XML: {}",
        error.to_string().escape_debug()
    ))
}

fn label_names(reader: &mut Reader<&[u8]>, limits: &Limits) -> Parsed<Option<Vec<String>>> {
    let (mut names, mut depth) = (Vec::new(), 0usize);
    loop {
        let (element, opens) = match reader.read_event().map_err(malformed)? {
            Event::Start(element) => (element, true),
            Event::Empty(element) => (element, false),
            Event::End(_) => {
                depth = depth.saturating_sub(1);
                continue;
            }
            Event::Eof if depth > 0 => refuse!("the file ends before `</labels>`"),
            Event::Eof if names.is_empty() => refuse!("the file names no label"),
            Event::Eof => return Ok(Some(names)),
            _ => continue,
        };
        let is = |name: &str| element.local_name().into_inner() == name;
        if is("label") {
            push(&mut names, name_of(&element)?)?;
            limits.check(Limit::Labels, names.len())?;
        } else if depth == 0 && names.is_empty() && !is("labels") {
            return Ok(None);
        } else if depth > 0 {
            refuse!("only `<label>` elements belong inside `<labels>`");
        }
        limits.check(Limit::XmlDepth, depth + 1)?;
        depth += usize::from(opens);
    }
}

fn name_of(element: &BytesStart<'_>) -> Parsed<String> {
    let Some(name) = element.try_get_attribute("name").map_err(malformed)? else {
        refuse!("a `<label>` has no `name`");
    };
    let name = name.normalized_value(XmlVersion::Implicit1_0);
    Ok(name.map_err(malformed)?.into_owned())
}
